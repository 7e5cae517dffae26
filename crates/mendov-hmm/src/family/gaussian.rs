//! Independent Gaussian columns.

use std::f64::consts::TAU;

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;
use rand_distr::StandardNormal;

use super::{Density, Distribution, Kind, Member, Parameter, Values, moments, ratio, total};
use crate::Lanes;

pub(super) struct Gaussian {
    pub columns: usize,
}

impl Density for Gaussian {
    const TAKES_GAPS: bool = true;

    fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, _: &mut [Lanes]) -> f64x8<S> {
        let mut sum = x.splat(0.0);
        for (column, &[mean, factor, peak]) in constants.as_chunks().0.iter().enumerate() {
            let z = (x.get(column) - mean) * factor;
            let log = (-z).mul_add(z, peak);
            sum += match x.present {
                Some(present) => present[column].get(x.simd).simd_gt(0.0).select(log, x.splat(0.0)),
                None => log,
            };
        }
        sum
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
        for (column, (&[mean, _, _], [count, first, second])) in
            constants.as_chunks().0.iter().zip(sums.as_chunks_mut().0).enumerate()
        {
            let weight = match x.present {
                Some(present) => weight * present[column].get(x.simd),
                None => weight,
            };
            let deviation = x.get(column) - mean;
            count.add(weight);
            first.add(weight * deviation);
            second.add_product(weight * deviation, deviation);
        }
    }
}

impl Distribution for Gaussian {
    fn parameters(&self) -> Vec<Parameter> {
        vec![
            Parameter::new("mean", Kind::Location, &[self.columns]),
            Parameter::new("sd", Kind::Scale, &[self.columns]),
        ]
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        let (means, sds) = parameters.split_at(self.columns);
        means
            .iter()
            .zip(sds)
            .flat_map(|(&mean, sd)| [mean, 0.5_f64.sqrt() / sd, -sd.ln() - 0.5 * TAU.ln()])
            .collect()
    }

    fn statistics(&self) -> usize {
        3 * self.columns
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>> {
        let estimate = |column: usize| {
            let sums = |member: &Member<'_>| Deviations {
                sums: member.statistics.as_chunks().0[column],
                old: member.old[column],
                new: member.new[column],
                scale: member.new[self.columns + column],
            };
            let estimate = match parameter {
                0 => Deviations::mean(members.iter().map(sums)),
                _ => Deviations::scale(members.iter().map(sums), total(members, 3 * column), floors[column]),
            };
            estimate.unwrap_or(members[0].new[parameter * self.columns + column])
        };
        Some((0..self.columns).map(estimate).collect())
    }

    fn start(&self, rows: &[&[f64]], floors: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        let all: Vec<_> = (0..self.columns)
            .map(|column| moments(rows.iter().map(|row| row[column])))
            .collect::<Option<_>>()?;
        let sds = all.iter().zip(floors).map(|((_, variance), floor)| variance.sqrt().max(2.0 * floor));
        Some(all.iter().map(|&(mean, _)| mean).chain(sds).collect())
    }

    fn is_narrower(&self, parameters: &[f64], floors: &[f64]) -> bool {
        parameters[self.columns..].iter().zip(floors).any(|(sd, floor)| sd < floor)
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let (means, sds) = parameters.split_at(self.columns);
        row.extend(means.iter().zip(sds).map(|(mean, sd)| mean + sd * rng.sample::<f64, _>(StandardNormal)));
    }
}

/// One state's weighted deviations from its `old` mean.
pub(super) struct Deviations {
    /// Of the weights, the deviations and their squares.
    pub sums: [f64; 3],
    pub old: f64,
    pub new: f64,
    pub scale: f64,
}

impl Deviations {
    /// The mean that states share. Each counts by its precision.
    pub fn mean(mut states: impl Iterator<Item = Self> + Clone) -> Option<f64> {
        let (all, first, mut weights, mut shifts) = (states.clone(), states.next()?, 0.0, 0.0);
        for Self { sums: [weight, sum, _], old, scale, .. } in all {
            let precision = (first.scale / scale).powi(2);
            weights += precision * weight;
            shifts += precision * (sum + weight * (old - first.old));
        }
        Some(first.old + ratio(shifts, weights)?)
    }

    /// The scale that states share, about their new means.
    pub fn scale(states: impl Iterator<Item = Self>, count: f64, floor: f64) -> Option<f64> {
        let squares = |Self { sums: [weight, sum, squares], old, new, .. }| {
            squares - (new - old) * (2.0 * sum - weight * (new - old))
        };
        Some(ratio(states.map(squares).sum(), count)?.max(0.0).sqrt().max(floor))
    }
}
