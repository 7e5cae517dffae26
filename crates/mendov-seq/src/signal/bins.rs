//! The intervals of one record of one track, gathered into bins.

use std::ops::Range;

use mendov_io::{Error, Result};

/// Bins of one width, which start at its multiples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binning {
    /// In bases; at least 1.
    pub width: usize,
    /// What a bin holds.
    pub aggregate: Aggregate,
    /// Whether a base that no interval covers is 0. Otherwise it is missing.
    pub is_uncovered_zero: bool,
}

/// What a bin holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aggregate {
    /// The mean over its bases that have a value.
    Mean,
    /// That mean, rounded to a whole number.
    Rounded,
    /// The sum over its intervals. It is missing if any of its bases is.
    Sum,
    /// The largest value.
    Max,
}

/// What is known of one bin so far.
#[derive(Clone, Copy)]
struct Tally {
    /// Of the values, or for a mean of each value times its bases.
    sum: f64,
    least: f64,
    most: f64,
    /// The bases that have a value.
    known: usize,
    /// The bases that are said to have none.
    missing: usize,
}

impl Tally {
    const EMPTY: Self =
        Self { sum: 0.0, least: f64::INFINITY, most: f64::NEG_INFINITY, known: 0, missing: 0 };

    #[inline]
    fn add(&mut self, value: f64, bases: usize, aggregate: Aggregate) {
        if value.is_nan() {
            self.missing += bases;
        } else if bases > 0 {
            self.sum += if aggregate == Aggregate::Sum { value } else { value * bases as f64 };
            (self.least, self.most, self.known) =
                (self.least.min(value), self.most.max(value), self.known + bases);
        }
    }

    /// `bases` is less than the width at the end of a record.
    #[inline]
    fn value(mut self, bases: usize, binning: Binning) -> f64 {
        if binning.is_uncovered_zero {
            self.add(0.0, bases.saturating_sub(self.known + self.missing), binning.aggregate);
        }
        // Dividing could spoil the last digit of a value that fills its bin.
        let mean = if self.least == self.most { self.most } else { self.sum / self.known as f64 };
        match binning.aggregate {
            _ if self.known == 0 => f64::NAN,
            Aggregate::Mean => mean,
            Aggregate::Rounded => mean.round(),
            Aggregate::Sum if self.known < bases => f64::NAN,
            Aggregate::Sum => self.sum,
            Aggregate::Max => self.most,
        }
    }
}

/// Takes intervals in order, and appends a value for each bin that they have passed.
pub(super) struct Binner {
    binning: Binning,
    /// The start of the open bin.
    start: usize,
    open: Tally,
}

impl Binner {
    /// The first bin is the one that holds `first_base`.
    pub fn new(binning: Binning, first_base: usize) -> Self {
        Self { binning, start: first_base - first_base % binning.width, open: Tally::EMPTY }
    }

    #[inline]
    pub fn add(&mut self, mut bases: Range<usize>, value: f64, values: &mut Vec<f64>) -> Result<()> {
        let Binning { width, aggregate, .. } = self.binning;
        if bases.end - self.start > 2 * width {
            reserve(values, (bases.end - self.start) / width + 1)?;
        }
        if aggregate == Aggregate::Sum && bases.start / width != (bases.end - 1) / width {
            return Err(Error::new(format_args!(
                "the interval {}-{} lies in several bins, so it cannot be added to one; choose a `bin` that holds whole intervals, or another `aggregate`",
                bases.start, bases.end
            )));
        }
        loop {
            let end = self.start + width;
            self.open.add(value, bases.end.min(end).saturating_sub(bases.start), aggregate);
            if bases.end <= end {
                return Ok(());
            }
            values.push(self.open.value(width, self.binning));
            (self.start, self.open, bases.start) = (end, Tally::EMPTY, bases.start.max(end));
        }
    }

    /// Appends the open bin, of a record that ends at `end`.
    pub fn close(self, end: usize, values: &mut Vec<f64>) {
        // A sum over a part of a bin is unlike the others, whether or not the record ends there.
        let is_whole = self.binning.aggregate == Aggregate::Sum;
        let bases = if is_whole { self.binning.width } else { self.binning.width.min(end - self.start) };
        values.push(self.open.value(bases, self.binning));
    }
}

/// Makes room for a long run of bins, which a single line can ask for.
fn reserve(values: &mut Vec<f64>, more: usize) -> Result<()> {
    if values.capacity() - values.len() < more {
        check_size((values.len() + more) as f64)?;
        values.try_reserve(more).map_err(|cause| Error::io("cannot hold the bins", &cause.into()))?;
    }
    Ok(())
}

/// Refuses more values than there is memory for.
pub(super) fn check_size(values: f64) -> Result<()> {
    mendov_runtime::check_memory(8.0 * values, "the data")
        .map_err(|problem| Error::new(format_args!("{problem}; give a wider `bin`, or a `region`")))
}
