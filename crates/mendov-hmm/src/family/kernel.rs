//! The loops over positions and states, once for every family.

use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use mendov_runtime::{Isa, dispatch};

use super::Distribution;
use crate::{Blocks, Lanes};

/// A family's columns at eight positions.
#[derive(Clone, Copy)]
pub(super) struct Values<'a, S> {
    pub simd: S,
    /// A missing value is zero here.
    columns: &'a [Lanes],
    /// If any is missing: for each column, one where there is a value and zero where not.
    pub present: Option<&'a [Lanes]>,
}

impl<S: Simd> Values<'_, S> {
    #[inline(always)]
    pub fn get(&self, column: usize) -> f64x8<S> {
        self.columns[column].get(self.simd)
    }

    #[inline(always)]
    pub fn splat(&self, value: f64) -> f64x8<S> {
        f64x8::splat(self.simd, value)
    }

    /// `count × log`, which is zero for a count of zero even if `log` is minus infinity.
    #[inline(always)]
    pub fn times_log(&self, count: f64x8<S>, log: f64) -> f64x8<S> {
        count.simd_gt(0.0).select(count * log, self.splat(0.0))
    }
}

/// The arithmetic of a family, for one state. Every method must be `#[inline(always)]`.
pub(super) trait Density: Distribution {
    /// Whether it makes use of a row that lacks some columns. If not, such a row counts as missing.
    const TAKES_GAPS: bool = false;

    fn columns(&self) -> usize {
        1
    }

    /// The length of `scratch`.
    fn scratch(&self) -> usize {
        0
    }

    /// The part of the log density that is the same in every state.
    #[inline(always)]
    fn shared<S: Simd>(&self, x: Values<'_, S>) -> f64x8<S> {
        x.splat(0.0)
    }

    /// The rest of it.
    fn log<S: Simd>(&self, constants: &[f64], x: Values<'_, S>, scratch: &mut [Lanes]) -> f64x8<S>;

    /// Adds the sufficient statistics, times `weight`, to `sums`.
    fn count<S: Simd>(
        &self,
        constants: &[f64],
        x: Values<'_, S>,
        weight: f64x8<S>,
        sums: &mut [Lanes],
        scratch: &mut [Lanes],
    );
}

/// A family with its arithmetic hidden. `constants` are those of all `states`, end to end.
pub(crate) trait Kernel: Distribution {
    fn add_logs(&self, constants: &[f64], states: usize, values: Blocks<'_>, logs: &mut [Lanes]);

    /// The sums of one state start `stride` after those of the one before.
    fn add_statistics(
        &self,
        constants: &[f64],
        states: usize,
        values: Blocks<'_>,
        posteriors: Blocks<'_>,
        sums: (&mut [Lanes], usize),
    );
}

impl<D: Density> Kernel for D {
    fn add_logs(&self, constants: &[f64], states: usize, values: Blocks<'_>, logs: &mut [Lanes]) {
        let (each, mut gaps, mut scratch) =
            (constants.len() / states, Vec::new(), vec![Lanes::default(); self.scratch()]);
        dispatch!(Isa::current(), simd => {
            for block in 0..values.count {
                let x = fill_gaps::<_, D>(simd, values.get(block, self.columns()), &mut gaps);
                let (shared, logs) = (self.shared(x), &mut logs[block * states..][..states]);
                for (state, sum) in logs.iter_mut().enumerate() {
                    sum.add(where_present::<_, D>(x, shared + self.log(&constants[state * each..][..each], x, &mut scratch)));
                }
            }
        });
    }

    fn add_statistics(
        &self,
        constants: &[f64],
        states: usize,
        values: Blocks<'_>,
        posteriors: Blocks<'_>,
        (sums, stride): (&mut [Lanes], usize),
    ) {
        let (each, mut gaps, mut scratch) =
            (constants.len() / states, Vec::new(), vec![Lanes::default(); self.scratch()]);
        dispatch!(Isa::current(), simd => {
            for block in 0..values.count {
                let x = fill_gaps::<_, D>(simd, values.get(block, self.columns()), &mut gaps);
                for (state, posterior) in posteriors.get(block, states).iter().enumerate() {
                    let (weight, sums) = (where_present::<_, D>(x, posterior.get(simd)), &mut sums[state * stride..]);
                    self.count(&constants[state * each..][..each], x, weight, sums, &mut scratch);
                }
            }
        });
    }
}

#[inline(always)]
fn fill_gaps<'a, S: Simd, D: Density>(
    simd: S,
    columns: &'a [Lanes],
    buffer: &'a mut Vec<Lanes>,
) -> Values<'a, S> {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let mut has_gap = zero.is_nan();
    for column in columns {
        has_gap |= column.get(simd).is_nan();
    }
    if !has_gap.any_true() {
        return Values { simd, columns, present: None };
    }
    buffer.resize(2 * columns.len(), Lanes::default());
    let (filled, present) = buffer.split_at_mut(columns.len());
    for (index, column) in columns.iter().enumerate() {
        let is_missing = if D::TAKES_GAPS { column.get(simd).is_nan() } else { has_gap };
        filled[index].set(is_missing.select(zero, column.get(simd)));
        present[index].set(is_missing.select(zero, one));
    }
    Values { simd, columns: filled, present: Some(present) }
}

#[inline(always)]
fn where_present<S: Simd, D: Density>(x: Values<'_, S>, value: f64x8<S>) -> f64x8<S> {
    match x.present {
        Some(present) if !D::TAKES_GAPS => present[0].get(x.simd).simd_gt(0.0).select(value, x.splat(0.0)),
        _ => value,
    }
}
