//! Errors as ordinary Python exceptions.

use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub fn invalid(message: impl Display) -> PyErr {
    PyValueError::new_err(message.to_string())
}

/// An option's name in Python, where a reserved word gets an underscore. None if it can be no name.
fn keyword(word: &str) -> Option<String> {
    let is_name = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    is_name.then(|| if matches!(word, "from" | "global") { format!("{word}_") } else { word.into() })
}

/// A message with its options as keyword arguments.
pub fn spelt(message: &str) -> String {
    mendov::io::spell_options(message, keyword)
}

/// The same for a docstring, in which they are marked as code.
pub fn spelt_as_code(help: &str) -> String {
    mendov::io::spell_options(help, |word| Some(format!("``{}``", keyword(word)?)))
}

/// Failed I/O becomes the matching `OSError`, an exception is itself again, and anything else is a
/// `ValueError`.
pub fn located(error: mendov::Error) -> PyErr {
    let message = spelt(&error.to_string());
    match (error.cause::<PyErr>(), error.io_kind()) {
        (Some(exception), _) => Python::attach(|py| exception.clone_ref(py)),
        (None, Some(kind)) => std::io::Error::new(kind, message).into(),
        (None, None) => invalid(message),
    }
}

/// Carries the first exception of a Python callback past Rust code that has no room for it.
#[derive(Default)]
pub struct Caught(Mutex<Option<PyErr>>);

impl Caught {
    /// None if `call` fails, or an earlier one did.
    pub fn attempt<T>(&self, call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        let slot = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if slot().is_some() {
            return None;
        }
        // A function written in C would never look for Ctrl-C itself.
        let outcome = Python::try_attach(|py| py.check_signals().and_then(|()| call(py)))?;
        outcome.map_err(|error| *slot() = Some(error)).ok()
    }

    pub fn raise(&self) -> PyResult<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}
