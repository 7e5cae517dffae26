//! Non-negative matrices, row by row.

/// Compressed rows, each with its positive entries in order of column.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    width: usize,
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    /// No rows yet.
    pub fn new(width: usize) -> Self {
        Self { width, starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    /// Makes room for this many more entries.
    pub fn reserve(&mut self, entries: usize) {
        self.columns.reserve(entries);
        self.values.reserve(entries);
    }

    /// Appends a row from `(column, value)` in order of column. Zeros are left out.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) {
        for (column, value) in entries.into_iter().filter(|entry| entry.1 != 0.0) {
            self.columns.push(column as u32);
            self.values.push(value);
        }
        self.starts.push(self.columns.len());
    }

    /// Whether each row's columns rise, and stay within the width.
    pub(crate) fn is_in_order(&self) -> bool {
        (0..self.height()).map(|row| self.columns_of(row)).all(|columns| {
            columns.is_sorted_by(|a, b| a < b)
                && columns.last().is_none_or(|&last| (last as usize) < self.width)
        })
    }

    /// From `(row, column, value)`; the entries of a row keep their order.
    pub(crate) fn gather(
        height: usize,
        width: usize,
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
    ) -> Self {
        let mut starts = vec![0; height + 2];
        entries.clone().for_each(|(row, ..)| starts[row + 2] += 1);
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let (mut columns, mut values) = (vec![0; starts[height + 1]], vec![0.0; starts[height + 1]]);
        entries.for_each(|(row, column, value)| {
            let place = &mut starts[row + 1];
            (columns[*place], values[*place]) = (column as u32, value);
            *place += 1;
        });
        starts.pop();
        Self { width, starts, columns, values }
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of positive entries.
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// `(column, value)` for a row's positive entries.
    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let range = self.starts[row]..self.starts[row + 1];
        self.columns[range.clone()]
            .iter()
            .map(|&column| column as usize)
            .zip(self.values[range].iter().copied())
    }

    /// `(row, column, value)` for every positive entry.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.height()).flat_map(|row| self.row(row).map(move |(column, value)| (row, column, value)))
    }

    /// One entry.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let start = self.starts[row];
        self.columns[start..self.starts[row + 1]]
            .binary_search(&(column as u32))
            .map_or(0.0, |i| self.values[start + i])
    }

    pub(crate) fn columns_of(&self, row: usize) -> &[u32] {
        &self.columns[self.starts[row]..self.starts[row + 1]]
    }

    pub(crate) fn values_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[self.starts[row]..self.starts[row + 1]]
    }

    pub(crate) fn transpose(&self) -> Self {
        Self::gather(
            self.width,
            self.height(),
            self.entries().map(|(row, column, value)| (column, row, value)),
        )
    }

    /// The transitions among `members`, which are in order, without those of a state to itself;
    /// and each member's probability of leaving them.
    pub(crate) fn among(&self, members: &[usize]) -> (Self, Vec<f64>) {
        let (mut inner, mut exits) = (Self::new(members.len()), vec![0.0; members.len()]);
        // A table pays only if there are few such sets.
        let mut table = vec![u32::MAX; if 16 * members.len() > self.height() { self.height() } else { 0 }];
        if !table.is_empty() {
            (0..).zip(members).for_each(|(index, &state)| table[state] = index);
        }
        let place = |state: usize| {
            table.get(state).map_or_else(
                || members.binary_search(&state).ok(),
                |&index| (index != u32::MAX).then_some(index as usize),
            )
        };
        for (&state, exit) in members.iter().zip(&mut exits) {
            inner.push_row(self.row(state).filter(|entry| entry.0 != state).filter_map(|(to, p)| {
                let index = place(to);
                *exit += if index.is_none() { p } else { 0.0 };
                Some((index?, p))
            }));
        }
        (inner, exits)
    }

    /// A row times a vector.
    #[inline]
    pub(crate) fn dot(&self, row: usize, vector: &[f64]) -> f64 {
        self.row(row).map(|(column, value)| value * vector[column]).sum()
    }

    /// Each row's distance from the `seeds` along positive entries; `u32::MAX` if there is none.
    pub fn distances(&self, seeds: impl IntoIterator<Item = usize>) -> Vec<u32> {
        let (mut distances, mut queue) = (vec![u32::MAX; self.height()], Vec::from_iter(seeds));
        queue.iter().for_each(|&seed| distances[seed] = 0);
        let mut done = 0;
        while let Some(&row) = queue.get(done) {
            for &next in self.columns_of(row) {
                if distances[next as usize] == u32::MAX {
                    distances[next as usize] = distances[row] + 1;
                    queue.push(next as usize);
                }
            }
            done += 1;
        }
        distances
    }
}
