//! Columns as NumPy arrays.

use mendov::io::Column;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

/// A column's name and array, and the row and items of each cell that was a list.
pub type Converted<'py> = (String, Bound<'py, PyAny>, Vec<(usize, Bound<'py, PyTuple>)>);

/// Numbers change owner without a copy.
pub fn convert(py: Python<'_>, name: String, column: Column) -> PyResult<Converted<'_>> {
    Ok(match column {
        Column::Integers(values) => (name, PyArray1::from_vec(py, values).into_any(), Vec::new()),
        Column::Reals { values, lists } => {
            let lists = lists.into_iter().map(|(row, items)| Ok((row, PyTuple::new(py, items)?)));
            (name, PyArray1::from_vec(py, values).into_any(), lists.collect::<PyResult<_>>()?)
        }
        Column::Texts(texts) => {
            let string = |bytes| {
                PyString::from_bytes(py, bytes)
                    .unwrap_or_else(|_| PyString::new(py, &String::from_utf8_lossy(bytes)))
            };
            let stored: Vec<_> = texts.stored().map(string).collect();
            let cells = texts.places.into_iter().map(|place| stored[place].clone().into_any().unbind());
            (name, PyArray1::from_vec(py, cells.collect()).into_any(), Vec::new())
        }
    })
}
