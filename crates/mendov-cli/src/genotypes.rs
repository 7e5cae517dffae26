//! `mendov pop hwe`, `pop freq` and `pop haplotypes`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use mendov::files::Report;
use mendov::files::pop::{self, Observed, Tested};
use mendov::io::table::Columns;
use mendov::popgen::hwe::Counts;
use mendov::popgen::{counting, haplotypes, hwe};
use mendov::seq::Region;
use mendov::{Error, Result};

use crate::common::{Common, non_negative, probability, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// Test Hardy-Weinberg proportions at every site, with counts and allele frequencies
    ///
    /// Sites with several ALT alleles are tested jointly, and X or Z with both sexes. Half-missing and
    /// polyploid calls count as missing; a haploid call is one copy, never two.
    #[command(after_help = "Examples:\n  mendov pop hwe --counts 298,489,213\n  \
                            mendov pop hwe cohort.vcf.gz --samples panel.tsv --by pop")]
    Hwe(Hwe),
    /// Estimate allele frequencies from phenotypes by gene counting
    #[command(after_help = "Example:\n  mendov pop freq --phenotypes A=186,B=38,AB=13,O=284 --recessive O")]
    Freq(Freq),
    /// Estimate haplotype frequencies, D' and r² from unphased genotypes
    #[command(after_help = "Example:\n  mendov pop haplotypes hla.tsv --loci DQB,DRB,B --ld ld.tsv")]
    Haplotypes(Haplotypes),
}

#[derive(Args)]
#[command(next_help_heading = "People and sites")]
struct Choice {
    /// Use only these samples: a file of ids, or ids with commas between them
    #[arg(long, value_name = "IDS")]
    keep: Option<String>,
    /// A table of sample ids with any of sex, father, mother and groups
    #[arg(long, value_name = "TABLE")]
    samples: Option<PathBuf>,
    /// Give results for each value in this column of the sample table, by name or number; without
    /// one, pop names the populations of the genotype file
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Count people with a named parent too
    #[arg(long)]
    nonfounders: bool,
    /// Pseudo-autosomal regions: GRCh38, GRCh37, NCBI36, CHM13, none, or a BED file [default: told
    /// from the length of X in the header]
    #[arg(long, value_name = "BUILD|BED")]
    par: Option<String>,
    /// Read the four chromosome numbers after N as X, Y, XY and MT [default: 22 for PLINK files]
    #[arg(long, value_name = "N", value_parser = whole::<u64>(..))]
    autosomes: Option<u64>,
    /// Restrict the run to CHROM or CHROM:START-END, counted from 1 with both ends included
    #[arg(long)]
    region: Option<Region>,
    /// In a table, the loci or the columns of counts [default: told from the headings]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Tables")]
    columns: Vec<String>,
    /// The column that names the rows of a table of genotypes or counts, or else of the sample table
    #[arg(long, value_name = "C", help_heading = "Tables")]
    id_column: Option<String>,
    /// What stands for no allele or group, beside an empty cell [default: 0 for alleles, NA and the like]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Tables")]
    missing: Option<String>,
}

#[derive(Args)]
pub struct Hwe {
    /// VCF, BCF, PLINK .bed or .ped, Genepop, STRUCTURE, GenAlEx, or a table of genotypes or their
    /// counts; - reads standard input
    #[arg(required_unless_present = "counts")]
    genotypes: Option<PathBuf>,
    /// Test one locus: AA,AB,BB, and for further alleles AC,BC,CC and so on
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count, allow_hyphen_values = true,
          conflicts_with_all = ["genotypes", "Choice"])]
    counts: Vec<u64>,
    /// For an X-linked locus, the males with each allele; --counts then gives the females
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count, requires = "counts", conflicts_with = "genotypes")]
    males: Vec<u64>,
    /// Count only half of the observed table's own probability
    #[arg(long)]
    midp: bool,
    /// Use Pearson's chi-square test in place of the exact one
    #[arg(long, alias = "chisq", conflicts_with = "midp")]
    chi_square: bool,
    /// The most Monte Carlo draws for a site whose tables are too many to sum
    #[arg(long, value_name = "N", default_value_t = hwe::Options::default().draws, value_parser = whole::<u64>(100..))]
    draws: u64,
    /// A site fails if its p-value is below this in any group
    #[arg(long, value_name = "P", default_value = "1e-6", value_parser = probability, allow_negative_numbers = true)]
    min_p: f64,
    /// Also write the sites that do not fail: as FILE.vcf[.gz] their rows, as FILE.txt their ids, as
    /// FILE.bed their places
    #[arg(long, value_name = "FILE")]
    passing: Option<PathBuf>,
    /// Draw a de Finetti diagram, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw a QQ plot of the p-values of common variants, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    qq: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Args)]
