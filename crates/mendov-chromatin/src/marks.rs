//! ChromHMM's `_binary.txt` and `_signal.txt`: the marks of one chromosome of one cell type, a row a bin.

use foldhash::{HashMap, HashSet};
use mendov_hmm::{Family, Patterns};
use mendov_io::{Error, Input, Origin, Result, excerpt};
use serde::{Deserialize, Serialize};

use crate::{Extent, listed};

const MOST_LINE_BYTES: usize = 1 << 20;

/// What a bin holds of a mark.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// Whether it is present: 0 or 1, and 2 for unknown.
    Calls,
    /// Its reads, and -1 for unknown.
    Counts,
}

impl Values {
    /// What the names of such files contain.
    pub fn tag(self) -> &'static str {
        if self == Self::Calls { "_binary" } else { "_signal" }
    }

    /// What a state says of such values.
    pub fn family(self) -> Family {
        if self == Self::Calls { Family::Bernoulli } else { Family::NegativeBinomial }
    }

    fn parse(self, cell: &str) -> Result<f64> {
        let (value, allowed) = match (self, cell.strip_suffix(".0").unwrap_or(cell)) {
            (Self::Calls, "2") | (Self::Counts, "-1") => return Ok(f64::NAN),
            (Self::Calls, digits) => {
                (digits.parse().ok().filter(|&call: &u32| call <= 1), "0, 1, or 2 for missing")
            }
            (Self::Counts, digits) => (digits.parse().ok(), "a whole number of reads, or -1 for missing"),
        };
        let refusal =
            || Error::new(format_args!("found '{}'; a cell holds {allowed}", excerpt(cell.as_bytes())));
        value.map(f64::from).ok_or_else(refusal)
    }
}

/// Such a file, of which only the first two lines have been read.
#[derive(Clone, Debug)]
pub struct MarkFile {
    /// Where it is.
    pub origin: Origin,
    /// The cell type, by its first line.
    pub cell: String,
    /// The chromosome, likewise.
    pub chrom: String,
    /// In the order of its columns.
    pub marks: Vec<String>,
}

