//! PLINK 1's three files: calls in .bed, sites in .bim and samples in .fam.

use std::path::{Path, PathBuf};

use mendov_io::{Chunks, Error, Input, Loader, Meter, Result};
use mendov_simd::fearless_simd::{prelude::*, u8x32};
use mendov_simd::{Isa, dispatch, ordered_pipeline};

use super::framing::CHUNK;
use super::site::{Calls, LOW, Site, position};
use super::{Cohort, Sample, Sex};

const MOST_LINE_BYTES: usize = 16 << 20;
const MISMATCH: &str = "the .bed, .bim and .fam must come from the same run of PLINK";

/// The .bed, .bim and .fam that a path means, if it is one of them or their common start.
pub(super) fn files(path: &Path) -> Option<[PathBuf; 3]> {
    let endings = ["bed", "bim", "fam"];
    if path.extension().is_some_and(|found| endings.iter().any(|ending| found == *ending)) {
        return Some(endings.map(|ending| path.with_extension(ending)));
    }
    let files = endings.map(|ending| path.with_added_extension(ending));
    (!path.is_file() && files[0].exists()).then_some(files)
}

/// Follows the last line of a text, so that vectors may read past its end.
const PADDING: [u8; 32] = [0; 32];

/// The cells in the first `length` bytes of a padded text.
#[inline(always)]
fn six_columns<S: Simd>(simd: S, text: &[u8], length: usize) -> Result<[&[u8]; 6]> {
    let (mut bounds, mut found, mut inside) = ([0; 16], 0, 0);
    for at in (0..=length).step_by(32) {
        let bytes = u8x32::from_slice(simd, &text[at..at + 32]);
        let filled = bytes.simd_gt(b' ').to_bitmask() & ((1 << (length - at).min(32)) - 1);
        let mut edges = (filled ^ (filled << 1 | inside)) as u32;
        inside = filled >> 31;
        while edges != 0 {
            bounds[found % 16] = at + edges.trailing_zeros() as usize;
            (found, edges) = (found + 1, edges & (edges - 1));
        }
    }
    if found == 12 {
        // R writes quotes around text.
        let cell = |column: usize| match &text[bounds[2 * column]..bounds[2 * column + 1]] {
            [b'"', cell @ .., b'"'] | cell => cell,
        };
        return Ok([cell(0), cell(1), cell(2), cell(3), cell(4), cell(5)]);
    }
    let count = found / 2;
    Err(Error::new(format_args!("the row has {count} columns; it needs 6, with spaces or tabs between them")))
}

pub(super) struct Plink {
    bed: Chunks,
    bim: Input,
}

impl Plink {
    pub fn open([bed, bim, fam]: &[PathBuf; 3], meter: &Meter) -> Result<(Self, Cohort)> {
        let in_bed = |error: Error| error.in_file(bed.display());
        let (mut source, mut loader) =
            (Chunks::open(bed, meter, |head| head.starts_with(b"l\x1b"))?, Loader::default());
        match source.claim(3, &mut loader)?.map(|claim| loader.load(claim)).transpose()? {
            Some(b"l\x1b\x01") => {}
            _ => {
                return Err(in_bed(Error::new(
                    "this is no site-major PLINK .bed; write it with plink --make-bed",
                )));
            }
        }
        let mut cohort = Cohort { has_plink_codes: true, ..Cohort::default() };
        let (mut fam, mut bytes, mut line) = (Input::open(fam)?, Vec::new(), 0);
        while fam.read_line(&mut bytes, MOST_LINE_BYTES)? {
            line += 1;
            if bytes.trim_ascii().is_empty() {
                continue;
            }
            bytes.extend(PADDING);
            let columns =
                dispatch!(Isa::current(), simd => six_columns(simd, &bytes, bytes.len() - PADDING.len()))
                    .map_err(|error| error.in_file(fam.name()).at_line(line))?;
            let [family, id, father, mother, sex, _] = columns.map(String::from_utf8_lossy);
            if cohort.samples.is_empty() && id.eq_ignore_ascii_case("iid") {
                continue;
            }
            let is_founder = !(Sample::names_parent(&father) || Sample::names_parent(&mother));
            let sex = Sex::parse(&sex).unwrap_or_default();
            cohort.samples.push(Sample { id: id.into(), family: family.into(), sex, is_founder });
        }
        let row = cohort.samples.len().div_ceil(4) as u64;
        if row == 0 || source.bytes_left().is_some_and(|left| left % row != 0) {
            let samples = cohort.samples.len();
            return Err(in_bed(Error::new(format_args!(
                "its size does not fit the {samples} samples of the .fam; it is truncated, or else {MISMATCH}"
            ))));
        }
        Ok((Self { bed: source, bim: Input::open(bim)? }, cohort))
    }

