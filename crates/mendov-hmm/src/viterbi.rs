//! The most probable path.
//!
//! ```text
//! v[1][j]   = log start[j] + log e[1][j]
//! v[t+1][j] = log e[t+1][j] + maxᵢ (v[t][i] + log a[i][j])
//! ```
//!
//! The first sweep keeps no pointers: each score carries the state in which its path entered the
//! tile. That fixes the best path's state at every tile boundary. Each tile is then swept again
//! from its known first state, with pointers, and traced back from its known last one,
//! unless simply staying put matches the tile's known score.

use std::ops::Range;

use crate::emissions::Weights;
use crate::engine::boundaries::{Boundaries, Scope};
use crate::engine::maxima::{MaxWorker, Maxima};
use crate::engine::{Group, Tile, Workers, argmax, compact};
use crate::{Engine, Error, TileValues, duration};

/// A path of hidden states through one sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// The state at each position.
    pub states: Vec<u16>,
    /// The natural logarithm of the joint probability of path and sequence.
    pub log_probability: f64,
}

impl Engine<'_> {
    /// The most probable path through each sequence.
    pub fn viterbi(&self) -> Result<Vec<Path>, Error> {
        let mut paths = self.buffers(1);
        let scores = self.fill_paths(paths.iter_mut().map(Vec::as_mut_slice).collect())?;
        let path = |(states, log_probability)| Path { states, log_probability };
        Ok(paths.into_iter().zip(scores).map(path).collect())
    }

    /// Writes the same paths end to end into one buffer, and returns their log-probabilities.
    pub fn viterbi_into<T: From<u16> + Send>(&self, paths: &mut [T]) -> Result<Vec<f64>, Error> {
        self.fill_paths(self.divide(paths, 1)?)
    }

    fn fill_paths<T: From<u16> + Send>(&self, paths: Vec<&mut [T]>) -> Result<Vec<f64>, Error> {
        let copy = |path: &mut [T], states: &[u16]| {
            path.iter_mut().zip(states).for_each(|(place, &state)| *place = state.into())
        };
        self.stream_viterbi(true, self.storing(paths, 1, copy), Ok)
    }

    /// Streams the most probable paths, as [`Engine::stream_posterior`] does posteriors.
    /// With `scored` it returns each path's log-probability, and otherwise nothing.
    pub fn stream_viterbi<T: Send, E: From<Error> + Send>(
        &self,
        scored: bool,
        map: impl Fn(TileValues<'_, u16>) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<Vec<f64>, E> {
        if self.graph.has_delays() {
            return duration::stream_viterbi(self, scored, map, consume);
        }
        let maxima = Maxima::new(self);
        let decoder = Decoder::new(self, &maxima, scored);
        let mut scores = vec![0.0; self.tiling.sequences()];
        // Tiles in which the path stays put drop out, and the rest must still fill the lanes.
        Self::map_jobs(
            &self.tiling.jobs(4 * self.tiling.lanes * self.tiling.tile_steps),
            || maxima.workers(true),
            |workers, group, job| Ok::<_, E>(decoder.decode_job(workers, group, job, &map)?),
            |results| {
                results.into_iter().flatten().try_for_each(|Decoded { sequence, score, mapped }| {
                    scores[sequence] += score;
                    consume(mapped)
                })
            },
        )?;
        let complete = |(sequence, score): (usize, f64)| {
            if self.data.length(sequence) == 0 {
                self.graph.empty.ln()
            } else {
                score + self.data.log_factor(sequence)
            }
        };
        Ok(scores.into_iter().enumerate().filter(|_| scored).map(complete).collect())
    }
}

/// What `map` made of a tile's path, and the tile's share of its sequence's score.
struct Decoded<T> {
    sequence: usize,
    score: f64,
    mapped: T,
}

/// Takes a tile's number, its path and its share of the score.
type Visit<'a> = dyn FnMut(usize, TileValues<'_, u16>, f64) + 'a;

