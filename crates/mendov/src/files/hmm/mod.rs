//! `mendov hmm`.

mod checkpoint;
mod decode;
mod explain;
mod labels;
mod new;
mod posterior;
mod records;
mod sample;
mod score;
mod shard;
mod show;
mod train;

pub use decode::{Decode, Decoding};
pub use explain::explain;
pub use labels::{LabelFile, Labels, Unlabelled};
pub use new::write_new;
pub use posterior::{Posterior, Wanted};
pub use sample::Sample;
pub use score::{Known, Score};
pub use shard::{Shard, Shards};
pub use show::show;
pub use train::Train;
