//! The dynamic programs, on vectors.
//!
//! `recurrence.rs` holds one row of Forward, which is also Viterbi in another semiring, and one row of
//! Backward. The other files drive those rows, or score diagonals without gaps.

pub mod accuracy;
pub mod backward;
pub mod filter;
pub mod forward;
pub mod lanes;
mod recurrence;
pub mod stripes;
pub mod tape;
pub mod walk;
