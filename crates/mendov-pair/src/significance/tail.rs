//! The tail of local scores with gaps. No formula gives it, so it is fitted to random sequences.

use std::collections::BTreeMap;

use mendov_chain::solve_dense;
use mendov_prob::random::{cumulative, dirichlet, draw, stream};

use super::composition::{Composition, Odds};
use crate::scoring::span;
use crate::{Aligner, Matrix, Mode, Ungapped};

/// A simulation, and what its fit takes as given.
struct Design {
    /// The length of the queries, that of the targets, and the number of queries.
    sizes: [[usize; 3]; 4],
    /// The share of the lowest scores, of which the fit knows only that they are low.
    bulk: f64,
    spread: f64,
}

/// No one formula suits both proteins and peptides, so each has its own fit.
const LONG: Design = Design {
    sizes: [[50, 50, 48], [110, 110, 64], [250, 250, 64], [600, 600, 24]],
    bulk: 0.65,
    spread: 0.75,
};
const SHORT: Design =
    Design { sizes: [[8, 300, 128], [14, 300, 128], [25, 300, 128], [45, 300, 128]], bulk: 0.9, spread: 0.3 };
const TARGETS: usize = 64;

/// What these fits give for the usual protein and DNA scores, which a test repeats: λ, K, entropy and γ.
const USUAL: [[[f64; PARAMETERS]; 2]; 2] = [
    [[0.2731, 0.0549, 0.1379, 1.1718], [0.2864, 0.0405, 0.2965, 0.7210]],
    [[0.6439, 0.5604, 0.4554, 0.9751], [0.6506, 0.5999, 0.6380, 0.8341]],
];

/// Compositions are drawn from a Dirichlet distribution this concentrated around the background.
const CONCENTRATION: f64 = 200.0;

/// The nats that an alignment gains at its ends, where it may start and stop as suits it.
const HEAD_START: f64 = 4.0;

/// With gaps that bring λ below this share of the ungapped one, long sequences outrun the fit.
const LEAST_SHARE: f64 = 0.65;

const PARAMETERS: usize = 4;

/// Unrelated sequences have about `K m′ n′ exp(-y)` local alignments that score `x` or more, where
/// `y = λ x r^γ`. Here `r` is the ratio of the pair's own ungapped λ to the background's, and `m′`
/// and `n′` are the lengths less the letters that such an alignment needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tail {
    /// λ.
    pub lambda: f64,
    /// K.
    pub k: f64,
    /// The nats that such an alignment gains for each letter.
    pub entropy: f64,
    /// γ.
    pub gamma: f64,
    /// How much the gain of a stretch varies, against the root of its mean.
    spread: f64,
}

/// Random pairs that look alike to the fit.
struct Bin {
    lengths: [f64; 2],
    /// The least score; for the bulk, the first score above it.
    score: f64,
    is_bulk: bool,
    ln_ratio: f64,
    count: f64,
}

impl Tail {
    fn new([lambda, k, entropy, gamma]: [f64; PARAMETERS], spread: f64) -> Self {
        Self { lambda, k, entropy, gamma, spread }
    }

    fn parameters(&self) -> [f64; PARAMETERS] {
        [self.lambda, self.k, self.entropy, self.gamma]
    }

    /// The logarithm of the expected number of such alignments.
    pub(super) fn ln_expected(&self, score: f64, lengths: [f64; 2], ln_ratio: f64) -> f64 {
        let nats = self.lambda * score.max(0.0);
        // The letters needed vary, so the room left for them falls to zero smoothly.
        let (needed, spread) =
            ((nats - HEAD_START) / self.entropy, self.spread * (nats + 1.0).sqrt() / self.entropy);
        let room = |length: f64| match (length - needed) / spread {
            spare @ 20.0.. => spread * spare,
            spare => spread * spare.max(-12.0).exp().ln_1p(),
        };
        (self.k * room(lengths[0]) * room(lengths[1])).ln() - nats * (self.gamma * ln_ratio).exp()
    }

    /// The tail of a local aligner. None if gaps are so cheap, or the scores so high, that
    /// alignments of unrelated sequences grow with their length, or nearly so.
    pub fn of(aligner: &Aligner) -> Option<Self> {
        Self::both(aligner).map(|[long, _]| long)
    }

    /// The same, and that for pairs in which one sequence has under about 50 letters.
    pub(super) fn both(aligner: &Aligner) -> Option<[Self; 2]> {
        let matrix = Some(aligner.matrix()).filter(|_| aligner.mode == Mode::Local)?;
        let usual = Matrix::usual(matrix.alphabet()).ok()?;
        if (matrix.scores(), matrix.background(), aligner.gaps())
            == (usual.scores(), usual.background(), usual.usual_gaps())
        {
            let [long, short] = USUAL[usize::from(matrix.alphabet().is_dna())];
            return Some([Self::new(long, LONG.spread), Self::new(short, SHORT.spread)]);
        }
        let lambda = Ungapped::lambda_of(matrix)?;
        let long =
            Self::simulated(aligner, lambda, &LONG).filter(|tail| tail.lambda > LEAST_SHARE * lambda)?;
        Some([long, Self::simulated(aligner, lambda, &SHORT).unwrap_or(long)])
    }

    fn simulated(aligner: &Aligner, lambda: f64, design: &Design) -> Option<Self> {
        let pairs =
            aligner.matrix().by_chance().map(|(score, _)| (score * aligner.scoring.factor).round() as i32);
        let (step, entropy) =
            (aligner.unscaled(span(pairs).into()), Ungapped::entropy_of(aligner.matrix(), lambda));
        // Finer steps than a tenth of a nat would only make more bins.
        let step = step * (0.1 / (lambda * step)).floor().max(1.0);
        let start = Self::new([0.85 * lambda, 0.05, entropy / 2.0, 1.0], design.spread);
        start.fit(&simulate(aligner, lambda, step, design), step)
    }

