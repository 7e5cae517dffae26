//! Streaming the rows of a table.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Row;
use super::dialect::{Dialect, Frame, is_sentence};
use super::lines::{Comment, Lines, SAMPLE_BYTES};
use crate::{Error, Input, Result, excerpt};

/// The header is looked for within this many rows, or fewer if they are long.
const FIRST_ROWS: usize = 100;

/// Footers are looked for within this many rows of the end.
const LAST_ROWS: usize = 8;

/// Streams the rows of a table whose cells are separated by tabs, semicolons, commas or spaces.
///
/// Cells may be quoted. Empty rows, comments and empty columns to the left are passed over. Markdown's
/// tables and Python's nested lists are read too. [`Reader::find_header`] passes over the rest of what
/// may stand around the data.
pub struct Reader {
    name: Arc<str>,
    csv: csv::Reader<Lines>,
    record: csv::StringRecord,
    /// The rows that come next. Only at the end of the file are there fewer than [`LAST_ROWS`].
    pub(super) ahead: VecDeque<Row>,
    /// The comments below the last row, once that has been read.
    last_comments: Option<Vec<Comment>>,
    row: Row,
    margin: Vec<usize>,
    /// Empty columns within the table, counted after the margin.
    pub(super) gaps: Vec<usize>,
    /// The header as written, once it has been looked for.
    pub(super) header: Option<Vec<String>>,
    pub(super) header_line: u64,
    pub(super) width: usize,
    has_hashed_names: bool,
    warnings: Vec<String>,
}

impl Reader {
    /// Looks at the first rows to tell the separator.
    pub fn open(input: Input) -> Result<Self> {
        let (name, lines): (Arc<str>, _) = (input.name().into(), Lines::open(input)?);
        let mut reader = Self {
            row: Row::new(&name),
            name,
            csv: lines.dialect.csv().buffer_capacity(1 << 16).from_reader(lines),
            record: csv::StringRecord::new(),
            ahead: VecDeque::new(),
            last_comments: None,
            margin: Vec::new(),
            gaps: Vec::new(),
            header: None,
            header_line: 0,
            width: 0,
            has_hashed_names: false,
            warnings: Vec::new(),
        };
        let mut size = 0;
        while reader.ahead.len() < FIRST_ROWS && (size < SAMPLE_BYTES || reader.ahead.len() < LAST_ROWS) {
            if !reader.read_ahead(Row::new(&reader.name))? {
                break;
            }
            size += reader.ahead.back().map_or(0, Row::size);
        }
        reader.measure()?;
        Ok(reader)
    }

    /// Finds the margin and the width from the first rows.
    fn measure(&mut self) -> Result<()> {
        // Rows of one cell may be titles, so they set the margin only if there are no others.
        let indent = |row: &Row| row.cells().take_while(|cell| cell.is_empty()).count();
        let least = self.ahead.iter().map(|row| (row.len() == indent(row) + 1, indent(row))).min();
        self.margin = (0..least.map_or(0, |(_, indent)| indent)).collect();
        self.ahead.iter_mut().try_for_each(|row| row.remove_columns(&self.margin))?;
        let count = |width: usize| self.ahead.iter().filter(|row| row.len() == width).count();
        self.width =
            self.ahead.iter().map(Row::len).max_by_key(|&width| (count(width) * width, width)).unwrap_or(0);
        Ok(())
    }

    /// Reads one more row into `ahead`, reusing the memory of `row`. False at the end.
    fn read_ahead(&mut self, mut row: Row) -> Result<bool> {
        row.comments.clear();
        while self.last_comments.is_none() {
            if !self.csv.get_mut().start_row(&mut row.comments)? {
                self.last_comments = Some(std::mem::take(&mut row.comments));
                break;
            }
            row.line = self.csv.get_ref().number;
            if let Some(line) = self.csv.get_ref().unquoted() {
                row.cut(line, self.dialect());
            } else {
                self.csv.read_record(&mut self.record).map_err(located)?;
                row.fill(&self.record, self.dialect());
            }
            row.is_ended = self.csv.get_ref().is_ended;
            // Only the cells show that a line of no-break spaces or of `| |` is empty.
            if row.len() > 0 {
                for columns in [&self.margin, &self.gaps].into_iter().filter(|columns| !columns.is_empty()) {
                    row.remove_columns(columns)?;
                }
                self.ahead.push_back(row);
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.csv.get_ref().dialect
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// An error in this file.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).in_file(&self.name)
    }

    /// Whether white space alone separates the cells, so that a title's words look like cells too.
    pub fn is_spaced(&self) -> bool {
        self.dialect().separator.is_none()
    }

    /// Whether this is a table from memory, and if so whether it has a header.
    pub fn frame(&self) -> Option<Frame> {
        self.dialect().frame
    }

    /// The usual number of cells in the first rows.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Some of the rows that come next: up to a hundred at the top, and later a few.
    pub fn upcoming(&self) -> impl Iterator<Item = &Row> + Clone {
        self.ahead.iter()
    }

    /// Whether at most a few rows follow the current one.
    pub fn is_near_end(&self) -> bool {
        self.last_comments.is_some() && self.ahead.len() < LAST_ROWS
    }

    /// Declares that the first column holds free names, which may start with `#`. A line such as
    /// `#2,a,b` below the header is then a row, with a warning, if it has a cell for each column.
    pub fn allow_hashed_names(&mut self) {
        self.has_hashed_names = true;
    }

    /// What the user should know about the rows so far.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// The next row that has a cell with something in it.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        if self.frame() == Some(Frame::Headed) && self.row.line == 0 {
            self.pass_row()?;
        } else if self.has_hashed_names {
            self.restore_hashed_row();
        }
        let Some(next) = self.ahead.pop_front() else {
            self.row.comments = self.last_comments.replace(Vec::new()).unwrap_or_default();
            return Ok(None);
        };
        let spare = std::mem::replace(&mut self.row, next);
        if self.ahead.len() < LAST_ROWS {
            self.read_ahead(spare)?;
        }
        let Some(header) = self.header.as_ref().filter(|_| self.frame().is_none()) else {
            return Ok(Some(&self.row));
        };
        if self.is_at_footer() {
            self.ahead.clear();
            return Ok(None);
        }
        // Short headings such as `A,B` may be data too.
        if self.row.cells().eq(header) && header.iter().any(|name| name.len() > 2 || self.has_numbers_next())
        {
            return Err(self.row.error("the header comes again; remove it, or give each table its own file"));
        }
        Ok(Some(&self.row))
    }

