//! The E step for [`Patterns`](crate::Patterns), which crosses a run of the common pattern at once.
//!
//! With `D` the common pattern's weights on a diagonal, a step over `g` such positions and on to a
//! position with the weights `e` is
//!
//! ```text
//! α′ = (α M[g]) e        β = M[g] (e β′)        M[g] = (A D)^g A
//! ```
//!
//! Each step adds `αᵀ (e β′)` to `G[g]`, the derivative of the log-likelihood by `M[g]`. At the end the
//! chain rule takes those back through the products, to the counts of transitions and of the common pattern.
//!
//! Steps differ in their matrix, so lanes run across the states, and not along the sequence as the
//! engine's do. Whatever might underflow gives None, and is left to the engine.

use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use mendov_runtime::{Isa, check_interrupt, dispatch};

use crate::counts::add_counts;
use crate::patterns::{LONGEST_STEP, Steps};
use crate::{Counts, Emissions, Lanes, Model, Patterned};

const LANES: usize = 8;
/// No entry of a matrix may be smaller. Weights that are too small to hold then make no difference.
const SMALLEST: f64 = 1e-60;
/// The steps whose α are kept at a time.
const BLOCK: usize = 1024;
/// The matrix of a sequence's first step, whose first row is the start probabilities.
const START: usize = LONGEST_STEP;

/// Expected counts, with those of each pattern as the rows of a table.
pub(super) fn expected_counts(model: &Model, data: &Patterned<'_>) -> Option<Counts> {
    sized(model, data, true)
}

pub(super) fn log_likelihood(model: &Model, data: &Patterned<'_>) -> Option<f64> {
    sized(model, data, false).map(|counts| counts.log_likelihood)
}

fn sized(model: &Model, data: &Patterned<'_>, goes_back: bool) -> Option<Counts> {
    if !model.graph().is_complete() || model.has_end() {
        return None;
    }
    let count = match model.graph().states().div_ceil(LANES) {
        1 => count::<1>,
        2 => count::<2>,
        3 => count::<3>,
        4 => count::<4>,
        5..=6 => count::<6>,
        7..=8 => count::<8>,
        9..=13 => count::<13>,
        14..=20 => count::<20>,
        21..=32 => count::<32>,
        _ => return None,
    };
    count(model, data, goes_back)
}

/// A number for each state, padded with zeros.
type Vector<const N: usize> = [Lanes; N];
/// A row for each state.
type Matrix<const N: usize> = Vec<Vector<N>>;

fn vector<const N: usize>(entries: impl IntoIterator<Item = f64>) -> Vector<N> {
    let mut vector = [Lanes::default(); N];
    vector.iter_mut().flat_map(|lanes| &mut lanes.0).zip(entries).for_each(|(own, entry)| *own = entry);
    vector
}

#[inline(always)]
fn at<const N: usize>(vector: &Vector<N>, state: usize) -> f64 {
    vector[state / LANES].0[state % LANES]
}

fn entries<const N: usize>(vector: &Vector<N>, states: usize) -> impl Iterator<Item = f64> {
    vector.iter().flat_map(|lanes| lanes.0).take(states)
}

fn transposed<const N: usize>(matrix: &[Vector<N>]) -> Matrix<N> {
    (0..matrix.len()).map(|column| vector(matrix.iter().map(|row| at(row, column)))).collect()
}