pub struct Freq {
    /// A table with a locus or population in each row and a phenotype in each column
    #[arg(required_unless_present = "phenotypes")]
    table: Option<PathBuf>,
    /// Counts as NAME=COUNT; a name is an allele (A), a genotype (AB, 12/14), or several joined by |
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = named_count, conflicts_with = "table")]
    phenotypes: Vec<(String, u64)>,
    /// The table's columns of counts [default: those headed by phenotypes]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "phenotypes")]
    columns: Vec<String>,
    /// The column that names the loci or populations [default: the first other one]
    #[arg(long, value_name = "C", conflicts_with = "phenotypes")]
    id_column: Option<String>,
    /// Alleles that all others hide, such as O or a null allele
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    recessive: Vec<String>,
    /// Series in which each allele hides the later ones, such as 'A1>A2'
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = series)]
    dominance: Vec<Series>,
    /// A phenotype that could not be counted, such as that of two null alleles
    #[arg(long, value_name = "NAME", conflicts_with = "prior")]
    unobserved: Option<String>,
    /// Starting frequencies, in the order in which alleles are first named [default: equal]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = non_negative)]
    start: Option<Vec<f64>>,
    /// The most steps; with --plain, exactly this many [default: until they settle]
    #[arg(long, value_name = "N", value_parser = whole::<u32>(..=1_000_000))]
    iterations: Option<u32>,
    /// Textbook steps, without acceleration
    #[arg(long)]
    plain: bool,
    /// Dirichlet parameters, one for all alleles or one each: gives the posterior's mode, mean and interval
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = non_negative)]
    prior: Option<Vec<f64>>,
    /// The posterior probability within the interval
    #[arg(long, value_name = "P", default_value_t = 0.95, value_parser = probability, requires = "prior")]
    level: f64,
    /// Also write the log-likelihood and the goodness-of-fit test
    #[arg(long, value_name = "FILE")]
    fit: Option<PathBuf>,
    /// Also write the frequencies after each step
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

#[derive(Args)]
pub struct Haplotypes {
    /// VCF, BCF, PLINK .bed or .ped, Genepop, STRUCTURE, GenAlEx, or a table with two columns a locus;
    /// - reads standard input
    genotypes: PathBuf,
    /// The loci or site ids to use, in this order [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    loci: Vec<String>,
    /// Independent searches, of which the best is kept
    #[arg(long, value_name = "N", default_value_t = haplotypes::Options::default().restarts as u16, value_parser = whole::<u16>(1..))]
    restarts: u16,
    /// Also write D, D' and r² for each pair of loci
    #[arg(long, value_name = "FILE")]
    ld: Option<PathBuf>,
    /// Also write the log-likelihood
    #[arg(long, value_name = "FILE")]
    fit: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

fn count(text: &str) -> Result<u64, &'static str> {
    whole::<u32>(..)(text).map(u64::from).map_err(|_| "give a whole number of people")
}

fn named_count(text: &str) -> Result<(String, u64), &'static str> {
    let (name, people) = text.rsplit_once('=').ok_or("write NAME=COUNT, as in A=186")?;
    Ok((name.trim().to_owned(), count(people)?))
}

#[derive(Clone)]
struct Series(Vec<String>);

fn series(text: &str) -> Result<Series, &'static str> {
    let alleles: Vec<_> = text.split('>').map(|allele| allele.trim().to_owned()).collect();
    (alleles.len() > 1).then_some(Series(alleles)).ok_or("write 'A1>A2', in quotes")
}

impl Choice {
    fn of(self, path: PathBuf, common: &Common) -> pop::Genotypes {
        let Self { keep, samples, by, nonfounders, par, autosomes, region, columns, id_column, missing } =
            self;
        pop::Genotypes {
            path,
            keep,
            samples,
            by,
            nonfounders,
            par,
            autosomes,
            region,
            columns: Columns { data: columns, id: id_column, time: None, missing: missing.into() },
            meter: common.meter.clone(),
        }
    }
}

fn typed(genotypes: &[u64], males: &[u64]) -> Result<Counts> {
    let mut counts =
        Counts::of_genotypes(genotypes).filter(|counts| counts.people() > 0).ok_or_else(|| {
            Error::usage(
                "--counts takes AA,AB,BB, or 6 counts for three alleles, 10 for four and so on, not all zero",
            )
        })?;
    if ![0, counts.alleles()].contains(&males.len()) {
        return Err(Error::usage(format_args!(
            "--males takes one count for each of the {} alleles",
            counts.alleles()
        )));
    }
    males.iter().enumerate().for_each(|(allele, &people)| counts.add_haploid(allele, people));
    Ok(counts)
}

impl Verb {
    pub fn run(self, common: &Common) -> Result<Report> {
        let (output, seed) = (common.output.clone(), common.seed);
        match self {
            Self::Hwe(Hwe {
                genotypes,
                counts,
                males,
                midp,
                chi_square,
                draws,
                min_p,
                passing,
                plot,
                qq,
                choice,
            }) => {
                let tested = match genotypes {
                    Some(path) => Tested::File(Box::new(choice.of(path, common))),
                    None => Tested::Counts(typed(&counts, &males)?),
                };
                let options = hwe::Options { chi_square, mid_p: midp, draws, seed, monte_carlo: false };
                pop::Hwe { tested, options, min_p, output, passing, plot, qq }.run()
            }
            Self::Freq(freq) => {
                let Freq { start, plain, prior, unobserved, level, fit, trace, recessive, .. } = freq;
                let columns = Columns { data: freq.columns, id: freq.id_column, ..Columns::default() };
                let observed = freq
                    .table
                    .map_or(Observed::Counts(freq.phenotypes), |path| Observed::Table(path, columns));
                let dominance = counting::Dominance {
                    recessive,
                    series: freq.dominance.into_iter().map(|series| series.0).collect(),
                };
                let options = counting::Options {
                    start,
                    iterations: freq.iterations.map(|most| most as usize),
                    plain,
                    prior,
                };
                pop::Freq { observed, dominance, unobserved, options, level, seed, output, fit, trace }.run()
            }
            Self::Haplotypes(Haplotypes { genotypes, loci, restarts, ld, fit, choice }) => {
                let options = haplotypes::Options { restarts: restarts.into(), seed };
                pop::Haplotypes { genotypes: choice.of(genotypes, common), loci, options, output, ld, fit }
                    .run()
            }
        }
    }
}
