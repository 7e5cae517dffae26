//! The exact vector at every tile boundary, found in parallel and then checked.
//!
//! A sequence is cut into stretches of many tiles. Each starts from a neutral guess in a lane of
//! its own. Most models forget their start, so when a stretch is run again from the vector its
//! neighbour arrived with, it soon meets the vectors it found before, and the rest stands. What
//! does not meet, or leaves the range of the lanes, is finished tile by tile in order. No vector
//! is trusted unless a chain of such checks links it to the end of its sequence.

use std::ops::Range;

use rayon::prelude::*;

use super::Engine;
use super::arithmetic::LANES;
use super::group::Group;
use super::tiles::Tile;

/// A direction and a semiring.
pub(crate) trait Sweep: Sync {
    const BACKWARD: bool;
    const HAS_ORIGINS: bool;
    /// Any entry of a vector that favours no state.
    const NEUTRAL: f64;
    type Workers;

    fn workers(&self) -> Self::Workers;
    /// Crosses the group's tiles in lanes, or with `unbounded` its one tile in any range.
    fn cross(&self, workers: &mut Self::Workers, group: &mut Group, unbounded: bool);
    /// Writes the true vector at the end that a sequence is entered by, and returns its log scale.
    fn first(&self, sequence: usize, vector: &mut [f64]) -> f64;
    fn agree(a: &[f64], b: &[f64]) -> bool;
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

    pub fn find<S: Sweep>(engine: &Engine<'_>, sweep: &S, scope: Scope) -> Self {
        let (tiling, states) = (&engine.tiling, engine.graph.states());
        let plans = plan_stretches(engine, S::BACKWARD, scope);
        let tiles = tiling.tiles.len();
        let mut found = Self {
            states,
            backward: S::BACKWARD,
            entries: vec![0.0; tiles * states],
            log_scales: vec![0.0; tiles],
            origins: vec![0; if S::HAS_ORIGINS { tiles * states } else { 0 }],
            exits: vec![0.0; plans.iter().filter(|plan| plan.crossed).count() * states],
            last_stretches: vec![0; tiling.sequences()],
            first_log_scales: vec![0.0; tiling.sequences()],
        };
        let mut valid = vec![false; tiles];
        let mut stretches = found.start_stretches(sweep, &tiling.tiles, plans, &mut valid);
        // A few long stretches would leave most lanes idle; in order, each gets a thread.
        let worthwhile = stretches.len() > 2 || tiles <= 2;
        run_in_lanes(sweep, stretches.iter_mut().filter(|_| worthwhile).collect(), false);
        repair_in_lanes(sweep, &mut stretches);
        let unfinished =
            stretches.chunk_by_mut(Stretch::same_sequence).filter(|stretches| !is_linked::<S>(stretches));
        unfinished.collect::<Vec<_>>().into_par_iter().for_each_init(
            || sweep.workers(),
            |workers, stretches| finish_in_order(sweep, workers, stretches),
        );
        found
    }

    /// Gives each stretch its share of the results and its first vector. Returns those to cross.
    fn start_stretches<'a, S: Sweep>(
        &'a mut self,
        sweep: &S,
        all_tiles: &'a [Tile],
        plans: Vec<StretchPlan>,
        mut valid: &'a mut [bool],
    ) -> Vec<Stretch<'a>> {
        let (mut entries, mut exits) = (&mut self.entries[..], &mut self.exits[..]);
        let (mut log_scales, mut origins) = (&mut self.log_scales[..], &mut self.origins[..]);
        let (states, mut stretches) = (self.states, Vec::new());
        for StretchPlan { tiles, is_first, crossed } in plans {
            let (count, sequence) = (tiles.len(), all_tiles[tiles.start].sequence);
            let stretch = Stretch {
                tiles: &all_tiles[tiles],
                entries: split(&mut entries, count * states),
                log_scales: split(&mut log_scales, count),
                origins: split(&mut origins, count * states),
                valid: split(&mut valid, count),
                exit: split(&mut exits, if crossed { states } else { 0 }),
            };
            if is_first {
                self.first_log_scales[sequence] = sweep.first(sequence, &mut stretch.entries[..states]);
            } else {
                stretch.entries[..states].fill(S::NEUTRAL);
            }
            if crossed {
                self.last_stretches[sequence] = stretches.len();
                stretches.push(stretch);
            }
        }
        stretches
    }
}

