//! Sums of products: forward, backward and all that follows from them.

use std::f64::consts::LN_2;

use mendov_prob::Extended;
use mendov_runtime::fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

use super::{
    Arithmetic, Blocking, Column, Keys, LANES, LaneSet, Probability, first_lane, is_one_register, pick,
    picks, transpose,
};
use crate::engine::{argmax, compact};
use crate::lanes::{LOWEST_LOG, Lanes, exp, largest};

/// A row's entries must stay within this factor of their sum, and between two rescalings the
/// sum must shrink by less than its square. Then α × β cannot underflow.
const SMALLEST_SHARE: f64 = f64::from_bits((1023 - 250) << 52);

/// What a row must satisfy at each rescaling to prove that underflow has done no harm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Guard {
    /// Every state leads to every other, so an entry that underflows is swamped one step later.
    Sum,
    /// No product between two rescalings can underflow, so a zero is a true zero.
    NonZeroEntries,
    /// Some weights are tiny, so a zero may be an underflow.
    AllEntries,
}

impl Guard {
    /// The smallest weight of one step for which [`Guard::NonZeroEntries`] holds.
    pub const SMALLEST_STEP: f64 = SMALLEST_SHARE;
}

/// Plain `f64`, rescaled by powers of two.
#[derive(Clone, Copy)]
pub(crate) struct Scaled<S> {
    pub simd: S,
    pub guard: Guard,
}

impl<S: Simd> Arithmetic for Scaled<S> {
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
        self.splat(0.0)
    }

    #[inline(always)]
    fn splat(self, weight: f64) -> f64x8<S> {
        f64x8::splat(self.simd, weight)
    }

    #[inline(always)]
    fn times(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a * b
    }

    #[inline(always)]
    fn add_product(self, sum: f64x8<S>, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a.mul_add(b, sum)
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
        let top = largest(self.simd, logs);
        for (weight, log) in weights.iter_mut().zip(logs) {
            *weight = exp(log.get(self.simd) - top, floor.max(LOWEST_LOG));
        }
        (top + f64x8::simd_from(self.simd, *taken_out)).store_array(taken_out);
    }

    #[inline(always)]
    fn put(self, value: &mut f64x8<S>, lane: usize, entry: f64, _: usize) {
        // An entry stored as a logarithm becomes one that every guard sees as tiny but not zero.
        value[lane] = if entry < 0.0 { 1e-290 } else { entry };
    }

    #[inline(always)]
    fn take(
        self,
        row: &[f64x8<S>],
        lane: usize,
        places: impl Iterator<Item = (usize, usize)> + Clone,
        vector: &mut [f64],
    ) -> f64 {
        vector.fill(0.0);
        let sum: f64 = places.clone().map(|(slot, _)| row[slot][lane]).sum();
        let scale = if sum > 0.0 { 1.0 / sum } else { 0.0 };
        places.for_each(|(slot, state)| vector[state] = row[slot][lane] * scale);
        sum.ln()
    }

    #[inline(always)]
    fn rescale(self, row: &mut [f64x8<S>], logs: &mut [f64; LANES]) -> LaneSet {
        let mut sum = self.zero();
        for &value in &*row {
            sum += value;
        }
        let mut lost: mask64x8<S> = sum.simd_lt(SMALLEST_SHARE * SMALLEST_SHARE);
        if self.guard != Guard::Sum {
            let floor = (sum * SMALLEST_SHARE).max(SMALLEST_SHARE * SMALLEST_SHARE);
            let exempt = if self.guard == Guard::NonZeroEntries { 0.0 } else { -1.0 };
            for &value in &*row {
                lost |= value.simd_lt(floor) & value.simd_gt(exempt);
            }
        }
        let exponent: u64x8<S> = sum.to_bits() >> 52;
        let factor = f64x8::from_bits((u64x8::splat(self.simd, 2046) - exponent) << 52);
        let factor = lost.select(self.zero(), factor);
        for value in row {
            *value *= factor;
        }
        // An integer below 2^52 becomes a float by borrowing the exponent of 2^52.
        const TWO_52: f64 = (1_u64 << 52) as f64;
        let bits = f64x8::from_bits(exponent | TWO_52.to_bits()) - (TWO_52 + 1023.0);
        (bits * LN_2 + f64x8::from_slice(self.simd, logs)).store_slice(logs);
        lost.to_bitmask() as LaneSet
    }
}

