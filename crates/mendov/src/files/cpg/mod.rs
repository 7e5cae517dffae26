//! `mendov cpg`.

mod calls;
mod find;
mod picture;
mod score;

pub use find::{Find, Method};
pub use score::score;
