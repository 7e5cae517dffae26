//! One short sequence, with lanes across the states.
//!
//! A hundred letters cannot fill lanes that run along the sequence, nor repay setting them up.
//! Here a step is one product of a vector and the whole matrix. Whatever might underflow, or is
//! impossible, gives None and is left to the engine.
//!
//! ```text
//! p[t][j] = Σᵢ α[t−1][i] a[i][j]       α[t][j] ∝ p[t][j] e[t][j]
//! r[t][j] = γ[t][j] / p[t][j]          γ[t−1][i] = α[t−1][i] Σⱼ a[i][j] r[t][j]
//! ```

use std::sync::OnceLock;

use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use mendov_runtime::{Isa, dispatch};
use mendov_seq::Symbols;

use super::argmax;
use super::arithmetic::{Grid, LANES};
use crate::counts::add_counts;
use crate::{Categorical, CategoricalCounts};

/// A product of three numbers this small is still an ordinary `f64`.
const SMALLEST: f64 = 1e-100;

/// A model's matrices, each made when first needed, with rows padded to whole vectors.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matrices {
    /// With whether every transition is zero or at least [`SMALLEST`].
    forward: OnceLock<(Vec<f64>, bool)>,
    backward: OnceLock<Vec<f64>>,
    /// Of the start, the transitions and the emissions by letter, on the engine's grid.
    logs: OnceLock<[Vec<f64>; 3]>,
}

#[derive(Clone, Copy)]
pub(crate) struct ShortSequence<'a> {
    model: &'a Categorical,
    symbols: Symbols<'a>,
    states: usize,
    width: usize,
}

struct Forward {
    log_likelihood: f64,
    alpha: Vec<f64>,
    predicted: Vec<f64>,
}

impl<'a> ShortSequence<'a> {
    /// The symbols must be in the model's alphabet, and not none.
    pub fn new(model: &'a Categorical, symbols: Symbols<'a>) -> Self {
        let states = model.states();
        Self { model, symbols, states, width: states.next_multiple_of(LANES) }
    }

    fn padded(&self, rows: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        let mut matrix = vec![0.0; rows * self.width];
        for (i, row) in matrix.chunks_exact_mut(self.width).enumerate() {
            row[..self.states].iter_mut().enumerate().for_each(|(j, cell)| *cell = entry(i, j));
        }
        matrix
    }

    fn transition(&self, from: usize, to: usize) -> f64 {
        self.model.transitions[from * self.states + to]
    }

    fn emissions(&self, position: usize) -> &[f64] {
        self.model.table.row(self.symbols.at(position) as usize)
    }

    fn forward(&self) -> Option<Forward> {
        let is_small = |&p: &f64| (p > 0.0) & (p < SMALLEST);
        let any_small = |values: &[f64]| values.iter().fold(false, |any, p| any | is_small(p));
        let (Self { states, width, .. }, length) = (*self, self.symbols.len());
        let (matrix, zeros_are_true) = self.model.matrices.forward.get_or_init(|| {
            (self.padded(states, |i, j| self.transition(i, j)), !any_small(&self.model.transitions))
        });
        let (mut alpha, mut predicted) = (vec![0.0; length * width], vec![0.0; length * width]);
        let (mut log_likelihood, mut factor) = (0.0, 1.0);
        predicted[..states].copy_from_slice(&self.model.start);
        dispatch!(Isa::current(), simd => {
            for (t, p) in predicted.chunks_exact_mut(width).enumerate() {
                if t > 0 {
                    times::<_, false>(simd, &alpha[(t - 1) * width..][..states], matrix, p);
                }
                let (p, emissions, row) = (&p[..states], self.emissions(t), &mut alpha[t * width..][..width]);
                let may_be_lost = t > 0 && !zeros_are_true && p.contains(&0.0);
                row.iter_mut().zip(p).zip(emissions).for_each(|((alpha, p), e)| *alpha = p * e);
                let mut sums = f64x8::splat(simd, 0.0);
                for &vector in row.as_chunks::<LANES>().0 {
                    sums += f64x8::simd_from(simd, vector);
                }
                let sum = sums.reduce_sum();
                if may_be_lost || any_small(p) || any_small(emissions) || sum == 0.0 {
                    return None;
                }
                let scale = sum.recip();
                row.iter_mut().for_each(|alpha| *alpha *= scale);
                factor *= sum;
                if factor < SMALLEST {
                    log_likelihood += std::mem::replace(&mut factor, 1.0).ln();
                }
            }
            Some(())
        })?;
        Some(Forward { log_likelihood: log_likelihood + factor.ln(), alpha, predicted })
    }

    pub fn log_likelihood(&self) -> Option<f64> {
        self.forward().map(|forward| forward.log_likelihood)
    }

    /// Writes γ, and leaves r in place of the predictions.
    fn smooth(&self, posterior: &mut [f64]) -> Option<Forward> {
        let (Self { states, width, .. }, mut forward) = (*self, self.forward()?);
        let matrix =
            self.model.matrices.backward.get_or_init(|| self.padded(states, |j, i| self.transition(i, j)));
        let mut onward = vec![1.0; width];
        let rows = forward.alpha.chunks_exact(width).zip(forward.predicted.chunks_exact_mut(width));
        dispatch!(Isa::current(), simd => {
            for (gamma, (alpha, ratios)) in posterior.chunks_exact_mut(states).zip(rows).rev() {
                for (((gamma, ratio), alpha), onward) in gamma.iter_mut().zip(&mut *ratios).zip(alpha).zip(&onward) {
                    *gamma = alpha * onward;
                    *ratio = *gamma / if *ratio > 0.0 { *ratio } else { 1.0 };
                }
                times::<_, false>(simd, &ratios[..states], matrix, &mut onward);
            }
        });
        Some(forward)
    }