    /// With the logarithm of each parameter changed.
    fn moved(&self, by: impl Fn(usize) -> f64) -> Self {
        Self::new(std::array::from_fn(|i| self.parameters()[i] * by(i).exp()), self.spread)
    }

    fn ln_probability(&self, bin: &Bin, step: f64) -> f64 {
        let expected = |score| self.ln_expected(score, bin.lengths, bin.ln_ratio).exp();
        if bin.is_bulk {
            return -expected(bin.score);
        }
        let (own, next) = (expected(bin.score), expected(bin.score + step));
        (-(next - own).exp_m1()).max(1e-300).ln() - next
    }

    /// Maximum likelihood, with the outer products of the gradients for the curvature.
    fn fit(mut self, bins: &[Bin], step: f64) -> Option<Self> {
        const NUDGE: f64 = 1e-6;
        let likelihood =
            |tail: &Self| bins.iter().map(|bin| bin.count * tail.ln_probability(bin, step)).sum::<f64>();
        for _ in 0..30 {
            let nudged: [Self; PARAMETERS] =
                std::array::from_fn(|i| self.moved(|j| if i == j { NUDGE } else { 0.0 }));
            let (mut sum, mut slope, mut curvature) =
                (0.0, [0.0; PARAMETERS], [[0.0; PARAMETERS]; PARAMETERS]);
            for bin in bins {
                let here = self.ln_probability(bin, step);
                let own = nudged.map(|tail| (tail.ln_probability(bin, step) - here) / NUDGE);
                sum += bin.count * here;
                for i in 0..PARAMETERS {
                    slope[i] += bin.count * own[i];
                    (0..PARAMETERS).for_each(|j| curvature[i][j] += bin.count * own[i] * own[j]);
                }
            }
            (0..PARAMETERS).for_each(|i| curvature[i][i] += 1.0);
            let change = solve_dense(curvature.as_flattened(), &slope)?;
            let tries = (0..12).map(|halvings| self.moved(|i| change[i] / f64::from(1 << halvings)));
            match tries.map(|tail| (tail, likelihood(&tail) - sum)).find(|tried| tried.1 > 0.0) {
                Some((better, gain)) if gain > 0.02 => self = better,
                last => return sum.is_finite().then_some(last.map_or(self, |last| last.0)),
            }
        }
        Some(self)
    }
}

/// Scores random pairs whose compositions vary around the background, as those of real ones do.
fn simulate(aligner: &Aligner, lambda: f64, step: f64, design: &Design) -> Vec<Bin> {
    let (background, mut rng) = (aligner.matrix().background(), stream(0, 0));
    let (odds, letters) = (Odds::new(aligner.matrix(), lambda), background.len());
    let concentrations: Vec<f64> = background.iter().map(|share| CONCENTRATION * share + 1e-9).collect();
    let mut bins = BTreeMap::<[i64; 3], Bin>::new();
    for [own, other, queries] in design.sizes {
        let random = |i: usize| {
            let shares = cumulative(dirichlet(&concentrations, &mut rng));
            (0..if i < TARGETS { other } else { own }).map(|_| draw(&shares, &mut rng) as u8).collect()
        };
        let sequences: Vec<Vec<u8>> = (0..TARGETS + queries).map(random).collect();
        let sequences: Vec<&[u8]> = sequences.iter().map(Vec::as_slice).collect();
        let compositions: Vec<_> = sequences.iter().map(|codes| Composition::of(codes, letters)).collect();
        let scores = aligner.scores(&sequences[TARGETS..], &sequences[..TARGETS]);
        let steps = |score: i32| (aligner.unscaled(score.into()) / step + 1e-6).floor();
        let cut = steps(*scores.clone().select_nth_unstable((design.bulk * scores.len() as f64) as usize).1);
        for (query, scores) in compositions[TARGETS..].iter().zip(scores.chunks(TARGETS)) {
            let odds = odds.of_query(query);
            for (target, steps) in compositions.iter().zip(scores.iter().copied().map(steps)) {
                let (ln_ratio, lengths) = (odds.ln_ratio(target), [own as f64, other as f64]);
                let key =
                    [lengths[0], steps.max(cut - 1.0), (ln_ratio * 30.0).floor()].map(|part| part as i64);
                let new =
                    Bin { lengths, score: steps.max(cut) * step, is_bulk: steps < cut, ln_ratio, count: 0.0 };
                let bin = bins.entry(key).or_insert(new);
                bin.count += 1.0;
                bin.ln_ratio += (ln_ratio - bin.ln_ratio) / bin.count;
            }
        }
    }
    bins.into_values().collect()
}

#[cfg(test)]
mod tests {
    use mendov_seq::Alphabet;

    use super::*;

    #[test]
    fn the_stored_tails_are_what_the_fit_gives() {
        let fitted = [Alphabet::protein(), Alphabet::dna()].map(|alphabet| {
            let matrix = Matrix::usual(&alphabet).unwrap();
            let (lambda, gaps) = (Ungapped::lambda_of(&matrix).unwrap(), matrix.usual_gaps());
            let aligner = Aligner::new(matrix, gaps, Mode::Local).unwrap();
            [LONG, SHORT].map(|design| Tail::simulated(&aligner, lambda, &design).unwrap().parameters())
        });
        let mut pairs = fitted.iter().flatten().flatten().zip(USUAL.iter().flatten().flatten());
        assert!(pairs.all(|(fitted, stored)| (fitted - stored).abs() < 1e-4), "{fitted:.4?}");
    }
}
