//! HMMER's formats: profiles, the tables and alignments of a search, and multiple alignments.
//!
//! In a profile's file every number of a node is −ln p, and `*` is a probability of zero.

mod alignment;
mod display;
mod features;
mod read;
mod report;
mod tables;
mod write;

pub use alignment::AlignmentFormat;
pub use display::write_domain_alignments;
pub use features::{write_bed, write_fasta, write_gff3};
pub(crate) use read::no_such_profile;
pub use read::{ProfileReader, ProfileText};
pub use report::TextReport;
pub use tables::{write_dfamtblout, write_domtblout, write_pfamtblout, write_tblout};

/// The header lines that say whether nodes carry each of [`Marks::letters`](crate::Marks).
pub(crate) const MARK_TAGS: [&str; 4] = ["CONS", "RF", "MM", "CS"];

/// Indices into those.
pub(crate) const CONSENSUS: usize = 0;
pub(crate) const REFERENCE: usize = 1;
const MASK: usize = 2;
pub(crate) const STRUCTURE: usize = 3;

/// The `STATS LOCAL` lines, in the order of [`Calibration`](crate::Calibration)'s fields.
const TAILS: [&str; 3] = ["MSV", "VITERBI", "FORWARD"];

/// A posterior probability as one character: its nearest tenth, or `*` from 0.95.
fn confidence_mark(p: f32) -> u8 {
    b"0123456789*"[((p * 10.0 + 0.5) as usize).min(10)]
}

/// The width of a column of names. A longer name only shifts its own line.
const MOST_NAME_WIDTH: usize = 200;
