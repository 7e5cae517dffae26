//! From each lane's row of a table to weights with a lane for each.

use super::arithmetic::{Arithmetic, Column, Keys, LANES};
use super::recurrence::padded;
use super::worker::run_sized;
use crate::Lanes;

/// Weights in the form of one arithmetic.
#[derive(Default)]
pub(super) struct Lookup {
    /// Each row is padded to pairs.
    rows: Vec<f64>,
    width: usize,
    /// The first sixteen rows, column by column.
    columns: Vec<Column>,
}

impl Lookup {
    pub fn new(rows: Vec<f64>, width: usize) -> Self {
        let entry = |row: usize, j: usize| rows.get(row * width + j).copied().unwrap_or(0.0);
        let column = |j| [0, LANES].map(|first| Lanes(std::array::from_fn(|row| entry(first + row, j))));
        Self { columns: (0..width).map(column).collect(), rows, width }
    }

    /// From rows of `width` that are not padded yet.
    pub fn padded<T: Copy>(rows: &[T], width: usize, convert: impl Fn(T) -> f64) -> Self {
        let mut all = vec![0.0; rows.len() / width * padded(width)];
        for (own, row) in all.chunks_exact_mut(padded(width)).zip(rows.chunks_exact(width)) {
            own.iter_mut().zip(row).for_each(|(own, &entry)| *own = convert(entry));
        }
        Self::new(all, padded(width))
    }

    /// All rows, end to end.
    pub fn rows(&self) -> &[f64] {
        &self.rows
    }

    /// The columns, if picking from one is so cheap that a step should do it as it goes. The keys
    /// are all below `limit`.
    pub fn short_columns<A: Arithmetic>(&self, a: A, limit: usize) -> Option<&[Column]> {
        (a.can_shuffle() && limit <= LANES).then_some(&self.columns)
    }

    /// Writes a row of `weights` for each of `keys`, which are all below `limit`.
    pub fn fill<A: Arithmetic>(&self, a: A, keys: &[Keys], limit: usize, weights: &mut [A::Value]) {
        match self.width / 2 {
            _ if a.can_shuffle() && limit <= 2 * LANES => self.pick(a, keys, weights),
            1 => self.gather_short::<A, 1>(a, keys, weights),
            2 => self.gather_short::<A, 2>(a, keys, weights),
            3 => self.gather_short::<A, 3>(a, keys, weights),
            4 => self.gather_short::<A, 4>(a, keys, weights),
            8 => self.gather_short::<A, 8>(a, keys, weights),
            _ => self.gather_long(a, keys, weights),
        }
    }

    fn pick<A: Arithmetic>(&self, a: A, keys: &[Keys], weights: &mut [A::Value]) {
        run_sized::<A, 4>(
            a,
            self.width,
            #[inline(always)]
            |width| {
                for (index, keys) in keys.iter().enumerate() {
                    let picks = a.picks(keys);
                    for (weight, column) in
                        weights[index * width..][..width].iter_mut().zip(&self.columns[..width])
                    {
                        *weight = a.pick::<true>(column, picks);
                    }
                }
            },
        );
    }

    /// Rows of a known length need one test of each key, and no loop.
    fn gather_short<A: Arithmetic, const PAIRS: usize>(&self, a: A, keys: &[Keys], weights: &mut [A::Value]) {
        let table = self.rows.as_chunks::<2>().0.as_chunks::<PAIRS>().0;
        let weights = weights.as_chunks_mut::<2>().0.as_chunks_mut::<PAIRS>().0;
        a.run(
            #[inline(always)]
            || {
                for (keys, weights) in keys.iter().zip(weights) {
                    gather(
                        a,
                        #[inline(always)]
                        |lane| &table[keys[lane] as usize],
                        weights,
                    );
                }
            },
        );
    }

    fn gather_long<A: Arithmetic>(&self, a: A, keys: &[Keys], weights: &mut [A::Value]) {
        // Known to be small, so that the offsets below need no test for overflow.
        let (table, pairs) = (self.rows.as_chunks::<2>().0, (self.width / 2) as u32 as usize);
        a.run(
            #[inline(always)]
            || {
                for (index, keys) in keys.iter().enumerate() {
                    gather(
                        a,
                        #[inline(always)]
                        |lane| &table[keys[lane] as usize * pairs..][..pairs],
                        &mut weights.as_chunks_mut::<2>().0[index * pairs..][..pairs],
                    );
                }
            },
        );
    }
}

#[inline(always)]
fn gather<'a, A: Arithmetic>(a: A, row: impl Fn(usize) -> &'a [[f64; 2]], weights: &mut [[A::Value; 2]]) {
    let mut rows = [&[][..]; LANES];
    for (lane, own) in rows[..A::LANES].iter_mut().enumerate() {
        *own = row(lane);
    }
    for (pair, weights) in weights.iter_mut().enumerate() {
        *weights = a.gather(
            #[inline(always)]
            |lane| rows[lane][pair],
        );
    }
}
