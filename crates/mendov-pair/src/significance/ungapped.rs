//! The tail of local scores without gaps (Karlin and Altschul 1990).

use std::collections::BTreeMap;
use std::f64::consts::{LN_2, PI};

use crate::Matrix;
use crate::scoring::{span, whole_factor};

/// Unrelated sequences of `m` and `n` letters have about `K m n exp(-λ x)` stretches that score `x` or more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ungapped {
    /// The nats that a score of one stands for: the root of `Σ q(a) q(b) exp(λ s(a, b)) = 1`.
    pub lambda: f64,
    /// K.
    pub k: f64,
    /// The relative entropy of an aligned pair against the background.
    pub entropy_bits: f64,
}

impl Ungapped {
    /// λ alone, which is quicker.
    pub(crate) fn lambda_of(matrix: &Matrix) -> Option<f64> {
        let scores: Vec<_> = matrix.by_chance().filter(|entry| entry.1 > 0.0).collect();
        let above = scores.iter().filter(|entry| entry.0 > 0.0).map(|(score, p)| -p.ln() / score);
        let mut lambda = above.reduce(f64::min).filter(|_| matrix.expected_score() < -1e-9)?;
        // The sum is convex, so Newton's steps fall steadily to the root from above.
        for _ in 0..200 {
            let terms = scores.iter().map(|(score, p)| (score, p * (lambda * score).exp()));
            let (sum, slope) =
                terms.fold((0.0_f64, 0.0), |(sum, slope), (score, term)| (sum + term, slope + score * term));
            let step = sum.ln() * sum / slope;
            lambda -= step;
            if step < 1e-14 * lambda {
                break;
            }
        }
        Some(lambda)
    }

    /// The entropy in nats, given λ.
    pub(crate) fn entropy_of(matrix: &Matrix, lambda: f64) -> f64 {
        let possible = matrix.by_chance().filter(|entry| entry.1 > 0.0);
        possible.map(|(score, p)| lambda * score * p * (lambda * score).exp()).sum()
    }

    pub(crate) fn of(matrix: &Matrix) -> Option<Self> {
        let (lambda, factor) = (Self::lambda_of(matrix)?, whole_factor(matrix.scores().iter().copied())?);
        let mut tilted = BTreeMap::<i32, f64>::new();
        for (score, p) in matrix.by_chance().filter(|entry| entry.1 > 0.0) {
            *tilted.entry((score * factor).round() as i32).or_default() += p * (lambda * score / 2.0).exp();
        }
        // K needs σ = Σ E[min(1, exp(λ S))] / k over the sums S of k scores. On the circle of
        // radius exp(λ / 2) that series is one smooth integral, of -ln |1 - E[z^s]| against a
        // Poisson kernel, for which equally spaced points converge geometrically.
        let span = span(tilted.keys().copied());
        let step = lambda * f64::from(span) / factor;
        let (points, r) = ((30.0 / step).min(3e5) as usize + 64, (-step / 2.0).exp());
        let integrand = |point: usize| {
            let angle = PI * (point as f64 + 0.5) / points as f64;
            let (real, imaginary) =
                tilted.iter().fold((1.0_f64, 0.0), |(real, imaginary), (&score, weight)| {
                    let (sine, cosine) = (angle * f64::from(score / span)).sin_cos();
                    (real - weight * cosine, imaginary - weight * sine)
                });
            -real.hypot(imaginary).ln() * (1.0 - r * r) / (1.0 - 2.0 * r * angle.cos() + r * r)
        };
        let (sigma, entropy) =
            ((0..points).map(integrand).sum::<f64>() / points as f64, Self::entropy_of(matrix, lambda));
        let k = step * (-2.0 * sigma).exp() / (entropy * -(-step).exp_m1());
        Some(Self { lambda, k, entropy_bits: entropy / LN_2 })
    }
}
