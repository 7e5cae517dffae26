//! Transition matrices.

use std::path::PathBuf;
use std::sync::Arc;

use mendov::chain::{self, Sparse};
use mendov::files::Given;
use mendov::files::chain::save_matrix;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::Vector;
use crate::errors::{invalid, located};
use crate::threads::{compute, launch};
use crate::values::{Object, argument};

type Names = [Vec<String>; 2];

#[pyclass(frozen, module = "mendov._native")]
pub struct Matrix(pub Arc<chain::Matrix>);

impl From<chain::Matrix> for Matrix {
    fn from(matrix: chain::Matrix) -> Self {
        Self(matrix.into())
    }
}

#[pymethods]
impl Matrix {
    /// Reads a path or a file's contents.
    #[new]
    fn read(file: &Bound<'_, PyAny>) -> PyResult<Self> {
        let given: Given<chain::Matrix> = argument("chain", file)?;
        launch(file.py(), move || given.read())?.map(Self).map_err(located)
    }

    /// Takes what a verb made.
    #[staticmethod]
    fn of(result: &Object) -> PyResult<Self> {
        result.take::<chain::Matrix>().map(Self::from)
    }

    /// For a verb to take.
    #[pyo3(name = "_given")]
    fn given(&self) -> Object {
        Object::new(self.0.clone())
    }

    #[staticmethod]
    fn dense(py: Python<'_>, name: &str, values: PyReadonlyArray2<'_, f64>, names: Names) -> PyResult<Self> {
        let (width, values) = (values.shape()[1], values.as_slice()?);
        let build = || {
            let mut sparse = Sparse::new(width);
            sparse.reserve(values.iter().filter(|&&value| value != 0.0).count());
            values.chunks(width.max(1)).for_each(|row| sparse.push_row(row.iter().copied().enumerate()));
            chain::Matrix::new(name, sparse, names)
        };
        compute(py, 16 * values.len(), build)?.map(Self::from).map_err(located)
    }

    /// From compressed rows, as SciPy has them.
    #[staticmethod]
    fn sparse(
        name: &str,
        width: usize,
        starts: PyReadonlyArray1<'_, i64>,
        columns: PyReadonlyArray1<'_, i64>,
        values: PyReadonlyArray1<'_, f64>,
        names: Names,
    ) -> PyResult<Self> {
        let (columns, values, mut sparse) = (columns.as_slice()?, values.as_slice()?, Sparse::new(width));
        for bounds in starts.as_slice()?.windows(2) {
            let range = bounds[0] as usize..bounds[1] as usize;
            let row = columns.get(range.clone()).zip(values.get(range));
            let (columns, values) =
                row.ok_or_else(|| invalid(format_args!("{name} is no valid sparse matrix")))?;
            sparse.push_row(columns.iter().map(|&column| column as usize).zip(values.iter().copied()));
        }
        chain::Matrix::new(name, sparse, names).map(Self::from).map_err(located)
    }

    fn names(&self) -> Names {
        self.0.names()
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.values().height(), self.0.values().width())
    }

    /// The arguments of [`Matrix::sparse`]: starts, columns and values.
    fn rows<'py>(&self, py: Python<'py>) -> (Vector<'py, i64>, Vector<'py, i64>, Vector<'py>) {
        let (matrix, mut starts) = (self.0.values(), vec![0]);
        (0..matrix.height()).for_each(|row| starts.push(starts[row] + matrix.row(row).len() as i64));
        let (columns, values) = matrix.entries().map(|(_, column, value)| (column as i64, value)).unzip();
        (PyArray1::from_vec(py, starts), PyArray1::from_vec(py, columns), PyArray1::from_vec(py, values))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        compute(py, usize::MAX, || save_matrix(&self.0, &path))?.map_err(located)
    }
}
