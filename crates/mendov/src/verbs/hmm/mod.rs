//! Hidden Markov models over letters.

pub mod decode;
pub mod evaluate;
pub mod explain;
mod labels;
pub mod new;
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
pub use shard::{Shard, Shards};
