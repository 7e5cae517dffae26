//! Tables as people type them and spreadsheets save them.

use std::collections::VecDeque;
use std::ops::Range;

use crate::{Error, Input, Result, excerpt};

const MOST_LINE_BYTES: usize = 256 << 20;

/// The separator is told from this many rows, or from fewer that hold this many bytes.
const SAMPLE: (usize, usize) = (30, 1 << 20);
/// What spreadsheets write for a failed formula. These are cells, not comments.
const FORMULA_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// Streams the rows of a table whose cells are separated by tabs, semicolons, commas or spaces.
///
/// Cells may be quoted. Empty rows and lines that start with `#` are passed over, as are empty
/// cells at the end of a row.
///
/// ```
/// use mendov_io::{Input, Sheet};
///
/// let mut sheet = Sheet::open(Input::from_bytes("a.csv", "Results;;\r\n;;\r\nname;share;\r\n\"a;b\";0,25;\r\n")?)?;
/// assert_eq!(sheet.header(&["Share", "name"])?, [1, 0]);
/// let row = sheet.next_row()?.unwrap();
/// assert_eq!((row.cell(0), row.number(1)?, row.line), ("a;b", 0.25, 4));
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Sheet {
    input: Input,
    /// None for runs of white space.
    separator: Option<u8>,
    ahead: VecDeque<(u64, Vec<u8>)>,
    lines_read: u64,
    bytes: Vec<u8>,
    row: Row,
}

/// One row of a [`Sheet`].
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its line in the file, counted from 1.
    pub line: u64,
    file: std::sync::Arc<str>,
    text: String,
    cells: Vec<Range<usize>>,
    written_len: usize,
}

impl Sheet {
    /// Looks at the first rows to tell the separator.
    pub fn open(input: Input) -> Result<Self> {
        let row = Row { file: input.name().into(), ..Row::default() };
        let mut sheet =
            Self { input, separator: None, ahead: VecDeque::new(), lines_read: 0, bytes: Vec::new(), row };
        let mut size = 0;
        while sheet.ahead.len() < SAMPLE.0
            && (size < SAMPLE.1 || sheet.ahead.len() < 3)
            && sheet.read_line()?
        {
            size += sheet.bytes.len();
            sheet.ahead.push_back((sheet.lines_read, sheet.bytes.clone()));
        }
        // Titles come first, so the later half of the sample decides.
        let sample = || sheet.ahead.iter().skip(sheet.ahead.len() / 2).map(|(_, line)| line);
        let outside_quotes =
            |line: &[u8], test: &dyn Fn(&[u8]) -> bool| line.split(|&byte| byte == b'"').step_by(2).any(test);
        let mostly = |test: &dyn Fn(&[u8]) -> bool| {
            2 * sample().filter(|line| outside_quotes(line, test)).count() > sample().count()
        };
        let spaced_decimals = |part: &[u8]| {
            let words = || part.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
            words().count() > 1 && words().all(|word| !word.contains(&b',') || is_decimal_comma(word))
        };
        sheet.separator = [b'\t', b';', b','].into_iter().find(|&byte| {
            mostly(&|part| part.contains(&byte)) && !(byte == b',' && mostly(&spaced_decimals))
        });
        // Short rows may outvote the separator of a small table, but its first row still has it.
        if sheet.separator.is_none() && !sheet.ahead.iter().any(|(_, line)| line.trim_ascii().contains(&b' '))
        {
            sheet.separator = [b'\t', b';', b',']
                .into_iter()
                .find(|byte| sheet.ahead.front().is_some_and(|first| first.1.contains(byte)));
        }
        // Columns lined up by hand have runs of tabs, or tabs and spaces, between them.
        let is_padded = |part: &[u8]| {
            part.trim_ascii().split(|&byte| byte == b'\t').any(|cell| {
                cell.split(|&byte| byte == b' ')
                    .filter(|word| word.first().is_some_and(u8::is_ascii_digit))
                    .count()
                    > 1
            })
        };
        sheet.separator = sheet.separator.filter(|&byte| byte != b'\t' || !mostly(&is_padded));
        Ok(sheet)
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    fn read_line(&mut self) -> Result<bool> {
        while self.input.read_line(&mut self.bytes, MOST_LINE_BYTES)? {
            self.lines_read += 1;
            let is_filler = |byte: &u8| b" \t,;\"".contains(byte);
            let content = &self.bytes[self.bytes.iter().take_while(|byte| is_filler(byte)).count()..];
            let is_comment = content.starts_with(b"#")
                && !FORMULA_ERRORS.iter().any(|error| content.starts_with(error.as_bytes()));
            if !content.is_empty() && !is_comment && !self.bytes.starts_with(b"sep=") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next row that has a cell with something in it.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        if let Some((line, bytes)) = self.ahead.pop_front() {
            (self.row.line, self.bytes) = (line, bytes);
        } else if self.read_line()? {
            self.row.line = self.lines_read;
        } else {
            return Ok(None);
        }
        self.row.split(&self.bytes, self.separator);
        Ok(Some(&self.row))
    }

    /// Passes any titles and the row that holds all of `names`, in any letter case, and returns
    /// their columns. [`Sheet::current`] then is that row.
    pub fn header(&mut self, names: &[&str]) -> Result<Vec<usize>> {
        for _ in 0..SAMPLE.0 {
            let Some(row) = self.next_row()? else { break };
            if let Some(columns) = names.iter().map(|name| row.position(name)).collect() {
                return Ok(columns);
            }
        }
        Err(self.input.error(format_args!("no header row names the columns {}; add one", names.join(", "))))
    }

    /// The row that was read last.
    pub fn current(&self) -> &Row {
        &self.row
    }
}

fn is_decimal_comma(word: &[u8]) -> bool {
    word.iter().filter(|&&byte| byte == b',').count() == 1
        && word.windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b',' && w[2].is_ascii_digit())
}

impl Row {
    fn split(&mut self, line: &[u8], separator: Option<u8>) {
        self.text.clear();
        self.cells.clear();
        if line.contains(&b'"') {
            let mut reader = csv_core::ReaderBuilder::new().delimiter(separator.unwrap_or(b' ')).build();
            let (mut rest, mut cell, mut filled) = (line, vec![0; line.len() + 1], 0);
            loop {
                let (result, read, written) = reader.read_field(rest, &mut cell[filled..]);
                (rest, filled) = (&rest[read..], filled + written);
                match result {
                    csv_core::ReadFieldResult::Field { .. } => {
                        let start = self.text.len();
                        self.text += String::from_utf8_lossy(&cell[..std::mem::take(&mut filled)])
                            .trim()
                            .trim_matches('"');
                        self.cells.push(start..self.text.len());
                    }
                    csv_core::ReadFieldResult::End => break,
                    _ => {}
                }
            }
        } else {
            self.text += &String::from_utf8_lossy(line);
            let (bytes, mut start) = (self.text.as_bytes(), 0);
            let (one, other) = separator.map_or((b' ', b'\t'), |byte| (byte, byte));
            for end in memchr::memchr2_iter(one, other, bytes).chain([bytes.len()]) {
                self.cells.push(std::mem::replace(&mut start, end + 1)..end);
            }
        }
        if separator.is_none() {
            self.cells.retain(|cell| !cell.is_empty());
        }
        self.written_len = self.cells.len();
        while self.cells.pop_if(|cell| self.text[cell.clone()].trim().is_empty()).is_some() {}
    }

