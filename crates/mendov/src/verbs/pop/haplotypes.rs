//! Haplotype frequencies and linkage disequilibrium from unphased genotypes.

use std::fmt;

use mendov_io::{Error, Result, Row, Sink, Text, excerpt};
use mendov_popgen::calls::{Call, Inheritance, PloidyError, Reader, Sex, Site};
use mendov_popgen::haplotypes::{self, Estimate, Linkage, MOST_LOCI};

use super::listed;
use super::subset::Subset;
use crate::options::{self, Options as _};
use crate::verbs::{Report, counted};

/// Which loci, and how hard to search.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The loci or site ids to use, in this order; by default all
    pub loci: Vec<String>,
    /// Independent searches, of which the best is kept
    #[option(default = haplotypes::Options::default().restarts, range = 1..=u16::MAX)]
    pub restarts: usize,
    /// Seeds the searches
    #[option(default = 1)]
    pub seed: u64,
}

/// One haplotype of one group.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Haplotype {
    /// The group, or `all`.
    pub group: Text,
    /// Its alleles, with hyphens between them.
    pub haplotype: Text,
    /// The estimate.
    pub frequency: f64,
    /// The copies expected in the sample.
    pub copies: f64,
}

/// The [`Linkage`] of two loci in one group.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Disequilibrium {
    /// The group, or `all`.
    pub group: Text,
    /// The earlier locus.
    pub locus_a: Text,
    /// The later one.
    pub locus_b: Text,
    /// D.
    pub d: f64,
    /// |D'|.
    pub d_prime: f64,
    /// r².
    pub r2: f64,
}

/// The search in one group.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Fit {
    /// The group, or `all`.
    pub group: Text,
    /// The people with any call.
    pub n: usize,
    /// The haplotypes found.
    pub haplotypes: usize,
    /// That of the genotypes.
    pub log_likelihood: f64,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The haplotypes, commonest first.
    pub haplotypes: Sink<Haplotype>,
    /// Each pair of loci.
    pub ld: Sink<Disequilibrium>,
    /// Each group.
    pub fit: Sink<Fit>,
}

/// What was found, in all groups together.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The haplotypes.
    pub haplotypes: usize,
    /// The loci.
    pub sites: usize,
    /// The people.
    pub samples: usize,
    /// That of the genotypes.
    pub log_likelihood: f64,
    #[row(skip)]
    people: String,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, sites) = (counted(self.haplotypes, "haplotype"), counted(self.sites, "site"));
        write!(f, "found {count} over {sites} of {}; log-likelihood {:.6}", self.people, self.log_likelihood)
    }
}

/// Estimates the haplotypes of each group. Any phase in the file is ignored.
pub fn run(reader: Reader, subset: &Subset, options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let (mut loci, mut warnings) = read_loci(reader, subset, &options.loci)?;
    let search = haplotypes::Options { restarts: options.restarts, seed: options.seed };
    let mut estimates = Vec::new();
    for (group, name) in subset.group_names.iter().enumerate() {
        if let Some(locus) = loci.iter().find(|locus| are_missing(&locus.calls[group])) {
            let [name, locus] = [name, &locus.name].map(|text| excerpt(text.as_bytes()));
            let problem =
                format!("nobody in the group '{name}' has a call at {locus}; leave it out with `loci`");
            return Err(Error::new(problem));
        }
        let calls: Vec<_> = loci.iter_mut().map(|locus| std::mem::take(&mut locus.calls[group])).collect();
        estimates.push(haplotypes::estimate(&calls, &search)?);
    }
    if !subset.is_grouped {
        sinks.haplotypes.omit(&["group"]);
        sinks.ld.omit(&["group"]);
    }
    subset
        .group_names
        .iter()
        .zip(&estimates)
        .try_for_each(|(group, found)| sinks.add(group, found, &loci))?;
    if let errors @ 1.. = loci.iter().map(|locus| locus.ploidy_errors).sum() {
        warnings.push(format!("{} had an unexpected ploidy or a missing half", counted(errors, "call")));
    }
    if loci.iter().any(|locus| locus.lacks_sexes) {
        warnings.push("on X or Z, the calls of people of unknown sex counted as missing".into());
    }
    let summary = Summary {
        haplotypes: estimates.iter().map(|found| found.haplotypes.len()).sum(),
        sites: loci.len(),
        samples: subset.samples,
        log_likelihood: estimates.iter().map(|found| found.log_likelihood).sum(),
        people: subset.description.clone(),
    };
    Ok(Report { summary, warnings })
}

