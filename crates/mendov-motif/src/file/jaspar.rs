//! Matrices under `>` lines: JASPAR has a row for each letter, and HOMER, HOCOMOCO and
//! Cluster-Buster have one for each position.

use mendov_io::Result;

use super::matrix::{Matrix, Rows};
use super::{Line, is_numeric, titled};
use crate::Motif;

pub(super) fn parse(lines: &[Line<'_>]) -> Result<Vec<Motif>> {
    let first = lines.iter().position(|line| line.text.starts_with('>')).unwrap_or(lines.len());
    let mut motifs = titled::parse(&lines[..first], None)?;
    let records = lines[first..].chunk_by(|_, next| !next.text.starts_with('>'));
    let matrices: Vec<Matrix<'_>> =
        records.map(|record| Matrix::new(&record[0], &record[1..])).collect::<Result<_>>()?;
    let shown: Vec<Option<Rows>> = matrices.iter().map(Matrix::rows_are).collect();
    // A square matrix is laid out like the others of its file.
    let usual = shown.iter().flatten().next().copied();
    let usual = usual.filter(|usual| shown.iter().flatten().all(|rows| rows == usual));
    for (matrix, rows) in matrices.iter().zip(shown) {
        let names = matrix.title.text[1..].trim();
        motifs.push(match homer_names(matrix) {
            Some((consensus, name)) => {
                let id = name.split_whitespace().collect::<Vec<_>>().join("_");
                let mut motif = matrix.read(&format!("{id} {consensus}"), Some(Rows::Positions))?;
                motif.alias = id.split_once(['(', '/']).map(|(factor, _)| factor.into());
                motif
            }
            None if names.is_empty() => matrix.read(&(motifs.len() + 1).to_string(), rows.or(usual))?,
            None => matrix.read(names, rows.or(usual))?,
        });
    }
    Ok(motifs)
}

/// HOMER heads rows of probabilities with a consensus, a name and a threshold.
fn homer_names<'a>(matrix: &Matrix<'a>) -> Option<(&'a str, &'a str)> {
    let header = Line { text: &matrix.title.text[1..], ..*matrix.title };
    let fields: Vec<&str> = if header.text.contains('\t') {
        header.text.split('\t').map(str::trim).collect()
    } else {
        header.words().collect()
    };
    let [consensus, name, threshold, ..] = fields[..] else { return None };
    let is_consensus =
        consensus.chars().all(|letter| "ACGTURYSWKMBDHVN".contains(letter.to_ascii_uppercase()));
    let sum_to_one = matrix.as_positions()?.iter().all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 0.05);
    (is_consensus && !name.is_empty() && is_numeric(threshold) && sum_to_one).then_some((consensus, name))
}
