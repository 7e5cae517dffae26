//! Columns as NumPy arrays, and back.

use mendov::io::{Column, Integer, Pen, Rows};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyString, PyTuple};

use crate::errors::invalid;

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

/// A column that Python gives.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Reals(PyReadonlyArray1<'py, f64>),
    Texts(Vec<PyBackedStr>),
}

/// TSV with no header. The columns have `height` cells each.
pub fn text(name: &str, columns: &[Cells<'_>], height: usize) -> PyResult<Rows> {
    enum Slice<'a> {
        Integers(&'a [i64]),
        Reals(&'a [f64]),
        Texts(&'a [PyBackedStr]),
    }
    let mut slices = Vec::new();
    for cells in columns {
        slices.push(match cells {
            Cells::Integers(values) => Slice::Integers(values.as_slice()?),
            Cells::Reals(values) => Slice::Reals(values.as_slice()?),
            Cells::Texts(texts) if texts.iter().any(|text| text.contains(['\t', '\n', '\r'])) => {
                return Err(invalid(format_args!("{name} has a tab or a line break within a cell")));
            }
            Cells::Texts(texts) => Slice::Texts(texts),
        });
    }
    let mut rows = Rows::default();
    for row in 0..height {
        for (index, slice) in (1..).zip(&slices) {
            let end = if index == slices.len() { '\n' } else { '\t' };
            match slice {
                Slice::Integers(values) if (0..1 << 50).contains(&values[row]) => {
                    rows.append(Pen::WIDEST_NUMBER, |pen| {
                        pen.integer(Integer::new(values[row] as u64));
                        pen.byte(end as u8);
                    })
                }
                Slice::Integers(values) => write!(rows, "{}{end}", values[row]),
                Slice::Reals(values) if values[row].is_nan() => write!(rows, "NA{end}"),
                Slice::Reals(values) => write!(rows, "{}{end}", mendov::io::Number(values[row])),
                Slice::Texts(texts) => write!(rows, "{}{end}", texts[row]),
            }
        }
    }
    Ok(rows)
}
