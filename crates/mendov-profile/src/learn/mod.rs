//! Learning a profile from unaligned sequences.
//!
//! Plain Baum-Welch sharpens the profile around its first guesses and stays there. So the counts stand
//! for only a few sequences at first and for more round by round, which anneals; several sequences are
//! tried as the start; and between rounds sequences are weighted afresh, and nodes added and removed.

mod expected;
mod model;
mod surgery;

use std::collections::HashMap;
use std::ops::Range;

use mendov_io::{Error, Result};
use mendov_prob::random::stream;
use mendov_seq::Alphabet;
use rand::seq::SliceRandom;

pub use self::expected::Expected;
use self::model::Model;
pub use self::model::Sample;
use crate::multiple::Insertion;
use crate::{Builder, MultipleAlignment, Profile, Slot};

/// The most sequences to learn from, and to compare starts on. Long ones count for more.
const MOST_SEQUENCES: usize = 2000;
const MOST_SCOUTED: usize = 250;
const MOST_CELLS_A_PASS: usize = 200_000_000;

/// The share of the sequences that are shorter than each start.
const STARTS: [f64; 5] = [0.6, 0.85, 0.4, 0.7, 0.5];

/// Where most sequences are fragments, only the longest spans the family, so it is a start too if it is
/// this much longer than the first. But a long model has room to keep subfamilies apart, which is
/// likelier and wrong; so it must beat the others by this share of their log-odds.
const MUCH_LONGER: f64 = 1.5;
const MUCH_LIKELIER: f64 = 0.3;

/// Insertions this long are aligned with each other by a profile of their own, and its insertions in
/// turn, down to this depth.
const LEAST_ALIGNED: usize = 5;
const MOST_ALIGNED: usize = 3000;
const DEPTH: usize = 3;

/// The choices in learning a profile.
///
/// ```
/// use mendov_seq::{Alphabet, Record};
///
/// let protein = Alphabet::protein();
/// let codes = ["CPECGKSFSQKSNLIRHQRTH", "CDVCGKAFSRSSHLTRHMRIH", "MSCEECGKTFSQSSNLTRHKRVH"]
///     .map(|text| Record::new("", text).codes(&protein));
/// let sequences = codes.each_ref().map(|codes| &codes[..]);
/// let alignment = mendov_profile::Learner::default().learn(&protein, &sequences)?.align(&sequences);
/// assert_eq!(alignment.columns(0).next(), alignment.columns(2).nth(2));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Learner {
    /// How many sequences to try as the start. Long, similar DNA sequences need only one.
    pub restarts: usize,
    /// How many rounds of Baum-Welch, with surgery between.
    pub rounds: usize,
    /// For the choice of starts, and of sequences where there are thousands.
    pub seed: u64,
}

impl Default for Learner {
    fn default() -> Self {
        Self { restarts: 3, rounds: 6, seed: 1 }
    }
}

/// The outcome of learning.
pub struct Learned<'a> {
    learner: Learner,
    model: Model<'a>,
    expected: Expected<'a>,
    /// The sequences that were learned from, numbered.
    taught: HashMap<Vec<u8>, usize>,
    sequences: usize,
}

