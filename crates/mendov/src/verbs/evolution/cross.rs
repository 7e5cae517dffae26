//! The offspring of a cross, and the mating table.

use std::collections::BTreeMap;
use std::fmt;

use mendov_io::{Number, Result, Row, Sink};
use mendov_popgen::cross::{Offspring, cross, mating_table};

use super::genotype_names;
use crate::verbs::{Report, counted};

/// One pair of parents.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Mating {
    /// Her genotype.
    pub mother: String,
    /// His.
    pub father: String,
    /// How often such a pair forms at random.
    pub probability: f64,
    /// The share of each genotype among its offspring.
    #[row(spread)]
    pub offspring: Vec<f64>,
}

/// What the table holds.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The genotypes of the offspring.
    pub genotypes: usize,
    /// For a cross, the share of each phenotype over that of the rarest.
    pub ratio: Vec<f64>,
    /// For a mating table, its rows.
    pub matings: Option<usize>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(matings) = self.matings {
            return f.write_str(&counted(matings, "mating"));
        }
        write!(f, "{}, {}", counted(self.genotypes, "genotype"), counted(self.ratio.len(), "phenotype"))?;
        if (2..32).contains(&self.ratio.len()) {
            let parts: Vec<String> = self.ratio.iter().map(|&part| Number(part).to_string()).collect();
            write!(f, " in the ratio {}", parts.join(":"))?;
        }
        Ok(())
    }
}

/// Gives the offspring of parents such as `AaBb`.
pub fn run(mother: &str, father: &str, rows: &mut Sink<Offspring>) -> Result<Report<Summary>> {
    let offspring = cross(mother, father)?;
    let phenotypes: BTreeMap<&str, f64> =
        offspring.iter().map(|child| (&*child.phenotype, child.phenotype_probability)).collect();
    let rarest = phenotypes.values().copied().fold(1.0, f64::min);
    let ratio = phenotypes.values().map(|share| share / rarest).collect();
    let summary = Summary { genotypes: offspring.len(), ratio, matings: None };
    rows.extend(offspring).map(|()| Report::new(summary))
}

/// Gives every pair of parents, from genotype frequencies.
pub fn matings(frequencies: &[f64], rows: &mut Sink<Mating>) -> Result<Report<Summary>> {
    let matings = mating_table(frequencies)?;
    let names = genotype_names((2 * frequencies.len()).isqrt());
    let summary = Summary { genotypes: names.len(), ratio: Vec::new(), matings: Some(matings.len()) };
    rows.rename("offspring", names.iter().map(|name| name.to_lowercase()));
    rows.extend(matings.into_iter().map(|mating| {
        let [mother, father] = mating.parents.map(|parent| names[parent].clone());
        Mating { mother, father, probability: mating.probability, offspring: mating.offspring }
    }))?;
    Ok(Report::new(summary))
}
