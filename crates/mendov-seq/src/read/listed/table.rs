//! Tables with a column of states, a column of sequences, or a sequence across each row.

use foldhash::{HashMap, HashSet};
use mendov_io::table::{
    Columns, Frame, Header, Missing, Reader, Role, Row, TimeError, as_code, is_among, is_total, times,
};
use mendov_io::{Result, excerpt};

use super::lists::{self, Line, Shape};
use super::states::States;

pub(super) const STATES: &str = "state states";
const SEQUENCES: &str = "sequence sequences seq dna";
pub(crate) const IDS: &str = "id subject subject_id patient patient_id person person_id individual individual_id \
                   participant participant_id sequence_id";

pub(super) fn is_heading(cell: &str) -> bool {
    is_among(cell, STATES) || is_among(cell, SEQUENCES)
}

/// None if the rows are a plain list.
pub(super) fn find_header(table: &mut Reader, states: &States, columns: &Columns) -> Result<Option<Header>> {
    if table.frame() == Some(Frame::Headed) {
        return table.find_header(|_| Role::Header);
    }
    let declared: Vec<&String> = columns.data.iter().chain(&columns.id).chain(&columns.time).collect();
    let spans_table = table.spans_table();
    // A row whose words come again further down holds states, of which `dna` may be one.
    let rows: Vec<Row> = table.upcoming().filter(|row| row.len() <= 10_000).cloned().collect();
    let is_sole_heading = |row: &Row, cell: &str| {
        let below = || rows.iter().filter(|other| other.line > row.line);
        let comes_again = || below().any(|other| row.cells().any(|cell| other.position(cell).is_some()));
        let is_peptide = cell == "SEQ" && row.len() == 1 && states.is_run(cell);
        is_heading(cell)
            && !states.is_symbol(cell)
            && !is_peptide
            && (is_among(cell, STATES) || !comes_again())
    };
    // pandas and R write a lone column beside row names that have no heading.
    let is_exported =
        |row: &Row| rows.len() > 1 && row.len() == 2 && row.cell(0).is_empty() && row.line == rows[0].line;
    // A file's only line is a sequence, or a header that has lost its rows.
    let is_sequence = |row: &Row| match row.len() {
        1 => states.is_run(row.cell(0)),
        cells => table.is_spaced() || row.cells().collect::<HashSet<_>>().len() < cells,
    };
    let is_header = |row: &Row| {
        let is_known =
            declared.iter().any(|name| row.position(name).is_some() && name.parse::<u32>().is_err())
                || row.cells().any(|cell| is_sole_heading(row, cell));
        (rows.len() > 1 || !is_sequence(row))
            && (is_exported(row) || is_known && (row.len() == 1 || spans_table(row)))
    };
    // In a title such as `State of each mouse`, spaces part words and not cells.
    let width = table.width();
    let is_title = |row: &Row| {
        table.is_spaced() && row.len() > width || row.len() == 1 && width > 1 && !table.is_spaced()
    };
    let line = rows.iter().find(|row| is_header(row) && !is_title(row)).map(|row| row.line);
    match table.find_header(|row| Role::header_if(Some(row.line) == line))? {
        None if !declared.is_empty() => table.find_header(|row| Role::header_if(spans_table(row))),
        header => Ok(header),
    }
}

/// The cells of one column, each as the number of its text.
#[derive(Default)]
struct Column {
    texts: Vec<String>,
    numbers: HashMap<String, u32>,
    cells: Vec<u32>,
}

impl Column {
    fn push(&mut self, cell: &str) {
        let number = self.numbers.get(cell).copied().unwrap_or_else(|| {
            self.numbers.insert(cell.into(), self.texts.len() as u32);
            self.texts.push(cell.into());
            self.texts.len() as u32 - 1
        });
        self.cells.push(number);
    }

    fn cell(&self, row: usize) -> &str {
        &self.texts[self.cells[row] as usize]
    }

    /// Each row's time.
    fn times(&self) -> Result<Vec<f64>, TimeError> {
        let values = times(&self.texts.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(self.cells.iter().map(|&cell| values[cell as usize]).collect())
    }
}

/// A table in memory, with the part that each column plays.
struct Table<'a> {
    header: &'a Header,
    columns: Vec<Column>,
    lines: Vec<u64>,
    data: Vec<usize>,
    id: Option<usize>,
}

