//! Sums of products in any range: every number has an exponent of its own.

use std::f64::consts::LOG2_E;

use mendov_prob::Extended;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};

use super::{Arithmetic, Guard, Keys, LANES, Probability, Scaled, transpose};
use crate::engine::compact;
use crate::lanes::{LN_2_PARTS, LOWEST_LOG, Lanes, exp, largest};

/// The exponent of zero: below every other, and safe to add to itself.
const NO_EXPONENT: f64 = -1e18;
/// A whole number below this becomes the low bits of a float when it is added.
const TWO_52: f64 = (1_u64 << 52) as f64;

/// `fraction × 2^exponent`. The fraction is zero or at least a half, and the exponent is whole.
#[derive(Clone, Copy)]
pub(crate) struct Wide<T> {
    fraction: T,
    exponent: T,
}

impl From<Extended> for Wide<f64> {
    fn from(value: Extended) -> Self {
        let (fraction, exponent) = value.parts();
        Self { fraction, exponent: if value.is_zero() { NO_EXPONENT } else { exponent as f64 } }
    }
}

impl<S: Simd> Wide<f64x8<S>> {
    /// From a fraction that is zero or not subnormal, which it brings between one and two.
    #[inline(always)]
    fn new(fraction: f64x8<S>, exponent: f64x8<S>) -> Self {
        let (bits, is_zero) = (fraction.to_bits(), fraction.simd_eq(0.0));
        let own = f64x8::from_bits((bits >> 52) | TWO_52.to_bits()) - (TWO_52 + 1023.0);
        Self {
            fraction: is_zero.select(fraction, f64x8::from_bits((bits & ((1 << 52) - 1)) | 1_f64.to_bits())),
            exponent: is_zero.select(f64x8::splat(fraction.simd, NO_EXPONENT), exponent + own),
        }
    }

    #[inline(always)]
    fn of(plain: f64x8<S>) -> Self {
        Self::new(plain, f64x8::splat(plain.simd, 0.0))
    }

    /// Logarithms below -1e15 count as that of zero, as they do in [`Extended`].
    #[inline(always)]
    fn from_ln(log: f64x8<S>) -> Self {
        let exponent = (log.max(-1e15) * LOG2_E).round_ties_even();
        let rest = exponent.mul_add(-LN_2_PARTS[1], exponent.mul_add(-LN_2_PARTS[0], log));
        Self::new(exp(rest, LOWEST_LOG), exponent)
    }

    /// From the form of [`compact`].
    #[inline(always)]
    fn expand(stored: f64x8<S>) -> Self {
        let (is_log, plain) = (stored.simd_lt(0.0), Self::of(stored));
        if !is_log.any_true() {
            return plain;
        }
        let tiny = Self::from_ln(stored);
        Self {
            fraction: is_log.select(tiny.fraction, plain.fraction),
            exponent: is_log.select(tiny.exponent, plain.exponent),
        }
    }

    #[inline(always)]
    fn plain(self) -> f64x8<S> {
        self.fraction * power_of_two(self.exponent.min(1023.0))
    }

    fn lane(&self, lane: usize) -> Extended {
        Extended::from_parts(self.fraction[lane], self.exponent[lane] as i64)
    }
}

/// For a whole exponent up to 1023; zero where the power would be subnormal.
#[inline(always)]
fn power_of_two<S: Simd>(exponent: f64x8<S>) -> f64x8<S> {
    f64x8::from_bits((exponent.max(-1023.0) + (TWO_52 + 1023.0)).to_bits() << 52)
}

/// About a dozen times the work of [`Scaled`], but it needs no rescaling and loses no lane.
#[derive(Clone, Copy)]
pub(crate) struct Unbounded<S>(pub S);

impl<S: Simd> Unbounded<S> {
    #[inline(always)]
    fn scaled(self) -> Scaled<S> {
        Scaled { simd: self.0, guard: Guard::Sum }
    }
}

impl<S: Simd> Arithmetic for Unbounded<S> {
    const LANES: usize = LANES;
    const IS_UNBOUNDED: bool = true;
    type Value = Wide<f64x8<S>>;
    type Weight = Wide<f64>;

    #[inline(always)]
    fn run<R>(self, f: impl FnOnce() -> R) -> R {
        self.0.vectorize(f)
    }

    #[inline(always)]
    fn zero(self) -> Self::Value {
        self.splat(Wide { fraction: 0.0, exponent: NO_EXPONENT })
    }

    #[inline(always)]
    fn splat(self, Wide { fraction, exponent }: Wide<f64>) -> Self::Value {
        Wide { fraction: f64x8::splat(self.0, fraction), exponent: f64x8::splat(self.0, exponent) }
    }

    #[inline(always)]
    fn times(self, a: Self::Value, b: Self::Value) -> Self::Value {
        Wide::new(a.fraction * b.fraction, a.exponent + b.exponent)
    }

    #[inline(always)]
    fn add_product(self, sum: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value {
        let own = a.exponent + b.exponent;
        let exponent = own.max(sum.exponent);
        let before = sum.fraction * power_of_two(sum.exponent - exponent);
        Wide { fraction: (a.fraction * b.fraction).mul_add(power_of_two(own - exponent), before), exponent }
    }

    #[inline(always)]
    fn gather(self, pair: impl Fn(usize) -> [f64; 2]) -> [Self::Value; 2] {
        let [a, b] = transpose(self.0, pair);
        [Wide::expand(a), Wide::expand(b)]
    }

    #[inline(always)]
    fn weigh(self, logs: &[Lanes], _: f64, weights: &mut [Self::Value], taken_out: &mut [f64; LANES]) {
        let top = largest(self.0, logs);
        for (weight, log) in weights.iter_mut().zip(logs) {
            *weight = Wide::from_ln(log.get(self.0) - top);
        }
        (top + f64x8::simd_from(self.0, *taken_out)).store_array(taken_out);
    }

    fn put(self, value: &mut Self::Value, lane: usize, entry: f64, _: usize) {
        let Wide { fraction, exponent } = compact::expand(entry).into();
        (value.fraction[lane], value.exponent[lane]) = (fraction, exponent);
    }

    fn take(
        self,
        row: &[Self::Value],
        lane: usize,
        places: impl Iterator<Item = (usize, usize)> + Clone,
        vector: &mut [f64],
    ) -> f64 {
        vector.fill(0.0);
        compact::normalise(places.map(|(slot, state)| (state, row[slot].lane(lane))), vector)
    }
}

impl<S: Simd> Probability for Unbounded<S> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self::Value {
        self.splat(Extended::new(value).into())
    }

    #[inline(always)]
    fn reciprocal(self, value: Self::Value) -> Self::Value {
        Wide::new(self.scaled().reciprocal(value.fraction), -value.exponent)
    }

    #[inline(always)]
    fn indicator(self, keys: &Keys, key: u32) -> Self::Value {
        Wide::of(self.scaled().indicator(keys, key))
    }

    #[inline(always)]
    fn argmax(self, values: &[Self::Value]) -> Self::Value {
        Wide::of(super::argmax(
            self.0,
            values.len(),
            #[inline(always)]
            |index| values[index].plain(),
        ))
    }

    #[inline(always)]
    fn scatter(self, [a, b]: [Self::Value; 2], pair: impl FnMut(usize, [f64; 2])) {
        self.scaled().scatter([a.plain(), b.plain()], pair);
    }

    #[inline(always)]
    fn lanes(self, value: Self::Value) -> Lanes {
        Lanes(value.plain().to_array())
    }

    fn total(self, value: Self::Value) -> Extended {
        (0..LANES).map(|lane| value.lane(lane)).sum()
    }
}
