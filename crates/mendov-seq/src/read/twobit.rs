//! UCSC's 2bit format, versions 0 and 1, in either byte order.

use std::ops::Range;
use std::path::Path;

use mendov_io::{Error, Input, Result, Seekable};

use super::{PIECE, Passed};
use crate::{Alphabet, Codes, Region, dna};

const SIGNATURE: u32 = 0x1a41_2743;

/// The four bases of each byte, most significant bits first.
const BASES: [[u8; 4]; 256] = {
    let mut table = [[0; 4]; 256];
    let mut i = 0;
    while i < 1024 {
        table[i / 4][i % 4] = [dna::T, dna::C, dna::A, dna::G][(i / 4) >> (6 - 2 * (i % 4)) & 3];
        i += 1;
    }
    table
};

#[derive(Default)]
pub(super) struct TwoBit {
    big_endian: bool,
    /// Whether masked bases are read as N.
    skips_masked: bool,
    /// Offsets and names of the records still to come, the next one last.
    index: Vec<(u64, String)>,
    /// Set when only a region is wanted.
    seekable: Option<Seekable>,
    offset: u64,
    bytes: Vec<u8>,
    /// The bases of the current record that are still to come.
    remaining: Range<usize>,
    /// Its runs of N that are still to come, the next one last.
    unknown: Vec<Range<usize>>,
}

impl TwoBit {
    pub fn open(input: &mut Input, alphabet: &Alphabet) -> Result<Self> {
        if !alphabet.is_dna() {
            return Err(input.error("a 2bit file holds DNA, but the alphabet is not \"dna\""));
        }
        let mut file = Self { skips_masked: alphabet.skips_masked(), ..Self::default() };
        file.big_endian = file.integer(input, 4)? != u64::from(SIGNATURE);
        let offset_size = match file.integer(input, 4)? {
            0 => 4,
            1 => 8,
            version => {
                return Err(
                    input.error(format_args!("2bit version {version} is unknown; versions 0 and 1 are read"))
                );
            }
        };
        let records = file.integer(input, 4)?;
        if records == 0 {
            return Err(input.error("the 2bit file holds no sequences"));
        }
        file.take(input, 4)?;
        for _ in 0..records {
            let length = file.integer(input, 1)?;
            let name = String::from_utf8_lossy(file.take(input, length)?).into_owned();
            let id = name.split_whitespace().next().ok_or_else(|| damaged(input, "a record has no name"))?;
            let offset = file.integer(input, offset_size)?;
            file.index.push((offset, id.to_owned()));
        }
        file.index.sort_by_key(|&(offset, _)| std::cmp::Reverse(offset));
        Ok(file)
    }

    /// Leaves only the records that `region` names, if there are any and they can be reached directly.
    pub fn restrict(&mut self, region: &Region, path: &Path) {
        let is_named = |(_, id): &(u64, String)| region.range_in(id).is_some();
        self.seekable = Seekable::open(path).filter(|_| self.index.iter().any(is_named));
        if self.seekable.is_some() {
            self.index.retain(is_named);
        }
    }

    /// Leaves only the bytes of the current record that hold `range`, after [`TwoBit::restrict`].
    pub fn pass_to(&mut self, input: &mut Input, range: Range<usize>) -> Result<Option<Passed>> {
        if self.seekable.is_none() {
            return Ok(None);
        }
        let record_length = self.remaining.end;
        let start = range.start.min(record_length) / 4 * 4;
        self.skip(input, start as u64 / 4)?;
        self.remaining = start..range.end.min(record_length);
        Ok(Some(Passed { symbols: start, record_length }))
    }

    pub fn next_record(&mut self, input: &mut Input, id: &mut String) -> Result<bool> {
        let Some((offset, name)) = self.index.pop() else {
            // Reading to the end lets a decompressor verify its checksum.
            while self.seekable.is_none() && input.read_up_to(PIECE as u64, &mut self.bytes)? > 0 {
                self.bytes.clear();
            }
            return Ok(false);
        };
        *id = name;
        let gap = offset.checked_sub(self.offset).ok_or_else(|| damaged(input, "two records overlap"))?;
        self.skip(input, gap)?;
        let length = self.integer(input, 4)? as usize;
        self.unknown.clear();
        self.read_unknown(input, length).map_err(|error| error.in_record(&*id))?;
        if self.skips_masked {
            self.read_unknown(input, length).map_err(|error| error.in_record(&*id))?;
        } else {
            let masked_runs = self.integer(input, 4)?;
            self.skip(input, 8 * masked_runs)?;
        }
        self.skip(input, 4)?;
        self.unknown.sort_by_key(|run| std::cmp::Reverse(run.start));
        self.remaining = 0..length;
        Ok(true)
    }

    /// Reads a list of runs, of N or of masked bases, in a record of this length.
    fn read_unknown(&mut self, input: &mut Input, length: usize) -> Result<()> {
        let runs = self.integer(input, 4)?;
        let starts = (0..runs).map(|_| self.integer(input, 4)).collect::<Result<Vec<_>>>()?;
        for start in starts {
            let end = start + self.integer(input, 4)?;
            if end > length as u64 {
                return Err(damaged(input, "a run of N or of masked bases lies outside its record"));
            }
            self.unknown.push(start as usize..end as usize);
        }
        Ok(())
    }

    pub fn read(&mut self, input: &mut Input, codes: &mut Codes) -> Result<bool> {
        let Codes::Narrow(codes) = codes else { unreachable!("DNA has one-byte codes") };
        let (start, count) = (self.remaining.start, self.remaining.len().min(PIECE));
        let before = codes.len();
        let bytes = self.take(input, count.div_ceil(4) as u64)?;
        codes.resize(before + 4 * bytes.len(), 0);
        for (four, &byte) in codes[before..].as_chunks_mut::<4>().0.iter_mut().zip(bytes) {
            *four = BASES[byte as usize];
        }
        codes.truncate(before + count);
        for run in self.unknown.iter().rev().take_while(|run| run.start < start + count) {
            let index = |position: usize| before + position.saturating_sub(start).min(count);
            codes[index(run.start)..index(run.end)].fill(dna::N);
        }
        self.remaining.start += count;
        while self.unknown.pop_if(|run| run.end <= self.remaining.start).is_some() {}
        Ok(!self.remaining.is_empty())
    }

    fn take(&mut self, input: &mut Input, count: u64) -> Result<&[u8]> {
        self.bytes.clear();
        if (input.read_up_to(count, &mut self.bytes)? as u64) < count {
            return Err(input.error("the 2bit file is truncated; fetch or make it again"));
        }
        self.offset += count;
        Ok(&self.bytes)
    }

    fn skip(&mut self, input: &mut Input, mut count: u64) -> Result<()> {
        if let Some(file) = &self.seekable {
            self.offset = self.offset.saturating_add(count);
            return file.part(self.offset..u64::MAX).map(|rest| *input = rest);
        }
        while count > 0 {
            count -= self.take(input, count.min(PIECE as u64))?.len() as u64;
        }
        Ok(())
    }

    fn integer(&mut self, input: &mut Input, size: u64) -> Result<u64> {
        let big_endian = self.big_endian;
        let bytes = self.take(input, size)?.iter();
        let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        Ok(if big_endian { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) })
    }
}

fn damaged(input: &Input, cause: &str) -> Error {
    input.error(format_args!("the 2bit file is corrupt: {cause}; fetch or make it again"))
}
