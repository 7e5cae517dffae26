//! From a sequence that passed the filters to its domains and their scores.

use std::f64::consts::LN_2;
use std::ops::Range;

use mendov_runtime::dispatch;

use super::cascade::Cascade;
use super::{Query, Step};
use crate::kernel::backward::{FLANKS, Flanking};
use crate::kernel::forward::{Flanks, Task};
use crate::kernel::lanes::{Floats, Line, Odds};
use crate::kernel::stripes::striped;
use crate::scorer::ln_null;
use crate::{Path, Scorer, Workspace};

/// A region holds a letter with this posterior of lying in a domain, and ends below the next.
const REGION_PEAK: f32 = 0.25;
const REGION_EDGE: f32 = 0.10;

/// A region is tangled if this many domains are expected to end before some point and to begin after it.
const SECOND_DOMAIN: f32 = 0.20;

/// The prior odds that a domain merely has the profile's composition.
const BIAS_ODDS: f64 = 1.0 / 256.0;

/// One match of a profile within a sequence. Ranges count from 0 along the given strand, and leave out
/// their end.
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
    /// The alignment of `letters`. It is empty unless it was asked for.
    pub steps: Box<[Step]>,
}

impl Domain {
    /// The share of the shorter alignment's letters that two domains have in common.
    pub(super) fn shared_with(&self, other: &Self) -> f64 {
        let (a, b) = (&self.letters, &other.letters);
        a.end.min(b.end).saturating_sub(a.start.max(b.start)) as f64 / a.len().min(b.len()) as f64
    }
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

/// A profile's domains in one sequence or, in a search in windows, one domain on its own.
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
    /// Whether it is on the other strand.
    pub is_reverse: bool,
    /// At least one, from left to right.
    pub domains: Vec<Domain>,
}

impl Hit {
    /// The hit that one domain is in a search in windows.
    pub(super) fn in_window(domain: Domain, is_reverse: bool) -> Self {
        let Domain { score_bits, bias_bits, ln_p, .. } = domain;
        Self { score_bits, bias_bits, ln_p, regions: Regions::default(), is_reverse, domains: vec![domain] }
    }

    /// The first and last position of some letters, from 1, in the order in which the strand reads them.
    pub(crate) fn ends(&self, letters: &Range<usize>) -> [usize; 2] {
        if self.is_reverse { [letters.end, letters.start + 1] } else { [letters.start + 1, letters.end] }
    }

    fn ranges(&mut self) -> impl Iterator<Item = &mut Range<usize>> {
        self.domains.iter_mut().flat_map(|domain| [&mut domain.letters, &mut domain.envelope])
    }

    /// Moves the domains to the right.
    pub(super) fn shift(&mut self, letters: usize) {
        self.ranges().for_each(|range| *range = range.start + letters..range.end + letters);
    }

    /// Takes the domains to the other strand of a sequence of this length.
    pub(super) fn turn(&mut self, length: usize) {
        self.ranges().for_each(|range| *range = length - range.end..length - range.start);
    }
}

/// The stretches of a sequence that each hold one domain.
#[derive(Default)]
pub(super) struct Envelopes {
    /// Each with its letters' log-odds under their own composition, if it is from a tangled region.
    pub all: Vec<(Range<usize>, Option<f64>)>,
    /// The same log-odds over the whole of those regions.
    tangled_own: f64,
    tally: Regions,
}

/// An envelope's alignment.
pub(super) struct Aligned {
    pub envelope: Range<usize>,
    /// The letters from the first match to the last, counted within the envelope.
    pub matched: Range<usize>,
    /// The log-odds of all the paths through the envelope.
    pub score: f64,
    path: Path,
}

