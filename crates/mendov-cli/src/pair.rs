//! `mendov pair`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use mendov::files::pair::{self, Aligned, Format, Origin};
use mendov::files::{Report, Source};
use mendov::pair::{EValues, Mode};
use mendov::seq::{Alphabet, Region};
use mendov::{Error, Result};

use crate::common::{Common, Strands, alphabet, non_negative, number, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// Score every two rows of an alignment
    #[command(
        after_help = "Example:\n  mendov pair score --seq HEAGAWGHE-E --seq --P-AW-HEAE --matrix BLOSUM50"
    )]
    Score(Score),
    /// Align every sequence of A with every sequence of B
    #[command(
        after_help = "Examples:\n  mendov pair align queries.fa proteins.fa --max-e 0.01 --format alignments\n  \
                            mendov pair align --seq HEAGAWGHEE --seq PAWHEAE --global --format text"
    )]
    Align(Align),
    /// Write a substitution matrix as NCBI text, with its lambda, K and entropy
    #[command(
        after_help = "Examples:\n  mendov pair matrix BLOSUM62 --statistics\n  mendov pair matrix --pam 120\n  \
                            mendov pair matrix --from families.sto --identity 62 -o own.txt"
    )]
    Matrix(Matrix),
}

#[derive(Args)]
#[command(next_help_heading = "Scores")]
struct Scores {
    /// BLOSUM45, 50, 62, 80 or 90, PAM with any distance, NUC.4.4, HOXD70, or a file
    /// [default: BLOSUM62, and for DNA 2 and -3]
    #[arg(short, long, value_name = "NAME|FILE")]
    matrix: Option<String>,
    /// In place of a matrix, the score of equal letters
    #[arg(
        long = "match",
        value_name = "X",
        requires = "mismatch",
        conflicts_with = "matrix",
        allow_negative_numbers = true, value_parser = number)]
    equal: Option<f64>,
    /// And that of unequal letters, such as -1
    #[arg(long, value_name = "X", requires = "equal", allow_negative_numbers = true, value_parser = number)]
    mismatch: Option<f64>,
    /// The cost of a gap's first position; BLAST's 11 and 1 are 12 and 1 here
    /// [default: to suit the matrix; 12 for BLOSUM62, 7 for DNA]
    #[arg(long, value_name = "X", value_parser = cost, allow_negative_numbers = true)]
    gap_open: Option<f64>,
    /// The cost of each further position [default: to suit the matrix; 1 for BLOSUM62, 2 for DNA]
    #[arg(long, value_name = "X", value_parser = cost, allow_negative_numbers = true)]
    gap_extend: Option<f64>,
    /// Each letter's frequency by chance, such as A=.3,C=.2,G=.2,T=.3 [default: the matrix's]
    #[arg(long, value_name = "LIST")]
    background: Option<String>,
    /// dna or protein [default: told from the matrix or the letters]
    #[arg(long, value_name = "NAME", value_parser = alphabet)]
    alphabet: Option<Alphabet>,
}

#[derive(Args)]
pub struct Score {
    /// Aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus; - reads standard input
    #[arg(value_name = "ALIGNED", required_unless_present = "seq")]
    aligned: Option<PathBuf>,
    /// A row, with - for gaps, in place of a file; give two or more
    #[arg(long, value_name = "LETTERS", conflicts_with = "aligned", allow_hyphen_values = true)]
    seq: Vec<String>,
    /// Gaps at either end cost nothing
    #[arg(long)]
    free_ends: bool,
    /// Where E-values come from; they are those of a local alignment with the same score
    #[arg(long, value_name = "METHOD", default_value = "auto")]
    e_values: Method,
    #[command(flatten)]
    scores: Scores,
}

#[derive(Args)]
#[command(group = ArgGroup::new("mode"))]
pub struct Align {
    /// The queries: FASTA, FASTQ or 2bit, plain or compressed; - reads standard input
    #[arg(value_name = "A", required_unless_present = "seq")]
    a: Option<PathBuf>,
    /// The targets [default: the queries]
    #[arg(value_name = "B")]
    b: Option<PathBuf>,
    /// The query, in place of A; a second stands for B
    #[arg(long, value_name = "LETTERS")]
    seq: Vec<String>,
    /// Align the best parts (the default)
    #[arg(long, group = "mode")]
    local: bool,
    /// Align from end to end
    #[arg(long, group = "mode")]
    global: bool,
    /// Align from end to end, but let either sequence overhang for free
    #[arg(long, conflicts_with = "local")]
    free_ends: bool,
    /// Align DNA queries on both strands, which adds the column strand, or only as given
    #[arg(long, default_value = "given", ignore_case = true)]
    strand: Strands,
    /// Restrict the targets to ID or ID:START-END, counted from 1 with both ends included
    #[arg(long)]
    region: Option<Region>,
    /// What to write of each pair [default: scores, or fasta for -o FILE.fa]
    #[arg(long)]
    format: Option<Layout>,
    /// Leave out pairs with a larger E-value
    #[arg(short = 'E', long, value_name = "X", value_parser = non_negative)]
    max_e: Option<f64>,
    /// Where E-values come from
    #[arg(long, value_name = "METHOD", default_value = "auto")]
    e_values: Method,
    /// The comparisons that E-values allow for [default: the number of targets]
    #[arg(short = 'Z', long, value_name = "N", value_parser = whole::<u64>(1..))]
    comparisons: Option<u64>,
    #[command(flatten)]
    scores: Scores,
}

