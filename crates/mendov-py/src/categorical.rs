//! What `mendov.hmm.CategoricalHMM` runs on.

use mendov::hmm;
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::arrays::{Observations, Vector, cost, empty};
use crate::errors::invalid;
use crate::threads::compute;

type Reals<'py> = PyReadonlyArrayDyn<'py, f64>;

#[pyclass(frozen, module = "mendov._native")]
pub struct Categorical(hmm::Categorical);

impl Categorical {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        data: &Observations,
        work: impl FnOnce(&[mendov::seq::Symbols<'_>]) -> Result<T, hmm::Error> + Send,
    ) -> PyResult<T> {
        compute(py, cost(data.total(), self.0.states()), || work(&data.sequences()))?
            .map_err(|error| invalid(format_args!("X: {error}")))
    }
}

#[pymethods]
impl Categorical {
    #[new]
    fn new(start: Reals<'_>, transitions: Reals<'_>, emissions: Reals<'_>) -> PyResult<Self> {
        hmm::Categorical::new(start.as_slice()?, transitions.as_slice()?, emissions.as_slice()?)
            .map(Self)
            .map_err(invalid)
    }

    /// Whether these are still its parameters.
    fn has(&self, start: Reals<'_>, transitions: Reals<'_>, emissions: Reals<'_>) -> PyResult<bool> {
        let same = |(given, own): (&[f64], &[f64])| {
            given.len() == own.len() && given.iter().zip(own).fold(true, |same, (a, b)| same & (a == b))
        };
        Ok([start.as_slice()?, transitions.as_slice()?, emissions.as_slice()?]
            .into_iter()
            .zip(self.0.parameters())
            .all(same))
    }

    fn parameters<'py>(&self, py: Python<'py>) -> [Vector<'py>; 3] {
        self.0.parameters().map(|values| PyArray1::from_slice(py, values))
    }

    fn score(&self, py: Python<'_>, data: &Observations) -> PyResult<f64> {
        self.run(py, data, |sequences| self.0.log_likelihood(sequences))
    }

    fn viterbi<'py>(&self, py: Python<'py>, data: &Observations) -> PyResult<(f64, Vector<'py, i64>)> {
        let array = empty(py, data.total())?;
        let mut guard = array.try_readwrite()?;
        let paths = guard.as_slice_mut()?;
        Ok((self.run(py, data, |sequences| self.0.viterbi_into(sequences, paths))?, array))
    }

    fn posterior<'py>(&self, py: Python<'py>, data: &Observations) -> PyResult<Vector<'py>> {
        let array = empty(py, data.total() * self.0.states())?;
        let mut guard = array.try_readwrite()?;
        let posterior = guard.as_slice_mut()?;
        self.run(py, data, |sequences| self.0.posterior_into(sequences, posterior)).map(|()| array)
    }

    /// One iteration of Baum-Welch: the log-likelihood before it, the states with no transition out,
    /// and the model after it.
    fn step(
        &self,
        py: Python<'_>,
        data: &Observations,
        priors: [Option<Reals<'_>>; 3],
    ) -> PyResult<(f64, Vec<usize>, Self)> {
        let [start, transitions, emissions] =
            priors.each_ref().map(|prior| prior.as_ref().map(Reals::as_slice).transpose());
        let priors = [start?, transitions?, emissions?];
        self.run(py, data, |sequences| {
            let usage = self.0.expected_counts(sequences)?;
            let rows = usage.transitions.chunks_exact(self.0.states()).enumerate();
            let idle = rows.filter(|(_, row)| row.iter().all(|&count| count == 0.0)).map(|(state, _)| state);
            Ok((usage.log_likelihood, idle.collect(), Self(self.0.estimate(&usage, priors)?)))
        })
    }

    /// The states and the letters that the uniform numbers lead to.
    fn walk<'py>(
        &self,
        py: Python<'py>,
        first: Option<usize>,
        uniforms: PyReadonlyArray1<'_, f64>,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, i64>)> {
        let uniforms = uniforms.as_slice()?;
        let arrays = (empty(py, uniforms.len().div_ceil(2))?, empty(py, uniforms.len().div_ceil(2))?);
        let mut guards = (arrays.0.try_readwrite()?, arrays.1.try_readwrite()?);
        let places = guards.0.as_slice_mut()?.iter_mut().zip(guards.1.as_slice_mut()?);
        compute(py, cost(uniforms.len(), 8), || {
            for ((state, letter), drawn) in places.zip(self.0.walk(first, uniforms.iter().copied())) {
                mendov_runtime::check_interrupt();
                (*state, *letter) = (drawn.0 as i64, drawn.1 as i64);
            }
        })?;
        Ok(arrays)
    }
}
