//! Python's arguments as the values of options.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use mendov::io::table::Frame;
use mendov::io::{Bytes, Cell, Column, Origin};
use mendov::options::{Argument, Options, Value};
use mendov::seq::signal::Signals;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::errors::{invalid, located};

/// A value of mendov's own on its way to or from a verb. It can be taken once.
#[pyclass(frozen, module = "mendov._native")]
pub struct Object(Mutex<Option<Box<dyn Any + Send>>>);

impl From<Box<dyn Any + Send>> for Object {
    fn from(value: Box<dyn Any + Send>) -> Self {
        Self(Mutex::new(Some(value)))
    }
}

impl Object {
    pub fn new(value: impl Any + Send) -> Self {
        Self(Mutex::new(Some(Box::new(value))))
    }

    fn take_any(&self) -> PyResult<Box<dyn Any + Send>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
            .ok_or_else(|| invalid("this value was used already"))
    }

    pub fn take<T: Any>(&self) -> PyResult<T> {
        self.take_any()?.downcast().map(|value| *value).map_err(|_| invalid("this value is of another kind"))
    }
}

/// `object` is made of Python's own types and of [`Object`]s.
fn value(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if object.is_instance_of::<PyBool>() {
        Value::Switch(object.extract()?)
    } else if object.is_instance_of::<PyInt>() {
        object.extract().map(Value::Integer).or_else(|_| object.extract().map(Value::Real))?
    } else if object.is_instance_of::<PyFloat>() {
        Value::Real(object.extract()?)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        Value::List(object.try_iter()?.map(|item| value(&item?)).collect::<PyResult<_>>()?)
    } else if let Ok(items) = object.cast::<PyDict>() {
        Value::Named(values(items)?)
    } else if let Ok(object) = object.cast::<Object>() {
        Value::Object(object.get().take_any()?)
    } else {
        Value::Path(object.extract()?)
    })
}

pub fn values(items: &Bound<'_, PyDict>) -> PyResult<Vec<(String, Value)>> {
    items.iter().map(|(name, item)| Ok((name.extract()?, value(&item)?))).collect()
}

/// One argument as the type of an option.
pub fn argument<T: Argument>(name: &str, object: &Bound<'_, PyAny>) -> PyResult<T> {
    T::parse(value(object)?).map_err(|problem| invalid(format_args!("{name}: {problem}")))
}

/// Keyword arguments as a struct of options.
pub fn options<T: Options>(items: &Bound<'_, PyDict>) -> PyResult<T> {
    T::with(values(items)?).and_then(|options| options.check().map(|()| options)).map_err(located)
}

/// Lends a `str` or `bytes` without a copy.
pub fn lend(text: &Bound<'_, PyAny>) -> PyResult<Bytes> {
    Ok(if text.is_instance_of::<PyString>() {
        Bytes::new(text.extract::<PyBackedStr>()?)
    } else {
        Bytes::new(text.extract::<PyBackedBytes>()?)
    })
}

/// What a file would hold. Messages call it `name`.
#[pyfunction]
pub fn contents(name: String, text: &Bound<'_, PyAny>) -> PyResult<Object> {
    Ok(Object::new(Origin::Contents(name, lend(text)?)))
}

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Reals(PyReadonlyArray1<'py, f64>),
    Texts(Vec<PyBackedStr>),
}

/// Columns of one length.
#[pyfunction]
pub fn table(name: String, columns: Vec<(String, Cells<'_>)>, has_header: bool) -> PyResult<Object> {
    let column = |cells: Cells<'_>| match cells {
        Cells::Integers(values) => Column::Integers(values.as_array().to_vec()),
        Cells::Reals(values) => Column::Reals(values.as_array().to_vec()),
        Cells::Texts(texts) => {
            let mut column = Column::Texts(Default::default());
            texts.iter().for_each(|text| column.push(Cell::Text(text)));
            column
        }
    };
    let table: Vec<_> = columns.into_iter().map(|(heading, cells)| (heading, column(cells))).collect();
    Ok(Object::new(Origin::table(name, &table, if has_header { Frame::Headed } else { Frame::Bare })))
}

/// The rows of sequences end to end, with each one's id and length.
#[pyfunction]
pub fn numbers(
    name: &str,
    rows: PyReadonlyArray2<'_, f64>,
    records: Vec<(String, usize)>,
) -> PyResult<Object> {
    let values = rows.as_array().iter().copied().collect();
    let signals = Signals::new(name, rows.shape()[1], values, records).map_err(located)?;
    Ok(Object::new(Arc::new(signals)))
}
