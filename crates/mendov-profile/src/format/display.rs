//! Domains' alignments, for reading.

use mendov_io::{Output, Result};

use super::tables::two_digits;
use super::{MOST_NAME_WIDTH, confidence_mark};
use crate::search::{Domain, Hit, Query, Reported, Search, Step};

const COLUMNS_A_LINE: usize = 80;

/// One column of a domain under its profile.
pub(super) struct Column {
    /// From 0. None for an inserted letter.
    node: Option<usize>,
    likeness: u8,
    letter: u8,
    confidence: u8,
}

pub(super) fn columns(query: &Query, domain: &Domain) -> Vec<Column> {
    let column = |(node, step): (usize, Step)| {
        let (letter, confidence) = step.emitted().map_or((b'-', b'.'), |emitted| {
            (query.letter(emitted.code), confidence_mark(emitted.confidence()))
        });
        let (plain, expected) =
            (Column { node: Some(node - 1), likeness: b' ', letter, confidence }, query.consensus[node - 1]);
        match step {
            Step::Insert(_) => Column { node: None, letter: letter.to_ascii_lowercase(), ..plain },
            Step::Match(_) if is_same_letter(expected, letter) => Column { likeness: expected, ..plain },
            Step::Match(emitted) if query.favours(node, emitted.code) => Column { likeness: b'+', ..plain },
            Step::Match(_) | Step::Delete => plain,
        }
    };
    domain.columns().map(column).collect()
}

/// Either may be written as RNA and the other as DNA.
fn is_same_letter(consensus: u8, letter: u8) -> bool {
    let consensus = consensus.to_ascii_uppercase();
    consensus == letter || matches!((consensus, letter), (b'U', b'T') | (b'T', b'U'))
}

/// As many columns as fit on a line.
pub(super) struct Block<'a> {
    columns: &'a [Column],
    /// The first and last node, and the same for the letters, from 1. None if there is none here.
    pub nodes: Option<[usize; 2]>,
    pub letters: Option<[usize; 2]>,
}

pub(super) fn blocks<'a>(
    columns: &'a [Column],
    hit: &'a Hit,
    domain: &'a Domain,
    width: usize,
) -> impl Iterator<Item = Block<'a>> {
    let mut passed = 0;
    columns.chunks(width).map(move |columns| {
        let nodes = || columns.iter().filter_map(|column| Some(column.node? + 1));
        let count = columns.iter().filter(|column| column.letter != b'-').count();
        let start =
            if hit.is_reverse { domain.letters.end - passed - count } else { domain.letters.start + passed };
        passed += count;
        Block {
            columns,
            nodes: nodes().next().zip(nodes().next_back()).map(Into::into),
            letters: (count > 0).then(|| hit.ends(&(start..start + count))),
        }
    })
}

impl Block<'_> {
    fn line(&self, mark: impl Fn(&Column) -> u8) -> String {
        self.columns.iter().map(|column| char::from(mark(column))).collect()
    }

    /// The line of some marks that the profile has for each node.
    pub fn of_nodes(&self, marks: &[u8]) -> String {
        self.line(|column| column.node.map_or(b'.', |node| marks[node]))
    }

    /// The lines of likeness, of the sequence and of confidence.
    pub fn lines(&self) -> [String; 3] {
        [
            self.line(|column| column.likeness),
            self.line(|column| column.letter),
            self.line(|column| column.confidence),
        ]
    }
}

/// A block's first and last position, or dashes.
pub(super) fn positions(ends: Option<[usize; 2]>) -> [String; 2] {
    [0, 1].map(|end| ends.map_or("-".into(), |ends| ends[end].to_string()))
}

/// Writes each domain under the consensus of its profile. The search must have kept its alignments.
pub fn write_domain_alignments(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    for report in hits {
        let (query, id) = (&search.queries()[report.found.profile], &report.found.target.id);
        let (name, width) = (&query.name, query.name.len().max(id.len()).min(MOST_NAME_WIDTH));
        for (number, domain) in (1..).zip(report.domains()) {
            let (count, e_value) = (report.status.shown.len(), two_digits(report.ln_domain_e_value(&domain)));
            let (bits, digits) = (domain.score_bits, domain.letters.end.to_string().len().max(7));
            let which = match search.windows {
                Some(_) => format!("strand {}", report.found.strand().sign()),
                None => format!("domain {number} of {count}"),
            };
            writeln!(output, ">> {name} in {id}, {which}: {bits:.1} bits, E-value {e_value}")?;
            for block in blocks(&columns(query, &domain), &report.found.hit(), &domain, COLUMNS_A_LINE) {
                let ([likeness, letters, confidence], margin) =
                    (block.lines(), " ".repeat(width + digits + 2));
                let ([first_node, last_node], [first, last]) =
                    (positions(block.nodes), positions(block.letters));
                writeln!(
                    output,
                    "{name:>width$} {first_node:>digits$} {} {last_node}",
                    block.of_nodes(&query.consensus)
                )?;
                writeln!(output, "{}", format!("{margin}{likeness}").trim_end())?;
                writeln!(output, "{id:>width$} {first:>digits$} {letters} {last}")?;
                writeln!(output, "{margin}{confidence}\n")?;
            }
        }
    }
    Ok(())
}
