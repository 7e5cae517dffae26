//! Named models.

use std::path::PathBuf;
use std::sync::Arc;

use mendov::files::Given;
use mendov::hmm::{self, Emissions, Engine, Functions, Sampler, State};
use mendov::seq::{Sequences, Symbols};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{self, Vector, cost, empty};
use crate::errors::{invalid, located};
use crate::sequences::read;
use crate::threads::{compute, launch};
use crate::values::{Object, argument, options};

#[pyclass(frozen, module = "mendov._native")]
pub struct Model(pub Arc<hmm::Model>);

impl Model {
    /// Calls `work` with one sequence: an array of codes, or the only record of the options of a source.
    fn with_sequence<T>(
        &self,
        given: &Bound<'_, PyAny>,
        work: impl FnOnce(Symbols<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        let limit = self.0.alphabet().array_codes();
        if let Ok(bytes) = given.extract::<PyReadonlyArray1<'_, u8>>() {
            let codes = Symbols::from(bytes.as_slice()?);
            if (codes.largest() as usize) < limit {
                return work(codes);
            }
        }
        let Ok(source) = given.cast::<PyDict>() else {
            return work(arrays::codes("sequence", given, limit)?.symbols());
        };
        let batches = read(given.py(), options(source)?, self.0.alphabet().clone())?;
        match &batches[..] {
            [batch] if batch.len() == 1 => work(batch.get(0)),
            _ => Err(invalid(format_args!(
                "sequence has {} records, and this method takes one; the functions of mendov.hmm take any number",
                batches.iter().map(Sequences::len).sum::<usize>()
            ))),
        }
    }

    /// Calls `work` with the emissions of the only record of the options of a source, which holds numbers.
    fn with_numbers<T: Send + 'static>(
        &self,
        given: &Bound<'_, PyAny>,
        work: impl Fn(&hmm::Model, &dyn Emissions) -> Result<T, hmm::Error> + Send + 'static,
    ) -> PyResult<T> {
        let (model, source) = (self.0.clone(), options(given.cast()?)?);
        let run = move || {
            let mut result = None;
            mendov::verbs::hmm::with_emissions(&model, &source, |data| {
                if data.sequences() > 1 || result.is_some() {
                    return Err(mendov::Error::new(
                        "sequence has several records, and this method takes one; the functions of mendov.hmm take any number",
                    ));
                }
                result = Some(work(&model, data)?);
                Ok(())
            })?;
            result.ok_or_else(|| mendov::Error::new("sequence has no records"))
        };
        launch(given.py(), run)?.map_err(located)
    }

    fn is_over_numbers(&self) -> bool {
        !self.0.tracks().is_empty()
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        symbols: Symbols<'_>,
        work: impl FnOnce() -> Result<T, hmm::Error> + Send,
    ) -> PyResult<T> {
        compute(py, cost(symbols.len(), self.0.owners().len()), work)?.map_err(|error| match error {
            hmm::Error::Impossible { position, .. } => invalid(format_args!(
                "sequence is impossible under the model from position {position} on, counted from 0"
            )),
            other => invalid(other),
        })
    }
}

/// A state, as a dict.
#[derive(IntoPyObject)]
struct Described<'a> {
    name: &'a str,
    label: &'a str,
    start: f64,
    next: Vec<(usize, f64)>,
    end: f64,
    emit: &'a [f64],
}

#[pymethods]
impl Model {
    /// Reads a path or a file's contents.
    #[new]
    fn read(file: &Bound<'_, PyAny>) -> PyResult<Self> {
        let given: Given<hmm::Model> = argument("model", file)?;
        launch(file.py(), move || given.read())?.map(Self).map_err(located)
    }

    /// Takes what a verb made.
    #[staticmethod]
    fn of(result: &Object) -> PyResult<Self> {
        result.take().map(Arc::new).map(Self)
    }

    /// For a verb to take.
    fn given(&self) -> Object {
        Object::new(self.0.clone())
    }

    #[staticmethod]
    fn from_arrays(
        alphabet: &Bound<'_, PyAny>,
        names: Vec<(String, String)>,
        start: Vec<f64>,
        transitions: PyReadonlyArray2<'_, f64>,
        emissions: PyReadonlyArray2<'_, f64>,
    ) -> PyResult<Self> {
        let (transitions, emissions) = (transitions.as_array(), emissions.as_array());
        let rows = transitions.rows().into_iter().zip(emissions.rows());
        let states = names.into_iter().zip(start).zip(rows).map(|(((name, label), start), (next, emit))| {
            let next = next.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect();
            State { label, start, next, emit: emit.to_vec(), ..State::new(name) }
        });
        hmm::Model::new(argument("alphabet", alphabet)?, states.collect())
            .map(Arc::new)
            .map(Self)
            .map_err(invalid)
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        compute(py, usize::MAX, || mendov::files::hmm::save(&self.0, path))?.map_err(located)
    }

