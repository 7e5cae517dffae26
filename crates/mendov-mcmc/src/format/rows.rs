//! The rows below the header, sorted into chains.

use std::collections::HashMap;

use mendov_io::table::{Missing, Reader, Row, as_code, is_summary, is_total, times};
use mendov_io::{Error, Result, excerpt, parse_number};

use super::counter::is_counter;
use super::{Layout, Log, stan};

/// A table's chains so far. They hold the columns of [`Layout::read`].
struct Rows<'a> {
    layout: &'a Layout,
    missing: &'a Missing,
    log: Log,
    /// Each chain's number, by its label.
    labels: HashMap<String, usize>,
    /// For each chain, the cells of the column that orders it.
    times: Vec<Vec<String>>,
    /// Which columns have held a word.
    has_words: Vec<bool>,
    draw: Vec<f64>,
}

pub(super) fn read(mut table: Reader, layout: &Layout, missing: &Missing) -> Result<Log> {
    let mut log = Log::new(table.name(), layout.names()?, Vec::new());
    (log.headings, log.program) = (layout.header.names.clone(), layout.program);
    if log.names.is_empty() {
        return Ok(log);
    }
    let has_words = vec![false; log.names.len()];
    let (labels, times, draw) = Default::default();
    let mut rows = Rows { layout, missing, log, labels, times, has_words, draw };
    let warm_up = rows.read_all(&mut table)?;
    rows.check_labels()?;
    for (chain, &early) in warm_up.iter().enumerate() {
        rows.put_in_order(chain, early)?;
    }
    rows.into_parameters()
}

/// A cell's number, unless that is the declared code for no value.
#[inline]
pub(super) fn parse_draw(cell: &str, missing: &Missing) -> Option<f64> {
    parse_number(cell).filter(|_| *missing == Missing::Usual || !missing.matches(cell))
}

