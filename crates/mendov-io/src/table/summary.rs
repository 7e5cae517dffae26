//! The rows that spreadsheets add below the data.

use super::{Reader, Row, is_among};
use crate::{Result, parse_number};

/// Whether a cell heads a row or column of totals.
pub fn is_total(cell: &str) -> bool {
    is_among(cell.trim_end_matches([':', ' ']), "total totals grand_total")
}

/// Whether a cell may head a row or column that sums up the others. `ALL` is also a disease.
pub fn is_summary(cell: &str) -> bool {
    is_total(cell) || is_among(cell.trim_end_matches([':', ' ']), "sum all mean average")
}

impl Row {
    /// Whether this row, one of the last, is named as a total, or holds the sums or means of the rows
    /// above and has no name of its own. `above` gives a column's numbers, or none if it is not in use.
    pub fn sums_up(&self, above: impl Fn(usize) -> Vec<f64>) -> bool {
        /// Among fewer rows, one may be the sum of the others by chance.
        const FEWEST_ROWS: usize = 10;
        let name = self.cell(0);
        let is_mean = is_among(name.trim_end_matches([':', ' ']), "mean average");
        let is_labelled = is_summary(name) || name.is_empty();
        if is_total(name) || (!is_labelled && parse_number(name).is_none()) {
            return is_total(name);
        }
        let mut is_telling = false;
        for column in usize::from(is_labelled)..self.len() {
            let values = above(column);
            if values.is_empty() || self.cell(column).is_empty() {
                continue;
            }
            let Some(value) = parse_number(self.cell(column)) else { return false };
            let sum: f64 = values.iter().sum();
            // A mean is shown to few digits.
            let (expected, tolerance) = if is_mean {
                (sum / values.len() as f64, 0.01 * value.abs().max(1.0))
            } else {
                (sum, 1e-5 * value.abs())
            };
            if (value - expected).abs() > tolerance || !expected.is_finite() {
                return false;
            }
            is_telling |= if is_labelled {
                values.len() > 1
            } else {
                values.len() >= FEWEST_ROWS && !values.contains(&value)
            };
        }
        is_telling
    }
}

impl Reader {
    /// All rows that are left, but for the last that [sum up](Row::sums_up) the others. A total
    /// anywhere else is an error.
    pub fn read_all(&mut self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        while let Some(row) = self.next_row()? {
            rows.push(row.clone());
        }
        while let [others @ .., last] = &rows[..] {
            let data = || others.iter().filter(|row| !is_summary(row.cell(0)));
            let numbers = |column| data().filter_map(|row| parse_number(row.cell(column))).collect();
            if others.is_empty() || !last.sums_up(numbers) {
                break;
            }
            rows.pop();
        }
        match rows.iter().skip(1).find(|row| is_total(row.cell(0))) {
            Some(row) => Err(row.error("this row is a total, but more rows follow; remove it, or rename it")),
            None => Ok(rows),
        }
    }
}
