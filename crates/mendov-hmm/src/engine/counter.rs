//! Expected counts from α and β.
//!
//! ```text
//! count of i → j      = Σₜ α[t][i] a[i][j] e[t+1][j] β[t+1][j] / P
//! count of row r in i = Σ over the t with row r of α[t][i] β[t][i] / P
//! ```

use super::Engine;
use super::arithmetic::{Keys, Probability};
use super::group::LoadedGroup;
use super::matrix::{Rows, is_dense};
use super::recurrence::padded;
use super::worker::{Steps, grow, run_sized};
use crate::counts::{Counts, add_counts};
use crate::{Blocks, Densities, Lanes};

/// A full matrix is summed in squares of at most this side, which may overhang a row's end.
pub(super) const WIDEST_SQUARE: usize = 5;
/// A table of up to this many rows is counted in the lanes, as a product with the rows' indicators.
const FEW_ROWS: usize = 8;

/// Adds up expected counts lane by lane, until they are drained into [`Counts`].
pub(super) struct Counter<A: Probability> {
    a: A,
    /// Of a square, or zero if edges are summed one by one.
    side: usize,
    /// Between the rows of `sources` and `posteriors`, and of `edges` if it is a matrix.
    stride: usize,
    /// A segment's α / P and α β / P.
    sources: Vec<A::Value>,
    posteriors: Vec<A::Value>,
    indicators: Vec<A::Value>,
    /// For each edge, or each cell of the matrix, the sum without the factor `a[i][j]`.
    edges: Vec<A::Value>,
    /// For each state and each of a few table rows.
    few_rows: Vec<A::Value>,
    /// For each of many table rows and each state.
    rows: Vec<f64>,
    /// For densities: the posteriors as they take them, and their statistics.
    lanes: Vec<Lanes>,
    statistics: Vec<Lanes>,
    /// The count of each entry of the matrices that lanes pick their own from.
    matrices: Vec<f64>,
    /// Whether `edges` and the rows may hold anything.
    unfolded_used: bool,
}

impl<A: Probability> Counter<A> {
    pub fn new(a: A) -> Self {
        Self {
            a,
            side: 0,
            stride: 0,
            sources: Vec::new(),
            posteriors: Vec::new(),
            indicators: Vec::new(),
            edges: Vec::new(),
            few_rows: Vec::new(),
            rows: Vec::new(),
            lanes: Vec::new(),
            statistics: Vec::new(),
            matrices: Vec::new(),
            unfolded_used: false,
        }
    }

    pub fn prepare(&mut self, engine: &Engine<'_>, loaded: &LoadedGroup<'_>) {
        if let Some(fold) = loaded.fold {
            return self.matrices.resize(fold.rows * fold.rows * loaded.width, 0.0);
        }
        let (a, graph, table, states) = (self.a, engine.graph, engine.data.table(), loaded.size);
        self.unfolded_used = true;
        self.matrices.resize(
            engine.powers.as_ref().map_or(self.matrices.len(), |powers| powers.count() * loaded.width),
            0.0,
        );
        let dense = !A::IS_UNBOUNDED && is_dense(states, graph.edges.len());
        self.side = if dense { square_side(a, states) } else { 0 };
        // Odd, so that rows do not share cache sets.
        self.stride = padded(states.next_multiple_of(square_side(a, states))) | 1;
        let rows = loaded.longest_segment * loaded.banks;
        grow(a, &mut self.sources, rows * self.stride);
        grow(a, &mut self.posteriors, rows * self.stride);
        grow(a, &mut self.edges, if dense { self.stride * self.stride } else { graph.edges.len() });
        if let Some(densities) = engine.data.densities() {
            self.statistics.resize(densities.statistics(), Lanes::default());
        } else if table.rows() <= FEW_ROWS {
            grow(a, &mut self.indicators, rows * FEW_ROWS);
            grow(a, &mut self.few_rows, self.stride * FEW_ROWS);
        } else {
            self.rows.resize(table.rows() * padded(states), 0.0);
        }
    }