pub(super) fn read(
    reader: &mut Reader,
    header: &Header,
    declared: &Columns,
    states: &mut States,
) -> Result<()> {
    let data = data_columns(header, &declared.data)?;
    let holds_sequences = data.len() > 1 || is_among(&header.names[data[0]], SEQUENCES);
    let id_headings = if holds_sequences { &format!("{IDS} name") } else { IDS };
    let id = role(header, &data, declared.id.as_deref(), id_headings, "`id_column`")?;
    // Only an index of names is passed on from memory, whereas a file's may just number the rows.
    let has_index = holds_sequences && reader.frame().is_some() && header.names[0].is_empty();
    let id = id.or(has_index.then_some(0));
    let mut table = Table { header, columns: Vec::new(), lines: Vec::new(), data, id };
    table.fill(reader, holds_sequences)?;
    states.warnings.extend(reader.take_warnings());
    if holds_sequences {
        return table.push_rows(states);
    }
    let is_named = !declared.data.is_empty() || is_among(&header.names[table.data[0]], STATES);
    if !is_named && lists::shape(&table.cells(), states)? != Shape::State {
        return table.push_rows(states);
    }
    let time = role(header, &table.data, declared.time.as_deref(), "time", "`time_column`")?;
    let mut sequences = table.sequences(&declared.missing)?;
    if declared.id.is_none() && table.is_id_an_index(time) {
        sequences = vec![sequences.concat()];
    }
    if let Some(time) = time {
        table.sort(&mut sequences, time)?;
    }
    if let Some(doubt) = table.doubtful_column(&sequences, time) {
        let name = header.name(doubt);
        let flags = format!("`id_column` '{name}' or `time_column` '{name}'");
        if declared.data.is_empty() {
            return Err(header.error(format_args!(
                "the column '{name}' may tell sequences apart or order their rows; give {flags}, or if it does neither `columns` '{}'",
                header.name(table.data[0])
            )));
        }
        let notice = format!(
            "the column '{name}' was not used; if it tells sequences apart or orders their rows, give {flags}"
        );
        states.warnings.push(header.error(notice).to_string());
    }
    for rows in sequences {
        let column = &table.columns[table.data[0]];
        let numbers = rows
            .iter()
            .map(|&row| states.number(column.cell(row), table.lines[row]))
            .collect::<Result<_>>()?;
        let first = rows.iter().copied().min().unwrap_or(0);
        states.push(table.id_of(first), table.lines[first], numbers);
    }
    Ok(())
}

fn data_columns(header: &Header, declared: &[String]) -> Result<Vec<usize>> {
    if !declared.is_empty() {
        return declared.iter().map(|name| header.column(name)).collect();
    }
    let headed = [STATES, SEQUENCES].map(|words| header.positions(words).collect::<Vec<_>>());
    match headed.into_iter().find(|columns| !columns.is_empty()) {
        Some(columns) if columns.len() == 1 => Ok(columns),
        None if header.names.len() == 1 => Ok(vec![0]),
        None if header.names.len() == 2 && header.names[0].is_empty() => Ok(vec![1]),
        _ => Err(header.error("which column holds the states is unclear; name it with `columns`")),
    }
}

/// The column that was declared to play a part, or else the one with a heading for it.
pub(crate) fn role(
    header: &Header,
    data: &[usize],
    declared: Option<&str>,
    headings: &str,
    flag: &str,
) -> Result<Option<usize>> {
    if let Some(name) = declared {
        return header.column(name).map(Some);
    }
    match header.positions(headings).filter(|column| !data.contains(column)).collect::<Vec<_>>()[..] {
        [one, other, ..] if !is_among(&header.names[other], "name") => {
            let [one, other] = [one, other].map(|column| header.name(column));
            Err(header.error(format_args!(
                "'{one}' and '{other}' could play the same part; choose one with {flag}"
            )))
        }
        [one, ..] => Ok(Some(one)),
        [] => Ok(None),
    }
}

