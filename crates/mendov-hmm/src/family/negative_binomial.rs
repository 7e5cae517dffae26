//! Counts that vary more than Poisson ones, as read depths do.

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;

use super::poisson::Poisson;
use super::{Density, Distribution, Kind, Member, Parameter, Values, moments, newton};
use crate::lanes::{Lanes, ln_gamma};
use crate::{Error, Numbers};

/// Estimates of the size stay between these. At the second, it is all but Poisson.
const SIZES: [f64; 2] = [1e-4, 1e6];

pub(super) struct NegativeBinomial;

/// From the size, the log chance of one more, and the terms that the count has no part in.
#[inline(always)]
fn log_density<S: Simd>(constants: &[f64], x: Values<'_, S>) -> f64x8<S> {
    ln_gamma(x.get(0) + constants[0]) + x.get(0).mul_add(constants[1], constants[2])
}

impl Density for NegativeBinomial {
    #[inline(always)]
    fn shared<S: Simd>(&self, x: Values<'_, S>) -> f64x8<S> {
        Poisson.shared(x)
    }

    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        log_density(constants, x)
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
        let logs =
            [log_density(constants, x), log_density(&constants[3..], x), log_density(&constants[6..], x)];
        newton::count(logs, weight, &mut sums[2..]);
    }
}

impl Distribution for NegativeBinomial {
    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("mean", Kind::PositiveRate, &[]), Parameter::new("size", Kind::Shape, &[])]
    }

    fn check_values(&self, numbers: &Numbers<'_>, first: usize) -> Result<(), Error> {
        Poisson.check_values(numbers, first)
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        let (mean, [above, below]) = (parameters[0], newton::probes(parameters[1]));
        let of_size = |size: f64| {
            [
                size,
                -(size / mean).ln_1p(),
                -size * (mean / size).ln_1p() - statrs::function::gamma::ln_gamma(size),
            ]
        };
        [parameters[1], above, below].map(of_size).concat()
    }

    fn statistics(&self) -> usize {
        4
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>> {
        if parameter == 1 {
            return Some(vec![(members[0].old[1] * newton::factor(members, 2)).clamp(SIZES[0], SIZES[1])]);
        }
        // States that share a mean count by their precision.
        let weighted = |statistic: usize| {
            members.iter().map(|own| own.statistics[statistic] / (1.0 + own.old[0] / own.old[1])).sum()
        };
        Poisson.update(0, &[Member { statistics: &[weighted(0), weighted(1)], ..members[0] }], floors)
    }

    fn start(&self, rows: &[&[f64]], floors: &[f64], rng: &mut Stream) -> Option<Vec<f64>> {
        let (mean, (_, variance)) =
            (Poisson.start(rows, floors, rng)?[0], moments(rows.iter().map(|row| row[0]))?);
        Some(vec![mean, (mean * mean / (variance - mean).max(1e-100)).clamp(0.1, 20.0)])
    }

    fn features(&self, row: &[f64], features: &mut Vec<f64>) {
        features.push(row[0].ln_1p());
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let rate = rand_distr::Gamma::new(parameters[1], parameters[0] / parameters[1])
            .expect("parameters are checked");
        Poisson.draw(&[rng.sample(rate)], rng, row);
    }
}
