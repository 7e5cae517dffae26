//! bedGraph and wiggle.

use std::ops::Range;

use mendov_io::table::Reader;
use mendov_io::{Error, Input, Result, excerpt, parse_count, parse_number};

use super::cells::Cells;
use super::track::Track;

const MOST_LINE_BYTES: usize = 1 << 20;

/// Far above any chromosome, and low enough that sums of positions cannot overflow.
const MOST_POSITION: u64 = 1 << 48;

fn is_remark(first_word: &str) -> bool {
    first_word.starts_with('#') || matches!(first_word, "track" | "browser")
}

fn is_declaration(first_word: &str) -> bool {
    first_word.eq_ignore_ascii_case("fixedStep") || first_word.eq_ignore_ascii_case("variableStep")
}

/// `head` is the start of a file.
pub(super) fn is_wiggle(head: &str) -> bool {
    head.split(['\n', '\r']).filter_map(|line| line.split_ascii_whitespace().next()).any(is_declaration)
}

/// Whether all of `head` is bedGraph with nothing but white space between its cells. Unless the file
/// says that it is bedGraph, records that are numbers must have their intervals in order.
pub(super) fn is_plain_bedgraph(head: &str, says_so: bool) -> bool {
    let whole_lines = head.rsplit_once(['\n', '\r']).map_or(head, |(lines, _)| lines);
    let lines = whole_lines.split(['\n', '\r']).map(|line| line.split_ascii_whitespace().collect::<Vec<_>>());
    let mut last = None;
    for words in lines.filter(|words| words.first().is_some_and(|word| !is_remark(word))) {
        let [id, start, end, _] = words[..] else { return false };
        let (Ok(start), Ok(end)) = (start.parse::<u64>(), end.parse::<u64>()) else { return false };
        let follows =
            start < end && last.is_none_or(|(last_id, last_end)| last_id != id || last_end <= start);
        if id.contains('"') || !(says_so || follows || parse_number(id).is_none()) {
            return false;
        }
        last = Some((id, end));
    }
    last.is_some()
}

#[inline]
fn position(text: &str) -> Result<usize> {
    parse_count(text)
        .filter(|&position| position <= MOST_POSITION)
        .map(|position| position as usize)
        .ok_or_else(|| {
            Error::new(format_args!("'{}' is no position; give a whole number", excerpt(text.as_bytes())))
        })
}

fn add_interval([id, start, end, value]: [&str; 4], cells: &Cells<'_>, track: &mut Track<'_>) -> Result<()> {
    track.add(id, position(start)?..position(end)?, cells.parse(value)?)
}

const NO_BEDGRAPH: &str = "a line of bedGraph has four cells: the record, the start, the end and the value";

/// Reads bedGraph in any form of table.
pub(super) fn read_rows(reader: &mut Reader, cells: &Cells<'_>, track: &mut Track<'_>) -> Result<()> {
    while let Some(row) = reader.next_row()? {
        if is_remark(row.cell(0).split(' ').next().unwrap_or_default()) {
            continue;
        } else if row.len() > 4 || row.written_len() < 4 {
            return Err(row.error(NO_BEDGRAPH));
        }
        let own = [0, 1, 2, 3].map(|column| row.cell(column));
        add_interval(own, cells, track).map_err(|error| row.locate(error))?;
    }
    Ok(())
}

/// Reads wiggle, whose lines may also be those of bedGraph.
pub(super) fn read_lines(mut input: Input, cells: &Cells<'_>, track: &mut Track<'_>) -> Result<()> {
    let (mut section, mut number, mut line) = (None, 0, Vec::new());
    let mut read = |line: &str| {
        number += 1;
        read_line(line, &mut section, cells, track).map_err(|error| error.at_line(number))
    };
    loop {
        // Whole lines are read where they lie. The one that straddles two blocks is copied.
        let block = input.peek()?;
        let length = memchr::memrchr(b'\n', block).map_or(0, |last| last + 1);
        if let Ok(text) = str::from_utf8(&block[..length]) {
            let mut start = 0;
            for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
                let ends_crlf = text[..end].ends_with('\r') && text.as_bytes()[end] == b'\n';
                if !ends_crlf {
                    read(&text[start..end])?;
                }
                start = end + 1;
            }
            input.consume(length);
        }
        if !input.read_line(&mut line, MOST_LINE_BYTES)? {
            return Ok(());
        }
        read(&String::from_utf8_lossy(&line))?;
    }
}

#[inline]
fn read_line(
    line: &str,
    section: &mut Option<Section>,
    cells: &Cells<'_>,
    track: &mut Track<'_>,
) -> Result<()> {
    let mut words = line.split_ascii_whitespace();
    let Some(first) = words.next().filter(|word| !is_remark(word)) else { return Ok(()) };
    if is_declaration(first) {
        *section = Some(Section::parse(first, words)?);
        return Ok(());
    }
    match ([words.next(), words.next(), words.next(), words.next()], section) {
        ([Some(start), Some(end), Some(value), None], _) => {
            add_interval([first, start, end, value], cells, track)
        }
        ([None, ..], Some(Section { id, span, fixed: Some(steps) })) => {
            track.add(id, steps.next(*span)?, cells.parse(first)?)
        }
        ([Some(value), None, ..], Some(Section { id, span, fixed: None })) => {
            let start = from_one(first)?;
            track.add(id, start..start + *span, cells.parse(value)?)
        }
        (_, Some(Section { fixed: Some(_), .. })) => Err(Error::new("a line below fixedStep has one value")),
        (_, Some(_)) => Err(Error::new("a line below variableStep has a position and a value")),
        (_, None) => Err(Error::new(format_args!("{NO_BEDGRAPH}; if this is a table, give `columns`"))),
    }
}

fn from_one(text: &str) -> Result<usize> {
    position(text)?.checked_sub(1).ok_or_else(|| Error::new("wiggle counts from 1, so 0 is no position"))
}

/// What a line `fixedStep` or `variableStep` declares.
struct Section {
    id: String,
    span: usize,
    fixed: Option<Steps>,
}

struct Steps {
    /// Of the next value, counted from 0.
    start: usize,
    step: usize,
}

impl Steps {
    fn next(&mut self, span: usize) -> Result<Range<usize>> {
        let start = self.start;
        if start as u64 > MOST_POSITION {
            return Err(Error::new("the steps lead past the end of any chromosome"));
        }
        self.start += self.step;
        Ok(start..start + span)
    }
}

impl Section {
    fn parse<'a>(kind: &str, words: impl Iterator<Item = &'a str>) -> Result<Self> {
        let (mut id, mut start, mut step, mut span) = (None, None, 1, 1);
        for word in words {
            match word.split_once('=').map(|(key, value)| (key, value.trim_matches('"'))) {
                Some(("chrom", name)) => id = Some(name.to_owned()),
                Some(("start", number)) => start = Some(from_one(number)?),
                Some(("step", number)) => step = position(number)?,
                Some(("span", number)) => span = position(number)?,
                _ => {
                    let found = excerpt(word.as_bytes());
                    let problem = format!("found '{found}'; {kind} takes chrom=, start=, step= and span=");
                    return Err(Error::new(problem));
                }
            }
        }
        let lacks = |key: &str| Error::new(format_args!("{kind} needs {key}="));
        let is_fixed = kind.eq_ignore_ascii_case("fixedStep");
        let fixed =
            if is_fixed { Some(Steps { start: start.ok_or_else(|| lacks("start"))?, step }) } else { None };
        Ok(Self { id: id.ok_or_else(|| lacks("chrom"))?, span, fixed })
    }
}
