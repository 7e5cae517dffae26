//! Boundaries found in parallel from guesses, and then checked.
//!
//! A sequence is cut into stretches of many tiles. Each starts from a neutral guess in a lane of
//! its own. Most models forget their start, so when a stretch is run again from the vector its
//! neighbour arrived with, it soon meets the vectors it found before, and the rest stands. What
//! does not meet, or leaves the range of the lanes, is finished tile by tile in order. No vector
//! is trusted unless a chain of such checks links it to the end of its sequence.

use std::ops::Range;

use rayon::prelude::*;

use super::{Boundaries, Scope, Sweep, transfer};
use crate::engine::Engine;
use crate::engine::arithmetic::LANES;
use crate::engine::group::Group;
use crate::engine::tiles::{Tile, Tiling};

impl Boundaries {
    /// For a model that never `forgets`, guessing is useless and each sequence is one stretch.
    pub(super) fn by_stretches<S: Sweep>(
        engine: &Engine<'_>,
        sweep: &S,
        scope: Scope,
        forgets: bool,
    ) -> Self {
        let (tiling, states) = (&engine.tiling, engine.graph.states());
        let size = if forgets { tiles_in_stretch(tiling) } else { usize::MAX };
        let plans = plan_stretches(tiling, size, S::BACKWARD, scope);
        let mut found = Self::blank::<S>(engine, plans.iter().filter(|plan| plan.crossed).count());
        let mut valid = vec![false; tiling.tiles.len()];
        let mut stretches = found.start_stretches(sweep, &tiling.tiles, plans, &mut valid);
        let transfers = !forgets && states <= transfer::MOST_STATES;
        // A few long stretches would leave most lanes idle.
        let worthwhile = stretches.len() > if transfers { LANES } else { 2 } || tiling.tiles.len() <= 2;
        run_in_lanes(sweep, tiling.lanes, stretches.iter_mut().filter(|_| worthwhile).collect(), false);
        repair_in_lanes(sweep, tiling.lanes, &mut stretches);
        let apart =
            stretches.windows(2).filter(|pair| pair[0].same_sequence(&pair[1]) && !is_linked::<S>(pair));
        if states <= transfer::FEW_STATES && 2 * apart.count() > stretches.len() {
            // It forgets too slowly for this input.
            return Self::by_stretches(engine, sweep, scope, false);
        }
        if transfers {
            transfer::finish(engine, sweep, &mut stretches);
        }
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
                sweep.guess(stretch.position::<S>(0), &mut stretch.entries[..states]);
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

/// For one long sequence, that gives groups which up to eight threads can share equally, and
/// stretches long enough that meeting the neighbour costs a few percent.
pub(super) fn tiles_in_stretch(tiling: &Tiling) -> usize {
    let stretches = match tiling.total_steps {
        ..50_000 => LANES,
        50_000..500_000 => tiling.lanes,
        steps => {
            let groups = steps.div_ceil(tiling.lanes << 16).max(2);
            tiling.lanes * groups.next_power_of_two().min(groups.next_multiple_of(8))
        }
    };
    tiling.total_steps.div_ceil(stretches).div_ceil(tiling.tile_steps).max(4)
}

/// Stretches of at most `size` tiles, in the order of the sweep.
fn plan_stretches(tiling: &Tiling, size: usize, backward: bool, scope: Scope) -> Vec<StretchPlan> {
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

pub(super) struct Stretch<'a> {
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

    pub fn entry(&self, index: usize) -> &[f64] {
        &self.entries[index * self.exit.len()..][..self.exit.len()]
    }

    pub fn tile<S: Sweep>(&self, index: usize) -> Tile {
        self.tiles[if S::BACKWARD { self.tiles.len() - 1 - index } else { index }]
    }

    /// Where the sweep enters a tile.
    fn position<S: Sweep>(&self, index: usize) -> usize {
        let tile = self.tile::<S>(index);
        if S::BACKWARD { tile.start + tile.steps } else { tile.start }
    }

    /// The tiles from the first whose results are missing.
    pub fn unfinished(&self) -> Range<usize> {
        self.valid.iter().position(|&valid| !valid).unwrap_or(self.valid.len())..self.valid.len()
    }

    fn enter<S: Sweep>(&self, index: usize, group: &mut Group) {
        group.push(self.tile::<S>(index), self.entry(index));
    }

    /// Stores what a lane found. Returns whether the next tile must be run because of it.
    fn leave<S: Sweep>(&mut self, index: usize, group: &Group, lane: usize, compare: bool) -> bool {
        self.store::<S>(index, (group.log_scales[lane], group.vector(lane)), group.origins(lane), compare)
    }

    /// The same for results that come from elsewhere.
    pub fn store<S: Sweep>(
        &mut self,
        index: usize,
        (log_scale, vector): (f64, &[f64]),
        origins: &[u16],
        compare: bool,
    ) -> bool {
        self.valid[index] = true;
        self.log_scales[index] = log_scale;
        if S::HAS_ORIGINS {
            self.origins[index * origins.len()..][..origins.len()].copy_from_slice(origins);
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

    /// Crosses one tile alone, in any range if that is needed.
    pub fn cross_alone<S: Sweep>(
        &mut self,
        index: usize,
        sweep: &S,
        workers: &mut S::Workers,
        group: &mut Group,
    ) {
        if self.entry(index).iter().all(|&entry| entry == S::ZERO) {
            self.store::<S>(index, (f64::NEG_INFINITY, &vec![S::ZERO; self.exit.len()]), &[], true);
            return;
        }
        for unbounded in [false, true] {
            group.clear();
            self.enter::<S>(index, group);
            sweep.cross(workers, group, unbounded);
            if !group.is_lost(0) {
                self.leave::<S>(index, group, 0, true);
                return;
            }
        }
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
fn run_in_lanes<S: Sweep>(sweep: &S, width: usize, mut stretches: Vec<&mut Stretch<'_>>, repairing: bool) {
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
                    let mut guess = vec![S::ZERO; stretch.exit.len()];
                    sweep.guess(stretch.position::<S>(index + 1), &mut guess);
                    stretch.restart(index + 1, &guess);
                    true
                }
            });
            index += 1;
        }
    };
    let init = || (sweep.workers(), Group::default());
    if stretches.len() <= width {
        return run(&mut init(), &mut stretches);
    }
    // Long stretches go to threads a group at a time; short ones share the cost of a worker.
    let groups = if stretches[0].tiles.len() > 1 { 1 } else { 16 };
    let shares = stretches.par_chunks_mut(groups * width).with_max_len(1);
    shares.for_each_init(init, |state, share| {
        share.chunks_mut(width).for_each(|stretches| run(state, stretches))
    });
}

/// A slow model needs a few rounds. One that never forgets gains a single stretch from each, so
/// after three they go on only while they halve what is left.
fn repair_in_lanes<S: Sweep>(sweep: &S, width: usize, stretches: &mut [Stretch<'_>]) {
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
        run_in_lanes(sweep, width, chosen, true);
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
            if !stretch.valid[index] {
                stretch.cross_alone(index, sweep, workers, &mut group);
            }
        }
        if let Some(next) = stretches.first_mut() {
            next.follow::<S>(stretch);
        }
    }
}
