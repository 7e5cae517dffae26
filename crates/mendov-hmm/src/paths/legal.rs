//! The possible path with the most expected correct labels.
//!
//! ```text
//! s[t][j] = P(label of j at t | x) + max of s[t-1][i] over the i that can lead to j
//! ```

use super::Run;
use super::serving::{Arrival, Serving};
use super::traceback::{PathId, Traceback};
use crate::emissions::Weights;
use crate::{Engine, Error, Functions, Graph, TileValues};

const NO_PATH: Arrival = Arrival { score: f64::NEG_INFINITY, id: PathId::EMPTY };

impl Engine<'_> {
    /// Calls `consume(sequence, run)` for the runs of each sequence's best legal path, in order,
    /// as soon as they are settled. `groups` gives each state's label.
    pub fn stream_legal<E: From<Error> + Send>(
        &self,
        groups: &[usize],
        mut consume: impl FnMut(usize, Run) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        self.check_paths(groups)?;
        let functions = Functions::groups(groups);
        let copy = |tile: TileValues<'_, f64>| (tile.sequence, tile.start, tile.values.to_vec());
        let (mut search, mut weights) = (Search::new(self.graph, groups), Weights::default());
        self.stream_posterior(&functions, copy, |(sequence, start, values)| {
            let posteriors = values.chunks_exact(functions.count());
            let positions = start..start + posteriors.len();
            let emissions = weights.read(self.data, sequence, positions.clone());
            for ((position, emissions), posterior) in positions.clone().zip(emissions).zip(posteriors) {
                search.advance(position, emissions, posterior);
                if search.traceback.is_due() {
                    search.take_settled().into_iter().try_for_each(|run| consume(sequence, run))?;
                }
            }
            search.subtract_best();
            if positions.end == self.data.length(sequence) {
                search.finish(positions.end).into_iter().try_for_each(|run| consume(sequence, run))?;
            }
            Ok(())
        })
    }
}

/// The best path into each state so far.
struct Search<'a> {
    graph: &'a Graph,
    groups: &'a [usize],
    /// Those that may leave their state.
    free: Vec<Arrival>,
    serving: Vec<Serving>,
    entering: Vec<Arrival>,
    traceback: Traceback,
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, groups: &'a [usize]) -> Self {
        let (free, serving) = (vec![NO_PATH; groups.len()], Serving::of_states(graph));
        Self { graph, groups, entering: free.clone(), free, serving, traceback: Traceback::default() }
    }

    fn advance(&mut self, position: usize, emissions: &[f64], posterior: &[f64]) {
        self.find_entering(position);
        for (state, (&entering, &group)) in self.entering.iter().zip(self.groups).enumerate() {
            let gain = if emissions[state] == 0.0 { f64::NEG_INFINITY } else { posterior[group] };
            let entering = (entering.score + gain > f64::NEG_INFINITY)
                .then(|| Arrival { id: self.traceback.extend(entering.id, position, group), ..entering });
            let gained = |path: Arrival| Arrival { score: path.score + gain, ..path };
            self.free[state] = if self.graph.durations[state] == 1 {
                entering.map_or(NO_PATH, gained)
            } else {
                let staying = self.graph.edge(state, state).map(|_| gained(self.free[state]));
                best(staying.into_iter().chain(self.serving[state].advance(
                    position,
                    entering.as_slice(),
                    gain,
                )))
            };
        }
    }

    /// For each state, the best of the paths that can step into it.
    fn find_entering(&mut self, position: usize) {
        let graph = self.graph;
        self.entering.fill(NO_PATH);
        if position == 0 {
            let starts = self.entering.iter_mut().zip(&graph.start).filter(|(_, start)| !start.is_zero());
            return starts.for_each(|(path, _)| path.score = 0.0);
        }
        for (from, &path) in self.free.iter().enumerate().filter(|(_, path)| path.score > f64::NEG_INFINITY) {
            for edge in &graph.edges[graph.leaving(from)] {
                if path.score > self.entering[edge.to].score && !graph.skips_delay(edge) {
                    self.entering[edge.to] = path;
                }
            }
        }
    }

    /// Removes and returns the runs that all paths share.
    fn take_settled(&mut self) -> Vec<Run> {
        let free = self.free.iter_mut().map(|path| &mut path.id);
        let mut live: Vec<_> = free.chain(self.serving.iter_mut().flat_map(Serving::ids)).collect();
        self.traceback.prune(live.iter_mut().map(|id| &mut **id));
        self.traceback.take_shared(live.into_iter().map(|id| *id))
    }

    /// Small scores keep small differences visible.
    fn subtract_best(&mut self) {
        let top = best(self.free.iter().copied()).score;
        if top > f64::NEG_INFINITY {
            self.free.iter_mut().for_each(|path| path.score -= top);
            self.serving.iter_mut().for_each(|serving| serving.gain -= top);
        }
    }

    /// The remaining runs of the best path that can end. The next sequence may then begin.
    fn finish(&mut self, length: usize) -> Vec<Run> {
        let Self { graph, free, serving, traceback, .. } =
            std::mem::replace(self, Self::new(self.graph, self.groups));
        let can_end =
            free.into_iter().zip(&graph.end).filter(|(_, end)| !end.is_zero()).map(|(path, _)| path);
        let last = best(can_end.chain(serving.iter().flat_map(|serving| serving.cut_short(graph))));
        traceback.runs(last.id, length)
    }
}

/// The first of the best.
fn best(paths: impl Iterator<Item = Arrival>) -> Arrival {
    paths.fold(NO_PATH, |best, path| if path.score > best.score { path } else { best })
}
