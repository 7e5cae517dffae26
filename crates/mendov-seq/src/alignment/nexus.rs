//! Nexus (Maddison, Swofford and Maddison 1997): the matrix of each DATA or CHARACTERS block.

use std::collections::HashMap;

use mendov_io::{Error, Result, excerpt};

use super::read::{numbered_lines, starts_with};
use super::{Alignment, MISSING, check_letters, copy_from_first};
use crate::{Alphabet, Record};

struct Word {
    text: String,
    line: u64,
}

impl Word {
    fn is(&self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }
}

pub(super) fn parse(text: &str, alphabet: Option<&Alphabet>) -> Result<Vec<Alignment>> {
    let (mut alignments, mut settings) = (Vec::new(), Settings::default());
    let mut holds_characters = false;
    for command in commands(text)? {
        match &command[..] {
            [begin, block, ..] if begin.is("begin") => {
                holds_characters = block.is("data") || block.is("characters");
                settings = Settings::default();
            }
            _ if !holds_characters => {}
            [name, rest @ ..] if name.is("dimensions") || name.is("format") => settings.add(rest),
            [name, rest @ ..] if name.is("matrix") => alignments.push(matrix(rest, &settings, alphabet)?),
            _ => {}
        }
    }
    if alignments.is_empty() {
        return Err(Error::new(
            "this Nexus file has no MATRIX in a DATA or CHARACTERS block; give an alignment",
        ));
    }
    Ok(alignments)
}

/// The words of each command below `#NEXUS`, without comments and quotes. A set of states, `{AG}` or
/// `(AG)`, stays within its word.
fn commands(text: &str) -> Result<Vec<Vec<Word>>> {
    let (mut commands, mut command, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut comments, mut in_set, mut in_quotes) = (0_usize, false, false);
    let lines =
        numbered_lines(text).skip_while(|line| !starts_with(line.1.trim_start().as_bytes(), "#NEXUS"));
    for (index, (line, text)) in lines.enumerate() {
        let text = if index == 0 { &text.trim_start()["#NEXUS".len()..] } else { text };
        let mut letters = text.chars().chain(['\n']).peekable();
        while let Some(letter) = letters.next() {
            match letter {
                '\'' if in_quotes => match letters.next_if_eq(&'\'') {
                    Some(quote) => word.push(quote),
                    None => in_quotes = false,
                },
                _ if in_quotes => word.push(if letter.is_whitespace() { '_' } else { letter }),
                '[' => comments += 1,
                ']' if comments > 0 => comments -= 1,
                _ if comments > 0 => {}
                '\'' if word.is_empty() || word.ends_with('=') => in_quotes = true,
                ' ' | '\t' if in_set => {}
                _ if letter == ';' || letter.is_whitespace() => {
                    in_set = false;
                    if !word.is_empty() {
                        command.push(Word { text: std::mem::take(&mut word), line });
                    }
                    if letter == ';' {
                        commands.push(std::mem::take(&mut command));
                    }
                }
                _ => {
                    in_set = "{(".contains(letter) || (in_set && !"})".contains(letter));
                    word.push(letter);
                }
            }
        }
    }
    match command.first() {
        Some(first) if !first.is("end") => {
            Err(Error::new("this command has no closing ';', so the file may be cut short")
                .at_line(first.line))
        }
        _ => Ok(commands),
    }
}

/// What DIMENSIONS and FORMAT say, in lower case. A bare key has the value `yes`.
#[derive(Default)]
struct Settings(HashMap<String, String>);

impl Settings {
    fn add(&mut self, words: &[Word]) {
        let text = words.iter().map(|word| word.text.to_lowercase()).collect::<Vec<_>>().join(" ");
        for setting in text.replace(" =", "=").replace("= ", "=").split(' ') {
            let (key, value) = setting.split_once('=').unwrap_or((setting, "yes"));
            self.0.insert(key.into(), value.trim_matches('"').into());
        }
    }

    fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| value != "no")
    }

    fn count(&self, key: &str) -> Option<usize> {
        self.0.get(key)?.parse().ok()
    }

    fn symbol(&self, key: &str) -> Option<u8> {
        self.0.get(key)?.bytes().next()
    }

    fn alphabet(&self) -> Result<Option<Alphabet>> {
        match self.0.get("datatype").map(String::as_str) {
            None => Ok(None),
            Some("dna" | "rna" | "nucleotide") => Ok(Some(Alphabet::dna())),
            Some("protein") => Ok(Some(Alphabet::protein())),
            Some(other) => Err(Error::new(format_args!(
                "this Nexus matrix has DATATYPE={}; give one of DNA, RNA or protein",
                excerpt(other.as_bytes())
            ))),
        }
    }
}

fn matrix(words: &[Word], settings: &Settings, alphabet: Option<&Alphabet>) -> Result<Alignment> {
    if let Some(key) = ["transpose", "nolabels", "equate"].into_iter().find(|key| settings.has(key)) {
        let key = key.to_uppercase();
        return Err(Error::new(format_args!("a Nexus matrix with {key} is not read; export it as FASTA")));
    }
    let declared = settings.alphabet()?;
    let columns = settings
        .count("nchar")
        .ok_or_else(|| Error::new("this Nexus matrix needs 'DIMENSIONS NCHAR=…;' above it"))?;
    let mut rows = if settings.has("interleave") { interleaved(words) } else { sequential(words, columns) };
    if let Some(row) = rows.iter().find(|row| row.letters.len() != columns) {
        let advice = if settings.has("interleave") { "" } else { "; rows in blocks need FORMAT INTERLEAVE" };
        return Err(row.error(format_args!(
            "this row has {} columns, but NCHAR is {columns}{advice}",
            row.letters.len()
        )));
    }
    if let Some(promised) = settings.count("ntax").filter(|&promised| promised != rows.len()) {
        return Err(Error::new(format_args!("found {} rows, but NTAX is {promised}", rows.len())));
    }
    if let Some(mark) = settings.symbol("matchchar") {
        copy_from_first(&mut rows, mark)?;
    }
    let (gap, missing) = (settings.symbol("gap"), settings.symbol("missing"));
    for row in &mut rows {
        for letter in &mut row.letters {
            if gap == Some(letter.to_ascii_lowercase()) {
                *letter = b'-';
            } else if missing == Some(letter.to_ascii_lowercase()) && *letter != b'-' {
                *letter = MISSING;
            }
        }
        if row.letters.contains(&b'.') {
            return Err(row.error("'.' has no meaning here; add MATCHCHAR=. or GAP=. to the FORMAT"));
        }
        check_letters(&row.letters).map_err(|error| row.error(error))?;
    }
    Ok(Alignment { consensus: None, ..Alignment::new(rows, alphabet.or(declared.as_ref()))? })
}

fn named(word: &Word) -> Record {
    Record { id: word.text.clone(), line: word.line, ..Record::default() }
}

/// Each line has a name and a piece of its row.
fn interleaved(words: &[Word]) -> Vec<Record> {
    let (mut rows, mut index) = (Vec::new(), HashMap::new());
    for line in words.chunk_by(|a, b| a.line == b.line) {
        let row = *index.entry(&line[0].text).or_insert_with(|| {
            rows.push(named(&line[0]));
            rows.len() - 1
        });
        line[1..].iter().for_each(|word| extend(&mut rows[row], word));
    }
    rows
}

/// Each name is followed by its whole row, on any number of lines.
fn sequential(words: &[Word], columns: usize) -> Vec<Record> {
    let mut rows: Vec<Record> = Vec::new();
    for word in words {
        match rows.last_mut().filter(|row| row.letters.len() < columns) {
            Some(row) => extend(row, word),
            None => rows.push(named(word)),
        }
    }
    rows
}

/// A set of states is one column, whose letter is unknown.
fn extend(row: &mut Record, word: &Word) {
    let mut letters = word.text.bytes();
    while let Some(letter) = letters.next() {
        let is_set = b"{(".contains(&letter) && letters.any(|end| b"})".contains(&end));
        row.letters.push(if is_set { MISSING } else { letter });
    }
}
