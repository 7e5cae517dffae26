//! One record of BCF 2.

use mendov_io::{Error, Result};
use mendov_runtime::fearless_simd::{prelude::*, u8x32};

use super::header::Header;
use super::site::{Call, Calls, LOW, Site, check_alleles};

fn corrupt() -> Error {
    Error::new("the record is corrupt; fetch or convert the file again")
}

/// The bytes of a record that are still to be read.
struct Fields<'a>(&'a [u8]);

/// A little-endian integer of 1, 2 or 4 bytes.
#[inline]
fn signed(bytes: &[u8]) -> i32 {
    bytes.iter().fold(0, |value: i32, &byte| (value as u32 >> 8) as i32 | i32::from(byte) << 24)
        >> (32 - 8 * bytes.len())
}

impl<'a> Fields<'a> {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(corrupt)
    }

    #[inline]
    fn word(&mut self) -> Result<u32> {
        self.take(4).map(|bytes| signed(bytes) as u32)
    }

    /// The bytes in each value, and the number of values.
    #[inline]
    fn shape(&mut self) -> Result<(usize, usize)> {
        let byte = self.take(1)?[0];
        let count = if byte >> 4 == 15 { self.number()? } else { usize::from(byte >> 4) };
        match byte & 15 {
            0 | 1 | 7 => Ok((1, count)),
            2 => Ok((2, count)),
            3 | 5 => Ok((4, count)),
            _ => Err(corrupt()),
        }
    }

    #[inline]
    fn number(&mut self) -> Result<usize> {
        let kind @ 0x11..=0x13 = self.take(1)?[0] else { return Err(corrupt()) };
        usize::try_from(signed(self.take(1 << (kind - 0x11))?)).map_err(|_| corrupt())
    }

    #[inline]
    fn text(&mut self) -> Result<&'a [u8]> {
        let (_, count) = self.shape()?;
        let text = self.take(count)?.split(|&byte| byte == 0).next().filter(|text| !text.is_empty());
        text.map_or(
            Ok(b"."),
            |text| if text.iter().any(u8::is_ascii_control) { Err(corrupt()) } else { Ok(text) },
        )
    }
}

/// Reads a record into `calls`, and its ALT alleles into `alternates`.
#[inline(always)]
pub(super) fn parse<'a, S: Simd>(
    simd: S,
    record: &'a [u8],
    header: &'a Header,
    samples: usize,
    (calls, alternates): (&'a mut Calls, &'a mut Vec<u8>),
) -> Result<Site<'a>> {
    let mut rest = Fields(record);
    let (shared, _) = (rest.word()?, rest.word()?);
    let mut shared = Fields(rest.take(shared as usize)?);
    let chrom = header.contigs.get(&(shared.word()? as usize)).ok_or_else(corrupt)?.as_bytes();
    let position = u64::from(shared.word()?.wrapping_add(1));
    shared.take(8)?;
    let (alleles, sizes) = (check_alleles(shared.word()? as usize >> 16)?, shared.word()? as usize);
    let (found, keys) = (sizes & 0xff_ffff, sizes >> 24);
    if found != samples && keys > 0 {
        return Err(Error::new(format_args!(
            "the record has {found} samples, but the header names {samples}"
        )));
    }
    let (id, reference) = (shared.text()?, shared.text()?);
    alternates.clear();
    for _ in 1..alleles {
        alternates.push(b',');
        alternates.extend_from_slice(shared.text()?);
    }
    calls.reset(samples);
    let alleles = alleles.max(2);
    for _ in 0..keys {
        let (key, (width, ploidy)) = (rest.number()?, rest.shape()?);
        let values = rest.take((width * ploidy).saturating_mul(samples))?;
        if Some(key) == header.genotype_key && ploidy > 0 {
            genotypes(simd, values, (width, ploidy), alleles, calls)?;
            break;
        }
    }
    Ok(Site {
        chrom,
        position,
        id,
        reference,
        alternates: alternates.get(1..).unwrap_or(b"."),
        alleles,
        calls,
        row: b"",
        info: b"",
        number: 0,
    })
}

