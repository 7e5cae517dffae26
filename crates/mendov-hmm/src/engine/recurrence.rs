//! The two recurrences, once for every arithmetic and layout.
//!
//! ```text
//! forward    α[t+1][j] = e[t+1][j] ⊗ ⊕ᵢ α[t][i] ⊗ a[i][j]
//! backward   β[t][i]   = ⊕ⱼ a[i][j] ⊗ e[t+1][j] ⊗ β[t+1][j]
//! ```
//!
//! With ⊕ as + and ⊗ as × these are the forward and backward algorithms; with max and + on
//! logarithms the first is Viterbi's. Each value holds several lanes, one tile each.

use super::arithmetic::{Arithmetic, LANES};
use super::group::Keys;
use super::matrix::{Layout, Matrix};

/// One step, given the `width` weights that the data picks for it.
trait Step<A: Arithmetic> {
    fn states(&self) -> usize;
    fn width(&self) -> usize;
    /// Whether both are constants of at most four, so that a step can stay in registers.
    fn is_small(&self) -> bool;
    fn forward(&self, a: A, before: &[A::Value], weights: &[A::Value], after: &mut [A::Value]);
    fn backward(&self, a: A, after: &[A::Value], weights: &mut [A::Value], before: &mut [A::Value]);

    #[inline(always)]
    fn apply<const BACKWARD: bool>(
        &self,
        a: A,
        known: &[A::Value],
        weights: &mut [A::Value],
        row: &mut [A::Value],
    ) {
        if BACKWARD { self.backward(a, known, weights, row) } else { self.forward(a, known, weights, row) }
    }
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
    fn is_small(&self) -> bool {
        M::IS_SMALL
    }

    #[inline(always)]
    fn forward(&self, a: A, before: &[A::Value], emissions: &[A::Value], after: &mut [A::Value]) {
        self.0.apply(
            a,
            before,
            #[inline(always)]
            |j, sums| {
                let (after, emissions) = (&mut after[j..j + sums.len()], &emissions[j..j + sums.len()]);
                for k in 0..sums.len() {
                    after[k] = a.times(sums[k], emissions[k]);
                }
            },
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
            |i, sums| before[i..i + sums.len()].copy_from_slice(sums),
        );
    }
}

/// The weights are each lane's own matrix of transition × emission; see [`Fold`](super::fold::Fold).
struct Folded<const SMALL: bool>(usize);

impl<A: Arithmetic, const SMALL: bool> Step<A> for Folded<SMALL> {
    #[inline(always)]
    fn states(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn width(&self) -> usize {
        padded(self.0 * self.0)
    }

    #[inline(always)]
    fn is_small(&self) -> bool {
        SMALL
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

/// The weights of some steps: for each, one row of `table` for each lane.
pub(super) struct Lookup<'a> {
    pub table: &'a [f64],
    pub keys: &'a [Keys],
}

#[inline(always)]
fn gather<A: Arithmetic>(a: A, table: &[[f64; 2]], keys: &Keys, weights: &mut [A::Value]) {
    let weights = weights.as_chunks_mut::<2>().0;
    // Known to be small, so that the offsets below need no test for overflow.
    let pairs = weights.len() as u32 as usize;
    let mut rows = [&table[..0]; LANES];
    for lane in 0..A::LANES {
        let start = keys[lane] as usize * pairs;
        rows[lane] = &table[start..start + pairs];
    }
    for (pair, weights) in weights[..pairs].iter_mut().enumerate() {
        *weights = a.gather(
            #[inline(always)]
            |lane| rows[lane][pair],
        );
    }
}

#[inline(always)]
fn sweep<A: Arithmetic, const BACKWARD: bool>(
    a: A,
    step: impl Step<A>,
    lookup: Lookup<'_>,
    known: &[A::Value],
    rows: &mut [A::Value],
    weights: &mut [A::Value],
) {
    let (table, states, width) = (lookup.table.as_chunks::<2>().0, step.states(), step.width());
    let count = lookup.keys.len();
    let (rows, weights) = (&mut rows[..count * states], &mut weights[..count * width]);
    if step.is_small() {
        let [mut current, mut next, mut own] = [[a.zero(); 4]; 3];
        current[..states].copy_from_slice(&known[..states]);
        for index in 0..count {
            let index = if BACKWARD { count - 1 - index } else { index };
            gather(a, table, &lookup.keys[index], &mut own[..width]);
            step.apply::<BACKWARD>(a, &current[..states], &mut own[..width], &mut next[..states]);
            rows[index * states..][..states].copy_from_slice(&next[..states]);
            if BACKWARD {
                weights[index * width..][..width].copy_from_slice(&own[..width]);
            }
            current = next;
        }
        return;
    }
    let (mut known, mut rows) = (known, rows.chunks_exact_mut(states).enumerate());
    while let Some((index, row)) = if BACKWARD { rows.next_back() } else { rows.next() } {
        let own = &mut weights[if BACKWARD { index * width } else { 0 }..][..width];
        gather(a, table, &lookup.keys[index], own);
        step.apply::<BACKWARD>(a, &known[..states], own, row);
        known = row;
    }
}

/// The transitions of one group of tiles.
pub(super) enum Transitions<'a, W> {
    Shared(&'a Layout<W>),
    Folded { slots: usize },
}

/// Fills `rows` from the `known` row before them, or with `BACKWARD` the one after them. Only
/// then are the `weights` of every step kept.
///
/// Small sizes get their own copies of the same code, in which the loops unroll.
pub(super) fn run<A: Arithmetic, const BACKWARD: bool>(
    a: A,
    transitions: &Transitions<'_, A::Weight>,
    lookup: Lookup<'_>,
    known: &[A::Value],
    rows: &mut [A::Value],
    weights: &mut [A::Value],
) {
    macro_rules! with {
        ($step:expr) => {
            a.run(
                #[inline(always)]
                || sweep::<A, BACKWARD>(a, $step, lookup, known, rows, weights),
            )
        };
    }
    match *transitions {
        Transitions::Shared(Layout::Sparse(matrix)) => with!(Shared(matrix)),
        Transitions::Shared(Layout::Dense(matrix)) => match matrix.size {
            1 => with!(Shared(matrix.small::<A, 1>(a))),
            2 => with!(Shared(matrix.small::<A, 2>(a))),
            3 => with!(Shared(matrix.small::<A, 3>(a))),
            4 => with!(Shared(matrix.small::<A, 4>(a))),
            _ if A::LANES == 1 => unreachable!("one lane uses edge lists for larger models"),
            5 => with!(Shared(matrix.panelled(a, 5))),
            6 => with!(Shared(matrix.panelled(a, 6))),
            8 => with!(Shared(matrix.panelled(a, 8))),
            size => with!(Shared(matrix.panelled(a, size))),
        },
        _ if A::LANES == 1 => unreachable!("one lane is never folded"),
        Transitions::Folded { slots: 2 } => with!(Folded::<true>(2)),
        Transitions::Folded { slots } => with!(Folded::<false>(slots)),
    }
}
