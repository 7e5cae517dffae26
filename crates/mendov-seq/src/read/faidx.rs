//! Reaching a region of a FASTA file through its `.fai` index.

use std::ops::Range;
use std::path::Path;

use mendov_io::{Input, Result, Seekable, index_of};

use crate::Region;

/// A record with a longer header is reached by reading the file.
const MOST_HEADER_BYTES: u64 = 16 << 10;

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
        let number = |cell: &str| cell.parse().ok().filter(|&number: &u64| number < 1 << 48);
        let numbers: Vec<u64> = numbers.split('\t').map(number).collect::<Option<_>>()?;
        let [length, offset, line_letters, line_bytes] = numbers.try_into().ok()?;
        Some((id, Self { length, offset, line_letters, line_bytes }))
    }

    fn byte_of(self, position: u64) -> u64 {
        self.offset + position / self.line_letters * self.line_bytes + position % self.line_letters
    }
}

impl Indexed {
    /// The record that a region names. None unless the index is there, lists it once, and fits the file.
    pub fn find(path: &Path, region: &Region) -> Option<Self> {
        let index = std::fs::read_to_string(index_of(path, "fai")?).ok()?;
        let entries: Vec<(&str, Entry)> = index.lines().map(Entry::parse).collect::<Option<_>>()?;
        let named = (0..entries.len()).filter(|&place| region.range_in(entries[place].0).is_some());
        let [place] = named.collect::<Vec<_>>()[..] else { return None };
        let (id, entry) = entries[place];
        let has_plain_lines = matches!(entry.line_bytes.checked_sub(entry.line_letters), Some(1 | 2));
        if entry.length == 0 || entry.line_letters == 0 || !has_plain_lines {
            return None;
        }
        let file = Seekable::open(path)?;
        let read = |range: Range<u64>| {
            let mut bytes = Vec::new();
            file.part(range).and_then(|mut part| part.read_up_to(u64::MAX, &mut bytes)).ok().map(|_| bytes)
        };
        let above = read(entry.offset.saturating_sub(MOST_HEADER_BYTES)..entry.offset)?;
        let header = above.strip_suffix(b"\n")?.rsplit(|&byte| byte == b'\n').next()?;
        let is_named = header.strip_prefix(b">")?.split(u8::is_ascii_whitespace).next()? == id.as_bytes();
        let last = entry.byte_of(entry.length - 1);
        let below = read(last..last + 16)?;
        let (letter, after) = below.split_first()?;
        let ends_there = letter.is_ascii_graphic() && matches!(after.trim_ascii_start(), [] | [b'>', ..]);
        let lines = |&(_, entry): &(&str, Entry)| 1 + entry.length.div_ceil(entry.line_letters.max(1));
        let line = 1 + entries[..place].iter().map(lines).sum::<u64>();
        let header = entry.offset.checked_sub(header.len() as u64 + 1)?..entry.offset;
        (is_named && ends_there).then_some(Self { file, entry, line, header })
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
