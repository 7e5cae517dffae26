//! One file of draws: Stan's CSV, a log of BEAST or MrBayes, or a plain table.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use mendov_io::{Error, Input, MemoryFile, Result, Row, Sheet, excerpt, is_summary, is_unit, parse_number};
use mendov_mcmc::Draws;

use super::Selection;
use super::samples::stands_for;
use super::warm_up::{adaptations, saved_warm_up};

const CHAIN_NAMES: [&str; 8] =
    ["chain", ".chain", "chain__", "chain_id", "chain_no", "chain_number", "run", "walker"];

/// A column of such a name, or of none, is no parameter if it rises from row to row.
const COUNTER_NAMES: &str =
    "state sample gen generation cycle iteration iter draw step index .iteration .draw iter__ draw__";

/// The counters of BEAST, MrBayes and PhyloBayes.
const LOG_COUNTERS: [&str; 4] = ["state", "Sample", "Gen", "cycle"];

/// The header is looked for within this many rows.
const MOST_TITLES: usize = 100;

/// The chains of one file.
pub(super) struct Log {
    pub file: String,
    /// Every column, chosen or not.
    pub header: Vec<String>,
    pub names: Vec<String>,
    /// Row after row.
    pub chains: Vec<Vec<f64>>,
    /// How many saved warm-up draws were left out.
    pub warm_up: usize,
    /// Whether this looks like a log that starts with the chain, as those of BEAST and MrBayes do.
    pub has_burn_in: bool,
    pub warnings: Vec<String>,
}

type Chains = Vec<Vec<f64>>;

/// What each column of the file is for.
struct Columns {
    header: Vec<String>,
    chain: Option<usize>,
    /// The chosen parameters, then the columns that may be counters.
    read: Vec<usize>,
    counters: usize,
    /// Whether the header is 0, 1, 2, …, as pandas writes by default.
    is_numbered: bool,
}

/// Draws that a caller holds. As the value of a [`MemoryFile`], they stand for a file of draws.
#[derive(Clone, Debug)]
pub struct NamedDraws {
    /// One for each quantity.
    pub names: Vec<String>,
    /// The draws.
    pub draws: Draws,
}

impl Log {
    pub fn open(path: &Path, selection: &Selection) -> Result<Self> {
        let Some(NamedDraws { names: header, draws }) = MemoryFile::take_value(path) else {
            return Self::read(Input::open(path)?, selection);
        };
        let (file, width, mut chains) = (path.display().to_string(), draws.quantities(), draws.into_chains());
        if header.len() != width || header.iter().collect::<HashSet<_>>().len() != width {
            return Err(
                Error::new(format_args!("give each of the {width} quantities its own name")).in_file(file)
            );
        }
        let kept: Vec<usize> = (0..width).filter(|&k| selection.takes(&header[k])).collect();
        chains.iter_mut().for_each(|chain| rearrange(chain, width, &kept));
        let names = kept.iter().map(|&k| header[k].clone()).collect();
        Ok(Self { file, header, names, chains, warm_up: 0, has_burn_in: false, warnings: Vec::new() })
    }

