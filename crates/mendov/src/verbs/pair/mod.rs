//! Pairs of sequences.

pub mod align;
pub mod matrix;
pub mod score;
mod scoring;
mod sets;

pub use scoring::{Background, Scores, Settings};
