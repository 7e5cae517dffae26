//! Gaussian columns with a full covariance matrix.
//!
//! A missing value is replaced by its mean given the others in its row. The density there, over that
//! of the missing values at their conditional mean, is the density of the values that are present.

use std::f64::consts::TAU;

use mendov_prob::random::Stream;
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;
use rand_distr::StandardNormal;

use super::covariance::{Inverted, cholesky, shifted};
use super::{Density, Distribution, Kind, Member, Parameter, Values, moments, ratio, total};
use crate::Lanes;

pub(super) struct Multivariate {
    pub columns: usize,
}

impl Multivariate {
    /// The mean, the whitening matrix, the precision matrix, and the log density at the mean.
    #[inline(always)]
    fn split<'a>(&self, constants: &'a [f64]) -> (&'a [f64], &'a [f64], &'a [f64], f64) {
        let (mean, rest) = constants.split_at(self.columns);
        let (whitening, rest) = rest.split_at(self.columns * self.columns);
        (mean, whitening, &rest[..rest.len() - 1], rest[rest.len() - 1])
    }

    #[inline(always)]
    fn centre<S: Simd>(mean: &[f64], x: Values<'_, S>, deviations: &mut [Lanes]) {
        for (column, (deviation, &mean)) in deviations.iter_mut().zip(mean).enumerate() {
            deviation.set(x.get(column) - mean);
        }
    }

    /// Fills in the missing deviations. `visit` gets each lane with some, their columns, and their
    /// inverted precision. Returns one for the lanes that have any value at all.
    fn impute(
        precision: &[f64],
        present: &[Lanes],
        deviations: &mut [Lanes],
        mut visit: impl FnMut(usize, &[usize], &Inverted),
    ) -> Lanes {
        let size = present.len();
        Lanes(std::array::from_fn(|lane| {
            let missing: Vec<usize> = (0..size).filter(|&column| present[column].0[lane] == 0.0).collect();
            missing.iter().for_each(|&column| deviations[column].0[lane] = 0.0);
            if missing.is_empty() || missing.len() == size {
                return f64::from(missing.is_empty());
            }
            let block: Vec<f64> =
                missing.iter().flat_map(|i| missing.iter().map(move |j| precision[i * size + j])).collect();
            let Some(inverted) = Inverted::of(&block) else { return 0.0 };
            let pull = |&i: &usize| (0..size).map(|j| precision[i * size + j] * deviations[j].0[lane]).sum();
            let pulls: Vec<f64> = missing.iter().map(pull).collect();
            for (&column, row) in missing.iter().zip(inverted.inverse.chunks_exact(missing.len())) {
                deviations[column].0[lane] = -dot(row, &pulls);
            }
            visit(lane, &missing, &inverted);
            1.0
        }))
    }

    /// The place of a cell of the lower triangle among the statistics.
    #[inline(always)]
    fn cell(&self, i: usize, j: usize) -> usize {
        1 + self.columns + i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
    }

    fn pooled_mean(&self, members: &[Member<'_>]) -> Option<Vec<f64>> {
        let (size, origin) = (self.columns, &members[0].old[..self.columns]);
        let (mut precision, mut pull) = (vec![0.0; size * size], vec![0.0; size]);
        ratio(1.0, total(members, 0))?;
        for member in members {
            let (own, share) = (Inverted::of(&member.new[size..])?.inverse, 1.0 / total(members, 0));
            let sum =
                |i: usize| member.statistics[1 + i] + member.statistics[0] * (member.old[i] - origin[i]);
            let sums: Vec<f64> = (0..size).map(sum).collect();
            precision
                .iter_mut()
                .zip(&own)
                .for_each(|(total, own)| *total += share * member.statistics[0] * own);
            pull.iter_mut()
                .zip(own.chunks_exact(size))
                .for_each(|(total, row)| *total += share * dot(row, &sums));
        }
        let inverse = Inverted::of(&precision)?.inverse;
        Some(inverse.chunks_exact(size).zip(origin).map(|(row, origin)| origin + dot(row, &pull)).collect())
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The covariance, raised by the floors if it is below them in some direction.
fn floored(covariance: Vec<f64>, floors: &[f64]) -> Option<Vec<f64>> {
    let is_wide = cholesky(&shifted(&covariance, -1.0, floors)).is_some();
    Some(if is_wide { covariance } else { shifted(&covariance, 1.0, floors) })
        .filter(|matrix| cholesky(matrix).is_some())
}

impl Density for Multivariate {
    const TAKES_GAPS: bool = true;

    fn columns(&self) -> usize {
        self.columns
    }

    fn scratch(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, deviations: &mut [Lanes]) -> f64x8<S> {
        if let (&[mean, whitening, _, peak], None) = (constants, x.present) {
            // With one column, the loops below would cost more than their arithmetic.
            let z = (x.get(0) - mean) * whitening;
            return (z * z).mul_add(-0.5, peak);
        }
        let ((mean, whitening, precision, peak), size) = (self.split(constants), self.columns);
        Self::centre(mean, x, deviations);
        let mut peaks = x.splat(peak);
        if let Some(present) = x.present {
            let mut conditional = Lanes::default();
            let has_any = Self::impute(precision, present, deviations, |lane, missing, inverted| {
                conditional.0[lane] = 0.5 * (inverted.log_determinant - missing.len() as f64 * TAU.ln());
            });
            peaks = (peaks - conditional.get(x.simd)) * has_any.get(x.simd);
        }
        let mut squares = x.splat(0.0);
        for i in 0..size {
            let mut z = x.splat(0.0);
            for (deviation, &factor) in deviations.iter().zip(&whitening[i * size..][..=i]) {
                z = deviation.get(x.simd).mul_add(factor, z);
            }
            squares = z.mul_add(z, squares);
        }
        squares.mul_add(-0.5, peaks)
    }

    #[inline(always)]
    fn count<S: Simd>(
        &self,
        constants: &[f64],
        x: Values<'_, S>,
        mut weight: f64x8<S>,
        sums: &mut [Lanes],
        deviations: &mut [Lanes],
    ) {
        let (mean, _, precision, _) = self.split(constants);
        Self::centre(mean, x, deviations);
        if let Some(present) = x.present {
            let weights = weight.to_array();
            let has_any = Self::impute(precision, present, deviations, |lane, missing, inverted| {
                for (row, &i) in inverted.inverse.chunks_exact(missing.len()).zip(missing) {
                    for (covariance, &j) in row.iter().zip(missing).filter(|&(_, &j)| j <= i) {
                        sums[self.cell(i, j)].0[lane] += weights[lane] * covariance;
                    }
                }
            });
            weight *= has_any.get(x.simd);
        }
        sums[0].add(weight);
        for i in 0..self.columns {
            let weighted = weight * deviations[i].get(x.simd);
            sums[1 + i].add(weighted);
            for (sum, deviation) in sums[self.cell(i, 0)..][..=i].iter_mut().zip(&*deviations) {
                sum.add_product(weighted, deviation.get(x.simd));
            }
        }
    }
}

impl Distribution for Multivariate {
    fn parameters(&self) -> Vec<Parameter> {
        let size = self.columns;
        vec![
            Parameter::new("mean", Kind::Location, &[size]),
            Parameter::new("covariance", Kind::Covariance, &[size, size]),
        ]
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        let (mean, covariance) = parameters.split_at(self.columns);
        let Inverted { whitening, inverse, log_determinant } =
            Inverted::of(covariance).expect("parameters are checked");
        [mean, &whitening, &inverse, &[-0.5 * (log_determinant + self.columns as f64 * TAU.ln())]].concat()
    }

    fn statistics(&self) -> usize {
        self.cell(self.columns, 0)
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>> {
        if parameter == 0 {
            return self.pooled_mean(members);
        }
        let entry = |cell: usize| {
            let (row, column) = (cell / self.columns, cell % self.columns);
            let (i, j) = (row.max(column), row.min(column));
            let about_new_mean = |Member { statistics: sums, old, new }: &Member<'_>| {
                let (a, b) = (new[i] - old[i], new[j] - old[j]);
                sums[self.cell(i, j)] - a * sums[1 + j] - b * sums[1 + i] + sums[0] * a * b
            };
            ratio(members.iter().map(about_new_mean).sum(), total(members, 0))
        };
        floored((0..self.columns * self.columns).map(entry).collect::<Option<_>>()?, floors)
    }

    fn start(&self, rows: &[&[f64]], floors: &[f64], _: &mut Stream) -> Option<Vec<f64>> {
        let size = self.columns;
        let all: Vec<_> =
            (0..size).map(|column| moments(rows.iter().map(|row| row[column]))).collect::<Option<_>>()?;
        let entry = |cell: usize| {
            let (i, j) = (cell / size, cell % size);
            let products = rows.iter().map(|row| (row[i] - all[i].0) * (row[j] - all[j].0));
            // Weakened correlations keep the matrix of a few rows positive definite.
            if i == j {
                all[i].1.max(4.0 * floors[i].powi(2))
            } else {
                0.9 * products.filter(|p| !p.is_nan()).sum::<f64>() / rows.len() as f64
            }
        };
        Some(all.iter().map(|&(mean, _)| mean).chain((0..size * size).map(entry)).collect())
    }

    fn is_narrower(&self, parameters: &[f64], floors: &[f64]) -> bool {
        cholesky(&shifted(&parameters[self.columns..], -1.0, floors)).is_none()
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let (mean, covariance) = parameters.split_at(self.columns);
        let normals: Vec<f64> = rng.sample_iter(StandardNormal).take(self.columns).collect();
        let lower = cholesky(covariance).expect("parameters are checked");
        row.extend(
            mean.iter()
                .zip(lower.chunks_exact(self.columns))
                .map(|(mean, factors)| mean + dot(factors, &normals)),
        );
    }
}