impl Aligned {
    /// None if nothing is matched. With `count`, the workspace gets the expected emissions.
    pub fn new(
        scorer: &Scorer,
        codes: &[u8],
        envelope: Range<usize>,
        flanks: Flanks,
        count: bool,
        work: &mut Workspace,
    ) -> Option<Self> {
        let (score, path) = scorer.accurate_path(&codes[envelope.clone()], flanks, count, work)?;
        Some(Self { envelope, matched: path.aligned()?, score, path })
    }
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

/// The same by Backward, when the workspace holds Forward for the whole task.
pub(super) fn find_regions(task: Task<'_>, work: &mut Workspace) -> Vec<(Range<usize>, bool)> {
    work.backward.start::<Odds>(task, &work.lattice);
    work.backward.sweep::<Odds, FLANKS>(task, &mut work.lattice, 0);
    regions(&work.backward.flanking)
}

/// The correction in nats for letters whose log-odds under their own composition add up to `sum`.
fn bias(sum: f64) -> f64 {
    mendov_prob::log_sum_exp([0.0, sum + BIAS_ODDS.ln()])
}

impl Cascade<'_> {
    /// The workspace holds Forward for the whole task. Without `with_own`, composition's log-odds are 0.
    pub fn envelopes(&self, task: Task<'_>, with_own: bool, work: &mut Workspace) -> Envelopes {
        let (regions, mut found) = (find_regions(task, work), Envelopes::default());
        found.tally.expected = work.backward.flanking.iter().map(|at| at.begin).sum();
        for (region, is_tangled) in regions {
            found.tally.regions += 1;
            if !is_tangled {
                found.all.push((region, None));
                continue;
            }
            let split =
                self.query.split(&task.codes[region.clone()], task.flanks, self.search.seed, with_own, work);
            found.tangled_own += split.ln_own.iter().sum::<f64>();
            found.tally.tangled += 1;
            found.tally.overlaps +=
                split.envelopes.windows(2).filter(|pair| pair[1].start < pair[0].end).count() as u32;
            for part in split.envelopes {
                let envelope = region.start + part.start..region.start + part.end;
                found.all.push((envelope, Some(split.ln_own[part].iter().sum())));
            }
        }
        found.tally.envelopes = found.all.len() as u32;
        found
    }

    /// The domain of an alignment within `codes`, for its final score and its bias in nats.
    pub fn domain(&self, codes: &[u8], aligned: Aligned, score: f64, bias: f64) -> Domain {
        let (Aligned { envelope, matched, path, .. }, score_bits) = (aligned, score / LN_2);
        let letters = envelope.start + matched.start..envelope.start + matched.end;
        let steps = || {
            Step::of_path(
                &path.slots[matched.clone()],
                &path.confidence[matched.clone()],
                &codes[letters.clone()],
            )
        };
        Domain {
            nodes: path.slots[matched.start].node() - 1..path.slots[matched.end - 1].node(),
            score_bits,
            bias_bits: bias / LN_2,
            ln_p: self.query.tails.forward.ln_p(score_bits),
            accuracy: path.confidence.iter().copied().map(f64::from).sum::<f64>() / envelope.len() as f64,
            steps: if self.search.alignments { steps() } else { Box::default() },
            letters,
            envelope,
        }
    }

    /// The workspace holds Forward for the whole sequence, whose score is `forward`.
    pub fn hit(&self, task: Task<'_>, forward: f64, work: &mut Workspace) -> Option<Hit> {
        let (query, codes, null) = (self.query, task.codes, ln_null(task.codes.len()));
        let is_corrected = self.search.corrects_bias;
        let bias = |own: f64| if is_corrected { bias(own) } else { 0.0 };
        let flanks = |letters: usize| (codes.len() - letters) as f64 * task.flanks.stay.ln();
        let envelopes = self.envelopes(task, is_corrected, work);
        // `all_own` is composition's log-odds over the whole sequence.
        let (mut domains, mut all_own, mut pooled) = (Vec::new(), envelopes.tangled_own, Pooled::default());
        for (envelope, sampled_own) in envelopes.all {
            let (letters, needs_own) = (&codes[envelope.clone()], is_corrected && sampled_own.is_none());
            let around = Flanks::one_domain(codes.len());
            let Some(aligned) = Aligned::new(&query.scorer, codes, envelope, around, needs_own, work) else {
                continue;
            };
            let mut own = sampled_own.unwrap_or(0.0);
            if needs_own {
                own = query.ln_own_composition(letters, work);
                all_own += own;
            }
            if aligned.score > own {
                pooled.score += aligned.score;
                pooled.own += own;
                pooled.letters += letters.len();
            }
            let score = aligned.score + flanks(letters.len()) - null - bias(own);
            domains.push(self.domain(codes, aligned, score, bias(own)));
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
            ln_p: query.tails.forward.ln_p(score_bits),
            regions: envelopes.tally,
            is_reverse: false,
            domains,
        })
    }
}

impl Query {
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
