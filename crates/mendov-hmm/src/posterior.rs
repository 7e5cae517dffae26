//! Forward-backward: the posterior of each state, or of any function of it, at each position.

use std::sync::Mutex;

use mendov_prob::Extended;
use mendov_runtime::ordered_map;

use crate::engine::boundaries::{Boundaries, Scope};
use crate::engine::sums::{SumSweep, SumWorker, Sums};
use crate::engine::{Group, Projection, Term, Workers, compact};
use crate::{Engine, Error};

/// Consecutive positions of one sequence. Blocks come in order and cover every position once.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a, T> {
    /// The sequence's index.
    pub sequence: usize,
    /// The first position, counted from 0.
    pub start: usize,
    /// The results, position by position.
    pub values: &'a [T],
}

/// Functions of the hidden state, such as the indicator of a label.
#[derive(Clone, Debug)]
pub struct Functions {
    count: usize,
    by_state: Vec<Term>,
}

impl Functions {
    /// The indicator of each state: its mean is the state's posterior probability.
    pub fn states(states: usize) -> Self {
        Self::groups(&(0..states).collect::<Vec<_>>())
    }

    /// The indicator of each group, from each state's group number.
    pub fn groups(group_of_state: &[usize]) -> Self {
        let count = group_of_state.iter().max().map_or(0, |last| last + 1);
        Self { count, by_state: group_of_state.iter().map(|&group| (group, 1.0)).collect() }
    }

    /// One function, from its value at each state. Values must be finite and not negative;
    /// for others, subtract the smallest and add it back to the means.
    pub fn one(values: &[f64]) -> Result<Self, Error> {
        if let Some(value) = values.iter().find(|value| !(0.0..1e100).contains(*value)) {
            return Err(Error::invalid(format_args!("the function value {value} is negative or too large")));
        }
        Ok(Self { count: 1, by_state: values.iter().map(|&value| (0, value)).collect() })
    }

    /// The number of functions, and so of values at each position.
    pub fn count(&self) -> usize {
        self.count
    }
}

/// α and β at every tile boundary.
pub(crate) struct Smoothing<'a> {
    pub engine: &'a Engine<'a>,
    pub alpha: Boundaries,
    pub beta: Boundaries,
}

impl<'a> Smoothing<'a> {
    pub fn new(engine: &'a Engine<'a>, sums: &'a Sums<'a>) -> Self {
        let alpha = Boundaries::find(engine, &SumSweep::<false>(sums), Scope::Divided);
        let beta = Boundaries::find(engine, &SumSweep::<true>(sums), Scope::Divided);
        Self { engine, alpha, beta }
    }

    /// Sweeps forward over `tiles`, keeping the rows, and readies `group` for the way back.
    /// Returns α at the end of each tile.
    pub fn forward(&self, worker: &mut dyn SumWorker, group: &mut Group, tiles: &[usize]) -> Vec<f64> {
        group.clear();
        tiles.iter().for_each(|&tile| group.push(self.engine.tiling.tiles[tile], self.alpha.entry(tile)));
        worker.forward(group, true);
        let mut ends = Vec::with_capacity(tiles.len() * self.engine.graph.states());
        for (lane, &tile) in tiles.iter().enumerate() {
            ends.extend(group.vector(lane));
            let beta = self.beta.entry(tile);
            if !group.vector(lane).iter().zip(beta).any(|(&alpha, &beta)| alpha != 0.0 && beta != 0.0) {
                group.lost |= 1 << lane;
            }
            group.vector_mut(lane).copy_from_slice(beta);
        }
        ends
    }

    pub fn impossible(&self, tile: usize) -> Error {
        self.engine.impossible(tile, &self.alpha, 0.0)
    }
}

/// The posterior of each state at one position.
pub(crate) fn at_boundary<'a>(alpha: &'a [f64], beta: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let products =
        alpha.iter().zip(beta).map(|(&alpha, &beta)| compact::expand(alpha) * compact::expand(beta));
    let scale = products.clone().sum::<Extended>().recip();
    products.map(move |product| (product * scale).to_f64())
}

