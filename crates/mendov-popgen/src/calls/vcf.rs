//! One line of VCF. Only the first five columns, GT, one INFO field and the lengths of reference blocks are read.

use mendov_io::{Error, Result, excerpt};
use mendov_runtime::fearless_simd::{prelude::*, u8x64};

use super::site::{Call, Calls, LOW, Site, check_alleles, position, whole};

/// Clearing the low bit of each digit makes 0/0, 0/1 and 1/1 alike.
const KEEP: [u8; 4] = [0xfe, 0xff, 0xfe, 0xff];

/// Four bytes, sixteen times.
#[inline(always)]
fn pattern<S: Simd>(simd: S, bytes: &[u8; 4]) -> u8x64<S> {
    u8x64::from_slice(simd, &std::array::from_fn::<u8, 64, _>(|i| bytes[i % 4]))
}

/// Bits 0, 2, 4, … side by side.
#[inline(always)]
fn even_bits(mut bits: u64) -> u32 {
    bits &= LOW;
    bits = (bits | bits >> 1) & 0x3333_3333_3333_3333;
    bits = (bits | bits >> 2) & 0x0f0f_0f0f_0f0f_0f0f;
    bits = (bits | bits >> 4) & 0x00ff_00ff_00ff_00ff;
    bits = (bits | bits >> 8) & 0x0000_ffff_0000_ffff;
    (bits | bits >> 16) as u32
}

/// Most columns are too short to repay a call of `memchr`.
#[inline(always)]
fn first_tab(text: &[u8]) -> Option<usize> {
    let (front, rest) = text.split_at(text.len().min(12));
    front.iter().position(|&byte| byte == b'\t').or_else(|| Some(front.len() + memchr::memchr(b'\t', rest)?))
}

/// Reads a line into `calls`.
#[inline(always)]
pub(super) fn parse<'a, S: Simd>(
    simd: S,
    line: &'a [u8],
    samples: usize,
    calls: &'a mut Calls,
) -> Result<Site<'a>> {
    let (mut columns, mut rest) = ([&b""[..]; 9], Some(line.trim_ascii_end()));
    for (i, column) in columns.iter_mut().enumerate() {
        let Some(text) = rest else {
            if i == 8 && samples == 0 {
                break;
            }
            return Err(Error::new(format_args!(
                "the row ends after {i} of {} tab-separated columns; is the file truncated?",
                if samples == 0 { 8 } else { samples + 9 }
            )));
        };
        let end = first_tab(text);
        (*column, rest) = (&text[..end.unwrap_or(text.len())], end.map(|end| &text[end + 1..]));
    }
    let [chrom, at, id, reference, alternates, .., format] = columns;
    let commas = alternates.iter().filter(|&&byte| byte == b',').count();
    // The specification's own examples call allele 1 where ALT is `.`.
    let alleles = check_alleles(commas + 2)?;
    calls.reset(samples);
    let found = match (rest, format.split(|&byte| byte == b':').position(|key| key == b"GT")) {
        (None, _) => 0,
        (Some(text), Some(0)) if samples > 1 => leading_genotypes(simd, text, samples, alleles, calls)?,
        (Some(text), Some(field)) => {
            let cells = text.split(|&byte| byte == b'\t');
            for (sample, cell) in cells.clone().take(samples).enumerate() {
                let text = cell.split(|&byte| byte == b':').nth(field).unwrap_or(b".");
                calls.set(sample, call(text, sample, alleles)?);
            }
            cells.count()
        }
        (Some(text), None) => {
            // Cells without GT may be empty, also at the end of the line.
            let tabs = |text| memchr::memchr_iter(b'\t', text).count();
            samples.clamp(tabs(text) + 1, tabs(line) - 8)
        }
    };
    if found != samples {
        return Err(Error::new(format_args!(
            "the row has {found} samples, but the header names {samples}; is the file truncated or badly merged?"
        )));
    }
    let position = position(at)?;
    Ok(Site { chrom, position, id, reference, alternates, alleles, calls, row: b"", info: b"", number: 0 })
}

/// The value of an INFO field, which is empty if the row lacks it.
pub(super) fn info<'a>(line: &'a [u8], key: &str) -> &'a [u8] {
    let column = line.trim_ascii_end().split(|&byte| byte == b'\t').nth(7).unwrap_or_default();
    let value = |entry: &'a [u8]| entry.strip_prefix(key.as_bytes())?.strip_prefix(b"=");
    column.split(|&byte| byte == b';').find_map(value).unwrap_or_default()
}

