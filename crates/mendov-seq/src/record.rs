//! Sequences with their letters as written, for work that must give them back unchanged.

use std::sync::Arc;

use mendov_io::{Error, Result, excerpt};

use crate::alphabet::NO_CODE;
use crate::{Alphabet, SequenceReader, Sequences};

/// A named sequence that keeps its letter case, its rare letters and any gaps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// The first word of the header.
    pub id: String,
    /// The rest of the header.
    pub description: String,
    /// Letters, `*`, and the gaps `-`, `.` and `~`.
    pub letters: Vec<u8>,
    /// Where the record starts in its file; 0 if it has no line.
    pub line: u64,
    /// That file, where records of several are mixed.
    pub file: Option<Arc<str>>,
}

/// Whether a byte of [`Record::letters`] is a gap.
pub fn is_gap(letter: u8) -> bool {
    matches!(letter, b'-' | b'.' | b'~')
}

/// An id with `_` for its white space, at which FASTA, Stockholm and HMMER's tables would end it.
pub fn id_as_word(id: &str) -> String {
    id.replace(char::is_whitespace, "_")
}

impl Record {
    /// A record that comes from no file.
    pub fn new(id: impl Into<String>, letters: impl Into<Vec<u8>>) -> Self {
        Self { id: id.into(), letters: letters.into(), ..Self::default() }
    }

    /// Every record of a reader that was opened with [`Alphabet::written`].
    pub fn read_all(reader: &mut SequenceReader) -> Result<Vec<Self>> {
        let written = Alphabet::written();
        let bytes: [u8; 256] =
            std::array::from_fn(|code| written.symbols().get(code).map_or(0, |symbol| symbol.as_bytes()[0]));
        let (mut batch, mut records) = (Sequences::new(&written), Vec::new());
        reader.keep_descriptions();
        while reader.read_batch(&mut batch, 1 << 20)? {
            let file: Arc<str> = reader.name().into();
            records.extend((0..batch.len()).map(|index| {
                Self {
                    id: batch.id(index).into(),
                    description: batch.description(index).into(),
                    letters: batch
                        .get(index)
                        .narrow()
                        .unwrap_or_default()
                        .iter()
                        .map(|&code| bytes[usize::from(code)])
                        .collect(),
                    line: batch.line(index),
                    file: Some(file.clone()),
                }
            }));
        }
        Ok(records)
    }

    /// The letters without the gaps.
    pub fn residues(&self) -> impl Iterator<Item = u8> {
        self.letters.iter().copied().filter(|&letter| !is_gap(letter))
    }

    /// The codes of the residues, in an alphabet that [`Record::alphabet_of`] gave or accepted.
    pub fn codes(&self, alphabet: &Alphabet) -> Vec<u8> {
        let table = alphabet.byte_table().expect("symbols of one byte");
        let mut codes: Vec<u8> = self.letters.iter().map(|&letter| table[letter as usize]).collect();
        if codes.contains(&NO_CODE) {
            codes.retain(|&code| code != NO_CODE);
        }
        codes
    }

    /// The same for letters that have not been checked.
    pub fn encode(letters: impl Into<Vec<u8>>, alphabet: &Alphabet) -> Result<Vec<u8>> {
        let records = [Self::new("1", letters)];
        Self::alphabet_of(&records, Some(alphabet)).map(|_| records[0].codes(alphabet))
    }

    /// [`LetterCounts::is_surely_dna`].
    pub fn is_surely_dna(&self) -> bool {
        // A protein gives itself away early, which saves counting all of its letters.
        let mut telling = self.letters.iter().filter(|letter| ONLY_PROTEIN.contains(letter));
        telling.nth(self.letters.len() / 50).is_none() && LetterCounts::of(self.residues()).is_surely_dna()
    }

