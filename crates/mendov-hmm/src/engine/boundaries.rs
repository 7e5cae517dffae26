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
    /// Writes the true vector at the end that a sequence is entered by, and returns its gain.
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
    gains: Vec<f64>,
    origins: Vec<u16>,
    exits: Vec<f64>,
    /// For each sequence, its last stretch and the gain of its first vector.
    sequences: Vec<(usize, f64)>,
}

impl Boundaries {
    fn index(&self, tile: usize) -> usize {
        if self.backward { self.gains.len() - 1 - tile } else { tile }
    }

    /// The vector that the sweep enters a tile with.
    pub fn entry(&self, tile: usize) -> &[f64] {
        &self.entries[self.index(tile) * self.states..][..self.states]
    }

    /// The vector that the sweep leaves a sequence with.
    pub fn exit(&self, sequence: usize) -> &[f64] {
        &self.exits[self.sequences[sequence].0 * self.states..][..self.states]
    }

    pub fn first_gain(&self, sequence: usize) -> f64 {
        self.sequences[sequence].1
    }

    pub fn gain(&self, tile: usize) -> f64 {
        self.gains[self.index(tile)]
    }

    /// The state at a tile's start on the best path into `state` at its end.
    pub fn origin(&self, tile: usize, state: usize) -> usize {
        self.origins[self.index(tile) * self.states + state].into()
    }

    pub fn find<S: Sweep>(engine: &Engine<'_>, sweep: &S, scope: Scope) -> Self {
        let (tiling, states) = (&engine.tiling, engine.graph.states());
        let cuts = cut(engine, S::BACKWARD, scope);
        let tiles = tiling.tiles.len();
        let mut found = Self {
            states,
            backward: S::BACKWARD,
            entries: vec![0.0; tiles * states],
            gains: vec![0.0; tiles],
            origins: vec![0; if S::HAS_ORIGINS { tiles * states } else { 0 }],
            exits: vec![0.0; cuts.iter().filter(|cut| cut.crossed).count() * states],
            sequences: vec![(0, 0.0); tiling.sequences()],
        };
        let mut sound = vec![false; tiles];
        let (mut entries, mut gains, mut origins) =
            (&mut found.entries[..], &mut found.gains[..], &mut found.origins[..]);
        let (mut exits, mut sound) = (&mut found.exits[..], &mut sound[..]);
        let mut stretches = Vec::new();
        for Cut { tiles, is_first, crossed } in cuts {
            let (count, tiles) = (tiles.len(), &tiling.tiles[tiles]);
            let sequence = tiles[0].sequence;
            let stretch = Stretch {
                tiles,
                entries: split(&mut entries, count * states),
                gains: split(&mut gains, count),
                origins: split(&mut origins, count * states),
                sound: split(&mut sound, count),
                exit: split(&mut exits, if crossed { states } else { 0 }),
            };
            if is_first {
                found.sequences[sequence].1 = sweep.first(sequence, &mut stretch.entries[..states]);
            } else {
                stretch.entries[..states].fill(S::NEUTRAL);
            }
            if crossed {
                found.sequences[sequence].0 = stretches.len();
                stretches.push(stretch);
            }
        }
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
}

/// The first `count` of `all`, or none of an empty slice.
fn split<'a, T>(all: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    all.split_off_mut(..count).unwrap_or_default()
}

struct Cut {
    tiles: Range<usize>,
    is_first: bool,
    crossed: bool,
}

/// Stretches in the order of the sweep: a multiple of 32 for one long sequence, so that up to four
/// threads get equal shares, and long enough that meeting the neighbour costs a few percent. For a
/// model that cannot forget, guessing is useless and each sequence is one stretch.
fn cut(engine: &Engine<'_>, backward: bool, scope: Scope) -> Vec<Cut> {
    let tiling = &engine.tiling;
    let stretches = match tiling.total_steps {
        ..100_000 => LANES,
        100_000..500_000 => 2 * LANES,
        steps => 4 * LANES * steps.div_ceil((4 * LANES) << 17),
    };
    let size = tiling.total_steps.div_ceil(stretches).div_ceil(tiling.tile_steps).max(4);
    let size = if tiling.tiles.len() > size && !engine.graph.can_forget() { usize::MAX } else { size };
    let mut cuts = Vec::new();
    for all in (0..tiling.sequences()).map(|sequence| tiling.of_sequence(sequence)) {
        let count = all.len().div_ceil(size);
        let edge = |i: usize| all.start + i * all.len() / count;
        let (first, crossed) =
            (if backward { count.wrapping_sub(1) } else { 0 }, scope == Scope::All || all.len() > 1);
        cuts.extend((0..count).map(|i| Cut { tiles: edge(i)..edge(i + 1), is_first: i == first, crossed }));
    }
    if backward {
        cuts.reverse();
    }
    cuts
}

struct Stretch<'a> {
    /// In the order of the sequence; everything else is in the order of the sweep.
    tiles: &'a [Tile],
    entries: &'a mut [f64],
    gains: &'a mut [f64],
    origins: &'a mut [u16],
    /// Whether a tile's gain and the vector after it follow from the vector before it.
    sound: &'a mut [bool],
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
        group.push(
            self.tiles[if S::BACKWARD { self.tiles.len() - 1 - index } else { index }],
            self.entry(index),
        );
    }

    /// Stores what a lane found. Returns whether the next tile must be run because of it.
    fn leave<S: Sweep>(&mut self, index: usize, group: &Group, lane: usize, compare: bool) -> bool {
        let (states, vector) = (self.exit.len(), group.vector(lane));
        self.sound[index] = true;
        self.gains[index] = group.gains[lane];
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
        self.sound[index] = false;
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
                && before.sound.ends_with(&[true])
                && stretch.follow::<S>(before);
        }
        let chosen: Vec<_> =
            stretches.iter_mut().zip(wrong).filter_map(|(stretch, wrong)| wrong.then_some(stretch)).collect();
        if chosen.is_empty() || (round >= 3 && 2 * chosen.len() > previous) {
            return;
        }
        previous = chosen.len();
        run_in_lanes(sweep, chosen, true);
    }
}

fn is_linked<S: Sweep>(stretches: &[Stretch<'_>]) -> bool {
    stretches.iter().all(|stretch| stretch.sound.iter().all(|&sound| sound))
        && stretches.windows(2).all(|pair| S::agree(pair[1].entry(0), pair[0].exit))
}

fn finish_in_order<S: Sweep>(sweep: &S, workers: &mut S::Workers, mut stretches: &mut [Stretch<'_>]) {
    let mut group = Group::default();
    while let Some(stretch) = stretches.split_off_first_mut() {
        for index in 0..stretch.tiles.len() {
            for unbounded in [false, true] {
                if !stretch.sound[index] {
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
