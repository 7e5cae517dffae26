//! The two ways to join the paths that leave a state.

use std::ops::Range;

use mendov_prob::Extended;
use mendov_runtime::fearless_simd::{f64x4, prelude::*};

use super::trellis::{LANES, Lanes, Trellis};

/// The ⊕ of the recurrence, and what to remember of it for the way forward.
pub(crate) trait Semiring {
    type Record: Copy + Default;

    fn join(a: Extended, b: Extended) -> Extended;

    fn join_lanes<V: Simd>(a: f64x4<V>, b: f64x4<V>) -> f64x4<V>;

    /// The records of one position, in lanes.
    fn width(trellis: &Trellis<'_>) -> usize;

    /// Notes how the `terms` of a band's `links` made up their `total`.
    fn record<V: Simd>(
        records: &mut [[Self::Record; LANES]],
        band: usize,
        links: Range<usize>,
        terms: &[Lanes],
        total: f64x4<V>,
    );
}

/// Sum-product. It records each edge's probability, given its source and the letters to come.
pub(crate) struct Sum;

impl Semiring for Sum {
    type Record = f64;

    fn join(a: Extended, b: Extended) -> Extended {
        a + b
    }

    #[inline(always)]
    fn join_lanes<V: Simd>(a: f64x4<V>, b: f64x4<V>) -> f64x4<V> {
        a + b
    }

    fn width(trellis: &Trellis<'_>) -> usize {
        trellis.targets.len()
    }

    #[inline(always)]
    fn record<V: Simd>(
        shares: &mut [Lanes],
        _: usize,
        links: Range<usize>,
        terms: &[Lanes],
        total: f64x4<V>,
    ) {
        let scale = f64x4::splat(total.simd, 1.0) / total;
        for (share, &term) in shares[links].iter_mut().zip(terms) {
            *share = (f64x4::simd_from(total.simd, term) * scale).into();
        }
    }
}

/// Max-product. It records the first of each state's best links.
pub(crate) struct Max;

impl Semiring for Max {
    type Record = u32;

    fn join(a: Extended, b: Extended) -> Extended {
        if a < b { b } else { a }
    }

    #[inline(always)]
    fn join_lanes<V: Simd>(a: f64x4<V>, b: f64x4<V>) -> f64x4<V> {
        a.max(b)
    }

    fn width(trellis: &Trellis<'_>) -> usize {
        trellis.bands.len()
    }

    #[inline(always)]
    fn record<V: Simd>(
        best: &mut [[u32; LANES]],
        band: usize,
        links: Range<usize>,
        terms: &[Lanes],
        total: f64x4<V>,
    ) {
        // The lanes only carry the bits of a link's number.
        let mut chosen = f64x4::splat(total.simd, 0.0);
        for (link, &term) in links.zip(terms).rev() {
            let is_best = f64x4::simd_from(total.simd, term).simd_eq(total);
            chosen = is_best.select(f64x4::splat(total.simd, f64::from_bits(link as u64)), chosen);
        }
        best[band] = Lanes::from(chosen).map(|link| link.to_bits() as u32);
    }
}
