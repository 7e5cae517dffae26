//! The profile while it is learned, and one round of learning.

use std::convert::Infallible;

use mendov_prob::em;
use mendov_seq::Alphabet;

use super::expected::Expected;
use super::surgery;
use crate::anchors::WordIndex;
use crate::kernel::forward::Flanks;
use crate::prior::Prior;
use crate::scorer::Ends;
use crate::{Method, Path, Profile, Scorer, Slot, Workspace, weights};

/// The number of sequences that the counts stand for rises from the first to the second.
const EFFECTIVE: [f64; 2] = [2.0, 20.0];

/// A start counts as half a sequence, so that its remote kin can align to it.
const FIRST_EFFECTIVE: f64 = 0.5;

/// Its gaps close this much less often than the prior says, so that a missing exon is found as one gap.
const FIRST_CLOSING: f64 = 0.2;

const PASSES_A_ROUND: usize = 3;

/// Position-based weights still favour a large subfamily; this power of them favours it less.
const WEIGHT_POWER: f64 = 1.5;

/// Sequences are expected to reach a few letters beyond the model.
const FLANKS: Flanks = Flanks { stay: 0.8, again: 0.0 };

/// The prior's share in the probabilities of entering and leaving. It falls by a factor with each node
/// inwards, but for a part that is spread over all nodes.
const ENDS_PRIOR: f64 = 0.2;
const ENDS_FALL: f64 = 0.7;
const ENDS_SPREAD: f64 = 0.03;

/// Nats added to each match, so that sequences are aligned to their ends where the evidence is weak.
const MATCH_BONUS: f64 = 0.1;

/// The parts into which sequences are cut to judge their confidence.
const FOLDS: usize = 4;

/// Sequences with their weights.
pub struct Sample<'a> {
    pub sequences: Vec<&'a [u8]>,
    pub weights: Vec<f64>,
}

impl<'a> Sample<'a> {
    pub fn unweighted(sequences: Vec<&'a [u8]>) -> Self {
        Self { weights: vec![1.0; sequences.len()], sequences }
    }

