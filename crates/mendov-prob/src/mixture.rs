//! Mixtures of Dirichlet distributions, as priors for a column of letters.

/// Σ ln Γ(x) to about 1e-11 a term, by Stirling's series. Small terms are first raised by Γ(x + 1) = x Γ(x),
/// and share the logarithm of those factors; that is several times as fast as a library call for each.
fn sum_of_ln_gammas(terms: impl Iterator<Item = f64>) -> f64 {
    const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;
    let (mut sum, mut factors) = (0.0, 1.0_f64);
    for mut x in terms {
        if x < 8.0 {
            // x (x + 1) … (x + 7), in pairs from the outside.
            let outer = x * (x + 7.0);
            factors *= (outer * (outer + 6.0)) * ((outer + 10.0) * (outer + 12.0));
            x += 8.0;
        }
        let (inverse, square) = (x.recip(), (x * x).recip());
        let series = 1.0 / 12.0 - square * (1.0 / 360.0 - square * (1.0 / 1260.0 - square / 1680.0));
        sum += (x - 0.5) * x.ln() - x + HALF_LN_TAU + inverse * series;
        if !(1e-100..1e100).contains(&factors) {
            sum -= std::mem::replace(&mut factors, 1.0).ln();
        }
    }
    sum - factors.ln()
}

fn ln_gamma(x: f64) -> f64 {
    sum_of_ln_gammas([x].into_iter())
}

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
            let used = || counts.iter().enumerate().filter(|(_, n)| **n > 0.0);
            let before: f64 = used().map(|(letter, _)| part.ln_gammas[letter]).sum();
            let after = sum_of_ln_gammas(used().map(|(letter, n)| n + part.alphas[letter]));
            part.constant - ln_gamma(part.total + seen) + after - before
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

    #[test]
    fn the_series_is_the_gamma_functions() {
        let terms = || (0..200).map(|step| 1e-4 * 1.11_f64.powi(step));
        let exact = statrs::function::gamma::ln_gamma;
        assert!(terms().all(|x| (ln_gamma(x) - exact(x)).abs() < 1e-10 + 1e-14 * exact(x).abs()));
        assert!((sum_of_ln_gammas(terms()) - terms().map(exact).sum::<f64>()).abs() < 1e-7);
    }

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
