//! Emission weights that read the same on both strands.
//!
//! A chain weighs the step from x to y by `P(y | x)`, and on the other strand by `P(x | y)`.
//! Within a class the difference cancels, but each change of class keeps a factor, which can move
//! an uncertain border by hundreds of bases. The geometric mean of the two has no such factor.

use std::ops::Range;

use mendov_hmm::{Emissions, Error, Model, Table};
use mendov_runtime::{Isa, dispatch};
use mendov_seq::{PackedDna, dna};

use crate::blocks::equilibrium;

/// The row of a step to or from N. It comes after those of the sixteen pairs of bases, among which
/// the engine can choose fastest.
const UNKNOWN: u8 = 16;

/// For a model whose states are first-order chains. A step to or from N says nothing.
pub(crate) fn step_table(model: &Model) -> Result<Table, Error> {
    let chains: Vec<_> = model.states().iter().map(|state| (&state.emit, equilibrium(&state.emit))).collect();
    let row = |pair: usize| {
        let (x, y) = (pair / 4, pair % 4);
        chains.iter().map(move |(chain, shares)| {
            if pair < UNKNOWN.into() { chain[4 * x + y] * (shares[x] / shares[y]).sqrt() } else { 1.0 }
        })
    };
    Table::new(chains.len(), (0..=UNKNOWN.into()).flat_map(row).collect())
}

/// Position `i` of a window is the step from its base `i` to base `i + 1`.
pub(crate) struct Steps<'a> {
    pub windows: Vec<(&'a PackedDna, Range<usize>)>,
    pub table: &'a Table,
}

impl Emissions for Steps<'_> {
    fn sequences(&self) -> usize {
        self.windows.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.windows[sequence].1.len().saturating_sub(1)
    }

    fn table(&self) -> &Table {
        self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        let (dna, window) = &self.windows[sequence];
        let codes = dna.codes(window.start + start..window.start + start + rows.len() + 1);
        let (from, to) = (&codes[..rows.len()], &codes[1..=rows.len()]);
        dispatch!(Isa::current(), simd => for i in 0..rows.len() {
            rows[i] = if from[i].max(to[i]) < dna::N { from[i] * 4 + to[i] } else { UNKNOWN }.into();
        })
    }
}
