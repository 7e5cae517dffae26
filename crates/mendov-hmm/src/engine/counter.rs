//! Expected counts from α and β.
//!
//! ```text
//! count of i → j      = Σₜ α[t][i] a[i][j] e[t+1][j] β[t+1][j] / P
//! count of row r in i = Σ over the t with row r of α[t][i] β[t][i] / P
//! ```

use super::Engine;
use super::arithmetic::Probability;
use super::group::{Keys, LoadedGroup};
use super::matrix::is_dense;
use super::recurrence::padded;
use super::worker::{Steps, grow, run_sized};
use crate::counts::{Counts, add_counts};

/// A full matrix is summed in squares of this many sources and targets.
const SIDE: usize = 2;

/// Adds up expected counts lane by lane, until they are drained into [`Counts`].
pub(super) struct Counter<A: Probability> {
    a: A,
    /// Steps that wait to be summed over; `filled` of `depth` for each state.
    sources: Vec<A::Value>,
    targets: Vec<A::Value>,
    depth: usize,
    filled: usize,
    dense: bool,
    /// For each edge, or each cell of the padded matrix, the sum without the factor `a[i][j]`.
    sums: Vec<A::Value>,
    rows: Vec<f64>,
    /// The count of each entry of the folded table.
    folded: Vec<f64>,
    /// Whether `sums` and `rows` may hold anything.
    unfolded_used: bool,
}

impl<A: Probability> Counter<A> {
    pub fn new(a: A) -> Self {
        Self {
            a,
            sources: Vec::new(),
            targets: Vec::new(),
            depth: 0,
            filled: 0,
            dense: false,
            sums: Vec::new(),
            rows: Vec::new(),
            folded: Vec::new(),
            unfolded_used: false,
        }
    }

    pub fn prepare(&mut self, engine: &Engine<'_>, loaded: &LoadedGroup<'_>) {
        if let Some(fold) = loaded.fold {
            return self.folded.resize((fold.rows * fold.rows + 1) * loaded.width, 0.0);
        }
        let (graph, table) = (engine.graph, engine.data.table());
        let size = graph.states().next_multiple_of(SIDE);
        self.unfolded_used = true;
        self.dense = A::LANES > 1 && is_dense(graph.states(), graph.edges.len());
        // Odd, so that states do not share cache sets.
        self.depth = if self.dense { (128 / size).max(16) } else { (2048 / size).clamp(2, 16) } | 1;
        grow(self.a, &mut self.sources, size * self.depth);
        grow(self.a, &mut self.targets, size * self.depth);
        grow(self.a, &mut self.sums, if self.dense { size * size } else { graph.edges.len() });
        if table.pooled {
            self.rows.resize((table.rows() + 1) * loaded.width, 0.0);
        }
    }

    pub fn add(&mut self, engine: &Engine<'_>, loaded: &LoadedGroup<'_>, steps: Steps<'_, A::Value>) {
        let a = self.a;
        if loaded.fold.is_some() {
            return run_sized::<A, 2>(
                a,
                loaded.size,
                #[inline(always)]
                |size| self.add_folded(loaded, &steps, size),
            );
        }
        let scale = a.run(
            #[inline(always)]
            || steps.normaliser(a, loaded.size),
        );
        let mut done = 0;
        while done < steps.segment.steps {
            let count = (steps.segment.steps - done).min(self.depth - self.filled);
            a.run(
                #[inline(always)]
                || self.queue(loaded, &steps, scale, done, count),
            );
            (done, self.filled) = (done + count, self.filled + count);
            if self.filled == self.depth {
                self.sum_waiting(engine);
            }
        }
        if !self.rows.is_empty() {
            run_sized::<A, 4>(
                a,
                loaded.size,
                #[inline(always)]
                |size| self.add_rows(loaded, &steps, scale, size),
            );
        }
    }

    /// Adds `count` steps from `first` on to those that wait.
    #[inline(always)]
    fn queue(
        &mut self,
        loaded: &LoadedGroup<'_>,
        steps: &Steps<'_, A::Value>,
        scale: A::Value,
        first: usize,
        count: usize,
    ) {
        for state in 0..loaded.size {
            let place = state * self.depth + self.filled;
            let (sources, targets) =
                (&mut self.sources[place..place + count], &mut self.targets[place..place + count]);
            for (step, (source, target)) in (first..).zip(sources.iter_mut().zip(targets)) {
                *source = self.a.times(steps.alpha[step * loaded.size + state], scale);
                *target = steps.weights[step * loaded.width + state];
            }
        }
    }

