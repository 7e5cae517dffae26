//! CODA, as BUGS and JAGS write it: a file for each chain, and an index that names ranges of its rows.

use std::ops::Range;

use mendov_io::table::{Missing, Reader, Row};
use mendov_io::{Error, Result, excerpt, parse_count, parse_number};

use super::Log;
use super::rows::parse_draw;

/// Each parameter's name, and its rows in a chain's file, counted from 0.
#[derive(Clone, Debug)]
pub struct Index(Vec<(String, Range<usize>)>);

/// Rows of an iteration and a value, for one parameter after another.
#[derive(Clone, Debug)]
pub struct Chain {
    file: String,
    iterations: Vec<f64>,
    values: Vec<f64>,
}

/// The rows that an entry of the index names, if they follow `start` others.
fn entry(row: &Row, start: usize) -> Option<Range<usize>> {
    let (first, last): (usize, usize) = (row.cell(1).parse().ok()?, row.cell(2).parse().ok()?);
    let is_named = row.len() == 3 && parse_number(row.cell(0)).is_none();
    (is_named && first.checked_sub(1) == Some(start) && first <= last).then_some(start..last)
}

impl Index {
    pub(super) fn is_next(table: &Reader) -> bool {
        table.upcoming().try_fold(0, |start, row| Some(entry(row, start)?.end)).is_some_and(|end| end > 0)
    }

    pub(super) fn read(mut table: Reader) -> Result<Self> {
        let (mut entries, mut start) = (Vec::new(), 0);
        while let Some(row) = table.next_row()? {
            let problem = "a CODA index needs a name, then the first and last row, following on from above";
            let rows = entry(row, start).ok_or_else(|| row.error(problem))?;
            start = rows.end;
            entries.push((row.cell(0).to_owned(), rows));
        }
        Ok(Self(entries))
    }
}

impl Chain {
    /// Whether the rows are pairs that start with evenly rising iterations.
    pub(super) fn is_next(table: &Reader) -> bool {
        let iteration = |row: &Row| parse_count(row.cell(0)).filter(|_| row.len() == 2);
        let first: Option<Vec<u64>> = table.upcoming().take(3).map(iteration).collect();
        matches!(first.as_deref(), Some(&[a, b, c]) if a < b && b < c && b - a == c - b)
    }

    pub(super) fn read(mut table: Reader, missing: &Missing) -> Result<Self> {
        let mut chain = Self { file: table.name().into(), iterations: Vec::new(), values: Vec::new() };
        while let Some(row) = table.next_row()? {
            if row.len() != 2 {
                return Err(row.error("a row of a CODA chain needs an iteration and a value"));
            }
            chain.iterations.push(row.number(0)?);
            chain.values.push(parse_draw(row.cell(1), missing).unwrap_or(f64::NAN));
        }
        Ok(chain)
    }

    /// The draws under their names.
    pub fn named(self, Index(entries): &Index) -> Result<Log> {
        let misfit = |why: String| {
            Err(Error::new(format_args!("{why}; give the CODA index of this run")).in_file(&self.file))
        };
        let (found, listed) = (self.values.len(), entries.last().map_or(0, |(_, rows)| rows.end));
        if found != listed {
            return misfit(format!("the file has {found} rows, and its index lists {listed}"));
        }
        let rises = |rows: &Range<usize>| self.iterations[rows.clone()].is_sorted_by(|a, b| a < b);
        if let Some((name, _)) = entries.iter().find(|(_, rows)| !rises(rows)) {
            return misfit(format!("the iterations of '{}' do not rise", excerpt(name.as_bytes())));
        }
        let length = entries.iter().map(|(_, rows)| rows.len()).min().unwrap_or(0);
        let values = &self.values;
        let draw = |i: usize| entries.iter().map(move |(_, rows)| values[rows.end - length + i]);
        let names = entries.iter().map(|(name, _)| name.clone()).collect();
        let mut log = Log::new(&self.file, names, vec![(0..length).flat_map(draw).collect()]);
        if length * entries.len() < found {
            log.warnings.push(format!(
                "{}: some parameters were monitored for longer; the last {length} draws of each were used",
                self.file
            ));
        }
        Ok(log)
    }
}

/// What JAGS and the versions of BUGS call the index of a chain's file: `CODAindex.txt` for
/// `CODAchain1.txt`, `codaIndex.txt` for `coda1.txt`, and `bugs.ind` for `bugs1.out`.
pub fn index_names(chain: &str) -> Vec<String> {
    let chain = chain.trim_end_matches(".gz");
    let stem = chain.rsplit_once('.').map_or(chain, |(stem, _)| stem);
    let run = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let run = run.trim_end_matches("chain").trim_end_matches("Chain");
    let extension = &chain[stem.len()..];
    let names = [
        format!("{run}index{extension}"),
        format!("{run}Index{extension}"),
        format!("{stem}.ind"),
        format!("{run}.ind"),
    ];
    names.into_iter().flat_map(|name| [name.clone(), name + ".gz"]).collect()
}
