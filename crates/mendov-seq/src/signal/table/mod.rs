//! Tables with a column for each track.

mod layout;
mod order;

use std::ops::Range;
use std::sync::Arc;

use layout::{Layout, unclear};
use mendov_io::table::{Header, Reader, Row, is_among, is_summary, is_total};
use mendov_io::{Error, Result};
use order::{Ids, Times};

use super::cells::Cells;
use super::open::Opened;
use super::{Grid, Reading, Rows, Signals};

/// Fewer rows may be in order by chance.
const FEWEST_RISING: usize = 8;

/// Reads tables one after another. The first settles the columns.
pub(super) struct Tables<'a> {
    reading: &'a Reading,
    signals: Signals,
    values: Vec<f64>,
}

/// What the rows of one table hold beside their values.
#[derive(Default)]
struct Keys {
    lines: Grid,
    ids: Ids,
    times: Times,
    unused: Vec<Unused>,
}

/// A column that plays no part, but might be meant to tell sequences apart.
struct Unused {
    column: usize,
    last: String,
    runs: usize,
}

impl<'a> Tables<'a> {
    pub fn new(reading: &'a Reading) -> Result<Self> {
        if reading.rows != Rows::default() {
            let problem = "the data is a table, whose rows have no bases; `bin` and `per_interval` are for bedGraph, wiggle and bigWig";
            return Err(Error::usage(problem));
        }
        let signals = Signals { columns: reading.wanted.clone(), ..Signals::default() };
        Ok(Self { reading, signals, values: Vec::new() })
    }

    pub fn finish(self) -> Signals {
        Signals { values: Arc::new(self.values), ..self.signals }
    }

    pub fn read(&mut self, opened: Opened) -> Result<()> {
        let Opened::Table(mut reader, header) = opened else {
            return Err(Error::new("this is a track, and the first file is a table; give one kind")
                .in_file(opened.name()));
        };
        let layout = Layout::new(&reader, &header, &self.reading.columns, &self.signals.columns)?;
        let first = self.values.len();
        let Keys { lines, mut ids, times, unused } = self.read_rows(&mut reader, &header, &layout)?;
        if lines.is_empty() {
            return Err(reader.error("there are no rows of numbers"));
        }

        let only_numbers_rows = |id: usize| {
            let is_usual = self.reading.columns.id.is_none() && is_among(&header.names[id], "id");
            is_usual && ids.names.len() == lines.len() && lines.len() > 1
        };
        let has_ids = layout.id.is_some_and(|id| !only_numbers_rows(id));
        let mut sequences = ids.sequences();
        if !has_ids {
            sequences = vec![std::iter::once(0..lines.len()).collect()];
            ids.names = vec![(self.signals.records.len() + 1).to_string()];
            self.signals
                .warnings
                .extend(unused.iter().find_map(|column| column.warning(&reader, &header, lines.len())));
        }
        if let Some(column) = layout.time {
            let times =
                times.finish(&header, column, &lines).map_err(|error| error.in_file(reader.name()))?;
            sequences.iter_mut().for_each(|sequence| order::sort(sequence, &times));
            self.signals.warnings.extend(check_times(&sequences, &times, &lines, has_ids, &reader)?);
        }
        let (values, width) = (&mut self.values[first..], layout.data.len());
        if layout.is_implied && width > 1 {
            let counts = |&column: &usize| counts_up(&sequences, |row| values[row * width + column]);
            if let Some(column) = (0..width).find(counts) {
                return Err(unclear(&reader, &header.name(layout.data[column]), "only rises, or only falls"));
            }
        }
        order::rearrange(values, width, &sequences);

        for (id, rows) in ids.names.into_iter().zip(sequences) {
            let lines: Grid = rows.into_iter().flat_map(|rows| lines.intervals(rows)).collect();
            self.signals.push_record(id, lines.len(), self.signals.files.len(), lines);
        }
        self.signals.files.push(reader.name().into());
        self.signals.columns = layout.names;
        Ok(())
    }

