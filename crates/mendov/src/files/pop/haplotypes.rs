//! Haplotype frequencies and linkage disequilibrium from a genotype file.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Number, Output, Result};
use mendov_popgen::calls::{Call, Contents, Inheritance, Oddity, Reader, Sex, Site};
use mendov_popgen::haplotypes::{MOST_LOCI, Options, estimate};

use super::cohort::{Genotypes, Selection, cell, listed};
use crate::files::{Report, counted, outputs};

/// The job of `pop haplotypes`.
#[derive(Clone, Debug)]
pub struct Haplotypes {
    /// The genotypes. Any phase in them is ignored.
    pub genotypes: Genotypes,
    /// The names of the loci, in the order wanted. Without any, all are used.
    pub loci: Vec<String>,
    /// How hard to search.
    pub options: Options,
    /// The table `haplotype frequency copies`.
    pub output: PathBuf,
    /// The table `locus_a locus_b d d_prime r2`.
    pub ld: Option<PathBuf>,
    /// The table `group n haplotypes log_likelihood`.
    pub fit: Option<PathBuf>,
}

struct Locus {
    name: String,
    chrom: Vec<u8>,
    alleles: Vec<String>,
    /// The calls of each group.
    calls: Vec<Vec<Call>>,
    /// Calls that the rules for ploidy did not take as written.
    oddities: usize,
    lacks_sexes: bool,
    /// Whether a male is heterozygous where X may be pseudo-autosomal.
    needs_par: bool,
}