    /// Only the well-used nodes count. A sequence would take nearly all of the weight for nodes that it
    /// has to itself, and so keep them.
    fn weighted(sequences: &[&'a [u8]], paths: &[Vec<Slot>], (nodes, letters): (usize, usize)) -> Self {
        let mut uses = vec![0; nodes + 1];
        paths.iter().flatten().filter(|slot| slot.is_match()).for_each(|slot| uses[slot.node()] += 1);
        let enough = uses.iter().max().map_or(0, |most: &usize| most.div_ceil(3));
        let mut weights = weights::position_based(sequences.len(), (nodes, letters), |row, show| {
            for (&code, slot) in sequences[row].iter().zip(&paths[row]) {
                if slot.is_match() && uses[slot.node()] >= enough && usize::from(code) < letters {
                    show(slot.node() - 1, code.into());
                }
            }
        });
        weights.iter_mut().for_each(|weight| *weight = weight.powf(WEIGHT_POWER));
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

impl<'a> Model<'a> {
    /// The posterior mean, had the counts come from `effective` sequences.
    pub fn estimate(expected: &Expected<'a>, effective: f64) -> Self {
        let Expected { counts, entered, left, .. } = expected;
        // `seen` starts at the end of the model in question.
        let smoothed = |seen: &mut dyn Iterator<Item = &f64>| {
            let near_end = |inwards: i32| (1.0 - ENDS_FALL) * ENDS_FALL.powi(inwards.min(200));
            let prior =
                |inwards| ENDS_SPREAD / counts.nodes() as f64 + (1.0 - ENDS_SPREAD) * near_end(inwards);
            let mixed =
                |(inwards, seen)| (1.0 - ENDS_PRIOR) * seen / counts.weight + ENDS_PRIOR * prior(inwards);
            (0..).zip(seen).map(mixed).collect::<Vec<f64>>()
        };
        let (entry, mut exit) = (smoothed(&mut entered.iter()), smoothed(&mut left.iter().rev()));
        exit.reverse();
        Self {
            alphabet: counts.alphabet,
            profile: counts.estimate(effective.min(counts.weight)),
            entry,
            exit,
        }
    }

    /// The model of a single sequence.
    pub fn of_start(expected: &Expected<'a>) -> Self {
        let mut model = Self::estimate(expected, FIRST_EFFECTIVE);
        for t in &mut model.profile.transitions {
            (t.im, t.dm) = (t.im * FIRST_CLOSING, t.dm * FIRST_CLOSING);
            (t.ii, t.dd) = (1.0 - t.im, 1.0 - t.dm);
        }
        model
    }

    pub fn nodes(&self) -> usize {
        self.profile.len()
    }

    /// Unmatched letters are taken to be halfway between the background and the family's composition,
    /// and as much more polar as insertions are.
    fn scorer(&self) -> Scorer {
        let ln = |weights: &[f64]| weights.iter().map(|weight| weight.ln()).collect();
        let letters = self
            .profile
            .background()
            .iter()
            .zip(self.profile.mean_emissions())
            .zip(Prior::of(self.alphabet).inserts);
        let unmatched: Vec<f64> = letters
            .map(|((&usual, own), inserted)| usual.midpoint(own) * inserted / usual / MATCH_BONUS.exp())
            .collect();
        let ends = Ends { ln_entry: ln(&self.entry), ln_exit: ln(&self.exit) };
        let mut scorer = Scorer::with_ends(&self.profile, &ends, &unmatched);
        scorer.flanks = Some(FLANKS);
        scorer.words = WordIndex::of(&self.profile);
        scorer
    }

    /// Whether every sequence has anchors.
    pub fn anchors_all(&self, sequences: &[&[u8]]) -> bool {
        WordIndex::of(&self.profile)
            .is_some_and(|words| sequences.iter().all(|codes| !words.anchors(codes).is_empty()))
    }

    pub fn paths(&self, sequences: &[&[u8]]) -> Vec<Path> {
        self.scorer().align_all(sequences, Method::Accuracy)
    }

    /// A sequence fits a model that it helped to make, however unrelated it is to the rest. So the
    /// `rows` that were learned from get their confidence from models made of the others' paths.
    pub fn cross_validate(&self, sequences: &[&[u8]], paths: &mut [Path], rows: &[Vec<usize>]) {
        let (own, slots): (Vec<&[u8]>, Vec<Vec<Slot>>) =
            rows.iter().map(|copies| (sequences[copies[0]], paths[copies[0]].slots.clone())).unzip();
        let (all, mut work) =
            (Sample::weighted(&own, &slots, (self.nodes(), self.alphabet.len())), Workspace::default());
        for fold in 0..FOLDS.min(rows.len()) {
            let weights = (0..)
                .zip(&all.weights)
                .map(|(rank, &weight)| if rank % FOLDS == fold { 0.0 } else { weight + 1e-9 });
            let others = Sample { sequences: own.clone(), weights: weights.collect() };
            let scorer =
                Self::estimate(&Expected::along(self.alphabet, &others, &slots, self.nodes()), EFFECTIVE[1])
                    .scorer();
            for copies in rows.iter().skip(fold).step_by(FOLDS) {
                scorer.judge(sequences[copies[0]], &mut paths[copies[0]], &mut work);
                copies[1..]
                    .iter()
                    .for_each(|&copy| paths[copy].confidence = paths[copies[0]].confidence.clone());
            }
        }
    }

    /// Aligns, weights, mends the length and runs Baum-Welch. Returns the last counts too.
    pub fn round(mut self, sequences: &[&[u8]], round: usize, rounds: usize) -> (Self, Expected<'a>) {
        let progress = (round + 1) as f64 / rounds as f64;
        let effective = EFFECTIVE[0] * (EFFECTIVE[1] / EFFECTIVE[0]).powf(progress);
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
        let options = em::Options { passes: PASSES_A_ROUND, tolerance: 0.01, accelerate: false };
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
        self.last = Expected::under(self.model.alphabet, &self.sample, &self.model.scorer());
        self.model = Model::estimate(&self.last, self.effective);
        Ok(em::Step {
            objective: self.last.mean_ln_odds,
            next: self.model.parameters().map(|p| *p).collect(),
        })
    }

    /// A round is too short for extrapolation.
    fn project(&self, _: &mut [f64]) {}
}
