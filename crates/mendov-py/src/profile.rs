//! Profiles.

use std::path::PathBuf;

use mendov::io::Input;
use mendov::profile::ProfileReader;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::Vector;
use crate::errors::located;
use crate::threads::launch;

/// The text of each profile in a file, once it is known to parse.
#[pyfunction]
pub fn read_profiles(py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
    let read = || {
        let (mut reader, mut texts) = (ProfileReader::new(Input::open(path)?), Vec::new());
        while let Some(text) = reader.next_text()? {
            texts.push(text.parse()?.to_string());
        }
        Ok(texts)
    };
    launch(py, read)?.map_err(located)
}

/// The name, alphabet, consensus, match emissions and transitions of a file's first profile.
#[pyfunction]
pub fn describe_profile(
    py: Python<'_>,
    path: PathBuf,
) -> PyResult<(String, Option<&'static str>, String, Vector<'_>, Vector<'_>)> {
    let read = || {
        let first = ProfileReader::new(Input::open(path)?).next_text()?;
        first.ok_or_else(|| mendov::Error::new("there is no profile"))?.parse()
    };
    let profile = launch(py, read)?.map_err(located)?;
    let emissions = (1..=profile.len()).flat_map(|node| profile.emissions(node).iter().copied());
    let transitions = profile.transitions().iter().flat_map(|node| node.to_array());
    let arrays = (PyArray1::from_iter(py, emissions), PyArray1::from_iter(py, transitions));
    Ok((profile.name.clone(), profile.alphabet().name(), profile.consensus(), arrays.0, arrays.1))
}