/// The length of each sample's reference block, or 0: its LEN or, in a row without that key, up to END.
pub(super) fn block_lengths(line: &[u8], position: u64, samples: usize) -> Vec<u64> {
    let mut columns = line.trim_ascii_end().split(|&byte| byte == b'\t').skip(7);
    let (info, format) = (columns.next().unwrap_or_default(), columns.next().unwrap_or_default());
    if let Some(field) = format.split(|&byte| byte == b':').position(|key| key == b"LEN") {
        let length = |cell: &[u8]| whole(cell.split(|&byte| byte == b':').nth(field)?);
        return columns.map(|cell| length(cell).unwrap_or(0)).collect();
    }
    let end = info.split(|&byte| byte == b';').find_map(|entry| whole(entry.strip_prefix(b"END=")?));
    end.map_or(Vec::new(), |end| vec![(end + 1).saturating_sub(position); samples])
}

/// Reads the GT that starts each cell, and returns the number of cells.
#[inline(always)]
fn leading_genotypes<S: Simd>(
    simd: S,
    text: &[u8],
    samples: usize,
    alleles: usize,
    calls: &mut Calls,
) -> Result<usize> {
    let keep = pattern(simd, &KEEP);
    let (phased, unphased) = (pattern(simd, b"0|0\t"), pattern(simd, b"0/0\t"));
    let (mut at, mut sample) = (0, 0);
    // Sixteen bare calls at once, for as long as they are four bytes each.
    while sample + 16 < samples
        && let Some(block) = text[at..].first_chunk::<64>()
    {
        let bytes = u8x64::from_slice(simd, block);
        let kept = bytes & keep;
        let usual = (kept.simd_eq(phased) | kept.simd_eq(unphased)).to_bitmask();
        let alt = even_bits(bytes.simd_eq(b'1').to_bitmask());
        if usual == u64::MAX {
            calls.set_sixteen(sample, alt, 0);
        } else if usual | LOW == u64::MAX {
            let (odd, dots) = (even_bits(!usual), even_bits(bytes.simd_eq(b'.').to_bitmask()));
            let (odd, missing) = ((odd | odd >> 1) & LOW as u32, dots & dots >> 1 & LOW as u32);
            if bytes.simd_eq(b'\t').to_bitmask() & LOW != 0 {
                break;
            }
            calls.set_sixteen(sample, alt & !(odd * 3), odd);
            let mut left = odd & !missing;
            while left != 0 {
                let i = left.trailing_zeros() as usize / 2;
                calls.set(sample + i, call(&block[4 * i..], sample + i, alleles)?);
                left &= left - 1;
            }
        } else {
            break;
        }
        (at, sample) = (at + 64, sample + 16);
    }
    // Otherwise find the cells of a stretch first, so that neither loop has a branch to mispredict.
    let (mut starts, mut heads) = (std::mem::take(&mut calls.starts), std::mem::take(&mut calls.heads));
    starts.resize(STRETCH + 8, 0);
    starts[0] = 0;
    let text = &text[at..];
    let mut count = 1;
    for offset in (0..text.len().max(1)).step_by(STRETCH) {
        let rest = &text[offset..];
        let (blocks, tail) = rest[..rest.len().min(STRETCH)].as_chunks::<64>();
        let mut padded = [0; 64];
        padded[..tail.len()].copy_from_slice(tail);
        for (i, block) in blocks.iter().chain((!tail.is_empty()).then_some(&padded)).enumerate() {
            let mut tabs = u8x64::from_slice(simd, block).simd_eq(b'\t').to_bitmask();
            let (mut next, end) = (count, count + tabs.count_ones() as usize);
            loop {
                for start in &mut starts[next..next + 4] {
                    *start = (64 * i + 1) as u16 + tabs.trailing_zeros() as u16;
                    tabs &= tabs.wrapping_sub(1);
                }
                next += 4;
                if next >= end {
                    break;
                }
            }
            count = end;
        }
        let cells = &starts[..count.min(samples.saturating_sub(sample))];
        gather(rest, cells, sample % 16, &mut heads);
        cells_at(simd, rest, (cells, &heads), sample, alleles, calls)?;
        sample += std::mem::take(&mut count);
    }
    (calls.starts, calls.heads) = (starts, heads);
    Ok(sample)
}

/// The bytes whose cells are found at once.
const STRETCH: usize = 8192;

