//! Which test a site gets.

use super::{Counts, Outcome, Tester};
use crate::calls::Inheritance;

/// What decides the test of a site, beside its counts.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// How many copies people have.
    pub inheritance: Inheritance,
    /// Whether anybody's sex is known.
    pub knows_sexes: bool,
    /// Whether males are heterozygous here, where X may be pseudo-autosomal.
    pub may_be_pseudo_autosomal: bool,
}

impl Context {
    /// For bare counts, whose haploid calls are males on X.
    pub fn of_counts(counts: &Counts) -> Self {
        let has_males = counts.haploid().iter().any(|&males| males > 0);
        let inheritance = if has_males { Inheritance::X } else { Inheritance::Autosomal };
        Self { inheritance, knows_sexes: true, may_be_pseudo_autosomal: false }
    }
}

/// A test's outcome, or why there is none.
#[derive(Clone, Copy, Debug)]
pub enum TestResult {
    /// Of the diploid calls.
    Autosomal(Outcome),
    /// Of diploid females and haploid males.
    XLinked(Outcome),
    /// Of diploid males and haploid females.
    ZLinked(Outcome),
    /// No call is diploid.
    NoGenotypes,
    /// The site is on X or Z, and no sex is known.
    SexUnknown,
    /// The site may be X-linked or pseudo-autosomal.
    ParUnknown,
}

impl TestResult {
    /// None if there was no test.
    #[inline]
    pub fn outcome(self) -> Option<Outcome> {
        let (Self::Autosomal(outcome) | Self::XLinked(outcome) | Self::ZLinked(outcome)) = self else {
            return None;
        };
        Some(outcome)
    }
}

impl Tester {
    /// Runs the test that fits a site, if any does.
    #[inline]
    pub fn test_site(&self, counts: &Counts, context: Context) -> TestResult {
        match context.inheritance {
            Inheritance::X | Inheritance::Z if !context.knows_sexes => TestResult::SexUnknown,
            Inheritance::X if context.may_be_pseudo_autosomal => TestResult::ParUnknown,
            _ if counts.people() == 0 => TestResult::NoGenotypes,
            Inheritance::X => TestResult::XLinked(self.x_linked(counts)),
            Inheritance::Z => TestResult::ZLinked(self.x_linked(counts)),
            _ => TestResult::Autosomal(self.autosomal(counts)),
        }
    }
}