    fn read(mut input: Input, selection: &Selection) -> Result<Self> {
        let saved = saved_warm_up(&String::from_utf8_lossy(input.peek()?));
        let mut sheet = Sheet::open(input)?;
        let (file, columns) = (sheet.name().to_owned(), Columns::find(&mut sheet, selection)?);
        let fail = |message: String| Err(Error::new(message).in_file(&file));
        let mut warnings = Vec::new();
        let (mut chains, early) = columns.rows(&mut sheet, &mut warnings)?;
        let (width, warm_up) = (columns.read.len(), early.unwrap_or_else(|| vec![saved; chains.len()]));
        for (chain, &warm_up) in chains.iter_mut().zip(&warm_up) {
            if chain.len() <= warm_up.saturating_mul(width) {
                return fail(format!("all draws are among the {warm_up} of the warm-up"));
            }
            drop_sums(chain, width);
            chain.drain(..warm_up * width);
        }
        if columns.is_numbered && chains.iter().flatten().all(|draw| draw.fract() == 0.0) {
            return fail(
                "the first row counts from 0, so it could be a header or a draw; name the columns".into(),
            );
        }
        let name = |k: usize| &columns.header[columns.read[k]];
        let mut is_counter = vec![false; width];
        for k in (0..width).filter(|&k| k >= width - columns.counters || name(k) == "X") {
            let [falls, ties, rises] = steps(&chains, width, k);
            let is_whole =
                chains.iter().flat_map(|chain| chain.iter().skip(k).step_by(width)).all(|x| x.fract() == 0.0);
            let mostly_rises = rises > 3 * (falls + ties);
            if name(k) == "X" {
                // R's name for row numbers is also a likely name for a parameter.
                is_counter[k] = is_whole && falls + ties == 0 && rises >= 20;
            } else if falls + ties == 0 || selection.exclude.iter().any(|wanted| stands_for(wanted, name(k)))
            {
                is_counter[k] = true;
            } else if is_whole && are_distinct(&chains, width, k) {
                return fail(format!(
                    "the counter in column {} is out of order; sort the rows by it",
                    columns.read[k] + 1
                ));
            } else if is_whole && (mostly_rises || (falls == 0 && rises >= 10)) {
                let counter = format!("the counter in column {}", columns.read[k] + 1);
                if falls > 0 || !mostly_rises {
                    return fail(format!(
                        "{counter} restarts or repeats; add a column 'chain' if these are several chains, or remove the rows that a resumed run wrote twice"
                    ));
                }
                warnings.push(format!("{file}: {counter} repeats, as in a resumed run; all rows were used"));
                is_counter[k] = true;
            }
        }
        let is_counter = |k: usize| is_counter[k];
        let has_burn_in = (0..width).any(|k| is_counter(k) && LOG_COUNTERS.contains(&&**name(k)));
        if let Some(k) = (0..width).find(|&k| name(k).is_empty() && !is_counter(k)) {
            return fail(format!(
                "column {} has no name and does not count the rows; name it",
                columns.read[k] + 1
            ));
        }
        let mut kept: Vec<usize> =
            (0..width).filter(|&k| !is_counter(k) && selection.takes(name(k))).collect();
        kept.sort_by_key(|&k| columns.read[k]);
        let names = kept.iter().map(|&k| name(k).clone()).collect();
        chains.iter_mut().for_each(|chain| rearrange(chain, width, &kept));
        let warm_up = warm_up.iter().sum();
        Ok(Self { file, header: columns.header, names, warm_up, chains, has_burn_in, warnings })
    }
}

/// How often column `k` falls, stays and rises from one row of a chain to the next.
fn steps(chains: &[Vec<f64>], width: usize, k: usize) -> [usize; 3] {
    let mut counts = [0; 3];
    for chain in chains {
        let column = chain.iter().skip(k).step_by(width);
        column
            .clone()
            .zip(column.skip(1))
            .for_each(|(a, b)| counts[usize::from(b >= a) + usize::from(b > a)] += 1);
    }
    counts
}

/// Whether no value of column `k` comes twice in a chain, as no whole-numbered parameter's would.
fn are_distinct(chains: &[Vec<f64>], width: usize, k: usize) -> bool {
    chains.iter().all(|chain| {
        let mut seen = HashSet::new();
        chain.len() >= 20 * width
            && chain.iter().skip(k).step_by(width).all(|value| seen.insert(value.to_bits()))
    })
}

/// Removes a last row that is a spreadsheet's sum of each column.
fn drop_sums(chain: &mut Vec<f64>, width: usize) {
    let (rows, last) = chain.split_at(chain.len().saturating_sub(width));
    let column = |k: usize| rows.iter().skip(k).step_by(width);
    let is_sum = |k: usize| (column(k).sum::<f64>() - last[k]).abs() <= 1e-5 * last[k].abs();
    if rows.len() >= 10 * width
        && (0..width).all(is_sum)
        && (0..width).any(|k| column(k).all(|&draw| draw != last[k]))
    {
        chain.truncate(rows.len());
    }
}

