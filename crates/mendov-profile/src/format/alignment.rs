//! Writing a multiple alignment, a row at a time.

use std::collections::HashSet;

use mendov_io::{Output, Result};
use mendov_seq::{Record, id_as_word};

use super::{MOST_NAME_WIDTH, confidence_mark};
use crate::MultipleAlignment;
use crate::search::{Members, Query};

/// The formats of a multiple alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlignmentFormat {
    /// Upper case, with `-` for every gap.
    #[default]
    Fasta,
    /// FASTA with insertions in lower case, padded with `.`.
    A2m,
    /// Rows as in A2M, with each residue's confidence and the profile's columns marked.
    Stockholm,
}

/// One mark for each match column, and another for each insert column.
fn marks(alignment: &MultipleAlignment, of_match: u8, of_insert: u8) -> Vec<u8> {
    alignment.consensus().iter().map(|&is_match| if is_match { of_match } else { of_insert }).collect()
}

fn write_line(output: &mut Output, letters: &[u8]) -> Result<()> {
    output.write(letters)?;
    output.write(b"\n")
}

impl AlignmentFormat {
    /// Refuses ids that a reader of this format would misread.
    pub fn check(self, records: &[Record]) -> Result<()> {
        let mut seen = HashSet::new();
        for record @ Record { id, .. } in records.iter().filter(|_| self == Self::Stockholm) {
            if !seen.insert(id_as_word(id)) || id.starts_with('#') || id.starts_with("//") {
                return Err(record.error(
                    "in Stockholm an id cannot be repeated or start with '#' or '//'; rename it, or write FASTA",
                ));
            }
        }
        Ok(())
    }

    /// The letters and gaps of each of the records that were aligned.
    pub fn rows(self, records: &[Record], alignment: &MultipleAlignment) -> impl Iterator<Item = Vec<u8>> {
        let gaps = marks(alignment, b'-', if self == Self::Fasta { b'-' } else { b'.' });
        records.iter().enumerate().map(move |(index, record)| {
            let mut row = gaps.clone();
            for (column, letter) in alignment.columns(index).zip(record.residues()) {
                let is_upper = self == Self::Fasta || alignment.consensus()[column];
                row[column] =
                    if is_upper { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() };
            }
            row
        })
    }

    /// Writes those rows.
    pub fn write(self, records: &[Record], alignment: &MultipleAlignment, output: &mut Output) -> Result<()> {
        if self == Self::Stockholm {
            return write_stockholm(&[], records, alignment, output);
        }
        for (Record { id, description, .. }, row) in records.iter().zip(self.rows(records, alignment)) {
            let id = id_as_word(id);
            writeln!(output, ">{id}{}{description}", if description.is_empty() { "" } else { " " })?;
            write_line(output, &row)?;
        }
        Ok(())
    }

    /// Writes the domains that a query found, if there are any. Stockholm names the query too.
    pub fn write_members(self, query: &Query, members: &Members, output: &mut Output) -> Result<()> {
        let Members { records, alignment } = members;
        self.check(records)?;
        let notes =
            [("ID", Some(&query.name)), ("AC", query.accession.as_ref()), ("DE", query.description.as_ref())];
        match self {
            Self::Stockholm if !records.is_empty() => write_stockholm(&notes, records, alignment, output),
            Self::Stockholm => Ok(()),
            _ => self.write(records, alignment, output),
        }
    }
}

fn write_stockholm(
    notes: &[(&str, Option<&String>)],
    records: &[Record],
    alignment: &MultipleAlignment,
    output: &mut Output,
) -> Result<()> {
    let width =
        records.iter().map(|record| record.id.chars().count()).max().unwrap_or(0).min(MOST_NAME_WIDTH);
    writeln!(output, "# STOCKHOLM 1.0")?;
    for (tag, text) in notes {
        text.iter().try_for_each(|text| writeln!(output, "#=GF {tag} {text}"))?;
    }
    writeln!(output)?;
    for Record { id, description, .. } in records.iter().filter(|record| !record.description.is_empty()) {
        writeln!(output, "#=GS {:width$} DE {description}", id_as_word(id))?;
    }
    for (index, mut row) in AlignmentFormat::Stockholm.rows(records, alignment).enumerate() {
        let id = id_as_word(&records[index].id);
        write!(output, "{id:width$}         ")?;
        write_line(output, &row)?;
        row.fill(b'.');
        for (column, &p) in alignment.columns(index).zip(alignment.confidence(index)) {
            row[column] = confidence_mark(p);
        }
        write!(output, "#=GR {id:width$} PP ")?;
        write_line(output, &row)?;
    }
    write!(output, "#=GC RF {:width$} ", "")?;
    write_line(output, &marks(alignment, b'x', b'.'))?;
    writeln!(output, "//")
}