/// Tabs part the cells. A line with none is parted at commas or semicolons, or else at spaces.
fn cells(line: &str) -> Vec<&str> {
    let separator = ['\t', ';', ','].into_iter().find(|&separator| line.contains(separator));
    let mut cells: Vec<&str> = match separator {
        Some(separator) => line.split(separator).map(|cell| cell.trim().trim_matches('"')).collect(),
        None => line.split_whitespace().collect(),
    };
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

impl MarkFile {
    /// The most columns in a file. Putting marks in order takes time with the cube of their number.
    pub const MOST_MARKS: usize = 5000;

    /// Reads the first two lines.
    pub fn open(origin: Origin) -> Result<Self> {
        let mut input = origin.open()?;
        input.check_format(
            &[],
            "a binarised file: a cell type and a chromosome, the marks, and a row for each bin",
        )?;
        let (mut first, mut second) = (Vec::new(), Vec::new());
        input.read_line(&mut first, MOST_LINE_BYTES)?;
        input.read_line(&mut second, MOST_LINE_BYTES)?;
        let [first, second] = [&first, &second].map(|line| String::from_utf8_lossy(line));
        let (place, mut marks) = (cells(&first), cells(&second));
        if first.contains('\t') && !second.contains('\t') {
            // In a file with tabs, this is one mark, whatever its name holds.
            marks = Vec::from_iter(Some(second.trim()).filter(|mark| !mark.is_empty()));
        }
        let ([cell, chrom], false) = (&place[..], place.contains(&"")) else {
            let found = excerpt(first.as_bytes());
            return Err(input
                .error(format_args!("found '{found}'; the first line names a cell type and a chromosome"))
                .at_line(1));
        };
        if marks.is_empty() || marks.contains(&"") || marks.iter().all(|mark| ["0", "1", "2"].contains(mark))
        {
            return Err(input.error("the second line must name each column's mark").at_line(2));
        } else if marks.len() > Self::MOST_MARKS {
            let problem = format!("there are {} marks, and the limit is {}", marks.len(), Self::MOST_MARKS);
            return Err(input.error(problem).at_line(2));
        }
        let mut seen = HashSet::default();
        if let Some(mark) = marks.iter().find(|&&mark| !seen.insert(mark)) {
            let mark = excerpt(mark.as_bytes());
            return Err(input
                .error(format_args!("the mark '{mark}' heads two columns; rename one"))
                .at_line(2));
        }
        let marks = marks.into_iter().map(String::from).collect();
        Ok(Self { origin, cell: (*cell).into(), chrom: (*chrom).into(), marks })
    }

    /// The rows, with these of its marks in this order.
    pub(crate) fn read(&self, marks: &[String], values: Values) -> Result<(Extent, Patterns)> {
        let column = |mark: &String| {
            self.marks.iter().position(|own| own == mark).ok_or_else(|| {
                let (mark, own) = (excerpt(mark.as_bytes()), listed(&self.marks));
                let problem = format!("the mark '{mark}' is not among {own}; if it was not measured, add a column of missing values");
                Error::new(problem).in_file(self.origin.name()).at_line(2)
            })
        };
        let columns = marks.iter().map(column).collect::<Result<_>>()?;
        let mut input = self.origin.open()?;
        let rows = Rows::new(self.marks.len(), columns, values).read(&mut input);
        rows.and_then(|rows| rows.finish(&self.cell, &self.chrom))
            .map_err(|error| error.in_file(input.name()))
    }
}

/// Gathers rows as patterns. Each distinct line is parsed once.
pub(crate) struct Rows {
    width: usize,
    /// The columns that are kept, in order.
    columns: Vec<usize>,
    kind: Values,
    known: HashMap<Box<[u8]>, u32>,
    values: Vec<f64>,
    codes: Vec<u32>,
}

impl Rows {
    pub fn new(width: usize, columns: Vec<usize>, kind: Values) -> Self {
        Self { width, columns, kind, known: HashMap::default(), values: Vec::new(), codes: Vec::new() }
    }

    fn read(mut self, input: &mut Input) -> Result<Self> {
        let (mut line, mut number, mut first_empty) = (Vec::new(), 0, None);
        while input.read_line(&mut line, MOST_LINE_BYTES)? {
            number += 1;
            if number <= 2 {
                continue;
            } else if line.iter().all(|byte| b" \t,;".contains(byte)) {
                first_empty.get_or_insert(number);
            } else if let Some(empty) = first_empty {
                let problem =
                    "an empty row may or may not stand for a bin; remove it, or fill it with missing values";
                return Err(Error::new(problem).at_line(empty));
            } else {
                self.push(&line).map_err(|error| error.at_line(number))?;
            }
        }
        Ok(self)
    }

    #[inline]
    pub fn push(&mut self, line: &[u8]) -> Result<()> {
        let code = match self.known.get(line) {
            Some(&code) => code,
            None => self.add_pattern(line)?,
        };
        self.codes.push(code);
        Ok(())
    }

    fn add_pattern(&mut self, line: &[u8]) -> Result<u32> {
        let text = String::from_utf8_lossy(line);
        let cells = cells(&text);
        if cells.len() != self.width {
            let (found, width) = (cells.len(), self.width);
            return Err(Error::new(format_args!(
                "this row should have a value for each mark ({width}), and has {found}; is the file cut short?"
            )));
        }
        for &column in &self.columns {
            self.values.push(self.kind.parse(cells[column])?);
        }
        let code = self.known.len() as u32;
        self.known.insert(line.into(), code);
        Ok(code)
    }

    /// Each mark's sum over the bins, if these are counts.
    fn reads(&self) -> Vec<u64> {
        if self.kind == Values::Calls {
            return Vec::new();
        }
        let mut sums = vec![0_u64; self.columns.len()];
        for &code in &self.codes {
            let pattern = &self.values[code as usize * sums.len()..];
            // A missing value becomes zero.
            sums.iter_mut().zip(pattern).for_each(|(sum, &count)| *sum += count as u64);
        }
        sums
    }

    pub fn finish(self, cell: &str, chrom: &str) -> Result<(Extent, Patterns)> {
        let (bins, reads) = (self.codes.len(), self.reads());
        let patterns = Patterns::new(self.columns.len(), self.values, &[self.codes])?;
        Ok((
            Extent { cell: cell.into(), chrom: chrom.into(), bins, steps: patterns.steps(), reads },
            patterns,
        ))
    }
}
