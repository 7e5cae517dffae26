//! The vector at every tile boundary.
//!
//! | The model                                       | Its boundaries come from |
//! |-------------------------------------------------|--------------------------|
//! | forgets its start within a fraction of a tile   | [`warm_up`]              |
//! | forgets it sooner or later                      | [`stretches`]            |
//! | is a mixture, or periodic                       | [`branches`]             |
//! | has a loop that leads to another for good       | [`transfer`]             |

mod branches;
mod prune;
mod stretches;
mod transfer;
pub(super) mod warm_up;

use branches::Memory;
pub(crate) use branches::steps_in_range;
pub(super) use prune::prune;

use super::Engine;
use super::group::Group;

/// A direction and a semiring.
pub(crate) trait Sweep: Sync {
    const BACKWARD: bool;
    const HAS_ORIGINS: bool;
    /// The entry of an impossible state, and that of a certain one.
    const ZERO: f64;
    const ONE: f64;
    type Workers;

    fn workers(&self) -> Self::Workers;
    /// Crosses the group's tiles, and may lose some. With `unbounded` there is one, and it is not lost.
    fn cross(&self, workers: &mut Self::Workers, group: &mut Group, unbounded: bool);
    /// Writes the true vector at the end that a sequence is entered by, and returns its log scale.
    fn first(&self, sequence: usize, vector: &mut [f64]) -> f64;
    /// Writes a vector to start from at a position where the true one is unknown.
    fn guess(&self, _position: usize, vector: &mut [f64]) {
        vector.fill(Self::ONE);
    }
    fn agree(a: &[f64], b: &[f64]) -> bool;
    fn ln(entry: f64) -> f64;
    /// Writes the ⊕ of some vectors, each given with the logarithm of a factor, and returns its log
    /// scale. In max-plus, `sources` gets the part that each entry came from.
    fn combine(parts: &[(f64, &[f64])], vector: &mut [f64], sources: &mut [u16]) -> f64;
}

/// Which sequences to cross.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    All,
    /// Only those with a boundary inside; the others get just their first vector.
    Divided,
}

/// Per-tile results, stored in the order of the sweep.
pub(crate) struct Boundaries {
    states: usize,
    backward: bool,
    entries: Vec<f64>,
    log_scales: Vec<f64>,
    origins: Vec<u16>,
    exits: Vec<f64>,
    /// For each sequence.
    last_stretches: Vec<usize>,
    first_log_scales: Vec<f64>,
}

impl Boundaries {
    fn index(&self, tile: usize) -> usize {
        if self.backward { self.log_scales.len() - 1 - tile } else { tile }
    }

    /// The vector that the sweep enters a tile with.
    pub fn entry(&self, tile: usize) -> &[f64] {
        &self.entries[self.index(tile) * self.states..][..self.states]
    }

    pub fn entry_mut(&mut self, tile: usize) -> &mut [f64] {
        let index = self.index(tile);
        &mut self.entries[index * self.states..][..self.states]
    }

    /// The vector that the sweep leaves a sequence with.
    pub fn exit(&self, sequence: usize) -> &[f64] {
        &self.exits[self.last_stretches[sequence] * self.states..][..self.states]
    }

    pub fn first_log_scale(&self, sequence: usize) -> f64 {
        self.first_log_scales[sequence]
    }

    pub fn log_scale(&self, tile: usize) -> f64 {
        self.log_scales[self.index(tile)]
    }

    /// The state at a tile's start on the best path into `state` at its end.
    pub fn origin(&self, tile: usize, state: usize) -> usize {
        self.origins[self.index(tile) * self.states + state].into()
    }

    /// Finds the exact vectors.
    pub fn find<S: Sweep>(engine: &Engine<'_>, sweep: &S, scope: Scope) -> Self {
        match Memory::of(engine) {
            Memory::Fading => Self::by_stretches(engine, sweep, scope, true),
            Memory::Branches(branches) => Self::by_branches(engine, sweep, scope, &branches),
            Memory::Lasting => Self::by_stretches(engine, sweep, scope, false),
        }
    }

    fn blank<S: Sweep>(engine: &Engine<'_>, exits: usize) -> Self {
        let (tiling, states) = (&engine.tiling, engine.graph.states());
        let tiles = tiling.tiles.len();
        Self {
            states,
            backward: S::BACKWARD,
            entries: vec![0.0; tiles * states],
            log_scales: vec![0.0; tiles],
            origins: vec![0; if S::HAS_ORIGINS { tiles * states } else { 0 }],
            exits: vec![0.0; exits * states],
            last_stretches: vec![0; tiling.sequences()],
            first_log_scales: vec![0.0; tiling.sequences()],
        }
    }
}
