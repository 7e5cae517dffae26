//! The k most probable paths: Viterbi, with the k best arrivals kept for each state.

use super::GroupPath;
use super::trails::{Trail, Trails};
use crate::engine::compact;
use crate::{Engine, Error};

/// Paths into one state, best first.
type Arrivals = Vec<(f64, Trail)>;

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
        if !(1..=Self::MOST_PARTIAL_PATHS).contains(&count.saturating_mul(states)) {
            return Err(Error::invalid(format_args!(
                "with {states} states, ask for 1 to {} paths",
                Self::MOST_PARTIAL_PATHS / states
            )));
        }
        let mut sources = vec![Vec::new(); states];
        graph.edges.iter().for_each(|edge| sources[edge.to].push((edge.from, edge.weight.ln())));
        let emissions: Vec<f64> =
            self.data.table().weights.iter().map(|&stored| compact::ln(stored)).collect();
        let (mut current, mut next) = (vec![Arrivals::new(); states], vec![Arrivals::new(); states]);
        let (mut trails, mut rows, mut merger) = (Trails::default(), [0; 1024], Merger::default());
        let mut taken_out = self.data.log_factor(sequence);
        for first in (0..length).step_by(rows.len()) {
            mendov_runtime::check_interrupt();
            let rows = &mut rows[..(length - first).min(1024)];
            self.data.rows(sequence, first, rows);
            for (position, &row) in (first..).zip(&*rows) {
                for (state, (arrivals, &emission)) in
                    next.iter_mut().zip(&emissions[row as usize * states..]).enumerate()
                {
                    arrivals.clear();
                    if emission > f64::NEG_INFINITY && position > 0 {
                        merger.merge(&current, &sources[state], count, arrivals);
                    } else if emission > f64::NEG_INFINITY && !graph.start[state].is_zero() {
                        arrivals.push((graph.start[state].ln(), Trail::EMPTY));
                    }
                    arrivals.iter_mut().for_each(|path| {
                        *path = (path.0 + emission, trails.extend(path.1, position, groups[state]))
                    });
                }
                std::mem::swap(&mut current, &mut next);
                if current.iter().all(Vec::is_empty) {
                    return Err(Error::Impossible { sequence, position });
                }
                if trails.is_due() {
                    trails.prune(current.iter_mut().flatten().map(|path| &mut path.1));
                }
            }
            // Small scores keep small differences visible.
            let top = current.iter().flatten().map(|path| path.0).fold(f64::NEG_INFINITY, f64::max);
            current.iter_mut().flatten().for_each(|path| path.0 -= top);
            taken_out += top;
        }
        let (ends, mut best): (Vec<_>, _) =
            (graph.end.iter().map(|end| end.ln()).enumerate().collect(), Arrivals::new());
        merger.merge(&current, &ends, count, &mut best);
        if best.is_empty() && length > 0 {
            return Err(Error::Impossible { sequence, position: length });
        }
        Ok(best
            .into_iter()
            .map(|(score, trail)| GroupPath {
                runs: trails.runs(trail, length),
                log_probability: score + taken_out,
            })
            .collect())
    }
}

/// For each source, how many of its paths are used and the score of the next.
#[derive(Default)]
struct Merger(Vec<(usize, f64)>);

impl Merger {
    /// The best `count` of the paths of `sources`, each with its source's step added.
    fn merge(&mut self, paths: &[Arrivals], sources: &[(usize, f64)], count: usize, merged: &mut Arrivals) {
        let score = |(state, step): (usize, f64), rank: usize| {
            paths[state].get(rank).map_or(f64::NEG_INFINITY, |path| path.0 + step)
        };
        self.0.clear();
        self.0.extend(sources.iter().map(|&source| (0, score(source, 0))));
        while merged.len() < count {
            let first_best = |best: (usize, f64), (index, next): (usize, &(usize, f64))| {
                if next.1 > best.1 { (index, next.1) } else { best }
            };
            let (index, best) = self.0.iter().enumerate().fold((0, f64::NEG_INFINITY), first_best);
            if best == f64::NEG_INFINITY {
                return;
            }
            let rank = self.0[index].0;
            merged.push((best, paths[sources[index].0][rank].1));
            self.0[index] = (rank + 1, score(sources[index], rank + 1));
        }
    }
}
