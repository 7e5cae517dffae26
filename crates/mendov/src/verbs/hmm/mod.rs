//! Hidden Markov models over letters or numbers.

mod bands;
pub mod decode;
pub mod evaluate;
pub mod explain;
pub mod fit;
mod labels;
mod measured;
pub mod new;
mod observed;
pub mod posterior;
mod records;
pub mod sample;
pub mod score;
mod shard;
pub mod show;
mod sketch;
pub mod train;

pub use labels::{Labels, Unlabelled};
pub(super) use records::locate;
pub use records::with_emissions;
pub use shard::{Shard, Shards};
