//! A chain fitted by counting.

use std::fmt;

use mendov_chain::{Counts, OrderScore, Predictor, wilson_interval};
use mendov_io::{Error, Result, Row, Sink, Text, excerpt};
use mendov_seq::{Alphabet, SequenceReader, Sequences};

use crate::options::{self, Argument, Kind, Options as _, Value};
use crate::verbs::{Report, Source, counted};

/// How to fit.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// How many earlier letters each letter depends on, or auto to choose by BIC
    #[option(default = "1", value = "K|auto")]
    pub order: Order,
    /// The highest order that auto tries; by default 7 for DNA, and less for more letters
    #[option(value = "K")]
    pub max_order: Option<usize>,
    /// Add this to the count of every transition
    #[option(default = 0.0, range = 0..)]
    pub pseudocount: f64,
    /// The states: dna, protein, letters such as HT, or words such as sun,rain; by default the input tells
    pub alphabet: Option<Alphabet>,
}

/// How many earlier letters each letter depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// Exactly so many.
    Fixed(usize),
    /// The order with the lowest BIC.
    Auto,
}

impl Argument for Order {
    fn kind() -> Kind {
        Kind::Other("order")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Text(text) if text.eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => usize::parse(value).map(Self::Fixed).map_err(|_| "give a whole number, or auto".into()),
        }
    }
}

/// One transition.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Interval {
    /// The letters before it.
    pub context: Text,
    /// The letter that follows them.
    pub next: Text,
    /// How often it did.
    pub count: u64,
    /// The fitted probability.
    pub probability: f64,
    /// The start of Wilson's 95% interval.
    pub lower: f64,
    /// Its end.
    pub upper: f64,
}

/// The fitted chain.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The chain itself.
    #[row(skip)]
    pub predictor: Predictor,
    /// Its order.
    pub order: usize,
    /// The transitions that were counted.
    pub transitions: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alphabet = self.predictor.alphabet();
        let symbols = excerpt(alphabet.symbols().join(", ").as_bytes());
        let states = format!("{} ({symbols})", counted(alphabet.len(), "state"));
        let (over, transitions) =
            (alphabet.name().unwrap_or(&states), counted(self.transitions, "transition"));
        write!(f, "fitted order {} over {over} to {transitions}", self.order)
    }
}

/// Fits the chain, and gives each transition's interval and each order's BIC.
pub fn run(
    source: &Source,
    options: &Options,
    intervals: &mut Sink<Interval>,
    orders: &mut Sink<OrderScore>,
) -> Result<Report<Summary>> {
    options.check()?;
    let mut reader = source.open_states(options.alphabet.as_ref())?;
    let letters = reader.alphabet().len();
    let highest = match options.order {
        Order::Fixed(order) => order,
        Order::Auto => options.max_order.unwrap_or_else(|| usual_max_order(letters)),
    };
    let (mut counts, mut order) = (count(source, &mut reader, highest)?, highest);
    if options.order == Order::Auto || orders.is_wanted() {
        let scores = counts.compare_orders();
        if options.order == Order::Auto {
            order = scores.iter().min_by(|a, b| a.bic.total_cmp(&b.bic)).map_or(0, |best| best.order);
        }
        orders.extend(scores)?;
    }
    let (predictor, counts) = (counts.fit(order, options.pseudocount)?, counts.table(order));
    if intervals.is_wanted() {
        write_intervals(&predictor, &counts, intervals)?;
    }
    let warning = unseen_contexts(&predictor, &counts).filter(|_| options.pseudocount == 0.0);
    let transitions = counts.iter().sum::<u64>() as usize;
    let mut report = Report::of(Summary { predictor, order, transitions }, &reader);
    report.warnings.extend(warning);
    Ok(report)
}

/// The highest order with at most 65,536 words, but from 1 to 7.
fn usual_max_order(letters: usize) -> usize {
    ((1_usize << 16).ilog(letters.max(2)) as usize).saturating_sub(1).clamp(1, 7)
}

fn count(source: &Source, reader: &mut SequenceReader, order: usize) -> Result<Counts> {
    let alphabet = reader.alphabet().clone();
    let mut counts = Counts::new(&alphabet, order)?;
    // The copies of the counts, and the fitted matrix.
    let bytes = 32.0 * (alphabet.len() as f64).powi(order as i32 + 1);
    mendov_runtime::check_memory(bytes, &format!("order {order}"))
        .map_err(|why| Error::new(format_args!("{why}; lower the order")))?;
    if alphabet.is_dna() && source.region.is_none() {
        reader.for_each_packed(|_, dna| {
            counts.add_packed(dna);
            Ok(())
        })?;
    } else {
        let mut batch = Sequences::new(&alphabet);
        while reader.read_batch(&mut batch, 1 << 22)? {
            batch.iter().for_each(|sequence| counts.add(sequence));
        }
    }
    if counts.table(order).iter().all(|&count| count == 0) {
        let message = format!(
            "nothing to count: no sequence has {} in a row; lower the order, or list the states with `alphabet`",
            counted(order + 1, "known letter")
        );
        return Err(Error::new(message).in_file(source.name(reader)));
    }
    Ok(counts)
}

fn unseen_contexts(predictor: &Predictor, counts: &[u64]) -> Option<String> {
    let rows = counts.chunks(predictor.alphabet().len()).enumerate();
    let mut unseen = rows.filter(|(_, row)| row.iter().all(|&count| count == 0));
    let name = predictor.context_name(unseen.next()?.0);
    let number = counted(unseen.count() + 1, "context");
    Some(format!(
        "nothing was seen after {number} (the first is '{name}'); such a row has equal probabilities"
    ))
}

fn write_intervals(predictor: &Predictor, counts: &[u64], rows: &mut Sink<Interval>) -> Result<()> {
    let symbols = predictor.alphabet().symbols();
    for (context, row) in counts.chunks(symbols.len()).enumerate() {
        let (name, total) = (Text::from(predictor.context_name(context)), row.iter().sum());
        rows.extend(row.iter().enumerate().map(|(letter, &count)| {
            let [lower, upper] = wilson_interval(count, total);
            let probability = predictor.matrix().get(context, letter);
            Interval {
                context: name.clone(),
                next: (&symbols[letter]).into(),
                count,
                probability,
                lower,
                upper,
            }
        }))?;
    }
    Ok(())
}
