//! `pair score`, `pair align` and `pair matrix`.

mod align;
mod hits;
mod matrix;
mod score;

use std::path::Path;

pub use align::Align;
pub use hits::Format;
pub use matrix::{Describe, Origin};
use mendov_io::{Error, Input, Number, Result};
use mendov_pair::{Aligner, Gaps, Judge, Matrix, Mode};
use mendov_seq::{Alphabet, LetterCounts, Record};
pub use score::{Aligned, Score};

use super::counted;

/// The choice of scores. What is left out suits the sequences.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// A file of NCBI's text, or a name that [`Matrix::named`] knows.
    pub matrix: Option<String>,
    /// In place of a matrix, the scores of equal and of unequal letters.
    pub simple: Option<(f64, f64)>,
    /// The letters' frequencies by chance, as in `A=0.3,C=0.2,G=0.2,T=0.3`.
    pub background: Option<String>,
    /// The cost of a gap's first position.
    pub gap_open: Option<f64>,
    /// The cost of each further one.
    pub gap_extend: Option<f64>,
    /// DNA or protein, if neither the matrix nor the letters should tell.
    pub alphabet: Option<Alphabet>,
}

impl Scores {
    fn file(&self) -> Option<&Path> {
        let path = self.matrix.as_deref().map(Path::new)?;
        let is_name = || Matrix::named(&path.to_string_lossy()).is_ok();
        let is_path = path.exists() || path.to_string_lossy().contains(['/', '.']);
        (path == Path::new("-") || path.is_file() || (is_path && !is_name())).then_some(path)
    }

    /// The matrix that was named, if any, and the alphabet that it or the user demands.
    fn demands(&self) -> Result<(Option<Matrix>, Option<Alphabet>)> {
        let matrix = match (self.file(), &self.matrix) {
            (Some(path), _) => Matrix::read(Input::open(path)?)?,
            (None, Some(name)) => Matrix::named(name)?,
            (None, None) => return Ok((None, self.alphabet.clone())),
        };
        let alphabet = matrix.alphabet().clone();
        if self.alphabet.as_ref().is_some_and(|chosen| *chosen != alphabet) {
            return Err(Error::usage(format_args!(
                "{} is for another alphabet than --alphabet",
                matrix.name()
            )));
        }
        Ok((Some(matrix), Some(alphabet)))
    }

    /// Refuses DNA that a protein matrix would silently take for four amino acids.
    fn check_kind(&self, records: &[Record], alphabet: &Alphabet) -> Result<()> {
        if self.alphabet.is_some() || alphabet.is_dna() {
            return Ok(());
        }
        match records.iter().find(|record| is_surely_dna(record)) {
            Some(record) => Err(record.error(
                "this looks like DNA, but the matrix or the other sequences are protein; if it is too, give --alphabet protein",
            )),
            None => Ok(()),
        }
    }

    fn matrix(&self, named: Option<Matrix>, alphabet: &Alphabet) -> Result<Matrix> {
        let matrix = match (named, self.simple) {
            (Some(matrix), _) => matrix,
            (None, Some((equal, unequal))) if equal <= unequal => {
                return Err(Error::usage(
                    "a match must score above a mismatch; write a penalty with its minus sign",
                ));
            }
            (None, Some((equal, unequal))) => {
                Matrix::simple(alphabet, equal, unequal).map_err(Error::usage)?
            }
            (None, None) => Matrix::usual(alphabet)?,
        };
        match &self.background {
            Some(list) => matrix.with_listed_background(list).map_err(Error::usage),
            None => Ok(matrix),
        }
    }

    fn aligner(&self, matrix: Matrix, mode: Mode) -> Result<Aligner> {
        let usual = matrix.usual_gaps();
        let open = self.gap_open.unwrap_or(usual.open.max(self.gap_extend.unwrap_or(0.0)));
        Aligner::new(matrix, Gaps { open, extend: self.gap_extend.unwrap_or(usual.extend.min(open)) }, mode)
    }
}

fn is_surely_dna(record: &Record) -> bool {
    // A protein gives itself away early, which saves counting all of its letters.
    let mut telling = record.letters.iter().filter(|letter| b"EFILPQ".contains(letter));
    telling.nth(record.letters.len() / 50).is_none() && LetterCounts::of(record.residues()).is_surely_dna()
}

/// For a summary: `BLOSUM62, gaps 12 and 1`.
fn settings(judge: &Judge<'_>) -> String {
    let (name, Gaps { open, extend }) = (judge.aligner().matrix().name(), judge.aligner().gaps());
    let shuffles =
        if judge.shuffles() { "; E-values come from shuffles, which --e-values none skips" } else { "" };
    format!("{name}, gaps {} and {}{shuffles}", Number(open), Number(extend))
}

/// The warning for pairs that were too long to shuffle.
fn unjudged(judge: &Judge<'_>, pairs: usize, is_filtered: bool) -> Option<String> {
    let kept = if is_filtered { ", which --max-e lets through" } else { "" };
    (judge.shuffles() && pairs > 0).then(|| {
        format!(
            "no E-value for {} too long to shuffle unasked{kept}; raise the gap costs, or give --e-values shuffles",
            counted(pairs, "pair")
        )
    })
}
