//! Training on data that other processes hold.

use std::path::PathBuf;
use std::sync::Arc;

use mendov::files::hmm::{self, Labels, Shards};
use mendov::hmm::{Method, Pass, Tally};
use pyo3::prelude::*;

use crate::errors::{Caught, invalid, located};
use crate::model::{Model, source};
use crate::threads::{compute, launch};

/// A [`Tally`] in a form that pickles.
type Plain = (f64, usize, Vec<f64>);

/// A pass travels as its place in this list.
fn passes() -> impl Iterator<Item = Pass> {
    let counts = [Method::BaumWelch, Method::Viterbi, Method::Posterior].into_iter().flat_map(|method| {
        [false, true].map(|start_from_frequencies| Pass::Count { method, start_from_frequencies })
    });
    counts.chain([Pass::Score])
}

/// `gather(model_text, pass)` returns what [`Shard::tally`] gave for every shard, end to end.
pub fn gathered_by(gather: Py<PyAny>, caught: Arc<Caught>) -> Shards {
    Box::new(move |model, pass| {
        let question = (model.to_string(), passes().position(|known| known == pass));
        let tallies = caught.attempt(|py| gather.call1(py, question)?.extract::<Vec<Plain>>(py));
        let tallies = tallies.ok_or_else(|| mendov::Error::new("the shards gave no counts"))?;
        Ok(tallies
            .into_iter()
            .map(|(objective, letters, counts)| Tally { objective, letters, counts })
            .collect())
    })
}

#[pyclass(frozen, module = "mendov._native")]
pub struct Shard(hmm::Shard);

#[pymethods]
impl Shard {
    #[new]
    fn read(
        py: Python<'_>,
        files: Vec<PathBuf>,
        model: &Model,
        labels: Vec<String>,
        unlabelled: Option<String>,
    ) -> PyResult<Self> {
        let (source, model, labels) =
            (source(files, None)?, model.0.clone(), Labels::parse(&labels, unlabelled));
        launch(py, move || hmm::Shard::read(&source, &model, labels.as_ref()))?.map(Self).map_err(located)
    }

    fn tally(&self, py: Python<'_>, model: &Model, question: usize) -> PyResult<Vec<Plain>> {
        let pass =
            passes().nth(question).ok_or_else(|| invalid("the workers run another version of mendov"))?;
        let tallies = compute(py, usize::MAX, || self.0.tally(&model.0, pass))?.map_err(located)?;
        Ok(tallies.into_iter().map(|tally| (tally.objective, tally.letters, tally.counts)).collect())
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    fn nbytes(&self) -> usize {
        self.0.bytes()
    }
}
