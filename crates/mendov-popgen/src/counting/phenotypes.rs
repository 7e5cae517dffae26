//! From the names of phenotypes to the genotypes behind them.

use mendov_io::{Error, Result, excerpt};

use crate::hwe::{Counts, pairs, place};

/// Which alleles hide which. Alleles not named here are codominant.
#[derive(Clone, Debug, Default)]
pub struct Dominance {
    /// Alleles that every allele outside this list hides.
    pub recessive: Vec<String>,
    /// Series in which each allele hides all later ones.
    pub series: Vec<Vec<String>>,
}

impl Dominance {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.series.iter().flatten().chain(&self.recessive).map(String::as_str)
    }

    fn hides(&self, a: &str, b: &str) -> bool {
        let rank = |list: &[String], name| list.iter().position(|other| other == name);
        let in_series = |list: &Vec<String>| rank(list, a).zip(rank(list, b)).is_some_and(|(a, b)| a < b);
        (rank(&self.recessive, a).is_none() && rank(&self.recessive, b).is_some())
            || self.series.iter().any(in_series)
    }

    /// The one or two alleles that a name shows, if it is not just a word.
    fn alleles_in<'a>(&self, name: &'a str) -> Option<Vec<&'a str>> {
        if name.contains('/') || self.names().any(|known| known == name) {
            return Some(name.splitn(2, '/').map(str::trim).collect());
        }
        let starts: Vec<_> = name.match_indices(char::is_alphabetic).map(|found| found.0).collect();
        match starts[..] {
            [0] => Some(vec![name]),
            [0, second] => Some(vec![&name[..second], &name[second..]]),
            _ => None,
        }
    }

    /// Whether a name is made of alleles, as `A`, `A1B` and `12/14` are and `Country` is not.
    pub fn is_phenotype(&self, name: &str) -> bool {
        self.alleles_in(name).is_some()
    }
}

/// Genotypes that look alike, and the people who have one of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Class {
    pub genotypes: Vec<(usize, usize)>,
    pub people: f64,
}

/// Counts of people in classes that share out the genotypes of one locus.
#[derive(Clone, Debug, PartialEq)]
pub struct Phenotypes {
    pub(super) alleles: Vec<String>,
    pub(super) classes: Vec<Class>,
    /// Genotypes whose bearers never enter the sample.
    pub(super) unobserved: Vec<(usize, usize)>,
}

impl Phenotypes {
    /// The most alleles at one locus.
    pub const MOST_ALLELES: usize = 500;

    /// Reads named counts. A name is one allele (`A`: whatever shows only A), a genotype (`AB`,
    /// `A1B`, `12/14`), or several of these joined by `|`. Equal names add up. A phenotype that is
    /// not named was seen in nobody, unless it is `unobserved`: then it could not have been seen.
    pub fn new(counts: &[(String, u64)], dominance: &Dominance, unobserved: Option<&str>) -> Result<Self> {
        let parts = |name| -> Vec<Vec<&str>> {
            let shown = |part| dominance.alleles_in(part).unwrap_or_else(|| vec![part]);
            str::split(name, '|').map(str::trim).map(shown).collect()
        };
        let names = || counts.iter().map(|count| &*count.0).chain(unobserved);
        let mut alleles = Vec::new();
        for allele in names().flat_map(parts).flatten().chain(dominance.names()) {
            if allele.is_empty() || allele.contains(char::is_control) || alleles.len() > Self::MOST_ALLELES {
                return Err(Error::new(
                    "give at most 500 alleles, each with a printable name, as in A=186,AB=13",
                ));
            }
            if !alleles.contains(&allele) {
                alleles.push(allele);
            }
        }
        let listed: Vec<_> = names().flat_map(parts).flatten().collect();
        for name in dominance.names().filter(|name| !listed.contains(name)) {
            if let Some(other) = listed.iter().find(|other| other.eq_ignore_ascii_case(name)) {
                return Err(Error::new(format_args!(
                    "the phenotypes have the allele {other} but not {name}; spell them alike, or if they differ give {name} a count"
                )));
            }
        }
        let index = |name: &str| alleles.iter().position(|&allele| allele == name).expect("it was listed");
        let shows = |(a, b): (usize, usize)| match (
            dominance.hides(alleles[a], alleles[b]),
            dominance.hides(alleles[b], alleles[a]),
        ) {
            (true, false) => (a, a),
            (false, true) => (b, b),
            _ => (a, b),
        };
        let showing = |look| pairs(alleles.len()).filter(move |&pair| shows(pair) == look);
        let genotypes = |name| {
            let of = |part: Vec<&str>| match part[..] {
                [a, b] => vec![(index(a).min(index(b)), index(a).max(index(b)))],
                _ => showing((index(part[0]), index(part[0]))).collect(),
            };
            let mut all: Vec<_> = parts(name).into_iter().flat_map(of).collect();
            all.sort_unstable();
            all.dedup();
            all
        };
        let (mut classes, mut owners) = (Vec::<Class>::new(), vec![None::<usize>; place(0, alleles.len())]);
        for (i, name) in names().enumerate() {
            let (genotypes, people) = (genotypes(name), counts.get(i).map_or(0.0, |count| count.1 as f64));
            match genotypes.iter().find_map(|&(a, b)| owners[place(a, b)]) {
                Some(class) if classes[class].genotypes == genotypes && i < counts.len() => {
                    classes[class].people += people
                }
                Some(_) => {
                    let name = excerpt(name.as_bytes());
                    return Err(Error::new(format_args!(
                        "{name} shares a genotype with another phenotype; give each once"
                    )));
                }
                None => {
                    genotypes.iter().for_each(|&(a, b)| owners[place(a, b)] = Some(classes.len()));
                    classes.push(Class { genotypes, people });
                }
            }
        }
        let unobserved = unobserved.and_then(|_| classes.pop()).map_or(Vec::new(), |class| class.genotypes);
        let mut unnamed: Vec<_> =
            pairs(alleles.len()).filter(|&(a, b)| owners[place(a, b)].is_none()).collect();
        unnamed.sort_by_key(|&pair| shows(pair));
        let unseen = |alike: &[_]| Class { genotypes: alike.to_vec(), people: 0.0 };
        classes.extend(unnamed.chunk_by(|&one, &other| shows(one) == shows(other)).map(unseen));
        Ok(Self { alleles: alleles.into_iter().map(str::to_owned).collect(), classes, unobserved })
    }

    /// Genotypes that all look different.
    pub fn codominant(alleles: Vec<String>, counts: &Counts) -> Self {
        let class = |(a, b)| Class { genotypes: vec![(a, b)], people: counts.genotype(a, b) as f64 };
        Self { classes: pairs(alleles.len()).map(class).collect(), alleles, unobserved: Vec::new() }
    }

    /// The alleles, in the order in which they were first named.
    pub fn alleles(&self) -> &[String] {
        &self.alleles
    }

    /// The people counted.
    pub fn people(&self) -> f64 {
        self.classes.iter().map(|class| class.people).sum()
    }

    /// The genotype counts, if no phenotype hides any.
    pub fn genotypes(&self) -> Option<Counts> {
        let mut counts = Counts::new(self.alleles.len().max(2));
        for class in &self.classes {
            let [(a, b)] = class.genotypes[..] else { return None };
            counts.add(a, b, class.people as u64);
        }
        self.unobserved.is_empty().then_some(counts)
    }
}
