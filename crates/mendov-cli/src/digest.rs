//! `mendov digest`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use mendov::Result;
use mendov::digest::{Enzyme, Method, Moves, Schedule, Shape, Solver};
use mendov::files::Report;
use mendov::files::digest;

use crate::common::{Common, Sequences, number, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// Cut sequences with restriction enzymes, and list the fragments
    #[command(
        after_help = "Example:\n  mendov digest cut lambda.fa --enzyme EcoRI --enzyme BamHI --plot map.svg"
    )]
    Cut(Cut),
    /// Order the fragments of a double digest
    ///
    /// Lists the best maps, each once and without its mirror image. Maps share a group if the other
    /// enzyme cuts each fragment into the same pieces.
    #[command(
        after_help = "Example:\n  mendov digest map --a 1,3,3,12 --b 1,2,3,3,4,6 --ab 1,1,1,1,2,2,2,3,6 --all"
    )]
    Map(Map),
    /// List the built-in enzymes
    Enzymes,
}

#[derive(Args)]
pub struct Cut {
    #[command(flatten)]
    sequences: Sequences,
    /// A name such as EcoRI, or a site such as Mine=G^AATTC or GGTCTC(1/5); give several to cut with all
    #[arg(short, long, value_name = "ENZYME", required = true, value_delimiter = ',')]
    enzyme: Vec<Enzyme>,
    /// The sequences are circles
    #[arg(long)]
    circular: bool,
    /// Also write a table of the sites
    #[arg(long, value_name = "FILE")]
    sites_out: Option<PathBuf>,
    /// Draw the map of the first record, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Map {
    /// Fragment lengths from the first enzyme, in any order
    #[arg(long, value_name = "LIST", value_parser = lengths, allow_hyphen_values = true)]
    a: Lengths,
    /// From the second enzyme
    #[arg(long, value_name = "LIST", value_parser = lengths, allow_hyphen_values = true)]
    b: Lengths,
    /// From both together
    #[arg(long, value_name = "LIST", value_parser = lengths, allow_hyphen_values = true)]
    ab: Lengths,
    /// List every exact map, by a complete search
    #[arg(long)]
    all: bool,
    /// How far each length may be off, such as 0.02 or 2%
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction, allow_negative_numbers = true)]
    error: f64,
    /// The molecule is a circle; adds the column offset
    #[arg(long)]
    circular: bool,
    /// The most maps to list [default: 100, or 1000000 with --all]
    #[arg(long, value_name = "N", value_parser = whole::<u32>(1..))]
    max_maps: Option<u32>,
    /// The most partial maps that the search tries [default: 100 million, or 1000 million with --all]
    #[arg(long, value_name = "N", value_parser = whole::<u64>(..))]
    max_steps: Option<u64>,
    /// Draw the first map, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// auto searches for exact maps, and anneals if there are none or lengths have an error
    #[arg(long, default_value = "auto", ignore_case = true)]
    method: MethodName,
    /// Annealing runs
    #[arg(long, value_name = "N", default_value_t = Solver::default().restarts as u16)]
    #[arg(value_parser = whole::<u16>(1..))]
    restarts: u16,
    /// Steps of each run [default: 200 × fragments², from 10000 to 500000]
    #[arg(long, value_name = "N", value_parser = whole::<u64>(..))]
    steps: Option<u64>,
    /// How the temperature falls; inverse is 1/t
    #[arg(long, default_value = "geometric", ignore_case = true)]
    cooling: CoolingName,
    /// Anneal only by swapping neighbouring fragments, as in the textbook
    #[arg(long)]
    adjacent: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    Auto,
    Search,
    Anneal,
}

#[derive(Clone, Copy, ValueEnum)]
enum CoolingName {
    Geometric,
    Inverse,
    Logarithmic,
}

#[derive(Clone)]
struct Lengths(Vec<f64>);

fn lengths(text: &str) -> Result<Lengths, String> {
    let words =
        text.split(|c: char| c.is_whitespace() || ",;{}[]".contains(c)).filter(|word| !word.is_empty());
    let length = |word: &str| {
        word.parse().map_err(|_| format!("'{word}' is no length; give a list such as 5509,1120"))
    };
    words.map(length).collect::<Result<_, _>>().map(Lengths)
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    number(text).ok().filter(|x| (0.0..1.0).contains(x)).ok_or("give a fraction below 1, such as 0.02 or 2%")
}

fn shape(circular: bool) -> Shape {
    if circular { Shape::Circular } else { Shape::Linear }
}

impl Verb {
    pub fn run(&self, common: &Common) -> Result<Report> {
        match self {
            Self::Cut(cut) => cut.job(common).run(),
            Self::Map(map) => map.job(common).run(),
            Self::Enzymes => digest::write_enzymes(&common.output),
        }
    }
}

impl Cut {
    fn job(&self, common: &Common) -> digest::Cut {
        let is_first = |&(i, enzyme): &(usize, &Enzyme)| !self.enzyme[..i].contains(enzyme);
        digest::Cut {
            source: self.sequences.source(common),
            enzymes: self
                .enzyme
                .iter()
                .enumerate()
                .filter(is_first)
                .map(|(_, enzyme)| enzyme.clone())
                .collect(),
            shape: shape(self.circular),
            output: common.output.clone(),
            sites: self.sites_out.clone(),
            plot: self.plot.clone(),
        }
    }
}

impl Map {
    fn job(&self, common: &Common) -> digest::Mapping {
        let usual = if self.all { Solver::all() } else { Solver::default() };
        let solver = Solver {
            method: match self.method {
                MethodName::Auto => Method::Auto,
                MethodName::Search => Method::Search,
                MethodName::Anneal => Method::Anneal,
            },
            all: self.all,
            most_maps: self.max_maps.map_or(usual.most_maps, |most| most as usize),
            search_steps: self.max_steps.unwrap_or(usual.search_steps),
            restarts: self.restarts.into(),
            steps: self.steps,
            moves: if self.adjacent { Moves::Adjacent } else { Moves::Mixed },
            schedule: match self.cooling {
                CoolingName::Geometric => Schedule::Geometric,
                CoolingName::Inverse => Schedule::Inverse,
                CoolingName::Logarithmic => Schedule::Logarithmic,
            },
            seed: common.seed,
        };
        digest::Mapping {
            lengths: [&self.a, &self.b, &self.ab].map(|list| list.0.clone()),
            error: self.error,
            shape: shape(self.circular),
            solver,
            output: common.output.clone(),
            plot: self.plot.clone(),
        }
    }
}
