//! Tiles that run side by side, one in each lane.

use std::ops::Range;

use mendov_runtime::dispatch;
use mendov_runtime::fearless_simd::{prelude::*, u32x8};

use super::Engine;
use super::arithmetic::{Arithmetic, Keys, LANES, LaneSet, MOST_LANES};
use super::fold::Fold;
use super::keys::LaneKeys;
use super::observed::Observed;
use super::recurrence::padded;
use super::tiles::Tile;

/// What a sweep takes and gives back, in a form common to all arithmetics.
#[derive(Clone, Default)]
pub(crate) struct Group {
    pub tiles: Vec<Tile>,
    /// For each lane, the vector at the boundary it enters by; afterwards, the one it leaves by.
    vectors: Vec<f64>,
    /// After a max-plus sweep, for each lane and state, where the best path into it entered.
    pub origins: Vec<u16>,
    /// The logarithm of the factor by which each lane's vector shrank.
    pub log_scales: [f64; MOST_LANES],
    /// The lanes whose results mean nothing.
    pub lost: LaneSet,
    states: usize,
}

impl Group {
    pub fn clear(&mut self) {
        self.tiles.clear();
        self.vectors.clear();
    }

    pub fn push(&mut self, tile: Tile, vector: &[f64]) {
        self.tiles.push(tile);
        self.vectors.extend(vector);
        self.states = vector.len();
    }

    pub fn vector(&self, lane: usize) -> &[f64] {
        &self.vectors[lane * self.states..][..self.states]
    }

    pub fn vector_mut(&mut self, lane: usize) -> &mut [f64] {
        &mut self.vectors[lane * self.states..][..self.states]
    }

    pub fn origins(&self, lane: usize) -> &[u16] {
        self.origins.get(lane * self.states..(lane + 1) * self.states).unwrap_or_default()
    }

    pub fn is_lost(&self, lane: usize) -> bool {
        self.lost >> lane & 1 == 1
    }

    /// `(lane, tile number)` for the lanes that were not lost.
    pub fn kept_of(&self, tiles: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        tiles.iter().copied().enumerate().filter(|&(lane, _)| !self.is_lost(lane))
    }

    /// Those of the lanes' tile numbers whose lanes were lost.
    pub fn lost_of(&self, tiles: &[usize]) -> Vec<usize> {
        (0..tiles.len()).filter(|&lane| self.is_lost(lane)).map(|lane| tiles[lane]).collect()
    }

    pub fn all_lost(&self) -> bool {
        self.lost.count_ones() as usize == self.tiles.len()
    }
}

/// Steps that are swept in one call. Every lane ends where a segment does.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub start: usize,
    pub steps: usize,
    /// Whether rows are rescaled at the segment's end, in either direction.
    pub rescale: bool,
}

/// A group's data as table rows. Past its end a lane reads the first row, and its values mean nothing.
#[derive(Default)]
pub(super) struct LoadedGroup<'a> {
    tiles: Vec<Tile>,
    /// For densities, whose rows are all zero.
    pub observed: Observed,
    pub fold: Option<&'a Fold>,
    /// Values in a row of the sweep: slots if folded, otherwise states.
    pub size: usize,
    /// Weights in a step.
    pub width: usize,
    /// Rows for each position; lane `i` is in bank `i / LANES`.
    pub banks: usize,
    pub steps: usize,
    pub lane_steps: Vec<usize>,
    pub segments: Vec<Segment>,
    pub longest_segment: usize,
    /// Each position's row of the table.
    pub rows: LaneKeys,
    /// With a spacing, the number of the matrix that leads to each position.
    pub powers: LaneKeys,
    /// For each step, the number of the pair of rows around it.
    pairs: Vec<Keys>,
}

