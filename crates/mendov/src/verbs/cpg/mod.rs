//! CpG islands.

pub mod annotate;
mod context;
pub mod find;
mod flanks;
mod genome;
mod picture;
pub mod plot;
pub mod score;
mod spellings;
mod track;
mod undepleted;
pub mod unmethylated;

pub use context::Context;
use mendov_io::{Result, Sink};
pub use undepleted::Undepleted;

use super::Source;

/// The islands of a genome, by [`find::run`] with its defaults.
pub fn islands(genome: &Source) -> Result<Vec<find::Call>> {
    let mut sinks = find::Sinks { islands: Sink::collect(), ..find::Sinks::default() };
    find::run(genome, None, &find::Options::default(), &mut sinks)?;
    Ok(sinks.islands.into_rows())
}
