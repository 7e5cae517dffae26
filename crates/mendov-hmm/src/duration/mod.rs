//! Inference on a graph whose states have minimum durations, as if each were that many states.
//!
//! One sweep from the right, in [`sweep`], gives the likelihood or the best score. It also records
//! how a path goes on from each state. [`replay`] hands those records back from the left, where the
//! best path, a drawn path or the [`posterior`] follows them.

mod delay;
mod posterior;
mod replay;
mod semiring;
mod sweep;
mod trellis;

use mendov_runtime::{check_interrupt, ordered_map};
use posterior::Posterior;
use rayon::prelude::*;
pub(crate) use replay::Replay;
pub(crate) use semiring::Sum;
use semiring::{Max, Semiring};
use sweep::Sweep;
pub(crate) use trellis::Trellis;

use crate::counts::add_counts;
use crate::emissions::{Weights, chunks};
use crate::engine::{Projection, argmax};
use crate::graph::Visit;
use crate::{Counts, Emissions, Engine, Error, TileValues};

/// A thread takes sequences until it has this many positions.
const JOB_POSITIONS: usize = 1 << 15;
/// The most values of one sequence that may wait for their turn to be consumed.
const MOST_WAITING_VALUES: usize = 1 << 22;

pub(crate) fn log_likelihoods(engine: &Engine<'_>) -> Vec<f64> {
    let trellis = Trellis::new(engine.graph, engine.data);
    let of_sequence = |sequence| {
        if engine.data.length(sequence) == 0 {
            return engine.graph.empty.ln();
        }
        let mut sweep = Sweep::new(&trellis, sequence);
        sweep.run::<Sum>(0, &mut []);
        sweep.log_probability(sweep.starts().sum())
    };
    (0..engine.data.sequences()).into_par_iter().map(of_sequence).collect()
}

