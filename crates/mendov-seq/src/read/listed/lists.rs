//! Lines without a header, which hold a sequence each or a state each.

use std::collections::HashSet;

use mendov_io::table::{Reader, as_code};
use mendov_io::{Result, excerpt, parse_number};

use super::states::{States, is_run};
use super::{implied, is_separator, sequence_lines, table};
use crate::Alphabet;

/// A longer word is a sequence, and no state's name.
pub(super) const MOST_NAME_BYTES: usize = 30;

/// What R and pandas head a lone column with.
const DEFAULT_HEADINGS: [&str; 2] = ["x", "value"];

/// Whether the first lines hold a sequence each and nothing else, so that they can stream.
pub(super) fn are_plain_lines(head: &str, alphabet: &Alphabet) -> bool {
    let lines: Vec<&str> = sequence_lines(head).collect();
    let symbols = lines.iter().filter(|line| alphabet.code(line.trim_matches('"')).is_some()).count();
    let is_table_syntax = |symbol: &String| symbol.contains(is_separator) || symbol == "\"";
    if lines.len() > 1 && 2 * symbols >= lines.len() {
        false
    } else if alphabet.is_characters() && alphabet.symbols().iter().any(is_table_syntax) {
        true
    } else if start_with_ids(lines.iter().map(|line| line.split_whitespace())) {
        false
    } else if alphabet.name().is_some() {
        let has_heading =
            lines.iter().flat_map(|line| line.split(|c: char| !c.is_alphabetic())).any(table::is_heading);
        !has_heading && !head.contains([',', ';', '"'])
    } else {
        // The last word may be cut short.
        let words: Vec<&str> = lines.iter().flat_map(|line| line.split(' ')).collect();
        let is_symbol = |word: &&str| alphabet.code(word).is_some();
        lines.iter().all(|line| is_run(alphabet, line))
            || (head.len() > 4000 && words.iter().rev().skip(1).all(is_symbol))
    }
}

/// Whether most of several lines are two words, as in a table of ids and sequences. Ten letters are
/// rather the first block of a sequence.
fn start_with_ids<'a>(lines: impl ExactSizeIterator<Item = impl Iterator<Item = &'a str>>) -> bool {
    let count = lines.len();
    let is_row = |words: &[Option<&str>; 3]| matches!(words, [Some(id), Some(letters), None] if id.len() != 10 && letters.len() > 3 && parse_number(id).is_none());
    let rows = lines.map(|mut words| std::array::from_fn(|_| words.next())).filter(is_row);
    count > 1 && 2 * rows.count() > count
}

/// One line, or one cell of a column.
pub(super) struct Line<'a> {
    pub number: u64,
    pub id: Option<&'a str>,
    pub cells: Vec<&'a str>,
}

/// What each line holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    State,
    Characters,
    Cells,
}

pub(super) fn read(table: &mut Reader, states: &mut States) -> Result<()> {
    let (mut texts, is_spaced) = (Texts::default(), table.is_spaced());
    loop {
        table.take_empty_cells().into_iter().for_each(|line| texts.push(line, [""]));
        let Some(row) = table.next_row()? else { break };
        texts.push(row.line, row.cells());
    }
    let mut lines: Vec<Line<'_>> = texts.lines(is_spaced).collect();
    if has_title(&lines, states)? {
        lines.remove(0);
    }
    refuse_row_names(&lines, states)?;
    let are_letters = states.alphabet.as_ref().is_some_and(Alphabet::is_characters);
    if are_letters && start_with_ids(lines.iter().map(|line| line.cells.iter().copied())) {
        let problem = "each line may start with an id; head the columns 'id' and 'sequence', or write FASTA";
        return Err(states.error(lines[0].number, problem));
    }
    let shape = shape(&lines, states)?;
    push(&lines, shape, states)
}

/// The rows of a list in one buffer, since a column may have millions.
#[derive(Default)]
struct Texts {
    cells: String,
    /// Each row's line, and where it ends.
    rows: Vec<(u64, usize)>,
}

impl Texts {
    const CELL_END: char = '\0';

    fn push<'a>(&mut self, line: u64, cells: impl IntoIterator<Item = &'a str>) {
        for cell in cells {
            self.cells.push_str(cell);
            self.cells.push(Self::CELL_END);
        }
        self.rows.push((line, self.cells.len()));
    }

    /// Where most lines have no commas, those that do are parted at them too, and at no-break spaces.
    fn lines(&self, is_spaced: bool) -> impl Iterator<Item = Line<'_>> {
        let mut start = 0;
        self.rows.iter().map(move |&(number, end)| {
            let text = &self.cells[std::mem::replace(&mut start, end)..end];
            let cells = text.split_terminator(Self::CELL_END);
            let parts = move |c: char| is_spaced && matches!(c, ',' | ';' | '\u{a0}');
            let cells =
                cells.flat_map(|cell| cell.strip_suffix(parts).unwrap_or(cell).split(parts)).collect();
            Line { number, id: None, cells }
        })
    }
}

