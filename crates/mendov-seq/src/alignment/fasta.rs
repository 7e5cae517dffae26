//! Aligned FASTA, and A2M and A3M, whose lower-case letters are insertions.

use mendov_io::{Input, Result};

use super::read::MOST_LINE_BYTES;
use super::{Alignment, too_large};
use crate::{Alphabet, Layouts, Record, SequenceReader};

/// HH-suite's records that describe the structure, and are no sequences.
const ANNOTATIONS: [&str; 7] = ["ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_pred", "aa_conf", "aa_dssp"];

pub(super) fn read(mut input: Input, layouts: Layouts, alphabet: Option<&Alphabet>) -> Result<Alignment> {
    let (text, is_annotated) = without_annotations(&mut input)?;
    let name = input.name().to_ascii_lowercase();
    let is_declared = is_annotated || name.split('.').skip(1).any(|ending| ["a2m", "a3m"].contains(&ending));
    let input = Input::from_bytes(input.name(), text)?;
    let rows = Record::read_all(&mut SequenceReader::new(input, &Alphabet::written(), layouts)?)?;
    of_rows(rows, is_declared, alphabet)
}

/// `is_declared` says that the rows are known to be A2M.
pub(super) fn of_rows(
    mut rows: Vec<Record>,
    is_declared: bool,
    alphabet: Option<&Alphabet>,
) -> Result<Alignment> {
    if has_two_readings(&rows) && (is_declared || lines_up_better_as_a2m(&rows)) {
        rows = with_dots(rows).expect("every row has as many consensus columns")?;
    }
    Alignment::new(rows, alphabet)
}

/// The text with the lines of annotations left empty, and whether there were any.
fn without_annotations(input: &mut Input) -> Result<(Vec<u8>, bool)> {
    let (mut text, mut line) = (Vec::new(), Vec::new());
    let (mut is_annotation, mut has_any) = (false, false);
    while input.read_line(&mut line, MOST_LINE_BYTES)? {
        if let Some(header) = line.trim_ascii_start().strip_prefix(b">") {
            let id = header.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
            is_annotation = ANNOTATIONS.iter().any(|name| id.eq_ignore_ascii_case(name.as_bytes()));
            has_any |= is_annotation;
        }
        // MMseqs2 ends an alignment with a zero byte.
        if !is_annotation && line != [0] {
            text.extend(&line);
        }
        text.push(b'\n');
    }
    Ok((text, has_any))
}

fn consensus_letters(row: &Record) -> impl Iterator<Item = &u8> {
    row.letters.iter().filter(|&&letter| !is_insertion(letter))
}

/// Whether rows of one length could be soft-masked FASTA, or A2M without its dots.
fn has_two_readings(rows: &[Record]) -> bool {
    let size = |row: &Record| (row.letters.len(), consensus_letters(row).count());
    let Some(first) = rows.first().map(size) else { return false };
    first.1 < first.0
        && rows.iter().all(|row| size(row) == first)
        && rows.iter().any(|row| row.letters.iter().any(u8::is_ascii_uppercase))
        && consensus_by_case(rows).is_none()
}

/// Whether neighbouring rows share more letters once the insertions are taken out.
fn lines_up_better_as_a2m(rows: &[Record]) -> bool {
    let is_shared = |(a, b): &(&u8, &u8)| a.is_ascii_alphabetic() && a.eq_ignore_ascii_case(b);
    let (mut as_written, mut as_a2m) = (0, 0);
    for (a, b) in rows.iter().zip(&rows[1..]) {
        as_written += a.letters.iter().zip(&b.letters).filter(is_shared).count();
        as_a2m += consensus_letters(a).zip(consensus_letters(b)).filter(is_shared).count();
    }
    as_a2m > as_written
}

fn is_insertion(letter: u8) -> bool {
    letter.is_ascii_lowercase() || letter == b'.'
}

/// A2M with its insertions padded, if every row has as many consensus columns.
pub(super) fn with_dots(mut rows: Vec<Record>) -> Option<Result<Vec<Record>>> {
    let insertions = |row: &Record| -> Vec<usize> {
        row.letters.split(|&letter| !is_insertion(letter)).map(<[u8]>::len).collect()
    };
    let mut longest = insertions(&rows[0]);
    for row in &rows {
        let lengths = insertions(row);
        if lengths.len() != longest.len() || lengths.len() == 1 {
            return None;
        }
        longest.iter_mut().zip(lengths).for_each(|(longest, length)| *longest = length.max(*longest));
    }
    let width = longest.iter().sum::<usize>() + longest.len() - 1;
    if width.saturating_mul(rows.len()) > Alignment::MOST_CELLS {
        return Some(Err(too_large()));
    }
    for row in &mut rows {
        let (mut padded, mut rest) = (Vec::with_capacity(width), &row.letters[..]);
        for (length, longest) in insertions(row).into_iter().zip(&longest) {
            padded.extend(&rest[..length]);
            padded.resize(padded.len() + longest - length, b'.');
            padded.extend(rest.get(length));
            rest = rest.get(length + 1..).unwrap_or_default();
        }
        row.letters = padded;
    }
    Some(Ok(rows))
}

/// The upper-case columns, if no column mixes the two kinds.
pub(super) fn consensus_by_case(rows: &[Record]) -> Option<Vec<bool>> {
    let first: Vec<bool> = rows[0].letters.iter().map(|&letter| !is_insertion(letter)).collect();
    let is_alike = |row: &Record| {
        let kinds = row.letters.iter().zip(&first);
        row.letters.len() == first.len()
            && kinds.fold(true, |all, (&letter, &kept)| all & (is_insertion(letter) != kept))
    };
    (first.contains(&true) && rows.iter().all(is_alike)).then_some(first)
}
