//! The eigenvalue nearest to 1, for a class that is slow to mix or to be left.
//!
//! Such eigenvalues crowd together, but those of `(I − P)⁻¹` stand far apart. The solver applies
//! that inverse without subtracting, so the gap keeps its digits however small it is.

use faer::{Mat, c64};
use mendov_prob::Extended;

use super::{Eigenvalue, Operator, largest, scattered};
use crate::solve::{self, System};
use crate::{Chain, Class};

const MOST_STEPS: usize = 48;
const TOLERANCE: f64 = 1e-10;

pub(super) struct Slow {
    pub value: Eigenvalue,
    /// For a recurrent class, the matrix in coordinates where it shrinks every vector.
    balanced: Option<Operator>,
}

impl Chain {
    /// None if elimination would fill in, or if other eigenvalues are nearly as close.
    pub(super) fn nearest_one(&self, class: &Class, plain: &Operator) -> Option<Slow> {
        if solve::looks_wide(&plain.moves) {
            return None;
        }
        if !class.is_recurrent {
            let rate = leaving_rate(&System::new(self.among(&class.states)).ok()?, class.states.len())?;
            return Some(Slow { value: Eigenvalue::below_one(rate.into()), balanced: None });
        }
        let shares = solve::stationary(&plain.moves).ok()?.values;
        let peak = (0..shares.len()).reduce(|best, i| if shares[i] > shares[best] { i } else { best })?;
        let mut others = class.states.clone();
        others.remove(peak);
        let roots: Vec<Extended> = shares.iter().map(|share| Extended::from_ln(share.ln() / 2.0)).collect();
        let system = System::new(self.among(&others)).ok()?;
        let times = system.totals(&vec![Extended::ONE; others.len()]).ok()?.to_f64();
        let inverse = Inverse { system, peak, roots: &roots, longest: times.into_iter().fold(1.0, f64::max) };
        let balanced =
            plain.with_entries(|i, j, p| (Extended::new(p) * roots[i] * roots[j].recip()).to_f64());
        Some(Slow { value: inverse.leading()?, balanced: Some(balanced) })
    }
}

/// One minus a transient class's largest eigenvalue, by inverse iteration on a positive vector.
/// The least and greatest ratio of its entries enclose the answer (Collatz and Wielandt).
fn leaving_rate(system: &System, size: usize) -> Option<f64> {
    let mut vector = vec![Extended::ONE; size];
    for _ in 0..MOST_STEPS {
        let next = system.totals(&vector).ok()?.values;
        let ratios = vector.iter().zip(&next).map(|(&before, after)| (before * after.recip()).to_f64());
        let (low, high) =
            ratios.fold((f64::INFINITY, 0.0), |(low, high), ratio| (ratio.min(low), ratio.max(high)));
        if high - low < TOLERANCE * low {
            return Some(low.midpoint(high));
        }
        vector = next;
    }
    None
}

/// `(I − P)⁻¹` on vectors of stationary mean zero. Entry i is held times √πᵢ, which makes a
/// reversible chain symmetric and any other well conditioned.
struct Inverse<'a> {
    /// All states but the `peak`, whose entry is fixed at zero.
    system: System,
    peak: usize,
    roots: &'a [Extended],
    /// The longest expected time to reach the peak. Results are divided by it, to stay in range.
    longest: f64,
}

impl Inverse<'_> {
    fn centred(&self, mut vector: Vec<f64>) -> Vec<f64> {
        take_out(&mut vector, &self.roots.iter().map(|root| root.to_f64()).collect::<Vec<_>>());
        vector
    }

    fn apply(&self, vector: &[f64]) -> Option<Vec<f64>> {
        let (mut image, scale) = (vec![0.0; vector.len()], Extended::new(self.longest).recip());
        let others = || (0..vector.len()).filter(|&i| i != self.peak);
        for sign in [1.0, -1.0] {
            let part = |i: usize| Extended::new(f64::max(0.0, sign * vector[i])) * self.roots[i].recip();
            let totals = self.system.totals(&others().map(part).collect::<Vec<_>>()).ok()?.values;
            others()
                .zip(totals)
                .for_each(|(i, total)| image[i] += sign * (total * self.roots[i] * scale).to_f64());
        }
        image.iter().all(|entry| entry.is_finite()).then(|| self.centred(image))
    }

    /// Of the chain's eigenvalues near 1, the largest. Arnoldi's method needs so few steps here that it
    /// is checked after each, and never restarted.
    fn leading(&self) -> Option<Eigenvalue> {
        let mut next = self.centred((0..self.roots.len()).map(scattered).collect());
        let (mut basis, mut projection) = (Vec::new(), Mat::<f64>::zeros(MOST_STEPS + 1, MOST_STEPS));
        for step in 0..MOST_STEPS {
            mendov_simd::check_interrupt();
            normalise(&mut next);
            let image = self.apply(&next)?;
            basis.push(std::mem::replace(&mut next, image));
            // The second pass takes out what rounding left after the first.
            for (row, known) in basis.iter().enumerate().cycle().take(2 * basis.len()) {
                projection[(row, step)] += take_out(&mut next, known);
            }
            let rest = dot(&next, &next).sqrt();
            projection[(step + 1, step)] = rest;
            let eigen = projection.submatrix(0, 0, step + 1, step + 1).eigen().ok()?;
            let residual = |k: usize| rest * eigen.U()[(step, k)].norm() / eigen.U().col(k).norm_l2();
            let pairs = || (0..=step).map(|k| (eigen.S()[k], residual(k) / eigen.S()[k].norm()));
            let (top, error) = pairs().max_by(|a, b| a.0.norm().total_cmp(&b.0.norm()))?;
            let within = |tolerance: f64| {
                let found = pairs().filter(|pair| pair.1 < tolerance && pair.0.norm() > 1e-3 * top.norm());
                largest(found.map(|pair| Eigenvalue::below_one(c64::from(1.0 / self.longest) / pair.0)))
            };
            if error < TOLERANCE && within(TOLERANCE) == within(1e-4) {
                return within(TOLERANCE).filter(|value| value.gap > 0.0);
            } else if step >= MOST_STEPS / 2 && error > 1e-4 {
                break;
            }
        }
        None
    }
}

impl Slow {
    /// Whether no eigenvalue far from 1 is as large, as one of a nearly periodic class may be. The
    /// filter `(I − P) Pᵗ`, suitably scaled, would keep such an eigenvector and removes all others.
    pub fn is_largest(&self) -> bool {
        const FAR: f64 = 0.25;
        let Some(matrix) = &self.balanced else { return true };
        let size = matrix.stays.len();
        let mut vector: Vec<f64> = (0..size).map(|i| scattered(i) - 0.5).collect();
        normalise(&mut vector);
        let mut left = 1.0;
        [8, 16, 32, 64, 128, 256, 512].into_iter().any(|steps| {
            mendov_simd::check_interrupt();
            vector = matrix.times(&vector).zip(&vector).map(|(after, before)| before - after).collect();
            (0..steps).for_each(|_| vector = matrix.times(&vector).collect());
            left *= normalise(&mut vector) / (FAR * self.value.modulus().powi(steps));
            // The start holds about 1/√size of each eigenvector.
            left * (size as f64).sqrt() < 1e-3
        })
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Returns the length before.
fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|entry| *entry /= length);
    length
}

/// Removes the part along a unit vector, and returns its size.
fn take_out(vector: &mut [f64], unit: &[f64]) -> f64 {
    let part = dot(vector, unit);
    vector.iter_mut().zip(unit).for_each(|(entry, along)| *entry -= part * along);
    part
}
