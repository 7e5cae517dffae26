//! Tiles that run side by side, one in each lane.

use std::ops::Range;

use mendov_runtime::dispatch;
use mendov_runtime::fearless_simd::{prelude::*, u32x8};

use super::Engine;
use super::arithmetic::{Arithmetic, Keys, LANES, LaneSet, MOST_LANES};
use super::fold::Fold;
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
    /// No lane names a table row from this one on.
    pub rows_in_use: usize,
    pub steps: usize,
    pub lane_steps: Vec<usize>,
    pub segments: Vec<Segment>,
    pub longest_segment: usize,
    /// The rows lane by lane, `stride` apart.
    by_lane: Vec<u32>,
    stride: usize,
    /// The same position by position, and bank by bank.
    rows: Vec<Keys>,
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
        // An odd number of cache lines keeps the lanes out of each other's cache sets.
        self.stride = (self.steps + 1).next_multiple_of(32) + 16;
        self.by_lane.resize(self.by_lane.len().max(lanes * self.stride), 0);
        if let Some(densities) = engine.data.densities() {
            self.observed.load(engine.isa, densities, tiles, self.banks, self.steps);
            self.rows.resize(self.rows.len().max(self.banks * self.stride), [0; LANES]);
        } else {
            self.load_rows(engine, tiles, lanes, engine.fold.as_ref().filter(|_| !A::IS_UNBOUNDED));
        }
        self.size = self.fold.map_or(engine.graph.states(), |fold| fold.slots);
        self.width = padded(if self.fold.is_some() { self.size * self.size } else { self.size });
    }

    fn load_rows(&mut self, engine: &'a Engine<'a>, tiles: &[Tile], lanes: usize, fold: Option<&'a Fold>) {
        for (lane, rows) in self.by_lane.chunks_exact_mut(self.stride).take(lanes).enumerate() {
            let used = tiles.get(lane).map_or(0, |tile| {
                engine.data.rows(tile.sequence, tile.start, &mut rows[..=tile.steps]);
                tile.steps + 1
            });
            rows[used..(self.steps + 1).next_multiple_of(LANES)].fill(0);
        }
        self.rows.resize(self.rows.len().max(self.banks * self.stride), [0; LANES]);
        (self.fold, self.rows_in_use) = (None, usize::MAX);
        if lanes == 1 {
            self.rows.iter_mut().zip(&self.by_lane[..=self.steps]).for_each(|(keys, &row)| keys[0] = row);
        } else {
            dispatch!(engine.isa, simd => {
                self.transpose(simd);
                self.fold = fold.filter(|fold| self.rows_in_use <= fold.rows);
                if let Some(fold) = self.fold {
                    self.pair_up(simd, fold.rows as u32);
                }
            });
        }
    }

    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S) {
        let vectors = self.by_lane.as_chunks::<LANES>().0;
        let (count, stride) = ((self.steps + 1).div_ceil(LANES), self.stride / LANES);
        let (banks, mut largest) = (self.banks, u32x8::splat(simd, 0));
        for (bank, index) in (0..banks).flat_map(|bank| (0..count).map(move |index| (bank, index))) {
            let mut square = [u32x8::splat(simd, 0); LANES];
            for (lane, vector) in square.iter_mut().enumerate() {
                *vector = u32x8::simd_from(simd, vectors[(bank * LANES + lane) * stride + index]);
                largest = largest.max(*vector);
            }
            // Three perfect shuffles transpose eight by eight.
            for _ in 0..3 {
                let before = square;
                for i in 0..LANES / 2 {
                    (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
                }
            }
            let rows = &mut self.rows[index * LANES * banks + bank..][..(LANES - 1) * banks + 1];
            for (position, vector) in square.into_iter().enumerate() {
                vector.store_array(&mut rows[position * banks]);
            }
        }
        self.rows_in_use = largest.reduce_max() as usize + 1;
    }

    /// Fills `pairs`, of the `count` rows that can be folded.
    #[inline(always)]
    fn pair_up<S: Simd>(&mut self, simd: S, count: u32) {
        self.pairs.resize(self.rows.len(), [0; LANES]);
        let rows = &self.rows[..(self.steps + 1) * self.banks];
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
        &self.by_lane[lane * self.stride..][..=self.steps]
    }

    /// The index of the weights of each step of a segment.
    #[inline(always)]
    pub fn keys(&self, segment: Segment) -> &[Keys] {
        let keys = if self.fold.is_some() { &self.pairs[..] } else { &self.rows[self.banks..] };
        &keys[segment.start * self.banks..][..segment.steps * self.banks]
    }

    /// The table rows of the position that each step of a segment leaves.
    #[inline(always)]
    pub fn rows_left(&self, segment: Segment) -> &[Keys] {
        &self.rows[segment.start * self.banks..][..segment.steps * self.banks]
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
