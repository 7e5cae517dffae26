//! `mendov cpg`.

mod annotate;
mod counts;
mod find;
mod plot;
mod score;
mod unmethylated;

pub use annotate::Annotate;
pub use counts::CountFiles;
pub use find::Find;
pub use plot::{Plot, TrackFiles};
pub use score::Score;
pub use unmethylated::Unmethylated;

use super::jobs;

jobs! {
    "find" => Find,
    "unmethylated" => Unmethylated,
    "annotate" => Annotate, "plot" => Plot, "score" => Score,
}
