//! The match, insert, delete model.

use mendov_seq::Alphabet;

use crate::prior::background;

/// The probabilities of leaving one node's match, insert and delete states.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "each name is the state left and the state entered")]
pub struct Transitions {
    pub mm: f64,
    pub mi: f64,
    pub md: f64,
    pub im: f64,
    pub ii: f64,
    pub dm: f64,
    pub dd: f64,
}

impl Transitions {
    /// In the order of the fields, which is the file's.
    pub fn to_array(self) -> [f64; 7] {
        [self.mm, self.mi, self.md, self.im, self.ii, self.dm, self.dd]
    }
}

impl From<[f64; 7]> for Transitions {
    fn from([mm, mi, md, im, ii, dm, dd]: [f64; 7]) -> Self {
        Self { mm, mi, md, im, ii, dm, dd }
    }
}

/// The tail of a score's distribution on random sequences, in bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tail {
    /// The Gumbel's mode, or where the exponential tail reaches one.
    pub location: f64,
    /// The rate at which the tail falls.
    pub lambda: f64,
}

impl Tail {
    /// The score that a Gumbel variable exceeds with probability `p`.
    pub(crate) fn gumbel_score(self, p: f64) -> f64 {
        self.location - (-(-p).ln_1p()).ln() / self.lambda
    }

    /// The logarithm of the exponential tail's probability at a score.
    pub(crate) fn ln_p(self, bits: f64) -> f64 {
        (self.lambda * (self.location - bits)).min(0.0)
    }
}

/// What turns a profile's scores into probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// Gumbel, for the ungapped filter.
    pub ungapped: Tail,
    /// Gumbel, for the Viterbi filter.
    pub viterbi: Tail,
    /// Exponential, for Forward scores and so for E-values.
    pub forward: Tail,
}

/// What a file notes beside a match state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Marks {
    /// The alignment column it was built from, counted from 1.
    pub column: Option<usize>,
    /// Its consensus letter, and its reference, mask and structure marks.
    pub letters: [Option<u8>; 4],
}

/// A profile hidden Markov model of DNA or protein.
///
/// ```text
///          I0        I1        I2
///         ↗  ↘      ↗  ↘      ↗  ↘
///   begin ───→ M1 ─────→ M2 ─────→ end
///         ↘       ⤨           ↗
///              D1 ─────→ D2
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// One word.
    pub name: String,
    /// Such as `PF00041.13`.
    pub accession: Option<String>,
    /// One line.
    pub description: Option<String>,
    /// A curator's score thresholds in bits, for a sequence and for a domain.
    pub gathering: Option<[f64; 2]>,
    /// None for a profile that cannot give E-values.
    pub calibration: Option<Calibration>,
    /// The mean of the emissions, for the composition filter.
    pub composition: Option<Vec<f64>>,
    /// The file's other header lines, as tag and text.
    pub notes: Vec<(String, String)>,
    pub(crate) alphabet: Alphabet,
    /// A row of letter probabilities for each of the nodes 1 to M.
    pub(crate) matches: Vec<f64>,
    /// The same for the nodes 0 to M.
    pub(crate) inserts: Vec<f64>,
    pub(crate) transitions: Vec<Transitions>,
    pub(crate) marks: Vec<Marks>,
}

impl Profile {
    /// The most match states.
    pub const MOST_NODES: usize = 100_000;

    /// DNA or protein.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The number of match states, M.
    #[expect(clippy::len_without_is_empty, reason = "a profile has at least one")]
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// The letter probabilities of a match state, from 1 to M.
    pub fn emissions(&self, node: usize) -> &[f64] {
        &self.matches[(node - 1) * self.alphabet.len()..][..self.alphabet.len()]
    }

    /// The transitions of the nodes 0 to M. The begin state stands for node 0's match.
    pub fn transitions(&self) -> &[Transitions] {
        &self.transitions
    }

