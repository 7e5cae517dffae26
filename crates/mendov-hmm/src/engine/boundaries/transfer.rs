//! Boundaries of a model that never forgets, such as one that runs from left to right.
//!
//! A sweep is linear. So each tile is crossed once from each state, in any lane of any thread, which
//! gives its transfer matrix. Only the products of these matrices and the vector are taken in order.

use mendov_runtime::ordered_map;

use super::Sweep;
use super::stretches::Stretch;
use crate::engine::tiles::Tile;
use crate::engine::{Engine, Group};

/// With more states, one lane in order is faster than a sweep for each.
pub(super) const MOST_STATES: usize = 32;

/// The same for a model whose lane stays in range, and so needs no unbounded arithmetic.
pub(super) const FEW_STATES: usize = 6;

/// Finishes stretches that are each a whole sequence.
pub(super) fn finish<S: Sweep>(engine: &Engine<'_>, sweep: &S, stretches: &mut [Stretch<'_>]) {
    let (states, mut places, mut tiles) = (engine.graph.states(), Vec::new(), Vec::new());
    for (number, stretch) in stretches.iter().enumerate() {
        places.extend(stretch.unfinished().map(|index| (number, index)));
        tiles.extend(stretch.unfinished().map(|index| stretch.tile::<S>(index)));
    }
    let jobs: Vec<&[Tile]> = tiles.chunks(engine.tiling.lanes).collect();
    let cross_from_each_state = |workers: &mut S::Workers, job: usize| {
        let from_state = |state| {
            let (mut group, mut unit) = (Group::default(), vec![S::ZERO; states]);
            unit[state] = S::ONE;
            jobs[job].iter().for_each(|&tile| group.push(tile, &unit));
            sweep.cross(workers, &mut group, false);
            group
        };
        Ok::<Vec<Group>, std::convert::Infallible>((0..states).map(from_state).collect())
    };
    let (mut places, mut vector, mut origins) = (places.into_iter(), vec![0.0; states], vec![0; states]);
    let apply = |matrices: Vec<Group>| {
        let mut workers = None;
        for (lane, (number, index)) in (0..matrices[0].tiles.len()).zip(&mut places) {
            let stretch = &mut stretches[number];
            let rows = stretch.entry(index).iter().zip(&matrices);
            if rows.clone().any(|(&entry, row)| entry != S::ZERO && row.is_lost(lane)) {
                let workers = workers.get_or_insert_with(|| sweep.workers());
                stretch.cross_alone(index, sweep, workers, &mut Group::default());
                continue;
            }
            let part = |entry, log_scale| {
                if entry == S::ZERO { f64::NEG_INFINITY } else { S::ln(entry) + log_scale }
            };
            let parts: Vec<_> =
                rows.map(|(&entry, row)| (part(entry, row.log_scales[lane]), row.vector(lane))).collect();
            let log_scale = S::combine(&parts, &mut vector, &mut origins);
            stretch.store::<S>(index, (log_scale, &vector), &origins, false);
        }
        Ok(())
    };
    let Ok(()) = ordered_map(jobs.len(), || sweep.workers(), cross_from_each_state, apply);
}
