//! Sequences without FASTA's headers, as users save them: lists, columns and tables.

pub(super) mod implied;
mod lists;
mod states;
mod table;

use mendov_io::table::{Columns, Reader, is_among};
use mendov_io::{Error, Input, Result};
pub(super) use states::Held;
use states::States;
pub(crate) use table::{IDS, role};

use super::{Format, Layouts, Opened, check_format};
use crate::Alphabet;

/// FASTA whose symbols must be found first is held in memory.
const MOST_TEXT_BYTES: u64 = 4 << 30;

/// An input that can stream as it is, or the states that it lists.
pub(super) enum Listed {
    Streaming(Input),
    Whole(Box<States>),
}

impl Listed {
    pub fn of(mut input: Input, alphabet: Option<&Alphabet>, columns: &Columns) -> Result<Self> {
        let is_declared = !columns.data.is_empty() || columns.id.is_some() || columns.time.is_some();
        let is_file = input.frame().is_none();
        let is_named = check_format(&mut input)?.is_some() || (is_file && has_headers(&head(&mut input)?));
        if is_named && is_declared {
            return Err(input.error("this is no table, so it has no columns to name"));
        }
        let is_plain = |head: &str| alphabet.is_some_and(|alphabet| lists::are_plain_lines(head, alphabet));
        if is_named || (is_file && !is_declared && is_plain(&head(&mut input)?)) {
            return Ok(Self::Streaming(input));
        }
        let mut table = Reader::open(input)?;
        let mut states = States::new(&table, alphabet, &columns.missing);
        match table::find_header(&mut table, &states, columns)? {
            Some(header) => table::read(&mut table, &header, columns, &mut states)?,
            None => lists::read(&mut table, &mut states)?,
        }
        Ok(Self::Whole(Box::new(states)))
    }

    pub fn open(self, alphabet: &Alphabet, columns: &Columns) -> Result<Opened> {
        match self {
            Self::Streaming(input) => {
                let mut opened = Opened::streaming(input, alphabet, Layouts::Any)?;
                if let Format::Text(text) = &mut opened.format {
                    text.missing = columns.missing.clone();
                }
                Ok(opened)
            }
            Self::Whole(states) => states.open(alphabet),
        }
    }
}

/// Opens as many of the inputs as it takes to know their alphabet: the first for DNA and protein,
/// and otherwise all.
pub(super) fn open_without_alphabet(
    inputs: &mut impl Iterator<Item = Result<Input>>,
    columns: &Columns,
) -> Result<(Alphabet, Vec<Opened>)> {
    let mut first = inputs.next().ok_or_else(|| Error::usage("no sequence file was given"))??;
    let name = first.name().to_owned();
    if let Some(alphabet) = alphabet_of_head(&mut first)?.filter(|_| columns.data.is_empty()) {
        let opened = Listed::of(first, Some(&alphabet), columns)?.open(&alphabet, columns)?;
        return Ok((alphabet, vec![opened]));
    }
    let (mut all, mut symbols) = (Vec::new(), Vec::new());
    for input in [Ok(first)].into_iter().chain(inputs) {
        all.push(match Listed::of(input?, None, columns)? {
            Listed::Streaming(input) => {
                let (name, text) = (input.name().to_owned(), input.read_text(MOST_TEXT_BYTES)?);
                symbols.extend(implied::symbols_of(sequence_lines(&text)));
                Listed::Streaming(Input::from_bytes(&name, text)?)
            }
            Listed::Whole(states) => {
                symbols.extend_from_slice(states.names());
                Listed::Whole(states)
            }
        });
    }
    let alphabet = implied::alphabet(symbols).map_err(|error| error.in_file(name))?;
    let opened = all.into_iter().map(|listed| listed.open(&alphabet, columns)).collect::<Result<_>>()?;
    Ok((alphabet, opened))
}

/// DNA or protein, if the first lines leave no doubt.
fn alphabet_of_head(input: &mut Input) -> Result<Option<Alphabet>> {
    if matches!(check_format(input)?, Some(mendov_io::Format::TwoBit | mendov_io::Format::Fastq)) {
        return Ok(Some(Alphabet::dna()));
    }
    let head = head(input)?;
    let lines: Vec<&str> = sequence_lines(&head).collect();
    let are_sequences = has_headers(&head) || lines.iter().any(|line| line.len() > lists::MOST_NAME_BYTES);
    Ok(implied::built_in(&lines).filter(|_| are_sequences && input.frame().is_none()))
}

fn head(input: &mut Input) -> Result<String> {
    Ok(String::from_utf8_lossy(input.peek()?).into_owned())
}

/// Whether the text has FASTA's headers. Below the heading `state`, a line such as `>50` is a state.
fn has_headers(text: &str) -> bool {
    let heads_states = |line: &str| line.split([',', ';', '\t']).any(|cell| is_among(cell, table::STATES));
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    lines.find(|line| line.starts_with('>') || heads_states(line)).is_some_and(|line| line.starts_with('>'))
}

/// The lines that are neither headers, titles above them, comments nor blank.
fn sequence_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let from_first_header = text.find('>').filter(|_| has_headers(text)).map_or(text, |start| &text[start..]);
    let lines = from_first_header.split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with(['>', '#']) && !line.starts_with("; "))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}
