//! The course and the resting points of selection.

use std::fmt;

use mendov_io::{Error, Result, Row, Sink};
use mendov_plot::Lines;
use mendov_popgen::selection::{Population, Selection};

use super::{allele_name, genotype_names};
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, counted};

/// The locus and its start.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The fitnesses of AA,AB,BB, or for more alleles AA,AB,BB,AC,BC,CC and so on; by default all equal
    pub fitness: Vec<f64>,
    /// The starting frequency of allele A, or a list for all alleles
    pub frequency: Vec<f64>,
    /// Start from genotype frequencies, ordered like `fitness`
    #[option(conflicts = "frequency")]
    pub genotypes: Vec<f64>,
    /// The locus is on the X chromosome; `fitness`, `frequency` and `genotypes` then describe females
    pub x_linked: bool,
    /// The fitness of males with each allele, by default all equal; implies `x_linked`
    pub male_fitness: Vec<f64>,
    /// Like `frequency` for males, by default as in females; implies `x_linked`
    pub male_frequency: Vec<f64>,
    /// How many generations to follow
    #[option(default = 100, range = 0..=1e8)]
    pub generations: usize,
    /// List the equilibria in place of the generations. A stable one also resists the alleles that it lacks
    #[option(conflicts = "generations")]
    pub equilibria: bool,
}

/// A population before selection.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Generation {
    /// The start is 0. It is no column for equilibria.
    pub generation: usize,
    /// `stable`, `neutral` or `unstable`. It is a column only for equilibria.
    pub stability: &'static str,
    /// Of the first allele.
    pub frequency: f64,
    /// At an X-linked locus, that of females.
    pub mean_fitness: f64,
    /// Of the other alleles.
    #[row(spread)]
    pub other_frequencies: Vec<f64>,
    /// The genotype frequencies.
    #[row(spread)]
    pub genotypes: Vec<f64>,
    /// At an X-linked locus, the allele frequencies of females and then of males.
    #[row(spread)]
    pub by_sex: Vec<f64>,
    /// It is a column only at such a locus.
    pub male_mean_fitness: f64,
}

impl Generation {
    fn of(selection: &Selection, population: &Population) -> Result<Self> {
        let [mean_fitness, male_mean_fitness] = selection.mean_fitness(population)?;
        let mut other_frequencies = population.frequencies();
        let by_sex =
            population.males.as_ref().map(|males| [&population.female_frequencies()[..], males].concat());
        Ok(Self {
            frequency: other_frequencies.remove(0),
            mean_fitness,
            other_frequencies,
            genotypes: population.genotypes.clone(),
            by_sex: by_sex.unwrap_or_default(),
            male_mean_fitness,
            ..Self::default()
        })
    }
}

/// What the table holds.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Summary {
    /// The generations after the start.
    pub generations: usize,
    /// The equilibria, if they were asked for.
    pub equilibria: Option<usize>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.equilibria {
            Some(equilibria) => write!(f, "found {}", counted(equilibria, "resting point")),
            None => write!(f, "followed {}", counted(self.generations, "generation")),
        }
    }
}

impl Options {
    fn model(&self) -> Result<(Selection, Population)> {
        let completed = |given: &[f64]| if let [p] = *given { vec![p, 1.0 - p] } else { given.to_vec() };
        let or_equal =
            |given: &[f64], count| if given.is_empty() { vec![1.0; count] } else { given.to_vec() };
        let population = match (&self.frequency[..], &self.genotypes[..]) {
            ([], []) if self.equilibria => Population::at_random(&[0.5, 0.5]),
            ([], []) => Err(Error::usage("give `frequency`, `genotypes` or `equilibria`")),
            ([], genotypes) => Population::of_genotypes(genotypes),
            (frequencies, _) => Population::at_random(&completed(frequencies)),
        }?;
        let fitness = or_equal(&self.fitness, population.genotypes.len());
        let is_x_linked = self.x_linked || !self.male_fitness.is_empty() || !self.male_frequency.is_empty();
        if !is_x_linked {
            return Ok((Selection::autosomal(&fitness)?, population));
        }
        let females = population.female_frequencies();
        let selection = Selection::x_linked(&fitness, &or_equal(&self.male_fitness, females.len()))?;
        let males = if self.male_frequency.is_empty() { females } else { completed(&self.male_frequency) };
        Ok((selection, population.with_males(&males)?))
    }
}

/// Gives the start and each generation after it, and draws them; or else gives each equilibrium.
pub fn run(options: &Options, rows: &mut Sink<Generation>, plot: &mut Canvas) -> Result<Report<Summary>> {
    options.check()?;
    let (selection, population) = options.model()?;
    name_columns(selection.alleles(), population.males.is_some(), rows);
    rows.omit(&[if options.equilibria { "generation" } else { "stability" }]);
    if !options.equilibria {
        follow(&selection, population, options.generations, rows, plot)?;
        return Ok(Report::new(Summary { generations: options.generations, equilibria: None }));
    }
    let equilibria = selection.equilibria()?;
    for found in &equilibria {
        rows.push(Generation {
            stability: found.stability.name(),
            ..Generation::of(&selection, &found.population)?
        })?;
    }
    Ok(Report::new(Summary { generations: 0, equilibria: Some(equilibria.len()) }))
}

fn name_columns(alleles: usize, is_x_linked: bool, rows: &mut Sink<Generation>) {
    let named =
        |prefix| (0..alleles).map(move |allele| format!("{prefix}_{}", allele_name(allele).to_lowercase()));
    rows.rename("other_frequencies", named("frequency").skip(1));
    rows.rename("genotypes", genotype_names(alleles).iter().map(|name| name.to_lowercase()));
    if is_x_linked {
        rows.rename("by_sex", named("female").chain(named("male")));
    } else {
        rows.omit(&["by_sex", "male_mean_fitness"]);
    }
}

fn follow(
    selection: &Selection,
    mut population: Population,
    generations: usize,
    rows: &mut Sink<Generation>,
    plot: &mut Canvas,
) -> Result<()> {
    const MOST_POINTS: usize = 2000;
    let mut curves: Vec<_> =
        (0..selection.alleles()).map(|allele| (allele_name(allele), Vec::new())).collect();
    for generation in 0..=generations {
        mendov_runtime::check_interrupt();
        if generation > 0 {
            population = selection.next(&population)?;
        }
        rows.push(Generation { generation, ..Generation::of(selection, &population)? })?;
        if generation % (generations / MOST_POINTS + 1) == 0 {
            for ((_, points), frequency) in curves.iter_mut().zip(population.frequencies()) {
                points.push((generation as f64, frequency));
            }
        }
    }
    let [title, x, y] = ["Selection", "generation", "allele frequency"].map(String::from);
    plot.draw(|| Ok(Lines { title, x, y, log_y: false, curves }.draw()))
}
