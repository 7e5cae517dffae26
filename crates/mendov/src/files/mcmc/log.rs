//! One file of draws: Stan's CSV, a log of BEAST or MrBayes, or a plain table.

use std::collections::HashSet;
use std::path::Path;

use mendov_io::{Error, Input, MemoryFile, Result, Sheet};
use mendov_mcmc::Draws;

use super::Selection;
use super::columns::{Columns, LOG_COUNTERS};
use super::samples::stands_for;
use super::warm_up::saved_warm_up;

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
