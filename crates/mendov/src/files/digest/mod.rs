//! `mendov digest`.

mod cut;
mod map;

pub use cut::{Cut, write_enzymes};
pub use map::Mapping;

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/digest.md")]
struct Manual;
