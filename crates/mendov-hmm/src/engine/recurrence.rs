//! The two recurrences, once for every arithmetic and layout.
//!
//! ```text
//! forward    α[t+1][j] = e[t+1][j] ⊗ ⊕ᵢ α[t][i] ⊗ a[i][j]
//! backward   β[t][i]   = ⊕ⱼ a[i][j] ⊗ e[t+1][j] ⊗ β[t+1][j]
//! ```
//!
//! With ⊕ as + and ⊗ as × these are the forward and backward algorithms; with max and + on
//! logarithms the first is Viterbi's. Each value holds several lanes, one stretch of input each.

use super::arithmetic::Arithmetic;
use super::matrix::{Layout, Matrix};

/// One step, given the `width` weights that the data picks for it.
trait Step<A: Arithmetic> {
    fn states(&self) -> usize;
    fn width(&self) -> usize;
    fn forward(&self, a: A, before: &[A::Value], weights: &[A::Value], after: &mut [A::Value]);
    fn backward(&self, a: A, after: &[A::Value], weights: &mut [A::Value], before: &mut [A::Value]);
}

/// All lanes share the transitions, and the weights are emissions. For `backward` the matrix is
/// the transposed one, and the weights are left multiplied by β, as expected counts need them.
struct Shared<M>(M);

impl<A: Arithmetic, M: Matrix<A>> Step<A> for Shared<M> {
    #[inline(always)]
    fn states(&self) -> usize {
        self.0.size()
    }

    #[inline(always)]
    fn width(&self) -> usize {
        padded(self.0.size())
    }

    #[inline(always)]
    fn forward(&self, a: A, before: &[A::Value], emissions: &[A::Value], after: &mut [A::Value]) {
        let emissions = &emissions[..after.len()];
        self.0.apply(
            a,
            before,
            #[inline(always)]
            |j, sum| after[j] = a.times(sum, emissions[j]),
        );
    }

    #[inline(always)]
    fn backward(&self, a: A, after: &[A::Value], emissions: &mut [A::Value], before: &mut [A::Value]) {
        let emissions = &mut emissions[..after.len()];
        for (emission, &beta) in emissions.iter_mut().zip(after) {
            *emission = a.times(*emission, beta);
        }
        self.0.apply(
            a,
            emissions,
            #[inline(always)]
            |i, sum| before[i] = sum,
        );
    }
}

/// The weights are each lane's own matrix of transition × emission; see [`Fold`](super::fold::Fold).
struct Folded(usize);

impl<A: Arithmetic> Step<A> for Folded {
    #[inline(always)]
    fn states(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn width(&self) -> usize {
        padded(self.0 * self.0)
    }

    #[inline(always)]
    fn forward(&self, a: A, before: &[A::Value], matrix: &[A::Value], after: &mut [A::Value]) {
        for j in 0..self.0 {
            let mut sum = a.times(a.enter(before[0]), matrix[j]);
            for i in 1..self.0 {
                sum = a.add_product(sum, a.enter(before[i]), matrix[i * self.0 + j]);
            }
            after[j] = sum;
        }
    }

    #[inline(always)]
    fn backward(&self, a: A, after: &[A::Value], matrix: &mut [A::Value], before: &mut [A::Value]) {
        for i in 0..self.0 {
            let mut sum = a.times(matrix[i * self.0], after[0]);
            for j in 1..self.0 {
                sum = a.add_product(sum, matrix[i * self.0 + j], after[j]);
            }
            before[i] = sum;
        }
    }
}

/// Weights are gathered in pairs.
#[inline(always)]
pub(super) fn padded(width: usize) -> usize {
    width.next_multiple_of(2)
}

#[inline(always)]
fn sweep<A: Arithmetic, const BACKWARD: bool>(
    a: A,
    step: impl Step<A>,
    known: &[A::Value],
    rows: &mut [A::Value],
    weights: &mut [A::Value],
) {
    let steps = rows.chunks_exact_mut(step.states()).zip(weights.chunks_exact_mut(step.width()));
    let mut known = &known[..step.states()];
    if BACKWARD {
        for (row, weights) in steps.rev() {
            step.backward(a, known, weights, row);
            known = row;
        }
    } else {
        for (row, weights) in steps {
            step.forward(a, known, weights, row);
            known = row;
        }
    }
}

/// The transitions of one group of tiles.
pub(super) enum Transitions<'a, W> {
    Shared(&'a Layout<W>),
    Folded { slots: usize },
}

/// Fills `rows` from the `known` row before them, or with `BACKWARD` the one after them.
///
/// The smallest sizes get their own copies of the same code, so that rows stay in registers.
pub(super) fn run<A: Arithmetic, const BACKWARD: bool>(
    a: A,
    transitions: &Transitions<'_, A::Weight>,
    known: &[A::Value],
    rows: &mut [A::Value],
    weights: &mut [A::Value],
) {
    macro_rules! with {
        ($step:expr) => {
            a.run(
                #[inline(always)]
                || sweep::<A, BACKWARD>(a, $step, known, rows, weights),
            )
        };
    }
    match *transitions {
        Transitions::Shared(Layout::Sparse(matrix)) => with!(Shared(matrix)),
        _ if A::LANES == 1 => unreachable!("one lane always uses the sparse layout"),
        Transitions::Shared(Layout::Dense(matrix)) => match Matrix::<A>::size(&matrix) {
            1 => with!(Shared(matrix.small::<A, 1>(a))),
            2 => with!(Shared(matrix.small::<A, 2>(a))),
            3 => with!(Shared(matrix.small::<A, 3>(a))),
            4 => with!(Shared(matrix.small::<A, 4>(a))),
            _ => with!(Shared(matrix)),
        },
        Transitions::Folded { slots: 2 } => with!(Folded(2)),
        Transitions::Folded { slots } => with!(Folded(slots)),
    }
}