/// `x M`. Even and odd rows have sums of their own, so that a product need not wait for the one before.
#[inline(always)]
fn times<S: Simd, const N: usize>(simd: S, x: &Vector<N>, matrix: &[Vector<N>]) -> Vector<N> {
    let (mut even, mut odd) = ([f64x8::splat(simd, 0.0); N], [f64x8::splat(simd, 0.0); N]);
    if N < 4 {
        for pair in 0..matrix.len() / 2 {
            add_row(simd, &mut even, x, matrix, 2 * pair);
            add_row(simd, &mut odd, x, matrix, 2 * pair + 1);
        }
        if matrix.len() % 2 == 1 {
            add_row(simd, &mut even, x, matrix, matrix.len() - 1);
        }
    } else {
        // Both sums at once would not fit AVX2's registers.
        for pair in 0..matrix.len().div_ceil(2) {
            add_row(simd, &mut even, x, matrix, 2 * pair);
        }
        for pair in 0..matrix.len() / 2 {
            add_row(simd, &mut odd, x, matrix, 2 * pair + 1);
        }
    }
    let mut product = [Lanes::default(); N];
    for n in 0..N {
        product[n].set(even[n] + odd[n]);
    }
    product
}

/// Adds one row's term of `x M` to `sums`.
#[inline(always)]
fn add_row<S: Simd, const N: usize>(
    simd: S,
    sums: &mut [f64x8<S>; N],
    x: &Vector<N>,
    matrix: &[Vector<N>],
    row: usize,
) {
    let weight = f64x8::splat(simd, at(x, row));
    for (sum, entries) in sums.iter_mut().zip(&matrix[row]) {
        *sum = weight.mul_add(entries.get(simd), *sum);
    }
}

/// `a b scale`, entry by entry.
#[inline(always)]
fn weighted<S: Simd, const N: usize>(simd: S, a: &Vector<N>, b: &Vector<N>, scale: f64) -> Vector<N> {
    let mut product = [Lanes::default(); N];
    for n in 0..N {
        product[n].set(a[n].get(simd) * (b[n].get(simd) * scale));
    }
    product
}

/// Adds `a b` to `sums`, entry by entry.
#[inline(always)]
fn add_product<S: Simd, const N: usize>(simd: S, sums: &mut Vector<N>, a: &Vector<N>, b: &Vector<N>) {
    for n in 0..N {
        sums[n].add_product(a[n].get(simd), b[n].get(simd));
    }
}

/// Adds `aᵀ b` to `sums`.
#[inline(always)]
fn add_outer<S: Simd, const N: usize>(simd: S, sums: &mut [Vector<N>], a: &Vector<N>, b: Vector<N>) {
    for (state, row) in sums.iter_mut().enumerate() {
        let weight = f64x8::splat(simd, at(a, state));
        for n in 0..N {
            row[n].add_product(weight, b[n].get(simd));
        }
    }
}

