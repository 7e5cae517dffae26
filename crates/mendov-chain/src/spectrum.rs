//! The second eigenvalue, which sets how fast a chain forgets its start.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::solvers::Solve;
use faer::matrix_free::LinOp;
use faer::matrix_free::eigen::{PartialEigenParams, partial_eigen, partial_eigen_scratch};
use faer::{Col, Mat, MatMut, MatRef, Par, Side, c64};

use crate::{Chain, Class, Classes, Sparse};

/// Larger classes get only their leading eigenvalues, by Arnoldi's method.
const MOST_DENSE: [usize; 2] = [1000, 3000];

/// A complex number. Of a conjugate pair, the one above the real line is reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eigenvalue {
    /// The real part.
    pub real: f64,
    /// The imaginary part.
    pub imaginary: f64,
}

impl Eigenvalue {
    /// The absolute value.
    pub fn modulus(self) -> f64 {
        self.real.hypot(self.imaginary)
    }

    fn of(value: c64) -> Self {
        Self { real: value.re, imaginary: value.im.abs() }
    }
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
            return Some(Eigenvalue { real: cos, imaginary: if period <= 2 { 0.0 } else { sin } });
        }
        // The matrix is block triangular, so its eigenvalues are those of its classes.
        let all: Vec<Vec<Eigenvalue>> =
            classes.all.iter().map(|class| self.leading_eigenvalues(class)).collect::<Option<_>>()?;
        all.into_iter().flatten().max_by(|a, b| {
            (a.modulus(), a.real).partial_cmp(&(b.modulus(), b.real)).unwrap_or(std::cmp::Ordering::Equal)
        })
    }

    /// At least the largest, leaving out the 1 of a recurrent class.
    fn leading_eigenvalues(&self, class: &Class) -> Option<Vec<Eigenvalue>> {
        let (states, size) = (&class.states, class.states.len());
        let stays: Vec<f64> = states.iter().map(|&state| self.matrix.get(state, state)).collect();
        let real = |real| Eigenvalue { real, imaginary: 0.0 };
        if size == 1 {
            return Some(stays.into_iter().filter(|_| !class.is_recurrent).map(real).collect());
        }
        // Detailed balance makes the matrix similar to a symmetric one. Without that, a drifting
        // walk's eigenvalues would be lost to rounding.
        let (mut moves, symmetric) = (self.among(states).0, self.is_reversible(states));
        if symmetric {
            let plain = std::mem::replace(&mut moves, Sparse::new(size));
            (0..size).for_each(|i| {
                moves.push_row(plain.row(i).map(|(j, p)| (j, p.sqrt() * plain.get(j, i).sqrt())))
            });
        }
        let mut values = if size <= MOST_DENSE[usize::from(symmetric)] {
            let mut dense = Mat::from_fn(size, size, |i, j| if i == j { stays[i] } else { 0.0 });
            moves.entries().for_each(|(i, j, p)| dense[(i, j)] = p);
            if symmetric {
                dense.self_adjoint_eigenvalues(Side::Lower).ok()?.into_iter().map(real).collect()
            } else {
                dense.eigenvalues().ok()?.into_iter().map(Eigenvalue::of).collect()
            }
        } else {
            arnoldi(&Operator { moves, stays }, 1 + usize::from(class.is_recurrent))?
        };
        if class.is_recurrent {
            let one = (0..values.len()).max_by(|&a, &b| values[a].real.total_cmp(&values[b].real))?;
            (values.swap_remove(one).real > 1.0 - 1e-6).then_some(())?;
        }
        Some(values)
    }
}

#[derive(Debug)]
struct Operator {
    moves: Sparse,
    stays: Vec<f64>,
}

impl Operator {
    fn times(&self, vector: &[f64]) -> impl Iterator<Item = f64> {
        (0..vector.len()).map(move |i| self.stays[i] * vector[i] + self.moves.dot(i, vector))
    }
}

impl LinOp<f64> for Operator {
    fn apply_scratch(&self, _: usize, _: Par) -> StackReq {
        StackReq::EMPTY
    }

    fn nrows(&self) -> usize {
        self.stays.len()
    }

    fn ncols(&self) -> usize {
        self.stays.len()
    }

    fn apply(&self, out: MatMut<'_, f64>, right: MatRef<'_, f64>, _: Par, _: &mut MemStack) {
        mendov_simd::check_interrupt();
        for (out, column) in out.col_iter_mut().zip(right.col_iter()) {
            out.iter_mut()
                .zip(self.times(&column.iter().copied().collect::<Vec<_>>()))
                .for_each(|(out, value)| *out = value);
        }
    }

    fn conj_apply(&self, out: MatMut<'_, f64>, right: MatRef<'_, f64>, par: Par, stack: &mut MemStack) {
        self.apply(out, right, par, stack);
    }
}

/// The `count` largest eigenvalues, if they pass a check of their residuals within a few seconds.
fn arnoldi(operator: &Operator, count: usize) -> Option<Vec<Eigenvalue>> {
    const BASIS: usize = 64;
    let size = operator.stays.len();
    let max_restarts = (20_000_000_000 / (BASIS * (4 * BASIS * size + operator.moves.count()))).min(500);
    (max_restarts > 1).then_some(())?;
    let parameters =
        PartialEigenParams { min_dim: BASIS / 2, max_dim: BASIS, max_restarts, ..Default::default() };
    let (mut vectors, mut values) = (Mat::<c64>::zeros(size, count + 1), vec![c64::new(0.0, 0.0); count + 1]);
    let start = Col::from_fn(size, |i| ((i + 1) as f64 * 0.618_033_988_749_895).fract());
    let mut memory = MemBuffer::new(partial_eigen_scratch(operator, count + 1, Par::Seq, parameters));
    let found = partial_eigen(
        vectors.as_mut(),
        &mut values,
        operator,
        (&start / start.norm_l2()).as_ref(),
        1e-10,
        Par::Seq,
        MemStack::new(&mut memory),
        parameters,
    );
    let holds = |index: usize| {
        let (vector, value) = (vectors.col(index), values[index]);
        let [real, imaginary] =
            [vector.iter().map(|z| z.re).collect::<Vec<_>>(), vector.iter().map(|z| z.im).collect()];
        let images = operator.times(&real).zip(operator.times(&imaginary));
        images
            .zip(vector.iter())
            .map(|((re, im), z)| (c64::new(re, im) - value * z).norm_sqr())
            .sum::<f64>()
            .sqrt()
            < 1e-8 * vector.norm_l2()
    };
    let converged = found.n_converged_eigen.min(count + 1);
    (converged >= count && (0..converged).all(holds))
        .then(|| values[..converged].iter().copied().map(Eigenvalue::of).collect())
}
