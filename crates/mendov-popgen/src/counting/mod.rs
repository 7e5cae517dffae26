//! Gene counting (Ceppellini, Siniscalco and Smith 1955): allele frequencies from phenotypes, by EM
//! under Hardy-Weinberg proportions.
//!
//! ```
//! use mendov_popgen::counting::{Dominance, Options, Phenotypes};
//!
//! let counts = [("A", 186), ("B", 38), ("AB", 13), ("O", 284)].map(|(name, n)| (name.to_owned(), n));
//! let dominance = Dominance { recessive: vec!["O".into()], ..Dominance::default() };
//! let found = Phenotypes::new(&counts, &dominance, None)?.estimate(&Options::default())?;
//! assert!((found.frequencies[0] - 0.213591).abs() < 1e-6);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod information;
mod phenotypes;
mod posterior;

use std::convert::Infallible;

use mendov_io::{Error, Result};
use mendov_prob::{em, normalise};
pub use phenotypes::{Dominance, Phenotypes};
pub use posterior::Posterior;

use crate::hwe::{ln_chi_square_tail, pearson};

/// How to estimate.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where to start, in the order of the alleles. Equal frequencies by default.
    pub start: Option<Vec<f64>>,
    /// Stop after this many passes at the latest.
    pub iterations: Option<usize>,
    /// Textbook steps without acceleration; with `iterations`, exactly that many.
    pub plain: bool,
    /// Dirichlet parameters, one for all alleles or one for each. The estimate is then the mode of
    /// the posterior, with parameters below 1 taken as 1, where no mode need exist.
    pub prior: Option<Vec<f64>>,
}

/// Allele frequencies and how well they fit.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// In the order of the alleles.
    pub frequencies: Vec<f64>,
    /// From the observed information. NaN for a frequency of zero, or without `is_identified`.
    pub errors: Vec<f64>,
    /// Whether the data, with any prior, single out these frequencies.
    pub is_identified: bool,
    /// Without the multinomial coefficient.
    pub log_likelihood: f64,
    /// Pearson's statistic over the phenotypes.
    pub chi_square: f64,
    /// Its degrees of freedom.
    pub degrees: usize,
    /// The logarithm of its p-value; NaN without degrees of freedom.
    pub ln_p: f64,
    /// The start, and the frequencies after each accepted step.
    pub trace: Vec<Vec<f64>>,
    /// Whether the steps settled.
    pub converged: bool,
}

/// Below this an allele counts as absent: EM nears zero but never gets there.
const ABSENT: f64 = 1e-12;

fn chance(p: &[f64], &(a, b): &(usize, usize)) -> f64 {
    p[a] * p[b] * if a == b { 1.0 } else { 2.0 }
}

fn total_chance(p: &[f64], genotypes: &[(usize, usize)]) -> f64 {
    genotypes.iter().map(|pair| chance(p, pair)).sum()
}

struct Counting<'a> {
    data: &'a Phenotypes,
    /// The copies that the prior adds to each allele.
    extra: Vec<f64>,
    trace: Vec<Vec<f64>>,
}

impl em::Problem for Counting<'_> {
    type Error = Infallible;

    fn step(&mut self, p: &[f64]) -> Result<em::Step, Infallible> {
        let mut next = self.extra.clone();
        let mut share = |genotypes: &[(usize, usize)], people_per_chance: f64| {
            for pair in genotypes {
                next[pair.0] += people_per_chance * chance(p, pair);
                next[pair.1] += people_per_chance * chance(p, pair);
            }
        };
        self.data
            .seen()
            .for_each(|class| share(&class.genotypes, class.people / total_chance(p, &class.genotypes)));
        share(&self.data.unobserved, self.data.people() / self.data.observable(p));
        normalise(&mut next);
        let prior: f64 =
            self.extra.iter().zip(p).filter(|pair| *pair.0 > 0.0).map(|(extra, p)| extra * p.ln()).sum();
        Ok(em::Step { objective: self.data.log_likelihood(p) + prior, next })
    }

    fn project(&self, p: &mut [f64]) {
        normalise(p);
    }

    fn accepted(&mut self, step: &em::Step, _: usize) -> Result<(), Infallible> {
        self.trace.push(step.next.clone());
        Ok(())
    }
}

