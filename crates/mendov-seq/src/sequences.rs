//! Encoded sequences in memory.

use std::ops::Range;

use mendov_io::{Input, Result};

use crate::pages::Pages;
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
            _ if range.is_empty() => {}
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
    #[inline]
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
    #[inline]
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
    store: Store,
    pub(crate) index: Index,
}

#[derive(Debug)]
enum Store {
    Growing(Codes),
    /// For a large file that threads parse.
    Pages(Pages),
}

impl Store {
    #[inline]
    fn symbols(&self) -> Symbols<'_> {
        match self {
            Self::Growing(codes) => codes.symbols(),
            Self::Pages(pages) => Symbols::Narrow(pages.bytes()),
        }
    }
}

impl Clone for Store {
    fn clone(&self) -> Self {
        Self::Growing(match self {
            Self::Growing(codes) => codes.clone(),
            Self::Pages(pages) => Codes::Narrow(pages.bytes().to_vec()),
        })
    }
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        self.symbols() == other.symbols()
    }
}

/// The records' names, and where their codes lie end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Index {
    ids: String,
    records: Vec<Entry>,
    /// See [`Sequences::overlaps`].
    pub overlaps: [usize; 2],
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    /// Any description follows it, up to the next id.
    id: Range<usize>,
    line: u64,
    codes: Range<usize>,
    offset: usize,
    left_out: usize,
}

impl Sequences {
    /// No sequences yet.
    pub fn new(alphabet: &Alphabet) -> Self {
        Self { store: Store::Growing(Codes::new(alphabet)), index: Index::default() }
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
    #[inline]
    pub fn len(&self) -> usize {
        self.index.records.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.index.records.is_empty()
    }

    /// The number of symbols in all sequences together.
    pub fn total_length(&self) -> usize {
        self.store.symbols().len()
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        let code = if matches!(self.store.symbols(), Symbols::Wide(_)) { 4 } else { 1 };
        code * self.total_length() + self.index.ids.len() + size_of_val(&self.index.records[..])
    }

    /// The first word of a record's header.
    #[inline]
    pub fn id(&self, index: usize) -> &str {
        self.index.id(index)
    }

    /// The rest of a record's header, if the reader was asked to keep it.
    pub fn description(&self, index: usize) -> &str {
        let end = self.index.records.get(index + 1).map_or(self.index.ids.len(), |next| next.id.start);
        &self.index.ids[self.index.records[index].id.end..end]
    }

    /// The line on which a record starts; 0 if its file has no lines.
    pub fn line(&self, index: usize) -> u64 {
        self.index.records[index].line
    }

    /// A record's symbols.
    #[inline]
    pub fn get(&self, index: usize) -> Symbols<'_> {
        self.store.symbols().slice(self.index.records[index].codes.clone())
    }

    /// Where the symbols start in their record: 0 unless a region was read.
    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        self.index.records[index].offset
    }

    /// The length of the whole record, even if only a region was read.
    #[inline]
    pub fn record_length(&self, index: usize) -> usize {
        self.get(index).len() + self.index.records[index].left_out
    }

    /// How many symbols a piece of a record has in common with the piece before, and with the piece after.
    /// Both are 0 for a record that was not [cut](SequenceReader::cut_records).
    #[inline]
    pub fn overlaps(&self, index: usize) -> [usize; 2] {
        let [before, after] = self.index.overlaps;
        [if index == 0 { before } else { 0 }, if index + 1 == self.len() { after } else { 0 }]
    }

    /// Every record's symbols.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Symbols<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The same, end to end.
    pub fn into_codes(mut self) -> Codes {
        std::mem::replace(self.codes_mut(), Codes::Narrow(Vec::new()))
    }

    pub(crate) fn codes_mut(&mut self) -> &mut Codes {
        if let Store::Pages(_) = self.store {
            self.store = self.store.clone();
        }
        let Store::Growing(codes) = &mut self.store else { unreachable!("a clone can grow") };
        codes
    }

    pub(crate) fn clear(&mut self) {
        match &mut self.store {
            Store::Growing(codes) => codes.remove(0..codes.len()),
            Store::Pages(pages) => pages.len = 0,
        }
        self.index.ids.clear();
        self.index.records.clear();
        self.index.overlaps = [0; 2];
    }

    /// Empties a batch of narrow codes for threads to fill. It keeps any pages that it has.
    pub(crate) fn clear_into_pages(&mut self, capacity: usize) -> Result<(&mut Pages, &mut Index)> {
        self.clear();
        if let Store::Growing(_) = self.store {
            self.store = Store::Pages(Pages::with_capacity(capacity)?);
        }
        let Store::Pages(pages) = &mut self.store else { unreachable!("they were just made") };
        Ok((pages, &mut self.index))
    }
}

impl Index {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn id(&self, index: usize) -> &str {
        &self.ids[self.records[index].id.clone()]
    }

    fn end(&self) -> usize {
        self.records.last().map_or(0, |entry| entry.codes.end)
    }

    pub fn last_length(&self) -> usize {
        self.records.last().map_or(0, |entry| entry.codes.len())
    }

    /// Whether these records are a batch of about `symbols`.
    pub fn fills_batch(&self, symbols: usize) -> bool {
        /// What a record costs beside its symbols, so that empty ones also fill a batch.
        const RECORD: usize = 64;
        !self.records.is_empty() && self.end() + RECORD * self.len() >= symbols
    }

    /// Adds a record that has no codes yet. They will start at `offset` in the whole record, which has
    /// `left_out` symbols beside them.
    #[inline]
    pub fn push(&mut self, id: &str, line: u64, offset: usize, left_out: usize) {
        let (id_start, codes) = (self.ids.len(), self.end()..self.end());
        self.ids.push_str(id);
        self.records.push(Entry { id: id_start..self.ids.len(), line, codes, offset, left_out });
    }

    /// Gives the last record its description.
    #[inline]
    pub fn describe(&mut self, description: &str) {
        if !description.is_empty() {
            self.ids.push_str(description);
        }
    }

    /// Gives the last record, if there is one, the codes up to `end`.
    #[inline]
    pub fn end_last_at(&mut self, end: usize) {
        if let Some(entry) = self.records.last_mut() {
            entry.codes.end = end;
        }
    }
}
