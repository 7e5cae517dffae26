//! Writing a multiple alignment, a row at a time.

use std::collections::HashSet;

use mendov_io::{Output, Result};
use mendov_profile::MultipleAlignment;
use mendov_seq::Record;

/// The formats of a multiple alignment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Upper case, with `-` for every gap.
    Fasta,
    /// FASTA with insertions in lower case, padded with `.`.
    A2m,
    /// Rows as in A2M, with each residue's confidence and the profile's columns marked.
    Stockholm,
}

/// A posterior probability as one character: its nearest tenth, or `*` from 0.95.
pub(super) fn confidence_mark(p: f32) -> u8 {
    b"0123456789*"[((p * 10.0 + 0.5) as usize).min(10)]
}

impl Format {
    pub(super) const EXTENSIONS: [(&str, Self); 10] = [
        ("afa", Self::Fasta),
        ("fa", Self::Fasta),
        ("fasta", Self::Fasta),
        ("faa", Self::Fasta),
        ("fna", Self::Fasta),
        ("a2m", Self::A2m),
        ("sto", Self::Stockholm),
        ("stk", Self::Stockholm),
        ("sth", Self::Stockholm),
        ("stockholm", Self::Stockholm),
    ];

    /// Refuses ids that a reader of this format would misread.
    pub(super) fn check(self, records: &[Record]) -> Result<()> {
        let mut seen = HashSet::new();
        let mut checked = records.iter().filter(|_| self == Self::Stockholm);
        match checked.find(|record| {
            !seen.insert(&record.id) || record.id.starts_with('#') || record.id.starts_with("//")
        }) {
            Some(record) => Err(record.error(
                "in Stockholm an id cannot be repeated or start with '#' or '//'; rename it, or write FASTA",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn write(
        self,
        records: &[Record],
        alignment: &MultipleAlignment,
        output: &mut Output,
    ) -> Result<()> {
        let consensus = alignment.consensus();
        let marks = |of_match: u8, of_insert: u8| {
            consensus.iter().map(|&is_match| if is_match { of_match } else { of_insert }).collect::<Vec<_>>()
        };
        let (gaps, dots) = (marks(b'-', if self == Self::Fasta { b'-' } else { b'.' }), marks(b'.', b'.'));
        let width = records.iter().map(|record| record.id.chars().count()).max().unwrap_or(0).min(200);
        if self == Self::Stockholm {
            writeln!(output, "# STOCKHOLM 1.0\n")?;
            for Record { id, description, .. } in
                records.iter().filter(|record| !record.description.is_empty())
            {
                writeln!(output, "#=GS {id:width$} DE {description}")?;
            }
        }
        let mut row = Vec::new();
        for (index, record @ Record { id, description, .. }) in records.iter().enumerate() {
            row.clone_from(&gaps);
            for (column, letter) in alignment.columns(index).zip(record.residues()) {
                let is_upper = self == Self::Fasta || consensus[column];
                row[column] =
                    if is_upper { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() };
            }
            row.push(b'\n');
            if self != Self::Stockholm {
                writeln!(output, ">{id}{}{description}", if description.is_empty() { "" } else { " " })?;
                output.write(&row)?;
                continue;
            }
            write!(output, "{id:width$}         ")?;
            output.write(&row)?;
            row.clone_from(&dots);
            alignment
                .columns(index)
                .zip(alignment.confidence(index))
                .for_each(|(column, &p)| row[column] = confidence_mark(p));
            row.push(b'\n');
            write!(output, "#=GR {id:width$} PP ")?;
            output.write(&row)?;
        }
        if self == Self::Stockholm {
            write!(output, "#=GC RF {:width$} ", "")?;
            output.write(&marks(b'x', b'.'))?;
            writeln!(output, "\n//")?;
        }
        Ok(())
    }
}