/// Whether the first line is a title: it has no state that comes again.
fn has_title(lines: &[Line<'_>], states: &mut States) -> Result<bool> {
    let [top, below @ ..] = lines else { return Ok(false) };
    let later = || below.iter().flat_map(|line| &line.cells).take(100_000);
    let (known, shown) = (later().copied().collect::<HashSet<_>>(), excerpt(top.cells.join(" ").as_bytes()));
    let is_state = |cell: &&str| {
        known.contains(cell) || states.is_missing(cell) || states.is_symbol(cell) || states.is_run(cell)
    };
    let is_one_number = matches!(top.cells[..], [cell] if parse_number(cell).is_some());
    if below.is_empty() || is_one_number || top.cells.iter().any(is_state) {
        return Ok(false);
    } else if matches!(top.cells[..], [cell] if DEFAULT_HEADINGS.contains(&cell)) {
        return Ok(true);
    }
    let is_as_wide = top.cells.len() > 1 && below.iter().all(|line| line.cells.len() == top.cells.len());
    if is_as_wide && below.len() > 1 && (states.alphabet.is_some() || later().count() > known.len()) {
        return Err(states.error(top.number, format_args!(
            "'{shown}' seems to head a table; name the column of states with `columns`, or several for a sequence in each row, or put # before a title"
        )));
    }
    let is_word = |cell: &&str| cell.len() > 1 && cell.len() <= MOST_NAME_BYTES;
    match &states.alphabet {
        Some(alphabet) if alphabet.name().is_some() => Ok(false),
        Some(_) => {
            let notice = format!("'{shown}' is not in the alphabet, and was taken for a title");
            states.warnings.push(states.error(top.number, notice).to_string());
            Ok(true)
        }
        None if top.cells.iter().any(is_word) && later().count() > known.len() + 1 && !are_runs(below) => {
            Err(states.error(top.number, format_args!(
                "'{shown}' stands only at the top, so it may be a title or states; put # before a title, head a column 'state', or list the states with `alphabet`"
            )))
        }
        None => Ok(false),
    }
}

fn are_runs(lines: &[Line<'_>]) -> bool {
    lone_cells(lines).is_some_and(|cells| shape_of_words(&cells) == Some(Shape::Characters))
}

/// Refuses a table whose first column numbers or names its rows.
fn refuse_row_names(lines: &[Line<'_>], states: &States) -> Result<()> {
    if lines.len() < 3 || lines.iter().any(|line| line.cells.len() < 2) {
        return Ok(());
    }
    let firsts = || lines.iter().map(|line| line.cells[0]);
    let counts_from = |start: usize| firsts().zip(start..).all(|(cell, row)| cell.parse() == Ok(row));
    let names: HashSet<&str> = firsts().collect();
    let are_names = names.len() == lines.len()
        && states.alphabet.is_none()
        && implied::built_in(&[lines[0].cells[0]]).is_none()
        && !lines.iter().flat_map(|line| &line.cells[1..]).any(|cell| names.contains(cell));
    if are_names || (lines.len() > 4 && (counts_from(0) || counts_from(1))) {
        let problem = "the first column names or numbers the rows; add a header, and name the states' columns with `columns`";
        return Err(states.error(lines[0].number, problem));
    }
    Ok(())
}

fn lone_cells<'a>(lines: &[Line<'a>]) -> Option<Vec<&'a str>> {
    lines.iter().map(|line| Some(*line.cells.first()?).filter(|_| line.cells.len() == 1)).collect()
}

/// Whether lines hold one state each, or are sequences. Where both are likely, it is an error.
pub(super) fn shape(lines: &[Line<'_>], states: &States) -> Result<Shape> {
    if states.alphabet.is_some() {
        // A slip or two must not turn a column into sequences of one symbol.
        let is_one = |line: &&Line<'_>| {
            matches!(line.cells[..], [cell] if states.is_missing(cell))
                || states.is_symbol(&line.cells.join(" "))
        };
        let sample = &lines[..lines.len().min(1000)];
        let is_column = lines.len() > 1 && 10 * sample.iter().filter(is_one).count() >= 9 * sample.len();
        return Ok(if is_column { Shape::State } else { Shape::Cells });
    }
    let Some(mut cells) = lone_cells(lines) else {
        let is_one_of_few = |line: &&Line<'_>| line.cells.len() == 1;
        if lines.len() > 3 && 2 * lines.iter().filter(is_one_of_few).count() >= lines.len() {
            let problem = "some lines have one word and others several, which may be one state or a sequence; head a column 'state', or list the states with `alphabet`";
            return Err(states.error(lines[0].number, problem));
        }
        return Ok(Shape::Cells);
    };
    if cells.len() == 1 {
        return Ok(Shape::Characters);
    }
    cells.retain(|cell| !states.is_missing(cell));
    shape_of_words(&cells).ok_or_else(|| {
        states.error(lines[0].number, format_args!(
            "'{}' may be one state or a sequence of characters; head the column 'state' or 'sequence', or give `alphabet`",
            excerpt(cells[0].as_bytes())
        ))
    })
}

