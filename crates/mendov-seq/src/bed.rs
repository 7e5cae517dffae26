//! Reading BED.

use std::ops::Range;

use mendov_io::{Input, Result, excerpt, is_among, is_missing, parse_count, parse_number};

use crate::Region;

const MOST_LINE_BYTES: usize = 16 << 20;

/// One line of a BED file.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature<'a> {
    /// The record it lies on.
    pub chrom: &'a str,
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// The fourth column, if there is one.
    pub name: Option<&'a str>,
    /// Whether the sixth column is `-`.
    pub is_reverse: bool,
    /// narrowPeak's tenth column: the summit, counted from the start.
    pub summit: Option<usize>,
    /// Its line in the file, counted from 1.
    pub line: u64,
}

/// Calls `visit` with each feature; an error it returns is given the file and line.
///
/// Columns may be separated by tabs, spaces, commas or semicolons, and may be quoted. Comments,
/// `track` and `browser` lines and empty rows are skipped, and so are titles and column names
/// above the first feature.
///
/// ```
/// let input = mendov_io::Input::from_bytes("a.bed", "chrom,start,end\r\nchr1,5,9\r\n")?;
/// let mut ranges = Vec::new();
/// mendov_seq::bed::read(input, |feature| Ok(ranges.push(feature.range)))?;
/// assert_eq!(ranges, [5..9]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub fn read(mut input: Input, mut visit: impl FnMut(Feature<'_>) -> Result<()>) -> Result<()> {
    let (mut bytes, mut line) = (Vec::new(), 0);
    let (mut started, mut first_title, mut has_width) = (false, None, false);
    while input.read_line(&mut bytes, MOST_LINE_BYTES)? {
        line += 1;
        let text = String::from_utf8_lossy(&bytes);
        // A spreadsheet's table may start further right than its first column.
        let text = text.trim().trim_start_matches([',', ';']);
        let directive = matches!(text.split_whitespace().next(), Some("track" | "browser"));
        if directive || text.starts_with('#') || text.chars().all(|c| ",;\"".contains(c) || c.is_whitespace())
        {
            continue;
        }
        let malformed = || {
            let found = excerpt(text.as_bytes());
            input
                .error(format_args!(
                    "found '{found}'; a BED line needs a record id, a start and an end in whole numbers"
                ))
                .at_line(line)
        };
        let mut readings = SEPARATORS.iter().map(|&separator| columns(text, separator));
        if !started
            && readings.clone().any(|columns| {
                is_length(columns[2])
                    && columns[1]
                        .is_some_and(|cell| is_among(cell, "start chromstart pos position begin from"))
            })
        {
            return Err(input
                .error("the third column is a length, but BED has the end there; add the start to it")
                .at_line(line));
        }
        match readings.clone().find_map(|columns| feature(columns, line)) {
            Some(feature) if feature.range.start > feature.range.end => {
                let Range { start, end } = feature.range;
                return Err(input
                    .error(format_args!("the start {start} lies after the end {end}; swap them"))
                    .at_line(line));
            }
            Some(mut feature) => {
                started = true;
                // Bioconductor counts from 1, as the width beside its ranges shows.
                if has_width && feature.name.and_then(parse_count) == Some(feature.range.len() as u64 + 1) {
                    feature.range.start = feature.range.start.saturating_sub(1);
                }
                visit(feature).map_err(|e| e.in_file(input.name()).at_line(line))?;
            }
            None if started
                || text.parse::<Region>().is_ok_and(|it| it.has_span()) && !text.contains(' ') =>
            {
                return Err(malformed());
            }
            None if readings.clone().any(looks_like_data) => return Err(malformed()),
            None => {
                first_title = first_title.or_else(|| Some(malformed()));
                has_width = readings.any(|columns| is_length(columns[3]));
            }
        }
    }
    first_title.filter(|_| !started).map_or(Ok(()), Err)
}

const SEPARATORS: [&[char]; 4] = [&['\t'], &[' ', '\t'], &[';'], &[',']];

/// As many as BED12 has.
type Columns<'a> = [Option<&'a str>; 12];

fn columns<'a>(text: &'a str, separator: &[char]) -> Columns<'a> {
    let mut cells = text.split(separator).filter(|cell| !cell.is_empty() || separator.len() == 1);
    std::array::from_fn(|_| cells.next().map(|cell| cell.trim().trim_matches('"')))
}

fn feature(columns: Columns<'_>, line: u64) -> Option<Feature<'_>> {
    let [chrom, start, end, name, _, strand, ..] = columns;
    let name = name.filter(|name| !name.is_empty());
    let range = parse_count(start?)? as usize..parse_count(end?)? as usize;
    let summit = summit(columns, &range);
    Some(Feature { chrom: chrom?, range, name, is_reverse: strand == Some("-"), summit, line })
}

/// Columns 7 to 10 are a signal, two significances and the summit in narrowPeak. In BED12 they are
/// the ends of the thick part, a colour and the number of blocks.
fn summit(
    [.., seventh, eighth, ninth, tenth, _, starts]: Columns<'_>,
    range: &Range<usize>,
) -> Option<usize> {
    let whole = |cell: &str| parse_count(cell).map(|count| count as usize);
    let (summit, cells) = (whole(tenth?)?, [seventh?, eighth?, ninth?]);
    let are_scores = cells.iter().all(|&cell| is_missing(cell) || parse_number(cell).is_some());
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

fn is_length(heading: Option<&str>) -> bool {
    heading.is_some_and(|heading| is_among(heading, "length len size width"))
}

/// Tells a damaged first feature from a title, which must not be skipped in its place.
fn looks_like_data([_, start, end, ..]: Columns<'_>) -> bool {
    let number = |cell: Option<&str>| {
        cell.is_some_and(|cell| cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()))
    };
    number(start) || number(end)
}
