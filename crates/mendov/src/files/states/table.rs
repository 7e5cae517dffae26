//! Tables with a column of states, or of sequences.

use std::collections::{HashMap, HashSet};

use mendov_io::{Error, Input, Result, Row, Sheet, excerpt, is_among, parse_count, parse_number};

use super::{Plain, lists};

const MOST_TITLES: usize = 10;

/// Headings of a column that tells whose state a row holds.
const IDS: &str = "id subject subject_id patient patient_id person individual participant animal user user_id \
                   session chain run sequence_id chrom";
/// These may as well count or describe the rows, so they must come in blocks.
const UNSURE_IDS: &str = "sample trial sequence seq record name";
const TIMES: &str = "time t step visit wave day";

pub(super) fn names_states(cell: &str) -> bool {
    is_among(cell, "state states")
}

fn names_sequences(cell: &str) -> bool {
    is_among(cell, "sequence sequences seq dna")
}

pub(super) fn is_heading(cell: &str) -> bool {
    names_states(cell) || names_sequences(cell)
}

/// Whether one of the first lines that is no comment has such a heading among its words.
pub(super) fn has_heading(text: &str) -> bool {
    let top = super::lines(&text[..text.floor_char_boundary(4096)]).take(MOST_TITLES);
    top.flat_map(|line| line.split(|c: char| !c.is_alphabetic())).any(is_heading)
}

/// The cells of one column, each with its line and its owner.
#[derive(Default)]
pub(super) struct Table {
    /// None if the heading does not tell.
    holds_states: Option<bool>,
    cells: Vec<(String, u64, usize)>,
    /// Empty if no column names the owners.
    ids: Vec<String>,
}

/// The places of the columns that matter.
struct Header {
    cells: usize,
    id: Option<usize>,
    time: Option<usize>,
    width: usize,
    holds_states: Option<bool>,
    names: Vec<String>,
}

/// What one row says.
struct Entry {
    cell: String,
    id: String,
    time: Option<f64>,
    line: u64,
}

impl Header {
    fn of(row: &Row, is_first: bool) -> Option<Self> {
        let find = |test: &dyn Fn(&str) -> bool| row.cells().position(test).filter(|_| row.len() > 1);
        // pandas and R write a lone column beside row names that have no heading.
        let exported = (is_first && row.len() == 2 && row.cell(0).is_empty()).then_some((1, None));
        let (cells, holds_states) = (find(&names_states).map(|place| (place, Some(true))))
            .or(find(&names_sequences).map(|place| (place, Some(false))))
            .or(exported)?;
        let named = |name| (0..row.len()).find(|&place| place != cells && is_among(row.cell(place), name));
        let is_calendar = find(&|cell| is_among(cell, "year month week date")).is_some();
        let time = TIMES.split(' ').find_map(named).filter(|_| !is_calendar && holds_states == Some(true));
        let (id, names) = (
            IDS.split(' ').chain(UNSURE_IDS.split(' ')).find_map(named),
            row.cells().map(str::to_owned).collect(),
        );
        Some(Self { cells, id, time, width: row.written_len(), holds_states, names })
    }

    fn entry(&self, row: &Row) -> Result<Entry> {
        // R leaves the column of row names out of the header.
        let shift = usize::from(row.written_len() == self.width + 1 && parse_count(row.cell(0)).is_some());
        if row.written_len() != self.width + shift {
            return Err(row.error(
                "this row has another number of cells than the header, so its state is unclear; give it all",
            ));
        }
        let cell = |place: Option<usize>| place.map_or("", |place| row.cell(place + shift));
        Ok(Entry {
            cell: cell(Some(self.cells)).into(),
            id: cell(self.id).into(),
            time: parse_number(cell(self.time)),
            line: row.line,
        })
    }

    /// Whether the ids part the states into sequences. Where that is unclear, it is an error.
    fn has_owners(&self, rows: &[Entry]) -> Result<bool> {
        let Some(name) = self.id.map(|place| &self.names[place]) else { return Ok(false) };
        let ids = || rows.iter().map(|row| &row.id).filter(|id| !id.is_empty());
        let distinct = ids().collect::<HashSet<_>>().len();
        let blocks = 1 + ids().zip(ids().skip(1)).filter(|pair| pair.0 != pair.1).count();
        let is_one_course = rows.windows(2).all(|pair| pair[0].time.is_some() && pair[0].time < pair[1].time);
        let is_scattered = blocks > distinct && is_among(name, UNSURE_IDS);
        if distinct == rows.len() || (is_scattered && is_one_course) {
            Ok(false)
        } else if is_scattered || (3 * distinct > 2 * rows.len() && self.time.is_none()) {
            Err(Error::new(format_args!(
                "'{name}' may or may not tell sequences apart; if it does, head it 'id' and add a column 'time', and otherwise remove it"
            )))
        } else {
            Ok(true)
        }
    }
}

