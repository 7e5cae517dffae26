//! Motif files. MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP and UniPROBE are read, and minimal MEME
//! is written.
//!
//! ```
//! use mendov_motif::file;
//!
//! let motifs = file::parse(">MA1 short\nA [ 3 0 ]\nC [ 1 0 ]\nG [ 0 4 ]\nT [ 0 0 ]\n")?;
//! assert_eq!(file::parse(&file::meme_text(&motifs, &[0.25; 4], true))?[0].frequencies(), motifs[0].frequencies());
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod background;
mod jaspar;
mod letters;
mod matrix;
mod meme;
mod titled;
mod transfac;

use std::path::Path;

use mendov_io::{Error, Format, Input, Result, excerpt};

use crate::{Motif, Residues};
pub use background::parse_background;
use letters::Letters;
pub use meme::{meme_text, scientific};

/// The largest motif file, after decompression.
pub const MOST_BYTES: u64 = 256 << 20;

const FORMATS: &str = "MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE";

/// Reads every motif of a file, whose content tells the format.
pub fn read(mut input: Input) -> Result<Vec<Motif>> {
    // Matrices may start with '>' as FASTA does, and rows of counts may look like those of BED.
    let has_rows = lines(&String::from_utf8_lossy(input.peek()?)).iter().any(matrix::is_mostly_numbers);
    let accepted: &[Format] =
        if has_rows { &[Format::Meme, Format::Fasta, Format::Bed] } else { &[Format::Meme] };
    input.check_format(accepted, &format!("motifs as {FORMATS}"))?;
    let name = input.name().to_owned();
    let path = Path::new(name.strip_suffix(".gz").unwrap_or(&name));
    let stem = path
        .extension()
        .and(path.file_stem())
        .map(|stem| stem.to_string_lossy().replace(char::is_whitespace, "_"));
    parse_named(&input.read_text(MOST_BYTES)?, stem.as_deref()).map_err(|error| error.in_file(name))
}

/// Whether the start of a file looks like motifs, and not like sequences or an alignment.
pub fn is_motif_file(head: &str) -> bool {
    let is_counts = |line: &Line<'_>| {
        let mut rest = line.words().skip(1).peekable();
        let starts_a_row = matrix::is_row(line) && !line.text.starts_with('>');
        starts_a_row && rest.peek().is_some() && rest.all(is_numeric)
    };
    let is_header =
        |line: &Line<'_>| meme::is_version(line) || (transfac::is_matrix(line) && line.words().count() > 4);
    // One line of numbers may head a PHYLIP file, and the comments of a Nexus file may number its columns.
    let (lines, is_nexus) = (lines(head), head.to_ascii_uppercase().contains("#NEXUS"));
    !is_nexus && (lines.iter().any(is_header) || lines.windows(2).any(|pair| pair.iter().all(is_counts)))
}

/// Like [`read`] for text in memory.
pub fn parse(text: &str) -> Result<Vec<Motif>> {
    parse_named(text, None)
}

fn parse_named(text: &str, file_stem: Option<&str>) -> Result<Vec<Motif>> {
    let lines = lines(text);
    let has = |test: fn(&Line<'_>) -> bool| lines.iter().any(test);
    let motifs = if has(meme::is_matrix) || has(meme::is_version) {
        refuse_jaspar(&lines, "MEME")?;
        meme::parse(&lines)?
    } else if has(transfac::is_matrix) && !has(titled::is_probability_title) {
        refuse_jaspar(&lines, "TRANSFAC")?;
        transfac::parse(&lines)?
    } else if has(|line| line.text.starts_with('>')) {
        jaspar::parse(&lines)?
    } else {
        titled::parse(&lines, file_stem)?
    };
    if motifs.is_empty() {
        return Err(Error::new(format_args!("found no motif; give motifs as {FORMATS}")));
    }
    Ok(motifs)
}

/// The other formats pass over lines that they do not know, which would lose a motif.
fn refuse_jaspar(lines: &[Line<'_>], format: &str) -> Result<()> {
    let record = lines.windows(2).find(|pair| pair[0].text.starts_with('>') && matrix::is_row(&pair[1]));
    record.map_or(Ok(()), |pair| {
        Err(pair[0]
            .error(format_args!("found a '>' record in a {format} file; give each format its own file")))
    })
}

/// A line with something on it.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    number: u64,
}

/// Leaves out empty rows and comments.
fn lines(text: &str) -> Vec<Line<'_>> {
    let all = text.lines().flat_map(|line| line.split('\r'));
    let trimmed = (1..).zip(all).map(|(number, text)| Line { text: text.trim_matches(is_padding), number });
    trimmed.filter(|line| !line.text.is_empty() && !line.text.starts_with('#')).collect()
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\u{feff}')
}

