//! Bounds on the chance of a local score when one sequence is short. Its own letters then decide
//! which scores can be reached at all, which no fitted tail knows.
//!
//! Along one diagonal, against independent letters, the score of the best alignment that ends at letter
//! i is a Markov chain: h(i) = max(0, h(i − 1) + s(i, b)). Its chance of reaching x is exact, and leaves
//! out gaps. Each gap that could branch off is followed too, until it reaches x or falls to 0. That
//! counts every alignment with gaps, and some more than once.

use super::composition::Composition;
use crate::scoring::Scoring;

/// A sequence with fewer letters is short.
pub(super) const SHORT: usize = 30;

/// Time follows the score, in steps of the matrix.
const MOST_STEPS: usize = 4000;

/// From below and from above, the logarithm of the expected number of diagonals from which `short`
/// reaches `score` against letters like the `other` sequence's.
pub(super) fn ln_bounds(
    scoring: &Scoring,
    short: &[u8],
    other: &Composition,
    score: f64,
) -> Option<[f64; 2]> {
    let (x, open, extend) =
        ((score * scoring.factor).round() as usize, scoring.open as usize, scoring.extend as usize);
    if !(1..=MOST_STEPS).contains(&x) || extend == 0 {
        return None;
    }
    // The weight of each score below x: with no gap so far, after one, and within a gap that skips
    // letters of `short` or that waits for the other sequence.
    let [mut plain, mut gapped, mut skipping, mut waiting, mut next] = [(); 5].map(|()| vec![0.0; x]);
    let mut reached = [0.0; 2];
    plain[0] = 1.0;
    for &code in short {
        let at = |weights: &[f64], h: usize| weights.get(h).copied().unwrap_or(0.0);
        for h in (1..x).rev() {
            next[h] = at(&plain, h + open) + at(&gapped, h + open);
            waiting[h] = next[h] + at(&waiting, h + extend);
        }
        for h in 1..x {
            gapped[h] += waiting[h] + skipping[h];
            skipping[h] = next[h] + at(&skipping, h + extend);
        }
        for (weights, reached) in [&mut plain, &mut gapped].into_iter().zip(&mut reached) {
            next.fill(0.0);
            for (&gain, &share) in scoring.table[usize::from(code)].iter().zip(&other.shares) {
                if share > 0.0 {
                    *reached += step(weights, gain, share.into(), &mut next);
                }
            }
            std::mem::swap(weights, &mut next);
        }
        gapped[0] = 0.0;
    }
    let whole = other.length - short.len() as f64 + 1.0;
    // A score that needs an ambiguous letter of the other sequence seems to be out of reach.
    (reached[0] + reached[1] > 0.0)
        .then(|| [(whole.max(0.0) * reached[0]).ln(), (other.length * (reached[0] + reached[1])).ln()])
}

/// Adds `share` of the weights, moved by `gain` and stopped at 0, to `next`. Returns what passes its end.
fn step(weights: &[f64], gain: i32, share: f64, next: &mut [f64]) -> f64 {
    let by = (gain.unsigned_abs() as usize).min(weights.len());
    let add =
        |sums: &mut [f64], terms: &[f64]| sums.iter_mut().zip(terms).for_each(|(sum, w)| *sum += share * w);
    if gain < 0 {
        add(next, &weights[by..]);
        next[0] += share * weights[..by].iter().sum::<f64>();
        return 0.0;
    }
    add(&mut next[by..], weights);
    share * weights[weights.len() - by..].iter().sum::<f64>()
}
