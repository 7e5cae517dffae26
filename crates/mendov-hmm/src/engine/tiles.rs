//! Cutting the input into tiles. The cuts depend on the input and the model's size alone.

use std::ops::Range;

use super::arithmetic::{LANES, MOST_LANES};
use crate::{Emissions, Graph};

/// The steps from position `start` of a sequence to position `start + steps`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tile {
    pub sequence: usize,
    pub start: usize,
    pub steps: usize,
}

pub(crate) struct Tiling {
    pub tiles: Vec<Tile>,
    /// Each sequence's first tile, then the number of tiles. An empty sequence has none.
    first: Vec<usize>,
    /// The steps in a full tile.
    pub tile_steps: usize,
    pub total_steps: usize,
    /// The tiles in a full group.
    pub lanes: usize,
    states: usize,
    /// Roughly the multiply-adds in a step.
    step_cost: usize,
}

impl Tiling {
    /// Tiles have about the `wanted` steps, if the input allows.
    pub fn new(graph: &Graph, data: &dyn Emissions, wanted: usize) -> Self {
        let states = graph.states();
        let lengths = (0..data.sequences()).map(|sequence| data.length(sequence));
        let total_steps: usize = lengths.clone().sum();
        // Beyond this, four banks of a tile's rows take tens of megabytes.
        let lanes = if states <= 1024 { MOST_LANES } else { LANES };
        let tile_steps = tile_steps(wanted, states, total_steps, lengths.clone().max().unwrap_or(0));
        // A sequence in one tile is swept half as often, which repays a larger working set. That
        // needs enough of them to fill the lanes.
        let whole_steps =
            if data.sequences() >= LANES { tile_steps.max((1 << 15) / states) } else { tile_steps };
        let (mut tiles, mut first) = (Vec::new(), vec![0]);
        for (sequence, length) in lengths.enumerate() {
            if let Some(steps) = length.checked_sub(1) {
                let size = if steps <= whole_steps { whole_steps } else { tile_steps };
                let tile = |start: usize| Tile { sequence, start, steps: size.min(steps - start) };
                tiles.extend((0..steps.max(1)).step_by(size).map(tile));
            }
            first.push(tiles.len());
        }
        Self {
            tiles,
            first,
            tile_steps,
            total_steps,
            lanes,
            states,
            step_cost: graph.edges.len() + 4 * states + 16,
        }
    }

    pub fn sequences(&self) -> usize {
        self.first.len() - 1
    }

    pub fn of_sequence(&self, sequence: usize) -> Range<usize> {
        self.first[sequence]..self.first[sequence + 1]
    }

    /// The lanes of a group whose longest tile is this one. With few states, the long tiles of whole
    /// sequences gain more from staying in the cache than from more banks.
    pub fn lanes_for(&self, tile: usize) -> usize {
        let steps = self.tiles[tile].steps;
        if steps <= self.tile_steps || self.states > 12 {
            return self.lanes;
        }
        ((1 << 17) / (steps * self.states)).next_power_of_two().clamp(LANES, self.lanes)
    }

    pub fn is_last(&self, tile: usize) -> bool {
        self.of_sequence(self.tiles[tile].sequence).end == tile + 1
    }

    /// How many positions a tile reports: those its steps leave, and a sequence's last.
    pub fn positions(&self, tile: usize) -> usize {
        self.tiles[tile].steps + usize::from(self.is_last(tile))
    }

    /// Ranges of tiles that each take a thread a millisecond or so, and hold at least `steps` steps.
    pub fn jobs(&self, steps: usize) -> Vec<Range<usize>> {
        let wanted = steps.max((1 << 21) / self.step_cost);
        let (mut jobs, mut start, mut steps, mut even) = (Vec::new(), 0, 0, true);
        for (index, tile) in self.tiles.iter().enumerate() {
            // Even an empty tile costs something.
            steps += tile.steps + 16;
            even &= tile.steps == self.tiles[start].steps;
            let count = index + 1 - start;
            // Tiles of uneven length are sorted within a job, which takes several groups to pay.
            let fills_lanes = count.is_multiple_of(self.lanes) && (even || count >= 4 * self.lanes);
            if (steps >= wanted && fills_lanes) || index + 1 == self.tiles.len() {
                jobs.push(start..index + 1);
                (start, steps, even) = (index + 1, 0, true);
            }
        }
        jobs
    }
}

/// Few enough steps that a group's forward values stay in the second cache.
pub(super) fn cached_steps(states: usize) -> usize {
    (2048 / states).clamp(64, 1024)
}

/// The `wanted` steps, unless the vectors kept at the tiles' boundaries would then take more than
/// 16 MB plus 0.35 bytes a position.
fn tile_steps(wanted: usize, states: usize, total: usize, longest: usize) -> usize {
    let bytes_per_tile = (16 * states + 48) as f64;
    let affordable = bytes_per_tile * total as f64 / (16e6 + 0.35 * total as f64);
    // Beyond this, the forward values of a tile outweigh all the boundaries.
    let balanced = (total / 4).isqrt();
    let steps = wanted.max(balanced.min(affordable as usize)).next_multiple_of(64);
    // One short sequence still has to fill the lanes.
    steps.min((total / MOST_LANES).max(64).next_multiple_of(64)).min(longest.max(1))
}

/// The values that a group keeps for each position and lane, apart from its rows.
pub(crate) fn observed_width(data: &dyn Emissions) -> usize {
    data.densities().map_or(0, |densities| densities.width())
}