    pub fn add(&mut self, engine: &Engine<'_>, loaded: &LoadedGroup<'_>, steps: Steps<'_, A::Value>) {
        let a = self.a;
        if loaded.fold.is_some() {
            return self.add_matrices(loaded, &steps, loaded.keys(steps.segment));
        }
        let keys = loaded.rows_left(steps.segment);
        run_sized::<A, 4>(
            a,
            loaded.size,
            #[inline(always)]
            |size| self.normalise(loaded.banks, &steps, keys.len(), size),
        );
        if engine.powers.is_some() {
            self.add_matrices(loaded, &steps, loaded.powers(steps.segment));
        } else {
            self.add_edges(engine, Rows { values: steps.weights, count: keys.len(), stride: loaded.width });
        }
        if let Some(densities) = engine.data.densities() {
            self.add_statistics(densities, loaded.observed.blocks(steps.segment.start, steps.segment.steps));
        } else if !self.few_rows.is_empty() {
            self.add_few_rows(keys, loaded.size, engine.data.table().rows());
        } else {
            run_sized::<A, 4>(
                a,
                loaded.size,
                #[inline(always)]
                |size| self.add_rows(keys, size),
            );
        }
    }

    #[inline(always)]
    fn normalise(&mut self, banks: usize, steps: &Steps<'_, A::Value>, rows: usize, size: usize) {
        let (a, stride, scales) = (self.a, self.stride, steps.normalisers(self.a, banks, size));
        let (all_sources, all_posteriors) = (&mut self.sources[..], &mut self.posteriors[..]);
        for row in 0..rows {
            let (alpha, beta) = (&steps.alpha[row * size..][..size], &steps.beta[row * size..][..size]);
            let (sources, posteriors) =
                (&mut all_sources[row * stride..][..size], &mut all_posteriors[row * stride..][..size]);
            let scale = scales[row & (banks - 1)];
            for i in 0..size {
                sources[i] = a.times(alpha[i], scale);
                posteriors[i] = a.times(sources[i], beta[i]);
            }
        }
    }

    fn add_edges(&mut self, engine: &Engine<'_>, targets: Rows<'_, A::Value>) {
        let (a, states) = (self.a, engine.graph.states());
        let (sources, sums) =
            (Rows { values: &self.sources[..], stride: self.stride, ..targets }, &mut self.edges[..]);
        let shape = Shape { sources: states, targets: states, stride: self.stride };
        match self.side {
            0 => a.run(
                #[inline(always)]
                || {
                    for (edge, sum) in engine.graph.edges.iter().zip(sums) {
                        let mut total = *sum;
                        for row in 0..targets.count {
                            let source = sources.values[row * sources.stride + edge.from];
                            total =
                                a.add_product(total, source, targets.values[row * targets.stride + edge.to]);
                        }
                        *sum = total;
                    }
                },
            ),
            _ if !a.blocking().joins_banks => add_products::<A, 2, 2>(a, sources, targets, shape, sums),
            2 => add_products::<A, 2, 2>(a, sources, targets, shape, sums),
            3 => add_products::<A, 3, 3>(a, sources, targets, shape, sums),
            4 => add_products::<A, 4, 4>(a, sources, targets, shape, sums),
            _ => add_products::<A, 5, 5>(a, sources, targets, shape, sums),
        }
    }

    fn add_statistics(&mut self, densities: &dyn Densities, values: Blocks<'_>) {
        if self.statistics.is_empty() {
            return;
        }
        let a = self.a;
        self.lanes.resize(values.count * self.stride, Lanes::default());
        a.run(
            #[inline(always)]
            || {
                for (lanes, &posterior) in self.lanes.iter_mut().zip(&self.posteriors) {
                    *lanes = a.lanes(posterior);
                }
            },
        );
        densities.count(values, Blocks::new(&self.lanes, self.stride), &mut self.statistics);
    }

