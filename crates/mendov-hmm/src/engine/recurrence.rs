//! The two recurrences, once for every arithmetic and layout.
//!
//! ```text
//! forward    α[t+1][j] = e[t+1][j] ⊗ ⊕ᵢ α[t][i] ⊗ a[i][j]
//! backward   β[t][i]   = ⊕ⱼ a[i][j] ⊗ e[t+1][j] ⊗ β[t+1][j]
//! ```
//!
//! With ⊕ as + and ⊗ as × these are the forward and backward algorithms; with max and + on
//! logarithms the first is Viterbi's. Each value holds several lanes, one tile each, and each
//! position has a row of values for each bank of lanes.

use super::arithmetic::{Arithmetic, BANKS, Column, Keys};
use super::matrix::{Layout, Matrix, Rows};

/// One step of every bank, given the `width` weights that the data picks for each.
trait Step<A: Arithmetic> {
    fn states(&self) -> usize;
    fn width(&self) -> usize;
    fn forward(&self, a: A, keys: &[Keys], before: &[A::Value], weights: &[A::Value], after: &mut [A::Value]);
    fn backward(
        &self,
        a: A,
        keys: &[Keys],
        after: &[A::Value],
        weights: &mut [A::Value],
        before: &mut [A::Value],
    );
}

/// All lanes share the transitions, and the weights are emissions. With `PICKS`, the step picks
/// them from `columns` itself. For `backward` the matrix is the transposed one, and the weights
/// are left multiplied by β, as expected counts need them.
struct Shared<'a, M, const PICKS: bool> {
    matrix: M,
    columns: &'a [Column],
}

