//! Elimination of a banded chain whose rows are made on demand, so the matrix is never stored.

use std::collections::VecDeque;
use std::ops::Range;

use mendov_io::Result;

use super::factors::{Assembly, Factors, Plan};

/// A state's transitions to consecutive states.
#[derive(Clone, Debug, Default)]
pub struct BandRow {
    /// The state that the first probability leads to.
    pub first: usize,
    /// The probabilities. That of staying is ignored.
    pub values: Vec<f64>,
    /// The probability of leaving all the states.
    pub exit: f64,
}

impl BandRow {
    /// The states that the row leads to.
    pub fn span(&self) -> Range<usize> {
        self.first..self.first + self.values.len()
    }
}

/// States whose transitions stay near the diagonal.
pub trait Band {
    /// The number of states; at least one.
    fn size(&self) -> usize;
    /// A state's row. It is asked for twice, and must be the same.
    fn row(&self, state: usize) -> BandRow;
}

impl Factors {
    /// Eliminates the states in order. If none has an exit, the chain must be irreducible.
    pub fn of_band(band: &impl Band) -> Result<Self> {
        // The last state that each state touches, in either direction.
        let (size, mut closed) = (band.size(), true);
        let mut reach: Vec<usize> = (0..size).collect();
        for state in 0..size {
            let row = band.row(state);
            closed &= row.exit == 0.0;
            if !row.values.is_empty() {
                reach[state] = reach[state].max(row.span().end - 1);
                reach[row.first] = reach[row.first].max(state);
            }
        }
        (1..size).for_each(|state| reach[state] = reach[state].max(reach[state - 1]));
        let (mut plan, mut start) = (Plan::new((0..size).collect()), 0);
        while start < size {
            mendov_runtime::check_interrupt();
            let end = size.min(start + ((reach[start] - start) / 4).clamp(16, 192));
            plan.push(start..end, end..reach[end - 1] + 1);
            start = end;
        }
        let mut rows = VecDeque::new();
        Self::new(plan, closed, |Assembly { own, later, cells, stride, .. }| {
            rows.extend((own.start + rows.len()..own.end + later.len()).map(|state| band.row(state)));
            for (index, (row, cells)) in rows.iter().zip(cells.chunks_exact_mut(stride)).enumerate() {
                let end = if index < own.len() { usize::MAX } else { own.end };
                let columns = row.first.max(own.start)..row.span().end.min(end);
                if !columns.is_empty() {
                    cells[columns.start - own.start..columns.end - own.start]
                        .iter_mut()
                        .zip(&row.values[columns.start - row.first..])
                        .for_each(|(cell, p)| *cell += p);
                }
                cells[stride - 1] += if index < own.len() { row.exit } else { 0.0 };
            }
            rows.drain(..own.len());
        })
    }
}
