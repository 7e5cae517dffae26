//! Paths drawn from the posterior, from left to right.
//!
//! ```text
//! P(state j at t | state i at t-1, x) ∝ a[i][j] e[t][j] β[t][j]
//! ```

use mendov_prob::Extended;
use mendov_prob::random::{Stream, draw};

use super::{GroupPath, Run};
use crate::engine::{Projection, compact};
use crate::posterior::OwnedTile;
use crate::{Engine, Error};

/// One path under construction.
struct PartialPath {
    rng: Stream,
    state: usize,
    probability: Extended,
    runs: Vec<Run>,
}

impl PartialPath {
    fn new(rng: Stream) -> Self {
        Self { rng, state: 0, probability: Extended::ONE, runs: Vec::new() }
    }

    fn extend_runs(&mut self, position: usize, group: usize) {
        match self.runs.last_mut() {
            Some(run) if run.group == group => run.range.end += 1,
            _ => self.runs.push(Run { range: position..position + 1, group }),
        }
    }
}

impl Engine<'_> {
    /// Draws `count` paths through each sequence that is not empty, and hands them to `consume`
    /// with the sequence's index. `stream(sequence, path)` gives each path its random numbers.
    pub fn draw_paths<E: From<Error> + Send>(
        &self,
        count: usize,
        groups: &[usize],
        stream: impl Fn(usize, usize) -> Stream + Sync,
        mut consume: impl FnMut(usize, Vec<GroupPath>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        self.check_groups(groups)?;
        let (graph, table, states) = (self.graph, self.data.table(), groups.len());
        let (mut paths, mut choice) = (Vec::new(), Choice::default());
        let mut ahead = vec![Extended::ZERO; states];
        let extend = |OwnedTile { sequence, start, rows, values: betas }| {
            let length = self.data.length(sequence);
            if start == 0 {
                paths = (0..count).map(|index| PartialPath::new(stream(sequence, index))).collect();
            }
            for ((position, &row), beta) in (start..).zip(&rows).zip(betas.chunks_exact(states)) {
                mendov_runtime::check_interrupt();
                let emission = |state| table.weight(row as usize, state);
                (0..states).for_each(|state| ahead[state] = emission(state) * compact::expand(beta[state]));
                for path in &mut paths {
                    let (state, step) = if position == 0 {
                        choice.pick(graph.start.iter().copied().enumerate(), &ahead, &mut path.rng)
                    } else {
                        let edges = &graph.edges[graph.leaving(path.state)];
                        choice.pick(edges.iter().map(|edge| (edge.to, edge.weight)), &ahead, &mut path.rng)
                    };
                    path.state = state;
                    path.probability = path.probability * step * emission(state);
                    path.extend_runs(position, groups[state]);
                }
                if (position + 1).is_power_of_two() {
                    check_growth(&paths, (position + 1) as f64 / length as f64)?;
                }
            }
            if start + rows.len() < length {
                return Ok(());
            }
            let finish = |PartialPath { state, probability, runs, .. }| GroupPath {
                runs,
                log_probability: (probability * graph.end[state]).ln() + self.data.log_factor(sequence),
            };
            consume(sequence, paths.drain(..).map(finish).collect())
        };
        self.stream_smoothed(&Projection::backward_only(states), |tile| self.owned_tile(tile, states), extend)
    }
}

/// Refuses paths whose runs would outgrow memory, judged from the `share` of the sequence that is done.
fn check_growth(paths: &[PartialPath], share: f64) -> Result<(), Error> {
    // Early runs say little about the rest, so only many of them count.
    const FEW_RUNS: usize = 1 << 22;
    let runs: usize = paths.iter().map(|path| path.runs.len()).sum();
    if runs < FEW_RUNS {
        return Ok(());
    }
    // Lists that grow by doubling hold half as much again.
    let to_come = 1.5 * (runs * size_of::<Run>()) as f64 * (share.recip() - 1.0);
    mendov_runtime::check_memory(to_come, "keeping the drawn paths")
        .map_err(|why| Error::invalid(format_args!("{why}; draw fewer, or through a shorter region")))
}

#[derive(Default)]
struct Choice {
    sums: Vec<Extended>,
    cumulative: Vec<f64>,
}

impl Choice {
    /// One of the `(state, weight)` steps, in proportion to its weight times `ahead[state]`.
    fn pick(
        &mut self,
        mut steps: impl Iterator<Item = (usize, Extended)> + Clone,
        ahead: &[Extended],
        rng: &mut Stream,
    ) -> (usize, Extended) {
        let mut total = Extended::ZERO;
        self.sums.clear();
        self.sums.extend(steps.clone().map(|(state, weight)| {
            total = total + weight * ahead[state];
            total
        }));
        let scale = total.recip();
        self.cumulative.clear();
        self.cumulative.extend(self.sums.iter().map(|&sum| (sum * scale).to_f64()));
        steps.nth(draw(&self.cumulative, rng)).expect("β is positive, so some step leads on")
    }
}
