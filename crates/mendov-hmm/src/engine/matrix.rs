//! A transition matrix times a vector, laid out for the registers.

use mendov_runtime::{Isa, dispatch};

use super::arithmetic::{Arithmetic, BANKS, Blocking};

/// A vector for each bank.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, V> {
    pub values: &'a [V],
    pub count: usize,
    pub stride: usize,
}

impl<'a, V> Rows<'a, V> {
    #[inline(always)]
    pub fn row(&self, bank: usize, size: usize) -> &'a [V] {
        &self.values[bank * self.stride..][..size]
    }
}

/// Multiplies vectors by a matrix: `emit(bank, j, sums)` gets `⊕ᵢ input[bank][i] ⊗ m[i][j]` and
/// those of some following columns, until every column has had its turn.
///
/// The terms are always taken in order of `i`, so the layout does not change the result.
pub(super) trait Matrix<A: Arithmetic> {
    fn size(&self) -> usize;
    fn apply(&self, a: A, input: Rows<'_, A::Value>, emit: impl FnMut(usize, usize, &[A::Value]));
}

/// `(i, j, m[i][j])`, for each `j` in order of `i`.
pub(super) type Entry<W> = (usize, usize, W);

pub(super) enum Layout<W> {
    Dense(Dense<W>),
    Sparse(Sparse<W>),
}

impl<W: Copy> Layout<W> {
    /// The cheaper layout for an arithmetic of limited range.
    pub fn for_lanes(size: usize, entries: Vec<Entry<W>>, zero: W, isa: Isa) -> Self {
        if is_dense(size, entries.len()) {
            Self::Dense(Dense::new(size, &entries, zero, dispatch!(isa, simd => Blocking::of(simd).columns)))
        } else {
            Self::Sparse(Sparse::new(size, entries))
        }
    }

    /// The layout for an unbounded arithmetic.
    pub fn for_unbounded(size: usize, entries: Vec<Entry<W>>, zero: W) -> Self {
        if size <= 3 {
            Self::Dense(Dense::new(size, &entries, zero, size))
        } else {
            Self::Sparse(Sparse::new(size, entries))
        }
    }
}

/// An edge in a list costs about three entries of a full matrix.
pub(super) fn is_dense(size: usize, edges: usize) -> bool {
    size <= 4 || 3 * edges >= size * size
}

/// Columns in panels that fit the registers; each panel is stored row by row.
pub(super) struct Dense<W> {
    pub size: usize,
    weights: Vec<W>,
}

/// `(width, how many)` for the narrower and the wider panels of a matrix.
#[inline(always)]
fn panels(size: usize, widest: usize) -> [(usize, usize); 2] {
    let count = if size <= 4 { 1 } else { size.div_ceil(widest) };
    [(size / count, count - size % count), (size / count + 1, size % count)]
}

impl<W: Copy> Dense<W> {
    fn new(size: usize, entries: &[Entry<W>], zero: W, widest: usize) -> Self {
        let mut full = vec![zero; size * size];
        entries.iter().for_each(|&(i, j, weight)| full[i * size + j] = weight);
        let (mut weights, mut first) = (Vec::with_capacity(full.len()), 0);
        for width in
            panels(size, widest).into_iter().flat_map(|(width, count)| std::iter::repeat_n(width, count))
        {
            full.chunks_exact(size).for_each(|row| weights.extend(&row[first..first + width]));
            first += width;
        }
        Self { size, weights }
    }

    /// The matrix ready to apply. Its `size` is passed in so that it can be a constant.
    #[inline(always)]
    pub fn panelled<A: Arithmetic>(&self, a: A, size: usize) -> Panelled<'_, W> {
        Panelled { size, panels: panels(size, a.blocking().columns), weights: &self.weights[..size * size] }
    }

    /// The matrix as one that lives in registers, if it is `K` × `K`.
    #[inline(always)]
    pub fn small<A: Arithmetic<Weight = W>, const K: usize>(&self, a: A) -> Small<A, K> {
        let mut matrix = [[a.zero(); K]; K];
        for (entry, &weight) in matrix.as_flattened_mut().iter_mut().zip(&self.weights[..K * K]) {
            *entry = a.splat(weight);
        }
        Small(matrix)
    }
}

pub(super) struct Panelled<'a, W> {
    size: usize,
    panels: [(usize, usize); 2],
    weights: &'a [W],
}

