//! Mendel's laws: the offspring of a cross at unlinked loci, and the mating table.
//!
//! ```
//! use mendov_popgen::cross::cross;
//!
//! let offspring = cross("Aa", "Aa")?;
//! assert_eq!((&*offspring[1].genotype, offspring[1].probability), ("Aa", 0.5));
//! assert_eq!((&*offspring[1].phenotype, offspring[1].phenotype_probability), ("A_", 0.75));
//! # Ok::<(), mendov_io::Error>(())
//! ```

use mendov_io::{Error, Result, Row, excerpt};

use crate::selection::{alleles_of, distribution, genotypes};

/// Twelve loci have 531,441 genotypes.
const MOST_LOCI: usize = 12;

/// One genotype among the offspring.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Offspring {
    /// As in `AaBB`.
    pub genotype: String,
    /// Its probability.
    pub probability: f64,
    /// As in `A_bb`, with capitals dominant.
    pub phenotype: String,
    /// The probability of that phenotype, from all its genotypes.
    pub phenotype_probability: f64,
}

/// Each locus's letter and its number of capitals.
fn loci(parent: &str) -> Result<Vec<(char, usize)>> {
    let letters: Vec<char> = parent.chars().filter(|c| !c.is_whitespace()).collect();
    let locus = |pair: &[char]| match *pair {
        [a, b] if a.is_ascii_alphabetic() && a.eq_ignore_ascii_case(&b) => {
            Some((a.to_ascii_uppercase(), usize::from(a.is_uppercase()) + usize::from(b.is_uppercase())))
        }
        _ => None,
    };
    let distinct = |loci: &Vec<(char, usize)>| {
        (0..loci.len()).all(|i| loci[..i].iter().all(|other| other.0 != loci[i].0))
    };
    letters.chunks(2).map(locus).collect::<Option<Vec<_>>>().filter(|loci| (1..=MOST_LOCI).contains(&loci.len()) && distinct(loci)).ok_or_else(|| {
        Error::usage(format_args!("'{}' is no genotype; write each of 1 to {MOST_LOCI} loci as its own letter twice, as in AaBb", excerpt(parent.as_bytes())))
    })
}

/// The possible offspring of two parents such as `AaBb`, in alphabetical order.
pub fn cross(mother: &str, father: &str) -> Result<Vec<Offspring>> {
    let (mother, father) = (loci(mother)?, loci(father)?);
    let mut all = vec![Offspring {
        genotype: String::new(),
        probability: 1.0,
        phenotype: String::new(),
        phenotype_probability: 1.0,
    }];
    for &(big, capitals) in &mother {
        let other = father.iter().find(|locus| locus.0 == big).filter(|_| father.len() == mother.len());
        let (p, q) = (
            capitals as f64 / 2.0,
            other.ok_or_else(|| Error::usage("give both parents the same loci"))?.1 as f64 / 2.0,
        );
        let (small, recessive) = (big.to_ascii_lowercase(), (1.0 - p) * (1.0 - q));
        let dominant = ([big, '_'], 1.0 - recessive);
        let outcomes = [
            ([big, big], p * q, dominant),
            ([big, small], p * (1.0 - q) + (1.0 - p) * q, dominant),
            ([small, small], recessive, ([small, small], recessive)),
        ];
        let extend = |before: Offspring| {
            outcomes.into_iter().filter(|outcome| outcome.1 > 0.0).map(
                move |(genotype, p, (phenotype, share))| Offspring {
                    genotype: before.genotype.chars().chain(genotype).collect(),
                    probability: before.probability * p,
                    phenotype: before.phenotype.chars().chain(phenotype).collect(),
                    phenotype_probability: before.phenotype_probability * share,
                },
            )
        };
        all = all.into_iter().flat_map(extend).collect();
    }
    Ok(all)
}

/// One row of the mating table. Genotypes are numbered as by [`genotypes`].
#[derive(Clone, Debug, PartialEq)]
pub struct Mating {
    /// The mother's and the father's genotype.
    pub parents: [usize; 2],
    /// How often such a pair forms at random.
    pub probability: f64,
    /// The share of each genotype among its offspring.
    pub offspring: Vec<f64>,
}

/// Every ordered pair of parents, from the genotype frequencies at one locus.
pub fn mating_table(frequencies: &[f64]) -> Result<Vec<Mating>> {
    const MOST_ALLELES: usize = 12;
    let (alleles, frequencies) = (alleles_of(frequencies.len())?, distribution(frequencies)?);
    if alleles > MOST_ALLELES {
        return Err(Error::usage(format_args!("the mating table takes at most {MOST_ALLELES} alleles")));
    }
    let mating = |(mother, (a, b)): (usize, (usize, usize)), (father, (c, d)): (usize, (usize, usize))| {
        let children = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| (x.min(y), x.max(y)));
        let offspring = genotypes(alleles)
            .map(|genotype| children.iter().filter(|&&child| child == genotype).count() as f64 / 4.0)
            .collect();
        Mating {
            parents: [mother, father],
            probability: frequencies[mother] * frequencies[father],
            offspring,
        }
    };
    let all = genotypes(alleles).enumerate();
    Ok(all.clone().flat_map(|mother| all.clone().map(move |father| mating(mother, father))).collect())
}