impl Haplotypes {
    fn read(&self, reader: Reader, selection: &mut Selection) -> Result<Vec<Locus>> {
        let (mut loci, file) = (Vec::new(), reader.name().to_owned());
        let too_many = || {
            Error::new(format_args!(
                "a haplotype has at most {MOST_LOCI} loci; choose some with --region or --loci"
            ))
        };
        let visit = |batch: &mut Vec<Locus>, site: &Site<'_>, inheritance: Inheritance| {
            if !self.genotypes.wants(site) || !(self.loci.is_empty() || self.loci.contains(&site.name())) {
                return Ok(());
            }
            let mut has_het_male = false;
            let (mut calls, mut oddities, mut lacks_sexes) =
                (vec![Vec::new(); selection.names.len()], 0, false);
            for (sample, member) in selection.groups.members().iter().enumerate() {
                let Some((group, sex)) = *member else { continue };
                let (call, oddity) = inheritance.read(site.calls.get(sample), sex);
                has_het_male |= inheritance == Inheritance::X && oddity == Some(Oddity::Heterozygous);
                // A male written as a homozygote would count twice.
                let is_unsure = inheritance.needs_sexes() && sex == Sex::Unknown;
                calls[group as usize].push(if is_unsure { Call::Missing } else { call });
                (oddities, lacks_sexes) =
                    (oddities + usize::from(oddity.is_some()), lacks_sexes || is_unsure);
            }
            batch.push(Locus {
                name: site.name(),
                chrom: site.chrom.into(),
                alleles: site.allele_names(),
                calls,
                oddities,
                lacks_sexes,
                needs_par: has_het_male && selection.chromosomes.may_be_shared(site),
            });
            if batch.len() > MOST_LOCI { Err(too_many()) } else { Ok(()) }
        };
        let warnings = selection.scan(reader, visit, |batch| {
            loci.extend(batch);
            if loci.len() > MOST_LOCI { Err(too_many()) } else { Ok(()) }
        })?;
        selection.report.warnings.extend(warnings);
        let absent: Vec<_> = self
            .loci
            .iter()
            .filter(|name| loci.iter().all(|locus| locus.name != **name))
            .map(String::as_str)
            .collect();
        let problem = if !absent.is_empty() {
            format!("found no locus for {}", listed(&absent, "name"))
        } else if loci.is_empty() {
            "found no site to use; check --region".into()
        } else if loci.iter().any(|locus| locus.chrom != loci[0].chrom) {
            "the sites lie on several chromosomes; choose some with --region or --loci".into()
        } else if let Some(locus) = loci.iter().find(|locus| locus.needs_par) {
            format!(
                "a male is heterozygous at {}, where X may be pseudo-autosomal; give --par",
                cell(&locus.name)
            )
        } else if loci
            .iter()
            .any(|locus| locus.lacks_sexes && locus.calls.iter().flatten().all(|&call| call == Call::Missing))
        {
            "haplotypes on X or Z need the sexes; give --samples with a column sex".into()
        } else {
            loci.sort_by_key(|locus| self.loci.iter().position(|name| *name == locus.name));
            return Ok(loci);
        };
        Err(Error::new(problem).in_file(file))
    }

    /// Runs the job.
    pub fn run(&self) -> Result<Report> {
        let paths = [Some(&self.output), self.ld.as_ref(), self.fit.as_ref()];
        self.genotypes
            .check_paths(&paths.into_iter().flatten().map(PathBuf::as_path).collect::<Vec<&Path>>())?;
        let create = |path: &PathBuf| outputs::create_table(path);
        let mut output = create(&self.output)?;
        let (mut ld, mut fit) =
            (self.ld.as_ref().map(create).transpose()?, self.fit.as_ref().map(create).transpose()?);
        let Contents::Calls(reader) = self.genotypes.open()? else {
            return Err(Error::new(
                "found no loci; give each two columns, headed as DRB.a1 and DRB.a2 or as TH01-1 and TH01-2",
            )
            .in_file(self.genotypes.path.display()));
        };
        let mut selection = self.genotypes.select(&reader)?;
        let mut loci = self.read(*reader, &mut selection)?;
        let mut estimates = Vec::new();
        for (group, name) in selection.names.iter().enumerate() {
            let calls: Vec<_> =
                loci.iter_mut().map(|locus| std::mem::take(&mut locus.calls[group])).collect();
            if let Some(locus) =
                calls.iter().position(|calls| calls.iter().all(|&call| call == Call::Missing))
            {
                let locus = cell(&loci[locus].name);
                return Err(Error::new(format_args!(
                    "nobody in the group '{name}' has a call at {locus}; leave it out with --loci"
                )));
            }
            estimates.push(estimate(&calls, &self.options)?);
        }
        let column = |text: &str| self.genotypes.by.as_ref().map_or(String::new(), |_| format!("{text}\t"));
        writeln!(output, "{}haplotype\tfrequency\tcopies", column("group"))?;
        ld.iter_mut()
            .try_for_each(|ld| writeln!(ld, "{}locus_a\tlocus_b\td\td_prime\tr2", column("group")))?;
        fit.iter_mut().try_for_each(|fit| writeln!(fit, "group\tn\thaplotypes\tlog_likelihood"))?;
        for (found, name) in estimates.iter().zip(&selection.names) {
            let group = column(name);
            for (alleles, frequency) in &found.haplotypes {
                let names: Vec<_> =
                    alleles.iter().zip(&loci).map(|(&a, locus)| &*locus.alleles[usize::from(a)]).collect();
                writeln!(
                    output,
                    "{group}{}\t{}\t{}",
                    cell(&names.join("-")),
                    Number(*frequency),
                    Number(frequency * found.copies as f64)
                )?;
            }
            if let Some(ld) = &mut ld {
                for (a, b) in (0..loci.len()).flat_map(|a| (a + 1..loci.len()).map(move |b| (a, b))) {
                    let (pair, [a, b]) = (found.linkage(a, b), [a, b].map(|locus| cell(&loci[locus].name)));
                    writeln!(
                        ld,
                        "{group}{a}\t{b}\t{}\t{}\t{}",
                        Number(pair.d),
                        Number(pair.d_prime),
                        Number(pair.r2)
                    )?;
                }
            }
            let (people, count, score) = (found.people, found.haplotypes.len(), Number(found.log_likelihood));
            fit.iter_mut().try_for_each(|fit| writeln!(fit, "{name}\t{people}\t{count}\t{score}"))?;
        }
        Output::commit_all([Some(output), ld, fit].into_iter().flatten())?;
        let Report { summary: people, mut warnings } = selection.report;
        if let odd @ 1.. = loci.iter().map(|locus| locus.oddities).sum() {
            warnings.push(format!("{} had an unexpected ploidy or a missing half", counted(odd, "call")));
        }
        if loci.iter().any(|locus| locus.lacks_sexes) {
            warnings.push("on X or Z, the calls of people of unknown sex counted as missing".into());
        }
        let count = counted(estimates.iter().map(|found| found.haplotypes.len()).sum(), "haplotype");
        let (sites, score) =
            (counted(loci.len(), "site"), estimates.iter().map(|found| found.log_likelihood).sum::<f64>());
        Ok(Report {
            summary: format!("found {count} over {sites} of {people}; log-likelihood {score:.6}"),
            warnings,
        })
    }
}
