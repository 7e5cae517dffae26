//! A group's weights when they are [`Densities`].

use mendov_runtime::fearless_simd::Simd;
use mendov_runtime::{Isa, dispatch};

use super::arithmetic::{Arithmetic, LANES, MOST_LANES, transpose};
use super::group::Segment;
use super::recurrence::padded;
use super::tiles::Tile;
use crate::lanes::LOWEST_LOG;
use crate::{Blocks, Densities, Lanes};

/// The values of a group's tiles: a block for each position and bank.
#[derive(Default)]
pub(super) struct Observed {
    values: Vec<Lanes>,
    banks: usize,
    width: usize,
    buffers: [Vec<f64>; LANES],
}

impl Observed {
    /// Past its end, a lane repeats the group's first position.
    pub fn load(&mut self, isa: Isa, densities: &dyn Densities, tiles: &[Tile], banks: usize, steps: usize) {
        let (width, first) = (densities.width(), tiles[0]);
        (self.banks, self.width) = (banks, width);
        self.values.resize(self.values.len().max((steps + 1) * banks * width), Lanes::default());
        let idle = densities.values(first.sequence, first.start..first.start + 1, &mut Vec::new()).to_vec();
        for bank in 0..banks {
            let mut rows: [&[f64]; LANES] = Default::default();
            for (lane, (row, buffer)) in rows.iter_mut().zip(&mut self.buffers).enumerate() {
                let tile = tiles.get(bank * LANES + lane).unwrap_or(&first);
                let positions = tile.start..tile.start + tile.steps + 1;
                *row = if tile.steps == steps {
                    densities.values(tile.sequence, positions, buffer)
                } else {
                    buffer.clear();
                    buffer.extend(densities.values(tile.sequence, positions, &mut Vec::new()));
                    (tile.steps..steps).for_each(|_| buffer.extend_from_slice(&idle));
                    buffer
                };
            }
            dispatch!(isa, simd => to_blocks(simd, rows, width, &mut self.values[bank * width..], banks * width));
        }
    }

    /// The values of `count` positions from `first` on.
    pub fn blocks(&self, first: usize, count: usize) -> Blocks<'_> {
        let size = self.banks * self.width;
        Blocks::new(&self.values[first * size..][..count * size], self.width)
    }
}

/// Turns each lane's positions of `width` values into blocks that start `stride` apart.
#[inline(always)]
fn to_blocks<S: Simd>(simd: S, rows: [&[f64]; LANES], width: usize, blocks: &mut [Lanes], stride: usize) {
    let (count, mut pairs) = (rows[0].len(), [&[][..]; LANES]);
    for lane in 0..LANES {
        pairs[lane] = &rows[lane].as_chunks::<2>().0[..count / 2];
    }
    let (mut block, mut column) = (0, 0);
    #[expect(clippy::needless_range_loop, reason = "it indexes each lane's pairs")]
    for index in 0..count / 2 {
        let both = transpose(
            simd,
            #[inline(always)]
            |lane| pairs[lane][index],
        );
        for value in both {
            blocks[block + column].set(value);
            (block, column) = if column + 1 == width { (block + stride, 0) } else { (block, column + 1) };
        }
    }
    if count % 2 == 1 {
        blocks[block + column] = Lanes(rows.map(|row| row[count - 1]));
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
        let floor = if mixes_in_one_step { -densities.depth().min(-LOWEST_LOG) } else { f64::NEG_INFINITY };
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
