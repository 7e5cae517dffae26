//! Finding motifs that no one has described.

mod background;
mod climb;
mod em;
mod frame;
mod gibbs;
mod occupancy;
mod prior;
mod seeds;
mod significance;
mod sites;
mod split;
mod windows;

use std::ops::RangeInclusive;

use mendov_io::{Error, Result};
use mendov_prob::random::stream;
use rand::Rng;

use crate::copies::{counted_once, left_out};
use crate::repeats::{self, slices};
use crate::shuffle::check_order;
use crate::text::Text;
use crate::{Motif, Residues, Strand};
use background::Background;
use climb::Climb;
pub use occupancy::Occupancy;
use prior::Prior;
pub use significance::Significance;
use significance::{against_controls, best_ratios, ln_alignments, ln_fisher};
pub use sites::Site;
use split::{split, uncut};
use windows::Windows;

/// How sites are fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The Gibbs site sampler.
    #[default]
    Gibbs,
    /// Expectation-maximisation.
    Em,
}

/// What to look for. The result depends on the seed, and not on the number of threads.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// DNA or protein.
    pub residues: Residues,
    /// The number of motifs. The sites of each are erased before the next is sought.
    pub motifs: usize,
    /// The widths to choose among.
    pub widths: RangeInclusive<usize>,
    /// Gibbs sampling or EM.
    pub method: Method,
    /// The number of sites in each sequence.
    pub occupancy: Occupancy,
    /// Whether DNA is also read as its reverse complement.
    pub both_strands: bool,
    /// Whether motifs must equal their reverse complements.
    pub palindrome: bool,
    /// Whether simple repeats are searched too. Otherwise they count as unknown letters.
    pub keep_repeats: bool,
    /// Of the background's Markov chain. None takes 2 for DNA and 0 for protein, or less for little data.
    pub order: Option<usize>,
    /// The starts for each motif. None takes 48; down to 12 for under 1,800 bases or 720 amino acids;
    /// and 12 to search over 200 sequences or 100,000 letters.
    pub restarts: Option<usize>,
    /// For every random choice.
    pub seed: u64,
}

/// The outcome of a [`Search`].
#[derive(Clone, Debug, PartialEq)]
pub struct Discovery {
    /// Best first. There are fewer than were asked for if nothing is left to align.
    pub motifs: Vec<Discovered>,
    /// The background's letter frequencies.
    pub background: Vec<f64>,
    /// The order of its Markov chain.
    pub order: usize,
    /// The letters of the sequences that were left out as simple repeats.
    pub repeat_letters: usize,
    /// The number of sequences that were no evidence, as they are copies of others or lie mostly within them.
    pub copies: usize,
}

/// A motif with its sites.
#[derive(Clone, Debug, PartialEq)]
pub struct Discovered {
    /// The letters of the sites, without pseudocounts, and an E-value. Its id is its rank and consensus.
    pub motif: Motif,
    /// In the order of sequence and position.
    pub sites: Vec<Site>,
    /// What the E-value rests on.
    pub significance: Significance,
}

/// A motif while it is being fitted.
#[derive(Clone, Debug)]
struct Model {
    width: usize,
    frequencies: Vec<f64>,
    /// See [`Occupancy::rate`].
    rate: f64,
}

/// What all steps of a search share.
struct Setting<'a> {
    search: &'a Search,
    strands: &'static [Strand],
    /// Those of the search that the sequences have room for.
    widths: RangeInclusive<usize>,
    background: Background,
    prior: Prior,
}

impl Search {
    /// The widest motif that can be sought.
    pub const WIDEST: usize = 60;
    /// The most letters in the sequences, and in the controls.
    pub const MOST_LETTERS: usize = 1_000_000_000;

    /// One motif of 6 to 30 columns by Gibbs sampling, with at most one site a sequence, on both
    /// strands of DNA.
    pub fn new(residues: Residues) -> Self {
        Self {
            residues,
            motifs: 1,
            widths: 6..=30,
            method: Method::default(),
            occupancy: Occupancy::default(),
            both_strands: residues == Residues::Dna,
            palindrome: false,
            keep_repeats: false,
            order: None,
            restarts: None,
            seed: 1,
        }
    }

    /// Whether sites may lie on either strand.
    pub fn reads_both_strands(&self) -> bool {
        self.both_strands && self.residues == Residues::Dna
    }

