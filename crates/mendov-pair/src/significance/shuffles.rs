//! P-values from shuffles of the target, where no theory holds.
//!
//! Shuffling stops once a few shuffles have scored as well (Besag and Clifford 1991), so an
//! ordinary pair takes some ten and only a rare one takes thousands.

use mendov_prob::random::stream;
use rand::seq::SliceRandom;

use crate::Aligner;

/// The shuffles that must score as well.
const ENOUGH: f64 = 5.0;

/// Below this E-value, an extrapolated tail is good enough.
const SURE: f64 = 1e-3;

/// Gives the score of another shuffle at each call.
fn shuffler(aligner: &Aligner, [query, target]: [&[u8]; 2], score: f64, seed: u64) -> impl FnMut() -> f64 {
    let mut rng = stream(seed, score.to_bits() ^ (query.len() as u64) << 24 ^ target.len() as u64);
    let ([mut grid, _], mut shuffled) = (aligner.grids(), target.to_vec());
    move || {
        shuffled.shuffle(&mut rng);
        aligner.unscaled(grid.best(query, &shuffled).score.into())
    }
}

/// The logarithm of the chance that a shuffled target scores `score` or more.
pub(super) fn ln_p_value(
    aligner: &Aligner,
    [query, target]: [&[u8]; 2],
    score: f64,
    comparisons: f64,
    seed: u64,
) -> f64 {
    let cells = query.len() as f64 * target.len() as f64;
    // Among few comparisons each deserves more digits, and among many, rarer scores must be told apart.
    let (least, most) =
        ((1000.0 / comparisons).min(2e9 / cells).min(1000.0), (10.0 * comparisons).clamp(1000.0, 1e6));
    let mut next = shuffler(aligner, [query, target], score, seed);
    let (mut scores, mut as_good) = (Vec::new(), 0.0);
    loop {
        scores.push(next());
        as_good += f64::from(scores[scores.len() - 1] >= score);
        let count = scores.len() as f64;
        if as_good >= ENOUGH && count >= least {
            return (as_good / count).ln();
        }
        let bound = ((as_good + 1.0) / (count + 1.0)).ln();
        if as_good == 0.0 && (count >= most || (count >= 128.0 && scores.len().is_power_of_two())) {
            let ln_p = extrapolate(&mut scores, score, aligner.unscaled(1)).min(bound);
            if count >= most || ln_p < (SURE / comparisons).ln() {
                return ln_p;
            }
        } else if count >= most {
            return bound;
        }
    }
}

/// The same for a local score, more roughly and from 8 to 128 shuffles. A rare score is judged by
/// Gumbel's law with their mean and variance, and the further out it lies, the fewer it takes.
pub(super) fn rough_ln_p_value(
    aligner: &Aligner,
    pair: [&[u8]; 2],
    score: f64,
    comparisons: f64,
    seed: u64,
) -> f64 {
    const EULER: f64 = 0.577_215_664_901_532_9;
    let most = (1e10 / (pair[0].len() as f64 * pair[1].len() as f64)).min(128.0);
    let (mut next, mut scores) = (shuffler(aligner, pair, score, seed), Vec::new());
    loop {
        scores.extend(std::iter::repeat_with(&mut next).take(8));
        let (count, as_good) =
            (scores.len() as f64, scores.iter().filter(|&&own| own >= score).count() as f64);
        if as_good >= 2.0 * ENOUGH {
            return (as_good / count).ln();
        }
        let mean = scores.iter().sum::<f64>() / count;
        let variance = scores.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / (count - 1.0);
        // A few shuffles may all score alike, so the spread is at least a step.
        let scale = (6.0 * variance).sqrt().max(aligner.unscaled(1)) / std::f64::consts::PI;
        let ln_p = super::ln_at_least_one((mean - score) / scale - EULER).max((as_good / count).ln());
        if count >= most || ln_p + comparisons.ln() < -400.0 / count {
            return ln_p;
        }
    }
}

/// `ln p` if the top tenth of the scores falls off exponentially. Real tails fall no more slowly.
fn extrapolate(scores: &mut [f64], score: f64, step: f64) -> f64 {
    let (count, top) = (scores.len(), scores.len() / 10);
    let (above, &mut cut, _) = scores.select_nth_unstable_by(top, |a, b| b.total_cmp(a));
    let excess = above.iter().map(|score| score - cut).sum::<f64>() / top as f64 + step / 2.0;
    (top as f64 / count as f64).ln() - (score - cut) / excess
}
