//! Paths drawn from the posterior, from left to right.
//!
//! ```text
//! P(state j at t | state i at t-1, x) ∝ a[i][j] e[t][j] β[t][j]
//! ```

use mendov_prob::Extended;
use mendov_prob::random::{Stream, draw};

use super::{GroupPath, Run};
use crate::engine::{Projection, compact};
use crate::{Block, Engine, Error};

/// One path under construction.
struct Walker {
    rng: Stream,
    state: usize,
    probability: Extended,
    runs: Vec<Run>,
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
        let with_rows = |block: Block<'_, f64>| {
            (block.sequence, block.start, self.rows_of(&block, states), block.values.to_vec())
        };
        let (mut walkers, mut ahead, mut choice) =
            (Vec::new(), vec![Extended::ZERO; states], Choice::default());
        self.stream_smoothed(
            &Projection::backward_only(states),
            with_rows,
            |(sequence, start, rows, betas)| {
                if start == 0 {
                    walkers = (0..count)
                        .map(|path| Walker {
                            rng: stream(sequence, path),
                            state: 0,
                            probability: Extended::ONE,
                            runs: Vec::new(),
                        })
                        .collect();
                }
                for ((position, &row), beta) in (start..).zip(&rows).zip(betas.chunks_exact(states)) {
                    mendov_runtime::check_interrupt();
                    (0..states).for_each(|state| {
                        ahead[state] = table.weight(row as usize, state) * compact::expand(beta[state])
                    });
                    for walker in &mut walkers {
                        let (state, step) = if position == 0 {
                            choice.pick(graph.start.iter().copied().enumerate(), &ahead, &mut walker.rng)
                        } else {
                            choice.pick(
                                graph.edges[graph.leaving(walker.state)]
                                    .iter()
                                    .map(|edge| (edge.to, edge.weight)),
                                &ahead,
                                &mut walker.rng,
                            )
                        };
                        (walker.state, walker.probability) =
                            (state, walker.probability * step * table.weight(row as usize, state));
                        match walker.runs.last_mut() {
                            Some(run) if run.group == groups[state] => run.range.end += 1,
                            _ => {
                                walker.runs.push(Run { range: position..position + 1, group: groups[state] })
                            }
                        }
                    }
                    if (position + 1).is_power_of_two() {
                        check_growth(&walkers, (position + 1) as f64 / self.data.length(sequence) as f64)?;
                    }
                }
                if start + rows.len() < self.data.length(sequence) {
                    return Ok(());
                }
                let finish = |Walker { state, probability, runs, .. }| GroupPath {
                    runs,
                    log_probability: (probability * graph.end[state]).ln() + self.data.log_factor(sequence),
                };
                consume(sequence, walkers.drain(..).map(finish).collect())
            },
        )
    }
}

/// Refuses paths whose runs would outgrow memory, judged from the `share` of the sequence that is done.
fn check_growth(walkers: &[Walker], share: f64) -> Result<(), Error> {
    // Early runs say little about the rest, so only many of them count.
    const FEW_RUNS: usize = 1 << 22;
    let runs: usize = walkers.iter().map(|walker| walker.runs.len()).sum();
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
