//! The part that each column of a table plays.

use mendov_io::table::{Columns, Header, Reader, is_among};
use mendov_io::{Error, Result};

use crate::read::{IDS, role};
use crate::signal::{columns, open};

/// Headings of columns that say where or when, and so are data only if they are declared to be.
const PLACES: &str =
    "chrom chr chromosome seqnames start end pos position bin index year month week day date";

pub(super) struct Layout {
    pub width: usize,
    /// In the order of the result.
    pub data: Vec<usize>,
    pub names: Vec<String>,
    pub id: Option<usize>,
    pub time: Option<usize>,
    /// Whether the data columns are just those that were left, which nobody named.
    pub is_implied: bool,
}

impl Layout {
    pub fn new(reader: &Reader, header: &Header, declared: &Columns, wanted: &[String]) -> Result<Self> {
        let is_headed = !header.names.is_empty();
        let width = if is_headed { header.names.len() } else { open::width(reader) };
        let names = if is_headed { header.names.clone() } else { columns::unnamed(width) };
        let locate = |error: Error| error.in_file(reader.name());

        let named: Option<Vec<usize>> = if declared.data.is_empty() {
            let heading = |name| columns::find(&header.names, name).map(|_| header.column(name));
            let all: Option<Result<_>> = wanted.iter().map(|name| heading(name)).collect();
            all.filter(|_| !wanted.is_empty()).transpose()?
        } else {
            Some(declared.data.iter().map(|name| header.column(name)).collect::<Result<_>>()?)
        };
        let taken = named.clone().unwrap_or_default();
        // A lone column is the data, whatever its heading.
        let usual = |headings| if width == 1 { "" } else { headings };
        let part = |declared: &Option<String>, headings: &str, flag| match declared {
            None if headings.is_empty() => Ok(None),
            _ => role(header, &taken, declared.as_deref(), headings, flag),
        };
        let id = part(&declared.id, usual(IDS), "`id_column`")?;
        let time = part(&declared.time, usual("time"), "`time_column`")?;
        if let Some(column) = taken.iter().chain(&id).chain(&time).find(|&&column| column >= width) {
            return Err(
                reader.error(format_args!("there is no column {}; the table has {width}", column + 1))
            );
        }

        let is_row_name = |column: usize| column == 0 && width > 1 && names[0].is_empty();
        let is_left = |&column: &usize| ![id, time].contains(&Some(column)) && !is_row_name(column);
        let is_implied = named.is_none();
        let data = named.unwrap_or_else(|| (0..width).filter(is_left).collect());
        let found: Vec<String> = data
            .iter()
            .map(|&column| if names[column].is_empty() { header.name(column) } else { names[column].clone() })
            .collect();
        if data.is_empty() {
            return Err(reader.error("no column is left for the values; name one with `columns`"));
        } else if is_implied && data.len() > 1 {
            if let Some(&column) = data.iter().find(|&&column| is_among(&names[column], PLACES)) {
                return Err(unclear(reader, &names[column], "seems to say where or when"));
            } else if !is_headed && reader.frame().is_none() && wanted.len() != data.len() {
                return Err(reader.error(format_args!(
                    "there are {width} columns and no header; say which hold the data with `columns`, such as 1,2"
                )));
            }
        }
        let order = if is_headed || wanted.is_empty() {
            columns::arrange(&found, wanted).map_err(locate)?
        } else {
            columns::check_count(data.len(), wanted).map_err(locate)?;
            (0..data.len()).collect()
        };
        let data = order.iter().map(|&place| data[place]).collect();
        let names = if wanted.is_empty() { found } else { wanted.to_vec() };
        Ok(Self { width, data, names, id, time, is_implied })
    }

    /// The columns that play no part.
    pub fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.width)
            .filter(|column| !self.data.contains(column) && ![self.id, self.time].contains(&Some(*column)))
    }
}

/// Refuses to take a column for a track unasked.
pub(super) fn unclear(reader: &Reader, name: &str, reason: &str) -> Error {
    let name = mendov_io::excerpt(name.as_bytes());
    reader.error(format_args!(
        "the column '{name}' {reason}, so it may be no track; name the tracks with `columns`, or give `time_column` '{name}' or `id_column` '{name}'"
    ))
}
