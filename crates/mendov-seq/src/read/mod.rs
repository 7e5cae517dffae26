//! One reader for every sequence format.

mod batch;
mod chunks;
mod faidx;
mod fastq;
mod ids;
mod letters;
mod listed;
mod supplied;
mod text;
mod twobit;

use std::ops::Range;
use std::sync::Arc;

use batch::{Cutting, OpenRecord};
use chunks::{CHUNK, ChunkedFasta};
use faidx::Indexed;
use ids::Ids;
use mendov_io::table::Columns;
use mendov_io::{Error, Input, Result};

use crate::{Alphabet, Codes, PackedDna, Region, Sequences};
use listed::{Held, Listed};
pub(crate) use listed::{IDS, role};
use supplied::Integers;
pub use supplied::{Observations, Supplied};
use text::{Layout, Text};
use twobit::TwoBit;

/// The most symbols decoded at a time where the caller keeps only some, or packs them.
const PIECE: usize = 64 << 10;

/// What records are read for.
#[derive(Clone, Copy)]
enum Purpose {
    /// Of about this many symbols.
    Batch(usize),
    OnePacked,
    AllPacked,
}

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
    /// Lists, columns and tables, which are read whole.
    Held(Held),
    Supplied(Box<supplied::Reader>),
}

/// An input whose format has been told, with what the user should know of it.
struct Opened {
    input: Input,
    format: Format,
    warnings: Vec<String>,
}

/// The start of a record that was passed over unread.
#[derive(Clone, Copy)]
struct Passed {
    symbols: usize,
    record_length: usize,
}

/// The records so far that were a line with no header.
#[derive(Clone, Copy, Default)]
struct Lines {
    /// The first one's length.
    width: usize,
    /// How many had that length before any other came.
    full: u64,
    /// The last one's length.
    last: usize,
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
    later_inputs: Box<dyn Iterator<Item = Result<Opened>> + Send>,
    alphabet: Alphabet,
    warnings: Vec<String>,
    region: Option<Region>,
    region_found: bool,
    /// Whether no record of the current input has been read.
    is_at_start: bool,
    /// The region's record, if an index has led there.
    indexed: Option<Indexed>,
    /// The rest of the current input, if threads parse it. `input` is then empty.
    chunked: Option<ChunkedFasta>,
    /// FASTA of more bytes than this is parsed in chunks.
    chunk_size: usize,
    id: String,
    /// Of the current record, if descriptions are kept.
    description: Option<String>,
    ids: Ids,
    lines: Lines,
    piece: Codes,
    cutting: Option<Cutting>,
    /// The record whose next piece starts the next batch.
    unfinished: Option<OpenRecord>,
}

impl SequenceReader {
    /// Tells the format from the first bytes.
    pub fn new(input: Input, alphabet: &Alphabet, layouts: Layouts) -> Result<Self> {
        Self::of_files([Ok(input)].into_iter(), alphabet, layouts)
    }

    /// Reads several inputs, each opened in its turn. A batch never spans two.
    pub fn of_files(
        inputs: impl Iterator<Item = Result<Input>> + Send + 'static,
        alphabet: &Alphabet,
        layouts: Layouts,
    ) -> Result<Self> {
        let own = alphabet.clone();
        Self::of_opened(inputs.map(move |input| Opened::streaming(input?, &own, layouts)), alphabet.clone())
    }

    /// Takes [`Layouts::Any`], and also lists, columns and tables of states. Without an alphabet, the
    /// symbols are those that occur.
    pub fn of_any(
        inputs: impl Iterator<Item = Result<Input>> + Send + 'static,
        alphabet: Option<&Alphabet>,
        columns: &Columns,
    ) -> Result<Self> {
        let (mut inputs, columns) = (inputs, columns.clone());
        let (alphabet, opened) = match alphabet {
            Some(alphabet) => (alphabet.clone(), Vec::new()),
            None => listed::open_without_alphabet(&mut inputs, &columns)?,
        };
        let own = alphabet.clone();
        let open = move |input: Result<Input>| Listed::of(input?, Some(&own), &columns)?.open(&own, &columns);
        Self::of_opened(opened.into_iter().map(Ok).chain(inputs.map(open)), alphabet)
    }

    /// Reads values. Without an alphabet, the symbols are those that occur. Integers are codes of that
    /// alphabet, or of `meaning` where the alphabet is [`Alphabet::written`].
    pub fn of_supplied(
        supplied: Arc<Supplied>,
        alphabet: Option<&Alphabet>,
        meaning: Option<&Alphabet>,
    ) -> Result<Self> {
        let is_implied = alphabet.is_none();
        let alphabet = alphabet.cloned().map_or_else(|| supplied.alphabet(), Ok)?;
        let integers = if alphabet.is_written() {
            meaning.map(|meaning| Integers::as_codes(meaning, &alphabet))
        } else if alphabet.numbers().is_some() || (is_implied && alphabet.name().is_none()) {
            Some(Integers::as_names(&alphabet))
        } else if supplied.are_codes {
            Some(Integers::as_codes(&alphabet, &alphabet))
        } else {
            Some(Integers::as_codes(&alphabet, &alphabet).without_doubtful(&alphabet))
        };
        Self::of_opened([supplied.open(&alphabet, integers)].into_iter(), alphabet)
    }

