//! Estimates of the boundaries, for a model that forgets its start within a fraction of a tile.
//!
//! Each comes from a few steps that lead up to the boundary. Nothing here checks it: the tile on
//! its other side does that, when it has been swept.

use rayon::prelude::*;

use super::{Boundaries, Sweep};
use crate::engine::arithmetic::MOST_LANES;
use crate::engine::tiles::Tile;
use crate::engine::{Engine, Group};

/// Positive weights that differ from one `number` to the next, so that two runs which agree have
/// really forgotten where they began.
fn uneven_guess(number: usize, vector: &mut [f64]) {
    for (state, entry) in vector.iter_mut().enumerate() {
        let hash = ((number << 16 | state) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        *entry = (((hash ^ hash >> 29).wrapping_mul(hash | 1) >> 56) + 64) as f64 / 320.0;
    }
}

/// How many steps a warm-up should have, judged from two runs at each of some places. None if it
/// is more than `most`.
pub(in crate::engine) fn steps_needed<S: Sweep>(
    engine: &Engine<'_>,
    sweep: &S,
    most: usize,
) -> Option<usize> {
    const ROUND: usize = 16;
    let (tiling, mut vector) = (&engine.tiling, vec![0.0; engine.graph.states()]);
    let has_room = |tile: &&Tile| tile.start + most < engine.data.length(tile.sequence);
    let places: Vec<&Tile> = tiling.tiles.iter().filter(|tile| tile.start > 0).filter(has_room).collect();
    let (mut group, mut workers) = (Group::default(), sweep.workers());
    for lane in 0..MOST_LANES {
        uneven_guess(lane, &mut vector);
        let place = places.get((lane | 1) * places.len() / MOST_LANES)?;
        group.push(Tile { steps: ROUND, ..**place }, &vector);
    }
    let with_margin = |steps: usize| (steps + steps / 4).next_multiple_of(ROUND) + ROUND;
    for steps in (ROUND..).step_by(ROUND).take_while(|&steps| with_margin(steps) <= most) {
        sweep.cross(&mut workers, &mut group, false);
        if (0..MOST_LANES).step_by(2).all(|lane| S::agree(group.vector(lane), group.vector(lane + 1))) {
            return Some(with_margin(steps));
        }
        group.tiles.iter_mut().for_each(|tile| tile.start += ROUND);
    }
    None
}

impl Boundaries {
    /// Estimates the vector that each tile is entered with. `steps(tile)` lead up to the boundary at
    /// the start of `tile`.
    pub(in crate::engine) fn estimate<S: Sweep>(
        engine: &Engine<'_>,
        sweep: &S,
        steps: impl Fn(usize) -> usize,
    ) -> Self {
        let (tiling, mut found) = (&engine.tiling, Self::blank::<S>(engine, 0));
        for sequence in 0..tiling.sequences() {
            let mut tiles = tiling.of_sequence(sequence);
            if let Some(tile) = if S::BACKWARD { tiles.next_back() } else { tiles.next() } {
                found.first_log_scales[sequence] = sweep.first(sequence, found.entry_mut(tile));
            }
        }
        let count = tiling.tiles.len();
        let approach = |index: usize| {
            let tile = if S::BACKWARD { count - 1 - index } else { index };
            let own = tiling.tiles[tile];
            if S::BACKWARD {
                let next = tiling.tiles.get(tile + 1).filter(|next| next.start > 0)?;
                Some(Tile { steps: steps(tile + 1).min(next.steps), ..*next })
            } else {
                Some(Tile { start: own.start.checked_sub(steps(tile))?, steps: steps(tile), ..own })
            }
        };
        let entries = found.entries.chunks_exact_mut(found.states).enumerate();
        let mut work: Vec<_> = entries.filter_map(|(index, entry)| Some((approach(index)?, entry))).collect();
        work.sort_by_key(|(tile, _)| std::cmp::Reverse(tile.steps));
        let run = |(workers, group): &mut (S::Workers, Group), work: &mut [(Tile, &mut [f64])]| {
            group.clear();
            for (tile, entry) in &mut *work {
                if S::BACKWARD && tile.start + tile.steps + 1 == engine.data.length(tile.sequence) {
                    sweep.first(tile.sequence, entry);
                } else {
                    uneven_guess(tile.start, entry);
                }
                group.push(*tile, entry);
            }
            sweep.cross(workers, group, false);
            work.iter_mut()
                .enumerate()
                .for_each(|(lane, (_, entry))| entry.copy_from_slice(group.vector(lane)));
        };
        work.par_chunks_mut(tiling.lanes).for_each_init(|| (sweep.workers(), Group::default()), run);
        found
    }
}
