//! Finding the domains of many profiles in many sequences, with the scores of HMMER 3.
//!
//! ```text
//! every pair → ungapped → composition → Viterbi → Forward → envelopes → scores and alignments
//! P at most      0.02         0.02        0.001     1e-5
//! ```

mod cascade;
mod composition;
mod domains;
mod ensemble;
mod query;
mod report;
mod run;

pub use domains::{Domain, Hit, Regions};
pub use query::Query;
pub use report::{Found, Ranking, Reported, Target, Threshold, Unranked};
pub use run::{Results, Search};
