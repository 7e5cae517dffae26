//! Turning a value a base into runs, on any thread.

use std::ops::Range;
use std::sync::Arc;

use mendov_io::{Appender, Batch, Dialect, Field, Integer, Row, Text, TextBuffer};

use super::{Interval, Segment};

/// Values that are looked over at once for any change.
const SCAN: usize = 64;

/// What the whole-numbered level of a run stands for.
pub trait Scale: Clone + Send + Sync {
    /// A run as a row.
    type Row: Row;

    /// The row of a run.
    fn row(&self, chrom: &Text, bases: Range<usize>, level: i64) -> Self::Row;

    /// The most bytes that [`Scale::write`] takes for any of these levels.
    fn width(&self, levels: impl Iterator<Item = i64>) -> usize;

    /// Writes the last column of that row.
    fn write(&self, level: i64, out: &mut Appender<'_>);
}

/// A level is a value in units of its last decimal place.
#[derive(Clone, Copy, Debug)]
pub struct Decimals {
    places: u32,
    pub(super) per_unit: f64,
}

impl Decimals {
    pub(super) fn new(places: u32) -> Self {
        Self { places, per_unit: 10f64.powi(places as i32) }
    }
}

impl Scale for Decimals {
    type Row = Interval;

    #[inline(always)]
    fn row(&self, chrom: &Text, Range { start, end }: Range<usize>, level: i64) -> Interval {
        Interval { chrom: chrom.clone(), start, end, value: level as f64 / self.per_unit }
    }

    fn width(&self, _: impl Iterator<Item = i64>) -> usize {
        Appender::WIDEST_NUMBER
    }

    #[inline(always)]
    fn write(&self, level: i64, out: &mut Appender<'_>) {
        out.decimal(level, self.places);
    }
}

/// A level is the index of a label.
#[derive(Clone, Debug)]
pub struct Labels {
    names: Arc<[Text]>,
    quoted: Arc<[Text]>,
}

impl Labels {
    pub(super) fn new(names: &[String], dialect: Dialect) -> Self {
        Self {
            names: names.iter().map(Text::from).collect(),
            quoted: names.iter().map(|name| dialect.quote(name).into()).collect(),
        }
    }
}

impl Scale for Labels {
    type Row = Segment;

    #[inline(always)]
    fn row(&self, chrom: &Text, Range { start, end }: Range<usize>, level: i64) -> Segment {
        Segment { chrom: chrom.clone(), start, end, label: self.names[level as usize].clone(), path: 1 }
    }

    fn width(&self, levels: impl Iterator<Item = i64>) -> usize {
        levels.map(|level| self.quoted[level as usize].len()).max().unwrap_or(0)
    }

    #[inline(always)]
    fn write(&self, level: i64, out: &mut Appender<'_>) {
        out.short(self.quoted[level as usize].as_bytes());
    }
}

/// Bases `start..end` share a level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub start: usize,
    pub end: usize,
    pub level: i64,
}

/// The position at which a level starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub position: usize,
    pub level: i64,
}

pub(super) fn runs_between(changes: &[Change]) -> impl ExactSizeIterator<Item = Run> + Clone {
    changes.windows(2).map(|pair| Run {
        start: pair[0].position,
        end: pair[1].position,
        level: pair[0].level,
    })
}

/// Consecutive values of one record. The outer runs stay open, to merge with their neighbours.
pub struct Piece<S: Scale> {
    pub(super) first: Option<Run>,
    pub(super) middle: Middle<S::Row>,
    pub(super) last: Option<Run>,
}

pub(super) enum Middle<R> {
    Rows(Batch<R>),
    /// For bigWig and memory, which have no rows.
    Changes(Vec<Change>),
}

/// Makes the pieces for one [`Writer`](super::Writer).
#[derive(Clone)]
pub struct Encoder<S: Scale> {
    pub(super) scale: S,
    /// None for bigWig and memory.
    pub(super) empty: Option<Batch<S::Row>>,
}

impl Encoder<Decimals> {
    /// Encodes the values of the bases from `start` on.
    pub fn encode(&self, id: &str, start: usize, values: &[f64]) -> Piece<Decimals> {
        // Adding and removing 1.5 × 2^52 rounds to a whole number, several values at a time.
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        let per_unit = self.scale.per_unit;
        self.runs(id, start, values, |value| {
            (value * per_unit + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64
        })
    }
}

impl Encoder<Labels> {
    /// Encodes a path. `labels[state]` is the index of a state's label.
    pub fn encode(&self, id: &str, start: usize, path: &[u16], labels: &[usize]) -> Piece<Labels> {
        self.runs(id, start, path, |state| labels[state as usize] as i64)
    }
}

impl<S: Scale> Encoder<S> {
    /// A range of bases with one level.
    pub fn constant(&self, Range { start, end }: Range<usize>, level: i64) -> Piece<S> {
        let first = (start < end).then_some(Run { start, end, level });
        Piece { first, middle: Middle::Changes(Vec::new()), last: None }
    }

    #[inline(always)]
    fn runs<T: Copy>(&self, id: &str, start: usize, values: &[T], level: impl Fn(T) -> i64) -> Piece<S> {
        let Some(&first) = values.first() else { return self.constant(0..0, 0) };
        // Every value is noted, and kept only if it differs: changes are too irregular for a branch.
        let (mut changes, mut count, mut current) = (Vec::new(), 0, level(first));
        for (start, values) in (start..).step_by(SCAN).zip(values.chunks(SCAN)) {
            if values.iter().fold(false, |differs, &value| differs | (level(value) != current)) {
                changes.resize(count + SCAN, Change::default());
                for (position, &value) in (start..).zip(values) {
                    changes[count] = Change { position, level: level(value) };
                    count += usize::from(std::mem::replace(&mut current, level(value)) != current);
                }
            }
        }
        changes.truncate(count);
        let end = start + values.len();
        let first_end = changes.first().map_or(end, |change| change.position);
        let last = changes.last().map(|change| Run { start: change.position, end, level: change.level });
        let middle = match self.empty.clone() {
            Some(mut batch) => {
                self.push(id, &changes, &mut batch);
                Middle::Rows(batch)
            }
            None => Middle::Changes(changes),
        };
        Piece { first: Some(Run { start, end: first_end, level: level(first) }), middle, last }
    }

    /// Adds the run from each change to the next.
    pub(super) fn push(&self, id: &str, changes: &[Change], batch: &mut Batch<S::Row>) {
        if let Some((dialect, text)) = batch.tabbed_text() {
            return self.write(&dialect.quote(id), changes, text);
        }
        let chrom = Text::from(id);
        batch.extend(runs_between(changes).map(|run| self.scale.row(&chrom, run.start..run.end, run.level)));
    }

    fn write(&self, id: &str, changes: &[Change], text: &mut TextBuffer) {
        let [first, .., last] = changes else { return };
        let runs = runs_between(changes);
        let widest_level = self.scale.width(runs.clone().map(|run| run.level));
        let widest_row = id.len() + 2 * Integer::new(last.position as u64).width() + widest_level + 4;
        let (id, mut start) = (Field::new(id), Integer::new(first.position as u64));
        text.append(widest_row * runs.len(), |out| {
            for run in runs {
                let end = Integer::new(run.end as u64);
                out.field(&id);
                for position in [std::mem::replace(&mut start, end), end] {
                    out.byte(b'\t');
                    out.integer(position);
                }
                out.byte(b'\t');
                self.scale.write(run.level, out);
                out.byte(b'\n');
            }
        });
    }
}
