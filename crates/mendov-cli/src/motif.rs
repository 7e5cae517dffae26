//! `mendov motif`.

use std::ops::Range;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use mendov::files::motif::{self, Background};
use mendov::files::{Destination, Report};
use mendov::motif::{Method, Occupancy, Residues, Scoring, Search};
use mendov::seq::Alphabet;
use mendov::{Error, Result};

use crate::common::{Common, Sequences, Strands, alphabet, non_negative, probability, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// Discover motifs in ChIP-seq peaks, promoters or proteins
    ///
    /// Writes minimal MEME, best motif first. SEQS may be BED or narrowPeak if --genome is given.
    #[command(after_help = "Examples:\n  mendov motif find peaks.fa --report motifs.html > motifs.meme\n  \
                            mendov motif find peaks.narrowPeak --genome hg38.2bit --motifs 3")]
    Find(Find),
    /// List every match of known motifs, with exact p-values
    ///
    /// Writes FIMO's columns, with positions counted from 1; -o FILE.bed writes BED6.
    #[command(
        after_help = "Example:\n  mendov motif scan -m jaspar.meme --motif CTCF genome.fa.gz -o ctcf.bed"
    )]
    Scan(Scan),
    /// Entropy, information and letter frequencies of each column of an alignment
    #[command(after_help = "Example:\n  mendov motif columns sites.fa --plot logo.svg")]
    Columns(Columns),
    /// Draw the logo of an alignment, or of the motifs in a file, as SVG or PNG
    #[command(after_help = "Examples:\n  mendov motif logo family.sto -o logo.svg\n  \
                            mendov motif logo jaspar.meme --motif CTCF -o ctcf.png")]
    Logo(Logo),
}

#[derive(Args)]
pub struct Find {
    #[command(flatten)]
    sequences: Sequences,
    /// The genome that BED or narrowPeak input lies on
    #[arg(long, value_name = "FILE")]
    genome: Option<PathBuf>,
    /// Keep this many letters around each summit or middle [default: 100 around a summit, else all]
    #[arg(long, value_name = "N", value_parser = whole::<u32>(2..))]
    window: Option<u32>,
    /// The number of motifs to find
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole::<u16>(1..=100))]
    motifs: u16,
    /// The width of every motif [default: chosen for each]
    #[arg(long, value_name = "W", conflicts_with_all = ["min_width", "max_width"], value_parser = whole::<usize>(..))]
    width: Option<usize>,
    /// The least width to choose [default: 6]
    #[arg(long, value_name = "W", value_parser = whole::<usize>(..))]
    min_width: Option<usize>,
    /// The greatest width to choose, up to 60 [default: 30]
    #[arg(long, value_name = "W", value_parser = whole::<usize>(..))]
    max_width: Option<usize>,
    /// How sites are fitted
    #[arg(long, default_value = "gibbs", ignore_case = true)]
    method: MethodName,
    /// Sites in each sequence: one, zero or one, or any number
    #[arg(long, default_value = "zoops", ignore_case = true)]
    sites: OccupancyName,
    /// Search DNA on both strands, or only as given
    #[arg(long, default_value = "both", ignore_case = true)]
    strand: Strands,
    /// Find only motifs that equal their reverse complement
    #[arg(long)]
    palindrome: bool,
    /// Search simple repeats too, such as AAAA… or CACA…
    #[arg(long)]
    keep_repeats: bool,
    /// Sequences or peaks without the motif [default: shuffles of the input]
    #[arg(long, value_name = "SEQS")]
    control: Option<PathBuf>,
    /// Markov order of the background and the shuffles [default: 2 for DNA, less for little data; 0 for protein]
    #[arg(long, value_name = "K", value_parser = whole::<usize>(..))]
    order: Option<usize>,
    /// Starts for each motif [default: 12 to 48, to suit the size of the input]
    #[arg(long, value_name = "N", value_parser = whole::<u16>(1..=10_000))]
    restarts: Option<u16>,
    /// dna or protein [default: as the letters suggest]
    #[arg(long, value_name = "NAME", value_parser = alphabet)]
    alphabet: Option<Alphabet>,
    /// Also write the sites as BED6
    #[arg(long, value_name = "BED")]
    sites_out: Option<PathBuf>,
    /// Also write a page with logos, site counts and positions
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Name the closest of these known motifs in the report and summary
    #[arg(long, value_name = "MOTIFS")]
    database: Option<PathBuf>,
    /// Draw the logos as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Scan {
    /// A MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE file; may be repeated
    #[arg(short = 'm', long = "motifs", value_name = "MOTIFS", required = true)]
    motif_files: Vec<PathBuf>,
    #[command(flatten)]
    sequences: Sequences,
    /// Scan only for the motif with this id or name; may be repeated
    #[arg(long, value_name = "NAME")]
    motif: Vec<String>,
    /// The largest p-value of a hit
    #[arg(long, value_name = "P", default_value = "1e-4", value_parser = probability, allow_negative_numbers = true)]
    p_value: f64,
    /// input, uniform, a list such as A=0.3,C=0.2,G=0.2,T=0.3, a MEME background file or sequences
    #[arg(long, value_name = "FROM", default_value = "input")]
    background: Background,
    /// Sites with the background's letters to add to each motif
    #[arg(long, value_name = "X", default_value_t = 0.1, value_parser = non_negative, allow_negative_numbers = true)]
    pseudocount: f64,
    /// Scan both strands, or only the given one [default: both for DNA motifs, given for RNA motifs]
    #[arg(long, ignore_case = true)]
    strand: Option<Strands>,
    /// Report hits in a record named like chr1:1001-1018 at their place on chr1
    #[arg(long, visible_alias = "parse-genomic-coord", conflicts_with = "region")]
    genome_coordinates: bool,
}

