//! MEME's text format, minimal or full.

use std::f64::consts::LN_10;
use std::fmt::Write;

use mendov_io::{Result, excerpt};

use super::{Letters, Line, is_numeric, number};
use crate::{Motif, Residues};

pub(super) fn is_matrix(line: &Line<'_>) -> bool {
    line.after("letter-probability").is_some()
}

pub(super) fn is_version(line: &Line<'_>) -> bool {
    line.after("MEME version").is_some()
}

pub(super) fn parse(lines: &[Line<'_>]) -> Result<Vec<Motif>> {
    let (mut motifs, mut declared) = (Vec::new(), None);
    // The last MOTIF line, until its matrix comes.
    let mut open: Option<(&Line<'_>, &str)> = None;
    let unfinished = |(line, _): (&Line<'_>, &str)| {
        Err(line.error("this motif has no 'letter-probability matrix'; add one or remove the motif"))
    };
    // What stands above the version is a title, whatever word it starts with.
    let start = lines.iter().take_while(|line| !is_matrix(line)).position(is_version).unwrap_or(0);
    for (i, line) in lines.iter().enumerate() {
        if let Some(letters) = line.after("ALPHABET").and_then(|rest| rest.strip_prefix('=')) {
            declared = Some(alphabet(line, letters.trim())?);
        } else if i >= start && line.after("ALPHABET").is_some() {
            declared = Some(alphabet(line, &core_letters(&lines[i + 1..]))?);
        } else if let Some(names) = line.after("MOTIF").filter(|_| i >= start && is_title(line)) {
            // The full format adds the width and more to the line.
            let names = names.split("width =").next().unwrap_or(names).trim();
            open.replace((line, names)).map_or(Ok(()), unfinished)?;
        } else if is_matrix(line) {
            let (title, names) = open
                .take()
                .ok_or_else(|| line.error("this matrix has no name; put 'MOTIF name' above it"))?;
            if names.is_empty() {
                return Err(title.error("this motif has no name; add one after MOTIF"));
            }
            motifs.push(matrix(line, &lines[i + 1..], names, declared.clone())?);
        }
    }
    open.map_or(Ok(()), unfinished)?;
    Ok(motifs)
}

/// The full format heads its other sections with "Motif …", and has a table with the column "MOTIF".
fn is_title(line: &Line<'_>) -> bool {
    const SECTIONS: [&str; 6] =
        ["Description", "sites sorted", "block diagrams", "in BLOCKS", "regular expr", "position-specific"];
    (line.text.starts_with("MOTIF") || !SECTIONS.iter().any(|section| line.text.contains(section)))
        && line.after("MOTIF DIAGRAM").is_none()
}

/// The letters that an alphabet's definition gives columns to, in the order of those columns. A line
/// defines a letter, two complements around `~`, or with `=` an ambiguous letter. Names are quoted.
fn core_letters(below: &[Line<'_>]) -> String {
    let is_rule = |line: &Line<'_>| line.text.starts_with("**");
    let ends =
        |line: &Line<'_>| is_rule(line) || line.after("END ALPHABET").or(line.after("MOTIF")).is_some();
    let mut letters = Vec::new();
    for line in below.iter().skip_while(|line| is_rule(line)).take_while(|line| !ends(line)) {
        let unnamed: String = line.text.split('"').step_by(2).collect();
        if !unnamed.contains('=') {
            letters.extend(unnamed.split('~').filter_map(|half| half.trim().chars().next()));
        }
    }
    letters.sort_unstable();
    letters.into_iter().collect()
}

fn alphabet(line: &Line<'_>, letters: &str) -> Result<Letters> {
    let order = Letters::of(letters.split("").filter(|letter| !letter.trim().is_empty()));
    order.filter(|order| order.codes.is_sorted()).ok_or_else(|| {
        let (found, protein) = (excerpt(letters.as_bytes()), Residues::Protein.letters());
        line.error(format_args!("found the alphabet '{found}'; only ACGT, ACGU and {protein} are read"))
    })
}

fn matrix(header: &Line<'_>, below: &[Line<'_>], names: &str, declared: Option<Letters>) -> Result<Motif> {
    let spaced = header.text.replace('=', " ");
    let text_of =
        |key: &str| spaced.split_whitespace().skip_while(|word| !word.eq_ignore_ascii_case(key)).nth(1);
    let value_of = |key: &str| {
        let refused = || header.error(format_args!("'{key}=' needs a number, 0 or more"));
        text_of(key).map(|text| number(text).filter(|&value| value >= 0.0).ok_or_else(refused)).transpose()
    };
    let rows: Vec<&Line<'_>> = below.iter().take_while(|line| is_row(line)).collect();
    let first = rows.first().ok_or_else(|| header.error("no rows of numbers follow this line; add them"))?;
    let size = value_of("alength")?.unwrap_or(first.words().count() as f64);
    let letters = declared
        .unwrap_or_else(|| Letters::usual(if size == 20.0 { Residues::Protein } else { Residues::Dna }));
    let residues = letters.residues;
    let mut frequencies = Vec::new();
    for row in &rows {
        let numbers = row.numbers(row.words())?;
        if numbers.len() != residues.count() {
            let (found, letters) = (numbers.len(), residues.letters());
            return Err(
                row.error(format_args!("found {found} numbers; a row needs one for each of {letters}"))
            );
        }
        let sum: f64 = numbers.iter().sum();
        if (sum - 1.0).abs() > 0.05 {
            return Err(row.error(format_args!("this row sums to {sum:.3}; its probabilities must sum to 1")));
        }
        frequencies.extend(numbers);
    }
    if let [gap, next, ..] = &below[rows.len()..]
        && gap.after("log-odds").is_none()
        && next.words().count() == residues.count()
        && next.words().all(is_numeric)
    {
        let found = excerpt(gap.text.as_bytes());
        return Err(
            gap.error(format_args!("found '{found}' among the rows of a matrix; correct or remove it"))
        );
    }
    if let Some(width) = value_of("w")?.filter(|&width| width != rows.len() as f64) {
        return Err(header.error(format_args!("w= is {width}, but {} rows follow; correct one", rows.len())));
    }
    let sites = value_of("nsites")?.filter(|&sites| sites > 0.0).unwrap_or(Motif::USUAL_SITES);
    let motif = header.motif(names, &letters, frequencies)?;
    let mut motif = motif.with_sites(sites).map_err(|error| error.at_line(header.number))?;
    motif.ln_e_value = text_of("E").and_then(logarithm);
    Ok(motif)
}

/// A row whose first number is damaged must not end its matrix in silence.
fn is_row(line: &Line<'_>) -> bool {
    let mut rest = line.words().skip(1);
    let is_missing =
        ["nan", "-nan", "na", "inf", "-inf"].iter().any(|word| line.first_word().eq_ignore_ascii_case(word));
    is_numeric(line.first_word()) || is_missing || (rest.clone().count() >= 3 && rest.all(is_numeric))
}

/// Of a number that may lie below the range of `f64`.
fn logarithm(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    Some(number(digits)?.ln() + f64::from(exponent.parse::<i32>().ok()?) * LN_10).filter(|ln| ln.is_finite())
}

/// `e` to a power with two significant digits, as in `3.1e-450`.
pub fn scientific(ln: f64) -> String {
    let exponent = ((ln - 0.995_f64.ln()) / LN_10).floor();
    format!("{:.1}e{exponent:+03}", (ln - exponent * LN_10).exp())
}

/// Motifs of one alphabet in the minimal MEME format.
pub fn meme_text(motifs: &[Motif], background: &[f64], both_strands: bool) -> String {
    let residues = if background.len() == 20 { Residues::Protein } else { Residues::Dna };
    let is_rna = !motifs.is_empty() && motifs.iter().all(|motif| motif.is_rna);
    let letters = if is_rna { "ACGU" } else { residues.letters() };
    let mut text = format!("MEME version 4\n\nALPHABET= {letters}\n\n");
    if residues == Residues::Dna {
        text += if both_strands && !is_rna { "strands: + -\n\n" } else { "strands: +\n\n" };
    }
    let shares: Vec<String> =
        letters.chars().zip(background).map(|(letter, q)| format!("{letter} {q:.6}")).collect();
    text += &format!("Background letter frequencies\n{}\n", shares.join(" "));
    for motif in motifs {
        let names = format!("{} {}", motif.id, motif.name);
        let (letters, width, sites) = (residues.count(), motif.width(), motif.sites().round().max(1.0));
        let e_value = motif.ln_e_value.map_or("0".into(), scientific);
        writeln!(
            text,
            "\nMOTIF {}\nletter-probability matrix: alength= {letters} w= {width} nsites= {sites} E= {e_value}",
            names.split_whitespace().collect::<Vec<_>>().join(" ")
        )
        .expect("strings grow");
        for column in motif.columns() {
            text.extend(column.iter().map(|f| format!(" {f:.6}")).chain(["\n".into()]));
        }
    }
    text
}
