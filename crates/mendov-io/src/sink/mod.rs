//! Where the rows of a result go: to a file, into columns, or into a `Vec`.

mod column;
mod delimited;
mod row;

use std::sync::Arc;

pub use column::{Column, Table, Texts};
pub use delimited::Dialect;
pub(crate) use delimited::is_formula;
pub use row::{Cell, Cells, Row, Text, ToCell};

use crate::{Finish, Finished, Output, Result, TextBuffer};

/// Text is handed to the file in pieces of about this size.
const PENDING_BYTES: usize = 32 << 10;

type Format<R> = Arc<dyn Fn(&R, &mut TextBuffer) + Send + Sync>;

/// Rows that are ready for one [`Sink`]. Any thread may fill a batch, and so do the formatting.
#[derive(Clone)]
pub struct Batch<R> {
    body: Body<R>,
    /// The number of columns.
    width: usize,
    /// A bit for each field that has no column.
    omitted: u64,
}

#[derive(Clone)]
enum Body<R> {
    Unwanted,
    Rows(Vec<R>),
    Columns(Vec<Column>),
    Table(Dialect, TextBuffer),
    Formatted(Format<R>, TextBuffer),
}

/// Sends each cell to the next column, and starts a new row after the last.
struct Cursor<'a, T> {
    target: &'a mut T,
    column: usize,
    width: usize,
    omitted: u64,
}

/// What a [`Cursor`] fills.
trait Target {
    fn put(&mut self, column: usize, is_last: bool, cell: Cell<'_>);
}

impl Target for Vec<Column> {
    #[inline(always)]
    fn put(&mut self, column: usize, _: bool, cell: Cell<'_>) {
        self[column].push(cell);
    }
}

impl Target for (Dialect, &mut TextBuffer) {
    #[inline(always)]
    fn put(&mut self, _: usize, is_last: bool, cell: Cell<'_>) {
        let (dialect, text) = self;
        dialect.write(cell, text);
        text.byte(if is_last { b'\n' } else { dialect.separator() });
    }
}

impl<T: Target> Cells for Cursor<'_, T> {
    #[inline(always)]
    fn put(&mut self, field: usize, cell: Cell<'_>) {
        if self.omitted >> field & 1 == 0 {
            let is_last = self.column + 1 == self.width;
            self.target.put(self.column, is_last, cell);
            self.column = if is_last { 0 } else { self.column + 1 };
        }
    }
}

impl<R: Row> Batch<R> {
    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: R) {
        let Self { width, omitted, .. } = *self;
        match &mut self.body {
            Body::Unwanted => {}
            Body::Rows(rows) => rows.push(row),
            Body::Columns(target) => row.cells(&mut Cursor { target, column: 0, width, omitted }),
            Body::Table(dialect, text) => {
                row.cells(&mut Cursor { target: &mut (*dialect, text), column: 0, width, omitted });
            }
            Body::Formatted(format, text) => format(&row, text),
        }
    }

    /// The text itself, if the rows are tab-separated. A loop with a row a base writes there directly,
    /// and passes users' text through [`Dialect::quote`].
    #[inline]
    pub fn tabbed_text(&mut self) -> Option<(Dialect, &mut TextBuffer)> {
        match &mut self.body {
            Body::Table(dialect, text) if *dialect != Dialect::Csv => Some((*dialect, text)),
            _ => None,
        }
    }

    fn text(&mut self) -> Option<&mut TextBuffer> {
        match &mut self.body {
            Body::Table(_, text) | Body::Formatted(_, text) => Some(text),
            _ => None,
        }
    }
}

impl<R: Row> Extend<R> for Batch<R> {
    fn extend<I: IntoIterator<Item = R>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}

/// A column's name, and the field that fills it.
struct Heading {
    name: String,
    field: usize,
    empty: Column,
}

/// Takes the rows of a result, in order. The default drops them, and tells a verb to skip the work.
///
/// ```
/// use mendov_io::{Row, Sink, Text};
///
/// #[derive(Clone, Debug, PartialEq, Row)]
/// struct Length {
///     id: Text,
///     length: usize,
/// }
///
/// let mut sink = Sink::collect();
/// sink.push(Length { id: "a".into(), length: 4 })?;
/// assert_eq!(sink.into_rows()[0].length, 4);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Sink<R> {
    /// All rows so far, or for a file those that it has yet to get.
    pending: Batch<R>,
    headings: Vec<Heading>,
    output: Option<Output>,
    /// The header waits for the first rows, so that a run that fails at once prints nothing.
    owes_header: bool,
}

impl<R: Row> Default for Sink<R> {
    fn default() -> Self {
        Self::new(Body::Unwanted, None)
    }
}

impl<R: Row> Sink<R> {
    /// Keeps the rows for [`Sink::into_rows`].
    pub fn collect() -> Self {
        Self::new(Body::Rows(Vec::new()), None)
    }

    /// Keeps the rows as a [`Table`], which [`Finish::finish`] gives.
    pub fn columns() -> Self {
        Self::new(Body::Columns(Vec::new()), None)
    }

    /// Writes a table.
    pub fn table(output: Output, dialect: Dialect) -> Self {
        let body = Body::Table(dialect, TextBuffer::default());
        Self { owes_header: dialect != Dialect::Bed, ..Self::new(body, Some(output)) }
    }

