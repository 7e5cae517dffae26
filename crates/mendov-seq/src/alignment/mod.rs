//! Multiple alignments.

mod blocks;
mod fasta;
mod nexus;
mod phylip;
mod read;

use fasta::{consensus_by_case, with_dots};
use mendov_io::{Error, Input, Result, excerpt};
pub use read::AlignmentReader;

use crate::{Alphabet, Record, is_gap};

/// The mark for missing data in phylogenetics.
const MISSING: u8 = b'?';

/// Rows of equal length, of DNA or of protein.
///
/// ```
/// use mendov_seq::Alignment;
///
/// let alignment = Alignment::parse("CLUSTAL W\n\na  AC-T\nb  acgt\n")?;
/// assert!(alignment.alphabet().is_dna());
/// assert_eq!(alignment.codes(0), [0, 1, Alignment::GAP, 3]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    rows: Vec<Record>,
    alphabet: Alphabet,
    /// Stockholm's `#=GF` lines, as tag and text.
    pub notes: Vec<(String, String)>,
    /// Whether each column is a consensus column, if the file says so: by Stockholm's `#=GC RF`, or
    /// by A2M's letter case.
    pub consensus: Option<Vec<bool>>,
}

impl Alignment {
    /// Stands for a gap in [`Alignment::codes`].
    pub const GAP: u8 = crate::alphabet::NO_CODE;

    /// The most rows × columns.
    pub const MOST_CELLS: usize = 4_000_000_000;

    /// Checks the rows, and tells DNA from protein unless an alphabet is given. Rows of unequal
    /// length are accepted if they are A2M without its dots. A `?` becomes N or X.
    pub fn new(mut rows: Vec<Record>, alphabet: Option<&Alphabet>) -> Result<Self> {
        if rows.iter().all(|row| row.residues().all(|letter| letter == MISSING)) {
            return Err(Error::new("the alignment has no residues"));
        }
        if let Some(error) = ragged(&rows) {
            rows = with_dots(rows).ok_or(error)??;
        }
        let alphabet = settle_alphabet(&mut rows, alphabet)?;
        Ok(Self { consensus: consensus_by_case(&rows), rows, alphabet, notes: Vec::new() })
    }

    /// The same for rows as FASTA would hold them, which may be such A2M even if their lengths are equal.
    pub fn of_fasta_rows(rows: Vec<Record>, alphabet: Option<&Alphabet>) -> Result<Self> {
        fasta::of_rows(rows, false, alphabet)
    }

    /// Reads a file that holds one alignment.
    pub fn read(input: Input, alphabet: Option<&Alphabet>) -> Result<Self> {
        let name = input.name().to_owned();
        let mut reader = AlignmentReader::new(input, alphabet);
        let first = reader.next().expect("an empty file is an error")?;
        match reader.next().transpose()? {
            None => Ok(first),
            Some(second) => {
                Err(second.rows[0].error("a second alignment starts here; give one").in_file(name))
            }
        }
    }

    /// Reads one alignment from a string.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(Input::from_bytes("alignment text", text)?, None)
    }

    /// The rows; there is at least one.
    pub fn rows(&self) -> &[Record] {
        &self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.rows[0].letters.len()
    }

    /// DNA or protein.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// A row's code in each column, or [`Alignment::GAP`].
    pub fn codes(&self, row: usize) -> Vec<u8> {
        let table = self.alphabet.byte_table().expect("checked when made");
        self.rows[row].letters.iter().map(|&letter| table[letter as usize]).collect()
    }

    /// Whether each column holds insertions: by the file's marks, or else, as in Pfam's seeds, where
    /// most rows that reach across it have a `.`.
    pub fn insert_columns(&self) -> Vec<bool> {
        let Some(consensus) = &self.consensus else { return self.dotted_columns() };
        let skips_one =
            |row: &Record| row.letters.iter().zip(consensus).any(|(&letter, &kept)| !kept && is_gap(letter));
        // Lower-case columns without any gap are only soft-masked.
        let has_insertions =
            consensus.contains(&true) && consensus.contains(&false) && self.rows.iter().any(skips_one);
        consensus.iter().map(|&kept| has_insertions && !kept).collect()
    }

    fn dotted_columns(&self) -> Vec<bool> {
        let mut votes = vec![0_i64; self.width()];
        for letters in self.rows.iter().map(|row| &row.letters) {
            let start = letters.iter().position(|&letter| !is_gap(letter)).unwrap_or(0);
            let end = letters.iter().rposition(|&letter| !is_gap(letter)).map_or(0, |last| last + 1);
            (start..end).for_each(|column| votes[column] += if letters[column] == b'.' { 1 } else { -1 });
        }
        votes.iter().map(|&votes| votes > 0).collect()
    }

    /// The text of the first note with this tag, such as `ID`.
    pub fn note(&self, tag: &str) -> Option<&str> {
        self.notes.iter().find(|note| note.0.eq_ignore_ascii_case(tag)).map(|note| note.1.as_str())
    }
}

