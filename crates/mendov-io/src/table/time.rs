//! Columns that put rows in order: numbers, dates and numbered labels.

use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};

use crate::parse_number;

/// Why a column gives no order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeError {
    /// The cell with this index is not written as the first is, or the first is no time.
    Unreadable(usize),
    /// The dates come in another order depending on whether the day, the month or the year is first.
    Ambiguous,
}

/// Parts are separated by spaces here, and by any punctuation in a cell. Years of two digits come
/// first, because `%Y` takes any number of them.
const DATE_FORMATS: [&str; 10] = [
    SHORT_ISO, "%d %m %y", "%m %d %y", "%d %B %y", "%B %d %y", "%Y %m %d", "%d %m %Y", "%m %d %Y",
    "%d %B %Y", "%B %d %Y",
];

/// As in `24-01-31`. With other marks than hyphens, a year of two digits comes last.
const SHORT_ISO: &str = "%y %m %d";

/// A number for each cell that rises with time. All cells must be numbers, or dates of one format, or
/// one word with a number, as `visit 2` is.
///
/// ```
/// use mendov_io::table::{TimeError, times};
///
/// assert_eq!(times(&["V10", "V9"]), Ok(vec![10.0, 9.0]));
/// assert!(times(&["31/01/2024", "01/02/2024"]).is_ok_and(|times| times[0] < times[1]));
/// assert_eq!(times(&["01/02/2024", "02/01/2024"]), Err(TimeError::Ambiguous));
/// ```
pub fn times(cells: &[&str]) -> Result<Vec<f64>, TimeError> {
    let mut furthest = 0;
    let mut read_all = |read: &dyn Fn(&str) -> Option<f64>| {
        let values: Vec<f64> = cells.iter().map_while(|cell| read(cell)).collect();
        furthest = furthest.max(values.len());
        Some(values).filter(|values| values.len() == cells.len())
    };
    let word = cells.first().and_then(|first| first.split(|c: char| c.is_ascii_digit() || c == '-').next());
    let word = word.filter(|word| word.starts_with(char::is_alphabetic)).unwrap_or_default();
    // `1/2` is a date as often as a fraction.
    let number =
        |cell: &str| parse_number(cell.strip_prefix(word)?).filter(|x| x.is_finite() && !cell.contains('/'));
    if let Some(values) = read_all(&number).or_else(|| read_all(&clock_seconds)) {
        return Ok(values);
    }
    let dates: Vec<_> =
        DATE_FORMATS.iter().filter_map(|format| read_all(&|cell| date_seconds(cell, format))).collect();
    let order = |values: &[f64]| {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        order
    };
    match &dates[..] {
        [] => Err(TimeError::Unreadable(furthest)),
        [first, others @ ..] if others.iter().all(|other| order(other) == order(first)) => Ok(first.clone()),
        _ => Err(TimeError::Ambiguous),
    }
}

fn clock_seconds(text: &str) -> Option<f64> {
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    let time = formats.iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok())?;
    Some(f64::from(time.num_seconds_from_midnight()) + 1e-9 * f64::from(time.nanosecond()))
}

/// A date, perhaps with a time of day after it. A month of a year, as in `2024-03`, counts as its first day.
fn date_seconds(cell: &str, format: &str) -> Option<f64> {
    let (date, clock) = match cell.split_once(':') {
        Some((start, _)) => cell.split_at(start.rfind([' ', 'T'])?),
        None => (cell, " 0:00"),
    };
    if format == SHORT_ISO && date.matches('-').count() != 2 {
        return None;
    }
    let mut parts: Vec<&str> =
        date.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    match parts[..] {
        [year, _] if year.len() == 4 && year.parse::<u16>().is_ok() => parts.push("1"),
        [_, year] if year.len() == 4 && format.starts_with("%d") => parts.insert(0, "1"),
        _ => {}
    }
    let date = NaiveDate::parse_from_str(&parts.join(" "), format).ok().filter(|date| date.year() >= 1000)?;
    Some(86_400.0 * f64::from(date.num_days_from_ce()) + clock_seconds(clock[1..].trim_end_matches('Z'))?)
}
