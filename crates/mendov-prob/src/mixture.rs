//! Mixtures of Dirichlet distributions, as priors for a column of letters.

use mendov_runtime::{Isa, dispatch};

/// The logarithm of a positive normal number, within a few roundings. Unlike the library's it is
/// vectorised in a loop.
#[inline(always)]
fn ln(x: f64) -> f64 {
    const ROOT_HALF: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    // x = 2^exponent m, with m from √½ to √2. The exponent becomes a float as the last bits of 2^52.
    let bits = x.to_bits() + (1_f64.to_bits() - ROOT_HALF);
    let exponent = f64::from_bits(bits >> 52 | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let m = f64::from_bits((bits & ((1 << 52) - 1)) + ROOT_HALF);
    // ln m = 2 (s + s³/3 + s⁵/5 + …), in pairs of terms that do not wait for each other.
    let s = (m - 1.0) / (m + 1.0);
    let (s2, s4) = (s * s, (s * s) * (s * s));
    let pair = |power: f64| 2.0 / power + 2.0 / (power + 2.0) * s2;
    let rest = (pair(3.0) + s4 * pair(7.0)) + (s4 * s4) * (pair(11.0) + s4 * pair(15.0));
    exponent * std::f64::consts::LN_2 + (2.0 * s + (s * s2) * rest)
}

/// Replaces each x by ln Γ(x), to about 1e-11, by Stirling's series. A small x is first raised by
/// Γ(x + 1) = x Γ(x).
fn ln_gammas(terms: &mut [f64]) {
    const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;
    dispatch!(Isa::current(), simd => for term in terms {
        // x (x + 1) … (x + 7), in pairs from the outside.
        let outer = *term * (*term + 7.0);
        let raised = (outer * (outer + 6.0)) * ((outer + 10.0) * (outer + 12.0));
        let (x, factors) = if *term < 8.0 { (*term + 8.0, raised) } else { (*term, 1.0) };
        let inverse = x.recip();
        let square = inverse * inverse;
        let series = 1.0 / 12.0 - square * (1.0 / 360.0 - square * (1.0 / 1260.0 - square * (1.0 / 1680.0)));
        *term = (x - 0.5) * ln(x) - x + HALF_LN_TAU + inverse * series - ln(factors);
    });
}

/// A prior that first picks a kind of column, then letter probabilities typical of that kind.
///
/// ```
/// let prior = mendov_prob::DirichletMixture::new([(1.0, vec![20.0; 4])]);
/// let mean = prior.posterior_mean(&[13.0, 3.0, 4.0, 0.0]);
/// assert!(mean.len() == 4 && mean.iter().zip([0.33, 0.23, 0.24, 0.20]).all(|(a, b)| (a - b).abs() < 1e-15));
/// ```
#[derive(Clone, Debug)]
pub struct DirichletMixture {
    ln_weights: Vec<f64>,
    /// A row for each letter and a last one for their total, with a column for each component.
    alphas: Vec<f64>,
    /// ln Γ of those.
    ln_gammas: Vec<f64>,
}

impl DirichletMixture {
    /// From each component's weight and its positive concentrations.
    pub fn new(components: impl IntoIterator<Item = (f64, Vec<f64>)>) -> Self {
        let (ln_weights, parts): (Vec<f64>, Vec<Vec<f64>>) =
            components.into_iter().map(|(weight, alphas)| (weight.ln(), alphas)).unzip();
        let letters =
            (0..parts.first().map_or(0, Vec::len)).flat_map(|a| parts.iter().map(move |part| part[a]));
        let alphas: Vec<f64> = letters.chain(parts.iter().map(|part| part.iter().sum())).collect();
        let mut logs = alphas.clone();
        ln_gammas(&mut logs);
        Self { ln_weights, alphas, ln_gammas: logs }
    }

    /// For each component, the logarithm of its weight times the probability of a sequence of
    /// letters with these counts.
    fn ln_joint(&self, counts: &[f64]) -> Vec<f64> {
        let (parts, seen) = (self.ln_weights.len(), counts.iter().sum::<f64>());
        // A letter that was not seen has the same Γ after as before.
        let used = || counts.iter().chain([&seen]).enumerate().filter(|(_, n)| **n > 0.0);
        let mut after = Vec::with_capacity(self.alphas.len());
        used().for_each(|(row, n)| after.extend(self.alphas[row * parts..][..parts].iter().map(|a| n + a)));
        ln_gammas(&mut after);
        let mut joint = self.ln_weights.clone();
        for ((row, _), after) in used().zip(after.chunks_exact(parts)) {
            let sign = if row < counts.len() { 1.0 } else { -1.0 };
            for ((joint, after), before) in joint.iter_mut().zip(after).zip(&self.ln_gammas[row * parts..]) {
                *joint += sign * (after - before);
            }
        }
        joint
    }

    /// The log-probability of a sequence of letters with these counts.
    pub fn ln_evidence(&self, counts: &[f64]) -> f64 {
        crate::log_sum_exp(self.ln_joint(counts))
    }

    /// The expected letter probabilities, given counts that need not be whole.
    pub fn posterior_mean(&self, counts: &[f64]) -> Vec<f64> {
        let (parts, seen) = (self.ln_weights.len(), counts.iter().sum::<f64>());
        let mut shares = crate::bayes(&vec![1.0; parts], &self.ln_joint(counts));
        let (alphas, totals) = self.alphas.split_at(self.alphas.len() - parts);
        shares.iter_mut().zip(totals).for_each(|(share, total)| *share /= seen + total);
        let mean =
            |(n, alphas): (&f64, &[f64])| alphas.iter().zip(&shares).map(|(a, share)| (n + a) * share).sum();
        counts.iter().zip(alphas.chunks_exact(parts)).map(mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_is_the_gamma_functions() {
        let terms: Vec<f64> = (0..400).map(|step| 1e-6 * 1.11_f64.powi(step)).collect();
        let mut found = terms.clone();
        ln_gammas(&mut found);
        for (x, found) in terms.into_iter().zip(found) {
            let exact = statrs::function::gamma::ln_gamma(x);
            assert!((found - exact).abs() < 1e-10 + 1e-14 * exact.abs(), "{x}");
            assert!((ln(x) - x.ln()).abs() <= 4.0 * f64::EPSILON * x.ln().abs(), "{x}");
        }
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