/// The error for the first row whose length is not the usual one.
fn ragged(rows: &[Record]) -> Option<Error> {
    let mut lengths: Vec<usize> = rows.iter().map(|row| row.letters.len()).collect();
    lengths.sort_unstable();
    let width = if rows.len() > 2 { lengths[rows.len() / 2] } else { rows.first()?.letters.len() };
    let odd = rows.iter().find(|row| row.letters.len() != width)?;
    let usual = excerpt(rows.iter().find(|row| row.letters.len() == width)?.id.as_bytes());
    let has_gaps = rows.iter().any(|row| row.letters.iter().any(|&letter| is_gap(letter)));
    let advice = if has_gaps {
        "every row needs the same length and a name of its own"
    } else {
        "align the sequences first, for example with 'mendov profile align'"
    };
    let length = odd.letters.len();
    Some(odd.error(format_args!("this row has {length} columns, but '{usual}' has {width}; {advice}")))
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'*' || byte == MISSING || is_gap(byte)
}

/// Refuses a row that holds anything but letters and gaps.
fn check_letters(letters: &[u8]) -> Result<()> {
    match letters.iter().find(|&&byte| !is_letter(byte)) {
        Some(&odd) => Err(Error::new(format_args!("'{}' is no letter and no gap", excerpt(&[odd])))),
        None => Ok(()),
    }
}

/// Replaces `mark` by the first row's letter in its column. The rows have one length.
fn copy_from_first(rows: &mut [Record], mark: u8) -> Result<()> {
    let Some((first, others)) = rows.split_first_mut() else { return Ok(()) };
    if first.letters.contains(&mark) {
        let mark = excerpt(&[mark]);
        return Err(first.error(format_args!(
            "'{mark}' stands for the first row's letter, so that row cannot hold it; write gaps as '-'"
        )));
    }
    for row in others {
        let marked = row.letters.iter_mut().zip(&first.letters).filter(|(letter, _)| **letter == mark);
        marked.for_each(|(letter, &above)| *letter = above);
    }
    Ok(())
}

/// Tells or checks the alphabet, and writes its unknown letter for missing data.
fn settle_alphabet(rows: &mut [Record], chosen: Option<&Alphabet>) -> Result<Alphabet> {
    if !rows.iter().any(|row| row.letters.contains(&MISSING)) {
        return Record::alphabet_of(rows, chosen);
    }
    let replace = |rows: &mut [Record], by: u8| {
        let letters = rows.iter_mut().flat_map(|row| &mut row.letters);
        letters.filter(|letter| **letter == MISSING).for_each(|letter| *letter = by);
    };
    let mut known = rows.to_vec();
    replace(&mut known, b'-');
    let alphabet = Record::alphabet_of(&known, chosen)?;
    replace(rows, if alphabet.is_dna() { b'N' } else { b'X' });
    Ok(alphabet)
}

fn too_large() -> Error {
    Error::new(format_args!(
        "the alignment has over {} rows × columns; use fewer rows",
        Alignment::MOST_CELLS
    ))
}
