//! The upper tail of a sum of hypergeometric counts, as in the exact test of Mantel and Haenszel.
//!
//! It is found by the saddlepoint method, with Daniels's (1987) second correction for continuity. Unlike the
//! normal approximation, that holds its relative accuracy for a handful of strata and far out in the tail.

use std::f64::consts::{SQRT_2, TAU};

use statrs::function::erf::erfc;
use statrs::function::factorial::binomial;

/// No tilt that a count can call for is larger.
const STEEPEST: f64 = 40.0;

/// Of `members`, some are `marked` and some are `drawn` at random. The count is of those that are both.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draw {
    pub members: usize,
    pub drawn: usize,
    pub marked: usize,
    /// The number of such draws.
    pub times: usize,
}

impl Draw {
    fn fewest(&self) -> usize {
        (self.drawn + self.marked).saturating_sub(self.members)
    }

    /// The chance of each count from the fewest on.
    fn chances(&self) -> Vec<f64> {
        let [members, drawn, marked] = [self.members, self.drawn, self.marked].map(|count| count as u64);
        let ways = |both: u64| binomial(marked, both) * binomial(members - marked, drawn - both);
        (self.fewest() as u64..=drawn.min(marked)).map(|both| ways(both) / binomial(members, drawn)).collect()
    }
}

/// The distribution of the sum after each outcome has been weighted by e^(tilt × sum).
#[derive(Default)]
struct Tilted {
    /// The logarithm of the total weight.
    cumulant: f64,
    mean: f64,
    variance: f64,
}

impl Tilted {
    fn of(terms: &[(Vec<f64>, f64)], tilt: f64) -> Self {
        let (mut all, step) = (Self::default(), tilt.exp());
        for (chances, times) in terms {
            let (mut power, [mut total, mut sum, mut squares]) = (1.0, [0.0; 3]);
            for (count, chance) in chances.iter().enumerate() {
                let (count, weight) = (count as f64, chance * power);
                total += weight;
                sum += weight * count;
                squares += weight * count * count;
                power *= step;
            }
            let mean = sum / total;
            all.cumulant += times * f64::ln(total);
            all.mean += times * mean;
            all.variance += times * (squares / total - mean * mean);
        }
        all
    }
}

/// The logarithm of the chance that the counts of all `draws` sum to at least `observed`. About a half or
/// more is given as 1.
pub(super) fn ln_tail(draws: &[Draw], observed: usize) -> f64 {
    let mean = |draw: &Draw| (draw.times * draw.drawn * draw.marked) as f64 / draw.members as f64;
    if observed as f64 - 0.5 <= draws.iter().map(mean).sum() {
        return 0.0;
    }
    let terms: Vec<_> = draws.iter().map(|draw| (draw.chances(), draw.times as f64)).collect();
    let edge = (observed - draws.iter().map(|draw| draw.times * draw.fewest()).sum::<usize>()) as f64 - 0.5;

    // Newton's method finds the tilt that moves the mean to the edge, with halving where it overshoots.
    let (mut low, mut high, mut tilt) = (0.0, STEEPEST, 0.0);
    let mut tilted = Tilted::of(&terms, tilt);
    if edge - tilted.mean < 0.05 * tilted.variance.sqrt() {
        return 0.0;
    }
    while (tilted.mean - edge).abs() > 1e-9 * edge && high - low > 1e-12 {
        *if tilted.mean < edge { &mut low } else { &mut high } = tilt;
        let next = tilt + ((edge - tilted.mean) / tilted.variance).min(2.0);
        tilt = if low < next && next < high { next } else { (low + high) / 2.0 };
        tilted = Tilted::of(&terms, tilt);
    }
    let root = (2.0 * (tilt * edge - tilted.cumulant)).sqrt();
    let standardised = 2.0 * (tilt / 2.0).sinh() * tilted.variance.sqrt();
    ln_normal_tail(root + (standardised / root).ln() / root)
}

fn ln_normal_tail(z: f64) -> f64 {
    if z < 30.0 {
        (erfc(z / SQRT_2) / 2.0).ln()
    } else {
        -z * z / 2.0 - (z * TAU.sqrt()).ln() - 1.0 / (z * z)
    }
}

#[cfg(test)]
mod tests {
    use mendov_prob::random::stream;
    use rand::Rng;

    use super::*;

    /// The chance of each sum, from all subsets of the members.
    fn enumerated(draws: &[Draw]) -> Vec<f64> {
        let mut sums = vec![1.0];
        for draw in draws.iter().flat_map(|draw| std::iter::repeat_n(draw, draw.times)) {
            let subsets: Vec<u32> =
                (0..1 << draw.members).filter(|set: &u32| set.count_ones() == draw.drawn as u32).collect();
            let mut next = vec![0.0; sums.len() + draw.drawn];
            for both in subsets.iter().map(|set| (set % (1 << draw.marked)).count_ones() as usize) {
                next[both..]
                    .iter_mut()
                    .zip(&sums)
                    .for_each(|(sum, chance)| *sum += chance / subsets.len() as f64);
            }
            sums = next;
        }
        sums
    }

    #[test]
    fn every_tail_is_near_the_exact_one() {
        let (mut rng, mut ratios) = (stream(1, 0), Vec::new());
        for case in 0..300 {
            let mut draw = |_| {
                let members = rng.random_range(2..=9);
                let (drawn, marked) = (rng.random_range(1..members), rng.random_range(1..=members));
                Draw { members, drawn, marked, times: rng.random_range(1..=1 + case % 20) }
            };
            let draws: Vec<Draw> = (0..=case % 4).map(&mut draw).collect();
            let mut exact = 0.0;
            for (observed, chance) in enumerated(&draws).into_iter().enumerate().rev() {
                exact += chance;
                if exact > 0.0 && exact < 0.3 {
                    ratios.push(ln_tail(&draws, observed).exp() / exact);
                }
            }
        }
        ratios.sort_by(f64::total_cmp);
        let [least, median, most] = [0, ratios.len() / 2, ratios.len() - 1].map(|rank| ratios[rank]);
        assert!(least > 0.9 && (median - 1.0).abs() < 0.01 && most < 1.2, "{least} {median} {most}");
    }

    #[test]
    fn five_thousand_heads_in_a_row() {
        let ln_p = ln_tail(&[Draw { members: 2, drawn: 1, marked: 1, times: 5000 }], 5000);
        assert!((ln_p - 5000.0 * 0.5_f64.ln()).abs() < 0.2, "{ln_p}");
    }
}