    /// The number of cells, up to the last that is not empty.
    #[expect(clippy::len_without_is_empty, reason = "empty rows are passed over")]
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells, empty ones at the end included.
    pub fn written_len(&self) -> usize {
        self.written_len
    }

    /// A cell without outer spaces; empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| self.text[cell.clone()].trim())
    }

    /// Every cell.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The column that holds `name`, in any letter case.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.cells().position(|cell| cell.eq_ignore_ascii_case(name))
    }

    /// A cell as a number, by [`parse_number`].
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        parse_number(self.cell(column)).ok_or_else(|| {
            self.error(format_args!(
                "column {} holds '{}', which is no number",
                column + 1,
                excerpt(self.cell(column).as_bytes())
            ))
        })
    }

    /// An error on this row's line.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).in_file(&self.file).at_line(self.line)
    }
}

/// Reads `0.25`, `0,25`, `1/4` or `25%`. A comma that could mark thousands, as in `1,234`, is refused.
/// `1,000` is one, as a probability would be, so read counts as integers instead.
#[inline]
pub fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| {
        let plain = |text: &str| {
            let value: f64 = text.trim().replacen(',', ".", 1).replacen('−', "-", 1).parse().ok()?;
            let could_be_thousands = text
                .split_once(',')
                .is_some_and(|(whole, rest)| rest.len() == 3 && whole.len() <= 3 && value.abs() > 1.0);
            (!could_be_thousands).then_some(value)
        };
        match (text.split_once('/'), text.strip_suffix('%')) {
            (Some((above, below)), _) => Some(plain(above)? / plain(below)?),
            (_, Some(percent)) => Some(plain(percent)? / 100.0),
            _ => plain(text),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_numbers() {
        let forms = [
            "a,0.5,0.5\nb,0.25,0.75",
            "\u{feff}a\t0,5\t0,5\t\r\n\t\t\r\nb\t0,25\t0,75\t\r\n",
            "sep=;\n\"a\";\"0,5\";50%\n# remark\nb ; 1/4 ; 7,5e-1",
            "a,\"0,5\", .5\nb,\"0,25\",\"0.75\"",
            "  a   0,5  0,5\r  b   0,25 0,75",
            "a\t0.5  0.5\nb\t\t0.25 0.75",
        ];
        for form in forms {
            let (mut sheet, mut found) =
                (Sheet::open(Input::from_bytes("a", form).unwrap()).unwrap(), Vec::new());
            while let Some(row) = sheet.next_row().unwrap() {
                found.push((
                    row.len(),
                    row.cell(0).to_owned(),
                    row.number(1).unwrap(),
                    row.number(2).unwrap(),
                ));
            }
            assert_eq!(found, [(3, "a".into(), 0.5, 0.5), (3, "b".into(), 0.25, 0.75)], "{form}");
        }
        assert_eq!(["1,000", "1,234", "x"].map(parse_number), [Some(1.0), None, None]);
    }
}
