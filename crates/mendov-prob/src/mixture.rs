//! Mixtures of Dirichlet distributions, as priors for a column of letters.

use statrs::function::gamma::ln_gamma;

/// A prior that first picks a kind of column, then letter probabilities typical of that kind.
///
/// ```
/// let prior = mendov_prob::DirichletMixture::new([(1.0, vec![20.0; 4])]);
/// assert_eq!(prior.posterior_mean(&[13.0, 3.0, 4.0, 0.0]), [0.33, 0.23, 0.24, 0.20]);
/// ```
#[derive(Clone, Debug)]
pub struct DirichletMixture(Vec<Component>);

#[derive(Clone, Debug)]
struct Component {
    /// The logarithm of the weight, plus ln Γ of the total.
    constant: f64,
    alphas: Vec<f64>,
    ln_gammas: Vec<f64>,
    total: f64,
}

impl DirichletMixture {
    /// From each component's weight and its positive concentrations.
    pub fn new(components: impl IntoIterator<Item = (f64, Vec<f64>)>) -> Self {
        let component = |(weight, alphas): (f64, Vec<f64>)| {
            let (total, ln_gammas) =
                (alphas.iter().sum(), alphas.iter().map(|&alpha| ln_gamma(alpha)).collect());
            Component { constant: weight.ln() + ln_gamma(total), alphas, ln_gammas, total }
        };
        Self(components.into_iter().map(component).collect())
    }

    /// For each component, the logarithm of its weight times the probability of a sequence of
    /// letters with these counts.
    fn ln_joint(&self, counts: &[f64]) -> Vec<f64> {
        let seen: f64 = counts.iter().sum();
        let joint = |part: &Component| {
            let letters =
                counts.iter().zip(&part.alphas).zip(&part.ln_gammas).filter(|((n, _), _)| **n > 0.0);
            let letters: f64 = letters.map(|((n, alpha), before)| ln_gamma(n + alpha) - before).sum();
            part.constant - ln_gamma(part.total + seen) + letters
        };
        self.0.iter().map(joint).collect()
    }

    /// The log-probability of a sequence of letters with these counts.
    pub fn ln_evidence(&self, counts: &[f64]) -> f64 {
        crate::log_sum_exp(self.ln_joint(counts))
    }

    /// The expected letter probabilities, given counts that need not be whole.
    pub fn posterior_mean(&self, counts: &[f64]) -> Vec<f64> {
        let (seen, mut mean): (f64, _) = (counts.iter().sum(), vec![0.0; counts.len()]);
        for (part, share) in self.0.iter().zip(crate::bayes(&vec![1.0; self.0.len()], &self.ln_joint(counts)))
        {
            for ((mean, n), alpha) in mean.iter_mut().zip(counts).zip(&part.alphas) {
                *mean += share * (n + alpha) / (seen + part.total);
            }
        }
        mean
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pólya's urn: a sequence's probability is the product of each letter's posterior mean.
    #[test]
    fn the_mean_predicts_the_next_letter() {
        let prior = DirichletMixture::new([(0.3, vec![0.1, 2.0, 0.5]), (0.7, vec![3.0, 0.02, 1.0])]);
        let (mut counts, mut ln_p) = ([0.0; 3], 0.0);
        for letter in [1, 1, 0, 2, 1, 0, 0] {
            ln_p += prior.posterior_mean(&counts)[letter].ln();
            counts[letter] += 1.0;
            assert!((prior.ln_evidence(&counts) - ln_p).abs() < 1e-8);
        }
    }
}
