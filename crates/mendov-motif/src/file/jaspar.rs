//! JASPAR's format: under each `>id name`, a row of counts for each letter.

use mendov_io::{Result, excerpt};

use super::{Line, is_numeric, number, order_of, refuse_thousands};
use crate::{Motif, Residues};

pub(super) fn parse(lines: &[Line<'_>]) -> Result<Vec<Motif>> {
    let mut motifs = Vec::new();
    for record in lines.chunk_by(|_, next| !next.text.starts_with('>')) {
        let (names, rows) = match record[0].text.strip_prefix('>') {
            Some(names) => (names.trim(), &record[1..]),
            // A lone matrix needs no header, and anything above it is a title.
            None => match record.iter().position(|line| is_row(line) && is_mostly_numbers(line)) {
                Some(first) => ("", &record[first..]),
                None => continue,
            },
        };
        let rank = (motifs.len() + 1).to_string();
        motifs.push(matrix(&record[0], if names.is_empty() { &rank } else { names }, rows)?);
    }
    Ok(motifs)
}

fn label<'a>(row: &Line<'a>) -> Option<&'a str> {
    Some(row.first_word().trim_end_matches(':')).filter(|word| word.len() == 1 && !is_numeric(word))
}

pub(super) fn is_row(line: &Line<'_>) -> bool {
    line.words().nth(usize::from(label(line).is_some())).is_some_and(is_numeric)
}

/// Tells a row from a title that starts with a number.
fn is_mostly_numbers(line: &Line<'_>) -> bool {
    let words = line.words().skip(usize::from(label(line).is_some()));
    2 * words.clone().filter(|word| is_numeric(word)).count() > words.count()
}

/// Whether rows without letters could be positions, numbered or not. Where there are four, only the
/// sums can tell: every position counts the same sites.
fn may_be_positions(rows: &[Line<'_>]) -> bool {
    let table: Option<Vec<Vec<f64>>> = rows.iter().map(|row| row.words().map(number).collect()).collect();
    let Some(table) = table.filter(|table| !table.is_empty()) else { return false };
    let have = |numbers: usize| table.iter().all(|row| row.len() == numbers);
    let is_numbered = have(5) && table[0][0] <= 1.0 && table.is_sorted_by(|a, b| a[0] + 1.0 == b[0]);
    if !have(4) && !is_numbered {
        return false;
    }
    let agree = |sums: &[f64], within: f64| {
        sums.iter().fold(0.0, |top, &sum| sum.max(top))
            <= within * sums.iter().fold(f64::INFINITY, |low, &sum| sum.min(low))
    };
    let across: Vec<f64> = table.iter().map(|row| row[usize::from(is_numbered)..].iter().sum()).collect();
    let down: Vec<f64> = (0..table[0].len()).map(|j| table.iter().map(|row| row[j]).sum()).collect();
    table.len() != 4 || agree(&across, 1.02) || !agree(&down, 1.1)
}

fn matrix(title: &Line<'_>, names: &str, rows: &[Line<'_>]) -> Result<Motif> {
    if let Some(other) = rows.iter().find(|row| !is_row(row) && label(row).is_none()) {
        return Err(other.error(format_args!(
            "found '{}' in place of a row of counts; give motifs as MEME, JASPAR or TRANSFAC",
            excerpt(other.text.as_bytes())
        )));
    }
    let order = if rows.iter().all(|row| label(row).is_none()) {
        if may_be_positions(rows) {
            return Err(title.error(
                "this matrix may have a row for each position, as in HOMER, HOCOMOCO and CIS-BP files; \
                 give it as MEME, or with four rows that start with A, C, G and T",
            ));
        }
        (rows.len() == 4).then(|| (Residues::Dna, vec![0, 1, 2, 3]))
    } else {
        order_of(rows.iter().map(|row| label(row).unwrap_or("")))
    };
    let (residues, codes) = order.ok_or_else(|| {
        title.error(format_args!("this matrix has {} rows; it needs one each for A, C, G and T", rows.len()))
    })?;
    let mut counts = Vec::new();
    for (row, code) in rows.iter().zip(codes) {
        let numbers = row.numbers(row.words().skip(usize::from(label(row).is_some())))?;
        if row.number == rows[0].number {
            counts.resize(numbers.len() * residues.count(), 0.0);
        } else if numbers.len() * residues.count() != counts.len() {
            let (found, first) = (numbers.len(), counts.len() / residues.count());
            return Err(row
                .error(format_args!("found {found} counts, and {first} in the first row; make them equal")));
        }
        counts.iter_mut().skip(code).step_by(residues.count()).zip(numbers).for_each(|(cell, n)| *cell = n);
    }
    refuse_thousands(rows, residues, &counts)?;
    title.motif(names, residues, counts)
}
