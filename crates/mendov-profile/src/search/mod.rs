//! Finding the domains of many profiles in many sequences, with the scores of HMMER 3.
//!
//! ```text
//! every pair → ungapped → composition → Viterbi → Forward → envelopes → scores and alignments
//! P at most      0.02         0.02        0.001     1e-5
//! ```
//!
//! In a genome the first filter marks windows on either strand, and the rest of the steps run on those.

mod best;
mod cascade;
mod composition;
mod domains;
mod ensemble;
mod found;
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
pub use found::{Found, Target};
pub(crate) use iterate::Growth;
pub use iterate::Round;
pub use members::Members;
pub use query::Query;
pub(crate) use report::Place;
pub use report::{Ranking, Reported, Status, Threshold, Unranked};
pub use run::{Results, Search};
pub use steps::{Emitted, Step};
pub use windows::Windows;
