//! Student's t: a Gaussian whose precision is drawn afresh at each position, so outliers count less.

use std::f64::consts::PI;

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;
use statrs::function::gamma::ln_gamma;

use super::gaussian::Deviations;
use super::{Density, Distribution, Kind, Member, Parameter, Values, moments, newton, total};
use crate::lanes::{Lanes, ln};

/// Estimates of the degrees of freedom stay between these. At the second, it is all but Gaussian.
const FREEDOM: [f64; 2] = [1.0, 1000.0];

pub(super) struct StudentT;

/// From the squared distance in scales, and the degrees of freedom with the log density at the mean.
#[inline(always)]
fn log_density<S: Simd>(square: f64x8<S>, constants: &[f64]) -> f64x8<S> {
    let (df, peak) = (constants[0], constants[1]);
    ln(square.mul_add(1.0 / df, 1.0)).mul_add(-0.5 * (df + 1.0), peak)
}

#[inline(always)]
fn square<S: Simd>(constants: &[f64], x: Values<'_, S>) -> f64x8<S> {
    let z = (x.get(0) - constants[0]) * constants[1];
    (z * z).min(1e290)
}

impl Density for StudentT {
    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        log_density(square(constants, x), &constants[2..])
    }

    #[inline(always)]
    fn count<S: Simd>(
        &self,
        constants: &[f64],
        x: Values<'_, S>,
        weight: f64x8<S>,
        sums: &mut [Lanes],
        _: &mut [Lanes],
    ) {
        let (square, deviation, df) = (square(constants, x), x.get(0) - constants[0], constants[2]);
        let precise = weight * (df + 1.0) / (square + df);
        sums[0].add(weight);
        sums[1].add(precise);
        sums[2].add(precise * deviation);
        sums[3].add_product(precise * deviation, deviation);
        let logs = [
            log_density(square, &constants[2..]),
            log_density(square, &constants[4..]),
            log_density(square, &constants[6..]),
        ];
        newton::count(logs, weight, &mut sums[4..]);
    }
}

impl Distribution for StudentT {
    fn parameters(&self) -> Vec<Parameter> {
        [("mean", Kind::Location), ("scale", Kind::Scale), ("df", Kind::Shape)]
            .map(|(name, kind)| Parameter::new(name, kind, &[]))
            .into()
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        let (scale, [above, below]) = (parameters[1], newton::probes(parameters[2]));
        let with_peak = |df: f64| {
            [df, ln_gamma(0.5 * (df + 1.0)) - ln_gamma(0.5 * df) - 0.5 * (df * PI).ln() - scale.ln()]
        };
        [[parameters[0], 1.0 / scale], with_peak(parameters[2]), with_peak(above), with_peak(below)].concat()
    }

    fn statistics(&self) -> usize {
        6
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>> {
        let deviations = members.iter().map(|&Member { statistics: sums, old, new }| Deviations {
            sums: [sums[1], sums[2], sums[3]],
            old: old[0],
            new: new[0],
            scale: new[1],
        });
        Some(vec![match parameter {
            0 => Deviations::mean(deviations)?,
            1 => Deviations::scale(deviations, total(members, 0), floors[0])?,
            _ => (members[0].old[2] * newton::factor(members, 4)).clamp(FREEDOM[0], FREEDOM[1]),
        }])
    }

    fn start(&self, rows: &[&[f64]], floors: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        let (mean, variance) = moments(rows.iter().map(|row| row[0]))?;
        Some(vec![mean, (0.8 * variance.sqrt()).max(2.0 * floors[0]), 6.0])
    }

    fn is_narrower(&self, parameters: &[f64], floors: &[f64]) -> bool {
        parameters[1] < floors[0]
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let standard = rand_distr::StudentT::new(parameters[2]).expect("parameters are checked");
        row.push(parameters[0] + parameters[1] * rng.sample(standard));
    }
}
