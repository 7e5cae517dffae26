//! `mendov pop cross`, `pop select` and `pop drift`.

use mendov_io::{Error, Result};

use super::{Destination, FigureOptions, Job, Outputs, Report, jobs};
use crate::options::Options;
use crate::verbs::evolution::{cross, drift, select};

jobs! {
    "cross" => Cross,
    "select" => Select,
    "drift" => Drift,
}

/// List the offspring of two parents, or the mating table of a population
#[derive(Debug, Options)]
#[option(example = "mendov pop cross AaBb AaBb\nmendov pop cross --genotypes 0.5,0,0.5")]
pub struct Cross {
    /// The mother's genotype at up to 12 unlinked loci, such as AaBb; capitals are dominant
    #[option(positional)]
    pub mother: Option<String>,
    /// The father's genotype at the same loci
    #[option(positional)]
    pub father: Option<String>,
    /// In place of parents, a population's frequencies of the genotypes AA,AB,BB
    pub genotypes: Vec<f64>,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Cross {
    type Summary = cross::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<cross::Summary>> {
        match (&self.mother, &self.father, &self.genotypes[..]) {
            (Some(mother), Some(father), []) => {
                outputs.with_table(&self.output, |rows| cross::run(mother, father, rows))
            }
            (None, None, [_, ..]) => {
                outputs.with_table(&self.output, |rows| cross::matings(&self.genotypes, rows))
            }
            _ => Err(Error::usage("give either `mother` and `father`, or `genotypes`")),
        }
    }
}

/// Follow selection in an infinite population, or find its equilibria
///
/// Mating is random, and the alleles are named A, B, C and so on. Each row is a generation before
/// selection, and its frequency is that of A.
#[derive(Debug, Options)]
#[option(example = "mendov pop select --fitness 0.9,1,0.2 --frequency 0.5")]
pub struct Select {
    /// The locus and its start.
    #[option(flatten)]
    pub options: select::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw the allele frequencies
    #[option(conflicts = "equilibria")]
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Select {
    type Summary = select::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<select::Summary>> {
        outputs.with_plot(&self.output, self.figure.canvas(&self.plot)?, |rows, plot| {
            select::run(&self.options, rows, plot)
        })
    }
}

/// Solve or simulate Wright-Fisher drift in a finite population
///
/// Gives the chances that an allele is fixed or lost, and the mean times in generations. The time to an
/// outcome counts only the populations that end that way, and is nan if none can.
#[derive(Debug, Options)]
#[option(example = "mendov pop drift --copies 2000 --start 1 --selection 0.01")]
pub struct Drift {
    /// The population, and what is asked of it.
    #[option(flatten)]
    pub options: drift::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw 20 simulated runs, or an exact distribution
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Drift {
    type Summary = drift::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<drift::Summary>> {
        let mut sinks = drift::Sinks { plot: self.figure.canvas(&self.plot)?, ..Default::default() };
        if self.options.asks_for_distribution() {
            sinks.distribution = self.output.table()?;
        } else {
            sinks.fates = self.output.table()?;
        }
        let report = drift::run(&self.options, &mut sinks)?;
        outputs.add("output", sinks.fates)?;
        outputs.add("output", sinks.distribution)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}
