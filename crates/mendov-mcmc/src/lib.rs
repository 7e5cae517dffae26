//! Markov chain Monte Carlo: samplers for any state type, annealing, and convergence diagnostics.
//!
//! A [`Sampler`] holds one state and moves it. [`Metropolis`], [`Gibbs`] and [`ising::Lattice`] are
//! samplers, and [`Chains`] runs several of any kind side by side.
//!
//! ```
//! use mendov_mcmc::{Chains, Metropolis, proposal::RandomWalk};
//!
//! let normal = |x: &f64| -0.5 * (x - 3.0).powi(2);
//! let run = Chains::default().run(|_, _| Metropolis::new(normal, RandomWalk(2.4), 0.0), |&x| [x])?;
//! let x = run.draws.summaries()[0];
//! assert!((x.mean - 3.0).abs() < 4.0 * x.mcse_mean);
//! # Ok::<(), mendov_mcmc::Error>(())
//! ```

mod anneal;
mod chains;
pub mod diagnostics;
mod error;
mod field;
pub mod format;
mod gibbs;
pub mod ising;
mod metropolis;
pub mod proposal;

pub use anneal::{Annealing, Cooling, Minimum};
pub use chains::{Chains, Enough, Run, Sampler};
pub use diagnostics::{Draws, Summary};
pub use error::{Error, Result};
pub use field::Field;
pub use gibbs::{Gibbs, Visiting};
pub use mendov_prob::random::Stream;
pub use metropolis::Metropolis;
pub use rand::Rng;
