//! Tables with a column of states, or of sequences.

use std::collections::HashMap;

use mendov_io::{Error, Input, Result, Row, Sheet, excerpt, parse_count, parse_number};

use super::{Plain, lists};

const MOST_TITLES: usize = 10;

/// Headings of a column that tells whose state a row holds.
const IDS: &str = "id subject subject_id patient patient_id person individual participant animal sample user \
                   user_id session chain run trial sequence seq sequence_id record name chrom";
const TIMES: &str = "time t step visit wave day position pos";

fn is_among(cell: &str, names: &str) -> bool {
    names.split(' ').any(|name| cell.replace(' ', "_").eq_ignore_ascii_case(name))
}

pub(super) fn names_states(cell: &str) -> bool {
    is_among(cell, "state states")
}

fn names_sequences(cell: &str) -> bool {
    is_among(cell, "sequence sequences seq dna")
}

pub(super) fn is_heading(cell: &str) -> bool {
    cell.len() <= 9 && (names_states(cell) || names_sequences(cell))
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
        let is_calendar = find(&|cell| is_among(cell, "year month week")).is_some();
        let time = TIMES.split(' ').find_map(named).filter(|_| !is_calendar && holds_states == Some(true));
        Some(Self { cells, id: IDS.split(' ').find_map(named), time, width: row.written_len(), holds_states })
    }
}

/// None if the text is no table of several columns with a header.
pub(super) fn read(name: &str, text: &str) -> Result<Option<Table>> {
    let head = text[..text.floor_char_boundary(4096)].trim_start_matches(['"', '\r', '\n']);
    if !head.starts_with([',', ';', '\t']) && !head.split(|c: char| !c.is_alphabetic()).any(is_heading) {
        return Ok(None);
    }
    let mut sheet = Sheet::open(Input::from_bytes(name, text)?)?;
    let (mut header, mut rows) = (None, Vec::new());
    for number in 0.. {
        let Some(row) = sheet.next_row()? else { break };
        match (Header::of(row, number == 0), &header) {
            (Some(found), _) if number < MOST_TITLES => (header, rows) = (Some(found), Vec::new()),
            // The heading is also the name of a state.
            (Some(_), _) => return Ok(None),
            (None, Some(Header { cells, id, time, width, .. })) => {
                // R leaves the column of row names out of the header.
                let shift = usize::from(row.written_len() == width + 1 && parse_count(row.cell(0)).is_some());
                let cell = |place: Option<usize>| place.map_or("", |place| row.cell(place + shift));
                let texts = [Some(*cells), *id].map(|place| cell(place).to_owned());
                rows.push((texts, parse_number(cell(*time)), row.line, row.written_len() == width + shift));
            }
            (None, None) if number >= MOST_TITLES => break,
            (None, None) => {}
        }
    }
    if rows.is_empty() && header.as_ref().is_some_and(|header| header.id.or(header.time).is_some()) {
        return Err(Error::new("no row follows the header").in_file(name));
    }
    let Some(header) = header.filter(|it| rows.len() > usize::from(it.holds_states != Some(false))) else {
        return Ok(None);
    };
    let fail = |line, problem: &str| Err(Error::new(problem).in_file(name).at_line(line));
    let (mut table, mut owners) =
        (Table { holds_states: header.holds_states, ..Table::default() }, HashMap::new());
    let (mut times, mut backwards) = (Vec::new(), None);
    for ([cell, id], time, line, is_whole) in rows {
        if !is_whole {
            return fail(
                line,
                "this row has another number of cells than the header, so its state is unclear; give it all",
            );
        }
        // An id may be written only on its owner's first row.
        let last = table
            .cells
            .last()
            .map(|cell| cell.2)
            .filter(|_| id.is_empty() && header.holds_states == Some(true));
        let owner = last.unwrap_or_else(|| {
            *owners.entry(id).or_insert_with_key(|id| {
                table.ids.push(if id.is_empty() { line.to_string() } else { id.clone() });
                times.push(None);
                times.len() - 1
            })
        });
        backwards = backwards.or((time.is_some() && time <= times[owner]).then_some((line, owner)));
        times[owner] = time.or(times[owner]);
        table.cells.push((cell, line, owner));
    }
    if let Some((line, owner)) = backwards {
        let whose =
            header.id.map_or(String::new(), |_| format!(" for '{}'", excerpt(table.ids[owner].as_bytes())));
        return fail(
            line,
            &format!(
                "time does not rise{whose}; sort the rows, or head the column that tells sequences apart 'id'"
            ),
        );
    }
    // An id for each state only numbers the rows.
    if header.id.is_none() || (table.holds_states == Some(true) && table.ids.len() == table.cells.len()) {
        table.ids.clear();
        table.cells.iter_mut().for_each(|cell| cell.2 = 0);
    }
    Ok(Some(table))
}

impl Table {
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