    fn read_rows(&mut self, reader: &mut Reader, header: &Header, layout: &Layout) -> Result<Keys> {
        let missing = &self.reading.columns.missing;
        let unused = layout.unused().map(|column| Unused { column, last: String::new(), runs: 0 }).collect();
        let (mut keys, cells) = (Keys { unused, ..Keys::default() }, Cells::new(missing));
        loop {
            for line in reader.take_empty_cells() {
                self.values.extend(layout.data.iter().map(|_| f64::NAN));
                keys.lines.push(line as usize..line as usize + 1);
                keys.ids.push("");
                layout.time.inspect(|_| keys.times.push(""));
            }
            if reader.next_row()?.is_none() {
                return Ok(keys);
            }
            let row = reader.current();
            check_width(row, layout.width)?;
            // An id such as `ALL` may be a name.
            let sums_up = if layout.id == Some(0) { is_total } else { is_summary };
            if reader.is_near_end() && sums_up(row.cell(0)) {
                return Err(row.error("this row seems to sum up the others; remove it, or rename it"));
            }
            if self.values.try_reserve(layout.data.len()).is_err() {
                return Err(row.error("there is no memory for more rows"));
            }
            for &column in &layout.data {
                let is_doubtful = layout.is_implied && layout.data.len() > 1 && keys.lines.is_empty();
                self.values.push(cells.parse(row.cell(column)).map_err(|error| {
                    let name = header.name(column);
                    if is_doubtful && !cells.is_value(row.cell(column)) {
                        return row.locate(unclear(reader, &name, "holds text"));
                    }
                    row.error(format_args!("in column '{name}', {error}"))
                })?);
            }
            keys.lines.push(row.line as usize..row.line as usize + 1);
            match layout.id {
                Some(column) => keys.ids.push_cell(row, column, header, missing)?,
                None => keys.unused.iter_mut().for_each(|column| column.push(row)),
            }
            layout.time.inspect(|&column| keys.times.push(row.cell(column)));
        }
    }
}

fn check_width(row: &Row, width: usize) -> Result<()> {
    let (count, advice) = match (row.len(), row.written_len()) {
        (filled, _) if filled > width => {
            (filled, "quote a cell that holds the separator, and write decimal points")
        }
        (_, written) if written < width => (written, "write NA for a missing value"),
        _ => return Ok(()),
    };
    Err(row.error(format_args!("the table has {width} columns, and this row has {count}; {advice}")))
}

/// Two rows at one time are most likely of two sequences. Neighbours with one id may be probes at one
/// place, and get only a warning.
fn check_times(
    sequences: &[Vec<Range<usize>>],
    times: &[f64],
    lines: &Grid,
    has_ids: bool,
    reader: &Reader,
) -> Result<Option<String>> {
    let steps = sequences.iter().flat_map(|runs| {
        let rows = runs.iter().cloned().flatten();
        rows.clone().zip(rows.skip(1))
    });
    let notice = |first: usize, second: usize, advice: &str| {
        let [first, second] = [first, second].map(|row| lines.interval(row).start as u64);
        reader.error(format_args!("the time is the same as on line {first}; {advice}")).at_line(second)
    };
    let mut warning = None;
    for (first, second) in steps.filter(|&(first, second)| times[first] == times[second]) {
        if !has_ids || first + 1 != second {
            let advice = "name the column that tells sequences apart with `id_column`, or remove a row";
            return Err(notice(first, second, advice));
        }
        warning.get_or_insert_with(|| notice(first, second, "such rows keep their order").to_string());
    }
    Ok(warning)
}

/// Whether a column moves one way only within each sequence, as positions and numbered groups do.
fn counts_up(sequences: &[Vec<Range<usize>>], value: impl Fn(usize) -> f64) -> bool {
    let (mut rises, mut falls, mut steps) = (0, 0, 0);
    for runs in sequences {
        let values = runs.iter().cloned().flatten().map(&value).filter(|value| !value.is_nan());
        for (before, after) in values.clone().zip(values.skip(1)) {
            (rises, falls, steps) =
                (rises + usize::from(before < after), falls + usize::from(before > after), steps + 1);
            if rises > 0 && falls > 0 {
                return false;
            }
        }
    }
    rises + falls >= FEWEST_RISING - 1 || (rises > 0 && steps >= 5 * FEWEST_RISING)
}

impl Unused {
    #[inline]
    fn push(&mut self, row: &Row) {
        if row.cell(self.column) != self.last {
            row.cell(self.column).clone_into(&mut self.last);
            self.runs += 1;
        }
    }

    /// Such a column changes, but seldom.
    fn warning(&self, reader: &Reader, header: &Header, rows: usize) -> Option<String> {
        let name = header.name(self.column);
        let notice = format!(
            "the column '{name}' was not used, so all rows are one sequence; if it tells sequences apart, give `id_column` '{name}'"
        );
        (2..=rows / 4).contains(&self.runs).then(|| reader.error(notice).to_string())
    }
}
