//! Probability tools that the rest of mendov shares.

pub mod em;
mod extended;
pub mod information;
mod mixture;
pub mod random;
mod vector;

pub use extended::Extended;
pub use mixture::DirichletMixture;
pub use vector::{
    NoDistribution, bayes, is_near_one, is_probability, log_sum_exp, make_distribution, normalise,
};
