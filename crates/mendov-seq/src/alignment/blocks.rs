//! Stockholm and Clustal: blocks of lines with a name and a piece of its row.

use std::collections::HashMap;

use mendov_io::{Error, Input, Result, excerpt};

use super::read::{MOST_LINE_BYTES, starts_with};
use super::{Alignment, check_letters, too_large};
use crate::{Alphabet, Record, is_gap};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Stockholm,
    Clustal,
}

pub(super) fn is_stockholm_header(line: &[u8]) -> bool {
    line.strip_prefix(b"#").is_some_and(|rest| starts_with(rest.trim_ascii_start(), "STOCKHOLM"))
}

/// Other programs put their own name in it, as in `Kalign (2.0) alignment in ClustalW format`.
pub(super) fn is_clustal_header(line: &[u8]) -> bool {
    const LONGEST: usize = 120;
    let says = |phrase: &&str| (0..line.len().min(LONGEST)).any(|at| starts_with(&line[at..], phrase));
    let first = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_program = |name: &&str| first.eq_ignore_ascii_case(name.as_bytes());
    ["CLUSTAL", "CLUSTALW", "CLUSTALW2", "CLUSTALX"].iter().any(is_program)
        || (!line.starts_with(b"#")
            && line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(2).is_some()
            && ["sequence alignment", "alignment in Clustal"].iter().any(says))
}

/// The format that a header line announces.
fn format_of(line: &[u8]) -> Option<Format> {
    if is_stockholm_header(line) {
        Some(Format::Stockholm)
    } else {
        is_clustal_header(line).then_some(Format::Clustal)
    }
}

/// The alignment from the next header on. `lines` counts those that have been read.
pub(super) fn read(
    input: &mut Input,
    lines: &mut u64,
    alphabet: Option<&Alphabet>,
) -> Result<Option<Alignment>> {
    let (is_first, mut line) = (*lines == 0, Vec::new());
    let (mut format, mut blocks) = (None, Blocks::default());
    let mut closed = false;
    while !closed && input.read_line(&mut line, MOST_LINE_BYTES)? {
        *lines += 1;
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let added = match (format, text) {
            (_, []) => {
                blocks.block += 1;
                Ok(())
            }
            (None, _) => {
                format = format_of(text);
                let stray = || Error::new(format_args!("found '{}' after the closing '//'", excerpt(text)));
                if format.is_some() || is_first || text[0] == b'#' { Ok(()) } else { Err(stray()) }
            }
            (_, b"//") => {
                closed = true;
                Ok(())
            }
            _ if format_of(text).is_some() && !blocks.rows.is_empty() => {
                Err(Error::new("another alignment starts here, but the last has no closing '//'"))
            }
            // What came before was a title.
            (Some(Format::Clustal), _) if format_of(text).is_some() => {
                format = format_of(text);
                Ok(())
            }
            (_, [b'#', ..]) => {
                blocks.annotate(&String::from_utf8_lossy(text));
                Ok(())
            }
            (Some(Format::Clustal), _) if text.iter().all(|byte| b"*:.+ \t".contains(byte)) => {
                blocks.block += 1;
                Ok(())
            }
            (Some(format), _) => blocks.add(text, format, *lines),
        };
        added.map_err(|e| e.at_line(*lines))?;
    }
    match format {
        None => Ok(None),
        Some(Format::Stockholm) if !closed => {
            Err(Error::new("the file ends without the closing '//', so it may be cut short").at_line(*lines))
        }
        Some(_) => blocks.finish(alphabet).map(Some),
    }
}

#[derive(Default)]
struct Blocks {
    rows: Vec<Record>,
    /// Each name's row, and the block in which it was last seen.
    index: HashMap<String, (usize, usize)>,
    /// Goes up at each line between blocks.
    block: usize,
    descriptions: HashMap<String, String>,
    notes: Vec<(String, String)>,
    reference: Vec<u8>,
    cells: usize,
}

impl Blocks {
    fn add(&mut self, text: &[u8], format: Format, line: u64) -> Result<()> {
        let mut words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let id = String::from_utf8_lossy(words.next().unwrap_or_default()).into_owned();
        let is_count = |word: &[u8]| format == Format::Clustal && word.iter().all(u8::is_ascii_digit);
        let letters: Vec<u8> = words.filter(|word| !is_count(word)).flatten().copied().collect();
        if letters.is_empty() {
            return Err(
                Error::new("this line should hold a name, a space and the row's letters").in_record(&id)
            );
        }
        check_letters(&letters).map_err(|error| error.in_record(&id))?;
        self.cells += letters.len();
        let (index, seen) = self.index.entry(id.clone()).or_insert((self.rows.len(), usize::MAX));
        if std::mem::replace(seen, self.block) == self.block {
            let advice = "names may have been cut short; make them differ, or use aligned FASTA";
            return Err(Error::new(format_args!(
                "this name comes twice with no empty line between: {advice}"
            ))
            .in_record(&id));
        }
        match self.rows.get_mut(*index) {
            Some(row) => row.letters.extend(letters),
            None => self.rows.push(Record { id, letters, line, ..Record::default() }),
        }
        if self.cells > Alignment::MOST_CELLS { Err(too_large()) } else { Ok(()) }
    }

    fn annotate(&mut self, line: &str) {
        fn word(text: &str) -> (&str, &str) {
            text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
        }
        let (kind, rest) = word(line);
        match (kind.to_ascii_uppercase().as_str(), word(rest)) {
            ("#=GF", (tag, text)) => self.notes.push((tag.into(), text.into())),
            ("#=GC", (tag, marks)) if tag.eq_ignore_ascii_case("RF") => self.reference.extend(marks.bytes()),
            ("#=GS", (id, rest)) if word(rest).0.eq_ignore_ascii_case("DE") => {
                self.descriptions.insert(id.into(), word(rest).1.into());
            }
            _ => {}
        }
    }

    fn finish(mut self, alphabet: Option<&Alphabet>) -> Result<Alignment> {
        if let Some(error) = super::ragged(&self.rows) {
            return Err(error);
        }
        for row in &mut self.rows {
            row.description = self.descriptions.remove(&row.id).unwrap_or_default();
        }
        let mut alignment = Alignment::new(self.rows, alphabet)?;
        alignment.notes = self.notes;
        let (marks, width) = (self.reference.len(), alignment.width());
        if marks == width {
            alignment.consensus = Some(self.reference.iter().map(|&mark| !is_gap(mark)).collect());
        } else if marks > 0 {
            return Err(Error::new(format_args!(
                "the '#=GC RF' line has {marks} columns, but the rows have {width}"
            )));
        } else {
            alignment.consensus.take_if(|columns| !columns.contains(&false));
        }
        Ok(alignment)
    }
}
