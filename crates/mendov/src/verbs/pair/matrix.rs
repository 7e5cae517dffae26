//! Making a substitution matrix, and its statistics.

use std::fmt;

use mendov_io::{Error, Number, Result, Row, Sink};
use mendov_pair::{Aligner, Matrix, Mode, Mutation, Rounding, Substitutions, Tail};
use mendov_seq::Alphabet;

use super::Scores;
use crate::options::{self, Argument, Kind, Options as _, Value};
use crate::verbs::alignments::Located;
use crate::verbs::{Report, Source, counted};

/// How to work out a matrix.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Work out the PAM matrix at this distance
    #[option(value = "DISTANCE", conflicts = "name matrix match from")]
    pub pam: Option<f64>,
    /// For a PAM matrix of DNA, how many times as likely a transition is as each transversion; by default 1
    #[option(requires = "pam", conflicts = "chain")]
    pub kappa: Option<f64>,
    /// With `from`, rows with this percentage of equal letters count as one; none keeps all rows apart
    #[option(default = "62", value = "PERCENT", requires = "from")]
    pub identity: Identity,
    /// With `from`, add this to the count of each pair of letters. At 0, unseen pairs get the lowest score
    #[option(default = 0.0, range = 0.., requires = "from")]
    pub pseudocount: f64,
    /// The scale of a new matrix, as the score of one bit; by default 2, and 3 from PAM170 on
    pub per_bit: Option<f64>,
    /// The decimals to which a new matrix's scores are rounded
    #[option(default = 0, range = 0..=3)]
    pub digits: u32,
    /// The alphabet, the background, and the gap costs for the statistics.
    #[option(flatten)]
    pub scores: Scores,
}

/// The share of equal letters from which rows count as one. Users give it as a percentage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Identity(pub f64);

impl Argument for Identity {
    fn kind() -> Kind {
        Kind::Other("identity")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let text = value.text()?;
        match text.trim_end_matches('%').parse::<f64>() {
            Ok(percent) if percent > 1.0 && percent <= 100.0 => Ok(Self(percent / 100.0)),
            _ if text == "none" => Ok(Self(f64::INFINITY)),
            _ => Err("give a percentage above 1, such as 62, or none".into()),
        }
    }
}

/// What a matrix is made of.
#[derive(Clone, Copy, Debug)]
pub enum Basis<'a> {
    /// It is this one.
    Matrix(&'a Matrix),
    /// One step of mutation, for [`Options::pam`].
    Chain(&'a Mutation),
    /// The pairs in alignments.
    Alignments(&'a Source),
    /// The options alone.
    Options,
}

/// One statistic.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Statistic {
    /// Such as `lambda`.
    pub quantity: &'static str,
    /// NaN if the matrix has none.
    pub value: f64,
}

/// The matrix, and what it was counted from.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The result.
    #[row(skip)]
    pub matrix: Matrix,
    /// The weighted pairs of letters.
    pub pairs: Option<f64>,
    /// The clusters of rows.
    pub clusters: Option<usize>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wrote {}", self.matrix.name())?;
        let Some((pairs, clusters)) = self.pairs.zip(self.clusters) else { return Ok(()) };
        write!(f, ", from {} pairs in {}", Number(pairs.round()), counted(clusters, "cluster"))
    }
}

