//! `mendov mcmc`.

mod columns;
mod diagnose;
mod ising;
mod log;
mod samples;
mod warm_up;

pub use diagnose::Diagnose;
pub use ising::IsingRun;
pub use log::NamedDraws;
pub use samples::{BurnIn, Samples, Selection};

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/mcmc.md")]
struct Manual;
