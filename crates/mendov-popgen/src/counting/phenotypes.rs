//! From the names of phenotypes to the genotypes behind them.

use std::collections::{HashMap, HashSet};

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

    /// A phenotype's name, with the blood group `0` as `O` if that is what is declared.
    pub fn spelling<'a>(&self, name: &'a str) -> &'a str {
        if name == "0" && self.names().any(|own| own == "O") { "O" } else { name }
    }

    /// Whether each allele hides each other one. Series chain: `C>I` and `I>T` give `C>T`.
    fn hiding(&self, alleles: &[&str]) -> Result<Vec<Vec<bool>>> {
        let index = |name: &String| alleles.iter().position(|allele| allele == name).expect("it was listed");
        let mut hides = vec![vec![false; alleles.len()]; alleles.len()];
        for pair in self.series.iter().flat_map(|series| series.windows(2)) {
            hides[index(&pair[0])][index(&pair[1])] = true;
        }
        for middle in self.series.iter().flatten().map(index) {
            let below = hides[middle].clone();
            for row in hides.iter_mut().filter(|row| row[middle]) {
                row.iter_mut().zip(&below).for_each(|(hides, below)| *hides |= below);
            }
        }
        let recessive: Vec<_> = self.recessive.iter().map(index).collect();
        for (a, row) in hides.iter_mut().enumerate() {
            if row[a] {
                return Err(Error::new(format_args!(
                    "the dominance runs in a circle through {}",
                    alleles[a]
                )));
            }
            recessive.iter().for_each(|&b| row[b] |= !recessive.contains(&a));
        }
        Ok(hides)
    }

    /// The one or two alleles that each of a locus's names shows. Words such as `Country` are left
    /// out, as are two letters of which neither occurs in another name.
    pub(crate) fn alleles_in<'a>(&'a self, names: &[&'a str]) -> HashMap<&'a str, Vec<&'a str>> {
        let cuts = |name: &'a str| {
            let letters = name.match_indices(char::is_alphabetic).skip(1).take(100);
            letters.filter(move |_| name.starts_with(char::is_alphabetic)).map(move |at| name.split_at(at.0))
        };
        let names: HashSet<_> = names.iter().copied().collect();
        let mut shown: HashMap<_, _> = self.names().map(|name| (name, vec![name])).collect();
        for &name in &names {
            if name.contains('/') {
                shown.insert(name, name.splitn(2, '/').map(str::trim).collect());
            } else if let Some((a, b)) = cuts(name).find(|(a, b)| a == b) {
                shown.entry(name).or_insert(vec![a, b]);
            }
        }
        let known: HashSet<_> = shown.values().flatten().chain(&names).copied().collect();
        for &name in &names {
            if let Some((a, b)) = cuts(name).find(|(a, b)| known.contains(a) && known.contains(b)) {
                shown.entry(name).or_insert(vec![a, b]);
            }
        }
        let alleles: HashSet<_> = shown.values().flatten().copied().collect();
        let halves = |name| cuts(name).next().filter(|_| cuts(name).count() == 1 && !alleles.contains(name));
        let rest: Vec<_> = names.iter().copied().filter(|name| !shown.contains_key(name)).collect();
        let mut uses = HashMap::<&str, usize>::new();
        for half in rest.iter().filter_map(|&name| halves(name)).flat_map(<[_; 2]>::from) {
            *uses.entry(half).or_default() += 1;
        }
        let recurs = |half: &str| known.contains(half) || uses[half] > 1;
        for name in rest {
            let is_short = name.starts_with(char::is_alphabetic) && cuts(name).count() < 2;
            match halves(name) {
                Some((a, b)) if recurs(a) || recurs(b) => shown.insert(name, vec![a, b]),
                Some(_) if name.chars().all(char::is_alphabetic) => None,
                _ if is_short || alleles.contains(name) => shown.insert(name, vec![name]),
                _ => None,
            };
        }
        shown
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
        let names = || counts.iter().map(|count| &*count.0).chain(unobserved);
        let pieces = |name| str::split(name, '|').map(str::trim);
        let shown = dominance.alleles_in(&names().flat_map(pieces).collect::<Vec<_>>());
        let parts = |name| -> Vec<Vec<&str>> {
            pieces(name).map(|part| shown.get(part).cloned().unwrap_or_else(|| vec![part])).collect()
        };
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
        let is_miscased = |name: &&str| {
            let halves = || name.split("").filter(|half| !half.is_empty());
            name.chars().count() == 2
                && halves().all(|half| {
                    !listed.contains(&half) && listed.iter().any(|other| other.eq_ignore_ascii_case(half))
                })
        };
        if let Some(name) = listed.iter().copied().find(is_miscased) {
            return Err(Error::new(format_args!(
                "{name} differs from the other phenotypes in letter case; spell them alike"
            )));
        }
        if dominance.names().next().is_none()
            && ["A", "B", "AB", "O"].iter().all(|name| names().any(|own| own == *name))
            && names().count() == 4
        {
            return Err(Error::new(
                "these are the ABO blood groups; use pop freq with `recessive` O, or if O shows in every genotype add AO=0",
            ));
        }
        // `IA` and `IB` alone share a letter, but nothing shows that it is an allele.
        let split: Vec<_> = names()
            .flat_map(pieces)
            .filter(|name| shown.get(name).is_some_and(|two| two.len() == 2))
            .collect();
        let is_unsure = |name: &&str| {
            let is_lone = |half: &&str| listed.iter().filter(|other| *other == half).count() == 1;
            !name.contains('/')
                && shown[name].iter().all(|half| !shown.contains_key(half))
                && shown[name].iter().any(is_lone)
        };
        if let Some(name) = split.first().filter(|_| split.iter().all(is_unsure)) {
            return Err(Error::new(format_args!(
                "{name} could be one allele or two; write {} for a genotype, or {name}/{name} for an allele's homozygote, or name the alleles in `dominance`",
                shown[name].join("/")
            )));
        }
        let index = |name: &str| alleles.iter().position(|&allele| allele == name).expect("it was listed");
        let hides = dominance.hiding(&alleles)?;
        let shows = |(a, b): (usize, usize)| match (hides[a][b], hides[b][a]) {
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

    /// The alleles, in the order in which they were first named.
    pub fn alleles(&self) -> &[String] {
        &self.alleles
    }

    /// The people counted.
    pub fn people(&self) -> f64 {
        self.classes.iter().map(|class| class.people).sum()
    }

    /// The genotype counts, if no phenotype hides any.
    pub(crate) fn genotypes(&self) -> Option<Counts> {
        let mut counts = Counts::new(self.alleles.len().max(2));
        for class in &self.classes {
            let [(a, b)] = class.genotypes[..] else { return None };
            counts.add(a, b, class.people as u64);
        }
        self.unobserved.is_empty().then_some(counts)
    }
}
