//! One of several categories, as its number: a multinomial with a single trial.

use mendov_prob::random::{Stream, cumulative, draw};
use mendov_runtime::fearless_simd::{f64x8, prelude::*};

use super::multinomial::{Multinomial, smoothed};
use super::{Density, Distribution, Member, Parameter, Values};
use crate::{Error, Lanes, Numbers};

/// Categories beyond this many share features.
const MOST_FEATURES: usize = 32;

pub(super) struct Categorical {
    pub categories: usize,
}

impl Categorical {
    fn as_counts(&self) -> Multinomial {
        Multinomial { columns: self.categories }
    }
}

impl Density for Categorical {
    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        f64x8::simd_from(x.simd, x.get(0).to_array().map(|code| constants[code as usize]))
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
        for (lane, (code, weight)) in x.get(0).to_array().into_iter().zip(weight.to_array()).enumerate() {
            sums[code as usize].0[lane] += weight;
        }
    }
}

impl Distribution for Categorical {
    fn parameters(&self) -> Vec<Parameter> {
        self.as_counts().parameters()
    }

    fn check_values(&self, numbers: &Numbers<'_>, first: usize) -> Result<(), Error> {
        let last = self.categories - 1;
        numbers.check_counts(
            first,
            last as f64,
            &format!("is no category; this track takes the codes 0 to {last}"),
        )
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        self.as_counts().constants(parameters)
    }

    fn statistics(&self) -> usize {
        self.categories
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>> {
        self.as_counts().update(parameter, members, floors)
    }

    fn start(&self, rows: &[&[f64]], _: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        let mut counts = vec![0.0; self.categories];
        rows.iter().filter(|row| !row[0].is_nan()).for_each(|row| counts[row[0] as usize] += 1.0);
        smoothed(counts)
    }

    fn mean(&self, parameters: &[f64]) -> f64 {
        self.as_counts().mean(parameters)
    }

    fn features(&self, row: &[f64], features: &mut Vec<f64>) {
        let is_own = |feature: usize| {
            if row[0].is_nan() { f64::NAN } else { f64::from(row[0] as usize % MOST_FEATURES == feature) }
        };
        features.extend((0..self.categories.min(MOST_FEATURES)).map(is_own));
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        row.push(draw(&cumulative(parameters.to_vec()), rng) as f64);
    }
}
