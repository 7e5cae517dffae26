//! JASPAR's format: under each `>id name`, a row of counts for each letter.

use mendov_io::{Result, excerpt};

use super::{Line, is_numeric, order_of};
use crate::{Motif, Residues};

pub(super) fn parse(lines: &[Line<'_>]) -> Result<Vec<Motif>> {
    let mut motifs = Vec::new();
    for record in lines.chunk_by(|_, next| !next.text.starts_with('>')) {
        let (names, rows) = match record[0].text.strip_prefix('>') {
            Some(names) => (names.trim(), &record[1..]),
            // A lone matrix needs no header, and anything above it is a title.
            None => match record.iter().position(is_row) {
                Some(first) => ("", &record[first..]),
                None => continue,
            },
        };
        let number = (motifs.len() + 1).to_string();
        motifs.push(matrix(&record[0], if names.is_empty() { &number } else { names }, rows)?);
    }
    Ok(motifs)
}

fn label<'a>(row: &Line<'a>) -> Option<&'a str> {
    Some(row.first_word().trim_end_matches(':')).filter(|word| word.len() == 1 && !is_numeric(word))
}

fn is_row(line: &Line<'_>) -> bool {
    line.words().nth(usize::from(label(line).is_some())).is_some_and(is_numeric)
}

fn matrix(title: &Line<'_>, names: &str, rows: &[Line<'_>]) -> Result<Motif> {
    if let Some(other) = rows.iter().find(|row| !is_row(row) && label(row).is_none()) {
        return Err(other.error(format_args!(
            "found '{}' in place of a row of counts; give motifs as MEME, JASPAR or TRANSFAC",
            excerpt(other.text.as_bytes())
        )));
    }
    let order = if rows.iter().all(|row| label(row).is_none()) {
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
    title.motif(names, residues, counts)
}
