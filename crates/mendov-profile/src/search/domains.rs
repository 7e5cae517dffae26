//! From a sequence that passed the filters to its domains and their scores.

use std::f64::consts::LN_2;
use std::ops::Range;

use mendov_runtime::dispatch;

use super::Query;
use crate::kernel::backward::{FLANKS, Flanking};
use crate::kernel::forward::{Flanks, Task};
use crate::kernel::lanes::{Floats, Line, Odds};
use crate::kernel::stripes::striped;
use crate::scorer::ln_null;
use crate::{Path, Workspace};

/// A region holds a letter with this posterior of lying in a domain, and ends below the next.
const REGION_PEAK: f32 = 0.25;
const REGION_EDGE: f32 = 0.10;

/// A region is tangled if this many domains are expected to end before some point and to begin after it.
const SECOND_DOMAIN: f32 = 0.20;

/// The prior odds that a domain merely has the profile's composition.
const BIAS_ODDS: f64 = 1.0 / 256.0;

/// One match of a profile within a sequence. Ranges count from 0 and leave out their end.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Domain {
    /// The letters that hold nearly all of its probability.
    pub envelope: Range<usize>,
    /// The letters of its alignment.
    pub letters: Range<usize>,
    /// The match states of its alignment.
    pub nodes: Range<usize>,
    /// As if it were the sequence's only domain, less the bias.
    pub score_bits: f64,
    /// What the correction for composition took off.
    pub bias_bits: f64,
    /// The log-probability of such a score in a random sequence.
    pub ln_p: f64,
    /// The mean confidence of the envelope's letters.
    pub accuracy: f64,
    /// The alignment of `letters` with their codes, if it was asked for.
    pub path: Option<Box<(Path, Vec<u8>)>>,
}

/// How the domains of a hit were arrived at.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Regions {
    /// The expected number of domains.
    pub expected: f32,
    /// Stretches that may hold domains.
    pub regions: u32,
    /// Those that were split by sampling.
    pub tangled: u32,
    /// Envelopes that overlap the one before.
    pub overlaps: u32,
    /// All envelopes.
    pub envelopes: u32,
}

/// A profile's domains in one sequence.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Hit {
    /// The log-odds of the whole sequence, less the bias.
    pub score_bits: f64,
    /// What the correction for composition took off.
    pub bias_bits: f64,
    /// The log-probability of such a score in a random sequence.
    pub ln_p: f64,
    /// How the domains were arrived at.
    pub regions: Regions,
    /// At least one, from left to right.
    pub domains: Vec<Domain>,
}

/// Sums over the domains that score better than their own composition does.
#[derive(Default)]
struct Pooled {
    score: f64,
    own: f64,
    letters: usize,
}

/// The stretches where the model is likely in use, and whether each is tangled.
fn regions(flanking: &[Flanking]) -> Vec<(Range<usize>, bool)> {
    let (mut found, mut start, mut peaked) = (Vec::new(), None, false);
    for (letter, at) in flanking.iter().enumerate() {
        let inside = 1.0 - (at.n + at.j + at.c);
        if !peaked {
            start = start.filter(|_| inside - at.begin >= REGION_EDGE).or(Some(letter));
            peaked = inside >= REGION_PEAK;
        } else if inside - at.end < REGION_EDGE {
            let letters = start.take().unwrap_or(letter)..letter + 1;
            let (mut ended, mut to_begin) =
                (0.0, flanking[letters.clone()].iter().map(|at| at.begin).sum::<f32>());
            let tangled = flanking[letters.clone()].iter().any(|at| {
                ended += at.end;
                let is_between = ended.min(to_begin) >= SECOND_DOMAIN;
                to_begin -= at.begin;
                is_between
            });
            found.push((letters, tangled));
            peaked = false;
        }
    }
    found
}

/// The correction in nats for letters whose log-odds under their own composition add up to `sum`.
fn bias(sum: f64) -> f64 {
    mendov_prob::log_sum_exp([0.0, sum + BIAS_ODDS.ln()])
}

