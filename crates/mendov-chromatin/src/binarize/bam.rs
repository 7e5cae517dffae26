//! Reads from BAM. As in ChromHMM, every mapped read counts, whatever its quality or other flags.

use std::io::{self, Read};

use mendov_io::{Error, Input, Result};
use mendov_seq::Strand;
use noodles_bam::Record;

use super::Pairing;
use super::tally::Tally;

/// Above any real name or record. noodles would set aside whatever a damaged file claims.
const MOST_BYTES: u32 = 1 << 27;

fn damaged() -> Error {
    Error::new("this BAM is damaged or cut short; fetch or write it again")
}

/// The decompressed bytes.
struct Plain(Input);

impl Read for Plain {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.0.peek().map_err(io::Error::other)?;
        let count = bytes.len().min(buffer.len());
        buffer[..count].copy_from_slice(&bytes[..count]);
        self.0.consume(count);
        Ok(count)
    }
}

/// The input's own errors say more than those of the parser.
fn located(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|_| damaged())
}

pub(super) fn read(mut input: Input, tally: &mut Tally<'_>) -> Result<()> {
    let references = read_references(&mut input)?;
    let (mut reader, mut record) = (noodles_bam::io::Reader::from(Plain(input)), Record::default());
    loop {
        if reader.get_mut().0.peek()?.first_chunk().is_some_and(|&size| u32::from_le_bytes(size) > MOST_BYTES)
        {
            return Err(damaged());
        } else if reader.read_record(&mut record).map_err(located)? == 0 {
            return tally.compare_lengths(&references);
        }
        add(&record, &references, tally)?;
    }
}

/// Each reference's name and length. The text of the header is passed over, so no oddity in it matters.
fn read_references(input: &mut Input) -> Result<Vec<(String, usize)>> {
    fn bytes(input: &mut Input, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if input.read_up_to(count as u64, &mut bytes)? == count { Ok(bytes) } else { Err(damaged()) }
    }
    fn number(input: &mut Input) -> Result<usize> {
        Ok(u32::from_le_bytes(bytes(input, 4)?.try_into().map_err(|_| damaged())?) as usize)
    }
    let sized = |input: &mut Input| number(input).and_then(|count| bytes(input, count));
    let (_magic, _text) = (bytes(input, 4)?, sized(input)?);
    let mut references = Vec::new();
    for _ in 0..number(input)? {
        let name = String::from_utf8_lossy(&sized(input)?).trim_end_matches('\0').to_owned();
        references.push((name, number(input)?));
    }
    Ok(references)
}

#[inline]
fn add(record: &Record, references: &[(String, usize)], tally: &mut Tally<'_>) -> Result<()> {
    let (flags, pairing) = (record.flags(), tally.settings.pairing);
    let (Some(reference), Some(start), false) =
        (record.reference_sequence_id(), record.alignment_start(), flags.is_unmapped())
    else {
        return Ok(());
    };
    if pairing == Pairing::Fragments && !flags.is_segmented() {
        return Err(Error::new("`paired` was given, and a read has no mate; leave it out, or give `mixed`"));
    }
    let is_fragment = pairing != Pairing::Reads && flags.is_segmented();
    if is_fragment && !(flags.is_properly_segmented() && flags.is_first_segment()) {
        return Ok(());
    }
    let (name, _) = references.get(reference.map_err(located)?).ok_or_else(damaged)?;
    let start = start.map_err(located)?.get() - 1;
    let Some(chromosome) = tally.locate(name.as_bytes(), start) else { return Ok(()) };
    let mut end = start;
    for operation in record.cigar().iter() {
        let operation = operation.map_err(located)?;
        end += if operation.kind().consumes_reference() { operation.len() } else { 0 };
    }
    let strand = if flags.is_reverse_complemented() { Strand::Reverse } else { Strand::Forward };
    if is_fragment {
        let five_prime = if strand == Strand::Reverse { end as i64 - 1 } else { start as i64 };
        tally.add_point(chromosome, five_prime + i64::from(record.template_length() / 2));
    } else {
        tally.add_read(chromosome, start..end, strand);
    }
    Ok(())
}
