//! Finding and scoring CpG islands. `docs/cpg.md` describes the method and its accuracy.
//!
//! ```
//! use mendov_cpg::{Finder, Sample};
//! use mendov_seq::PackedDna;
//!
//! # let codes = vec![0, 1, 3, 2, 3].repeat(400);
//! let genome = PackedDna::from_codes(&codes);
//! let mut sample = Sample::default();
//! sample.add(&genome);
//! let finder = Finder::from_classes(&sample.fit()?)?;
//! for island in &finder.find(&[&genome])?[0] {
//!     println!("{:?} {}", island.range, island.confidence());
//! }
//! # Ok::<(), mendov_hmm::Error>(())
//! ```

mod blocks;
mod calls;
mod classes;
mod composition;
mod confidence;
mod features;
mod finder;
mod fit;
mod island;
pub mod measured;
mod rules;
mod spans;
mod steps;
mod surroundings;
mod tandem;

pub use calls::join_pieces;
pub use classes::{Class, Classes};
pub use composition::{Composition, Dinucleotides};
pub use confidence::Calibration;
pub use features::Features;
pub use finder::{Finder, Found};
pub use fit::Sample;
pub use island::{GAP, Island, between_gaps};
pub use rules::Rule;
