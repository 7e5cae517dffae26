//! Paths drawn from the posterior, from left to right.
//!
//! ```text
//! P(state j at t | state i at t-1, x) ∝ a[i][j] e[t][j] β[t][j]
//! ```

use mendov_prob::Extended;
use mendov_prob::random::{Stream, draw};

use super::{GroupPath, Run};
use crate::duration::{Replay, Sum, Trellis};
use crate::emissions::{Weights, chunks, log_factor};
use crate::engine::{Projection, compact};
use crate::graph::Visit;
use crate::{Engine, Error, TileValues};

/// One path under construction.
struct PartialPath {
    rng: Stream,
    visit: Visit,
    probability: Extended,
    runs: Vec<Run>,
}

impl PartialPath {
    fn new(rng: Stream) -> Self {
        Self { rng, visit: Visit::default(), probability: Extended::ONE, runs: Vec::new() }
    }

    fn extend_runs(&mut self, position: usize, group: usize) {
        match self.runs.last_mut() {
            Some(run) if run.group == group => run.range.end += 1,
            _ => self.runs.push(Run { range: position..position + 1, group }),
        }
    }
}

fn finish(engine: &Engine<'_>, sequence: usize, paths: Vec<PartialPath>) -> Vec<GroupPath> {
    let taken_out = log_factor(engine.data, sequence);
    let finish = |PartialPath { visit, probability, runs, .. }| GroupPath {
        runs,
        log_probability: (probability * engine.graph.end[visit.state]).ln() + taken_out,
    };
    paths.into_iter().map(finish).collect()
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
        self.check_paths(groups)?;
        let begin = |sequence| (0..count).map(|index| PartialPath::new(stream(sequence, index))).collect();
        if self.graph.has_delays() {
            let trellis = Trellis::new(self.graph, self.data);
            for sequence in (0..self.data.sequences()).filter(|&sequence| self.data.length(sequence) > 0) {
                let paths = draw_with_delays(&trellis, sequence, groups, begin(sequence))?;
                consume(sequence, finish(self, sequence, paths))?;
            }
            return Ok(());
        }
        let (graph, states, mut weights) = (self.graph, groups.len(), Weights::default());
        let (mut paths, mut choice) = (Vec::new(), Choice::default());
        let mut ahead = vec![Extended::ZERO; states];
        let extend = |(sequence, start, betas): (usize, usize, Vec<f64>)| {
            let end = start + betas.len() / states;
            let length = self.data.length(sequence);
            if start == 0 {
                paths = begin(sequence);
            }
            let all_emissions = weights.read(self.data, sequence, start..end);
            for ((position, emissions), beta) in (start..).zip(all_emissions).zip(betas.chunks_exact(states))
            {
                mendov_runtime::check_interrupt();
                let emission = |state: usize| compact::expand(emissions[state]);
                (0..states).for_each(|state| ahead[state] = emission(state) * compact::expand(beta[state]));
                for path in &mut paths {
                    let (state, step) = if position == 0 {
                        choice.pick(graph.start.iter().copied().enumerate(), &ahead, &mut path.rng)
                    } else {
                        let edges = &graph.edges[graph.leaving(path.visit.state)];
                        choice.pick(edges.iter().map(|edge| (edge.to, edge.weight)), &ahead, &mut path.rng)
                    };
                    path.visit.state = state;
                    path.probability = path.probability * step * emission(state);
                    path.extend_runs(position, groups[state]);
                }
                check_growth(&paths, position + 1, length)?;
            }
            if end < length {
                return Ok(());
            }
            consume(sequence, finish(self, sequence, std::mem::take(&mut paths)))
        };
        let copy = |tile: TileValues<'_, f64>| (tile.sequence, tile.start, tile.values.to_vec());
        self.stream_smoothed(&Projection::backward_only(states), copy, extend)
    }
}

fn draw_with_delays(
    trellis: &Trellis<'_>,
    sequence: usize,
    groups: &[usize],
    mut paths: Vec<PartialPath>,
) -> Result<Vec<PartialPath>, Error> {
    let (graph, length) = (trellis.graph, trellis.data.length(sequence));
    let (mut replay, mut weights) = (Replay::<Sum>::new(trellis, sequence)?, Weights::default());
    let (starts, mut choice) = (replay.starts.clone(), Choice::default());
    for positions in chunks(length) {
        for (position, emissions) in positions.clone().zip(weights.read(trellis.data, sequence, positions)) {
            mendov_runtime::check_interrupt();
            let shares = replay.advance();
            for path in &mut paths {
                let step = match shares {
                    None => {
                        path.visit =
                            Visit::begin(graph, choice.by_share(starts.iter().copied(), &mut path.rng));
                        graph.start[path.visit.state]
                    }
                    Some(_) if path.visit.serve() => {
                        skip_draw(&mut path.rng);
                        Extended::ONE
                    }
                    Some(shares) => {
                        let edges = graph.leaving(path.visit.state);
                        let own = trellis.places[edges.clone()].iter().map(|&place| shares[place]);
                        let edge = graph.edges[edges.start + choice.by_share(own, &mut path.rng)];
                        path.visit.move_to(graph, edge.to);
                        edge.weight
                    }
                };
                path.probability = path.probability * step * compact::expand(emissions[path.visit.state]);
                path.extend_runs(position, groups[path.visit.state]);
            }
            check_growth(&paths, position + 1, length)?;
        }
    }
    Ok(paths)
}

/// A step of a minimum duration uses up a random number, so that a seed gives the same path whether
/// the duration is a delay or is written out as states.
pub(crate) fn skip_draw(rng: &mut Stream) {
    draw(&[1.0], rng);
}

/// Now and then, refuses paths whose runs would outgrow memory, judged from the positions `done`.
fn check_growth(paths: &[PartialPath], done: usize, length: usize) -> Result<(), Error> {
    if !done.is_power_of_two() {
        return Ok(());
    }
    // Early runs say little about the rest, so only many of them count.
    const FEW_RUNS: usize = 1 << 22;
    let runs: usize = paths.iter().map(|path| path.runs.len()).sum();
    if runs < FEW_RUNS {
        return Ok(());
    }
    // Lists that grow by doubling hold half as much again.
    let to_come = 1.5 * (runs * size_of::<Run>()) as f64 * (length as f64 / done as f64 - 1.0);
    mendov_runtime::check_memory(to_come, "keeping the drawn paths")
        .map_err(|why| Error::invalid(format_args!("{why}; draw fewer, or through a shorter region")))
}

#[derive(Default)]
struct Choice {
    sums: Vec<Extended>,
    cumulative: Vec<f64>,
}

impl Choice {
    /// The index of one of `shares`, in proportion to them.
    fn by_share(&mut self, shares: impl Iterator<Item = f64>, rng: &mut Stream) -> usize {
        let mut total = 0.0;
        self.cumulative.clear();
        self.cumulative.extend(shares.map(|share| {
            total += share;
            total
        }));
        draw(&self.cumulative, rng)
    }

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
