//! Hardy-Weinberg tests for every site of a file, or for typed counts.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Number, Output, Result, Rows};
use mendov_plot::{DeFinetti, Quantiles};
use mendov_popgen::calls::{Calls, Contents, Inheritance, Oddity, Reader, Site, Tally};
use mendov_popgen::counting::{Dominance, Phenotypes};
use mendov_popgen::hwe::{Counts, Options, Tester};
use mendov_runtime::ordered_map;

use super::cohort::{Genotypes, Selection};
use super::count_table;
use super::hwe_rows::{Figures, HEADER, RareTables, Scribe, Totals, Verdict, start_row};
use super::passing::{self, PassingFile};
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, counted};

/// What to test.
#[derive(Clone, Debug)]
pub enum Tested {
    /// Every site of a genotype file, or every row of a table of genotype counts.
    File(Box<Genotypes>),
    /// One locus. Any haploid calls are males on X.
    Counts(Counts),
}

/// The job of `pop hwe`.
#[derive(Clone, Debug)]
pub struct Hwe {
    /// What to test.
    pub tested: Tested,
    /// Which test.
    pub options: Options,
    /// A site fails if its p-value is below this in any group.
    pub min_p: f64,
    /// The table, with a row for each site and group.
    pub output: PathBuf,
    /// The sites that do not fail: their names, as `.bed` their places, or as `.vcf` their rows.
    pub passing: Option<PathBuf>,
    /// A de Finetti diagram.
    pub plot: Option<PathBuf>,
    /// A QQ plot of the p-values.
    pub qq: Option<PathBuf>,
}

/// The results of neighbouring sites.
#[derive(Default)]
struct Batch {
    rows: Rows,
    passing: passing::Part,
    points: Vec<Point>,
    totals: Totals,
    tallies: Vec<Tally>,
    /// The first chromosome outside the region, and whether any site was on the region's own.
    passed_over: (Option<String>, bool),
}

/// One test in the pictures.
struct Point {
    pooled_genotypes: [u64; 3],
    ln_p: f64,
    is_common: bool,
}

/// What turns tallies into a [`Batch`].
struct Recorder {
    scribe: Scribe,
    ln_min_p: f64,
    passing: Option<passing::Format>,
    draws: bool,
}

impl Recorder {
    /// Records a site whose tallies are in the batch.
    #[inline]
    fn site(
        &self,
        batch: &mut Batch,
        site: &Site<'_>,
        groups: &[String],
        rare: Option<&RareTables>,
        judge: impl Fn(usize, &Tally) -> Verdict,
    ) {
        let mut fails = false;
        for (group, (tally, name)) in batch.tallies.iter().zip(groups).enumerate() {
            let finish_row = |rows: &mut Rows, totals: &mut Totals| {
                let verdict = judge(group, tally);
                self.scribe.figures(rows, tally, verdict);
                totals.note(tally, verdict);
                verdict
            };
            let verdict = if let Some(place) = rare.and_then(|rare| rare.place(group, tally)) {
                let figures = place.get_or_init(|| {
                    let (mut text, mut totals) = Default::default();
                    let verdict = finish_row(&mut text, &mut totals);
                    Box::new(Figures {
                        verdict,
                        text,
                        totals: (totals != Totals::default()).then_some(totals),
                    })
                });
                start_row(&mut batch.rows, site, name, figures.text.as_bytes());
                figures.totals.iter().for_each(|totals| batch.totals.add(totals));
                figures.verdict
            } else {
                start_row(&mut batch.rows, site, name, b"");
                finish_row(&mut batch.rows, &mut batch.totals)
            };
            if let Some(outcome) = verdict.outcome() {
                fails |= outcome.ln_p < self.ln_min_p;
                batch.points.extend(self.draws.then(|| Point {
                    pooled_genotypes: tally.counts.pooled(),
                    ln_p: outcome.ln_p,
                    is_common: tally.counts.expected_without_commonest() >= 1.0,
                }));
            }
        }
        let has_alt = |tally: &Tally| tally.counts.diploid_copies(1) + tally.counts.haploid()[1] > 0;
        batch.totals.unnamed_alt += usize::from(site.alternates == b"." && batch.tallies.iter().any(has_alt));
        batch.totals.sites += 1;
        batch.totals.failing += usize::from(fails);
        if let Some(format) = self.passing {
            batch.passing.add(format, site, fails);
        }
    }

    fn counts(
        &self,
        id: &str,
        group: &str,
        alleles: &[String],
        counts: &Counts,
        missing: u64,
    ) -> Result<Batch> {
        let males = counts.haploid().iter().sum::<u64>();
        if counts.people() + males > Counts::MOST_PEOPLE {
            return Err(Error::new("the counts sum to over 100 million, which is the limit"));
        }
        let (alternates, tester) =
            (alleles[1..].join(","), Tester::new(self.scribe.options, counts.people() + males));
        let site = Site {
            chrom: b".",
            position: 0,
            id: id.as_bytes(),
            reference: alleles[0].as_bytes(),
            alternates: alternates.as_bytes(),
            alleles: alleles.len(),
            calls: &Calls::default(),
            row: b"",
        };
        let mut batch = Batch {
            tallies: vec![Tally { counts: counts.clone(), missing, ..Tally::default() }],
            ..Batch::default()
        };
        let inheritance = if males > 0 { Inheritance::X } else { Inheritance::Autosomal };
        self.site(&mut batch, &site, &[group.into()], None, |_, _| verdict(&tester, counts, inheritance));
        Ok(batch)
    }

