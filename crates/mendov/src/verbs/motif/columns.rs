//! The measures of an alignment's columns.

use std::fmt;

use mendov_io::{Result, Row, Sink};
use mendov_motif::{Column, Columns, Estimator, Residues};
use mendov_runtime::ordered_map;
use mendov_seq::Alignment;

use super::logo::{logo_of_columns, picture};
use super::sequences_of;
use crate::options::Options;
use crate::verbs::{Canvas, Report, counted};

/// How frequencies and entropies are estimated from counts.
#[derive(Clone, Debug, Options)]
pub struct Estimation {
    /// Added to each letter's count in each column
    #[option(default = 0.0, range = 0..)]
    pub pseudocount: f64,
    /// Take out the information that a small sample has by chance
    pub small_sample: bool,
}

impl Estimation {
    pub(super) fn estimator(&self, background: Option<Vec<f64>>) -> Estimator {
        Estimator { pseudocount: self.pseudocount, background, corrected: self.small_sample }
    }
}

/// One column.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct ColumnRow {
    /// Counted from 1.
    pub column: usize,
    /// Shannon's entropy.
    pub entropy_bits: f64,
    /// The largest possible entropy less this one.
    pub information_bits: f64,
    /// To the background.
    pub relative_entropy_bits: f64,
    /// With the next column; NaN for the last.
    pub mutual_information_next_bits: f64,
    /// Of each letter.
    #[row(spread)]
    pub frequencies: Vec<f64>,
    /// The share of rows that have a gap or an ambiguity code.
    pub gap_share: f64,
}

/// Two columns.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct PairRow {
    /// Counted from 1.
    pub column_a: usize,
    /// A later one.
    pub column_b: usize,
    /// Over the rows that have a letter in both.
    pub mutual_information_bits: f64,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// Each column.
    pub columns: Sink<ColumnRow>,
    /// Every pair of columns.
    pub pairs: Sink<PairRow>,
    /// The logo, without insert columns.
    pub plot: Canvas,
}

/// The whole alignment.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// Its columns.
    pub width: usize,
    /// Its rows.
    pub sequences: usize,
    /// The sum over its columns.
    pub total_information_bits: f64,
    /// DNA or protein.
    #[row(skip)]
    pub residues: Residues,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = size(self.width, self.sequences, self.residues);
        write!(f, "{size}: {:.4} bits of information in all", self.total_information_bits)
    }
}

pub(super) fn size(width: usize, rows: usize, residues: Residues) -> String {
    format!("{} of {}", counted(width, "column"), sequences_of(rows, residues))
}

/// Measures each column. The background is by default the alignment's own composition.
pub fn run(
    alignment: Alignment,
    background: Option<Vec<f64>>,
    options: &Estimation,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    options.check()?;
    let inserted = alignment.insert_columns();
    let columns = Columns::of(alignment, &options.estimator(background))?;
    let (width, residues, mut total_information_bits) = (columns.width(), columns.residues(), 0.0);
    sinks.columns.rename("frequencies", residues.letters().to_lowercase().chars());
    for index in 0..width {
        let Column { gap_share, frequencies, entropy_bits, information_bits, relative_entropy_bits } =
            columns.column(index);
        let next =
            if index + 1 < width { columns.mutual_information_bits(index, index + 1) } else { f64::NAN };
        total_information_bits += information_bits;
        sinks.columns.push(ColumnRow {
            column: index + 1,
            entropy_bits,
            information_bits,
            relative_entropy_bits,
            mutual_information_next_bits: next,
            frequencies,
            gap_share,
        })?;
    }
    if sinks.pairs.is_wanted() {
        add_pairs(&columns, &mut sinks.pairs)?;
    }
    sinks.plot.draw(|| picture(&[logo_of_columns(&columns, &inserted)]))?;
    Ok(Report::new(Summary { width, sequences: columns.rows(), total_information_bits, residues }))
}

fn add_pairs(columns: &Columns, pairs: &mut Sink<PairRow>) -> Result<()> {
    let empty = pairs.batch();
    let work = |(): &mut (), a: usize| {
        let mut rows = empty.clone();
        rows.extend((a + 1..columns.width()).map(|b| PairRow {
            column_a: a + 1,
            column_b: b + 1,
            mutual_information_bits: columns.mutual_information_bits(a, b),
        }));
        Ok(rows)
    };
    ordered_map(columns.width(), || (), work, |rows| pairs.append(rows))
}