#[inline(always)]
fn sum<S: Simd, const N: usize>(simd: S, vector: &Vector<N>) -> f64 {
    let mut sums = vector[0].get(simd);
    for lanes in &vector[1..] {
        sums += lanes.get(simd);
    }
    let [a, b, c, d, e, f, g, h] = sums.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Unless it `goes_back`, all counts are zero.
fn count<const N: usize>(model: &Model, data: &Patterned<'_>, goes_back: bool) -> Option<Counts> {
    let (graph, table, sequences) = (model.graph(), data.table(), &data.patterns.sequences);
    let states = graph.states();
    let probabilities: Vec<f64> = graph.edges().map(|edge| edge.2).collect();
    let transitions: Matrix<N> =
        probabilities.chunks(states).map(|row| vector(row.iter().copied())).collect();
    let start = vector(graph.start.iter().map(|p| p.to_f64()));
    // A weight that is stored as its logarithm counts as zero.
    let weights: Matrix<N> =
        (0..table.rows()).map(|row| vector(table.row(row).iter().map(|e| e.max(0.0)))).collect();

    let mut totals = Totals {
        log_likelihood: (0..sequences.len()).map(|sequence| data.log_factor(sequence)).sum(),
        start: vector([]),
        transitions: vec![vector([]); states],
        patterns: vec![vector([]); weights.len()],
    };
    let mut in_order: Vec<&Steps> = sequences.iter().filter(|own| !own.steps.is_empty()).collect();
    in_order.sort_by_key(|own| own.common);
    for alike in in_order.chunk_by(|a, b| a.common == b.common) {
        let mut sweeps = Sweeps::new(&transitions, start, &weights, alike[0].common as usize)?;
        for sequence in alike {
            let checkpoints = sweeps.forward(sequence, &mut totals.log_likelihood)?;
            if goes_back {
                sweeps.backward(sequence, &checkpoints, &mut totals.patterns)?;
            }
        }
        sweeps.share_out(&mut totals);
    }

    let flat =
        |matrix: &[Vector<N>]| matrix.iter().flat_map(|row| entries(row, states)).collect::<Vec<f64>>();
    Some(Counts {
        log_likelihood: totals.log_likelihood,
        start: entries(&totals.start, states)
            .zip(entries(&start, states))
            .map(|(slope, p)| slope * p)
            .collect(),
        end: vec![0.0; states],
        edges: flat(&totals.transitions).iter().zip(probabilities).map(|(slope, p)| slope * p).collect(),
        rows: flat(&totals.patterns),
        statistics: Vec::new(),
    })
}

struct Totals<const N: usize> {
    log_likelihood: f64,
    /// The derivatives of the log-likelihood by these probabilities.
    start: Vector<N>,
    transitions: Matrix<N>,
    /// The count of each pattern in each state.
    patterns: Matrix<N>,
}

/// Forward and backward over sequences that have one common pattern.
struct Sweeps<'a, const N: usize> {
    weights: &'a [Vector<N>],
    common: usize,
    /// `M[g]` for each gap and for [`START`], their transposes, and `G[g]`.
    matrices: Vec<Matrix<N>>,
    transposes: Vec<Matrix<N>>,
    slopes: Vec<Matrix<N>>,
    /// α before each step of a block and after its last, and what each step was scaled by.
    alphas: Vec<Vector<N>>,
    scales: Vec<f64>,
}

impl<'a, const N: usize> Sweeps<'a, N> {
    fn new(
        transitions: &[Vector<N>],
        start: Vector<N>,
        weights: &'a [Vector<N>],
        common: usize,
    ) -> Option<Self> {
        let states = transitions.len();
        let mut matrices = vec![transitions.to_vec(); LONGEST_STEP];
        dispatch!(Isa::current(), simd => {
            for gap in 1..LONGEST_STEP {
                let (shorter, rest) = matrices.split_at_mut(gap);
                for (row, before) in rest[0].iter_mut().zip(&shorter[gap - 1]) {
                    let emitted = weighted(simd, before, &weights[common], 1.0);
                    *row = times(simd, &emitted, transitions);
                }
            }
        });
        if matrices.iter().flatten().any(|row| (0..states).any(|state| at(row, state) < SMALLEST)) {
            return None;
        }
        matrices.push(vec![start; states]);
        Some(Self {
            weights,
            common,
            transposes: matrices.iter().map(|matrix| transposed(matrix)).collect(),
            slopes: vec![vec![vector([]); states]; matrices.len()],
            matrices,
            alphas: vec![vector([]); BLOCK + 1],
            scales: vec![0.0; BLOCK],
        })
    }

    /// Adds to the log-likelihood, and gives α at the start of each block and after the last.
    fn forward(&mut self, sequence: &Steps, log_likelihood: &mut f64) -> Option<Vec<Vector<N>>> {
        let mut checkpoints = vec![vector([1.0])];
        for (block, first) in (0..sequence.steps.len()).step_by(BLOCK).enumerate() {
            check_interrupt();
            let (alpha, log_scale) = self.go_forward(sequence, first, checkpoints[block])?;
            checkpoints.push(alpha);
            *log_likelihood += log_scale;
        }
        Some(checkpoints)
    }

