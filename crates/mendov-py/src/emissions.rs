//! What the engine runs on, read in place from NumPy arrays.

use mendov::hmm::{self, Blocks, Family, Lanes, Likelihoods, Measurements, Numbers};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{self, Vector, cost, empty};
use crate::errors::invalid;
use crate::threads::compute;

/// Distributions that turn the array's numbers into log densities.
struct Distributions {
    families: Vec<Family>,
    /// A row for each state.
    parameters: Vec<f64>,
    offsets: Vec<f64>,
}

/// An array with a row for each position: of log-likelihoods, or of numbers under a family.
#[pyclass(frozen, module = "mendov._native")]
pub struct Emissions {
    /// The argument that errors blame.
    name: String,
    array: Py<PyArray2<f64>>,
    lengths: Vec<usize>,
    states: usize,
    distributions: Option<Distributions>,
}

impl Emissions {
    pub fn positions(&self) -> usize {
        self.lengths.iter().sum()
    }

    /// Checks the array, and runs `work` on it.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&dyn hmm::Emissions) -> Result<T, hmm::Error> + Send,
    ) -> PyResult<T> {
        let array = self.array.bind(py).try_readonly()?;
        let (values, columns) = (array.as_slice()?, array.shape()[1]);
        let parameters = self.distributions.as_ref().map_or(0, |given| given.parameters.len());
        let cost = cost(self.positions(), self.states + 8).saturating_add(self.positions() * parameters);
        let outcome = compute(py, cost, || {
            let Some(Distributions { families, parameters, offsets }) = &self.distributions else {
                return work(&Likelihoods::borrowed(columns, values, &self.lengths)?);
            };
            let numbers = Numbers::new(columns, values, &self.lengths)?;
            work(&Measurements::new(&numbers, families, parameters)?.with_offsets(offsets))
        })?;
        outcome.map_err(|error| self.blame(error))
    }

    fn blame(&self, error: hmm::Error) -> PyErr {
        match error {
            hmm::Error::Value { sequence, position, column, problem } => {
                let row = self.lengths[..sequence].iter().sum::<usize>() + position;
                invalid(format_args!("{}, row {row}, column {column}: {problem}", self.name))
            }
            _ => invalid(format_args!("{}: {error}", self.name)),
        }
    }
}

#[pymethods]
impl Emissions {
    #[staticmethod]
    fn of_logs(
        name: String,
        logs: Bound<'_, PyArray2<f64>>,
        lengths: Option<PyReadonlyArray1<'_, i64>>,
    ) -> PyResult<Self> {
        let (positions, states) = (logs.shape()[0], logs.shape()[1]);
        let lengths = arrays::lengths(&name, lengths, positions)?;
        Ok(Self { name, array: logs.unbind(), lengths, states, distributions: None })
    }

    #[staticmethod]
    fn of_numbers(
        numbers: Bound<'_, PyArray2<f64>>,
        lengths: Option<PyReadonlyArray1<'_, i64>>,
        family: &str,
        parameters: PyReadonlyArray2<'_, f64>,
        components: usize,
        offsets: Option<Vec<f64>>,
    ) -> PyResult<Self> {
        let (positions, columns) = (numbers.shape()[0], numbers.shape()[1]);
        let (states, each) = (parameters.shape()[0], parameters.shape()[1]);
        let families = match family {
            "diagonal" | "full" => vec![Family::Gaussian { columns, full: family == "full", components }],
            "poisson" => vec![Family::Poisson; columns],
            "categorical" => vec![Family::Categorical { categories: each }],
            "multinomial" => vec![Family::Multinomial { columns }],
            _ => return Err(invalid(format_args!("there is no family {family}"))),
        };
        let offsets = offsets.unwrap_or_else(|| vec![0.0; states]);
        if offsets.len() != states || !offsets.iter().all(|offset| offset.is_finite()) {
            return Err(invalid("each state needs a finite offset"));
        }
        Ok(Self {
            name: "X".into(),
            array: numbers.unbind(),
            lengths: arrays::lengths("X", lengths, positions)?,
            states,
            distributions: Some(Distributions {
                families,
                parameters: parameters.as_slice()?.to_vec(),
                offsets,
            }),
        })
    }

    /// Raises what the engine would find wrong with the values.
    fn check(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, |_| Ok(()))
    }

    /// Each state's log density, position by position.
    fn logs<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py>> {
        let array = empty(py, self.positions() * self.states)?;
        let mut guard = array.try_readwrite()?;
        let logs = guard.as_slice_mut()?;
        self.run(py, |data| {
            write_logs(data, self.states, logs);
            Ok(())
        })?;
        Ok(array)
    }
}

fn write_logs(data: &dyn hmm::Emissions, states: usize, mut out: &mut [f64]) {
    let densities = data.densities().expect("log-likelihoods and measurements are densities");
    let (mut values, mut logs) = (vec![Lanes::default(); densities.width()], vec![Lanes::default(); states]);
    let (lanes, mut buffer) = (logs[0].0.len(), Vec::new());
    for sequence in 0..data.sequences() {
        let length = data.length(sequence);
        for start in (0..length).step_by(lanes) {
            mendov_runtime::check_interrupt();
            let positions = start..length.min(start + lanes);
            let rows = densities.values(sequence, positions.clone(), &mut buffer);
            for (lane, row) in rows.chunks_exact(values.len()).enumerate() {
                values.iter_mut().zip(row).for_each(|(column, &value)| column.0[lane] = value);
            }
            densities.logs(Blocks::new(&values, values.len()), &mut logs);
            let (written, rest) = out.split_at_mut(positions.len() * states);
            for (lane, row) in written.chunks_exact_mut(states).enumerate() {
                row.iter_mut().zip(&logs).for_each(|(log, state)| *log = state.0[lane]);
            }
            out = rest;
        }
    }
}