/// The first `count` of `all`, or none of an empty slice.
fn split<'a, T>(all: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    all.split_off_mut(..count).unwrap_or_default()
}

struct StretchPlan {
    tiles: Range<usize>,
    is_first: bool,
    crossed: bool,
}

/// Stretches in the order of the sweep: a multiple of 32 for one long sequence, so that up to four
/// threads get equal shares, and long enough that meeting the neighbour costs a few percent. For a
/// model that cannot forget, guessing is useless and each sequence is one stretch.
fn plan_stretches(engine: &Engine<'_>, backward: bool, scope: Scope) -> Vec<StretchPlan> {
    let tiling = &engine.tiling;
    let stretches = match tiling.total_steps {
        ..100_000 => LANES,
        100_000..500_000 => 2 * LANES,
        steps => 4 * LANES * steps.div_ceil((4 * LANES) << 17),
    };
    let size = tiling.total_steps.div_ceil(stretches).div_ceil(tiling.tile_steps).max(4);
    let size = if tiling.tiles.len() > size && !engine.graph.can_forget() { usize::MAX } else { size };
    let mut plans = Vec::new();
    for all in (0..tiling.sequences()).map(|sequence| tiling.of_sequence(sequence)) {
        let count = all.len().div_ceil(size);
        let edge = |i: usize| all.start + i * all.len() / count;
        let first = if backward { count.wrapping_sub(1) } else { 0 };
        let crossed = scope == Scope::All || all.len() > 1;
        let plan = |i| StretchPlan { tiles: edge(i)..edge(i + 1), is_first: i == first, crossed };
        plans.extend((0..count).map(plan));
    }
    if backward {
        plans.reverse();
    }
    plans
}

struct Stretch<'a> {
    /// In the order of the sequence; everything else is in the order of the sweep.
    tiles: &'a [Tile],
    entries: &'a mut [f64],
    log_scales: &'a mut [f64],
    origins: &'a mut [u16],
    /// Whether a tile's log scale and the vector after it follow from the vector before it.
    valid: &'a mut [bool],
    exit: &'a mut [f64],
}

impl Stretch<'_> {
    fn same_sequence(&self, other: &Self) -> bool {
        self.tiles[0].sequence == other.tiles[0].sequence
    }

    fn entry(&self, index: usize) -> &[f64] {
        &self.entries[index * self.exit.len()..][..self.exit.len()]
    }

    fn enter<S: Sweep>(&self, index: usize, group: &mut Group) {
        let tile = if S::BACKWARD { self.tiles.len() - 1 - index } else { index };
        group.push(self.tiles[tile], self.entry(index));
    }

    /// Stores what a lane found. Returns whether the next tile must be run because of it.
    fn leave<S: Sweep>(&mut self, index: usize, group: &Group, lane: usize, compare: bool) -> bool {
        let (states, vector) = (self.exit.len(), group.vector(lane));
        self.valid[index] = true;
        self.log_scales[index] = group.log_scales[lane];
        if S::HAS_ORIGINS {
            self.origins[index * states..][..states].copy_from_slice(group.origins(lane));
        }
        if index + 1 == self.tiles.len() {
            self.exit.copy_from_slice(vector);
            return false;
        }
        let changed = !(compare && S::agree(self.entry(index + 1), vector));
        if changed {
            self.restart(index + 1, vector);
        }
        changed
    }

    fn restart(&mut self, index: usize, vector: &[f64]) {
        self.entries[index * vector.len()..][..vector.len()].copy_from_slice(vector);
        self.valid[index] = false;
    }

    /// Takes over the vector that `before` arrived with, if it differs from this one's start.
    fn follow<S: Sweep>(&mut self, before: &Self) -> bool {
        let differs = !S::agree(self.entry(0), before.exit);
        if differs {
            self.restart(0, before.exit);
        }
        differs
    }
}

