//! Probability vectors.

/// Scales `weights` to sum to one and returns their former sum. All zeros stay as they are.
pub fn normalise(weights: &mut [f64]) -> f64 {
    let sum: f64 = weights.iter().sum();
    if sum > 0.0 {
        weights.iter_mut().for_each(|weight| *weight /= sum);
    }
    sum
}

/// `ln Σ exp(x)` without overflow; minus infinity for no terms.
pub fn log_sum_exp(terms: impl IntoIterator<Item = f64, IntoIter: Clone>) -> f64 {
    let terms = terms.into_iter();
    let top = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    if top.is_infinite() { top } else { top + terms.map(|x| (x - top).exp()).sum::<f64>().ln() }
}

/// Bayes's formula over competing models. The result is NaN if the data rule out every model.
///
/// ```
/// let posterior = mendov_prob::bayes(&[0.5, 0.5], &[0.0396_f64.ln(), 0.0004_f64.ln()]);
/// assert!((posterior[0] - 0.99).abs() < 1e-12);
/// ```
pub fn bayes(priors: &[f64], log_likelihoods: &[f64]) -> Vec<f64> {
    let possible = priors.iter().zip(log_likelihoods).filter(|(prior, _)| **prior > 0.0);
    let top = possible.fold(f64::NEG_INFINITY, |top, (_, &x)| top.max(x));
    let joint = |(&prior, &x): (&f64, &f64)| if prior > 0.0 { prior * (x - top).exp() } else { 0.0 };
    let mut posterior: Vec<f64> = priors.iter().zip(log_likelihoods).map(joint).collect();
    let sum: f64 = posterior.iter().sum();
    posterior.iter_mut().for_each(|p| *p /= sum);
    posterior
}
