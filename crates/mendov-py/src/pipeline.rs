//! The command: as a program, and verb by verb.

use std::ffi::OsString;

use pyo3::prelude::*;

use crate::errors::located;
use crate::threads::launch;

/// The whole `mendov` program; returns its exit code.
#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mendov_cli::main(arguments))
}

/// One verb; returns its summary and its warnings.
#[pyfunction]
pub fn run(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<(String, Vec<String>)> {
    let report = launch(py, || mendov_cli::run(arguments))?.map_err(located)?;
    Ok((report.summary, report.warnings))
}
