//! Alphabets, encoded sequences, and the files that hold sequences, regions and tracks.

mod alignment;
mod alphabet;
pub mod bed;
pub mod gff;
mod packed;
mod pages;
mod read;
mod record;
mod region;
mod sequences;
pub mod signal;
mod sizes;
mod spool;
mod strand;
pub mod track;

pub use alignment::{Alignment, AlignmentReader};
pub use alphabet::{Alphabet, dna};
pub use packed::PackedDna;
pub use read::{Layouts, Observations, SequenceReader, Supplied};
pub use record::{LetterCounts, Record, id_as_word, is_gap};
pub use region::Region;
pub use sequences::{Codes, Sequences, Symbols};
pub use sizes::Sizes;
pub use spool::Spool;
pub use strand::{Strand, Strands};