/// None if the text is no table of several columns with a header.
pub(super) fn read(name: &str, text: &str, plain: &Plain<'_>) -> Result<Option<Table>> {
    if !text.trim_start_matches(['"', '\r', '\n']).starts_with([',', ';', '\t']) && !has_heading(text) {
        return Ok(None);
    }
    let mut sheet = Sheet::open(Input::from_bytes(name, text)?)?;
    let (mut header, mut rows) = (None::<Header>, Vec::new());
    for number in 0.. {
        let Some(row) = sheet.next_row()? else { break };
        let is_data = || row.cells().all(|cell| plain.is_symbol(cell));
        match (Header::of(row, number == 0).filter(|_| !is_data()), &header) {
            (Some(found), _) if number < MOST_TITLES => (header, rows) = (Some(found), Vec::new()),
            (None, None) if number >= MOST_TITLES => break,
            (None, None) => {}
            // Its headings are the names of states.
            (None, Some(header))
                if header.holds_states == Some(false)
                    && row
                        .cells()
                        .any(|cell| !cell.is_empty() && header.names.iter().any(|name| name == cell)) =>
            {
                return Ok(None);
            }
            (None, Some(header)) => rows.push(header.entry(row)),
            (Some(_), _) => return Ok(None),
        }
    }
    let Some(header) = header else { return Ok(None) };
    if rows.is_empty() && header.id.or(header.time).is_some() {
        return Err(Error::new("no row follows the header"));
    } else if rows.len() <= usize::from(header.holds_states != Some(false)) {
        return Ok(None);
    }
    Table::new(&header, rows.into_iter().collect::<Result<_>>()?).map(Some)
}

impl Table {
    fn new(header: &Header, rows: Vec<Entry>) -> Result<Self> {
        let holds_states = header.holds_states == Some(true);
        let has_owners = if holds_states { header.has_owners(&rows)? } else { header.id.is_some() };
        let mut table = Self { holds_states: header.holds_states, ..Self::default() };
        let (mut owners, mut times) = (HashMap::new(), vec![None; rows.len()]);
        for Entry { cell, id, time, line } in rows {
            let owner = match table.cells.last() {
                _ if !has_owners => 0,
                // An id may be written only on its owner's first row.
                Some(last) if id.is_empty() && holds_states => last.2,
                _ => *owners.entry(id).or_insert_with_key(|id| {
                    table.ids.push(if id.is_empty() { line.to_string() } else { id.clone() });
                    table.ids.len() - 1
                }),
            };
            if time.is_some() && time <= times[owner] {
                let whose = table
                    .ids
                    .get(owner)
                    .map_or(String::new(), |id| format!(" for '{}'", excerpt(id.as_bytes())));
                let advice = "head the column that tells sequences apart 'id', sort the rows, or if they are in order remove the times";
                return Err(Error::new(format_args!("time does not rise{whose}; {advice}")).at_line(line));
            }
            times[owner] = time.or(times[owner]);
            table.cells.push((cell, line, owner));
        }
        Ok(table)
    }

    pub fn write(mut self, mut plain: Plain<'_>) -> Result<String> {
        let texts = || self.cells.iter().map(|cell| &*cell.0).collect::<Vec<_>>();
        let holds_states = self.holds_states.unwrap_or_else(|| lists::is_column(&texts(), plain.alphabet));
        if holds_states {
            self.cells.sort_by_key(|cell| cell.2);
        }
        for rows in self.cells.chunk_by(|a, b| holds_states && a.2 == b.2) {
            let id = self.ids.get(rows[0].2).map(String::as_str);
            if holds_states {
                plain.push(id, rows.iter().map(|row| &*row.0), true, |index, _| rows[index].1)?;
            } else {
                plain.push(
                    id,
                    rows[0].0.split(super::is_separator).filter(|cell| !cell.is_empty()),
                    false,
                    |_, _| rows[0].1,
                )?;
            }
        }
        Ok(plain.text)
    }
}
