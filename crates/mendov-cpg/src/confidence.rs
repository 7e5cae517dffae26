//! The chance that a candidate is a working island: a logistic function of its features.

use crate::Features;

const TERMS: usize = Features::TERMS;

/// The intercept, then a weight for each of the [`Features`] in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration(pub [f64; TERMS]);

impl Calibration {
    /// Fitted to H3K4me3 on human chr19 and chr20 by the `calibrate` example of the `mendov` crate.
    pub const BUILT_IN: Self = Self([-5.111, -4.864, -9.640, -4.818, 3.087, -22.531, 0.949, 1.223, -5.012]);

    /// A probability.
    pub fn confidence(&self, features: &Features) -> f64 {
        1.0 / (1.0
            + (-self.0.iter().zip(features.terms()).map(|(weight, term)| weight * term).sum::<f64>()).exp())
    }

    /// Logistic regression on candidates and whether each is true. A weak normal prior keeps the
    /// weights finite where a feature separates the two, or never varies.
    pub fn fit(examples: &[(Features, bool)]) -> Self {
        const PRECISION: f64 = 0.01;
        let mut fitted = Self([0.0; TERMS]);
        for _ in 0..100 {
            // Newton's equations, with the gradient as the last column.
            let mut system: [[f64; TERMS + 1]; TERMS] = std::array::from_fn(|i| {
                std::array::from_fn(|j| PRECISION * if j == TERMS { -fitted.0[i] } else { f64::from(i == j) })
            });
            for (features, truth) in examples {
                let (x, p) = (features.terms(), fitted.confidence(features));
                for (row, xi) in system.iter_mut().zip(x) {
                    row.iter_mut().zip(x).for_each(|(cell, xj)| *cell += p * (1.0 - p) * xi * xj);
                    row[TERMS] += (f64::from(*truth) - p) * xi;
                }
            }
            // The matrix is positive definite, so elimination needs no pivoting.
            for i in 0..TERMS {
                let pivot = system[i].map(|cell| cell / system[i][i]);
                system = system.map(|row| std::array::from_fn(|j| row[j] - row[i] * pivot[j]));
                system[i] = pivot;
            }
            // Far from the optimum a whole step overshoots.
            let longest = system.iter().map(|row| row[TERMS].abs()).fold(1.0, f64::max);
            fitted.0.iter_mut().zip(system).for_each(|(weight, row)| *weight += row[TERMS] / longest);
        }
        fitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_reproduces_the_rates_of_two_groups() {
        let group = |alu| Features { alu, ..Features::default() };
        let examples: Vec<_> = (0..2000)
            .map(|i| if i < 1000 { (group(0.0), i < 800) } else { (group(1.0), i < 1100) })
            .collect();
        let fitted = Calibration::fit(&examples);
        assert!(
            (fitted.confidence(&group(0.0)) - 0.8).abs() < 1e-3
                && (fitted.confidence(&group(1.0)) - 0.1).abs() < 1e-3
        );
    }
}