impl Phenotypes {
    fn seen(&self) -> impl Iterator<Item = &phenotypes::Class> {
        self.classes.iter().filter(|class| class.people > 0.0)
    }

    fn observable(&self, p: &[f64]) -> f64 {
        1.0 - total_chance(p, &self.unobserved)
    }

    /// The log-likelihood of some allele frequencies, without the multinomial coefficient.
    pub fn log_likelihood(&self, p: &[f64]) -> f64 {
        let observable = self.observable(p);
        self.seen().map(|class| class.people * (total_chance(p, &class.genotypes) / observable).ln()).sum()
    }

    /// One positive number for each allele, from as many or from one for all.
    fn for_each_allele(&self, values: &[f64], what: &str) -> Result<Vec<f64>> {
        let count = self.alleles.len();
        if ![1, count].contains(&values.len()) || !values.iter().all(|value| (1e-100..1e100).contains(value))
        {
            let names = self.alleles.join(", ");
            return Err(Error::usage(format_args!("the {what} needs a positive number for each of {names}")));
        }
        Ok(values.iter().copied().cycle().take(count).collect())
    }

    /// The frequencies of highest likelihood, or of highest posterior density.
    pub fn estimate(&self, options: &Options) -> Result<Estimate> {
        if self.people() == 0.0 {
            return Err(Error::new("every count is zero, so there is nothing to estimate from"));
        }
        let mut start = self.for_each_allele(options.start.as_deref().unwrap_or(&[1.0]), "start")?;
        normalise(&mut start);
        let prior = self.for_each_allele(options.prior.as_deref().unwrap_or(&[1.0]), "prior")?;
        let extra = prior.iter().map(|alpha| (alpha - 1.0).max(0.0)).collect();
        let mut problem = Counting { data: self, extra, trace: Vec::new() };
        let tolerance = if options.plain && options.iterations.is_some() { 0.0 } else { f64::MIN_POSITIVE };
        let rules = em::Options {
            passes: options.iterations.unwrap_or(100_000),
            tolerance,
            accelerate: !options.plain,
        };
        let mut climb = |start: Vec<f64>| {
            problem.trace = vec![start.clone()];
            let Ok(fit) = em::fit(&mut problem, start, &rules);
            let mut p = fit.parameters;
            if options.iterations.is_none() {
                p = self.polish(p, &problem.extra);
            }
            let Ok(step) = em::Problem::step(&mut problem, &p);
            let errors = self.standard_errors(&p, &problem.extra);
            (step.objective, errors, p, std::mem::take(&mut problem.trace), fit.converged)
        };
        let mut best = climb(start);
        // Symmetric data hold an even start in place, even at a minimum or a saddle.
        if best.1.is_none() && options.iterations.is_none() {
            let mut uneven: Vec<_> = (1..=self.alleles.len()).map(|rank| 1.0 / rank as f64).collect();
            normalise(&mut uneven);
            let other = climb(uneven);
            if other.0 > best.0 + 1e-9 * best.0.abs().max(1.0) {
                best = other;
            }
        }
        let (_, errors, p, trace, converged) = best;
        let scale = self.people() / self.observable(&p);
        let expected = |class: &phenotypes::Class| (class.people, scale * total_chance(&p, &class.genotypes));
        let chi_square = pearson(self.classes.iter().map(expected));
        let possible = self.classes.iter().filter(|class| expected(class).1 > 0.0).count();
        let degrees = possible.saturating_sub(p.iter().filter(|&&p| p > 0.0).count());
        Ok(Estimate {
            is_identified: errors.is_some(),
            errors: errors.unwrap_or_else(|| vec![f64::NAN; p.len()]),
            log_likelihood: self.log_likelihood(&p),
            ln_p: if degrees > 0 { ln_chi_square_tail(chi_square, degrees) } else { f64::NAN },
            frequencies: p,
            chi_square,
            degrees,
            trace,
            converged,
        })
    }
}
