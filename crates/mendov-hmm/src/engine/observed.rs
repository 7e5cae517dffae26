//! A group's weights when they are [`Densities`].

use super::arithmetic::{Arithmetic, LANES, MOST_LANES};
use super::group::Segment;
use super::recurrence::padded;
use super::tiles::Tile;
use crate::{Blocks, Densities, Lanes};

/// The values of a group's tiles: a block for each position and bank.
#[derive(Default)]
pub(super) struct Observed {
    values: Vec<Lanes>,
    banks: usize,
    width: usize,
    buffer: Vec<f64>,
}

impl Observed {
    /// Past its end, a lane repeats the group's first position.
    pub fn load(&mut self, densities: &dyn Densities, tiles: &[Tile], banks: usize, steps: usize) {
        let width = densities.width();
        (self.banks, self.width) = (banks, width);
        self.values.resize(self.values.len().max((steps + 1) * banks * width), Lanes::default());
        let idle = densities
            .values(tiles[0].sequence, tiles[0].start..tiles[0].start + 1, &mut self.buffer)
            .to_vec();
        // Few enough positions that their blocks stay in the first cache while the lanes take turns.
        let together = (256 / width).max(4);
        for first in (0..=steps).step_by(together) {
            let end = (first + together).min(steps + 1);
            for lane in 0..banks * LANES {
                let tile = tiles.get(lane).filter(|tile| tile.steps >= first);
                let own = tile.map_or(&[][..], |tile| {
                    let positions = tile.start + first..tile.start + end.min(tile.steps + 1);
                    densities.values(tile.sequence, positions, &mut self.buffer)
                });
                let blocks = &mut self.values[(first * banks + lane / LANES) * width..];
                let used = own.len() / width;
                for column in 0..width {
                    for step in 0..used {
                        blocks[step * banks * width + column].0[lane % LANES] = own[step * width + column];
                    }
                    for step in used..end - first {
                        blocks[step * banks * width + column].0[lane % LANES] = idle[column];
                    }
                }
            }
        }
    }

    /// The values of `count` positions from `first` on.
    pub fn blocks(&self, first: usize, count: usize) -> Blocks<'_> {
        let size = self.banks * self.width;
        Blocks::new(&self.values[first * size..][..count * size], self.width)
    }
}

/// Turns densities into weights.
pub(super) struct Weigher<'a> {
    densities: &'a dyn Densities,
    states: usize,
    /// A logarithm this far below its position's largest counts as that of zero.
    floor: f64,
    logs: Vec<Lanes>,
}

impl<'a> Weigher<'a> {
    pub fn new(densities: &'a dyn Densities, states: usize, mixes_in_one_step: bool) -> Self {
        // Where every state leads to every other, such a state is swamped one step later.
        let floor = if mixes_in_one_step { -340.0 } else { f64::NEG_INFINITY };
        Self { densities, states, floor, logs: Vec::new() }
    }

    /// Writes the weights of a segment's steps, and adds what it takes out of them to `log_scales`.
    pub fn fill<A: Arithmetic>(
        &mut self,
        a: A,
        observed: &Observed,
        segment: Segment,
        weights: &mut [A::Value],
        log_scales: &mut [f64; MOST_LANES],
    ) {
        let (values, states) = (observed.blocks(segment.start + 1, segment.steps), self.states);
        self.logs.resize(values.count * states, Lanes::default());
        self.densities.logs(values, &mut self.logs);
        let log_scales = log_scales.as_chunks_mut::<LANES>().0;
        a.run(
            #[inline(always)]
            || {
                for row in 0..values.count {
                    let (logs, weights) = (
                        &self.logs[row * states..][..states],
                        &mut weights[row * padded(states)..][..states],
                    );
                    a.weigh(logs, self.floor, weights, &mut log_scales[row & (observed.banks - 1)]);
                }
            },
        );
    }
}
