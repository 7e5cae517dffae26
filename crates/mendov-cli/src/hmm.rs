//! `mendov hmm`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use mendov::files::Report;
use mendov::files::hmm::{self, Decoding, Known, Labels, Wanted};
use mendov::hmm::{Graph, Model, Shape};
use mendov::seq::Alphabet;
use mendov::{Error, Result};

use crate::common::{Common, Sequences, digits, number, whole};
use crate::train::Train;

#[derive(Subcommand)]
pub enum Verb {
    /// Write a model file: a preset, or seeded starting values to train
    #[command(
        after_help = "Examples:\n  mendov hmm new --preset promoter -o m.toml\n  mendov hmm new --states fair,loaded --alphabet 123456"
    )]
    New(New),
    /// Each state's mean stay, long-run share and whether it can be reached
    #[command(after_help = "Example:\n  mendov hmm show -m m.toml --plot states.svg")]
    Show {
        /// The model file
        #[arg(short, long)]
        model: PathBuf,
        /// Draw the states, coloured by label
        #[arg(long, value_name = "FILE")]
        plot: Option<PathBuf>,
    },
    /// The log-likelihood of each sequence under one or more models
    #[command(after_help = "Example:\n  mendov hmm score -m a.toml -m b.toml genome.fa")]
    Score(Score),
    /// The hidden path, as BED runs of one label
    #[command(after_help = "Example:\n  mendov hmm decode -m m.toml genome.fa > path.bed")]
    Decode(Decode),
    /// The posterior at each position: a table of all labels, or a track of one
    #[command(
        after_help = "Example:\n  mendov hmm posterior -m m.toml genome.fa --label island -o island.bw"
    )]
    Posterior(Posterior),
    /// The forward, backward, Viterbi and posterior tables of a short sequence
    #[command(after_help = "Example:\n  mendov hmm explain -m m.toml --seq GCAAATGC")]
    Explain(Explain),
    /// Fit a model's parameters, with or without labels
    #[command(after_help = "Examples:\n  mendov hmm train -m m.toml genome.fa -o trained.toml\n  \
        mendov hmm train -m m.toml genome.fa --labels island=islands.bed --unlabelled background")]
    Train(Train),
    /// Draw sequences from a model
    #[command(after_help = "Example:\n  mendov hmm sample -m m.toml --length 1000 --labels-out truth.bed")]
    Sample(Sample),
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("kind").required(true).args(["preset", "states"]))]
pub struct New {
    /// A built-in model
    #[arg(long, value_parser = Model::PRESETS, conflicts_with_all = ["alphabet", "order", "left_to_right"])]
    preset: Option<String>,
    /// The number of states, or their names
    #[arg(long, value_name = "K|NAME,NAME…")]
    states: Option<String>,
    /// dna, protein, characters as in HT, or words as in sun,rain
    #[arg(long, default_value = "dna", value_parser = Alphabet::parse)]
    alphabet: Alphabet,
    /// How many earlier letters each emission depends on
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = whole::<usize>(..))]
    order: usize,
    /// Start in the first state, and move only to the next
    #[arg(long)]
    left_to_right: bool,
}

#[derive(Args)]
pub struct Score {
    /// A model file; give several to compare them
    #[arg(short, long = "model", value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    #[command(flatten)]
    sequences: Sequences,
    /// The models' prior weights [default: equal]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = number)]
    prior: Vec<f64>,
    /// Score the sequence jointly with these labelled regions; may be repeated
    #[arg(long, value_name = "[LABEL=]BED")]
    labels: Vec<String>,
    /// What holds where --labels says nothing
    #[arg(long, value_name = "LABEL|unknown", requires = "labels")]
    unlabelled: Option<String>,
    /// Score the sequence jointly with a state or label for each letter, as in BBPP or a,a,b
    #[arg(long, conflicts_with = "labels", allow_hyphen_values = true)]
    path: Option<String>,
}

#[derive(Args)]
pub struct Decode {
    /// The model file
    #[arg(short, long)]
    model: PathBuf,
    #[command(flatten)]
    sequences: Sequences,
    /// Which path
    #[arg(long, default_value = "viterbi", group = "paths", ignore_case = true)]
    method: Method,
    /// The K most probable paths, numbered in a fifth column
    #[arg(long, value_name = "K", group = "paths", value_parser = whole::<u32>(1..=1_000_000))]
    best: Option<u32>,
    /// N paths drawn from the posterior, numbered in a fifth column
    #[arg(long, value_name = "N", group = "paths", value_parser = whole::<u32>(1..=1_000_000))]
    draws: Option<u32>,
    /// Also write each path's log-probability
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
    /// Draw the region, or else the first record, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The most probable path
    Viterbi,
    /// The most probable label at each position
    Posterior,
    /// The possible path with the most expected correct labels
    Legal,
}

