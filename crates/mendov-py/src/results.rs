//! What a job kept in memory, as Python's values.

use std::any::Any;

use mendov::io::{Column, Table};
use mendov::options::Value;
use mendov::seq::Record;
use mendov::verbs::Svg;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::values::Object;

/// The kind of a result, and the result. Types that have a class stay an [`Object`].
pub fn convert(py: Python<'_>, result: Box<dyn Any + Send>) -> PyResult<(&'static str, Py<PyAny>)> {
    Ok(if result.is::<Table>() {
        let table = *result.downcast::<Table>().expect("it was just checked");
        let columns = table.into_iter().map(|(name, cells)| Ok((name, array(py, cells)?)));
        ("table", columns.collect::<PyResult<Vec<_>>>()?.into_py_any(py)?)
    } else if let Some(records) = result.downcast_ref::<Vec<Record>>() {
        let record =
            |record: &Record| Ok((PyString::new(py, &record.id), PyString::from_bytes(py, &record.letters)?));
        ("records", records.iter().map(record).collect::<PyResult<Vec<_>>>()?.into_py_any(py)?)
    } else if let Some(Svg(svg)) = result.downcast_ref() {
        ("picture", svg.into_py_any(py)?)
    } else if let Some(text) = result.downcast_ref::<String>() {
        ("text", text.into_py_any(py)?)
    } else {
        ("object", Object::from(result).into_py_any(py)?)
    })
}

/// Numbers change owner without a copy.
fn array(py: Python<'_>, column: Column) -> PyResult<Bound<'_, PyAny>> {
    Ok(match column {
        Column::Integers(values) => PyArray1::from_vec(py, values).into_any(),
        Column::Reals(values) => PyArray1::from_vec(py, values).into_any(),
        Column::Lists(lists) => {
            let tuples = lists.into_iter().map(|items| PyTuple::new(py, items)?.into_py_any(py));
            PyArray1::from_vec(py, tuples.collect::<PyResult<_>>()?).into_any()
        }
        Column::Texts(texts) => {
            let stored = texts.stored.iter().map(|text| PyString::new(py, text).into_any().unbind());
            PyArray1::from_iter(py, stored).get_item(PyArray1::from_vec(py, texts.places))?
        }
    })
}

/// A field of a summary.
pub fn figure(py: Python<'_>, value: Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::Switch(is_on) => is_on.into_py_any(py),
        Value::Integer(number) => number.into_py_any(py),
        Value::Real(number) => number.into_py_any(py),
        Value::List(items) => {
            items.into_iter().map(|item| figure(py, item)).collect::<PyResult<Vec<_>>>()?.into_py_any(py)
        }
        other => other.text().ok().into_py_any(py),
    }
}
