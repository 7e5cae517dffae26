//! Sequences of named states, held in memory until their alphabet is known.

use std::borrow::Cow;

use foldhash::HashMap;
use mendov_io::table::{Missing, Reader, as_code};
use mendov_io::{Error, Input, Result, excerpt};

use crate::alphabet::as_word;
use crate::read::{Format, Opened};
use crate::{Alphabet, Codes, id_as_word};

/// Stands for a missing observation among the numbers of names.
pub(super) const MISSING: u32 = u32::MAX;

/// One sequence.
struct Entry {
    /// None numbers the record.
    id: Option<String>,
    line: u64,
    states: Vec<u32>,
}

/// Sequences whose states are numbered in order of first use.
pub(in crate::read) struct States {
    file: String,
    pub alphabet: Option<Alphabet>,
    missing: Missing,
    /// Whether spaces and commas in a name become `_`, as they do in a file.
    makes_words: bool,
    names: Vec<String>,
    /// For each cell as written, the number of its name.
    numbers: HashMap<String, u32>,
    entries: Vec<Entry>,
    pub warnings: Vec<String>,
}

impl States {
    pub fn new(table: &Reader, alphabet: Option<&Alphabet>, missing: &Missing) -> Self {
        let (names, numbers, entries, warnings) = Default::default();
        Self {
            file: table.name().into(),
            makes_words: table.frame().is_none(),
            alphabet: alphabet.cloned(),
            missing: missing.clone(),
            names,
            numbers,
            entries,
            warnings,
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn error(&self, line: u64, message: impl std::fmt::Display) -> Error {
        Error::new(message).in_file(&self.file).at_line(line)
    }

    /// Whether a cell is one symbol of the alphabet.
    pub fn is_symbol(&self, cell: &str) -> bool {
        self.alphabet.as_ref().is_some_and(|alphabet| symbol(alphabet, cell).is_some())
    }

    /// Whether a cell is a run of the alphabet's characters.
    pub fn is_run(&self, cell: &str) -> bool {
        self.alphabet.as_ref().is_some_and(|alphabet| is_run(alphabet, cell))
    }

    pub fn is_missing(&self, cell: &str) -> bool {
        self.missing.matches(cell) && (self.missing != Missing::Usual || !self.is_symbol(cell))
    }

    /// The number of the state that a cell names.
    #[inline]
    pub fn number(&mut self, cell: &str, line: u64) -> Result<u32> {
        self.numbers.get(cell).copied().map_or_else(|| self.learn(cell, line), Ok)
    }

    fn learn(&mut self, cell: &str, line: u64) -> Result<u32> {
        let shown = excerpt(cell.as_bytes());
        let number = if self.is_missing(cell) {
            if self.alphabet.is_none() && self.missing == Missing::Usual && !cell.is_empty() {
                let notice =
                    format!("'{shown}' was taken for a missing value; if it is a state, give `missing` ''");
                self.warnings.push(self.error(line, notice).to_string());
            }
            MISSING
        } else {
            let name = match &self.alphabet {
                Some(alphabet) => symbol(alphabet, cell).ok_or_else(|| {
                    let advice = "correct it, add it to the alphabet, or name it with `missing`";
                    self.error(line, format_args!("'{shown}' is not in the alphabet; {advice}"))
                })?,
                None if cell.starts_with('#') && cell.ends_with(['!', '?']) => {
                    let advice = "correct it, or name it with `missing`";
                    return Err(
                        self.error(line, format_args!("'{shown}' is a spreadsheet's error; {advice}"))
                    );
                }
                None if self.makes_words => as_word(as_code(cell)),
                None => as_code(cell).into(),
            };
            self.names.push(name.into_owned());
            self.names.len() as u32 - 1
        };
        self.numbers.insert(cell.into(), number);
        Ok(number)
    }

    /// Appends the numbers of a run of characters.
    pub fn extend(&mut self, states: &mut Vec<u32>, run: &str, line: u64) -> Result<()> {
        for (at, character) in run.char_indices().filter(|(_, character)| !character.is_whitespace()) {
            states.push(self.number(&run[at..at + character.len_utf8()], line)?);
        }
        Ok(())
    }

    pub fn push(&mut self, id: Option<&str>, line: u64, states: Vec<u32>) {
        let id = id.map(|id| if self.makes_words { id_as_word(id) } else { id.into() });
        self.entries.push(Entry { id, line, states });
    }

    /// `alphabet` has all the names.
    pub fn open(self, alphabet: &Alphabet) -> Result<Opened> {
        if self.entries.is_empty() {
            return Err(Error::new("it is empty, but should hold sequences").in_file(&self.file));
        }
        let code = |name: &String| {
            alphabet
                .code(name)
                .ok_or_else(|| Error::new(alphabet.explain(name.as_bytes(), 1)).in_file(&self.file))
        };
        let codes = self.names.iter().map(code).collect::<Result<_>>()?;
        let held =
            Held { codes, unknown: alphabet.unknown(), later: self.entries.into_iter(), current: None };
        Ok(Opened {
            input: Input::from_bytes(&self.file, "")?,
            format: Format::Held(held),
            warnings: self.warnings,
        })
    }
}

/// The spelling of a cell that is in the alphabet.
fn symbol<'a>(alphabet: &Alphabet, cell: &'a str) -> Option<Cow<'a, str>> {
    [cell.into(), as_word(cell), as_code(cell).into()]
        .into_iter()
        .find(|name| alphabet.code(&**name).is_some())
}

pub(super) fn is_run(alphabet: &Alphabet, cell: &str) -> bool {
    alphabet.is_characters() && cell.chars().all(|c| alphabet.code(c.encode_utf8(&mut [0; 4])).is_some())
}

/// The same sequences on their way to the reader.
pub(in crate::read) struct Held {
    /// For each number of a name.
    codes: Vec<u32>,
    unknown: u32,
    later: std::vec::IntoIter<Entry>,
    current: Option<Entry>,
}

impl Held {
    pub fn next_record(&mut self, id: &mut String, number: u64) -> bool {
        self.current = self.later.next();
        let Some(entry) = &mut self.current else { return false };
        *id = entry.id.take().unwrap_or_else(|| number.to_string());
        true
    }

    pub fn line(&self) -> u64 {
        self.current.as_ref().map_or(0, |entry| entry.line)
    }

    /// Appends the whole record, and so returns false.
    pub fn read(&mut self, codes: &mut Codes) -> bool {
        for number in self.current.take().into_iter().flat_map(|entry| entry.states) {
            codes.push(self.codes.get(number as usize).copied().unwrap_or(self.unknown));
        }
        false
    }
}
