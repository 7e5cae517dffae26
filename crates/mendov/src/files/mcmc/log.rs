//! One file of draws: Stan's CSV, a log of BEAST or MrBayes, or a plain table.

use std::collections::HashMap;

use mendov_io::{Error, Input, Result, Row, Sheet, excerpt, parse_number};

use super::Selection;

const CHAIN_NAMES: [&str; 4] = ["chain", ".chain", "chain__", "chain_id"];

/// A column of such a name, or of none, is no parameter if it rises from row to row.
const COUNTER_NAMES: &str =
    "state sample gen generation iteration iter draw step index .iteration .draw iter__ draw__";

/// The header is looked for within this many rows.
const MOST_TITLES: usize = 100;

/// The chains of one file.
pub(super) struct Log {
    pub file: String,
    pub names: Vec<String>,
    /// Row after row.
    pub chains: Vec<Vec<f64>>,
    /// How many saved warm-up draws were left out.
    pub warm_up: usize,
    /// Whether this looks like a log that starts with the chain, as those of BEAST and MrBayes do.
    pub has_burn_in: bool,
    pub warnings: Vec<String>,
}

/// What each column of the file is for.
struct Columns {
    header: Vec<String>,
    chain: Option<usize>,
    /// The chosen parameters, then the columns that may be counters.
    read: Vec<usize>,
    counters: usize,
}

impl Log {
    pub fn read(mut input: Input, selection: &Selection) -> Result<Self> {
        let warm_up = saved_warm_up(&String::from_utf8_lossy(input.peek()?));
        let mut sheet = Sheet::open(input)?;
        let (file, columns) = (sheet.name().to_owned(), Columns::find(&mut sheet, selection)?);
        let (mut chains, mut labels, mut warnings) = (Vec::<Vec<f64>>::new(), HashMap::new(), Vec::new());
        let mut row = sheet.current();
        loop {
            if row.len() == columns.header.len() || (row.len() < columns.header.len() && columns.covers(row))
            {
                let label = columns.chain.map_or("", |column| row.cell(column));
                let chain = labels.get(label).copied().unwrap_or_else(|| {
                    labels.insert(label.to_owned(), chains.len());
                    chains.push(Vec::new());
                    chains.len() - 1
                });
                columns.append(row, &mut chains[chain])?;
            } else {
                let (found, wanted) = (row.len(), columns.header.len());
                let fault = row.error(format_args!("this row has {found} cells and the header has {wanted}"));
                if found > wanted || chains.is_empty() || sheet.next_row()?.is_some() {
                    return Err(fault);
                }
                warnings
                    .push(format!("{fault}; it was left out, as the last row of a run that has not ended"));
            }
            let Some(next) = sheet.next_row()? else { break };
            row = next;
        }
        let width = columns.read.len();
        for chain in &mut chains {
            if chain.len() <= warm_up.saturating_mul(width) {
                return Err(Error::new(format_args!("all draws are among the {warm_up} of the warm-up"))
                    .in_file(file));
            }
            chain.drain(..warm_up * width);
        }
        let rises = |k: usize| {
            chains.iter().all(|chain| chain.iter().skip(k).step_by(width).is_sorted_by(|a, b| a < b))
        };
        let name = |k: usize| &columns.header[columns.read[k]];
        let is_counter = |k: usize| k >= width - columns.counters && rises(k);
        let has_burn_in =
            (0..width).any(|k| is_counter(k) && ["state", "Sample", "Gen"].contains(&&**name(k)));
        if let Some(k) = (0..width).find(|&k| name(k).is_empty() && !is_counter(k)) {
            let message = format_args!(
                "column {} has no name and does not count the rows; name it",
                columns.read[k] + 1
            );
            return Err(Error::new(message).in_file(file));
        }
        let mut kept: Vec<usize> =
            (0..width).filter(|&k| !is_counter(k) && selection.takes(name(k))).collect();
        kept.sort_by_key(|&k| columns.read[k]);
        let names = kept.iter().map(|&k| name(k).clone()).collect();
        chains.iter_mut().for_each(|chain| rearrange(chain, width, &kept));
        Ok(Self { file, names, warm_up: warm_up * chains.len(), chains, has_burn_in, warnings })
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
        let mut header: Vec<String> = Vec::new();
        for _ in 0..MOST_TITLES {
            let Some(row) = sheet.next_row()? else { break };
            let numbers = row.cells().filter(|&cell| cell == "NA" || parse_number(cell).is_some()).count();
            let is_under_header = numbers > 0 && header.len() == row.len() && row.len() > 1;
            if numbers < row.len()
                && !is_under_header
                && (header.len() + 1 != row.len() || numbers + 1 < row.len() || numbers < 2)
            {
                header = row.cells().map(str::to_owned).collect();
                continue;
            }
            if header.is_empty() {
                header = (1..=row.len()).map(|column| format!("column{column}")).collect();
            } else if header.len() + 1 == row.len() {
                // R leaves the column of row names out of the header.
                header.insert(0, String::new());
            }
            return Self::new(header, selection).map_err(|error| error.in_file(sheet.name()));
        }
        Err(Error::new("there are no draws: a header row and then rows of numbers were expected")
            .in_file(sheet.name()))
    }

    fn new(header: Vec<String>, selection: &Selection) -> Result<Self> {
        // Read as one column, `1,2` would pass for a number with a decimal comma.
        if matches!(&header[..], [only] if only.contains(',') && !only.contains(['[', '('])) {
            return Err(Error::new(
                "the header has commas that many rows lack; give every row all its cells",
            ));
        }
        let mut seen = std::collections::HashSet::new();
        if let Some(twice) = header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            return Err(Error::new(format_args!(
                "two columns are named '{}'; rename one",
                excerpt(twice.as_bytes())
            )));
        }
        let chain =
            header.iter().position(|name| CHAIN_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let may_count = |&column: &usize| {
            header[column].is_empty()
                || COUNTER_NAMES.split(' ').any(|known| known.eq_ignore_ascii_case(&header[column]))
        };
        let (counters, mut read): (Vec<_>, Vec<_>) =
            (0..header.len()).filter(|&c| Some(c) != chain).partition(may_count);
        read.retain(|&column| selection.takes(&header[column]));
        read.extend(&counters);
        if read.is_empty() {
            return Err(Error::new("no column is left to diagnose; check the names of the parameters"));
        }
        Ok(Self { header, chain, read, counters: counters.len() })
    }

    /// Whether a short row still has every cell that is needed.
    fn covers(&self, row: &Row) -> bool {
        self.read.iter().chain(&self.chain).all(|&column| column < row.len())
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

/// The rows of warm-up, by the settings that CmdStan and RStan write as comments at the top.
fn saved_warm_up(head: &str) -> usize {
    let setting = |names: &[&str]| {
        head.split(['\n', '\r']).find_map(|line| {
            let (name, value) = line.trim_start_matches([' ', '"']).strip_prefix('#')?.split_once('=')?;
            let word = value.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            names.contains(&name.trim()).then(|| word.to_lowercase())
        })
    };
    let count = |names: &[&str]| setting(names).and_then(|value| value.parse::<usize>().ok());
    let is_saved = setting(&["save_warmup"]).is_some_and(|value| value == "1" || value == "true");
    // CmdStan's sampler for fixed parameters has no warm-up, whatever the settings say.
    if !is_saved || setting(&["algorithm"]).is_some_and(|name| name == "fixed_param") {
        return 0;
    }
    count(&["num_warmup", "warmup"]).unwrap_or(0).div_ceil(count(&["thin"]).unwrap_or(1).max(1))
}
