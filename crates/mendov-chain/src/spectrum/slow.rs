//! The eigenvalue nearest to 1, for a class that is slow to mix or to be left.
//!
//! Such eigenvalues crowd together, but those of `(I − P)⁻¹` stand far apart. The solver factors
//! that matrix without subtracting, so the gap keeps its digits however small it is.

use faer::{Mat, c64};
use mendov_prob::Extended;

use super::{Eigenvalue, Operator, Second, scattered};
use crate::solve::{self, Factors, Solution, System};

const MOST_STEPS: usize = 48;
const TOLERANCE: f64 = 1e-10;
/// Gaps this close, relative to themselves, count as equal.
const SAME: f64 = 1e-6;

/// The eigenvalue nearest to 1. None if elimination would fill in, or if others are nearly as close.
pub(super) fn nearest_one(
    plain: &Operator,
    exits: &[f64],
    stationary: Option<&Solution>,
) -> Option<Eigenvalue> {
    (!solve::looks_wide(&plain.moves)).then_some(())?;
    if exits.iter().any(|&exit| exit > 0.0) {
        let rate = leaving_rate(&System::new((plain.moves.clone(), exits.to_vec())).ok()?, exits.len())?;
        return Some(Eigenvalue::below_one(rate.into()));
    }
    Inverse::new(plain, &roots_of_shares(stationary?)?)?.near_one(0)?.found.first().copied()
}

/// The largest eigenvalue near 1 or −1, and whether the singular values confirm that none is larger.
pub(super) fn leading(
    plain: &Operator,
    exits: &[f64],
    stationary: Option<&Solution>,
    is_reversible: bool,
) -> Option<Second> {
    if exits.iter().any(|&exit| exit > 0.0) || solve::looks_wide(&plain.moves) {
        return nearest_one(plain, exits, stationary).map(Second::Found);
    }
    let roots = roots_of_shares(stationary?)?;
    let of_two_steps =
        |next: &Operator, steps| Inverse::new(&plain.followed_by(next)?, &roots)?.near_one(steps);
    let near = Inverse::new(plain, &roots)?.near_one(0)?.found;
    // A step forwards and one backwards in time make a reversible chain, with the singular values squared.
    let singular =
        of_two_steps(&plain.transposed().with_entries(|i, j, p| p * (roots[j] / roots[i]).powi(2)), 12)?;
    if is_confirmed(&near, &singular.least_gaps) {
        return Some(Second::Found(near[0]));
    }
    // A walk on a lattice is nearly periodic. Two steps at a time bring eigenvalues from −1 to 1.
    let squares = if is_reversible { singular.found.clone() } else { of_two_steps(plain, 0)?.found };
    let negative_root = |square: Eigenvalue| {
        let root = c64::new(square.real, square.imaginary).sqrt();
        Eigenvalue { real: -root.re, imaginary: root.im.abs(), gap: square.gap / (1.0 + root.norm()) }
    };
    let both: Vec<Eigenvalue> = squares.into_iter().map(negative_root).collect();
    let value = if both[0].gap < near[0].gap * (1.0 - SAME) { both[0] } else { near[0] };
    Some(if is_confirmed(&both, &singular.least_gaps) {
        Second::Found(value)
    } else {
        Second::Between([negative_root(singular.found[0]).gap.min(value.gap), value.gap])
    })
}

/// Whether no eigenvalue is larger than the first of those `known`, given the gaps of the squared
/// singular values. By Weyl's inequality, k eigenvalues multiply to no more than the first k of those.
fn is_confirmed(known: &[Eigenvalue], singular_gaps: &[f64]) -> bool {
    let rate = |gap: f64| -(-gap.min(1.0)).ln_1p();
    let (wanted, mut least) = (rate(known[0].gap) * (1.0 - SAME), 0.0);
    for (&gap, value) in singular_gaps.iter().zip(known.iter().map(Some).chain([None])) {
        least += rate(gap) / 2.0;
        // Iteration sees a repeated singular value once, so none past the eigenvalue's own may count twice.
        if least >= wanted || rate(gap) / 2.0 >= wanted {
            break;
        }
        least -= value.map_or(f64::INFINITY, |value| rate(value.gap));
    }
    least >= wanted
}

/// √π, unless the shares differ too much for plain numbers.
fn roots_of_shares(stationary: &Solution) -> Option<Vec<f64>> {
    stationary.to_f64().iter().map(|share| share.is_normal().then(|| share.sqrt())).collect()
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

/// What iteration on the inverse has learned of the eigenvalues near 1.
struct NearOne {
    /// At least one, largest first.
    found: Vec<Eigenvalue>,
    /// For a reversible chain, what the gaps are at least, in order.
    least_gaps: Vec<f64>,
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

    /// Arnoldi's method needs so few steps here that it is checked after each, and never restarted.
    fn near_one(&self, least_steps: usize) -> Option<NearOne> {
        let mut next = (0..self.roots.len()).map(scattered).collect();
        let (mut basis, mut projection) = (Vec::new(), Mat::<f64>::zeros(MOST_STEPS + 1, MOST_STEPS));
        for step in 0..MOST_STEPS {
            mendov_runtime::check_interrupt();
            next = self.centred(next);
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
                let mut found: Vec<_> =
                    found.map(|pair| Eigenvalue::below_one(c64::from(1.0 / self.longest) / pair.0)).collect();
                found.sort_by(|a, b| a.gap.total_cmp(&b.gap));
                found
            };
            if step >= least_steps && error < TOLERANCE && within(TOLERANCE).first() == within(1e-4).first() {
                let most = |k: usize| top.norm().min(eigen.S()[k].norm() + residual(k) + 1e-12 * top.norm());
                let mut least_gaps: Vec<f64> = (0..=step).map(|k| 1.0 / (self.longest * most(k))).collect();
                least_gaps.sort_by(f64::total_cmp);
                return Some(NearOne { found: within(1e-4), least_gaps })
                    .filter(|near| near.found.first().is_some_and(|it| it.gap > 0.0));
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
