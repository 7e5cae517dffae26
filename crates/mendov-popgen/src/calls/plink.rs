//! PLINK 1's three files: calls in .bed, sites in .bim and samples in .fam.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use mendov_io::{Chunks, Claim, Error, Input, Loader, Meter, Result};
use mendov_runtime::fearless_simd::{prelude::*, u8x32};
use mendov_runtime::{Isa, dispatch, ordered_pipeline};

use super::framing::CHUNK;
use super::site::{Calls, LOW, Site, position, whole};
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

/// The first six cells in the first `length` bytes of a padded text, and the number of all.
#[inline(always)]
fn columns<S: Simd>(simd: S, text: &[u8], length: usize) -> ([&[u8]; 6], usize) {
    let (mut bounds, mut found, mut inside) = ([0; 13], 0, 0);
    for at in (0..=length).step_by(32) {
        let bytes = u8x32::from_slice(simd, &text[at..at + 32]);
        let filled = bytes.simd_gt(b' ').to_bitmask() & ((1 << (length - at).min(32)) - 1);
        let mut edges = (filled ^ (filled << 1 | inside)) as u32;
        inside = filled >> 31;
        while edges != 0 {
            bounds[found.min(12)] = at + edges.trailing_zeros() as usize;
            (found, edges) = (found + 1, edges & (edges - 1));
        }
    }
    // R writes quotes around text.
    let cell = |column: usize| match &text[bounds[2 * column]..bounds[2 * column + 1]] {
        [b'"', cell @ .., b'"'] | cell => cell,
    };
    ([cell(0), cell(1), cell(2), cell(3), cell(4), cell(5)], found / 2)
}

fn wrong_width(count: usize) -> Error {
    Error::new(format_args!("the row has {count} columns; it needs 6, with spaces or tabs between them"))
}

/// The person in the first six columns of a .fam or .ped.
pub(super) fn sample([family, id, father, mother, sex, phenotype]: [&str; 6]) -> Sample {
    Sample {
        family: family.into(),
        sex: Sex::parse(sex).unwrap_or_default(),
        is_founder: !(Sample::names_parent(father) || Sample::names_parent(mother)),
        is_case: ["1", "2"].iter().position(|&code| code == phenotype).map(|code| code == 1),
        ..Sample::new(id)
    }
}

/// The position in a .bim or .map. None if it is negative, which marks a site to skip.
#[inline]
pub(super) fn position_unless_skipped(text: &[u8]) -> Result<Option<u64>> {
    if text.strip_prefix(b"-").and_then(whole).is_some() { Ok(None) } else { position(text).map(Some) }
}

pub(super) struct Plink {
    pub path: PathBuf,
    bed: Chunks,
    bim: Input,
}

/// Some sites for one thread.
struct Job {
    claim: Option<Claim>,
    /// Their lines of the .bim.
    text: Vec<u8>,
    /// The end and the number of each line.
    ends: Vec<(usize, u64)>,
    /// The cells in the first line of the .bim.
    width: usize,
    /// The first one's row in the .bed.
    first_row: usize,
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
        let mut width = None;
        while fam.read_line(&mut bytes, MOST_LINE_BYTES)? {
            line += 1;
            if bytes.trim_ascii().is_empty() {
                continue;
            }
            bytes.extend(PADDING);
            let (cells, count) =
                dispatch!(Isa::current(), simd => columns(simd, &bytes, bytes.len() - PADDING.len()));
            let cells = cells.map(String::from_utf8_lossy);
            if cohort.samples.is_empty() && cells[1].eq_ignore_ascii_case("iid") {
                continue;
            }
            // Further phenotypes may follow, but in only some rows they betray an id with a space.
            let first = *width.get_or_insert(count);
            if count < 6 || count != first {
                let uneven = || {
                    Error::new(format_args!(
                        "the row has {count} columns, but the first has {first}; does an id hold a space?"
                    ))
                };
                return Err(if count < 6 { wrong_width(count) } else { uneven() }
                    .in_file(fam.name())
                    .at_line(line));
            }
            cohort.samples.push(sample(cells.each_ref().map(|cell| &**cell)));
        }
        let row = cohort.samples.len().div_ceil(4) as u64;
        if row == 0 || source.bytes_left().is_some_and(|left| left % row != 0) {
            let samples = cohort.samples.len();
            return Err(in_bed(Error::new(format_args!(
                "its size does not fit the {samples} samples of the .fam; it is truncated, or else {MISMATCH}"
            ))));
        }
        Ok((Self { path: bed.clone(), bed: source, bim: Input::open(bim)? }, cohort))
    }

    /// The file whose lines are the sites.
    pub fn bim_name(&self) -> &str {
        self.bim.name()
    }

    /// Whether the .bed is a file whose rows can be read again.
    pub fn is_plain(&self) -> bool {
        self.bed.bytes_left().is_some()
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
        let (mut bytes, mut line, mut width, mut claimed) = (Vec::new(), 0, None, 0);
        let is_plain = self.is_plain();
        let produce = |loader: &mut Loader| {
            let sites = (2 * CHUNK / row).clamp(1, 2048);
            let (mut text, mut ends) = (Vec::with_capacity(40 * sites), Vec::with_capacity(sites));
            while ends.len() < sites && self.bim.read_line(&mut bytes, MOST_LINE_BYTES)? {
                line += 1;
                if !bytes.trim_ascii().is_empty() {
                    width.get_or_insert_with(|| {
                        bytes.split(|&byte| byte <= b' ').filter(|cell| !cell.is_empty()).count()
                    });
                    text.extend_from_slice(&bytes);
                    ends.push((text.len(), line));
                }
            }
            text.extend(PADDING);
            let first_row = claimed;
            claimed += ends.len();
            match (self.bed.claim(row * ends.len().max(1), loader)?, ends.first()) {
                (None, None) => Ok(None),
                (Some(_), None) => {
                    Err(at(line + 1)(Error::new(format_args!("the .bed has more sites; {MISMATCH}"))))
                }
                (claim, _) => Ok(Some(Job { claim, text, ends, width: width.unwrap_or(0), first_row })),
            }
        };
        let work = |loader: &mut Loader, Job { claim, text, ends, width, first_row }| {
            let mut rows =
                claim.map(|claim| loader.load(claim)).transpose()?.unwrap_or(&[]).chunks_exact(row);
            let (mut batch, mut calls, mut start) = (B::default(), Calls::default(), 0);
            calls.reset(samples);
            dispatch!(Isa::current(), simd => {
                for ((end, line), number) in ends.into_iter().zip(first_row..) {
                    calls.bed_row = is_plain.then_some(number);
                    let cells = columns(simd, &text[start..], end - start);
                    if let Some(site) = site(cells, width, rows.next(), samples, &mut calls).map_err(at(line))? {
                        visit(&mut batch, &Site { number: line, ..site }).map_err(at(line))?;
                    }
                    start = end;
                }
                Ok(batch)
            })
        };
        ordered_pipeline(2, Loader::default, produce, work, consume)
    }
}

