//! `mendov motif`.

mod background;
mod columns;
mod find;
mod locus;
mod logo;
mod peaks;
mod report;
mod scan;

pub use background::Background;
pub use columns::Measure;
pub use find::Find;
pub use logo::{Draw, logo_of_columns, logo_of_motif};
pub use peaks::Peaks;
pub use report::report;
pub use scan::Scan;

use std::path::Path;

use mendov_io::{Input, MemoryFile, Result};
use mendov_motif::{Motif, file};
use mendov_seq::Sequences;

/// Reads a motif file, or takes the `Vec<Motif>` of a file in memory.
pub fn read_motifs(path: &Path) -> Result<Vec<Motif>> {
    MemoryFile::take_value(path).map_or_else(|| file::read(Input::open(path)?), Ok)
}

fn codes_of(batch: &Sequences) -> Vec<&[u8]> {
    batch.iter().map(|symbols| symbols.narrow().expect("DNA and protein have one-byte codes")).collect()
}

/// Whether a file starts like FASTA, FASTQ or 2bit.
fn holds_records(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| b"\r\n".contains(byte));
    head.contains(&0) || lines.any(|line| matches!(line.trim_ascii(), [b'>' | b'@', ..]))
}

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/motifs.md")]
struct Manual;
