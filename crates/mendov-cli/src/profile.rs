//! `mendov profile`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use mendov::Result;
use mendov::files::profile::{self, Format, Model};
use mendov::files::{Destination, Report};
use mendov::profile::search::{Ranking, Threshold};
use mendov::profile::{Builder, Columns, Effective, Learner, Method, Mode};
use mendov::seq::Alphabet;

use crate::common::{Common, Sequences, alphabet, non_negative, number, probability, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// Build a HMMER3 profile from each multiple alignment
    #[command(after_help = "Example:\n  mendov profile build seed.sto -o family.hmm")]
    Build(Build),
    /// Learn a HMMER3 profile from unaligned sequences of one family
    #[command(after_help = "Example:\n  mendov profile train globins.fa -o globins.hmm")]
    Train(Train),
    /// Align sequences to a profile, or without -m to one learned from them
    ///
    /// Writes aligned FASTA. -o FILE.sto writes Stockholm, with each residue's confidence, and
    /// -o FILE.a2m writes A2M.
    #[command(after_help = "Example:\n  mendov profile align globins.fa -o globins.afa")]
    Align(Align),
    /// Find the domains of profiles in sequences, as hmmsearch and hmmscan do
    ///
    /// Writes a table with a row a domain. Positions count from 1 and include both ends.
    #[command(after_help = "Example:\n  mendov profile search -m Pfam-A.hmm.gz proteome.fa --cut-ga --best")]
    Search(Box<Search>),
}

#[derive(Args)]
struct Naming {
    /// The profile's name [default: the alignment's own, or the file's]
    #[arg(long, short = 'n')]
    name: Option<String>,
    /// How many sequences the counts stand for: entropy (as many as suit searching), all, or a number
    #[arg(long, value_name = "N", default_value = "entropy", value_parser = effective)]
    effective: Effective,
}

#[derive(Args)]
struct Letters {
    /// dna or protein [default: as the letters suggest]
    #[arg(long, value_name = "NAME", value_parser = alphabet)]
    alphabet: Option<Alphabet>,
}

#[derive(Args)]
struct Learning {
    /// Starts to learn from; the likeliest goes on
    #[arg(long, value_name = "N", default_value_t = Learner::default().restarts as u16, value_parser = whole::<u16>(1..=1000))]
    restarts: u16,
    /// Rounds of Baum-Welch, between which nodes are added and removed
    #[arg(long, value_name = "N", default_value_t = Learner::default().rounds as u16, value_parser = whole::<u16>(1..=1000))]
    iterations: u16,
}

#[derive(Args)]
pub struct Build {
    /// Aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus files; - reads standard input
    #[arg(value_name = "ALIGNMENT", required = true)]
    alignments: Vec<PathBuf>,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    letters: Letters,
    /// A column is a match state if this share of the weight has a residue in it
    #[arg(long, value_name = "P", default_value_t = 0.5, value_parser = probability, alias = "symfrac")]
    min_filled: f64,
    /// Take the match states from the file: Stockholm's RF line, or A2M's upper case
    #[arg(long, conflicts_with = "min_filled")]
    hand: bool,
    /// Count every sequence alike, however many near copies it has
    #[arg(long)]
    no_weights: bool,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    sequences: Sequences,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    letters: Letters,
    #[command(flatten)]
    learning: Learning,
}

#[derive(Args)]
pub struct Align {
    #[command(flatten)]
    sequences: Sequences,
    /// A HMMER3 profile [default: learn one]
    #[arg(short, long, value_name = "PROFILE", conflicts_with_all = ["restarts", "iterations", "alphabet", "save_model"])]
    model: Option<PathBuf>,
    /// The name or accession of the profile to use, if the file holds several
    #[arg(long, requires = "model")]
    name: Option<String>,
    /// Pass through the whole profile, not just the part that fits
    #[arg(long, requires = "model")]
    global: bool,
    /// Which alignment of each sequence to the given profile
    #[arg(long, default_value = "accuracy", ignore_case = true, requires = "model")]
    method: MethodName,
    /// The output's format [default: by its extension, or else fasta]
    #[arg(long, ignore_case = true)]
    format: Option<FormatName>,
    /// Also write the profile that was learned
    #[arg(long, value_name = "FILE")]
    save_model: Option<PathBuf>,
    #[command(flatten)]
    letters: Letters,
    #[command(flatten)]
    learning: Learning,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// The most residues expected to be placed correctly
    Accuracy,
    /// The likeliest path
    Viterbi,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Fasta,
    A2m,
    Stockholm,
}

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    sequences: Sequences,
    /// A file of HMMER3 profiles, such as Pfam-A.hmm.gz; may be repeated
    #[arg(short, long = "model", value_name = "PROFILES", required = true)]
    models: Vec<PathBuf>,
    /// Report by each profile's gathering thresholds, as Pfam does
    #[arg(long, alias = "cut_ga", conflicts_with_all = ["max_e", "min_score", "max_domain_e", "min_domain_score"])]
    cut_ga: bool,
    /// Report sequences up to this E-value
    #[arg(short = 'E', long, value_name = "X", default_value_t = 10.0, value_parser = non_negative)]
    max_e: f64,
    /// Report sequences from this score, in place of an E-value
    #[arg(short = 'T', long, value_name = "BITS", value_parser = number, allow_negative_numbers = true, conflicts_with = "max_e")]
    min_score: Option<f64>,
    /// Report their domains up to this conditional E-value
    #[arg(long, alias = "domE", value_name = "X", default_value_t = 10.0, value_parser = non_negative)]
    max_domain_e: f64,
    /// Report their domains from this score, in place of an E-value
    #[arg(long, alias = "domT", value_name = "BITS", value_parser = number, allow_negative_numbers = true, conflicts_with = "max_domain_e")]
    min_domain_score: Option<f64>,
    /// Go sequence by sequence, with E-values that count the profiles, as hmmscan does
    #[arg(long)]
    scan: bool,
    /// Keep only the best of domains that overlap
    #[arg(long)]
    best: bool,
    /// Turn the filters off: a little more sensitive, and far slower
    #[arg(long)]
    max: bool,
    /// Work out E-values for this many sequences, so that shards of a database agree [default: those read]
    #[arg(short = 'Z', long, value_name = "N", value_parser = count)]
    comparisons: Option<f64>,
    /// Work out conditional E-values for this many hits [default: those reported]
    #[arg(long, alias = "domZ", value_name = "N", value_parser = count)]
    domain_comparisons: Option<f64>,
    /// Also write HMMER's table of sequences
    #[arg(long, value_name = "FILE")]
    tblout: Option<PathBuf>,
    /// Also write HMMER's table of domains
    #[arg(long, value_name = "FILE")]
    domtblout: Option<PathBuf>,
    /// Also write each domain's alignment
    #[arg(long, value_name = "FILE")]
    alignments: Option<PathBuf>,
    /// Draw the domains along each sequence, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn count(text: &str) -> Result<f64, &'static str> {
    number(text).ok().filter(|x| (1e-6..1e18).contains(x)).ok_or("give a number from 1e-6 to 1e18")
}

