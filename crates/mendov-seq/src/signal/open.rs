//! Telling a file's kind, and finding a table's header.

use std::path::Path;

use mendov_io::table::{Columns, Frame, Header, Reader, Role, Row, is_among};
use mendov_io::{Format, Input, Result, format_extension, parse_count, parse_number};

use super::cells::Cells;
use super::{Reading, text};

/// The headings of bedGraph's first three columns.
const PLACES: [&str; 3] = ["chrom chr chromosome seqname seqnames", "start chromstart", "end chromend stop"];

pub(super) enum Opened {
    BigWig(Input),
    /// Wiggle, or bedGraph as programs write it.
    Lines(Input),
    /// bedGraph in another form of table.
    BedGraph(Box<Reader>),
    Table(Box<Reader>, Header),
}

impl Opened {
    pub fn new(mut input: Input, reading: &Reading) -> Result<Self> {
        let needed = "numbers: a table, bedGraph, wiggle or bigWig";
        if input.check_format(&[Format::Bed, Format::BigWig], needed)? == Some(Format::BigWig) {
            return Ok(Self::BigWig(input));
        }
        let (columns, cells) = (&reading.columns, Cells::new(&reading.columns.missing));
        let is_declared = !columns.data.is_empty() || columns.id.is_some() || columns.time.is_some();
        let is_file = input.frame().is_none();
        let head = String::from_utf8_lossy(input.peek()?).into_owned();
        let extension = format_extension(Path::new(input.name()));
        let says_bedgraph = is_among(&extension, "bedgraph bg bdg") || head.contains("type=bedGraph");
        if is_file && text::is_wiggle(&head) {
            if is_declared {
                return Err(input.error("this is wiggle and no table, so it has no columns to name"));
            }
            return Ok(Self::Lines(input));
        }
        // Four columns of numbers may as well be the four tracks that are wanted.
        let may_be_bedgraph = !is_declared && (says_bedgraph || reading.wanted.len() != 4);
        if is_file && may_be_bedgraph && text::is_plain_bedgraph(&head, says_bedgraph) {
            return Ok(Self::Lines(input));
        }
        let mut reader = Box::new(Reader::open(input)?);
        let header = find_header(&mut reader, &cells, reading)?;
        let is_bedgraph = match &header.names[..] {
            [] => says_bedgraph || are_intervals(&reader),
            [places @ .., _] => {
                places.len() == 3 && places.iter().zip(PLACES).all(|(name, words)| is_among(name, words))
            }
        };
        Ok(if is_bedgraph && may_be_bedgraph { Self::BedGraph(reader) } else { Self::Table(reader, header) })
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Self::Table(..))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::BigWig(input) | Self::Lines(input) => input.name(),
            Self::BedGraph(reader) | Self::Table(reader, _) => reader.name(),
        }
    }
}

/// The usual number of cells in the rows that come next.
pub(super) fn width(reader: &Reader) -> usize {
    let lengths = || reader.upcoming().map(Row::len);
    if reader.frame().is_some() {
        // A last column may start with any number of missing values.
        reader.upcoming().next().map_or(0, Row::written_len)
    } else if reader.is_spaced() {
        // In a short file, the words of a title must not outweigh the rows.
        lengths().max_by_key(|&own| lengths().filter(|&other| other == own).count()).unwrap_or(0)
    } else {
        reader.width()
    }
}

/// Whether the first rows each have a name, a start, an end and one more cell.
fn are_intervals(reader: &Reader) -> bool {
    let is_interval = |row: &Row| {
        let range = parse_count(row.cell(1)).zip(parse_count(row.cell(2)));
        parse_number(row.cell(0)).is_none() && range.is_some_and(|(start, end)| start < end)
    };
    width(reader) == 4 && reader.upcoming().take(3).all(is_interval)
}

/// The header has words where the rows below have numbers. It has no names if there is none.
fn find_header(reader: &mut Reader, cells: &Cells<'_>, reading: &Reading) -> Result<Header> {
    if reader.frame().is_some() {
        let role = if reader.frame() == Some(Frame::Headed) { Role::Header } else { Role::Data };
        return Ok(reader.find_header(|_| role)?.unwrap_or_default());
    }
    let (width, is_spaced, spans_table) = (width(reader), reader.is_spaced(), reader.spans_table());
    // Between spaces, the words of a title look like cells.
    let fits = |row: &Row| if is_spaced { row.len() == width } else { spans_table(row) };
    let holds_values = |&column: &usize| {
        let filled = reader.upcoming().filter(|row| fits(row) && !row.cell(column).is_empty());
        let (values, words): (Vec<_>, Vec<_>) = filled.partition(|row| cells.is_value(row.cell(column)));
        !values.is_empty() && values.len() >= words.len()
    };
    let numeric: Vec<usize> = (0..width).filter(holds_values).collect();
    let has_headings = |row: &Row| {
        let is_word = |&column: &usize| !row.cell(column).is_empty() && !cells.is_value(row.cell(column));
        !is_spaced && width > 1 && fits(row) && !numeric.is_empty() && numeric.iter().all(is_word)
    };
    // Of several rows of headings, the one with the names that are asked for is meant.
    let Columns { data, id, time, .. } = &reading.columns;
    let asked = || reading.wanted.iter().chain(data).chain(id).chain(time);
    let has_asked = |row: &&Row| asked().any(|name| row.position(name).is_some());
    let headings = || reader.upcoming().filter(|row| has_headings(row));
    let line = headings().find(has_asked).or_else(|| headings().next()).map(|row| row.line);
    // A first value such as `<5` must be refused like a later one, and not pass for a lone heading.
    let is_value_or_bound =
        |cell: &str| cells.is_value(cell.trim_start_matches(['<', '>', '=', '≤', '≥', ' ']));
    let role = |row: &Row| {
        let has_value = numeric.iter().any(|&column| cells.is_value(row.cell(column)));
        if is_numbered_by_pandas(row) || Some(row.line) == line {
            Role::Header
        } else {
            Role::data_if((fits(row) && has_value) || row.filled_cells().all(is_value_or_bound))
        }
    };
    let header = reader.find_header(role)?;
    header.ok_or_else(|| {
        reader.error(
            "there are no rows of numbers, which this model needs; write categories as 0, 1, 2 and so on",
        )
    })
}

/// Whether a first row is `,0,1,2`: an index, and columns that have no names.
fn is_numbered_by_pandas(row: &Row) -> bool {
    let are_numbered = row.cells().skip(1).zip(0..).all(|(cell, number)| cell.parse() == Ok(number));
    row.line == 1 && row.cell(0).is_empty() && are_numbered
}
