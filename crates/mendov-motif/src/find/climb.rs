//! The search for one motif: many starts, of which the best are followed further.

use mendov_prob::random::{Stream, stream};
use rayon::prelude::*;

use super::em::{self, Expectation};
use super::frame::{WORTH_A_SITE, reframe};
use super::seeds::{Seed, enriched_words, shared_windows};
use super::significance::{Enrichment, best_ratios};
use super::windows::{EXHAUSTIVE_UP_TO, Windows};
use super::{Method, Model, Occupancy, Setting, gibbs};
use crate::text::Text;

/// Texts up to this many letters and sequences are also seeded from their own windows, since a few
/// sites may share no exact word.
const WINDOW_SEEDS_UP_TO: (usize, usize) = (100_000, 200);

/// A tiny text has few alignments that differ, so further starts and rounds only repeat the first.
const BITS_A_START: usize = 75;
const SETTLES_EARLY_UP_TO: usize = 1500;

/// The share of the background in a seed's matrix, so that sites unlike the seed can come in.
const SOFTENING: f64 = 0.2;

/// A sequence's further matches speak for a motif too, but a tandem repeat must not count without end.
const MATCHES_COUNTED: usize = 3;

/// Evidence chooses among the models of one run that have this share of its best merit. Enrichment
/// alone would be content with half of a long motif.
const NEAR_ENOUGH: f64 = 0.85;
/// With few sequences, merits differ this much by chance.
const LUCK: f64 = 10.0;

/// A matrix that is nearly the background costs little evidence and so can beat a weak motif, but it
/// is less sure than this of where its sites are.
const LEAST_CERTAINTY: f64 = 0.25;

/// A model that a run has passed.
#[derive(Clone)]
pub(super) struct Candidate {
    pub model: Model,
    pub enrichment: Option<Enrichment>,
    pub merit: f64,
    /// Less the price of its columns.
    net_evidence: f64,
}

/// One restart.
struct Run {
    next: Model,
    /// Whether the frame of `next` is on trial, and so no candidate.
    on_trial: bool,
    passed: Vec<Candidate>,
    rng: Stream,
}

impl Run {
    fn merit(&self) -> f64 {
        self.passed.iter().fold(f64::NEG_INFINITY, |top, candidate| candidate.merit.max(top))
    }

    fn best(&self) -> Option<Candidate> {
        let merit = self.merit();
        let is_near = |candidate: &&Candidate| candidate.merit >= (NEAR_ENOUGH * merit).min(merit - LUCK);
        // The first frames hold the letters of the seed, wanted or not, so they are the last resort.
        let settled = self
            .passed
            .iter()
            .skip(2)
            .filter(is_near)
            .max_by(|a, b| a.net_evidence.total_cmp(&b.net_evidence));
        let best = settled.or_else(|| self.passed.iter().rfind(is_near))?;
        Some(Candidate { merit, ..best.clone() })
    }
}

pub(super) struct Climb<'a> {
    pub setting: &'a Setting<'a>,
    pub text: &'a Text,
    pub control: &'a Text,
    /// Whether there are enough sequences to compare motifs by their enrichment.
    pub discriminates: bool,
}

