//! TRANSFAC's format: lines under two-letter keys, and `//` after each motif.

use mendov_io::Result;

use super::{Letters, Line, is_numeric, refuse_thousands};
use crate::Motif;

pub(super) fn is_matrix(line: &Line<'_>) -> bool {
    line.after("P0").or(line.after("PO")).is_some()
}

pub(super) fn parse(lines: &[Line<'_>]) -> Result<Vec<Motif>> {
    let mut motifs = Vec::new();
    for record in lines.split(|line| line.text.starts_with("//")) {
        let mut headers = (0..record.len()).filter(|&i| is_matrix(&record[i]));
        let Some(first) = headers.next() else {
            if let Some(line) = record.iter().find(|line| line.after("AC").or(line.after("ID")).is_some()) {
                return Err(line.error("this motif has no matrix; add one under 'P0 A C G T'"));
            }
            continue;
        };
        if let Some(second) = headers.next() {
            return Err(record[second].error("a second matrix starts here; end the first motif with '//'"));
        }
        let value = |key| record.iter().find_map(|line| line.after(key)).filter(|value| !value.is_empty());
        let mut names: Vec<String> =
            ["AC", "ID", "NA"].into_iter().filter_map(value).map(String::from).collect();
        names.dedup();
        let names = match &names[..] {
            [] => (motifs.len() + 1).to_string(),
            [only] => only.clone(),
            [id, .., name] => format!("{id} {name}"),
        };
        let mut motif = matrix(&record[first], &record[first + 1..], &names)?;
        motif.alias = value("ID").filter(|&id| id != motif.id && id != motif.name).map(String::from);
        motifs.push(motif);
    }
    Ok(motifs)
}

fn matrix(header: &Line<'_>, below: &[Line<'_>], names: &str) -> Result<Motif> {
    let letters = Letters::of(header.words().skip(1))
        .ok_or_else(|| header.error("this line must name each letter once, as in 'P0 A C G T'"))?;
    // A row whose number is mistyped must not pass for a line under another key.
    let has_counts = |line: &Line<'_>| {
        line.after("CC").is_none()
            && line.words().skip(1).take_while(|word| is_numeric(word)).count() >= letters.codes.len()
    };
    let rows: Vec<Line<'_>> =
        below.iter().copied().filter(|line| is_numeric(line.first_word()) || has_counts(line)).collect();
    let counts = letters.counts_by_position(&rows, true)?;
    refuse_thousands(&rows, letters.residues, &counts)?;
    header.motif(names, &letters, counts)
}
