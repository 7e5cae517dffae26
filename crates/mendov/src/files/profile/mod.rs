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
use mendov_io::{Error, Result};
use mendov_seq::{Alphabet, LetterCounts};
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

/// Refuses DNA or RNA that was read as protein, whose letters it shares. The first letters decide.
fn refuse_dna<'a>(alphabet: &Alphabet, sequences: impl Iterator<Item = &'a [u8]>, file: &str) -> Result<()> {
    let letter =
        |&code: &u8| alphabet.symbols().get(usize::from(code)).map_or(b'N', |symbol| symbol.as_bytes()[0]);
    let letters = sequences.flatten().map(letter).filter(|&letter| letter != b'N').take(5000);
    if alphabet.is_dna() || !LetterCounts::of(letters).is_surely_dna() {
        return Ok(());
    }
    let message =
        "these sequences are DNA, but the profile is of protein; translate them first, or use a DNA profile";
    Err(Error::new(message).in_file(file))
}
