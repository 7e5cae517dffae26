//! One reader for every sequence format.

mod fastq;
mod letters;
mod text;
mod twobit;

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

use mendov_io::{Error, Input, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Alphabet, Codes, PackedDna, Region, Sequences};
use text::Text;
use twobit::TwoBit;

/// The most symbols decoded at a time where the caller keeps only some, or packs them.
const PIECE: usize = 64 << 10;

/// Ids past this many are compared with the earlier ones but not remembered.
const MOST_REMEMBERED_IDS: usize = 1_500_000;

/// Which layouts a reader accepts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layouts {
    /// FASTA, FASTQ and 2bit.
    Named,
    /// Those, and text with one sequence a line, whose records are named 1, 2, ….
    Any,
}

enum Format {
    Text(Box<Text>),
    TwoBit(TwoBit),
}

/// Streams the records of a FASTA, FASTQ, 2bit or plain text file as codes of an alphabet.
///
/// ```
/// use mendov_io::Input;
/// use mendov_seq::{Alphabet, Layouts, SequenceReader, Sequences};
///
/// let dna = Alphabet::dna();
/// let input = Input::from_bytes("reads.fq", "@r1\nACGT\n+\nIIII\n")?;
/// let mut reader = SequenceReader::new(input, &dna, Layouts::Named)?;
/// let mut batch = Sequences::new(&dna);
/// while reader.read_batch(&mut batch, 1 << 20)? {
///     assert_eq!((batch.id(0), batch.total_length()), ("r1", 4));
/// }
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct SequenceReader {
    input: Input,
    format: Format,
    later_inputs: Box<dyn Iterator<Item = Result<Input>> + Send>,
    alphabet: Alphabet,
    layouts: Layouts,
    records: u64,
    region: Option<Region>,
    region_found: bool,
    id: String,
    first_id: Option<String>,
    seen: HashSet<u64, BuildHasherDefault<Prehashed>>,
    repeated: Option<(String, usize)>,
    piece: Codes,
}

impl SequenceReader {
    /// Tells the format from the first bytes.
    pub fn new(mut input: Input, alphabet: &Alphabet, layouts: Layouts) -> Result<Self> {
        Ok(Self {
            format: Format::open(&mut input, alphabet, layouts)?,
            input,
            later_inputs: Box::new(std::iter::empty()),
            alphabet: alphabet.clone(),
            layouts,
            records: 0,
            region: None,
            region_found: false,
            id: String::new(),
            first_id: None,
            seen: HashSet::default(),
            repeated: None,
            piece: Codes::new(alphabet),
        })
    }

    /// Goes on with these inputs, each opened in its turn. A batch never spans two.
    pub fn followed_by(self, inputs: impl Iterator<Item = Result<Input>> + Send + 'static) -> Self {
        Self { later_inputs: Box::new(inputs), ..self }
    }

    /// Makes [`SequenceReader::read_batch`] give only this region, or fail if it is absent.
    pub fn restrict(&mut self, region: Option<Region>) {
        self.region = region;
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The first id that was used again, and how many records so far reused one.
    pub fn repeated_ids(&self) -> Option<(&str, usize)> {
        self.repeated.as_ref().map(|(id, count)| (id.as_str(), *count))
    }

    /// Replaces `batch` by the next whole records, about `symbols` in all. False at the end.
    pub fn read_batch(&mut self, batch: &mut Sequences, symbols: usize) -> Result<bool> {
        // What a record costs beside its symbols, so that empty ones also fill a batch.
        const RECORD: usize = 64;
        batch.clear();
        while batch.total_length() + RECORD * batch.len() < symbols && self.next_record(batch.is_empty())? {
            let wanted = self.region.as_ref().map_or(Some(0..usize::MAX), |region| region.range_in(&self.id));
            let keep = wanted.clone().unwrap_or(0..0);
            let (mut length, mut more) = (0, true);
            while more {
                let before = batch.codes.len();
                more =
                    self.format.read(&mut self.input, &mut batch.codes).map_err(|e| e.in_record(&self.id))?;
                let count = batch.codes.len() - before;
                let index = |position: usize| before + position.saturating_sub(length).min(count);
                batch.codes.remove(index(keep.end)..before + count);
                batch.codes.remove(before..index(keep.start));
                length += count;
            }
            if let Some(wanted) = wanted {
                if let Some(region) = &self.region {
                    region.clip(wanted, length).map_err(|e| e.in_file(self.name()))?;
                }
                self.region_found = true;
                batch.close_record(&self.id, keep.start, length);
            }
        }
        match &self.region {
            Some(region) if !self.region_found => Err(self.region_not_found(region)),
            _ => Ok(!batch.is_empty()),
        }
    }

    /// The error for a region that names no record of this file.
    pub fn region_not_found(&self, region: &Region) -> Error {
        region.not_found(self.first_id.as_deref().unwrap_or_default()).in_file(self.name())
    }

    /// Replaces `dna` by the next record and returns its id. The alphabet must be DNA.
    pub fn read_packed(&mut self, dna: &mut PackedDna) -> Result<Option<&str>> {
        dna.clear();
        if !self.next_record(true)? {
            return Ok(None);
        }
        let mut more = true;
        while more {
            more = self.format.read(&mut self.input, &mut self.piece).map_err(|e| e.in_record(&self.id))?;
            let Codes::Narrow(codes) = &mut self.piece else { panic!("only DNA can be packed") };
            let whole = if more { codes.len() / 64 * 64 } else { codes.len() };
            dna.extend(&codes[..whole]);
            codes.drain(..whole);
        }
        Ok(Some(&self.id))
    }

    fn next_record(&mut self, across_inputs: bool) -> Result<bool> {
        while !self.format.next_record(&mut self.input, &mut self.id, self.records + 1)? {
            let Some(input) = across_inputs.then(|| self.later_inputs.next()).flatten() else {
                return Ok(false);
            };
            self.input = input?;
            self.format = Format::open(&mut self.input, &self.alphabet, self.layouts)?;
        }
        self.records += 1;
        self.first_id.get_or_insert_with(|| self.id.clone());
        let hash = xxh3_64(self.id.as_bytes());
        let is_new = if self.seen.len() < MOST_REMEMBERED_IDS {
            self.seen.insert(hash)
        } else {
            !self.seen.contains(&hash)
        };
        if !is_new {
            self.repeated.get_or_insert_with(|| (self.id.clone(), 0)).1 += 1;
        }
        Ok(true)
    }
}

impl Format {
    fn open(input: &mut Input, alphabet: &Alphabet, layouts: Layouts) -> Result<Self> {
        Ok(if twobit::has_signature(input.peek()?) {
            Self::TwoBit(TwoBit::open(input, alphabet)?)
        } else {
            Self::Text(Box::new(Text::open(input, alphabet, layouts)?))
        })
    }

    /// Moves to the next record, which is named by its `number` if the format has no names.
    fn next_record(&mut self, input: &mut Input, id: &mut String, number: u64) -> Result<bool> {
        match self {
            Self::Text(text) => text.next_record(input, id, number),
            Self::TwoBit(file) => file.next_record(input, id),
        }
    }

    /// Appends the next piece of the current record; false once the record has ended.
    fn read(&mut self, input: &mut Input, codes: &mut Codes) -> Result<bool> {
        match self {
            Self::Text(text) => text.read(input, codes),
            Self::TwoBit(file) => file.read(input, codes),
        }
    }
}

#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64(bytes);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}
