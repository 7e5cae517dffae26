//! Matrices under lines of text: CIS-BP, UniPROBE, and a lone matrix with any title or none.

use mendov_io::Result;

use super::Line;
use super::matrix::{Matrix, heading, is_mostly_numbers, is_row, label};
use crate::Motif;

/// UniPROBE's full files give each motif as scores and energies too, and then under this line.
pub(super) fn is_probability_title(line: &Line<'_>) -> bool {
    line.after("Probability matrix") == Some("")
}

/// CIS-BP names a motif's file after it, so `file_stem` is the id of a lone matrix in its layout.
pub(super) fn parse(lines: &[Line<'_>], file_stem: Option<&str>) -> Result<Vec<Motif>> {
    if lines.iter().any(|line| heading(line).is_some()) {
        cis_bp(lines, file_stem)
    } else if lines.iter().any(|line| is_row(line) && line.first_word().eq_ignore_ascii_case("A:")) {
        uniprobe(lines)
    } else {
        let Some(first) = lines.iter().position(is_mostly_numbers) else { return Ok(Vec::new()) };
        let matrix = Matrix::new(&lines[0], &lines[first..])?;
        Ok(vec![matrix.read("1", matrix.rows_are())?])
    }
}

/// Lines of a key and a value, `Pos A C G T`, and a row for each position.
fn cis_bp(mut lines: &[Line<'_>], file_stem: Option<&str>) -> Result<Vec<Motif>> {
    let file_stem = file_stem.filter(|_| lines.iter().filter_map(heading).count() == 1);
    let mut motifs = Vec::new();
    while let Some(start) = lines.iter().position(|line| heading(line).is_some()) {
        let (above, rest) = lines.split_at(start);
        refuse_rows(above)?;
        let (table, below) = rest.split_at(1 + rest[1..].iter().take_while(|line| is_row(line)).count());
        lines = below;
        // CIS-BP leaves out the rows of motifs that it may not pass on.
        if table.len() == 1 {
            continue;
        }
        let value =
            |key| above.iter().rev().find_map(|line| line.after(key)).filter(|value| !value.is_empty());
        let rank = (motifs.len() + 1).to_string();
        let id = value("Motif").filter(|id| !id.contains(char::is_whitespace)).or(file_stem).unwrap_or(&rank);
        let name = value("TF Name").or(value("RBP Name")).unwrap_or("");
        let matrix = Matrix::new(&table[0], table)?;
        motifs.push(matrix.read(&format!("{id} {name}"), matrix.rows_are())?);
    }
    refuse_rows(lines)?;
    Ok(motifs)
}

/// A damaged row must not end its matrix in silence.
fn refuse_rows(text: &[Line<'_>]) -> Result<()> {
    let row = text.iter().find(|line| {
        let numbers = line.words().filter(|word| super::is_numeric(word)).count();
        numbers >= 3 && 2 * numbers > line.words().count()
    });
    row.map_or(Ok(()), |row| Err(row.error("these numbers belong to no matrix; correct or remove the line")))
}

/// A title, and the rows `A:`, `C:`, `G:` and `T:`.
fn uniprobe(lines: &[Line<'_>]) -> Result<Vec<Motif>> {
    let is_letter_row = |line: &Line<'_>| label(line).is_some() && line.words().nth(1).is_some();
    let is_full = lines.iter().any(is_probability_title);
    let (mut motifs, mut name) = (Vec::new(), None);
    for block in lines.chunk_by(|line, next| !is_letter_row(line) || is_letter_row(next)) {
        let (above, rows) = block.split_at(block.iter().take_while(|line| !is_letter_row(line)).count());
        name = above.iter().rev().find_map(|line| uniprobe_name(line, is_full)).or(name);
        if rows.is_empty() {
            refuse_rows(above)?;
        } else if !is_full || above.last().is_some_and(is_probability_title) {
            let matrix = Matrix::new(above.last().unwrap_or(&rows[0]), rows)?;
            let names = name.take().unwrap_or_else(|| (motifs.len() + 1).to_string());
            motifs.push(matrix.read(&names, matrix.rows_are())?);
        }
    }
    Ok(motifs)
}

/// From `Gene: Name Motif: …` or a plain title; in a full file, from a seed's rank, word and score.
fn uniprobe_name(line: &Line<'_>, is_full: bool) -> Option<String> {
    let words: Vec<&str> = line.words().collect();
    match words[..] {
        [key, name, ..] if ["Gene:", "Protein:"].iter().any(|known| key.eq_ignore_ascii_case(known)) => {
            Some(name.into())
        }
        [rank, seed, _] if is_full && rank.parse::<u32>().is_ok() => Some(format!("{rank}-{seed}")),
        _ => (!is_full && !words.is_empty()).then(|| words.join(" ")),
    }
}
