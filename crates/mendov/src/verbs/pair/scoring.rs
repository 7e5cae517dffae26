//! The choice of matrix, gap costs and E-values.

use std::fmt;

use mendov_io::{Error, Number, Result};
use mendov_pair::{Aligner, EValues, Gaps, Judge, Matrix, Mode};
use mendov_seq::{Alphabet, Record};

use crate::options::{Argument, Kind, Molecule, Options, Value, choices};
use crate::verbs::counted;

choices!(EValues {
    "auto" => Auto: "For local alignments: a fitted tail, or shuffles where gaps are too cheap or letters too skewed",
    "shuffles" => Shuffles: "Shuffles of each target; some 50 times slower",
    "none" => None: "Write nan",
});

/// What goes with a matrix, or stands for one. What is left out suits the sequences.
#[derive(Clone, Debug, Options)]
pub struct Scores {
    /// In place of a matrix, the score of equal letters
    #[option(requires = "mismatch", conflicts = "matrix", heading = "Scores")]
    pub r#match: Option<f64>,
    /// With `match`, the score of unequal letters, such as -1
    #[option(requires = "match", heading = "Scores")]
    pub mismatch: Option<f64>,
    /// The cost of a gap's first position, so BLAST's 11 and 1 are 12 and 1 here; by default it suits the
    /// matrix: 12 for BLOSUM62, 7 for DNA
    #[option(heading = "Scores")]
    pub gap_open: Option<f64>,
    /// The cost of each further position; by default it suits the matrix: 1 for BLOSUM62, 2 for DNA
    #[option(heading = "Scores")]
    pub gap_extend: Option<f64>,
    /// Each letter's frequency by chance, such as A=.3,C=.2,G=.2,T=.3; by default the matrix's
    #[option(value = "LIST", heading = "Scores")]
    pub background: Option<Background>,
    /// dna or protein; by default the matrix or the letters tell
    #[option(value = "NAME", heading = "Scores")]
    pub alphabet: Option<Molecule>,
}

/// Letters with their frequencies.
#[derive(Clone, Debug)]
pub struct Background(pub Vec<(String, f64)>);

impl Argument for Background {
    fn kind() -> Kind {
        Vec::<(String, f64)>::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Text(list) => Matrix::parse_background(&list).map_err(|error| error.to_string()),
            named => Vec::parse(named),
        }
        .map(Self)
    }
}

impl Scores {
    pub(super) fn chosen_alphabet(&self) -> Option<&Alphabet> {
        self.alphabet.as_ref().map(|Molecule(alphabet)| alphabet)
    }

    /// The alphabet that the matrix or the user demands.
    pub(super) fn demanded_alphabet(&self, matrix: Option<&Matrix>) -> Result<Option<Alphabet>> {
        match (matrix, self.chosen_alphabet()) {
            (Some(matrix), Some(chosen)) if matrix.alphabet() != chosen => {
                Err(Error::usage(format_args!("{} is for another alphabet than `alphabet`", matrix.name())))
            }
            (matrix, chosen) => Ok(matrix.map(Matrix::alphabet).or(chosen).cloned()),
        }
    }

    /// Refuses DNA that a protein matrix would silently take for four amino acids.
    pub(super) fn check_kind(&self, records: &[Record], alphabet: &Alphabet) -> Result<()> {
        if self.alphabet.is_some() || alphabet.is_dna() {
            return Ok(());
        }
        let problem = "this looks like DNA, but the matrix or the other sequences are protein; if it is too, \
                       give `alphabet` protein";
        records.iter().find(|record| record.is_surely_dna()).map_or(Ok(()), |dna| Err(dna.error(problem)))
    }

    pub(super) fn matrix(&self, given: Option<&Matrix>, alphabet: &Alphabet) -> Result<Matrix> {
        let matrix = match (given, self.r#match.zip(self.mismatch)) {
            (Some(matrix), None) => Ok(matrix.clone()),
            (Some(_), Some(_)) => Err(Error::usage("`match` cannot be used with `matrix`")),
            (None, Some((equal, unequal))) if equal <= unequal => {
                Err(Error::usage("a match must score above a mismatch; write a penalty with its minus sign"))
            }
            (None, Some((equal, unequal))) => Matrix::simple(alphabet, equal, unequal).map_err(Error::usage),
            (None, None) => Matrix::usual(alphabet),
        }?;
        match &self.background {
            Some(Background(list)) => matrix.with_listed_background(list).map_err(Error::usage),
            None => Ok(matrix),
        }
    }

    pub(super) fn aligner(&self, matrix: Matrix, mode: Mode) -> Result<Aligner> {
        // Some programs write costs as negative scores; a gap never earns, so the sign says nothing.
        let (open, extend, usual) =
            (self.gap_open.map(f64::abs), self.gap_extend.map(f64::abs), matrix.usual_gaps());
        let open = open.unwrap_or(usual.open.max(extend.unwrap_or(0.0)));
        Aligner::new(matrix, Gaps { open, extend: extend.unwrap_or(usual.extend.min(open)) }, mode)
    }
}

/// The scores that a run used.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The name of the matrix.
    pub matrix: String,
    /// The gap costs.
    pub gaps: Gaps,
    /// Whether the E-values came from shuffles.
    pub shuffles: bool,
}

impl Settings {
    pub(super) fn of(judge: &Judge<'_>) -> Self {
        let aligner = judge.aligner();
        Self { matrix: aligner.matrix().name().into(), gaps: aligner.gaps(), shuffles: judge.shuffles() }
    }

    /// The warning for pairs that were too long to shuffle.
    pub(super) fn unshuffled(&self, pairs: usize, is_filtered: bool) -> Option<String> {
        let kept = if is_filtered { ", which `max_e` lets through" } else { "" };
        let advice = "raise the gap costs, or give `e_values` shuffles";
        (self.shuffles && pairs > 0).then(|| {
            format!("no E-value for {} too long to shuffle unasked{kept}; {advice}", counted(pairs, "pair"))
        })
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note =
            if self.shuffles { "; E-values come from shuffles, which `e_values` none skips" } else { "" };
        write!(f, "{}, gaps {} and {}{note}", self.matrix, Number(self.gaps.open), Number(self.gaps.extend))
    }
}
