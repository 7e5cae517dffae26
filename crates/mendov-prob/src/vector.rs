//! Probability vectors.

use std::borrow::BorrowMut;

/// How far from one the sum of typed, and so rounded, probabilities may be.
const SLACK: f64 = 0.01 + 1e-12;

/// Whether typed probabilities with this sum pass for a distribution.
pub fn is_near_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= SLACK
}

/// Whether a number can be in a row that passes for a distribution.
pub fn is_probability(value: f64) -> bool {
    (0.0..=1.0 + SLACK).contains(&value)
}

/// Why some numbers are no distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoDistribution {
    /// This one is negative or not finite.
    Entry(f64),
    /// They have this sum, rounded for a message.
    Sum(f64),
}

/// Normalises a row that sums to within 0.01 of one, and leaves any other as it is.
///
/// A row that is right to within rounding keeps its bits, so saving and loading is exact.
///
/// ```
/// use mendov_prob::{NoDistribution, make_distribution};
///
/// let mut row = [0.498, 0.498];
/// assert_eq!((make_distribution(&mut row), row), (Ok(()), [0.5, 0.5]));
/// assert_eq!(make_distribution(&mut [0.7, 0.2]), Err(NoDistribution::Sum(0.9)));
/// ```
pub fn make_distribution(row: &mut [impl BorrowMut<f64>]) -> Result<(), NoDistribution> {
    let values = || row.iter().map(|p| *p.borrow());
    if let Some(value) = values().find(|p: &f64| !(0.0..f64::INFINITY).contains(p)) {
        return Err(NoDistribution::Entry(value));
    }
    let sum: f64 = values().sum();
    if !is_near_one(sum) {
        return Err(NoDistribution::Sum((sum * 1e9).round().abs() / 1e9));
    }
    if (sum - 1.0).abs() > 4.0 * f64::EPSILON * row.len() as f64 {
        row.iter_mut().for_each(|p| *p.borrow_mut() /= sum);
    }
    Ok(())
}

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
