//! Reading BED.

use std::ops::Range;

use mendov_io::{Input, Result, excerpt, parse_count};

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
    /// narrowPeak's tenth and last column: the summit, counted from the start.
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
    let (mut started, mut first_title) = (false, None);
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
        match readings.clone().find_map(|columns| feature(columns, line)) {
            Some(feature) if feature.range.start > feature.range.end => {
                let Range { start, end } = feature.range;
                return Err(input
                    .error(format_args!("the start {start} lies after the end {end}; swap them"))
                    .at_line(line));
            }
            Some(feature) => {
                started = true;
                visit(feature).map_err(|e| e.in_file(input.name()).at_line(line))?;
            }
            None if started || readings.any(looks_like_data) => return Err(malformed()),
            None => first_title = first_title.or_else(|| Some(malformed())),
        }
    }
    first_title.filter(|_| !started).map_or(Ok(()), Err)
}

const SEPARATORS: [&[char]; 4] = [&['\t'], &[' ', '\t'], &[';'], &[',']];

/// One more than narrowPeak has, to tell it from longer formats.
type Columns<'a> = [Option<&'a str>; 11];

fn columns<'a>(text: &'a str, separator: &[char]) -> Columns<'a> {
    let mut cells = text.split(separator).filter(|cell| !cell.is_empty() || separator.len() == 1);
    std::array::from_fn(|_| cells.next().map(|cell| cell.trim().trim_matches('"')))
}

fn feature(
    [chrom, start, end, name, _, strand, .., summit, more]: Columns<'_>,
    line: u64,
) -> Option<Feature<'_>> {
    let name = name.filter(|name| !name.is_empty());
    let summit = summit.filter(|_| more.is_none_or(str::is_empty)).and_then(|summit| summit.parse().ok());
    let range = parse_count(start?)? as usize..parse_count(end?)? as usize;
    Some(Feature { chrom: chrom?, range, name, is_reverse: strand == Some("-"), summit, line })
}

/// Tells a damaged first feature from a title, which must not be skipped in its place.
fn looks_like_data([_, start, end, ..]: Columns<'_>) -> bool {
    let number = |cell: Option<&str>| {
        cell.is_some_and(|cell| cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()))
    };
    number(start) || number(end)
}
