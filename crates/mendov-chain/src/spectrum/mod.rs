//! The second eigenvalue, which sets how fast a chain forgets its start.
//!
//! A small class is decomposed in full. A larger one takes iteration on the inverse of `I − P`,
//! bisection or Arnoldi's method. The inverse's value must be confirmed by the singular values, or else
//! only bounds are given. Any other value must be the same for the matrix and its transpose, unless the
//! class is reversible.

mod arnoldi;
mod bisect;
mod slow;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef, Side, c64};

use crate::{Chain, Class, Classes, Solution, Sparse};

/// The largest class that is decomposed in full at once: of any kind, and if it is reversible.
const MOST_DENSE: [usize; 2] = [1000, 3000];
/// The largest for which Arnoldi's method is still tried once the inverse has given bounds.
const MOST_AFTER_BOUNDS: usize = 2000;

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

/// What could be learned of a second eigenvalue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Second {
    /// The value itself.
    Found(Eigenvalue),
    /// Only the least and the most that one minus its modulus can be.
    Between([f64; 2]),
}

impl Second {
    /// The value, if it was found.
    pub fn value(self) -> Option<Eigenvalue> {
        if let Self::Found(value) = self { Some(value) } else { None }
    }

    /// The least and the most that one minus its modulus can be.
    pub fn gaps(self) -> [f64; 2] {
        match self {
            Self::Found(value) => [value.gap; 2],
            Self::Between(gaps) => gaps,
        }
    }
}

/// Of equal moduli, the one furthest to the right.
fn largest(values: impl IntoIterator<Item = Eigenvalue>) -> Option<Eigenvalue> {
    let key = |value: &Eigenvalue| (value.modulus(), -value.gap, value.real);
    values.into_iter().max_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal))
}

