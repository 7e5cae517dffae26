//! One thread's work on one chunk.

use std::ops::Range;
use std::sync::Arc;

use mendov_io::{Claim, Error, Input, Loader, Result};
use mendov_runtime::Leg;

use crate::Codes;
use crate::read::text::Text;

pub(super) struct Parser {
    name: String,
    text: Text,
    keeps_descriptions: bool,
    pub loader: Loader,
    pub parsed: Parsed,
}

/// A chunk's records in one buffer: a million contigs must not cost an allocation each.
#[derive(Default)]
pub(super) struct Parsed {
    /// Those before the first header belong to the record that was under way.
    pub codes: Vec<u8>,
    /// Each id, and after it any description.
    pub names: String,
    pub headers: Vec<Header>,
    pub lines: u64,
    /// What follows the last code.
    pub fault: Option<Fault>,
    /// How many headers earlier batches have taken. The rest starts at the next one.
    pub taken: Option<usize>,
}

pub(super) struct Header {
    pub id: Range<usize>,
    pub description_end: usize,
    /// Counted from 0 in the chunk.
    pub line: u64,
    /// The record's first code.
    pub start: usize,
}

pub(super) enum Fault {
    Unreadable(Error),
    /// The chunk's text, which is parsed again for the message once its place is known.
    Invalid(Box<Parser>, Shared),
}

/// The first so many bytes of a buffer.
#[derive(Clone)]
pub(super) struct Shared(Arc<Vec<u8>>, usize);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0[..self.1]
    }
}

impl Parsed {
    /// The first code that no batch has taken.
    pub fn first_code(&self) -> usize {
        self.taken.map_or(0, |taken| self.headers[taken].start)
    }

    pub fn headers_left(&self) -> &[Header] {
        &self.headers[self.taken.unwrap_or(0)..]
    }
}

impl Fault {
    /// The error of a chunk that starts on `line`, `position` letters into the record `id`.
    pub fn explain(self, line: u64, id: &str, position: usize) -> Error {
        match self {
            Self::Unreadable(error) => error,
            Self::Invalid(mut parser, bytes) => {
                parser.parse(bytes, line, id, position).expect_err("the same text failed before")
            }
        }
    }
}

impl Parser {
    pub fn new(name: &str, text: &Text, keeps_descriptions: bool) -> Self {
        let (loader, parsed) = Default::default();
        Self { name: name.to_owned(), text: text.clone(), keeps_descriptions, loader, parsed }
    }

    /// Loads and parses a chunk, or with no claim whatever the last one left `unfinished`.
    pub fn parse_claim(&mut self, claim: Result<Option<Claim>>, unfinished: Leg<&mut Vec<u8>>) {
        let is_last = matches!(claim, Ok(None));
        let loaded = claim.and_then(|claim| claim.map_or(Ok(0), |claim| Ok(self.loader.load(claim)?.len())));
        let mut bytes = std::mem::take(self.loader.buffer());
        let length = self.exchange_ends(&mut bytes, *loaded.as_ref().unwrap_or(&0), is_last, unfinished);
        let bytes = Shared(Arc::new(bytes), length);
        let is_valid = self.parse(bytes.clone(), 0, "", 0).is_ok();
        let again = || Box::new(Self::new(&self.name, &self.text, false));
        self.parsed.fault = match loaded {
            Err(error) => Some(Fault::Unreadable(error.in_file(&self.name))),
            Ok(_) => (!is_valid).then(|| Fault::Invalid(again(), bytes.clone())),
        };
        *self.loader.buffer() = Arc::into_inner(bytes.0).unwrap_or_default();
    }

    /// Takes over what the chunk before left unfinished, and leaves its own last line to the next, unless
    /// that can be parsed in two parts. Returns the new length.
    fn exchange_ends(
        &self,
        bytes: &mut Vec<u8>,
        length: usize,
        is_last: bool,
        unfinished: Leg<&mut Vec<u8>>,
    ) -> usize {
        // A final CR may be half of a line ending.
        let ended = bytes[..length].strip_suffix(b"\r").unwrap_or(&bytes[..length]);
        let last_line = memchr::memrchr2(b'\n', b'\r', ended).map_or(0, |end| end + 1);
        let can_be_cut = self.text.can_be_cut(&bytes[last_line..length]);
        let exchange = |unfinished: &mut &mut Vec<u8>| {
            if last_line == 0 && !unfinished.is_empty() && !is_last {
                unfinished.extend_from_slice(&bytes[..length]);
                return (Vec::new(), 0);
            }
            let kept = if can_be_cut { length } else { last_line };
            (std::mem::replace(*unfinished, bytes[kept..length].to_vec()), kept)
        };
        let (before, kept) = unfinished.run(exchange).unwrap_or_default();
        let length = before.len() + kept;
        if !before.is_empty() {
            bytes.truncate(kept);
            bytes.splice(..0, before);
        }
        length
    }

    /// Parses the chunk as if it began on `line`, `position` letters into the record `id`.
    fn parse(&mut self, bytes: Shared, line: u64, id: &str, position: usize) -> Result<()> {
        let Parsed { codes, names, headers, taken, .. } = &mut self.parsed;
        codes.clear();
        codes.reserve(bytes.1 + 64);
        names.clear();
        headers.clear();
        *taken = None;
        (self.text.line, self.text.position) = (line, position);
        let mut codes = Codes::Narrow(std::mem::take(codes));
        let outcome = self.read_records(&mut Input::from_plain(&self.name, bytes), &mut codes, id.to_owned());
        let Codes::Narrow(codes) = codes else { unreachable!("codes keep their width") };
        (self.parsed.codes, self.parsed.lines) = (codes, self.text.line - line);
        outcome
    }

    fn read_records(&mut self, input: &mut Input, codes: &mut Codes, mut id: String) -> Result<()> {
        let (text, Parsed { names, headers, .. }) = (&mut self.text, &mut self.parsed);
        loop {
            while text.read(input, codes).map_err(|error| error.in_record(&id))? {}
            if !text.next_record(input, &mut id, 0)? {
                return Ok(());
            }
            let place = names.len()..names.len() + id.len();
            names.push_str(&id);
            if self.keeps_descriptions {
                names.push_str(&String::from_utf8_lossy(text.description()));
            }
            headers.push(Header {
                id: place,
                description_end: names.len(),
                line: text.line - 1,
                start: codes.len(),
            });
        }
    }
}
