//! Why a sampler stops.

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in a target, a proposal, the settings or the draws.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The target or energy returned NaN, or an infinitely good value.
    #[error("the target returned {value} at step {step}; give a state outside its range probability zero")]
    Target {
        /// The log-density, or minus the energy.
        value: f64,
        /// 0 for the starting state.
        step: u64,
    },
    /// A proposal's density gave NaN.
    #[error("the proposal's density gave NaN at step {0}")]
    Proposal(u64),
    /// The starting state has probability zero.
    #[error("the starting state has probability zero; start from a possible one")]
    ImpossibleStart,
    /// A draw is NaN or infinite. The numbers count from 0, and the message from 1.
    #[error("quantity {} is {value} in draw {} of chain {}", quantity + 1, draw + 1, chain + 1)]
    #[expect(missing_docs, reason = "the message names the fields")]
    Draw { value: f64, quantity: usize, draw: usize, chain: usize },
    /// A setting or a size is out of range.
    #[error("{0}")]
    Setting(String),
}

impl From<Error> for mendov_io::Error {
    fn from(error: Error) -> Self {
        if let Error::Setting(problem) = error { Self::usage(problem) } else { Self::wrap(error) }
    }
}

pub(crate) fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting(otherwise.to_string())) }
}
