//! HMMER3 text files. Every number in a node is −ln p, and `*` is a probability of zero.

mod read;
mod write;

pub use read::{ProfileReader, ProfileText};

/// The header lines that say whether nodes carry each of [`Marks::letters`](crate::Marks).
const MARK_TAGS: [&str; 4] = ["CONS", "RF", "MM", "CS"];

/// Indices into those.
const CONSENSUS: usize = 0;
const REFERENCE: usize = 1;
const MASK: usize = 2;
const STRUCTURE: usize = 3;

/// The `STATS LOCAL` lines, in the order of [`Calibration`](crate::Calibration)'s fields.
const TAILS: [&str; 3] = ["MSV", "VITERBI", "FORWARD"];