struct Decoder<'a> {
    engine: &'a Engine<'a>,
    maxima: &'a Maxima<'a>,
    best: Boundaries,
    end_scores: Vec<f64>,
    /// The path's first and last state in each tile, unless the tile is a whole sequence or
    /// there is no path.
    pinned: Vec<Option<[u16; 2]>>,
    /// Unrounded logarithms of the table and the edges, if paths are to be scored. Densities are
    /// not worked out a third time: there a step's score is that of the sweep, plus what rounding
    /// took from its edge. A position's largest density is never rounded.
    logs: Option<(Vec<f64>, Vec<f64>)>,
}

impl<'a> Decoder<'a> {
    fn new(engine: &'a Engine<'a>, maxima: &'a Maxima<'a>, scored: bool) -> Self {
        let (graph, tiling) = (engine.graph, &engine.tiling);
        let logs = scored.then(|| {
            let edges = engine.step_weights().map(|weight| weight.ln());
            if engine.data.densities().is_some() {
                // Every position names a row of zeros.
                return (vec![0.0; graph.states()], edges.map(|log| log - maxima.grid.round(log)).collect());
            }
            (engine.data.table().weights.iter().map(|&stored| compact::ln(stored)).collect(), edges.collect())
        });
        let best = Boundaries::find(engine, &maxima, Scope::Divided);
        let end_scores = graph.end.iter().map(|end| maxima.grid.round(end.ln())).collect();
        let mut decoder =
            Self { engine, maxima, best, end_scores, pinned: vec![None; tiling.tiles.len()], logs };
        for sequence in (0..tiling.sequences()).filter(|&sequence| tiling.of_sequence(sequence).len() > 1) {
            let tiles = tiling.of_sequence(sequence);
            let Some(mut last) = decoder.last_state(decoder.best.exit(sequence)) else { continue };
            for tile in tiles.rev() {
                let first = decoder.best.origin(tile, last);
                decoder.pinned[tile] = Some([first as u16, last as u16]);
                last = first;
            }
        }
        decoder
    }

    /// The first of the best states to stop in.
    fn last_state(&self, scores: &[f64]) -> Option<usize> {
        argmax(scores.iter().zip(&self.end_scores).map(|(score, end)| score + end))
    }

    fn decode_job<T>(
        &self,
        workers: &mut Workers<'_, dyn MaxWorker + '_>,
        group: &mut Group,
        job: Range<usize>,
        map: impl Fn(TileValues<'_, u16>) -> T,
    ) -> Result<Vec<Option<Decoded<T>>>, Error> {
        let mut results: Vec<_> = job.clone().map(|_| None).collect();
        let mut keep = |tile: usize, path: TileValues<'_, u16>, score| {
            results[tile - job.start] = Some(Decoded { sequence: path.sequence, score, mapped: map(path) })
        };
        let moving = self.decode_stays(job.clone(), &mut keep);
        self.engine
            .run_job(moving, 1, |tiles, unbounded| {
                self.decode(workers.get(unbounded), group, tiles, &mut keep)
            })
            .map_err(|tile| self.engine.impossible(tile, &self.best, f64::NEG_INFINITY))?;
        Ok(results)
    }

    /// Decodes the tiles in which staying put scores as well as the best path is known to, and
    /// returns the others. It gives up on a job where that seldom holds.
    fn decode_stays(&self, job: Range<usize>, visit: &mut Visit<'_>) -> Vec<usize> {
        let tiling = &self.engine.tiling;
        let (mut rows, mut path, mut credit) = (Vec::new(), Vec::new(), 2);
        if self.engine.data.densities().is_some() || self.engine.powers.is_some() {
            return job.collect();
        }
        let mut stays = |index: usize| {
            let (tile, ends) = (tiling.tiles[index], self.pinned[index].filter(|_| credit > 0)?);
            rows.resize(tile.steps + 1, 0);
            self.engine.data.rows(tile.sequence, tile.start, &mut rows);
            let score = self.maxima.stay(&rows, ends, &mut path)?;
            let after = if tiling.is_last(index) {
                self.best.exit(tile.sequence)
            } else {
                self.best.entry(index + 1)
            };
            let [first, last] = ends.map(usize::from);
            let is_best = score == after[last] - self.best.entry(index)[first] + self.best.log_scale(index);
            credit += if is_best { 2 } else { -1 };
            is_best.then(|| self.report(index, &path, &rows, score, visit))
        };
        job.filter(|&index| stays(index).is_none()).collect()
    }