    fn has_numbers_next(&self) -> bool {
        let is_number = |cell: &str| crate::parse_number(cell).is_some();
        self.ahead.front().is_some_and(|next| next.cells().all(is_number)) && !self.row.cells().any(is_number)
    }

    /// Whether only sentences that fill one cell are left, below a table of several columns.
    fn is_at_footer(&self) -> bool {
        let is_remark = |row: &Row| row.filled_cells().count() == 1 && row.filled_cells().all(is_sentence);
        self.last_comments.is_some()
            && self.width > 1
            && is_remark(&self.row)
            && self.ahead.iter().all(is_remark)
    }

    /// The row that was read last.
    pub fn current(&self) -> &Row {
        &self.row
    }

    /// The comments that [`Reader::next_row`] passed on its last call, without their `#`. For the first
    /// row they include those above the header.
    pub fn comments(&self) -> impl Iterator<Item = &str> {
        self.row.comments.iter().map(|comment| comment.text.trim_start_matches('#').trim())
    }

    /// Takes the numbers of the lines above the next row that hold only `""`. They are no rows, but in a
    /// table of one column they are how pandas writes a missing value. From memory, any empty row counts.
    pub fn take_empty_cells(&mut self) -> Vec<u64> {
        let next = self.ahead.front().map_or(u64::MAX, |row| row.line);
        let are_values = self.width == 1 || self.frame().is_some();
        let lines = &mut self.csv.get_mut().empty_cells;
        let passed = lines.drain(..lines.partition_point(|&line| line < next));
        passed.filter(|&line| are_values && line > self.header_line).collect()
    }

    /// Cuts a comment into cells.
    pub(super) fn split(&self, text: &str, line: u64, dialect: Dialect) -> Row {
        let (mut row, text) = (Row::new(&self.name), dialect.prepare(text));
        let record = dialect.csv().from_reader(text.as_bytes()).into_records().flatten().next();
        row.fill(&record.unwrap_or_default(), dialect);
        row.line = line;
        row
    }

    /// Turns the first comment above the next row that is a row itself back into one.
    fn restore_hashed_row(&mut self) {
        let comments = self.ahead.front().map(|next| &next.comments).or(self.last_comments.as_ref());
        let as_row = |comment: &Comment| {
            // Between spaces, any remark of the right length would pass for a row.
            let starts_name = |c: char| c.is_ascii_digit() || (c.is_alphabetic() && !self.is_spaced());
            let is_below = comment.line > self.row.line.max(self.header_line);
            if !is_below || !comment.text[1..].starts_with(starts_name) {
                return None;
            }
            let mut row = self.split(&comment.text, comment.line, self.dialect());
            row.remove_columns(&self.gaps).ok()?;
            (row.len() > 1 && (row.len()..=row.written_len()).contains(&self.width)).then_some(row)
        };
        let Some(row) = comments.into_iter().flatten().find_map(as_row) else { return };
        let comments = self.ahead.front_mut().map(|next| &mut next.comments).or(self.last_comments.as_mut());
        comments.into_iter().for_each(|comments| comments.retain(|comment| comment.line > row.line));
        if self.warnings.is_empty() {
            let name = excerpt(row.cell(0).as_bytes());
            let notice = format!("'{name}' was read as a name; to leave a row out, put a space after its #");
            self.warnings.push(row.error(notice).to_string());
        }
        self.ahead.push_front(row);
    }

    /// Makes the first of the rows ahead the current one, with no checks.
    pub(super) fn pass_row(&mut self) -> Result<Row> {
        self.row = self.ahead.pop_front().unwrap_or_default();
        if self.ahead.len() < LAST_ROWS {
            self.read_ahead(Row::new(&self.name))?;
        }
        let comments = self.ahead.front_mut().map(|next| &mut next.comments).or(self.last_comments.as_mut());
        if let Some(comments) = comments {
            comments.splice(..0, self.row.comments.drain(..));
        }
        Ok(self.row.clone())
    }
}

/// The parser's only errors are those of [`Lines`], which name their place.
fn located(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => {
            cause.downcast().unwrap_or_else(|cause| Error::io("cannot read", &cause))
        }
        other => Error::new(format_args!("cannot read the table: {other:?}")),
    }
}
