//! `mendov cpg`.

mod counts;
mod find;
mod score;

pub use counts::CountFiles;
pub use find::Find;
pub use score::Score;

use super::jobs;

jobs! {
    "find" => Find,
    "score" => Score,
}
