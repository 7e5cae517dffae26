//! Matching the names of a matrix's columns to those of its rows.

use std::collections::{HashMap, HashSet};

use mendov_io::excerpt;
use mendov_io::table::is_among;

/// Abbreviations are looked for among this many states.
const MOST_ABBREVIATED: usize = 1000;

/// The names of the rows and of the columns, spelt alike. Either list is emptied if it names nothing.
pub(super) fn reconcile(
    mut rows: Vec<String>,
    mut columns: Vec<String>,
    [height, width]: [usize; 2],
    is_spaced: bool,
) -> Result<[Vec<String>; 2], String> {
    // R prints `[1,]` and `[,1]` in place of names.
    for (names, marks) in [(&mut rows, ["[", ",]"]), (&mut columns, ["[,", "]"])] {
        if names.iter().zip(1..).all(|(name, number): (_, u32)| *name == marks.join(&number.to_string())) {
            names.clear();
        }
    }
    if rows.is_empty() && reads_as_title(&columns, is_spaced) {
        return Err(format!(
            "'{}' could be a title or the states' names; put # before a title, and names before their rows too",
            excerpt(columns.join(" ").as_bytes())
        ));
    }
    if rows.is_empty()
        || columns.is_empty()
        || height != width
        || rows.iter().collect::<HashSet<_>>() == columns.iter().collect()
    {
        return Ok([rows, columns]);
    }
    let by_key: HashMap<String, &String> = rows.iter().map(|row| (key(row), row)).collect();
    let matches: Vec<&String> = columns.iter().filter_map(|column| row_of(column, &by_key)).collect();
    if matches.iter().collect::<HashSet<_>>().len() == rows.len() {
        let are_letters = columns.iter().zip('A'..).all(|(column, letter)| *column == letter.to_string());
        if are_letters && rows.iter().all(|row| row.len() > 1) && !matches.iter().copied().eq(&rows) {
            return Err(
                "the columns A, B, … could go by position or by the rows' initials; name them as the rows"
                    .into(),
            );
        }
        columns = matches.into_iter().cloned().collect();
    } else if is_default_index(&rows, &columns) {
        rows.clear();
    } else if !columns.iter().any(|column| by_key.contains_key(&key(column))) {
        // Unrelated names, such as a spreadsheet's own, go by position.
        columns.clear();
    }
    Ok([rows, columns])
}

/// A name in lower case, without R's `X` before a number or a word for the direction, as in `to_rain`.
fn key(name: &str) -> String {
    let name =
        name.strip_prefix('X').filter(|rest| rest.parse::<u64>().is_ok()).unwrap_or(name).to_lowercase();
    let words = name.split([' ', '_', '.']).filter(|word| !is_among(word, "from to next today tomorrow"));
    words.collect::<Vec<_>>().join(" ")
}

/// The row whose name a column repeats, or else the only one that it starts as.
fn row_of<'a>(column: &str, rows: &HashMap<String, &'a String>) -> Option<&'a String> {
    let own = key(column);
    if rows.contains_key(&own) || rows.len() > MOST_ABBREVIATED {
        return rows.get(&own).copied();
    }
    let abbreviates =
        |short: &str, long: &str| short.starts_with(char::is_alphabetic) && long.starts_with(short);
    let is_akin = |row: &str| {
        abbreviates(&own, row) || abbreviates(row, &own) || own.split(' ').any(|word| word == row)
    };
    let mut akin = rows.iter().filter(|(row, _)| is_akin(row)).map(|(_, name)| *name);
    akin.next().filter(|_| akin.next().is_none())
}

/// Whether the rows only count, as pandas and R write them, below a header of real names.
fn is_default_index(rows: &[String], columns: &[String]) -> bool {
    let counts_from =
        |first: usize| rows.iter().zip(first..).all(|(name, number)| *name == number.to_string());
    let is_generic = |name: &String| name.len() == 1 || name.ends_with(|c: char| c.is_ascii_digit());
    (counts_from(0) || counts_from(1)) && !columns.iter().all(is_generic)
}

/// Whether the cells above the columns read as a phrase, such as `Weather model` or `P =`.
fn reads_as_title(cells: &[String], is_spaced: bool) -> bool {
    let is_usual =
        |word: &str| is_among(word, "= matrix transition transitions probabilities markov model table");
    let has_capital = |word: &String| word.len() > 2 && word.starts_with(char::is_uppercase);
    let is_sentence = matches!(cells, [first, rest @ ..] if has_capital(first) && !rest.concat().contains(char::is_uppercase));
    cells.iter().flat_map(|cell| cell.split(' ')).any(|word| is_usual(word) || word.ends_with(':'))
        || (is_spaced && cells.len() > 1 && is_sentence)
}
