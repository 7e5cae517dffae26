//! Finding a table's header among its first rows.

use std::collections::HashSet;

use super::dialect::{Dialect, Frame, is_decimal_comma};
use super::{Reader, Row, is_among};
use crate::{Error, Result, excerpt, parse_number};

/// What a row near the top of a table is, as far as the caller can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It holds headings that the caller knows.
    Header,
    /// It holds data, so any header is the row above.
    Data,
    /// A title, or a header that only the data below will show.
    Unknown,
}

impl Role {
    /// For tables that are known by their headings.
    pub fn header_if(is_header: bool) -> Self {
        if is_header { Self::Header } else { Self::Unknown }
    }

    /// For tables that are known by their data.
    pub fn data_if(is_data: bool) -> Self {
        if is_data { Self::Data } else { Self::Unknown }
    }
}

/// The headings of a table.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// One for each column, and empty above row names. There are none if the table has no header.
    pub names: Vec<String>,
    /// The rows above, which may be titles or name blocks of columns.
    pub titles: Vec<Row>,
    /// The header's line, or 0.
    pub line: u64,
    file: String,
}

impl Header {
    /// The columns that have one of these headings, by [`is_among`].
    pub fn positions<'a>(&'a self, words: &'a str) -> impl Iterator<Item = usize> + 'a {
        (0..self.names.len()).filter(move |&column| is_among(&self.names[column], words))
    }

    /// The column that a user named: by its heading, in any letter case if need be, or by its number from 1.
    pub fn column(&self, name: &str) -> Result<usize> {
        let named = |is_same: fn(&str, &str) -> bool| {
            (0..self.names.len())
                .filter(|&column| is_same(&self.names[column], name.trim()))
                .collect::<Vec<_>>()
        };
        let exact = named(|heading, name| heading == name);
        let found = if exact.is_empty() { named(|a, b| a.to_lowercase() == b.to_lowercase()) } else { exact };
        let is_in_table =
            |number: &usize| *number > 0 && (self.names.is_empty() || *number <= self.names.len());
        let shown = excerpt(name.as_bytes());
        match found[..] {
            [column] => Ok(column),
            [] => name.parse().ok().filter(is_in_table).map(|number| number - 1).ok_or_else(|| {
                let all = excerpt(self.names.join(", ").as_bytes());
                self.error(format_args!("no column is named '{shown}'; the headings are: {all}"))
            }),
            _ => Err(self.error(format_args!("'{shown}' heads several columns; rename all but one"))),
        }
    }

    /// What a user would call a column: its heading, or else its number.
    pub fn name(&self, column: usize) -> String {
        let heading = self.names.get(column).filter(|name| !name.is_empty());
        heading.map_or_else(|| (column + 1).to_string(), |name| excerpt(name.as_bytes()))
    }

    /// Refuses a row with cells beyond the last heading, which may all have shifted.
    pub fn check_width(&self, row: &Row) -> Result<()> {
        if row.len() <= self.names.len() {
            return Ok(());
        }
        Err(row.error(format_args!(
            "this row has {} cells and the header has {}; quote a cell that holds the separator, or add a heading",
            row.len(),
            self.names.len()
        )))
    }

    /// An error on the header's line.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        let error = Error::new(message).in_file(&self.file);
        if self.line > 0 { error.at_line(self.line) } else { error }
    }
}

impl Reader {
    /// Passes titles, the header and a row of units below it. From then on, empty columns and remarks
    /// below the table are passed over too, and a second header is an error.
    ///
    /// The first row that `role` knows decides. Above data, the header is the row or else the comment
    /// that has a name for each column. If no row is known, the result is None and none is passed.
    pub fn find_header(&mut self, role: impl Fn(&Row) -> Role) -> Result<Option<Header>> {
        let known = self.ahead.iter().map(role).enumerate().find(|&(_, role)| role != Role::Unknown);
        let Some((index, role)) = known else { return Ok(None) };
        let mut header = Header { file: self.name().into(), ..Header::default() };
        if let Some(frame) = self.frame() {
            if frame == Frame::Headed || (index, role) == (0, Role::Header) {
                let row = self.pass_row()?;
                (header.names, header.line) = (row.cells().map(str::to_owned).collect(), row.line);
                (self.header_line, self.width) = (row.line, row.len());
            }
            return Ok(Some(header));
        }
        let place = if role == Role::Header { Some(index) } else { self.header_above(index) };
        for _ in 0..place.unwrap_or(index) {
            header.titles.push(self.pass_row()?);
        }
        let row = if place.is_some() { Some(self.pass_row()?) } else { self.commented_header() };
        self.header = Some(Vec::new());
        let Some(mut row) = row else { return Ok(Some(header)) };
        if self.is_row_of_units(0) {
            self.pass_row()?;
        }
        let lacks_corner = self.has_row_names(0, &row);
        if lacks_corner {
            self.refuse_decimal_commas(&row)?;
        } else {
            let is_empty =
                |&column: &usize| self.ahead.iter().chain([&row]).all(|row| row.cell(column).is_empty());
            self.gaps = (0..row.len()).filter(is_empty).collect();
            self.ahead.iter_mut().chain([&mut row]).try_for_each(|row| row.remove_columns(&self.gaps))?;
            // A block's name may stand above an empty column, and then stays where it is.
            header.titles.iter_mut().for_each(|title| drop(title.remove_columns(&self.gaps)));
        }
        let written: Vec<String> = row.cells().map(str::to_owned).collect();
        header.names = lacks_corner.then(String::new).into_iter().chain(written.iter().cloned()).collect();
        (header.line, self.header) = (row.line, Some(written));
        (self.header_line, self.width) = (row.line, header.names.len());
        Ok(Some(header))
    }

