//! Tiles that run side by side, one in each lane.

use mendov_runtime::dispatch;
use mendov_runtime::fearless_simd::{prelude::*, u32x8};

use super::Engine;
use super::arithmetic::{LANES, LaneSet};
use super::fold::Fold;
use super::recurrence::padded;
use super::tiles::Tile;

/// What a sweep takes and gives back, in a form common to all arithmetics.
#[derive(Default)]
pub(crate) struct Group {
    pub tiles: Vec<Tile>,
    /// For each lane, the vector at the boundary it enters by; afterwards, the one it leaves by.
    vectors: Vec<f64>,
    /// After a max-plus sweep, for each lane and state, where the best path into it entered.
    pub origins: Vec<u16>,
    /// The logarithm of the factor by which each lane's vector shrank.
    pub log_scales: [f64; LANES],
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

/// A table row for each lane.
pub(super) type Keys = [u32; LANES];

/// A group's data as table rows. Lanes are padded to the longest with a row of ones.
#[derive(Default)]
pub(super) struct LoadedGroup<'a> {
    pub fold: Option<&'a Fold>,
    /// Values in a row of the sweep: slots if folded, otherwise states.
    pub size: usize,
    /// Weights in a step.
    pub width: usize,
    pub steps: usize,
    pub lane_steps: Vec<usize>,
    pub segments: Vec<Segment>,
    pub longest_segment: usize,
    /// The rows lane by lane, `stride` apart.
    by_lane: Vec<u32>,
    stride: usize,
    /// The same position by position.
    rows: Vec<Keys>,
    /// For each step, the number of the pair of rows around it.
    pairs: Vec<Keys>,
}

impl<'a> LoadedGroup<'a> {
    /// At most `interval` steps lie between two rescalings.
    pub fn load(&mut self, engine: &'a Engine<'a>, tiles: &[Tile], lanes: usize, interval: usize) {
        self.lane_steps.clear();
        self.lane_steps.extend(tiles.iter().map(|tile| tile.steps));
        self.steps = self.lane_steps.iter().copied().max().unwrap_or(0);
        // An odd number of cache lines keeps the lanes out of each other's cache sets.
        self.stride = (self.steps + 1).next_multiple_of(32) + 16;
        self.by_lane.resize(self.by_lane.len().max(LANES * self.stride), 0);
        let padding = engine.data.table().rows() as u32;
        for (lane, rows) in self.by_lane.chunks_exact_mut(self.stride).take(lanes).enumerate() {
            let used = tiles.get(lane).map_or(0, |tile| {
                engine.data.rows(tile.sequence, tile.start, &mut rows[..=tile.steps]);
                tile.steps + 1
            });
            rows[used..=self.steps].fill(padding);
        }
        self.rows.resize(self.rows.len().max(self.stride), [0; LANES]);
        self.fold = None;
        if lanes == 1 {
            self.rows.iter_mut().zip(&self.by_lane[..=self.steps]).for_each(|(keys, &row)| keys[0] = row);
        } else {
            dispatch!(engine.isa, simd => {
                self.transpose(simd);
                if engine.fold.as_ref().is_some_and(|fold| self.pair_up(simd, fold.rows as u32, padding)) {
                    self.fold = engine.fold.as_ref();
                }
            });
        }
        self.size = self.fold.map_or(engine.graph.states(), |fold| fold.slots);
        self.width = padded(if self.fold.is_some() { self.size * self.size } else { self.size });
        self.cut_segments(interval);
    }

    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S) {
        let vectors = self.by_lane.as_chunks::<LANES>().0;
        let (count, stride) = ((self.steps + 1).div_ceil(LANES), self.stride / LANES);
        for (index, rows) in self.rows.as_chunks_mut::<LANES>().0[..count].iter_mut().enumerate() {
            let mut square = [u32x8::splat(simd, 0); LANES];
            for (lane, vector) in square.iter_mut().enumerate() {
                *vector = u32x8::simd_from(simd, vectors[lane * stride + index]);
            }
            // Three perfect shuffles transpose eight by eight.
            for _ in 0..3 {
                let before = square;
                for i in 0..LANES / 2 {
                    (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
                }
            }
            for (keys, vector) in rows.iter_mut().zip(square) {
                vector.store_array(keys);
            }
        }
    }

    /// Fills `pairs`; false if a row is not among the `count` that can be folded.
    #[inline(always)]
    fn pair_up<S: Simd>(&mut self, simd: S, count: u32, padding: u32) -> bool {
        self.pairs.resize(self.rows.len(), [0; LANES]);
        let mut before = u32x8::simd_from(simd, self.rows[0]);
        let mut largest = before.simd_eq(padding).select(u32x8::splat(simd, 0), before);
        for (pair, &after) in self.pairs.iter_mut().zip(&self.rows[1..=self.steps]) {
            let after = u32x8::simd_from(simd, after);
            let idle = after.simd_eq(padding);
            largest = idle.select(largest, largest.max(after));
            idle.select(u32x8::splat(simd, count * count), before * count + after).store_array(pair);
            before = after;
        }
        largest.reduce_max() < count
    }

    fn cut_segments(&mut self, interval: usize) {
        /// Values that fit the first cache three times: as α, as β and as weights.
        const CACHED: usize = 160;
        self.longest_segment = (CACHED / self.width).clamp(1, interval);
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

    /// The table row of each position of a lane.
    #[inline(always)]
    pub fn rows(&self, lane: usize) -> &[u32] {
        &self.by_lane[lane * self.stride..][..=self.steps]
    }

    /// The index of the weights of each step of a segment.
    #[inline(always)]
    pub fn keys(&self, segment: Segment) -> &[Keys] {
        let keys = if self.fold.is_some() { &self.pairs[..] } else { &self.rows[1..] };
        &keys[segment.start..][..segment.steps]
    }

    /// The table rows of the position that each step of a segment leaves.
    #[inline(always)]
    pub fn rows_left(&self, segment: Segment) -> &[Keys] {
        &self.rows[segment.start..][..segment.steps]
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
