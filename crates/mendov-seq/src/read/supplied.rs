//! Sequences that a program holds as values.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use mendov_io::{Bytes, Error, Input, Result, excerpt};

use super::listed::implied;
use super::text::{MOST_SYMBOL_BYTES, Text};
use super::{Format, Opened};
use crate::alphabet::{as_number, as_word};
use crate::{Alphabet, Codes};

/// One sequence, in whatever form its owner has it.
#[derive(Clone, Debug, Hash)]
pub enum Observations {
    /// Characters, or words with white space between them.
    Letters(Bytes),
    /// For each position the index of its symbol's name. Any larger index is a missing value.
    Names(Vec<String>, Vec<u32>),
    /// Where the symbols are [numbers](Alphabet::numbers), these are the symbols, and otherwise
    /// their codes. [`Observations::MISSING`] is a missing value.
    Integers(Vec<i64>),
    /// The same, where all fit a byte.
    SmallIntegers(Vec<u8>),
}

impl Observations {
    /// No value, among integers.
    pub const MISSING: i64 = i64::MIN;
}

/// Sequences in memory, which a [`SequenceReader`](crate::SequenceReader) takes in place of files.
#[derive(Clone, Debug, Default)]
pub struct Supplied {
    /// Stands for the file in messages.
    pub name: String,
    /// The sequences.
    pub sequences: Vec<Observations>,
    /// One for each sequence. Without them the sequences are numbered from 1.
    pub ids: Option<Vec<String>>,
    /// Whether the sequences make up a single one if each is just one symbol.
    pub may_be_symbols: bool,
    /// Whether integers are codes even where some symbols are numbers, as in `1`, `2` and `dead`.
    pub are_codes: bool,
}

impl Supplied {
    /// A number that changes with any sequence or id.
    pub fn stamp(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((&self.sequences, &self.ids))
    }

    fn letters(&self) -> impl Iterator<Item = &[u8]> {
        self.sequences.iter().filter_map(|sequence| match sequence {
            Observations::Letters(letters) => Some(letters.as_ref()),
            _ => None,
        })
    }

    /// The alphabet of the symbols that occur.
    pub(super) fn alphabet(&self) -> Result<Alphabet> {
        let head = |letters: &[u8]| String::from_utf8_lossy(&letters[..letters.len().min(4096)]).into_owned();
        let heads: Vec<String> =
            self.letters().filter(|letters| !letters.is_empty()).take(100).map(head).collect();
        let lines: Vec<&str> = heads.iter().flat_map(|head| head.lines()).map(str::trim).collect();
        if let Some(alphabet) = implied::built_in(&lines).filter(|_| !lines.is_empty()) {
            return Ok(alphabet);
        }
        let mut names = BTreeSet::new();
        for sequence in &self.sequences {
            match sequence {
                Observations::Letters(_) => {}
                Observations::Names(own, _) => names.extend(own.iter().cloned()),
                Observations::Integers(numbers) => {
                    let distinct: foldhash::HashSet<i64> = numbers.iter().copied().collect();
                    names
                        .extend(distinct.iter().filter(|&&n| n != Observations::MISSING).map(i64::to_string));
                }
                Observations::SmallIntegers(numbers) => {
                    names.extend(occurring(numbers).map(|n| n.to_string()))
                }
            }
        }
        let texts: Vec<_> = self.letters().map(String::from_utf8_lossy).collect();
        let alphabet = if texts.is_empty() {
            implied::of_names(names.into_iter().collect())
        } else {
            implied::alphabet(
                implied::symbols_of(texts.iter().map(|text| text.trim())).chain(names).collect(),
            )
        };
        alphabet.map_err(|error| error.in_file(&self.name))
    }

    /// The one sequence that the items spell, if each is a symbol.
    fn as_symbols(&self, alphabet: &Alphabet) -> Option<Codes> {
        let mut codes = self.may_be_symbols.then(|| Codes::new(alphabet))?;
        for symbol in self.letters() {
            codes.push((symbol.len() <= MOST_SYMBOL_BYTES).then(|| code_of_name(alphabet, symbol))??);
        }
        Some(codes)
    }

    pub(super) fn open(self: Arc<Self>, alphabet: &Alphabet, integers: Option<Integers>) -> Result<Opened> {
        let input = Input::from_plain(&self.name, "");
        let symbols = self.as_symbols(alphabet);
        let reader = Reader {
            count: if symbols.is_some() { 1 } else { self.sequences.len() },
            symbols,
            supplied: self,
            next: 0,
            done: 0,
            text: Text::bare(alphabet),
            alphabet: alphabet.clone(),
            integers,
        };
        Ok(Opened { input, format: Format::Supplied(Box::new(reader)), warnings: Vec::new() })
    }
}

fn occurring(numbers: &[u8]) -> impl Iterator<Item = u8> {
    let mut occurs = [false; 256];
    numbers.iter().for_each(|&number| occurs[usize::from(number)] = true);
    (0..=u8::MAX).filter(move |&number| occurs[usize::from(number)])
}

/// The code of each integer.
pub(super) struct Integers {
    codes: foldhash::HashMap<i64, u32>,
    /// The same for those that fit a byte, with `NONE` for no code.
    small: [u32; 256],
    expected: String,
}

impl Integers {
    const NONE: u32 = u32::MAX;

    /// Each integer is the symbol that is written like it.
    pub fn as_names(alphabet: &Alphabet) -> Self {
        let numbered =
            (0..).zip(alphabet.symbols()).filter_map(|(code, name)| Some((as_number(name)?, code)));
        let expected = format!("the symbols are {}", excerpt(alphabet.symbols().join(", ").as_bytes()));
        Self::new(numbered.collect(), alphabet.unknown(), expected)
    }