    /// Whether a row is as wide as the table, unlike a title. A header may lack a cell above row names.
    pub fn spans_table(&self) -> impl Fn(&Row) -> bool + use<> {
        let width = self.width();
        move |row| row.len() + 1 >= width && row.filled_cells().count() >= width.min(2)
    }

    /// The row that heads the data starting at `first`.
    fn header_above(&self, first: usize) -> Option<usize> {
        let above = first.checked_sub(1)?;
        let place = if above > 0 && self.is_row_of_units(above) { above - 1 } else { above };
        let (row, width) = (&self.ahead[place], self.ahead[first].len());
        let fits = if self.is_spaced() { row.len() == width } else { row.len() >= width };
        (fits || self.has_row_names(first, row)).then_some(place)
    }

    /// The last comment above the data with a name for each column, as numpy and PLINK write a header.
    fn commented_header(&self) -> Option<Row> {
        let first = self.ahead.front()?;
        let is_name = |cell: &str| !cell.contains('=') && parse_number(cell).is_none();
        first.comments.iter().rev().find_map(|comment| {
            let text = comment.text.trim_start_matches('#').trim();
            let readings = [self.dialect(), Dialect::of(text)].map(|by| self.split(text, comment.line, by));
            readings.into_iter().find(|row| row.len() == first.len() && row.cells().all(is_name))
        })
    }

    /// Whether a row has a unit, or nothing, above each number of the next. Dashes stand for no unit.
    fn is_row_of_units(&self, index: usize) -> bool {
        let (Some(row), Some(next)) = (self.ahead.get(index), self.ahead.get(index + 1)) else {
            return false;
        };
        let numbers = (0..next.len()).filter(|&column| parse_number(next.cell(column)).is_some());
        let cells = numbers.map(|column| row.cell(column)).filter(|cell| !["", "-"].contains(cell));
        let is_dashes = row.len() > 1 && row.filled_cells().all(|cell| cell == "-");
        is_dashes || (cells.clone().next().is_some() && { cells }.all(is_unit))
    }

    /// Whether the rows from `first` on start with names that `header` has no cell for, as R writes them.
    fn has_row_names(&self, first: usize, header: &Row) -> bool {
        let rows = || self.ahead.iter().skip(first).take_while(|row| row.len() > 1);
        let mut seen = HashSet::new();
        let is_name = |cell: &str| !cell.is_empty() && parse_number(cell).is_none_or(|x| x.fract() == 0.0);
        // Below a lone heading, a first state such as `light rain` is no name and value.
        let are_most = 2 * rows().count() >= self.ahead.len() - first || header.len() > 1;
        !header.cell(0).is_empty()
            && are_most
            && rows().any(|row| row.len() == header.len() + 1 && row.written_len() > header.written_len())
            && rows().all(|row| {
                row.written_len() > header.len() && is_name(row.cell(0)) && seen.insert(row.cell(0))
            })
    }

    /// Below one heading, `1,5` is a row's name and its value, or one number.
    fn refuse_decimal_commas(&self, header: &Row) -> Result<()> {
        let may_be_one =
            |row: &Row| row.len() == 2 && is_decimal_comma(&format!("{},{}", row.cell(0), row.cell(1)));
        if header.len() == 1 && self.dialect().separator == Some(b',') && self.ahead.iter().all(may_be_one) {
            return Err(header.error(
                "the rows below could be numbers with a decimal comma, or two columns; write decimal points, or name both columns",
            ));
        }
        Ok(())
    }
}

/// Whether a cell below a heading is a unit, such as `bp` or `(people)`.
fn is_unit(cell: &str) -> bool {
    let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    is_among(cell, "bp nt kb % mm cm km mg kg ms sec")
        || (is_bracketed && !cell.contains(|c: char| c.is_ascii_digit()))
}
