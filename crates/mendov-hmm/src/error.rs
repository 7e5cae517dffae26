//! What can go wrong with a model or its data.

use std::fmt::Display;

/// A model, or data, that the request cannot be met for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The model gives a sequence probability zero.
    #[error(
        "sequence {sequence} is impossible under the model from position {position} on (both counted from 0)"
    )]
    Impossible {
        /// The sequence's index.
        sequence: usize,
        /// The first position that no path reaches, or the length if no path can end.
        position: usize,
    },
    /// A number that cannot be used where it stands.
    #[error("sequence {sequence}, position {position}, column {column} (all counted from 0): {problem}")]
    Value {
        /// The sequence's index.
        sequence: usize,
        /// Its row.
        position: usize,
        /// Among all tracks' columns.
        column: usize,
        /// What was found, and what to do.
        problem: String,
    },
    /// A mistake in a model file.
    #[error("line {line}: {message}")]
    File {
        /// Counted from 1.
        line: u64,
        /// What was found, and what to do.
        message: String,
    },
    /// Arguments that do not fit together.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::Invalid(message.to_string())
    }
}

impl From<Error> for mendov_io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::File { line, message } => Self::new(message).at_line(line),
            other => Self::wrap(other),
        }
    }
}
