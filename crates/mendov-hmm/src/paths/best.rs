//! The k most probable paths: Viterbi, with the k best arrivals kept for each state.

use super::GroupPath;
use super::traceback::{PathId, Traceback};
use crate::engine::{argmax, compact};
use crate::{Engine, Error};

#[derive(Clone, Copy)]
struct Arrival {
    score: f64,
    id: PathId,
}

/// Paths into one state, best first.
type Arrivals = Vec<Arrival>;

impl Engine<'_> {
    /// The most states × paths in [`Engine::best_paths`].
    pub const MOST_PARTIAL_PATHS: usize = 1 << 24;

    /// Up to `count` paths of states through one sequence, best first, reported by `groups`.
    /// Two of them look alike if they differ only within a group. An empty sequence has none.
    pub fn best_paths(
        &self,
        sequence: usize,
        count: usize,
        groups: &[usize],
    ) -> Result<Vec<GroupPath>, Error> {
        self.check_groups(groups)?;
        let (graph, length, states) = (self.graph, self.data.length(sequence), groups.len());
        check_path_count(count, states)?;
        let mut sources = vec![Vec::new(); states];
        graph.edges.iter().for_each(|edge| sources[edge.to].push((edge.from, edge.weight.ln())));
        let emissions: Vec<f64> =
            self.data.table().weights.iter().map(|&stored| compact::ln(stored)).collect();
        let (mut current, mut next) = (vec![Arrivals::new(); states], vec![Arrivals::new(); states]);
        let (mut traceback, mut rows, mut merger) = (Traceback::default(), [0; 1024], Merger::default());
        let mut taken_out = self.data.log_factor(sequence);
        for first in (0..length).step_by(rows.len()) {
            mendov_runtime::check_interrupt();
            let rows = &mut rows[..(length - first).min(1024)];
            self.data.rows(sequence, first, rows);
            for (position, &row) in (first..).zip(&*rows) {
                let emissions = &emissions[row as usize * states..];
                for (state, (arrivals, &emission)) in next.iter_mut().zip(emissions).enumerate() {
                    arrivals.clear();
                    if emission > f64::NEG_INFINITY && position > 0 {
                        merger.merge(&current, &sources[state], count, arrivals);
                    } else if emission > f64::NEG_INFINITY && !graph.start[state].is_zero() {
                        arrivals.push(Arrival { score: graph.start[state].ln(), id: PathId::EMPTY });
                    }
                    for path in arrivals {
                        path.score += emission;
                        path.id = traceback.extend(path.id, position, groups[state]);
                    }
                }
                std::mem::swap(&mut current, &mut next);
                if current.iter().all(Vec::is_empty) {
                    return Err(Error::Impossible { sequence, position });
                }
                if traceback.is_due() {
                    traceback.prune(current.iter_mut().flatten().map(|path| &mut path.id));
                }
            }
            taken_out += subtract_best(&mut current);
        }
        let ends: Vec<_> = graph.end.iter().map(|end| end.ln()).enumerate().collect();
        let mut best = Arrivals::new();
        merger.merge(&current, &ends, count, &mut best);
        if best.is_empty() && length > 0 {
            return Err(Error::Impossible { sequence, position: length });
        }
        let finish = |Arrival { score, id }| GroupPath {
            runs: traceback.runs(id, length),
            log_probability: score + taken_out,
        };
        Ok(best.into_iter().map(finish).collect())
    }
}

fn check_path_count(count: usize, states: usize) -> Result<(), Error> {
    let most = Engine::MOST_PARTIAL_PATHS / states;
    if !(1..=most).contains(&count) {
        return Err(Error::invalid(format_args!("with {states} states, ask for 1 to {most} paths")));
    }
    Ok(())
}

/// Subtracts the best score from all, and returns it. Small scores keep small differences visible.
fn subtract_best(paths: &mut [Arrivals]) -> f64 {
    let best = paths.iter().flatten().map(|path| path.score).fold(f64::NEG_INFINITY, f64::max);
    paths.iter_mut().flatten().for_each(|path| path.score -= best);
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
