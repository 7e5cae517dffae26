//! Sequences of states as users save them, and the alphabet that they imply.

use std::collections::BTreeSet;

use mendov_io::{Error, Input, Result, Sheet, parse_count};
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
        let text = if has_headers(&text) {
            text
        } else if let Some(column) = state_column(&name, &text)? {
            tidy_rows(&[column.iter().map(String::as_str).collect()], alphabet)
        } else {
            tidy(&text, alphabet).map_err(|error| error.in_file(&name))?
        };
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

/// A line's cells. Spaces separate them only where nothing else does.
fn cells(line: &str) -> Vec<&str> {
    let cells: Vec<&str> = if line.contains([',', ';', '\t']) {
        line.split([',', ';', '\t']).collect()
    } else {
        line.split(' ').collect()
    };
    cells.into_iter().map(|cell| cell.trim().trim_matches('"')).filter(|cell| !cell.is_empty()).collect()
}

/// One sequence a line, its states separated by spaces. A missing value ends a sequence.
fn tidy(text: &str, alphabet: Option<&Alphabet>) -> Result<String> {
    if alphabet.is_some_and(|alphabet| {
        alphabet.symbols().iter().any(|symbol| symbol.contains(is_separator) || symbol == "\"")
    }) {
        return Ok(text.into());
    }
    let lines: Vec<&str> = lines(text).collect();
    let rows = column(&lines, alphabet)?
        .map_or_else(|| lines.iter().map(|line| cells(line)).collect(), |column| vec![column]);
    Ok(tidy_rows(&rows, alphabet))
}

fn tidy_rows(rows: &[Vec<&str>], alphabet: Option<&Alphabet>) -> String {
    let is_missing = |cell: &&str| {
        ["", "NA", "N/A", "NaN"].contains(cell)
            && alphabet.is_none_or(|alphabet| alphabet.code(cell).is_none())
    };
    let joined =
        |run: &[&str]| run.iter().map(|cell| cell.replace(' ', "_")).collect::<Vec<_>>().join(" ") + "\n";
    rows.iter().flat_map(|row| row.split(is_missing)).map(joined).collect()
}

fn is_heading(cell: &str) -> bool {
    ["state", "states"].iter().any(|heading| cell.eq_ignore_ascii_case(heading))
}

/// The cells under `state`, if the text is a table of several columns with that heading.
fn state_column(name: &str, text: &str) -> Result<Option<Vec<String>>> {
    const MOST_TITLES: usize = 10;
    if !text[..text.floor_char_boundary(4096)].split(|c: char| !c.is_alphabetic()).any(is_heading) {
        return Ok(None);
    }
    let mut sheet = Sheet::open(Input::from_bytes(name, text)?)?;
    let (mut header, mut column, mut rows, mut ragged) = (None, Vec::new(), 0, 0);
    while let Some(row) = sheet.next_row()? {
        rows += 1;
        match (row.cells().position(is_heading), header) {
            (Some(place), _) if rows <= MOST_TITLES && row.len() > 1 => {
                (header, column, ragged) = (Some((place, row.written_len())), Vec::new(), 0);
            }
            // It is the name of a state.
            (Some(_), _) if rows > MOST_TITLES => return Ok(None),
            (_, Some((place, width))) => {
                // R leaves the column of row names out of the header.
                let shift = usize::from(row.written_len() == width + 1 && parse_count(row.cell(0)).is_some());
                if row.written_len() != width + shift && ragged == 0 {
                    ragged = row.line;
                }
                column.push(row.cell(place + shift).to_owned());
            }
            _ if rows > MOST_TITLES => break,
            _ => {}
        }
    }
    if ragged > 0 && column.len() > 1 {
        let problem =
            "this row has another number of cells than the header, so its state is unclear; give it all";
        return Err(Error::new(problem).in_file(name).at_line(ragged));
    }
    Ok((column.len() > 1).then_some(column))
}

/// The states, if they stand one a line.
fn column<'a>(lines: &[&'a str], alphabet: Option<&Alphabet>) -> Result<Option<Vec<&'a str>>> {
    let [top, below @ ..] = lines else { return Ok(None) };
    if cells(top).len() > 1
        && top.len() < 4096
        && below.len() > 3
        && (1..).zip(below).all(|(row, line)| {
            cells(line).len() > 1
                && [row, row - 1, row + 1].map(Some).contains(&cells(line)[0].parse::<usize>().ok())
        })
    {
        return Err(Error::new("this is a table with numbered rows; head the column of states 'state'"));
    }
    let mut cells: Vec<&str> = lines.iter().map(|line| line.trim_matches('"')).collect();
    let is_lone = cells.len() > 2 && !cells[1..].contains(&cells[0]);
    let is_title = is_lone
        && alphabet.map_or(is_heading(cells[0]) || ["x", "value"].contains(&cells[0]), |alphabet| {
            alphabet.code(cells[0].replace(' ', "_")).is_none()
        });
    cells.drain(..usize::from(is_title));
    if cells.len() < 2 || !is_column(&cells, alphabet) {
        return Ok(None);
    }
    if is_lone && !is_title && alphabet.is_none() && cells[0].len() > 1 && cells[0].parse::<f64>().is_err() {
        return Err(Error::new(format_args!(
            "'{}' stands only at the top, so it may be a title or a state; list the states with --alphabet",
            cells[0]
        )));
    }
    Ok(Some(cells))
}

fn is_column(cells: &[&str], alphabet: Option<&Alphabet>) -> bool {
    if cells.iter().any(|cell| cell.len() > 64 || cell.contains([',', ';', '\t'])) {
        return false;
    }
    let distinct: BTreeSet<&str> = cells.iter().copied().filter(|&cell| cell != "NA").collect();
    if let Some(alphabet) = alphabet {
        return distinct.iter().all(|cell| alphabet.code(cell.replace(' ', "_")).is_some());
    }
    // Words repeat, and use more characters than there are words. Short sequences do the reverse.
    let characters: BTreeSet<char> = distinct.iter().flat_map(|cell| cell.chars()).collect();
    let is_count =
        |cell: &&str| cell.parse::<i16>().is_ok_and(|number| number.to_string() == *cell && number < 1000);
    let spaced = distinct.iter().filter(|cell| cell.contains(' ')).count();
    let are_words =
        distinct.len() < cells.len() && distinct.len() <= characters.len() && spaced < distinct.len();
    distinct.iter().all(|cell| cell.chars().count() <= 2)
        || distinct.iter().all(is_count)
        || (are_words && built_in(cells).is_none())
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
    // Short words are states, unless they are the bases themselves.
    let longest = lines.iter().flat_map(|line| line.split(is_separator)).map(str::len).max().unwrap_or(0);
    if is_spaced && longest < 5 {
        (longest == 1 && total(b"ACGTUN") == total(&seen)).then(Alphabet::dna)
    } else if 10 * total(b"ACGTUN") >= 9 * total(&seen) {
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
