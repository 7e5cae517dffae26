//! Numbers along sequences: from tables, bedGraph, wiggle and bigWig.
//!
//! ```
//! use mendov_io::{Bytes, Meter, Origin};
//! use mendov_seq::signal::{Reading, Signals};
//!
//! let file = Origin::Contents("depth.bedGraph".into(), Bytes::new("chr1\t0\t50\t3\nchr1\t50\t100\t7\n"));
//! let signals = Signals::read(&[file], &Reading::default(), &Meter::default())?;
//! assert_eq!((signals.columns(), signals.values()), (&["depth".to_owned()][..], &[3.0, 7.0][..]));
//! assert_eq!(signals.records()[0].grid.interval(1), 50..100);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod bigwig;
mod bins;
mod cells;
mod columns;
mod grid;
mod join;
mod open;
mod table;
mod text;
mod track;

use std::ops::Range;
use std::sync::Arc;

pub use bins::{Aggregate, Binning};
pub use grid::Grid;
use mendov_io::table::Columns;
use mendov_io::{Error, Input, Meter, Origin, Result, excerpt};
use open::Opened;
pub use track::Visit;

use crate::Region;

/// Shows `visit` each interval of bedGraph, wiggle or bigWig, and keeps none. They come in order and do
/// not overlap. Returns the records' lengths, if the format gives them.
pub fn read_intervals(input: Input, visit: &mut Visit<'_>) -> Result<Vec<(String, usize)>> {
    let reading = Reading { rows: Rows::Intervals, ..Reading::default() };
    let opened = Opened::new(input, &reading)?;
    if opened.is_table() {
        return Err(Error::new("this is a table, and a track is needed").in_file(opened.name()));
    }
    Ok(track::Track::read(opened, &reading, Some(Box::new(visit)))?.lengths.into_iter().collect())
}

/// What to read, and how.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// What the user declared about a table. Its `missing` holds for tracks too.
    pub columns: Columns,
    /// The columns that are needed, in order. If there are none, the data has its own.
    pub wanted: Vec<String>,
    /// Only the rows that overlap this.
    pub region: Option<Region>,
    /// How tracks become rows.
    pub rows: Rows,
}

/// How tracks become rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rows {
    /// Each interval is a row. Intervals that look like runs of equal bins are refused.
    #[default]
    Unmerged,
    /// Each interval is a row, whatever its width.
    Intervals,
    /// Each bin is a row.
    Bins(Binning),
}

/// One sequence of rows.
#[derive(Clone, Debug)]
pub struct Series {
    /// The chromosome, or a table's id.
    pub id: String,
    /// Its rows among those of all records.
    pub rows: Range<usize>,
    /// The bases of each row. In a table, a row counts as one base.
    pub grid: Grid,
    /// The length of the whole record, which bedGraph and wiggle do not tell.
    pub length: Option<usize>,
    /// Which of several tables it is from.
    pub table: usize,
    /// Each row's line in that table.
    lines: Grid,
}

/// A track with gaps and only positive values, as when zeros are left out to save space.
#[derive(Clone, Debug, PartialEq)]
pub struct Zeroless {
    /// Its column.
    pub column: usize,
    /// Its smallest value.
    pub least: f64,
    /// The record of its first gap.
    pub record: String,
    /// That gap.
    pub gap: Range<usize>,
}

/// A row of numbers for each position of some records.
#[derive(Clone, Debug, Default)]
pub struct Signals {
    columns: Vec<String>,
    values: Arc<Vec<f64>>,
    records: Vec<Series>,
    /// One for each table, or for tracks one for each column.
    files: Vec<String>,
    are_tracks: bool,
    /// The tracks whose gaps were read as missing, and may be zeros.
    pub zeroless: Vec<Zeroless>,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

impl Signals {
    /// Reads tables one after another, or tracks side by side.
    pub fn read(files: &[Origin], reading: &Reading, meter: &Meter) -> Result<Self> {
        let (first, others) = files.split_first().ok_or_else(|| Error::usage("no data was given"))?;
        let first = Opened::new(first.open_metered(meter)?, reading)?;
        if !first.is_table() {
            return join::read(first, files, reading);
        }
        let mut tables = table::Tables::new(reading)?;
        tables.read(first)?;
        for file in others {
            tables.read(Opened::new(file.open_metered(meter)?, reading)?)?;
        }
        tables.finish().within(reading.region.as_ref())
    }

