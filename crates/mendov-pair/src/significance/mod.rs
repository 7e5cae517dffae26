//! What a score means: log-odds in bits, and how often chance would do as well.
//!
//! The chance of a local score comes from a [`Tail`], corrected for the pair's letters and lengths. If
//! that makes a pair with a short sequence notable, it is kept between the bounds of `short`. If no
//! close bounds exist and the pair is unlike those that the tail was fitted to, a few shuffles may raise
//! it. Where gaps are so cheap that λ falls below 65% of the ungapped one, there is no tail, and every
//! pair is shuffled.

mod composition;
mod short;
mod shuffles;
mod tail;
mod ungapped;

use std::f64::consts::LN_2;

use composition::{Composition, Odds};
use mendov_io::Result;
use rayon::prelude::*;
pub use tail::Tail;
pub use ungapped::Ungapped;

use crate::{Aligner, Mode};

/// Where E-values come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EValues {
    /// For local alignments the fitted [`Tail`], or shuffles if there is none or it does not suit
    /// the pair's letters; for others, nowhere.
    #[default]
    Auto,
    /// From shuffles of each target, in any mode.
    Shuffles,
    /// Nowhere.
    None,
}

#[derive(Clone, Debug)]
enum Method {
    /// For long sequences and for short ones.
    Tails([Tail; 2], Odds),
    Shuffles {
        most_cells: f64,
    },
    None,
}

/// Judges the scores of an aligner against those of the same sequences shuffled.
#[derive(Clone, Debug)]
pub struct Judge<'a> {
    aligner: &'a Aligner,
    method: Method,
    /// NaN if the matrix has none.
    lambda: f64,
    seed: u64,
}

/// A target, ready to be judged.
pub(crate) struct Subject<'a> {
    codes: &'a [u8],
    composition: Option<Composition>,
}

/// A query, ready to be judged against any target.
pub(crate) struct Trial<'a> {
    judge: &'a Judge<'a>,
    codes: &'a [u8],
    /// For a tail: its letters and their odds.
    odds: Option<(Composition, Odds)>,
}

impl<'a> Judge<'a> {
    /// [`EValues::Auto`] does not shuffle pairs whose lengths multiply to more than this.
    pub const MOST_CELLS: f64 = 1e8;

    /// Fits the tail if that is needed. Only shuffles depend on the `seed`.
    pub fn new(aligner: &'a Aligner, e_values: EValues, seed: u64) -> Self {
        let lambda = Ungapped::lambda_of(aligner.matrix()).unwrap_or(f64::NAN);
        let method = match e_values {
            EValues::Shuffles => Method::Shuffles { most_cells: f64::INFINITY },
            EValues::Auto if aligner.mode == Mode::Local => Tail::both(aligner)
                .map_or(Method::Shuffles { most_cells: Self::MOST_CELLS }, |tails| {
                    Method::Tails(tails, Odds::new(aligner.matrix(), lambda))
                }),
            _ => Method::None,
        };
        Self { aligner, method, lambda, seed }
    }

    /// Whose scores it judges.
    pub fn aligner(&self) -> &'a Aligner {
        self.aligner
    }

    /// The fitted tail, if E-values come from one.
    pub fn tail(&self) -> Option<Tail> {
        if let Method::Tails([tail, _], _) = self.method { Some(tail) } else { None }
    }

    /// Whether all E-values come from shuffles.
    pub fn shuffles(&self) -> bool {
        matches!(self.method, Method::Shuffles { .. })
    }

    /// A score as log-odds in bits, by the matrix's ungapped λ; NaN if it has none.
    pub fn bits(&self, score: f64) -> f64 {
        score * self.lambda * std::f64::consts::LOG2_E
    }

    /// The logarithm of how many of `comparisons` shuffled pairs would score as well; NaN if not known.
    pub fn ln_e_value(&self, query: &[u8], target: &[u8], score: f64, comparisons: f64) -> Result<f64> {
        self.aligner.check(&[query], &[target])?;
        Ok(self.trial(query).ln_e_value(&self.subject(target), score, comparisons))
    }

    /// The same for one comparison, as a function of two indices into `sequences` and a score. Each
    /// sequence is prepared only once.
    pub fn among<'b>(
        &'b self,
        sequences: &[&'b [u8]],
    ) -> Result<impl Fn(usize, usize, f64) -> f64 + use<'a, 'b>> {
        self.aligner.check(sequences, sequences)?;
        let (trials, subjects): (Vec<_>, Vec<_>) =
            sequences.iter().map(|codes| (self.trial(codes), self.subject(codes))).unzip();
        Ok(move |query: usize, target: usize, score| trials[query].ln_e_value(&subjects[target], score, 1.0))
    }

    fn subject<'b>(&self, codes: &'b [u8]) -> Subject<'b> {
        Subject {
            codes,
            composition: self.tail().map(|_| Composition::of(codes, self.aligner.matrix().alphabet().len())),
        }
    }

    pub(crate) fn subjects<'b>(&self, targets: &[&'b [u8]]) -> Vec<Subject<'b>> {
        targets.par_iter().map(|codes| self.subject(codes)).collect()
    }

    pub(crate) fn trial<'b>(&'b self, codes: &'b [u8]) -> Trial<'b> {
        let odds = match (&self.method, self.subject(codes).composition) {
            (Method::Tails(_, odds), Some(composition)) => {
                let odds = odds.of_query(&composition);
                Some((composition, odds))
            }
            _ => None,
        };
        Trial { judge: self, codes, odds }
    }
}

