//! Successes out of a known number of trials, whose chance varies from one position to the next.

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;
use statrs::function::beta::ln_beta;

use super::{
    DRAWN_TRIALS, Density, Distribution, Kind, LARGEST_COUNT, Member, NO_COUNT, Parameter, Values, moments,
    newton,
};
use crate::lanes::{Lanes, ln_gamma};
use crate::{Error, Numbers};

/// Estimates stay between these. At the highest concentration, it is all but binomial.
const MEANS: [f64; 2] = [1e-8, 1.0 - 1e-8];
const CONCENTRATIONS: [f64; 2] = [1e-3, 1e5];

pub(super) struct BetaBinomial;

/// From α, β and ln B(α, β).
#[inline(always)]
fn log_density<S: Simd>(constants: &[f64], x: Values<'_, S>) -> f64x8<S> {
    let (successes, failures) = (x.get(0) + constants[0], x.get(1) - x.get(0) + constants[1]);
    ln_gamma(successes) + ln_gamma(failures) - ln_gamma(successes + failures) - constants[2]
}

fn odds(mean: f64) -> f64 {
    mean / (1.0 - mean)
}

impl Density for BetaBinomial {
    fn columns(&self) -> usize {
        2
    }

    #[inline(always)]
    fn shared<S: Simd>(&self, x: Values<'_, S>) -> f64x8<S> {
        ln_gamma(x.get(1) + 1.0) - ln_gamma(x.get(0) + 1.0) - ln_gamma(x.get(1) - x.get(0) + 1.0)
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
        _: &mut [Lanes],
    ) {
        let (here, weight) = (log_density(constants, x), x.get(1).simd_gt(0.0).select(weight, x.splat(0.0)));
        for (probes, sums) in constants[3..].chunks_exact(6).zip(sums.chunks_exact_mut(2)) {
            newton::count([here, log_density(probes, x), log_density(&probes[3..], x)], weight, sums);
        }
    }
}

impl Distribution for BetaBinomial {
    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("mean", Kind::Proportion, &[]), Parameter::new("concentration", Kind::Shape, &[])]
    }

    fn check_values(&self, numbers: &Numbers<'_>, first: usize) -> Result<(), Error> {
        (first..first + 2).try_for_each(|column| numbers.check_counts(column, LARGEST_COUNT, NO_COUNT))?;
        let problem = "is more than the trials; give the column of successes before that of trials";
        numbers
            .all_rows()
            .position(|row| row[first] > row[first + 1])
            .map_or(Ok(()), |row| Err(numbers.refuse(row, first, problem)))
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        let of = |odds: f64, concentration: f64| {
            let (alpha, beta) = (concentration * odds / (1.0 + odds), concentration / (1.0 + odds));
            [alpha, beta, ln_beta(alpha, beta)]
        };
        let (odds, concentration) = (odds(parameters[0]), parameters[1]);
        let probes = [
            newton::probes(odds).map(|odds| of(odds, concentration)),
            newton::probes(concentration).map(|probe| of(odds, probe)),
        ];
        [&of(odds, concentration), probes.as_flattened().as_flattened()].concat()
    }

    fn statistics(&self) -> usize {
        4
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], _: &[f64]) -> Option<Vec<f64>> {
        let (old, factor) = (members[0].old[parameter], newton::factor(members, 2 * parameter));
        Some(vec![match parameter {
            0 => (1.0 / (1.0 + 1.0 / (odds(old) * factor))).clamp(MEANS[0], MEANS[1]),
            _ => (old * factor).clamp(CONCENTRATIONS[0], CONCENTRATIONS[1]),
        }])
    }

    fn start(&self, rows: &[&[f64]], _: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        Some(vec![0.01 + 0.98 * moments(rows.iter().map(|row| row[0] / row[1]))?.0, 10.0])
    }

    fn features(&self, row: &[f64], features: &mut Vec<f64>) {
        features.push(row[0] / row[1]);
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let constants = self.constants(parameters);
        let chance =
            rng.sample(rand_distr::Beta::new(constants[0], constants[1]).expect("parameters are checked"));
        row.extend([
            (0..DRAWN_TRIALS).filter(|_| rng.random::<f64>() < chance).count() as f64,
            DRAWN_TRIALS as f64,
        ]);
    }
}