    /// Each integer is a code of `meaning`.
    pub fn as_codes(meaning: &Alphabet, alphabet: &Alphabet) -> Self {
        let translated = |code: u32| alphabet.code(meaning.spelling(code));
        let entries =
            (0..meaning.array_codes() as u32).filter_map(|code| Some((code.into(), translated(code)?)));
        let missing = translated(meaning.unknown()).unwrap_or(alphabet.unknown());
        Self::new(entries.collect(), missing, format!("the codes are 0 to {}", meaning.array_codes() - 1))
    }

    fn new(mut codes: foldhash::HashMap<i64, u32>, missing: u32, expected: String) -> Self {
        codes.insert(Observations::MISSING, missing);
        let small = std::array::from_fn(|number| codes.get(&(number as i64)).copied().unwrap_or(Self::NONE));
        Self { codes, small, expected }
    }

    /// Among symbols such as `1`, `2` and `dead`, a 1 may be the first of them or the code of the second.
    pub fn without_doubtful(mut self, alphabet: &Alphabet) -> Self {
        let count = self.codes.len();
        for (number, code) in Self::as_names(alphabet).codes {
            if self.codes.get(&number).is_some_and(|&own| own != code) {
                self.codes.remove(&number);
            }
        }
        if self.codes.len() < count {
            self.expected = "that may be a symbol or a code; give symbols as text, or codes as uint8".into();
        }
        Self::new(self.codes, alphabet.unknown(), self.expected)
    }

    fn refusal(&self, number: i64, position: usize) -> Error {
        Error::new(format_args!("it holds {number} at index {position}, but {}", self.expected))
    }

    fn encode(&self, numbers: &[i64], start: usize, codes: &mut Codes) -> Result<()> {
        for (position, number) in (start..).zip(numbers) {
            codes.push(*self.codes.get(number).ok_or_else(|| self.refusal(*number, position))?);
        }
        Ok(())
    }

    fn encode_small(&self, numbers: &[u8], start: usize, codes: &mut Codes) -> Result<()> {
        let code = |number: &u8| self.small[usize::from(*number)];
        let mut all_bits = 0;
        let own = numbers.iter().map(code).inspect(|code| all_bits |= code);
        match codes {
            Codes::Narrow(codes) => codes.extend(own.map(|code| code as u8)),
            Codes::Wide(codes) => codes.extend(own),
        }
        let wrong =
            (all_bits == Self::NONE).then(|| numbers.iter().position(|number| code(number) == Self::NONE));
        wrong.flatten().map_or(Ok(()), |at| Err(self.refusal(numbers[at].into(), start + at)))
    }
}

pub(super) struct Reader {
    supplied: Arc<Supplied>,
    /// The only record, if the items were symbols.
    symbols: Option<Codes>,
    count: usize,
    next: usize,
    /// The integers of the current record that have been read.
    done: usize,
    text: Text,
    alphabet: Alphabet,
    integers: Option<Integers>,
}

impl Reader {
    pub fn next_record(&mut self, input: &mut Input, id: &mut String) -> bool {
        if self.next == self.count {
            return false;
        }
        id.clear();
        match self.supplied.ids.as_ref().filter(|_| self.symbols.is_none()) {
            Some(ids) => id.push_str(&ids[self.next]),
            None => id.push_str(&(self.next + 1).to_string()),
        }
        if let Observations::Letters(letters) = &self.supplied.sequences[self.next] {
            input.replace(letters.clone());
        }
        (self.next, self.done, self.text.line, self.text.position) = (self.next + 1, 0, 1, 0);
        true
    }

    /// Appends the next piece of the record; false once the record has ended.
    pub fn read(&mut self, input: &mut Input, codes: &mut Codes) -> Result<bool> {
        if let Some(symbols) = &self.symbols {
            symbols.symbols().iter().for_each(|code| codes.push(code));
            return Ok(false);
        }
        let integers = || {
            let advice = "an array of codes needs `alphabet`: dna or protein";
            self.integers.as_ref().ok_or_else(|| Error::usage(advice))
        };
        let start = self.done;
        let piece = |length: usize| start..length.min(start + super::PIECE);
        self.done += super::PIECE;
        let more = match &self.supplied.sequences[self.next - 1] {
            Observations::Letters(_) => self.text.read(input, codes),
            Observations::Names(names, places) => {
                encode_names(names, places, &self.alphabet, codes).map(|()| false)
            }
            Observations::Integers(numbers) => integers()?
                .encode(&numbers[piece(numbers.len())], start, codes)
                .map(|()| self.done < numbers.len()),
            Observations::SmallIntegers(numbers) => integers()?
                .encode_small(&numbers[piece(numbers.len())], start, codes)
                .map(|()| self.done < numbers.len()),
        };
        more.map_err(|error| error.in_file(input.name()))
    }
}

/// A chain that was fitted to a file has `_` for the spaces in its states' names.
fn code_of_name(alphabet: &Alphabet, name: &[u8]) -> Option<u32> {
    alphabet.code(name).or_else(|| alphabet.code(&*as_word(str::from_utf8(name).ok()?)))
}

fn encode_names(names: &[String], places: &[u32], alphabet: &Alphabet, codes: &mut Codes) -> Result<()> {
    let known: Vec<Option<u32>> = names.iter().map(|name| code_of_name(alphabet, name.as_bytes())).collect();
    for (position, &place) in (1..).zip(places) {
        let code = known.get(place as usize).copied().unwrap_or(Some(alphabet.unknown()));
        codes.push(
            code.ok_or_else(|| Error::new(alphabet.explain(names[place as usize].as_bytes(), position)))?,
        );
    }
    Ok(())
}
