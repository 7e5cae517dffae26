//! One row of a table, cut into cells.

use std::ops::Range;
use std::sync::Arc;

use super::dialect::{Dialect, INDEX_COMMA};
use super::lines::Comment;
use crate::sink::is_formula;
use crate::{Error, Result, excerpt, parse_number};

/// One row of a table. Its cells have no outer spaces or quotes.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// False for a last line without an ending, which may have been cut short.
    pub is_ended: bool,
    /// Those since the row before.
    pub(super) comments: Vec<Comment>,
    file: Arc<str>,
    text: String,
    cells: Vec<Range<usize>>,
    /// The cells up to the last that is not empty.
    filled: usize,
}

impl Row {
    pub(super) fn new(file: &Arc<str>) -> Self {
        Self { file: file.clone(), is_ended: true, ..Self::default() }
    }

    pub(super) fn fill(&mut self, record: &csv::StringRecord, dialect: Dialect) {
        self.set(record.as_slice(), (0..record.len()).filter_map(|column| record.range(column)), dialect);
    }

    /// Cuts a line that has no quotes.
    pub(super) fn cut(&mut self, line: &str, dialect: Dialect) {
        let mut start = 0;
        let cells = line.as_bytes().split(|&byte| byte == dialect.delimiter()).map(|cell| {
            let range = start..start + cell.len();
            start = range.end + 1;
            range
        });
        self.set(line, cells, dialect);
    }

    fn set(&mut self, text: &str, cells: impl Iterator<Item = Range<usize>>, dialect: Dialect) {
        self.text.clear();
        self.text.push_str(text);
        if dialect.separator == Some(b',') && self.text.contains(INDEX_COMMA) {
            self.text = self.text.replace(INDEX_COMMA, ",");
        }
        self.cells.clear();
        self.cells.extend(cells.map(|cell| trimmed(&self.text, cell, dialect)));
        if dialect.separator.is_none() {
            self.cells.retain(|cell| !cell.is_empty());
        }
        self.count_filled();
    }

    /// The bytes of its text.
    pub(super) fn size(&self) -> usize {
        self.text.len()
    }

    fn count_filled(&mut self) {
        self.filled = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    }

    /// Removes columns that are empty in the rest of the table. A title or a note may reach into them.
    pub(super) fn remove_columns(&mut self, columns: &[usize]) -> Result<()> {
        let is_note = self.filled_cells().nth(1).is_none();
        for &column in columns.iter().rev() {
            if column < self.cells.len() && self.cells[column].is_empty() {
                self.cells.remove(column);
            } else if column < self.cells.len() && !is_note {
                return Err(self.error(format_args!(
                    "column {} is filled here, and empty in the rows above; give it a heading, or empty it",
                    column + 1
                )));
            }
        }
        self.count_filled();
        Ok(())
    }

    /// The number of cells, up to the last that is not empty.
    #[expect(clippy::len_without_is_empty, reason = "empty rows are passed over")]
    pub fn len(&self) -> usize {
        self.filled
    }

    /// The number of cells, empty ones at the end included.
    pub fn written_len(&self) -> usize {
        self.cells.len()
    }

    /// A cell, counted from 0. Past the end of the row it is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &self.text[cell.clone()])
    }

    /// Every cell, up to the last that is not empty.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The cells that are not empty.
    pub fn filled_cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// The first column that holds `name`, in any letter case.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.cells().position(|cell| cell.eq_ignore_ascii_case(name))
    }

    /// A cell as a number, by [`parse_number`].
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        let cell = self.cell(column);
        parse_number(cell).ok_or_else(|| {
            let advice =
                if cell.contains(',') { "; a comma may mark thousands, so write a point" } else { "" };
            let cell = excerpt(cell.as_bytes());
            self.error(format_args!("column {} holds '{cell}', which is no number{advice}", column + 1))
        })
    }

    /// An error on this row's line.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        self.locate(Error::new(message))
    }

    /// Gives an error this row's file and line.
    pub fn locate(&self, error: Error) -> Error {
        error.in_file(&self.file).at_line(self.line)
    }
}

/// A cell without outer spaces, the quotes that follow a space, or the apostrophe that keeps a
/// spreadsheet from running it.
#[inline]
fn trimmed(text: &str, range: Range<usize>, dialect: Dialect) -> Range<usize> {
    let is_plain = |byte: &u8| (b'('..=b'~').contains(byte);
    let bytes = &text.as_bytes()[range.clone()];
    if bytes.first().is_none_or(is_plain) && bytes.last().is_none_or(is_plain) {
        return range;
    }
    let mut cell = text[range].trim();
    if dialect.frame.is_none() {
        cell = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell);
        cell = cell.strip_prefix('\'').filter(|rest| is_formula(rest.as_bytes())).unwrap_or(cell);
    }
    let start = cell.as_ptr().addr() - text.as_ptr().addr();
    start..start + cell.len()
}
