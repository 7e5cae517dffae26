//! One line of a table, cut into cells.

use std::ops::Range;

use super::layout::{Layout, is_in_index, unlisted};
use crate::csv_output::is_formula;
use crate::parse_number;
use crate::{Error, Result, excerpt};

/// One row of a [`Sheet`](super::Sheet).
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its line in the file, counted from 1.
    pub line: u64,
    /// False for a last line without an ending, which may have been cut short.
    pub is_ended: bool,
    file: std::sync::Arc<str>,
    text: String,
    cells: Vec<Range<usize>>,
    written_len: usize,
}

impl Row {
    pub(super) fn new(file: &str) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    pub(super) fn split(&mut self, line: &[u8], Layout { separator, is_listed, .. }: Layout) {
        let line = is_listed.then(|| unlisted(line)).flatten().unwrap_or(line);
        self.text.clear();
        self.cells.clear();
        if line.contains(&b'"') {
            let mut reader = csv_core::ReaderBuilder::new().delimiter(separator.unwrap_or(b' ')).build();
            let (mut rest, mut cell, mut filled) = (line, vec![0; line.len() + 1], 0);
            loop {
                let (result, read, written) = reader.read_field(rest, &mut cell[filled..]);
                (rest, filled) = (&rest[read..], filled + written);
                match result {
                    csv_core::ReadFieldResult::Field { .. } => {
                        let start = self.text.len();
                        self.text += String::from_utf8_lossy(&cell[..std::mem::take(&mut filled)])
                            .trim()
                            .trim_matches('"');
                        self.cells.push(start..self.text.len());
                    }
                    csv_core::ReadFieldResult::End => break,
                    _ => {}
                }
            }
        } else {
            self.text += &String::from_utf8_lossy(line);
            let (bytes, mut start) = (self.text.as_bytes(), 0);
            let (one, other) = separator.map_or((b' ', b'\t'), |byte| (byte, byte));
            let has_index = one == b',' && bytes.contains(&b'[');
            let ends =
                memchr::memchr2_iter(one, other, bytes).filter(|&at| !has_index || !is_in_index(bytes, at));
            for end in ends.chain([bytes.len()]) {
                self.cells.push(std::mem::replace(&mut start, end + 1)..end);
            }
        }
        if separator.is_none() {
            self.cells.retain(|cell| !cell.is_empty());
        }
        self.written_len = self.cells.len();
        while self.cells.pop_if(|cell| self.text[cell.clone()].trim().is_empty()).is_some() {}
    }

    /// The empty cells that start the row.
    pub(super) fn indent(&self) -> usize {
        self.cells().take_while(|cell| cell.is_empty()).count()
    }

    /// Removes the empty columns left of the table. Only a title or a note may reach into them.
    pub(super) fn leave_out(&mut self, margin: usize) -> Result<()> {
        let indent = self.indent().min(margin);
        if indent < margin && self.len() > indent + 1 {
            return Err(self.error(format_args!(
                "column {} is filled here, and empty in the rows above; fill it in every row, or in none",
                indent + 1
            )));
        }
        self.cells.drain(..indent);
        self.written_len -= indent;
        Ok(())
    }

    /// The number of cells, up to the last that is not empty.
    #[expect(clippy::len_without_is_empty, reason = "empty rows are passed over")]
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells, empty ones at the end included.
    pub fn written_len(&self) -> usize {
        self.written_len
    }

    /// A cell without outer spaces, or the apostrophe that keeps it from being a formula; empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).map_or("", |cell| self.text[cell.clone()].trim());
        cell.strip_prefix('\'').filter(|rest| is_formula(rest.as_bytes())).unwrap_or(cell)
    }

    /// Every cell.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The column that holds `name`, in any letter case.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.cells().position(|cell| cell.eq_ignore_ascii_case(name))
    }

    /// A cell as a number, by [`parse_number`].
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        parse_number(self.cell(column)).ok_or_else(|| {
            self.error(format_args!(
                "column {} holds '{}', which is no number",
                column + 1,
                excerpt(self.cell(column).as_bytes())
            ))
        })
    }

    /// Whether the row as written, such as `1,25`, is also one number with a decimal comma.
    pub fn may_be_one_number(&self) -> bool {
        self.text.contains(',') && self.text.trim().replacen(',', ".", 1).parse::<f64>().is_ok()
    }

    /// An error on this row's line.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).in_file(&self.file).at_line(self.line)
    }
}
