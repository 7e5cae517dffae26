//! Lines that hold a sequence each, or a state each.

use std::collections::{BTreeSet, HashSet};

use mendov_io::{Error, Result, excerpt, is_not_available};
use mendov_seq::Alphabet;

use super::alphabet::built_in;
use super::{Plain, code_of, lines, table};

/// A line's cells. Spaces separate them only where nothing else does, and only commas and semicolons
/// can enclose an empty one.
fn cells(line: &str) -> impl Iterator<Item = &str> + Clone {
    let marks: &[char] = if line.contains([',', ';', '\t']) { &[',', ';', '\t'] } else { &[' ', '\u{a0}'] };
    let may_be_empty = !line.contains('\t') && marks[0] == ',';
    line.split(marks)
        .map(|cell| cell.trim().trim_matches('"'))
        .filter(move |cell| may_be_empty || !cell.is_empty())
}

pub(super) fn write(text: &str, mut plain: Plain<'_>) -> Result<String> {
    let line_of = |_, cell: &str| {
        let before = &text[..cell.as_ptr().addr() - text.as_ptr().addr()];
        1 + before.matches(if text.contains('\n') { '\n' } else { '\r' }).count() as u64
    };
    let lines: Vec<&str> = lines(text).collect();
    refuse_row_names(&lines, &plain)?;
    if let Some(column) = column(&lines, &plain)? {
        return plain.push(None, column.into_iter(), true, line_of).map(|()| plain.text);
    }
    let single: Vec<bool> = (0..=u8::MAX)
        .map(|byte| plain.alphabet.is_some_and(|it| it.is_characters() && it.code([byte]).is_some()))
        .collect();
    for line in &lines[usize::from(has_title(&lines, &plain)?)..] {
        // Single letters between separators, as long lists mostly are, need no change.
        let is_plain = |pair: &[u8]| {
            single[usize::from(pair[0])] && pair.get(1).is_none_or(|byte| b",;\t ".contains(byte))
        };
        if line.as_bytes().chunks(2).all(is_plain) {
            plain.text.extend([line, "\n"]);
            continue;
        }
        // Spaces in a cell part states, unless they are in a known state's name.
        let alphabet = plain.alphabet;
        let states = cells(line).flat_map(|cell| {
            let is_several = cell.contains(' ') && alphabet.is_some_and(|it| code_of(it, cell).is_none());
            cell.split(move |c| is_several && c == ' ').filter(move |part| !is_several || !part.is_empty())
        });
        // Characters may stand in groups, but one `16` among single digits is a slip.
        let groups = || states.clone().filter(|cell| cell.len() > 1 && !is_not_available(cell)).count();
        let are_states = alphabet.is_some_and(|alphabet| !alphabet.is_characters())
            || (line.contains([',', ';']) && 2 * groups() < states.clone().count());
        plain.push(None, states, are_states, line_of)?;
    }
    Ok(plain.text)
}

/// Refuses a table whose first column numbers or names its rows.
fn refuse_row_names(lines: &[&str], plain: &Plain<'_>) -> Result<()> {
    let [top, below @ ..] = &lines[..lines.len().min(1000)] else { return Ok(()) };
    if below.len() < 4 || top.len() >= 4096 || !below.iter().all(|line| cells(line).nth(1).is_some()) {
        return Ok(());
    }
    let firsts = || below.iter().filter_map(|line| cells(line).next());
    let are_numbers = cells(top).count() > 1
        && (1..)
            .zip(firsts())
            .all(|(row, cell)| [row, row - 1, row + 1].map(Some).contains(&cell.parse::<usize>().ok()));
    let names: HashSet<&str> = firsts().collect();
    let are_names = names.len() == below.len()
        && !names.iter().any(|name| plain.is_symbol(name) || built_in(&[name]).is_some())
        && !below.iter().flat_map(|line| cells(line).skip(1)).any(|cell| names.contains(cell));
    if are_numbers || are_names {
        return Err(Error::new(
            "this is a table with named or numbered rows; head the column of states 'state', or remove the first column",
        ));
    }
    Ok(())
}