    pub fn posterior(&self, posterior: &mut [f64]) -> Option<()> {
        self.smooth(posterior).map(drop)
    }

    /// Adds the expected counts to `counts`.
    pub fn count(&self, counts: &mut CategoricalCounts) -> Option<()> {
        let (Self { states, width, .. }, length) = (*self, self.symbols.len());
        let mut posterior = vec![0.0; length * states];
        let Forward { log_likelihood, alpha, predicted: ratios } = self.smooth(&mut posterior)?;
        counts.log_likelihood += log_likelihood;
        add_counts(&mut counts.start, &posterior);
        let (mut leaving, mut sums, letters) = (Vec::new(), vec![0.0; width], self.model.letters());
        for (from, row) in counts.transitions.chunks_exact_mut(states).enumerate() {
            leaving.clear();
            leaving.extend((1..length).map(|t| alpha[(t - 1) * width + from]));
            dispatch!(Isa::current(), simd => times::<_, false>(simd, &leaving, &ratios[width..], &mut sums));
            for (to, (count, sum)) in row.iter_mut().zip(&sums).enumerate() {
                *count += sum * self.transition(from, to);
            }
        }
        for (code, gamma) in self.symbols.iter().zip(posterior.chunks_exact(states)) {
            let column = counts.emissions[code as usize..].iter_mut().step_by(letters);
            column.zip(gamma).for_each(|(sum, p)| *sum += p);
        }
        Some(())
    }

    /// Writes the most probable path, and returns its log-probability. Ties fall as in the engine.
    pub fn viterbi<T: From<u16>>(&self, path: &mut [T]) -> Option<f64> {
        let (Self { states, width, model, .. }, grid) = (*self, Grid::new(self.states));
        let [start, moves, emissions] = model.matrices.logs.get_or_init(|| {
            [
                self.padded(1, |_, j| grid.round(model.start[j].ln())),
                self.padded(states, |i, j| grid.round(self.transition(i, j).ln())),
                self.padded(model.letters(), |letter, j| grid.round(model.table.row(letter)[j].ln())),
            ]
        });
        let scores = self.best_scores(start, moves, emissions);
        let (mut next, mut log_probability) = (None, 0.0);
        for (t, row) in scores.chunks_exact(width).enumerate().rev() {
            let step = |from: usize| next.map_or(0.0, |next: usize| moves[from * width + next]);
            let state = argmax(row[..states].iter().enumerate().map(|(from, score)| score + step(from)))?;
            log_probability +=
                self.emissions(t)[state].ln() + next.map_or(0.0, |next| self.transition(state, next).ln());
            (path[t], next) = ((state as u16).into(), Some(state));
        }
        Some(log_probability + model.start[next?].ln())
    }

    fn best_scores(&self, start: &[f64], moves: &[f64], emissions: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.symbols.len() * self.width];
        scores[..self.width].copy_from_slice(start);
        dispatch!(Isa::current(), simd => {
            let mut before: &[f64] = &[];
            for (row, code) in scores.chunks_exact_mut(self.width).zip(self.symbols.iter()) {
                if !before.is_empty() {
                    times::<_, true>(simd, &before[..self.states], moves, row);
                }
                row.iter_mut().zip(&emissions[code as usize * self.width..]).for_each(|(score, e)| *score += e);
                before = row;
            }
        });
        scores
    }
}

/// `product[j] = Σᵢ vector[i] × matrix[i][j]`, or with `MAX` the same in max-plus.
#[inline(always)]
fn times<S: Simd, const MAX: bool>(simd: S, vector: &[f64], matrix: &[f64], product: &mut [f64]) {
    let (matrix, product) = (matrix.as_chunks::<LANES>().0, product.as_chunks_mut::<LANES>().0);
    let mut first = 0;
    while first < product.len() {
        first += match product.len() - first {
            1 => panel::<S, MAX, 1>(simd, vector, matrix, first, product),
            2 | 3 => panel::<S, MAX, 2>(simd, vector, matrix, first, product),
            _ => panel::<S, MAX, 4>(simd, vector, matrix, first, product),
        };
    }
}

/// Works out `B` vectors of the product from `first` on, and returns `B`.
#[inline(always)]
fn panel<S: Simd, const MAX: bool, const B: usize>(
    simd: S,
    vector: &[f64],
    matrix: &[[f64; LANES]],
    first: usize,
    product: &mut [[f64; LANES]],
) -> usize {
    let mut sums = [f64x8::splat(simd, if MAX { f64::NEG_INFINITY } else { 0.0 }); B];
    for (i, &x) in vector.iter().enumerate() {
        let (x, row) = (f64x8::splat(simd, x), &matrix[i * product.len() + first..][..B]);
        for b in 0..B {
            let weights = f64x8::simd_from(simd, row[b]);
            sums[b] = if MAX { sums[b].max(x + weights) } else { x.mul_add(weights, sums[b]) };
        }
    }
    for b in 0..B {
        sums[b].store_array(&mut product[first + b]);
    }
    B
}
