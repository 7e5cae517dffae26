//! Chromatin models from files, and epigenomes that other processes hold.

use std::ops::Range;
use std::path::PathBuf;

use mendov::chromatin::{States, Values, Workers};
use mendov::files::chromatin::read_model;
use mendov::verbs::chromatin::{Data, Share};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::errors::located;
use crate::model::Model;
use crate::threads::{compute, launch};
use crate::values::{Object, argument, options};

/// Reads either kind of model file.
#[pyfunction]
pub fn read_chromatin_model(py: Python<'_>, file: &Bound<'_, PyAny>) -> PyResult<Object> {
    let file = argument("file", file)?;
    launch(py, move || read_model(&file))?.map(Object::new).map_err(located)
}

/// Whether a model of chromatin is over counts, and not over calls.
#[pyfunction]
pub fn takes_counts(model: &Model) -> PyResult<bool> {
    Ok(States::of(&model.0).map_err(located)?.values == Values::Counts)
}

/// A [`Share`] as a dict of the options that select it.
#[derive(IntoPyObject)]
pub struct CellType {
    data: Vec<PathBuf>,
    cells: [String; 1],
    marks: Vec<String>,
}

/// Divides the data by cell type.
#[pyfunction]
pub fn cell_types(py: Python<'_>, inputs: &Bound<'_, PyDict>) -> PyResult<Vec<CellType>> {
    let data: Data = options(inputs)?;
    let shares = launch(py, move || data.shares())?.map_err(located)?;
    Ok(shares
        .into_iter()
        .map(|Share { cell, data, marks }| CellType { data, cells: [cell], marks })
        .collect())
}

#[pyclass(frozen, module = "mendov._native")]
pub struct Epigenomes(mendov::chromatin::Epigenomes);

#[pymethods]
impl Epigenomes {
    /// Takes the options of `chromatin learn` that say what to read.
    #[new]
    fn read(py: Python<'_>, inputs: &Bound<'_, PyDict>) -> PyResult<Self> {
        let data: Data = options(inputs)?;
        launch(py, move || data.read(data.read_sizes()?.as_ref()))?.map(Self).map_err(located)
    }

    fn answer(&self, py: Python<'_>, question: &[u8]) -> PyResult<Vec<u8>> {
        compute(py, usize::MAX, || self.0.answer(question))?.map_err(located)
    }

    fn nbytes(&self) -> usize {
        self.0.bytes()
    }
}

struct Cluster {
    cells: usize,
    gather: Py<PyAny>,
}

impl Workers for Cluster {
    fn cells(&self) -> usize {
        self.cells
    }

    fn ask(&self, cells: Range<usize>, question: &[u8]) -> mendov::Result<Vec<Vec<u8>>> {
        let answers = Python::try_attach(|py| {
            self.gather.call1(py, (cells.start, cells.end, PyBytes::new(py, question)))?.extract(py)
        });
        answers.ok_or_else(|| mendov::Error::new("Python is exiting"))?.map_err(mendov::Error::wrap)
    }
}

/// `gather(first, end, question)` returns what [`Epigenomes::answer`] gave for each of those cell types.
#[pyfunction]
pub fn epigenome_workers(cells: usize, gather: Py<PyAny>) -> Object {
    Object::new(Box::new(Cluster { cells, gather }) as Box<dyn Workers>)
}
