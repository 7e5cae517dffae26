//! What columns are expected to look like: a mixture of Dirichlet distributions.

use mendov_prob::{bayes, log_sum_exp};
use statrs::function::gamma::ln_gamma;

use crate::Residues;

/// Amino acids that often replace one another.
const CLASSES: [&str; 10] = ["ILVM", "IV", "FWY", "FLMYI", "DEN", "KRQH", "EQKR", "STN", "AGS", "ACV"];

pub(super) struct Prior {
    pub background: Vec<f64>,
    /// The weight of a column that is just background.
    plain: f64,
    components: Vec<Component>,
}

struct Component {
    weight: f64,
    alphas: Vec<f64>,
    ln_gammas: Vec<f64>,
    total: f64,
}

impl Prior {
    pub fn new(residues: Residues, background: &[f64]) -> Self {
        // `mean` is the background with the letters of `class` favoured.
        let component = |weight: f64, total: f64, class: &str| {
            let is_favoured = residues.letters().chars().map(|letter| class.contains(letter));
            let mut alphas: Vec<f64> =
                background.iter().zip(is_favoured).map(|(q, yes)| if yes { 15.0 * q } else { *q }).collect();
            let sum: f64 = alphas.iter().sum();
            alphas.iter_mut().for_each(|alpha| *alpha *= total / sum);
            Component { weight, ln_gammas: alphas.iter().map(|&a| ln_gamma(a)).collect(), alphas, total }
        };
        let components: Vec<Component> = match residues {
            Residues::Dna => vec![component(0.35, 1.0, ""), component(0.35, 4.0, "")],
            Residues::Protein => {
                let classes = CLASSES.iter().map(|class| component(0.04, 6.0, class));
                classes.chain([component(0.15, 0.5, ""), component(0.2, 6.0, "")]).collect()
            }
        };
        let plain = 1.0 - components.iter().map(|component| component.weight).sum::<f64>();
        Self { background: background.to_vec(), plain, components }
    }

    /// The log-probability of a column's letters under the background.
    pub fn ln_plain(&self, counts: &[f64]) -> f64 {
        counts.iter().zip(&self.background).map(|(count, q)| count * q.ln()).sum()
    }

    fn ln_likelihoods(&self, counts: &[f64]) -> Vec<f64> {
        let n: f64 = counts.iter().sum();
        let of = |c: &Component| {
            let seen = counts.iter().zip(&c.alphas).zip(&c.ln_gammas).filter(|((count, _), _)| **count > 0.0);
            let letters: f64 = seen.map(|((count, alpha), before)| ln_gamma(count + alpha) - before).sum();
            letters + ln_gamma(c.total) - ln_gamma(c.total + n)
        };
        [self.ln_plain(counts)].into_iter().chain(self.components.iter().map(of)).collect()
    }

    fn weights(&self) -> Vec<f64> {
        [self.plain].into_iter().chain(self.components.iter().map(|component| component.weight)).collect()
    }

    /// The log-probability of a column's letters, with its frequencies integrated out.
    pub fn ln_marginal(&self, counts: &[f64]) -> f64 {
        log_sum_exp(self.ln_likelihoods(counts).iter().zip(self.weights()).map(|(ln, w)| ln + w.ln()))
    }

    /// The posterior mean of a column's frequencies.
    pub fn mean(&self, counts: &[f64]) -> Vec<f64> {
        let (posterior, n) =
            (bayes(&self.weights(), &self.ln_likelihoods(counts)), counts.iter().sum::<f64>());
        let letter = |(a, q): (usize, &f64)| {
            let shares = self.components.iter().zip(&posterior[1..]);
            posterior[0] * q + shares.map(|(c, p)| p * (counts[a] + c.alphas[a]) / (n + c.total)).sum::<f64>()
        };
        self.background.iter().enumerate().map(letter).collect()
    }

    /// The pseudocounts of the single Dirichlet that the sampler and EM use within a round.
    pub fn pseudocounts(&self) -> Vec<f64> {
        let total = if self.background.len() == 4 { 2.0 } else { 5.0 };
        self.background.iter().map(|q| total * q).collect()
    }
}