    #[inline(always)]
    fn add_rows(
        &mut self,
        loaded: &LoadedGroup<'_>,
        steps: &Steps<'_, A::Value>,
        scale: A::Value,
        size: usize,
    ) {
        let a = self.a;
        add_by_key(
            a,
            &mut self.rows,
            loaded.rows_left(steps.segment),
            padded(size),
            #[inline(always)]
            |step, i| {
                let index = step * size + i.min(size - 1);
                a.times(a.times(steps.alpha[index], scale), steps.beta[index])
            },
        );
    }

    #[inline(always)]
    fn add_folded(&mut self, loaded: &LoadedGroup<'_>, steps: &Steps<'_, A::Value>, size: usize) {
        let (a, width) = (self.a, padded(size * size));
        let scale = steps.normaliser(a, size);
        add_by_key(
            a,
            &mut self.folded,
            loaded.keys(steps.segment),
            width,
            #[inline(always)]
            |step, entry| {
                let (i, j) = ((entry / size).min(size - 1), entry % size);
                let beta = if step + 1 == steps.segment.steps {
                    steps.beta_after[j]
                } else {
                    steps.beta[(step + 1) * size + j]
                };
                let alpha = a.times(steps.alpha[step * size + i], scale);
                a.times(a.times(alpha, steps.weights[step * width + entry]), beta)
            },
        );
    }

    fn sum_waiting(&mut self, engine: &Engine<'_>) {
        let (a, depth, filled) = (self.a, self.depth, std::mem::take(&mut self.filled));
        let (sources, targets, sums) = (&self.sources[..], &self.targets[..], &mut self.sums[..]);
        if !self.dense {
            return a.run(
                #[inline(always)]
                || {
                    for (edge, sum) in engine.graph.edges.iter().zip(sums) {
                        let mut total = *sum;
                        let sources = &sources[edge.from * depth..][..filled];
                        for (&source, &target) in sources.iter().zip(&targets[edge.to * depth..][..filled]) {
                            total = a.add_product(total, source, target);
                        }
                        *sum = total;
                    }
                },
            );
        }
        a.run(
            #[inline(always)]
            || {
                let mut sums = sums.as_chunks_mut::<{ SIDE * SIDE }>().0.iter_mut();
                for sources in sources.chunks_exact(SIDE * depth) {
                    let sources = [&sources[..filled], &sources[depth..][..filled]];
                    for (targets, square) in targets.chunks_exact(SIDE * depth).zip(&mut sums) {
                        let targets = [&targets[..filled], &targets[depth..][..filled]];
                        let mut totals = *square;
                        for step in 0..filled {
                            for (cell, total) in totals.iter_mut().enumerate() {
                                let (source, target) =
                                    (sources[cell / SIDE][step], targets[cell % SIDE][step]);
                                *total = a.add_product(*total, source, target);
                            }
                        }
                        *square = totals;
                    }
                }
            },
        );
    }

    pub fn drain(&mut self, engine: &Engine<'_>, into: &mut Counts) {
        let (a, graph, states) = (self.a, engine.graph, engine.graph.states());
        if let Some(fold) = engine.fold.as_ref().filter(|_| !self.folded.is_empty()) {
            fold.for_each_edge(graph, |index, [row, _], _, edge| {
                into.edges[edge] += self.folded[index];
                if let Some(count) = into.rows.get_mut(row * states + graph.edges[edge].from) {
                    *count += self.folded[index];
                }
            });
            self.folded.fill(0.0);
        }
        if !std::mem::take(&mut self.unfolded_used) {
            return;
        }
        self.sum_waiting(engine);
        let squares = states.div_ceil(SIDE);
        for (index, (edge, count)) in graph.edges.iter().zip(&mut into.edges).enumerate() {
            let cell = (edge.from / SIDE * squares + edge.to / SIDE) * SIDE * SIDE
                + edge.from % SIDE * SIDE
                + edge.to % SIDE;
            *count += (a.total(self.sums[if self.dense { cell } else { index }]) * edge.weight).to_f64();
        }
        for (into, own) in into.rows.chunks_exact_mut(states).zip(self.rows.chunks_exact(padded(states))) {
            add_counts(into, own);
        }
        self.sums.fill(a.zero());
        self.rows.fill(0.0);
    }
}

/// Adds `value(step, column)` of each lane to the row of `totals` that the lane's key names.
#[inline(always)]
fn add_by_key<A: Probability>(
    a: A,
    totals: &mut [f64],
    keys: &[Keys],
    width: usize,
    value: impl Fn(usize, usize) -> A::Value,
) {
    let (totals, pairs) = (totals.as_chunks_mut::<2>().0, width / 2);
    for (step, keys) in keys.iter().enumerate() {
        for pair in 0..pairs {
            a.scatter(
                [value(step, 2 * pair), value(step, 2 * pair + 1)],
                #[inline(always)]
                |lane, [x, y]| {
                    let total = &mut totals[keys[lane] as usize * pairs + pair];
                    *total = [total[0] + x, total[1] + y];
                },
            );
        }
    }
}
