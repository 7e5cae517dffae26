//! Sequences without FASTA's headers, as users save them: lists, columns and tables.

mod alphabet;
mod lists;
mod table;

use std::borrow::Cow;

use alphabet::{built_in, implied};
use mendov_io::{Error, Input, Result, as_code, excerpt, is_not_available};
use mendov_seq::{Alphabet, Layouts, SequenceReader};

use crate::files::Source;

/// Text that is not FASTA of DNA or protein is held in memory.
const MOST_TEXT_BYTES: u64 = 4 << 30;

/// Opens the source over `alphabet`, or over the one that its content suggests.
pub(super) fn open(source: &Source, alphabet: Option<&Alphabet>) -> Result<(Alphabet, SequenceReader)> {
    let meter = source.meter.clone();
    let mut inputs = source.files.clone().into_iter().map(move |path| Input::open_metered(path, &meter));
    let typed = source.text.as_deref().map(|text| Input::from_bytes("--seq", text));
    let mut first =
        typed.or_else(|| inputs.next()).ok_or_else(|| Error::usage("no sequence file was given"))??;
    let head = first.peek()?;
    let text = String::from_utf8_lossy(head);
    let named = match alphabet {
        _ if head.contains(&0) || text.trim_start().starts_with('@') => {
            Some(alphabet.cloned().unwrap_or_else(Alphabet::dna))
        }
        _ if !has_headers(&text) => None,
        Some(alphabet) => Some(alphabet.clone()),
        None => built_in(&lines(&text).collect::<Vec<_>>()),
    };
    if let Some(alphabet) = named {
        return source
            .read([Ok(first)].into_iter().chain(inputs), &alphabet, Layouts::Any)
            .map(|reader| (alphabet, reader));
    }
    let load = |input: Result<Input>| {
        let input = input?;
        let name = input.name().to_owned();
        let text = input.read_text(MOST_TEXT_BYTES)?;
        let text = tidy(&name, text, alphabet)?;
        Ok((name, text))
    };
    let texts: Vec<(String, String)> =
        [Ok(first)].into_iter().chain(inputs).map(load).collect::<Result<_>>()?;
    let alphabet = alphabet.cloned().map_or_else(
        || {
            implied(&texts.iter().flat_map(|file| lines(&file.1)).collect::<Vec<_>>())
                .map_err(|error| error.in_file(&texts[0].0))
        },
        Ok,
    )?;
    source
        .read_tidy(
            texts.into_iter().map(|(name, text)| Input::from_bytes(&name, text)),
            &alphabet,
            Layouts::Any,
        )
        .map(|reader| (alphabet, reader))
}

/// The input itself if it can stream as it is, and otherwise its sequences in plain form.
pub(super) fn tidied(mut input: Input, alphabet: &Alphabet) -> Result<Input> {
    let head = input.peek()?;
    if head.starts_with(b">") || head.contains(&0) {
        return Ok(input);
    }
    let head = String::from_utf8_lossy(head);
    let is_list = alphabet.name().is_none()
        && (head.contains([',', ';', '\t', '"']) || head.split_whitespace().any(is_not_available));
    // Symbols that each come once are rather a list of the shortest sequences.
    let mut symbols: Vec<u32> =
        lines(&head).filter_map(|line| code_of(alphabet, line.trim_matches('"'))).collect();
    symbols.sort_unstable();
    let is_column = symbols.windows(2).any(|pair| pair[0] == pair[1]);
    let has_heading = table::has_heading(&head);
    if has_headers(&head) || head.trim_start().starts_with('@') || !(is_list || is_column || has_heading) {
        return Ok(input);
    }
    let name = input.name().to_owned();
    Input::from_bytes(&name, tidy(&name, input.read_text(MOST_TEXT_BYTES)?, Some(alphabet))?)
}

/// FASTA, or one sequence a line with spaces between its states.
fn tidy(name: &str, text: String, alphabet: Option<&Alphabet>) -> Result<String> {
    let is_mark = |symbol: &String| symbol.contains(is_separator) || symbol == "\"";
    if has_headers(&text) || alphabet.is_some_and(|alphabet| alphabet.symbols().iter().any(is_mark)) {
        return Ok(text);
    }
    let plain = Plain { text: String::with_capacity(text.len()), alphabet };
    table::read(name, &text, &plain)
        .and_then(|table| match table {
            Some(table) => table.write(plain),
            None => lists::write(&text, plain),
        })
        .map_err(|error| error.in_file(name))
}

/// A state's name as one word.
fn spelt(cell: &str) -> Cow<'_, str> {
    let is_mark = |c: char| is_separator(c) || c == '"';
    if cell.contains(is_mark) { cell.replace(is_mark, "_").into() } else { cell.into() }
}

/// The code of the symbol that a cell spells.
fn code_of(alphabet: &Alphabet, cell: &str) -> Option<u32> {
    alphabet.code(&*spelt(cell))
}

/// Sequences on their way to the reader.
struct Plain<'a> {
    text: String,
    alphabet: Option<&'a Alphabet>,
}

impl Plain<'_> {
    fn is_symbol(&self, cell: &str) -> bool {
        self.alphabet.is_some_and(|alphabet| code_of(alphabet, cell).is_some())
    }

    /// Whether a cell is a run of the alphabet's characters.
    fn is_letters(&self, cell: &str) -> bool {
        self.alphabet.is_some_and(|it| {
            it.is_characters() && cell.split("").all(|c| c.is_empty() || it.code(c).is_some())
        })
    }

    /// Adds cells as one sequence, which a missing value breaks in two. If they `are_states`, each must be
    /// one symbol; otherwise it is the reader that finds faults. `line` tells where a cell came from.
    fn push<'c>(
        &mut self,
        id: Option<&str>,
        cells: impl Iterator<Item = &'c str>,
        are_states: bool,
        line: impl Fn(usize, &str) -> u64,
    ) -> Result<()> {
        let (mut pieces, mut is_open) = (0, false);
        for (index, written) in cells.enumerate() {
            let cell = if as_code(written) != written && self.is_symbol(written) {
                written
            } else {
                as_code(written)
            };
            if is_not_available(cell)
                && !self.is_symbol(cell)
                && (are_states || cell.is_empty() || !self.is_letters(cell))
            {
                self.text.extend(std::mem::take(&mut is_open).then_some('\n'));
                continue;
            }
            if are_states && self.alphabet.is_some() && !self.is_symbol(cell) {
                let cell = excerpt(cell.as_bytes());
                let message =
                    format!("'{cell}' is not in the alphabet; correct it, or add it to the alphabet");
                return Err(Error::new(message).at_line(line(index, written)));
            }
            if std::mem::replace(&mut is_open, true) {
                self.text.push(' ');
            } else if let Some(id) = id {
                pieces += 1;
                let piece = if pieces > 1 { format!(".{pieces}") } else { String::new() };
                self.text += &format!(">{}{piece}\n", id.replace(char::is_whitespace, "_"));
            }
            self.text += &spelt(cell);
        }
        self.text.extend(is_open.then_some('\n'));
        Ok(())
    }
}

fn has_headers(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| line.trim_start().starts_with('>'))
}

/// The lines that hold states.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let from_first_header = text.find('>').filter(|_| has_headers(text)).map_or(text, |start| &text[start..]);
    from_first_header
        .split(['\n', '\r'])
        .filter(|line| !line.starts_with("; "))
        .map(|line| line.trim_matches(is_separator))
        .filter(|line| !line.is_empty() && !line.starts_with(['>', '#']))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}
