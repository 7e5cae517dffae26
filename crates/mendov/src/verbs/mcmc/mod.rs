//! Monte Carlo chains.

pub mod diagnose;
pub mod ising;
mod samples;

pub use samples::BurnIn;

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/mcmc.md")]
struct Manual;
