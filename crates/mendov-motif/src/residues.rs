//! The two alphabets of motifs, and letter frequencies.

use std::ops::Range;

use mendov_io::{Error, Result};
use mendov_prob::normalise;
use mendov_seq::{Alphabet, Record, Strand, Strands};

/// What the letters are. Codes from [`Residues::count`] on are gaps or ambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residues {
    /// A, C, G and T; U is read as T.
    Dna,
    /// The twenty amino acids.
    Protein,
}

impl Residues {
    /// DNA for that alphabet, and protein for any other.
    pub fn of(alphabet: &Alphabet) -> Self {
        if alphabet.is_dna() { Self::Dna } else { Self::Protein }
    }

    /// The letters in the order of their codes.
    pub fn letters(self) -> &'static str {
        match self {
            Self::Dna => "ACGT",
            Self::Protein => "ACDEFGHIKLMNPQRSTVWY",
        }
    }

    /// 4 or 20.
    pub fn count(self) -> usize {
        self.letters().len()
    }

    /// The alphabet that sequence readers take.
    pub fn alphabet(self) -> Alphabet {
        match self {
            Self::Dna => Alphabet::dna(),
            Self::Protein => Alphabet::protein(),
        }
    }

    /// `DNA` or `protein`.
    pub fn name(self) -> &'static str {
        if self == Self::Dna { "DNA" } else { "protein" }
    }

    /// The codes of some letters, without any gaps.
    pub fn encode(self, letters: &str) -> Result<Vec<u8>> {
        Record::encode(letters, &self.alphabet())
    }

    /// The code of an unambiguous letter, in either case.
    pub fn code(self, letter: &str) -> Option<usize> {
        let &[letter] = letter.as_bytes() else { return None };
        let letter = match letter.to_ascii_uppercase() {
            b'U' if self == Self::Dna => b'T',
            other => other,
        };
        self.letters().bytes().position(|known| known == letter)
    }

    /// Equal frequencies.
    pub fn uniform(self) -> Vec<f64> {
        vec![1.0 / self.count() as f64; self.count()]
    }

    /// Checks that there is a positive weight for each letter, and scales them to sum to one.
    pub fn background(self, weights: &[f64]) -> Result<Vec<f64>> {
        let mut frequencies = weights.to_vec();
        normalise(&mut frequencies);
        if weights.len() != self.count() || !weights.iter().chain(&frequencies).all(|&f| f >= 1e-12) {
            return Err(Error::new(format_args!(
                "a {} background needs a frequency above 0 for each of {}",
                self.name(),
                self.letters()
            )));
        }
        Ok(frequencies)
    }

    /// The strands to search. Only DNA has two.
    pub(crate) fn strands(self, both: bool) -> &'static [Strand] {
        if both && self == Self::Dna { Strands::Both } else { Strands::Given }.each()
    }

    /// The longest stretches that hold only letters.
    pub(crate) fn runs(self, codes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (count, mut end) = (self.count() as u8, 0);
        std::iter::from_fn(move || {
            let start = end + codes[end..].iter().position(|&code| code < count)?;
            let is_clean = |piece: &&[u8]| piece.iter().fold(0, |top, &code| code.max(top)) < count;
            end = start + 32 * codes[start..].chunks_exact(32).take_while(is_clean).count();
            end += codes[end..].iter().take_while(|&&code| code < count).count();
            Some(start..end)
        })
    }

    /// The number of unambiguous letters.
    pub(crate) fn known(self, codes: &[u8]) -> usize {
        self.runs(codes).map(|run| run.len()).sum()
    }

    /// The bits that hold a letter in a packed word.
    pub(crate) fn bits(self) -> usize {
        if self == Self::Dna { 2 } else { 5 }
    }
}

/// Averages a DNA matrix, or one row of frequencies, with its reverse complement.
pub(crate) fn symmetrise(cells: &mut [f64]) {
    for (i, j) in (0..cells.len() / 2).zip((0..cells.len()).rev()) {
        let mean = (cells[i] + cells[j]) / 2.0;
        (cells[i], cells[j]) = (mean, mean);
    }
}

/// How often each letter has been seen.
///
/// ```
/// use mendov_motif::{Composition, Residues};
///
/// let composition = Composition::of(Residues::Dna, [&Residues::Dna.encode("AACGTN")?[..]]);
/// assert_eq!(composition.frequencies(), [0.4, 0.2, 0.2, 0.2]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Composition(Vec<u64>);

impl Composition {
    /// Counts some sequences.
    pub fn of<'a>(residues: Residues, sequences: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut composition = Self(vec![0; residues.count()]);
        sequences.into_iter().for_each(|codes| composition.add(codes));
        composition
    }

    /// Counts one more.
    pub fn add(&mut self, codes: &[u8]) {
        // Sums that fit a byte are vectorised.
        for piece in codes.chunks(224) {
            for (letter, count) in (0_u8..).zip(&mut self.0) {
                *count += u64::from(piece.iter().map(|&code| u8::from(code == letter)).sum::<u8>());
            }
        }
    }

    /// The count of each letter.
    pub fn counts(&self) -> &[u64] {
        &self.0
    }

    /// The share of each letter. One that was never seen counts once, so that none has a share of 0.
    pub fn frequencies(&self) -> Vec<f64> {
        let mut frequencies: Vec<f64> = self.0.iter().map(|&count| count.max(1) as f64).collect();
        normalise(&mut frequencies);
        frequencies
    }
}
