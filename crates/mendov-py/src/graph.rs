//! The engine on any [`Emissions`].

use mendov::hmm::{self, Engine, Functions};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Vector, empty};
use crate::emissions::Emissions;
use crate::errors::invalid;

#[pyclass(frozen, module = "mendov._native")]
pub struct Graph(hmm::Graph);

impl Graph {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        data: &Emissions,
        work: impl FnOnce(&Engine<'_>) -> Result<T, hmm::Error> + Send,
    ) -> PyResult<T> {
        data.run(py, |data| work(&Engine::new(&self.0, data)?))
    }

    fn best_paths<'py, T: Element + From<u16>>(
        &self,
        py: Python<'py>,
        data: &Emissions,
    ) -> PyResult<(f64, Vector<'py, T>)> {
        let array = empty(py, data.positions())?;
        let mut guard = array.try_readwrite()?;
        let paths = guard.as_slice_mut()?;
        Ok((self.run(py, data, |engine| engine.viterbi_into(paths))?.iter().sum(), array))
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(start: PyReadonlyArray1<'_, f64>, transitions: PyReadonlyArray2<'_, f64>) -> PyResult<Self> {
        hmm::Graph::stochastic(start.as_slice()?, transitions.as_slice()?).map(Self).map_err(invalid)
    }

    /// For a variational fit, whose rows sum to less than one.
    #[staticmethod]
    fn subnormalised(
        start: PyReadonlyArray1<'_, f64>,
        transitions: PyReadonlyArray2<'_, f64>,
    ) -> PyResult<Self> {
        hmm::Graph::dense(start.as_slice()?, transitions.as_slice()?).map(Self).map_err(invalid)
    }

    fn score(&self, py: Python<'_>, data: &Emissions) -> PyResult<f64> {
        self.run(py, data, |engine| Ok(engine.log_likelihoods().iter().sum()))
    }

    fn log_likelihoods<'py>(&self, py: Python<'py>, data: &Emissions) -> PyResult<Vector<'py>> {
        Ok(PyArray1::from_vec(py, self.run(py, data, |engine| Ok(engine.log_likelihoods()))?))
    }

    fn viterbi<'py>(&self, py: Python<'py>, data: &Emissions) -> PyResult<(f64, Vector<'py, i64>)> {
        self.best_paths(py, data)
    }

    fn narrow_viterbi<'py>(&self, py: Python<'py>, data: &Emissions) -> PyResult<(f64, Vector<'py, u16>)> {
        self.best_paths(py, data)
    }

    fn posterior<'py>(&self, py: Python<'py>, data: &Emissions) -> PyResult<Vector<'py>> {
        let states = self.0.states();
        let array = empty(py, data.positions() * states)?;
        let mut guard = array.try_readwrite()?;
        let posterior = guard.as_slice_mut()?;
        self.run(py, data, |engine| engine.posterior_into(&Functions::states(states), posterior))
            .map(|()| array)
    }

    /// The log-likelihood; the expected starts, transitions and ends; and the families' statistics.
    fn counts<'py>(&self, py: Python<'py>, data: &Emissions) -> PyResult<(f64, [Vector<'py>; 4])> {
        let counts = self.run(py, data, |engine| engine.expected_counts())?;
        let parts = [counts.start, self.0.as_matrix(&counts.edges), counts.end, counts.statistics];
        Ok((counts.log_likelihood, parts.map(|values| PyArray1::from_vec(py, values))))
    }
}
