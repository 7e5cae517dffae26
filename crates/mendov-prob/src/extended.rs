//! Non-negative numbers with the precision of `f64` and no underflow.

use std::f64::consts::LN_2;
use std::ops::{Add, Mul};

/// Bits of range that one unit of `Extended::scale` stands for.
const STEP_BITS: i32 = 512;
const UP: f64 = power_of_two(STEP_BITS);
const DOWN: f64 = power_of_two(-STEP_BITS);
const LOW: f64 = power_of_two(-STEP_BITS / 2);
const HIGH: f64 = power_of_two(STEP_BITS / 2);

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// A non-negative number `value × 2^(512 × scale)`.
///
/// It costs a few predictable branches per operation, where logarithms cost an `exp`, and it
/// keeps 53 bits however small the number gets.
///
/// ```
/// use mendov_prob::Extended;
///
/// let tiny = Extended::new(1e-300) * Extended::new(1e-300);
/// assert!(((tiny + tiny).ln() - (2f64.ln() - 600.0 * 10f64.ln())).abs() < 1e-9);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Extended {
    // The order of the fields makes the derived comparison the numerical one.
    scale: i64,
    /// Zero, or in `LOW..HIGH`.
    value: f64,
}

impl Extended {
    /// Zero, whose scale is below every other but safe to add to itself.
    pub const ZERO: Self = Self { scale: i64::MIN / 4, value: 0.0 };
    /// One.
    pub const ONE: Self = Self { scale: 0, value: 1.0 };

    /// From a finite, non-negative number.
    #[inline]
    pub fn new(value: f64) -> Self {
        debug_assert!(value >= 0.0 && value.is_finite());
        Self::settle(0, value)
    }

    /// From a natural logarithm; those below -1e15 count as zero.
    pub fn from_ln(log: f64) -> Self {
        if log < -1e15 {
            return Self::ZERO;
        }
        let step = f64::from(STEP_BITS) * LN_2;
        let scale = (log / step).round();
        Self::settle(scale as i64, (log - scale * step).exp())
    }

    /// `fraction × 2^exponent`, for a finite fraction that is not negative.
    #[inline]
    pub fn from_parts(fraction: f64, exponent: i64) -> Self {
        let step = i64::from(STEP_BITS);
        let power = Self::settle(exponent.div_euclid(step), power_of_two(exponent.rem_euclid(step) as i32));
        Self::new(fraction) * power
    }

    /// The fraction, from one to two, and the exponent. Both are zero for zero.
    #[inline]
    pub fn parts(self) -> (f64, i64) {
        if self.is_zero() {
            return (0.0, 0);
        }
        let own = (self.value.to_bits() >> 52) as i32 - 1023;
        (self.value * power_of_two(-own), self.scale * i64::from(STEP_BITS) + i64::from(own))
    }

    #[inline]
    fn settle(mut scale: i64, mut value: f64) -> Self {
        if (LOW..HIGH).contains(&value) {
            return Self { scale, value };
        }
        if value == 0.0 {
            return Self::ZERO;
        }
        while value < LOW {
            (scale, value) = (scale - 1, value * UP);
        }
        while value >= HIGH && value.is_finite() {
            (scale, value) = (scale + 1, value * DOWN);
        }
        Self { scale, value }
    }

    /// Whether this is exactly zero.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.value == 0.0
    }

    /// The natural logarithm.
    pub fn ln(self) -> f64 {
        if self.is_zero() {
            f64::NEG_INFINITY
        } else {
            self.value.ln() + self.scale as f64 * f64::from(STEP_BITS) * LN_2
        }
    }

    /// The nearest `f64`, which may be zero or infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.scale {
            0 => self.value,
            -1 => self.value * DOWN,
            -2 => self.value * DOWN * DOWN,
            ..-2 => 0.0,
            1 => self.value * UP,
            2.. => self.value * UP * UP * if self.scale > 2 { UP } else { 1.0 },
        }
    }

    /// One over this number, or zero for zero.
    #[inline]
    pub fn recip(self) -> Self {
        if self.is_zero() { self } else { Self::settle(-self.scale, 1.0 / self.value) }
    }
}

impl Mul for Extended {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::settle(self.scale + other.scale, self.value * other.value)
    }
}

impl Add for Extended {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        match self.scale - other.scale {
            0 => Self::settle(self.scale, self.value + other.value),
            1 => Self::settle(self.scale, self.value + other.value * DOWN),
            -1 => Self::settle(other.scale, other.value + self.value * DOWN),
            2.. => self,
            ..-1 => other,
        }
    }
}

impl std::iter::Sum for Extended {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::log_sum_exp;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_logarithms(a in -3000.0..3000.0, gap in -500.0..500.0_f64) {
            let b: f64 = a + gap;
            let (x, y) = (Extended::from_ln(a), Extended::from_ln(b));
            prop_assert!(((x * y).ln() - (a + b)).abs() < 1e-11);
            prop_assert!(((x + y).ln() - log_sum_exp([a, b])).abs() < 1e-11);
            prop_assert!(((y * x.recip()).to_f64() / gap.exp() - 1.0).abs() < 1e-11);
            prop_assert_eq!(x < y, a < b);
            prop_assert_eq!(x * Extended::ZERO + y, y);
        }
    }
}
