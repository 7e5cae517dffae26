//! The eigenvalue nearest to 1, for a class that is slow to mix or to be left.
//!
//! Such eigenvalues crowd together, but those of `(I − P)⁻¹` stand far apart. The solver factors
//! that matrix without subtracting, so the gap keeps its digits however small it is.

use faer::{Mat, c64};
use mendov_prob::Extended;

use super::{Eigenvalue, Operator, largest, scattered};
use crate::solve::{self, Factors, System};

const MOST_STEPS: usize = 48;
const TOLERANCE: f64 = 1e-10;

/// The eigenvalue nearest to 1. None if elimination would fill in, or if others are nearly as close.
pub(super) fn nearest_one(plain: &Operator, exits: &[f64]) -> Option<Eigenvalue> {
    (!solve::looks_wide(&plain.moves)).then_some(())?;
    if exits.iter().any(|&exit| exit > 0.0) {
        let rate = leaving_rate(&System::new((plain.moves.clone(), exits.to_vec())).ok()?, exits.len())?;
        return Some(Eigenvalue::below_one(rate.into()));
    }
    Inverse::new(plain, &roots_of_shares(plain)?)?.leading()
}

/// The eigenvalue of largest modulus, if that is near 1 or −1.
///
/// A step forwards and one backwards in time make a reversible chain, whose second eigenvalue bounds
/// every other squared modulus. A value is taken if its gap is at most twice that bound's.
pub(super) fn leading(plain: &Operator, exits: &[f64], is_reversible: bool) -> Option<Eigenvalue> {
    if exits.iter().any(|&exit| exit > 0.0) || solve::looks_wide(&plain.moves) {
        return nearest_one(plain, exits);
    }
    let roots = roots_of_shares(plain)?;
    let negative_root = |next: &Operator| {
        let square = Inverse::new(&plain.followed_by(next)?, &roots)?.leading()?;
        let root = c64::new(square.real, square.imaginary).sqrt();
        Some(Eigenvalue { real: -root.re, imaginary: root.im.abs(), gap: square.gap / (1.0 + root.norm()) })
    };
    let value = Inverse::new(plain, &roots)?.leading()?;
    let bound = negative_root(&plain.transposed().with_entries(|i, j, p| p * (roots[j] / roots[i]).powi(2)))?;
    let larger = |other: Eigenvalue| if other.gap < value.gap * (1.0 - 1e-7) { other } else { value };
    let value = match value.gap / bound.gap {
        _ if is_reversible => larger(bound),
        ..1.1 => value,
        // A walk on a lattice is nearly periodic. Two steps at a time bring eigenvalues from −1 to 1.
        _ => larger(negative_root(plain)?),
    };
    (value.gap <= 2.0 * bound.gap).then_some(value)
}

/// √π, unless the shares differ too much for plain numbers.
fn roots_of_shares(plain: &Operator) -> Option<Vec<f64>> {
    let shares = solve::stationary(&plain.moves).ok()?.to_f64();
    shares.iter().map(|share| share.is_normal().then(|| share.sqrt())).collect()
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
    factors: Factors,
    peak: usize,
    roots: &'a [f64],
    /// The longest expected time to reach the peak. Results are divided by it, to stay in range.
    longest: f64,
}

impl<'a> Inverse<'a> {
    fn new(plain: &Operator, roots: &'a [f64]) -> Option<Self> {
        let peak = (0..roots.len()).reduce(|best, i| if roots[i] > roots[best] { i } else { best })?;
        let others: Vec<usize> = (0..roots.len()).filter(|&i| i != peak).collect();
        let System::Eliminated(factors) = System::new(plain.moves.among(&others)).ok()? else { return None };
        let longest = factors.totals_as(&vec![1.0; others.len()], |q| q).into_iter().fold(1.0, f64::max);
        Some(Self { factors, peak, roots, longest })
    }

    fn centred(&self, mut vector: Vec<f64>) -> Vec<f64> {
        take_out(&mut vector, self.roots);
        vector
    }

    fn apply(&self, vector: &[f64]) -> Option<Vec<f64>> {
        let mut rewards: Vec<f64> =
            vector.iter().zip(self.roots).map(|(entry, root)| entry / root / self.longest).collect();
        rewards.remove(self.peak);
        let mut image = self.factors.totals_as(&rewards, |q| q);
        image.insert(self.peak, 0.0);
        image.iter_mut().zip(self.roots).for_each(|(entry, root)| *entry *= root);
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

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalise(vector: &mut [f64]) {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|entry| *entry /= length);
}

/// Removes the part along a unit vector, and returns its size.
fn take_out(vector: &mut [f64], unit: &[f64]) -> f64 {
    let part = dot(vector, unit);
    vector.iter_mut().zip(unit).for_each(|(entry, along)| *entry -= part * along);
    part
}
