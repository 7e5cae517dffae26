//! Cells as tab- or comma-separated text.

use std::borrow::Cow;

use super::Cell;
use crate::{Appender, Integer, Number, Power, TextBuffer};

/// How a table is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// With tabs, below a header.
    Tsv,
    /// With commas, below a header.
    Csv,
    /// With tabs and no header, as BED is.
    Bed,
}

/// Whether a spreadsheet would run the cell. Names such as `-A` or `+/+` stay as they are.
pub(crate) fn is_formula(cell: &[u8]) -> bool {
    match cell {
        [b'=', _, ..] => true,
        [b'+' | b'-' | b'@', rest @ ..] => rest.iter().any(|byte| b"(|!".contains(byte)),
        _ => false,
    }
}

impl Dialect {
    #[inline]
    pub(super) fn separator(self) -> u8 {
        if self == Self::Csv { b',' } else { b'\t' }
    }

    /// A user's text as one cell, which is read back as the same text and which no spreadsheet runs.
    ///
    /// ```
    /// use mendov_io::Dialect;
    ///
    /// assert_eq!(["a,b", "5\"", "=1+1"].map(|text| Dialect::Csv.quote(text)), ["\"a,b\"", "\"5\"\"\"", "'=1+1"]);
    /// assert_eq!(Dialect::Tsv.quote("a,b"), "a,b");
    /// ```
    #[inline(always)]
    pub fn quote(self, text: &str) -> Cow<'_, str> {
        // Every separator, line break and quote comes before the hyphen in ASCII.
        let is_plain = self != Self::Csv && text.bytes().fold(u8::MAX, u8::min) >= b'-';
        if is_plain { text.into() } else { self.quote_if_special(text) }
    }

    fn quote_if_special(self, text: &str) -> Cow<'_, str> {
        // Programs that read BED know no quotes, so there they are only a last resort.
        let quote = if self == Self::Bed { b'\n' } else { b'"' };
        let is_special = |byte| (byte == self.separator()) | (byte == quote) | matches!(byte, b'\t'..=b'\r');
        let needs_quotes = text.bytes().fold(false, |any, byte| any | is_special(byte));
        let guard = if self == Self::Csv && is_formula(text.as_bytes()) { "'" } else { "" };
        if needs_quotes {
            format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
        } else if guard.is_empty() {
            text.into()
        } else {
            format!("{guard}{text}").into()
        }
    }

    /// Appends a cell, with nothing after it.
    #[inline(always)]
    pub fn write(self, cell: Cell<'_>, text: &mut TextBuffer) {
        match cell {
            Cell::Text(name) => text.text(&self.quote(name)),
            Cell::Integer(value @ 0..Integer::LIMIT) => text.integer(value as u64),
            Cell::Integer(value) => write!(text, "{value}"),
            Cell::Real(value) => text.text(Number(value).digits(&mut zmij::Buffer::new())),
            Cell::Rounded(value) => text.append(Appender::WIDEST_NUMBER, |out| out.rounded(value)),
            Cell::Decimal(value, places) => text.append(Appender::WIDEST_NUMBER, |out| {
                out.decimal((value * 10f64.powi(places as i32)).round() as i64, places);
            }),
            Cell::Exp(power) => write!(text, "{}", Power(power)),
            Cell::List(values) => {
                let items: Vec<String> = values.iter().map(|&value| Number(value).to_string()).collect();
                text.text(&self.quote(&items.join(",")));
            }
            Cell::Flag(flag) => text.text(if flag { "yes" } else { "no" }),
            Cell::Missing => text.text("."),
        }
    }

    /// Appends a line of cells.
    pub fn write_line<'a>(self, cells: impl IntoIterator<Item = Cell<'a>>, text: &mut TextBuffer) {
        for (index, cell) in cells.into_iter().enumerate() {
            if index > 0 {
                text.byte(self.separator());
            }
            self.write(cell, text);
        }
        text.byte(b'\n');
    }
}
