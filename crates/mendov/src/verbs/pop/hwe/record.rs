//! From the counts of sites to their rows, on the worker threads.

use std::sync::OnceLock;

use mendov_io::{Batch, Dialect, Error, Result, Text, TextBuffer};
use mendov_popgen::calls::{CallCounts, Calls, Inheritance, PloidyError, Site};
use mendov_popgen::hwe::{self, Context, Counts, Tester};

use super::passing::{Key, Keys, PassingSite};
use super::row::{Test, is_plain, start_line};
use super::summary::{Finding, Totals};
use crate::verbs::pop::subset::Subset;

/// The results of neighbouring sites.
#[derive(Default)]
pub(super) struct Part {
    pub tests: Option<Batch<Test>>,
    pub passing: Option<Batch<PassingSite>>,
    pub keys: Keys,
    pub points: Vec<Point>,
    pub totals: Totals,
    /// Room for the counts of each group at one site.
    by_group: Vec<CallCounts>,
}

/// One test in the pictures.
pub(super) struct Point {
    pub group: Text,
    pub genotypes: [u64; 3],
    pub ln_p: f64,
    pub is_common: bool,
}

/// The test of one table of counts.
struct Figures {
    row: Test,
    finding: Option<Finding>,
    /// The line from `n` on, if it was written ahead.
    text: TextBuffer,
}

/// Most variants are rare, and so have one of few tables of counts. Each is tested and written once.
struct RareTables(Vec<OnceLock<Box<Figures>>>);

impl RareTables {
    /// Each group has a place for under this many heterozygotes, rarer homozygotes and missing calls.
    const LIMITS: [u64; 3] = [64, 4, 16];
    const PLACES: usize = 2 * (Self::LIMITS[0] * Self::LIMITS[1] * Self::LIMITS[2]) as usize;

    fn new(groups: usize) -> Self {
        Self(std::iter::repeat_with(OnceLock::new).take(groups.min(32) * Self::PLACES).collect())
    }

    /// The place of a group's autosomal counts, if they have one.
    #[inline]
    fn place(&self, group: usize, calls: &CallCounts) -> Option<&OnceLock<Box<Figures>>> {
        let (&[0, 0], [0, 0, 0, 0]) = (calls.counts.haploid(), calls.ploidy_errors) else { return None };
        let [first, het, second] = [(0, 0), (0, 1), (1, 1)].map(|(a, b)| calls.counts.genotype(a, b));
        let mut place = 2 * group as u64 + u64::from(first < second);
        for (digit, limit) in [het, first.min(second), calls.missing].into_iter().zip(Self::LIMITS) {
            place = (digit < limit).then_some(place * limit + digit)?;
        }
        self.0.get(place as usize)
    }
}

/// What all threads need to fill a [`Part`].
pub(super) struct Recorder {
    pub options: hwe::Options,
    pub ln_min_p: f64,
    pub no_tests: Batch<Test>,
    /// None unless the passing sites are wanted.
    pub passing: Option<(Batch<PassingSite>, Key)>,
    pub keeps_points: bool,
    /// Whether each row of counts is drawn as a group of its own.
    pub draws_rows_apart: bool,
}

impl Recorder {
    /// The function that tests a site in each group of the subset.
    pub fn of_sites(&self, subset: &Subset) -> impl Fn(&mut Part, &Site<'_>, Inheritance) + Sync {
        let tester = Tester::new(self.options, subset.groups.members().len() as u64);
        let rare = RareTables::new(subset.group_names.len());
        let has_plain_groups = subset.group_names.iter().all(|name| Dialect::Tsv.quote(name) == *name);
        move |part, site, inheritance| {
            let mut by_group = std::mem::take(&mut part.by_group);
            subset.groups.count(site, inheritance, &mut by_group);
            let has_het_males =
                |calls: &CallCounts| calls.ploidy_errors[PloidyError::Heterozygous as usize] > 0;
            let may_be_pseudo_autosomal =
                by_group.iter().any(has_het_males) && subset.chromosomes.may_be_pseudo_autosomal(site);
            let (is_plain, mut fails) = (has_plain_groups && is_plain(site), false);
            for (group, (calls, name)) in by_group.iter().zip(&subset.group_names).enumerate() {
                let test = || {
                    let knows_sexes = subset.groups.knows_sexes(group);
                    self.test(&tester, calls, Context { inheritance, knows_sexes, may_be_pseudo_autosomal })
                };
                let figures = match rare.place(group, calls).filter(|_| inheritance == Inheritance::Autosomal)
                {
                    Some(place) => &**place.get_or_init(|| {
                        let mut figures = Box::new(test());
                        figures.row.write_figures(b'\t', &mut figures.text);
                        figures
                    }),
                    None => &test(),
                };
                self.add_row(part, site, name, figures, is_plain);
                fails |= self.add_totals(part, name, calls, figures);
            }
            let has_alt = |calls: &CallCounts| calls.counts.diploid_copies(1) + calls.counts.haploid()[1] > 0;
            part.totals.unnamed_alt += usize::from(site.alternates == b"." && by_group.iter().any(has_alt));
            self.end_site(part, site, fails);
            part.by_group = by_group;
        }
    }

