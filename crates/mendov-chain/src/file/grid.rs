//! A matrix with or without titles, a header and row names.

use std::collections::{HashMap, HashSet};

use mendov_io::{Error, Result, Row, Sheet, excerpt, is_among, is_summary, parse_number};
use mendov_prob::is_near_one;

use super::{Matrix, edges};
use crate::Sparse;

/// Rows looked at to tell titles and the header from the numbers.
const HEAD: usize = 40;

fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

/// The sum of a row's cells from `first` on, if all are numbers or blank.
fn sum_from(row: &Row, first: usize) -> Option<f64> {
    row.cells()
        .skip(first)
        .map(|cell| if cell.is_empty() { Some(0.0) } else { parse_number(cell) })
        .sum::<Option<f64>>()
        .filter(|_| row.len() > first)
}

/// Gives each column its row's name, where one is a spelling of the other: in another letter case,
/// with a further word as in `to_rain`, cut short as in `R`, or with R's `X` before a number.
/// Returns whether that was unclear: `A, B, …` may be initials, or a spreadsheet's own names.
fn spell_like_rows(columns: &mut [String], rows: &[String]) -> bool {
    const MOST_COMPARED: usize = 1000;
    let words = |name: &str| -> Vec<String> {
        let name = name.strip_prefix('X').filter(|rest| is_number(rest)).unwrap_or(name).to_lowercase();
        let words =
            name.split([' ', '_']).filter(|word| !["from", "to", "next", "today", "tomorrow"].contains(word));
        words.map(str::to_owned).collect()
    };
    let by_words: HashMap<Vec<String>, &String> = rows.iter().map(|row| (words(row), row)).collect();
    let row_of = |column: &String| {
        let own = words(column);
        let starts = |a: &[String], b: &[String]| matches!((a, b), ([short], [long]) if long.starts_with(&**short) && short.starts_with(char::is_alphabetic));
        let is_akin = |row: &[String]| {
            starts(&own, row)
                || starts(row, &own)
                || (!row.is_empty() && own.windows(row.len()).any(|part| part == row))
        };
        let mut akin = by_words.iter().take(MOST_COMPARED).filter(|row| is_akin(row.0)).map(|row| *row.1);
        by_words
            .get(&own)
            .copied()
            .or_else(|| akin.next().filter(|_| akin.next().is_none() && rows.len() <= MOST_COMPARED))
    };
    if by_words.len() == rows.len()
        && rows.len() == columns.len()
        && let Some(found) = columns.iter().map(row_of).collect::<Option<Vec<_>>>()
        && found.iter().collect::<HashSet<_>>().len() == rows.len()
    {
        let are_letters = columns.iter().zip('A'..).all(|(column, letter)| *column == letter.to_string());
        if are_letters && rows.iter().all(|row| row.len() > 1) && !found.iter().copied().eq(rows) {
            return true;
        }
        columns.iter_mut().zip(found).for_each(|(column, row)| column.clone_from(row));
    }
    false
}

/// Whether the rows only count, as pandas and R write them, below a header of real names.
fn has_default_index(rows: &[String], columns: &[String]) -> bool {
    let counts_from =
        |first: usize| rows.iter().zip(first..).all(|(name, number)| *name == number.to_string());
    let is_generic = |name: &String| name.len() == 1 || name.ends_with(|c: char| c.is_ascii_digit());
    (counts_from(0) || counts_from(1)) && rows.len() == columns.len() && !columns.iter().all(is_generic)
}

fn is_title_word(word: &str) -> bool {
    const USUAL: &str =
        "= matrix transition transitions probability probabilities markov chain model table example exercise";
    is_among(word, USUAL)
}

/// Whether a cell above a column is a phrase, as in the title `Weather model, March`.
fn is_phrase(cell: &str) -> bool {
    cell.contains(' ') && cell.split(' ').any(is_title_word)
}

/// Whether words above the columns read as a phrase, such as `Weather model`, `Table 1` or `P =`.
fn reads_as_title(words: &[String]) -> bool {
    let [opening, rest @ ..] = words else { return false };
    let is_lower = |word: &str| !word.contains(char::is_uppercase);
    let is_sentence = opening.len() > 2
        && opening
            .strip_prefix(char::is_uppercase)
            .is_some_and(|rest| is_lower(rest) && rest.chars().all(char::is_alphabetic))
        && rest.iter().all(|word| is_lower(word));
    rest.last().is_some_and(|last| {
        is_sentence || last.ends_with(':') || words.iter().any(|word| is_title_word(word))
    })
}