/// The largest, after the 1 of a closed class.
fn largest_other(mut values: Vec<Eigenvalue>, is_closed: bool) -> Option<Eigenvalue> {
    if is_closed {
        let one = (0..values.len()).max_by(|&a, &b| values[a].real.total_cmp(&values[b].real))?;
        (values.swap_remove(one).real > 1.0 - 1e-6).then_some(())?;
    }
    largest(values)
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
    /// state, or if rounding or slow convergence leaves nothing certain.
    pub fn second_eigenvalue(&self, classes: &Classes) -> Option<Second> {
        let stationary = self.stationary(classes, classes.recurrent().next()?).ok();
        self.second_eigenvalue_given(classes, stationary.as_ref())
    }

    /// The same, from the `stationary` distribution of the first recurrent class.
    pub(crate) fn second_eigenvalue_given(
        &self,
        classes: &Classes,
        stationary: Option<&Solution>,
    ) -> Option<Second> {
        let recurrent: Vec<usize> = classes.recurrent().collect();
        let period = if recurrent.len() > 1 { 1 } else { classes.all[recurrent[0]].period };
        if recurrent.len() > 1 || period > 1 {
            let (sin, cos) = (std::f64::consts::TAU / period as f64).sin_cos();
            return Some(Second::Found(Eigenvalue {
                real: cos,
                imaginary: if period <= 2 { 0.0 } else { sin },
                gap: 0.0,
            }));
        }
        // The matrix is block triangular, so its eigenvalues are those of its classes.
        let others = classes.all.iter().filter(|class| !class.is_recurrent || class.states.len() > 1);
        let all: Vec<Second> =
            others.map(|class| self.leading_eigenvalue(class, stationary)).collect::<Option<_>>()?;
        let gaps = [0, 1].map(|end| all.iter().map(|second| second.gaps()[end]).fold(1.0, f64::min));
        if gaps[0] < gaps[1] {
            return Some(Second::Between(gaps));
        }
        largest(all.into_iter().filter_map(Second::value)).map(Second::Found)
    }

    /// The largest, leaving out the 1 of a recurrent class.
    fn leading_eigenvalue(&self, class: &Class, stationary: Option<&Solution>) -> Option<Second> {
        let (states, size) = (&class.states, class.states.len());
        let stays: Vec<f64> = states.iter().map(|&state| self.matrix.get(state, state)).collect();
        let (moves, exits) = self.matrix.among(states);
        if size == 1 {
            return Some(Second::Found(Eigenvalue { real: stays[0], imaginary: 0.0, gap: exits[0] }));
        }
        let (plain, is_reversible) = (Operator { moves, stays }, self.is_reversible(states));
        let is_small = size <= MOST_DENSE[usize::from(is_reversible)];
        let slow = (!is_small).then(|| slow::leading(&plain, &exits, stationary, is_reversible)).flatten();
        if slow.is_some_and(|second| second.value().is_some() || size > MOST_AFTER_BOUNDS) {
            return slow;
        }
        let value = if is_reversible {
            // Detailed balance makes the matrix similar to a symmetric one. Without that, a drifting
            // walk's eigenvalues would be lost to rounding.
            let symmetric = plain.with_entries(|i, j, p| p.sqrt() * plain.moves.get(j, i).sqrt());
            symmetric.leading_if_symmetric(class.is_recurrent)
        } else {
            plain.leading(class.is_recurrent)
        };
        let Some(value) = value else { return slow };
        // This near to 1, rounding has taken digits from the gap.
        let exact = (is_small && value.real > 1.0 - 1e-6)
            .then(|| slow::nearest_one(&plain, &exits, stationary))
            .flatten();
        Some(Second::Found(exact.filter(|exact| (exact.gap - value.gap).abs() < 1e-11).unwrap_or(value)))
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

    fn transposed(&self) -> Self {
        Self { moves: self.moves.transpose(), stays: self.stays.clone() }
    }

    fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        self.moves.row(i).chain([(i, self.stays[i])]).filter(|entry| entry.1 > 0.0)
    }

    /// A step of this and then one of `next`, unless that has too many entries.
    fn followed_by(&self, next: &Self) -> Option<Self> {
        let size = self.stays.len();
        let products: usize = self.moves.entries().map(|(_, j, _)| next.moves.row(j).len()).sum();
        (products <= 32 * self.moves.count()).then_some(())?;
        let (mut both, mut entries) = (Self { moves: Sparse::new(size), stays: vec![0.0; size] }, Vec::new());
        for (i, stay) in both.stays.iter_mut().enumerate() {
            entries.clear();
            self.row(i).for_each(|(j, p)| entries.extend(next.row(j).map(|(k, q)| (k, p * q))));
            entries.sort_by_key(|entry| entry.0);
            let sums = entries
                .chunk_by(|a, b| a.0 == b.0)
                .map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum()));
            *stay = sums.clone().find(|entry| entry.0 == i).map_or(0.0, |entry| entry.1);
            both.moves.push_row(sums.filter(|entry| entry.0 != i));
        }
        (!crate::solve::looks_wide(&both.moves)).then_some(both)
    }

    fn leading_if_symmetric(&self, is_closed: bool) -> Option<Eigenvalue> {
        if self.stays.len() <= MOST_DENSE[1] {
            return largest_other(self.eigenvalues(true)?, is_closed);
        }
        let ones = usize::from(is_closed);
        bisect::largest(self, ones).or_else(|| largest_other(arnoldi::largest(self, ones + 1)?, is_closed))
    }

    /// Rounding can move the eigenvalues of a matrix that is far from symmetric a long way. It moves
    /// those of the transpose otherwise, so the two must agree.
    fn leading(&self, is_closed: bool) -> Option<Eigenvalue> {
        let agreed = |solve: &dyn Fn(&Self) -> Option<Vec<Eigenvalue>>| {
            let value = largest_other(solve(self)?, is_closed)?;
            let is_near =
                |other: Eigenvalue| (other.modulus() - value.modulus()).abs() < 1e-11 + 1e-5 * value.gap;
            (value.modulus() < 0.1 || is_near(largest_other(solve(&self.transposed())?, is_closed)?))
                .then_some(value)
        };
        if self.stays.len() <= MOST_DENSE[0] {
            return agreed(&|it| it.eigenvalues(false));
        }
        // Among many eigenvalues near the unit circle, iteration may settle on any.
        agreed(&|it| arnoldi::largest(it, usize::from(is_closed) + 1))
            .filter(|&value| value.gap > 1e-3 || arnoldi::stands_alone(self, value))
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