    fn check(&self) -> Result<()> {
        check_order(self.residues, self.order)?;
        let fault = if self.widths.is_empty() || *self.widths.start() < 2 || *self.widths.end() > Self::WIDEST
        {
            format!("widths must lie from 2 to {}, the least first", Self::WIDEST)
        } else if self.palindrome && !self.reads_both_strands() {
            "a palindrome needs both strands of DNA".into()
        } else if self.motifs == 0 || self.restarts == Some(0) {
            "ask for at least one motif and one start".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(fault))
    }

    fn setting(&self, all: &Text, controls: Option<&[&[u8]]>) -> Result<(Setting<'_>, usize)> {
        let mut rooms = vec![0; all.len()];
        all.runs().iter().for_each(|(sequence, run)| rooms[*sequence] = run.len().max(rooms[*sequence]));
        let least = *self.widths.start();
        rooms.retain(|&room| room >= least);
        rooms.sort_unstable();
        let Some(&median) = rooms.get(rooms.len() / 2) else {
            return Err(Error::new(format_args!(
                "no sequence has {least} unambiguous letters in a row{}; lower the width",
                if self.keep_repeats { "" } else { " outside simple repeats" }
            )));
        };
        if rooms.len() == 1 && self.occupancy != Occupancy::Any {
            return Err(Error::new(format_args!(
                "only one sequence has room for a site of {least} letters; give more, or allow any number of sites (`sites` any)"
            )));
        }
        let given = controls.map(|controls| Text::new(self.residues, controls.iter().copied()));
        let source = given.as_ref().unwrap_or(all);
        if source.runs().iter().map(|(_, run)| run.len()).sum::<usize>() < median {
            return Err(Error::new("the controls have fewer letters than one sequence; give more"));
        }
        // A short sequence has few shuffles that keep its longer words, and little data fits few words.
        let suits = |&order: &usize| source.codes.len() >= 3000 << (2 * order - 2) && median >= 25 * order;
        let usual = if self.residues == Residues::Dna { (1..=2).rev().find(suits).unwrap_or(0) } else { 0 };
        let order = self.order.unwrap_or(usual);
        let background = Background::fit(source, order, self.reads_both_strands())?;
        let setting = Setting {
            search: self,
            strands: self.residues.strands(self.both_strands),
            widths: least..=median.min(*self.widths.end()),
            prior: Prior::new(self.residues, &background.frequencies),
            background,
        };
        Ok((setting, order))
    }

    pub(crate) fn check_size(sequences: &[&[u8]], controls: Option<&[&[u8]]>) -> Result<()> {
        let size = |sequences: &[&[u8]]| sequences.iter().map(|codes| codes.len() + 1).sum::<usize>();
        if size(sequences).max(controls.map_or(0, size)) > Self::MOST_LETTERS {
            return Err(Error::new(format_args!(
                "a search takes at most {} letters; give fewer",
                Self::MOST_LETTERS
            )));
        }
        if sequences.is_empty() {
            return Err(Error::new("there are no sequences to search"));
        }
        Ok(())
    }

    /// Searches `sequences`. Motifs are judged against `controls`, or else against shuffles.
    pub fn run(&self, sequences: &[&[u8]], controls: Option<&[&[u8]]>) -> Result<Discovery> {
        self.check()?;
        Self::check_size(sequences, controls)?;
        if self.keep_repeats {
            return self.discover(sequences, controls);
        }
        let (masked, repeat_letters) = repeats::masked(self.residues, sequences);
        let controls = controls.map(|controls| repeats::masked(self.residues, controls).0);
        let found = self.discover(&slices(&masked), controls.as_deref().map(slices).as_deref())?;
        Ok(Discovery { repeat_letters, ..found })
    }

