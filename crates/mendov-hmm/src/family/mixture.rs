//! A weighted sum of densities of one family.

use std::ops::Range;

use mendov_prob::random::{Stream, cumulative, draw};
use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use rand::Rng;

use super::parameter::placed;
use super::{Density, Distribution, Kind, Member, Parameter, Values, multinomial, total};
use crate::lanes::{LOWEST_LOG, Lanes, exp, largest, ln};

pub(super) struct Mixture<D> {
    inner: D,
    components: usize,
    /// Of one component's parameters among its own.
    ranges: Vec<Range<usize>>,
}

impl<D: Density> Mixture<D> {
    pub fn new(inner: D, components: usize) -> Self {
        let ranges = placed(inner.parameters()).into_iter().map(|(_, range)| range).collect();
        Self { inner, components, ranges }
    }

    /// One component's parameters, as its family holds them.
    fn component(&self, parameters: &[f64], index: usize) -> Vec<f64> {
        let own = |range: &Range<usize>| {
            &parameters[(1 + range.start) * self.components + index * range.len()..][..range.len()]
        };
        self.ranges.iter().flat_map(own).copied().collect()
    }

    /// Leaves each component's density over the largest in `shares`. Returns the logarithm of that
    /// largest, and the sum of the shares.
    #[inline(always)]
    fn shares<S: Simd>(
        &self,
        constants: &[f64],
        x: Values<'_, S>,
        shares: &mut [Lanes],
        scratch: &mut [Lanes],
    ) -> [f64x8<S>; 2] {
        for (share, own) in shares.iter_mut().zip(constants.chunks_exact(constants.len() / self.components)) {
            share.set(self.inner.log(&own[1..], x, scratch) + own[0]);
        }
        let (top, mut sum) = (largest(x.simd, shares), x.splat(0.0));
        for share in shares {
            share.set(exp(share.get(x.simd) - top, LOWEST_LOG));
            sum += share.get(x.simd);
        }
        [top, sum]
    }
}

impl<D: Density> Density for Mixture<D> {
    const TAKES_GAPS: bool = D::TAKES_GAPS;

    fn columns(&self) -> usize {
        self.inner.columns()
    }

    fn scratch(&self) -> usize {
        self.components + self.inner.scratch()
    }

    #[inline(always)]
    fn shared<S: Simd>(&self, x: Values<'_, S>) -> f64x8<S> {
        self.inner.shared(x)
    }

    #[inline(always)]
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, scratch: &mut [Lanes]) -> f64x8<S> {
        let (shares, scratch) = scratch.split_at_mut(self.components);
        let [top, sum] = self.shares(constants, x, shares, scratch);
        sum.simd_gt(0.0).select(top + ln(sum), x.splat(f64::NEG_INFINITY))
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
        let (shares, scratch) = scratch.split_at_mut(self.components);
        let [_, sum] = self.shares(constants, x, shares, scratch);
        let (scale, each) = (weight / sum.max(1.0), 1 + self.inner.statistics());
        for (index, (share, own)) in
            shares.iter().zip(constants.chunks_exact(constants.len() / self.components)).enumerate()
        {
            let (weight, sums) = (share.get(x.simd) * scale, &mut sums[index * each..][..each]);
            sums[0].add(weight);
            self.inner.count(&own[1..], x, weight, &mut sums[1..], scratch);
        }
    }
}

impl<D: Density> Distribution for Mixture<D> {
    fn parameters(&self) -> Vec<Parameter> {
        let of_all =
            |own: Parameter| Parameter { shape: [&[self.components], &own.shape[..]].concat(), ..own };
        let weights = Parameter::new("weight", Kind::Distribution, &[self.components]);
        std::iter::once(weights).chain(self.inner.parameters().into_iter().map(of_all)).collect()
    }

    fn constants(&self, parameters: &[f64]) -> Vec<f64> {
        let own = |index: usize| {
            [vec![parameters[index].ln()], self.inner.constants(&self.component(parameters, index))].concat()
        };
        (0..self.components).flat_map(own).collect()
    }

    fn statistics(&self) -> usize {
        self.components * (1 + self.inner.statistics())
    }

    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>> {
        let each = 1 + self.inner.statistics();
        let Some(parameter) = parameter.checked_sub(1) else {
            let counts = (0..self.components).map(|index| total(members, index * each));
            return multinomial::proportions(counts, members[0].old);
        };
        let estimate = |index: usize| {
            let parameters: Vec<_> = members
                .iter()
                .map(|member| [member.old, member.new].map(|all| self.component(all, index)))
                .collect();
            let own: Vec<_> = members
                .iter()
                .zip(&parameters)
                .map(|(member, [old, new])| Member {
                    statistics: &member.statistics[index * each + 1..],
                    old,
                    new,
                })
                .collect();
            self.inner
                .update(parameter, &own, floors)
                .unwrap_or_else(|| own[0].new[self.ranges[parameter].clone()].to_vec())
        };
        Some((0..self.components).flat_map(estimate).collect())
    }

    /// The components share the rows out along one column.
    fn start(&self, rows: &[&[f64]], floors: &[f64], rng: &mut Stream) -> Option<Vec<f64>> {
        let (whole, column, mut rows) =
            (self.inner.start(rows, floors, rng)?, rng.random_range(0..self.columns()), rows.to_vec());
        rows.sort_by(|a, b| a[column].total_cmp(&b[column]));
        let part = |index: usize| {
            &rows[index * rows.len() / self.components..(index + 1) * rows.len() / self.components]
        };
        let parts: Vec<_> = (0..self.components)
            .map(|index| self.inner.start(part(index), floors, rng).unwrap_or_else(|| whole.clone()))
            .collect();
        let mut parameters = vec![1.0 / self.components as f64; self.components];
        self.ranges
            .iter()
            .for_each(|range| parameters.extend(parts.iter().flat_map(|part| &part[range.clone()])));
        Some(parameters)
    }

    fn is_narrower(&self, parameters: &[f64], floors: &[f64]) -> bool {
        (0..self.components).any(|index| self.inner.is_narrower(&self.component(parameters, index), floors))
    }

    fn mean(&self, parameters: &[f64]) -> f64 {
        (0..self.components)
            .map(|index| parameters[index] * self.inner.mean(&self.component(parameters, index)))
            .sum()
    }

    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>) {
        let index = draw(&cumulative(parameters[..self.components].to_vec()), rng);
        self.inner.draw(&self.component(parameters, index), rng, row);
    }
}