    /// Row-major values whose columns have no names, with each record's id and number of rows. `name`
    /// stands for the file in messages.
    pub fn new(name: &str, width: usize, values: Vec<f64>, records: Vec<(String, usize)>) -> Result<Self> {
        let mut signals =
            Self { columns: columns::unnamed(width), files: vec![name.into()], ..Self::default() };
        for (id, rows) in records {
            signals.push_record(id, rows, 0, Grid::default());
        }
        if width == 0 || values.len() != width * signals.rows() {
            return Err(Error::new("the values do not fill the rows and columns").in_file(name));
        }
        signals.values = Arc::new(values);
        let Some(place) = signals.values.iter().position(|value| value.is_infinite()) else {
            return Ok(signals);
        };
        let record = signals.records.partition_point(|record| record.rows.end <= place / width);
        let row = place / width - signals.records[record].rows.start;
        Err(signals.error(record, row, Some(place % width), cells::INFINITE))
    }

    /// What [`Signals::new`] made, as a reading asks for it. Columns go by their place.
    pub fn read_as(&self, reading: &Reading) -> Result<Self> {
        let locate = |error: Error| error.in_file(self.name());
        if reading.rows != Rows::default() || reading.columns != Columns::default() {
            return Err(locate(Error::usage("an array has no bases to bin, and no columns to name")));
        }
        let mut signals = self.clone();
        if !reading.wanted.is_empty() {
            columns::check_count(self.columns.len(), &reading.wanted).map_err(locate)?;
            signals.columns.clone_from(&reading.wanted);
        }
        signals.within(reading.region.as_ref())
    }

    fn push_record(&mut self, id: String, rows: usize, table: usize, lines: Grid) {
        let (first, grid) = (self.rows(), Grid::regular(0..rows, 1));
        self.records.push(Series { id, rows: first..first + rows, grid, length: Some(rows), table, lines });
    }

    /// The rows of a table that a region names.
    fn within(mut self, region: Option<&Region>) -> Result<Self> {
        let Some(region) = region else { return Ok(self) };
        let found = self.records.iter().find_map(|record| Some((record, region.range_in(&record.id)?)));
        let first_id = self.records.first().map_or("", |record| &record.id);
        let (record, range) = found.ok_or_else(|| region.not_found(first_id).in_file(self.name()))?;
        let range = region.clip(range, record.rows.len()).map_err(|error| error.in_file(self.name()))?;
        let values = self.values_of(record.rows.start + range.start..record.rows.start + range.end).to_vec();
        let lines = record.lines.intervals(range.start..range.end.min(record.lines.len())).collect();
        let part = Series { rows: 0..range.len(), grid: Grid::regular(range, 1), lines, ..record.clone() };
        (self.values, self.records) = (Arc::new(values), vec![part]);
        Ok(self)
    }

    /// The columns' names.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// All rows, the records end to end. NaN is a missing value.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Hands all rows over. What is left still knows the records and the files, but has no values.
    pub fn take_values(&mut self) -> Vec<f64> {
        Arc::unwrap_or_clone(std::mem::take(&mut self.values))
    }

    /// Some of the rows.
    pub fn values_of(&self, rows: Range<usize>) -> &[f64] {
        &self.values[rows.start * self.columns.len()..rows.end * self.columns.len()]
    }

    /// The records, in the order in which they first came.
    pub fn records(&self) -> &[Series] {
        &self.records
    }

    /// The rows of all records together.
    pub fn rows(&self) -> usize {
        self.records.last().map_or(0, |record| record.rows.end)
    }

    /// Whether rows are stretches of a genome, and not those of a table.
    pub fn are_tracks(&self) -> bool {
        self.are_tracks
    }

    /// Stands for the input in a message.
    pub fn name(&self) -> String {
        self.files.join(", ")
    }

    /// The file of a column of a record, or without a column the files of all.
    pub fn file(&self, record: usize, column: Option<usize>) -> String {
        let index = if self.are_tracks { column } else { Some(self.records[record].table) };
        index.map_or_else(|| self.name(), |index| self.files[index].clone())
    }

    /// An error at a row of a record, which names its file, its line or interval, and its track.
    pub fn error(&self, record: usize, row: usize, column: Option<usize>, problem: &str) -> Error {
        let Series { id, grid, lines, .. } = &self.records[record];
        let Range { start, end } = grid.interval(row);
        let place = if self.are_tracks { format!("at {start}-{end}") } else { format!("at position {end}") };
        let track = |column: usize| format!(" of track '{}'", excerpt(self.columns[column].as_bytes()));
        let error = Error::new(format_args!("{place}{}: {problem}", column.map(track).unwrap_or_default()));
        let error = error.in_file(self.file(record, column)).in_record(id);
        if row < lines.len() { error.at_line(lines.interval(row).start as u64) } else { error }
    }
}
