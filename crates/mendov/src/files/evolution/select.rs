//! The course and the resting points of selection.

use mendov_io::Result;
use mendov_plot::Lines;
use mendov_popgen::selection::{Population, Selection, Stability};

use super::{allele_name, genotype_names};
use crate::files::{Destination, Report, counted};

/// The columns that describe a population, and their values.
fn describe(selection: &Selection, population: &Population) -> Result<Vec<f64>> {
    let ([female, male], frequencies) = (selection.mean_fitness(population)?, population.frequencies());
    let mut values = vec![frequencies[0], female];
    values.extend(frequencies[1..].iter().chain(&population.genotypes));
    if let Some(males) = &population.males {
        values.extend(population.female_frequencies().iter().chain(males).chain([&male]));
    }
    Ok(values)
}

fn columns(first: &str, selection: &Selection, population: &Population) -> Vec<String> {
    let named = |prefix: &'static str, from| {
        (from..selection.alleles()).map(move |allele| format!("{prefix}_{}", allele_name(allele)))
    };
    let mut names: Vec<String> = [first, "frequency", "mean_fitness"].map(String::from).into();
    names.extend(named("frequency", 1).chain(genotype_names(selection.alleles())));
    if population.males.is_some() {
        names.extend(named("female", 0).chain(named("male", 0)).chain(["male_mean_fitness".into()]));
    }
    names.iter().map(|name| name.to_lowercase()).collect()
}

/// Writes a row for the start, which is generation 0, and for each generation after it.
pub fn select(
    selection: &Selection,
    mut population: Population,
    generations: u64,
    destination: &Destination,
) -> Result<Report> {
    let mut table = destination.table(&[])?;
    let mut curves: Vec<_> =
        (0..selection.alleles()).map(|allele| (allele_name(allele), Vec::new())).collect();
    selection.mean_fitness(&population)?;
    table.header(columns("generation", selection, &population))?;
    for generation in 0..=generations {
        if generation > 0 {
            population = selection.next(&population)?;
        }
        table.row([generation.to_string()], describe(selection, &population)?)?;
        if generation % (generations / 2000 + 1) == 0 {
            curves
                .iter_mut()
                .zip(population.frequencies())
                .for_each(|(curve, p)| curve.1.push((generation as f64, p)));
        }
    }
    table.finish_with(|| {
        Ok(Lines {
            title: "Selection".into(),
            x: "generation".into(),
            y: "allele frequency".into(),
            log_y: false,
            curves,
        }
        .draw())
    })?;
    Ok(Report::new(format!("followed {}", counted(generations as usize, "generation"))))
}

/// Writes a row for each equilibrium, with its `stability` in place of the generation.
pub fn equilibria(selection: &Selection, destination: &Destination) -> Result<Report> {
    let (mut table, all) = (destination.table(&[])?, selection.equilibria()?);
    all.first()
        .into_iter()
        .try_for_each(|first| table.header(columns("stability", selection, &first.population)))?;
    for equilibrium in &all {
        let stability = match equilibrium.stability {
            Stability::Stable => "stable",
            Stability::Neutral => "neutral",
            Stability::Unstable => "unstable",
        };
        table.row([stability], describe(selection, &equilibrium.population)?)?;
    }
    table.finish().map(|()| Report::new(format!("found {}", counted(all.len(), "resting point"))))
}
