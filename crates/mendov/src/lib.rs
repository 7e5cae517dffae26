//! Probabilistic sequence analysis and statistical genetics.
//!
//! Whatever the `mendov` command does, this library does too. This finds the CpG islands of a genome:
//!
//! ```
//! let genome = mendov::Source::file("../../examples/chr20_slice.fa.gz");
//! let islands = mendov::verbs::cpg::islands(&genome)?;
//! assert_eq!(islands[0].chrom, "chr20_slice");
//! # Ok::<(), mendov::Error>(())
//! ```
//!
//! # Where to start
//!
//! | You want | Use |
//! |---|---|
//! | To run a command from file to file | `files`, which has a struct for each verb and a field for each flag |
//! | A command's results as typed rows | `verbs`, which has a module for each verb |
//! | An algorithm, on values in memory | The module of its subject, such as [`hmm`] |
//!
//! The list of modules below has all the subjects. Every error converts to [`Error`].
//! Work runs on rayon's current thread pool, and its results do not depend on the number of threads.
//!
//! # A hidden Markov model
//!
//! [`hmm::Model`] answers the common questions. Here it decodes a sequence, and is then trained on it:
//!
//! ```
//! use mendov::hmm::{Batch, Model, Training};
//! use mendov::seq::Sequences;
//!
//! let model = Model::preset("promoter")?;
//! let records = Sequences::parse(">a\nATTACCGCCCGCCTAA", model.alphabet())?;
//! let path = &model.viterbi(records.iter())?[0];
//! let names: String = path.states.iter().map(|&state| &*model.states()[state as usize].name).collect();
//! assert_eq!(names, "BBBBPPPPPPPPPBBB");
//!
//! let trained = model.train(&mut Batch::new(records.iter()), &Training::default())?;
//! assert!(trained.log_likelihood > model.log_likelihoods(records.iter())?[0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`hmm::Engine`] lies beneath it. It streams results in bounded memory, and takes emissions of your own too:
//!
//! ```
//! use mendov::hmm::{Engine, Functions, Graph, Likelihoods, Model};
//! use mendov::seq::Sequences;
//!
//! // The three most probable paths.
//! let model = Model::preset("promoter")?;
//! let records = Sequences::parse(">a\nATTACCGCCCGCCTAA", model.alphabet())?;
//! let letters = model.letters(records.iter())?;
//! let best = Engine::new(model.best_routes(), &letters)?.best_paths(0, 3, model.state_labels())?;
//! assert_eq!(best[0].runs[1].range, 4..13);
//!
//! // Two states, and one sequence of two positions with a row of log-likelihoods each.
//! let graph = Graph::dense(&[0.5, 0.5], &[0.9, 0.1, 0.1, 0.9])?;
//! let data = Likelihoods::new(2, vec![-0.1, -9.0, -8.0, -0.2], &[2])?;
//! let posterior = Engine::new(&graph, &data)?.posterior(&Functions::states(2))?;
//! assert!(posterior[0][0] > 0.99);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Cargo features
//!
//! Everything is on by default. For a quicker build, set `default-features = false`, which leaves [`hmm`],
//! [`seq`], [`prob`] and [`io`], and add what you need:
//!
//! | Feature | Adds |
//! |---|---|
//! | `chain`, `chromatin`, `cpg`, `digest`, `mcmc`, `motif`, `pair`, `plot`, `popgen`, `profile` | The module of that name |
//! | `xz` | Reading xz files |
//! | `bigwig` | Writing bigWig and bigBed |
//! | `verbs` | All of these, and the modules `files`, `verbs` and `options` |

#[cfg(feature = "verbs")]
pub mod files;
#[cfg(feature = "verbs")]
pub mod options;
#[cfg(feature = "verbs")]
pub mod verbs;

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
