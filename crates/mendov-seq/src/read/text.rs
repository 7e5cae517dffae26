//! FASTA and one sequence a line, and what FASTQ shares with them.

use mendov_io::table::Missing;
use mendov_io::{Error, Input, Result, excerpt};

use super::letters::Letters;
use super::{Layouts, PIECE};
use crate::{Alphabet, Codes};

/// The longest header line. Merged database entries reach a few megabytes.
const MOST_HEADER_BYTES: usize = 64 << 20;

pub(super) const MOST_SYMBOL_BYTES: usize = 4096;

/// Joining files puts their byte-order marks in the middle.
const MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Fasta,
    Fastq,
    Lines,
    /// All of the input is one sequence.
    Bare,
}

#[derive(Clone)]
pub(super) struct Text {
    pub(super) layout: Layout,
    alphabet: Alphabet,
    /// None when symbols are longer than a byte.
    letters: Option<Letters>,
    characters: bool,
    pub(super) missing: Missing,
    /// The line that the next byte is on.
    pub(super) line: u64,
    /// Symbols so far in this record.
    pub(super) position: usize,
    pub(super) scratch: Vec<u8>,
}

impl Text {
    pub fn bare(alphabet: &Alphabet) -> Self {
        Self {
            layout: Layout::Bare,
            alphabet: alphabet.clone(),
            letters: alphabet.byte_table().map(Letters::new),
            characters: alphabet.is_characters(),
            missing: Missing::Usual,
            line: 1,
            position: 0,
            scratch: Vec::new(),
        }
    }

    pub fn open(input: &mut Input, alphabet: &Alphabet, layouts: Layouts) -> Result<Self> {
        let mut text = Self::bare(alphabet);
        let Some(first) = text.skip_blanks(input)? else {
            return Err(input.error("it is empty, but should hold sequences"));
        };
        let is_symbol = text.starts_symbol(first);
        text.layout = match first {
            b'>' if !is_symbol => Layout::Fasta,
            b'@' if !is_symbol => Layout::Fastq,
            _ if text.has_header_below(input)? => text.skip_title(input).map(|()| Layout::Fasta)?,
            _ if layouts == Layouts::Any => Layout::Lines,
            _ => return Err(text.not_sequences(input)?),
        };
        Ok(text)
    }

    fn starts_symbol(&self, byte: u8) -> bool {
        match self.letters {
            Some(_) => self.alphabet.code([byte]).is_some(),
            None => self.alphabet.symbols().iter().any(|symbol| symbol.as_bytes()[0] == byte),
        }
    }

    fn has_header_below(&self, input: &mut Input) -> Result<bool> {
        let head = input.peek()?;
        Ok(!self.starts_symbol(b'>')
            && !head.contains(&0)
            && head.windows(2).any(|pair| matches!(pair, b"\n>" | b"\r>")))
    }

    /// Passes the lines above the first header, unless one could be a sequence that lost its own.
    fn skip_title(&mut self, input: &mut Input) -> Result<()> {
        while self.skip_blanks(input)?.is_some_and(|byte| byte != b'>') {
            self.take_line(input)?;
            if self
                .scratch
                .iter()
                .all(|&byte| !self.characters || byte.is_ascii_whitespace() || self.starts_symbol(byte))
            {
                let message = format!(
                    "'{}' above the first header may be a sequence; give it a header, or start it with ';'",
                    excerpt(&self.scratch)
                );
                return Err(input.error(message).at_line(self.line - 1));
            }
        }
        Ok(())
    }

    fn not_sequences(&self, input: &mut Input) -> Result<Error> {
        let head = input.peek()?;
        let line = excerpt(head.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default());
        Ok(input.error(format_args!(
            "not a FASTA, FASTQ or 2bit file: it starts with '{line}', but FASTA starts with a '>' header line and FASTQ with '@'"
        )).at_line(self.line))
    }

    /// Passes blank space and comment lines, and returns the byte that follows.
    pub(super) fn skip_blanks(&mut self, input: &mut Input) -> Result<Option<u8>> {
        while let Some(&byte) = input.peek()?.first() {
            match byte {
                b'\n' | b'\r' => self.take_line(input)?,
                b' ' | b'\t' if !self.starts_symbol(byte) => input.consume(1),
                0xef if input.peek()?.starts_with(MARK) => input.consume(MARK.len()),
                b';' | b'#' if !self.starts_symbol(byte) => self.take_line(input)?,
                _ => return Ok(Some(byte)),
            }
        }
        Ok(None)
    }

    /// Moves the rest of the line to `scratch`.
    pub(super) fn take_line(&mut self, input: &mut Input) -> Result<()> {
        input
            .read_line(&mut self.scratch, MOST_HEADER_BYTES + self.position)
            .map_err(|e| e.at_line(self.line))?;
        self.line += 1;
        Ok(())
    }

