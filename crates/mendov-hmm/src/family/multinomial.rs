//! Counts of several categories, given their total.

use mendov_prob::normalise;
use mendov_prob::random::{Stream, cumulative, draw};
use mendov_runtime::fearless_simd::{f64x8, prelude::*};

use super::{
    DRAWN_TRIALS, Density, Distribution, Kind, LARGEST_COUNT, Member, NO_COUNT, Parameter, SMALLEST_RATE,
    Values, ratio, total,
};
use crate::lanes::{Lanes, ln_gamma};
use crate::{Error, Numbers};

pub(super) struct Multinomial {
    pub columns: usize,
}

/// Probabilities in proportion to `counts`. Only those that were zero in `old` are zero.
pub(super) fn proportions(counts: impl Iterator<Item = f64> + Clone, old: &[f64]) -> Option<Vec<f64>> {
    let scale = ratio(1.0, counts.clone().sum())?;
    let mut shares: Vec<f64> = counts
        .zip(old)
        .map(|(count, &old)| if old > 0.0 { (count * scale).max(SMALLEST_RATE) } else { 0.0 })
        .collect();
    normalise(&mut shares);
    Some(shares)
}

/// Probabilities to start from: in proportion to `counts`, with a little for every category.
pub(super) fn smoothed(mut counts: Vec<f64>) -> Option<Vec<f64>> {
    ratio(1.0, normalise(&mut counts))?;
    Some(counts.iter().map(|share| 0.95 * share + 0.05 / counts.len() as f64).collect())
}

impl Density for Multinomial {
    fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    fn shared<S: Simd>(&self, x: Values<'_, S>) -> f64x8<S> {
        let (mut trials, mut orders) = (x.splat(0.0), x.splat(0.0));
        for column in 0..self.columns {
            trials += x.get(column);
            orders += ln_gamma(x.get(column) + 1.0);
        }
        ln_gamma(trials + 1.0) - orders
    }

    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        let mut sum = x.splat(0.0);
        for (column, &log) in constants.iter().enumerate() {
            sum += x.times_log(x.get(column), log);
        }
        sum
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
        for (column, sum) in sums[..self.columns].iter_mut().enumerate() {
            sum.add_product(weight, x.get(column));
        }
    }
}

impl Distribution for Multinomial {
    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("p", Kind::Distribution, &[self.columns])]
    }

    fn check_values(&self, numbers: &Numbers<'_>, first: usize) -> Result<(), Error> {
        (first..first + self.columns)
            .try_for_each(|column| numbers.check_counts(column, LARGEST_COUNT, NO_COUNT))
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        parameters.iter().map(|p| p.ln()).collect()
    }

    fn statistics(&self) -> usize {
        self.columns
    }

    fn update(&self, _: usize, members: &[Member<'_>], _: &[f64]) -> Option<Vec<f64>> {
        proportions((0..self.columns).map(|column| total(members, column)), members[0].old)
    }

    fn start(&self, rows: &[&[f64]], _: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        smoothed(
            (0..self.columns)
                .map(|column| rows.iter().map(|row| row[column]).filter(|count| !count.is_nan()).sum())
                .collect(),
        )
    }

    /// That of the category's number.
    fn mean(&self, parameters: &[f64]) -> f64 {
        parameters.iter().enumerate().map(|(category, p)| category as f64 * p).sum()
    }

    fn features(&self, row: &[f64], features: &mut Vec<f64>) {
        let trials: f64 = row.iter().sum();
        features.extend(row.iter().map(|count| count / trials));
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let (first, sums) = (row.len(), cumulative(parameters.to_vec()));
        row.resize(first + self.columns, 0.0);
        (0..DRAWN_TRIALS).for_each(|_| row[first + draw(&sums, rng)] += 1.0);
    }
}
