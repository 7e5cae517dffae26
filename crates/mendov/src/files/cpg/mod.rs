//! `mendov cpg`.

mod calls;
mod find;
mod genome;
mod picture;
mod score;
mod track;
mod undepleted;

pub use find::{Find, Method};
pub use score::score;
