//! The distributions of a profile's scores on random sequences (Eddy 2008).

use std::f64::consts::LN_2;

use mendov_prob::random::{cumulative, stream};
use rand::RngCore;

use crate::kernel::filter::viterbi;
use crate::kernel::forward::{Flanks, Lattice};
use crate::kernel::lanes::Odds;
use crate::scorer::ln_null;
use crate::{Calibration, Mode, Profile, Scorer, Tail};

const SAMPLES: usize = 200;

/// The share of Forward scores above the point where the exponential tail is anchored.
const TAIL: f64 = 0.04;

/// Fits the locations of the three tails. Their slope is ln 2 in theory, and is corrected for edges.
pub fn calibrate(profile: &Profile, seed: u64) -> Calibration {
    let bits = profile.len() as f64 * profile.mean_relative_entropy_bits();
    let lambda = LN_2 + 1.44 / bits.max(0.1);
    let (scorer, mut random) = (Scorer::new(profile, Mode::Local), stream(seed, 0));
    let shares = cumulative(profile.background().iter().copied());
    let letters: Vec<u8> = (0..4096)
        .map(|step| shares.partition_point(|&sum| sum < (f64::from(step) + 0.5) / 4096.0) as u8)
        .collect();
    let mut scores = |length: usize, score: &mut dyn FnMut(&[u8]) -> f64| -> Vec<f64> {
        let one = |_| {
            let codes: Vec<u8> = (0..length).map(|_| letters[(random.next_u32() >> 20) as usize]).collect();
            // Only a profile of a few letters overflows a filter by chance.
            ((score(&codes) - ln_null(length)) / LN_2).clamp(-100.0, 20.0)
        };
        (0..SAMPLES).map(one).collect()
    };
    let (diagonals, mut bytes, mut words, mut lattice) =
        (scorer.ungapped(), Vec::new(), Vec::new(), Lattice::default());
    let ungapped =
        gumbel_with_slope(&scores(200, &mut |codes| diagonals.score(scorer.isa, codes, &mut bytes)), lambda);
    let best =
        scores(200, &mut |codes| viterbi(scorer.isa, scorer.coarse(), codes, f64::INFINITY, &mut words));
    let sums = scores(100, &mut |codes| {
        lattice.fill::<Odds, false>(scorer.in_odds(codes, Flanks::many_domains(100)))
    });
    let forward = Tail { location: gumbel(&sums).gumbel_score(TAIL) + TAIL.ln() / lambda, lambda };
    Calibration { ungapped, viterbi: gumbel_with_slope(&best, lambda), forward }
}

/// The likeliest Gumbel of a known slope.
fn gumbel_with_slope(scores: &[f64], lambda: f64) -> Tail {
    let ln_sum = mendov_prob::log_sum_exp(scores.iter().map(|score| -lambda * score));
    Tail { location: ((scores.len() as f64).ln() - ln_sum) / lambda, lambda }
}

/// The likeliest Gumbel: 1/λ is the mean score less the mean weighted by exp(−λ score).
fn gumbel(scores: &[f64]) -> Tail {
    let lowest = scores.iter().copied().fold(f64::INFINITY, f64::min);
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    let (mut low, mut high) = (0.01_f64, 100.0_f64);
    for _ in 0..20 {
        let lambda = (low * high).sqrt();
        let weights = scores.iter().map(|score| ((lambda * (lowest - score)).exp(), score));
        let (total, sum) =
            weights.fold((0.0, 0.0), |(total, sum), (weight, score)| (total + weight, sum + weight * score));
        *(if 1.0 / lambda > mean - sum / total { &mut low } else { &mut high }) = lambda;
    }
    gumbel_with_slope(scores, low)
}
