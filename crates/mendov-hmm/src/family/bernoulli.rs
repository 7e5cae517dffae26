//! Zeros and ones.

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;

use super::poisson::Poisson;
use super::{Density, Distribution, Kind, Member, Parameter, SMALLEST_RATE, Values, moments, ratio, total};
use crate::{Error, Lanes, Numbers};

pub(super) struct Bernoulli;

impl Density for Bernoulli {
    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        x.get(0).simd_gt(0.0).select(x.splat(constants[1]), x.splat(constants[0]))
    }

    #[inline(always)]
    fn count<S: Simd>(
        &self,
        constants: &[f64],
        x: Values<'_, S>,
        weight: f64x8<S>,
        sums: &mut [Lanes],
        scratch: &mut [Lanes],
    ) {
        Poisson.count(constants, x, weight, sums, scratch);
    }
}

impl Distribution for Bernoulli {
    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("p", Kind::Probability, &[])]
    }

    fn check_values(&self, numbers: &Numbers<'_>, first: usize) -> Result<(), Error> {
        numbers.check_counts(first, 1.0, "is neither 0 nor 1, which are all that a bernoulli track takes")
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        vec![(-parameters[0]).ln_1p(), parameters[0].ln()]
    }

    fn statistics(&self) -> usize {
        2
    }

    /// A certainty is part of the model's structure.
    fn update(&self, _: usize, members: &[Member<'_>], _: &[f64]) -> Option<Vec<f64>> {
        let p = ratio(total(members, 1), total(members, 0)).filter(|_| members[0].old[0].fract() > 0.0)?;
        Some(vec![p.clamp(SMALLEST_RATE, 1.0 - SMALLEST_RATE)])
    }

    fn start(&self, rows: &[&[f64]], _: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        Some(vec![0.01 + 0.98 * moments(rows.iter().map(|row| row[0]))?.0])
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        row.push(f64::from(rng.random_bool(parameters[0])));
    }
}
