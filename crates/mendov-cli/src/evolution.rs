//! `mendov pop drift`, `pop select` and `pop cross`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use mendov::files::evolution::{self, Horizon};
use mendov::files::{Destination, Report};
use mendov::popgen::drift::WrightFisher;
use mendov::popgen::selection::{Population, Selection};
use mendov::{Error, Result};

use crate::common::{Common, number, probability, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// The offspring of two parents, or the mating table of a population
    #[command(
        after_help = "Examples:\n  mendov pop cross AaBb AaBb\n  mendov pop cross --genotypes 0.5,0,0.5"
    )]
    Cross {
        /// Two genotypes at unlinked loci; capitals are dominant
        #[arg(num_args = 2, value_names = ["MOTHER", "FATHER"], required_unless_present = "genotypes", action = clap::ArgAction::Set)]
        parents: Vec<String>,
        /// Genotype frequencies AA,AB,BB of a population, in place of parents
        #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = probability, conflicts_with = "parents")]
        genotypes: Vec<f64>,
    },
    /// Selection in an infinite population, generation by generation
    #[command(after_help = "Example:\n  mendov pop select --fitness 0.9,1,0.2 --frequency 0.5")]
    Select(Select),
    /// Wright-Fisher drift, exact or simulated
    #[command(after_help = "Example:\n  mendov pop drift --copies 2000 --start 1 --selection 0.01")]
    Drift(Drift),
}

#[derive(Args)]
pub struct Select {
    /// Of AA,AB,BB, or for more alleles AA,AB,BB,AC,BC,CC and so on [default: all equal]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = number)]
    fitness: Vec<f64>,
    /// The first allele's frequency, or a list for all alleles
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = probability, required_unless_present_any = ["genotypes", "equilibria"])]
    frequency: Vec<f64>,
    /// Start from genotype frequencies, ordered like --fitness
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = probability, conflicts_with = "frequency")]
    genotypes: Vec<f64>,
    /// The locus is on the X chromosome; the flags above then describe females
    #[arg(long)]
    x_linked: bool,
    /// Of males with each allele; implies --x-linked [default: all equal]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = number)]
    male_fitness: Vec<f64>,
    /// Like --frequency, for males; implies --x-linked [default: as in females]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = probability)]
    male_frequency: Vec<f64>,
    /// How many generations to follow
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = whole::<u64>(..=100_000_000))]
    generations: u64,
    /// List the equilibria and their stability, in place of the generations
    #[arg(long, conflicts_with_all = ["plot", "generations"])]
    equilibria: bool,
    /// Draw the allele frequencies
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Drift {
    /// Gene copies in the population: twice the number of diploids
    #[arg(long, value_name = "2N", value_parser = whole::<u32>(1..))]
    copies: u32,
    /// Copies of the allele at the start, or a distribution as in 1=0.7,2=0.3
    #[arg(long, value_name = "COUNT", value_delimiter = ',', value_parser = weighted_count, required_unless_present_any = ["frequency", "equilibrium"])]
    start: Vec<(usize, f64)>,
    /// The start as a frequency, rounded to a whole count
    #[arg(long, value_name = "P", value_parser = probability, conflicts_with = "start")]
    frequency: Option<f64>,
    /// The allele's homozygote has fitness 1 + s, and the other 1
    #[arg(long, value_name = "s", default_value_t = 0.0, allow_hyphen_values = true, value_parser = number)]
    selection: f64,
    /// The heterozygote has fitness 1 + hs
    #[arg(long, value_name = "h", default_value_t = 0.5, allow_hyphen_values = true, value_parser = number)]
    dominance: f64,
    /// Rates away from the allele and towards it
    #[arg(long, value_name = "u,v", value_delimiter = ',', default_value = "0,0", value_parser = probability)]
    mutation: Vec<f64>,
    /// The distribution of the count after T generations
    #[arg(long, value_name = "T", value_parser = whole::<u64>(..))]
    generations: Option<u64>,
    /// The distribution of the count in the long run
    #[arg(long, conflicts_with_all = ["generations", "simulate"])]
    equilibrium: bool,
    /// Estimate from simulated populations, in place of solving exactly
    #[arg(long, value_name = "RUNS", value_parser = whole::<u32>(1..))]
    simulate: Option<u32>,
    /// Draw 20 simulated runs, or an exact distribution
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn weighted_count(text: &str) -> Result<(usize, f64), &'static str> {
    let (count, weight) = text.split_once('=').unwrap_or((text, "1"));
    Ok((
        count.trim().parse().map_err(|_| "give a whole number of copies, or use --frequency")?,
        probability(weight)?,
    ))
}

