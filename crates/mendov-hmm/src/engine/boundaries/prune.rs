//! Bringing the boundaries of a model that never forgets into the range of the lanes.
//!
//! Under such a model, states fall behind each other without bound. Most then have no posterior to
//! speak of, and are dropped. Branches that still matter are brought level in α, and the factor
//! goes to β.

use mendov_prob::Extended;

use super::Boundaries;
use super::branches::{Branch, Memory};
use crate::engine::{Engine, at_boundary, compact};

/// A posterior below this is at the end of the range of `f64`, and is taken for zero.
const NEGLIGIBLE: f64 = 1e-300;

/// Returns whether anything may have changed. If so, the vectors serve only for posteriors.
pub(in crate::engine) fn prune(engine: &Engine<'_>, alpha: &mut Boundaries, beta: &mut Boundaries) -> bool {
    let branches = match Memory::of(engine) {
        Memory::Fading => return false,
        Memory::Branches(branches) => branches,
        Memory::Lasting => Vec::new(),
    };
    let tiles = engine.tiling.tiles.iter().enumerate().filter(|(_, tile)| tile.start > 0);
    for (index, _) in tiles.clone() {
        let (alpha, beta) = (alpha.entry_mut(index), beta.entry_mut(index - 1));
        let matters: Vec<f64> =
            at_boundary(alpha, beta).map(|posterior| f64::from(posterior > NEGLIGIBLE)).collect();
        // With no path at all, α must still show where the last one died.
        if matters.contains(&1.0) {
            multiply(alpha, |state| Extended::new(matters[state]));
            multiply(beta, |state| Extended::new(matters[state]));
        }
    }
    for (index, tile) in tiles.filter(|_| branches.len() > 1) {
        let share = |branch: &Branch| {
            let own = alpha.entry(index).iter().zip(branch.at(tile.start)).filter(|(_, own)| **own);
            own.map(|(&entry, _)| compact::expand(entry)).sum()
        };
        let shares: Vec<Extended> = branches.iter().map(share).collect();
        let share_of = |position: usize, state: usize| {
            branches
                .iter()
                .position(|branch| branch.at(position)[state])
                .map_or(Extended::ZERO, |own| shares[own])
        };
        multiply(alpha.entry_mut(index), |state| share_of(tile.start, state).recip());
        multiply(beta.entry_mut(index), |state| share_of(tile.start + tile.steps, state));
    }
    true
}

fn multiply(vector: &mut [f64], factor: impl Fn(usize) -> Extended) {
    let products: Vec<Extended> = (0..vector.len()).map(|i| compact::expand(vector[i]) * factor(i)).collect();
    compact::normalise(products.into_iter().enumerate(), vector);
}
