//! The k most probable paths: Viterbi, with the k best arrivals kept for each state.

use super::GroupPath;
use super::serving::{Arrival, Serving};
use super::traceback::{PathId, Traceback};
use crate::emissions::{Weights, chunks};
use crate::engine::argmax;
use crate::{Emissions, Engine, Error, Graph};

/// Paths into one state, best first.
type Arrivals = Vec<Arrival>;

impl Engine<'_> {
    /// The most states × paths in [`Engine::best_paths`], where each step of a minimum duration
    /// counts as a state.
    pub const MOST_PARTIAL_PATHS: usize = 1 << 24;

    /// Up to `count` paths of states through one sequence, best first, reported by `groups`.
    /// Two of them look alike if they differ only within a group. An empty sequence has none.
    pub fn best_paths(
        &self,
        sequence: usize,
        count: usize,
        groups: &[usize],
    ) -> Result<Vec<GroupPath>, Error> {
        self.check_paths(groups)?;
        let length = self.data.length(sequence);
        let states: usize = self.graph.durations.iter().map(|&duration| duration.min(length.max(1))).sum();
        let most = (Self::MOST_PARTIAL_PATHS / states).max(1);
        if !(1..=most).contains(&count) {
            let steps = if self.graph.has_delays() { " or steps of a min_duration" } else { "" };
            return Err(Error::invalid(format_args!(
                "with {states} states{steps}, ask for 1 to {most} paths"
            )));
        }
        search(self.graph, self.data, sequence, count, groups)
    }
}

/// Where the last path through an impossible sequence fails.
pub(crate) fn locate_impossible(graph: &Graph, data: &dyn Emissions, sequence: usize) -> Error {
    let failure = search(graph, data, sequence, 1, &vec![0; graph.states()]).err();
    failure.unwrap_or(Error::Impossible { sequence, position: data.length(sequence) })
}

fn search(
    graph: &Graph,
    data: &dyn Emissions,
    sequence: usize,
    count: usize,
    groups: &[usize],
) -> Result<Vec<GroupPath>, Error> {
    let (length, states) = (data.length(sequence), groups.len());
    let (mut sources, mut stays) = (vec![Vec::new(); states], vec![f64::NEG_INFINITY; states]);
    for edge in &graph.edges {
        if graph.skips_delay(edge) {
            stays[edge.to] = edge.weight.ln();
        } else {
            sources[edge.to].push((edge.from, edge.weight.ln()));
        }
    }
    let (mut current, mut next) = (vec![Arrivals::new(); states], vec![Arrivals::new(); states]);
    let (mut traceback, mut weights, mut merger) =
        (Traceback::default(), Weights::default(), Merger::default());
    let (mut serving, mut taken_out) = (Serving::of_states(graph), data.log_factor(sequence));
    for positions in chunks(length) {
        let logs = weights.logs(data, sequence, positions.clone());
        for (position, emissions) in positions.zip(logs.chunks_exact(states)) {
            for (state, (arrivals, &emission)) in next.iter_mut().zip(emissions).enumerate() {
                arrivals.clear();
                if emission > f64::NEG_INFINITY && position > 0 {
                    merger.merge(&current, &sources[state], count, arrivals);
                } else if emission > f64::NEG_INFINITY && !graph.start[state].is_zero() {
                    arrivals.push(Arrival { score: graph.start[state].ln(), id: PathId::EMPTY });
                }
                arrivals
                    .iter_mut()
                    .for_each(|path| path.id = traceback.extend(path.id, position, groups[state]));
                if graph.durations[state] == 1 {
                    arrivals.iter_mut().for_each(|path| path.score += emission);
                    continue;
                }
                let served = serving[state].advance(position, arrivals, emission);
                arrivals.clear();
                let stay = |path: &Arrival| Arrival { score: path.score + stays[state] + emission, ..*path };
                arrivals.extend(current[state].iter().map(stay).chain(served));
                keep_best(arrivals, count);
            }
            std::mem::swap(&mut current, &mut next);
            if current.iter().all(Vec::is_empty) && serving.iter().all(Serving::is_empty) {
                return Err(Error::Impossible { sequence, position });
            }
            if traceback.is_due() {
                let free = current.iter_mut().flatten().map(|path| &mut path.id);
                traceback.prune(free.chain(serving.iter_mut().flat_map(Serving::ids)));
            }
        }
        taken_out += subtract_best(&mut current, &mut serving);
    }
    let ends: Vec<_> = graph.end.iter().map(|end| end.ln()).enumerate().collect();
    let mut best = Arrivals::new();
    merger.merge(&current, &ends, count, &mut best);
    best.extend(serving.iter().flat_map(|serving| serving.cut_short(graph)));
    keep_best(&mut best, count);
    if best.is_empty() && length > 0 {
        return Err(Error::Impossible { sequence, position: length });
    }
    let finish = |Arrival { score, id }| GroupPath {
        runs: traceback.runs(id, length),
        log_probability: score + taken_out,
    };
    Ok(best.into_iter().map(finish).collect())
}

fn keep_best(paths: &mut Arrivals, count: usize) {
    paths.retain(|path| path.score > f64::NEG_INFINITY);
    paths.sort_by(|a, b| b.score.total_cmp(&a.score));
    paths.truncate(count);
}

/// Subtracts the best score from all, and returns it. Small scores keep small differences visible.
fn subtract_best(paths: &mut [Arrivals], serving: &mut [Serving]) -> f64 {
    let best = paths.iter().flatten().map(|path| path.score).reduce(f64::max).unwrap_or(0.0);
    paths.iter_mut().flatten().for_each(|path| path.score -= best);
    serving.iter_mut().for_each(|serving| serving.gain -= best);
    best
}

/// For each source, how many of its paths are used and the score of the next.
#[derive(Default)]
struct Merger {
    heads: Vec<(usize, f64)>,
}

impl Merger {
    /// The best `count` of the paths of `sources`, each with its source's step added.
    fn merge(&mut self, paths: &[Arrivals], sources: &[(usize, f64)], count: usize, merged: &mut Arrivals) {
        let score = |(state, step): (usize, f64), rank: usize| {
            paths[state].get(rank).map_or(f64::NEG_INFINITY, |path| path.score + step)
        };
        self.heads.clear();
        self.heads.extend(sources.iter().map(|&source| (0, score(source, 0))));
        while merged.len() < count {
            let Some(index) = argmax(self.heads.iter().map(|&(_, score)| score)) else { return };
            let ((rank, best), (state, _)) = (self.heads[index], sources[index]);
            merged.push(Arrival { score: best, id: paths[state][rank].id });
            self.heads[index] = (rank + 1, score(sources[index], rank + 1));
        }
    }
}
