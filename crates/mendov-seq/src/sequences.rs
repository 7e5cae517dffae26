//! Encoded sequences in memory.

use std::ops::Range;

use mendov_io::{Input, Result};

use crate::{Alphabet, Layouts, SequenceReader};

/// Codes of an [`Alphabet`]: a byte each where they fit.
#[derive(Clone, Debug, PartialEq)]
pub enum Codes {
    /// For alphabets of up to 255 codes.
    Narrow(Vec<u8>),
    /// For larger ones.
    Wide(Vec<u32>),
}

impl Codes {
    /// An empty store that suits `alphabet`.
    pub fn new(alphabet: &Alphabet) -> Self {
        if alphabet.code_count() < 256 { Self::Narrow(Vec::new()) } else { Self::Wide(Vec::new()) }
    }

    /// A view of all the codes.
    pub fn symbols(&self) -> Symbols<'_> {
        match self {
            Self::Narrow(codes) => Symbols::Narrow(codes),
            Self::Wide(codes) => Symbols::Wide(codes),
        }
    }

    /// Appends a code of the alphabet this store was made for.
    pub fn push(&mut self, code: u32) {
        match self {
            Self::Narrow(codes) => codes.push(code as u8),
            Self::Wide(codes) => codes.push(code),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.symbols().len()
    }

    pub(crate) fn remove(&mut self, range: Range<usize>) {
        match self {
            Self::Narrow(codes) => drop(codes.drain(range)),
            Self::Wide(codes) => drop(codes.drain(range)),
        }
    }
}

/// One encoded sequence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symbols<'a> {
    /// A byte a code.
    Narrow(&'a [u8]),
    /// Four bytes a code.
    Wide(&'a [u32]),
}

impl<'a> Symbols<'a> {
    /// The codes, if they take a byte each, as those of DNA and protein do.
    pub fn narrow(self) -> Option<&'a [u8]> {
        if let Self::Narrow(codes) = self { Some(codes) } else { None }
    }

    /// The number of symbols.
    pub fn len(self) -> usize {
        match self {
            Self::Narrow(codes) => codes.len(),
            Self::Wide(codes) => codes.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The code at a position counted from 0.
    #[inline]
    pub fn at(self, position: usize) -> u32 {
        match self {
            Self::Narrow(codes) => codes[position].into(),
            Self::Wide(codes) => codes[position],
        }
    }

    /// A part of the sequence.
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Narrow(codes) => Self::Narrow(&codes[range]),
            Self::Wide(codes) => Self::Wide(&codes[range]),
        }
    }

    /// The codes in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = u32> + DoubleEndedIterator + 'a {
        (0..self.len()).map(move |position| self.at(position))
    }

    /// The largest code, or 0 for an empty sequence.
    #[inline]
    pub fn largest(self) -> u32 {
        match self {
            Self::Narrow(codes) => codes.iter().fold(0, |top, &code| code.max(top)).into(),
            Self::Wide(codes) => codes.iter().fold(0, |top, &code| code.max(top)),
        }
    }
}

impl<'a> From<&'a [u8]> for Symbols<'a> {
    fn from(codes: &'a [u8]) -> Self {
        Self::Narrow(codes)
    }
}

impl<'a> From<&'a [u32]> for Symbols<'a> {
    fn from(codes: &'a [u32]) -> Self {
        Self::Wide(codes)
    }
}

/// Named sequences in one buffer, so that a million short ones cost no allocation each.
///
/// ```
/// use mendov_seq::{Alphabet, Sequences, Symbols};
///
/// let records = Sequences::parse(">a first\nAC\ngt\n>b\n", &Alphabet::dna()).unwrap();
/// assert_eq!((records.id(0), records.get(0)), ("a", Symbols::Narrow(&[0, 1, 2, 3])));
/// assert!(records.get(1).is_empty());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sequences {
    pub(crate) codes: Codes,
    ids: String,
    records: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    /// Any description follows it, up to the next id.
    id: Range<usize>,
    line: u64,
    codes: Range<usize>,
    offset: usize,
    record_length: usize,
}

impl Sequences {
    /// No sequences yet.
    pub fn new(alphabet: &Alphabet) -> Self {
        Self { codes: Codes::new(alphabet), ids: String::new(), records: Vec::new() }
    }

    /// Reads FASTA, FASTQ or one sequence a line from a string.
    pub fn parse(text: &str, alphabet: &Alphabet) -> Result<Self> {
        let mut reader =
            SequenceReader::new(Input::from_bytes("sequence text", text)?, alphabet, Layouts::Any)?;
        let mut sequences = Self::new(alphabet);
        reader.read_batch(&mut sequences, usize::MAX)?;
        Ok(sequences)
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The number of symbols in all sequences together.
    pub fn total_length(&self) -> usize {
        self.codes.len()
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        let code = if matches!(self.codes, Codes::Wide(_)) { 4 } else { 1 };
        code * self.total_length() + self.ids.len() + size_of_val(&self.records[..])
    }

    /// The first word of a record's header.
    pub fn id(&self, index: usize) -> &str {
        &self.ids[self.records[index].id.clone()]
    }

    /// The rest of a record's header, if the reader was asked to keep it.
    pub fn description(&self, index: usize) -> &str {
        let end = self.records.get(index + 1).map_or(self.ids.len(), |next| next.id.start);
        &self.ids[self.records[index].id.end..end]
    }

    /// The line on which a record starts; 0 if its file has no lines.
    pub fn line(&self, index: usize) -> u64 {
        self.records[index].line
    }

    /// A record's symbols.
    pub fn get(&self, index: usize) -> Symbols<'_> {
        self.codes.symbols().slice(self.records[index].codes.clone())
    }

    /// Where the symbols start in their record: 0 unless a region was read.
    pub fn offset(&self, index: usize) -> usize {
        self.records[index].offset
    }

    /// The length of the whole record, even if only a region was read.
    pub fn record_length(&self, index: usize) -> usize {
        self.records[index].record_length
    }

    /// Every record's symbols.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Symbols<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The same, end to end.
    pub fn into_codes(self) -> Codes {
        self.codes
    }

    pub(crate) fn clear(&mut self) {
        self.codes.remove(0..self.codes.len());
        self.ids.clear();
        self.records.clear();
    }

    /// Gives the last record its description.
    pub(crate) fn describe(&mut self, description: &str) {
        self.ids.push_str(description);
    }

    /// Makes a record of the codes appended since the last one.
    pub(crate) fn close_record(&mut self, id: &str, line: u64, offset: usize, record_length: usize) {
        let start = self.records.last().map_or(0, |entry| entry.codes.end);
        let id_start = self.ids.len();
        self.ids.push_str(id);
        self.records.push(Entry {
            id: id_start..self.ids.len(),
            line,
            codes: start..self.codes.len(),
            offset,
            record_length,
        });
    }
}
