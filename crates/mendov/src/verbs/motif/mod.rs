//! Motifs of DNA and protein.

pub mod columns;
pub mod compare;
pub mod enrich;
pub mod find;
mod hits;
mod locus;
pub mod logo;
mod peaks;
mod report;
pub mod scan;

use std::fmt;

use mendov_io::{Error, Result, Row, Text, excerpt};
use mendov_motif::{Composition, Motif, Residues};
use mendov_seq::{SequenceReader, Sequences, Strand};
pub use peaks::Peaks;
pub(crate) use peaks::{Overlaps, Selection};
pub use report::report;

use super::counted;

/// A site of a motif, with the columns of BED6.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct SiteRow {
    /// Its record.
    pub chrom: Text,
    /// Its first letter, counted from 0.
    pub start: usize,
    /// The letter after its last.
    pub end: usize,
    /// The motif's id.
    pub name: Text,
    /// From 0 to 1000.
    pub score: u32,
    /// The strand that matches.
    pub strand: Strand,
}

/// The motifs that are called by one of these names; all if there are none.
pub fn select(mut motifs: Vec<Motif>, names: &[String]) -> Result<Vec<Motif>> {
    let first = motifs.first().ok_or_else(|| Error::usage("no motif was given"))?;
    if let Some(absent) = names.iter().find(|name| !motifs.iter().any(|motif| motif.is_called(name))) {
        let [absent, first] = [absent, &first.id].map(|name| excerpt(name.as_bytes()));
        return Err(Error::new(format_args!(
            "no motif has the id or name '{absent}'; the first is '{first}'"
        )));
    }
    motifs.retain(|motif| names.is_empty() || names.iter().any(|name| motif.is_called(name)));
    Ok(motifs)
}

/// Counts the letters of every record.
pub(crate) fn composition(reader: &mut SequenceReader) -> Result<Composition> {
    let mut composition = Composition::of(Residues::of(reader.alphabet()), []);
    let mut batch = Sequences::new(reader.alphabet());
    while reader.read_batch(&mut batch, 1 << 20)? {
        codes_of(&batch).into_iter().for_each(|codes| composition.add(codes));
    }
    Ok(composition)
}

fn codes_of(batch: &Sequences) -> Vec<&[u8]> {
    batch.iter().map(|symbols| symbols.narrow().expect("DNA and protein have one-byte codes")).collect()
}

/// As in `18 DNA sequences`.
fn sequences_of(count: usize, residues: Residues) -> String {
    counted(count, &format!("{} sequence", residues.name()))
}

/// Ends a summary with the sequences and the letters that were no evidence, if there are any.
fn write_left_out(f: &mut fmt::Formatter<'_>, copies: usize, repeat_letters: usize) -> fmt::Result {
    if copies > 0 {
        write!(f, "; counted {} as a copy of all or part of another", counted(copies, "sequence"))?;
    }
    if repeat_letters > 0 {
        write!(f, "; left out {} of simple repeats", counted(repeat_letters, "letter"))?;
    }
    Ok(())
}

/// Refuses what is no q-value.
fn check_q_value(q_value: f64) -> Result<()> {
    if !(q_value > 0.0 && q_value <= 1.0) {
        return Err(Error::of_option("q_value", "give a probability above 0 and at most 1"));
    }
    Ok(())
}

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/motifs.md")]
struct Manual;
