//! The table of an alignment's columns.

use std::path::{Path, PathBuf};

use mendov_io::{Input, Number, Output, Result, Rows};
use mendov_motif::{Columns, Estimator, Residues};
use mendov_plot::Logo;
use mendov_runtime::ordered_map;
use mendov_seq::Alignment;

use super::logo::picture;
use super::{Background, logo_of_columns};
use crate::files::{Destination, Report, counted};

/// A run of `mendov motif columns`.
#[derive(Clone, Debug)]
pub struct Measure {
    /// In any format that [`Alignment::read`] takes.
    pub alignment: PathBuf,
    /// None tells DNA from protein by the letters.
    pub residues: Option<Residues>,
    /// See [`Estimator::pseudocount`].
    pub pseudocount: f64,
    /// For the relative entropy.
    pub background: Background,
    /// Whether to take out the bias of a small sample.
    pub corrected: bool,
    /// Whether to write the mutual information of all pairs of columns instead.
    pub pairs: bool,
    /// The table, and the logo.
    pub destination: Destination,
}

/// Reads an alignment, and estimates as `estimator` says for its alphabet. The logo leaves out
/// insertions.
pub(super) fn read(
    input: Input,
    residues: Option<Residues>,
    estimator: impl FnOnce(Residues) -> Result<Estimator>,
) -> Result<(Columns, Logo)> {
    let alignment = Alignment::read(input, residues.map(Residues::alphabet).as_ref())?;
    let rows: Vec<Vec<u8>> = (0..alignment.rows().len()).map(|row| alignment.codes(row)).collect();
    let residues = Residues::of(alignment.alphabet());
    let inserted = alignment.insert_columns();
    drop(alignment);
    let columns =
        Columns::new(residues, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), &estimator(residues)?)?;
    let mut logo = logo_of_columns(&columns);
    let mut inserted = inserted.into_iter();
    logo.columns.retain(|_| inserted.next() == Some(false));
    Ok((columns, logo))
}

pub(super) fn size(columns: &Columns) -> String {
    let sequences = counted(columns.rows(), &format!("{} sequence", columns.residues().name()));
    format!("{} of {sequences}", counted(columns.width(), "column"))
}

impl Measure {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let inputs: Vec<&Path> = self.background.path().into_iter().chain([&*self.alignment]).collect();
        let mut table = self.destination.table(&inputs)?;
        let (columns, logo) = read(Input::open(&self.alignment)?, self.residues, |residues| {
            let background = self.background.frequencies(residues)?;
            Ok(Estimator { pseudocount: self.pseudocount, background, corrected: self.corrected })
        })?;
        let measured: Vec<_> = (0..columns.width()).map(|column| columns.column(column)).collect();
        if self.pairs {
            write_pairs(&columns, &mut table.output)?;
        } else {
            let names =
                "column entropy_bits information_bits relative_entropy_bits mutual_information_next_bits";
            let letters =
                columns.residues().letters().chars().map(|letter| letter.to_lowercase().to_string());
            table.header(names.split(' ').map(String::from).chain(letters).chain(["gap_share".into()]))?;
            for (i, column) in measured.iter().enumerate() {
                let next =
                    if i + 1 < measured.len() { columns.mutual_information_bits(i, i + 1) } else { f64::NAN };
                let measures =
                    [column.entropy_bits, column.information_bits, column.relative_entropy_bits, next];
                table.row(
                    [(i + 1).to_string()],
                    measures.iter().chain(&column.frequencies).copied().chain([column.gap_share]),
                )?;
            }
        }
        table.finish_with(|| picture(&[logo]))?;
        let total: f64 = measured.iter().map(|column| column.information_bits).sum();
        Ok(Report::new(format!("{}: {total:.4} bits of information in all", size(&columns))))
    }
}

fn write_pairs(columns: &Columns, output: &mut Output) -> Result<()> {
    writeln!(output, "column_a\tcolumn_b\tmutual_information_bits")?;
    let work = |(): &mut (), a: usize| {
        let mut rows = Rows::default();
        for b in a + 1..columns.width() {
            writeln!(rows, "{}\t{}\t{}", a + 1, b + 1, Number(columns.mutual_information_bits(a, b)));
        }
        Ok(rows)
    };
    ordered_map(columns.width(), || (), work, |rows| output.write(rows.as_bytes()))
}
