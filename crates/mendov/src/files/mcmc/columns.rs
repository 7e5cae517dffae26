//! The header of a table of draws, and the rows below it.

use std::collections::HashMap;

use mendov_io::{Error, Result, Row, Sheet, excerpt, is_among, is_summary, is_unit, parse_number};

use super::Selection;
use super::warm_up::adaptations;

const CHAIN_NAMES: &str = "chain .chain chain__ chain_id chain_no chain_number";

/// These name chains too, or else parameters.
const UNSURE_CHAIN_NAMES: &str = "run walker";

/// A column of such a name, or of none, is no parameter if it rises from row to row.
const COUNTER_NAMES: &str =
    "state sample gen generation cycle iteration iter draw step index .iteration .draw iter__ draw__";

/// The counters of BEAST, MrBayes and PhyloBayes.
pub(super) const LOG_COUNTERS: [&str; 4] = ["state", "Sample", "Gen", "cycle"];

/// The header is looked for within this many rows.
const MOST_TITLES: usize = 100;

type Chains = Vec<Vec<f64>>;

/// What each column of the file is for.
pub(super) struct Columns {
    pub header: Vec<String>,
    chain: Option<usize>,
    /// The chosen parameters, then the columns that may be counters.
    pub read: Vec<usize>,
    pub counters: usize,
    /// Whether the header is 0, 1, 2, …, as pandas writes by default.
    pub is_numbered: bool,
}

/// Passes rows such as `Total` and `Mean`, each of which may come once, at the end.
fn pass_summaries(sheet: &mut Sheet) -> Result<()> {
    let problem =
        sheet.current().error("this row seems to sum up the draws, but more follow; remove or rename it");
    let mut names = vec![sheet.current().cell(0).to_owned()];
    while let Some(row) = sheet.next_row()? {
        if !is_summary(row.cell(0)) || names.iter().any(|name| name == row.cell(0)) {
            return Err(problem);
        }
        names.push(row.cell(0).to_owned());
    }
    Ok(())
}

impl Columns {
    /// Reads up to the first row of numbers. The row before it is the header.
    pub fn find(sheet: &mut Sheet, selection: &Selection) -> Result<Self> {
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
            if header.len() == row.len() && row.cells().all(|cell| is_unit(cell) || ["", "-"].contains(&cell))
            {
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
        let is_label = |&column: &usize| {
            parse_number(first.cell(column)).is_none_or(|label| label.fract() == 0.0)
                && !selection.exclude.iter().chain(&selection.only).any(|name| *name == header[column])
        };
        let place = |names| header.iter().position(|name| is_among(name, names));
        let chain = place(CHAIN_NAMES).or_else(|| place(UNSURE_CHAIN_NAMES).filter(is_label));
        let may_count = |&column: &usize| {
            header[column].is_empty()
                || header[column].starts_with("Unnamed: ")
                || is_among(&header[column], COUNTER_NAMES)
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
    pub fn rows(
        &self,
        sheet: &mut Sheet,
        warnings: &mut Vec<String>,
    ) -> Result<(Chains, Option<Vec<usize>>)> {
        let (mut chains, mut labels, mut draws) = (Chains::new(), HashMap::new(), Vec::new());
        let mut early = (adaptations(sheet) > 0).then(Vec::new);
        // Where the first column holds words, `mean` or `all` may be one of them.
        let is_numbered = parse_number(sheet.current().cell(0)).is_some();
        // Samplers end every line they finish; people often leave the last one open.
        let is_of_sampler =
            LOG_COUNTERS.contains(&&*self.header[0]) || self.header.iter().any(|name| name == "lp__");
        loop {
            let row = sheet.current();
            if is_numbered && is_summary(row.cell(0)) {
                pass_summaries(sheet)?;
                break;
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
        if let Some(name) =
            self.chain.map(|column| &self.header[column]).filter(|name| is_among(name, UNSURE_CHAIN_NAMES))
            && chains.iter().any(|chain| chain.len() != chains[0].len() || chain.len() < 4 * self.read.len())
        {
            return Err(Error::new(format_args!(
                "'{name}' could name the chains or be a parameter; head it 'chain' if it names them, and otherwise rename it"
            )).in_file(sheet.name()));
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
