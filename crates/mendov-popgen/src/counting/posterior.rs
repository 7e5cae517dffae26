//! The posterior of allele frequencies under a Dirichlet prior.

use mendov_io::{Error, Result};
use mendov_prob::random::{dirichlet, stream};
use rand_distr::{Binomial, Distribution};
use statrs::function::beta::inv_beta_reg;

use super::{Phenotypes, chance, total_chance};

/// One allele's posterior mean and equal-tailed credible interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Posterior {
    /// The mean.
    pub mean: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// The interval's upper end.
    pub upper: f64,
}

const DRAWS: usize = 100_000;
const BURN_IN: usize = 2000;

impl Phenotypes {
    /// Each allele's posterior, with an interval that holds `level` of it. It is exact where every
    /// genotype shows. Otherwise 100,000 Gibbs steps, from the frequencies `start`, draw the hidden
    /// genotypes and the frequencies in turn.
    pub fn posterior(&self, prior: &[f64], start: &[f64], level: f64, seed: u64) -> Result<Vec<Posterior>> {
        if !self.unobserved.is_empty() {
            return Err(Error::usage("a prior cannot be combined with an unobserved phenotype"));
        }
        let (prior, tail) = (self.for_each_allele(prior, "prior")?, (1.0 - level.clamp(0.0, 1.0)) / 2.0);
        let total = prior.iter().sum::<f64>() + 2.0 * self.people();
        if let Some(counts) = self.genotypes() {
            let marginal = |(a, alpha): (usize, &f64)| {
                let own = alpha + counts.diploid_copies(a) as f64;
                let quantile = |share| if own < total { inv_beta_reg(own, total - own, share) } else { 1.0 };
                Posterior { mean: own / total, lower: quantile(tail), upper: quantile(1.0 - tail) }
            };
            return Ok(prior.iter().enumerate().map(marginal).collect());
        }
        let (mut rng, mut p) = (stream(seed, 0), start.to_vec());
        let mut draws = vec![(0.0, Vec::with_capacity(DRAWS)); p.len()];
        for step in 0..BURN_IN + DRAWS {
            let mut copies = prior.clone();
            for class in self.seen() {
                let mut left = class.people as u64;
                for (i, pair) in class.genotypes.iter().enumerate() {
                    let share = (chance(&p, pair) / total_chance(&p, &class.genotypes[i..])).min(1.0);
                    let people = Binomial::new(left, share).expect("a probability").sample(&mut rng);
                    copies[pair.0] += people as f64;
                    copies[pair.1] += people as f64;
                    left -= people;
                }
            }
            p = dirichlet(&copies, &mut rng);
            if step >= BURN_IN {
                for ((sum, values), (copies, &p)) in draws.iter_mut().zip(copies.iter().zip(&p)) {
                    *sum += copies / total;
                    values.push(p);
                }
            }
        }
        let summary = |(sum, mut values): (f64, Vec<f64>)| {
            let mut quantile = |share: f64| {
                *values
                    .select_nth_unstable_by((share * (DRAWS - 1) as f64).round() as usize, f64::total_cmp)
                    .1
            };
            Posterior { mean: sum / DRAWS as f64, lower: quantile(tail), upper: quantile(1.0 - tail) }
        };
        Ok(draws.into_iter().map(summary).collect())
    }
}
