//! Pipelines from files to files. Wherever a path is taken, `-` is the standard stream.

mod bins;
pub mod chain;
mod comparison;
pub mod cpg;
pub mod digest;
mod drawn;
pub mod evolution;
pub mod hmm;
pub mod mcmc;
mod model;
pub mod motif;
mod outputs;
pub mod pair;
pub mod pop;
pub mod profile;
mod source;
mod table;

pub use model::read_model;
pub use source::Source;
pub use table::Destination;

/// What a finished pipeline has to say beside its output.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// One line on what was done.
    pub summary: String,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

impl Report {
    fn new(summary: String) -> Self {
        Self { summary, warnings: Vec::new() }
    }
}

/// `1 record` or `2,048 records`.
fn counted(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
}
