//! Tab-separated rows, written as CSV.

use std::io::{self, Write};

pub(crate) struct Csv<W> {
    sink: W,
    /// The start of a cell whose end has yet to come.
    begun: Vec<u8>,
}

impl<W> Csv<W> {
    pub fn new(sink: W) -> Self {
        Self { sink, begun: Vec::new() }
    }
}

/// Whether a spreadsheet would run the cell. Names such as `-A` or `+/+` stay as they are.
pub(crate) fn is_formula(cell: &[u8]) -> bool {
    match cell {
        [b'=', _, ..] => true,
        [b'+' | b'-' | b'@', rest @ ..] => rest.iter().any(|byte| b"(|!".contains(byte)),
        _ => false,
    }
}

fn push_cell(text: &mut Vec<u8>, cell: &[u8]) {
    let is_quoted = cell.iter().any(|byte| matches!(byte, b',' | b'"'));
    text.extend(is_quoted.then_some(b'"').into_iter().chain(is_formula(cell).then_some(b'\'')));
    if is_quoted {
        cell.iter().for_each(|&byte| text.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
        text.push(b'"');
    } else {
        text.extend_from_slice(cell);
    }
}

impl<W: Write> Write for Csv<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (mut text, mut start) = (Vec::with_capacity(bytes.len()), 0);
        for end in memchr::memchr2_iter(b'\t', b'\n', bytes) {
            self.begun.extend_from_slice(&bytes[std::mem::replace(&mut start, end + 1)..end]);
            push_cell(&mut text, &self.begun);
            text.push(if bytes[end] == b'\t' { b',' } else { b'\n' });
            self.begun.clear();
        }
        self.begun.extend_from_slice(&bytes[start..]);
        self.sink.write_all(&text).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text_however_the_bytes_are_split() {
        let rows = b"a,b\t5\"\t-1e-3\n=1+1\t\t@SUM(1,2)\n";
        for size in 1..=rows.len() {
            let mut csv = Csv::new(Vec::new());
            rows.chunks(size).for_each(|bytes| csv.write_all(bytes).unwrap());
            assert_eq!(csv.sink, b"\"a,b\",\"5\"\"\",-1e-3\n'=1+1,,\"'@SUM(1,2)\"\n");
        }
    }
}
