//! `mendov cpg`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use mendov::Result;
use mendov::cpg::Rule;
use mendov::files::Report;
use mendov::files::cpg::{self, Method};

use crate::common::{Common, Sequences, digits, probability};

#[derive(Subcommand)]
pub enum Verb {
    /// Find the CpG islands of a genome; no masking and no model file needed
    ///
    /// Writes BED6 with the confidence, from 0 to 1000, as the score. -o FILE.tsv adds each
    /// island's statistics, and -o FILE.gff3 writes GFF3.
    #[command(after_help = "Example:\n  mendov cpg find genome.fa.gz > islands.bed")]
    Find(Find),
    /// Score whole sequences: log-odds of the textbook's island chain over its background chain
    #[command(after_help = "Example:\n  mendov cpg score --seq CGCG")]
    Score(Sequences),
}

#[derive(Args)]
pub struct Find {
    #[command(flatten)]
    sequences: Sequences,
    /// Keep islands with at least this confidence [default: 0.25, or 0 with --rule]
    #[arg(long, value_name = "P", value_parser = probability, allow_negative_numbers = true)]
    min_confidence: Option<f64>,
    /// Also write the posterior of each base, as FILE.bw or FILE.bedGraph
    #[arg(long, value_name = "FILE")]
    track: Option<PathBuf>,
    /// Decimal places in the track
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = digits(), requires = "track")]
    digits: u32,
    /// Also write the model that was used
    #[arg(long, value_name = "FILE")]
    save_model: Option<PathBuf>,
    /// Draw the region, or else the first record, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Use this model, whose island states have the label "island", and fit nothing
    #[arg(short, long, group = "method")]
    model: Option<PathBuf>,
    /// Use the built-in model without fitting its backgrounds
    #[arg(long, group = "method")]
    no_fit: bool,
    /// Use a classic threshold rule in place of the model
    #[arg(long, group = "method", ignore_case = true)]
    rule: Option<RuleName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    Ucsc,
    TakaiJones,
}

impl Verb {
    pub fn run(&self, common: &Common) -> Result<Report> {
        match self {
            Self::Find(find) => find.job(common).run(),
            Self::Score(sequences) => cpg::score(&sequences.source(common), &common.output),
        }
    }
}

impl Find {
    fn job(&self, common: &Common) -> cpg::Find {
        let method = match (&self.model, self.rule) {
            (Some(path), _) => Method::Model(path.clone()),
            (_, Some(RuleName::Ucsc)) => Method::Rule(Rule::Ucsc),
            (_, Some(RuleName::TakaiJones)) => Method::Rule(Rule::TakaiJones),
            _ if self.no_fit => Method::BuiltIn,
            _ => Method::Fitted,
        };
        cpg::Find {
            source: self.sequences.source(common),
            output: common.output.clone(),
            method,
            min_confidence: self.min_confidence,
            track: self.track.clone(),
            digits: self.digits,
            save_model: self.save_model.clone(),
            plot: self.plot.clone(),
        }
    }
}