pub(crate) fn stream_viterbi<T: Send, E: From<Error> + Send>(
    engine: &Engine<'_>,
    scored: bool,
    map: impl Fn(TileValues<'_, u16>) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<Vec<f64>, E> {
    let (graph, trellis) = (engine.graph, &Trellis::new(engine.graph, engine.data));
    let open = |sequence| {
        let mut replay = Replay::<Max>::new(trellis, sequence)?;
        let mut visit = Visit::begin(graph, argmax(replay.starts.iter().copied()).unwrap_or(0));
        Ok((replay.log_probability, move |state: &mut [u16]| {
            if let Some(best) = replay.advance()
                && !visit.serve()
            {
                visit.move_to(graph, trellis.target(visit.state, best[visit.state] as usize));
            }
            state[0] = visit.state as u16;
        }))
    };
    let scores = stream(engine, 1, open, map, consume)?;
    Ok(if scored { scores } else { Vec::new() })
}

/// Gives means, or the largest of them; never β.
pub(crate) fn stream_posterior<T: Send, E: From<Error> + Send>(
    engine: &Engine<'_>,
    projection: &Projection,
    map: impl Fn(TileValues<'_, f64>) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let trellis = Trellis::new(engine.graph, engine.data);
    let open = |sequence| {
        let (mut posterior, mut means) =
            (Posterior::new(&trellis, sequence)?, vec![0.0; projection.functions]);
        Ok((posterior.replay.log_probability, move |values: &mut [f64]| {
            projection.apply(posterior.advance().iter().copied(), &mut means, values);
        }))
    };
    stream(engine, projection.width(), open, map, consume).map(drop)
}

/// The steps that serve a minimum count towards no edge.
pub(crate) fn expected_counts(engine: &Engine<'_>) -> Result<Counts, Error> {
    let (trellis, mut total) = (Trellis::new(engine.graph, engine.data), engine.no_counts());
    // Each job clears and adds a whole table, which its positions must outweigh.
    let jobs = jobs(engine.data, JOB_POSITIONS.max(total.rows.len()));
    let count_job = |(): &mut (), job: usize| {
        let mut counts = engine.no_counts();
        jobs[job].iter().try_for_each(|&sequence| count(&trellis, sequence, &mut counts)).map(|()| counts)
    };
    ordered_map(
        jobs.len(),
        || (),
        count_job,
        |counts| {
            total.add(&counts);
            Ok(())
        },
    )?;
    Ok(total)
}

fn count(trellis: &Trellis<'_>, sequence: usize, counts: &mut Counts) -> Result<(), Error> {
    let (mut posterior, length) = (Posterior::new(trellis, sequence)?, trellis.data.length(sequence));
    counts.log_likelihood += posterior.replay.log_probability;
    add_counts(&mut counts.start, &posterior.replay.starts);
    let (mut weights, mut posteriors) = (Weights::default(), Vec::new());
    for positions in chunks(length) {
        posteriors.clear();
        positions.clone().for_each(|_| posteriors.extend_from_slice(posterior.advance()));
        weights.count(trellis.data, sequence, positions.start, &posteriors, counts);
    }
    add_counts(&mut counts.end, &posteriors[posteriors.len() - trellis.graph.states()..]);
    counts.edges.iter_mut().zip(posterior.edge_counts()).for_each(|(total, count)| *total += count);
    Ok(())
}

/// The sequences that are not empty, in runs of at least `positions` but for the last.
fn jobs(data: &dyn Emissions, positions: usize) -> Vec<Vec<usize>> {
    let (mut jobs, mut size) = (Vec::<Vec<usize>>::new(), 0);
    for sequence in (0..data.sequences()).filter(|&sequence| data.length(sequence) > 0) {
        match jobs.last_mut().filter(|_| size < positions) {
            Some(job) => job.push(sequence),
            None => {
                jobs.push(vec![sequence]);
                size = 0;
            }
        }
        size += data.length(sequence);
    }
    jobs
}

/// Streams the engine's tiles, and returns each sequence's score. `open` gives that score, and a
/// function that writes the `width` values of one position after another over zeros.
fn stream<V: Copy + Default, F: FnMut(&mut [V]), T: Send, E: From<Error> + Send>(
    engine: &Engine<'_>,
    width: usize,
    open: impl Fn(usize) -> Result<(f64, F), Error> + Sync,
    map: impl Fn(TileValues<'_, V>) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<Vec<f64>, E> {
    let (data, tiling) = (engine.data, &engine.tiling);
    let run = |sequence: usize, consume: &mut dyn FnMut(T) -> Result<(), E>| {
        let ((score, mut write), mut values) = (open(sequence)?, Vec::new());
        for tile in tiling.of_sequence(sequence) {
            check_interrupt();
            values.clear();
            values.resize(tiling.positions(tile) * width, V::default());
            values.chunks_exact_mut(width).for_each(&mut write);
            consume(map(TileValues { sequence, start: tiling.tiles[tile].start, values: &values }))?;
        }
        Ok::<_, E>(score)
    };
    let (jobs, mut scores) = (jobs(data, JOB_POSITIONS), vec![engine.graph.empty.ln(); data.sequences()]);
    if (0..data.sequences()).any(|sequence| data.length(sequence) * width > MOST_WAITING_VALUES) {
        for sequence in jobs.concat() {
            scores[sequence] = run(sequence, &mut consume)?;
        }
        return Ok(scores);
    }
    let collect = |&sequence: &usize| {
        let mut tiles = Vec::new();
        let score = run(sequence, &mut |tile| {
            tiles.push(tile);
            Ok(())
        })?;
        Ok((sequence, score, tiles))
    };
    let deliver = |results: Vec<(usize, f64, Vec<T>)>| {
        results.into_iter().try_for_each(|(sequence, score, tiles)| {
            scores[sequence] = score;
            tiles.into_iter().try_for_each(&mut consume)
        })
    };
    ordered_map(jobs.len(), || (), |(), job| jobs[job].iter().map(collect).collect(), deliver)?;
    Ok(scores)
}
