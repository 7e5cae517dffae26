//! From each lane's row of a table to weights with a lane for each.

use super::arithmetic::{Arithmetic, Column, Keys, LANES};

/// Weights in the form of one arithmetic.
#[derive(Default)]
pub(super) struct Lookup {
    /// Each row is padded to pairs.
    rows: Vec<f64>,
    width: usize,
    /// The same column by column, if there are few rows.
    columns: Vec<Column>,
}

impl Lookup {
    pub fn new(rows: Vec<f64>, width: usize) -> Self {
        let entry = |row: usize, j: usize| rows.get(row * width + j).copied().unwrap_or(0.0);
        let column = |j| [0, LANES].map(|first| std::array::from_fn(|row| entry(first + row, j)));
        let columns =
            if rows.len() <= 2 * LANES * width { (0..width).map(column).collect() } else { Vec::new() };
        Self { rows, width, columns }
    }

    /// All rows, end to end.
    pub fn rows(&self) -> &[f64] {
        &self.rows
    }

    /// The columns, if picking from one is so cheap that a step should do it as it goes.
    pub fn short_columns<A: Arithmetic>(&self, a: A) -> Option<&[Column]> {
        (a.can_shuffle() && self.rows.len() <= LANES * self.width).then_some(&self.columns)
    }

    /// Writes a row of `weights` for each of `keys`.
    pub fn fill<A: Arithmetic>(&self, a: A, keys: &[Keys], weights: &mut [A::Value]) {
        macro_rules! with {
            ($width:expr) => {
                a.run(
                    #[inline(always)]
                    || self.fill_rows(a, $width, keys, weights),
                )
            };
        }
        match self.width {
            2 => with!(2),
            4 => with!(4),
            width => with!(width),
        }
    }

    #[inline(always)]
    fn fill_rows<A: Arithmetic>(&self, a: A, width: usize, keys: &[Keys], weights: &mut [A::Value]) {
        if a.can_shuffle() && !self.columns.is_empty() {
            let columns = &self.columns[..width];
            for (index, keys) in keys.iter().enumerate() {
                let picks = a.picks(keys);
                for (weight, column) in weights[index * width..][..width].iter_mut().zip(columns) {
                    *weight = a.pick::<true>(column, picks);
                }
            }
        } else {
            for (index, keys) in keys.iter().enumerate() {
                gather(a, self.rows.as_chunks().0, keys, &mut weights[index * width..][..width]);
            }
        }
    }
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