impl Table<'_> {
    fn fill(&mut self, reader: &mut Reader, holds_sequences: bool) -> Result<()> {
        let width = self.header.names.len();
        // Below a lone heading, spaces belong to the cell.
        let is_lone = width == 1 && (reader.is_spaced() || holds_sequences);
        self.columns.resize_with(width, Column::default);
        if self.data[0] > 0 {
            reader.allow_hashed_names();
        }
        loop {
            for line in reader.take_empty_cells() {
                self.lines.push(line);
                self.columns.iter_mut().for_each(|column| column.push(""));
            }
            let Some(row) = reader.next_row()? else { break };
            self.lines.push(row.line);
            if is_lone && row.len() > 1 {
                self.columns[0].push(&row.cells().collect::<Vec<_>>().join(" "));
                continue;
            }
            self.header.check_width(row)?;
            if row.written_len() < width && self.data.len() == 1 {
                return Err(row.error(
                    "this row has fewer cells than the header, so its state is unclear; give it all",
                ));
            } else if self.data[0] > 0 && is_total(row.cell(0)) {
                return Err(row.error("this row seems to be a total; remove it, or rename it"));
            }
            self.columns
                .iter_mut()
                .enumerate()
                .for_each(|(place, column)| column.push(as_code(row.cell(place))));
        }
        if self.lines.is_empty() { Err(self.header.error("no row follows the header")) } else { Ok(()) }
    }

    fn id_of(&self, row: usize) -> Option<&str> {
        self.id.map(|id| self.columns[id].cell(row)).filter(|id| !id.is_empty())
    }

    /// Each row's data.
    fn cells(&self) -> Vec<Line<'_>> {
        let line = |row: usize| {
            let mut cells: Vec<&str> =
                self.data.iter().map(|&column| self.columns[column].cell(row)).collect();
            if let [text] = cells[..] {
                cells = text.split(super::is_separator).filter(|word| !word.is_empty()).collect();
            }
            // A sequence may end before the last column.
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            Line { number: self.lines[row], id: self.id_of(row), cells }
        };
        (0..self.lines.len()).map(line).collect()
    }

    fn push_rows(&self, states: &mut States) -> Result<()> {
        let lines = self.cells();
        if self.data.len() > 1 {
            for line in lines {
                let numbers =
                    line.cells.iter().map(|cell| states.number(cell, line.number)).collect::<Result<_>>()?;
                states.push(line.id, line.number, numbers);
            }
            return Ok(());
        }
        let is_parted = lines.iter().any(|line| line.cells.len() > 1);
        lists::push(&lines, if is_parted { Shape::Cells } else { Shape::Characters }, states)
    }

    /// The rows of each sequence, in order of first use. An id may stand on its first row alone.
    fn sequences(&self, missing: &Missing) -> Result<Vec<Vec<usize>>> {
        let Some(id) = self.id else { return Ok(vec![(0..self.lines.len()).collect()]) };
        let ids = &self.columns[id];
        let is_unknown = |&row: &usize| self.id_of(row).is_some_and(|id| missing.matches(id));
        if let Some(row) = (0..self.lines.len()).find(is_unknown) {
            let problem = format!(
                "'{}' is missing, so this row belongs to no sequence; fill it in, or if '{}' is a name give `missing` ''",
                self.header.name(id),
                excerpt(ids.cell(row).as_bytes())
            );
            return Err(self.header.error(problem).at_line(self.lines[row]));
        }
        let (mut sequences, mut current) = (vec![Vec::new(); ids.texts.len()], 0);
        for (row, &cell) in ids.cells.iter().enumerate() {
            current = if ids.cell(row).is_empty() { current } else { cell as usize };
            sequences[current].push(row);
        }
        sequences.retain(|rows| !rows.is_empty());
        Ok(sequences)
    }

    /// Whether a column headed `id` only numbers the rows: in order, unless their time gives that.
    fn is_id_an_index(&self, time: Option<usize>) -> bool {
        let Some(id) = self.id.filter(|&id| is_among(&self.header.names[id], "id")) else { return false };
        let ids = &self.columns[id];
        ids.texts.len() == ids.cells.len()
            && ids.times().is_ok_and(|numbers| time.is_some() || numbers.is_sorted())
    }

    fn sort(&self, sequences: &mut [Vec<usize>], time: usize) -> Result<()> {
        let (column, name) = (&self.columns[time], self.header.name(time));
        let times = column.times().map_err(|error| match error {
            TimeError::Ambiguous => self.header.error(format_args!(
                "the dates in '{name}' may have the day or the month first, or the year; write them as 2024-01-31"
            )),
            TimeError::Unreadable(text) => {
                let row = column.cells.iter().position(|&cell| cell as usize == text).unwrap_or(0);
                let cell = excerpt(column.texts[text].as_bytes());
                let problem = format!(
                    "'{name}' holds '{cell}'; write all times as numbers, or all as dates such as 2024-01-31"
                );
                self.header.error(problem).at_line(self.lines[row])
            }
        })?;
        for rows in sequences {
            rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            if let Some(pair) = rows.windows(2).find(|pair| times[pair[0]] == times[pair[1]]) {
                let problem = format!(
                    "'{name}' is the same as on line {}; name the column that tells sequences apart with `id_column`, or remove a row",
                    self.lines[pair[0]]
                );
                return Err(self.header.error(problem).at_line(self.lines[pair[1]]));
            }
        }
        Ok(())
    }

    /// A further column that would change the sequences if it were their id or their time.
    fn doubtful_column(&self, sequences: &[Vec<usize>], time: Option<usize>) -> Option<usize> {
        let steps = || sequences.iter().flat_map(|rows| rows.windows(2));
        let is_harmless = |column: &Column| {
            let is_constant = || steps().all(|step| column.cells[step[0]] == column.cells[step[1]]);
            let rises =
                || column.times().is_ok_and(|times| steps().all(|step| times[step[0]] < times[step[1]]));
            let never_repeats = column.texts.len() == column.cells.len();
            (time.is_some() && (self.id.is_some() || never_repeats)) || is_constant() || rises()
        };
        let first = &self.columns[0];
        let has_row_names = self.header.names[0].is_empty()
            && first.texts.len() == first.cells.len()
            && matches!(first.times(), Err(TimeError::Unreadable(0)));
        let known = [self.id, time, has_row_names.then_some(0)];
        let is_known = |&place: &usize| self.data.contains(&place) || known.contains(&Some(place));
        (0..self.columns.len()).find(|place| !is_known(place) && !is_harmless(&self.columns[*place]))
    }
}