    fn calls(
        &self,
        genotypes: &Genotypes,
        reader: Reader,
        consume: impl FnMut(Batch) -> Result<()> + Send,
    ) -> Result<Selection> {
        let mut selection = genotypes.select(&reader)?;
        let Selection { groups, names, chromosomes, .. } = &selection;
        let tester = Tester::new(self.scribe.options, groups.members().len() as u64);
        let rare = RareTables::new(names.len());
        let visit = |batch: &mut Batch, site: &Site<'_>, inheritance: Inheritance| {
            if genotypes.wants(site) {
                groups.tally(site, inheritance, &mut batch.tallies);
                let has_het_males =
                    batch.tallies.iter().any(|tally| tally.oddities[Oddity::Heterozygous as usize] > 0);
                let rare = (inheritance == Inheritance::Autosomal).then_some(&rare);
                self.site(batch, site, names, rare, |group, tally| match inheritance {
                    Inheritance::X | Inheritance::Z if !groups.knows_sexes(group) => Verdict::SexUnknown,
                    Inheritance::X if has_het_males && chromosomes.may_be_shared(site) => Verdict::ParUnknown,
                    _ => verdict(&tester, &tally.counts, inheritance),
                });
            } else if let Some(region) = &genotypes.region {
                let chrom = String::from_utf8_lossy(site.chrom);
                batch.passed_over.1 |= region.range_in(&chrom).is_some();
                batch.passed_over.0.get_or_insert_with(|| chrom.into_owned());
            }
            Ok(())
        };
        let warnings = selection.scan(reader, visit, consume)?;
        selection.report.warnings.extend(warnings);
        Ok(selection)
    }
}

#[inline]
fn verdict(tester: &Tester, counts: &Counts, inheritance: Inheritance) -> Verdict {
    match inheritance {
        _ if counts.people() == 0 => Verdict::NoGenotypes,
        Inheritance::X => Verdict::XLinked(tester.x_linked(counts)),
        Inheritance::Z => Verdict::ZLinked(tester.x_linked(counts)),
        _ => Verdict::Autosomal(tester.autosomal(counts)),
    }
}

