//! Named models, and sequences in their alphabets.

use std::path::PathBuf;

use mendov::files::{Source, read_model};
use mendov::hmm::{self, Engine, Functions, Sampler, State};
use mendov::seq::{Alphabet, Codes, Layouts, Sequences, Symbols};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::arrays::{self, Vector, cost, empty};
use crate::errors::{invalid, located};
use crate::threads::{compute, launch};

#[pyclass(frozen, module = "mendov._native")]
pub struct Model(pub hmm::Model);

/// A name such as `dna`, characters, or a list of symbols.
#[derive(FromPyObject)]
pub enum Spelling {
    Text(String),
    List(Vec<String>),
}

impl Spelling {
    fn alphabet(self) -> PyResult<Alphabet> {
        match self {
            Self::Text(text) => Alphabet::parse(&text),
            Self::List(symbols) => Alphabet::new(symbols),
        }
        .map_err(|error| invalid(format_args!("alphabet: {error}")))
    }
}

/// The codes that an array may hold. One past an alphabet of the user's own is likelier a slip than a
/// missing value.
fn letters_and_ambiguities(alphabet: &Alphabet) -> usize {
    if alphabet.name().is_some() { alphabet.code_count() } else { alphabet.len() }
}

pub fn source(files: Vec<PathBuf>, region: Option<&str>) -> PyResult<Source> {
    let region =
        region.map(str::parse).transpose().map_err(|error| invalid(format_args!("region: {error}")))?;
    Ok(Source { files, region, ..Source::default() })
}

/// Every record, in one batch for each file.
fn read(py: Python<'_>, source: Source, alphabet: Alphabet) -> PyResult<Vec<Sequences>> {
    let work = move || {
        let (mut reader, mut batches) = (source.open(&alphabet, Layouts::Any)?, Vec::new());
        let mut batch = Sequences::new(&alphabet);
        while reader.read_batch(&mut batch, usize::MAX)? {
            batches.push(std::mem::replace(&mut batch, Sequences::new(&alphabet)));
        }
        Ok(batches)
    };
    launch(py, work)?.map_err(located)
}

/// A file's ids, the length of each record, and their codes end to end.
type Read<'py> = (Vec<String>, Vec<usize>, Bound<'py, PyAny>);

#[pyfunction]
pub fn read_sequences<'py>(
    py: Python<'py>,
    files: Vec<PathBuf>,
    alphabet: Spelling,
    region: Option<&str>,
) -> PyResult<Vec<Read<'py>>> {
    let convert = |batch: Sequences| {
        let (ids, lengths) =
            (0..batch.len()).map(|index| (batch.id(index).to_owned(), batch.get(index).len())).unzip();
        match batch.into_codes() {
            Codes::Narrow(codes) => (ids, lengths, PyArray1::from_vec(py, codes).into_any()),
            Codes::Wide(codes) => (ids, lengths, PyArray1::from_vec(py, codes).into_any()),
        }
    };
    Ok(read(py, source(files, region)?, alphabet.alphabet()?)?.into_iter().map(convert).collect())
}

impl Model {
    /// Calls `work` with one sequence: an array of codes, or the only record of the file at a path.
    fn with_sequence<T>(
        &self,
        given: &Bound<'_, PyAny>,
        work: impl FnOnce(Symbols<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        if let Ok(bytes) = given.extract::<PyReadonlyArray1<'_, u8>>() {
            return work(bytes.as_slice()?.into());
        }
        if !given.is_instance_of::<pyo3::types::PyString>() {
            return work(
                arrays::codes("sequence", given, letters_and_ambiguities(self.0.alphabet()))?.symbols(),
            );
        }
        let batches = read(given.py(), Source::file(given.extract::<PathBuf>()?), self.0.alphabet().clone())?;
        match &batches[..] {
            [batch] if batch.len() == 1 => work(batch.get(0)),
            _ => Err(invalid(format_args!(
                "sequence has {} records, and this method takes one; the functions of mendov.hmm take any number",
                batches.iter().map(Sequences::len).sum::<usize>()
            ))),
        }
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

/// A state's name, label, start, transitions, end and emissions.
type Described = (String, String, f64, Vec<(usize, f64)>, f64, Vec<f64>);

#[pymethods]
impl Model {
    #[new]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        launch(py, || read_model(path))?.map(Self).map_err(located)
    }

    #[staticmethod]
    fn from_arrays(
        alphabet: Spelling,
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
        hmm::Model::new(alphabet.alphabet()?, states.collect()).map(Self).map_err(invalid)
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        compute(py, usize::MAX, || mendov::files::hmm::write_new(&self.0, &path))?.map(drop).map_err(located)
    }

    fn states(&self) -> Vec<Described> {
        let describe =
            |s: &State| (s.name.clone(), s.label.clone(), s.start, s.next.clone(), s.end, s.emit.clone());
        self.0.states().iter().map(describe).collect()
    }

    fn labels(&self) -> Vec<String> {
        self.0.labels().to_vec()
    }

    /// Its name, if it has one, and its symbols.
    fn alphabet(&self) -> (Option<&'static str>, Vec<String>) {
        (self.0.alphabet().name(), self.0.alphabet().symbols().to_vec())
    }

    #[staticmethod]
    fn letter_count(alphabet: Spelling) -> PyResult<usize> {
        Ok(alphabet.alphabet()?.len())
    }

    /// How each code of an alphabet is written, ambiguity codes included.
    #[staticmethod]
    fn spellings(alphabet: Spelling) -> PyResult<Vec<String>> {
        let alphabet = alphabet.alphabet()?;
        Ok((0..letters_and_ambiguities(&alphabet) as u32).map(|code| alphabet.spelling(code)).collect())
    }

    fn log_likelihood(&self, sequence: &Bound<'_, PyAny>) -> PyResult<f64> {
        self.with_sequence(sequence, |symbols| {
            self.run(sequence.py(), symbols, || Ok(self.0.log_likelihoods([symbols])?[0]))
        })
    }

    fn viterbi<'py>(&self, sequence: &Bound<'py, PyAny>) -> PyResult<(Vector<'py, u16>, f64)> {
        let py = sequence.py();
        let path = self.with_sequence(sequence, |symbols| {
            self.run(py, symbols, || Ok(self.0.viterbi([symbols])?.remove(0)))
        })?;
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

    /// The codes and the states of the first sequence that `mendov hmm sample` would draw.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        length: Option<usize>,
        seed: u64,
    ) -> PyResult<(Vector<'py, u32>, Vector<'py, u16>)> {
        let draw = || {
            let (sampler, mut letters, mut states) = (Sampler::new(&self.0, length)?, Vec::new(), Vec::new());
            let room = length.unwrap_or(0);
            if letters.try_reserve_exact(room).and(states.try_reserve_exact(room)).is_err() {
                return Ok(None);
            }
            sampler.stream(&mut mendov::prob::random::stream(seed, 1), |piece| {
                mendov_runtime::check_interrupt();
                letters.extend(&piece.letters);
                states.extend(piece.states.iter().map(|&state| self.0.owners()[usize::from(state)] as u16));
                Ok::<_, hmm::Error>(())
            })?;
            Ok::<_, hmm::Error>(Some((letters, states)))
        };
        let drawn = compute(py, cost(length.unwrap_or(usize::MAX), 16), draw)?.map_err(invalid)?;
        let (letters, states) =
            drawn.ok_or_else(|| PyMemoryError::new_err("length is too large for memory"))?;
        Ok((PyArray1::from_vec(py, letters), PyArray1::from_vec(py, states)))
    }
}
