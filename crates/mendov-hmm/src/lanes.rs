//! Eight numbers side by side, and the functions that densities need of them.
//!
//! Each function is good to a few units in the last place, and treats every lane alike.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use mendov_runtime::fearless_simd::{f64x8, prelude::*, u64x8};

/// A number for each of eight positions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f64; 8]);

impl Lanes {
    #[inline(always)]
    pub(crate) fn get<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::simd_from(simd, self.0)
    }

    #[inline(always)]
    pub(crate) fn set<S: Simd>(&mut self, value: f64x8<S>) {
        value.store_array(&mut self.0);
    }

    #[inline(always)]
    pub(crate) fn add<S: Simd>(&mut self, value: f64x8<S>) {
        self.set(self.get(value.simd) + value);
    }

    /// Adds `a × b`.
    #[inline(always)]
    pub(crate) fn add_product<S: Simd>(&mut self, a: f64x8<S>, b: f64x8<S>) {
        self.set(a.mul_add(b, self.get(a.simd)));
    }

    pub(crate) fn sum(&self) -> f64 {
        self.0.iter().sum()
    }
}

/// Adding this rounds to a whole number, which then stands in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// The lowest argument of [`exp`].
pub(crate) const LOWEST_LOG: f64 = -690.0;

/// Coefficients are from the highest power down.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f64x8<S>, coefficients: [f64; N]) -> f64x8<S> {
    let mut sum = f64x8::splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// eˣ for x up to 700, and zero at or below `floor`, which is at least [`LOWEST_LOG`].
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: f64x8<S>, floor: f64) -> f64x8<S> {
    /// ln 2 in two parts, of which the first has few enough bits to be multiplied exactly.
    const PARTS: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut power) = ([1.0; 13], 1);
        while power < 13 {
            terms[12 - power] = terms[13 - power] / power as f64;
            power += 1;
        }
        terms
    };
    let bounded = x.max(floor);
    let shifted = bounded.mul_add(LOG2_E, ROUNDER);
    let doublings = shifted - ROUNDER;
    let rest = doublings.mul_add(-PARTS[1], doublings.mul_add(-PARTS[0], bounded));
    let power = f64x8::from_bits(polynomial(rest, TAYLOR).to_bits() + (shifted.to_bits() << 52));
    x.simd_gt(floor).select(power, f64x8::splat(x.simd, 0.0))
}

/// The natural logarithm of a positive number that is not subnormal.
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const ODD_RECIPROCALS: [f64; 11] = {
        let (mut terms, mut index) = ([0.0; 11], 0);
        while index < 11 {
            terms[10 - index] = 2.0 / (2 * index + 1) as f64;
            index += 1;
        }
        terms
    };
    // x = m 2ᵉ with m between √½ and √2, and ln m = 2 atanh((m − 1) / (m + 1)).
    let bits: u64x8<S> = x.to_bits() + (1_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64x8::from_bits((bits >> 52) + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let mantissa = f64x8::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent.mul_add(LN_2, ratio * polynomial(ratio * ratio, ODD_RECIPROCALS))
}

/// ln Γ(x) for positive x, by Stirling's series after small arguments are raised by eight.
#[inline(always)]
pub(crate) fn ln_gamma<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const STIRLING: [f64; 7] = [
        1.0 / 156.0,
        -691.0 / 360_360.0,
        1.0 / 1188.0,
        -1.0 / 1680.0,
        1.0 / 1260.0,
        -1.0 / 360.0,
        1.0 / 12.0,
    ];
    let (is_small, one) = (x.simd_lt(8.0), f64x8::splat(x.simd, 1.0));
    // x (x + 1) … (x + 7), from the pairs that add up to 2x + 7.
    let outer = x * (x + 7.0);
    let rising = is_small.select(outer * (outer + 6.0) * ((outer + 10.0) * (outer + 12.0)), one);
    let raised = is_small.select(x + 8.0, x);
    let inverse = one / raised;
    let series = inverse.mul_add(polynomial(inverse * inverse, STIRLING), 0.5 * TAU.ln());
    (raised - 0.5).mul_add(ln(raised), series - raised) - ln(rising)
}

/// Each lane's largest value, or zero where all are minus infinity.
#[inline(always)]
pub(crate) fn largest<S: Simd>(simd: S, logs: &[Lanes]) -> f64x8<S> {
    let mut top = f64x8::splat(simd, f64::NEG_INFINITY);
    for log in logs {
        top = top.max(log.get(simd));
    }
    top.simd_gt(f64::NEG_INFINITY).select(top, f64x8::splat(simd, 0.0))
}

#[cfg(test)]
mod tests {
    use mendov_runtime::{Isa, dispatch};

    use super::*;

    #[test]
    fn functions_agree_with_the_scalar_ones() {
        let close = |found: f64, expected: f64, absolute: f64| {
            assert!(
                (found - expected).abs() <= 2e-15 * expected.abs() + absolute,
                "{found} is not {expected}"
            )
        };
        for (isa, step) in
            Isa::available().into_iter().flat_map(|isa| (-2000..2000).map(move |step| (isa, step)))
        {
            let (log, x) = (f64::from(step) * 0.337, (f64::from(step) * 0.0113).exp());
            dispatch!(isa, simd => {
                close(exp(f64x8::splat(simd, log), LOWEST_LOG)[0], log.exp(), 0.0);
                close(ln(f64x8::splat(simd, x))[0], x.ln(), 0.0);
                close(ln_gamma(f64x8::splat(simd, x))[0], statrs::function::gamma::ln_gamma(x), 1e-13);
                assert_eq!(exp(f64x8::splat(simd, f64::NEG_INFINITY), LOWEST_LOG)[0], 0.0);
            });
        }
    }
}