impl Query {
    /// The workspace holds Forward for the whole sequence, whose score is `forward`.
    pub(super) fn hit(
        &self,
        task: Task<'_>,
        forward: f64,
        (seed, paths): (u64, bool),
        work: &mut Workspace,
    ) -> Option<Hit> {
        let (codes, null) = (task.codes, ln_null(task.codes.len()));
        work.backward.start::<Odds>(task, &work.lattice);
        work.backward.sweep::<Odds, FLANKS>(task, &mut work.lattice, 0);
        let mut tally = Regions {
            expected: work.backward.flanking.iter().map(|at| at.begin).sum(),
            ..Regions::default()
        };
        let flanks = |letters: usize| (codes.len() - letters) as f64 * task.flanks.stay.ln();
        // `all_own` is composition's log-odds over the whole sequence.
        let (mut domains, mut all_own, mut pooled) = (Vec::new(), 0.0, Pooled::default());
        for (region, tangled) in regions(&work.backward.flanking) {
            let split = tangled.then(|| self.split(&codes[region.clone()], task.flanks, seed, work));
            let whole = 0..region.len();
            let envelopes = split.as_ref().map_or(std::slice::from_ref(&whole), |split| &split.envelopes);
            all_own += split.as_ref().map_or(0.0, |split| split.ln_own.iter().sum());
            tally.regions += 1;
            tally.tangled += u32::from(tangled);
            tally.envelopes += envelopes.len() as u32;
            tally.overlaps += envelopes.windows(2).filter(|pair| pair[1].start < pair[0].end).count() as u32;
            for part in envelopes {
                let envelope = region.start + part.start..region.start + part.end;
                let letters = &codes[envelope.clone()];
                let found =
                    self.scorer.accurate_path(letters, Flanks::one_domain(codes.len()), !tangled, work);
                let Some((score, (aligned, path))) =
                    found.and_then(|(score, path)| Some((score, (path.aligned()?, path))))
                else {
                    continue;
                };
                let own = match &split {
                    Some(split) => split.ln_own[part.clone()].iter().sum(),
                    None => self.ln_own_composition(letters, work),
                };
                all_own += if tangled { 0.0 } else { own };
                if score > own {
                    pooled.score += score;
                    pooled.own += own;
                    pooled.letters += letters.len();
                }
                let score_bits = (score + flanks(letters.len()) - null - bias(own)) / LN_2;
                let kept = || {
                    let (slots, confidence) =
                        (path.slots[aligned.clone()].into(), path.confidence[aligned.clone()].into());
                    Box::new((Path { slots, confidence, score_bits }, letters[aligned.clone()].into()))
                };
                domains.push(Domain {
                    letters: envelope.start + aligned.start..envelope.start + aligned.end,
                    nodes: path.slots[aligned.start].node() - 1..path.slots[aligned.end - 1].node(),
                    envelope,
                    score_bits,
                    bias_bits: bias(own) / LN_2,
                    ln_p: self.tail.ln_p(score_bits),
                    accuracy: path.confidence.iter().copied().map(f64::from).sum::<f64>()
                        / letters.len() as f64,
                    path: paths.then(kept),
                });
            }
        }
        // One biased repeat elsewhere in the sequence must not cancel a true domain.
        let (mut score, mut taken) = (forward, bias(all_own));
        let by_domains = pooled.score + flanks(pooled.letters.min(codes.len()));
        if pooled.letters > 0 && by_domains - bias(pooled.own) > score - taken {
            (score, taken) = (by_domains, bias(pooled.own));
        }
        let score_bits = (score - null - taken) / LN_2;
        domains.shrink_to_fit();
        (!domains.is_empty()).then(|| Hit {
            score_bits,
            bias_bits: taken / LN_2,
            ln_p: self.tail.ln_p(score_bits),
            regions: tally,
            domains,
        })
    }

    /// The log-odds of an envelope under the mean emissions of the states that it is expected to use.
    fn ln_own_composition(&self, letters: &[u8], work: &Workspace) -> f64 {
        let stripes = self.scorer.in_odds(letters, Flanks::one_domain(0)).stripes;
        let (vectors, folded) = (stripes.vectors(), self.scorer.folded());
        let unfold: Vec<Floats> = striped(self.nodes(), 0.0, |cell| folded[cell].recip()).collect();
        let mut odds = [0.0; 32];
        let matched = dispatch!(self.scorer.isa, simd => {
            use mendov_runtime::fearless_simd::prelude::*;
            let zero = Floats([0.0; 16]).load(simd);
            let (mut sums, mut matched) = ([zero; 20], zero);
            for (q, unfold) in unfold.iter().enumerate() {
                let mut used = zero;
                for row in work.emitted.chunks_exact(vectors) {
                    used += row[q].load(simd);
                }
                matched += used;
                for (code, sum) in (0..self.alphabet().len() as u8).zip(&mut sums) {
                    *sum = stripes.emissions(code)[q].load(simd).mul_add(used * unfold.load(simd), *sum);
                }
            }
            for (odds, sum) in odds.iter_mut().zip(sums) {
                *odds = sum.reduce_sum();
            }
            matched.reduce_sum()
        });
        self.complete_own_odds(&mut odds, letters.len() as f32 - matched, letters.len());
        let ln_odds = odds.map(f32::ln);
        letters.iter().map(|&code| f64::from(ln_odds[usize::from(code & 31)])).sum()
    }

    /// Turns the letters' odds summed over matches into the mean odds of every code over `length`
    /// letters, of which `unmatched` count as background.
    pub(super) fn complete_own_odds(&self, odds: &mut [f32; 32], unmatched: f32, length: usize) {
        let (alphabet, letters) = (self.alphabet(), self.alphabet().len());
        odds[..letters].iter_mut().for_each(|odds| *odds = (*odds + unmatched.max(0.0)) / length as f32);
        odds[letters..].fill(1.0);
        // The last code of protein is the stop, which stays neutral.
        for code in letters..alphabet.code_count() - usize::from(!alphabet.is_dna()) {
            let members = alphabet.members(code as u32);
            odds[code] =
                members.iter().map(|&letter| odds[letter as usize]).sum::<f32>() / members.len() as f32;
        }
    }
}
