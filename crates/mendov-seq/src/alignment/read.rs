//! Aligned FASTA, A2M, Stockholm and Clustal.

use std::collections::HashMap;

use mendov_io::{Error, Input, Result, excerpt};

use super::{Alignment, too_large};
use crate::{Alphabet, Layouts, Record, SequenceReader, is_gap};

const MOST_LINE_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Stockholm,
    Clustal,
}

/// Gives each alignment of a file in turn; only Stockholm holds more than one. Bare rows, one a
/// line, are accepted too and named 1, 2, ….
pub struct AlignmentReader {
    /// None at the end, and after an error.
    input: Option<Input>,
    alphabet: Option<Alphabet>,
    line: u64,
}

impl AlignmentReader {
    /// Tells the format from the first lines, and DNA from protein unless an alphabet is given.
    pub fn new(input: Input, alphabet: Option<&Alphabet>) -> Self {
        Self { input: Some(input), alphabet: alphabet.cloned(), line: 0 }
    }

    fn read(&mut self, mut input: Input) -> Result<Option<Alignment>> {
        let head = input.peek()?;
        let lines =
            || head[..head.len().min(4096)].split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
        if self.line > 0
            || lines().take_while(|line| !line.starts_with(b">")).any(|line| format_of(line).is_some())
        {
            let alignment = self.read_blocks(&mut input)?;
            self.input = alignment.is_some().then_some(input);
            return Ok(alignment);
        }
        let is_bare = lines().all(|line| line.iter().all(|&byte| is_letter(byte)));
        if !is_bare && !lines().any(|line| line.starts_with(b">")) {
            let first = excerpt(lines().find(|line| !line.is_empty()).unwrap_or_default());
            return Err(Error::new(format_args!(
                "it starts with '{first}', but an alignment starts with '>', '# STOCKHOLM' or 'CLUSTAL'"
            )));
        }
        let layouts = if is_bare { Layouts::Any } else { Layouts::Named };
        let rows = Record::read_all(&mut SequenceReader::new(input, &Alphabet::written(), layouts)?)?;
        Alignment::new(rows, self.alphabet.as_ref()).map(Some)
    }

    /// Lines of a name and a piece of its row, from the next header on.
    fn read_blocks(&mut self, input: &mut Input) -> Result<Option<Alignment>> {
        let (is_first, mut line) = (self.line == 0, Vec::new());
        let (mut format, mut blocks) = (None, Blocks::default());
        let mut closed = false;
        while !closed && input.read_line(&mut line, MOST_LINE_BYTES)? {
            self.line += 1;
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let added = match (format, text) {
                (_, []) => {
                    blocks.block += 1;
                    Ok(())
                }
                (None, _) => {
                    format = format_of(text);
                    let stray =
                        || Error::new(format_args!("found '{}' after the closing '//'", excerpt(text)));
                    if format.is_some() || is_first || text[0] == b'#' { Ok(()) } else { Err(stray()) }
                }
                (_, b"//") => {
                    closed = true;
                    Ok(())
                }
                _ if format_of(text).is_some() && !blocks.rows.is_empty() => {
                    Err(Error::new("another alignment starts here, but the last has no closing '//'"))
                }
                (_, [b'#', ..]) => {
                    blocks.annotate(&String::from_utf8_lossy(text));
                    Ok(())
                }
                (Some(Format::Clustal), _) if text.iter().all(|byte| b"*:.+ \t".contains(byte)) => {
                    blocks.block += 1;
                    Ok(())
                }
                (Some(format), _) => blocks.add(text, format, self.line),
            };
            added.map_err(|e| e.at_line(self.line))?;
        }
        match format {
            None => Ok(None),
            Some(Format::Stockholm) if !closed => {
                Err(Error::new("the file ends without the closing '//', so it may be cut short")
                    .at_line(self.line))
            }
            Some(_) => blocks.finish(self.alphabet.as_ref()).map(Some),
        }
    }
}

impl Iterator for AlignmentReader {
    type Item = Result<Alignment>;

    fn next(&mut self) -> Option<Self::Item> {
        let input = self.input.take()?;
        let name = input.name().to_owned();
        self.read(input).map_err(|e| e.in_file(name)).transpose()
    }
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'*' || is_gap(byte)
}

/// The format that a header line announces.
fn format_of(line: &[u8]) -> Option<Format> {
    let starts = |text: &[u8], word: &str| {
        text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    let is_program = |name: &&str| {
        starts(line, name) && line.windows(18).take(60).any(|words| starts(words, "sequence alignment"))
    };
    let first = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_clustal = [&b"CLUSTAL"[..], b"CLUSTALW", b"CLUSTALW2", b"CLUSTALX"]
        .iter()
        .any(|name| first.eq_ignore_ascii_case(name));
    if line.strip_prefix(b"#").is_some_and(|rest| starts(rest.trim_ascii_start(), "STOCKHOLM")) {
        Some(Format::Stockholm)
    } else {
        (is_clustal || ["MUSCLE", "PROBCONS", "MSAPROBS", "Kalign"].iter().any(is_program))
            .then_some(Format::Clustal)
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
        if let Some(&odd) = letters.iter().find(|&&byte| !is_letter(byte)) {
            return Err(
                Error::new(format_args!("'{}' is no letter and no gap", excerpt(&[odd]))).in_record(&id)
            );
        }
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
