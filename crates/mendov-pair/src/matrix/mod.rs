//! Substitution matrices: `s(a, b) = log p(a, b) / (q(a) q(b))`, rounded.

mod blosum;
mod pam;
mod text;

pub use blosum::Substitutions;
use mendov_io::{Error, Input, Result, excerpt, parse_number};
use mendov_seq::{Alphabet, Record};
pub use pam::Mutation;

use crate::scoring::whole_factor;
use crate::{Gaps, Ungapped};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../matrices/", $name, ".txt")))),*] };
}
const BUILT_IN: [(&str, &str); 10] = built_in!("BLOSUM45" "BLOSUM50" "BLOSUM62" "BLOSUM80" "BLOSUM90" "PAM30" "PAM70" "PAM250" "NUC.4.4" "HOXD70");

/// Amino acids per thousand, in the order of their codes (Robinson and Robinson 1991).
const AMINO_ACIDS: [f64; 20] = [
    78.05, 19.25, 53.64, 62.95, 38.56, 73.77, 21.99, 51.42, 57.44, 90.19, 22.43, 44.87, 52.03, 42.64, 51.29,
    71.20, 58.41, 64.41, 13.30, 32.16,
];

/// The scores of pairs of DNA or protein letters, and the letters' frequencies by chance.
///
/// ```
/// let blosum62 = mendov_pair::Matrix::named("BLOSUM62")?;
/// assert_eq!(blosum62.get("W", "w"), Some(11.0));
/// assert!((blosum62.ungapped().unwrap().lambda - 0.3176).abs() < 1e-4);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    name: String,
    alphabet: Alphabet,
    scores: Vec<f64>,
    background: Vec<f64>,
}

/// How log-odds become scores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    /// Scores to a bit: 2 gives half bits.
    pub per_bit: f64,
    /// The decimals kept, up to 3.
    pub digits: u32,
}

impl Default for Rounding {
    fn default() -> Self {
        Self { per_bit: 2.0, digits: 0 }
    }
}

fn usual_background(alphabet: &Alphabet) -> Vec<f64> {
    if alphabet.is_dna() { vec![0.25; 4] } else { AMINO_ACIDS.map(|count| count / 1000.0).into() }
}

impl Matrix {
    /// The largest size of a score or gap cost.
    pub const MOST_SCORE: f64 = 10_000.0;

    /// From `score(a, b)` for the codes of a query's and a target's letter. Where that is None for an
    /// ambiguity code, the code gets the mean score of the letters it stands for.
    pub fn new(name: &str, alphabet: &Alphabet, score: impl Fn(u32, u32) -> Option<f64>) -> Result<Self> {
        if alphabet.name().is_none() || alphabet.len() > AMINO_ACIDS.len() {
            return Err(Error::usage("a matrix needs the alphabet dna or protein"));
        }
        let (codes, background) = (0..alphabet.code_count() as u32, usual_background(alphabet));
        let pairs = || codes.clone().flat_map(|a| codes.clone().map(move |b| (a, b)));
        let given: Vec<f64> = pairs().filter_map(|(a, b)| score(a, b)).collect();
        let factor = whole_factor(given.iter().copied())
            .filter(|_| given.iter().all(|score| score.abs() <= Self::MOST_SCORE))
            .ok_or_else(|| {
                Error::new("scores must lie within ±10000 and have at most three decimals; round them")
            })?;
        let mean = |(a, b): (u32, u32)| {
            let (mut sum, mut weights) = (0.0, 0.0);
            for (x, y) in
                alphabet.members(a).iter().flat_map(|&x| alphabet.members(b).iter().map(move |&y| (x, y)))
            {
                let [own, other] = [x, y].map(|code| alphabet.spelling(code));
                let known = score(x, y)
                    .ok_or_else(|| Error::new(format_args!("{own} has no score against {other}; add it")))?;
                let weight = background[x as usize] * background[y as usize];
                (sum, weights) = (sum + weight * known, weights + weight);
            }
            Ok(((sum / weights * factor * 1e9).round() / 1e9).round() / factor)
        };
        let scores =
            pairs().map(|(a, b)| score(a, b).map_or_else(|| mean((a, b)), Ok)).collect::<Result<_>>()?;
        Ok(Self { name: name.replace(char::is_control, " "), alphabet: alphabet.clone(), scores, background })
    }

