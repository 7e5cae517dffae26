//! Offspring tables.

use std::collections::BTreeMap;
use std::path::Path;

use mendov_io::{Number, Result};
use mendov_popgen::cross::mating_table;

use super::genotype_names;
use crate::files::{Destination, Report, counted};

/// Writes `genotype probability phenotype phenotype_probability` for parents such as `AaBb`.
pub fn cross(mother: &str, father: &str, output: &Path) -> Result<Report> {
    let (mut table, offspring) =
        (Destination::file(output).table(&[])?, mendov_popgen::cross::cross(mother, father)?);
    table.header(["genotype", "probability", "phenotype", "phenotype_probability"])?;
    for child in &offspring {
        table.row(
            [&child.genotype, &Number(child.probability).to_string(), &child.phenotype],
            [child.phenotype_probability],
        )?;
    }
    table.finish()?;
    let phenotypes: BTreeMap<&str, f64> =
        offspring.iter().map(|child| (&*child.phenotype, child.phenotype_probability)).collect();
    let rarest = phenotypes.values().copied().fold(1.0, f64::min);
    let parts: Vec<String> = phenotypes.values().take(32).map(|p| Number(p / rarest).to_string()).collect();
    let ratio = if (2..32).contains(&parts.len()) {
        format!(" in the ratio {}", parts.join(":"))
    } else {
        String::new()
    };
    Ok(Report::new(format!(
        "{}, {}{ratio}",
        counted(offspring.len(), "genotype"),
        counted(phenotypes.len(), "phenotype")
    )))
}

/// Writes `mother father probability` and the offspring's shares, from genotype frequencies.
pub fn matings(frequencies: &[f64], output: &Path) -> Result<Report> {
    let (mut table, matings) = (Destination::file(output).table(&[])?, mating_table(frequencies)?);
    let names = genotype_names((2 * frequencies.len()).isqrt());
    table.header(
        ["mother", "father", "probability"]
            .map(String::from)
            .into_iter()
            .chain(names.iter().map(|name| name.to_lowercase())),
    )?;
    for mating in &matings {
        table.row(
            mating.parents.map(|parent| &names[parent]),
            [mating.probability].into_iter().chain(mating.offspring.iter().copied()),
        )?;
    }
    table.finish().map(|()| Report::new(counted(matings.len(), "mating")))
}
