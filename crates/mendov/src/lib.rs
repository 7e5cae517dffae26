//! Probabilistic sequence analysis and statistical genetics.
//!
//! There are three layers. Each subject, such as [`hmm`], has algorithms on values in memory. `verbs` has
//! the jobs of the command, on streams of records and with typed rows. `files` runs each verb from file
//! to file. Every error converts to [`Error`], and work runs on rayon's current thread pool.
//!
//! ```
//! let genome = mendov::Source::file("../../examples/chr20_slice.fa.gz");
//! let islands = mendov::verbs::cpg::islands(&genome)?;
//! assert_eq!(islands[0].chrom, "chr20_slice");
//! # Ok::<(), mendov::Error>(())
//! ```
//!
//! ```
//! use mendov::hmm::Model;
//! use mendov::seq::Sequences;
//!
//! let model = Model::preset("promoter")?;
//! let records = Sequences::parse(">a\nATTACCGCCCGCCTAA", model.alphabet())?;
//! let path = &model.viterbi(records.iter())?[0];
//! let names: String = path.states.iter().map(|&state| &*model.states()[state as usize].name).collect();
//! assert_eq!(names, "BBBBPPPPPPPPPBBB");
//! # Ok::<(), mendov::Error>(())
//! ```
//!
//! # Cargo features
//!
//! With `default-features = false` there are only [`hmm`], [`seq`], [`prob`] and [`io`]. Every other subject
//! is a feature of its name, `xz` reads such files, `bigwig` writes them, and `verbs` is all of it.

#[cfg(feature = "verbs")]
pub mod files;
#[cfg(feature = "verbs")]
pub mod options;
#[cfg(feature = "verbs")]
pub mod verbs;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/hmm.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/chains.md")]
struct ChainManual;

#[cfg(feature = "chain")]
pub use mendov_chain as chain;
#[cfg(feature = "chromatin")]
pub use mendov_chromatin as chromatin;
#[cfg(feature = "cpg")]
pub use mendov_cpg as cpg;
#[cfg(feature = "digest")]
pub use mendov_digest as digest;
pub use mendov_hmm as hmm;
pub use mendov_io as io;
pub use mendov_io::{Error, Result};
#[cfg(feature = "mcmc")]
pub use mendov_mcmc as mcmc;
#[cfg(feature = "motif")]
pub use mendov_motif as motif;
#[cfg(feature = "pair")]
pub use mendov_pair as pair;
#[cfg(feature = "plot")]
pub use mendov_plot as plot;
#[cfg(feature = "popgen")]
pub use mendov_popgen as popgen;
pub use mendov_prob as prob;
#[cfg(feature = "profile")]
pub use mendov_profile as profile;
pub use mendov_runtime::{Interrupt, Isa};
pub use mendov_seq as seq;
#[cfg(feature = "verbs")]
pub use verbs::Source;