    /// The names that [`Matrix::named`] knows, beside `PAM` with any distance.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|known| known.0)
    }

    /// A built-in matrix in any letter case, also by EMBOSS's name. A PAM matrix that is not built
    /// in, such as `PAM120`, is worked out.
    pub fn named(name: &str) -> Result<Self> {
        let upper = name.to_ascii_uppercase();
        let usual = match upper.strip_prefix('E').unwrap_or(&upper) {
            "DNAFULL" | "NUC44" => "NUC.4.4",
            other => other,
        };
        if let Some((name, text)) = BUILT_IN.iter().find(|known| known.0 == usual) {
            return Self::read(Input::from_bytes(name, *text)?);
        }
        match usual.strip_prefix("PAM").and_then(|distance| distance.parse().ok()) {
            Some(distance) => Mutation::dayhoff().matrix(distance, Mutation::usual_rounding(distance)),
            None => Err(Error::usage(format_args!(
                "no matrix is named '{}'; choose from {}, or PAM with any distance",
                excerpt(name.as_bytes()),
                Self::names().collect::<Vec<_>>().join(", ")
            ))),
        }
    }

    /// One score for equal letters and one for unequal ones.
    pub fn simple(alphabet: &Alphabet, equal: f64, unequal: f64) -> Result<Self> {
        let is_letter = |code: u32| (code as usize) < alphabet.len();
        let score = |a, b| (is_letter(a) && is_letter(b)).then_some(if a == b { equal } else { unequal });
        Self::new(&format!("match {equal}, mismatch {unequal}"), alphabet, score)
    }

    /// BLOSUM62 for protein, and +2 and -3 for DNA, as in BLAST.
    pub fn usual(alphabet: &Alphabet) -> Result<Self> {
        if alphabet.is_dna() { Self::simple(alphabet, 2.0, -3.0) } else { Self::named("BLOSUM62") }
    }

    /// From the probabilities of pairs, row by row. Pairs that never occur get the lowest score.
    fn of_pairs(name: &str, alphabet: &Alphabet, pairs: &[f64], rounding: Rounding) -> Result<Self> {
        if !((0.1..=1000.0).contains(&rounding.per_bit) && rounding.digits <= 3) {
            return Err(Error::usage("give from 0.1 to 1000 scores to a bit, and at most three decimals"));
        }
        let (size, unit) = (alphabet.len(), 10_f64.powi(rounding.digits as i32));
        let background: Vec<f64> = pairs.chunks(size).map(|row| row.iter().sum()).collect();
        let odds = |(i, p): (usize, &f64)| p / (background[i / size] * background[i % size]);
        let round = |odds: f64| (odds.log2() * rounding.per_bit * unit).round() / unit + 0.0;
        let scores: Vec<f64> = pairs.iter().enumerate().map(odds).map(round).collect();
        let lowest = scores
            .iter()
            .filter(|score| score.is_finite())
            .fold(0.0, |low, score| f64::min(low, -score.abs()));
        let score = |a: u32, b: u32| {
            let score = (a.max(b) < size as u32).then(|| scores[a as usize * size + b as usize])?;
            Some(if score.is_finite() { score } else { lowest })
        };
        Self::new(name, alphabet, score)?.with_background(background)
    }

    /// With other frequencies of the letters, in the order of their codes. They are scaled to sum to one.
    pub(crate) fn with_background(self, mut background: Vec<f64>) -> Result<Self> {
        let is_valid =
            background.len() == self.alphabet.len() && background.iter().all(|&share| share >= 0.0);
        if !(is_valid && mendov_prob::normalise(&mut background).is_normal()) {
            return Err(Error::new(
                "the background needs a frequency for each letter, none of them negative",
            ));
        }
        Ok(Self { background, ..self })
    }

    /// The same from letters with their frequencies.
    pub fn with_listed_background(self, list: &[(String, f64)]) -> Result<Self> {
        let mut background = vec![f64::NAN; self.alphabet.len()];
        for (letter, share) in list {
            let place = self.alphabet.code(letter).and_then(|code| background.get_mut(code as usize));
            let letter = excerpt(letter.as_bytes());
            *place.ok_or_else(|| {
                Error::new(format_args!("the background has '{letter}', which the matrix lacks"))
            })? = *share;
        }
        self.with_background(background)
    }

    /// Reads a list such as `A=0.3,C=0.2,G=0.2,T=0.3`.
    pub fn parse_background(list: &str) -> Result<Vec<(String, f64)>> {
        let parse = |entry: &str| {
            let found =
                entry.split_once('=').and_then(|(letter, share)| Some((letter.into(), parse_number(share)?)));
            let entry = excerpt(entry.as_bytes());
            found.ok_or_else(|| {
                Error::new(format_args!("the background has '{entry}'; write entries such as A=0.3"))
            })
        };
        list.split([',', ';', ' ', '\t']).filter(|entry| !entry.is_empty()).map(parse).collect()
    }

    /// Its name, or that of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// DNA or protein.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// A row for each code of the query, ambiguity codes included.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The frequency of each letter by chance.
    pub fn background(&self) -> &[f64] {
        &self.background
    }

    /// The score of a query's letter against a target's.
    pub fn get(&self, query: &str, target: &str) -> Option<f64> {
        let (a, b) = (self.alphabet.code(query)?, self.alphabet.code(target)?);
        Some(self.scores[a as usize * self.alphabet.code_count() + b as usize])
    }

    /// What stands between two aligned rows: `|` for an identity, and `+` for any other positive score.
    pub fn midline(&self, query: &str, target: &str) -> String {
        let plain = |letter| self.alphabet.code(letter).filter(|&code| (code as usize) < self.alphabet.len());
        let mark = |(a, b)| match self.get(a, b) {
            _ if plain(a).is_some() && plain(a) == plain(b) => '|',
            Some(score) if score > 0.0 => '+',
            _ => ' ',
        };
        query.matches(|_| true).zip(target.matches(|_| true)).map(mark).collect()
    }

    /// The codes of some letters. Gaps are left out.
    pub fn encode(&self, letters: impl AsRef<[u8]>) -> Result<Vec<u8>> {
        Record::encode(letters.as_ref(), &self.alphabet)
    }

    /// The scores of two letters, without ambiguity codes, each with its probability by chance.
    pub(crate) fn by_chance(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let rows = self.scores.chunks(self.alphabet.code_count()).zip(&self.background);
        rows.flat_map(|(row, p)| row.iter().zip(&self.background).map(move |(&score, q)| (score, p * q)))
    }

    /// The mean score of two letters drawn from the background.
    pub fn expected_score(&self) -> f64 {
        self.by_chance().map(|(score, p)| score * p).sum()
    }

    /// λ, K and the entropy. None unless the expected score is negative and some score positive.
    pub fn ungapped(&self) -> Option<Ungapped> {
        Ungapped::of(self)
    }

    /// Gap costs that suit the scale of the scores. The usual matrices get those of BLAST.
    pub fn usual_gaps(&self) -> Gaps {
        let lambda = Ungapped::lambda_of(self).unwrap_or(0.5);
        let step = whole_factor(self.scores.iter().copied()).map_or(1.0, f64::recip);
        let top = self.by_chance().fold(step, |top, (score, _)| top.max(score));
        // λ nears zero with the expected score, so a cost is held to a few `matches`.
        let cost = |nats: f64, matches: f64| {
            let steps = (nats / lambda / step).round().min((matches * top / step + 1e-6).floor());
            ((steps.max(1.0) * step * 1e3).round() / 1e3).min(Self::MOST_SCORE)
        };
        let (open, extend) = if self.alphabet.is_dna() { (4.4, 1.1) } else { (3.8, 0.36) };
        Gaps { open: cost(open, 5.0), extend: cost(extend, 1.25) }
    }
}
