//! Epigenomes that other processes hold, a cell type each. Questions and answers travel as bytes.

use std::ops::Range;

use mendov_hmm::{Method, Model, ParameterCounts, Pass, Patterns};
use mendov_io::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Dataset, Epigenomes, Outline, Run};

/// The cell types whose runs are gathered at once, at some megabytes each.
const DECODED_AT_ONCE: usize = 64;

/// Processes that hold [`Epigenomes`] of one cell type each, in the order of the cell types' names.
pub trait Workers: Send {
    /// The number of cell types.
    fn cells(&self) -> usize;

    /// What [`Epigenomes::answer`] says for each of some cell types.
    fn ask(&self, cells: Range<usize>, question: &[u8]) -> Result<Vec<Vec<u8>>>;
}

/// A model travels as the text of its file, which keeps every bit.
#[derive(Serialize, Deserialize)]
enum Question {
    Outline,
    Sample { every: usize },
    Count { model: String },
    Score { model: String },
    Decode { model: String },
}

/// The fields of [`ParameterCounts`].
type Counts = (f64, usize, Vec<f64>);

fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("numbers and texts can be written")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| another_version())
}

fn another_version() -> Error {
    Error::new("the workers run another version of mendov")
}

impl Epigenomes {
    /// Answers a question of [`Remote`].
    pub fn answer(&self, question: &[u8]) -> Result<Vec<u8>> {
        let counts = |model: &str, pass: Pass| {
            let all = self.counts(&Model::parse(model)?, pass)?;
            Ok(encode(
                &all.into_iter().map(|own| (own.objective, own.letters, own.counts)).collect::<Vec<Counts>>(),
            ))
        };
        match decode(question)? {
            Question::Outline => Ok(encode(self.outline())),
            Question::Sample { every } => {
                Ok(encode(&self.sample(every)?.iter().map(Patterns::to_words).collect::<Vec<_>>()))
            }
            Question::Count { model } => {
                counts(&model, Pass::Count { method: Method::BaumWelch, start_from_frequencies: false })
            }
            Question::Score { model } => counts(&model, Pass::Score),
            Question::Decode { model } => {
                let mut all = Vec::new();
                self.decode(&Model::parse(&model)?, &mut |_, runs| {
                    all.push(runs);
                    Ok(())
                })?;
                Ok(encode(&all))
            }
        }
    }
}

/// A [`Dataset`] that [`Workers`] hold. It trains only by Baum-Welch.
pub struct Remote {
    workers: Box<dyn Workers>,
    outline: Outline,
}

impl Remote {
    /// Asks the workers what they have. They must have read the same marks.
    pub fn new(workers: Box<dyn Workers>) -> Result<Self> {
        let mut outlines = ask::<Outline>(&*workers, 0..workers.cells(), &Question::Outline)?.into_iter();
        let mut outline = outlines.next().ok_or_else(|| Error::new("the workers hold no cell type"))?;
        for other in outlines {
            outline.extents.extend(other.extents);
            outline.warnings.extend(other.warnings);
        }
        Ok(Self { workers, outline })
    }

    fn ask_all<T: DeserializeOwned>(&self, question: &Question) -> Result<Vec<T>> {
        ask(&*self.workers, 0..self.workers.cells(), question)
    }
}

fn ask<T: DeserializeOwned>(
    workers: &dyn Workers,
    cells: Range<usize>,
    question: &Question,
) -> Result<Vec<T>> {
    workers.ask(cells, &encode(question))?.iter().map(|answer| decode(answer)).collect()
}

impl Dataset for Remote {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn sample(&self, every: usize) -> Result<Vec<Patterns>> {
        let all = self.ask_all::<Vec<Vec<u64>>>(&Question::Sample { every })?;
        all.iter().flatten().map(|words| Patterns::from_words(words).ok_or_else(another_version)).collect()
    }

    fn counts(&self, model: &Model, pass: Pass) -> Result<Vec<ParameterCounts>> {
        let model = model.to_string();
        let question =
            if pass == Pass::Score { Question::Score { model } } else { Question::Count { model } };
        let all = self.ask_all::<Vec<Counts>>(&question)?.into_iter().flatten();
        Ok(all.map(|(objective, letters, counts)| ParameterCounts { objective, letters, counts }).collect())
    }

    fn decode(&self, model: &Model, visit: &mut dyn FnMut(usize, Vec<Run>) -> Result<()>) -> Result<()> {
        let (question, count, mut extent) =
            (Question::Decode { model: model.to_string() }, self.workers.cells(), 0);
        for first in (0..count).step_by(DECODED_AT_ONCE) {
            let cells = first..count.min(first + DECODED_AT_ONCE);
            for runs in ask::<Vec<Vec<Run>>>(&*self.workers, cells, &question)?.into_iter().flatten() {
                visit(extent, runs)?;
                extent += 1;
            }
        }
        Ok(())
    }
}
