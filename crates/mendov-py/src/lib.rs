//! `mendov._native`, on which the Python package in `python/mendov` stands.
//!
//! Every verb reaches Python by one route: `values` turns its arguments into options, `verbs` runs its
//! job, and `results` turns what that kept into arrays. The other modules hold the types that Python
//! has classes for, and what the command has no verb for.

mod arrays;
mod categorical;
mod chain;
mod chromatin;
mod emissions;
mod errors;
mod graph;
mod mcmc;
mod model;
mod motif;
mod profile;
mod results;
mod sequences;
mod shards;
mod threads;
mod values;
mod verbs;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        arrays::{Observations, checked_lengths},
        categorical::Categorical,
        chain::Matrix,
        chromatin::{Epigenomes, cell_types, epigenome_workers, read_chromatin_model, takes_counts},
        emissions::Emissions,
        graph::Graph,
        mcmc::{anneal, draws, gibbs, metropolis},
        model::Model,
        motif::Motif,
        profile::{describe_profile, join_shards, profile_texts, read_profiles, search_shard},
        sequences::{read_sequences, spellings, supplied},
        shards::{Shard, shards},
        threads::{get_threads, set_local_threads, set_threads},
        values::{Object, contents, numbers, table},
        verbs::{describe, main, run, save_picture, save_text},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