/// By the tail for long sequences, that for short ones, or between 35 and 70 letters by both.
fn ln_expected([long, short]: &[Tail; 2], score: f64, lengths: [f64; 2], ln_ratio: f64) -> f64 {
    let share = (lengths[0].min(lengths[1]) / 35.0 - 1.0).clamp(0.0, 1.0);
    let parts = [(long, share), (short, 1.0 - share)].into_iter().filter(|part| part.1 > 0.0);
    parts.map(|(tail, share)| share * tail.ln_expected(score, lengths, ln_ratio)).sum()
}

/// From the logarithm of the expected number of alignments to that of the chance of any.
fn ln_at_least_one(ln_expected: f64) -> f64 {
    if ln_expected < -30.0 { ln_expected } else { (-(-ln_expected.exp()).exp_m1()).ln() }
}

/// Whether the tail calls a pair notable that is unlike those it was fitted to: both are tiny, or so
/// rich in the same letters that gaps pay and chance alignments grow with length.
fn is_doubtful(ln_p: f64, [m, n]: [f64; 2], ln_ratio: f64, comparisons: f64) -> bool {
    // While λ keeps 60% of its size, chance gains well under a quarter of a nat for each letter.
    let is_beyond_chance = ln_ratio > 0.6_f64.ln() && ln_p < -20.0 - 0.25 * m.min(n);
    (ln_ratio < 0.8_f64.ln() || m.max(n) < 16.0)
        && !is_beyond_chance
        && ln_p < (10.0 / comparisons).min(0.05).ln()
}

impl Trial<'_> {
    pub fn ln_e_value(&self, target: &Subject<'_>, score: f64, comparisons: f64) -> f64 {
        let (Judge { aligner, method, seed, .. }, cells) =
            (self.judge, self.codes.len() as f64 * target.codes.len() as f64);
        let ln_p = match (method, &self.odds, &target.composition) {
            (Method::Tails(tails, _), Some((own, odds)), Some(other)) => {
                if score <= 0.0 || own.length * other.length == 0.0 {
                    return comparisons.ln();
                }
                let (lengths, ln_ratio) = ([own.length, other.length], odds.ln_ratio(other));
                let mut ln_p = ln_at_least_one(ln_expected(tails, score, lengths, ln_ratio));
                let (scoring, shorter, longer) = if self.codes.len() <= target.codes.len() {
                    (&aligner.scoring, self.codes, other)
                } else {
                    (&aligner.transposed, target.codes, own)
                };
                let bounds = (shorter.len() < short::SHORT && ln_p < (100.0 / comparisons).min(0.05).ln())
                    .then(|| short::ln_bounds(scoring, shorter, longer, score));
                let [low, high] =
                    bounds.flatten().map_or([f64::NEG_INFINITY, 0.0], |all| all.map(ln_at_least_one));
                ln_p = ln_p.max(low).min(high);
                if high - low > LN_2 && is_doubtful(ln_p, lengths, ln_ratio, comparisons) {
                    let pair = [self.codes, target.codes];
                    ln_p = ln_p.max(shuffles::rough_ln_p_value(aligner, pair, score, comparisons, *seed));
                }
                ln_p
            }
            (&Method::Shuffles { most_cells }, ..) if cells <= most_cells => {
                shuffles::ln_p_value(aligner, [self.codes, target.codes], score, comparisons, *seed)
            }
            _ => f64::NAN,
        };
        ln_p + comparisons.ln()
    }
}