impl Climb<'_> {
    pub fn best(&self, seed: u64) -> Option<Candidate> {
        let start = |(index, start): (usize, Seed)| Run {
            next: self.start(&start),
            on_trial: false,
            passed: Vec::new(),
            rng: stream(seed, index as u64),
        };
        let mut runs: Vec<Run> = self.seeds().into_par_iter().enumerate().map(start).collect();
        let rounds = match self.is_small() {
            true if self.bits() <= SETTLES_EARLY_UP_TO => [3, 3, 6],
            true => [3, 6, 12],
            false => [2, 3, 3],
        };
        for (stage, rounds) in rounds.into_iter().enumerate() {
            runs.par_iter_mut()
                .for_each(|run| (0..rounds).for_each(|round| self.round(run, stage > 0 && round % 3 == 0)));
            runs.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
            runs.truncate(runs.len().div_ceil(3).max(2));
        }
        runs.first()?.best()
    }

    fn is_small(&self) -> bool {
        self.text.codes.len() <= EXHAUSTIVE_UP_TO
    }

    /// The size of the text, at two bits a base and five an amino acid.
    fn bits(&self) -> usize {
        self.text.codes.len() * self.text.residues.bits()
    }

    fn seeds(&self) -> Vec<Seed> {
        let Setting { search, widths, .. } = self.setting;
        let uses_windows =
            self.text.codes.len() <= WINDOW_SEEDS_UP_TO.0 && self.text.len() <= WINDOW_SEEDS_UP_TO.1;
        let restarts = search.restarts.unwrap_or(if uses_windows {
            (self.bits() / BITS_A_START).clamp(12, 48)
        } else {
            12
        });
        let mut seeds = enriched_words(
            self.setting,
            self.text,
            self.control,
            restarts.div_ceil(if uses_windows { 4 } else { 1 }),
        );
        if uses_windows || seeds.is_empty() {
            let mut tried: Vec<usize> =
                [8, 14, 22].iter().map(|&w| w.clamp(*widths.start(), *widths.end())).collect();
            tried.dedup();
            let each = (restarts - seeds.len()).div_ceil(tried.len());
            seeds.extend(
                tried.into_iter().flat_map(|width| shared_windows(self.setting, self.text, width, each)),
            );
        }
        seeds.truncate(restarts);
        seeds
    }

    fn start(&self, seed: &Seed) -> Model {
        let (occupancy, sequences) = (self.setting.search.occupancy, self.text.len() as f64);
        let sites = seed.places.iter().map(|&place| (place, 1.0));
        let mut model =
            reframe(self.setting, self.text, sites, seed.width, self.text.codes.len() as f64, false);
        for (p, q) in model.frequencies.iter_mut().zip(self.setting.prior.background.iter().cycle()) {
            *p += SOFTENING * (q - *p);
        }
        if occupancy == Occupancy::ZeroOrOne {
            model.rate = (seed.places.len() as f64 / sequences).clamp(0.1, 0.8);
        }
        model
    }

    /// Fits the sites within the present frame, judges the result, and moves the frame.
    fn round(&self, run: &mut Run, then_trial: bool) {
        mendov_runtime::check_interrupt();
        let (setting, model) = (self.setting, &run.next);
        let windows = Windows::new(setting, self.text, model);
        if windows.places.is_empty() {
            return;
        }
        let sweeps = if self.is_small() { 8 } else { 3 };
        let weights = match setting.search.method {
            Method::Gibbs => gibbs::sample(setting, &windows, model, sweeps, &mut run.rng),
            Method::Em => {
                Expectation::new(setting, &windows, &em::fit(setting, &windows, model, sweeps)).posteriors
            }
        };
        if !run.on_trial && weights.iter().sum::<f64>() >= 1.5 {
            run.passed.push(self.judge(&windows, model, self.estimate(&windows, &weights)));
        }
        let sites = windows.places.iter().copied().zip(weights);
        run.next = reframe(setting, self.text, sites, windows.width, windows.capacity, then_trial);
        run.on_trial = then_trial && setting.widths.start() < setting.widths.end();
    }

    fn estimate(&self, windows: &Windows, weights: &[f64]) -> Model {
        let (setting, width) = (self.setting, windows.width);
        let counts = windows.count(setting, weights);
        let model = Model {
            width,
            frequencies: setting.prior.estimate(&counts),
            rate: setting.search.occupancy.rate(weights.iter().sum(), windows.capacity, width),
        };
        // A few sites make a noisy sample, and would be judged by their luck.
        if self.is_small() { em::fit(setting, windows, &model, 3) } else { model }
    }

    /// A repeat has much evidence and little enrichment, and an overfitted motif the reverse. So a
    /// motif is worth the lesser of the two. The controls pass the sieve of `sifter`, as `windows` did.
    fn judge(&self, windows: &Windows, sifter: &Model, model: Model) -> Candidate {
        let expectation = Expectation::new(self.setting, windows, &model);
        let is_flat = !self.discriminates && expectation.certainty() < LEAST_CERTAINTY;
        let evidence = em::evidence(self.setting, windows, &model, &expectation)
            - if is_flat { 5.0 * LUCK } else { 0.0 };
        let enrichment = self.discriminates.then(|| {
            let controls = Windows::like(self.text, self.setting, self.control, sifter);
            let ratios = |text, windows| best_ratios(text, windows, &model, MATCHES_COUNTED);
            Enrichment::of(&ratios(self.text, windows), &ratios(self.control, &controls))
        });
        // Evidence also settles ties, as when every sequence has a site and no control has.
        let merit = enrichment.map_or(evidence, |found| found.strength().min(evidence) + 0.02 * evidence);
        let net_evidence = evidence - model.width as f64 * WORTH_A_SITE * model.rate * windows.capacity;
        Candidate { model, enrichment, merit, net_evidence }
    }
}
