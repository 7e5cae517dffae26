//! Counts whose variance is their mean.

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;

use super::{
    Density, Distribution, Kind, LARGEST_COUNT, Member, NO_COUNT, Parameter, SMALLEST_RATE, Values, moments,
    ratio, total,
};
use crate::lanes::{Lanes, ln_gamma};
use crate::{Error, Numbers};

pub(super) struct Poisson;

impl Density for Poisson {
    #[inline(always)]
    fn shared<S: Simd>(&self, x: Values<'_, S>) -> f64x8<S> {
        -ln_gamma(x.get(0) + 1.0)
    }

    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        x.times_log(x.get(0), constants[1]) - constants[0]
    }

    #[inline(always)]
    fn count<S: Simd>(
        &self,
        _: &[f64],
        x: Values<'_, S>,
        weight: f64x8<S>,
        sums: &mut [Lanes],
        _: &mut [Lanes],
    ) {
        sums[0].add(weight);
        sums[1].add_product(weight, x.get(0));
    }
}

impl Distribution for Poisson {
    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("mean", Kind::Rate, &[])]
    }

    fn check_values(&self, numbers: &Numbers<'_>, first: usize) -> Result<(), Error> {
        numbers.check_counts(first, LARGEST_COUNT, NO_COUNT)
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        vec![parameters[0], parameters[0].ln()]
    }

    fn statistics(&self) -> usize {
        2
    }

    /// A mean of zero is part of the model's structure.
    fn update(&self, _: usize, members: &[Member<'_>], _: &[f64]) -> Option<Vec<f64>> {
        let mean = ratio(total(members, 1), total(members, 0)).filter(|_| members[0].old[0] > 0.0)?;
        Some(vec![mean.max(SMALLEST_RATE)])
    }

    /// Half a count is added, so that a state which starts on zeros can still grow.
    fn start(&self, rows: &[&[f64]], _: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        Some(vec![moments(rows.iter().map(|row| row[0]))?.0 + 0.5 / rows.len() as f64])
    }

    fn features(&self, row: &[f64], features: &mut Vec<f64>) {
        features.push(row[0].sqrt());
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        // The library refuses a mean of zero, and one so large that the spread is lost in rounding.
        row.push(
            rand_distr::Poisson::new(parameters[0])
                .map_or(parameters[0].round(), |poisson| rng.sample(poisson)),
        );
    }
}