#[derive(Args)]
struct Estimation {
    /// Added to each letter's count in each column
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = non_negative, allow_negative_numbers = true)]
    pseudocount: f64,
    /// Take out the information that a small sample has by chance
    #[arg(long)]
    small_sample: bool,
    /// dna or protein [default: as the letters suggest]
    #[arg(long, value_name = "NAME", value_parser = alphabet)]
    alphabet: Option<Alphabet>,
}

#[derive(Args)]
pub struct Columns {
    /// Aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus; - reads standard input
    alignment: PathBuf,
    #[command(flatten)]
    estimation: Estimation,
    /// input, uniform, a list such as A=0.3,C=0.2,G=0.2,T=0.3, a MEME background file or sequences
    #[arg(long, value_name = "FROM", default_value = "input")]
    background: Background,
    /// Write the mutual information of every pair of columns instead
    #[arg(long)]
    pairs: bool,
    /// Draw the logo as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Logo {
    /// An alignment, or a motif file as for scan; - reads standard input
    #[arg(value_name = "ALIGNMENT|MOTIFS")]
    input: PathBuf,
    #[command(flatten)]
    estimation: Estimation,
    /// Draw only the motif with this id or name; may be repeated
    #[arg(long, value_name = "NAME")]
    motif: Vec<String>,
    /// Draw only these columns, counted from 1
    #[arg(long, value_name = "FIRST-LAST", value_parser = columns)]
    columns: Option<Range<usize>>,
    /// Draw an alignment's insert columns too
    #[arg(long)]
    all_columns: bool,
    /// Text above the logo
    #[arg(long)]
    title: Option<String>,
    /// The same as --output
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    Gibbs,
    Em,
}

#[derive(Clone, Copy, ValueEnum)]
enum OccupancyName {
    Oops,
    Zoops,
    #[value(alias = "anr")]
    Any,
}

fn columns(text: &str) -> Result<Range<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = || Some(first.parse::<usize>().ok()?.checked_sub(1)?..last.parse().ok()?);
    range().filter(|range| !range.is_empty()).ok_or("give the first and last column, as in 10-40")
}

impl Verb {
    pub fn run(&self, common: &Common) -> Result<Report> {
        match self {
            Self::Find(find) => find.job(common).run(),
            Self::Scan(scan) => scan.job(common).run(),
            Self::Columns(columns) => columns.job(common).run(),
            Self::Logo(logo) => logo.job(common)?.run(),
        }
    }
}

impl Find {
    fn job(&self, common: &Common) -> motif::Find {
        let usual = Search::new(Residues::Dna);
        let (least, most) = (self.width.or(self.min_width), self.width.or(self.max_width));
        let least = least.unwrap_or(most.unwrap_or(usize::MAX).min(*usual.widths.start()));
        let search = Search {
            motifs: self.motifs.into(),
            widths: least..=most.unwrap_or(least.max(*usual.widths.end())),
            method: match self.method {
                MethodName::Gibbs => Method::Gibbs,
                MethodName::Em => Method::Em,
            },
            occupancy: match self.sites {
                OccupancyName::Oops => Occupancy::One,
                OccupancyName::Zoops => Occupancy::ZeroOrOne,
                OccupancyName::Any => Occupancy::Any,
            },
            both_strands: self.strand == Strands::Both,
            palindrome: self.palindrome,
            keep_repeats: self.keep_repeats,
            order: self.order,
            restarts: self.restarts.map(usize::from),
            seed: common.seed,
            ..usual
        };
        motif::Find {
            source: self.sequences.source(common),
            genome: self.genome.clone(),
            window: self.window.map(|window| window as usize),
            control: self.control.clone(),
            residues: self.alphabet.as_ref().map(Residues::of),
            search,
            output: common.output.clone(),
            sites: self.sites_out.clone(),
            report: self.report.clone(),
            database: self.database.clone(),
            plot: self.plot.clone(),
        }
    }
}

impl Scan {
    fn job(&self, common: &Common) -> motif::Scan {
        motif::Scan {
            source: self.sequences.source(common),
            motif_files: self.motif_files.clone(),
            motifs: self.motif.clone(),
            background: self.background.clone(),
            scoring: Scoring {
                p_value: self.p_value,
                pseudocount: self.pseudocount,
                both_strands: self.strand.is_none_or(|strand| strand == Strands::Both),
                rna_on_both_strands: self.strand == Some(Strands::Both),
                background: Vec::new(),
            },
            genome_coordinates: self.genome_coordinates,
            memory: motif::Scan::MEMORY,
            output: common.output.clone(),
        }
    }
}

impl Columns {
    fn job(&self, common: &Common) -> motif::Measure {
        motif::Measure {
            alignment: self.alignment.clone(),
            residues: self.estimation.alphabet.as_ref().map(Residues::of),
            pseudocount: self.estimation.pseudocount,
            background: self.background.clone(),
            corrected: self.estimation.small_sample,
            pairs: self.pairs,
            destination: Destination { output: common.output.clone(), plot: self.plot.clone() },
        }
    }
}

impl Logo {
    fn job(&self, common: &Common) -> Result<motif::Draw> {
        if self.plot.is_some() && common.output.as_os_str() != "-" {
            return Err(Error::usage("--plot and --output both name the logo; give one"));
        }
        Ok(motif::Draw {
            input: self.input.clone(),
            residues: self.estimation.alphabet.as_ref().map(Residues::of),
            motifs: self.motif.clone(),
            columns: self.columns.clone(),
            all_columns: self.all_columns,
            pseudocount: self.estimation.pseudocount,
            corrected: self.estimation.small_sample,
            title: self.title.clone(),
            output: self.plot.as_ref().unwrap_or(&common.output).clone(),
        })
    }
}