    /// Writes each row by `format`, which ends its lines itself.
    pub fn formatted(output: Output, format: impl Fn(&R, &mut TextBuffer) + Send + Sync + 'static) -> Self {
        Self::new(Body::Formatted(Arc::new(format), TextBuffer::default()), Some(output))
    }

    fn new(body: Body<R>, output: Option<Output>) -> Self {
        let heading =
            |(field, (name, empty)): (usize, (&str, _))| Heading { name: name.into(), field, empty };
        let headings = R::columns().into_iter().enumerate().map(heading).collect();
        let mut sink =
            Self { pending: Batch { body, width: 0, omitted: 0 }, headings, output, owes_header: false };
        sink.pending = sink.batch();
        sink
    }

    /// Whether anything is done with the rows.
    pub fn is_wanted(&self) -> bool {
        !matches!(self.pending.body, Body::Unwanted)
    }

    /// Gives a column another name, or names those that a list spreads over. This comes before any row.
    pub fn rename(&mut self, column: &str, names: impl IntoIterator<Item = impl Into<String>>) {
        let field =
            R::columns().iter().position(|(name, _)| *name == column).expect("the row has this field");
        if let Some(place) = self.headings.iter().position(|heading| heading.field == field) {
            let empty = self.headings[place].empty.clone();
            let heading = |name| Heading { name, field, empty: empty.clone() };
            self.headings.splice(place..=place, names.into_iter().map(Into::into).map(heading));
            self.pending = self.batch();
        }
    }

    /// Leaves out columns that say nothing in this run. This comes before any row.
    pub fn omit(&mut self, columns: &[&str]) {
        columns.iter().for_each(|column| self.rename(column, [""; 0]));
    }

    /// An empty batch, which threads may clone.
    pub fn batch(&self) -> Batch<R> {
        let body = match &self.pending.body {
            Body::Unwanted => Body::Unwanted,
            Body::Rows(_) => Body::Rows(Vec::new()),
            Body::Columns(_) => {
                Body::Columns(self.headings.iter().map(|heading| heading.empty.clone()).collect())
            }
            Body::Table(dialect, _) => Body::Table(*dialect, TextBuffer::default()),
            Body::Formatted(format, _) => Body::Formatted(format.clone(), TextBuffer::default()),
        };
        let omitted = self.headings.iter().fold(u64::MAX, |omitted, heading| omitted & !(1 << heading.field));
        Batch { body, width: self.headings.len(), omitted }
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: R) -> Result<()> {
        self.fill(|batch| batch.push(row))
    }

    /// Adds rows.
    pub fn extend(&mut self, rows: impl IntoIterator<Item = R>) -> Result<()> {
        rows.into_iter().try_for_each(|row| self.push(row))
    }

    /// Adds the few rows that `fill` gives.
    #[inline]
    pub fn fill(&mut self, fill: impl FnOnce(&mut Batch<R>)) -> Result<()> {
        fill(&mut self.pending);
        let is_full = self.pending.text().is_some_and(|text| text.as_bytes().len() > PENDING_BYTES);
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Adds a batch that came from [`Sink::batch`].
    pub fn append(&mut self, batch: Batch<R>) -> Result<()> {
        mendov_runtime::check_interrupt();
        match (&mut self.pending.body, batch.body) {
            (Body::Rows(rows), Body::Rows(more)) => rows.extend(more),
            (Body::Columns(columns), Body::Columns(more)) => {
                columns.iter_mut().zip(more).for_each(|(column, more)| column.append(more));
            }
            (_, Body::Table(_, text) | Body::Formatted(_, text)) => {
                self.flush()?;
                self.output.iter_mut().try_for_each(|output| output.write(text.as_bytes()))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds the rows that `fill` gives for each index below `count`. It runs on all threads.
    pub fn extend_in_parallel(
        &mut self,
        count: usize,
        fill: impl Fn(usize, &mut Batch<R>) + Sync,
    ) -> Result<()> {
        const JOB: usize = 1024;
        let empty = self.batch();
        let rows = |(): &mut (), job: usize| {
            let mut batch = empty.clone();
            (job * JOB..count.min((job + 1) * JOB)).for_each(|index| fill(index, &mut batch));
            Ok(batch)
        };
        mendov_runtime::ordered_map(count.div_ceil(JOB), || (), rows, |batch| self.append(batch))
    }

    fn flush(&mut self) -> Result<()> {
        let Some(output) = &mut self.output else { return Ok(()) };
        if let (true, Body::Table(dialect, _)) = (std::mem::take(&mut self.owes_header), &self.pending.body) {
            let mut header = TextBuffer::default();
            dialect.write_line(self.headings.iter().map(|heading| Cell::Text(&heading.name)), &mut header);
            output.write(header.as_bytes())?;
        }
        if let Some(text) = self.pending.text() {
            output.write(text.as_bytes())?;
            text.clear();
        }
        Ok(())
    }

    /// The rows of a sink from [`Sink::collect`].
    pub fn into_rows(self) -> Vec<R> {
        if let Body::Rows(rows) = self.pending.body { rows } else { Vec::new() }
    }
}

impl<R: Row> Finish for Sink<R> {
    fn finish(mut self) -> Result<Finished> {
        self.flush()?;
        if let Body::Columns(columns) = self.pending.body {
            let table: Table = self.headings.into_iter().map(|heading| heading.name).zip(columns).collect();
            return Ok(Finished::Value(Box::new(table)));
        }
        self.output.finish()
    }
}
