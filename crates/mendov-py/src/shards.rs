//! Training on data that other processes hold.

use mendov::files::hmm::Train;
use mendov::hmm::{Method, ParameterCounts, Pass};
use mendov::verbs::hmm::{self, Shards};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{invalid, located, spelt};
use crate::model::Model;
use crate::threads::{compute, launch};
use crate::values::{Object, options};

/// [`ParameterCounts`] in a form that pickles.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Counts {
    objective: f64,
    letters: usize,
    counts: Vec<f64>,
}

/// A pass travels as its place in this list.
fn passes() -> impl Iterator<Item = Pass> {
    let counts = [Method::BaumWelch, Method::Viterbi, Method::Posterior].into_iter().flat_map(|method| {
        [false, true].map(|start_from_frequencies| Pass::Count { method, start_from_frequencies })
    });
    counts.chain([Pass::Score])
}

struct Cluster {
    stamp: String,
    gather: Py<PyAny>,
}

impl Shards for Cluster {
    fn stamp(&self) -> String {
        self.stamp.clone()
    }

    fn counts(&mut self, model: &mendov::hmm::Model, pass: Pass) -> mendov::Result<Vec<ParameterCounts>> {
        let question = (model.to_string(), passes().position(|known| known == pass));
        let answer = Python::try_attach(|py| self.gather.call1(py, question)?.extract::<Vec<Counts>>(py));
        let all =
            answer.ok_or_else(|| mendov::Error::new("Python is exiting"))?.map_err(mendov::Error::wrap)?;
        Ok(all
            .into_iter()
            .map(|Counts { objective, letters, counts }| ParameterCounts { objective, letters, counts })
            .collect())
    }
}

/// `gather(model_text, pass)` returns what [`Shard::counts`] gave for every shard, end to end. `stamp`
/// changes with their data.
#[pyfunction]
pub fn shards(stamp: String, gather: Py<PyAny>) -> Object {
    Object::new(Box::new(Cluster { stamp, gather }) as Box<dyn Shards>)
}

#[pyclass(frozen, module = "mendov._native")]
pub struct Shard(hmm::Shard);

#[pymethods]
impl Shard {
    /// Takes the model, sequences and labels of `hmm train`.
    #[new]
    fn read(py: Python<'_>, inputs: &Bound<'_, PyDict>) -> PyResult<Self> {
        let job: Train = options(inputs)?;
        let model = job.model.ok_or_else(|| invalid("a shard needs a model"))?;
        let source = job.source.with_tracks(job.tracks);
        let read = move || hmm::Shard::read(&*model.read()?, &source, job.labels.read()?);
        launch(py, read)?.map(Self).map_err(located)
    }

    fn counts(&self, py: Python<'_>, model: &Model, question: usize) -> PyResult<Vec<Counts>> {
        let pass =
            passes().nth(question).ok_or_else(|| invalid("the workers run another version of mendov"))?;
        let all = compute(py, usize::MAX, || self.0.counts(&model.0, pass))?.map_err(located)?;
        Ok(all
            .into_iter()
            .map(|ParameterCounts { objective, letters, counts }| Counts { objective, letters, counts })
            .collect())
    }

    /// Its stamp and its warnings.
    fn describe(&self) -> (&str, Vec<String>) {
        (&self.0.stamp, self.0.warnings.iter().map(|warning| spelt(warning)).collect())
    }

    fn nbytes(&self) -> usize {
        self.0.bytes()
    }
}
