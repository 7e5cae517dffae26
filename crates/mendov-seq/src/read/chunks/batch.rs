//! Joining chunks into a batch of whole records. In its turn a thread only notes its headers and is
//! given a place; it copies its codes there afterwards.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mendov_io::Result;
use mendov_runtime::{Leg, Relay, free_threads};

use super::ChunkedFasta;
use super::parse::Parsed;
use crate::Sequences;
use crate::pages::{HUGE_PAGE, Pages};
use crate::read::ids::Ids;
use crate::sequences::Index;

/// The address space that a long record gets at first. It holds any human chromosome.
const CHROMOSOME: usize = 256 << 20;

/// A batch that is being filled.
struct Filling<'a> {
    index: &'a mut Index,
    ids: &'a mut Ids,
    line: &'a mut u64,
    /// As for [`SequenceReader::read_batch`](crate::SequenceReader::read_batch).
    symbols: usize,
    length: usize,
    room: &'a mut [u8],
    stop: Option<Stop>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Full,
    NoRoom,
    Failed,
}

impl<'a> Filling<'a> {
    /// Takes as much of a chunk as belongs to the batch, and returns the place for that many codes.
    fn take(&mut self, parsed: &mut Parsed) -> Result<&'a mut [u8]> {
        let first = parsed.first_code();
        if parsed.codes.len() - first > self.room.len() {
            self.stop.get_or_insert(Stop::NoRoom);
        }
        if self.stop.is_some() {
            return Ok(&mut []);
        }
        let (records_before, position) = (self.index.len(), self.index.last_length());
        for (number, header) in parsed.headers.iter().enumerate().skip(parsed.taken.unwrap_or(0)) {
            let start = self.length + header.start - first;
            self.index.end_last_at(start);
            if self.index.fills_batch(self.symbols) {
                (self.stop, parsed.taken) = (Some(Stop::Full), Some(number));
                return Ok(self.place(header.start - first));
            }
            let id = &parsed.names[header.id.clone()];
            self.ids.note(id);
            self.index.push(id, *self.line + header.line, 0, 0);
            self.index.describe(&parsed.names[header.id.end..header.description_end]);
        }
        if let Some(fault) = parsed.fault.take() {
            self.stop = Some(Stop::Failed);
            let id = records_before.checked_sub(1).map_or("", |last| self.index.id(last));
            return Err(fault.explain(*self.line, id, position));
        }
        *self.line += parsed.lines;
        Ok(self.place(parsed.codes.len() - first))
    }

    fn place(&mut self, codes: usize) -> &'a mut [u8] {
        self.length += codes;
        self.index.end_last_at(self.length);
        self.room.split_off_mut(..codes).expect("the room was checked")
    }
}

impl ChunkedFasta {
    /// Replaces `batch` by the next records, of which there must be some.
    pub fn read_batch(&mut self, batch: &mut Sequences, symbols: usize, ids: &mut Ids) -> Result<()> {
        let (pages, index) = batch.clear_into_pages(symbols.min(CHROMOSOME) + 2 * self.chunk_size)?;
        let mut line = self.line;
        let outcome = loop {
            let (length, room) = (pages.len, self.make_room(pages, index.last_length())?);
            let mut filling = Filling { index, ids, line: &mut line, symbols, length, room, stop: None };
            let outcome = self.fill(&mut filling);
            let Filling { length, stop, .. } = filling;
            pages.len = length;
            if stop != Some(Stop::NoRoom) {
                break outcome;
            }
        };
        self.line = line;
        outcome.inspect_err(|_| {
            batch.clear();
            (self.chunks, self.ahead) = (None, VecDeque::new());
        })
    }

    /// Room for the next chunk at least. It comes in steps, so that little is touched in vain.
    fn make_room<'a>(&self, pages: &'a mut Pages, record_so_far: usize) -> Result<&'a mut [u8]> {
        let next_chunk = self.ahead.front().map_or(0, |parsed| parsed.codes.len());
        // The sooner a long record is moved, the less there is to copy.
        let is_long = record_so_far > HUGE_PAGE / 2;
        let needed = pages.len + next_chunk;
        // Where address space is limited, as on some clusters, growth comes in smaller steps.
        if is_long && pages.capacity() < CHROMOSOME {
            drop(pages.grow(CHROMOSOME));
        }
        if pages.capacity() < needed {
            pages.grow(4 * needed).or_else(|_| pages.grow(needed + needed / 4))?;
        }
        let step = pages.len.min(2 * HUGE_PAGE * free_threads());
        Ok(pages.room(step.max(next_chunk).max(1)))
    }

    /// Goes on until the batch is full, the room is used up or the file ends.
    fn fill(&mut self, filling: &mut Filling<'_>) -> Result<()> {
        let (mut turns, has_stopped, mut ahead) =
            (Relay::new(filling), AtomicBool::new(false), VecDeque::new());
        let admit = || (!has_stopped.load(Relaxed)).then(|| turns.next_leg());
        let join = |parsed: &mut Parsed, turn: Leg<&mut Filling<'_>>| {
            let first = parsed.first_code();
            let taken = turn.run(|filling| {
                let place = filling.take(parsed);
                has_stopped.store(filling.stop.is_some(), Relaxed);
                place.map(|place| (place, filling.stop.is_some()))
            });
            let (place, is_left_over) = taken.transpose()?.unwrap_or_default();
            place.copy_from_slice(&parsed.codes[first..first + place.len()]);
            Ok(is_left_over.then(|| std::mem::take(parsed)))
        };
        self.run(free_threads(), admit, join, |left_over| {
            ahead.extend(left_over);
            Ok(())
        })?;
        ahead.append(&mut self.ahead);
        self.ahead = ahead;
        Ok(())
    }
}
