//! FASTA on several threads: each reads a chunk of text and parses it in its own cache.
//!
//! A chunk is parsed before anyone knows its line or its record. `batch.rs` and `packed.rs` then join
//! the chunks in order.

mod batch;
mod packed;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use mendov_io::{Chunks, Claim, Input, Result};
use mendov_runtime::{Leg, Relay, ordered_pipeline};
use parse::{Parsed, Parser};

use super::text::Text;

pub(super) const CHUNK: usize = 2 * Input::BLOCK;

/// The rest of a FASTA file, from a header on.
pub(super) struct ChunkedFasta {
    name: String,
    text: Text,
    keeps_descriptions: bool,
    chunk_size: usize,
    /// None once the last has been claimed.
    chunks: Option<Chunks>,
    /// The end of the latest chunk, if it can only be parsed with the rest of its line.
    unfinished: Vec<u8>,
    /// Chunks that were parsed beyond the last batch.
    ahead: VecDeque<Parsed>,
    /// Where the first chunk that is not wholly joined starts.
    line: u64,
    /// Their buffers serve batch after batch.
    idle: Mutex<Vec<Parser>>,
}

enum Job<'a> {
    Parsed(Parsed),
    /// No claim stands for the end of the file.
    Claimed(Result<Option<Claim>>, Leg<&'a mut Vec<u8>>),
}

/// A parser that goes back among the idle ones.
struct Lent<'a>(Option<Parser>, &'a Mutex<Vec<Parser>>);

impl Lent<'_> {
    fn parser(&mut self) -> &mut Parser {
        self.0.as_mut().expect("it is held until the end")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.1.lock().unwrap_or_else(PoisonError::into_inner).extend(self.0.take());
    }
}

impl ChunkedFasta {
    pub fn new(input: Input, text: &Text, keeps_descriptions: bool, chunk_size: usize) -> Result<Self> {
        Ok(Self {
            name: input.name().to_owned(),
            text: text.clone(),
            keeps_descriptions,
            chunk_size,
            chunks: Some(Chunks::reopen(input, |head| head.starts_with(b">"))?),
            unfinished: Vec::new(),
            ahead: VecDeque::new(),
            line: text.line,
            idle: Mutex::default(),
        })
    }

    pub fn has_ended(&self) -> bool {
        self.chunks.is_none() && self.ahead.is_empty()
    }

    /// Parses a chunk for each ticket that `admit` gives, up to the end of the file. `work` gets it on
    /// the same thread, and `consume` gets the results in order.
    fn run<Ticket, T: Send>(
        &mut self,
        waiting: usize,
        mut admit: impl FnMut() -> Option<Ticket> + Send,
        work: impl Fn(&mut Parsed, Ticket) -> Result<T> + Sync,
        consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let Self { name, text, keeps_descriptions, chunk_size, chunks, unfinished, ahead, idle, .. } = self;
        let (idle, mut unfinished) = (&*idle, Relay::new(unfinished));
        let lend = || {
            let used = idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
            Lent(used.or_else(|| Some(Parser::new(name, text, *keeps_descriptions))), idle)
        };
        let mut next = |parser: &mut Parser| {
            if !ahead.is_empty() {
                return Some((admit()?, Job::Parsed(ahead.pop_front()?)));
            }
            let (source, ticket) = (chunks.as_mut()?, admit()?);
            let claim = source.claim(*chunk_size, &mut parser.loader);
            chunks.take_if(|_| !matches!(claim, Ok(Some(_))));
            Some((ticket, Job::Claimed(claim, unfinished.next_leg())))
        };
        let parse = |lent: &mut Lent<'_>, (ticket, job)| {
            let parser = lent.parser();
            match job {
                Job::Parsed(parsed) => parser.parsed = parsed,
                Job::Claimed(claim, unfinished) => parser.parse_claim(claim, unfinished),
            }
            work(&mut parser.parsed, ticket)
        };
        ordered_pipeline(waiting, lend, |lent| Ok(next(lent.parser())), parse, consume)
    }
}
