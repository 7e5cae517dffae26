//! A plain table of counts or frequencies, with a row for each letter or for each position.

use mendov_io::{Result, excerpt};

use super::{Letters, Line, is_numeric, number, refuse_thousands};
use crate::{Motif, Residues};

/// What the rows of a matrix stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rows {
    Letters,
    Positions,
}

/// The lines of one matrix.
pub(super) struct Matrix<'a> {
    /// The line that errors name.
    pub title: &'a Line<'a>,
    /// The letters of the columns, if a line such as `Pos A C G T` gives them.
    heading: Option<Letters>,
    /// Whether that line has a word for the positions.
    heads_positions: bool,
    rows: &'a [Line<'a>],
}

pub(super) fn label<'a>(row: &Line<'a>) -> Option<&'a str> {
    Some(row.first_word().trim_end_matches(':')).filter(|word| word.len() == 1 && !is_numeric(word))
}

fn cells<'a>(row: &Line<'a>) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    row.words().skip(usize::from(label(row).is_some()))
}

pub(super) fn is_row(line: &Line<'_>) -> bool {
    cells(line).next().is_some_and(is_numeric)
}

/// Tells a row from a title that starts with a number.
pub(super) fn is_mostly_numbers(line: &Line<'_>) -> bool {
    is_row(line) && 2 * cells(line).filter(|word| is_numeric(word)).count() > cells(line).count()
}

/// The letters that a line names as columns, perhaps after a word for the positions.
pub(super) fn heading(line: &Line<'_>) -> Option<Letters> {
    Letters::of(line.words()).or_else(|| Letters::of(line.words().skip(1)))
}

/// Whether the largest sum is at most `within` times the least.
fn agree(sums: impl Iterator<Item = f64> + Clone, within: f64) -> bool {
    sums.clone().fold(0.0, f64::max) <= within * sums.fold(f64::INFINITY, f64::min)
}

impl<'a> Matrix<'a> {
    pub fn new(title: &'a Line<'a>, lines: &'a [Line<'a>]) -> Result<Self> {
        let heading = lines.first().and_then(heading);
        let rows = &lines[usize::from(heading.is_some())..];
        if let Some(other) = rows.iter().find(|row| !is_row(row) && label(row).is_none()) {
            let found = excerpt(other.text.as_bytes());
            return Err(other.error(format_args!(
                "found '{found}' in place of a row of counts; give motifs as {}",
                super::FORMATS
            )));
        }
        let heads_positions =
            heading.as_ref().is_some_and(|letters| lines[0].words().count() > letters.codes.len());
        Ok(Self { title, heading, heads_positions, rows })
    }

    fn has_labels(&self) -> bool {
        self.rows.iter().any(|row| label(row).is_some())
    }

    /// The rows' numbers, if each row has four and no letter, after its position if they are numbered.
    pub fn as_positions(&self) -> Option<Vec<Vec<f64>>> {
        let table = self.rows.iter().map(|row| row.words().map(number).collect());
        let mut table: Vec<Vec<f64>> = table.collect::<Option<_>>()?;
        let is_numbered = table.iter().all(|row| row.len() == 5)
            && table.first()?[0] <= 1.0
            && table.is_sorted_by(|a, b| a[0] + 1.0 == b[0]);
        if is_numbered {
            table.iter_mut().for_each(|row| _ = row.remove(0));
        }
        table.iter().all(|row| row.len() == 4).then_some(table)
    }

    /// What the matrix itself shows its rows to be. Where there are four rows of four bare numbers,
    /// only the sums can tell: every position counts the same sites.
    pub fn rows_are(&self) -> Option<Rows> {
        if self.heading.is_some() {
            return Some(Rows::Positions);
        }
        let Some(table) = self.as_positions() else {
            let is_long = self.rows.len() > 4 && !self.has_labels();
            return Some(if is_long { Rows::Positions } else { Rows::Letters });
        };
        let across = table.iter().map(|row| row.iter().sum());
        if table.len() != 4 {
            // Otherwise it may be a matrix of letters that has lost a row, or two that have lost their names.
            let is_named = table.len() > 4 && self.title.text.starts_with('>');
            return Some(if is_named || agree(across, 1.1) { Rows::Positions } else { Rows::Letters });
        }
        let down = (0..self.rows[0].words().count())
            .map(|column| self.rows.iter().filter_map(|row| number(row.words().nth(column)?)).sum());
        match (agree(across, 1.02), agree(down, 1.1)) {
            (true, false) => Some(Rows::Positions),
            (false, true) => Some(Rows::Letters),
            _ => None,
        }
    }

    pub fn read(&self, names: &str, rows: Option<Rows>) -> Result<Motif> {
        let (letters, counts) = match rows {
            Some(Rows::Letters) => self.by_letter()?,
            Some(Rows::Positions) => self.by_position()?,
            None => {
                return Err(self.title.error(
                    "this matrix may have a row for each position or for each letter; put the line \
                     'Pos A C G T' above its rows, or start them with A, C, G and T",
                ));
            }
        };
        refuse_thousands(self.rows, letters.residues, &counts)?;
        self.title.motif(names, &letters, counts)
    }

    fn by_letter(&self) -> Result<(Letters, Vec<f64>)> {
        let letters = if self.has_labels() {
            Letters::of(self.rows.iter().map(|row| label(row).unwrap_or("")))
        } else {
            (self.rows.len() == 4).then(|| Letters::usual(Residues::Dna))
        };
        let letters = letters.ok_or_else(|| {
            let rows = self.rows.len();
            self.title.error(format_args!("this matrix has {rows} rows; it needs one each for A, C, G and T"))
        })?;
        let (width, size) = (cells(&self.rows[0]).count(), letters.codes.len());
        let mut counts = vec![0.0; width * size];
        for (row, &code) in self.rows.iter().zip(&letters.codes) {
            let numbers = row.numbers(cells(row))?;
            if numbers.len() != width {
                let found = numbers.len();
                return Err(row.error(format_args!(
                    "found {found} counts, and {width} in the first row; make them equal"
                )));
            }
            counts.iter_mut().skip(code).step_by(size).zip(numbers).for_each(|(cell, n)| *cell = n);
        }
        Ok((letters, counts))
    }

    fn by_position(&self) -> Result<(Letters, Vec<f64>)> {
        let letters = self.heading.clone().unwrap_or_else(|| Letters::usual(Residues::Dna));
        let is_numbered = self.rows.first().is_some_and(|row| {
            row.words().count() > letters.codes.len() && matches!(number(row.first_word()), Some(0.0 | 1.0))
        });
        let counts = letters.counts_by_position(self.rows, self.heads_positions || is_numbered)?;
        Ok((letters, counts))
    }
}
