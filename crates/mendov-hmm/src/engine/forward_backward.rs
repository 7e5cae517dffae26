//! α and β at the tile boundaries, and the jobs that run between them.
//!
//! Exact boundaries cost two sweeps. A model that forgets quickly gets estimates for a fraction of
//! one, and each tile then confirms or corrects the two at its far ends. A job's results are passed
//! on when all before it and the whole job after it are confirmed. That links α to the sequence's start.
//! For β it leaves at least 32 tiles, each of which shrank a difference by 10¹², between the job and
//! whatever follows, which in such a model cannot favour one state by more than 10³⁰.

use std::collections::BTreeMap;
use std::ops::Range;

use mendov_prob::Extended;

use super::boundaries::{Boundaries, Scope, prune, warm_up};
use super::sums::{SumSweep, SumWorker, Sums};
use super::{Engine, Group, Workers, compact};
use crate::Error;

/// How an engine's forward and backward sweeps are to be run.
pub(crate) struct Smoothing<'a> {
    /// With tiles that suit the warm-up.
    pub engine: Engine<'a>,
    warm_up: Option<usize>,
}

enum Stop<E> {
    /// This tile has no path.
    Lost(usize),
    /// Estimates do not work for this input after all.
    Unconfirmed,
    Refused(E),
}

impl<'a> Smoothing<'a> {
    pub fn new(engine: &Engine<'a>) -> Self {
        let (tiling, states) = (&engine.tiling, engine.graph.states());
        // A group's forward rows may take 4 MB, or up to 16 where the arithmetic hides the traffic.
        let affordable = ((1 << 14) / states).max(((1 << 16) / states).min(256));
        // They must be used often enough to repay the first touch of their memory. Densities repay it sooner.
        let groups = if engine.data.densities().is_some() { 2 } else { 8 };
        let longest =
            affordable.min(2048).min(tiling.total_steps / (groups * tiling.lanes)).max(tiling.tile_steps);
        // Shorter tiles, or two warm-ups that take most of one, would save too little.
        let worth_trying =
            longest >= 128 && tiling.tiles.len() >= 2 * tiling.lanes && engine.mixes_in_one_step;
        let needed = || warm_up::steps_needed(engine, &SumSweep::<false>(&Sums::new(engine)), longest / 3);
        let warm_up = worth_trying.then(needed).flatten();
        // Beyond eight warm-ups to a tile, the cache matters more.
        let steps = warm_up.map_or(0, |steps| longest.min(8 * steps));
        Self { engine: engine.retiled(steps.max(tiling.tile_steps)), warm_up }
    }

