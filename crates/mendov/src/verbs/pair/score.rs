//! The scores of sequences that are aligned already.

use std::fmt;

use mendov_io::{Cell, Error, Meter, Result, Row, Sink, Text};
use mendov_pair::{Aligner, EValues, Judge, Matrix, Mode, RowScore};
use mendov_runtime::ordered_map;
use mendov_seq::Alignment;

use super::{Scores, Settings};
use crate::options::{self, Options as _};
use crate::verbs::{Records, Report, Source, counted};

/// How to score rows.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Gaps at either end cost nothing
    pub free_ends: bool,
    /// How to find E-values; they are those of a local alignment with the same score
    #[option(default = "auto", value = "METHOD")]
    pub e_values: EValues,
    /// The scores.
    #[option(flatten)]
    pub scores: Scores,
    /// Seed for the shuffles behind some E-values
    #[option(default = 1)]
    pub seed: u64,
}

/// Two rows of an alignment.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Pair {
    /// The upper row's id.
    pub query: Text,
    /// The lower row's id.
    pub target: Text,
    /// In the units of the matrix.
    pub score: f64,
    /// The same as log-odds in bits.
    pub score_bits: f64,
    /// The logarithm of the E-value, which is shown as the E-value.
    #[row(name = "e_value", with = Cell::Exp)]
    pub ln_e_value: f64,
    /// The columns in which either has a letter.
    pub length: usize,
    /// Those with the same letter twice.
    pub identities: usize,
    /// Those with a gap.
    pub gaps: usize,
}

/// What was scored.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The pairs of rows.
    pub pairs: usize,
    /// The scores.
    #[row(skip)]
    pub settings: Settings,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scored {}; {}", counted(self.pairs, "pair"), self.settings)
    }
}

/// Scores every two rows of each alignment.
pub fn run(
    source: &Source,
    matrix: Option<&Matrix>,
    options: &Options,
    rows: &mut Sink<Pair>,
) -> Result<Report<Summary>> {
    options.check()?;
    let scores = &options.scores;
    let codes = scores.demanded_alphabet(matrix)?.or(source.codes.clone());
    let alignments = Source { codes, ..source.clone() }.alignments()?;
    check(&alignments, scores).map_err(|error| match &source.sequences {
        Records::Files(files) => files.iter().map(|file| file.name()).fold(error, Error::in_file),
        Records::Supplied(values) => error.in_file(&values.name),
        Records::Numbers(_) => error,
    })?;
    let matrix = scores.matrix(matrix, alignments[0].alphabet())?;
    let whole =
        scores.aligner(matrix.clone(), if options.free_ends { Mode::Overlap } else { Mode::Global })?;
    let local = scores.aligner(matrix, Mode::Local)?;
    let judge = Judge::new(&local, options.e_values, options.seed);
    let heights = || alignments.iter().map(|alignment| alignment.rows().len());
    source.meter.start(Some(heights().sum::<usize>() as u64));
    let score = |alignment| score_all(alignment, &whole, &judge, &source.meter, rows);
    let unshuffled = alignments.iter().map(score).sum::<Result<_>>()?;
    let (pairs, settings) = (heights().map(|rows| rows * (rows - 1) / 2).sum(), Settings::of(&judge));
    Ok(Report {
        warnings: settings.unshuffled(unshuffled, false).into_iter().collect(),
        summary: Summary { pairs, settings },
    })
}

fn check(alignments: &[Alignment], scores: &Scores) -> Result<()> {
    if alignments.iter().all(|alignment| alignment.rows().len() < 2) {
        return Err(Error::new("there is only one row; give at least two aligned sequences"));
    }
    alignments.iter().try_for_each(|alignment| {
        if alignment.alphabet() != alignments[0].alphabet() {
            return Err(alignment.rows()[0].error("the alignments mix DNA and protein; keep one kind"));
        }
        scores.check_kind(alignment.rows(), alignment.alphabet())
    })
}

/// Returns how many pairs have no E-value.
fn score_all(
    alignment: &Alignment,
    aligner: &Aligner,
    judge: &Judge<'_>,
    meter: &Meter,
    sink: &mut Sink<Pair>,
) -> Result<usize> {
    let (records, empty, mut unknown) = (alignment.rows(), sink.batch(), 0);
    let rows: Vec<_> = (0..records.len()).map(|row| alignment.codes(row)).collect();
    let codes: Vec<_> = records.iter().map(|record| record.codes(alignment.alphabet())).collect();
    let ln_e_value = judge.among(&codes.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let score_below = |(): &mut (), i: usize| {
        let (mut batch, mut unknown) = (empty.clone(), 0);
        for j in i + 1..rows.len() {
            let RowScore { score, columns: length, identities, gaps } =
                aligner.score_rows(&rows[i], &rows[j])?;
            let [query, target] = [i, j].map(|row| Text::from(&records[row].id));
            let (score_bits, ln_e_value) = (judge.bits(score), ln_e_value(i, j, score));
            unknown += usize::from(ln_e_value.is_nan());
            batch.push(Pair { query, target, score, score_bits, ln_e_value, length, identities, gaps });
        }
        meter.advance(1);
        Ok((batch, unknown))
    };
    let keep = |(batch, more): (_, usize)| {
        unknown += more;
        sink.append(batch)
    };
    ordered_map(rows.len(), || (), score_below, keep).map(|()| unknown)
}
