//! The four arithmetics that the one set of recurrences runs in.
//!
//! |             | limited range | any range                |
//! |-------------|---------------|--------------------------|
//! | sum-product | [`Scaled`]    | [`Unbounded`]            |
//! | max-plus    | [`Tagged`]    | [`Paired`], in one lane  |
//!
//! A lane that leaves the limited range is reported as lost and is run again in the other column.

mod max_plus;
mod sum_product;
mod unbounded;

pub(crate) use max_plus::{Grid, Paired, Pointer, Tagged, below_best};
use mendov_runtime::fearless_simd::{f64x2, f64x8, prelude::*, u8x64, u32x8};
pub(crate) use sum_product::{Guard, Scaled};
pub(crate) use unbounded::{Unbounded, Wide};

use crate::Lanes;

/// Lanes in a value of the vector arithmetics. It is the same on every processor, so results are too.
pub(crate) const LANES: usize = 8;
/// The most values that stand side by side for one state.
pub(crate) const BANKS: usize = 4;
pub(crate) const MOST_LANES: usize = BANKS * LANES;

/// A table row for each lane of a bank.
pub(crate) type Keys = [u32; LANES];

/// A column of a table that has at most sixteen rows.
pub(crate) type Column = [Lanes; 2];

/// One bit a lane.
pub(crate) type LaneSet = u32;

/// The sums that a loop over a full matrix keeps in registers.
#[derive(Clone, Copy)]
pub(crate) struct Blocking {
    /// Whether all banks go together, so that each weight is loaded once for the four.
    pub joins_banks: bool,
    /// The most target states.
    pub columns: usize,
}

impl Blocking {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S) -> Self {
        match mendov_runtime::vector_registers(simd) {
            32.. => Self { joins_banks: true, columns: 6 },
            8.. => Self { joins_banks: false, columns: 5 },
            _ => Self { joins_banks: false, columns: 3 },
        }
    }
}

pub(crate) trait Arithmetic: Copy {
    const LANES: usize;
    /// If so, it is never folded, and all but the smallest matrices are lists of edges.
    const IS_UNBOUNDED: bool = false;

    /// One number for each lane.
    type Value: Copy;
    /// A transition's weight, which all lanes share.
    type Weight: Copy + Sync;

