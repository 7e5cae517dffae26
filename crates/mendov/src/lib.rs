//! Probabilistic sequence analysis and statistical genetics.
//!
//! Each subject is a module that works on values in memory. [`files`] holds the pipelines from
//! file to file that the `mendov` command runs. Work runs on rayon's current thread pool.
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
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod files;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/hmm.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/chains.md")]
struct ChainManual;

pub use mendov_chain as chain;
pub use mendov_cpg as cpg;
pub use mendov_digest as digest;
pub use mendov_hmm as hmm;
pub use mendov_io as io;
pub use mendov_io::{Error, Result};
pub use mendov_mcmc as mcmc;
pub use mendov_motif as motif;
pub use mendov_pair as pair;
pub use mendov_plot as plot;
pub use mendov_popgen as popgen;
pub use mendov_prob as prob;
pub use mendov_profile as profile;
pub use mendov_runtime::{Interrupt, Isa};
pub use mendov_seq as seq;