    fn add_few_rows(&mut self, keys: &[Keys], states: usize, rows: usize) {
        let (a, indicators) = (self.a, self.indicators.as_chunks_mut::<FEW_ROWS>().0);
        a.run(
            #[inline(always)]
            || {
                for first in (0..rows).step_by(4) {
                    for (keys, indicators) in keys.iter().zip(&mut *indicators) {
                        for (key, indicator) in (first as u32..).zip(&mut indicators[first..first + 4]) {
                            *indicator = a.indicator(keys, key);
                        }
                    }
                }
            },
        );
        let posteriors = Rows { values: &self.posteriors[..], count: keys.len(), stride: self.stride };
        let indicators = Rows { values: &self.indicators[..], count: keys.len(), stride: FEW_ROWS };
        let (shape, sums) =
            (Shape { sources: states, targets: rows, stride: FEW_ROWS }, &mut self.few_rows[..]);
        match square_side(a, states) {
            _ if !a.blocking().joins_banks => add_products::<A, 2, 2>(a, posteriors, indicators, shape, sums),
            2 => add_products::<A, 2, 4>(a, posteriors, indicators, shape, sums),
            3 => add_products::<A, 3, 4>(a, posteriors, indicators, shape, sums),
            4 => add_products::<A, 4, 4>(a, posteriors, indicators, shape, sums),
            _ => add_products::<A, 5, 4>(a, posteriors, indicators, shape, sums),
        }
    }

    #[inline(always)]
    fn add_rows(&mut self, keys: &[Keys], size: usize) {
        for (row, keys) in keys.iter().enumerate() {
            let posteriors = &self.posteriors[row * self.stride..][..padded(size)];
            add_by_key(
                self.a,
                &mut self.rows,
                keys,
                padded(size),
                #[inline(always)]
                |i| posteriors[i],
            );
        }
    }

    /// Counts the steps under the numbers of the lanes' own matrices.
    fn add_matrices(&mut self, loaded: &LoadedGroup<'_>, steps: &Steps<'_, A::Value>, keys: &[Keys]) {
        run_sized::<A, 4>(
            self.a,
            loaded.size,
            #[inline(always)]
            |size| self.add_matrices_of(size, loaded.banks, steps, keys),
        );
    }

    #[inline(always)]
    fn add_matrices_of(&mut self, size: usize, banks: usize, steps: &Steps<'_, A::Value>, keys: &[Keys]) {
        let (a, width) = (self.a, padded(size * size));
        let scales = steps.normalisers(a, banks, size);
        let betas = steps.beta[banks * size..].chunks_exact(size).chain(steps.beta_after.chunks_exact(size));
        for (row, (keys, beta)) in keys.iter().zip(betas).enumerate() {
            let (alpha, matrix) =
                (&steps.alpha[row * size..][..size], &steps.weights[row * width..][..width]);
            add_by_key(
                a,
                &mut self.matrices,
                keys,
                width,
                #[inline(always)]
                |entry| {
                    let (i, j) = ((entry / size).min(size - 1), entry % size);
                    a.times(a.times(a.times(alpha[i], scales[row & (banks - 1)]), matrix[entry]), beta[j])
                },
            );
        }
    }