fn effective(text: &str) -> Result<Effective, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "entropy" => Ok(Effective::ByEntropy),
        "all" => Ok(Effective::All),
        _ => count(text)
            .ok()
            .filter(|&number| number <= 1e9)
            .map(Effective::Fixed)
            .ok_or("give entropy, all, or a number from 1e-6 to 1e9"),
    }
}

impl Learning {
    fn learner(&self, common: &Common) -> Learner {
        Learner { restarts: self.restarts.into(), rounds: self.iterations.into(), seed: common.seed }
    }
}

impl Verb {
    pub fn run(self, common: &Common) -> Result<Report> {
        let output = common.output.clone();
        let builder = |naming: &Naming| Builder {
            effective: naming.effective,
            seed: common.seed,
            ..Builder::default()
        };
        match self {
            Self::Build(Build { alignments, naming, letters, min_filled, hand, no_weights }) => {
                let columns = if hand { Columns::Marked } else { Columns::Filled(min_filled) };
                let builder = Builder { columns, weighted: !no_weights, ..builder(&naming) };
                profile::Build { alignments, output, name: naming.name, alphabet: letters.alphabet, builder }
                    .run()
            }
            Self::Train(Train { sequences, naming, letters, learning }) => {
                let (source, learner, builder) =
                    (sequences.source(common), learning.learner(common), builder(&naming));
                profile::Train {
                    source,
                    output,
                    name: naming.name,
                    alphabet: letters.alphabet,
                    learner,
                    builder,
                }
                .run()
            }
            Self::Align(align) => align.job(common).run(),
            Self::Search(search) => search.job(common).run(),
        }
    }
}

impl Align {
    fn job(self, common: &Common) -> profile::Align {
        let model = match self.model {
            Some(path) => Model::Given {
                path,
                name: self.name,
                mode: if self.global { Mode::Global } else { Mode::Local },
                method: match self.method {
                    MethodName::Accuracy => Method::Accuracy,
                    MethodName::Viterbi => Method::Viterbi,
                },
            },
            None => Model::Learned {
                learner: self.learning.learner(common),
                alphabet: self.letters.alphabet,
                save: self.save_model,
            },
        };
        let format = self.format.map(|name| match name {
            FormatName::Fasta => Format::Fasta,
            FormatName::A2m => Format::A2m,
            FormatName::Stockholm => Format::Stockholm,
        });
        profile::Align { source: self.sequences.source(common), model, output: common.output.clone(), format }
    }
}

impl Search {
    fn job(self, common: &Common) -> profile::Search {
        let threshold = |bits: Option<f64>, e_value: f64| match bits {
            _ if self.cut_ga => Threshold::Gathering,
            Some(bits) => Threshold::Bits(bits),
            None => Threshold::EValue(e_value),
        };
        profile::Search {
            ranking: Ranking {
                sequence: threshold(self.min_score, self.max_e),
                domain: threshold(self.min_domain_score, self.max_domain_e),
                scan: self.scan,
                best: self.best,
                comparisons: self.comparisons,
                domain_comparisons: self.domain_comparisons,
            },
            profiles: self.models,
            source: self.sequences.source(common),
            destination: Destination { output: common.output.clone(), plot: self.plot },
            filtered: !self.max,
            seed: common.seed,
            tblout: self.tblout,
            domtblout: self.domtblout,
            alignments: self.alignments,
        }
    }
}
