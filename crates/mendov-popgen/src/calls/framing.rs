//! The records that span the chunks of a file.

use mendov_io::{Chunks, Error, Input, Loader, Result};

use super::blocks::Blocks;

/// The plain bytes in a chunk, which stay in the processor's cache. See [`Input::BLOCK`].
pub(super) const CHUNK: usize = 2 * Input::BLOCK;

/// The longest record, and the longest header.
const MOST_BYTES: usize = 1 << 30;

pub(super) fn check_length(length: usize) -> Result<()> {
    if length <= MOST_BYTES {
        return Ok(());
    }
    Err(Error::new("a record or header is longer than 1 GiB; is the file damaged?"))
}

/// Appends the next chunk to `bytes`. Returns false at the end.
pub(super) fn append(source: &mut Chunks, bytes: &mut Vec<u8>) -> Result<bool> {
    let mut loader = Loader::default();
    let Some(claim) = source.claim(Input::BLOCK, &mut loader)? else { return Ok(false) };
    bytes.extend_from_slice(loader.load(claim)?);
    check_length(bytes.len()).map(|()| true)
}

/// How a record's end is found.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    /// At this byte.
    Lines(u8),
    /// From BCF's two lengths.
    Lengths,
}

/// The bytes that a BCF record says it has, once its first eight are there.
fn claimed_length<'a>(mut bytes: impl Iterator<Item = &'a u8>) -> Option<usize> {
    let mut head = [0; 8];
    head.iter_mut().try_for_each(|byte| bytes.next().map(|next| *byte = *next))?;
    let both = u64::from_le_bytes(head);
    Some((8 + (both >> 32) + (both & 0xffff_ffff)) as usize)
}

impl Framing {
    /// How many bytes of `next` complete the record that starts with `begun`.
    fn end(self, begun: &[u8], next: &[u8]) -> Option<usize> {
        match self {
            Self::Lines(ending) => memchr::memchr(ending, next).map(|at| at + 1),
            Self::Lengths => {
                let rest = claimed_length(begun.iter().chain(next))? - begun.len();
                (rest <= next.len()).then_some(rest)
            }
        }
    }
}

/// What a chunk hands to the next.
#[derive(Default)]
pub(super) struct Carry {
    /// The start of a record that is not yet whole.
    pub begun: Vec<u8>,
    /// The lines or records before it.
    pub records: u64,
    /// The reference blocks of those records.
    pub blocks: Blocks,
}

impl Carry {
    /// Moves past `chunk`. Returns the record that it completes, and the bounds of the others in it.
    pub fn cut(&mut self, chunk: &[u8], framing: Framing) -> Result<Option<(Vec<u8>, Vec<usize>)>> {
        let Some(mut at) = framing.end(&self.begun, chunk) else {
            self.begun.extend_from_slice(chunk);
            let claimed = claimed_length(self.begun.iter()).filter(|_| matches!(framing, Framing::Lengths));
            return check_length(claimed.unwrap_or(self.begun.len())).map(|()| None);
        };
        self.begun.extend_from_slice(&chunk[..at]);
        let mut bounds = vec![at];
        while let Some(length) = framing.end(&[], &chunk[at..]) {
            at += length;
            bounds.push(at);
        }
        self.records += bounds.len() as u64;
        Ok(Some((std::mem::replace(&mut self.begun, chunk[at..].to_vec()), bounds)))
    }
}