/// The one reading of lines with a word each, if they have only one.
fn shape_of_words(words: &[&str]) -> Option<Shape> {
    let distinct: Vec<&str> =
        words.iter().map(|word| as_code(word)).collect::<HashSet<_>>().into_iter().collect();
    let characters: HashSet<char> =
        distinct.iter().flat_map(|word| word.chars()).flat_map(char::to_lowercase).collect();
    let longest = distinct.iter().map(|word| word.chars().count()).max().unwrap_or(0);
    let is_padded = |word: &&str| word.len() > 1 && word.starts_with('0') && word.parse::<u64>().is_ok();
    let has_letters_and_digits =
        |word: &&str| word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
    let (is_state, is_sequence) = if longest <= 1 || longest > MOST_NAME_BYTES {
        (longest <= 1, longest > 1)
    } else if distinct.iter().all(|word| parse_number(word).is_some()) {
        // Tosses of a coin and rolls of a die look like numbers.
        let may_be_rolls = longest > 3 && characters.iter().all(|digit| ('0'..='6').contains(digit));
        let is_run = longest > 15 || (may_be_rolls && distinct.iter().any(is_padded));
        (!is_run && !may_be_rolls, is_run)
    } else if implied::built_in(&distinct).is_some_and(|alphabet| alphabet.is_dna()) {
        // Codons and genotypes are as likely as sequences this short.
        (false, longest > 3)
    } else {
        // States come again, and their names take more letters than a small alphabet has.
        let repeats = distinct.len() < words.len();
        let is_spelt = characters.len() > distinct.len().min(4) && longest > 1;
        let are_names =
            distinct.iter().all(has_letters_and_digits) || (repeats && is_spelt && characters.len() > 2);
        (are_names, longest >= 10 && !repeats || longest > 3 && characters.len() <= 2)
    };
    [(is_state, Shape::State), (is_sequence, Shape::Characters)]
        .into_iter()
        .find(|reading| reading.0)
        .map(|reading| reading.1)
}

/// Adds the lines as one sequence, or as one each.
pub(super) fn push(lines: &[Line<'_>], shape: Shape, states: &mut States) -> Result<()> {
    let Some(first) = lines.first() else { return Ok(()) };
    if shape == Shape::State {
        let number = |line: &Line<'_>| match line.cells[..] {
            [cell] => states.number(cell, line.number),
            _ => states.number(&line.cells.join(" "), line.number),
        };
        let column = lines.iter().map(number).collect::<Result<_>>()?;
        states.push(None, first.number, column);
        return Ok(());
    }
    if states.alphabet.is_none() {
        let texts: Vec<String> =
            lines.iter().take(100).map(|line| line.cells[..line.cells.len().min(1000)].join(" ")).collect();
        states.alphabet = implied::built_in(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    }
    let has_characters = states.alphabet.as_ref().map_or(shape == Shape::Characters, Alphabet::is_characters);
    for line in lines {
        let mut sequence = Vec::with_capacity(line.cells.len());
        // Characters may stand in groups, but one `16` among single digits is a slip.
        let groups =
            line.cells.iter().filter(|cell| cell.chars().nth(1).is_some() && !states.is_missing(cell));
        let is_grouped = has_characters && 2 * groups.count() >= line.cells.len();
        for &cell in &line.cells {
            let is_whole = || states.is_symbol(cell) || (states.is_missing(cell) && !states.is_run(cell));
            if is_grouped && (cell.len() > MOST_NAME_BYTES || !is_whole()) {
                states.extend(&mut sequence, cell, line.number)?;
            } else if cell.contains(' ') && states.alphabet.is_some() && !is_whole() {
                for word in cell.split_whitespace() {
                    sequence.push(states.number(word, line.number)?);
                }
            } else {
                sequence.push(states.number(cell, line.number)?);
            }
        }
        states.push(line.id, line.number, sequence);
    }
    Ok(())
}
