//! VCF and BCF: a header, then records that threads parse chunk by chunk.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use mendov_io::{Chunks, Claim, Error, Loader, Result};
use mendov_runtime::{Isa, dispatch, ordered_pipeline};

use super::blocks::{Blocks, has_unspecified_allele};
use super::framing::{CHUNK, Carry, Framing, append, check_length};
use super::header::Header;
use super::{Calls, Cohort, Site, bcf, tabix, vcf};

pub(super) fn is_known(head: &[u8]) -> bool {
    head.starts_with(b"BCF") || head.starts_with(b"##f")
}

pub(super) struct Stream {
    source: Chunks,
    path: Option<PathBuf>,
    header: Header,
    framing: Framing,
    /// What was read past the header, and the header's lines.
    start: Carry,
    /// The header as it was read, if it is that of a VCF.
    pub vcf_header: Option<Vec<u8>>,
    pub keeps_rows: bool,
    /// The INFO field whose value each site carries.
    pub info_field: Option<String>,
}

/// A chunk, with the lines on which it hears from the one before and tells the next. Only this
/// hand-over is in order; reading, inflating and parsing are not.
struct Job {
    part: Part,
    before: Receiver<Carry>,
    after: Sender<Carry>,
}

/// A thread's room for what a site refers to.
#[derive(Default)]
struct Scratch {
    calls: Calls,
    alternates: Vec<u8>,
    info: Vec<u8>,
}

enum Part {
    First(Vec<u8>),
    Claimed(Claim),
    Failed(Error),
    End,
}

impl Stream {
    pub fn open(mut source: Chunks, path: Option<&Path>) -> Result<(Self, Cohort)> {
        let mut bytes = Vec::new();
        append(&mut source, &mut bytes)?;
        let (text, framing) = if bytes.starts_with(b"BCF") {
            let Some(&[_, _, _, 2, _, a, b, c, d]) = bytes.first_chunk() else {
                return Err(Error::new("this is not BCF version 2; convert it with bcftools view"));
            };
            let end = 9 + u32::from_le_bytes([a, b, c, d]) as usize;
            check_length(end)?;
            while bytes.len() < end {
                if !append(&mut source, &mut bytes)? {
                    return Err(Error::new("the file ends inside its header; fetch it again"));
                }
            }
            (9..end, Framing::Lengths)
        } else {
            let ending = match memchr::memchr2(b'\n', b'\r', &bytes) {
                Some(at) if bytes.get(at + 1).is_some_and(|&next| next != b'\n') => bytes[at],
                _ => b'\n',
            };
            let (mut start, mut searched) = (0, 0);
            let end = loop {
                match memchr::memchr(ending, &bytes[searched..]).map(|at| searched + at + 1) {
                    Some(end) if bytes[start..].starts_with(b"#CHROM") => break end,
                    Some(end) => (start, searched) = (end, end),
                    None => {
                        searched = bytes.len();
                        if !append(&mut source, &mut bytes)? {
                            break searched;
                        }
                    }
                }
            };
            (0..end, Framing::Lines(ending))
        };
        let mut header = Header::parse(&bytes[text.clone()])?;
        let records = match framing {
            Framing::Lines(ending) => memchr::memchr_iter(ending, &bytes[text.clone()]).count() as u64,
            Framing::Lengths => 0,
        };
        let cohort = std::mem::take(&mut header.cohort);
        let start = Carry { begun: bytes.split_off(text.end), records, ..Carry::default() };
        let vcf_header = matches!(framing, Framing::Lines(_)).then_some(bytes);
        let path = path.map(Path::to_owned);
        Ok((
            Self { source, path, header, framing, start, vcf_header, keeps_rows: false, info_field: None },
            cohort,
        ))
    }

    /// Leaves out most of the records that are not `wanted`, if the file has an index. True if it does so.
    pub fn narrow(&mut self, wanted: impl Fn(&str) -> Option<Range<usize>>) -> bool {
        // A reference block reaches into the sites below it.
        let has_blocks = self.header.has_blocks;
        let wanted = |chrom: &str| wanted(chrom).map(|range| if has_blocks { 0..range.end } else { range });
        let path = self.path.as_deref().filter(|_| self.vcf_header.is_some());
        let Some(records) = path.and_then(|path| tabix::records(path, wanted)) else { return false };
        (self.source, self.start) = (records.into(), Carry::default());
        true
    }

