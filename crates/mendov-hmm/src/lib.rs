//! Hidden Markov models at the scale of genomes.
//!
//! A [`Model`] has named states over an alphabet or over tracks of numbers, reads and writes the model file, and can be
//! trained. Its methods cover the common questions. Underneath, an [`Engine`] runs a [`Graph`] of
//! transitions on any [`Emissions`], and can stream its results in bounded memory.

mod categorical;
mod counts;
mod duration;
mod emissions;
mod engine;
mod error;
mod family;
mod graph;
mod lanes;
mod likelihood;
mod model;
mod numbers;
mod paths;
mod patterns;
mod posterior;
mod sample;
mod spacing;
pub mod textbook;
mod train;
mod viterbi;

pub use categorical::{Categorical, CategoricalCounts};
pub use counts::Counts;
pub use emissions::{
    Blocks, Densities, Emissions, Labelled, Labelling, Letters, Likelihoods, Measurements, PackedLetters,
    Patterned, Table,
};
pub use engine::Engine;
pub use error::Error;
pub use family::{Family, Track};
pub use graph::Graph;
pub use lanes::Lanes;
pub use model::{Model, Part, Shape, State, cpg_chains};
pub use numbers::Numbers;
pub use paths::{GroupPath, Run};
pub use patterns::Patterns;
pub use posterior::{Functions, TileValues};
pub use sample::{Sampled, Sampler};
pub use spacing::Spacing;
pub use train::{Batch, Checkpoint, Corpus, Method, ParameterCounts, Pass, Trained, Training};
pub use viterbi::Path;