    /// Tests counts that come with no calls.
    pub fn add_counts(
        &self,
        part: &mut Part,
        id: &str,
        group: &str,
        alleles: &[String],
        calls: &CallCounts,
    ) -> Result<()> {
        let people = calls.counts.people() + calls.counts.haploid().iter().sum::<u64>();
        if people > Counts::MOST_PEOPLE {
            return Err(Error::new("the counts sum to over 100 million, which is the limit"));
        }
        let alternates = alleles[1..].join(",");
        let site = Site {
            chrom: b".",
            position: 0,
            id: id.as_bytes(),
            reference: alleles[0].as_bytes(),
            alternates: alternates.as_bytes(),
            alleles: alleles.len(),
            calls: &Calls::default(),
            row: b"",
            info: b"",
            number: 0,
        };
        let mut figures =
            self.test(&Tester::new(self.options, people), calls, Context::of_counts(&calls.counts));
        figures.row.has_all_digits = true;
        self.add_row(part, &site, group, &figures, false);
        let fails = self.add_totals(part, if self.draws_rows_apart { id } else { group }, calls, &figures);
        self.end_site(part, &site, fails);
        Ok(())
    }

    #[inline]
    fn test(&self, tester: &Tester, calls: &CallCounts, context: Context) -> Figures {
        let result = tester.test_site(&calls.counts, context);
        let (row, finding) =
            (Test::of(calls, result, self.options.mid_p), Finding::of(&calls.counts, result));
        Figures { row, finding, text: TextBuffer::default() }
    }

    #[inline(always)]
    fn add_row(&self, part: &mut Part, site: &Site<'_>, group: &str, figures: &Figures, is_plain: bool) {
        let tests = part.tests.get_or_insert_with(|| self.no_tests.clone());
        match tests.tabbed_text() {
            Some((_, text)) if is_plain => {
                start_line(text, site, group, figures.text.as_bytes());
                if figures.text.as_bytes().is_empty() {
                    figures.row.write_figures(b'\t', text);
                }
            }
            Some((dialect, text)) => figures.row.at(site, group).write(dialect, text),
            None => tests.push(figures.row.at(site, group)),
        }
    }

    /// Returns whether the test fails.
    #[inline(always)]
    fn add_totals(&self, part: &mut Part, group: &str, calls: &CallCounts, figures: &Figures) -> bool {
        let (totals, ln_p) = (&mut part.totals, figures.row.ln_p);
        totals.ploidy_errors.iter_mut().zip(calls.ploidy_errors).for_each(|(sum, count)| *sum += count);
        if let Some(finding) = figures.finding {
            totals.findings[finding as usize] += 1;
        }
        if self.keeps_points && !ln_p.is_nan() {
            let is_common = calls.counts.expected_without_commonest() >= 1.0;
            part.points.push(Point {
                group: group.into(),
                genotypes: calls.counts.pooled(),
                ln_p,
                is_common,
            });
        }
        ln_p < self.ln_min_p
    }

    #[inline(always)]
    fn end_site(&self, part: &mut Part, site: &Site<'_>, fails: bool) {
        part.totals.sites += 1;
        part.totals.failing += usize::from(fails);
        if let Some((no_sites, key)) = &self.passing {
            part.keys.add(*key, site, fails);
            part.passing
                .get_or_insert_with(|| no_sites.clone())
                .extend((!fails).then(|| PassingSite::of(site)));
        }
    }
}