    /// An error in this record.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        let error = self.file.iter().fold(Error::new(message).in_record(&self.id), Error::in_file);
        if self.line > 0 { error.at_line(self.line) } else { error }
    }

    /// DNA or protein, whichever the records are; a mix of both is an error. A `chosen` alphabet is
    /// only checked.
    pub fn alphabet_of(records: &[Self], chosen: Option<&Alphabet>) -> Result<Alphabet> {
        let alphabet = chosen.cloned().map_or_else(|| Self::guess_alphabet(records), Ok)?;
        let table =
            alphabet.byte_table().ok_or_else(|| Error::usage("the alphabet must be dna or protein"))?;
        let is_wrong: [bool; 256] = std::array::from_fn(|byte| table[byte] == NO_CODE && !is_gap(byte as u8));
        for record in records.iter().filter(|record| {
            record.letters.iter().fold(false, |any, &letter| any | is_wrong[usize::from(letter)])
        }) {
            let mut letters = record.residues().enumerate();
            if let Some((at, letter)) = letters.find(|&(_, letter)| table[letter as usize] == NO_CODE) {
                return Err(record.error(alphabet.explain(&[letter], at + 1)));
            }
        }
        Ok(alphabet)
    }

    fn guess_alphabet(records: &[Self]) -> Result<Alphabet> {
        let (mut all, mut dna, mut protein) = (LetterCounts::default(), None, None);
        for record in records {
            let counts = LetterCounts::of(record.letters.iter().copied());
            dna = dna.or(counts.is_surely_dna().then_some(record));
            protein = protein.or((counts.sum(ONLY_PROTEIN) > 0).then_some((record, counts.is_mostly_dna())));
            all.0.iter_mut().zip(counts.0).for_each(|(sum, count)| *sum += count);
        }
        match (dna, protein) {
            (Some(dna), Some((protein, false))) => {
                let (odd, kind, other, its_kind) = if all.is_mostly_dna() {
                    (protein, "protein", dna, "DNA")
                } else {
                    (dna, "DNA", protein, "protein")
                };
                let other = excerpt(other.id.as_bytes());
                Err(odd.error(format_args!(
                    "this looks like {kind}, but '{other}' like {its_kind}; keep one kind, or give `alphabet`"
                )))
            }
            (None, Some((_, false))) => Ok(Alphabet::protein()),
            _ => Ok(if all.is_mostly_dna() { Alphabet::dna() } else { Alphabet::protein() }),
        }
    }
}

const BASES: &[u8] = b"ACGTUN";
/// The amino acids whose letters are no codes of DNA.
const ONLY_PROTEIN: &[u8] = b"EFILPQ";

/// How often each letter occurs, in either case.
#[derive(Clone, Copy, Debug, Default)]
pub struct LetterCounts([usize; 32]);

impl LetterCounts {
    /// Counts the letters among some bytes.
    pub fn of(letters: impl IntoIterator<Item = u8>) -> Self {
        let mut counts = Self::default();
        letters
            .into_iter()
            .for_each(|letter| counts.0[usize::from(letter & 31)] += usize::from(letter & 0xc0 == 0x40));
        counts
    }

    fn sum(&self, letters: &[u8]) -> usize {
        letters.iter().map(|letter| self.0[usize::from(letter & 31)]).sum()
    }

    fn total(&self) -> usize {
        self.0.iter().sum()
    }

    fn is_mostly_dna(&self) -> bool {
        self.sum(BASES) * 10 >= self.total() * 8
    }

    /// Silks are all glycine and alanine, and a coin may nearly always fall on T, so one or two bases
    /// do not make DNA.
    fn has_three_bases(&self) -> bool {
        let has_share = |base: &&[u8]| self.sum(base) * 20 >= self.sum(b"ACGTU");
        [&b"A"[..], b"C", b"G", b"TU"].into_iter().filter(has_share).count() >= 3
    }

    /// Whether no real protein has such letters.
    pub fn is_surely_dna(&self) -> bool {
        self.sum(b"ACGTU") >= 20 && self.sum(BASES) * 100 >= self.total() * 98 && self.has_three_bases()
    }

    /// Whether symbols that could be of any alphabet are DNA.
    pub fn are_dna(symbols: &[u8]) -> bool {
        let counts = Self::of(symbols.iter().copied());
        let are_letters = counts.total() * 10 >= symbols.len() * 9;
        counts.sum(BASES) == symbols.len()
            || (are_letters && counts.is_mostly_dna() && counts.has_three_bases())
    }
}
