//! `mendov chain`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use mendov::Result;
use mendov::files::chain::{self, Order};
use mendov::files::{Destination, Report};
use mendov::seq::Alphabet;

use crate::common::{Common, Sequences, non_negative, number, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// Fit a chain of any order to sequences or lists of states
    #[command(after_help = "Example:\n  mendov chain fit genome.fa --order 5 -o background.tsv")]
    Fit(Fit),
    /// Log-likelihoods, and the log-odds of competing chains
    #[command(after_help = "Example:\n  mendov chain score -m plus.tsv -m minus.tsv --seq CGCG")]
    Score {
        /// A chain file; give several to compare them
        #[arg(short, long = "model", value_name = "CHAIN", required = true)]
        models: Vec<PathBuf>,
        #[command(flatten)]
        sequences: Sequences,
        /// The chains' prior weights [default: equal]
        #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = number)]
        prior: Vec<f64>,
    },
    /// Draw sequences from a chain
    #[command(after_help = "Example:\n  mendov chain sample weather.csv --length 30 --start sun")]
    Sample(Sample),
    /// The matrix or the distribution after k steps
    #[command(after_help = "Example:\n  mendov chain step weather.csv --steps 7 --start sun")]
    Step {
        /// Chain files; several take turns, as a chain that changes with time
        #[arg(value_name = "CHAIN", required = true)]
        chains: Vec<PathBuf>,
        /// A number, or inf for the long run
        #[arg(long, value_name = "K", value_parser = |text: &str| number_or("inf", text))]
        steps: NumberOr,
        /// A state, uniform, NAME=P,… or a probability for each state; without it, the matrix
        #[arg(long, allow_hyphen_values = true)]
        start: Option<String>,
    },
    /// Classes, periods, equilibrium, reversibility and mixing, as a short report
    #[command(
        alias = "analyse",
        after_help = "Example:\n  mendov chain analyze weather.csv --plot states.svg"
    )]
    Analyze {
        #[command(flatten)]
        file: File,
        /// Write JSON, as -o FILE.json does
        #[arg(long)]
        json: bool,
        /// Draw the states, coloured by class
        #[arg(long, value_name = "FILE")]
        plot: Option<PathBuf>,
    },
    /// The stationary distribution of each recurrent class
    #[command(after_help = "Example:\n  mendov chain stationary weather.csv")]
    Stationary(File),
    /// Where each transient state ends up, and how soon
    #[command(after_help = "Example:\n  mendov chain absorb ruin.tsv")]
    Absorb(File),
    /// The chance and time of first reaching some states
    #[command(after_help = "Example:\n  mendov chain passage weather.csv --to rain")]
    Passage {
        #[command(flatten)]
        file: File,
        /// The target states
        #[arg(
            long,
            value_name = "STATE,…",
            value_delimiter = ',',
            required = true,
            allow_hyphen_values = true
        )]
        to: Vec<String>,
    },
}

#[derive(Args)]
pub struct File {
    /// A CSV or TSV matrix, an edge list headed `from to probability`, or Matrix Market
    chain: PathBuf,
}

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    sequences: Sequences,
    /// How many earlier letters each depends on, or auto to choose by BIC
    #[arg(long, value_name = "K|auto", default_value = "1", value_parser = |text: &str| number_or("auto", text))]
    order: NumberOr,
    /// The highest order that auto tries [default: 7 for DNA, less for more letters]
    #[arg(long, value_name = "K", value_parser = whole::<usize>(..))]
    max_order: Option<usize>,
    /// Added to every count
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = non_negative, allow_negative_numbers = true)]
    pseudocount: f64,
    /// dna, protein, characters as in HT, or words as in sun,rain [default: from the input]
    #[arg(long, value_parser = Alphabet::parse)]
    alphabet: Option<Alphabet>,
    /// Also write each transition's count and 95% interval
    #[arg(long, value_name = "FILE")]
    intervals: Option<PathBuf>,
    /// Also write each order's log-likelihood and BIC
    #[arg(long, value_name = "FILE")]
    orders: Option<PathBuf>,
}

#[derive(Args)]
pub struct Sample {
    /// The chain file
    #[arg(required_unless_present = "model")]
    chain: Option<PathBuf>,
    /// The same, as for `chain score`
    #[arg(short, long, value_name = "CHAIN", conflicts_with = "chain")]
    model: Option<PathBuf>,
    /// States in each sequence, the start included
    #[arg(long, value_name = "N", value_parser = whole::<u64>(..=100_000_000_000))]
    length: u64,
    /// How many sequences
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole::<u32>(1..))]
    count: u32,
    /// A state, uniform, NAME=P,… or a probability for each state [default: stationary]
    #[arg(long, allow_hyphen_values = true)]
    start: Option<String>,
}

/// None stands for the flag's special word.
#[derive(Clone)]
pub struct NumberOr(Option<u64>);

fn number_or(word: &str, text: &str) -> Result<NumberOr, String> {
    match whole(..)(text).ok() {
        None if !text.eq_ignore_ascii_case(word) => Err(format!("give a whole number, or {word}")),
        number => Ok(NumberOr(number)),
    }
}

impl Verb {
    pub fn run(self, common: &Common) -> Result<Report> {
        let output = common.output.clone();
        match self {
            Self::Fit(Fit { sequences, order, max_order, pseudocount, alphabet, intervals, orders }) => {
                let order = order.0.map_or(Order::ByBic(max_order), |order| Order::Fixed(order as usize));
                chain::Fit {
                    source: sequences.source(common),
                    alphabet,
                    order,
                    pseudocount,
                    output,
                    intervals,
                    orders,
                }
                .run()
            }
            Self::Score { models, sequences, prior } => {
                chain::score(&models, &prior, &sequences.source(common), &output)
            }
            Self::Sample(Sample { chain, model, length, count, start }) => chain::Sample {
                chain: chain.or(model).unwrap_or_default(),
                start,
                length: length as usize,
                count: count as usize,
                seed: common.seed,
                output,
            }
            .run(),
            Self::Step { chains, steps, start } => chain::step(&chains, steps.0, start.as_deref(), &output),
            Self::Analyze { file, json, plot } => {
                chain::analyze(&file.chain, json, &Destination { output, plot })
            }
            Self::Stationary(file) => chain::stationary(&file.chain, &output),
            Self::Absorb(file) => chain::absorb(&file.chain, &output),
            Self::Passage { file, to } => chain::passage(&file.chain, &to, &output),
        }
    }
}
