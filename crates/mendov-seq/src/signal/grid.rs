//! Where the rows of a record lie.

use std::ops::Range;

/// An interval for each row. Rows that touch and have one width are stored together, so regular bins
/// take no room.
///
/// ```
/// let grid = mendov_seq::signal::Grid::regular(200..650, 200);
/// assert_eq!((grid.len(), grid.interval(2), grid.rows_in(0..520)), (3, 600..650, 0..2));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    blocks: Vec<Block>,
    rows: usize,
}

/// Rows of one width, each starting where the one before ends.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Block {
    first_row: usize,
    start: usize,
    width: usize,
}

impl Block {
    fn interval(self, row: usize) -> Range<usize> {
        let start = self.start + (row - self.first_row) * self.width;
        start..start + self.width
    }
}

impl Grid {
    /// Bins of one width from the start of `span`. The last is cut at its end.
    pub fn regular(span: Range<usize>, width: usize) -> Self {
        let rows = span.len() / width;
        let block = Block { first_row: 0, start: span.start, width };
        let mut grid = Self { blocks: (rows > 0).then_some(block).into_iter().collect(), rows };
        let rest = span.start + rows * width..span.end;
        if !rest.is_empty() {
            grid.push(rest);
        }
        grid
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, interval: Range<usize>) {
        if self.blocks.last().is_none_or(|block| block.interval(self.rows) != interval) {
            self.blocks.push(Block { first_row: self.rows, start: interval.start, width: interval.len() });
        }
        self.rows += 1;
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The first row's base, if each row is the one base after that of the row before.
    pub fn offset(&self) -> Option<usize> {
        match self.blocks[..] {
            [] => Some(0),
            [Block { start, width: 1, .. }] => Some(start),
            _ => None,
        }
    }

    /// The bases of a row, 0-based and half-open.
    #[inline]
    pub fn interval(&self, row: usize) -> Range<usize> {
        self.blocks[self.blocks.partition_point(|block| block.first_row <= row) - 1].interval(row)
    }

    /// The bases of each of some rows.
    pub fn intervals(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
        rows.map(|row| self.interval(row))
    }

    /// From the start of the first of some rows to the end of the last.
    pub fn span(&self, rows: Range<usize>) -> Range<usize> {
        if rows.is_empty() { 0..0 } else { self.interval(rows.start).start..self.interval(rows.end - 1).end }
    }

    /// The rows whose middle base is among these.
    pub fn rows_in(&self, bases: Range<usize>) -> Range<usize> {
        self.rows_before(bases.start)..self.rows_before(bases.end)
    }

    fn rows_before(&self, base: usize) -> usize {
        let middle = |block: &Block| block.start + block.width / 2;
        let after = self.blocks.partition_point(|block| middle(block) < base);
        let Some(block) = self.blocks[..after].last() else { return 0 };
        let end = self.blocks.get(after).map_or(self.rows, |next| next.first_row);
        block.first_row + (base - middle(block)).div_ceil(block.width).min(end - block.first_row)
    }
}

impl FromIterator<Range<usize>> for Grid {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(intervals: I) -> Self {
        let mut grid = Self::default();
        intervals.into_iter().for_each(|interval| grid.push(interval));
        grid
    }
}