/// None for a site to skip. `width` is the number of cells in the first row of the .bim.
#[inline(always)]
fn site<'a>(
    (cells, count): ([&'a [u8]; 6], usize),
    width: usize,
    row: Option<&[u8]>,
    samples: usize,
    calls: &'a mut Calls,
) -> Result<Option<Site<'a>>> {
    let row = row.ok_or_else(|| Error::new(format_args!("the .bed ends before this site; {MISMATCH}")))?;
    let [chrom, id, at, alternates, reference] = match (count, cells) {
        (6, [chrom, id, _centimorgans, at, first, second]) if width == 6 => [chrom, id, at, first, second],
        // Rows of six that lack their last allele would have the position here.
        (5, [chrom, id, at, first, second, _])
            if width == 5 && (first.len() < 2 || whole(first).is_none()) =>
        {
            [chrom, id, at, first, second]
        }
        (6, _) => return Err(Error::new(format_args!("the row has 6 columns, but the first has {width}"))),
        _ => return Err(wrong_width(count)),
    };
    let Some(position) = position_unless_skipped(at)? else { return Ok(None) };
    set_calls(calls, row, samples)?;
    let named = |allele: &'a [u8]| if allele == b"0" { b"." } else { allele };
    let (reference, alternates) = (named(reference), named(alternates));
    Ok(Some(Site {
        chrom,
        position,
        id,
        reference,
        alternates,
        alleles: 2,
        calls,
        row: b"",
        info: b"",
        number: 0,
    }))
}

#[inline(always)]
fn set_calls(calls: &mut Calls, row: &[u8], samples: usize) -> Result<()> {
    calls.packed[..row.len()].copy_from_slice(row);
    if let used @ 1.. = samples % 4 * 2 {
        // Spare bits are zero, or with some writers say "missing".
        let (last, padding) = (&mut calls.packed[row.len() - 1], LOW as u8 >> used);
        if ![0, padding].contains(&(*last >> used)) {
            return Err(Error::new(format_args!("the .bed has more samples than the .fam; {MISMATCH}")));
        }
        *last |= padding << used;
    }
    Ok(())
}

/// Reads rows of a .bed again. Few are needed twice, so that is cheaper than keeping a copy of all.
pub(super) struct BedRows {
    file: File,
    samples: usize,
    /// Neighbouring rows, and the number of the first.
    window: Vec<u8>,
    first: Option<usize>,
}

impl BedRows {
    const WINDOW_BYTES: usize = 8 << 10;

    pub fn open(path: &Path, samples: usize) -> Result<Self> {
        let file =
            File::open(path).map_err(|cause| Error::io("cannot open", &cause).in_file(path.display()))?;
        Ok(Self { file, samples, window: Vec::new(), first: None })
    }

    pub fn read(&mut self, row: usize, calls: &mut Calls) -> Result<()> {
        let unreadable = |cause: io::Error| Error::io("cannot read", &cause);
        let width = self.samples.div_ceil(4);
        let rows = Self::WINDOW_BYTES.div_ceil(width);
        let first = row - row % rows;
        if self.first.replace(first) != Some(first) {
            self.window.clear();
            self.window.reserve(rows * width);
            self.file.seek(SeekFrom::Start((3 + first * width) as u64)).map_err(unreadable)?;
            (&self.file).take((rows * width) as u64).read_to_end(&mut self.window).map_err(unreadable)?;
        }
        let bytes = self.window.chunks_exact(width).nth(row - first);
        calls.reset(self.samples);
        set_calls(calls, bytes.ok_or_else(|| Error::new("the .bed changed while it was read"))?, self.samples)
    }
}