    pub fn scan<B: Default + Send>(
        mut self,
        samples: usize,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let (row, name) = (samples.div_ceil(4), self.bim.name().to_owned());
        let at = |line: u64| {
            let name = &name;
            move |error: Error| error.in_file(name).at_line(line)
        };
        let (mut bytes, mut line) = (Vec::new(), 0);
        let produce = |loader: &mut Loader| {
            let sites = (2 * CHUNK / row).clamp(1, 2048);
            let (mut text, mut ends) = (Vec::with_capacity(40 * sites), Vec::with_capacity(sites));
            while ends.len() < sites && self.bim.read_line(&mut bytes, MOST_LINE_BYTES)? {
                line += 1;
                if !bytes.trim_ascii().is_empty() {
                    text.extend_from_slice(&bytes);
                    ends.push((text.len(), line));
                }
            }
            text.extend(PADDING);
            match (self.bed.claim(row * ends.len().max(1), loader)?, ends.first()) {
                (None, None) => Ok(None),
                (Some(_), None) => {
                    Err(at(line + 1)(Error::new(format_args!("the .bed has more sites; {MISMATCH}"))))
                }
                (claim, _) => Ok(Some((claim, text, ends))),
            }
        };
        let work = |loader: &mut Loader, (claim, text, ends): (Option<_>, Vec<u8>, Vec<(usize, u64)>)| {
            let mut rows =
                claim.map(|claim| loader.load(claim)).transpose()?.unwrap_or(&[]).chunks_exact(row);
            let (mut batch, mut calls, mut start) = (B::default(), Calls::default(), 0);
            calls.reset(samples);
            dispatch!(Isa::current(), simd => {
                for (end, line) in ends {
                    let columns = six_columns(simd, &text[start..], end - start).map_err(at(line))?;
                    let site = site(columns, rows.next(), samples, &mut calls).map_err(at(line))?;
                    visit(&mut batch, &site).map_err(at(line))?;
                    start = end;
                }
                Ok(batch)
            })
        };
        ordered_pipeline(2, Loader::default, produce, work, consume)
    }
}

#[inline(always)]
fn site<'a>(
    columns: [&'a [u8]; 6],
    row: Option<&[u8]>,
    samples: usize,
    calls: &'a mut Calls,
) -> Result<Site<'a>> {
    let row = row.ok_or_else(|| Error::new(format_args!("the .bed ends before this site; {MISMATCH}")))?;
    let [chrom, id, _, at, alternates, reference] = columns;
    calls.packed[..row.len()].copy_from_slice(row);
    if let used @ 1.. = samples % 4 * 2 {
        // Spare bits are zero, or with some writers say "missing".
        let (last, padding) = (&mut calls.packed[row.len() - 1], LOW as u8 >> used);
        if ![0, padding].contains(&(*last >> used)) {
            return Err(Error::new(format_args!("the .bed has more samples than the .fam; {MISMATCH}")));
        }
        *last |= padding << used;
    }
    let named = |allele: &'a [u8]| if allele == b"0" { b"." } else { allele };
    let (reference, alternates) = (named(reference), named(alternates));
    Ok(Site { chrom, position: position(at)?, id, reference, alternates, alleles: 2, calls })
}
