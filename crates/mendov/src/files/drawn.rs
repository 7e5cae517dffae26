//! The file of drawn sequences.

use std::path::Path;

use mendov_io::{Output, Result, Rows};
use mendov_seq::Alphabet;

use super::{Report, counted, outputs};

const LINE: usize = 60;
const FASTA: [&str; 4] = ["fa", "fasta", "fna", "faa"];

/// FASTA for DNA and protein, and otherwise one sequence a line. Records are named 1, 2, ….
pub(super) struct Drawn<'a> {
    output: Output,
    alphabet: &'a Alphabet,
    is_fasta: bool,
    rows: Rows,
    records: usize,
    total: usize,
    /// Letters so far in this record.
    pub length: usize,
}

impl<'a> Drawn<'a> {
    /// An empty line is no record, and lines of one symbol are one, so such sequences get headers.
    pub fn create(path: &Path, alphabet: &'a Alphabet, may_be_short: bool) -> Result<Self> {
        let is_fasta =
            alphabet.name().is_some() || may_be_short || FASTA.contains(&&*mendov_io::format_extension(path));
        Ok(Self {
            output: outputs::create(path, &FASTA)?,
            alphabet,
            is_fasta,
            rows: Rows::default(),
            records: 0,
            total: 0,
            length: 0,
        })
    }

    /// Adds a record whose letters come from `fill`.
    pub fn record(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        (self.records, self.length) = (self.records + 1, 0);
        if self.is_fasta {
            writeln!(self.output, ">{}", self.records)?;
        }
        fill(self)?;
        self.total += self.length;
        self.output.write(if self.length > 0 { b"\n" } else { b"" })
    }

    pub fn write(&mut self, letters: &[u32]) -> Result<()> {
        let (symbols, separator, mut length) =
            (self.alphabet.symbols(), (!self.alphabet.is_characters()).then_some(b' '), self.length);
        self.rows.clear();
        self.rows.append(letters.iter().map(|&letter| symbols[letter as usize].len() + 1).sum(), |pen| {
            for &letter in letters {
                let gap = if self.is_fasta && length % LINE == 0 { Some(b'\n') } else { separator };
                gap.filter(|_| length > 0).into_iter().for_each(|gap| pen.byte(gap));
                match symbols[letter as usize].as_bytes() {
                    &[byte] => pen.byte(byte),
                    bytes => pen.bytes(bytes),
                }
                length += 1;
            }
        });
        self.length = length;
        self.output.write(self.rows.as_bytes())
    }

    /// Commits the file together with `others`.
    pub fn finish(self, others: Option<Output>) -> Result<Report> {
        Output::commit_all([self.output].into_iter().chain(others))?;
        Ok(Report::new(format!(
            "drew {} in {}",
            counted(self.total, "letter"),
            counted(self.records, "record")
        )))
    }
}
