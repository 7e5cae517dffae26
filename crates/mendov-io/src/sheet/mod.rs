//! Tables as people type them and spreadsheets save them.

mod layout;
mod row;
mod words;

use std::collections::VecDeque;

use crate::parse_number;
use layout::Layout;
pub use row::Row;
pub use words::{as_code, is_among, is_missing, is_not_available, is_summary, is_total, is_unit};

use crate::{Input, Result};

const MOST_LINE_BYTES: usize = 256 << 20;

/// The separator is told from this many rows, or from fewer that hold this many bytes.
const SAMPLE: (usize, usize) = (30, 1 << 20);
/// What spreadsheets write for a failed formula. These are cells, not comments.
const FORMULA_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// Streams the rows of a table whose cells are separated by tabs, semicolons, commas or spaces.
///
/// Cells may be quoted. Empty rows, lines that start with `#` and remarks below the table are passed
/// over, as are empty columns to its left and empty cells at the end of a row. Markdown's tables and
/// Python's nested lists are read too.
///
/// ```
/// use mendov_io::{Input, Sheet};
///
/// let mut sheet = Sheet::open(Input::from_bytes("a.csv", "Results;;\r\n;;\r\nname;share;\r\n\"a;b\";0,25;\r\n")?)?;
/// assert_eq!(sheet.header(&["Share", "name"])?, [1, 0]);
/// let row = sheet.next_row()?.unwrap();
/// assert_eq!((row.cell(0), row.number(1)?, row.line), ("a;b", 0.25, 4));
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Sheet {
    input: Input,
    layout: Layout,
    ahead: VecDeque<Line>,
    lines_read: u64,
    /// The line of `row`.
    current: Line,
    row: Row,
}

/// A line with cells, or with no bytes the end of the file.
#[derive(Default)]
struct Line {
    number: u64,
    bytes: Vec<u8>,
    is_ended: bool,
    /// Those since the row before.
    comments: Vec<String>,
}

impl Sheet {
    /// Looks at the first rows to tell the separator.
    pub fn open(input: Input) -> Result<Self> {
        let (row, layout, current) = (Row::new(input.name()), Layout::default(), Line::default());
        let mut sheet = Self { input, layout, ahead: VecDeque::new(), lines_read: 0, current, row };
        let mut size = 0;
        while (size < SAMPLE.1 || sheet.ahead.len() < 3) && sheet.look_ahead()? {
            size += sheet.ahead.back().map_or(0, |line| line.bytes.len());
        }
        let lines: Vec<_> =
            sheet.ahead.iter().map(|line| &*line.bytes).filter(|bytes| !bytes.is_empty()).collect();
        let (layout, mut row) = (Layout::of(&lines), Row::default());
        // Rows of one cell may be titles, so they set the margin only if there are no others.
        let indents = lines.iter().map(|line| {
            row.split(line, layout);
            (row.len() == 0, row.len() == row.indent() + 1, row.indent())
        });
        sheet.layout = Layout { margin: indents.min().map_or(0, |least| least.2), ..layout };
        Ok(sheet)
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// Whether white space alone separates the cells, so that a title's words look like cells too.
    pub fn is_spaced(&self) -> bool {
        self.layout.separator.is_none()
    }

    /// Reads one more line ahead. Returns false at the end, or if the sample is full.
    fn look_ahead(&mut self) -> Result<bool> {
        if self.ahead.len() >= SAMPLE.0 || self.ahead.back().is_some_and(|line| line.bytes.is_empty()) {
            return Ok(false);
        }
        let line = self.read_line(Vec::new())?;
        self.ahead.push_back(line);
        Ok(true)
    }

    fn read_line(&mut self, mut bytes: Vec<u8>) -> Result<Line> {
        let mut comments = Vec::new();
        while let Some(is_ended) = self.input.read_line_and_end(&mut bytes, MOST_LINE_BYTES)? {
            self.lines_read += 1;
            // Some Windows programs end a file with Ctrl-Z.
            let content = &bytes[bytes.iter().take_while(|byte| b" \t,;\"\x1a".contains(byte)).count()..];
            let is_rule = || {
                content.iter().all(|byte| b"-=+|: ".contains(byte))
                    && content.windows(3).any(|w| w == b"---" || w == b"===")
            };
            match content {
                [b'#', comment @ ..]
                    if !FORMULA_ERRORS.iter().any(|error| content.starts_with(error.as_bytes())) =>
                {
                    comments.push(String::from_utf8_lossy(comment).trim_start_matches('#').trim().into());
                }
                [] | [b'`', b'`', b'`', ..] | [b's', b'e', b'p', b'=', ..] => {}
                _ if is_rule() => {}
                _ => return Ok(Line { number: self.lines_read, bytes, is_ended, comments }),
            }
        }
        Ok(Line { comments, ..Line::default() })
    }

    /// Whether a line is a sentence in a single cell, such as `Source: our survey`.
    fn is_remark(&self, line: &Line) -> bool {
        let mut row = Row::default();
        row.split(&line.bytes, self.layout);
        let text = row.cell(row.indent());
        row.len() == row.indent() + 1
            && text.starts_with(|c: char| c.is_alphabetic() || c == '*')
            && (text.contains(": ") || text.split_whitespace().count() > 2)
    }

    /// Whether the file holds only remarks from the current line on.
    fn is_at_footer(&mut self) -> Result<bool> {
        if !self.is_remark(&self.current) {
            return Ok(false);
        }
        while self.ahead.back().is_none_or(|line| self.is_remark(line)) && self.look_ahead()? {}
        Ok(self.ahead.iter().find(|line| !self.is_remark(line)).is_some_and(|line| line.bytes.is_empty()))
    }

    /// The next row that has a cell with something in it.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        let was_wide = self.row.len() > 1;
        let mut comments = Vec::new();
        loop {
            let spare = std::mem::take(&mut self.current.bytes);
            self.current = self.ahead.pop_front().map_or_else(|| self.read_line(spare), Ok)?;
            self.current.comments.splice(..0, comments);
            if self.current.bytes.is_empty() {
                return Ok(None);
            }
            self.row.split(&self.current.bytes, self.layout);
            // Only the cells show that a line of no-break spaces or of `| |` is empty.
            if self.row.len() > 0 {
                break;
            }
            comments = std::mem::take(&mut self.current.comments);
        }
        (self.row.line, self.row.is_ended) = (self.current.number, self.current.is_ended);
        if self.layout.margin > 0 {
            self.row.leave_out(self.layout.margin)?;
        }
        if was_wide && self.row.len() == 1 && self.is_at_footer()? {
            self.ahead.retain(|line| line.bytes.is_empty());
            return Ok(None);
        }
        Ok(Some(&self.row))
    }

