//! The second eigenvalue, which sets how fast a chain forgets its start.

mod arnoldi;
mod bisect;
mod slow;

use std::collections::BTreeMap;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef, Side, c64};

use crate::{Chain, Class, Classes, Sparse};

/// The largest class that is decomposed in full: of any kind, and if it is reversible.
const MOST_DENSE: [usize; 2] = [1000, 3000];

/// A complex number. Of a conjugate pair, the one above the real line is reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eigenvalue {
    /// The real part.
    pub real: f64,
    /// The imaginary part.
    pub imaginary: f64,
    /// One minus the modulus. Near 1 it keeps the digits that the modulus has no room for; it is zero
    /// where only rounding is left of it.
    pub gap: f64,
}

impl Eigenvalue {
    /// The absolute value.
    pub fn modulus(self) -> f64 {
        self.real.hypot(self.imaginary)
    }

    /// The steps in which its powers shrink by a factor of e, if they do.
    pub fn relaxation_steps(self) -> Option<f64> {
        let log = if self.gap < 0.5 { (-self.gap).ln_1p() } else { self.modulus().ln() };
        (self.gap > 0.0).then(|| -1.0 / log)
    }

    fn of(value: c64) -> Self {
        let gap = 1.0 - value.norm();
        Self { real: value.re, imaginary: value.im.abs(), gap: if gap.abs() < 1e-13 { 0.0 } else { gap } }
    }

    /// The number `1 − rate`.
    fn below_one(rate: c64) -> Self {
        let value = Self::of(c64::new(1.0 - rate.re, rate.im));
        Self { gap: (2.0 * rate.re - rate.norm_sqr()) / (1.0 + value.modulus()), ..value }
    }
}

/// Of equal moduli, the one furthest to the right.
fn largest(values: impl IntoIterator<Item = Eigenvalue>) -> Option<Eigenvalue> {
    let key = |value: &Eigenvalue| (value.modulus(), -value.gap, value.real);
    values.into_iter().max_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal))
}

/// An entry of a start vector that shares no symmetry with any chain.
fn scattered(index: usize) -> f64 {
    let place = (index + 1) as f64;
    (place * (place * 0.618_033_988_749_895).fract() + 0.3 * place).fract()
}

/// The eigenvalues of a row-major square matrix; None if their iteration fails.
pub fn eigenvalues(matrix: &[f64]) -> Option<Vec<Eigenvalue>> {
    let size = matrix.len().isqrt();
    Some(
        MatRef::from_row_major_slice(matrix, size, size)
            .eigenvalues()
            .ok()?
            .into_iter()
            .map(Eigenvalue::of)
            .collect(),
    )
}

/// Solves a small row-major system of any signs; None if it is singular.
pub fn solve_dense(matrix: &[f64], right: &[f64]) -> Option<Vec<f64>> {
    let factors = MatRef::from_row_major_slice(matrix, right.len(), right.len()).full_piv_lu();
    let pivot = |i: usize| factors.U()[(i, i)].abs();
    (pivot(right.len() - 1) > 1e-13 * pivot(0))
        .then(|| factors.solve(Col::from_fn(right.len(), |i| right[i])).iter().copied().collect())
}

impl Chain {
    /// The eigenvalue of largest modulus once a single 1 is set aside. None if the chain has one
    /// state, or has a class too large for a full decomposition whose iteration does not converge.
    pub fn second_eigenvalue(&self, classes: &Classes) -> Option<Eigenvalue> {
        let recurrent: Vec<usize> = classes.recurrent().collect();
        let period = if recurrent.len() > 1 { 1 } else { classes.all[recurrent[0]].period };
        if recurrent.len() > 1 || period > 1 {
            let (sin, cos) = (std::f64::consts::TAU / period as f64).sin_cos();
            return Some(Eigenvalue { real: cos, imaginary: if period <= 2 { 0.0 } else { sin }, gap: 0.0 });
        }
        // The matrix is block triangular, so its eigenvalues are those of its classes.
        let others = classes.all.iter().filter(|class| !class.is_recurrent || class.states.len() > 1);
        largest(others.map(|class| self.leading_eigenvalue(class)).collect::<Option<Vec<_>>>()?)
    }

