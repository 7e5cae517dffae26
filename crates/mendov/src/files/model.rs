//! Model files, and the engine's errors in terms of files and records.

use std::path::Path;

use mendov_hmm::Model;
use mendov_io::{Error, Format, Input, Result};

/// About forty bytes for each of the most numbers that a model may have.
const MOST_MODEL_BYTES: u64 = 1 << 31;

/// Reads a model file.
pub fn read_model(path: impl AsRef<Path>) -> Result<Model> {
    let mut input = Input::open(path)?;
    let name = input.name().to_owned();
    input.check_format(&[Format::Model], "a model file, such as `mendov hmm new` writes")?;
    Model::parse(&input.read_text(MOST_MODEL_BYTES)?).map_err(|error| plain(error).in_file(name))
}

/// An error that needs no record to explain it.
pub(super) fn plain(error: mendov_hmm::Error) -> Error {
    match error {
        mendov_hmm::Error::File { line, message } => Error::new(message).at_line(line),
        other => Error::new(other),
    }
}

/// A failure inside one of the engine's streams: its own, or that of the consumer.
pub(super) enum Failure {
    Engine(mendov_hmm::Error),
    Other(Error),
}

impl From<mendov_hmm::Error> for Failure {
    fn from(error: mendov_hmm::Error) -> Self {
        Self::Engine(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Failure {
    /// `record` gives a sequence's id and the range of the record that it covers.
    pub fn locate<'a>(
        self,
        file: &str,
        record: impl Fn(usize) -> (&'a str, std::ops::Range<usize>),
    ) -> Error {
        match self {
            Self::Engine(mendov_hmm::Error::Impossible { sequence, position }) => {
                let (id, range) = record(sequence);
                let message = if position < range.len() {
                    format!(
                        "impossible under the model at position {}: no path reaches it; allow the letter or the transition",
                        range.start + position + 1
                    )
                } else {
                    format!(
                        "impossible under the model: no path can end after position {}; give more states an end",
                        range.end
                    )
                };
                Error::new(message).in_file(file).in_record(id)
            }
            Self::Engine(error) => plain(error),
            Self::Other(error) => error,
        }
    }
}
