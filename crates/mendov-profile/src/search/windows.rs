//! Searching long DNA in windows, where each domain is a hit of its own (Wheeler and Eddy 2013).
//!
//! A hit is scored as if it lay in a sequence of W bases, W being the length of the profile's longest
//! likely hit. A genome then holds one such sequence for every W bases of each strand.

use std::f64::consts::LN_2;
use std::ops::Range;

use mendov_seq::{Strand, Strands};

use super::cascade::{Buffers, Cascade, Panel};
use super::domains::{Aligned, find_regions};
use super::{Domain, Found, Hit, Query};
use crate::kernel::filter::Leaving;
use crate::kernel::forward::Flanks;
use crate::kernel::lanes::Odds;
use crate::kernel::tape::Tape;
use crate::scorer::ln_null;
use crate::{Profile, Scorer};

/// Viterbi sees the whole diagonal through a seed, and on each side this many bases and this share of the nodes.
const MARGIN: usize = 20;
const MARGIN_SHARE: f64 = 0.1;

/// The Viterbi and the Forward filter hold the composition of at most this many bases against a window.
const BIASED_FOR_VITERBI: f64 = 240.0;
const BIASED_FOR_FORWARD: f64 = 1000.0;

/// A window with a higher P-value than this cannot hold two good hits side by side. So its regions are not
/// split, which would take most of the time.
const WEAK_WINDOW: f64 = 3e-5;

/// The share of an envelope's own composition in the background that it is scored against.
const OWN_SHARE: f32 = 0.75;

/// An envelope reaches at most this many bases beyond its alignment.
const MOST_UNALIGNED: usize = 20;

/// A shorter alignment is no hit.
const LEAST_ALIGNED: usize = 8;

/// The range of [`chance_share`].
const LEAST_CHANCE_SHARE: f64 = 0.1;
const MOST_CHANCE_SHARE: f64 = 0.5;

/// The chance hits that random DNA gives, as a share of those that the tail of Forward scores predicts.
///
/// That tail is fitted to sums over whole sequences, whereas a hit must pass the filters, lie in one envelope
/// and survive the correction for composition. The fainter the profile, the fewer do. The square of its mean
/// relative entropy is an empirical fit to counts in shuffled human DNA, at P-values from 1e-5 to 1e-3:
///
/// | Bits a node | 0.33 (one sequence) | 0.45 | 0.62 | 0.71 | 1.06 |
/// |---|---|---|---|---|---|
/// | Share counted | 0.11 | 0.27 | 0.42 | 0.42 | 0.52 |
pub(super) fn chance_share(profile: &Profile) -> f64 {
    profile.mean_relative_entropy_bits().powi(2).clamp(LEAST_CHANCE_SHARE, MOST_CHANCE_SHARE)
}

/// How to search long DNA.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Windows {
    /// One strand or both.
    pub strands: &'static [Strand],
    /// The length of the longest likely hit, in place of each profile's own.
    pub length: Option<usize>,
    /// Whether every W bases count as a whole comparison, as in nhmmer. E-values are then 2 to 10 times the
    /// number of hits that chance gives.
    pub nhmmer_e_values: bool,
}

impl Default for Windows {
    fn default() -> Self {
        Self { strands: Strands::Both.each(), length: None, nhmmer_e_values: false }
    }
}

impl Windows {
    /// The most that `length` may be.
    pub const MOST_LENGTH: usize = 1_000_000;

    /// W.
    pub(super) fn length_for(self, query: &Query) -> usize {
        self.length.unwrap_or(query.longest_hit)
    }

    /// The same, but never too short for a whole hit.
    pub(super) fn reach(self, query: &Query) -> usize {
        self.length_for(query).max(query.nodes())
    }

    /// The number of comparisons behind a query's E-values, for the bases of one strand.
    pub(super) fn comparisons(self, query: &Query, bases: f64) -> f64 {
        let share = if self.nhmmer_e_values { 1.0 } else { query.chance_share };
        share * bases * self.strands.len() as f64 / self.length_for(query) as f64
    }