impl<A: Arithmetic, M: Matrix<A>, const PICKS: bool> Step<A> for Shared<'_, M, PICKS> {
    #[inline(always)]
    fn states(&self) -> usize {
        self.matrix.size()
    }

    #[inline(always)]
    fn width(&self) -> usize {
        padded(self.matrix.size())
    }

    #[inline(always)]
    fn forward(
        &self,
        a: A,
        keys: &[Keys],
        before: &[A::Value],
        emissions: &[A::Value],
        after: &mut [A::Value],
    ) {
        let (states, width) = (self.states(), self.width());
        let (columns, mut picks) = (&self.columns[..if PICKS { states } else { 0 }], [a.zero(); BANKS]);
        for (picks, keys) in picks.iter_mut().zip(keys).filter(|_| PICKS) {
            *picks = a.picks(keys);
        }
        self.matrix.apply(
            a,
            Rows { values: before, count: keys.len(), stride: states },
            #[inline(always)]
            |bank, first, sums| {
                let (after, own) = (&mut after[bank * states..][..states], first..first + sums.len());
                let after = &mut after[own.clone()];
                if PICKS {
                    for (k, column) in columns[own].iter().enumerate() {
                        after[k] = a.times(sums[k], a.pick::<false>(column, picks[bank % BANKS]));
                    }
                } else {
                    for (k, &emission) in emissions[bank * width..][..states][own].iter().enumerate() {
                        after[k] = a.times(sums[k], emission);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn backward(
        &self,
        a: A,
        keys: &[Keys],
        after: &[A::Value],
        emissions: &mut [A::Value],
        before: &mut [A::Value],
    ) {
        let (states, width) = (self.states(), self.width());
        for (bank, keys) in keys.iter().enumerate() {
            let (after, emissions) =
                (&after[bank * states..][..states], &mut emissions[bank * width..][..states]);
            let (columns, picks) = (&self.columns[..if PICKS { states } else { 0 }], a.picks(keys));
            for j in 0..states {
                let emission = if PICKS { a.pick::<false>(&columns[j], picks) } else { emissions[j] };
                emissions[j] = a.times(emission, after[j]);
            }
        }
        self.matrix.apply(
            a,
            Rows { values: emissions, count: keys.len(), stride: width },
            #[inline(always)]
            |bank, i, sums| before[bank * states..][..states][i..i + sums.len()].copy_from_slice(sums),
        );
    }
}

/// The weights are each lane's own matrix of transition × emission, which comes from a
/// [`Fold`](super::fold::Fold) or a [`Spacing`](crate::Spacing).
struct Own(usize);

impl Own {
    /// `output[j] = ⊕ᵢ input[i] ⊗ matrix[cell(i, j)]` in each bank.
    #[inline(always)]
    fn apply<A: Arithmetic>(
        &self,
        a: A,
        input: Rows<'_, A::Value>,
        matrices: &[A::Value],
        cell: impl Fn(usize, usize) -> usize,
        output: &mut [A::Value],
    ) {
        let (size, width) = (self.0, padded(self.0 * self.0));
        for bank in 0..input.count {
            let (input, matrix) = (input.row(bank, size), &matrices[bank * width..][..width]);
            for (j, output) in output[bank * size..][..size].iter_mut().enumerate() {
                let mut sum = a.times(a.enter(input[0]), matrix[cell(0, j)]);
                for i in 1..size {
                    sum = a.add_product(sum, a.enter(input[i]), matrix[cell(i, j)]);
                }
                *output = sum;
            }
        }
    }
}

impl<A: Arithmetic> Step<A> for Own {
    #[inline(always)]
    fn states(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn width(&self) -> usize {
        padded(self.0 * self.0)
    }

    #[inline(always)]
    fn forward(
        &self,
        a: A,
        keys: &[Keys],
        before: &[A::Value],
        matrices: &[A::Value],
        after: &mut [A::Value],
    ) {
        let before = Rows { values: before, count: keys.len(), stride: self.0 };
        self.apply(a, before, matrices, |i, j| i * self.0 + j, after);
    }

    #[inline(always)]
    fn backward(
        &self,
        a: A,
        keys: &[Keys],
        after: &[A::Value],
        matrices: &mut [A::Value],
        before: &mut [A::Value],
    ) {
        let after = Rows { values: after, count: keys.len(), stride: self.0 };
        self.apply(a, after, matrices, |j, i| i * self.0 + j, before);
    }
}

/// Weights are gathered in pairs.
#[inline(always)]
pub(super) fn padded(width: usize) -> usize {
    width.next_multiple_of(2)
}

/// The steps of one segment.
pub(super) struct SegmentRows<'a, V> {
    pub banks: usize,
    /// For each step and bank.
    pub keys: &'a [Keys],
    /// The rows before the first step, or going backward those after the last.
    pub known: &'a [V],
    pub weights: &'a mut [V],
    /// Where the rows of each step go.
    pub rows: &'a mut [V],
}

#[inline(always)]
fn sweep<A: Arithmetic, const BACKWARD: bool>(
    a: A,
    step: impl Step<A>,
    banks: usize,
    sweep: SegmentRows<'_, A::Value>,
) {
    let SegmentRows { mut keys, mut known, mut weights, mut rows, .. } = sweep;
    while keys.len() >= banks {
        let own;
        if BACKWARD {
            (keys, own) = keys.split_at(keys.len() - banks);
        } else {
            (own, keys) = keys.split_at(banks);
        }
        let weights = split_off::<_, BACKWARD>(&mut weights, banks * step.width());
        let next = split_off::<_, BACKWARD>(&mut rows, banks * step.states());
        if BACKWARD {
            step.backward(a, &own[..banks], known, weights, next);
        } else {
            step.forward(a, own, known, weights, next);
        }
        known = next;
    }
}

/// Takes the first `count` of `all`, or the last.
#[inline(always)]
fn split_off<'a, T, const LAST: bool>(all: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    let middle = if LAST { all.len() - count } else { count };
    let (front, back) = std::mem::take(all).split_at_mut(middle);
    let (taken, rest) = if LAST { (back, front) } else { (front, back) };
    *all = rest;
    taken
}

/// The transitions of one group of tiles.
pub(super) enum Transitions<'a, W> {
    /// With the columns of the emissions, unless the weights are given.
    Shared(&'a Layout<W>, Option<&'a [Column]>),
    Own {
        size: usize,
    },
}

/// Fills the rows of a segment. Small sizes get their own copies of the same code, in which the
/// loops unroll.
pub(super) fn run<A: Arithmetic, const BACKWARD: bool>(
    a: A,
    transitions: &Transitions<'_, A::Weight>,
    segment: SegmentRows<'_, A::Value>,
) {
    match *transitions {
        Transitions::Shared(layout, Some(columns)) if a.can_shuffle() => {
            run_shared::<A, BACKWARD, true>(a, layout, columns, segment)
        }
        Transitions::Shared(layout, _) => run_shared::<A, BACKWARD, false>(a, layout, &[], segment),
        Transitions::Own { size: 2 } if !A::IS_UNBOUNDED => {
            run_small::<A, BACKWARD, _>(a, || Own(2), segment)
        }
        Transitions::Own { size: 4 } if !A::IS_UNBOUNDED => {
            run_small::<A, BACKWARD, _>(a, || Own(4), segment)
        }
        Transitions::Own { size } => a.run(
            #[inline(always)]
            || sweep::<A, BACKWARD>(a, Own(size), segment.banks, segment),
        ),
    }
}

fn run_shared<A: Arithmetic, const BACKWARD: bool, const PICKS: bool>(
    a: A,
    layout: &Layout<A::Weight>,
    columns: &[Column],
    segment: SegmentRows<'_, A::Value>,
) {
    macro_rules! small {
        ($matrix:expr) => {
            run_small::<A, BACKWARD, _>(
                a,
                #[inline(always)]
                || Shared::<_, PICKS> { matrix: $matrix, columns },
                segment,
            )
        };
    }
    macro_rules! large {
        ($matrix:expr) => {
            a.run(
                #[inline(always)]
                || {
                    let banks = if A::LANES == 1 { 1 } else { segment.banks };
                    sweep::<A, BACKWARD>(a, Shared::<_, PICKS> { matrix: $matrix, columns }, banks, segment)
                },
            )
        };
    }
    match layout {
        Layout::Sparse(matrix) => large!(matrix),
        Layout::Dense(matrix) => match matrix.size {
            1 => large!(matrix.small::<A, 1>(a)),
            2 => small!(matrix.small::<A, 2>(a)),
            3 => small!(matrix.small::<A, 3>(a)),
            4 => small!(matrix.small::<A, 4>(a)),
            _ if A::IS_UNBOUNDED => unreachable!("an unbounded arithmetic uses edge lists for larger models"),
            5 => large!(matrix.panelled(a, 5)),
            6 => large!(matrix.panelled(a, 6)),
            8 => large!(matrix.panelled(a, 8)),
            size => large!(matrix.panelled(a, size)),
        },
    }
}

/// A step of a few instructions also repays a copy in which the loop over the banks unrolls.
fn run_small<A: Arithmetic, const BACKWARD: bool, S: Step<A>>(
    a: A,
    step: impl Fn() -> S,
    segment: SegmentRows<'_, A::Value>,
) {
    a.run(
        #[inline(always)]
        || match segment.banks {
            _ if A::LANES == 1 => sweep::<A, BACKWARD>(a, step(), 1, segment),
            BANKS if a.blocking().joins_banks => sweep::<A, BACKWARD>(a, step(), BANKS, segment),
            banks => sweep::<A, BACKWARD>(a, step(), banks, segment),
        },
    )
}