/// Whether a row below a whole matrix is its totals or, if it `may_be_prose`, a remark.
fn is_footer(row: &Row, may_be_prose: bool) -> bool {
    let is_entry = |cell: &str| cell == "NA" || parse_number(cell).is_some_and(|p| 0.0 < p && p < 1.0);
    let is_prose = || {
        sum_from(row, 0).is_none() && !sum_from(row, 1).is_some_and(is_near_one) && !row.cells().any(is_entry)
    };
    let is_total = is_summary(row.cell(0));
    (is_total && !sum_from(row, 1).is_some_and(is_near_one)) || (may_be_prose && is_prose())
}

pub(super) fn read(mut sheet: Sheet) -> Result<Matrix> {
    let mut head: Vec<Row> = Vec::new();
    while head.len() < HEAD
        && let Some(row) = sheet.next_row()?
    {
        if let Some(columns) = edges::columns(row) {
            return edges::edge_list(sheet, columns);
        }
        head.push(row.clone());
    }
    let file = sheet.name().to_owned();
    if head.is_empty() {
        return Err(Error::new("it is empty, but should hold a chain").in_file(file));
    }
    let sums = |row: &Row| [0, 1].map(|first| sum_from(row, first)).into_iter().flatten();
    let is_distribution =
        |row: &Row| sums(row).any(is_near_one) && row.cells().filter(|&cell| is_number(cell)).count() > 1;
    let last = head
        .iter()
        .rposition(is_distribution)
        .or_else(|| head.iter().rposition(|row| sums(row).next().is_some()));
    let Some(last) = last else {
        return Err(Error::new(
            "no row is all numbers after its name; give a matrix without further columns, or an edge list headed `from to probability`",
        )
        .in_file(file));
    };
    // The first column holds names if one of them is text, or if the rows sum to one without it.
    let later =
        || head[last / 2..=last].iter().filter(|row| sum_from(row, 1).is_some() && !row.cell(0).is_empty());
    let fits = |first| later().filter(|row| sum_from(row, first).is_some_and(is_near_one)).count();
    // The corner that `chain fit` writes settles the layout, even where all names are numbers.
    let is_fitted = head[0].cell(0) == "context" && head.len() > 1 && head[1].len() <= head[0].len();
    let first = usize::from(
        is_fitted || !is_number(head[last].cell(0)) && !head[last].cell(0).is_empty() || fits(1) > fits(0),
    );
    let is_data = |row: &Row| sum_from(row, first).is_some() && (first == 0 || !row.cell(0).is_empty());
    let widest = head[last / 2..=last].iter().filter(|row| is_data(row)).map(Row::len).max().unwrap_or(0);
    // A row of whole numbers that do not sum to one is a header of numbered states, or a title.
    let is_counting = |row: &Row| {
        row.cells().skip(first).all(|cell| cell.parse::<i64>().is_ok()) && sum_from(row, first) != Some(1.0)
    };
    let is_mistyped = |row: &Row| {
        row.len() == widest
            && 2 * row
                .cells()
                .skip(first)
                .filter(|cell| parse_number(cell).is_some_and(|p| p.fract() != 0.0))
                .count()
                >= widest - first
    };
    // Whatever it holds, a row is data if the header above it has its name.
    let is_named_above = |index: usize| {
        first == 1
            && index > 0
            && head[index].len() > 1
            && head[index - 1].len() + 1 >= widest
            && !is_number(head[index].cell(0))
            && !head[index].cell(0).is_empty()
            && head[index - 1].position(head[index].cell(0)).is_some()
            && head[index].cells().any(is_number)
    };
    let mut start = (0..head.len())
        .find(|&index| {
            (is_data(&head[index]) && !is_counting(&head[index]))
                || is_mistyped(&head[index])
                || is_named_above(index)
        })
        .unwrap_or_else(|| head.iter().position(is_data).unwrap_or(0));
    start = if is_fitted { 1 } else { start };
    let mut header = start.checked_sub(1).map(|index| &head[index]).filter(|row| row.len() + first >= widest);

    let (mut row_names, mut lines, mut lengths, mut entries) =
        (Vec::new(), Vec::new(), Vec::new(), Sparse::new(0));
    let mut values = Vec::new();
    let mut add = |row: &Row| {
        values.clear();
        for column in first..row.len() {
            values.push(match row.cell(column) {
                "" | "0" => 0.0,
                _ => row.number(column)?,
            });
        }
        if let Some(column) = values.iter().position(|p| !(0.0..f64::INFINITY).contains(p)) {
            return Err(row.error(format_args!(
                "column {} holds {}, which is no probability",
                first + column + 1,
                values[column]
            )));
        }
        entries.push_row(values.iter().copied().enumerate());
        row_names.extend((first == 1).then(|| row.cell(0).to_owned()));
        lines.push(row.line);
        lengths.push(row.written_len() - first);
        Ok(())
    };
    // States numbered 0 and 1 make a header that sums to one; only the count of rows gives it away.
    if header.is_none()
        && last + first == start + widest
        && [0, first].into_iter().any(|corner| head[start].cells().skip(corner).eq(["0", "1"]))
    {
        (header, start) = (Some(&head[start]), start + 1);
    }
    let (is_spaced, mut rows, mut footer) = (sheet.is_spaced(), 0, None);
    let mut take = |row: &Row| {
        if rows + first >= widest && is_footer(row, is_spaced || row.len() != widest) {
            footer.get_or_insert_with(|| {
                row.error("this row is not numbers, but more rows follow; remove it, or put # before it")
            });
            return Ok(());
        }
        rows += 1;
        footer.take().map_or_else(|| add(row), Err)
    };
    head[start..].iter().try_for_each(&mut take)?;
    while let Some(row) = sheet.next_row()? {
        take(row)?;
    }

    let height = lines.len();
    let used = entries.entries().map(|entry| entry.1 + 1).max().unwrap_or(0).max(widest - first);
    let names: Vec<&str> = header.into_iter().flat_map(Row::cells).collect();
    // The corner cell may hold anything, or be left out.
    let has_corner = first == 1 && (names.len() > used || names.first() == Some(&""));
    let mut column_names: Vec<String> =
        names.iter().skip(usize::from(has_corner)).map(|&name| name.to_owned()).collect();
    // R prints `[1,]` and `[,1]` in place of names.
    for (names, marks) in [(&mut row_names, ["[", ",]"]), (&mut column_names, ["[,", "]"])] {
        if names.iter().zip(1..).all(|(name, number): (_, u32)| *name == marks.join(&number.to_string())) {
            names.clear();
        }
    }
    if spell_like_rows(&mut column_names, &row_names) {
        return Err(Error::new(
            "the columns A, B, … could go by position or by the rows' initials; name them as the rows",
        )
        .in_file(file));
    }
    if has_corner && has_default_index(&row_names, &column_names) {
        row_names.clear();
    }
    let shares_names = row_names.is_empty()
        || height != column_names.len()
        || column_names.iter().any(|name| row_names.contains(name));
    // Other words above the numbers are a title, or a spreadsheet's own names for the columns.
    if !shares_names || (column_names.len() != used && column_names.len() != height) {
        column_names.clear();
    }
    let may_be_title = if is_spaced {
        reads_as_title(&column_names)
    } else {
        // Names of one kind, such as `light chain` and `heavy chain`, end alike.
        let ends_alike =
            column_names.windows(2).all(|pair| pair[0].rsplit(' ').next() == pair[1].rsplit(' ').next());
        !ends_alike && column_names.iter().any(|name| is_phrase(name))
    };
    if let Some(header) = header.filter(|_| row_names.is_empty() && may_be_title) {
        return Err(header.error(format_args!(
            "'{}' could be a title or the states' names; put # before a title, and names before their rows too",
            excerpt(column_names.join(" ").as_bytes())
        )));
    }
    let usual = lengths
        .iter()
        .copied()
        .max_by_key(|length| lengths.iter().take(HEAD).filter(|other| *other == length).count())
        .unwrap_or(0);
    let width = if column_names.is_empty() {
        if height <= usual.max(used) && used <= height { height } else { usual }
    } else {
        column_names.len()
    };
    let is_ragged = |&row: &usize| lengths[row] < width || entries.row(row).any(|entry| entry.0 >= width);
    if let Some(row) = (0..height).find(is_ragged) {
        let message = format!(
            "this row has {} numbers, but the matrix has {width} columns; write every entry, zeros too",
            lengths[row]
        );
        return Err(Error::new(message).in_file(file).at_line(lines[row]));
    }
    Ok(Matrix { file, row_names, column_names, lines, values: entries.widened(width) })
}
