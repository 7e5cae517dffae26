//! Sequences of states as users save them, and the alphabet that they imply.

use std::collections::BTreeSet;

use mendov_io::{Error, Input, Result};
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
        Ok((name, column_as_row(&text, alphabet).unwrap_or(text)))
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
        .read(texts.into_iter().map(|(name, text)| Input::from_bytes(&name, text)), &alphabet, Layouts::Any)
        .map(|reader| (alphabet, reader))
}

fn has_headers(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| line.trim_start().starts_with('>'))
}

/// The lines that hold states.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let from_first_header = text.find('>').filter(|_| has_headers(text)).map_or(text, |start| &text[start..]);
    from_first_header
        .split(['\n', '\r'])
        .map(|line| line.trim_matches(is_separator))
        .filter(|line| !line.is_empty() && !line.starts_with(['>', '#']))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}

/// One state a line, as a spreadsheet's column is saved, rewritten as one sequence.
fn column_as_row(text: &str, alphabet: Option<&Alphabet>) -> Option<String> {
    let mut cells: Vec<&str> = lines(text).map(|line| line.trim_matches('"')).collect();
    let is_title = |title: &str| match alphabet {
        Some(alphabet) => alphabet.code(title).is_none(),
        None => ["state", "states", "x", "value"].contains(&&*title.to_lowercase()) || title.contains(' '),
    };
    if cells.len() > 2 && is_title(cells[0]) && !cells[1..].contains(&cells[0]) {
        cells.remove(0);
    }
    if cells.len() < 2
        || has_headers(text)
        || cells.iter().any(|cell| cell.len() > 64 || cell.contains(is_separator))
    {
        return None;
    }
    let distinct: BTreeSet<&str> = cells.iter().copied().collect();
    let is_column = match alphabet {
        Some(alphabet) => distinct.iter().all(|cell| alphabet.code(cell).is_some()),
        // Words repeat, and use more characters than there are words. Short sequences do the reverse.
        None => {
            let characters: BTreeSet<char> = distinct.iter().flat_map(|cell| cell.chars()).collect();
            let is_count = |cell: &&str| {
                cell.parse::<i16>().is_ok_and(|number| number.to_string() == *cell && number < 1000)
            };
            distinct.iter().all(|cell| cell.chars().count() == 1)
                || distinct.iter().all(is_count)
                || (distinct.len() < cells.len()
                    && distinct.len() <= characters.len()
                    && built_in(&cells).is_none())
        }
    };
    is_column.then(|| cells.join(" "))
}

/// DNA or protein, if these lines are.
fn built_in(lines: &[&str]) -> Option<Alphabet> {
    let (mut counts, is_spaced) = ([0_usize; 256], lines.iter().any(|line| line.contains(is_separator)));
    lines
        .iter()
        .flat_map(|line| line.bytes())
        .for_each(|byte| counts[usize::from(byte.to_ascii_uppercase())] += 1);
    let seen: Vec<u8> =
        (0..=u8::MAX).filter(|&byte| counts[usize::from(byte)] > 0 && !is_separator(byte.into())).collect();
    let total = |bytes: &[u8]| bytes.iter().map(|&byte| counts[usize::from(byte)]).sum::<usize>();
    if 10 * total(b"ACGTUN") >= 9 * total(&seen) {
        Some(Alphabet::dna())
    } else {
        Some(Alphabet::protein()).filter(|protein| {
            !is_spaced && seen.len() >= 12 && seen.iter().all(|&byte| protein.code([byte]).is_some())
        })
    }
}

fn implied(lines: &[&str]) -> Result<Alphabet> {
    if let Some(alphabet) = built_in(lines) {
        return Ok(alphabet);
    }
    let is_spaced = lines.iter().any(|line| line.contains(is_separator));
    let mut symbols = BTreeSet::new();
    for line in lines {
        if is_spaced { symbols.extend(line.split(is_separator)) } else { symbols.extend(line.split("")) }
    }
    let mut symbols: Vec<&str> = symbols.into_iter().filter(|symbol| !symbol.is_empty()).collect();
    symbols.sort_by_key(|symbol| symbol.parse::<i64>().ok());
    let mut folded = BTreeSet::new();
    if let Some(twin) = symbols.iter().find(|symbol| !folded.insert(symbol.to_lowercase())) {
        return Err(Error::new(format_args!(
            "'{twin}' also occurs in another letter case; list the states with --alphabet, to say whether they are one or two"
        )));
    }
    Alphabet::new(symbols)
}
