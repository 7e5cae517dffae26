//! Markov chains, sparse and accurate at once.
//!
//! Every linear system is solved by elimination without subtraction, so even the smallest
//! probability keeps its digits and none is negative.
//!
//! ```
//! use mendov_chain::Chain;
//!
//! let chain = Chain::dense(&[0.9, 0.1, 0.5, 0.5])?;
//! let stationary = chain.stationary(&chain.classes(), 0)?;
//! assert!((stationary.values[0].to_f64() - 5.0 / 6.0).abs() < 1e-15);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod absorb;
mod analysis;
mod chain;
mod classes;
mod count;
mod file;
mod predictor;
pub mod solve;
mod sparse;
mod spectrum;
mod stationary;
mod step;

pub use absorb::{Absorption, Arrival};
pub use analysis::{Analysis, Equilibrium};
pub use chain::Chain;
pub use classes::{Class, Classes};
pub use count::{Counts, OrderScore, wilson_interval};
pub use file::Matrix;
pub use predictor::Predictor;
pub use solve::Solution;
pub use sparse::Sparse;
pub use spectrum::{Eigenvalue, Second, eigenvalues, solve_dense};
