//! Reaching a region of a FASTA file through its `.fai` index.

use std::ops::Range;
use std::path::Path;

use mendov_io::{Input, Result, Seekable, index_of};

use crate::Region;

/// A record with a longer header is reached by reading the file.
const MOST_HEADER_BYTES: u64 = 16 << 10;

/// Checking more headers than this takes about as long as reading a genome.
const MOST_CHECKS: usize = 5000;

/// One record of an indexed file.
pub(super) struct Indexed {
    file: Seekable,
    entry: Entry,
    /// The line of its header, counted from 1, if no line above is blank.
    pub line: u64,
    header: Range<u64>,
}

/// A line of the index.
#[derive(Clone, Copy)]
struct Entry {
    length: u64,
    /// The byte of the first letter.
    offset: u64,
    line_letters: u64,
    line_bytes: u64,
}

impl Entry {
    fn parse(line: &str) -> Option<(&str, Self)> {
        let (id, numbers) = line.split_once('\t')?;
        let number = |cell: &str| cell.parse().ok().filter(|&number: &u64| number < 1 << 44);
        let numbers: Vec<u64> = numbers.split('\t').map(number).collect::<Option<_>>()?;
        let [length, offset, line_letters, line_bytes] = numbers.try_into().ok()?;
        let has_lines = line_letters > 0 && matches!(line_bytes.checked_sub(line_letters), Some(1 | 2));
        (has_lines || length == 0).then_some((id, Self { length, offset, line_letters, line_bytes }))
    }

    fn byte_of(self, position: u64) -> u64 {
        self.offset + position / self.line_letters * self.line_bytes + position % self.line_letters
    }

    /// The byte after the last letter.
    fn end(self) -> u64 {
        if self.length == 0 { self.offset } else { self.byte_of(self.length - 1) + 1 }
    }
}

impl Indexed {
    /// The record that a region names. None unless the index is there, lists it once, and fits the file.
    pub fn find(path: &Path, region: &Region) -> Option<Self> {
        let index = std::fs::read_to_string(index_of(path, "fai")?).ok()?;
        let entries: Vec<(&str, Entry)> = index.lines().map(Entry::parse).collect::<Option<_>>()?;
        let named = (0..entries.len()).filter(|&place| region.range_in(entries[place].0).is_some());
        let [place] = named.collect::<Vec<_>>()[..] else { return None };
        let (_, entry) = entries[place];
        if entry.length == 0 {
            return None;
        }
        let file = Seekable::open(path)?;
        let header = header_of(&file, &entries, place)?;
        // The index takes a space within a line for part of its ending.
        let ending = read(&file, entry.offset + entry.line_letters..entry.offset + entry.line_bytes)?;
        let is_plain = matches!(&ending[..], b"\n" | b"\r\n");
        let lines = |&(_, entry): &(&str, Entry)| 1 + entry.length.div_ceil(entry.line_letters.max(1));
        let line = 1 + entries[..place].iter().map(lines).sum::<u64>();
        (is_plain && lists_all(&file, &entries, place)?).then_some(Self { file, entry, line, header })
    }

    /// The record's length.
    pub fn length(&self) -> usize {
        self.entry.length as usize
    }

    /// The header's line alone.
    pub fn header(&self) -> Result<Input> {
        self.file.part(self.header.clone())
    }

    /// The letters of a range within the record, and the lines of letters above them.
    pub fn letters(&self, range: Range<usize>) -> Result<(Input, u64)> {
        let [start, end] = [range.start, range.end].map(|position| position as u64);
        let bytes = self.entry.byte_of(start)..self.entry.byte_of(end.max(1) - 1) + 1;
        Ok((self.file.part(bytes)?, start / self.entry.line_letters))
    }
}

fn read(file: &Seekable, range: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.part(range).ok()?.read_up_to(u64::MAX, &mut bytes).ok().map(|_| bytes)
}

/// The bytes between a record's letters and those of the record before.
fn above(entries: &[(&str, Entry)], place: usize) -> Range<u64> {
    place.checked_sub(1).map_or(0, |before| entries[before].1.end())..entries[place].1.offset
}

/// Where a record's header is, if that is all that stands above its letters.
fn header_of(file: &Seekable, entries: &[(&str, Entry)], place: usize) -> Option<Range<u64>> {
    let range = Some(above(entries, place))
        .filter(|range| range.end.saturating_sub(range.start) < MOST_HEADER_BYTES)?;
    let bytes = read(file, range.clone())?;
    let line = bytes.trim_ascii_start();
    let words = line.strip_prefix(b">")?.strip_suffix(b"\n").filter(|words| !words.contains(&b'\n'))?;
    let is_named = words.split(u8::is_ascii_whitespace).next()? == entries[place].0.as_bytes();
    is_named.then(|| range.end - line.len() as u64..range.end)
}

/// Whether the record ends where the index says, and no other of its id can hide between those that it
/// lists or below them. An index leaves out an id that comes again.
fn lists_all(file: &Seekable, entries: &[(&str, Entry)], place: usize) -> Option<bool> {
    let has_room = |other: usize| {
        let (range, ids) = (above(entries, other), entries[other].0.len() + entries[place].0.len());
        range.end.saturating_sub(range.start) >= ids as u64 + 5
    };
    let doubtful: Vec<usize> =
        (place + 1..entries.len()).filter(|&other| other == place + 1 || has_room(other)).collect();
    let end = entries.last()?.1.end();
    let below = read(file, end.checked_sub(1)?..end + MOST_HEADER_BYTES)?;
    let ends_there = !below.is_empty() && below[1..].trim_ascii().is_empty();
    Some(
        ends_there
            && doubtful.len() <= MOST_CHECKS
            && doubtful.iter().all(|&other| header_of(file, entries, other).is_some()),
    )
}