impl Hwe {
    /// Runs the job.
    pub fn run(&self) -> Result<Report> {
        let paths = [Some(&self.output), self.passing.as_ref(), self.plot.as_ref(), self.qq.as_ref()];
        let paths: Vec<&Path> = paths.into_iter().flatten().map(PathBuf::as_path).collect();
        match &self.tested {
            Tested::File(genotypes) => genotypes.check_paths(&paths)?,
            Tested::Counts(_) => mendov_io::check_paths(&[], &paths)?,
        }
        let mut passing = self.passing.as_deref().map(PassingFile::create).transpose()?;
        let mut recorder = Recorder {
            scribe: Scribe { options: self.options, all_digits: true, is_exact: false },
            ln_min_p: self.min_p.ln(),
            passing: passing.as_ref().map(|file| file.format),
            draws: self.plot.is_some() || self.qq.is_some(),
        };
        let mut output = outputs::create_table(&self.output)?;
        recorder.scribe.is_exact = output.takes_columns();
        let [plot, qq] = [&self.plot, &self.qq].map(|path| path.as_deref().map(PlotFile::create).transpose());
        let (plot, qq) = (plot?, qq?);
        let mut contents = match &self.tested {
            Tested::File(genotypes) => Some(genotypes.open()?),
            Tested::Counts(_) => None,
        };
        if let Some(file) = passing.as_mut().filter(|file| file.format == passing::Format::Vcf) {
            file.write_header(if let Some(Contents::Calls(reader)) = &mut contents {
                reader.keep_rows()
            } else {
                None
            })?;
        }
        let (mut totals, mut triangle, mut quantiles) =
            (Totals::default(), DeFinetti::default(), Quantiles::default());
        let (mut header, ln_min_p) = (Some(HEADER), recorder.ln_min_p);
        let (mut other_chrom, mut has_chrom) = (None, false);
        let mut consume = |batch: Batch| {
            (other_chrom, has_chrom) =
                (other_chrom.take().or(batch.passed_over.0), has_chrom || batch.passed_over.1);
            header
                .take_if(|_| batch.totals.sites > 0)
                .map_or(Ok(()), |header| writeln!(output, "{header}"))?;
            totals.add(&batch.totals);
            for Point { pooled_genotypes, ln_p, is_common } in batch.points {
                triangle.add(pooled_genotypes, ln_p < ln_min_p);
                if is_common {
                    quantiles.add(-ln_p * std::f64::consts::LOG10_E);
                }
            }
            passing.as_mut().map_or(Ok(()), |file| file.write(batch.passing))?;
            output.write(batch.rows.as_bytes())
        };
        let (mut report, mut pools_cases) = (Report::default(), false);
        match &self.tested {
            Tested::Counts(counts) => {
                let name =
                    |a: usize| if a < 26 { char::from(b'A' + a as u8).into() } else { format!("A{a}") };
                consume(recorder.counts(
                    ".",
                    "all",
                    &(0..counts.alleles()).map(name).collect::<Vec<_>>(),
                    counts,
                    0,
                )?)?;
            }
            Tested::File(genotypes) => match contents.expect("the file is open") {
                Contents::Calls(reader) => {
                    recorder.scribe.all_digits = false;
                    Selection { report, pools_cases, .. } =
                        recorder.calls(genotypes, *reader, &mut consume)?;
                }
                Contents::Table(table) => {
                    genotypes.refuse_choices(&table.name)?;
                    let rows = count_table::read(
                        &table,
                        &genotypes.columns,
                        &Dominance::default(),
                        &mut report.warnings,
                    )?;
                    let test = |row: &count_table::Counted| {
                        let names: Vec<_> = row.counts.iter().map(|count| &*count.0).collect();
                        let are_genotypes =
                            Dominance::default().alleles_in(&names).values().all(|shown| shown.len() == 2);
                        let found = Phenotypes::new(&row.counts, &Dominance::default(), None)?;
                        let counts = found.genotypes().filter(|_| are_genotypes && found.alleles().len() > 1).ok_or_else(|| {
                            Error::new("head each column with a genotype such as AB or 12/14; for phenotypes use pop freq")
                        })?;
                        recorder.counts(
                            &row.name,
                            row.group.as_deref().unwrap_or("all"),
                            found.alleles(),
                            &counts,
                            row.missing,
                        )
                    };
                    let work = |(): &mut (), i: usize| {
                        test(&rows[i]).map_err(|error| error.in_file(&table.name).at_line(rows[i].line))
                    };
                    ordered_map(rows.len(), || (), work, &mut consume)?;
                }
            },
        }
        if let Tested::File(genotypes) = &self.tested
            && let Some((region, first)) = genotypes.region.as_ref().zip(other_chrom)
            && totals.sites == 0
            && !has_chrom
        {
            return Err(region.not_found(&first).in_file(genotypes.path.display()));
        }
        header.map_or(Ok(()), |header| writeln!(output, "{header}"))?;
        if pools_cases && totals.failing > 0 {
            report.warnings.push(
                "cases and controls were tested together, so a site may fail through a true association; \
                 to test only the controls, as PLINK 1.9 does, list them for --keep"
                    .into(),
            );
        }
        let passing = passing.map(|file| file.finish(&mut report.warnings)).transpose()?;
        let plot = plot.map(|file| file.finish(&triangle.draw())).transpose()?;
        let qq = qq.map(|file| file.finish(&quantiles.draw())).transpose()?;
        Output::commit_all([Some(output), passing, plot, qq].into_iter().flatten())?;
        Ok(self.report(&totals, report))
    }

    fn report(&self, totals: &Totals, Report { summary: people, mut warnings }: Report) -> Report {
        let (sites, of) = (counted(totals.sites, "site"), if people.is_empty() { "" } else { " of " });
        let mut summary =
            format!("read {sites}{of}{people}; {} with p below {}", totals.failing, Number(self.min_p));
        if totals.no_genotypes > 0 {
            summary += &format!("; no diploid call to test in {}", counted(totals.no_genotypes, "row"));
        }
        if let Some(share) = totals.general_excess() {
            summary += &format!(
                "; homozygotes are in general excess ({:.0}% of common sites at p < 0.05), as when populations are pooled: \
                 test each with --samples TABLE --by COLUMN",
                100.0 * share
            );
        }
        let [half, polyploid, heterozygous, haploid] = totals.oddities.map(|count| count as usize);
        let notes = [
            (
                totals.sex_unknown,
                "row",
                "on X or Z went untested, since no sex is known; give --samples with a column sex",
            ),
            (
                totals.par_unknown,
                "row",
                "on X with heterozygous males went untested, since they may be pseudo-autosomal; give --par",
            ),
            (
                totals.unnamed_alt,
                "site",
                "without ALT had calls of allele 1, which counted as an unnamed allele",
            ),
            (half, "half-missing call", "counted as missing"),
            (polyploid, "polyploid call", "counted as missing"),
            (heterozygous, "heterozygous call", "where there is one copy counted as missing"),
            (haploid, "haploid call", "stayed out of the tests, where two copies were expected"),
        ];
        warnings.extend(
            notes
                .iter()
                .filter(|note| note.0 > 0)
                .map(|(count, noun, rest)| format!("{} {rest}", counted(*count, noun))),
        );
        Report { summary, warnings }
    }
}