impl Sinks {
    fn add(&mut self, group: &str, found: &Estimate, loci: &[Locus]) -> Result<()> {
        for &(ref alleles, frequency) in &found.haplotypes {
            let names: Vec<_> =
                alleles.iter().zip(loci).map(|(&a, locus)| &*locus.alleles[usize::from(a)]).collect();
            let (haplotype, copies) = (names.join("-").into(), frequency * found.copies as f64);
            self.haplotypes.push(Haplotype { group: group.into(), haplotype, frequency, copies })?;
        }
        if self.ld.is_wanted() {
            let pairs = (0..loci.len()).flat_map(|a| (a + 1..loci.len()).map(move |b| (a, b)));
            self.ld.extend(pairs.map(|(a, b)| {
                let Linkage { d, d_prime, r2 } = found.linkage(a, b);
                let [locus_a, locus_b] = [a, b].map(|locus| Text::new(&loci[locus].name));
                Disequilibrium { group: group.into(), locus_a, locus_b, d, d_prime, r2 }
            }))?;
        }
        let Estimate { people: n, log_likelihood, .. } = *found;
        self.fit.push(Fit { group: group.into(), n, haplotypes: found.haplotypes.len(), log_likelihood })
    }
}

#[derive(Default)]
struct Locus {
    name: String,
    chrom: Vec<u8>,
    alleles: Vec<String>,
    /// The calls of each group.
    calls: Vec<Vec<Call>>,
    ploidy_errors: usize,
    lacks_sexes: bool,
    /// Whether a male is heterozygous where X may be pseudo-autosomal.
    needs_par: bool,
}

fn are_missing(calls: &[Call]) -> bool {
    calls.iter().all(|&call| call == Call::Missing)
}

impl Locus {
    fn of(site: &Site<'_>, inheritance: Inheritance, subset: &Subset) -> Self {
        let (alleles, calls) = (site.allele_names(), vec![Vec::new(); subset.group_names.len()]);
        let mut locus =
            Self { name: site.name(), chrom: site.chrom.into(), alleles, calls, ..Self::default() };
        let may_be_par = inheritance == Inheritance::X && subset.chromosomes.may_be_pseudo_autosomal(site);
        for (sample, member) in subset.groups.members().iter().enumerate() {
            let Some((group, sex)) = *member else { continue };
            let (call, error) = inheritance.read(site.calls.get(sample), sex);
            // A male written as a homozygote would count twice.
            let lacks_sex = inheritance.needs_sexes() && sex == Sex::Unknown;
            locus.calls[group as usize].push(if lacks_sex { Call::Missing } else { call });
            locus.ploidy_errors += usize::from(error.is_some());
            locus.lacks_sexes |= lacks_sex;
            locus.needs_par |= may_be_par && error == Some(PloidyError::Heterozygous);
        }
        locus
    }
}

/// The loci that are `wanted`, in that order, and the warnings.
fn read_loci(reader: Reader, subset: &Subset, wanted: &[String]) -> Result<(Vec<Locus>, Vec<String>)> {
    let add = |loci: &mut Vec<Locus>, locus: Locus| {
        if loci.len() == MOST_LOCI {
            let problem =
                format!("a haplotype has at most {MOST_LOCI} loci; choose some with `region` or `loci`");
            return Err(Error::new(problem));
        }
        loci.push(locus);
        Ok(())
    };
    let visit = |batch: &mut Vec<Locus>, site: &Site<'_>, inheritance| {
        let is_wanted = subset.has(site) && (wanted.is_empty() || wanted.contains(&site.name()));
        if is_wanted { add(batch, Locus::of(site, inheritance, subset)) } else { Ok(()) }
    };
    let (mut loci, file) = (Vec::new(), reader.name().to_owned());
    let warnings =
        subset.scan(reader, visit, |batch| batch.into_iter().try_for_each(|locus| add(&mut loci, locus)))?;
    let absent: Vec<_> = wanted.iter().filter(|&name| loci.iter().all(|locus| locus.name != *name)).collect();
    let problem = if !absent.is_empty() {
        format!("found no locus for {}", listed(&absent, "name"))
    } else if loci.is_empty() {
        "found no site to use; check `region`".into()
    } else if loci.iter().any(|locus| locus.chrom != loci[0].chrom) {
        "the sites lie on several chromosomes; choose some with `region` or `loci`".into()
    } else if let Some(locus) = loci.iter().find(|locus| locus.needs_par) {
        let name = excerpt(locus.name.as_bytes());
        format!("a male is heterozygous at {name}, where X may be pseudo-autosomal; give `par`")
    } else if loci.iter().any(|locus| locus.lacks_sexes && locus.calls.iter().all(|calls| are_missing(calls)))
    {
        "haplotypes on X or Z need the sexes; give `samples` with a column sex".into()
    } else {
        loci.sort_by_key(|locus| wanted.iter().position(|name| *name == locus.name));
        return Ok((loci, warnings));
    };
    Err(Error::new(problem).in_file(file))
}
