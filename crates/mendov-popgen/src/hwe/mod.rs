//! Tests of Hardy-Weinberg proportions.
//!
//! The exact p-value is the probability, given the allele counts, of all genotype tables that are
//! no likelier than the observed one. That holds for two alleles (Wigginton et al. 2005), for more
//! (Guo and Thompson 1992), and on X with both sexes (Graffelman and Weir 2016).
//!
//! ```
//! use mendov_popgen::hwe::{Counts, Options, Tester};
//!
//! let counts = Counts::of_genotypes(&[298, 489, 213]).unwrap();
//! let outcome = Tester::new(Options::default(), 1000).autosomal(&counts);
//! assert!((outcome.ln_p.exp() - 0.65566349).abs() < 1e-8);
//! ```

mod choice;
pub(crate) mod counts;
mod joint;
mod law;

pub use choice::{Context, TestResult};
pub use counts::Counts;
pub(crate) use counts::{pairs, place};
use joint::ExactTest;
use law::Factorials;
use statrs::function::gamma::{gamma_ur, ln_gamma};

/// Which test to run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Pearson's test, without continuity correction, in place of the exact one.
    pub chi_square: bool,
    /// Count only half of the tables that are as likely as the observed one.
    pub mid_p: bool,
    /// Sample even where tables could be enumerated, unless there are two alleles and no males.
    pub monte_carlo: bool,
    /// The most draws for one Monte Carlo p-value.
    pub draws: u64,
    /// Seeds the draws. Equal counts get equal p-values.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { chi_square: false, mid_p: false, monte_carlo: false, draws: 100_000, seed: 1 }
    }
}

/// How a p-value was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// By summing over tables.
    Exact,
    /// By estimating that sum.
    MonteCarlo,
    /// From the chi-square distribution.
    ChiSquare,
}

/// The result of a test.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// How it was found.
    pub method: Method,
    /// The logarithm of the p-value, which itself may be below the range of `f64`.
    pub ln_p: f64,
    /// The Monte Carlo standard error as a share of p; zero for other methods.
    pub relative_error: f64,
}

/// Runs tests on counts of up to [`Counts::MOST_PEOPLE`].
#[derive(Clone, Debug)]
pub struct Tester {
    options: Options,
    factorials: Factorials,
}

impl Tester {
    /// Prepares for samples of about `people`. Larger ones only take longer.
    pub fn new(options: Options, people: u64) -> Self {
        Self { options, factorials: Factorials::up_to(2 * people) }
    }

    /// Tests the diploid genotypes.
    #[inline]
    pub fn autosomal(&self, counts: &Counts) -> Outcome {
        match counts.genotypes[..] {
            [first, het, second] if !self.options.chi_square => {
                let exact_test = ExactTest::new(&self.factorials, 2 * (first + het + second), &self.options);
                exact(exact_test.two_alleles([first, het, second]))
            }
            _ => self.test(counts, &[]),
        }
    }

    /// Tests at once that the diploid females are in equilibrium, and that the haploid males have
    /// the same allele frequencies.
    pub fn x_linked(&self, counts: &Counts) -> Outcome {
        self.test(counts, &counts.haploid)
    }

    fn test(&self, counts: &Counts, males: &[u64]) -> Outcome {
        let copies = counts.copies(males);
        if self.options.chi_square {
            chi_square(counts, males, &copies)
        } else if copies.iter().filter(|&&n| n > 0).count() < 2 {
            exact(if self.options.mid_p { -std::f64::consts::LN_2 } else { 0.0 })
        } else {
            joint::test(counts, males, &self.factorials, &self.options)
        }
    }
}

fn exact(ln_p: f64) -> Outcome {
    Outcome { method: Method::Exact, ln_p, relative_error: 0.0 }
}

fn chi_square(counts: &Counts, males: &[u64], copies: &[u64]) -> Outcome {
    let (all, women, men) = (copies.iter().sum::<u64>() as f64, counts.people(), males.iter().sum::<u64>());
    let p = |a: usize| copies[a] as f64 / all;
    let diploid = pairs(copies.len())
        .map(|(a, b)| (counts.genotype(a, b), women as f64 * p(a) * p(b) * if a == b { 1.0 } else { 2.0 }));
    let haploid = males.iter().enumerate().map(|(a, &seen)| (seen, men as f64 * p(a)));
    let statistic = pearson(diploid.chain(haploid).map(|(seen, expected)| (seen as f64, expected)));
    let free = copies.iter().filter(|&&n| n > 0).count().saturating_sub(1);
    let degrees = if women == 0 { 0 } else { free * (free + 1) / 2 + if men > 0 { free } else { 0 } };
    Outcome { method: Method::ChiSquare, ln_p: ln_chi_square_tail(statistic, degrees), relative_error: 0.0 }
}

/// `Σ (observed - expected)² / expected` over the classes that are possible.
pub(crate) fn pearson(classes: impl Iterator<Item = (f64, f64)>) -> f64 {
    classes.filter(|class| class.1 > 0.0).map(|(seen, expected)| (seen - expected).powi(2) / expected).sum()
}

/// `ln P(χ² ≥ statistic)`, by its asymptotic series where the probability would underflow.
pub(crate) fn ln_chi_square_tail(statistic: f64, degrees: usize) -> f64 {
    let (a, x) = (degrees as f64 / 2.0, statistic / 2.0);
    if degrees == 0 || x <= 0.0 || !x.is_finite() {
        return if x == f64::INFINITY { -x } else { 0.0 };
    }
    let tail = gamma_ur(a, x);
    if tail > 1e-280 {
        return tail.ln();
    }
    let terms = (1..200).scan(1.0, |term, i| {
        *term *= (a - f64::from(i)) / x;
        Some(*term)
    });
    (a - 1.0) * x.ln() - x - ln_gamma(a) + terms.sum::<f64>().ln_1p()
}
