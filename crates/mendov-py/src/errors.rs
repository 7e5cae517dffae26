//! Errors as ordinary Python exceptions.

use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub fn invalid(message: impl Display) -> PyErr {
    PyValueError::new_err(message.to_string())
}

/// Failed I/O becomes the matching `OSError`, and anything else a `ValueError`.
pub fn located(error: mendov::Error) -> PyErr {
    error
        .io_kind()
        .map_or_else(|| invalid(&error), |kind| std::io::Error::new(kind, error.to_string()).into())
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
