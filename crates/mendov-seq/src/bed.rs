//! Reading BED.

use std::ops::Range;

use mendov_io::table::{Header, Missing, Reader, Role, Row, is_among};
use mendov_io::{Format, Input, Result, excerpt, parse_count, parse_number};

use crate::{Region, Strand};

/// One line of a BED file.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature<'a> {
    /// The record it lies on.
    pub chrom: &'a str,
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// The fourth column, if there is one.
    pub name: Option<&'a str>,
    /// The column that a header calls `gene`, `gene_name` or `symbol`.
    pub gene: Option<&'a str>,
    /// The sixth column, if that is `+` or `-`. Under the heading `strand` it may be 1 or -1, as at Ensembl,
    /// or a word such as `plus`.
    pub strand: Option<Strand>,
    /// narrowPeak's tenth column: the summit, counted from the start.
    pub summit: Option<usize>,
    /// Its line in the file, counted from 1.
    pub line: u64,
    columns: Columns<'a>,
}

/// Past the sixth column, files hold all sorts of things. So each of these is None unless it fits.
impl Feature<'_> {
    /// Columns 7 and 8, which for a transcript are its coding part.
    pub fn thick(&self) -> Option<Range<usize>> {
        let (start, end) = (whole(self.columns[6]?)?, whole(self.columns[7]?)?);
        [self.range.start, start, end, self.range.end].is_sorted().then_some(start..end)
    }

    /// Column 9 as red, green and blue.
    pub fn colour(&self) -> Option<[u8; 3]> {
        let channels = self.columns[8]?.split(',').map(|channel| channel.trim().parse().ok());
        channels.collect::<Option<Vec<u8>>>()?.try_into().ok()
    }

    /// Columns 10 to 12, which for a transcript are its exons.
    pub fn blocks(&self) -> Option<Vec<Range<usize>>> {
        let [.., count, sizes, starts] = self.columns;
        let block = |(start, size): (&str, &str)| {
            let start = self.range.start.checked_add(whole(start.trim())?)?;
            Some(start..start.checked_add(whole(size.trim())?)?).filter(|block| block.end <= self.range.end)
        };
        let blocks = starts?.split_terminator(',').zip(sizes?.split_terminator(',')).map(block);
        blocks.collect::<Option<Vec<_>>>().filter(|blocks| count.and_then(whole) == Some(blocks.len()))
    }
}

fn whole(cell: &str) -> Option<usize> {
    parse_count(cell).map(|count| count as usize)
}

/// Calls `visit` with each feature; an error it returns is given the file and line.
///
/// Columns may be separated by tabs, spaces, commas or semicolons, and may be quoted. Comments,
/// `track` and `browser` lines and empty rows are skipped, and so are titles and column names
/// above the first feature. Below a header that names them, columns may come in any order.
///
/// ```
/// let input = mendov_io::Input::from_bytes("a.bed", "chrom,start,end\r\nchr1,5,9\r\n")?;
/// let mut ranges = Vec::new();
/// mendov_seq::bed::read(input, |feature| Ok(ranges.push(feature.range)))?;
/// assert_eq!(ranges, [5..9]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub fn read(mut input: Input, mut visit: impl FnMut(Feature<'_>) -> Result<()>) -> Result<()> {
    input.check_format(&[Format::Bed], "BED: a record id, a start and an end on each line")?;
    let mut table = Reader::open(input)?;
    // If nothing looks like a feature, the first row gives the error.
    let role =
        |row: &Row| if names_places(row) { Role::Header } else { Role::data_if(looks_like_feature(row)) };
    let header = table.find_header(role)?.unwrap_or_default();
    let layout = Layout::of(&header)?;
    while let Some(row) = table.next_row()? {
        if !is_directive(row) {
            visit(layout.feature(row)?).map_err(|error| row.locate(error))?;
        }
    }
    Ok(())
}

/// The headings of the record id, the start and the end.
const PLACES: [&str; 3] = ["chrom chr chromosome seqname seqnames", "start chromstart", "end chromend stop"];

fn names_places(row: &Row) -> bool {
    PLACES.iter().all(|words| row.cells().any(|cell| is_among(cell, words)))
}

fn is_directive(row: &Row) -> bool {
    matches!(row.cell(0).split(' ').next(), Some("track" | "browser"))
        && ![1, 2].iter().all(|&column| parse_count(row.cell(column)).is_some())
}

/// As many as BED12 has.
type Columns<'a> = [Option<&'a str>; 12];

/// A line that was typed with spaces among lines with tabs is parted at those.
fn columns(row: &Row, first: usize) -> Columns<'_> {
    if row.len() < 3 {
        let mut words = row.cells().flat_map(str::split_whitespace);
        return std::array::from_fn(|_| words.next());
    }
    let mut cells = row.cells().skip(first);
    std::array::from_fn(|_| cells.next())
}