impl Verb {
    pub fn run(self, common: &Common) -> Result<Report> {
        match self {
            Self::Cross { parents, genotypes } => match &parents[..] {
                [mother, father] => evolution::cross(mother, father, &common.output),
                _ => evolution::matings(&genotypes, &common.output),
            },
            Self::Select(select) => select.run(common),
            Self::Drift(drift) => drift.run(common),
        }
    }
}

impl Select {
    fn run(self, common: &Common) -> Result<Report> {
        let destination = Destination { output: common.output.clone(), plot: self.plot };
        let complete = |given: &[f64]| if let [p] = *given { vec![p, 1.0 - p] } else { given.to_vec() };
        let or_equal =
            |given: Vec<f64>, count: usize| if given.is_empty() { vec![1.0; count] } else { given };
        let population = match (&self.frequency[..], &self.genotypes[..]) {
            ([], []) => Population::at_random(&[0.5, 0.5]),
            ([], genotypes) => Population::of_genotypes(genotypes),
            (frequencies, _) => Population::at_random(&complete(frequencies)),
        }?;
        let (is_x_linked, females) = (
            self.x_linked || self.male_fitness.len() + self.male_frequency.len() > 0,
            population.female_frequencies(),
        );
        let fitness = or_equal(self.fitness, population.genotypes.len());
        let (selection, population) = if is_x_linked {
            let selection = Selection::x_linked(&fitness, &or_equal(self.male_fitness, females.len()))?;
            (
                selection,
                population.with_males(&if self.male_frequency.is_empty() {
                    females
                } else {
                    complete(&self.male_frequency)
                })?,
            )
        } else {
            (Selection::autosomal(&fitness)?, population)
        };
        if self.equilibria {
            evolution::equilibria(&selection, &destination)
        } else {
            evolution::select(&selection, population, self.generations, &destination)
        }
    }
}

impl Drift {
    fn run(self, common: &Common) -> Result<Report> {
        let [away, towards] = self.mutation[..] else {
            return Err(Error::usage("--mutation takes two rates, as in 1e-4,1e-9"));
        };
        let model = WrightFisher {
            copies: self.copies as usize,
            selection: self.selection,
            dominance: self.dominance,
            away,
            towards,
        };
        let start = match self.frequency.map(|p| (p, (p * f64::from(self.copies)).round() as usize)) {
            Some((p, count)) if [0, model.copies].contains(&count) && p > 0.0 && p < 1.0 => {
                return Err(Error::usage(format_args!(
                    "--frequency {p} rounds to {count} of {} copies; give --start",
                    self.copies
                )));
            }
            Some((_, count)) => vec![(count, 1.0)],
            None if self.start.is_empty() && away + towards == 0.0 => {
                return Err(Error::usage("without mutation the long run depends on the start; give --start"));
            }
            None if self.start.is_empty() => vec![(0, 1.0)],
            None => self.start,
        };
        let horizon = self.generations.map_or(
            if self.equilibrium { Horizon::Equilibrium } else { Horizon::Absorption },
            Horizon::Generations,
        );
        let destination = Destination { output: common.output.clone(), plot: self.plot };
        evolution::Drift {
            model,
            start,
            horizon,
            runs: self.simulate.map(|runs| runs as usize),
            seed: common.seed,
            destination,
        }
        .run()
    }
}