    /// `swept` is the rounded score of the path's steps.
    fn report(&self, index: usize, path: &[u16], rows: &[u32], swept: f64, visit: &mut Visit<'_>) {
        visit(index, self.engine.tile_values(index, path, 1), self.score(index, path, rows, swept));
    }

    /// Sweeps and traces back a group of tiles, and returns the lost ones.
    fn decode(
        &self,
        worker: &mut dyn MaxWorker,
        group: &mut Group,
        tiles: &[usize],
        visit: &mut Visit<'_>,
    ) -> Vec<usize> {
        let tiling = &self.engine.tiling;
        group.clear();
        for (lane, &tile) in tiles.iter().enumerate() {
            group.push(tiling.tiles[tile], self.best.entry(tile));
            if let Some([first, _]) = self.pinned[tile] {
                group.vector_mut(lane).fill(f64::NEG_INFINITY);
                group.vector_mut(lane)[first as usize] = 0.0;
            }
        }
        worker.forward(group, true);
        let mut last_states = Vec::with_capacity(tiles.len());
        for (lane, &tile) in tiles.iter().enumerate() {
            let last = match self.pinned[tile] {
                Some([_, last]) => Some(last.into()),
                None if tiling.of_sequence(tiling.tiles[tile].sequence).len() > 1 => None,
                None => self.last_state(group.vector(lane)),
            };
            group.lost |= u32::from(last.is_none()) << lane;
            last_states.push(last.unwrap_or(0));
        }
        if !group.all_lost() {
            worker.trace(&last_states);
        }
        for (lane, index) in group.kept_of(tiles) {
            let (path, rows) = worker.path(lane);
            let entered =
                if self.pinned[index].is_some() { 0.0 } else { self.best.entry(index)[path[0] as usize] };
            let swept = group.log_scales[lane] + group.vector(lane)[last_states[lane]] - entered;
            self.report(index, path, rows, swept, visit);
        }
        group.lost_of(tiles)
    }

    /// The log-probability of a tile's steps, and of the sequence's start and end if it has them.
    fn score(&self, tile: usize, path: &[u16], rows: &[u32], swept: f64) -> f64 {
        let Some((table, edges)) = &self.logs else { return 0.0 };
        let (graph, states) = (self.engine.graph, self.engine.graph.states());
        let Tile { sequence, start, .. } = self.engine.tiling.tiles[tile];
        let mut sums = [0.0; 2];
        if self.engine.data.densities().is_some() {
            let first = || Weights::default().logs(self.engine.data, sequence, 0..1)[path[0] as usize];
            sums = [swept, if start == 0 { first() } else { 0.0 }];
        }
        if start == 0 {
            sums[0] +=
                graph.start[path[0] as usize].ln() + table[rows[0] as usize * states + path[0] as usize];
        }
        if self.engine.tiling.is_last(tile) {
            sums[1] += graph.end[path[path.len() - 1] as usize].ln();
        }
        let steps = path.iter().zip(&path[1..]).zip(&rows[1..]);
        let steps = steps.map(|((&from, &to), &row)| (usize::from(from), usize::from(to), row as usize));
        // Two sums take turns, so that their additions overlap in time.
        let add = |sums: [f64; 2], edge: usize, to: usize, row: usize| {
            [sums[1], sums[0] + (edges[edge] + table[row * states + to])]
        };
        sums = if self.engine.powers.is_some() {
            (start + 1..).zip(steps).fold(sums, |sums, (position, (from, to, row))| {
                let step = self.engine.step_into(sequence, position, from, to);
                add(sums, step.expect("the path is possible"), to, row)
            })
        } else if graph.is_complete() {
            steps.fold(sums, |sums, (from, to, row)| add(sums, from * states + to, to, row))
        } else {
            let (mut previous, mut edge) = ((usize::MAX, 0), 0);
            steps.fold(sums, |sums, (from, to, row)| {
                if previous != (from, to) {
                    (previous, edge) = ((from, to), graph.edge(from, to).expect("the path follows edges"));
                }
                add(sums, edge, to, row)
            })
        };
        sums[0] + sums[1]
    }
}
