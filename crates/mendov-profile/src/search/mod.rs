//! Finding the domains of many profiles in many sequences, with the scores of HMMER 3.
//!
//! ```text
//! every pair → ungapped → composition → Viterbi → Forward → envelopes → scores and alignments
//! P at most      0.02         0.02        0.001     1e-5
//! ```
//!
//! In a genome the first filter marks windows on either strand, and the rest of the steps run on those.

mod cascade;
mod composition;
mod domains;
mod ensemble;
mod iterate;
mod members;
mod queries;
mod query;
mod report;
mod run;
mod steps;
mod windows;

pub use cascade::Filters;
pub use domains::{Domain, Hit, Regions};
pub(crate) use iterate::Growth;
pub use iterate::Round;
pub use members::Members;
pub use query::Query;
pub use report::{Found, Ranking, Reported, Target, Threshold, Unranked};
pub use run::{Results, Search};
pub use steps::{Emitted, Step};
pub use windows::Windows;
