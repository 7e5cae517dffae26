//! Markov chains.

pub mod absorb;
pub mod analyze;
pub mod fit;
pub mod passage;
pub mod sample;
pub mod score;
mod start;
pub mod stationary;
pub mod step;

use std::fmt;

use mendov_chain::Chain;
use mendov_io::Row;
pub use start::Start;

use super::Report;

/// The summary of a verb that solves a chain.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Solved {
    /// The chain's states.
    pub states: usize,
    /// If iteration was used, the most that its error can be, relative to the whole.
    pub error_bound: Option<f64>,
    /// As in "found the limit".
    #[row(skip)]
    action: String,
}

impl Solved {
    fn report(chain: &Chain, action: String, bounds: impl IntoIterator<Item = Option<f64>>) -> Report<Self> {
        let error_bound = bounds.into_iter().flatten().reduce(f64::max);
        Report::new(Self { states: chain.size(), error_bound, action })
    }
}

impl fmt::Display for Solved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.error_bound {
            Some(bound) => {
                write!(f, "{}, by iteration with an error below {bound:.0e} of the whole", self.action)
            }
            None => f.write_str(&self.action),
        }
    }
}
