//! Each verb from file to file. This is the one place where paths are checked, opened and committed.
//!
//! A job is a verb's options together with its inputs and outputs. Its fields are the command's flags and
//! Python's keywords. An input may also be [`Given`] as a value, and an output may stay in memory.
//! Wherever a path is taken, `-` is the standard stream. No file appears unless the whole job succeeds.
//!
//! ```no_run
//! use mendov::files::{Source, cpg::Find};
//!
//! let report = Find::new(Source::file("genome.fa.gz"), "islands.bed").run()?;
//! println!("{}", report.summary);
//! # Ok::<(), mendov::Error>(())
//! ```

pub mod chain;
mod checkpoint;
pub mod chromatin;
pub mod cpg;
mod destination;
pub mod digest;
mod evaluate;
pub mod evolution;
mod figure;
mod given;
pub mod hmm;
mod job;
mod labels;
pub mod mcmc;
pub mod motif;
pub mod pair;
pub mod pop;
pub mod profile;
mod regions;

pub use destination::Destination;
pub use figure::FigureOptions;
pub use given::{Given, Keyed, Stored};
pub use hmm::read_model;
use job::{Job, Outputs, jobs};
pub use job::{Outcome, Verb};

pub use crate::verbs::{Report, Source};

/// The verbs of one subject.
pub struct Area {
    /// Its name in the command and in Python.
    pub name: &'static str,
    /// One line on it.
    pub about: &'static str,
    modules: &'static [&'static [Verb]],
}

impl Area {
    /// Its verbs, in the order of the help.
    pub fn verbs(&self) -> impl Iterator<Item = &'static Verb> + use<> {
        self.modules.iter().copied().flatten()
    }
}

/// Every area.
pub const AREAS: &[Area] = &[
    Area {
        name: "cpg",
        about: "Find, annotate and draw CpG islands and unmethylated regions",
        modules: &[cpg::VERBS],
    },
    Area {
        name: "hmm",
        about: "Write, train and run hidden Markov models, over letters or numbers",
        modules: &[hmm::VERBS],
    },
    Area {
        name: "chromatin",
        about: "Learn chromatin states from histone marks, as ChromHMM does",
        modules: &[chromatin::VERBS],
    },
    Area {
        name: "profile",
        about: "Align sequence families, and search for them with profile HMMs",
        modules: &[profile::VERBS],
    },
    Area { name: "chain", about: "Fit, run and analyse Markov chains", modules: &[chain::VERBS] },
    Area {
        name: "pop",
        about: "Test genotypes, find runs of homozygosity, and model selection and drift",
        modules: &[pop::VERBS, evolution::VERBS],
    },
    Area {
        name: "mcmc",
        about: "Check Monte Carlo chains, and sample the Ising model",
        modules: &[mcmc::VERBS],
    },
    Area {
        name: "digest",
        about: "Cut DNA with restriction enzymes, and map double digests",
        modules: &[digest::VERBS],
    },
    Area {
        name: "motif",
        about: "Discover motifs in DNA and protein, and look for known ones",
        modules: &[motif::VERBS],
    },
    Area {
        name: "pair",
        about: "Score and align pairs of sequences, and make substitution matrices",
        modules: &[pair::VERBS],
    },
];

/// The verb of these names.
pub fn verb(area: &str, name: &str) -> Option<&'static Verb> {
    AREAS.iter().find(|known| known.name == area)?.verbs().find(|verb| verb.name() == name)
}
