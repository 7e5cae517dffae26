//! Maxima of sums: Viterbi.
//!
//! Logarithms are rounded to a binary grid, so they add exactly and ties fall the same way in any
//! order of evaluation. The bits below the grid are free to carry a tag through each maximum:
//! the state a path came from, either one step ago or at the start of its tile.

use mendov_runtime::fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

use super::{
    Arithmetic, Blocking, Column, Keys, LANES, LaneSet, first_lane, follow_lane_by_lane, is_one_register,
    pick, picks, transpose,
};

use crate::lanes::{Lanes, largest};

/// Scores live in `BOTTOM..2 × BOTTOM`, where the last bit of an `f64` is worth `UNIT`.
const BOTTOM: f64 = 16384.0;
const UNIT: f64 = BOTTOM * f64::EPSILON;
/// The score of the best state after rescaling.
const TOP: f64 = 2.0 * BOTTOM - 1.0;

/// A logarithm below this counts as that of zero, as it does in `Extended`.
const LOWEST: f64 = -1e15;

/// The rounding that leaves room for a state's index.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    mask: u64,
}

impl Grid {
    pub fn new(states: usize) -> Self {
        Self { mask: states.next_power_of_two() as u64 - 1 }
    }

    #[inline(always)]
    fn step(self) -> f64 {
        (self.mask + 1) as f64 * UNIT
    }

    pub fn round(self, log: f64) -> f64 {
        if log < LOWEST { f64::NEG_INFINITY } else { (log / self.step()).round_ties_even() * self.step() }
    }

    /// What to add to a score to tag it. Lower indices get more, so they win ties.
    pub fn tag(self, index: usize) -> f64 {
        (self.mask - index as u64) as f64 * UNIT
    }
}

/// Scores with their tags in the low bits. `tracing` drops the old tag at each step.
#[derive(Clone, Copy)]
pub(crate) struct Tagged<S> {
    simd: S,
    grid: Grid,
    kept_bits: u64,
    /// One, hidden from the compiler.
    one: f64,
}

impl<S> Tagged<S> {
    pub fn new(simd: S, grid: Grid, tracing: bool) -> Self {
        Self { simd, grid, kept_bits: if tracing { !grid.mask } else { !0 }, one: std::hint::black_box(1.0) }
    }
}

impl<S: Simd> Arithmetic for Tagged<S> {
    const LANES: usize = LANES;
    type Value = f64x8<S>;
    type Weight = f64;

    #[inline(always)]
    fn run<R>(self, f: impl FnOnce() -> R) -> R {
        self.simd.vectorize(f)
    }

    #[inline(always)]
    fn blocking(self) -> Blocking {
        Blocking::of(self.simd)
    }

    #[inline(always)]
    fn zero(self) -> f64x8<S> {
        self.splat(f64::NEG_INFINITY)
    }

    #[inline(always)]
    fn splat(self, weight: f64) -> f64x8<S> {
        f64x8::splat(self.simd, weight)
    }

    #[inline(always)]
    fn times(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }

    #[inline(always)]
    fn add_product(self, sum: f64x8<S>, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        // AMD's processors with AVX-512 add and compare on the same units, and multiply on others.
        sum.max(if is_one_register(self.simd) { a.mul_add(self.one, b) } else { a + b })
    }

    #[inline(always)]
    fn enter(self, value: f64x8<S>) -> f64x8<S> {
        f64x8::from_bits(value.to_bits() & self.kept_bits)
    }

    #[inline(always)]
    fn gather(self, pair: impl Fn(usize) -> [f64; 2]) -> [f64x8<S>; 2] {
        transpose(self.simd, pair)
    }

    #[inline(always)]
    fn can_shuffle(self) -> bool {
        is_one_register(self.simd)
    }

    #[inline(always)]
    fn picks(self, keys: &Keys) -> f64x8<S> {
        picks(self.simd, keys)
    }

    #[inline(always)]
    fn pick<const LONG: bool>(self, column: &Column, picks: f64x8<S>) -> f64x8<S> {
        pick::<S, LONG>(self.simd, column, picks)
    }

    #[inline(always)]
    fn weigh(self, logs: &[Lanes], floor: f64, weights: &mut [f64x8<S>], taken_out: &mut [f64; LANES]) {
        let (top, step) = (largest(self.simd, logs), self.grid.step());
        for (weight, log) in weights.iter_mut().zip(logs) {
            let log = log.get(self.simd) - top;
            *weight = log
                .simd_gt(floor.max(LOWEST))
                .select((log * step.recip()).round_ties_even() * step, self.zero());
        }
        (top + f64x8::simd_from(self.simd, *taken_out)).store_array(taken_out);
    }

    #[inline(always)]
    fn put(self, value: &mut f64x8<S>, lane: usize, entry: f64, index: usize) {
        value[lane] = TOP + entry + self.grid.tag(index);
    }

