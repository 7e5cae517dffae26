//! Profile hidden Markov models: build one from an alignment, learn one from unaligned sequences,
//! align sequences to it, and search with many.

mod build;
mod calibrate;
mod counts;
mod decode;
mod file;
mod kernel;
mod path;
mod prior;
mod profile;
mod scorer;
pub mod search;
pub mod train;
mod weights;

pub use build::{Builder, Columns, Effective};
pub use calibrate::calibrate;
pub use decode::{Method, Workspace};
pub use file::{ProfileReader, ProfileText};
pub use path::{Path, Slot};
pub use profile::{Calibration, Marks, Profile, Tail, Transitions};
pub use scorer::{Mode, Scorer};
