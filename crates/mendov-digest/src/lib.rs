//! Restriction digests: where enzymes cut, and which orders of fragments explain a double digest.
//!
//! ```
//! use mendov_digest::{DoubleDigest, Solver};
//!
//! let (a, b) = ([1.0, 3.0, 3.0, 12.0], [1.0, 2.0, 3.0, 3.0, 4.0, 6.0]);
//! let both = [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0, 6.0];
//! let digest = DoubleDigest::new([&a, &b, &both], 0.0, mendov_digest::Shape::Linear)?;
//! assert_eq!(Solver::all().solve(&digest)?.maps.len(), 104);
//! # Ok::<(), mendov_digest::Error>(())
//! ```

mod anneal;
mod cut;
mod enzyme;
mod layout;
mod near;
mod problem;
mod search;
mod solve;

pub use anneal::{Moves, Schedule};
pub use cut::{Digest, Fragment, Site};
pub use enzyme::Enzyme;
pub use mendov_seq::Strand;
pub use problem::DoubleDigest;
pub use solve::{Ending, Map, Method, Solution, Solver};

/// The form of a DNA molecule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// With two ends.
    #[default]
    Linear,
    /// Closed, as a plasmid is.
    Circular,
}

/// What is wrong with an enzyme or a digest, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<Error> for mendov_io::Error {
    fn from(error: Error) -> Self {
        Self::wrap(error)
    }
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
