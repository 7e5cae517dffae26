//! A transition matrix times a vector, laid out for the registers.

use mendov_runtime::{Isa, accumulators, dispatch};

use super::arithmetic::Arithmetic;

/// Multiplies a vector by a matrix: `emit(j, sums)` gets `⊕ᵢ input[i] ⊗ m[i][j]` and those of
/// some following columns, until every column has had its turn.
///
/// The terms are always taken in order of `i`, so the layout does not change the result.
pub(super) trait Matrix<A: Arithmetic> {
    const IS_SMALL: bool = false;

    fn size(&self) -> usize;
    fn apply(&self, a: A, input: &[A::Value], emit: impl FnMut(usize, &[A::Value]));
}

/// `(i, j, m[i][j])`, for each `j` in order of `i`.
pub(super) type Entry<W> = (usize, usize, W);

pub(super) enum Layout<W> {
    Dense(Dense<W>),
    Sparse(Sparse<W>),
}

impl<W: Copy> Layout<W> {
    /// The cheaper layout for the vector arithmetics.
    pub fn for_lanes(size: usize, entries: Vec<Entry<W>>, zero: W, isa: Isa) -> Self {
        if is_dense(size, entries.len()) {
            Self::Dense(Dense::new(size, &entries, zero, dispatch!(isa, simd => accumulators(simd))))
        } else {
            Self::Sparse(Sparse::new(size, &entries, zero, LANE_GROUP))
        }
    }

    /// The layout for one lane.
    pub fn for_one_lane(size: usize, entries: Vec<Entry<W>>, zero: W) -> Self {
        if size <= 3 {
            Self::Dense(Dense::new(size, &entries, zero, size))
        } else {
            Self::Sparse(Sparse::new(size, &entries, zero, 1))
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
        Panelled { size, panels: panels(size, a.widest_panel()), weights: &self.weights[..size * size] }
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
    #[inline(always)]
    fn apply_panels<A: Arithmetic<Weight = W>, const B: usize>(
        &self,
        a: A,
        first: usize,
        count: usize,
        input: &[A::Value],
        emit: &mut impl FnMut(usize, &[A::Value]),
    ) {
        let mut weights = self.weights[first * self.size..].as_chunks::<B>().0;
        for panel in 0..count {
            let mut sums = [a.zero(); B];
            for (row, &value) in weights[..self.size].iter().zip(&input[..self.size]) {
                let value = a.enter(value);
                for j in 0..B {
                    sums[j] = a.add_product(sums[j], value, a.splat(row[j]));
                }
            }
            emit(first + panel * B, &sums);
            weights = &weights[self.size..];
        }
    }

    #[inline(always)]
    fn apply_width<A: Arithmetic<Weight = W>>(
        &self,
        a: A,
        first: usize,
        (width, count): (usize, usize),
        input: &[A::Value],
        emit: &mut impl FnMut(usize, &[A::Value]),
    ) {
        match width {
            _ if count == 0 || width > a.widest_panel() => {}
            2 => self.apply_panels::<A, 2>(a, first, count, input, emit),
            3 => self.apply_panels::<A, 3>(a, first, count, input, emit),
            4 => self.apply_panels::<A, 4>(a, first, count, input, emit),
            5 => self.apply_panels::<A, 5>(a, first, count, input, emit),
            6 => self.apply_panels::<A, 6>(a, first, count, input, emit),
            7 => self.apply_panels::<A, 7>(a, first, count, input, emit),
            8 => self.apply_panels::<A, 8>(a, first, count, input, emit),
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
    fn apply(&self, a: A, input: &[A::Value], mut emit: impl FnMut(usize, &[A::Value])) {
        let [narrow, wide] = self.panels;
        self.apply_width(a, 0, narrow, input, &mut emit);
        self.apply_width(a, narrow.0 * narrow.1, wide, input, &mut emit);
    }
}

pub(super) struct Small<A: Arithmetic, const K: usize>([[A::Value; K]; K]);

impl<A: Arithmetic, const K: usize> Matrix<A> for Small<A, K> {
    const IS_SMALL: bool = true;

    #[inline(always)]
    fn size(&self) -> usize {
        K
    }

    #[inline(always)]
    fn apply(&self, a: A, input: &[A::Value], mut emit: impl FnMut(usize, &[A::Value])) {
        let mut sums = [a.zero(); K];
        for (i, row) in self.0.iter().enumerate() {
            let value = a.enter(input[i]);
            for j in 0..K {
                sums[j] = if i == 0 { a.times(value, row[j]) } else { a.add_product(sums[j], value, row[j]) };
            }
        }
        emit(0, &sums);
    }
}

/// Columns worked on together in the vector arithmetics, so that their sums overlap in time.
const LANE_GROUP: usize = 4;

/// Columns in groups of similar length, padded with zeros to the longest of each group.
pub(super) struct Sparse<W> {
    size: usize,
    /// Each group's columns; a short last group repeats one.
    columns: Vec<u32>,
    lengths: Vec<u32>,
    /// For each group and depth, an entry of each column.
    entries: Vec<(u32, W)>,
}

impl<W: Copy> Sparse<W> {
    fn new(size: usize, entries: &[Entry<W>], zero: W, group: usize) -> Self {
        let mut lists = vec![Vec::new(); size];
        entries.iter().for_each(|&(i, j, weight)| lists[j].push((i as u32, weight)));
        let mut columns: Vec<u32> = (0..size as u32).collect();
        // Sorting only within windows keeps memory access nearly in order.
        columns.chunks_mut(64).for_each(|window| window.sort_by_key(|&j| lists[j as usize].len()));
        columns.resize(size.next_multiple_of(group), columns[size - 1]);
        let (mut lengths, mut entries) = (Vec::new(), Vec::new());
        for columns in columns.chunks(group) {
            let lists = columns.iter().map(|&j| &lists[j as usize]);
            let length = lists.clone().map(Vec::len).max().unwrap_or(0);
            lengths.push(length as u32);
            for depth in 0..length {
                entries.extend(lists.clone().map(|list| list.get(depth).copied().unwrap_or((0, zero))));
            }
        }
        Self { size, columns, lengths, entries }
    }

    #[inline(always)]
    fn apply_groups<A: Arithmetic<Weight = W>, const G: usize>(
        &self,
        a: A,
        input: &[A::Value],
        mut emit: impl FnMut(usize, &[A::Value]),
    ) {
        let mut entries = self.entries.as_chunks::<G>().0;
        for (columns, &length) in self.columns.as_chunks::<G>().0.iter().zip(&self.lengths) {
            let mut sums = [a.zero(); G];
            for level in entries.split_off(..length as usize).unwrap_or_default() {
                for g in 0..G {
                    let (i, weight) = level[g];
                    sums[g] = a.add_product(sums[g], a.enter(input[i as usize]), a.splat(weight));
                }
            }
            for g in 0..G {
                emit(columns[g] as usize, &sums[g..=g]);
            }
        }
    }
}

impl<A: Arithmetic> Matrix<A> for &Sparse<A::Weight> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    fn apply(&self, a: A, input: &[A::Value], emit: impl FnMut(usize, &[A::Value])) {
        if A::LANES == 1 {
            self.apply_groups::<A, 1>(a, input, emit)
        } else {
            self.apply_groups::<A, LANE_GROUP>(a, input, emit)
        }
    }
}
