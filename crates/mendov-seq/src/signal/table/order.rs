//! Putting a table's rows into sequences, by their ids and times.

use std::ops::Range;

use foldhash::HashMap;
use mendov_io::table::{Header, Missing, Row, TimeError, as_code, times};
use mendov_io::{Result, excerpt};

use crate::signal::Grid;

/// The ids of the rows so far.
#[derive(Default)]
pub(super) struct Ids {
    /// In order of first use.
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
    /// Neighbouring rows with one id, and its number.
    runs: Vec<(Range<usize>, usize)>,
}

impl Ids {
    /// An empty id repeats the one above.
    #[inline]
    pub fn push(&mut self, id: &str) {
        let rows = self.runs.last().map_or(0, |(rows, _)| rows.end);
        match self.runs.last_mut() {
            Some((rows, number)) if id.is_empty() || self.names[*number] == id => rows.end += 1,
            _ => {
                let number = *self.numbers.entry(id.into()).or_insert(self.names.len());
                self.names.extend((number == self.names.len()).then(|| id.into()));
                self.runs.push((rows..rows + 1, number));
            }
        }
    }

    #[inline]
    pub fn push_cell(&mut self, row: &Row, column: usize, header: &Header, missing: &Missing) -> Result<()> {
        let id = as_code(row.cell(column));
        if missing.matches(id) && (!id.is_empty() || self.runs.is_empty()) {
            let name = header.name(column);
            return Err(row
                .error(format_args!("'{name}' is missing, so this row belongs to no sequence; fill it in")));
        }
        self.push(id);
        Ok(())
    }

    /// The rows of each sequence, in the order of the file.
    pub fn sequences(&self) -> Vec<Vec<Range<usize>>> {
        let mut sequences = vec![Vec::new(); self.names.len()];
        self.runs.iter().for_each(|(rows, number)| sequences[*number].push(rows.clone()));
        sequences
    }
}

/// The times of the rows so far: numbers while they all are, and then texts.
#[derive(Default)]
pub(super) struct Times {
    numbers: Vec<f64>,
    texts: Vec<String>,
}

impl Times {
    #[inline]
    pub fn push(&mut self, cell: &str) {
        match cell.parse::<f64>() {
            Ok(number) if number.is_finite() && self.texts.is_empty() => self.numbers.push(number),
            _ => {
                self.texts.extend(self.numbers.drain(..).map(|number| number.to_string()));
                self.texts.push(cell.into());
            }
        }
    }

    /// A number for each row that rises with time.
    pub fn finish(self, header: &Header, column: usize, lines: &Grid) -> Result<Vec<f64>> {
        if self.texts.is_empty() {
            return Ok(self.numbers);
        }
        let name = header.name(column);
        times(&self.texts.iter().map(String::as_str).collect::<Vec<_>>()).map_err(|error| match error {
            TimeError::Ambiguous => header.error(format_args!(
                "the dates in '{name}' may have the day or the month first, or the year; write them as 2024-01-31"
            )),
            TimeError::Unreadable(row) => {
                let cell = excerpt(self.texts[row].as_bytes());
                let problem =
                    format!("'{name}' holds '{cell}'; write all times as numbers, or all as dates such as 2024-01-31");
                header.error(problem).at_line(lines.interval(row).start as u64)
            }
        })
    }
}

/// Sorts the rows of a sequence by time.
pub(super) fn sort(sequence: &mut Vec<Range<usize>>, times: &[f64]) {
    let rows = || sequence.iter().cloned().flatten();
    if !rows().map(|row| times[row]).is_sorted() {
        let mut rows: Vec<usize> = rows().collect();
        rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        *sequence = rows.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect();
    }
}

/// Puts the rows of `values` in the order of `sequences`, without a second copy.
pub(super) fn rearrange(values: &mut [f64], width: usize, sequences: &[Vec<Range<usize>>]) {
    if sequences.iter().flatten().is_sorted_by_key(|rows| rows.start) {
        return;
    }
    let mut sources: Vec<usize> = sequences.iter().flatten().cloned().flatten().collect();
    for first in 0..sources.len() {
        // The first row of a cycle is passed along it, to the place that it is the source of.
        let mut row = first;
        while sources[row] != first {
            let source = std::mem::replace(&mut sources[row], row);
            (0..width).for_each(|column| values.swap(row * width + column, source * width + column));
            row = source;
        }
        sources[row] = row;
    }
}
