//! Forward-backward: the posterior of each state, or of any function of it, at each position.

use std::sync::Mutex;

use crate::engine::sums::SumWorker;
use crate::engine::{Group, Job, Output, Projection, Smoothing, Term, at_boundary};
use crate::{Engine, Error, duration};

/// The results for one tile: consecutive positions of a sequence. Tiles come in order and cover
/// every position once.
#[derive(Clone, Copy, Debug)]
pub struct TileValues<'a, T> {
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
        Self {
            count,
            by_state: group_of_state.iter().map(|&function| Term { function, value: 1.0 }).collect(),
        }
    }

    /// One function, from its value at each state. Values must be finite and not negative;
    /// for others, subtract the smallest and add it back to the means.
    pub fn one(values: &[f64]) -> Result<Self, Error> {
        if let Some(value) = values.iter().find(|value| !(0.0..1e100).contains(*value)) {
            return Err(Error::invalid(format_args!("the function value {value} is negative or too large")));
        }
        Ok(Self { count: 1, by_state: values.iter().map(|&value| Term { function: 0, value }).collect() })
    }

    /// The number of functions, and so of values at each position.
    pub fn count(&self) -> usize {
        self.count
    }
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
        let (projection, smoothing) = (self.projection(functions, Output::Means)?, Smoothing::new(self));
        let store = smoothing.engine.storing(sequences, functions.count, <[f64]>::copy_from_slice);
        stream(&smoothing, &projection, store, Ok)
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
        let misfit = || Error::invalid("the buffer does not fit the sequences");
        let buffers: Option<Vec<_>> =
            (0..self.tiling.sequences()).map(|s| all.split_off_mut(..self.data.length(s) * width)).collect();
        buffers.filter(|_| all.is_empty()).ok_or_else(misfit)
    }

    /// A function that lets any thread `copy` a tile's values to their place in a buffer.
    pub(crate) fn storing<T, U: Send>(
        &self,
        sequences: Vec<&mut [U]>,
        width: usize,
        copy: fn(&mut [U], &[T]),
    ) -> impl Fn(TileValues<'_, T>) + Sync {
        let mut places = Vec::with_capacity(self.tiling.tiles.len());
        for (sequence, mut values) in sequences.into_iter().enumerate() {
            for tile in self.tiling.of_sequence(sequence) {
                let place = values.split_off_mut(..self.tiling.positions(tile) * width);
                places.push(Mutex::new(place.unwrap_or_default()));
            }
        }
        move |TileValues { sequence, start, values }| {
            let tile = self.tiling.of_sequence(sequence).start + start / self.tiling.tile_steps;
            copy(&mut places[tile].lock().expect("each place has one writer"), values);
        }
    }

    /// Streams posterior means in memory that does not grow with their number: `map` sees each
    /// tile on any thread, perhaps more than once, and `consume` gets its final results in order. Neither may call into rayon.
    pub fn stream_posterior<T: Send, E: From<Error> + Send>(
        &self,
        functions: &Functions,
        map: impl Fn(TileValues<'_, f64>) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        self.stream_smoothed(&self.projection(functions, Output::Means)?, map, consume)
    }

    fn projection(&self, functions: &Functions, output: Output) -> Result<Projection, Error> {
        if functions.by_state.len() != self.graph.states() {
            return Err(Error::invalid("the functions are for another number of states"));
        }
        Ok(Projection::new(functions.count, functions.by_state.clone(), output, self.fold.as_ref()))
    }

    /// The first of `values`, which has `width` for each position, as the results of a tile.
    pub(crate) fn tile_values<'b, T>(
        &self,
        index: usize,
        values: &'b [T],
        width: usize,
    ) -> TileValues<'b, T> {
        let (tile, positions) = (self.tiling.tiles[index], self.tiling.positions(index));
        TileValues { sequence: tile.sequence, start: tile.start, values: &values[..positions * width] }
    }

    pub(crate) fn stream_smoothed<T: Send, E: From<Error> + Send>(
        &self,
        projection: &Projection,
        map: impl Fn(TileValues<'_, f64>) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        stream(&Smoothing::new(self), projection, map, consume)
    }

    /// Streams posterior decoding: at each position, the first function with the largest mean.
    /// The result may be a path that the model forbids.
    pub fn stream_posterior_decoding<T: Send, E: From<Error> + Send>(
        &self,
        functions: &Functions,
        map: impl Fn(TileValues<'_, u16>) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let decode = |TileValues { sequence, start, values }: TileValues<'_, f64>| {
            // Adding 2⁵² leaves a whole number in the low bits, which is faster than a conversion.
            let decoded: Vec<u16> =
                values.iter().map(|index| (index + (1_u64 << 52) as f64).to_bits() as u16).collect();
            map(TileValues { sequence, start, values: &decoded })
        };
        self.stream_smoothed(&self.projection(functions, Output::Largest)?, decode, consume)
    }
}

fn stream<T: Send, E: From<Error> + Send>(
    smoothing: &Smoothing<'_>,
    projection: &Projection,
    map: impl Fn(TileValues<'_, f64>) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    if smoothing.engine.graph.has_delays() {
        return duration::stream_posterior(&smoothing.engine, projection, map, consume);
    }
    smoothing.map_jobs(
        0,
        |job, workers, group| {
            let (engine, all) = (job.engine, job.tiles.clone());
            let mut results: Vec<Option<T>> = all.clone().map(|_| None).collect();
            let mut keep =
                |index: usize, tile: TileValues<'_, f64>| results[index - all.start] = Some(map(tile));
            engine.run_job(all.clone(), |tiles, unbounded| {
                smooth(job, workers.get(unbounded), group, tiles, projection, &mut keep)
            })?;
            Ok(results)
        },
        |results| results.into_iter().flatten().try_for_each(&mut consume),
    )
}

/// Shows `visit` each tile's values, and returns the tiles that were lost.
fn smooth(
    job: &mut Job<'_>,
    worker: &mut dyn SumWorker,
    group: &mut Group,
    tiles: &[usize],
    projection: &Projection,
    visit: &mut dyn FnMut(usize, TileValues<'_, f64>),
) -> Vec<usize> {
    let (tiling, states) = (&job.engine.tiling, job.engine.graph.states());
    let ends = job.forward(worker, group, tiles);
    if !group.all_lost() {
        worker.smooth(group, projection);
    }
    let mut means = vec![0.0; projection.functions];
    for (lane, index) in group.kept_of(tiles) {
        job.check(index, &ends[lane * states..][..states], group.vector(lane));
        let (tile, values) = (tiling.tiles[index], worker.smoothed(lane));
        if projection.output == Output::Backward {
            values[tile.steps * states..].copy_from_slice(job.beta(index));
        } else if tiling.is_last(index) {
            let posterior = at_boundary(&ends[lane * states..][..states], job.beta(index));
            projection.apply(posterior, &mut means, &mut values[tile.steps * projection.width()..]);
        }
        visit(index, job.engine.tile_values(index, values, projection.width()));
    }
    group.lost_of(tiles)
}
