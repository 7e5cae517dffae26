//! Models in which few states can emit any one letter.
//!
//! The eight-state CpG model has two possible states at each position. Folding numbers those
//! states as slots, and looks up a 2 × 2 matrix by the letters on either side of each step.

use mendov_prob::Extended;

use super::lookup::Lookup;
use super::recurrence::padded;
use crate::{Graph, Table};

/// Keeps the table of pairs within the processor's second cache.
const MOST_ENTRIES: usize = 1 << 15;

#[derive(Clone)]
pub(crate) struct Fold {
    pub slots: usize,
    /// Only steps between table rows below this can be folded.
    pub rows: usize,
    /// For each row, the state in each slot; spare slots have none.
    states: Vec<Option<u16>>,
}

impl Fold {
    /// A fold, if one pays.
    pub fn find(graph: &Graph, table: &Table) -> Option<Self> {
        let rows = table.common_rows;
        if rows == 0 || rows > MOST_ENTRIES.isqrt() {
            return None;
        }
        let possible = |row| (0..table.states).filter(move |&state| table.row(row)[state] != 0.0);
        let slots = (0..rows).map(|row| possible(row).count()).max()?.max(2);
        // A gathered weight costs about as much as three shared ones.
        let pays = 4 * slots * slots < graph.edges.len() + 3 * table.states;
        (pays && rows * rows * slots * slots <= MOST_ENTRIES).then(|| {
            let fill = |row| {
                possible(row).map(|state| Some(state as u16)).chain(std::iter::repeat(None)).take(slots)
            };
            Self { slots, rows, states: (0..rows).flat_map(fill).collect() }
        })
    }

    #[inline(always)]
    pub fn state(&self, row: usize, slot: usize) -> Option<usize> {
        self.states[row * self.slots + slot].map(usize::from)
    }

    /// The slot of a state, if it can emit the row.
    pub fn slot(&self, row: u32, state: usize) -> Option<usize> {
        (0..self.slots).find(|&slot| self.state(row as usize, slot) == Some(state))
    }

    /// Rewrites a path of slots as states. That of a lost lane is noise, and may name any slot.
    pub fn slots_to_states(&self, rows: &[u32], path: &mut [u16]) {
        for (slot, &row) in path.iter_mut().zip(rows) {
            *slot = self.state(row as usize, usize::from(*slot).min(self.slots - 1)).unwrap_or(0) as u16;
        }
    }

    /// Appends the states of a path that stays in one slot.
    pub fn path_in_slot(&self, slot: usize, rows: &[u32], path: &mut Vec<u16>) {
        // A fold has under 256 rows, and a table of that size needs no bounds check.
        let mut states = [0; 256];
        (0..self.rows).for_each(|row| states[row] = self.states[row * self.slots + slot].unwrap_or(0));
        path.extend(rows.iter().map(|&row| states[row as u8 as usize]));
    }

    /// `(slot, state)` for the states that can emit a row.
    pub fn places(&self, row: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.slots).filter_map(move |slot| Some((slot, self.state(row, slot)?)))
    }

    /// Calls `visit` with each table entry that is an edge: its index, the row it leaves and the
    /// one it enters, the slot it leaves, and the edge.
    pub fn for_each_edge(&self, graph: &Graph, mut visit: impl FnMut(usize, [usize; 2], usize, usize)) {
        let width = padded(self.slots * self.slots);
        for pair in 0..self.rows * self.rows {
            let rows = [pair / self.rows, pair % self.rows];
            for (i, from) in self.places(rows[0]) {
                for (j, to) in self.places(rows[1]) {
                    if let Some(edge) = graph.edge(from, to) {
                        visit(pair * width + i * self.slots + j, rows, i, edge);
                    }
                }
            }
        }
    }

    /// The matrix of each pair of rows, from `weight(transition, emission, slot left)`.
    pub(super) fn table(
        &self,
        graph: &Graph,
        table: &Table,
        zero: f64,
        weight: impl Fn(Extended, Extended, usize) -> f64,
    ) -> Lookup {
        let width = padded(self.slots * self.slots);
        let mut weights = vec![zero; self.rows * self.rows * width];
        self.for_each_edge(graph, |index, [_, row], slot, edge| {
            let edge = graph.edges[edge];
            weights[index] = weight(edge.weight, table.weight(row, edge.to), slot);
        });
        Lookup::new(weights, width)
    }
}
