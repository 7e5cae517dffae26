//! Sources whose weights are worked out as they are needed.

use std::ops::Range;

use crate::Lanes;

/// Emissions that no table can hold, such as those of real numbers.
///
/// The engine takes the values of eight positions at a time. A *block* is `width` [`Lanes`] of
/// values, or one for each state of logarithms or posteriors.
pub trait Densities: Sync {
    /// The values of one position.
    fn width(&self) -> usize;

    /// The values of some positions, one position after another. They may be put in `buffer`.
    fn values<'a>(&'a self, sequence: usize, positions: Range<usize>, buffer: &'a mut Vec<f64>) -> &'a [f64];

    /// Writes each state's log density for each block of `values`. None may be NaN or plus infinity.
    fn logs(&self, values: Blocks<'_>, logs: &mut [Lanes]);

    /// How far, in nats, a density may lie below its position's largest before the engine may take it
    /// for zero, where every state leads to every other. It must be 340 or more.
    fn depth(&self) -> f64 {
        f64::INFINITY
    }

    /// The number of sufficient statistics, for all states together.
    fn statistics(&self) -> usize {
        0
    }

    /// Adds to the `sums` of those statistics.
    fn count(&self, _values: Blocks<'_>, _posteriors: Blocks<'_>, _sums: &mut [Lanes]) {}
}

/// Blocks that start `stride` apart.
#[derive(Clone, Copy, Debug)]
pub struct Blocks<'a> {
    /// From the first block's first entry on.
    pub lanes: &'a [Lanes],
    /// How many blocks there are.
    pub count: usize,
    /// At least a block's width.
    pub stride: usize,
}

impl<'a> Blocks<'a> {
    /// Blocks of `width` that fill `lanes`.
    pub fn new(lanes: &'a [Lanes], width: usize) -> Self {
        Self { lanes, count: lanes.len() / width, stride: width }
    }

    /// The first `width` entries of a block.
    #[inline(always)]
    pub fn get(&self, block: usize, width: usize) -> &'a [Lanes] {
        &self.lanes[block * self.stride..][..width]
    }

    /// The same blocks without their first `entries`.
    pub fn skip(self, entries: usize) -> Self {
        Self { lanes: &self.lanes[entries.min(self.lanes.len())..], ..self }
    }
}
