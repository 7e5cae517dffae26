//! What a job kept in memory, as Python's values.

use std::any::Any;

use mendov::io::{Column, Row, Table};
use mendov::options::Value;
use mendov::seq::Record;
use mendov::seq::track::{Interval, Kept};
use mendov::verbs::Svg;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::arrays::empty;
use crate::values::Object;

/// The kind of a result, and the result. Types that have a class stay an [`Object`].
pub fn convert(py: Python<'_>, result: Box<dyn Any + Send>) -> PyResult<(&'static str, Py<PyAny>)> {
    Ok(if result.is::<Table>() {
        let table = *result.downcast::<Table>().expect("it was just checked");
        let columns = table.into_iter().map(|(name, cells)| Ok((name, array(py, cells)?)));
        ("table", columns.collect::<PyResult<Vec<_>>>()?.into_py_any(py)?)
    } else if let Some(track) = result.downcast_ref::<Kept>() {
        ("table", track_columns(py, track)?.into_py_any(py)?)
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

fn track_columns<'py>(py: Python<'py>, track: &Kept) -> PyResult<Vec<(&'static str, Bound<'py, PyAny>)>> {
    let counts = || track.records.iter().map(|&(_, count)| count);
    let rows = counts().sum();
    let (starts, ends, values) = (empty::<i64>(py, rows)?, empty::<i64>(py, rows)?, empty::<f64>(py, rows)?);
    {
        let (mut starts, mut ends, mut values) = (starts.readwrite(), ends.readwrite(), values.readwrite());
        let (starts, ends, values) = (starts.as_slice_mut()?, ends.as_slice_mut()?, values.as_slice_mut()?);
        let mut row = 0;
        track.for_each_run(|start, end, value| {
            (starts[row], ends[row], values[row]) = (start as i64, end as i64, value);
            row += 1;
        });
    }
    let ids = track.records.iter().map(|(id, _)| PyString::new(py, id).into_any().unbind());
    let repeats = PyArray1::from_iter(py, counts().map(|count| count as isize));
    let chroms = PyArray1::from_iter(py, ids).call_method1("repeat", (repeats,))?;
    let names = Interval::columns().into_iter().map(|(name, _)| name);
    Ok(names.zip([chroms, starts.into_any(), ends.into_any(), values.into_any()]).collect())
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