    /// Runs `work` on each job in parallel, and hands its results to `consume` in order. `work`
    /// fails with a tile that is lost in any range.
    pub fn map_jobs<T: Send, E: From<Error> + Send>(
        &self,
        least_steps: usize,
        work: impl Fn(&mut Job<'_>, &mut Workers<'_, dyn SumWorker + '_>, &mut Group) -> Result<T, usize> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (engine, tiling) = (&self.engine, &self.engine.tiling);
        let (sums, jobs) = (Sums::new(engine), tiling.jobs(least_steps));
        // Each result comes with the number of times that its job had to be run again.
        type Consume<'a, T, E> = dyn FnMut((T, usize)) -> Result<(), Stop<E>> + Send + 'a;
        let run = |boundaries: &ForwardBackward<'_>, first: usize, consume: &mut Consume<'_, T, E>| {
            let work = |workers: &mut Workers<'_, dyn SumWorker + '_>, group: &mut Group, tiles| {
                Job::new(boundaries, tiles).until_confirmed(|job| work(job, workers, group))
            };
            Engine::map_jobs(&jobs[first..], || sums.workers(), work, consume)
        };
        let mut done = 0;
        if let Some(steps) = self.warm_up {
            // Between jobs an estimate cannot be corrected, so it gets a longer warm-up.
            let starts_job = |tile: usize| jobs.binary_search_by_key(&tile, |job| job.start).is_ok();
            let steps = |tile| if starts_job(tile) { 4 * steps } else { steps }.min(tiling.tile_steps);
            let (mut held, mut repeats) = (None, 0);
            let outcome =
                run(&ForwardBackward::estimated(engine, &sums, steps), 0, &mut |(result, repeated)| {
                    repeats += repeated;
                    // When most jobs are run twice, exact boundaries cost less.
                    if repeats > 4 + done / 2 {
                        return Err(Stop::Unconfirmed);
                    }
                    done += usize::from(held.is_some());
                    held.replace(result).map_or(Ok(()), &mut consume).map_err(Stop::Refused)
                });
            match outcome {
                Ok(()) => return held.map_or(Ok(()), consume),
                Err(Stop::Refused(error)) => return Err(error),
                Err(Stop::Lost(_) | Stop::Unconfirmed) => {}
            }
        }
        let boundaries = ForwardBackward::exact(engine, &sums);
        run(&boundaries, done, &mut |(result, _)| consume(result).map_err(Stop::Refused)).map_err(|stop| {
            match stop {
                Stop::Lost(tile) => engine.impossible(tile, &boundaries.alpha, 0.0).into(),
                Stop::Refused(error) => error,
                Stop::Unconfirmed => unreachable!("exact boundaries are not checked"),
            }
        })
    }
}

#[derive(PartialEq)]
enum Kind {
    Estimated,
    Exact,
    /// Exact, but without the states whose posterior is negligible.
    Pruned,
}

/// α and β at every tile boundary.
struct ForwardBackward<'a> {
    engine: &'a Engine<'a>,
    alpha: Boundaries,
    beta: Boundaries,
    kind: Kind,
}

impl<'a> ForwardBackward<'a> {
    fn estimated(engine: &'a Engine<'a>, sums: &Sums<'_>, steps: impl Fn(usize) -> usize) -> Self {
        let alpha = Boundaries::estimate(engine, &SumSweep::<false>(sums), &steps);
        let beta = Boundaries::estimate(engine, &SumSweep::<true>(sums), &steps);
        Self { engine, alpha, beta, kind: Kind::Estimated }
    }

    fn exact(engine: &'a Engine<'a>, sums: &Sums<'_>) -> Self {
        let mut alpha = Boundaries::find(engine, &SumSweep::<false>(sums), Scope::Divided);
        let mut beta = Boundaries::find(engine, &SumSweep::<true>(sums), Scope::Divided);
        let kind = if prune(engine, &mut alpha, &mut beta) { Kind::Pruned } else { Kind::Exact };
        Self { engine, alpha, beta, kind }
    }
}

/// Vectors that replace the estimates of α and of β for some tiles.
type Corrections = [BTreeMap<usize, Vec<f64>>; 2];
const ALPHA: usize = 0;
const BETA: usize = 1;

/// The tiles that a thread takes at once, with their boundaries.
pub(crate) struct Job<'a> {
    pub engine: &'a Engine<'a>,
    pub tiles: Range<usize>,
    boundaries: &'a ForwardBackward<'a>,
    corrections: Corrections,
    /// Those that the present run has found.
    found: Corrections,
}

impl<'a> Job<'a> {
    fn new(boundaries: &'a ForwardBackward<'a>, tiles: Range<usize>) -> Self {
        Self {
            engine: boundaries.engine,
            tiles,
            boundaries,
            corrections: Corrections::default(),
            found: Corrections::default(),
        }
    }

