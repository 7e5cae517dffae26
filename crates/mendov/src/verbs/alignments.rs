//! A source read as multiple alignments.

use std::iter::once;

use mendov_io::{Origin, Result};
use mendov_seq::{Alignment, AlignmentReader, Alphabet, Layouts, Record};

use super::Source;

/// An alignment, and where it stands in the input.
pub(crate) struct Located<'a> {
    pub alignment: Alignment,
    /// None for rows that are values.
    pub file: Option<&'a Origin>,
    /// Its place in the file, from 1.
    pub number: usize,
}

type Stream<'a> = Box<dyn Iterator<Item = Result<Located<'a>>> + Send + 'a>;

impl Source {
    /// Every alignment of the files, or the one whose rows are the values. Their alphabet is `codes`,
    /// or else the one that the letters suggest.
    pub fn alignments(&self) -> Result<Vec<Alignment>> {
        self.stream_alignments().map(|located| Ok(located?.alignment)).collect()
    }

    /// The same, each read in its turn.
    pub(crate) fn stream_alignments(&self) -> Stream<'_> {
        if self.files().is_empty() {
            return Box::new(once(self.rows().map(|alignment| Located { alignment, file: None, number: 1 })));
        }
        Box::new(self.files().iter().flat_map(|file| self.alignments_of(file)))
    }

    fn alignments_of<'a>(&self, file: &'a Origin) -> Stream<'a> {
        let reader = match file.open_metered(&self.meter) {
            Ok(input) => AlignmentReader::new(input, self.codes.as_ref()),
            Err(error) => return Box::new(once(Err(error))),
        };
        let locate = move |(number, read): (usize, Result<Alignment>)| {
            read.map(|alignment| Located { alignment, file: Some(file), number })
        };
        Box::new((1..).zip(reader).map(locate))
    }

    fn rows(&self) -> Result<Alignment> {
        let mut reader = self.open(&Alphabet::written(), Layouts::Any)?;
        let rows = Record::read_all(&mut reader)?;
        Alignment::of_fasta_rows(rows, self.codes.as_ref()).map_err(|error| error.in_file(reader.name()))
    }
}