impl<'a> LoadedGroup<'a> {
    pub fn load<A: Arithmetic>(&mut self, engine: &'a Engine<'a>, tiles: &[Tile]) {
        if self.tiles == tiles {
            return;
        }
        tiles.clone_into(&mut self.tiles);
        // Four banks that go together take less time than three apart.
        self.banks = tiles.len().div_ceil(LANES).next_power_of_two();
        let lanes = self.banks * A::LANES;
        self.lane_steps.clear();
        self.lane_steps.extend(tiles.iter().map(|tile| tile.steps));
        self.steps = self.lane_steps.iter().copied().max().unwrap_or(0);
        self.rows.shape(self.banks, A::LANES, self.steps);
        self.fold = None;
        if let Some(densities) = engine.data.densities() {
            self.observed.load(engine.isa, densities, tiles, self.banks, self.steps);
        } else {
            self.rows.load(engine.isa, tiles, lanes, |tile, rows| {
                engine.data.rows(tile.sequence, tile.start, rows)
            });
            self.fold = engine.fold.as_ref().filter(|fold| !A::IS_UNBOUNDED && self.rows.limit <= fold.rows);
        }
        if let Some(fold) = self.fold {
            dispatch!(engine.isa, simd => self.pair_up(simd, fold.rows as u32));
        }
        if let Some(powers) = &engine.powers {
            self.powers.shape(self.banks, A::LANES, self.steps);
            self.powers.load(engine.isa, tiles, lanes, |tile, keys| {
                keys.copy_from_slice(&powers.spacing.keys(tile.sequence)[tile.start..][..keys.len()]);
            });
        }
        self.size = self.fold.map_or(engine.graph.states(), |fold| fold.slots);
        let has_own_matrices = self.fold.is_some() || engine.powers.is_some();
        self.width = padded(if has_own_matrices { self.size * self.size } else { self.size });
    }

    /// Fills `pairs`, of the `count` rows that can be folded.
    #[inline(always)]
    fn pair_up<S: Simd>(&mut self, simd: S, count: u32) {
        self.pairs.resize(self.rows.by_position.len(), [0; LANES]);
        let rows = self.rows.at(0, self.steps + 1);
        for ((pair, &before), &after) in self.pairs.iter_mut().zip(rows).zip(&rows[self.banks..]) {
            (u32x8::simd_from(simd, before) * count + u32x8::simd_from(simd, after)).store_array(pair);
        }
    }

    /// At most `interval` steps lie between two rescalings.
    pub fn cut_segments(&mut self, interval: usize, keep: bool) {
        /// Values that fit the first cache three times: as α, as β and as weights.
        const CACHED: usize = 192;
        // Counting loads and stores a sum for each edge in each segment, which takes steps to repay.
        let least = if keep { (self.size / 6).clamp(4, 8) } else { 1 };
        self.longest_segment = (CACHED / (self.banks * self.width)).max(least).min(interval);
        self.segments.clear();
        let (mut start, mut unscaled) = (0, 0);
        while let Some(lane_end) = self.lane_steps.iter().copied().filter(|&end| end > start).min() {
            while start < lane_end {
                let steps = self.longest_segment.min(lane_end - start);
                unscaled += steps;
                let rescale = start + steps == lane_end || unscaled + self.longest_segment > interval;
                self.segments.push(Segment { start, steps, rescale });
                start += steps;
                unscaled *= usize::from(!rescale);
            }
        }
    }

    /// The values of one position, in all banks.
    #[inline(always)]
    pub fn values(&self) -> usize {
        self.banks * self.size
    }

    /// Where, among the values of one position, the row with this lane lies.
    #[inline(always)]
    pub fn row_of(&self, lane: usize) -> Range<usize> {
        lane / LANES * self.size..(lane / LANES + 1) * self.size
    }

    /// The table row of each position of a lane.
    #[inline(always)]
    pub fn rows(&self, lane: usize) -> &[u32] {
        self.rows.of_lane(lane)
    }

    /// The index of the weights of each step of a segment.
    #[inline(always)]
    pub fn keys(&self, segment: Segment) -> &[Keys] {
        let keys = if self.fold.is_some() { &self.pairs[..] } else { &self.rows.by_position[self.banks..] };
        &keys[segment.start * self.banks..][..segment.steps * self.banks]
    }

    /// The table rows of the position that each step of a segment leaves.
    #[inline(always)]
    pub fn rows_left(&self, segment: Segment) -> &[Keys] {
        self.rows.at(segment.start, segment.steps)
    }

    /// With a spacing, the matrix of each step of a segment.
    #[inline(always)]
    pub fn powers(&self, segment: Segment) -> &[Keys] {
        self.powers.at(segment.start + 1, segment.steps)
    }

    /// The lanes whose last position is `position`.
    pub fn ending_at(&self, position: usize) -> impl Iterator<Item = usize> {
        (0..self.lane_steps.len()).filter(move |&lane| self.lane_steps[lane] == position)
    }

    /// The lanes that have a position `position`.
    pub fn reaching(&self, position: usize) -> LaneSet {
        let lanes = self.lane_steps.iter().enumerate();
        lanes.map(|(lane, &steps)| LaneSet::from(steps >= position) << lane).sum()
    }
}