    /// The letter probabilities that scores are relative to.
    pub fn background(&self) -> &'static [f64] {
        background(&self.alphabet)
    }

    /// The likeliest letter of each match state, in upper case where it is conserved.
    pub fn consensus(&self) -> String {
        let letter = |row: &[f64]| {
            let best = (0..row.len()).fold(0, |best, code| if row[code] > row[best] { code } else { best });
            char::from(Self::in_case(&self.alphabet, self.alphabet.symbols()[best].as_bytes()[0], row[best]))
        };
        self.matches.chunks(self.alphabet.len()).map(letter).collect()
    }

    /// A consensus letter of this probability, in lower case unless it is conserved.
    pub(crate) fn in_case(alphabet: &Alphabet, letter: u8, probability: f64) -> u8 {
        let conserved = if alphabet.is_dna() { 0.9 } else { 0.5 };
        if probability >= conserved { letter } else { letter.to_ascii_lowercase() }
    }

    /// Whether this is its name or its accession, with or without the version.
    pub fn is_called(&self, name: &str) -> bool {
        let accession = self.accession.as_deref().unwrap_or(&self.name);
        let unversioned = accession.split('.').next().unwrap_or(accession);
        [&*self.name, accession, unversioned].contains(&name)
    }

    /// The text of a header line that has no field of its own.
    pub(crate) fn note(&self, tag: &str) -> Option<&str> {
        self.notes.iter().find(|note| note.0 == tag).map(|note| note.1.as_str())
    }

    /// The relative entropy of a match state to the background, averaged over the nodes.
    pub(crate) fn mean_relative_entropy_bits(&self) -> f64 {
        let terms = self.matches.iter().zip(self.background().iter().cycle());
        terms.filter(|(p, _)| **p > 0.0).map(|(p, f)| p * (p / f).log2()).sum::<f64>() / self.len() as f64
    }

    /// For the nodes 1 to M, the probability that a path through the whole model uses the match.
    pub fn occupancy(&self) -> Vec<f64> {
        let step = |used: &mut f64, t: &Transitions| {
            *used = *used * (t.mm + t.mi) + (1.0 - *used) * t.dm;
            Some(*used)
        };
        self.transitions[..self.len()].iter().scan(1.0, step).collect()
    }

    /// A length that under one in ten million sequences from the whole model exceed, by Chernoff's
    /// bound. Letters inserted before the first node and after the last do not count.
    pub(crate) fn max_hit_length(&self) -> usize {
        let bound = |step: i32| {
            // The expectation of z to the power of the letters so far, in the match and in the delete.
            let z = 1.0 + 0.7_f64.powi(step);
            let (mut m, mut d, mut ln_scale) = (z, 0.0, 0.0);
            for t in &self.transitions[1..self.len()] {
                let inserting =
                    if t.ii * z < 1.0 { t.mi * z * t.im / (1.0 - t.ii * z) } else { f64::INFINITY };
                (m, d) = (z * (m * (t.mm + inserting) + d * t.dm), m * t.md + d * t.dd);
                (m, d, ln_scale) = (m / (m + d), d / (m + d), ln_scale + (m + d).ln());
            }
            (ln_scale + (m + d).ln() - 1e-7_f64.ln()) / z.ln()
        };
        (0..30).map(bound).fold(1e6, f64::min).ceil().max(self.len() as f64) as usize
    }

    /// The expected letter shares of a sequence from the whole model.
    pub(crate) fn mean_emissions(&self) -> Vec<f64> {
        let (letters, used) = (self.alphabet.len(), self.occupancy());
        let inserted = [1.0].iter().chain(&used).zip(&self.transitions).map(|(used, t)| used * t.mi / t.im);
        let rows = self.matches.chunks(letters).zip(used.iter().copied());
        let mut mean = vec![0.0; letters];
        for (row, weight) in rows.chain(self.inserts.chunks(letters).zip(inserted)) {
            mean.iter_mut().zip(row).for_each(|(sum, p)| *sum += weight * p);
        }
        mendov_prob::normalise(&mut mean);
        mean
    }
}
