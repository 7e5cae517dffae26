//! The M step for a parameter that has no closed form.
//!
//! The statistics are the changes in the log density when the parameter is made a little larger and a
//! little smaller. They give one step of Newton's method on its logarithm.

use mendov_runtime::fearless_simd::{f64x8, prelude::*};

use super::{Member, total};
use crate::Lanes;

const PROBE: f64 = 0.01;

/// The parameter a little larger and a little smaller.
pub(super) fn probes(value: f64) -> [f64; 2] {
    [value * PROBE.exp(), value / PROBE.exp()]
}

/// Adds to the two statistics, from the log densities at the parameter and at its probes.
#[inline(always)]
pub(super) fn count<S: Simd>([here, above, below]: [f64x8<S>; 3], weight: f64x8<S>, sums: &mut [Lanes]) {
    sums[0].add_product(weight, above - here);
    sums[1].add_product(weight, below - here);
}

/// The factor to change the parameter by, from the statistics `first` and the next. It is at most e,
/// which also serves where the function is not concave.
pub(super) fn factor(members: &[Member<'_>], first: usize) -> f64 {
    let (above, below) = (total(members, first), total(members, first + 1));
    let (slope, bend) = ((above - below) / (2.0 * PROBE), -(above + below) / (PROBE * PROBE));
    (slope / bend.max(slope.abs()).max(1e-100)).exp()
}