    /// Both strands are scanned in one pass over the given one, the other with the profile turned round.
    pub(super) fn tape(self, cascades: &[Cascade<'_>]) -> Tape {
        let profile = |scorer: &Scorer, strand: &Strand| match strand {
            Strand::Forward => scorer.ungapped(),
            Strand::Reverse => scorer.ungapped_reverse(),
        };
        let scorers = cascades.iter().map(|cascade| &cascade.query.scorer);
        let profiles: Vec<_> = scorers
            .flat_map(|scorer| self.strands.iter().map(move |strand| profile(scorer, strand)))
            .collect();
        Tape::new(cascades[0].query.scorer.isa, &profiles.iter().collect::<Vec<_>>())
    }
}

impl Query {
    fn margin(&self) -> usize {
        MARGIN + (MARGIN_SHARE * self.nodes() as f64) as usize
    }
}

/// A window with more bases on each side, in a sequence of `length`.
fn widened(window: Range<usize>, by: usize, length: usize) -> Range<usize> {
    window.start.saturating_sub(by)..length.min(window.end + by)
}

/// Widens a window to take in another that overlaps it.
fn absorbs(window: &mut Range<usize>, other: &Range<usize>) -> bool {
    let overlaps = window.start < other.end && other.start < window.end;
    if overlaps {
        *window = window.start.min(other.start)..window.end.max(other.end);
    }
    overlaps
}

fn read_on(strand: Strand, codes: &[u8], read: &mut Vec<u8>) {
    read.clear();
    match strand {
        Strand::Forward => read.extend_from_slice(codes),
        Strand::Reverse => read.extend(strand.read(codes)),
    }
}

impl Panel<'_> {
    /// Shows `found` each hit in a stretch of DNA, with the number of its profile.
    pub fn search_windows(
        &self,
        windows: Windows,
        codes: &[u8],
        buffers: &mut Buffers,
        found: &mut dyn FnMut(usize, Hit),
    ) {
        let mut read = Vec::new();
        for (on_tape, mut marked) in self.mark(windows, codes, buffers).into_iter().enumerate() {
            let cascade = &self.cascades[on_tape / windows.strands.len()];
            let strand = windows.strands[on_tape % windows.strands.len()];
            let (query, length) = (cascade.query, windows.length_for(cascade.query));
            marked.retain(|window| {
                read_on(strand, &codes[window.clone()], &mut read);
                let null = cascade.null_for_window(&read, length.min(codes.len()), BIASED_FOR_VITERBI);
                cascade.passes_viterbi(&read, null, buffers)
            });
            // Forward sees every hit of up to W bases through the seeds, and a margin.
            let slack = (length + length / 10).saturating_sub(query.nodes() + query.margin());
            marked.iter_mut().for_each(|window| *window = widened(window.clone(), slack, codes.len()));
            marked.dedup_by(|next, kept| absorbs(kept, next));
            for window in marked {
                read_on(strand, &codes[window.clone()], &mut read);
                for domain in cascade.in_window(&read, length, buffers) {
                    let mut hit = Hit::in_window(domain, strand == Strand::Reverse);
                    if hit.is_reverse {
                        hit.turn(window.len());
                    }
                    hit.shift(window.start);
                    found(cascade.number, hit);
                }
            }
        }
    }

    /// The windows of each profile on the tape, in order and without overlaps.
    fn mark(&self, windows: Windows, codes: &[u8], buffers: &mut Buffers) -> Vec<Vec<Range<usize>>> {
        let strands = windows.strands.len();
        let limits =
            self.cascades.iter().map(|cascade| cascade.seed_limit(windows.length_for(cascade.query)));
        let limits: Vec<u8> = limits.flat_map(|limit| std::iter::repeat_n(limit, strands)).collect();
        let mut marked = vec![Vec::new(); limits.len()];
        self.tape.seeds(codes, &limits, &mut buffers.tape, |seed| {
            let query = self.cascades[seed.profile / strands].query;
            let diagonal = seed.letter.saturating_sub(seed.cell)..seed.letter + query.nodes() - seed.cell;
            let window = widened(diagonal, query.margin(), codes.len());
            if !marked[seed.profile].last_mut().is_some_and(|last| absorbs(last, &window)) {
                marked[seed.profile].push(window);
            }
        });
        for marked in &mut marked {
            marked.sort_unstable_by_key(|window| window.start);
            marked.dedup_by(|next, kept| absorbs(kept, next));
        }
        marked
    }
}

