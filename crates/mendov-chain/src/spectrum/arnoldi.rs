//! The largest eigenvalues of a large class that mixes fast, by restarted Arnoldi iteration.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::matrix_free::LinOp;
use faer::matrix_free::eigen::{PartialEigenParams, partial_eigen, partial_eigen_scratch};
use faer::{Col, Mat, MatMut, MatRef, Par, c64};

use super::{Eigenvalue, Operator, scattered};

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
        mendov_runtime::check_interrupt();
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
pub(super) fn largest(operator: &Operator, count: usize) -> Option<Vec<Eigenvalue>> {
    const BASIS: usize = 64;
    let size = operator.stays.len();
    let restart_work = BASIS * (4 * BASIS * size + operator.moves.count());
    // A small chain's report should not wait as long as a large one's.
    let max_restarts = (20_000_000_000 / restart_work).min(size / 30);
    (max_restarts > 1).then_some(())?;
    let parameters =
        PartialEigenParams { min_dim: BASIS / 2, max_dim: BASIS, max_restarts, ..Default::default() };
    let (mut vectors, mut values) = (Mat::<c64>::zeros(size, count + 1), vec![c64::new(0.0, 0.0); count + 1]);
    let start = Col::from_fn(size, scattered);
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

/// Whether all eigenvalues but 1 and this real one are clearly smaller: a vector without those two dies away.
pub(super) fn stands_alone(operator: &Operator, value: Eigenvalue) -> bool {
    let shifted = |vector: Vec<f64>, by: f64| {
        operator.times(&vector).zip(&vector).map(|(after, before)| after - by * before).collect()
    };
    let start = (0..operator.stays.len()).map(scattered).collect();
    let after: Vec<f64> = [1.0, value.real].into_iter().chain([0.0; 2000]).fold(start, |vector, by| {
        mendov_runtime::check_interrupt();
        shifted(vector, by)
    });
    value.imaginary == 0.0 && after.iter().all(|entry| entry.abs() < 1e-13)
}
