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
    let mut rng = stream(seed, score.to_bits() ^ (query.len() as u64) << 24 ^ target.len() as u64);
    let ([mut grid, _], mut shuffled) = (aligner.grids(), target.to_vec());
    let (mut scores, mut as_good) = (Vec::new(), 0.0);
    loop {
        shuffled.shuffle(&mut rng);
        scores.push(aligner.unscaled(grid.best(query, &shuffled).score.into()));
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

/// `ln p` if the top tenth of the scores falls off exponentially. Real tails fall no more slowly.
fn extrapolate(scores: &mut [f64], score: f64, step: f64) -> f64 {
    let (count, top) = (scores.len(), scores.len() / 10);
    let (above, &mut cut, _) = scores.select_nth_unstable_by(top, |a, b| b.total_cmp(a));
    let excess = above.iter().map(|score| score - cut).sum::<f64>() / top as f64 + step / 2.0;
    (top as f64 / count as f64).ln() - (score - cut) / excess
}