impl<'a> Line<'a> {
    /// Commas separate words only where nothing else does, in the line or within its brackets, since
    /// they may be decimal marks.
    fn words(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let separates = |c: char| c.is_whitespace() || c == ';';
        let bracketed = self.text.strip_suffix(']').and_then(|text| text.split_once('['));
        let commas = !bracketed.map_or(self.text, |(_, inner)| inner.trim()).contains(separates);
        let words = self.text.split(move |c| separates(c) || "[]|".contains(c) || (commas && c == ','));
        words.map(|word| word.trim_matches(is_padding)).filter(|word| !word.is_empty())
    }

    fn first_word(&self) -> &'a str {
        self.words().next().unwrap_or("")
    }

    /// What follows a keyword in any letter case.
    fn after(&self, keyword: &str) -> Option<&'a str> {
        let (start, rest) = self.text.split_at_checked(keyword.len())?;
        let whole = !(rest.starts_with(char::is_alphanumeric) && keyword.ends_with(char::is_alphanumeric));
        (whole && start.eq_ignore_ascii_case(keyword)).then(|| rest.trim_matches(is_padding))
    }

    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).at_line(self.number)
    }

    fn numbers(&self, words: impl Iterator<Item = &'a str>) -> Result<Vec<f64>> {
        let checked = |word: &str| {
            number(word).filter(|&value| value >= 0.0).ok_or_else(|| {
                let found = excerpt(word.as_bytes());
                self.error(format_args!(
                    "found '{found}' in a matrix; give counts or frequencies, 0 or more, and not log-odds"
                ))
            })
        };
        words.map(checked).collect()
    }

    /// A motif that this line names. Counts that sum to one are taken for frequencies.
    fn motif(&self, names: &str, letters: &Letters, counts: Vec<f64>) -> Result<Motif> {
        let (id, name) = names.split_once(char::is_whitespace).unwrap_or((names, ""));
        let mut motif =
            Motif::from_counts(id, letters.residues, counts).map_err(|e| e.at_line(self.number))?;
        motif.is_rna = letters.is_rna;
        motif.name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        if motif.sites() < 1.05 && motif.frequencies().iter().any(|f| f.fract() != 0.0) {
            return motif.with_sites(Motif::USUAL_SITES);
        }
        Ok(motif)
    }
}

/// Refuses counts such as 1.500 if every point could mark thousands, and the columns' sums disagree.
fn refuse_thousands(rows: &[Line<'_>], residues: Residues, counts: &[f64]) -> Result<()> {
    let sums = counts.chunks(residues.count()).map(|column| column.iter().sum::<f64>());
    if sums.clone().fold(0.0, f64::max) <= 2.0 * sums.fold(f64::INFINITY, f64::min) {
        return Ok(());
    }
    let is_grouped = |word: &str| {
        word.split_once('.')
            .is_some_and(|(whole, rest)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3)
    };
    let words = rows.iter().flat_map(|row| row.words().map(move |word| (row, word)));
    let mut pointed = words.filter(|(_, word)| is_numeric(word) && word.contains('.'));
    match pointed.next() {
        Some((row, word)) if is_grouped(word) && pointed.all(|(_, word)| is_grouped(word)) => Err(row.error(format_args!(
            "the point in '{word}' may mark thousands, as the columns' sums differ widely; write counts without such marks"
        ))),
        _ => Ok(()),
    }
}

/// Refuses a comma that could mark thousands.
fn number(word: &str) -> Option<f64> {
    mendov_io::parse_number(word).filter(|value| value.is_finite() && word != "1,000")
}

/// Whether a word is meant as a number, though it may be a damaged one.
fn is_numeric(word: &str) -> bool {
    word.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}
