//! `mendov cpg`.

mod annotate;
mod counts;
mod find;
mod plot;
mod score;

pub use annotate::Annotate;
pub use counts::CountFiles;
pub use find::Find;
pub use plot::{Plot, TrackFiles};
pub use score::Score;

use super::jobs;

jobs! {
    "find" => Find,
    "annotate" => Annotate, "plot" => Plot, "score" => Score,
}
