//! A table's rows, gathered into typed columns as they are written.

use std::io;

use crate::excerpt;

/// Starts a number that is given by its bits. No UTF-8 text has this byte.
const EXACT: u8 = 0xff;
const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);
const EXACT_WIDTH: usize = 17;

/// A cell that [`Columns`] reads back to the same bits, at none of the cost of decimal digits.
/// Every byte has its high bit set, and so is no separator.
#[inline(always)]
pub fn exact_cell(value: f64) -> [u8; EXACT_WIDTH] {
    let (bits, mut cell) = (value.to_bits(), [EXACT; EXACT_WIDTH]);
    cell[1..9].copy_from_slice(&(bits | HIGH_BITS).to_le_bytes());
    cell[9..].copy_from_slice(&((bits & HIGH_BITS) >> 1 | HIGH_BITS).to_le_bytes());
    cell
}

#[inline(always)]
fn from_exact(cell: &[u8; EXACT_WIDTH]) -> f64 {
    let word = |start: usize| u64::from_le_bytes(cell[start..start + 8].try_into().expect("eight bytes"));
    f64::from_bits(word(1) & !HIGH_BITS | word(9) << 1 & HIGH_BITS)
}

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Text.
    Texts(Texts),
    /// Whole numbers. One cell that is none, such as a missing value, turns them into reals.
    Integers(Vec<i64>),
    /// Any numbers.
    Reals {
        /// NaN where a value is missing, and the sum where a cell is a list.
        values: Vec<f64>,
        /// The row and the items of each cell that is a list with commas.
        lists: Vec<(usize, Vec<f64>)>,
    },
}

/// Strings, most repeats of which are stored once.
#[derive(Clone, Debug, PartialEq)]
pub struct Texts {
    /// For each row, its place among [`Texts::stored`].
    pub places: Vec<usize>,
    bytes: Vec<u8>,
    /// Where each stored string starts, and then where the last ends.
    bounds: Vec<usize>,
    /// The place of the latest string with each hash.
    recent: Box<[usize; 256]>,
}

impl Texts {
    fn new() -> Self {
        Self { places: Vec::new(), bytes: Vec::new(), bounds: vec![0, 0], recent: Box::new([0; 256]) }
    }

    /// The strings that rows refer to.
    pub fn stored(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bounds.windows(2).map(|bounds| &self.bytes[bounds[0]..bounds[1]])
    }

    /// Takes the cell that starts `line`, and returns its length.
    #[inline(always)]
    fn push(&mut self, line: &[u8]) -> usize {
        let (mut length, mut hash) = (0, 0_u8);
        for &byte in line.iter().take_while(|&&byte| !is_separator(byte)) {
            (length, hash) = (length + 1, hash.wrapping_mul(31).wrapping_add(byte));
        }
        let (cell, place) = (&line[..length], &mut self.recent[usize::from(hash)]);
        // Cells are too short for a call that compares memory.
        if !self.bytes[self.bounds[*place]..self.bounds[*place + 1]].iter().eq(cell) {
            *place = self.bounds.len() - 1;
            self.bytes.extend_from_slice(cell);
            self.bounds.push(self.bytes.len());
        }
        self.places.push(*place);
        length
    }
}

#[inline(always)]
fn is_separator(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n')
}

fn number(cell: &[u8]) -> io::Result<f64> {
    match (cell, cell.try_into()) {
        ([EXACT, ..], Ok(exact)) => Ok(from_exact(exact)),
        (b"" | b"." | b"NA", _) => Ok(f64::NAN),
        _ => str::from_utf8(cell)
            .ok()
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| io::Error::other(format!("'{}' is in a column of numbers", excerpt(cell)))),
    }
}

impl Column {
    /// Takes the cell that starts `line`, and returns its length. The line ends with its break.
    #[inline(always)]
    fn push(&mut self, line: &[u8]) -> io::Result<usize> {
        match self {
            Self::Texts(texts) => return Ok(texts.push(line)),
            Self::Integers(values) => {
                let (mut value, mut length) = (0_i64, 0);
                while let digit @ 0..10 = line[length].wrapping_sub(b'0') {
                    (value, length) = (value.wrapping_mul(10).wrapping_add(digit.into()), length + 1);
                }
                if (1..19).contains(&length) && is_separator(line[length]) {
                    values.push(value);
                    return Ok(length);
                }
            }
            Self::Reals { values, .. } => {
                if let Some((cell @ [EXACT, ..], [b'\t' | b'\n', ..])) =
                    line.split_first_chunk::<EXACT_WIDTH>()
                {
                    values.push(from_exact(cell));
                    return Ok(EXACT_WIDTH);
                }
            }
        }
        let cell = &line[..line.iter().position(|&byte| is_separator(byte)).unwrap_or(0)];
        self.push_any_number(cell).map(|()| cell.len())
    }

    fn push_any_number(&mut self, cell: &[u8]) -> io::Result<()> {
        match self {
            Self::Integers(values) => match number(cell) {
                Ok(value) if value == value as i64 as f64 => values.push(value as i64),
                _ => {
                    let values = values.iter().map(|&value| value as f64).collect();
                    *self = Self::Reals { values, lists: Vec::new() };
                    self.push_any_number(cell)?;
                }
            },
            Self::Reals { values, lists } if cell.contains(&b',') => {
                let items: Vec<f64> =
                    cell.split(|&byte| byte == b',').map(number).collect::<Result<_, _>>()?;
                values.push(items.iter().sum());
                lists.push((values.len() - 1, items));
            }
            Self::Reals { values, .. } => values.push(number(cell)?),
            Self::Texts(_) => unreachable!("text takes any cell"),
        }
        Ok(())
    }

