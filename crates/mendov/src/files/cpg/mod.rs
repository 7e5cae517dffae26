//! `mendov cpg`.

mod calls;
mod find;
mod genome;
mod picture;
mod score;
mod track;

pub use find::{Find, Method};
pub use score::score;