impl<S: Simd> Probability for Scaled<S> {
    #[inline(always)]
    fn constant(self, value: f64) -> f64x8<S> {
        self.splat(value)
    }

    #[inline(always)]
    fn reciprocal(self, value: f64x8<S>) -> f64x8<S> {
        value.simd_gt(1e-305).select(self.splat(1.0) / value, self.zero())
    }

    #[inline(always)]
    fn indicator(self, keys: &Keys, key: u32) -> f64x8<S> {
        u64x8::from_fn(self.simd, |lane| keys[lane].into())
            .simd_eq(u64::from(key))
            .select(self.splat(1.0), self.zero())
    }

    #[inline(always)]
    fn argmax(self, values: &[f64x8<S>]) -> f64x8<S> {
        let (mut largest, mut best, mut index) = (values[0], self.zero(), self.zero());
        for &value in &values[1..] {
            index += 1.0;
            best = value.simd_gt(largest).select(index, best);
            largest = largest.max(value);
        }
        best
    }

    #[inline(always)]
    fn scatter(self, [a, b]: [f64x8<S>; 2], mut pair: impl FnMut(usize, [f64; 2])) {
        for (first, four) in [(0, a.zip_low(b)), (4, a.zip_high(b))] {
            let (low, high) = four.split();
            let ((p, q), (r, s)) = (low.split(), high.split());
            pair(first, p.to_array());
            pair(first + 1, q.to_array());
            pair(first + 2, r.to_array());
            pair(first + 3, s.to_array());
        }
    }

    #[inline(always)]
    fn lanes(self, value: f64x8<S>) -> Lanes {
        Lanes(value.to_array())
    }

    #[inline(always)]
    fn total(self, value: f64x8<S>) -> Extended {
        Extended::new(value.to_array().iter().sum())
    }
}

/// [`Extended`] numbers, which need no rescaling.
#[derive(Clone, Copy)]
pub(crate) struct Unbounded;

impl Arithmetic for Unbounded {
    const LANES: usize = 1;
    type Value = Extended;
    type Weight = Extended;

    #[inline(always)]
    fn zero(self) -> Extended {
        Extended::ZERO
    }

    #[inline(always)]
    fn splat(self, weight: Extended) -> Extended {
        weight
    }

    #[inline(always)]
    fn times(self, a: Extended, b: Extended) -> Extended {
        a * b
    }

    #[inline(always)]
    fn add_product(self, sum: Extended, a: Extended, b: Extended) -> Extended {
        sum + a * b
    }

    #[inline(always)]
    fn gather(self, pair: impl Fn(usize) -> [f64; 2]) -> [Extended; 2] {
        let [a, b] = pair(0);
        [compact::expand(a), compact::expand(b)]
    }

    fn weigh(self, logs: &[Lanes], _: f64, weights: &mut [Extended], taken_out: &mut [f64; LANES]) {
        weights
            .iter_mut()
            .zip(first_lane(logs, taken_out))
            .for_each(|(weight, log)| *weight = Extended::from_ln(log));
    }

    fn put(self, value: &mut Extended, _: usize, entry: f64, _: usize) {
        *value = compact::expand(entry);
    }

    fn take(
        self,
        row: &[Extended],
        _: usize,
        places: impl Iterator<Item = (usize, usize)> + Clone,
        vector: &mut [f64],
    ) -> f64 {
        vector.fill(0.0);
        compact::normalise(places.map(|(slot, state)| (state, row[slot])), vector)
    }
}

impl Probability for Unbounded {
    #[inline(always)]
    fn constant(self, value: f64) -> Extended {
        Extended::new(value)
    }

    #[inline(always)]
    fn reciprocal(self, value: Extended) -> Extended {
        value.recip()
    }

    fn indicator(self, keys: &Keys, key: u32) -> Extended {
        Extended::new(f64::from(keys[0] == key))
    }

    fn argmax(self, values: &[Extended]) -> Extended {
        Extended::new(argmax(values.iter().map(|value| value.to_f64())).unwrap_or(0) as f64)
    }

    #[inline(always)]
    fn scatter(self, [a, b]: [Extended; 2], mut pair: impl FnMut(usize, [f64; 2])) {
        pair(0, [a.to_f64(), b.to_f64()]);
    }

    fn lanes(self, value: Extended) -> Lanes {
        Lanes(std::array::from_fn(|lane| if lane == 0 { value.to_f64() } else { 0.0 }))
    }

    fn total(self, value: Extended) -> Extended {
        value
    }
}
