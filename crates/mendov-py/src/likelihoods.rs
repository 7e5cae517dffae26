//! The engine on a caller's own emission log-likelihoods.

use mendov::hmm::{self, Engine, Functions, Graph, Likelihoods};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{self, Vector, cost, empty};
use crate::errors::invalid;
use crate::threads::compute;

#[pyclass(frozen, module = "mendov._native")]
pub struct Inference {
    graph: Graph,
    data: Likelihoods<'static>,
    positions: usize,
}

fn blame(error: hmm::Error) -> PyErr {
    invalid(format_args!("log_likelihoods: {error}"))
}

impl Inference {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Engine<'_>) -> Result<T, hmm::Error> + Send,
    ) -> PyResult<T> {
        let cost = cost(self.positions, self.graph.states() + 8);
        compute(py, cost, || work(&Engine::new(&self.graph, &self.data)?))?.map_err(blame)
    }
}

#[pymethods]
impl Inference {
    #[new]
    fn new(
        py: Python<'_>,
        start: PyReadonlyArray1<'_, f64>,
        transitions: PyReadonlyArray2<'_, f64>,
        logs: PyReadonlyArray2<'_, f64>,
        lengths: Option<PyReadonlyArray1<'_, i64>>,
    ) -> PyResult<Self> {
        let graph = Graph::stochastic(start.as_slice()?, transitions.as_slice()?).map_err(invalid)?;
        let (logs, states) = (logs.as_slice()?, graph.states());
        let positions = logs.len() / states;
        let lengths = arrays::lengths("log_likelihoods", lengths, positions)?;
        let data = compute(py, 64 * logs.len(), || Likelihoods::new(states, logs.to_vec(), &lengths))?
            .map_err(blame)?;
        Ok(Self { graph, data, positions })
    }

    fn log_likelihoods<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py>> {
        Ok(PyArray1::from_vec(py, self.run(py, |engine| Ok(engine.log_likelihoods()))?))
    }

    fn viterbi<'py>(&self, py: Python<'py>) -> PyResult<(Vector<'py, u16>, f64)> {
        let array = empty(py, self.positions)?;
        let mut guard = array.try_readwrite()?;
        let paths = guard.as_slice_mut()?;
        Ok((array, self.run(py, |engine| engine.viterbi_into(paths))?.iter().sum()))
    }

    fn posterior<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py>> {
        let array = empty(py, self.positions * self.graph.states())?;
        let mut guard = array.try_readwrite()?;
        let posterior = guard.as_slice_mut()?;
        self.run(py, |engine| engine.posterior_into(&Functions::states(self.graph.states()), posterior))
            .map(|()| array)
    }

    /// The log-likelihood, and the expected starts, transitions and ends.
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<(f64, [Vector<'py>; 3])> {
        let counts = self.run(py, |engine| engine.expected_counts())?;
        let parts = [counts.start, self.graph.as_matrix(&counts.edges), counts.end];
        Ok((counts.log_likelihood, parts.map(|values| PyArray1::from_vec(py, values))))
    }
}
