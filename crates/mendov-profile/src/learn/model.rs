//! The profile while it is learned, and one round of learning.

use std::convert::Infallible;
use std::ops::Range;

use mendov_prob::em;
use mendov_seq::Alphabet;

use super::expected::Expected;
use super::{knob, surgery};
use crate::kernel::forward::Flanks;
use crate::multiple::in_runs;
use crate::prior::Prior;
use crate::scorer::Ends;
use crate::{Path, Profile, Scorer, Slot, Workspace, weights};

/// Sequences with their weights.
pub struct Sample<'a> {
    pub sequences: Vec<&'a [u8]>,
    pub weights: Vec<f64>,
}

impl<'a> Sample<'a> {
    pub fn unweighted(sequences: Vec<&'a [u8]>) -> Self {
        Self { weights: vec![1.0; sequences.len()], sequences }
    }

    fn weighted(sequences: &[&'a [u8]], paths: &[Vec<Slot>], size: (usize, usize)) -> Self {
        let mut weights = weights::position_based(sequences.len(), size, |row, show| {
            let matched = sequences[row]
                .iter()
                .zip(&paths[row])
                .filter(|&(&code, slot)| slot.is_match() && usize::from(code) < size.1);
            matched.for_each(|(&code, slot)| show(slot.node() - 1, code.into()));
        });
        let p = knob("WPOW", 1.5);
        weights.iter_mut().for_each(|w| *w = w.powf(p));
        Self { sequences: sequences.to_vec(), weights }
    }
}

/// A profile with its own probabilities of entering and leaving at each node. Most sequences span the
/// family, which a local model would not use, and a few are fragments, which a whole one would distort.
#[derive(Clone)]
pub struct Model<'a> {
    pub alphabet: &'a Alphabet,
    profile: Profile,
    entry: Vec<f64>,
    exit: Vec<f64>,
}

pub fn flanks() -> Flanks {
    Flanks { stay: knob("STAY", 0.8), again: 0.0 }
}

impl<'a> Model<'a> {
    /// The posterior mean, had the counts come from `effective` sequences.
    pub fn estimate(expected: &Expected<'a>, effective: f64) -> Self {
        let Expected { counts, entered, left, .. } = expected;
        let (uniform, decay, strength) = (knob("UNI", 0.03), knob("DECAY", 0.7), knob("ENDS", 0.8));
        // `seen` starts at the end of the model in question.
        let smoothed = |seen: &mut dyn Iterator<Item = &f64>| {
            let prior = |inwards: i32| {
                uniform / counts.nodes() as f64
                    + (1.0 - uniform) * (1.0 - decay) * decay.powi(inwards.min(200))
            };
            (0..)
                .zip(seen)
                .map(|(inwards, seen)| strength * seen / counts.weight + (1.0 - strength) * prior(inwards))
                .collect::<Vec<_>>()
        };
        let (entry, mut exit) = (smoothed(&mut entered.iter()), smoothed(&mut left.iter().rev()));
        exit.reverse();
        let mut profile =
            counts.estimate(effective.min(counts.weight), (effective * knob("GAP", 1.0)).min(counts.weight));
        let (open, p) = (knob("OPEN", 1.0), knob("TPOW", 1.0));
        for t in &mut profile.transitions {
            t.mi *= open;
            t.md *= open;
            *t = t.to_array().map(|x| x.powf(p)).into();
        }
        Self { alphabet: counts.alphabet, profile, entry, exit }
    }

    pub fn nodes(&self) -> usize {
        self.profile.len()
    }

    pub fn scorer(&self) -> Scorer {
        let ln = |weights: &[f64]| weights.iter().map(|weight| weight.ln()).collect();
        let mix = knob("BG", 0.5);
        let own = self.profile.mean_emissions();
        let (pol, shift) = (knob("POL", 1.0), knob("SHIFT", 0.1).exp());
        let bg: Vec<f64> = (0..own.len())
            .map(|a| {
                let f = self.profile.background()[a];
                ((1.0 - mix) * f + mix * own[a]) * (Prior::of(self.alphabet).inserts[a] / f).powf(pol) / shift
            })
            .collect();
        Scorer::with_ends(&self.profile, &Ends { ln_entry: ln(&self.entry), ln_exit: ln(&self.exit) }, &bg)
    }

    pub fn paths(&self, sequences: &[&[u8]]) -> Vec<Path> {
        let (scorer, mut paths, flanks) = (self.scorer(), Vec::with_capacity(sequences.len()), flanks());
        let align = |work: &mut Workspace, run: Range<usize>| {
            let path = |codes: &&[u8]| {
                scorer
                    .accurate_path(codes, flanks, false, work)
                    .map_or_else(|| Path::unaligned(codes.len()), |found| found.1)
            };
            sequences[run].iter().map(path).collect()
        };
        in_runs(sequences, self.nodes(), align, |found: Vec<Path>| paths.extend(found));
        paths
    }

    /// Aligns, weights, mends the length and runs Baum-Welch. Returns the last counts too.
    pub fn round(mut self, sequences: &[&[u8]], round: usize, rounds: usize) -> (Self, Expected<'a>) {
        let progress = (round + 1) as f64 / rounds as f64;
        let effective = knob("E0", 2.0) * (knob("E1", 20.0) / knob("E0", 2.0)).powf(progress);
        let mut sample = Sample::unweighted(sequences.to_vec());
        if round > 0 {
            let mut paths: Vec<_> = self.paths(sequences).into_iter().map(|path| path.slots).collect();
            sample = Sample::weighted(sequences, &paths, (self.nodes(), self.alphabet.len()));
            let nodes = surgery::operate(&mut paths, &sample.weights, self.nodes());
            self = Self::estimate(&Expected::along(self.alphabet, &sample, &paths, nodes), effective);
        }
        let (start, last) =
            (self.parameters().map(|p| *p).collect(), Expected::new(self.alphabet, self.nodes()));
        let mut problem = BaumWelch { model: self, sample, effective, last };
        let options = em::Options { passes: knob("PASS", 3.0) as usize, tolerance: 0.01, accelerate: false };
        let Ok(_) = em::fit(&mut problem, start, &options);
        (problem.model, problem.last)
    }

    fn parameters(&mut self) -> impl Iterator<Item = &mut f64> {
        let transitions = self
            .profile
            .transitions
            .iter_mut()
            .flat_map(|t| [&mut t.mm, &mut t.mi, &mut t.md, &mut t.im, &mut t.ii, &mut t.dm, &mut t.dd]);
        self.profile.matches.iter_mut().chain(transitions).chain(&mut self.entry).chain(&mut self.exit)
    }
}

struct BaumWelch<'a, 'b> {
    model: Model<'a>,
    sample: Sample<'b>,
    effective: f64,
    last: Expected<'a>,
}

impl em::Problem for BaumWelch<'_, '_> {
    type Error = Infallible;

    fn step(&mut self, parameters: &[f64]) -> Result<em::Step, Infallible> {
        self.model.parameters().zip(parameters).for_each(|(own, given)| *own = *given);
        self.last = Expected::under(self.model.alphabet, &self.sample, &self.model.scorer(), flanks());
        self.model = Model::estimate(&self.last, self.effective);
        Ok(em::Step {
            objective: self.last.mean_ln_odds,
            next: self.model.parameters().map(|p| *p).collect(),
        })
    }

    /// A round is too short for extrapolation.
    fn project(&self, _: &mut [f64]) {}
}