impl Cascade<'_> {
    /// The highest sum along a diagonal that fails the first filter in a sequence of `length`.
    fn seed_limit(&self, length: usize) -> u8 {
        let (needed, leaving) = (ln_null(length) + self.cutoffs.ungapped, Leaving::new(length));
        (1..=128).take_while(|&sum| self.query.ungapped.score_of_diagonal(sum, leaving).0 < needed).count()
            as u8
    }

    /// The null model's score for a window, such that a hit passes a filter there as it would in a sequence of W
    /// bases, which is `length`. The composition of at most `biased` bases counts.
    fn null_for_window(&self, codes: &[u8], length: usize, biased: f64) -> f64 {
        let (own, length) = (codes.len() as f64, length as f64);
        ln_null(codes.len())
            + (length / own).ln()
            + self.ln_biased(codes) * (biased / own.max(length)).min(1.0)
    }

    /// The steps from Forward on. `length` is W.
    fn in_window(&self, codes: &[u8], length: usize, buffers: &mut Buffers) -> Vec<Domain> {
        let work = &mut buffers.work;
        // A whole record may be shorter than W, and should lose nothing by that.
        let null = self.null_for_window(codes, length.min(codes.len()), BIASED_FOR_FORWARD);
        let Some((task, score)) = self.forward(codes, null, work) else { return Vec::new() };
        let is_weak = self.query.tails.forward.ln_p((score - null) / LN_2) > WEAK_WINDOW.ln();
        let envelopes: Vec<Range<usize>> = if is_weak {
            find_regions(task, work).into_iter().map(|(region, _)| region).collect()
        } else {
            self.envelopes(task, false, work).all.into_iter().map(|(envelope, _)| envelope).collect()
        };
        envelopes
            .into_iter()
            .filter_map(|envelope| self.on_its_own(codes, envelope, length, buffers))
            .collect()
    }

    /// Aligns and scores an envelope. Of its scores against the two backgrounds, the lower counts.
    fn on_its_own(
        &self,
        codes: &[u8],
        envelope: Range<usize>,
        length: usize,
        buffers: &mut Buffers,
    ) -> Option<Domain> {
        let mut aligned = self.against_own_composition(codes, envelope.clone(), buffers)?;
        let Range { start, end } = aligned.matched;
        let trimmed = envelope.start + start.saturating_sub(MOST_UNALIGNED)
            ..envelope.end.min(envelope.start + end + MOST_UNALIGNED);
        if trimmed != envelope {
            aligned = self.against_own_composition(codes, trimmed, buffers)?;
        }
        let (letters, matched) = (&codes[aligned.envelope.clone()], aligned.matched.len());
        if matched < LEAST_ALIGNED {
            return None;
        }
        let own_flanks = Flanks::one_domain(letters.len());
        let plain = buffers.work.lattice.fill::<Odds, false>(self.query.scorer.in_odds(letters, own_flanks));
        let lower = aligned.score.min(plain);
        // The envelope's flanks give way to those of a sequence of W bases.
        let ln_flanks =
            |Flanks { stay, .. }, all: usize| 2.0 * (1.0 - stay).ln() + (all - matched) as f64 * stay.ln();
        let all = length.max(letters.len());
        let flanks = ln_flanks(Flanks::one_domain(length), all) - ln_flanks(own_flanks, letters.len());
        Some(self.domain(codes, aligned, lower + flanks - ln_null(all), plain - lower))
    }

    /// Aligns against a background that leans to the envelope's composition, unless bias is not corrected.
    fn against_own_composition(
        &self,
        codes: &[u8],
        envelope: Range<usize>,
        Buffers { work, rescaled, .. }: &mut Buffers,
    ) -> Option<Aligned> {
        let (query, flanks) = (self.query, Flanks::one_domain(envelope.len()));
        let scorer = if self.search.corrects_bias {
            rescaled.take_if(|(number, _)| *number != self.number);
            let (_, scorer) = rescaled.get_or_insert_with(|| (self.number, query.scorer.copy_of_weights()));
            scorer.rescale(&query.scorer, &query.own_factors(&codes[envelope.clone()]));
            &*scorer
        } else {
            &query.scorer
        };
        Aligned::new(scorer, codes, envelope, flanks, false, work)
    }
}

impl Query {
    /// By code, what such a background does to the odds of a match.
    fn own_factors(&self, letters: &[u8]) -> Vec<f32> {
        let (alphabet, mut counts) = (self.alphabet(), [0.0_f32; 4]);
        for &code in letters {
            let bases = alphabet.members(code.into());
            bases.iter().for_each(|&base| counts[base as usize] += 1.0 / bases.len() as f32);
        }
        let ln_factors =
            counts.map(|count| -(1.0 - OWN_SHARE + OWN_SHARE * 4.0 * count / letters.len() as f32).ln());
        let factor = |code: u32| {
            let bases = alphabet.members(code);
            (bases.iter().map(|&base| ln_factors[base as usize]).sum::<f32>() / bases.len() as f32).exp()
        };
        (0..alphabet.code_count() as u32).map(factor).collect()
    }
}

/// Keeps the better of two hits that are the same but for their ends, as from overlapping pieces of a record.
pub(super) fn drop_repeats(found: &mut Vec<Found>) {
    /// In bases.
    const ENDS_APART: usize = 3;
    /// Of the shorter alignment.
    const LEAST_SHARED: f64 = 0.95;
    let place = |found: &Found| (found.profile, found.target.index, found.is_reverse());
    let by_ends = |a: &Domain, b: &Domain| {
        let ends = |domain: &Domain| (domain.letters.start, domain.letters.end);
        ends(a).cmp(&ends(b)).then(b.score_bits.total_cmp(&a.score_bits))
    };
    found.sort_unstable_by(|a, b| place(a).cmp(&place(b)).then_with(|| by_ends(&a.domain(0), &b.domain(0))));
    found.dedup_by(|next, kept| {
        let (a, b) = (kept.domain(0), next.domain(0));
        let share_an_end = a.letters.start.abs_diff(b.letters.start) <= ENDS_APART
            || a.letters.end.abs_diff(b.letters.end) <= ENDS_APART;
        let share_nodes = a.nodes.start < b.nodes.end && b.nodes.start < a.nodes.end;
        let is_repeat =
            place(kept) == place(next) && share_nodes && (share_an_end || a.shared_with(&b) >= LEAST_SHARED);
        if is_repeat && b.score_bits > a.score_bits {
            std::mem::swap(next, kept);
        }
        is_repeat
    });
}