/// Runs stretches from their first entries; when `repairing`, only until each meets its old run.
fn run_in_lanes<S: Sweep>(sweep: &S, mut stretches: Vec<&mut Stretch<'_>>, repairing: bool) {
    stretches.sort_by_key(|stretch| std::cmp::Reverse((stretch.tiles.len(), stretch.tiles[0].steps)));
    let run = |(workers, group): &mut (S::Workers, Group), stretches: &mut [&mut Stretch<'_>]| {
        let mut active: Vec<&mut Stretch<'_>> = stretches.iter_mut().map(|stretch| &mut **stretch).collect();
        let mut index = 0;
        while !active.is_empty() {
            group.clear();
            active.iter().for_each(|stretch| stretch.enter::<S>(index, group));
            sweep.cross(workers, group, false);
            let mut lanes = 0..;
            active.retain_mut(|stretch| match lanes.next().filter(|&lane| !group.is_lost(lane)) {
                Some(lane) => stretch.leave::<S>(index, group, lane, repairing),
                None if repairing || index + 1 == stretch.tiles.len() => false,
                None => {
                    stretch.restart(index + 1, &vec![S::NEUTRAL; stretch.exit.len()]);
                    true
                }
            });
            index += 1;
        }
    };
    let init = || (sweep.workers(), Group::default());
    if stretches.len() <= LANES {
        return run(&mut init(), &mut stretches);
    }
    // Long stretches go to threads a group at a time; short ones share the cost of a worker.
    let groups = if stretches[0].tiles.len() > 1 { 1 } else { 64 };
    let shares = stretches.par_chunks_mut(groups * LANES).with_max_len(1);
    shares.for_each_init(init, |state, share| {
        share.chunks_mut(LANES).for_each(|stretches| run(state, stretches))
    });
}

/// A slow model needs a few rounds. One that never forgets gains a single stretch from each, so
/// after three they go on only while they halve what is left.
fn repair_in_lanes<S: Sweep>(sweep: &S, stretches: &mut [Stretch<'_>]) {
    let mut previous = usize::MAX;
    for round in 0.. {
        let mut wrong = vec![false; stretches.len()];
        for index in 1..stretches.len() {
            let [before, stretch] = &mut stretches[index - 1..=index] else { unreachable!() };
            wrong[index] = stretch.same_sequence(before)
                && before.valid.ends_with(&[true])
                && stretch.follow::<S>(before);
        }
        let chosen: Vec<_> =
            stretches.iter_mut().zip(wrong).filter_map(|(stretch, wrong)| wrong.then_some(stretch)).collect();
        let has_stalled = round >= 3 && 2 * chosen.len() > previous;
        if chosen.is_empty() || has_stalled {
            return;
        }
        previous = chosen.len();
        run_in_lanes(sweep, chosen, true);
    }
}

fn is_linked<S: Sweep>(stretches: &[Stretch<'_>]) -> bool {
    stretches.iter().all(|stretch| stretch.valid.iter().all(|&valid| valid))
        && stretches.windows(2).all(|pair| S::agree(pair[1].entry(0), pair[0].exit))
}

fn finish_in_order<S: Sweep>(sweep: &S, workers: &mut S::Workers, mut stretches: &mut [Stretch<'_>]) {
    let mut group = Group::default();
    while let Some(stretch) = stretches.split_off_first_mut() {
        for index in 0..stretch.tiles.len() {
            for unbounded in [false, true] {
                if !stretch.valid[index] {
                    group.clear();
                    stretch.enter::<S>(index, &mut group);
                    sweep.cross(workers, &mut group, unbounded);
                    if !group.is_lost(0) {
                        stretch.leave::<S>(index, &group, 0, true);
                    }
                }
            }
        }
        if let Some(next) = stretches.first_mut() {
            next.follow::<S>(stretch);
        }
    }
}