    /// A table too large for memory is an error, where a failed `push` would end the process.
    fn reserve(&mut self, rows: usize) -> io::Result<()> {
        Ok(match self {
            Self::Texts(texts) => texts.places.try_reserve(rows),
            Self::Integers(values) => values.try_reserve(rows),
            Self::Reals { values, .. } => values.try_reserve(rows),
        }?)
    }
}

/// Gathers tab-separated rows. Columns hold reals unless they are named as text or integers.
///
/// ```
/// use mendov_io::{Column, Columns, exact_cell};
///
/// let mut columns = Columns::new(Vec::new(), vec!["id".into()], vec!["n".into()]);
/// columns.extend(&[b"id\tn\tp\nx\t7\t", &exact_cell(0.1)[..], b"\n"].concat())?;
/// let columns: Vec<_> = columns.finish().collect();
/// assert_eq!(columns[1], ("n".into(), Column::Integers(vec![7])));
/// assert_eq!(columns[2].1, Column::Reals { values: vec![0.1], lists: Vec::new() });
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Columns {
    names: Vec<String>,
    texts: Vec<String>,
    integers: Vec<String>,
    columns: Vec<Column>,
    unfinished: Vec<u8>,
}

impl Columns {
    /// `header` names the columns of a format that has no header row, such as BED.
    pub fn new(header: Vec<String>, texts: Vec<String>, integers: Vec<String>) -> Self {
        let mut columns = Self { texts, integers, ..Self::default() };
        columns.name(header);
        columns
    }

    fn name(&mut self, names: Vec<String>) {
        let column = |name: &String| match (self.texts.contains(name), self.integers.contains(name)) {
            (true, _) => Column::Texts(Texts::new()),
            (_, true) => Column::Integers(Vec::new()),
            _ => Column::Reals { values: Vec::new(), lists: Vec::new() },
        };
        (self.columns, self.names) = (names.iter().map(column).collect(), names);
    }

    /// Takes the next bytes, which may start and end anywhere in a row.
    pub fn extend(&mut self, bytes: &[u8]) -> io::Result<()> {
        let whole = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
        let first = memchr::memchr(b'\n', bytes).map_or(0, |first| first + 1);
        let mut line = std::mem::take(&mut self.unfinished);
        if first > 0 {
            line.extend(&bytes[..first]);
            if self.names.is_empty() {
                let header = String::from_utf8_lossy(&line[..line.len() - 1]);
                self.name(header.split('\t').map(String::from).collect());
            } else {
                self.push_rows(&line)?;
            }
            line.clear();
            self.push_rows(&bytes[first..whole])?;
        }
        line.extend(&bytes[whole..]);
        self.unfinished = line;
        Ok(())
    }

    fn push_rows(&mut self, mut rows: &[u8]) -> io::Result<()> {
        let (count, last) = (memchr::memchr_iter(b'\n', rows).count(), self.columns.len() - 1);
        self.columns.iter_mut().try_for_each(|column| column.reserve(count))?;
        for _ in 0..count {
            for (index, column) in self.columns.iter_mut().enumerate() {
                let length = column.push(rows)?;
                if (rows[length] == b'\n') != (index == last) {
                    return Err(io::Error::other("a row has another number of cells than the header"));
                }
                rows = &rows[length + 1..];
            }
        }
        Ok(())
    }

    pub(crate) fn push_runs(
        &mut self,
        id: &str,
        runs: impl ExactSizeIterator<Item = (usize, usize, f64)> + Clone,
    ) -> io::Result<()> {
        self.columns.iter_mut().try_for_each(|column| column.reserve(runs.len()))?;
        let [
            Column::Texts(ids),
            Column::Integers(starts),
            Column::Integers(ends),
            Column::Reals { values, .. },
        ] = &mut self.columns[..]
        else {
            return Err(io::Error::other("these are not the columns of a track"));
        };
        if runs.len() > 0 {
            ids.push(id.as_bytes());
            ids.places.extend(std::iter::repeat_n(ids.places[ids.places.len() - 1], runs.len() - 1));
        }
        starts.extend(runs.clone().map(|run| run.0 as i64));
        ends.extend(runs.clone().map(|run| run.1 as i64));
        values.extend(runs.map(|run| run.2));
        Ok(())
    }

    /// The named columns, in order.
    pub fn finish(self) -> impl Iterator<Item = (String, Column)> {
        self.names.into_iter().zip(self.columns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_split_of_the_bytes_gives_the_same_columns() {
        let odd = f64::from_bits(0x0a09_2c80_ff0a_0900);
        let text = [
            b"id\tn\tx\na\t12\t",
            &exact_cell(odd)[..],
            b"\n\t.\t0.5,",
            &exact_cell(0.25),
            b"\na\t-3\t-inf\n",
        ]
        .concat();
        for size in 1..=text.len() {
            let mut columns = Columns::new(Vec::new(), vec!["id".into()], vec!["n".into()]);
            text.chunks(size).for_each(|bytes| columns.extend(bytes).unwrap());
            let columns: Vec<Column> = columns.finish().map(|column| column.1).collect();
            let [Column::Texts(ids), Column::Reals { values, .. }, x] = &columns[..] else { panic!() };
            let stored: Vec<_> = ids.stored().collect();
            assert_eq!(
                ids.places.iter().map(|&place| stored[place]).collect::<Vec<_>>(),
                [b"a", &b""[..], b"a"]
            );
            assert_eq!(format!("{values:?}"), "[12.0, NaN, -3.0]");
            let lists = vec![(1, vec![0.5, 0.25])];
            assert_eq!(*x, Column::Reals { values: vec![odd, 0.75, f64::NEG_INFINITY], lists });
        }
    }
}