    fn of_opened(
        mut inputs: impl Iterator<Item = Result<Opened>> + Send + 'static,
        alphabet: Alphabet,
    ) -> Result<Self> {
        let Opened { input, format, warnings } =
            inputs.next().ok_or_else(|| Error::usage("no sequence file was given"))??;
        Ok(Self {
            input,
            format,
            warnings,
            later_inputs: Box::new(inputs),
            piece: Codes::new(&alphabet),
            alphabet,
            region: None,
            region_found: false,
            is_at_start: true,
            indexed: None,
            chunked: None,
            chunk_size: CHUNK,
            id: String::new(),
            description: None,
            ids: Ids::default(),
            lines: Lines::default(),
            cutting: None,
            unfinished: None,
        })
    }

    /// Makes [`SequenceReader::read_batch`] give only this region, or fail if it is absent. It
    /// reads little else of a 2bit file, or of a FASTA file that has an index. This comes before any reading.
    pub fn restrict(&mut self, region: Option<Region>) {
        self.region = region;
    }

    /// Makes [`SequenceReader::read_batch`] keep what follows the id in each header.
    pub fn keep_descriptions(&mut self) {
        self.description = Some(String::new());
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The alphabet of the codes.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// What the user should know about the input so far.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The first id that was used again, and how many records so far reused one.
    pub fn repeated_ids(&self) -> Option<(&str, usize)> {
        self.ids.repeated.as_ref().map(|(id, count)| (id.as_str(), *count))
    }

    /// Whether the records so far look like one wrapped DNA or protein sequence without a header.
    pub fn looks_wrapped(&self) -> bool {
        let Lines { width, full, last } = self.lines;
        let is_usual = [50, 60, 70, 80].contains(&width) || (width >= 10 && last < width && full > 1);
        self.alphabet.name().is_some()
            && self.ids.count > 1
            && full + 1 >= self.ids.count
            && last <= width
            && is_usual
    }

    /// The error for a region that names no record of this file.
    pub fn region_not_found(&self, region: &Region) -> Error {
        region.not_found(&self.ids.first).in_file(self.name())
    }

    /// Replaces `dna` by the next record and returns its id. The alphabet must be DNA.
    pub fn read_packed(&mut self, dna: &mut PackedDna) -> Result<Option<&str>> {
        dna.clear();
        if self.next_record(true, Purpose::OnePacked)? {
            return self.pack_record(dna).map(|()| Some(&*self.id));
        }
        // Chunks are under way only if batches were read before.
        let mut batch = Sequences::new(&self.alphabet);
        if self.chunked.is_none() || !self.read_batch(&mut batch, 0)? {
            return Ok(None);
        }
        dna.extend(batch.get(0).narrow().expect("only DNA can be packed"));
        batch.id(0).clone_into(&mut self.id);
        Ok(Some(&self.id))
    }

    /// Packs the record that was just reached.
    fn pack_record(&mut self, dna: &mut PackedDna) -> Result<()> {
        dna.clear();
        let mut more = true;
        while more {
            more = self.format.read(&mut self.input, &mut self.piece).map_err(|e| e.in_record(&self.id))?;
            let Codes::Narrow(codes) = &mut self.piece else { panic!("only DNA can be packed") };
            let whole = if more { codes.len() / 64 * 64 } else { codes.len() };
            dna.extend(&codes[..whole]);
            codes.drain(..whole);
        }
        Ok(())
    }

    /// Shows `visit` every record still to come, like [`SequenceReader::read_packed`] but parsing
    /// FASTA on rayon's threads. `visit` may take the record, and must not call into rayon.
    pub fn for_each_packed(
        &mut self,
        mut visit: impl FnMut(&str, &mut PackedDna) -> Result<()> + Send,
    ) -> Result<()> {
        let mut dna = PackedDna::default();
        loop {
            while self.next_record(true, Purpose::AllPacked)? {
                self.pack_record(&mut dna)?;
                visit(&self.id, &mut dna)?;
            }
            let Some(chunked) = self.chunked.take() else { return Ok(()) };
            chunked.for_each_packed(&mut self.ids, &mut visit)?;
        }
    }

    /// Goes straight to the region's record, if the input has an index that lists it.
    fn look_up_region(&mut self) -> Result<()> {
        let (Some(region), Some(path)) = (&self.region, self.input.path()) else { return Ok(()) };
        match &mut self.format {
            Format::TwoBit(file) => file.restrict(region, path),
            Format::Text(text) if text.layout == Layout::Fasta && self.alphabet.name().is_some() => {
                self.indexed = Indexed::find(path, region);
                if let Some(indexed) = &self.indexed {
                    (self.input, text.line) = (indexed.header()?, indexed.line);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes the current record give little more than `range`, if there is an index to do it by.
    fn pass_to(&mut self, range: Range<usize>) -> Result<Option<Passed>> {
        match (&mut self.format, self.indexed.take()) {
            (Format::TwoBit(file), _) => file.pass_to(&mut self.input, range),
            (Format::Text(text), Some(indexed)) => {
                let record_length = indexed.length();
                let range = range.start.min(record_length)..range.end.min(record_length);
                let (letters, lines) = indexed.letters(range.clone())?;
                (self.input, text.line, text.position) = (letters, text.line + lines, range.start);
                Ok(Some(Passed { symbols: range.start, record_length }))
            }
            _ => Ok(None),
        }
    }

    /// Hands the input over to the threads, if it is FASTA of some size.
    fn start_chunks(&mut self) -> Result<()> {
        if let (Format::Text(text), Codes::Narrow(_)) = (&self.format, &self.piece)
            && text.layout == Layout::Fasta
            && self.input.size().is_none_or(|size| size > self.chunk_size as u64)
        {
            let empty = Input::from_plain(self.input.name(), []);
            let input = std::mem::replace(&mut self.input, empty);
            self.chunked = Some(ChunkedFasta::new(input, text, self.description.is_some(), self.chunk_size)?);
        }
        Ok(())
    }

    /// False at the end, and also if the records to come are in `chunked`.
    fn next_record(&mut self, across_inputs: bool, purpose: Purpose) -> Result<bool> {
        loop {
            if std::mem::take(&mut self.is_at_start) {
                match purpose {
                    Purpose::Batch(_) if self.region.is_some() => self.look_up_region()?,
                    Purpose::Batch(symbols) if symbols >= self.chunk_size && self.cutting.is_none() => {
                        self.start_chunks()?
                    }
                    Purpose::AllPacked => self.start_chunks()?,
                    Purpose::Batch(_) | Purpose::OnePacked => {}
                }
            }
            self.chunked.take_if(|chunked| chunked.has_ended());
            if self.chunked.is_some() {
                return Ok(false);
            }
            if self.format.next_record(&mut self.input, &mut self.id, self.ids.count + 1)? {
                break;
            }
            let Some(input) = across_inputs.then(|| self.later_inputs.next()).flatten() else {
                return Ok(false);
            };
            let Opened { input, format, warnings } = input?;
            (self.input, self.format, self.is_at_start) = (input, format, true);
            self.warnings.extend(warnings);
        }
        self.ids.note(&self.id);
        Ok(true)
    }
}

impl Opened {
    fn streaming(mut input: Input, alphabet: &Alphabet, layouts: Layouts) -> Result<Self> {
        let format = if check_format(&mut input)? == Some(mendov_io::Format::TwoBit) {
            Format::TwoBit(TwoBit::open(&mut input, alphabet)?)
        } else {
            Format::Text(Box::new(Text::open(&mut input, alphabet, layouts)?))
        };
        Ok(Self { input, format, warnings: Vec::new() })
    }
}

/// Refuses what is no file of sequences, and gives the format if it has a signature.
fn check_format(input: &mut Input) -> Result<Option<mendov_io::Format>> {
    use mendov_io::Format::{Fasta, Fastq, TwoBit};
    input.check_format(&[Fasta, Fastq, TwoBit], "sequences: FASTA, FASTQ or 2bit")
}

impl Format {
    /// Moves to the next record, which is named by its `number` if the format has no names.
    fn next_record(&mut self, input: &mut Input, id: &mut String, number: u64) -> Result<bool> {
        match self {
            Self::Text(text) => text.next_record(input, id, number),
            Self::TwoBit(file) => file.next_record(input, id),
            Self::Held(held) => Ok(held.next_record(id, number)),
            Self::Supplied(values) => Ok(values.next_record(input, id)),
        }
    }

    /// Appends the next piece of the current record; false once the record has ended.
    fn read(&mut self, input: &mut Input, codes: &mut Codes) -> Result<bool> {
        match self {
            Self::Text(text) => text.read(input, codes),
            Self::TwoBit(file) => file.read(input, codes),
            Self::Held(held) => Ok(held.read(codes)),
            Self::Supplied(values) => values.read(input, codes),
        }
    }

    /// The line on which the record that was just reached starts, or 0.
    fn line(&self) -> u64 {
        match self {
            Self::Text(text) => text.line - u64::from(text.layout != Layout::Lines),
            Self::TwoBit(_) | Self::Supplied(_) => 0,
            Self::Held(held) => held.line(),
        }
    }
}