/// Makes the matrix.
pub fn run(basis: Basis<'_>, options: &Options, statistics: &mut Sink<Statistic>) -> Result<Report<Summary>> {
    options.check()?;
    let (scores, mut counts) = (&options.scores, None);
    let made = match (basis, options.pam) {
        (Basis::Alignments(source), None) => {
            let counts = counts.insert(count(source, options)?);
            Some(counts.matrix(options.pseudocount, options.rounding(Rounding::default()))?)
        }
        (Basis::Chain(chain), Some(distance)) => Some(options.power(chain, distance)?),
        (Basis::Options, Some(distance)) => Some(options.power(&options.usual_mutation()?, distance)?),
        (Basis::Chain(_), None) | (_, Some(_)) => {
            return Err(Error::usage("`pam` goes with `chain`, or alone"));
        }
        _ if options.per_bit.is_some() || options.digits > 0 => {
            return Err(Error::usage("`per_bit` and `digits` need `pam` or `from`"));
        }
        (Basis::Matrix(matrix), None) => {
            scores.demanded_alphabet(Some(matrix)).map(|_| Some(matrix.clone()))?
        }
        (Basis::Options, None) => None,
    };
    let usual = if scores.r#match.is_some() { Alphabet::dna() } else { Alphabet::protein() };
    let matrix = scores.matrix(made.as_ref(), scores.chosen_alphabet().unwrap_or(&usual))?;
    if statistics.is_wanted() {
        statistics.extend(statistics_of(&scores.aligner(matrix.clone(), Mode::Local)?))?;
    }
    let mut warnings = Vec::new();
    if let (Some(unseen @ 1..), 0.0) = (counts.as_ref().map(Substitutions::unseen), options.pseudocount) {
        let advice = "give more alignments or `pseudocount`";
        warnings.push(format!(
            "{} of letters never occurred and got the lowest score; {advice}",
            counted(unseen, "pair")
        ));
    }
    if matrix.ungapped().is_none() {
        warnings.push(
            "the matrix has no lambda, which needs a negative expected score and some positive one".into(),
        );
    }
    let (pairs, clusters) = counts.map(|counts| (counts.pairs(), counts.clusters())).unzip();
    Ok(Report { summary: Summary { matrix, pairs, clusters }, warnings })
}

impl Options {
    fn rounding(&self, usual: Rounding) -> Rounding {
        Rounding { per_bit: self.per_bit.unwrap_or(usual.per_bit), digits: self.digits }
    }

    fn usual_mutation(&self) -> Result<Mutation> {
        let is_dna = self.kappa.is_some() || self.scores.chosen_alphabet().is_some_and(Alphabet::is_dna);
        if is_dna { Mutation::dna(self.kappa.unwrap_or(1.0)) } else { Ok(Mutation::dayhoff()) }
    }

    fn power(&self, mutation: &Mutation, distance: f64) -> Result<Matrix> {
        mutation.matrix(distance, self.rounding(Mutation::usual_rounding(distance)))
    }
}

fn count(source: &Source, options: &Options) -> Result<Substitutions> {
    let codes = options.scores.chosen_alphabet().or(source.codes.as_ref()).cloned();
    let (source, mut counts) = (Source { codes, ..source.clone() }, None);
    for located in source.stream_alignments() {
        let Located { alignment, file, .. } = located?;
        let counts =
            counts.get_or_insert_with(|| Substitutions::new(alignment.alphabet(), options.identity.0));
        counts
            .add(&alignment)
            .map_err(|error| file.iter().map(|file| file.name()).fold(error, Error::in_file))?;
    }
    counts.ok_or_else(|| Error::usage("no alignment was given"))
}

fn statistics_of(aligner: &Aligner) -> [Statistic; 8] {
    let (ungapped, tail) = (aligner.matrix().ungapped(), Tail::of(aligner));
    [
        ("expected_score", Some(aligner.matrix().expected_score())),
        ("lambda", ungapped.map(|found| found.lambda)),
        ("k", ungapped.map(|found| found.k)),
        ("entropy_bits", ungapped.map(|found| found.entropy_bits)),
        ("gap_open", Some(aligner.gaps().open)),
        ("gap_extend", Some(aligner.gaps().extend)),
        ("gapped_lambda", tail.map(|tail| tail.lambda)),
        ("gapped_k", tail.map(|tail| tail.k)),
    ]
    .map(|(quantity, value)| Statistic { quantity, value: value.unwrap_or(f64::NAN) })
}
