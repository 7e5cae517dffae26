//! Eliminating the first states of a dense block.
//!
//! Removing state k lets every path through it go straight on:
//!
//! ```text
//! d[k]    = exit[k] + Σ q[k][j] over the j that remain
//! q[k][j] = q[k][j] / d[k]
//! q[i][j] = q[i][j] + q[i][k] q[k][j]         and the same for the exits
//! ```
//!
//! Halving the states again and again turns nearly all of that into matrix products.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};

/// With at most this many states at once, plain loops beat a matrix product.
const FEW: usize = 4;

/// A square row-major block with one more column, for the exits.
pub(super) struct Block<'a> {
    pub cells: &'a mut [f64],
    pub size: usize,
}

impl Block<'_> {
    /// Eliminates the first `pivots.len()` states, and stores each one's `d` there.
    pub fn eliminate(&mut self, pivots: &mut [f64]) {
        self.factor(0..pivots.len(), pivots);
        self.apply(0..pivots.len(), pivots.len()..self.size);
    }

    fn factor(&mut self, states: Range<usize>, pivots: &mut [f64]) {
        if states.len() > 1 {
            let middle = states.start + states.len() / 2;
            self.factor(states.start..middle, pivots);
            self.apply(states.start..middle, middle..states.end);
            return self.factor(middle..states.end, pivots);
        }
        let k = states.start;
        let onward = &mut self.cells[k * (self.size + 1)..][k + 1..=self.size];
        let (groups, rest) = onward.as_chunks::<8>();
        let partial = groups.iter().fold([0.0; 8], |sums, group| std::array::from_fn(|i| sums[i] + group[i]));
        pivots[k] = partial.iter().chain(rest).sum();
        if pivots[k] > 0.0 {
            onward.iter_mut().for_each(|q| *q /= pivots[k]);
        }
    }

    /// Carries the elimination of `states` into later `rows`.
    fn apply(&mut self, states: Range<usize>, rows: Range<usize>) {
        if !rows.is_empty() {
            self.apply_within(states.clone(), rows.clone());
            self.add_paths(rows, states.clone(), states.end..self.size + 1);
        }
    }

    /// The part of that which falls in the columns of `states` themselves.
    fn apply_within(&mut self, states: Range<usize>, rows: Range<usize>) {
        if states.len() > 2 * FEW {
            let middle = states.start + states.len() / 2;
            self.apply_within(states.start..middle, rows.clone());
            self.add_paths(rows.clone(), states.start..middle, middle..states.end);
            return self.apply_within(middle..states.end, rows);
        }
        let stride = self.size + 1;
        let (above, below) = self.cells.split_at_mut(rows.start * stride);
        for row in below.chunks_exact_mut(stride).take(rows.len()) {
            for k in states.start..states.end - 1 {
                let through = row[k];
                row[k + 1..states.end]
                    .iter_mut()
                    .zip(&above[k * stride + k + 1..])
                    .for_each(|(q, onward)| *q += through * onward);
            }
        }
    }

    /// `q[rows][columns] += q[rows][via] × q[via][columns]`, where `via` precedes both.
    fn add_paths(&mut self, rows: Range<usize>, via: Range<usize>, columns: Range<usize>) {
        mendov_runtime::check_interrupt();
        let stride = self.size + 1;
        if via.len() < FEW || rows.len() * columns.len() < 64 {
            let (above, below) = self.cells.split_at_mut(rows.start * stride);
            for row in below.chunks_exact_mut(stride).take(rows.len()) {
                for k in via.clone() {
                    let through = row[k];
                    row[columns.clone()]
                        .iter_mut()
                        .zip(&above[k * stride + columns.start..])
                        .for_each(|(q, onward)| *q += through * onward);
                }
            }
            return;
        }
        let all = MatMut::from_row_major_slice_mut(&mut self.cells[..self.size * stride], self.size, stride);
        let (_, onward, through, target) = all.split_at_mut(rows.start, columns.start);
        let (through, onward) = (
            through.submatrix_mut(0, via.start, rows.len(), via.len()),
            onward.submatrix_mut(via.start, 0, via.len(), columns.len()),
        );
        matmul(
            target.submatrix_mut(0, 0, rows.len(), columns.len()),
            Accum::Add,
            through,
            onward,
            1.0,
            Par::Seq,
        );
    }
}
