//! The curvature of the log-likelihood: standard errors, and Newton's steps for the last digits.

use mendov_prob::normalise;

use super::{ABSENT, Phenotypes, total_chance};

/// The slope and inverse information in the alleles present. The commonest, `rest`, is left out
/// and makes the sum one.
struct Curvature {
    free: Vec<usize>,
    rest: usize,
    slope: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

/// Gauss-Jordan elimination in place. None unless the matrix is clearly positive definite.
fn invert(mut matrix: Vec<Vec<f64>>) -> Option<Vec<Vec<f64>>> {
    let diagonal: Vec<_> = (0..matrix.len()).map(|i| matrix[i][i].abs()).collect();
    for i in 0..matrix.len() {
        let mut row = std::mem::take(&mut matrix[i]);
        let pivot =
            Some(std::mem::replace(&mut row[i], 1.0)).filter(|&pivot| pivot > 1e-7 * diagonal[i].max(1.0))?;
        row.iter_mut().for_each(|entry| *entry /= pivot);
        for other in matrix.iter_mut().filter(|other| !other.is_empty()) {
            let factor = std::mem::take(&mut other[i]);
            other.iter_mut().zip(&row).for_each(|(entry, by)| *entry -= factor * by);
        }
        matrix[i] = row;
    }
    Some(matrix)
}

impl Phenotypes {
    fn curvature(&self, p: &[f64], extra: &[f64]) -> Option<Curvature> {
        let (mut slope, mut information) = (vec![0.0; p.len()], vec![vec![0.0; p.len()]; p.len()]);
        // Adds the term `people × ln(value)`, where value changes as `sign ×` the genotypes' chance.
        let mut add = |genotypes: &[(usize, usize)], people: f64, value: f64, sign: f64| {
            let halves = genotypes
                .iter()
                .flat_map(|&(a, b)| [(a, b), (b, a)].into_iter().take(1 + usize::from(a != b)));
            let mut gradient = std::collections::BTreeMap::<usize, f64>::new();
            for (a, b) in halves {
                *gradient.entry(a).or_default() += 2.0 * sign * p[b] / value;
                information[a][b] -= 2.0 * sign * people / value;
            }
            for (&a, by_a) in &gradient {
                slope[a] += people * by_a;
                gradient.iter().for_each(|(&b, by_b)| information[a][b] += people * by_a * by_b);
            }
        };
        self.seen()
            .for_each(|class| add(&class.genotypes, class.people, total_chance(p, &class.genotypes), 1.0));
        add(&self.unobserved, -self.people(), self.observable(p), -1.0);
        let mut free: Vec<_> = (0..p.len()).filter(|&a| p[a] > ABSENT).collect();
        for &a in &free {
            slope[a] += extra[a] / p[a];
            information[a][a] += extra[a] / (p[a] * p[a]);
        }
        free.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
        let rest = free.pop()?;
        let entry = |a: usize, b: usize| {
            information[a][b] - information[a][rest] - information[rest][b] + information[rest][rest]
        };
        let covariance = invert(free.iter().map(|&a| free.iter().map(|&b| entry(a, b)).collect()).collect())?;
        Some(Curvature {
            slope: free.iter().map(|&a| slope[a] - slope[rest]).collect(),
            free,
            rest,
            covariance,
        })
    }

    /// None if the likelihood is flat in some direction.
    pub(super) fn standard_errors(&self, p: &[f64], extra: &[f64]) -> Option<Vec<f64>> {
        let (Curvature { free, rest, covariance, .. }, mut errors) =
            (self.curvature(p, extra)?, vec![f64::NAN; p.len()]);
        free.iter().enumerate().for_each(|(i, &a)| errors[a] = covariance[i][i].sqrt());
        errors[rest] = covariance.iter().flatten().sum::<f64>().abs().sqrt();
        Some(errors)
    }

    /// EM stops when the likelihood no longer changes, which leaves half of the digits unsettled.
    pub(super) fn polish(&self, mut p: Vec<f64>, extra: &[f64]) -> Vec<f64> {
        for _ in 0..4 {
            p.iter_mut().filter(|p| **p <= ABSENT).for_each(|p| *p = 0.0);
            normalise(&mut p);
            let Some(Curvature { free, rest, slope, covariance }) = self.curvature(&p, extra) else { break };
            let steps: Vec<f64> =
                covariance.iter().map(|row| row.iter().zip(&slope).map(|(c, s)| c * s).sum()).collect();
            if steps.iter().any(|step| step.abs() > 1e-3) {
                break;
            }
            for (&a, step) in free.iter().zip(steps) {
                let step = step.max(-p[a]);
                (p[a], p[rest]) = (p[a] + step, p[rest] - step);
            }
        }
        p
    }
}