impl Rows<'_> {
    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).in_file(&self.log.file)
    }

    fn lengths(&self) -> Vec<usize> {
        self.log.chains.iter().map(|chain| chain.len() / self.log.names.len()).collect()
    }

    /// Returns how many of each chain's rows are Stan's warm-up.
    fn read_all(&mut self, table: &mut Reader) -> Result<Vec<usize>> {
        let mut has_row = table.next_row()?.is_some();
        let announced = stan::early_rows(table, &self.log.headings);
        let (mut marked, mut faults) = (None, Vec::new());
        loop {
            match (stan::adaptations(table), &marked) {
                (0, _) => {}
                (1, None) => marked = Some(self.lengths()),
                // The warm-up was not saved, so several runs do no harm.
                (_, Some(lengths)) if lengths.is_empty() => {}
                _ => {
                    return Err(
                        self.error("this file holds several runs with their warm-up; give each its own file")
                    );
                }
            }
            if !has_row || self.is_at_summary(table)? {
                break;
            }
            let (row, is_last) = (table.current(), table.upcoming().next().is_none());
            let may_be_cut = is_last && (!row.is_ended || row.written_len() < self.log.headings.len());
            match self.parse(row) {
                Ok(()) => self.push(row)?,
                Err(fault) if may_be_cut || self.layout.program.is_some() => faults.push(fault),
                Err(fault) => return Err(fault),
            }
            has_row = table.next_row()?.is_some();
        }
        self.report(faults)?;
        let mut warm_up = marked.unwrap_or_else(|| vec![announced; self.log.chains.len()]);
        warm_up.resize(self.log.chains.len(), 0);
        Ok(warm_up)
    }

    /// Warns of the rows that were left out, unless they outnumber the draws.
    fn report(&mut self, faults: Vec<Error>) -> Result<()> {
        let (count, kept) = (faults.len(), self.lengths().iter().sum());
        match faults.into_iter().next() {
            Some(fault) if count > kept => return Err(fault),
            Some(fault) if count == 1 => self.log.warnings.push(format!("{fault}; it was left out")),
            Some(fault) => self.log.warnings.push(format!("{fault}; {count} such rows were left out")),
            None if kept == 0 => return Err(self.error("there are no draws")),
            None => {}
        }
        Ok(())
    }

    /// Whether only a spreadsheet's sums and means are left.
    fn is_at_summary(&self, table: &Reader) -> Result<bool> {
        let row = table.current();
        let above = |place: usize| {
            let k = self.layout.read.iter().position(|column| column.place == place && !column.may_count);
            k.map_or(Vec::new(), |k| self.log.traces(k).flatten().collect())
        };
        let is_at_end = table.is_near_end() && table.upcoming().all(|row| is_summary(row.cell(0)));
        let is_of_chain = || self.layout.chain == Some(0) && self.labels.contains_key(row.cell(0));
        if is_at_end && !is_of_chain() && row.sums_up(above) {
            Ok(true)
        } else if is_total(row.cell(0)) {
            Err(row.error("this row is a total, but more rows follow; remove it, or rename it"))
        } else {
            Ok(false)
        }
    }

    /// Fills `draw` from a row.
    fn parse(&mut self, row: &Row) -> Result<()> {
        let layout = self.layout;
        if !layout.fits(row) {
            let (found, wanted) = (row.len(), layout.header.names.len());
            return Err(row.error(format_args!("this row has {found} cells and the header has {wanted}")));
        }
        self.draw.clear();
        for (column, has_words) in layout.read.iter().zip(&mut self.has_words) {
            let cell = layout.cell(row, column.place);
            let value = parse_draw(cell, self.missing);
            if value.is_none() && !self.missing.matches(cell) {
                if layout.program.is_none() {
                    return Err(row.error(format_args!(
                        "'{}' holds '{}', which is no number; pass `id_column` if it names the chains, \
                         `missing` if it stands for no value, or `exclude`",
                        layout.header.name(column.place),
                        excerpt(cell.as_bytes())
                    )));
                }
                *has_words = true;
            }
            self.draw.push(value.unwrap_or(f64::NAN));
        }
        if !row.is_ended && !self.log.chains.is_empty() {
            // Samplers end every line they finish; people often leave the last one open.
            if layout.program.is_some() || row.len() < layout.header.names.len() {
                return Err(row.error("the last row has no line end"));
            }
            let doubt = row.error("the last row has no line end; remove it if the run was cut short");
            self.log.warnings.push(doubt.to_string());
        }
        Ok(())
    }

    /// Adds `draw` to the row's chain.
    fn push(&mut self, row: &Row) -> Result<()> {
        let label = self.layout.chain.map_or("", |place| as_code(row.cell(place)));
        let chain = match self.labels.get(label) {
            Some(&chain) => chain,
            None if self.layout.chain.is_some() && self.missing.matches(label) => {
                return Err(row.error("this row names no chain; fill that in, or remove the row"));
            }
            None => {
                self.labels.insert(label.to_owned(), self.times.len());
                self.log.chains.push(Vec::new());
                self.times.push(Vec::new());
                self.times.len() - 1
            }
        };
        self.log.chains[chain].extend(&self.draw);
        self.times[chain].extend(self.layout.time.map(|place| row.cell(place).to_owned()));
        Ok(())
    }

    /// Refuses headings that the rows show to have two readings.
    fn check_labels(&self) -> Result<()> {
        let (layout, lengths) = (self.layout, self.lengths());
        if layout.is_numbered && self.log.chains.iter().flatten().all(|draw| draw.fract() == 0.0) {
            return Err(
                self.error("the first row counts up, so it could be a header or a draw; name the columns")
            );
        }
        let are_equal = lengths.iter().all(|&length| length == lengths[0] && length >= 4);
        match layout.chain {
            Some(place) if layout.is_chain_unsure && !are_equal => Err(self.error(format_args!(
                "'{}' could name the chains or be a parameter; give it to `id_column`, `parameters` or `exclude`",
                layout.header.name(place)
            ))),
            _ => Ok(()),
        }
    }

    /// Leaves out a chain's `early` rows, and sorts the others by any declared time.
    fn put_in_order(&mut self, chain: usize, early: usize) -> Result<()> {
        let width = self.log.names.len();
        if self.log.chains[chain].len() / width <= early {
            return Err(self.error(format_args!("all draws are among the {early} of the warm-up")));
        }
        self.log.chains[chain].drain(..early * width);
        self.log.warm_up += early;
        let Some(name) = self.layout.time.map(|place| self.layout.header.name(place)) else { return Ok(()) };
        let cells: Vec<&str> = self.times[chain][early..].iter().map(String::as_str).collect();
        let times = times(&cells)
            .map_err(|_| self.error(format_args!("'{name}' gives no order; fill it with numbers")))?;
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        if !order.is_sorted_by(|&a, &b| times[a] < times[b]) {
            return Err(
                self.error(format_args!("'{name}' repeats within a chain; name the chains with `id_column`"))
            );
        }
        let draws = &mut self.log.chains[chain];
        *draws = order.iter().flat_map(|&row| &draws[row * width..][..width]).copied().collect();
        Ok(())
    }

    /// The log without its counters and its columns of words.
    fn into_parameters(mut self) -> Result<Log> {
        let mut parameters = Vec::new();
        for (k, column) in self.layout.read.iter().enumerate() {
            if self.has_words[k] && self.log.traces(k).flatten().all(f64::is_nan) {
                let name = self.layout.header.name(column.place);
                self.log.warnings.push(format!("{}: '{name}' holds words, and was left out", self.log.file));
            } else if !(column.may_count && is_counter(&mut self.log, k)?) && column.is_chosen {
                parameters.push(k);
            }
        }
        self.log.keep(&parameters);
        Ok(self.log)
    }
}