    /// The comments that [`Sheet::next_row`] passed on its last call, without their `#`.
    pub fn comments(&self) -> &[String] {
        &self.current.comments
    }

    /// The last of those that holds one name for each cell of the current row, as numpy writes a header.
    pub fn commented_header(&self) -> Option<Vec<String>> {
        self.comments().iter().rev().find_map(|comment| {
            ['\t', ';', ',', ' '].into_iter().filter(|&by| by == ' ' || comment.contains(by)).find_map(|by| {
                let cells = comment.split(by).map(|name| name.trim().trim_matches('"'));
                let names: Vec<String> = cells.filter(|name| !name.is_empty()).map(str::to_owned).collect();
                let is_name = |name: &String| !name.contains('=') && parse_number(name).is_none();
                (names.len() == self.row.len() && names.iter().all(is_name)).then_some(names)
            })
        })
    }

    /// Passes any titles and the row that holds all of `names`, in any letter case, and returns
    /// their columns. [`Sheet::current`] then is that row.
    pub fn header(&mut self, names: &[&str]) -> Result<Vec<usize>> {
        for _ in 0..SAMPLE.0 {
            let Some(row) = self.next_row()? else { break };
            if let Some(columns) = names.iter().map(|name| row.position(name)).collect() {
                return Ok(columns);
            }
        }
        Err(self.input.error(format_args!("no header row names the columns {}; add one", names.join(", "))))
    }

    /// The row that was read last.
    pub fn current(&self) -> &Row {
        &self.row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_numbers() {
        let forms = [
            "a,0.5,0.5\nb,0.25,0.75",
            "\u{feff}a\t0,5\t0,5\t\r\n\t\t\r\nb\t0,25\t0,75\t\r\n",
            "sep=;\n\"a\";\"0,5\";50%\n# remark\nb ; 1/4 ; 7,5e-1",
            "a,\"0,5\", .5\nb,\"0,25\",\"0.75\"",
            "  a   0,5  0,5\r  b   0,25 0,75",
            "a\t0.5  0.5\nb\t\t0.25 0.75",
            "Title,,,,\n,,a,0.5,0.5\n,,b,0.25,0.75\nSource: a survey,,,,\n\x1a",
            "name,x,y\na,0.5,0.5\nb,0.25,0.75\nTwo lines of\nremarks end it",
            "One title, here\nanother, too\nand, more\na 0.5 0.5\nb 0.25 0.75",
            ",a,0.5,0.5\n\u{a0}\n,b,0.25,0.75\n\u{a0}",
            "```\n| a | 0.5 | 0.5 |\n|---|:-:|---|\n| b | 0.25 | 0.75 |\n```",
            "array([[a, 0.5, 0.5],\n       [b, 0.25, 0.75]])",
        ];
        for form in forms {
            let (mut sheet, mut found) =
                (Sheet::open(Input::from_bytes("a", form).unwrap()).unwrap(), Vec::new());
            while let Some(row) = sheet.next_row().unwrap() {
                if found.is_empty() && row.cell(0) != "a" {
                    continue;
                }
                found.push((
                    row.len(),
                    row.cell(0).to_owned(),
                    row.number(1).unwrap(),
                    row.number(2).unwrap(),
                ));
            }
            assert_eq!(found, [(3, "a".into(), 0.5, 0.5), (3, "b".into(), 0.25, 0.75)], "{form}");
        }
        let mut column = Sheet::open(Input::from_bytes("a", "x\n1,5\n2,05\n3,25").unwrap()).unwrap();
        column.next_row().unwrap();
        assert_eq!(column.next_row().unwrap().unwrap().number(0).unwrap(), 1.5);
        assert_eq!(["1,000", "1,234", "x"].map(parse_number), [Some(1.0), None, None]);
    }
}
