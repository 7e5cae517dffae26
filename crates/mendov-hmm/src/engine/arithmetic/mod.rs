//! The four arithmetics that the one set of recurrences runs in.
//!
//! |             | eight lanes, limited range | one lane, any range |
//! |-------------|----------------------------|---------------------|
//! | sum-product | [`Scaled`]                 | [`Unbounded`]       |
//! | max-plus    | [`Tagged`]                 | [`Paired`]          |
//!
//! A lane that leaves the limited range is reported as lost and is run again in the other column.

mod max_plus;
mod sum_product;

pub(crate) use max_plus::{Grid, Paired, Pointer, Tagged, below_best};
use mendov_runtime::fearless_simd::{f64x2, f64x8, prelude::*};
pub(crate) use sum_product::{Guard, Scaled, Unbounded};

/// Lanes in the vector arithmetics. It is the same on every processor, so results are too.
pub(crate) const LANES: usize = 8;

/// One bit a lane.
pub(crate) type LaneSet = u8;

pub(crate) trait Arithmetic: Copy {
    const LANES: usize;

    /// One number for each lane.
    type Value: Copy;
    /// A transition's weight, which all lanes share.
    type Weight: Copy + Sync;

    /// Calls `f` with this arithmetic's instructions enabled; `f` must be `#[inline(always)]`.
    #[inline(always)]
    fn run<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }

    /// The most columns of a matrix that a loop should work on at once.
    #[inline(always)]
    fn widest_panel(self) -> usize {
        1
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
}

/// What posterior probabilities need beyond the recurrences.
pub(crate) trait Probability: Arithmetic {
    fn constant(self, value: f64) -> Self::Value;
    /// One over a value, and zero for zero.
    fn reciprocal(self, value: Self::Value) -> Self::Value;
    /// The inverse of [`Arithmetic::gather`].
    fn scatter(self, values: [Self::Value; 2], pair: impl FnMut(usize, [f64; 2]));
    /// The sum over the lanes, in lane order.
    fn total(self, value: Self::Value) -> mendov_prob::Extended;
}

/// Transposes eight pairs into two vectors.
#[inline(always)]
fn transpose<S: Simd>(simd: S, pair: impl Fn(usize) -> [f64; 2]) -> [f64x8<S>; 2] {
    #[inline(always)]
    fn four<S: Simd>(simd: S, [a, b, c, d]: [[f64; 2]; 4]) -> f64x8<S> {
        let front = f64x2::simd_from(simd, a).combine(f64x2::simd_from(simd, b));
        front.combine(f64x2::simd_from(simd, c).combine(f64x2::simd_from(simd, d)))
    }
    let low = four(simd, [pair(0), pair(1), pair(2), pair(3)]);
    let high = four(simd, [pair(4), pair(5), pair(6), pair(7)]);
    [low.unzip_low(high), low.unzip_high(high)]
}
