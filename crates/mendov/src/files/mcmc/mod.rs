//! `mendov mcmc`.

mod diagnose;
mod ising;
mod logs;
mod samples;

pub use diagnose::Diagnose;
pub use ising::IsingRun;
pub use mendov_mcmc::format::Selection;
pub use samples::{BurnIn, Samples};

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/mcmc.md")]
struct Manual;