/// Keeps these columns of rows that are `width` wide, in this order.
pub(super) fn rearrange(rows: &mut Vec<f64>, width: usize, columns: &[usize]) {
    if !columns.iter().copied().eq(0..width) {
        *rows = rows.chunks_exact(width).flat_map(|row| columns.iter().map(|&k| row[k])).collect();
    }
}

impl Columns {
    /// Reads up to the first row of numbers. The row before it is the header.
    fn find(sheet: &mut Sheet, selection: &Selection) -> Result<Self> {
        let mut is_numbered = false;
        let mut header: Vec<String> = Vec::new();
        for _ in 0..MOST_TITLES {
            if sheet.next_row()?.is_none() {
                break;
            }
            let row = sheet.current();
            let is_missing = |cell: &str| {
                cell == "NA" || (!header.is_empty() && !cell.is_empty() && mendov_io::is_missing(cell))
            };
            let is_of_units = header.len() == row.len()
                && 2 * row.cells().filter(|cell| is_unit(cell)).count() > row.len() - 1;
            if is_of_units && !header.iter().any(|name| name.contains(' ')) {
                continue;
            }
            let numbers =
                row.cells().filter(|&cell| is_missing(cell) || parse_number(cell).is_some()).count();
            let is_under_header = numbers > 0 && header.len() == row.len() && row.len() > 1;
            if numbers < row.len()
                && !is_under_header
                && (header.len() + 1 != row.len() || numbers + 1 < row.len() || numbers < 2)
            {
                header = row.cells().map(str::to_owned).collect();
                continue;
            }
            if header.is_empty() {
                header = sheet.commented_header().unwrap_or_default();
            }
            if header.len() != row.len() && row.cells().enumerate().all(|(i, cell)| cell == i.to_string()) {
                (header, is_numbered) = (row.cells().map(str::to_owned).collect(), true);
                continue;
            }
            if header.is_empty() {
                header = (1..=row.len()).map(|column| format!("column{column}")).collect();
            } else if header.len() == 1 && row.len() == 2 && row.may_be_one_number() {
                return Err(row.error(
                    "this could be one number with a decimal comma, or two columns; write decimal points, or name both columns",
                ));
            } else if header.len() + 1 == row.len() {
                // R leaves the column of row names out of the header.
                header.insert(0, String::new());
            }
            return Self::new(header, row, is_numbered, selection)
                .map_err(|error| error.in_file(sheet.name()));
        }
        Err(Error::new("there are no draws: a header row and then rows of numbers were expected")
            .in_file(sheet.name()))
    }

