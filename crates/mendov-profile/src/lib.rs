//! Profile hidden Markov models: build one from an alignment, learn one from unaligned sequences,
//! align sequences to it, and search with many.

mod anchors;
mod band;
mod build;
mod calibrate;
mod counts;
mod decode;
pub mod format;
mod kernel;
mod learn;
mod multiple;
mod path;
mod prior;
mod profile;
mod scorer;
pub mod search;
mod single;
#[cfg(test)]
mod tests;
mod weights;

pub use build::{Builder, Columns, Effective};
pub use decode::{Method, Workspace};
pub use format::{ProfileReader, ProfileText};
pub use learn::{Learned, Learner};
pub use multiple::MultipleAlignment;
pub use path::{Path, Slot};
pub use profile::{Calibration, Marks, Profile, Tail, Transitions};
pub use scorer::{Mode, Scorer};
pub use single::Mutations;
