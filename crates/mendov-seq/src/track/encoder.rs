//! Turning a value a base into runs, on any thread.

use std::ops::Range;
use std::sync::Arc;

use mendov_io::{Appender, Batch, Dialect, Field, Integer, LastCell, Row, Text, TextBuffer};
use mendov_runtime::{Isa, dispatch};

use super::changes::{Change, changes};
use super::{Interval, Segment};

/// What the whole-numbered level of a run stands for.
pub trait Scale: Clone + Send + Sync {
    /// A run as a row.
    type Row: Row;

    /// The row of a run.
    fn row(&self, chrom: &Text, bases: Range<usize>, level: i64) -> Self::Row;

    /// The most bytes that [`Scale::write`] takes for any of these levels.
    fn width(&self, levels: impl Iterator<Item = i64>) -> usize;

    /// Fills in the last column for each level, and says whether all are short enough for that.
    fn cells(&self, levels: &[i64], cells: &mut [LastCell]) -> bool;

    /// Writes that column, however long.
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
    fn cells(&self, levels: &[i64], cells: &mut [LastCell]) -> bool {
        if self.places > LastCell::MOST_PLACES {
            return false;
        }
        let (one, factor, mut are_probabilities) = (self.per_unit as u64, 10_u32.pow(8 - self.places), true);
        for i in 0..levels.len().min(cells.len()) {
            are_probabilities &= levels[i] as u64 <= one;
            cells[i] = LastCell::probability((levels[i] as u32).wrapping_mul(factor));
        }
        are_probabilities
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
    cells: Arc<[Option<LastCell>]>,
    widest: usize,
}

impl Labels {
    pub(super) fn new(names: &[String], dialect: Dialect) -> Self {
        let quoted: Arc<[Text]> = names.iter().map(|name| dialect.quote(name).into()).collect();
        Self {
            names: names.iter().map(Text::from).collect(),
            cells: quoted.iter().map(|name| LastCell::text(name)).collect(),
            widest: quoted.iter().map(Text::len).max().unwrap_or(0),
            quoted,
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
        // One very long label must not make room for itself in every row.
        if self.widest <= 64 {
            return self.widest;
        }
        levels.map(|level| self.quoted[level as usize].len()).max().unwrap_or(0)
    }

    #[inline(always)]
    fn cells(&self, levels: &[i64], cells: &mut [LastCell]) -> bool {
        for (cell, &level) in cells.iter_mut().zip(levels) {
            let Some(own) = self.cells[level as usize] else { return false };
            *cell = own;
        }
        true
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

pub(super) fn runs_between(
    changes: &[Change],
) -> impl DoubleEndedIterator<Item = Run> + ExactSizeIterator + Clone {
    changes.windows(2).map(|pair| Run {
        start: pair[0].position,
        end: pair[1].position,
        level: pair[0].level,
    })
}

/// Where some values lie.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The record.
    pub id: &'a str,
    /// The first value's base, counted from 0.
    pub start: usize,
    /// Whether the record has no other values, so that the writer is left no runs to merge.
    pub is_whole: bool,
}

impl<'a> Place<'a> {
    /// Other values may come before and after.
    pub fn part(id: &'a str, start: usize) -> Self {
        Self { id, start, is_whole: false }
    }
}

/// Consecutive values of one record. The outer runs of a part stay open, to merge with their neighbours.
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
    /// Encodes a value for each base.
    pub fn encode(&self, place: Place<'_>, values: &[f64]) -> Piece<Decimals> {
        // Adding and removing 1.5 × 2^52 rounds to a whole number, several values at a time.
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        let per_unit = self.scale.per_unit;
        self.runs(place, values, move |value| {
            (value * per_unit + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64
        })
    }
}

impl Encoder<Labels> {
    /// Encodes a path. `labels[state]` is the index of a state's label.
    pub fn encode(&self, place: Place<'_>, path: &[u16], labels: &[usize]) -> Piece<Labels> {
        if labels.len() > 16 || self.scale.names.len() > 16 {
            return self.runs(place, path, |state| labels[state as usize] as i64);
        }
        // A table of four bits a state fits a register, where vectors can look it up.
        let table = labels.iter().rev().fold(0, |table, &label| table << 4 | label as u64);
        self.runs(place, path, move |state| (table >> (4 * u64::from(state % 16)) & 15) as i64)
    }
}

impl<S: Scale> Encoder<S> {
    /// A range of bases with one level.
    pub fn constant(&self, Range { start, end }: Range<usize>, level: i64) -> Piece<S> {
        let first = (start < end).then_some(Run { start, end, level });
        Piece { first, middle: Middle::Changes(Vec::new()), last: None }
    }

    fn runs<T: Copy>(&self, place: Place<'_>, values: &[T], level: impl Fn(T) -> i64 + Copy) -> Piece<S> {
        if values.is_empty() {
            return self.constant(0..0, 0);
        }
        let changes = changes(place.start, values, level);
        let mut outer = runs_between(if place.is_whole { &[] } else { &changes });
        let (first, last) = (outer.next(), outer.next_back());
        let inner = if place.is_whole { &changes } else { &changes[1..changes.len() - 1] };
        let middle = match &self.empty {
            _ if inner.is_empty() => Middle::Changes(Vec::new()),
            Some(empty) => {
                let mut batch = empty.clone();
                self.push(place.id, inner, &mut batch);
                Middle::Rows(batch)
            }
            None => Middle::Changes(inner.to_vec()),
        };
        Piece { first, middle, last }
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
        /// Runs whose last cells are made together.
        const GROUP: usize = 256;
        /// Fewer runs do not repay that.
        const FEWEST: usize = 8;
        let [_, .., last] = changes else { return };
        let widest_level = self.scale.width(runs_between(changes).map(|run| run.level));
        let widest_row = id.len() + 2 * Integer::new(last.position as u64).width() + widest_level + 4;
        let (id, runs) = (Field::new(id), changes.len() - 1);
        text.append(widest_row * runs + Appender::AFTER_RUNS, |out| {
            if runs < FEWEST {
                return self.write_each(&id, changes, out);
            }
            let (mut levels, mut ends, mut cells) = ([0; GROUP], [0; GROUP], [LastCell::default(); GROUP]);
            for first in (0..runs).step_by(GROUP) {
                let count = GROUP.min(runs - first);
                let group = &changes[first..=first + count];
                let are_short = dispatch!(Isa::current(), simd => {
                    let (from, to) = (&group[..count], &group[1..][..count]);
                    for i in 0..count.min(GROUP) {
                        (levels[i], ends[i]) = (from[i].level, to[i].position as u64);
                    }
                    self.scale.cells(&levels[..count], &mut cells)
                });
                if are_short {
                    out.runs(&id, group[0].position as u64, &ends[..count], &cells[..count]);
                } else {
                    self.write_each(&id, group, out);
                }
            }
        });
    }

    fn write_each(&self, id: &Field<'_>, changes: &[Change], out: &mut Appender<'_>) {
        for run in runs_between(changes) {
            out.interval(id, run.start as u64, run.end as u64);
            out.byte(b'\t');
            self.scale.write(run.level, out);
            out.byte(b'\n');
        }
    }
}