impl Engine<'_> {
    /// For each sequence, the posterior means of `functions`, position by position.
    ///
    /// ```
    /// use mendov_hmm::{Engine, Functions, Graph, Likelihoods};
    ///
    /// let graph = Graph::dense(&[0.5, 0.5], &[0.5; 4])?;
    /// let data = Likelihoods::new(2, vec![0.3_f64.ln(), 0.1_f64.ln()], &[1])?;
    /// let posterior = Engine::new(&graph, &data)?.posterior(&Functions::states(2))?;
    /// assert!((posterior[0][0] - 0.75).abs() < 1e-12);
    /// # Ok::<(), mendov_hmm::Error>(())
    /// ```
    pub fn posterior(&self, functions: &Functions) -> Result<Vec<Vec<f64>>, Error> {
        let mut all = self.buffers(functions.count);
        self.fill_posterior(functions, all.iter_mut().map(Vec::as_mut_slice).collect())?;
        Ok(all)
    }

    /// The same into one buffer, the sequences end to end.
    pub fn posterior_into(&self, functions: &Functions, means: &mut [f64]) -> Result<(), Error> {
        self.fill_posterior(functions, self.divide(means, functions.count)?)
    }

    fn fill_posterior(&self, functions: &Functions, sequences: Vec<&mut [f64]>) -> Result<(), Error> {
        let store = self.storing(sequences, functions.count, <[f64]>::copy_from_slice);
        self.stream_posterior(functions, store, Ok)
    }

    /// For each sequence, `width` places for each position.
    pub(crate) fn buffers<T: Clone + Default>(&self, width: usize) -> Vec<Vec<T>> {
        (0..self.tiling.sequences()).map(|s| vec![T::default(); self.data.length(s) * width]).collect()
    }

    /// The same, cut from one buffer.
    pub(crate) fn divide<'b, T>(
        &self,
        mut all: &'b mut [T],
        width: usize,
    ) -> Result<Vec<&'b mut [T]>, Error> {
        let parts: Option<Vec<_>> =
            (0..self.tiling.sequences()).map(|s| all.split_off_mut(..self.data.length(s) * width)).collect();
        parts
            .filter(|_| all.is_empty())
            .ok_or_else(|| Error::invalid("the buffer does not fit the sequences"))
    }

    /// A function that lets any thread `copy` a block to its place in its sequence's buffer.
    pub(crate) fn storing<T, U: Send>(
        &self,
        sequences: Vec<&mut [U]>,
        width: usize,
        copy: fn(&mut [U], &[T]),
    ) -> impl Fn(Block<'_, T>) + Sync {
        let mut places = Vec::with_capacity(self.tiling.tiles.len());
        for (sequence, mut values) in sequences.into_iter().enumerate() {
            for tile in self.tiling.of_sequence(sequence) {
                places.push(Mutex::new(
                    values.split_off_mut(..self.tiling.positions(tile) * width).unwrap_or_default(),
                ));
            }
        }
        move |block| {
            let tile = self.tiling.of_sequence(block.sequence).start + block.start / self.tiling.tile_steps;
            copy(&mut places[tile].lock().expect("each place has one writer"), block.values);
        }
    }

    /// Streams posterior means in memory that does not grow with their number: `map` sees each
    /// block on any thread, and `consume` gets its results in order. Neither may call into rayon.
    pub fn stream_posterior<T: Send, E: From<Error> + Send>(
        &self,
        functions: &Functions,
        map: impl Fn(Block<'_, f64>) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        if functions.by_state.len() != self.graph.states() {
            return Err(Error::invalid("the functions are for another number of states").into());
        }
        self.stream_smoothed(
            &Projection::new(functions.count, functions.by_state.clone(), self.fold.as_ref()),
            map,
            consume,
        )
    }

    /// The table row of each position of a block that has `width` values for each.
    pub(crate) fn rows_of<T>(&self, block: &Block<'_, T>, width: usize) -> Vec<u32> {
        let mut rows = vec![0; block.values.len() / width];
        self.data.rows(block.sequence, block.start, &mut rows);
        rows
    }

    pub(crate) fn stream_smoothed<T: Send, E: From<Error> + Send>(
        &self,
        projection: &Projection,
        map: impl Fn(Block<'_, f64>) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let sums = Sums::new(self);
        let smoothing = Smoothing::new(self, &sums);
        let jobs = self.tiling.jobs(0);
        let work = |(workers, group): &mut (Workers<'_, dyn SumWorker + '_>, Group), job: usize| {
            let job = jobs[job].clone();
            let mut results: Vec<Option<T>> = job.clone().map(|_| None).collect();
            let mut keep = |tile: usize, block: Block<'_, f64>| results[tile - job.start] = Some(map(block));
            self.run_job(job.clone(), |tiles, unbounded| {
                smooth(&smoothing, workers.get(unbounded), group, tiles, projection, &mut keep)
            })
            .map_err(|tile| smoothing.impossible(tile))?;
            Ok(results)
        };
        ordered_map(
            jobs.len(),
            || (sums.workers(), Group::default()),
            work,
            |results| results.into_iter().flatten().try_for_each(&mut consume),
        )
    }

    /// Streams posterior decoding: at each position, the first function with the largest mean.
    /// The result may be a path that the model forbids.
    pub fn stream_posterior_decoding<T: Send, E: From<Error> + Send>(
        &self,
        functions: &Functions,
        map: impl Fn(Block<'_, u16>) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let largest = |means: &[f64]| {
            (0..)
                .zip(means)
                .fold(
                    (0, f64::MIN),
                    |best, (i, &mean): (usize, _)| if mean > best.1 { (i, mean) } else { best },
                )
                .0 as u16
        };
        let decode = |Block { sequence, start, values }: Block<'_, f64>| {
            map(Block {
                sequence,
                start,
                values: &values.chunks_exact(functions.count).map(largest).collect::<Vec<_>>(),
            })
        };
        self.stream_posterior(functions, decode, consume)
    }
}

/// Shows `visit` each tile's block, and returns the tiles that were lost.
fn smooth(
    smoothing: &Smoothing<'_>,
    worker: &mut dyn SumWorker,
    group: &mut Group,
    tiles: &[usize],
    projection: &Projection,
    visit: &mut dyn FnMut(usize, Block<'_, f64>),
) -> Vec<usize> {
    let (tiling, states) = (&smoothing.engine.tiling, smoothing.engine.graph.states());
    let ends = smoothing.forward(worker, group, tiles);
    if !group.all_lost() {
        worker.smooth(group, projection);
    }
    for (lane, &index) in tiles.iter().enumerate().filter(|&(lane, _)| !group.is_lost(lane)) {
        let (tile, values) = (tiling.tiles[index], worker.smoothed(lane));
        if projection.is_backward_only {
            values[tile.steps * states..].copy_from_slice(smoothing.beta.entry(index));
        } else if tiling.is_last(index) {
            let last = &mut values[tile.steps * projection.functions..];
            last.fill(0.0);
            for (p, &(function, value)) in
                at_boundary(&ends[lane * states..][..states], smoothing.beta.entry(index))
                    .zip(&projection.by_state)
            {
                last[function] += value * p;
            }
        }
        visit(
            index,
            Block {
                sequence: tile.sequence,
                start: tile.start,
                values: &values[..tiling.positions(index) * projection.functions],
            },
        );
    }
    group.lost_of(tiles)
}
