//! The jobs of the command, on values.
//!
//! Each verb is a module with its `Options`, the types of its rows, a `Summary`, and a function `run`.
//! That takes inputs as values or as a [`Source`] of records, and gives rows to [`Sink`]s. A sink that
//! is left at its default is not wanted, and its work is skipped.
//!
//! ```
//! use mendov::io::Sink;
//! use mendov::verbs::{Source, cpg};
//!
//! let mut scores = Sink::collect();
//! let report = cpg::score::run(&Source::letters("CGCG"), &mut scores)?;
//! assert_eq!((report.summary.records, scores.into_rows()[0].length), (1, 4));
//! # Ok::<(), mendov::Error>(())
//! ```
//!
//! [`Sink`]: mendov_io::Sink

mod alignments;
mod bins;
mod canvas;
pub mod chain;
pub mod chromatin;
mod comparison;
pub mod cpg;
pub mod digest;
mod drawn;
pub mod evolution;
pub mod hmm;
pub mod mcmc;
pub mod motif;
mod numbers;
pub mod pair;
pub mod pop;
pub mod profile;
mod real;
mod source;

use std::fmt;

pub use canvas::{Canvas, Svg};
pub use comparison::{Likelihood, Named, Prior};
pub use drawn::SequenceSink;
use mendov_io::Row;
use mendov_seq::Sequences;
pub use numbers::{TrackOptions, Uncovered};
pub use real::Real;
pub use source::{Records, Source, TableOptions};

/// What a finished verb has to say beside its rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report<S> {
    /// What was done. It shows as one line.
    pub summary: S,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

impl<S> Report<S> {
    fn new(summary: S) -> Self {
        Self { summary, warnings: Vec::new() }
    }
}

/// The summary of a verb that goes through sequences.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Processed {
    /// The records.
    pub records: usize,
    /// Their letters, or their rows of numbers.
    pub letters: usize,
    /// As in "decoded".
    #[row(skip)]
    action: &'static str,
    /// What to call one of the `letters`.
    #[row(skip)]
    unit: &'static str,
}

impl Processed {
    fn new(action: &'static str) -> Self {
        Self { records: 0, letters: 0, action, unit: "letter" }
    }

    fn add(&mut self, batch: &Sequences) {
        self.records += batch.len();
        self.letters += batch.total_length();
    }
}

impl fmt::Display for Processed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} in {}",
            self.action,
            counted(self.letters, self.unit),
            counted(self.records, "record")
        )
    }
}

/// `1 record` or `2,048 records`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
}
