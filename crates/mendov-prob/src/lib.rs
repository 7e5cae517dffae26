//! Probability tools that the rest of mendov shares.

pub mod em;
mod extended;
pub mod information;
mod mixture;
pub mod random;
mod vector;

pub use extended::Extended;
pub use mixture::DirichletMixture;
pub use vector::{bayes, log_sum_exp, normalise};
