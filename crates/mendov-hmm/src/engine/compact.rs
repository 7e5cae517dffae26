//! A weight of at most one in eight bytes, however small: itself, or if negative its logarithm.

use mendov_prob::Extended;

/// Smaller weights are stored as logarithms.
pub(crate) const SMALLEST_PLAIN: f64 = 1e-280;

#[inline]
pub(crate) fn shrink(weight: Extended) -> f64 {
    let plain = weight.to_f64();
    if plain >= SMALLEST_PLAIN || weight.is_zero() { plain } else { weight.ln() }
}

#[inline]
pub(crate) fn expand(stored: f64) -> Extended {
    if stored >= 0.0 { Extended::new(stored) } else { Extended::from_ln(stored) }
}

pub(crate) fn ln(stored: f64) -> f64 {
    if stored >= 0.0 { stored.ln() } else { stored }
}

/// Stores `weights` scaled to sum to one, and returns the logarithm of their sum.
pub(crate) fn normalise(weights: impl Iterator<Item = (usize, Extended)> + Clone, stored: &mut [f64]) -> f64 {
    let sum: Extended = weights.clone().map(|(_, weight)| weight).sum();
    let scale = sum.recip();
    weights.for_each(|(i, weight)| stored[i] = shrink(weight * scale));
    sum.ln()
}

/// Whether two vectors agree entry by entry, to 1e-12 relative.
pub(crate) fn agree(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| (a - b).abs() <= 1e-12 * if a < 0.0 { 1.0 } else { a })
}