/// Tells a first feature, even a damaged one, from a title, which would be skipped.
fn looks_like_feature(row: &Row) -> bool {
    let [chrom, start, end, ..] = columns(row, 0);
    let is_number = |cell: &str| cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    let is_region =
        start.is_none() && chrom.is_some_and(|cell| cell.parse::<Region>().is_ok_and(|it| it.has_span()));
    !is_directive(row) && (is_region || [start, end].into_iter().flatten().any(is_number))
}

/// What a header says about the columns.
struct Layout {
    /// 1 if row names stand before the record id.
    first: usize,
    /// The columns of the record id, the start and the end.
    places: [usize; 3],
    /// The column that gives each range's length.
    width: Option<usize>,
    name: Option<usize>,
    gene: Option<usize>,
    strand: Option<usize>,
    has_header: bool,
}

impl Layout {
    fn of(header: &Header) -> Result<Self> {
        let first = usize::from(header.names.first().is_some_and(String::is_empty));
        let place = |words| header.positions(words).next().and_then(|column| column.checked_sub(first));
        let (width, strand) = (place("length len size width"), place("strand").or(place("orientation")));
        let places = match PLACES.map(place) {
            [Some(chrom), Some(start), Some(end)] => [chrom, start, end],
            _ if width == Some(2) => {
                let problem = "the third column is a length, but BED has the end there; add the start to it";
                return Err(header.error(problem));
            }
            [_, None | Some(1), None | Some(2)] => [0, 1, 2],
            _ => {
                return Err(
                    header.error("head the record id, the start and the end 'chrom', 'start' and 'end'")
                );
            }
        };
        let fourth = Some(3).filter(|&fourth| ![width, strand, place("score")].contains(&Some(fourth)));
        Ok(Self {
            first,
            places,
            width,
            name: place("label")
                .or(place("name"))
                .into_iter()
                .chain(fourth)
                .find(|name| !places.contains(name)),
            gene: place("gene gene_name symbol"),
            strand,
            has_header: !header.names.is_empty(),
        })
    }

    fn feature<'a>(&self, row: &'a Row) -> Result<Feature<'a>> {
        let columns = columns(row, self.first);
        let cell =
            |column: usize| columns.get(column).copied().flatten().unwrap_or(row.cell(self.first + column));
        let [chrom, start, end] = self.places.map(cell);
        let (Some(mut start), Some(end)) = (whole(start), whole(end)) else {
            let found = excerpt(row.cells().collect::<Vec<_>>().join(" ").as_bytes());
            return Err(row.error(format_args!(
                "found '{found}'; a BED line needs a record id, a start and an end in whole numbers"
            )));
        };
        if start > end {
            return Err(row.error(format_args!("the start {start} lies after the end {end}; swap them")));
        }
        // Bioconductor counts from 1, as the width beside its ranges shows.
        let width = self.width.and_then(|column| whole(cell(column)));
        if width.and_then(|width| width.checked_sub(1)) == Some(end - start) {
            start = start.saturating_sub(1);
        }
        let strand = match self.strand.map(cell) {
            Some(word) if is_among(word, "1 plus forward") => "+",
            Some(word) if is_among(word, "-1 minus reverse") => "-",
            Some(sign) => sign,
            // Short lists of genes often leave out the score.
            None if !self.has_header && !matches!(cell(5), "+" | "-" | ".") => cell(4),
            None => cell(5),
        };
        Ok(Feature {
            chrom,
            range: start..end,
            name: self.name.map(cell).filter(|name| !name.is_empty()),
            gene: self.gene.map(cell).filter(|gene| !gene.is_empty()),
            strand: Strand::of_sign(strand),
            summit: summit(columns, &(start..end)),
            line: row.line,
            columns,
        })
    }
}

/// Columns 7 to 10 are a signal, two significances and the summit in narrowPeak. In BED12 they are
/// the ends of the thick part, a colour and the number of blocks.
fn summit(
    [.., seventh, eighth, ninth, tenth, _, starts]: Columns<'_>,
    range: &Range<usize>,
) -> Option<usize> {
    let (summit, cells) = (whole(tenth?)?, [seventh?, eighth?, ninth?]);
    let are_scores =
        cells.iter().all(|&cell| cell == "." || Missing::Usual.matches(cell) || parse_number(cell).is_some());
    // Scores can fall within a peak at the very start of a record, so that alone is not enough.
    let is_thick = whole(cells[0]).zip(whole(cells[1])).is_some_and(|(from, to)| {
        [range.start, from, to, range.end].is_sorted()
            && (matches!(cells[2], "0" | ".") || from == range.start || to == range.end)
    });
    let has_blocks = starts.is_some_and(|starts| {
        let mut starts = starts.split_terminator(',');
        starts.next() == Some("0") && starts.count() + 1 == summit
    });
    (are_scores && !is_thick && !has_blocks).then_some(summit)
}
