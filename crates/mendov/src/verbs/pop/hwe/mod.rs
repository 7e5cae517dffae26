//! Hardy-Weinberg tests for every site of a cohort, or for counts.

mod passing;
mod record;
mod row;
mod summary;

use std::f64::consts::LOG10_E;

use mendov_io::{Error, Result, Sink};
use mendov_plot::{DeFinetti, Quantiles};
use mendov_popgen::calls::{CallCounts, CountTable, LocusCounts, Reader, Site};
use mendov_popgen::hwe::{self, Counts};
use mendov_runtime::ordered_map;
use passing::Keys;
pub use passing::{Key, PassingSite};
use record::{Part, Point, Recorder};
pub use row::Test;
pub use summary::Summary;
use summary::Totals;

use super::subset::Subset;
use super::table_warnings;
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report};

/// Which test, and what fails it.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Count only half of the observed table's own probability
    pub midp: bool,
    /// Use Pearson's chi-square test in place of the exact one
    #[option(alias = "chisq", conflicts = "midp")]
    pub chi_square: bool,
    /// The most Monte Carlo draws for a site whose tables are too many to sum
    #[option(default = hwe::Options::default().draws, range = 100..)]
    pub draws: u64,
    /// A site fails if its p-value is below this in any group
    #[option(default = "1e-6", value = "P", range = 0..=1)]
    pub min_p: f64,
    /// Seeds the draws
    #[option(default = 1)]
    pub seed: u64,
}

/// What to test.
pub enum Tested {
    /// The sites of a genotype file.
    Calls(Box<Reader>, Box<Subset>),
    /// The rows of a table of genotype counts.
    Table(CountTable),
    /// One locus. Any haploid calls are males on X.
    Counts(Counts),
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// A row for each site and group.
    pub tests: Sink<Test>,
    /// The sites that do not fail.
    pub passing: Sink<PassingSite>,
    /// What they will be selected by. It is an error if a failing site would be too.
    pub key: Key,
    /// A de Finetti diagram.
    pub plot: Canvas,
    /// A QQ plot of the p-values of common variants.
    pub qq: Canvas,
}

/// Runs the tests.
pub fn run(tested: Tested, options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let Options { midp: mid_p, chi_square, draws, min_p, seed } = *options;
    if sinks.tests.batch().tabbed_text().is_some() {
        sinks.tests.omit(&[Test::NOT_IN_TEXT]);
    }
    let recorder = Recorder {
        options: hwe::Options { chi_square, mid_p, draws, seed, monte_carlo: false },
        ln_min_p: min_p.ln(),
        no_tests: sinks.tests.batch(),
        passing: sinks.passing.is_wanted().then(|| (sinks.passing.batch(), sinks.key)),
        keeps_points: sinks.plot.is_wanted() || sinks.qq.is_wanted(),
        draws_rows_apart: matches!(&tested, Tested::Table(table) if is_short_list(table)),
    };
    let (mut totals, mut keys) = (Totals::default(), Keys::default());
    let (mut triangle, mut quantiles) = (DeFinetti::default(), Quantiles::default());
    let mut consume = |part: Part| {
        totals.add(&part.totals);
        keys.append(part.keys);
        for Point { group, genotypes, ln_p, is_common } in part.points {
            triangle.add(&group, genotypes, ln_p < recorder.ln_min_p);
            if is_common {
                quantiles.add(-ln_p * LOG10_E);
            }
        }
        part.passing.map_or(Ok(()), |sites| sinks.passing.append(sites))?;
        part.tests.map_or(Ok(()), |tests| sinks.tests.append(tests))
    };
    let (mut warnings, subset) = match tested {
        Tested::Calls(reader, subset) => (test_sites(&recorder, *reader, &subset, consume)?, Some(subset)),
        Tested::Table(table) => (test_table(&recorder, &table, consume)?, None),
        Tested::Counts(counts) => {
            consume(test_counts(&recorder, counts)?)?;
            (Vec::new(), None)
        }
    };
    warnings.extend(keys.check(sinks.key)?);
    sinks.plot.draw(|| Ok(triangle.draw()))?;
    sinks.qq.draw(|| Ok(quantiles.draw()))?;
    Ok(totals.report(min_p, subset.as_deref(), warnings))
}

/// A few rows without groups are often populations, and a key has room for their names.
fn is_short_list(table: &CountTable) -> bool {
    table.loci.len() <= 16 && table.loci.iter().all(|locus| locus.group.is_none())
}

/// Returns the warnings.
fn test_sites(
    recorder: &Recorder,
    reader: Reader,
    subset: &Subset,
    mut consume: impl FnMut(Part) -> Result<()> + Send,
) -> Result<Vec<String>> {
    let (file, test) = (reader.name().to_owned(), recorder.of_sites(subset));
    // With a region, each part comes with its chromosomes.
    let visit = |(part, chroms): &mut (Part, Vec<String>), site: &Site<'_>, inheritance| {
        if subset.region.is_some() && chroms.last().is_none_or(|last| last.as_bytes() != site.chrom) {
            chroms.push(String::from_utf8_lossy(site.chrom).into());
        }
        if subset.has(site) {
            test(part, site, inheritance);
        }
        Ok(())
    };
    let (mut first_chrom, mut unseen_region) = (None, subset.region.as_ref());
    let warnings = subset.scan(reader, visit, |(part, chroms)| {
        unseen_region.take_if(|region| chroms.iter().any(|chrom| region.range_in(chrom).is_some()));
        first_chrom = first_chrom.take().or(chroms.into_iter().next());
        consume(part)
    })?;
    match unseen_region.zip(first_chrom) {
        Some((region, first)) => Err(region.not_found(&first).in_file(file)),
        None => Ok(warnings),
    }
}

/// Returns the warnings.
fn test_table(
    recorder: &Recorder,
    table: &CountTable,
    consume: impl FnMut(Part) -> Result<()> + Send,
) -> Result<Vec<String>> {
    let test = |part: &mut Part, locus: &LocusCounts| -> Result<()> {
        let (alleles, counts) = locus.genotypes()?;
        let calls = CallCounts { counts, missing: locus.missing, ..CallCounts::default() };
        recorder.add_counts(part, &locus.name, locus.group.as_deref().unwrap_or("all"), &alleles, &calls)
    };
    let jobs: Vec<_> = table.loci.chunks((table.loci.len() / 64).clamp(1, 1024)).collect();
    let work = |(): &mut (), job: usize| {
        let mut part = Part::default();
        for locus in jobs[job] {
            test(&mut part, locus).map_err(|error| error.in_file(&table.name).at_line(locus.line))?;
        }
        Ok::<_, Error>(part)
    };
    ordered_map(jobs.len(), || (), work, consume)?;
    Ok(table_warnings(table))
}

fn test_counts(recorder: &Recorder, counts: Counts) -> Result<Part> {
    let name = |allele: usize| {
        if allele < 26 { char::from(b'A' + allele as u8).into() } else { format!("A{allele}") }
    };
    let (alleles, mut part) = ((0..counts.alleles()).map(name).collect::<Vec<_>>(), Part::default());
    recorder.add_counts(&mut part, ".", "all", &alleles, &CallCounts { counts, ..CallCounts::default() })?;
    Ok(part)
}
