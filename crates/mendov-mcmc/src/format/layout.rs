//! The header of a table of draws, and what each column is for.

use std::collections::HashMap;
use std::ops::Range;

use mendov_io::table::{Header, Missing, Reader, Role, Row, is_among};
use mendov_io::{Result, parse_number};

use super::{Program, Selection};

const CHAIN_NAMES: &str = "chain .chain chain__ chain_id chain_no chain_number";

/// These name chains only if they part the rows equally.
const RUN_NAMES: &str = "run walker replicate replicate_id";

/// In a plain table, such a column is no parameter if it rises from row to row.
const COUNTER_NAMES: &str =
    "state sample gen generation cycle iteration iter draw step index .iteration .draw iter__ draw__";

/// What each column of a table is for.
pub(super) struct Layout {
    /// With a name for every column.
    pub header: Header,
    /// Whether the headings are 0, 1, 2, …, as pandas writes by default.
    pub is_numbered: bool,
    pub program: Option<&'static Program>,
    pub chain: Option<usize>,
    /// Whether only its heading, one of [`RUN_NAMES`], speaks for `chain`.
    pub is_chain_unsure: bool,
    pub time: Option<usize>,
    /// The columns whose numbers are needed.
    pub read: Vec<Column>,
    /// In a ragged log, the columns from the first vector to the last.
    pub vectors: Option<Range<usize>>,
}

pub(super) struct Column {
    pub place: usize,
    pub is_chosen: bool,
    pub may_count: bool,
}

pub(super) fn find_header(table: &mut Reader) -> Result<Header> {
    let width = table.width();
    let is_value = |cell: &str| parse_number(cell).is_some() || Missing::Usual.matches(cell);
    let role = |row: &Row| {
        if !row.filled_cells().any(is_value) {
            Role::header_if(Program::of(row.cells(), "").is_some())
        } else {
            Role::data_if(row.len() == width || row.cells().all(is_value))
        }
    };
    let header = table.find_header(role)?.filter(|_| table.upcoming().next().is_some());
    header
        .ok_or_else(|| table.error("there are no draws: a header row and then rows of numbers were expected"))
}

/// Whether a first row numbers the columns: `0,1,2`, or beside other headings `chain,1,2`.
fn numbers_columns(row: &Row) -> bool {
    let numbers: Vec<f64> = row.cells().filter_map(parse_number).collect();
    let counts_from = |start: u32| numbers.iter().zip(start..).all(|(&found, n)| found == f64::from(n));
    !numbers.is_empty() && (counts_from(0) || (numbers.len() < row.len() && counts_from(1)))
}

impl Layout {
    /// `head` is the start of the file.
    pub fn new(table: &mut Reader, mut header: Header, head: &str, selection: &Selection) -> Result<Self> {
        let is_numbered = header.names.is_empty() && table.upcoming().next().is_some_and(numbers_columns);
        if is_numbered {
            header.names = table.next_row()?.into_iter().flat_map(Row::cells).map(str::to_owned).collect();
        }
        let program = Program::of(header.names.iter().map(String::as_str), head);
        let counters = program.map_or(COUNTER_NAMES, |program| program.counters);
        let is_index = |name: &str| name.is_empty() || name.starts_with("Unnamed: ") || name == "X";
        let mut is_counter: Vec<bool> =
            header.names.iter().map(|name| is_index(name) || is_among(name, counters)).collect();
        if header.names.is_empty() {
            (header.names, is_counter) = (vec![String::new(); table.width()], vec![false; table.width()]);
        }
        for (name, number) in header.names.iter_mut().zip(1..).filter(|(name, _)| name.is_empty()) {
            *name = format!("column{number}");
        }
        let declared = |name: &Option<String>| name.as_deref().map(|name| header.column(name)).transpose();
        let (id, time) = (declared(&selection.columns.id)?, declared(&selection.columns.time)?);
        let chain = if id.is_some() { id } else { chain_column(table, &header, program, selection)? };
        let mut read = Vec::new();
        for (place, name) in header.names.iter().enumerate() {
            let is_named = selection.names(name);
            let is_clock = !is_named && program.is_some_and(|program| is_among(name, program.clocks));
            let is_chosen = selection.takes(name) && !is_clock;
            let may_count = is_counter[place] && !is_named && !selection.excludes(name);
            if (is_chosen || may_count) && ![chain, time].contains(&Some(place)) {
                read.push(Column { place, is_chosen, may_count });
            }
        }
        let is_chain_unsure = id.is_none()
            && program.is_none()
            && chain.is_some_and(|place| is_among(&header.names[place], RUN_NAMES));
        let vectors = vectors(&header).filter(|_| program.is_some_and(|program| program.is_ragged));
        Ok(Self { header, is_numbered, program, chain, is_chain_unsure, time, read, vectors })
    }

    /// The names of the columns that are read. A sampler's own repeated heading gets a number.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut seen = HashMap::new();
        let name = |column: &Column| {
            let name = &self.header.names[column.place];
            match *seen.entry(name).and_modify(|times| *times += 1).or_insert(1) {
                1 => Ok(name.clone()),
                times if self.program.is_some() => Ok(format!("{name} ({times})")),
                _ => Err(self.header.error(format_args!(
                    "two columns are named '{}'; rename one, or choose others with `parameters`",
                    self.header.name(column.place)
                ))),
            }
        };
        self.read.iter().map(name).collect()
    }

    /// Whether a row has a cell for each column, or differs only in the length of its vectors.
    pub fn fits(&self, row: &Row) -> bool {
        let width = self.header.names.len();
        match &self.vectors {
            Some(vectors) => row.len() + vectors.len() >= width,
            None => (row.len()..=row.written_len()).contains(&width),
        }
    }

    /// A column's cell in a row that fits. It is empty if a vector's length leaves its place in doubt.
    #[inline]
    pub fn cell<'a>(&self, row: &'a Row, place: usize) -> &'a str {
        let width = self.header.names.len();
        match &self.vectors {
            Some(vectors) if row.len() != width && vectors.contains(&place) => "",
            Some(vectors) if place >= vectors.end => row.cell(place + row.len() - width),
            _ => row.cell(place),
        }
    }
}

fn vectors(header: &Header) -> Option<Range<usize>> {
    let is_element = |name: &String| name.ends_with(']');
    Some(header.names.iter().position(is_element)?..header.names.iter().rposition(is_element)? + 1)
}

/// The column whose heading says that it names the chains.
fn chain_column(
    table: &Reader,
    header: &Header,
    program: Option<&Program>,
    selection: &Selection,
) -> Result<Option<usize>> {
    let holds_labels = |&place: &usize| {
        let is_label = |row: &Row| parse_number(row.cell(place)).is_none_or(|label| label.fract() == 0.0);
        let name = &header.names[place];
        !selection.names(name) && !selection.excludes(name) && table.upcoming().all(is_label)
    };
    let runs = header.positions(program.map_or(RUN_NAMES, |program| program.replicate)).filter(holds_labels);
    match header.positions(CHAIN_NAMES).chain(runs).collect::<Vec<_>>()[..] {
        [first, second, ..] => Err(header.error(format_args!(
            "both '{}' and '{}' could name the chains; choose one with `id_column`",
            header.name(first),
            header.name(second)
        ))),
        ref found => Ok(found.first().copied()),
    }
}
