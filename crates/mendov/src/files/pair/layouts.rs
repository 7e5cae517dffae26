//! Alignments as text to read, and as aligned FASTA.

use mendov_io::{Cell, Dialect, Number, TextBuffer};
use mendov_seq::{Strand, id_as_word};

use crate::verbs::pair::align::{Pair, e_value_cell, score_cell};

const WIDTH: usize = 60;

/// One row of an alignment.
struct Line<'a> {
    id: &'a str,
    row: &'a str,
    start: usize,
    end: usize,
    strand: Strand,
}

impl<'a> Line<'a> {
    fn both(pair: &'a Pair) -> [Self; 2] {
        let line = |id, row: &'a Option<String>, start, end, strand| Self {
            id,
            row: row.as_deref().unwrap_or_default(),
            start,
            end,
            strand,
        };
        [
            line(&pair.query, &pair.query_row, pair.query_start, pair.query_end, pair.strand),
            line(&pair.target, &pair.target_row, pair.target_start, pair.target_end, Strand::Forward),
        ]
    }

    fn note(&self) -> &'static str {
        if self.strand == Strand::Reverse { " reversed" } else { "" }
    }

    /// Where the row is after this many of its letters.
    fn position(&self, letters: usize) -> usize {
        if self.strand == Strand::Reverse {
            self.end + 1 - letters
        } else {
            self.start.saturating_sub(1) + letters
        }
    }
}

pub(super) fn write_fasta(pair: &Pair, text: &mut TextBuffer) {
    for line in Line::both(pair) {
        writeln!(text, ">{} {}-{}{}\n{}", id_as_word(line.id), line.start, line.end, line.note(), line.row);
    }
}

pub(super) fn write_text(pair: &Pair, text: &mut TextBuffer) {
    let (lines, &Pair { length, identities, gaps, .. }) = (Line::both(pair), pair);
    write!(text, "{}{} and {}", pair.query, lines[0].note(), pair.target);
    for (before, cell) in [
        (": score ", score_cell(pair.score)),
        (", ", Cell::Rounded(pair.score_bits)),
        (" bits, E-value ", e_value_cell(pair.ln_e_value)),
    ] {
        text.text(before);
        Dialect::Tsv.write(cell, text);
    }
    let share = Number((1000.0 * identities as f64 / length.max(1) as f64).round() / 10.0);
    writeln!(text, "\nlength {length}, identities {identities} ({share}%), gaps {gaps}\n");
    let names = pair.query.chars().count().max(pair.target.chars().count()).min(1000);
    let (digits, mut used) = (pair.query_end.max(pair.target_end).to_string().len(), [0, 0]);
    for start in (0..length).step_by(WIDTH) {
        let columns = start..length.min(start + WIDTH);
        let marks = format!("{:names$} {:digits$} {}", "", "", &pair.midline[columns.clone()]);
        for ((line, used), below) in lines.iter().zip(&mut used).zip([marks.trim_end(), ""]) {
            let (part, before) = (&line.row[columns.clone()], *used);
            *used += part.bytes().filter(|&letter| letter != b'-').count();
            let (first, last) = (line.position((before + 1).min(*used)), line.position(*used));
            writeln!(text, "{:names$} {first:digits$} {part} {last}\n{below}", line.id);
        }
    }
}