#[derive(Args)]
#[command(group = ArgGroup::new("made").conflicts_with_all(["name", "matrix", "equal"]))]
pub struct Matrix {
    /// The same as --matrix
    #[arg(value_name = "NAME|FILE", conflicts_with_all = ["matrix", "equal"])]
    name: Option<String>,
    /// Work out the PAM matrix at this distance
    #[arg(long, value_name = "DISTANCE", group = "made", value_parser = number)]
    pam: Option<f64>,
    /// One step of mutation, whose states are letters [default: Dayhoff's, or for DNA Kimura's]
    #[arg(long, value_name = "CHAIN", requires = "pam", conflicts_with_all = ["name", "matrix", "equal", "from"])]
    chain: Option<PathBuf>,
    /// For DNA: how much likelier a transition is than each transversion [default: 1]
    #[arg(long, value_name = "X", requires = "pam", conflicts_with_all = ["name", "matrix", "equal", "from", "chain"], value_parser = number)]
    kappa: Option<f64>,
    /// Count a matrix from these alignments, as the BLOSUMs were
    #[arg(long, value_name = "ALIGNMENT", num_args = 1.., group = "made")]
    from: Vec<PathBuf>,
    /// Rows this alike count as one; none joins no rows
    #[arg(long, value_name = "PERCENT", default_value = "62", value_parser = identity, requires = "from")]
    #[arg(conflicts_with_all = ["name", "matrix", "equal", "pam"])]
    identity: f64,
    /// Added to the count of each pair of letters
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = non_negative, requires = "from")]
    #[arg(conflicts_with_all = ["name", "matrix", "equal", "pam"])]
    pseudocount: f64,
    /// Scores to a bit [default: 2, and 3 from PAM170 on]
    #[arg(long, value_name = "X", requires = "made", value_parser = number)]
    per_bit: Option<f64>,
    /// Decimals of the scores
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = whole::<u32>(0..=3), requires = "made")]
    digits: u32,
    /// Write a table of lambda, K and entropy, also with gaps, in place of the matrix
    #[arg(long)]
    statistics: bool,
    #[command(flatten)]
    scores: Scores,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    /// A table of scores and E-values
    Scores,
    /// The same with each alignment's place, counts, CIGAR and rows
    Alignments,
    /// Alignments to read
    Text,
    /// Two aligned records a pair
    Fasta,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// For local alignments: a fitted tail, or shuffles where gaps are too cheap or letters too skewed
    Auto,
    /// Shuffles of each target; some 50 times slower
    Shuffles,
    /// Write nan
    None,
}

impl From<Method> for EValues {
    fn from(method: Method) -> Self {
        [Self::Auto, Self::Shuffles, Self::None][method as usize]
    }
}

/// Some programs write costs as negative scores; a gap never earns, so the sign says nothing.
fn cost(text: &str) -> Result<f64, &'static str> {
    non_negative(text.strip_prefix('-').unwrap_or(text))
}

fn identity(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(percent) if percent > 1.0 && percent <= 100.0 => Ok(percent / 100.0),
        _ if text == "none" => Ok(f64::INFINITY),
        _ => Err("give a percentage above 1, such as 62, or none"),
    }
}

impl From<Scores> for pair::Scores {
    fn from(Scores { matrix, equal, mismatch, gap_open, gap_extend, background, alphabet }: Scores) -> Self {
        Self { matrix, simple: equal.zip(mismatch), background, gap_open, gap_extend, alphabet }
    }
}

impl Verb {
    pub fn run(self, common: &Common) -> Result<Report> {
        let (output, meter, seed) = (common.output.clone(), common.meter.clone(), common.seed);
        match self {
            Self::Score(Score { aligned, seq, free_ends, e_values, scores }) => {
                let aligned = aligned.map_or(Aligned::Rows(seq), Aligned::File);
                pair::Score {
                    aligned,
                    scores: scores.into(),
                    free_ends,
                    e_values: e_values.into(),
                    seed,
                    output,
                    meter,
                }
                .run()
            }
            Self::Align(args) => {
                let typed = args.seq.into_iter().map(|text| Source { text: Some(text), ..Source::default() });
                let files = args
                    .a
                    .into_iter()
                    .chain(args.b)
                    .map(|path| Source { meter: meter.clone(), ..Source::file(path) });
                let mut sources: Vec<Source> = typed.chain(files).collect();
                if sources.len() > 2 {
                    return Err(Error::usage("give two inputs in all, each a file or a --seq"));
                }
                sources.last_mut().expect("one is required").region = args.region;
                let layouts = [Format::Scores, Format::Alignments, Format::Text, Format::Fasta];
                let job = pair::Align {
                    queries: sources.remove(0),
                    targets: sources.pop(),
                    scores: args.scores.into(),
                    mode: match (args.free_ends, args.global) {
                        (true, _) => Mode::Overlap,
                        (_, true) => Mode::Global,
                        _ => Mode::Local,
                    },
                    both_strands: args.strand == Strands::Both,
                    e_values: args.e_values.into(),
                    max_e_value: args.max_e,
                    comparisons: args.comparisons.map(|count| count as f64),
                    format: args.format.map(|layout| layouts[layout as usize]),
                    seed,
                    output,
                    meter,
                };
                job.run()
            }
            Self::Matrix(Matrix {
                name,
                pam,
                chain,
                kappa,
                from,
                identity,
                pseudocount,
                per_bit,
                digits,
                statistics,
                scores,
            }) => {
                let origin = match pam {
                    Some(distance) => Origin::Pam { distance, chain, kappa },
                    None if from.is_empty() => Origin::Given,
                    None => Origin::Counted { files: from, identity, pseudocount },
                };
                let scores = Scores { matrix: name.or(scores.matrix), ..scores }.into();
                pair::Describe { origin, scores, per_bit, digits, statistics, output, meter }.run()
            }
        }
    }
}
