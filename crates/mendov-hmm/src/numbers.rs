//! Sequences of numbers.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::Error;

/// Rows of numbers, with NaN for a missing one, divided into sequences.
///
/// ```
/// let numbers = mendov_hmm::Numbers::new(2, vec![1.0, 0.5, 3.0, f64::NAN, 0.0, 2.5], &[2, 1])?;
/// assert_eq!(numbers.rows(1, 0..1), [0.0, 2.5]);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Numbers<'a> {
    columns: usize,
    values: Cow<'a, [f64]>,
    /// The first row of each sequence, and the number of rows.
    starts: Vec<usize>,
    largest_counts: OnceLock<Vec<f64>>,
    spreads: OnceLock<Vec<Spread>>,
}

/// How a column varies, in its own units. Both are zero if it does not.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spread {
    /// The usual difference between neighbours.
    pub noise: f64,
    /// The smallest standard deviation that a state may have: half the data's smallest step, and at least a
    /// thousandth of the noise.
    pub floor: f64,
}

impl<'a> Numbers<'a> {
    /// The largest size of a value. Squares of differences must still be finite.
    pub const LARGEST: f64 = 1e100;

    /// From row-major values, the sequences end to end. They are borrowed if they are a slice.
    pub fn new(columns: usize, values: impl Into<Cow<'a, [f64]>>, lengths: &[usize]) -> Result<Self, Error> {
        let values = values.into();
        let rows =
            lengths.iter().try_fold(0_usize, |sum, &length| sum.checked_add(length)).unwrap_or(usize::MAX);
        if columns == 0 || rows.checked_mul(columns) != Some(values.len()) {
            return Err(Error::invalid(format_args!(
                "{} values do not fill {rows} rows × {columns} columns",
                values.len()
            )));
        }
        let numbers = Self {
            columns,
            values,
            starts: starts(lengths),
            largest_counts: OnceLock::new(),
            spreads: OnceLock::new(),
        };
        match first_where(&numbers.values, |value| value.abs() > Self::LARGEST) {
            Some(index) => {
                Err(numbers.refuse(index / columns, index % columns, "is too large; leave it out as missing"))
            }
            None => Ok(numbers),
        }
    }

    /// The values in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of sequences.
    pub fn sequences(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of a sequence.
    pub fn length(&self, sequence: usize) -> usize {
        self.starts[sequence + 1] - self.starts[sequence]
    }

    /// Some rows of a sequence.
    pub fn rows(&self, sequence: usize, positions: Range<usize>) -> &[f64] {
        &self.values[(self.starts[sequence] + positions.start) * self.columns..]
            [..positions.len() * self.columns]
    }

    /// The rows of all sequences.
    pub(crate) fn all_rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.columns)
    }

    /// The error for a value, given its row among [`Numbers::all_rows`].
    pub(crate) fn refuse(&self, row: usize, column: usize, problem: &str) -> Error {
        let sequence = self.starts.partition_point(|&start| start <= row) - 1;
        let value = mendov_io::Number(self.values[row * self.columns + column]);
        Error::Value {
            sequence,
            position: row - self.starts[sequence],
            column,
            problem: format!("{value} {problem}"),
        }
    }

    /// Refuses a column unless it holds only whole numbers from 0 to `most`.
    pub(crate) fn check_counts(&self, column: usize, most: f64, problem: &str) -> Result<(), Error> {
        // Infinity stands for anything that is no count.
        let as_count = |value: f64| match value {
            _ if value.is_nan() => 0.0,
            _ if value >= 0.0 && value as i64 as f64 == value => value,
            _ => f64::INFINITY,
        };
        let largest = self.largest_counts.get_or_init(|| {
            let mut largest = vec![0.0; self.columns];
            for row in self.all_rows() {
                for (largest, count) in largest.iter_mut().zip(row.iter().map(|&value| as_count(value))) {
                    *largest = if count > *largest { count } else { *largest };
                }
            }
            largest
        });
        let first = || self.all_rows().position(|row| as_count(row[column]) > most);
        (largest[column] > most)
            .then(first)
            .flatten()
            .map_or(Ok(()), |row| Err(self.refuse(row, column, problem)))
    }

    pub(crate) fn spreads(&self) -> &[Spread] {
        self.spreads.get_or_init(|| (0..self.columns).map(|column| self.spread(column)).collect())
    }

    fn spread(&self, column: usize) -> Spread {
        const MOST: usize = 20_000;
        let present = || self.all_rows().map(|row| row[column]).filter(|value| !value.is_nan());
        let changes = || present().zip(present().skip(1)).filter(|(a, b)| a != b);
        let sample: Vec<(f64, f64)> = changes().step_by(changes().count() / MOST + 1).collect();
        if sample.is_empty() {
            return Spread::default();
        }
        let mut steps: Vec<f64> = sample.iter().map(|(a, b)| (a - b).abs()).collect();
        let noise = *steps.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1;
        // On rounded values, a state narrower than half a step would gain likelihood for nothing.
        let mut values: Vec<f64> = sample.iter().flat_map(|&(a, b)| [a, b]).collect();
        values.sort_unstable_by(f64::total_cmp);
        let gaps = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
        Spread { noise, floor: (0.5 * gaps.fold(noise, f64::min)).max(1e-3 * noise).max(1e-100) }
    }

    /// About `rows` rows, in evenly spaced pieces that are each a sequence. It has the same spreads.
    pub(crate) fn thinned(&self, rows: usize) -> Numbers<'static> {
        const PIECE: usize = 500;
        let piece = |sequence: usize| {
            let length = self.length(sequence);
            (0..length).step_by(PIECE).map(move |start| (sequence, start..length.min(start + PIECE)))
        };
        let pieces = (0..self.sequences()).flat_map(piece).step_by((self.all_rows().len() / rows).max(1));
        let (mut values, mut lengths) = (Vec::new(), Vec::new());
        for (sequence, positions) in pieces {
            lengths.push(positions.len());
            values.extend(self.rows(sequence, positions));
        }
        let spreads = OnceLock::from(self.spreads().to_vec());
        Numbers {
            columns: self.columns,
            values: values.into(),
            starts: starts(&lengths),
            largest_counts: OnceLock::new(),
            spreads,
        }
    }
}

/// Where sequences of these lengths start when they lie end to end, and where the last ends.
pub(crate) fn starts(lengths: &[usize]) -> Vec<usize> {
    let mut starts = vec![0];
    lengths.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
    starts
}

/// The index of the first value that is `wrong`. Whole chunks are tested in vectors.
pub(crate) fn first_where(values: &[f64], wrong: impl Fn(f64) -> bool) -> Option<usize> {
    const CHUNK: usize = 256;
    let chunk =
        values.chunks(CHUNK).position(|chunk| chunk.iter().fold(false, |any, &value| any | wrong(value)))?;
    Some(chunk * CHUNK + values[chunk * CHUNK..].iter().position(|&value| wrong(value))?)
}
