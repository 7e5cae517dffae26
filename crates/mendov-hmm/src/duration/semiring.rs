//! The two ways to join the paths that leave a state.

use std::ops::{Add, Range};

use crate::Graph;

/// The ⊕ of the recurrence, and what to remember of it for the way forward.
pub(crate) trait Semiring {
    type Record: Copy + Default;

    fn join<T: Add<Output = T> + PartialOrd>(a: T, b: T) -> T;

    /// The records of one position.
    fn width(graph: &Graph) -> usize;

    /// Notes how the `terms` of a state's `edges` made up their `total`.
    fn record(
        records: &mut [Self::Record],
        state: usize,
        edges: Range<usize>,
        terms: impl Iterator<Item = f64>,
        total: f64,
    );
}

/// Sum-product. It records each edge's probability, given its source and the letters to come.
pub(crate) struct Sum;

impl Semiring for Sum {
    type Record = f64;

    #[inline]
    fn join<T: Add<Output = T>>(a: T, b: T) -> T {
        a + b
    }

    fn width(graph: &Graph) -> usize {
        graph.edges.len()
    }

    #[inline]
    fn record(
        shares: &mut [f64],
        _: usize,
        edges: Range<usize>,
        terms: impl Iterator<Item = f64>,
        total: f64,
    ) {
        let scale = total.recip();
        shares[edges].iter_mut().zip(terms).for_each(|(share, term)| *share = term * scale);
    }
}

/// Max-product. It records which of each state's edges is the first of the best.
pub(crate) struct Max;

impl Semiring for Max {
    type Record = u16;

    #[inline]
    fn join<T: PartialOrd>(a: T, b: T) -> T {
        if a > b { a } else { b }
    }

    fn width(graph: &Graph) -> usize {
        graph.states()
    }

    #[inline]
    fn record(
        best: &mut [u16],
        state: usize,
        _: Range<usize>,
        mut terms: impl Iterator<Item = f64>,
        total: f64,
    ) {
        best[state] = terms.position(|term| term == total).unwrap_or(0) as u16;
    }
}