    /// Calls `f` with this arithmetic's instructions enabled; `f` must be `#[inline(always)]`.
    #[inline(always)]
    fn run<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }

    #[inline(always)]
    fn blocking(self) -> Blocking {
        Blocking { joins_banks: false, columns: 1 }
    }

    fn zero(self) -> Self::Value;
    fn splat(self, weight: Self::Weight) -> Self::Value;
    fn times(self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// `sum ⊕ a ⊗ b`
    fn add_product(self, sum: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value;

    /// A stored value as the next step must read it.
    #[inline(always)]
    fn enter(self, value: Self::Value) -> Self::Value {
        value
    }

    /// Two values from a pair of table entries for each lane.
    fn gather(self, pair: impl Fn(usize) -> [f64; 2]) -> [Self::Value; 2];

    /// Whether one instruction picks any entry of a vector for each lane.
    #[inline(always)]
    fn can_shuffle(self) -> bool {
        false
    }

    /// Where that is so, `keys` in the form that [`Arithmetic::pick`] takes.
    #[inline(always)]
    fn picks(self, _keys: &Keys) -> Self::Value {
        self.zero()
    }

    /// Each lane's entry of a column. Without `LONG`, all keys are below eight.
    #[inline(always)]
    fn pick<const LONG: bool>(self, _column: &Column, _picks: Self::Value) -> Self::Value {
        self.zero()
    }

    /// Weights from logarithms, less each lane's largest, which is added to `taken_out`. One that is
    /// `floor` or more below that may become zero.
    fn weigh(self, logs: &[Lanes], floor: f64, weights: &mut [Self::Value], taken_out: &mut [f64; LANES]);

    /// Sets a lane from entry number `index` of a boundary vector.
    fn put(self, value: &mut Self::Value, lane: usize, entry: f64, index: usize);

    /// Writes a lane, normalised, to a boundary vector, moving each `(slot, state)` of `places`.
    /// Returns the logarithm of the factor taken out.
    fn take(
        self,
        row: &[Self::Value],
        lane: usize,
        places: impl Iterator<Item = (usize, usize)> + Clone,
        vector: &mut [f64],
    ) -> f64;

    /// Brings a row back to the middle of the range, exactly, and adds the logarithm of each
    /// lane's factor to `logs`. Lost lanes are cleared and returned.
    #[inline(always)]
    fn rescale(self, _row: &mut [Self::Value], _logs: &mut [f64; LANES]) -> LaneSet {
        0
    }

    /// The index carried by a max-plus value.
    #[inline(always)]
    fn tag(self, _value: &Self::Value, _lane: usize) -> usize {
        0
    }

    /// Replaces each lane's index into `row` by the one that its value there carries.
    #[inline(always)]
    fn follow(self, row: &[Self::Value], slots: &mut [u64; LANES]) {
        follow_lane_by_lane(self, row, slots);
    }
}

#[inline(always)]
fn follow_lane_by_lane<A: Arithmetic>(a: A, row: &[A::Value], slots: &mut [u64; LANES]) {
    for (lane, slot) in slots[..A::LANES].iter_mut().enumerate() {
        *slot = a.tag(&row[(*slot as usize).min(row.len() - 1)], lane) as u64;
    }
}

/// What posterior probabilities need beyond the recurrences.
pub(crate) trait Probability: Arithmetic {
    fn constant(self, value: f64) -> Self::Value;
    /// One over a value, and zero for zero.
    fn reciprocal(self, value: Self::Value) -> Self::Value;
    /// One in the lanes that have this key, and zero in the others.
    fn indicator(self, keys: &Keys, key: u32) -> Self::Value;
    /// The index of the first of the largest values.
    fn argmax(self, values: &[Self::Value]) -> Self::Value;
    /// The inverse of [`Arithmetic::gather`].
    fn scatter(self, values: [Self::Value; 2], pair: impl FnMut(usize, [f64; 2]));
    /// A probability as plain numbers.
    fn lanes(self, value: Self::Value) -> Lanes;
    /// The sum over the lanes, in lane order.
    fn total(self, value: Self::Value) -> mendov_prob::Extended;
}

/// In each lane, the index of the first of the largest of `count` values.
#[inline(always)]
fn argmax<S: Simd>(simd: S, count: usize, value: impl Fn(usize) -> f64x8<S>) -> f64x8<S> {
    let (mut largest, [mut best, mut index]) = (value(0), [f64x8::splat(simd, 0.0); 2]);
    for next in 1..count {
        let value = value(next);
        index += 1.0;
        best = value.simd_gt(largest).select(index, best);
        largest = largest.max(value);
    }
    best
}

/// Transposes eight pairs into two vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, pair: impl Fn(usize) -> [f64; 2]) -> [f64x8<S>; 2] {
    #[inline(always)]
    fn four<S: Simd>(simd: S, [a, b, c, d]: [[f64; 2]; 4]) -> f64x8<S> {
        let front = f64x2::simd_from(simd, a).combine(f64x2::simd_from(simd, b));
        front.combine(f64x2::simd_from(simd, c).combine(f64x2::simd_from(simd, d)))
    }
    let low = four(simd, [pair(0), pair(1), pair(2), pair(3)]);
    let high = four(simd, [pair(4), pair(5), pair(6), pair(7)]);
    [low.unzip_low(high), low.unzip_high(high)]
}

#[inline(always)]
fn is_one_register<S: Simd>(_: S) -> bool {
    <S::f64s as SimdBase<S>>::LEN == LANES
}

/// Each byte of a lane gets eight times the lane's key, plus its own place in the lane.
#[inline(always)]
fn picks<S: Simd>(simd: S, keys: &Keys) -> f64x8<S> {
    let keys = u32x8::simd_from(simd, *keys) << 3;
    let spread = keys.combine(keys).to_bytes().swizzle_dyn(u8x64::from_fn(simd, |byte| byte as u8 / 8 * 4));
    f64x8::from_bytes(spread | u8x64::from_fn(simd, |byte| byte as u8 % 8))
}

#[inline(always)]
fn pick<S: Simd, const LONG: bool>(simd: S, [low, high]: &Column, picks: f64x8<S>) -> f64x8<S> {
    let (low, high) = (low.get(simd), high.get(simd));
    if LONG { low.concat_swizzle_dyn(high, picks.to_bytes()) } else { low.swizzle_dyn(picks.to_bytes()) }
}
