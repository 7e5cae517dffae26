//! Domains' alignments, for reading.

use mendov_io::{Output, Result};

use super::tables::two_digits;
use super::{MOST_NAME_WIDTH, confidence_mark};
use crate::search::{Domain, Query, Reported, Search};

const COLUMNS_A_LINE: usize = 80;

/// Each column's consensus letter, its sign of likeness, the sequence's letter and its confidence.
fn columns(query: &Query, domain: &Domain) -> Vec<[u8; 4]> {
    let Some((path, codes)) = domain.path.as_deref() else { return Vec::new() };
    let (consensus, mut next, mut columns) = (query.consensus.as_bytes(), domain.nodes.start, Vec::new());
    for ((slot, &p), &code) in path.slots.iter().zip(&path.confidence).zip(codes) {
        let letter = query.alphabet().spelling(code.into()).as_bytes()[0];
        if !slot.is_match() {
            columns.push([b'.', b' ', letter.to_ascii_lowercase(), confidence_mark(p)]);
            continue;
        }
        columns.extend(consensus[next..slot.node() - 1].iter().map(|&deleted| [deleted, b' ', b'-', b'.']));
        next = slot.node();
        let likeness = match consensus[next - 1] {
            expected if expected.eq_ignore_ascii_case(&letter) => expected,
            _ if query.favours(next, code) => b'+',
            _ => b' ',
        };
        columns.push([consensus[next - 1], likeness, letter, confidence_mark(p)]);
    }
    columns
}

/// Writes each domain under the consensus of its profile. The search must have kept its alignments.
pub fn write_domain_alignments(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    for report in hits {
        let (query, id) = (&search.queries()[report.found.profile], &report.found.target.id);
        let (name, width) = (&query.name, query.name.len().max(id.len()).min(MOST_NAME_WIDTH));
        for (number, domain) in (1..).zip(report.domains()) {
            let (count, e_value) = (report.shown.len(), two_digits(report.ln_domain_e_value(domain)));
            let bits = domain.score_bits;
            writeln!(
                output,
                ">> {name} in {id}, domain {number} of {count}: {bits:.1} bits, E-value {e_value}"
            )?;
            let (mut node, mut letter) = (domain.nodes.start, domain.letters.start);
            for block in columns(query, domain).chunks(COLUMNS_A_LINE) {
                let [model, likeness, letters, confidence] = [0, 1, 2, 3]
                    .map(|line| block.iter().map(|column| char::from(column[line])).collect::<String>());
                let (first_node, first_letter) = (node + 1, letter + 1);
                node += model.bytes().filter(|&mark| mark != b'.').count();
                letter += letters.bytes().filter(|&mark| mark != b'-').count();
                writeln!(output, "{name:>width$} {first_node:>7} {model} {node}")?;
                writeln!(output, "{}", format!("{:width$}         {likeness}", "").trim_end())?;
                writeln!(output, "{id:>width$} {first_letter:>7} {letters} {letter}")?;
                writeln!(output, "{:width$}         {confidence}\n", "")?;
            }
        }
    }
    Ok(())
}