    /// Repeats `work` until it needs no corrections, and says how often.
    fn until_confirmed<T, E>(
        mut self,
        mut work: impl FnMut(&mut Self) -> Result<T, usize>,
    ) -> Result<(T, usize), Stop<E>> {
        for repeats in 0..4 {
            let result = work(&mut self).map_err(Stop::Lost)?;
            if self.found.iter().all(BTreeMap::is_empty) {
                return Ok((result, repeats));
            }
            if !self.found.iter().flat_map(BTreeMap::keys).any(|tile| self.tiles.contains(tile)) {
                break;
            }
            for (corrections, found) in self.corrections.iter_mut().zip(&mut self.found) {
                corrections
                    .extend(std::mem::take(found).into_iter().filter(|(tile, _)| self.tiles.contains(tile)));
            }
        }
        Err(Stop::Unconfirmed)
    }

    /// α at the start of a tile.
    pub fn alpha(&self, tile: usize) -> &[f64] {
        self.corrections[ALPHA].get(&tile).map_or(self.boundaries.alpha.entry(tile), Vec::as_slice)
    }

    /// β at the end of a tile.
    pub fn beta(&self, tile: usize) -> &[f64] {
        self.corrections[BETA].get(&tile).map_or(self.boundaries.beta.entry(tile), Vec::as_slice)
    }

    /// Sweeps forward over `tiles`, keeping the rows, and readies `group` for the way back.
    /// Returns α at the end of each tile.
    pub fn forward(&self, worker: &mut dyn SumWorker, group: &mut Group, tiles: &[usize]) -> Vec<f64> {
        group.clear();
        tiles.iter().for_each(|&tile| group.push(self.engine.tiling.tiles[tile], self.alpha(tile)));
        worker.forward(group, true);
        let mut ends = Vec::with_capacity(tiles.len() * self.engine.graph.states());
        for (lane, &tile) in tiles.iter().enumerate() {
            ends.extend(group.vector(lane));
            let beta = self.beta(tile);
            let has_path =
                group.vector(lane).iter().zip(beta).any(|(&alpha, &beta)| alpha != 0.0 && beta != 0.0);
            if !has_path {
                group.lost |= 1 << lane;
            }
            group.vector_mut(lane).copy_from_slice(beta);
        }
        ends
    }

    /// Compares α at a tile's end, and β at its start, with those that its neighbours were given.
    pub fn check(&mut self, tile: usize, alpha: &[f64], beta: &[f64]) {
        if self.boundaries.kind != Kind::Estimated {
            return;
        }
        if !self.engine.tiling.is_last(tile) && !compact::agree(alpha, self.alpha(tile + 1)) {
            self.found[ALPHA].insert(tile + 1, alpha.to_vec());
        }
        if self.engine.tiling.tiles[tile].start > 0 && !compact::agree(beta, self.beta(tile - 1)) {
            self.found[BETA].insert(tile - 1, beta.to_vec());
        }
    }

    /// A tile's share of its sequence's log-likelihood, given what its forward sweep found.
    pub fn log_likelihood(&self, index: usize, log_scale: f64, alpha: &[f64]) -> f64 {
        let (engine, tile) = (self.engine, self.engine.tiling.tiles[index]);
        let ForwardBackward { alpha: forward, kind, .. } = self.boundaries;
        let is_pruned = *kind == Kind::Pruned && engine.tiling.of_sequence(tile.sequence).len() > 1;
        let (mut sum, alpha) = if is_pruned {
            (forward.log_scale(index), forward.exit(tile.sequence))
        } else {
            (log_scale, alpha)
        };
        if tile.start == 0 {
            sum += engine.data.log_factor(tile.sequence) + forward.first_log_scale(tile.sequence);
        }
        if engine.tiling.is_last(index) {
            sum += engine.ending(alpha);
        }
        sum
    }
}

/// The posterior of each state at one position.
pub(crate) fn at_boundary<'a>(alpha: &'a [f64], beta: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let products =
        alpha.iter().zip(beta).map(|(&alpha, &beta)| compact::expand(alpha) * compact::expand(beta));
    let scale = products.clone().sum::<Extended>().recip();
    products.map(move |product| (product * scale).to_f64())
}
