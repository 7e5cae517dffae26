//! Tiles that run side by side, one in each lane.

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
    pub gains: [f64; LANES],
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

/// A group's data as table rows. Lanes are padded to the longest with a row of ones.
#[derive(Default)]
pub(super) struct Loaded<'a> {
    pub fold: Option<&'a Fold>,
    /// Values in a row of the sweep: slots if folded, otherwise states.
    pub size: usize,
    /// Weights in a step.
    pub width: usize,
    pub steps: usize,
    pub lane_steps: Vec<usize>,
    pub segments: Vec<Segment>,
    pub longest_segment: usize,
    stride: usize,
    rows: Vec<u32>,
    pairs: Vec<u32>,
}

impl<'a> Loaded<'a> {
    /// At most `interval` steps lie between two rescalings.
    pub fn load(&mut self, engine: &'a Engine<'a>, tiles: &[Tile], lanes: usize, interval: usize) {
        self.lane_steps.clear();
        self.lane_steps.extend(tiles.iter().map(|tile| tile.steps));
        self.steps = self.lane_steps.iter().copied().max().unwrap_or(0);
        // An odd number of cache lines keeps the lanes out of each other's cache sets.
        self.stride = (self.steps + 1).next_multiple_of(32) + 16;
        self.rows.resize(self.rows.len().max(lanes * self.stride), 0);
        for (lane, rows) in self.rows.chunks_exact_mut(self.stride).take(lanes).enumerate() {
            let used = tiles.get(lane).map_or(0, |tile| {
                engine.data.rows(tile.sequence, tile.start, &mut rows[..=tile.steps]);
                tile.steps + 1
            });
            rows[used..=self.steps].fill(engine.data.table().rows() as u32);
        }
        self.fold = engine.fold.as_ref().filter(|fold| lanes == LANES && self.pair_up(engine, fold));
        self.size = self.fold.map_or(engine.graph.states(), |fold| fold.slots);
        self.width = padded(if self.fold.is_some() { self.size * self.size } else { self.size });
        self.cut(interval);
    }

    /// Numbers the pair of rows around each step; false if a row cannot be folded.
    fn pair_up(&mut self, engine: &Engine<'_>, fold: &Fold) -> bool {
        self.pairs.resize(self.rows.len(), 0);
        let count = fold.rows as u32;
        let lanes = self.rows.chunks_exact(self.stride).zip(self.pairs.chunks_exact_mut(self.stride));
        mendov_simd::dispatch!(engine.isa, simd => {
            let mut largest = 0;
            for (lane, (rows, pairs)) in lanes.take(LANES).enumerate() {
                let steps = self.lane_steps.get(lane).copied();
                let (pairs, padding) = pairs[..self.steps].split_at_mut(steps.unwrap_or(0));
                padding.fill(count * count);
                largest = largest.max(steps.map_or(0, |_| rows[0]));
                for ((pair, &before), &after) in pairs.iter_mut().zip(rows).zip(&rows[1..]) {
                    *pair = before.wrapping_mul(count).wrapping_add(after);
                    largest = largest.max(after);
                }
            }
            largest < count
        })
    }

    fn cut(&mut self, interval: usize) {
        /// Values of weights that leave room in the first cache for as many rows.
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
        &self.rows[lane * self.stride..][..=self.steps]
    }

    /// For each lane, the index of the weights of each step of a segment.
    #[inline(always)]
    pub fn keys(&self, segment: Segment, lanes: usize) -> [&[u32]; LANES] {
        let keys = if self.fold.is_some() { &self.pairs[..] } else { &self.rows[1..] };
        self.in_lanes(keys, segment, lanes)
    }

    /// For each lane, the table row of the position that each step of a segment leaves.
    #[inline(always)]
    pub fn rows_left(&self, segment: Segment, lanes: usize) -> [&[u32]; LANES] {
        self.in_lanes(&self.rows, segment, lanes)
    }

    #[inline(always)]
    fn in_lanes<'b>(&self, all: &'b [u32], segment: Segment, lanes: usize) -> [&'b [u32]; LANES] {
        let mut parts = [&all[..0]; LANES];
        for (lane, part) in parts.iter_mut().enumerate() {
            *part = &all[lane % lanes * self.stride + segment.start..][..segment.steps];
        }
        parts
    }

    /// The lanes whose last position is `position`.
    pub fn ending_at(&self, position: usize) -> impl Iterator<Item = usize> {
        (0..self.lane_steps.len()).filter(move |&lane| self.lane_steps[lane] == position)
    }

    /// The lanes that have a position `position`.
    pub fn reaching(&self, position: usize) -> LaneSet {
        (0..)
            .zip(&self.lane_steps)
            .fold(0, |set, (lane, &steps)| set | LaneSet::from(steps >= position) << lane)
    }
}