    pub fn drain(&mut self, engine: &Engine<'_>, into: &mut Counts) {
        let (a, graph, states) = (self.a, engine.graph, engine.graph.states());
        if let Some(fold) = engine.fold.as_ref().filter(|_| !self.matrices.is_empty()) {
            fold.for_each_edge(graph, |index, [row, _], _, edge| {
                into.edges[edge] += self.matrices[index];
                if let Some(count) = into.rows.get_mut(row * states + graph.edges[edge].from) {
                    *count += self.matrices[index];
                }
            });
            self.matrices.fill(0.0);
        }
        if !std::mem::take(&mut self.unfolded_used) {
            return;
        }
        if engine.powers.is_some() {
            let (cells, own) = (states * states, self.matrices.chunks_exact(padded(states * states)));
            into.edges.chunks_exact_mut(cells).zip(own).for_each(|(into, own)| add_counts(into, own));
            self.matrices.fill(0.0);
        } else {
            for (index, (edge, count)) in graph.edges.iter().zip(&mut into.edges).enumerate() {
                let cell = if self.side > 0 { edge.from * self.stride + edge.to } else { index };
                *count += (a.total(self.edges[cell]) * edge.weight).to_f64();
            }
        }
        for (row, into) in into.rows.chunks_exact_mut(states).enumerate() {
            if self.few_rows.is_empty() {
                add_counts(into, &self.rows[row * padded(states)..]);
            } else {
                let own = self.few_rows[row..].iter().step_by(FEW_ROWS);
                into.iter_mut().zip(own).for_each(|(count, &own)| *count += a.total(own).to_f64());
            }
        }
        for (total, own) in into.statistics.iter_mut().zip(&mut self.statistics) {
            *total += std::mem::take(own).sum();
        }
        self.edges.fill(a.zero());
        self.few_rows.fill(a.zero());
        self.rows.fill(0.0);
    }
}

/// The side that the registers allow, and that overhangs the matrix least.
fn square_side<A: Probability>(a: A, states: usize) -> usize {
    if a.blocking().joins_banks && states > 2 {
        // Squares of three need more loads for each product.
        let cost = |&side: &usize| states.next_multiple_of(side).pow(2) * if side == 3 { 6 } else { 5 };
        [4, 5, 3].into_iter().min_by_key(cost).unwrap_or(4)
    } else {
        2
    }
}

/// A matrix of sums, with a row for each source.
#[derive(Clone, Copy)]
struct Shape {
    sources: usize,
    targets: usize,
    stride: usize,
}

/// `sums[i][j] += Σ over rows of sources[row][i] targets[row][j]`, in blocks of `M` × `N`.
fn add_products<A: Probability, const M: usize, const N: usize>(
    a: A,
    sources: Rows<'_, A::Value>,
    targets: Rows<'_, A::Value>,
    shape: Shape,
    sums: &mut [A::Value],
) {
    a.run(
        #[inline(always)]
        || {
            for top in (0..shape.sources.div_ceil(M)).map(|block| block * M) {
                for left in (0..shape.targets.div_ceil(N)).map(|block| block * N) {
                    let (sums, mut block) = (&mut sums[top * shape.stride + left..], [[a.zero(); N]; M]);
                    for i in 0..M {
                        block[i].copy_from_slice(&sums[i * shape.stride..][..N]);
                    }
                    for row in 0..sources.count {
                        let (source, target) = (row * sources.stride + top, row * targets.stride + left);
                        let (sources, targets) =
                            (&sources.values[source..source + M], &targets.values[target..target + N]);
                        for i in 0..M {
                            for j in 0..N {
                                block[i][j] = a.add_product(block[i][j], sources[i], targets[j]);
                            }
                        }
                    }
                    for i in 0..M {
                        sums[i * shape.stride..][..N].copy_from_slice(&block[i]);
                    }
                }
            }
        },
    );
}

/// Adds `value(column)` of each lane to the row of `totals` that the lane's key names.
#[inline(always)]
fn add_by_key<A: Probability>(
    a: A,
    totals: &mut [f64],
    keys: &Keys,
    width: usize,
    value: impl Fn(usize) -> A::Value,
) {
    let (totals, pairs) = (totals.as_chunks_mut::<2>().0, width / 2);
    for pair in 0..pairs {
        a.scatter(
            [value(2 * pair), value(2 * pair + 1)],
            #[inline(always)]
            |lane, [x, y]| {
                let total = &mut totals[keys[lane] as usize * pairs + pair];
                *total = [total[0] + x, total[1] + y];
            },
        );
    }
}
