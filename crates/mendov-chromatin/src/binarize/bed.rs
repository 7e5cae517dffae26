//! Reads and peaks from BED.

use std::ops::Range;

use mendov_io::{Error, Input, Result, excerpt};
use mendov_seq::{Strand, bed};

use super::tally::Tally;
use crate::Assembly;

const MOST_LINE_BYTES: usize = 1 << 20;

pub(super) fn read_peaks(input: Input, tally: &mut Tally<'_>) -> Result<()> {
    bed::read(input, |peak| {
        if let Some(chromosome) = tally.locate(peak.chrom.as_bytes(), peak.range.start) {
            let (width, bins) = (tally.settings.bin, &mut tally.depths(chromosome).small);
            let end = peak.range.end.div_ceil(width).min(bins.len());
            bins[(peak.range.start / width).min(end)..end].fill(1);
        }
        Ok(())
    })
}

/// What tells reads from peaks that have a strand, as HOMER's do.
#[derive(Default)]
pub(super) struct ReadShapes {
    count: usize,
    long: usize,
    has_reverse: bool,
}

impl ReadShapes {
    /// More bases than a read of ChIP-seq has.
    const LONG: usize = 300;

    #[inline]
    fn add(&mut self, bases: usize, strand: Strand) {
        self.count += 1;
        self.long += usize::from(bases > Self::LONG);
        self.has_reverse |= strand == Strand::Reverse;
    }

    fn look_like_peaks(&self) -> bool {
        !self.has_reverse && 2 * self.long > self.count
    }
}

pub(super) fn read_reads(input: Input, tally: &mut Tally<'_>) -> Result<()> {
    add_reads(input, tally)?;
    if !tally.settings.center && tally.bed_reads.look_like_peaks() {
        return Err(Error::new(
            "these are too long for reads, and all on the plus strand; give `peaks` for peaks or `center` for whole fragments",
        ));
    }
    Ok(())
}

/// A file of reads has tens of millions of lines, so one that starts as programs write it is read
/// without the table reader.
fn add_reads(mut input: Input, tally: &mut Tally<'_>) -> Result<()> {
    let head = input.peek()?;
    let whole_lines = &head[..memchr::memrchr(b'\n', head).unwrap_or(0)];
    let is_remark =
        |line: &[u8]| [&b"#"[..], b"track ", b"browser "].iter().any(|start| line.starts_with(start));
    let is_plain = |line: &[u8]| is_remark(line) || plain_read(line.trim_ascii_end()).is_some();
    if !whole_lines.split(|&byte| byte == b'\n').take(100).all(is_plain) {
        return bed::read(input, |read| add_feature(&read, tally));
    }
    let (mut line, mut number) = (Vec::new(), 0);
    while input.read_line(&mut line, MOST_LINE_BYTES)? {
        number += 1;
        let added = match plain_read(&line) {
            Some((chrom, bases, strand)) => add(chrom, bases, strand, tally),
            None => add_odd_line(&line, tally),
        };
        added.map_err(|error| error.at_line(number))?;
    }
    Ok(())
}

/// A line with tabs and plain numbers. Its strand is the last of the columns 4 to 6.
#[inline]
fn plain_read(line: &[u8]) -> Option<(&[u8], Range<usize>, Option<Strand>)> {
    let mut cells = line.split(|&byte| byte == b'\t');
    let (chrom, start, end) = (cells.next()?, whole(cells.next()?)?, whole(cells.next()?)?);
    let strand = match cells.take(3).last() {
        Some(b"+") => Some(Strand::Forward),
        Some(b"-") => Some(Strand::Reverse),
        None | Some(b".") => None,
        Some(_) => return None,
    };
    let is_name = chrom.first()?.is_ascii_alphanumeric() && chrom.last() != Some(&b' ');
    (is_name && start <= end).then_some((chrom, start..end, strand))
}

#[inline]
fn whole(digits: &[u8]) -> Option<usize> {
    let add_digit =
        |sum: usize, digit: &u8| digit.is_ascii_digit().then(|| 10 * sum + usize::from(digit - b'0'));
    (1..=12).contains(&digits.len()).then(|| digits.iter().try_fold(0, add_digit))?
}

/// Anything else among plain lines is a remark, or a read in another form, or an error.
#[cold]
fn add_odd_line(line: &[u8], tally: &mut Tally<'_>) -> Result<()> {
    if line.trim_ascii().is_empty() {
        return Ok(());
    }
    let (mut failure, input) = (None, Input::from_plain(&tally.file, line.to_vec()));
    bed::read(input, |read| {
        failure = add_feature(&read, tally).err();
        Ok(())
    })?;
    failure.map_or(Ok(()), Err)
}

fn add_feature(read: &bed::Feature<'_>, tally: &mut Tally<'_>) -> Result<()> {
    let strand = read.strand.or(read.name.and_then(Strand::of_sign));
    add(read.chrom.as_bytes(), read.range.clone(), strand, tally)
}

#[inline]
fn add(chrom: &[u8], bases: Range<usize>, strand: Option<Strand>, tally: &mut Tally<'_>) -> Result<()> {
    let Some(strand) = strand.or(tally.settings.center.then_some(Strand::Forward)) else {
        return Err(Error::new(format_args!(
            "the read on {} has no strand; give `peaks` for peaks or `center` for whole fragments, and name a track FILE.bedGraph",
            excerpt(chrom)
        )));
    };
    tally.bed_reads.add(bases.len(), strand);
    if let Some(chromosome) = tally.locate(chrom, bases.start) {
        let within = |position: usize| position.min(2 * Assembly::LONGEST as usize);
        tally.add_read(chromosome, within(bases.start)..within(bases.end), strand);
    }
    Ok(())
}