impl Learner {
    /// Learns from the codes of DNA or protein sequences, on threads.
    pub fn learn<'a>(&self, alphabet: &'a Alphabet, sequences: &[&[u8]]) -> Result<Learned<'a>> {
        let chosen = self.choose(sequences)?;
        let (rounds, scouted) = (self.rounds.max(1), &chosen[..chosen.len().min(MOST_SCOUTED)]);
        let mut by_length = scouted.to_vec();
        by_length.sort_by_key(|codes| codes.len());
        let usual = |restart: usize| {
            let rank =
                (STARTS[restart % STARTS.len()] * by_length.len() as f64) as usize + restart / STARTS.len();
            by_length[rank % by_length.len()]
        };
        let start = |codes: &[u8]| {
            let (sample, path) =
                (Sample::unweighted(vec![codes]), (1..=codes.len()).map(Slot::matched).collect());
            let expected = Expected::along(alphabet, &sample, &[path], codes.len());
            (Model::of_start(&expected), expected)
        };
        let first = start(usual(0));
        // Other starts would find the same anchors, and so much the same alignment.
        let starts = if first.0.anchors_all(scouted) { 1 } else { self.restarts };
        let run = |first: (Model<'a>, Expected<'a>), sample: &[&[u8]], part: Range<usize>| {
            part.fold(first, |(model, _), round| model.round(sample, round, rounds))
        };
        let (model, expected) = if chosen.len() == 1 {
            first
        } else {
            // Each start has the first half of the rounds, on a part of the sequences.
            let scout = |first| run(first, scouted, 0..rounds.div_ceil(2));
            let restarts = (1..starts.min(scouted.len())).map(|restart| (usual(restart), 0.0));
            let longest = (chosen[0].len() as f64 > MUCH_LONGER * usual(0).len() as f64)
                .then_some((chosen[0], MUCH_LIKELIER));
            let mut best = scout(first);
            for (codes, margin) in restarts.chain(longest.filter(|_| self.restarts > 1)) {
                let (tried, to_beat) = (scout(start(codes)), best.1.mean_ln_odds);
                if tried.1.mean_ln_odds > to_beat + margin * to_beat.abs() {
                    best = tried;
                }
            }
            run(best, &chosen, rounds.div_ceil(2)..rounds)
        };
        let taught = chosen.into_iter().map(Into::into).zip(0..).collect();
        Ok(Learned { learner: *self, model, expected, taught, sequences: sequences.len() })
    }

    /// Distinct sequences, without any that dwarf the rest: the longest, then the others in random
    /// order. Their order in the input does not matter.
    fn choose<'a>(&self, sequences: &[&'a [u8]]) -> Result<Vec<&'a [u8]>> {
        let mut chosen: Vec<&[u8]> = sequences.iter().copied().filter(|codes| !codes.is_empty()).collect();
        chosen.sort_unstable_by_key(|&codes| (codes.len(), codes));
        chosen.dedup();
        let usual = chosen
            .get(chosen.len().saturating_sub(1) / 2)
            .ok_or_else(|| Error::new("every sequence is empty"))?
            .len();
        crate::build::check_nodes(usual)?;
        chosen.retain(|codes| codes.len() <= (5 * usual).clamp(10_000, Profile::MOST_NODES));
        chosen.reverse();
        chosen[1..].shuffle(&mut stream(self.seed, 0));
        chosen.truncate((MOST_CELLS_A_PASS / usual.pow(2)).clamp(50, MOST_SEQUENCES));
        Ok(chosen)
    }
}

impl Learned<'_> {
    /// The number of match states.
    pub fn nodes(&self) -> usize {
        self.model.nodes()
    }

    /// The calibrated profile for the last expected counts. Of the builder only the effective number and
    /// the seed matter.
    pub fn profile(&self, name: &str, builder: &Builder) -> Profile {
        builder.finish(name, &self.expected.with_open_ends(), self.sequences)
    }

    /// Aligns any number of sequences, each on its own. Long insertions at one place are then aligned with
    /// each other in the same way, so that what only a subfamily has is aligned too.
    pub fn align(&self, sequences: &[&[u8]]) -> MultipleAlignment {
        self.align_to_depth(sequences, DEPTH, true)
    }

    /// The same columns in less time, with a confidence of NaN.
    pub fn align_without_confidence(&self, sequences: &[&[u8]]) -> MultipleAlignment {
        self.align_to_depth(sequences, DEPTH, false)
    }

    fn align_to_depth(&self, sequences: &[&[u8]], depth: usize, with_confidence: bool) -> MultipleAlignment {
        let inner = |insertions: &mut [Insertion]| {
            let is_aligned =
                |insertion: &Insertion| (LEAST_ALIGNED..=MOST_ALIGNED).contains(&insertion.letters.len());
            insertions.sort_by_key(|insertion| !is_aligned(insertion));
            let aligned = insertions.iter().take_while(|insertion| is_aligned(insertion));
            let pieces: Vec<&[u8]> =
                aligned.map(|insertion| &sequences[insertion.row][insertion.letters.clone()]).collect();
            if depth == 0 || pieces.len() < 2 {
                return None;
            }
            let learner = Learner { restarts: 1, rounds: self.learner.rounds.min(3), ..self.learner };
            Some(learner.learn(self.model.alphabet, &pieces).ok()?.align_to_depth(
                &pieces,
                depth - 1,
                with_confidence,
            ))
        };
        let (mut paths, mut rows) = (self.model.paths(sequences), vec![Vec::new(); self.taught.len()]);
        for (row, codes) in sequences.iter().enumerate() {
            self.taught.get(*codes).into_iter().for_each(|&number| rows[number].push(row));
        }
        rows.retain(|copies| !copies.is_empty());
        if !with_confidence {
            paths.iter_mut().for_each(|path| path.confidence.fill(f32::NAN));
        } else if rows.len() > 1 {
            self.model.cross_validate(sequences, &mut paths, &rows);
        }
        MultipleAlignment::with_insertions(paths, self.nodes(), inner).without_empty_columns()
    }
}
