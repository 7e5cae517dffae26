//! PHYLIP: the numbers of rows and columns, then the rows.
//!
//! A file does not say whether it is interleaved, nor whether its names take ten characters or end
//! at a space. So each layout is tried, and those that give every row its columns must agree.

use mendov_io::{Error, Result};

use super::read::numbered_lines;
use super::{Alignment, check_letters, copy_from_first};
use crate::{Alphabet, Record};

const STRICT_NAME_LENGTH: usize = 10;

type Line<'a> = (u64, &'a str);

#[derive(Clone, Copy)]
pub(super) struct Dimensions {
    rows: usize,
    columns: usize,
}

#[derive(Clone, Copy)]
enum Names {
    Relaxed,
    Strict,
}

/// Of a header line, where options of one letter may follow the numbers.
pub(super) fn dimensions(line: &str) -> Option<Dimensions> {
    let mut words = line.split_whitespace();
    let [rows, columns] = [words.next()?, words.next()?].map(|word| word.parse().ok().filter(|&n| n > 0));
    let is_option = |word: &str| word.len() == 1 && word.starts_with(char::is_alphabetic);
    let dimensions = Dimensions { rows: rows?, columns: columns? };
    words.all(is_option).then_some(dimensions)
}

/// Each data set of a file. What stands above the first is a title.
pub(super) fn parse(text: &str, alphabet: Option<&Alphabet>) -> Result<Vec<Alignment>> {
    let lines: Vec<Line<'_>> = numbered_lines(text).filter(|line| !line.1.trim().is_empty()).collect();
    let mut alignments = Vec::new();
    for set in lines.chunk_by(|_, next| dimensions(next.1).is_none()) {
        let Some(size) = dimensions(set[0].1) else { continue };
        let mut rows = rows(set[0].0, &set[1..], size)?;
        copy_from_first(&mut rows, b'.')?;
        alignments.push(Alignment { consensus: None, ..Alignment::new(rows, alphabet)? });
    }
    if alignments.is_empty() {
        return Err(Error::new("found no line with the numbers of rows and columns"));
    }
    Ok(alignments)
}

fn rows(header: u64, lines: &[Line<'_>], size: Dimensions) -> Result<Vec<Record>> {
    let layouts =
        if lines.len() == size.rows { &[interleaved as Layout][..] } else { &[interleaved, sequential] };
    let (mut fitting, mut faults) = (Vec::new(), Vec::new());
    for names in [Names::Relaxed, Names::Strict] {
        for layout in layouts {
            let rows = layout(lines, size, names);
            match fault(&rows, size) {
                None => fitting.push(rows),
                Some(error) => {
                    faults.push((rows.iter().filter(|row| row.letters.len() == size.columns).count(), error))
                }
            }
        }
    }
    let Some(rows) = fitting.first() else {
        // The layout that fits most rows is the likeliest.
        let (_, error) = faults.into_iter().rev().max_by_key(|fault| fault.0).expect("some layout was tried");
        return Err(error);
    };
    if fitting.iter().any(|other| other.iter().zip(rows).any(|(a, b)| a.letters != b.letters)) {
        let message =
            "this PHYLIP file can be read as interleaved and as sequential; put each row on one line";
        return Err(Error::new(message).at_line(header));
    }
    Ok(fitting.swap_remove(0))
}

fn fault(rows: &[Record], size: Dimensions) -> Option<Error> {
    for row in rows {
        if let Err(error) = check_letters(&row.letters) {
            return Some(row.error(error));
        }
        if row.letters.len() != size.columns {
            let (found, promised) = (row.letters.len(), size.columns);
            return Some(
                row.error(format_args!(
                    "this row has {found} columns, but the PHYLIP header says {promised}"
                )),
            );
        }
    }
    let (found, promised) = (rows.len(), size.rows);
    (found != promised)
        .then(|| Error::new(format_args!("found {found} rows, but the PHYLIP header says {promised}")))
}

type Layout = fn(&[Line<'_>], Dimensions, Names) -> Vec<Record>;

fn interleaved(lines: &[Line<'_>], size: Dimensions, names: Names) -> Vec<Record> {
    let (first_block, rest) = lines.split_at(size.rows.min(lines.len()));
    let mut rows: Vec<Record> = first_block.iter().map(|&line| start_row(line, names)).collect();
    let repeats_name =
        |(index, line): (usize, &Line<'_>)| start_row(*line, names).id == rows[index % size.rows].id;
    let are_named = rest.iter().enumerate().all(repeats_name);
    for (index, line) in rest.iter().enumerate() {
        let piece = if are_named { names.split(line.1).1 } else { line.1 };
        rows[index % size.rows].letters.extend(letters(piece));
    }
    rows
}

fn sequential(lines: &[Line<'_>], size: Dimensions, names: Names) -> Vec<Record> {
    let mut rows: Vec<Record> = Vec::new();
    for &line in lines {
        match rows.last_mut().filter(|row| row.letters.len() < size.columns) {
            Some(row) => row.letters.extend(letters(line.1)),
            None => rows.push(start_row(line, names)),
        }
    }
    rows
}

fn start_row((line, text): Line<'_>, names: Names) -> Record {
    let (name, piece) = names.split(text);
    let id = name.split_whitespace().collect::<Vec<_>>().join("_");
    Record { id, letters: letters(piece).collect(), line, ..Record::default() }
}

fn letters(piece: &str) -> impl Iterator<Item = u8> {
    piece.bytes().filter(|byte| !byte.is_ascii_whitespace())
}

impl Names {
    /// A line's name, and the rest.
    fn split(self, line: &str) -> (&str, &str) {
        match self {
            Self::Relaxed => line.trim().split_once(char::is_whitespace).unwrap_or((line, "")),
            Self::Strict => {
                line.split_at(line.char_indices().nth(STRICT_NAME_LENGTH).map_or(line.len(), |c| c.0))
            }
        }
    }
}