impl<W: Copy> Panelled<'_, W> {
    /// `count` panels of `B` columns from `first` on, for `R` banks together.
    #[inline(always)]
    fn apply_panels<A: Arithmetic<Weight = W>, const R: usize, const B: usize>(
        &self,
        a: A,
        first: usize,
        count: usize,
        input: [&[A::Value]; R],
        emit: &mut impl FnMut(usize, usize, &[A::Value]),
    ) {
        let mut weights = self.weights[first * self.size..].as_chunks::<B>().0;
        for panel in 0..count {
            let (rows, mut sums) = (&weights[..self.size], [[a.zero(); B]; R]);
            for (i, row) in rows.iter().enumerate() {
                let mut values = [a.zero(); R];
                for bank in 0..R {
                    values[bank] = a.enter(input[bank][i]);
                }
                for j in 0..B {
                    let weight = a.splat(row[j]);
                    for bank in 0..R {
                        sums[bank][j] = a.add_product(sums[bank][j], values[bank], weight);
                    }
                }
            }
            // Spelt out, because a loop that the compiler leaves rolled puts the sums in memory.
            let j = first + panel * B;
            emit(0, j, &sums[0]);
            if R == BANKS {
                emit(1, j, &sums[1 % R]);
                emit(2, j, &sums[2 % R]);
                emit(3, j, &sums[3 % R]);
            }
            weights = &weights[self.size..];
        }
    }

    #[inline(always)]
    fn apply_banks<A: Arithmetic<Weight = W>, const R: usize>(
        &self,
        a: A,
        input: [&[A::Value]; R],
        mut emit: impl FnMut(usize, usize, &[A::Value]),
    ) {
        let [narrow, wide] = self.panels;
        self.apply_width(a, 0, narrow, input, &mut emit);
        self.apply_width(a, narrow.0 * narrow.1, wide, input, &mut emit);
    }

    #[inline(always)]
    fn apply_width<A: Arithmetic<Weight = W>, const R: usize>(
        &self,
        a: A,
        first: usize,
        (width, count): (usize, usize),
        input: [&[A::Value]; R],
        emit: &mut impl FnMut(usize, usize, &[A::Value]),
    ) {
        let widest = a.blocking().columns;
        match width {
            _ if count == 0 || width > widest || 2 * width < widest => {}
            2 => self.apply_panels::<A, R, 2>(a, first, count, input, emit),
            3 => self.apply_panels::<A, R, 3>(a, first, count, input, emit),
            4 => self.apply_panels::<A, R, 4>(a, first, count, input, emit),
            5 => self.apply_panels::<A, R, 5>(a, first, count, input, emit),
            6 => self.apply_panels::<A, R, 6>(a, first, count, input, emit),
            _ => unreachable!("smaller matrices are `Small`, and no panel is wider"),
        }
    }
}

impl<A: Arithmetic> Matrix<A> for Panelled<'_, A::Weight> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    fn apply(&self, a: A, input: Rows<'_, A::Value>, mut emit: impl FnMut(usize, usize, &[A::Value])) {
        let size = self.size;
        if a.blocking().joins_banks && input.count == BANKS {
            let rows = [input.row(0, size), input.row(1, size), input.row(2, size), input.row(3, size)];
            return self.apply_banks::<A, BANKS>(a, rows, emit);
        }
        for bank in 0..input.count {
            self.apply_banks(
                a,
                [input.row(bank, size)],
                #[inline(always)]
                |_, j, sums| emit(bank, j, sums),
            );
        }
    }
}

pub(super) struct Small<A: Arithmetic, const K: usize>([[A::Value; K]; K]);

impl<A: Arithmetic, const K: usize> Matrix<A> for Small<A, K> {
    #[inline(always)]
    fn size(&self) -> usize {
        K
    }

    #[inline(always)]
    fn apply(&self, a: A, input: Rows<'_, A::Value>, mut emit: impl FnMut(usize, usize, &[A::Value])) {
        for bank in 0..input.count {
            let (input, mut sums) = (input.row(bank, K), [a.zero(); K]);
            for (i, row) in self.0.iter().enumerate() {
                let value = a.enter(input[i]);
                for j in 0..K {
                    sums[j] =
                        if i == 0 { a.times(value, row[j]) } else { a.add_product(sums[j], value, row[j]) };
                }
            }
            emit(bank, 0, &sums);
        }
    }
}

/// Each column's entries that are not zero.
pub(super) struct Sparse<W> {
    lengths: Vec<u32>,
    entries: Vec<(u32, W)>,
}

impl<W: Copy> Sparse<W> {
    fn new(size: usize, mut entries: Vec<Entry<W>>) -> Self {
        entries.sort_by_key(|&(_, j, _)| j);
        let mut lengths = vec![0; size];
        entries.iter().for_each(|&(_, j, _)| lengths[j] += 1);
        Self { lengths, entries: entries.into_iter().map(|(i, _, weight)| (i as u32, weight)).collect() }
    }

    /// The sums of `R` banks overlap in time, and share the reading of each entry.
    #[inline(always)]
    fn apply_banks<A: Arithmetic<Weight = W>, const R: usize>(
        &self,
        a: A,
        input: [&[A::Value]; R],
        mut emit: impl FnMut(usize, usize, &[A::Value]),
    ) {
        let mut entries = &self.entries[..];
        for (j, &length) in self.lengths.iter().enumerate() {
            let mut sums = [a.zero(); R];
            for &(i, weight) in entries.split_off(..length as usize).unwrap_or_default() {
                let weight = a.splat(weight);
                for bank in 0..R {
                    sums[bank] = a.add_product(sums[bank], a.enter(input[bank][i as usize]), weight);
                }
            }
            for (bank, &sum) in sums.iter().enumerate() {
                emit(bank, j, &[sum]);
            }
        }
    }
}

impl<A: Arithmetic> Matrix<A> for &Sparse<A::Weight> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.lengths.len()
    }

    #[inline(always)]
    fn apply(&self, a: A, input: Rows<'_, A::Value>, mut emit: impl FnMut(usize, usize, &[A::Value])) {
        let size = self.lengths.len();
        if input.count == BANKS {
            let rows = [input.row(0, size), input.row(1, size), input.row(2, size), input.row(3, size)];
            return self.apply_banks::<A, BANKS>(a, rows, emit);
        }
        for bank in 0..input.count {
            self.apply_banks(
                a,
                [input.row(bank, size)],
                #[inline(always)]
                |_, j, sums| emit(bank, j, sums),
            );
        }
    }
}
