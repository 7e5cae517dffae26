//! `mendov._native`, on which the Python package in `python/mendov` stands.
//!
//! Every verb of the command reaches Python by one route: `pipeline` runs it on `files` that live
//! in memory, and `table` turns its rows into arrays. The other modules serve what the command has
//! no verb for: arrays in and out, and Python functions as targets.

mod arrays;
mod categorical;
mod chain;
mod errors;
mod files;
mod likelihoods;
mod mcmc;
mod model;
mod motif;
mod pipeline;
mod profile;
mod shards;
mod table;
mod threads;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        arrays::Observations,
        categorical::Categorical,
        chain::Matrix,
        files::{File, save_text},
        likelihoods::Inference,
        mcmc::{anneal, gibbs, metropolis},
        model::{Model, read_sequences},
        motif::Motif,
        pipeline::{main, run},
        profile::{describe_profile, read_profiles},
        shards::Shard,
        threads::{get_threads, set_local_threads, set_threads},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