    pub fn next_record(&mut self, input: &mut Input, id: &mut String, number: u64) -> Result<bool> {
        let Some(first) = self.skip_blanks(input)? else { return Ok(false) };
        self.position = 0;
        id.clear();
        if self.layout == Layout::Lines {
            *id += &number.to_string();
            return Ok(true);
        }
        let line = self.line;
        self.take_line(input)?;
        if self.layout == Layout::Fastq && first != b'@' {
            let found = excerpt(&self.scratch);
            return Err(input
                .error(format_args!("found '{found}' where a FASTQ record should start with '@'"))
                .at_line(line));
        }
        let (word, _) = self.header();
        if word.is_empty() {
            return Err(input
                .error("this header has no id; write a name after its first character")
                .at_line(line));
        }
        match str::from_utf8(word) {
            Ok(word) => *id += word,
            Err(_) => *id += &String::from_utf8_lossy(word),
        }
        Ok(true)
    }

    /// Whether a line of FASTA that starts like this can be parsed apart from its rest.
    pub fn can_be_cut(&self, start: &[u8]) -> bool {
        // Among the user's own symbols there may be words, as for a missing value.
        self.alphabet.name().is_some()
            && memchr::memchr3(b'>', b';', b'\r', start).is_none()
            && start.is_ascii()
    }

    /// What follows the id in the header that was just read.
    pub fn description(&self) -> &[u8] {
        if self.layout == Layout::Lines { &[] } else { self.header().1.trim_ascii() }
    }

    /// The id in the header that was just read, and the rest of its line.
    fn header(&self) -> (&[u8], &[u8]) {
        let header = self.scratch[1..].trim_ascii_start();
        header.split_at(memchr::memchr3(b' ', b'\t', b'\x0c', header).unwrap_or(header.len()))
    }

    /// Appends the next piece of the record; false once the record has ended.
    pub fn read(&mut self, input: &mut Input, codes: &mut Codes) -> Result<bool> {
        let piece_end = self.position + PIECE;
        while self.position < piece_end {
            if let (Some(letters), Codes::Narrow(codes)) = (&self.letters, &mut *codes) {
                let (bytes, before) = (input.peek()?, codes.len());
                let run =
                    letters.encode(&bytes[..bytes.len().min(PIECE)], self.layout != Layout::Lines, codes);
                let more_letters = run.bytes == PIECE.min(bytes.len()) && run.bytes > 0;
                input.consume(run.bytes);
                self.line += run.line_feeds;
                self.position += codes.len() - before;
                if more_letters {
                    continue;
                }
            }
            if !self.read_other(input, codes)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Deals with one byte that is no one-byte symbol; false if it ends the record.
    fn read_other(&mut self, input: &mut Input, codes: &mut Codes) -> Result<bool> {
        let byte = input.peek()?.first().copied();
        match (byte, self.layout) {
            (None | Some(b'+'), Layout::Fastq) => return self.skip_qualities(input).map(|()| false),
            (None, _) | (Some(b'>'), Layout::Fasta) => return Ok(false),
            (Some(b'\n' | b'\r'), _) => {
                self.take_line(input)?;
                return Ok(self.layout != Layout::Lines);
            }
            (Some(b';'), Layout::Fasta) if !self.starts_symbol(b';') => self.take_line(input)?,
            (Some(byte), _) if self.is_separator(byte) => input.consume(1),
            (Some(_), _) => self.read_symbol(input, codes)?,
        }
        Ok(true)
    }

    /// White space, and commas, semicolons and quotes in a list of symbols of the user's own.
    fn is_separator(&self, byte: u8) -> bool {
        let mark = b",;\"".contains(&byte) && self.alphabet.name().is_none();
        (byte.is_ascii_whitespace() || mark) && !self.starts_symbol(byte)
    }

    /// Reads one character or word, which may straddle the input's buffers.
    fn read_symbol(&mut self, input: &mut Input, codes: &mut Codes) -> Result<()> {
        self.scratch.clear();
        self.extend_symbol(input, self.characters)?;
        let length = self.scratch.len();
        let code = match self.alphabet.code(&self.scratch) {
            Some(code) => code,
            // Pasting from a web page brings no-break spaces.
            None if self.scratch == MARK || self.scratch == "\u{a0}".as_bytes() => return Ok(()),
            None if self.is_at_missing_value(input)? => self.alphabet.unknown(),
            None => {
                let problem = self.alphabet.explain(&self.scratch[..length], self.position + 1);
                return Err(input.error(problem).at_line(self.line));
            }
        };
        codes.push(code);
        self.position += 1;
        Ok(())
    }

    /// Whether the word that `scratch` starts says that an observation is missing.
    fn is_at_missing_value(&mut self, input: &mut Input) -> Result<bool> {
        self.extend_symbol(input, false)?;
        Ok(self.alphabet.name().is_none() && self.missing.matches(&String::from_utf8_lossy(&self.scratch)))
    }

    /// Moves the rest of a character, or of a word, to `scratch`.
    fn extend_symbol(&mut self, input: &mut Input, is_character: bool) -> Result<()> {
        while let Some(&byte) = input.peek()?.first() {
            let continues_character = byte & 0xc0 == 0x80;
            let ends = if is_character { !continues_character } else { self.is_separator(byte) };
            if (ends && !self.scratch.is_empty()) || self.scratch.len() > MOST_SYMBOL_BYTES {
                break;
            }
            self.scratch.push(byte);
            input.consume(1);
        }
        Ok(())
    }
}