#[derive(Args)]
pub struct Posterior {
    /// The model file
    #[arg(short, long)]
    model: PathBuf,
    #[command(flatten)]
    sequences: Sequences,
    /// Write this label's posterior as bedGraph, or as bigWig with -o FILE.bw
    #[arg(long, allow_hyphen_values = true)]
    label: Option<String>,
    /// Likewise for the mean of a function of the state; states left out count as 0
    #[arg(long, value_name = "STATE=X,…", value_delimiter = ',', value_parser = term, conflicts_with = "label")]
    function: Vec<(String, f64)>,
    /// Decimal places; fewer make a track much smaller [default: 6, in a table 6 significant]
    #[arg(long, value_name = "N", value_parser = digits())]
    digits: Option<u32>,
    /// Draw the region, or else the first record, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn term(text: &str) -> Result<(String, f64), &'static str> {
    let parsed =
        text.rsplit_once('=').and_then(|(name, value)| Some((name.trim().to_owned(), number(value).ok()?)));
    parsed.ok_or("write a state, = and a number, as in P=1,B=-0.5")
}

#[derive(Args)]
pub struct Explain {
    /// The model file
    #[arg(short, long)]
    model: PathBuf,
    #[command(flatten)]
    sequences: Sequences,
    /// Show natural logarithms in the forward, backward and Viterbi tables
    #[arg(long)]
    log: bool,
}

#[derive(Args)]
pub struct Sample {
    /// The model file
    #[arg(short, long)]
    model: PathBuf,
    /// Letters in each sequence; without it, a model with an end chooses for itself
    #[arg(long, value_name = "N", value_parser = whole::<u64>(..=100_000_000_000))]
    length: Option<u64>,
    /// How many sequences
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole::<u32>(1..))]
    count: u32,
    /// Also write the true labels
    #[arg(long, value_name = "BED")]
    labels_out: Option<PathBuf>,
}

impl Verb {
    pub fn run(self, common: &Common) -> Result<Report> {
        let (output, seed) = (common.output.clone(), common.seed);
        match self {
            Self::New(new) => hmm::write_new(&new.model(seed).map_err(Error::usage)?, &output),
            Self::Show { model, plot } => hmm::show(&model, &mendov::files::Destination { output, plot }),
            Self::Score(Score { models, sequences, prior, labels: files, unlabelled, path }) => {
                let known = path
                    .map(Known::Path)
                    .or(Labels::parse(&files, unlabelled).map(Known::Labels))
                    .unwrap_or_default();
                hmm::Score { models, priors: prior, source: sequences.source(common), known, output }.run()
            }
            Self::Decode(Decode { model, sequences, method, best, draws, scores, plot }) => {
                let decoding = match (best, draws, method) {
                    (Some(count), ..) => Decoding::Best(count as usize),
                    (_, Some(count), _) => Decoding::Draws { count: count as usize, seed },
                    (.., Method::Viterbi) => Decoding::Viterbi,
                    (.., Method::Posterior) => Decoding::Posterior,
                    (.., Method::Legal) => Decoding::Legal,
                };
                hmm::Decode { model, source: sequences.source(common), decoding, output, scores, plot }.run()
            }
            Self::Posterior(Posterior { model, sequences, label, function, digits, plot }) => {
                let wanted = label
                    .map(Wanted::Label)
                    .or((!function.is_empty()).then_some(Wanted::Function(function)))
                    .unwrap_or_default();
                hmm::Posterior { model, source: sequences.source(common), wanted, digits, output, plot }.run()
            }
            Self::Explain(Explain { model, sequences, log }) => {
                hmm::explain(&model, &sequences.source(common), log, &output)
            }
            Self::Train(train) => train.job(common).run(),
            Self::Sample(Sample { model, length, count, labels_out }) => hmm::Sample {
                model,
                length: length.map(|length| length as usize),
                count: count as usize,
                seed,
                output,
                labels: labels_out,
            }
            .run(),
        }
    }
}

impl New {
    fn model(self, seed: u64) -> Result<Model, mendov::hmm::Error> {
        let Some(states) = self.states else { return Model::preset(&self.preset.unwrap_or_default()) };
        let names = match states.trim().parse::<i128>() {
            Ok(count) if (1..=Graph::MOST_STATES as i128).contains(&count) => {
                (1..=count).map(|state| format!("S{state}")).collect()
            }
            Ok(_) => {
                return Err(mendov::hmm::Error::Invalid(format!(
                    "--states takes 1 to {} states",
                    Graph::MOST_STATES
                )));
            }
            Err(_) => states.split(',').map(|name| name.trim().to_owned()).collect(),
        };
        Model::random(
            &Shape { names, alphabet: self.alphabet, order: self.order, left_to_right: self.left_to_right },
            seed,
        )
    }
}
