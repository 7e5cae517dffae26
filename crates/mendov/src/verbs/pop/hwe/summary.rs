//! What the tests of all sites add up to.

use std::fmt;

use mendov_io::{Number, Row};
use mendov_popgen::hwe::{Counts, TestResult};

use crate::verbs::pop::subset::Subset;
use crate::verbs::{Report, counted};

/// What was tested.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The sites read.
    pub sites: usize,
    /// Those with p below `min_p` in any group.
    pub failing: usize,
    /// The threshold.
    pub min_p: f64,
    /// The people, unless only counts were given.
    pub samples: Option<usize>,
    /// The rows without a diploid call.
    pub no_genotypes: usize,
    /// The share of common sites with too many homozygotes, if that is far beyond chance.
    pub homozygote_excess: Option<f64>,
    #[row(skip)]
    people: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let people = self.people.as_ref().map(|people| format!(" of {people}")).unwrap_or_default();
        let sites = counted(self.sites, "site");
        write!(f, "read {sites}{people}; {} with p below {}", self.failing, Number(self.min_p))?;
        if self.no_genotypes > 0 {
            write!(f, "; no diploid call to test in {}", counted(self.no_genotypes, "row"))?;
        }
        let Some(share) = self.homozygote_excess else { return Ok(()) };
        write!(
            f,
            "; homozygotes are in general excess ({:.0}% of common sites at p < 0.05), as when populations are pooled: \
             test each with `samples` TABLE `by` COLUMN",
            100.0 * share
        )
    }
}

/// What a row adds to the summary. The last three are autosomal tests that expect 20 heterozygotes or
/// more. Counts of them do not depend on how the file is cut into batches, as sums of F would.
#[derive(Clone, Copy)]
pub(super) enum Finding {
    SexUnknown,
    ParUnknown,
    NoGenotypes,
    HeterozygoteDeficit,
    HeterozygoteExcess,
    Equilibrium,
}

impl Finding {
    #[inline]
    pub fn of(counts: &Counts, result: TestResult) -> Option<Self> {
        Some(match result {
            TestResult::SexUnknown => Self::SexUnknown,
            TestResult::ParUnknown => Self::ParUnknown,
            TestResult::NoGenotypes => Self::NoGenotypes,
            TestResult::XLinked(_) | TestResult::ZLinked(_) => return None,
            TestResult::Autosomal(_) if counts.expected_heterozygotes() < 20.0 => return None,
            TestResult::Autosomal(outcome) if outcome.ln_p >= 0.05_f64.ln() => Self::Equilibrium,
            TestResult::Autosomal(_) if counts.inbreeding() < 0.0 => Self::HeterozygoteExcess,
            TestResult::Autosomal(_) => Self::HeterozygoteDeficit,
        })
    }
}

#[derive(Default)]
pub(super) struct Totals {
    pub sites: usize,
    pub failing: usize,
    pub unnamed_alt: usize,
    /// The rows with each [`Finding`].
    pub findings: [usize; 6],
    pub ploidy_errors: [u64; 4],
}

impl Totals {
    pub fn add(&mut self, other: &Self) {
        self.sites += other.sites;
        self.failing += other.failing;
        self.unnamed_alt += other.unnamed_alt;
        self.findings.iter_mut().zip(other.findings).for_each(|(sum, count)| *sum += count);
        self.ploidy_errors.iter_mut().zip(other.ploidy_errors).for_each(|(sum, count)| *sum += count);
    }

    pub fn report(&self, min_p: f64, subset: Option<&Subset>, mut warnings: Vec<String>) -> Report<Summary> {
        let [sex_unknown, par_unknown, no_genotypes, deficit, excess, equilibrium] = self.findings;
        let [half, polyploid, heterozygous, haploid] = self.ploidy_errors.map(|count| count as usize);
        let mut warn = |count: usize, noun: &str, rest: &str| {
            warnings.extend((count > 0).then(|| format!("{} {rest}", counted(count, noun))));
        };
        warn(
            sex_unknown,
            "row",
            "on X or Z went untested, since no sex is known; give `samples` with a column sex",
        );
        let reason =
            "on X with heterozygous males went untested, since they may be pseudo-autosomal; give `par`";
        warn(par_unknown, "row", reason);
        warn(
            self.unnamed_alt,
            "site",
            "without ALT had calls of allele 1, which counted as an unnamed allele",
        );
        warn(half, "half-missing call", "counted as missing");
        warn(polyploid, "polyploid call", "counted as missing");
        warn(heterozygous, "heterozygous call", "where there is one copy counted as missing");
        warn(haploid, "haploid call", "stayed out of the tests, where two copies were expected");
        if self.failing > 0 && subset.is_some_and(|subset| subset.pools_cases) {
            let warning = "cases and controls were tested together, so a site may fail through a true association; \
                           to test only the controls, as PLINK 1.9 does, list them for `keep`";
            warnings.push(warning.into());
        }
        // Chance gives 2.5%.
        let share = deficit as f64 / (deficit + excess + equilibrium) as f64;
        let summary = Summary {
            sites: self.sites,
            failing: self.failing,
            min_p,
            samples: subset.map(|subset| subset.samples),
            no_genotypes,
            homozygote_excess: (deficit >= 10 && deficit > 3 * excess && share > 0.12).then_some(share),
            people: subset.map(|subset| subset.description.clone()),
        };
        Report { summary, warnings }
    }
}
