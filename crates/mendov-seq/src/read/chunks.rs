//! Packing FASTA on several threads: each takes a chunk of text and parses it in its own cache.

use std::ops::Range;
use std::sync::Arc;

use mendov_io::{Input, Result};
use mendov_runtime::ordered_pipeline;

use super::text::Text;
use super::{Ids, pack};
use crate::{Alphabet, Codes, PackedDna};

const CHUNK: usize = 2 * Input::BLOCK;

/// Chunks that may wait, packed, while the visitor deals with a whole chromosome.
const WAITING: usize = 128;

/// One thread's text and parser.
struct Parser {
    bytes: Arc<Vec<u8>>,
    length: usize,
    text: Text,
    codes: Codes,
}

/// A chunk's letters in one buffer: a million contigs must not cost an allocation each.
#[derive(Default)]
struct Parsed {
    dna: PackedDna,
    /// How many of them belong to the record that was under way.
    continued: usize,
    ids: String,
    /// Each later record's place in `ids` and in `dna`.
    records: Vec<(Range<usize>, Range<usize>)>,
    lines: u64,
}

impl Parser {
    fn new(text: &Text) -> Self {
        Self { bytes: Arc::default(), length: 0, text: text.clone(), codes: Codes::new(&Alphabet::dna()) }
    }

    /// Takes the next chunk. It may end within a line of letters, but within nothing else.
    fn take(&mut self, input: &mut Input) -> Result<bool> {
        let bytes = Arc::make_mut(&mut self.bytes);
        bytes.resize(CHUNK, 0);
        self.length = input.read_into(bytes)?;
        let taken = &bytes[..self.length];
        let last_line = &taken[memchr::memrchr(b'\n', taken).map_or(0, |end| end + 1)..];
        if memchr::memchr3(b'>', b';', b'\r', last_line).is_some() || !last_line.is_ascii() {
            let mut rest = Vec::new();
            // After a final CR, only a LF belongs to the same line.
            if !last_line.ends_with(b"\r") || input.peek()?.starts_with(b"\n") {
                input.read_line(&mut rest, usize::MAX)?;
                rest.push(b'\n');
            }
            bytes.splice(self.length.., rest);
            self.length = bytes.len();
        }
        Ok(self.length > 0)
    }

    /// Parses the chunk as if it began on `line`, `position` letters into the record `id`.
    fn parse(&mut self, name: &str, line: u64, id: &str, position: usize) -> Result<Parsed> {
        let mut input = Input::from_plain(name, Shared(self.bytes.clone(), self.length));
        let (mut parsed, mut new_id) = (Parsed::default(), String::new());
        (self.text.line, self.text.position) = (line, position);
        self.codes.remove(0..self.codes.len());
        parsed.dna.words.reserve(self.length / 64);
        pack(&mut parsed.dna, &mut self.codes, |codes| self.text.read(&mut input, codes))
            .map_err(|error| error.in_record(id))?;
        parsed.continued = parsed.dna.len();
        while self.text.next_record(&mut input, &mut new_id, 0)? {
            let start = parsed.dna.pad();
            pack(&mut parsed.dna, &mut self.codes, |codes| self.text.read(&mut input, codes))
                .map_err(|error| error.in_record(&new_id))?;
            parsed.records.push((parsed.ids.len()..parsed.ids.len() + new_id.len(), start..parsed.dna.len()));
            parsed.ids += &new_id;
        }
        Ok(Parsed { lines: self.text.line - line, ..parsed })
    }
}

/// Shows `visit` every record of an input that stands at a header.
pub(super) fn for_each_record(
    input: &mut Input,
    text: &Text,
    ids: &mut Ids,
    visit: &mut (dyn FnMut(&str, &mut PackedDna) -> Result<()> + Send),
) -> Result<()> {
    let name = input.name().to_owned();
    let (mut line, mut id, mut dna) = (text.line, String::new(), PackedDna::default());
    // Only the consumer knows where a chunk lies, so it parses a faulty one again for the message.
    let parse = |parser: &mut Parser, ()| {
        Ok(parser.parse(&name, 0, "", 0).map_err(|_| {
            Box::new(Parser { bytes: parser.bytes.clone(), length: parser.length, ..Parser::new(text) })
        }))
    };
    let join = |parsed: Result<Parsed, Box<Parser>>| {
        let parsed = parsed.or_else(|mut parser| parser.parse(&name, line, &id, dna.len()))?;
        line += parsed.lines;
        dna.append(&parsed.dna, 0..parsed.continued);
        for (new_id, part) in parsed.records {
            if !id.is_empty() {
                visit(&id, &mut dna)?;
            }
            parsed.ids[new_id].clone_into(&mut id);
            ids.note(&id);
            dna.clear();
            dna.append(&parsed.dna, part);
        }
        Ok(())
    };
    ordered_pipeline(
        WAITING,
        || Parser::new(text),
        |parser| Ok(parser.take(input)?.then_some(())),
        parse,
        join,
    )?;
    if id.is_empty() { Ok(()) } else { visit(&id, &mut dna) }
}

/// The first so many bytes of a chunk.
struct Shared(Arc<Vec<u8>>, usize);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0[..self.1]
    }
}
