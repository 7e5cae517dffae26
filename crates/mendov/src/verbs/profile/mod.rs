//! Profile HMMs.

pub mod align;
pub mod build;
pub mod logo;
pub mod search;
pub mod train;

use mendov_io::Origin;
use mendov_profile::Effective;

use super::{Records, Source};
use crate::options::{Argument, Kind, Options, Value};

/// What a new profile is called, and how sharp it is.
#[derive(Clone, Debug, Options)]
pub struct ProfileOptions {
    /// The profile's name; by default the alignment's own, or the file's
    #[option(short = 'n')]
    pub name: Option<String>,
    /// How many sequences the counts stand for: entropy (as many as suit searching), all, or a number
    #[option(default = "entropy", value = "N")]
    pub effective: Effective,
}

impl Argument for Effective {
    fn kind() -> Kind {
        Kind::Other("effective")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Text(text) if text.eq_ignore_ascii_case("entropy") => Ok(Self::ByEntropy),
            Value::Text(text) if text.eq_ignore_ascii_case("all") => Ok(Self::All),
            _ => match f64::parse(value) {
                Ok(number @ 1e-6..=1e9) => Ok(Self::Fixed(number)),
                _ => Err("give entropy, all, or a number from 1e-6 to 1e9".into()),
            },
        }
    }
}

/// The name of a profile that is made from this part of a source: a file's without its extensions.
fn named_after(source: &Source, file: Option<&Origin>) -> String {
    let name = match (file, &source.sequences) {
        (Some(Origin::File(path)), _) => path.file_name().unwrap_or_default().to_string_lossy(),
        (Some(Origin::Contents(name, _)), _) => name.into(),
        (_, Records::Supplied(values)) => (&values.name).into(),
        _ => "".into(),
    };
    let plain =
        [".gz", ".bgz", ".zst", ".xz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let stem = plain.rsplit_once('.').map_or(plain, |(stem, _)| stem).trim();
    if ["", "-"].contains(&stem) { "profile" } else { stem }.into()
}