    /// The largest, leaving out the 1 of a recurrent class.
    fn leading_eigenvalue(&self, class: &Class) -> Option<Eigenvalue> {
        let (states, size) = (&class.states, class.states.len());
        let stays: Vec<f64> = states.iter().map(|&state| self.matrix.get(state, state)).collect();
        let (moves, exits) = self.matrix.among(states);
        if size == 1 {
            return Some(Eigenvalue { real: stays[0], imaginary: 0.0, gap: exits[0] });
        }
        let (plain, is_reversible) = (Operator { moves, stays }, self.is_reversible(states));
        let is_small = size <= MOST_DENSE[usize::from(is_reversible)];
        if !is_small && let Some(value) = slow::leading(&plain, &exits) {
            return Some(value);
        }
        // Detailed balance makes the matrix similar to a symmetric one. Without that, a drifting
        // walk's eigenvalues would be lost to rounding.
        let symmetric =
            is_reversible.then(|| plain.with_entries(|i, j, p| p.sqrt() * plain.moves.get(j, i).sqrt()));
        let (operator, ones) = (symmetric.as_ref().unwrap_or(&plain), usize::from(class.is_recurrent));
        if let Some(value) = symmetric.as_ref().filter(|_| !is_small).and_then(|it| bisect::largest(it, ones))
        {
            return Some(value);
        }
        let mut values = if is_small {
            operator.eigenvalues(is_reversible)?
        } else {
            arnoldi::largest(operator, ones + 1)?
        };
        if class.is_recurrent {
            let one = (0..values.len()).max_by(|&a, &b| values[a].real.total_cmp(&values[b].real))?;
            (values.swap_remove(one).real > 1.0 - 1e-6).then_some(())?;
        }
        // This near to 1, rounding has taken digits from the gap.
        let value = largest(values)?;
        let exact =
            (is_small && value.real > 1.0 - 1e-6).then(|| slow::nearest_one(&plain, &exits)).flatten();
        exact.filter(|exact| (exact.gap - value.gap).abs() < 1e-11).or(Some(value))
    }
}

/// The transitions within a class, or a matrix similar to them.
#[derive(Debug)]
struct Operator {
    moves: Sparse,
    stays: Vec<f64>,
}

impl Operator {
    fn times(&self, vector: &[f64]) -> impl Iterator<Item = f64> {
        (0..vector.len()).map(move |i| self.stays[i] * vector[i] + self.moves.dot(i, vector))
    }

    /// The same pattern and diagonal, with `entry(row, column, value)` for each move.
    fn with_entries(&self, entry: impl Fn(usize, usize, f64) -> f64) -> Self {
        let mut moves = Sparse::new(self.stays.len());
        (0..self.stays.len())
            .for_each(|i| moves.push_row(self.moves.row(i).map(|(j, p)| (j, entry(i, j, p)))));
        Self { moves, stays: self.stays.clone() }
    }

    /// Two steps at a time, unless that has too many entries.
    fn squared(&self) -> Option<Self> {
        let size = self.stays.len();
        let row = |i: usize| self.moves.row(i).chain([(i, self.stays[i])]).filter(|entry| entry.1 > 0.0);
        let products: usize = self.moves.entries().map(|(_, j, _)| self.moves.row(j).len()).sum();
        (products <= 32 * self.moves.count()).then_some(())?;
        let mut square = Self { moves: Sparse::new(size), stays: vec![0.0; size] };
        for (i, stay) in square.stays.iter_mut().enumerate() {
            let mut sums = BTreeMap::<usize, f64>::new();
            row(i).for_each(|(j, p)| row(j).for_each(|(k, q)| *sums.entry(k).or_default() += p * q));
            *stay = sums.remove(&i).unwrap_or(0.0);
            square.moves.push_row(sums);
        }
        (!crate::solve::looks_wide(&square.moves)).then_some(square)
    }

    fn eigenvalues(&self, is_symmetric: bool) -> Option<Vec<Eigenvalue>> {
        let size = self.stays.len();
        let mut dense = Mat::from_fn(size, size, |i, j| if i == j { self.stays[i] } else { 0.0 });
        self.moves.entries().for_each(|(i, j, p)| dense[(i, j)] = p);
        let values = if is_symmetric {
            dense.self_adjoint_eigenvalues(Side::Lower).ok()?.into_iter().map(c64::from).collect()
        } else {
            dense.eigenvalues().ok()?
        };
        Some(values.into_iter().map(Eigenvalue::of).collect())
    }
}
