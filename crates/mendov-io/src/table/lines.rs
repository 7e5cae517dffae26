//! The lines of a table, without its comments, on their way to the CSV parser.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, Read};

use super::dialect::{Dialect, Frame};
use crate::{Input, Result};

const MOST_ROW_BYTES: usize = 256 << 20;

/// The dialect is told from this many lines, or from fewer that hold [`SAMPLE_BYTES`].
const SAMPLE_LINES: usize = 30;
pub(super) const SAMPLE_BYTES: usize = 256 << 10;

/// What spreadsheets write for a failed formula. These are cells, not comments.
const FORMULA_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// A line that starts with `#`.
#[derive(Clone, Debug)]
pub(super) struct Comment {
    pub line: u64,
    /// From the `#` on.
    pub text: String,
}

/// Gives the parser one line at a time, so that a row's line number is known, and so that `#` starts
/// a comment only where a row could start.
pub(super) struct Lines {
    pub input: Input,
    pub dialect: Dialect,
    /// The number of the line that was read last.
    pub number: u64,
    /// False for a last line without an ending.
    pub is_ended: bool,
    /// The numbers of the lines that stand for missing values. The reader takes them as it passes them.
    pub empty_cells: VecDeque<u64>,
    sample: VecDeque<(Vec<u8>, bool)>,
    bytes: Vec<u8>,
    /// The current line as plain CSV, and how much of it the parser has taken.
    line: String,
    taken: usize,
    row_start: u64,
    row_bytes: usize,
}

enum Line<'a> {
    Blank,
    Comment(&'a str),
    Cells,
}

impl<'a> Line<'a> {
    fn of(text: &'a str, frame: Option<Frame>) -> Self {
        if frame.is_some() {
            return if text.trim().is_empty() { Self::Blank } else { Self::Cells };
        }
        // Some Windows programs end a file with Ctrl-Z, and joined files have byte-order marks inside.
        let content = text.trim_start_matches([' ', '\t', ',', ';', '"', '\x1a', '\u{feff}']);
        let is_rule = || {
            content.chars().all(|c| "-=+|: ".contains(c))
                && (content.contains("---") || content.contains("==="))
        };
        if content.starts_with('#') && !FORMULA_ERRORS.iter().any(|error| content.starts_with(error)) {
            Self::Comment(content)
        } else if content.is_empty() || content.starts_with("```") || content.starts_with("sep=") || is_rule()
        {
            Self::Blank
        } else {
            Self::Cells
        }
    }
}

impl Lines {
    pub fn open(mut input: Input) -> Result<Self> {
        let (mut sample, mut texts, mut size) = (VecDeque::new(), Vec::new(), 0);
        while texts.len() < SAMPLE_LINES && (size < SAMPLE_BYTES || texts.len() < 3) {
            let mut bytes = Vec::new();
            let Some(is_ended) = input.read_line_and_end(&mut bytes, MOST_ROW_BYTES)? else { break };
            let text = String::from_utf8_lossy(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
            if matches!(Line::of(&text, input.frame()), Line::Cells) {
                size += text.len();
                texts.push(text.into_owned());
            }
            sample.push_back((bytes, is_ended));
        }
        let dialect = input.frame().map_or_else(|| Dialect::of(&texts.join("\n")), Dialect::of_frame);
        Ok(Self {
            input,
            dialect,
            number: 0,
            is_ended: true,
            empty_cells: VecDeque::new(),
            sample,
            bytes: Vec::new(),
            line: String::new(),
            taken: 0,
            row_start: 0,
            row_bytes: 0,
        })
    }

    /// Reads the next line into `bytes`. False at the end.
    fn advance(&mut self) -> Result<bool> {
        if let Some(line) = self.sample.pop_front() {
            (self.bytes, self.is_ended) = line;
        } else if let Some(is_ended) = self.input.read_line_and_end(&mut self.bytes, MOST_ROW_BYTES)? {
            self.is_ended = is_ended;
        } else {
            return Ok(false);
        }
        self.number += 1;
        Ok(true)
    }

    /// Moves to the next line with cells, and collects the comments on the way. False at the end.
    pub fn start_row(&mut self, comments: &mut Vec<Comment>) -> Result<bool> {
        while self.advance()? {
            // The strict check is several times faster than the lossy one.
            let text =
                str::from_utf8(&self.bytes).map_or_else(|_| String::from_utf8_lossy(&self.bytes), Cow::from);
            match Line::of(&text, self.dialect.frame) {
                Line::Blank if text == "\"\"" || self.dialect.frame.is_some() => {
                    self.empty_cells.push_back(self.number)
                }
                Line::Blank => {}
                Line::Comment(text) => comments.push(Comment { line: self.number, text: text.into() }),
                Line::Cells => {
                    self.line.clear();
                    self.line.extend([&*self.dialect.prepare(text.trim_start_matches('\u{feff}')), "\n"]);
                    (self.taken, self.row_start, self.row_bytes) = (0, self.number, self.bytes.len());
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The current line, if it has no quotes and so needs no parser.
    pub fn unquoted(&self) -> Option<&str> {
        self.line.strip_suffix('\n').filter(|line| !line.contains('"'))
    }

    /// Moves to the next line of a quoted cell.
    fn continue_row(&mut self) -> Result<()> {
        if !self.advance()? || self.row_bytes > MOST_ROW_BYTES {
            let problem = "a quotation mark opens a cell here, and none closes it; add one, or remove it";
            return Err(self.input.error(problem).at_line(self.row_start));
        }
        self.row_bytes += self.bytes.len() + 1;
        self.line = format!("{}\n", self.dialect.prepare(&String::from_utf8_lossy(&self.bytes)));
        self.taken = 0;
        Ok(())
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.line.len() {
            self.continue_row().map_err(io::Error::other)?;
        }
        (&self.line.as_bytes()[self.taken..]).read(buffer).inspect(|count| self.taken += count)
    }
}
