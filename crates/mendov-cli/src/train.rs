//! `mendov hmm train`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mendov::files::hmm::{self, Labels};
use mendov::hmm::{Method, Training};
use mendov::prob::em::Options;

use crate::common::{Common, Sequences, non_negative, whole};

#[derive(Args)]
#[command(mut_arg("files", |files| files.required_unless_present("labels")))]
pub struct Train {
    /// The model file to start from
    #[arg(short, long)]
    model: PathBuf,
    #[command(flatten)]
    sequences: Sequences,
    /// Labelled regions; the label is the fourth column unless it is given as LABEL=
    #[arg(long, value_name = "[LABEL=]BED", num_args = 1..)]
    labels: Vec<String>,
    /// What holds where --labels says nothing; needed if it leaves gaps
    #[arg(long, value_name = "LABEL|unknown", requires = "labels")]
    unlabelled: Option<String>,
    /// Where each iteration takes its counts from
    #[arg(long, default_value = "baum-welch", ignore_case = true)]
    method: MethodName,
    /// The most passes over the data in each run
    #[arg(long, value_name = "N", default_value_t = Training::default().em.passes, value_parser = whole::<usize>(..))]
    iterations: usize,
    /// Stop when the log-likelihood changes by less than this; 0 never stops early
    #[arg(long, value_name = "X", default_value_t = Training::default().em.tolerance, value_parser = non_negative, allow_negative_numbers = true)]
    tolerance: f64,
    /// Added to the count of every parameter that is not zero
    #[arg(long, value_name = "X", default_value_t = Training::default().pseudocount, value_parser = non_negative, allow_negative_numbers = true)]
    pseudocount: f64,
    /// Runs in all, keeping the best; the first starts from the model itself
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole::<u16>(..=10_000))]
    restarts: u16,
    /// Textbook iterations, without acceleration
    #[arg(long)]
    plain: bool,
    /// Count each word as its reverse complement too
    #[arg(long)]
    strand_symmetric: bool,
    /// What the start probabilities are estimated from
    #[arg(long, default_value = "first", ignore_case = true)]
    start_from: Start,
    /// Keep the best model here while training, to resume from [default: OUTPUT.checkpoint]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Also write the objective at each iteration
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Draw the convergence as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// All paths, weighted by their posterior
    BaumWelch,
    /// The most probable path
    Viterbi,
    /// The possible path with the most expected correct states
    Posterior,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Start {
    /// The first state of each sequence
    First,
    /// The states at all positions
    Frequencies,
}

impl Train {
    pub fn job(mut self, common: &Common) -> hmm::Train {
        let mut source = self.sequences.source(common);
        // In `--labels a.bed genome.fa`, the list of labels has swallowed the sequences.
        if source.files.is_empty() && source.text.is_none() && self.labels.len() > 1 {
            source.files.extend(self.labels.pop().map(PathBuf::from));
        }
        let training = Training {
            method: match self.method {
                MethodName::BaumWelch => Method::BaumWelch,
                MethodName::Viterbi => Method::Viterbi,
                MethodName::Posterior => Method::Posterior,
            },
            em: Options { passes: self.iterations, tolerance: self.tolerance, accelerate: !self.plain },
            pseudocount: self.pseudocount,
            restarts: self.restarts.into(),
            seed: common.seed,
            strand_symmetric: self.strand_symmetric,
            start_from_frequencies: self.start_from == Start::Frequencies,
            resume: None,
        };
        let (labels, output) = (Labels::parse(&self.labels, self.unlabelled), common.output.clone());
        hmm::Train {
            model: self.model,
            source,
            labels,
            training,
            output,
            checkpoint: self.checkpoint,
            trace: self.trace,
            plot: self.plot,
        }
    }
}