/// Whether the first of several lines of states is no such line.
fn has_title(lines: &[&str], plain: &Plain<'_>) -> Result<bool> {
    let [top, below @ ..] = lines else { return Ok(false) };
    if below.is_empty() || top.len() > 200 {
        return Ok(false);
    }
    if table::is_heading(top.trim_matches('"')) && !plain.is_symbol(top) {
        // `SEQ` is a peptide too.
        return Ok(!plain.is_letters(top)
            || top.contains(char::is_lowercase)
            || plain.alphabet.is_some_and(Alphabet::is_dna));
    }
    let later = || below.iter().flat_map(|line| cells(line)).take(100_000);
    let known: HashSet<&str> = later().collect();
    let is_foreign =
        cells(top).count() > 1 && !cells(top).any(|cell| known.contains(cell) || plain.is_symbol(cell));
    if is_foreign && plain.alphabet.is_none() && later().count() >= 3 * known.len() {
        return Err(Error::new(format_args!(
            "'{}' stands only at the top, so it may be a title or states; put # before a title, or list the states with --alphabet",
            excerpt(top.as_bytes())
        )));
    }
    Ok(is_foreign && plain.alphabet.is_some_and(|alphabet| !alphabet.is_characters()))
}

/// The states, if they stand one a line.
fn column<'a>(lines: &[&'a str], plain: &Plain<'_>) -> Result<Option<Vec<&'a str>>> {
    let mut cells: Vec<&str> = lines.iter().map(|line| line.trim_matches('"')).collect();
    let is_lone = cells.len() > 2 && !cells[1..].contains(&cells[0]);
    let is_headed = is_lone && table::names_states(cells[0]) && !plain.is_symbol(cells[0]);
    let is_title = is_lone
        && (is_headed
            || match plain.alphabet {
                Some(_) => !plain.is_symbol(cells[0]) && !plain.is_letters(cells[0]),
                None => ["x", "value"].contains(&cells[0]),
            });
    cells.drain(..usize::from(is_title));
    if is_headed && plain.alphabet.is_none() && !cells.iter().any(|cell| is_several(cell)) {
        return Ok(Some(cells));
    }
    if cells.len() < 2 || !is_column(&cells, plain.alphabet) {
        return Ok(None);
    }
    if is_lone
        && !is_title
        && plain.alphabet.is_none()
        && cells[0].len() > 1
        && cells[0].parse::<f64>().is_err()
    {
        return Err(Error::new(format_args!(
            "'{}' stands only at the top, so it may be a title or a state; head the column 'state', or list the states with --alphabet",
            cells[0]
        )));
    }
    Ok(Some(cells))
}

fn is_several(cell: &str) -> bool {
    cell.len() > 64 || cell.contains([',', ';', '\t'])
}

/// Whether cells are one state each, and not sequences.
pub(super) fn is_column(cells: &[&str], alphabet: Option<&Alphabet>) -> bool {
    if cells.iter().any(|cell| is_several(cell)) {
        return false;
    }
    let distinct: BTreeSet<&str> =
        cells.iter().map(|cell| mendov_io::as_code(cell)).filter(|cell| !is_not_available(cell)).collect();
    if let Some(alphabet) = alphabet {
        // A slip or two must not turn the column into sequences of one letter.
        let is_known = |cell: &&str| code_of(alphabet, cell).is_some();
        return 10 * cells.iter().copied().filter(is_known).count() >= 9 * cells.len()
            || distinct.iter().all(is_known);
    }
    // Words repeat, and use more characters than there are words. Short sequences do the reverse.
    let characters: BTreeSet<char> = distinct.iter().flat_map(|cell| cell.chars()).collect();
    let is_count =
        |cell: &&str| cell.parse::<i16>().is_ok_and(|number| number.to_string() == *cell && number < 1000);
    let stems: BTreeSet<&str> = distinct.iter().map(|cell| cell.trim_end_matches(char::is_numeric)).collect();
    let are_numbered = stems.len() == 1
        && stems.iter().all(|stem| stem.starts_with(char::is_alphabetic) && !distinct.contains(stem));
    let spaced = distinct.iter().filter(|cell| cell.contains(' ')).count();
    let are_words =
        distinct.len() < cells.len() && distinct.len() <= characters.len() && built_in(cells).is_none();
    let are_few = cells.len() >= 3 * distinct.len()
        && characters.len() >= 10
        && distinct.len() <= characters.len().pow(2);
    distinct.iter().all(|cell| cell.chars().count() <= 2)
        || distinct.iter().all(is_count)
        || are_numbered
        || (spaced < distinct.len()
            && (are_words || (are_few && built_in(cells).is_none_or(|it| !it.is_dna()))))
}
