//! Alphabets, encoded sequences, and the files that hold sequences, regions and tracks.

mod alignment;
mod alphabet;
pub mod bed;
mod packed;
mod read;
mod record;
mod region;
mod sequences;
mod spool;
pub mod track;

pub use alignment::{Alignment, AlignmentReader};
pub use alphabet::{Alphabet, dna};
pub use packed::PackedDna;
pub use read::{Layouts, SequenceReader};
pub use record::{LetterCounts, Record, is_gap};
pub use region::Region;
pub use sequences::{Codes, Sequences, Symbols};
pub use spool::Spool;