    pub fn scan<B: Default + Send>(
        self,
        samples: usize,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let Self { mut source, header, framing, start, keeps_rows, info_field, .. } = self;
        let info_key = info_field.as_ref().and_then(|field| header.info_keys.get(field).copied());
        let at = |number: u64, error: Error| match framing {
            Framing::Lines(_) => error.at_line(number),
            Framing::Lengths => error.in_record(&number.to_string()),
        };
        let (sender, mut waiting) = channel();
        sender.send(Carry { records: start.records, ..Carry::default() }).expect("the receiver is here");
        let (mut first, mut ended) = (Some(start.begun), false);
        let produce = move |(loader, _): &mut (Loader, _)| {
            if ended {
                return Ok(None);
            }
            let part = first.take().map(Part::First).unwrap_or_else(|| match source.claim(CHUNK, loader) {
                Ok(claim) => claim.map_or(Part::End, Part::Claimed),
                Err(error) => Part::Failed(error),
            });
            ended = matches!(part, Part::End | Part::Failed(_));
            let (after, next) = channel();
            Ok(Some(Job { part, before: std::mem::replace(&mut waiting, next), after }))
        };
        let isa = Isa::current();
        let read = |record: &[u8], number: u64, scratch: &mut Scratch, blocks: &mut Blocks, batch: &mut B| {
            let Scratch { calls, alternates, info } = scratch;
            let mut site = match framing {
                Framing::Lengths => {
                    dispatch!(isa, simd => bcf::parse(simd, record, &header, samples, (calls, alternates)))?
                }
                Framing::Lines(_) if record.trim_ascii_end().is_empty() => return Ok(()),
                Framing::Lines(_) => dispatch!(isa, simd => vcf::parse(simd, record, samples, calls))?,
            };
            site.number = number;
            match (framing, &info_field, info_key) {
                (Framing::Lines(_), Some(field), _) => site.info = vcf::info(record, field),
                (Framing::Lengths, _, Some(key)) => {
                    info.clear();
                    bcf::info(record, key, info)?;
                    site.info = info;
                }
                _ => {}
            }
            if keeps_rows {
                site.row = record;
            }
            if header.has_blocks {
                let lengths = match framing {
                    _ if !has_unspecified_allele(&site) => Vec::new(),
                    Framing::Lengths => bcf::block_lengths(record, &header, samples)?,
                    Framing::Lines(_) => vcf::block_lengths(record, site.position, samples),
                };
                site = blocks.fill(site, &lengths, samples);
            }
            visit(batch, &site)
        };
        let work = |(loader, scratch): &mut (Loader, Scratch), job: Job| {
            let (is_end, mut batch) = (matches!(job.part, Part::End), B::default());
            let first;
            let chunk = match job.part {
                Part::Claimed(claim) => loader.load(claim),
                Part::Failed(error) => Err(error),
                Part::First(bytes) => {
                    first = bytes;
                    Ok(&first[..])
                }
                Part::End => Ok(&[][..]),
            };
            // Silence means that an earlier chunk failed, and its error comes first.
            let Ok(mut carry) = job.before.recv() else { return Ok(batch) };
            let number = carry.records + 1;
            let chunk = chunk.map_err(|error| at(number, error))?;
            if is_end && !carry.begun.is_empty() {
                let is_text = matches!(framing, Framing::Lines(_));
                if is_text {
                    read(&carry.begun, number, scratch, &mut carry.blocks, &mut batch)
                        .map_err(|error| at(number, error))?;
                }
                if !is_text || vcf::is_cut(&carry.begun, &scratch.calls, samples) {
                    return Err(at(number, Error::new("the file is truncated here; fetch it again")));
                }
            }
            let cut = carry.cut(chunk, framing).map_err(|error| at(number, error))?;
            // With reference blocks, the next chunk must wait for this one's records too.
            let mut held = if header.has_blocks {
                carry
            } else {
                drop(job.after.send(carry));
                Carry::default()
            };
            if let Some((joined, bounds)) = cut {
                let records =
                    [&joined[..]].into_iter().chain(bounds.windows(2).map(|ends| &chunk[ends[0]..ends[1]]));
                for (record, number) in records.zip(number..) {
                    read(record, number, scratch, &mut held.blocks, &mut batch)
                        .map_err(|error| at(number, error))?;
                }
            }
            if header.has_blocks {
                drop(job.after.send(held));
            }
            Ok(batch)
        };
        ordered_pipeline(8, Default::default, produce, work, consume)
    }
}
