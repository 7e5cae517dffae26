//! The signature of each format, and what its rows mean.

use mendov_io::table::is_among;
use mendov_io::{Error, Result, excerpt, parse_count, parse_number};

use crate::Strand;

pub(super) type Cells<'a> = &'a [&'a [u8]];

/// A row about a cytosine of a CpG, or about both.
pub(super) struct Cytosine {
    /// Counted from 0.
    pub position: u32,
    pub strand: Option<Strand>,
    pub methylated: u32,
    pub reads: u32,
    /// Whether the row itself says that this is a CpG.
    pub names_context: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    /// bedMethyl in 18 columns, with a row for each modification.
    Modkit,
    /// bedMethyl with the reads and a percentage in columns 10 and 11.
    Encode,
    /// `chrom start end percent methylated unmethylated`, from Bismark or MethylDackel.
    Coverage { counts_from: u32 },
    /// Bismark's `chrom position strand methylated unmethylated context trinucleotide`, counted from 1.
    CytosineReport,
    /// `chrom position strand context level reads`, counted from 0.
    Dnmtools,
    /// The columns of these names.
    Headed(Columns),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Columns {
    chrom: usize,
    start: usize,
    end: Option<usize>,
    strand: Option<usize>,
    context: Option<usize>,
    methylated: usize,
    reads: usize,
}

impl Format {
    /// The format that a header declares.
    pub fn of_header(cells: Cells<'_>) -> Option<Self> {
        let column = |words| cells.iter().position(|cell| is_among(&String::from_utf8_lossy(cell), words));
        Some(Self::Headed(Columns {
            chrom: column("chrom #chrom chr chromosome")?,
            start: column("start")?,
            end: column("end"),
            strand: column("strand"),
            context: column("context"),
            methylated: column("methylated")?,
            reads: column("reads")?,
        }))
    }

    /// The format that has rows of this shape. The values are not judged, so a bad one gets its own error.
    pub fn of_row(cells: Cells<'_>) -> Option<Self> {
        let start = count(cells.get(1)?).ok()?;
        match *cells {
            [_, _, strand, context, _, _] if is_strand(strand) && !is_number(context) => Some(Self::Dnmtools),
            [_, _, strand, _, _, context, _] if is_strand(strand) && !is_number(context) => {
                Some(Self::CytosineReport)
            }
            [_, _, end, percent, _, last] if !is_strand(last) => {
                let width = count(end).ok()?.checked_sub(start)?;
                // Bismark's merged CpG, from the C to the G, are known by their six decimal places.
                let is_merged = width == 1 && percent.iter().rev().position(|&byte| byte == b'.') == Some(6);
                Some(Self::Coverage { counts_from: u32::from(width == 0 || is_merged) })
            }
            [_, _, _, _, _, strand, ..] if is_strand(strand) => match cells.len() {
                18 => Some(Self::Modkit),
                11 | 14 => Some(Self::Encode),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Modkit | Self::Encode => "bedMethyl",
            Self::Coverage { counts_from: 1 } => "Bismark's coverage",
            Self::Coverage { .. } => "MethylDackel's bedGraph",
            Self::CytosineReport => "Bismark's cytosine report",
            Self::Dnmtools => "dnmtools' counts",
            Self::Headed(_) => "the table",
        }
    }

    #[inline]
    pub fn chrom<'a>(self, cells: Cells<'a>) -> &'a [u8] {
        if let Self::Headed(columns) = self { cells[columns.chrom] } else { cells[0] }
    }

    /// None for a row about another context or modification. There are as many cells as in the first row.
    #[inline]
    pub fn cytosine(self, cells: Cells<'_>) -> Result<Option<Cytosine>> {
        let row = match self {
            Self::Modkit => modkit(cells)?,
            Self::Encode => encode(cells)?,
            Self::Coverage { counts_from } => Some(coverage(cells, counts_from)?),
            Self::CytosineReport => cytosine_report(cells)?,
            Self::Dnmtools => dnmtools(cells)?,
            Self::Headed(columns) => headed(cells, columns)?,
        };
        match row {
            Some(Cytosine { methylated, reads, .. }) if methylated > reads => Err(Error::new(format_args!(
                "there are more methylated reads ({methylated}) than reads ({reads}); give counts, not percentages"
            ))),
            row => Ok(row),
        }
    }
}

fn headed(cells: Cells<'_>, columns: Columns) -> Result<Option<Cytosine>> {
    if let Some(context) = columns.context
        && !is_cpg(cells, context)?
    {
        return Ok(None);
    }
    let position = position(cells[columns.start], 0)?;
    columns.end.map_or(Ok(()), |end| check_end(cells, end, position))?;
    Ok(Some(Cytosine {
        position,
        strand: columns.strand.map_or(Ok(None), |column| strand(cells[column]))?,
        methylated: read_count(cells, columns.methylated)?,
        reads: read_count(cells, columns.reads)?,
        names_context: columns.context.is_some(),
    }))
}

#[inline]
fn check_end(cells: Cells<'_>, column: usize, position: u32) -> Result<()> {
    match count(cells[column])?.checked_sub(position) {
        Some(1 | 2) => Ok(()),
        Some(0) => Err(bad_cell(cells, column, "the start again; count starts from 0, as in BED")),
        _ => Err(bad_cell(cells, column, "not the end of a cytosine or a CpG; give a row for each site")),
    }
}

/// The row of 5mC has all that is needed, since it counts 5hmC as the other modification.
#[inline]
fn modkit(cells: Cells<'_>) -> Result<Option<Cytosine>> {
    let (code, is_cpg) = modification(cells[3]);
    if !matches!(code, b"m" | b"C" | b"5mC" | b"27551") || is_cpg == Some(false) {
        return Ok(None);
    }
    let reads = read_count(cells, 9)?;
    let methylated = read_count(cells, 11)?.saturating_add(read_count(cells, 13)?);
    // Without a reference, modkit has a row wherever one misread base makes a CpG. The other reads
    // there have another base, or no call.
    let reads_without_cpg = read_count(cells, 16)?.saturating_add(read_count(cells, 17)?);
    if is_cpg.is_none() && reads_without_cpg > reads.saturating_mul(3) {
        return Ok(None);
    }
    let (position, strand) = (position(cells[1], 0)?, strand(cells[5])?);
    Ok(Some(Cytosine { position, strand, methylated, reads, names_context: is_cpg.is_some() }))
}

/// The name is free text, unless it is a known context or modification. gemBS adds the reference's bases.
#[inline]
fn encode(cells: Cells<'_>) -> Result<Option<Cytosine>> {
    let (name, is_cpg) = modification(cells[3]);
    let is_other = matches!(name, b"h" | b"5hmC" | b"a" | b"6mA" | b"4mC" | b"21839" | b"CHG" | b"CHH");
    let bases = cells.get(11).filter(|cell| cell.first().is_some_and(u8::is_ascii_alphabetic));
    let is_cpg = bases.map(|bases| names_cpg(bases)).or(is_cpg);
    if is_other || is_cpg == Some(false) {
        return Ok(None);
    }
    let reads = read_count(cells, 9)?;
    let percent = if reads == 0 { 0.0 } else { level(cells, 10)? };
    if percent > 100.0 {
        return Err(bad_cell(cells, 10, "above 100%, so there are more methylated reads than reads"));
    }
    let (position, strand) = (position(cells[1], 0)?, strand(cells[5])?);
    if percent > 0.0 && percent <= 1.0 && f64::from(reads) * percent < 25.0 {
        return Err(bad_cell(cells, 10, "far less than one of the reads; give a percentage, not a fraction"));
    }
    let methylated = share_of(reads, percent / 100.0);
    Ok(Some(Cytosine { position, strand, methylated, reads, names_context: is_cpg.is_some() }))
}

/// The code in a name such as `m` or `m,CG,0`, and whether any motif has a CpG at its offset.
#[inline]
fn modification(name: &[u8]) -> (&[u8], Option<bool>) {
    let mut parts = name.split(|&byte| byte == b',');
    let code = parts.next().unwrap_or_default();
    let motif = parts.next().zip(parts.next().and_then(digits));
    (code, motif.map(|(motif, offset)| motif.get(offset as usize..) == Some(b"CG")))
}

#[inline]
fn coverage(cells: Cells<'_>, counts_from: u32) -> Result<Cytosine> {
    let position = position(cells[1], counts_from)?;
    check_end(cells, 2, position)?;
    let methylated = read_count(cells, 4)?;
    let reads = methylated.saturating_add(read_count(cells, 5)?);
    if reads > 0 {
        // MethylDackel rounds down to a whole percentage.
        let (written, share) = (level(cells, 3)?, f64::from(methylated) / f64::from(reads));
        if (written - 100.0 * share).abs() > 1.001 && (written - share).abs() > 0.01 {
            return Err(Error::new(format_args!(
                "{written}% does not fit {methylated} methylated reads of {reads}; \
                 columns 5 and 6 must count the methylated and the unmethylated reads"
            )));
        }
    }
    Ok(Cytosine { position, strand: None, methylated, reads, names_context: false })
}

#[inline]
fn cytosine_report(cells: Cells<'_>) -> Result<Option<Cytosine>> {
    if !is_cpg(cells, 5)? {
        return Ok(None);
    }
    let (position, strand, methylated) = (position(cells[1], 1)?, strand(cells[2])?, read_count(cells, 3)?);
    let reads = methylated.saturating_add(read_count(cells, 4)?);
    Ok(Some(Cytosine { position, strand, methylated, reads, names_context: true }))
}

/// `CpGx` marks a CpG that the sample has lost by mutation, whose reads would pass for unmethylated.
#[inline]
fn dnmtools(cells: Cells<'_>) -> Result<Option<Cytosine>> {
    if !is_cpg(cells, 3)? {
        return Ok(None);
    }
    let reads = read_count(cells, 5)?;
    let share = if reads == 0 { 0.0 } else { level(cells, 4)? };
    if share > 1.0 {
        let problem =
            "above 1, which would be more methylated reads than reads; give a fraction, not a percentage";
        return Err(bad_cell(cells, 4, problem));
    }
    let (position, strand) = (position(cells[1], 0)?, strand(cells[2])?);
    Ok(Some(Cytosine { position, strand, methylated: share_of(reads, share), reads, names_context: true }))
}

/// Other contexts are written as a cytosine and its neighbours, such as `CHH`, `CXG` or `CpA`.
#[inline]
fn is_cpg(cells: Cells<'_>, column: usize) -> Result<bool> {
    match cells[column] {
        context if names_cpg(context) => Ok(true),
        [b'C' | b'c', b'G' | b'g', _] => Ok(true),
        [b'C' | b'c', after @ ..]
            if after.iter().all(|byte| b"ACGTHNXP".contains(&byte.to_ascii_uppercase())) =>
        {
            Ok(false)
        }
        _ => Err(bad_cell(cells, column, "no context of a cytosine; write CpG, CHG or CHH")),
    }
}

#[inline]
fn names_cpg(context: &[u8]) -> bool {
    context.eq_ignore_ascii_case(b"CpG") || context.eq_ignore_ascii_case(b"CG")
}

#[inline]
fn share_of(reads: u32, share: f64) -> u32 {
    (f64::from(reads) * share + 0.5) as u32
}

pub(super) fn is_strand(cell: &[u8]) -> bool {
    matches!(cell, b"+" | b"-" | b".")
}

pub(super) fn is_number(cell: &[u8]) -> bool {
    parse_number(&String::from_utf8_lossy(cell)).is_some()
}

/// One to nine digits and nothing else, which is what nearly every cell holds.
#[inline]
fn digits(cell: &[u8]) -> Option<u32> {
    if !(1..=9).contains(&cell.len()) {
        return None;
    }
    cell.iter().try_fold(0, |value, byte| byte.is_ascii_digit().then(|| 10 * value + u32::from(byte - b'0')))
}

#[inline]
fn count(cell: &[u8]) -> Result<u32> {
    digits(cell).map_or_else(|| count_in_any_form(cell), Ok)
}

#[cold]
fn count_in_any_form(cell: &[u8]) -> Result<u32> {
    parse_count(&String::from_utf8_lossy(cell)).and_then(|count| count.try_into().ok()).ok_or_else(|| {
        Error::new(format_args!("'{}' is no position; give a whole number below 2^32", excerpt(cell)))
    })
}

#[inline]
fn position(cell: &[u8], counts_from: u32) -> Result<u32> {
    let position = count(cell)?.checked_sub(counts_from);
    position.ok_or_else(|| Error::new("Bismark counts from 1, so 0 is no position"))
}

#[inline]
fn read_count(cells: Cells<'_>, column: usize) -> Result<u32> {
    let problem = "no count of reads; give a whole number from 0 up, not a percentage or a fraction";
    count(cells[column]).map_err(|_| bad_cell(cells, column, problem))
}

#[inline]
fn strand(cell: &[u8]) -> Result<Option<Strand>> {
    match cell {
        b"+" => Ok(Some(Strand::Forward)),
        b"-" => Ok(Some(Strand::Reverse)),
        b"." | b"*" => Ok(None),
        _ => Err(Error::new(format_args!("the strand is '{}'; write +, - or a full stop", excerpt(cell)))),
    }
}

/// A percentage or a fraction, as written. Six decimal places tell the reads of any site.
#[inline]
fn level(cells: Cells<'_>, column: usize) -> Result<f64> {
    const PLACES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
    let cell = cells[column];
    let plain = || match cell.iter().position(|&byte| byte == b'.') {
        None => digits(cell).map(f64::from),
        Some(point) => {
            let (decimals, rest) = cell[point + 1..].split_at((cell.len() - point - 1).min(6));
            let value =
                f64::from(digits(&cell[..point])?) + f64::from(digits(decimals)?) / PLACES[decimals.len()];
            rest.iter().all(u8::is_ascii_digit).then_some(value)
        }
    };
    let in_any_form = || parse_number(String::from_utf8_lossy(cell).trim_end_matches('%'));
    let level = plain().or_else(in_any_form).filter(|level| *level >= 0.0);
    level.ok_or_else(|| bad_cell(cells, column, "no level of methylation"))
}

#[cold]
fn bad_cell(cells: Cells<'_>, column: usize, problem: &str) -> Error {
    Error::new(format_args!("column {} holds '{}', which is {problem}", column + 1, excerpt(cells[column])))
}
