//! A chain fitted by counting.

use std::path::PathBuf;

use mendov_chain::{Counts, Predictor, wilson_interval};
use mendov_io::{Error, Output, Result, excerpt};
use mendov_seq::{Alphabet, SequenceReader, Sequences};

use super::write_matrix;
use crate::files::table::Table;
use crate::files::{Destination, Report, Source, counted};

/// How many earlier letters each letter depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// Exactly so many.
    Fixed(usize),
    /// The order with the lowest BIC, up to this one or to what the alphabet's size suggests.
    ByBic(Option<usize>),
}

/// A run of `mendov chain fit`.
#[derive(Clone, Debug)]
pub struct Fit {
    /// Sequences or lists of states.
    pub source: Source,
    /// None takes it from the content.
    pub alphabet: Option<Alphabet>,
    /// The order.
    pub order: Order,
    /// Added to every count.
    pub pseudocount: f64,
    /// The chain file.
    pub output: PathBuf,
    /// The table `context next count probability lower upper`.
    pub intervals: Option<PathBuf>,
    /// The table `order parameters log_likelihood bic`.
    pub orders: Option<PathBuf>,
}

impl Fit {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let paths: Vec<_> =
            self.intervals.iter().chain(&self.orders).chain([&self.output]).map(PathBuf::as_path).collect();
        mendov_io::check_paths(&self.source.paths().collect::<Vec<_>>(), &paths)?;
        let open = |path: &PathBuf| Destination::file(path).table(&[]);
        let (mut table, mut intervals, mut orders) = (
            open(&self.output)?,
            self.intervals.as_ref().map(open).transpose()?,
            self.orders.as_ref().map(open).transpose()?,
        );
        let mut reader = self.source.open_states(self.alphabet.as_ref())?;
        let alphabet = reader.alphabet().clone();
        let highest = match self.order {
            Order::Fixed(order) | Order::ByBic(Some(order)) => order,
            Order::ByBic(None) => {
                ((1_usize << 16).ilog(alphabet.len().max(2)) as usize).saturating_sub(1).clamp(1, 7)
            }
        };
        let mut counts = self.count(&alphabet, highest, &mut reader)?;
        if counts.table(highest).iter().all(|&count| count == 0) {
            let message = format!(
                "nothing to count: no sequence has {} in a row; lower the order, or list the states with --alphabet",
                counted(highest + 1, "known letter")
            );
            return Err(Error::new(message).in_file(self.source.name(&reader)));
        }
        let scores = if orders.is_some() || self.order != Order::Fixed(highest) {
            counts.compare_orders()
        } else {
            Vec::new()
        };
        let order = match self.order {
            Order::Fixed(order) => order,
            Order::ByBic(_) => {
                (0..=highest).min_by(|&a, &b| scores[a].bic.total_cmp(&scores[b].bic)).unwrap_or(0)
            }
        };
        let (predictor, counts) = (counts.fit(order, self.pseudocount)?, counts.table(order));
        write_matrix(
            &mut table,
            predictor.matrix(),
            |context| predictor.context_name(context),
            alphabet.symbols(),
        )?;
        intervals.iter_mut().try_for_each(|table| write_intervals(table, &predictor, &counts))?;
        if let Some(table) = &mut orders {
            table.header(["order", "parameters", "log_likelihood", "bic"])?;
            (0..).zip(scores).try_for_each(|(order, score)| {
                table.row([order.to_string()], [score.parameters as f64, score.log_likelihood, score.bic])
            })?;
        }
        Output::commit_all([table].into_iter().chain(intervals).chain(orders).map(|table| table.output))?;
        Ok(self.report(&predictor, &counts, &reader))
    }

    fn count(&self, alphabet: &Alphabet, order: usize, reader: &mut SequenceReader) -> Result<Counts> {
        let mut counts = Counts::new(alphabet, order)?;
        // The copies of the counts, and the fitted matrix.
        let bytes = 32.0 * (alphabet.len() as f64).powi(order as i32 + 1);
        mendov_runtime::check_memory(bytes, &format!("order {order}"))
            .map_err(|why| Error::new(format_args!("{why}; lower the order")))?;
        if alphabet.is_dna() && self.source.region.is_none() {
            reader.for_each_packed(|_, dna| {
                counts.add_packed(dna);
                Ok(())
            })?;
        } else {
            let mut batch = Sequences::new(alphabet);
            while reader.read_batch(&mut batch, 1 << 22)? {
                batch.iter().for_each(|sequence| counts.add(sequence));
            }
        }
        Ok(counts)
    }

    fn report(&self, predictor: &Predictor, counts: &[u64], reader: &SequenceReader) -> Report {
        let alphabet = predictor.alphabet();
        let over = alphabet.name().map_or_else(
            || {
                format!(
                    "{} ({})",
                    counted(alphabet.len(), "state"),
                    excerpt(alphabet.symbols().join(", ").as_bytes())
                )
            },
            String::from,
        );
        let transitions = counted(counts.iter().sum::<u64>() as usize, "transition");
        let mut report =
            Report::of(format!("fitted order {} over {over} to {transitions}", predictor.order()), reader);
        let mut unseen =
            counts.chunks(alphabet.len()).enumerate().filter(|row| row.1.iter().all(|&count| count == 0));
        if let Some((context, _)) = unseen.next().filter(|_| self.pseudocount == 0.0) {
            let (number, name) = (counted(unseen.count() + 1, "context"), predictor.context_name(context));
            report.warnings.push(format!(
                "nothing was seen after {number} (the first is '{name}'); such a row has equal probabilities"
            ));
        }
        report
    }
}

fn write_intervals(table: &mut Table, predictor: &Predictor, counts: &[u64]) -> Result<()> {
    table.header(["context", "next", "count", "probability", "lower", "upper"])?;
    for (context, row) in counts.chunks(predictor.alphabet().len()).enumerate() {
        let (name, total) = (predictor.context_name(context), row.iter().sum());
        for (letter, (symbol, &count)) in predictor.alphabet().symbols().iter().zip(row).enumerate() {
            let [lower, upper] = wilson_interval(count, total);
            table.row(
                [&name, symbol],
                [count as f64, predictor.matrix().get(context, letter), lower, upper],
            )?;
        }
    }
    Ok(())
}
