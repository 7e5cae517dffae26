//! Profile HMMs from files to files.

mod align;
mod build;
mod display;
mod hmmer;
mod rows;
mod search;

use std::path::Path;

pub use align::{Align, Model, Train};
pub use build::Build;
pub use rows::Format;
pub use search::Search;

/// A name for a profile made from this file: the file's, without its folder and extensions.
fn named_after(path: Option<&Path>) -> String {
    let name = path.and_then(Path::file_name).map(|name| name.to_string_lossy()).unwrap_or_default();
    let plain =
        [".gz", ".bgz", ".zst", ".xz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let stem = plain.rsplit_once('.').map_or(plain, |(stem, _)| stem).trim();
    if ["", "-"].contains(&stem) { "profile" } else { stem }.into()
}