/// Writes the value of an INFO field as VCF would, or nothing if the record lacks it.
pub(super) fn info(record: &[u8], wanted: usize, text: &mut Vec<u8>) -> Result<()> {
    const FLOAT: u8 = 5;
    const TEXT: u8 = 7;
    const END_OF_FLOATS: u32 = 0x7f80_0002;
    let mut rest = Fields(record);
    let (shared, _) = (rest.word()?, rest.word()?);
    let mut shared = Fields(rest.take(shared as usize)?);
    shared.take(16)?;
    let (counts, _) = (shared.word()?, shared.word()?);
    // The id, the alleles and the filters come first.
    for _ in 0..(counts >> 16) + 2 {
        let (width, count) = shared.shape()?;
        shared.take(width * count)?;
    }
    for _ in 0..counts & 0xffff {
        let (key, kind) = (shared.number()?, shared.0.first().map(|byte| byte & 15));
        let (width, count) = shared.shape()?;
        let values = shared.take(width * count)?;
        if key != wanted {
            continue;
        }
        if kind == Some(TEXT) {
            text.extend(values.iter().take_while(|&&byte| byte != 0));
            break;
        }
        let show = |value: i32| match kind {
            Some(FLOAT) => f32::from_bits(value as u32).to_string(),
            _ => value.to_string(),
        };
        let numbers = values.chunks(width).map(signed).take_while(|&value| value as u32 != END_OF_FLOATS);
        text.extend(numbers.map(show).collect::<Vec<_>>().join(",").replace("NaN", ".").bytes());
    }
    Ok(())
}

/// The length of each sample's reference block, or 0: its LEN or, in a record without that key, the
/// record's own.
pub(super) fn block_lengths(record: &[u8], header: &Header, samples: usize) -> Result<Vec<u64>> {
    let mut rest = Fields(record);
    let (shared, _) = (rest.word()?, rest.word()?);
    let mut shared = Fields(rest.take(shared as usize)?);
    shared.take(8)?;
    let span = shared.word()?;
    shared.take(8)?;
    for _ in 0..shared.word()? >> 24 {
        let (key, (width, count)) = (rest.number()?, rest.shape()?);
        let values = rest.take((width * count).saturating_mul(samples))?;
        if Some(key) == header.length_key && count > 0 {
            // A missing value is negative.
            return Ok(values
                .chunks(width * count)
                .map(|value| signed(&value[..width]).max(0) as u64)
                .collect());
        }
    }
    Ok(vec![span.into(); samples])
}

/// Each value is twice (allele + 1), plus one if phased.
#[inline(always)]
fn genotypes<S: Simd>(
    simd: S,
    values: &[u8],
    (width, ploidy): (usize, usize),
    alleles: usize,
    calls: &mut Calls,
) -> Result<()> {
    let size = width * ploidy;
    let call = |sample: usize| {
        let copies = values[sample * size..][..size].chunks(width).map(signed);
        let end_of_vector = (-1 << (8 * width - 1)) + 1;
        let allele = |value: i32| Ok(usize::try_from((value >> 1) - 1).ok());
        Call::of(copies.take_while(|&value| value != end_of_vector).map(allele), alleles)
    };
    let mut sample = 0;
    if (width, ploidy) == (1, 2) {
        let (blocks, tail) = values.as_chunks::<32>();
        // Zeros are missing calls.
        let mut padded = [0; 32];
        padded[..tail.len()].copy_from_slice(tail);
        for block in blocks.iter().chain((!tail.is_empty()).then_some(&padded)) {
            let bytes = u8x32::from_slice(simd, block) & 0xfe;
            let alt = bytes.simd_eq(4).to_bitmask() as u32;
            let odd = !(alt | bytes.simd_eq(2).to_bitmask() as u32);
            if odd == 0 {
                calls.set_sixteen(sample, alt, 0);
            } else {
                let (odd, dots) = ((odd | odd >> 1) & LOW as u32, bytes.simd_eq(0).to_bitmask() as u32);
                calls.set_sixteen(sample, alt & !(odd * 3), odd);
                let mut left = odd & !(dots & dots >> 1);
                while left != 0 {
                    let sample = sample + left.trailing_zeros() as usize / 2;
                    calls.set(sample, call(sample)?);
                    left &= left - 1;
                }
            }
            sample += 16;
        }
    }
    for sample in sample..values.len() / size {
        calls.set(sample, call(sample)?);
    }
    Ok(())
}
