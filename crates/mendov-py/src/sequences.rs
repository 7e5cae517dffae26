//! Sequences from Python's values, and as arrays.

use std::collections::HashMap;
use std::sync::Arc;

use mendov::Source;
use mendov::seq::{Alphabet, Codes, Layouts, Observations, Sequences, Supplied};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};

use crate::arrays;
use crate::errors::located;
use crate::threads::launch;
use crate::values::{Object, argument, lend, options};

/// Each item is letters, an array of integers, or a list of names in which None is a missing value.
#[pyfunction]
pub fn supplied(
    name: String,
    items: &Bound<'_, PyList>,
    ids: Option<Vec<String>>,
    may_be_symbols: bool,
) -> PyResult<Object> {
    let sequences = items.iter().map(|item| observations(&name, &item)).collect::<PyResult<_>>()?;
    // mendov hands its own codes out in these types.
    let are_codes = items
        .iter()
        .all(|item| item.is_instance_of::<PyArray1<u8>>() || item.is_instance_of::<PyArray1<u32>>());
    Ok(Object::new(Arc::new(Supplied { name, sequences, ids, may_be_symbols, are_codes })))
}

fn observations(name: &str, item: &Bound<'_, PyAny>) -> PyResult<Observations> {
    if item.is_instance_of::<PyString>() || item.is_instance_of::<PyBytes>() {
        return lend(item).map(Observations::Letters);
    }
    if let Ok(items) = item.cast::<PyList>() {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        let mut place = |name: PyBackedStr| {
            *known.entry(name).or_insert_with_key(|name| {
                names.push(name.to_string());
                names.len() as u32 - 1
            })
        };
        let places =
            items.iter().map(|item| Ok(item.extract::<Option<PyBackedStr>>()?.map_or(u32::MAX, &mut place)));
        let places = places.collect::<PyResult<_>>()?;
        return Ok(Observations::Names(names, places));
    }
    if let Ok(Codes::Narrow(small)) = arrays::codes(name, item, 256) {
        return Ok(Observations::SmallIntegers(small));
    }
    let wide: PyReadonlyArray1<'_, i64> = item.call_method1("astype", ("int64",))?.extract()?;
    Ok(Observations::Integers(wide.as_array().to_vec()))
}

/// Every record, in one batch for each file.
pub fn read(py: Python<'_>, source: Source, alphabet: Alphabet) -> PyResult<Vec<Sequences>> {
    let work = move || {
        let (mut reader, mut batches) = (source.open(&alphabet, Layouts::Any)?, Vec::new());
        let mut batch = Sequences::new(&alphabet);
        while reader.read_batch(&mut batch, usize::MAX)? {
            batches.push(std::mem::replace(&mut batch, Sequences::new(&alphabet)));
        }
        Ok(batches)
    };
    launch(py, work)?.map_err(located)
}

/// The records of one file.
#[derive(IntoPyObject)]
pub struct Read<'py> {
    ids: Vec<String>,
    lengths: Vec<usize>,
    /// End to end.
    codes: Bound<'py, PyAny>,
}

#[pyfunction]
pub fn read_sequences<'py>(
    source: &Bound<'py, PyDict>,
    alphabet: &Bound<'py, PyAny>,
) -> PyResult<Vec<Read<'py>>> {
    let py = source.py();
    let convert = |batch: Sequences| {
        let (ids, lengths) =
            (0..batch.len()).map(|index| (batch.id(index).to_owned(), batch.get(index).len())).unzip();
        let codes = match batch.into_codes() {
            Codes::Narrow(codes) => PyArray1::from_vec(py, codes).into_any(),
            Codes::Wide(codes) => PyArray1::from_vec(py, codes).into_any(),
        };
        Read { ids, lengths, codes }
    };
    Ok(read(py, options(source)?, argument("alphabet", alphabet)?)?.into_iter().map(convert).collect())
}

/// An alphabet's symbols, and the same as numbers if they all are.
#[pyfunction]
pub fn spellings(alphabet: &Bound<'_, PyAny>) -> PyResult<(Vec<String>, Option<Vec<i64>>)> {
    let alphabet: Alphabet = argument("alphabet", alphabet)?;
    Ok((alphabet.symbols().to_vec(), alphabet.numbers()))
}