    /// The α of the last block are still at hand. Those of the others are worked out again.
    fn backward(
        &mut self,
        sequence: &Steps,
        checkpoints: &[Vector<N>],
        patterns: &mut [Vector<N>],
    ) -> Option<()> {
        let (end, starts) = checkpoints.split_last()?;
        let total: f64 = end.iter().map(Lanes::sum).sum();
        let mut beta = [Lanes([total.recip(); LANES]); N];
        for (block, &alpha) in starts.iter().enumerate().rev() {
            if block + 1 < starts.len() {
                self.go_forward(sequence, block * BLOCK, alpha)?;
            }
            beta = self.go_back(sequence, block * BLOCK, beta, patterns);
        }
        Some(())
    }

    /// Gives α after a block, and the block's share of the log-likelihood. Each step is scaled by the
    /// sum of the α before it, which is ready sooner than its own.
    fn go_forward(&mut self, sequence: &Steps, first: usize, alpha: Vector<N>) -> Option<(Vector<N>, f64)> {
        let steps = BLOCK.min(sequence.steps.len() - first);
        self.alphas[0] = alpha;
        dispatch!(Isa::current(), simd => {
            let (mut total, mut product, mut log_scale) = (sum(simd, &alpha), 1.0, 0.0);
            for t in 0..steps {
                let (matrix, pattern) = step(sequence, first + t);
                let (predicted, scale) = (times(simd, &self.alphas[t], &self.matrices[matrix]), total.recip());
                let alpha = weighted(simd, &predicted, &self.weights[pattern], scale);
                (self.alphas[t + 1], self.scales[t], total) = (alpha, scale, sum(simd, &alpha));
                product *= total;
                if total < SMALLEST {
                    return None;
                } else if product < 1e-200 {
                    log_scale += f64::ln(std::mem::replace(&mut product, 1.0));
                }
            }
            Some((self.alphas[steps], log_scale + product.ln()))
        })
    }

    /// Counts the block whose α are at hand, from β after it to β before it.
    fn go_back(
        &mut self,
        sequence: &Steps,
        first: usize,
        after: Vector<N>,
        patterns: &mut [Vector<N>],
    ) -> Vector<N> {
        dispatch!(Isa::current(), simd => {
            let mut beta = after;
            for t in (0..BLOCK.min(sequence.steps.len() - first)).rev() {
                let (matrix, pattern) = step(sequence, first + t);
                add_product(simd, &mut patterns[pattern], &self.alphas[t + 1], &beta);
                let onward = weighted(simd, &beta, &self.weights[pattern], self.scales[t]);
                beta = times(simd, &onward, &self.transposes[matrix]);
                add_outer(simd, &mut self.slopes[matrix], &self.alphas[t], onward);
            }
            beta
        })
    }

    /// The chain rule for `M[g] = M[g − 1] D A`, from the longest gap down.
    fn share_out(mut self, totals: &mut Totals<N>) {
        let (common, states) = (&self.weights[self.common], totals.transitions.len());
        dispatch!(Isa::current(), simd => {
            for gap in (1..LONGEST_STEP).rev() {
                for state in 0..states {
                    let (slope, emitted) = (self.slopes[gap][state], weighted(simd, &self.matrices[gap - 1][state], common, 1.0));
                    let onward = times(simd, &slope, &self.transposes[0]);
                    add_outer(simd, &mut totals.transitions, &emitted, slope);
                    add_product(simd, &mut totals.patterns[self.common], &emitted, &onward);
                    add_product(simd, &mut self.slopes[gap - 1][state], common, &onward);
                }
            }
        });
        let direct = self.slopes[0].iter().chain(&self.slopes[START][..1]).flatten();
        let sums = totals.transitions.iter_mut().chain([&mut totals.start]).flatten();
        sums.zip(direct).for_each(|(sum, own)| add_counts(&mut sum.0, &own.0));
    }
}

/// The index of a step's matrix, and its pattern.
#[inline(always)]
fn step(sequence: &Steps, index: usize) -> (usize, usize) {
    (if index == 0 { START } else { sequence.gap(index) }, sequence.steps[index].pattern as usize)
}
