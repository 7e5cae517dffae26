//! One value, as a file spells it.

use mendov_io::table::Missing;
use mendov_io::{Error, Result, excerpt, parse_number};

pub(super) const INFINITE: &str =
    "the value is infinite, as the logarithm of 0 is; make it finite, or make it missing";

/// Reads values, with NaN for a missing one.
pub(super) struct Cells<'a> {
    missing: &'a Missing,
    /// The number that stands for no value, such as -1.
    code: Option<f64>,
}

impl<'a> Cells<'a> {
    pub fn new(missing: &'a Missing) -> Self {
        Self { missing, code: if let Missing::Text(text) = missing { parse_number(text) } else { None } }
    }

    /// Whether a cell holds a number, or says that there is none. `1,234` counts, though [`Cells::parse`]
    /// refuses it: as a heading it would be dropped in silence.
    pub fn is_value(&self, cell: &str) -> bool {
        let is_number = parse_number(cell).or_else(|| parse_number(&cell.replace(',', ""))).is_some();
        !cell.is_empty() && (is_number || self.parse_word(cell).is_ok())
    }

    #[inline]
    pub fn parse(&self, cell: &str) -> Result<f64> {
        match cell.parse() {
            Ok(number) => self.check(number),
            Err(_) => self.parse_word(cell),
        }
    }

    #[inline]
    pub fn check(&self, number: f64) -> Result<f64> {
        if self.code == Some(number) {
            Ok(f64::NAN)
        } else if number.is_infinite() {
            Err(Error::new(format_args!("{INFINITE} with `missing` '{number}'")))
        } else {
            Ok(number)
        }
    }

    /// The same for a format that rounds its values, and so the code too.
    #[inline]
    pub fn check_rounded(&self, number: f32) -> Result<f64> {
        let is_missing = self.code.is_some_and(|code| code as f32 == number);
        if is_missing { Ok(f64::NAN) } else { self.check(number.into()) }
    }

    fn parse_word(&self, cell: &str) -> Result<f64> {
        if self.missing.matches(cell) {
            return Ok(f64::NAN);
        } else if let Ok(is_true) = cell.to_ascii_lowercase().parse::<bool>() {
            return Ok(f64::from(is_true));
        } else if let Some(number) = parse_number(cell) {
            return self.check(number);
        }
        let shown = excerpt(cell.as_bytes());
        let advice = if cell.contains(',') {
            "a comma may mark thousands or decimals, so leave it out or write a point".into()
        } else {
            format!("if it stands for no value, give `missing` '{shown}'")
        };
        Err(Error::new(format_args!("'{shown}' is no number; {advice}")))
    }
}
