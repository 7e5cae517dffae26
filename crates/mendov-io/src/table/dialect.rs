//! Telling from a table's first lines how its cells are set apart.

use std::borrow::Cow;

use crate::parse_number;

/// The shape of a table from memory, which needs no finding out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frame {
    /// The first row is the header.
    Headed,
    /// There is no header.
    Bare,
}

/// What all rows of one table share.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    /// None for runs of white space.
    pub separator: Option<u8>,
    /// Whether each row is a list in square brackets, as Python prints a matrix.
    is_bracketed: bool,
    pub frame: Option<Frame>,
}

/// Stands in for the comma of an index such as `theta[1,2]` while a line is cut into cells.
pub(super) const INDEX_COMMA: char = '\0';

impl Dialect {
    /// `sample` holds the first lines that are neither blank nor comments.
    pub fn of(sample: &str) -> Self {
        let unquoted = without_quoted_text(sample);
        let mut lines: Vec<&str> = unquoted.lines().collect();
        let is_bracketed = most(later_half(&lines), |line| unbracketed(line).is_some());
        if is_bracketed {
            lines.iter_mut().for_each(|line| *line = unbracketed(line).unwrap_or(line));
        }
        let prepared: Vec<String> = lines.into_iter().map(hide_index_commas).collect();
        let lines: Vec<&str> = prepared.iter().map(String::as_str).collect();
        let separator = if most(later_half(&lines), |line| line.trim_start().starts_with('|')) {
            Some('|')
        } else {
            ['\t', ';', ','].into_iter().find(|&separator| parts_cells(separator, &lines))
        };
        Self { separator: separator.map(|separator| separator as u8), is_bracketed, frame: None }
    }

    pub fn of_frame(frame: Frame) -> Self {
        Self { separator: Some(b'\t'), is_bracketed: false, frame: Some(frame) }
    }

    pub fn delimiter(self) -> u8 {
        self.separator.unwrap_or(b' ')
    }

    pub fn csv(self) -> csv::ReaderBuilder {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).terminator(csv::Terminator::Any(b'\n'));
        builder.delimiter(self.delimiter());
        builder
    }

    /// A line as plain CSV.
    pub fn prepare(self, line: &str) -> Cow<'_, str> {
        let line = if self.is_bracketed { unbracketed(line).unwrap_or(line) } else { line };
        match self.separator {
            None if line.contains('\t') => line.replace('\t', " ").into(),
            Some(b',') if line.contains('[') => hide_index_commas(line).into(),
            _ => line.into(),
        }
    }
}

/// Whether a character parts most rows, and is not just punctuation.
fn parts_cells(separator: char, lines: &[&str]) -> bool {
    let footer = lines.iter().rev().take_while(|line| !line.contains(separator) && is_sentence(line)).count();
    let rows = &lines[..lines.len() - footer];
    let is_headed = rows.first().is_some_and(|top| top.contains(separator) && !top.contains(' '));
    if !most(later_half(rows), |row| row.contains(separator)) {
        // Rows may leave out their empty cells.
        return is_headed && !rows.iter().any(|row| row.trim().contains(' '));
    }
    match separator {
        // Columns lined up by hand have tabs and spaces between them.
        '\t' => !most(later_half(rows), |row| row.split('\t').skip(1).any(has_spaced_numbers)),
        ',' => {
            let is_spaced = !is_headed && most(later_half(rows), has_commas_in_numbers);
            !is_spaced && !is_one_decimal_column(rows)
        }
        _ => true,
    }
}

/// The text with a letter in place of each quoted part, whose separators and line ends part nothing.
fn without_quoted_text(text: &str) -> String {
    let parts: Vec<&str> = text.split('"').collect();
    let is_quoted = |index: usize| index % 2 == 1 && index + 1 < parts.len();
    parts.iter().enumerate().map(|(index, &part)| if is_quoted(index) { "q" } else { part }).collect()
}

/// Titles come first, so the later half of a sample decides.
fn later_half<'a>(rows: &'a [&'a str]) -> &'a [&'a str] {
    &rows[rows.len() / 2..]
}

fn most(rows: &[&str], test: impl Fn(&str) -> bool) -> bool {
    2 * rows.iter().filter(|row| test(row)).count() > rows.len()
}

/// Whether text reads as a remark, such as `Source: our survey`.
pub(super) fn is_sentence(text: &str) -> bool {
    let words = text.split_whitespace().filter(|word| parse_number(word).is_none());
    text.starts_with(|c: char| c.is_alphabetic() || c == '*')
        && !text.contains('\t')
        && (text.contains(": ") || words.take(3).count() == 3)
}

fn has_spaced_numbers(text: &str) -> bool {
    let is_number = |word: &str| !word.ends_with(',') && parse_number(word).is_some();
    let are_numbers = || text.split_whitespace().take(20).map(is_number);
    are_numbers().zip(are_numbers().skip(1)).any(|(this, next)| this && next)
}

/// Whether spaces part the line, and its commas belong to numbers: `a 0,5` or `5 9 0,0,255`.
fn has_commas_in_numbers(line: &str) -> bool {
    let mut with_commas = line.split_whitespace().filter(|word| word.contains(','));
    let is_decimal = |word: &str| !word.ends_with(',') && is_decimal_comma(word);
    has_spaced_numbers(line) || (line.trim().contains([' ', '\t']) && with_commas.all(is_decimal))
}

pub(super) fn is_decimal_comma(text: &str) -> bool {
    text.contains(',') && text.replacen(',', ".", 1).parse::<f64>().is_ok()
}

/// Whether the lines below any heading are like `1,05`, and some cannot be two whole numbers.
fn is_one_decimal_column(lines: &[&str]) -> bool {
    let numbers = || lines.iter().map(|line| line.trim()).skip_while(|line| !line.contains(','));
    let cannot_be_two = |(whole, rest): (&str, &str)| {
        whole == "-0" || rest.len() > 9 || (rest.len() > 1 && rest.starts_with('0'))
    };
    numbers().all(|line| is_decimal_comma(line) || line.parse::<i64>().is_ok())
        && numbers().filter_map(|line| line.split_once(',')).any(cannot_be_two)
}

fn hide_index_commas(line: &str) -> String {
    let mut parts = line.split('[');
    let mut hidden = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (index, rest) = part.split_at(part.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(0));
        hidden.push('[');
        hidden.extend(index.chars().map(|c| if c == ',' && rest.starts_with(']') { INDEX_COMMA } else { c }));
        hidden.push_str(rest);
    }
    hidden
}

/// What is between the brackets of `[[1, 2],` or `array([[1, 2]])`.
fn unbracketed(line: &str) -> Option<&str> {
    let (before, rest) = line.split_once('[')?;
    let (inside, after) = rest.split_once(']')?;
    let is_alone = matches!(before.trim(), "" | "array(") && after.chars().all(|c| "]), ".contains(c));
    is_alone.then(|| inside.trim_start_matches('['))
}
