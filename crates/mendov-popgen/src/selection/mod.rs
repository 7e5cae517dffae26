//! Selection in an infinite population that mates at random.
//!
//! Genotypes are listed as in VCF: AA, AB, BB, AC, BC, CC.
//!
//! ```
//! use mendov_popgen::selection::{Population, Selection};
//!
//! let selection = Selection::autosomal(&[0.9, 1.0, 0.2])?;
//! let next = selection.next(&Population::at_random(&[0.5, 0.5])?)?;
//! assert!((next.frequencies()[0] - 0.6129032).abs() < 1e-7);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod equilibria;

pub use equilibria::{Equilibrium, Stability};
use mendov_io::{Error, Result};

pub use crate::hwe::counts::pairs as genotypes;

/// The number of alleles that have this many genotypes.
pub(crate) fn alleles_of(genotypes: usize) -> Result<usize> {
    let found = (2..=genotypes).find(|alleles| alleles * (alleles + 1) / 2 == genotypes);
    found.ok_or_else(|| {
        Error::usage(format_args!(
            "{genotypes} values fit no number of alleles; give 3 (AA,AB,BB), 6 (AA,AB,BB,AC,BC,CC), 10, …"
        ))
    })
}

/// Frequencies that sum to one within 0.01, made to do so exactly.
pub(crate) fn distribution(values: &[f64]) -> Result<Vec<f64>> {
    let mut values = values.to_vec();
    mendov_prob::make_distribution(&mut values)
        .map_err(|_| Error::usage("frequencies must not be negative, and must sum to 1"))?;
    Ok(values)
}

/// One generation before selection.
#[derive(Clone, Debug, PartialEq)]
pub struct Population {
    /// Genotype frequencies; at an X-linked locus, those of females.
    pub genotypes: Vec<f64>,
    /// At an X-linked locus, the allele frequencies of males.
    pub males: Option<Vec<f64>>,
    alleles: usize,
}

impl Population {
    /// Hardy-Weinberg proportions for these allele frequencies.
    pub fn at_random(frequencies: &[f64]) -> Result<Self> {
        distribution(frequencies).map(|gametes| Self::born_of(&gametes, &gametes, false))
    }

    /// Any genotype frequencies.
    pub fn of_genotypes(frequencies: &[f64]) -> Result<Self> {
        Ok(Self {
            alleles: alleles_of(frequencies.len())?,
            genotypes: distribution(frequencies)?,
            males: None,
        })
    }

    /// Makes these the females at an X-linked locus, beside males with the given frequencies.
    pub fn with_males(self, frequencies: &[f64]) -> Result<Self> {
        Ok(Self { males: Some(distribution(frequencies)?), ..self })
    }

    fn born_of(eggs: &[f64], sperm: &[f64], x_linked: bool) -> Self {
        let share =
            |(a, b): (usize, usize)| eggs[a] * sperm[b] + if a == b { 0.0 } else { eggs[b] * sperm[a] };
        Self {
            genotypes: genotypes(eggs.len()).map(share).collect(),
            males: x_linked.then(|| eggs.to_vec()),
            alleles: eggs.len(),
        }
    }

    /// The copies of each allele in the genotypes, each weighted by `weight(its index)`.
    fn copies(&self, weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut copies = vec![0.0; self.alleles];
        for (index, ((a, b), share)) in genotypes(self.alleles).zip(&self.genotypes).enumerate() {
            copies[a] += share * weight(index) / 2.0;
            copies[b] += share * weight(index) / 2.0;
        }
        copies
    }

    /// The allele frequencies of [`Population::genotypes`].
    pub fn female_frequencies(&self) -> Vec<f64> {
        self.copies(|_| 1.0)
    }

    /// The allele frequencies over all chromosomes; females have two of three X.
    pub fn frequencies(&self) -> Vec<f64> {
        let females = self.female_frequencies();
        self.males.as_ref().map_or(females.clone(), |males| {
            females.iter().zip(males).map(|(f, m)| (2.0 * f + m) / 3.0).collect()
        })
    }
}

/// Viabilities at one locus.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    alleles: usize,
    genotypes: Vec<f64>,
    males: Option<Vec<f64>>,
}

impl Selection {
    /// From each genotype's fitness.
    pub fn autosomal(fitnesses: &[f64]) -> Result<Self> {
        check_fitnesses(fitnesses)?;
        Ok(Self { alleles: alleles_of(fitnesses.len())?, genotypes: fitnesses.to_vec(), males: None })
    }

    /// From the fitness of each female genotype, and of males with each allele.
    pub fn x_linked(females: &[f64], males: &[f64]) -> Result<Self> {
        check_fitnesses(males)?;
        let selection = Self { males: Some(males.to_vec()), ..Self::autosomal(females)? };
        if males.len() == selection.alleles {
            Ok(selection)
        } else {
            Err(Error::usage("give one male fitness for each allele"))
        }
    }

    /// The number of alleles.
    pub fn alleles(&self) -> usize {
        self.alleles
    }

    /// The frequencies among eggs and among sperm, and the mean fitness behind each.
    fn gametes(&self, population: &Population) -> Result<[(Vec<f64>, f64); 2]> {
        if population.alleles != self.alleles
            || population.males.as_ref().map(Vec::len) != self.males.as_ref().map(Vec::len)
        {
            return Err(Error::usage(format_args!(
                "the fitnesses are for {} alleles, and the frequencies must be too",
                self.alleles
            )));
        }
        let eggs = population.copies(|genotype| self.genotypes[genotype]);
        let sperm = population
            .males
            .iter()
            .zip(&self.males)
            .map(|(shares, fitnesses)| shares.iter().zip(fitnesses).map(|(p, w)| p * w).collect())
            .next();
        Ok([eggs.clone(), sperm.unwrap_or(eggs)].map(|mut gametes| {
            let mean = mendov_prob::normalise(&mut gametes);
            (gametes, mean)
        }))
    }

    /// The mean fitness of females and of males, which differ only at an X-linked locus.
    pub fn mean_fitness(&self, population: &Population) -> Result<[f64; 2]> {
        Ok(self.gametes(population)?.map(|gametes| gametes.1))
    }

    /// The offspring of those who survive.
    pub fn next(&self, population: &Population) -> Result<Population> {
        match self.gametes(population)? {
            [(_, 0.0), _] | [_, (_, 0.0)] => Err(Error::new(
                "the population dies out: all who are left, of one sex at least, have fitness 0",
            )),
            [(eggs, _), (sperm, _)] => Ok(Population::born_of(&eggs, &sperm, self.males.is_some())),
        }
    }
}

fn check_fitnesses(fitnesses: &[f64]) -> Result<()> {
    if fitnesses.iter().all(|fitness| (0.0..1e100).contains(fitness)) {
        Ok(())
    } else {
        Err(Error::usage("fitnesses must be 0 or more"))
    }
}
