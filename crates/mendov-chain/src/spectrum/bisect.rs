//! The largest eigenvalue of a narrow symmetric matrix S, however many others crowd it.
//!
//! By Sylvester's law, `σI − S` has as many negative pivots as S has eigenvalues above σ.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SparseColMatRef;
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::SymbolicCholeskyRaw;
use faer::{Par, Side};

use super::{Eigenvalue, Operator};
use crate::solve::{looks_wide, symbolic_cholesky};

/// Multiply-adds for one factorisation, of which fifty or a hundred are needed.
const MOST_WORK: usize = 50_000_000;

/// The eigenvalue of largest modulus, once the `ones` greatest are set aside.
pub(super) fn largest(matrix: &Operator, ones: usize) -> Option<Eigenvalue> {
    let (Operator { moves, stays }, size) = (matrix, matrix.stays.len());
    if looks_wide(moves) {
        return None;
    }
    let (pattern, symbolic) = symbolic_cholesky(moves, moves, SupernodalThreshold::FORCE_SIMPLICIAL).ok()?;
    let column = |state| moves.row(state).filter(move |entry| entry.0 < state).chain([(state, stays[state])]);
    let upper: Vec<f64> = (0..size).flat_map(column).map(|(_, value)| value).collect();
    let SymbolicCholeskyRaw::Simplicial(columns) = symbolic.raw() else { return None };
    let pivots = columns.col_ptr();
    (pivots.windows(2).map(|ends| (ends[1] - ends[0]).pow(2)).sum::<usize>() <= MOST_WORK).then_some(())?;

    let mut memory =
        MemBuffer::new(symbolic.factorize_numeric_ldlt_scratch::<f64>(Par::Seq, Default::default()));
    let mut factors = vec![0.0; symbolic.len_val()];
    let mut exceeds = |sign: f64, bound: f64, allowed: usize| {
        mendov_runtime::check_interrupt();
        let mut shifted: Vec<f64> = upper.iter().map(|value| -sign * value).collect();
        pattern.col_ptr()[1..].iter().for_each(|end| shifted[end - 1] += bound);
        let (shifted, stack) = (SparseColMatRef::new(pattern.as_ref(), &shifted), MemStack::new(&mut memory));
        let outcome = symbolic.factorize_numeric_ldlt(
            &mut factors,
            shifted,
            Side::Upper,
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        );
        outcome.is_err() || pivots[..size].iter().filter(|&&at| factors[at] < 0.0).count() > allowed
    };
    let top = bisect(|bound| exceeds(1.0, bound, ones));
    let value =
        if exceeds(-1.0, top.abs() + 1e-13, 0) { -bisect(|bound| exceeds(-1.0, bound, 0)) } else { top };
    Some(Eigenvalue::of(value.into()))
}

/// The ends are no round numbers, so that no trial hits a pivot of exactly zero by design.
fn bisect(mut exceeds: impl FnMut(f64) -> bool) -> f64 {
    let (mut low, mut high) = (-1.000_314_159_265_f64, 1.000_271_828_182);
    while high - low > 1e-15 {
        let middle = low.midpoint(high);
        *(if exceeds(middle) { &mut low } else { &mut high }) = middle;
    }
    low.midpoint(high)
}