    fn new(header: Vec<String>, first: &Row, is_numbered: bool, selection: &Selection) -> Result<Self> {
        let mut seen = std::collections::HashSet::new();
        if let Some(twice) = header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            return Err(Error::new(format_args!(
                "two columns are named '{}'; rename one",
                excerpt(twice.as_bytes())
            )));
        }
        let chain = CHAIN_NAMES
            .iter()
            .find_map(|known| header.iter().position(|name| known.eq_ignore_ascii_case(name)));
        // A parameter may have the name `run`.
        let chain =
            chain.filter(|&column| parse_number(first.cell(column)).is_none_or(|label| label.fract() == 0.0));
        let may_count = |&column: &usize| {
            header[column].is_empty()
                || header[column].starts_with("Unnamed: ")
                || COUNTER_NAMES.split(' ').any(|known| known.eq_ignore_ascii_case(&header[column]))
        };
        let (counters, mut read): (Vec<_>, Vec<_>) =
            (0..header.len()).filter(|&c| Some(c) != chain).partition(may_count);
        read.retain(|&column| selection.takes(&header[column]));
        read.extend(&counters);
        if read.is_empty() {
            return Err(Error::new(format_args!(
                "no column is left to diagnose; check the names of the parameters against {}",
                excerpt(header.join(", ").as_bytes())
            )));
        }
        Ok(Self { header, chain, read, counters: counters.len(), is_numbered })
    }

    /// Reads from the current row on. Gives the chains, and how many rows of each lie above the end of
    /// Stan's warm-up, if that is marked.
    fn rows(&self, sheet: &mut Sheet, warnings: &mut Vec<String>) -> Result<(Chains, Option<Vec<usize>>)> {
        let (mut chains, mut labels, mut draws) = (Chains::new(), HashMap::new(), Vec::new());
        let mut early = (adaptations(sheet) > 0).then(Vec::new);
        // Samplers end every line they finish; people often leave the last one open.
        let is_of_sampler =
            LOG_COUNTERS.contains(&&*self.header[0]) || self.header.iter().any(|name| name == "lp__");
        loop {
            let row = sheet.current();
            if !chains.is_empty() && is_summary(row.cell(0)) {
                let problem = row.error("this row sums up the draws, but more follow; remove it");
                while sheet.next_row()?.is_some_and(|row| is_summary(row.cell(0))) {}
                return if sheet.next_row()?.is_none() && is_summary(sheet.current().cell(0)) {
                    Ok((chains, early))
                } else {
                    Err(problem)
                };
            }
            let (found, wanted, is_unended) = (row.len(), self.header.len(), !row.is_ended);
            let is_whole = found == wanted || (found < wanted && self.covers(row));
            draws.clear();
            let outcome = if !is_whole {
                Err(row.error(format_args!("this row has {found} cells and the header has {wanted}")))
            } else if is_unended && is_of_sampler && !chains.is_empty() {
                Err(row.error("this row has no line end"))
            } else {
                self.append(row, &mut draws)
            };
            if let Err(fault) = outcome {
                if row.cells().eq(&self.header) {
                    return Err(row.error("the header comes again; give each run its own file"));
                }
                let may_be_cut = found <= wanted && (is_unended || !is_whole);
                if !may_be_cut || chains.is_empty() || sheet.next_row()?.is_some() {
                    return Err(fault);
                }
                warnings
                    .push(format!("{fault}; it was left out, as the last row of a run that has not ended"));
                break;
            } else if is_unended {
                warnings.push(
                    row.error("the last row has no line end; remove it if the run was cut short").to_string(),
                );
            }
            let label = self.chain.map_or("", |column| row.cell(column));
            let chain = labels.get(label).copied().unwrap_or_else(|| {
                labels.insert(label.to_owned(), chains.len());
                chains.push(Vec::new());
                chains.len() - 1
            });
            chains[chain].extend(&draws);
            let has_more = sheet.next_row()?.is_some();
            match (&early, adaptations(sheet)) {
                (_, 0) => {}
                (None, 1) => early = Some(chains.iter().map(|chain| chain.len() / self.read.len()).collect()),
                (Some(rows), _) if rows.is_empty() => {}
                _ => {
                    let problem = "this file holds several runs with their warm-up; give each its own file";
                    return Err(Error::new(problem).in_file(sheet.name()));
                }
            }
            if !has_more {
                break;
            }
        }
        Ok((chains, early))
    }

    /// Whether a short row only ends in empty cells that are not needed. Otherwise cells may have shifted.
    fn covers(&self, row: &Row) -> bool {
        row.written_len() >= self.header.len()
            && self.read.iter().chain(&self.chain).all(|&column| column < row.len())
    }

    fn append(&self, row: &Row, chain: &mut Vec<f64>) -> Result<()> {
        chain.reserve(self.read.len());
        for &column in &self.read {
            match parse_number(row.cell(column)) {
                Some(value) if value.is_finite() => chain.push(value),
                _ => {
                    let [name, cell] =
                        [&self.header[column], row.cell(column)].map(|text| excerpt(text.as_bytes()));
                    return Err(row.error(format_args!(
                        "the draw of '{name}' is '{cell}', which is no finite number; mend it, or pass --exclude '{name}'"
                    )));
                }
            }
        }
        Ok(())
    }
}
