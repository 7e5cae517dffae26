//! Multiple alignments.

mod read;

use mendov_io::{Error, Input, Result, excerpt};
pub use read::AlignmentReader;

use crate::{Alphabet, Record, is_gap};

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
    /// length are accepted if they are A2M without its dots.
    pub fn new(mut rows: Vec<Record>, alphabet: Option<&Alphabet>) -> Result<Self> {
        if rows.iter().all(|row| row.residues().next().is_none()) {
            return Err(Error::new("the alignment has no residues"));
        }
        if let Some(error) = ragged(&rows) {
            rows = with_dots(rows).ok_or(error)??;
        }
        let alphabet = Record::alphabet_of(&rows, alphabet)?;
        Ok(Self { consensus: consensus_by_case(&rows), rows, alphabet, notes: Vec::new() })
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

fn is_insertion(letter: u8) -> bool {
    letter.is_ascii_lowercase() || letter == b'.'
}

/// A2M with its insertions padded, if every row has as many consensus columns.
fn with_dots(mut rows: Vec<Record>) -> Option<Result<Vec<Record>>> {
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

fn too_large() -> Error {
    Error::new(format_args!(
        "the alignment has over {} rows × columns; use fewer rows",
        Alignment::MOST_CELLS
    ))
}

/// The upper-case columns, if no column mixes the two kinds.
fn consensus_by_case(rows: &[Record]) -> Option<Vec<bool>> {
    let kinds = |row: &Record| row.letters.iter().map(|&letter| !is_insertion(letter)).collect::<Vec<_>>();
    let first = kinds(&rows[0]);
    (first.contains(&true) && rows.iter().all(|row| kinds(row) == first)).then_some(first)
}