    fn states(&self) -> Vec<Described<'_>> {
        let states = self.0.states().iter();
        states
            .map(|State { name, label, start, next, end, emit, .. }| Described {
                name,
                label,
                start: *start,
                next: next.clone(),
                end: *end,
                emit,
            })
            .collect()
    }

    fn labels(&self) -> Vec<String> {
        self.0.labels().to_vec()
    }

    /// Those of all its tracks. A model over letters has none.
    fn columns(&self) -> Vec<String> {
        self.0.columns().map(String::from).collect()
    }

    /// Its name, if it has one, and its symbols.
    fn alphabet(&self) -> (Option<&'static str>, Vec<String>) {
        (self.0.alphabet().name(), self.0.alphabet().symbols().to_vec())
    }

    fn log_likelihood(&self, sequence: &Bound<'_, PyAny>) -> PyResult<f64> {
        if self.is_over_numbers() {
            return self.with_numbers(sequence, |model, data| {
                Ok(Engine::new(model.graph(), data)?.log_likelihoods()[0])
            });
        }
        self.with_sequence(sequence, |symbols| {
            self.run(sequence.py(), symbols, || Ok(self.0.log_likelihoods([symbols])?[0]))
        })
    }

    fn viterbi<'py>(&self, sequence: &Bound<'py, PyAny>) -> PyResult<(Vector<'py, u16>, f64)> {
        let py = sequence.py();
        let path = if self.is_over_numbers() {
            self.with_numbers(sequence, |model, data| {
                let mut path = Engine::new(model.best_routes(), data)?.viterbi()?.remove(0);
                path.states.iter_mut().for_each(|state| *state = model.owners()[usize::from(*state)] as u16);
                Ok(path)
            })?
        } else {
            self.with_sequence(sequence, |symbols| {
                self.run(py, symbols, || Ok(self.0.viterbi([symbols])?.remove(0)))
            })?
        };
        Ok((PyArray1::from_vec(py, path.states), path.log_probability))
    }

    /// Of one label, or with None of each.
    fn posterior<'py>(&self, sequence: &Bound<'py, PyAny>, label: Option<&str>) -> PyResult<Vector<'py>> {
        let functions = match label {
            Some(label) => self
                .0
                .indicator(self.0.label(label).map_err(|error| invalid(format_args!("label: {error}")))?),
            None => Functions::groups(self.0.state_labels()),
        };
        if self.is_over_numbers() {
            let means = self.with_numbers(sequence, move |model, data| {
                Ok(Engine::new(model.graph(), data)?.posterior(&functions)?.remove(0))
            })?;
            return Ok(PyArray1::from_vec(sequence.py(), means));
        }
        self.with_sequence(sequence, |symbols| {
            let array = empty(sequence.py(), symbols.len() * functions.count())?;
            let mut guard = array.try_readwrite()?;
            let means = guard.as_slice_mut()?;
            let work = || {
                Engine::new(self.0.graph(), &self.0.letters([symbols])?)?.posterior_into(&functions, means)
            };
            self.run(sequence.py(), symbols, work).map(|()| array)
        })
    }

    /// The codes or the values, and the states, of the first sequence that `mendov hmm sample` would draw.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        length: Option<usize>,
        seed: u64,
    ) -> PyResult<(Bound<'py, PyAny>, Vector<'py, u16>)> {
        let draw = || {
            let (sampler, mut all) = (Sampler::new(&self.0, length)?, hmm::Sampled::default());
            let room = length.unwrap_or(0);
            let observations = match self.columns().len() {
                0 => all.letters.try_reserve_exact(room),
                columns => all.values.try_reserve_exact(room.saturating_mul(columns)),
            };
            if observations.and(all.states.try_reserve_exact(room)).is_err() {
                return Ok(None);
            }
            sampler.stream(&mut mendov::prob::random::stream(seed, 1), |piece| {
                mendov_runtime::check_interrupt();
                all.letters.extend(&piece.letters);
                all.values.extend(&piece.values);
                all.states
                    .extend(piece.states.iter().map(|&state| self.0.owners()[usize::from(state)] as u16));
                Ok::<_, hmm::Error>(())
            })?;
            Ok::<_, hmm::Error>(Some(all))
        };
        let drawn = compute(py, cost(length.unwrap_or(usize::MAX), 16), draw)?.map_err(invalid)?;
        let all = drawn.ok_or_else(|| PyMemoryError::new_err("length is too large for memory"))?;
        let observations = if self.is_over_numbers() {
            PyArray1::from_vec(py, all.values).into_any()
        } else {
            PyArray1::from_vec(py, all.letters).into_any()
        };
        Ok((observations, PyArray1::from_vec(py, all.states)))
    }
}