    #[inline(always)]
    fn take(
        self,
        row: &[f64x8<S>],
        lane: usize,
        places: impl Iterator<Item = (usize, usize)> + Clone,
        vector: &mut [f64],
    ) -> f64 {
        let score = |slot: usize| f64::from_bits(row[slot][lane].to_bits() & !self.grid.mask) - TOP;
        below_best(places.map(|(slot, state)| (state, score(slot))), vector)
    }

    /// Scores only fall, so one that left the range in between is still outside it, or was beaten.
    #[inline(always)]
    fn rescale(self, row: &mut [f64x8<S>], logs: &mut [f64; LANES]) -> LaneSet {
        let mut best = self.zero();
        let mut lost = mask64x8::splat(self.simd, false);
        for &value in &*row {
            best = best.max(value);
            lost |= value.simd_lt(BOTTOM + 1.0) & value.simd_gt(f64::NEG_INFINITY);
        }
        lost |= best.simd_lt(BOTTOM);
        let fall = f64x8::from_bits(best.to_bits() & !self.grid.mask) - TOP;
        let lift = lost.select(self.zero(), -fall);
        for value in row {
            *value += lift;
        }
        (fall + f64x8::from_slice(self.simd, logs)).store_slice(logs);
        lost.to_bitmask() as LaneSet
    }

    #[inline(always)]
    fn tag(self, value: &f64x8<S>, lane: usize) -> usize {
        (!value[lane].to_bits() & self.grid.mask) as usize
    }

    #[inline(always)]
    fn follow(self, row: &[f64x8<S>], slots: &mut [u64; LANES]) {
        // Choosing among all the values of a short row beats a load for each lane.
        if row.len() > if is_one_register(self.simd) { 16 } else { 4 } {
            return follow_lane_by_lane(self, row, slots);
        }
        let (wanted, mut chosen) = (u64x8::simd_from(self.simd, *slots), row[0]);
        for slot in 1..row.len() {
            chosen = wanted.simd_eq(u64x8::splat(self.simd, slot as u64)).select(row[slot], chosen);
        }
        (!chosen.to_bits() & self.grid.mask).store_array(slots);
    }
}

/// A score and its tag.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub score: f64,
    pub from: usize,
}

/// Scores with their tags beside them.
#[derive(Clone, Copy)]
pub(crate) struct Paired {
    pub grid: Grid,
    pub tracing: bool,
}

impl Arithmetic for Paired {
    const LANES: usize = 1;
    type Value = Pointer;
    type Weight = Pointer;

    #[inline(always)]
    fn zero(self) -> Pointer {
        Pointer { score: f64::NEG_INFINITY, from: 0 }
    }

    #[inline(always)]
    fn splat(self, weight: Pointer) -> Pointer {
        weight
    }

    #[inline(always)]
    fn times(self, a: Pointer, b: Pointer) -> Pointer {
        Pointer { score: a.score + b.score, from: a.from | b.from }
    }

    #[inline(always)]
    fn add_product(self, sum: Pointer, a: Pointer, b: Pointer) -> Pointer {
        let product = self.times(a, b);
        if product.score > sum.score { product } else { sum }
    }

    #[inline(always)]
    fn enter(self, value: Pointer) -> Pointer {
        Pointer { from: if self.tracing { 0 } else { value.from }, ..value }
    }

    #[inline(always)]
    fn gather(self, pair: impl Fn(usize) -> [f64; 2]) -> [Pointer; 2] {
        pair(0).map(|score| Pointer { score, from: 0 })
    }

    fn weigh(self, logs: &[Lanes], _: f64, weights: &mut [Pointer], taken_out: &mut [f64; LANES]) {
        for (weight, log) in weights.iter_mut().zip(first_lane(logs, taken_out)) {
            *weight = Pointer { score: self.grid.round(log), from: 0 };
        }
    }

    fn put(self, value: &mut Pointer, _: usize, entry: f64, index: usize) {
        *value = Pointer { score: entry, from: index };
    }

    fn take(
        self,
        row: &[Pointer],
        _: usize,
        places: impl Iterator<Item = (usize, usize)> + Clone,
        vector: &mut [f64],
    ) -> f64 {
        below_best(places.map(|(slot, state)| (state, row[slot].score)), vector)
    }

    #[inline(always)]
    fn tag(self, value: &Pointer, _: usize) -> usize {
        value.from
    }
}

/// Stores each score less the best, and returns the best.
#[inline(always)]
pub(crate) fn below_best(scores: impl Iterator<Item = (usize, f64)> + Clone, vector: &mut [f64]) -> f64 {
    vector.fill(f64::NEG_INFINITY);
    let best = scores.clone().fold(f64::NEG_INFINITY, |best, (_, score)| best.max(score));
    if best > f64::NEG_INFINITY {
        scores.for_each(|(state, score)| vector[state] = score - best);
    }
    best
}