    fn discover(&self, sequences: &[&[u8]], controls: Option<&[&[u8]]>) -> Result<Discovery> {
        let mut all = Text::new(self.residues, sequences.iter().copied());
        let ((setting, order), mut rng) = (self.setting(&all, controls)?, stream(self.seed, 0));
        let evidence = counted_once(self.residues, setting.strands, sequences);
        let (mut searched, mut held) = split(self.residues, slices(&evidence), controls, &mut rng)?;
        let has_copies = searched.text.codes != all.codes;
        let mut whole = controls.map(|controls| uncut(&searched.text, controls, &mut stream(self.seed, 1)));
        let mut motifs = Vec::new();
        while motifs.len() < self.motifs {
            let control = searched.control(order, 1, &mut rng);
            let discriminates = held.is_some() || (controls.is_some() && control.len() >= 8);
            let climb = Climb { setting: &setting, text: &searched.text, control: &control, discriminates };
            let Some(best) = climb.best(rng.random()) else { break };
            let placed = sites::place(&setting, &all, &best.model);
            let Some((mut motif, sites)) = placed.describe(&setting, &all) else { break };
            let Evidence { mut ln_p, mut significance, threshold } = match held.as_ref().zip(best.enrichment)
            {
                Some((held, enrichment)) => {
                    let tested = [&held.text, &held.control(order, 4, &mut rng)];
                    Evidence::held_out(&setting, &searched.text, tested, &best.model, enrichment.threshold)
                }
                None => {
                    // Copies of a sequence have their sites reported, but are no evidence.
                    let distinct = has_copies.then(|| sites::place(&setting, &searched.text, &best.model));
                    Evidence::of_alignment(
                        &setting,
                        &searched.text,
                        distinct.as_ref().unwrap_or(&placed),
                        &best.model,
                    )
                }
            };
            if let Some(whole) = &whole {
                let tested = against_controls(&setting, [&searched.text, whole], &best.model, threshold);
                if tested.0 > ln_p {
                    (ln_p, significance) = tested;
                }
            }
            motif.ln_e_value = Some(ln_p + (self.motifs as f64).ln());
            if motifs.len() + 1 < self.motifs {
                let parts = held.iter_mut().chain([&mut searched]);
                let texts = parts.flat_map(|part| part.given.iter_mut().chain([&mut part.text]));
                texts.chain(&mut whole).chain([&mut all]).for_each(|text| placed.erase(&setting, text));
                all.erase(placed.covered());
            }
            // A held-out tenth tells whether a motif is real, but is too small to rank real ones.
            let is_real = held.is_some() && motif.is_significant();
            let worth = if is_real { best.merit } else { -ln_p };
            motifs.push(Candidate { is_real, worth, found: Discovered { motif, sites, significance } });
        }
        Ok(Discovery {
            motifs: ranked(motifs),
            background: setting.background.frequencies,
            order,
            repeat_letters: 0,
            copies: left_out(self.residues, sequences, evidence.len()),
        })
    }
}

/// How well chance could give a motif.
struct Evidence {
    ln_p: f64,
    significance: Significance,
    /// The likelihood ratio from which a window counts as a match.
    threshold: f64,
}

impl Evidence {
    /// `tested` are the held-out sequences and their controls.
    fn held_out(
        setting: &Setting<'_>,
        searched: &Text,
        tested: [&Text; 2],
        model: &Model,
        threshold: f64,
    ) -> Self {
        let [sequences, controls] = tested.map(|text| {
            let ratios = best_ratios(text, &Windows::like(searched, setting, text, model), model, 1);
            [ratios.partition_point(|&ratio| ratio >= threshold), text.len()]
        });
        let ln_p = ln_fisher([sequences[0], controls[0]], [sequences[1], controls[1]]);
        Self { ln_p, significance: Significance::HeldOut { sequences, controls }, threshold }
    }

    fn of_alignment(setting: &Setting<'_>, searched: &Text, placed: &sites::Placed, model: &Model) -> Self {
        let places: usize = searched.window_counts(model.width).iter().sum();
        Self {
            ln_p: ln_alignments(setting, &placed.windows, &placed.sites),
            significance: Significance::Alignments,
            // At this ratio, a window is as likely to be a site as not.
            threshold: (places * setting.strands.len()) as f64 / placed.sites.len().max(1) as f64,
        }
    }
}

/// A motif that has no rank yet.
struct Candidate {
    is_real: bool,
    worth: f64,
    found: Discovered,
}

/// Puts the best first, and names each by its rank.
fn ranked(mut candidates: Vec<Candidate>) -> Vec<Discovered> {
    candidates.sort_by(|a, b| b.is_real.cmp(&a.is_real).then(b.worth.total_cmp(&a.worth)));
    let named = |(rank, Candidate { mut found, .. })| {
        found.motif.id = format!("{rank}-{}", found.motif.consensus());
        found.motif.name = format!("mendov-{rank}");
        found
    };
    (1..).zip(candidates).map(named).collect()
}
