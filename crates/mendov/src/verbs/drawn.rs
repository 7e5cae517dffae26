//! Where drawn sequences go.

use mendov_io::{Finish, Finished, Output, Result, TextBuffer};
use mendov_seq::{Alphabet, Record};

use super::Processed;

const LINE: usize = 60;

/// Takes sequences of any length, a piece at a time. By default it keeps them in memory.
#[derive(Default)]
pub struct SequenceSink {
    output: Option<Output>,
    is_fasta: bool,
    records: Vec<Record>,
}

impl SequenceSink {
    /// Writes FASTA for DNA and protein or if `is_fasta`, and otherwise one sequence a line.
    pub fn file(output: Output, is_fasta: bool) -> Self {
        Self { output: Some(output), is_fasta, records: Vec::new() }
    }

    /// The sequences that were kept. Symbols longer than a character have spaces between them.
    pub fn into_records(self) -> Vec<Record> {
        self.records
    }
}

impl Finish for SequenceSink {
    fn finish(self) -> Result<Finished> {
        self.output.map_or_else(|| Ok(Finished::Value(Box::new(self.records))), Output::finish)
    }
}

/// Spells codes into a sink.
pub(super) struct SequenceWriter<'a> {
    sink: &'a mut SequenceSink,
    words: Vec<String>,
    separator: Option<u8>,
    is_fasta: bool,
    text: TextBuffer,
    pub drawn: Processed,
    /// Letters so far in this record.
    pub length: usize,
}

impl<'a> SequenceWriter<'a> {
    /// An empty line is no record, and lines of one symbol are one, so such sequences get headers.
    pub fn new(sink: &'a mut SequenceSink, alphabet: &Alphabet, may_be_short: bool) -> Self {
        let is_fasta = sink.output.is_some() && (sink.is_fasta || alphabet.name().is_some() || may_be_short);
        let (words, separator) = if alphabet.is_characters() {
            (alphabet.symbols().to_vec(), None)
        } else {
            ((0..alphabet.len() as u32).map(|code| alphabet.word(code).into()).collect(), Some(b' '))
        };
        Self {
            sink,
            words,
            separator,
            is_fasta,
            text: TextBuffer::default(),
            drawn: Processed::new("drew"),
            length: 0,
        }
    }

    /// Adds a record whose letters come from `fill`.
    pub fn record(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        (self.drawn.records, self.length) = (self.drawn.records + 1, 0);
        match &mut self.sink.output {
            Some(output) if self.is_fasta => writeln!(output, ">{}", self.drawn.records)?,
            Some(_) => {}
            None => self.sink.records.push(Record::new(self.drawn.records.to_string(), [])),
        }
        fill(self)?;
        self.drawn.letters += self.length;
        self.sink.output.iter_mut().filter(|_| self.length > 0).try_for_each(|output| output.write(b"\n"))
    }

    pub fn write(&mut self, letters: &[u32]) -> Result<()> {
        let (words, mut length) = (&self.words, self.length);
        self.text.clear();
        self.text.append(letters.iter().map(|&letter| words[letter as usize].len() + 1).sum(), |out| {
            for &letter in letters {
                let gap = if self.is_fasta && length % LINE == 0 { Some(b'\n') } else { self.separator };
                gap.filter(|_| length > 0).into_iter().for_each(|gap| out.byte(gap));
                match words[letter as usize].as_bytes() {
                    &[byte] => out.byte(byte),
                    bytes => out.bytes(bytes),
                }
                length += 1;
            }
        });
        self.length = length;
        if let Some(output) = &mut self.sink.output {
            return output.write(self.text.as_bytes());
        }
        mendov_runtime::check_interrupt();
        let kept = &mut self.sink.records.last_mut().expect("a record was started").letters;
        kept.try_reserve(self.text.as_bytes().len())
            .map_err(|cause| mendov_io::Error::io("cannot keep the sequences", &cause.into()))?;
        kept.extend_from_slice(self.text.as_bytes());
        Ok(())
    }
}