/// Puts the first four bytes of each cell in `heads`, from place `lane` on and with zeros around.
/// Done ahead for many cells, since a vector load stalls on narrow stores that are still under way.
#[inline(always)]
fn gather(text: &[u8], starts: &[u16], lane: usize, heads: &mut Vec<[u8; 4]>) {
    heads.clear();
    heads.resize(lane, [0; 4]);
    let head = |&start: &u16| text.get(usize::from(start)..usize::from(start) + 4)?.first_chunk().copied();
    heads.extend(starts.iter().map(|start| head(start).unwrap_or_default()));
    heads.extend([[0; 4]; 16]);
}

/// Reads the cells that begin at `starts`, the first of which is that of the sample `first`.
#[inline(always)]
fn cells_at<S: Simd>(
    simd: S,
    text: &[u8],
    (starts, heads): (&[u16], &[[u8; 4]]),
    first: usize,
    alleles: usize,
    calls: &mut Calls,
) -> Result<()> {
    let keep = pattern(simd, &KEEP);
    let (phased, unphased) = (pattern(simd, b"0|0\t"), pattern(simd, b"0/0:"));
    let mut done = 0;
    // Sixteen cells share a word of calls.
    for heads in heads.as_chunks::<16>().0 {
        if done == starts.len() {
            break;
        }
        let lane = (first + done) % 16;
        let part = &starts[done..starts.len().min(done + 16 - lane)];
        let bytes = u8x64::from_slice(simd, heads.as_flattened());
        let kept = bytes & keep;
        let usual = (kept.simd_eq(phased) | kept.simd_eq(unphased)).to_bitmask();
        let dots = bytes.simd_eq(b'.').to_bitmask();
        let framed = (usual & usual >> 2) >> 1;
        let lanes = |bits: u64| even_bits(bits & framed & 0x1111_1111_1111_1111);
        let (called, missing) = (lanes(usual & usual >> 2), lanes(dots & dots >> 2));
        calls.set_some(first + done - lane, even_bits(bytes.simd_eq(b'1').to_bitmask()), called);
        let mut left = (LOW as u32 >> (32 - 2 * part.len())) << (2 * lane) & !(called | missing);
        while left != 0 {
            let i = done + left.trailing_zeros() as usize / 2 - lane;
            calls.set(first + i, call(&text[usize::from(starts[i])..], first + i, alleles)?);
            left &= left - 1;
        }
        done += part.len();
    }
    Ok(())
}

/// The call that `text` starts with.
fn call(text: &[u8], sample: usize, alleles: usize) -> Result<Call> {
    let known = |byte: u8| usize::from(byte.wrapping_sub(b'0')) < alleles.min(10);
    let allele = |byte: u8| u16::from(byte - b'0');
    match *text {
        [a, b'\t' | b':', ..] if known(a) => return Ok(Call::Haploid(allele(a))),
        [a, b'/' | b'|', b'.', b'\t' | b':', ..] if known(a) => return Ok(Call::Half(allele(a))),
        [a, b'/' | b'|', b] | [a, b'/' | b'|', b, b'\t' | b':', ..] if known(a) && known(b) => {
            return Ok(Call::Diploid(allele(a), allele(b)));
        }
        _ => {}
    }
    let text = text.split(|byte| matches!(byte, b'\t' | b':')).next().unwrap_or(text);
    let copy = |digits: &[u8]| match (digits, whole(digits)) {
        (b".", _) => Ok(None),
        (_, Some(allele)) => Ok(Some(allele as usize)),
        _ => Err(Error::new(format_args!(
            "sample {} has the genotype '{}'; write one such as 0/1 or ./.",
            sample + 1,
            excerpt(text)
        ))),
    };
    // From version 4.4 the first allele may have a phase mark too.
    let copies = text.strip_prefix(b"/").or(text.strip_prefix(b"|")).unwrap_or(text);
    Call::of(copies.split(|byte| matches!(byte, b'/' | b'|')).map(copy), alleles)
}

/// Whether a last line without an ending was cut inside its last call, leaving half of it.
pub(super) fn is_cut(line: &[u8], calls: &Calls, samples: usize) -> bool {
    let last = line.rsplit(|&byte| byte == b'\t').next().unwrap_or(line);
    let haploid = calls.others.iter().filter(|other| matches!(other.1, Call::Haploid(_))).count();
    samples > 1 && whole(last).is_some() && haploid == 1
}
