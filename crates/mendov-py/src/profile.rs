//! Profiles, which Python holds as their HMMER3 text, and the hits of a search in shards.

use mendov::files::profile::Search;
use mendov::io::Origin;
use mendov::profile::Profile;
use mendov::profile::search::Unranked;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::arrays::Vector;
use crate::errors::{invalid, located, spelt};
use crate::threads::launch;
use crate::values::{Object, argument, options};

/// Reads a path or a file's contents, and gives what a verb would.
#[pyfunction]
pub fn read_profiles(file: &Bound<'_, PyAny>) -> PyResult<Object> {
    let origin: Origin = argument("path", file)?;
    launch(file.py(), move || Profile::read_all(origin.open()?))?.map(Object::new).map_err(located)
}

#[pyfunction]
pub fn profile_texts(profiles: &Object) -> PyResult<Vec<String>> {
    Ok(profiles.take::<Vec<Profile>>()?.into_iter().map(|profile| profile.to_string()).collect())
}

/// A profile, as a dict.
#[derive(IntoPyObject)]
pub struct Described<'py> {
    name: String,
    alphabet: Option<&'static str>,
    consensus: String,
    emissions: Vector<'py>,
    transitions: Vector<'py>,
}

#[pyfunction]
pub fn describe_profile<'py>(py: Python<'py>, profiles: &Object) -> PyResult<Described<'py>> {
    let profile = profiles.take::<Vec<Profile>>()?.swap_remove(0);
    let emissions = (1..=profile.len()).flat_map(|node| profile.emissions(node).iter().copied());
    Ok(Described {
        alphabet: profile.alphabet().name(),
        consensus: profile.consensus(),
        emissions: PyArray1::from_iter(py, emissions),
        transitions: PyArray1::from_iter(py, profile.transitions().iter().flat_map(|node| node.to_array())),
        name: profile.name,
    })
}

/// Takes the options of `profile search`. Gives the unranked hits as bytes, and the warnings.
#[pyfunction]
pub fn search_shard(inputs: &Bound<'_, PyDict>) -> PyResult<(Vec<u8>, Vec<String>)> {
    let job: Search = options(inputs)?;
    let report = launch(inputs.py(), move || job.find())?.map_err(located)?;
    let hits = postcard::to_extend(&report.summary, Vec::new()).map_err(invalid)?;
    Ok((hits, report.warnings.iter().map(|warning| spelt(warning)).collect()))
}

/// The hits of all shards, for `profile search` to rank.
#[pyfunction]
pub fn join_shards(shards: Vec<PyBackedBytes>) -> PyResult<Object> {
    let mut all = Unranked::default();
    for hits in shards {
        all.append(
            postcard::from_bytes(&hits).map_err(|_| invalid("the workers run another version of mendov"))?,
        );
    }
    Ok(Object::new(all))
}
