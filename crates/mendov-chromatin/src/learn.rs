//! One model for all cell types: a search on a sample, and then Baum-Welch on everything.

use mendov_hmm::{Batch, Corpus, Model, ParameterCounts, Pass, Patterns, Track, Trained, Training};
use mendov_io::{Error, Result};

use crate::{Dataset, States};

/// The search sees a sixteenth of the steps, but at least and at most about these many.
const SEARCHED_STEPS: [usize; 2] = [200_000, 600_000];

/// How hard to try.
#[derive(Clone, Debug)]
pub struct Learning {
    /// The most passes over all the data, after the search.
    pub iterations: usize,
    /// They stop when the log-likelihood gains less than this. By default, a millionth for each bin.
    pub tolerance: Option<f64>,
    /// Multiplies the effort of the search.
    pub restarts: usize,
    /// Seeds the search.
    pub seed: u64,
}

impl Default for Learning {
    fn default() -> Self {
        Self { iterations: 200, tolerance: None, restarts: 1, seed: 1 }
    }
}

/// Fits a model whose states are named `E1`, `E2` and so on, with similar ones next to each other.
pub fn learn(data: &dyn Dataset, states: usize, learning: &Learning) -> Result<Trained> {
    let outline = data.outline();
    let (bins, steps) = (outline.bins(), outline.extents.iter().map(|extent| extent.steps).sum::<usize>());
    if bins < states {
        return Err(Error::new(format_args!("there are fewer bins ({bins}) than states")));
    }
    let every = steps / (steps / 16).clamp(SEARCHED_STEPS[0], SEARCHED_STEPS[1]);
    let sample = Patterns::joined(&data.sample(every.max(1))?)?;
    let tracks = outline.marks.iter().map(|mark| Track::new(mark, outline.values.family())).collect();

    let mut training =
        Training { restarts: learning.restarts, seed: learning.seed, ..Training::for_numbers() };
    training.em.passes = 0;
    let found = Model::fit(tracks, states, &Batch::of_patterns(&sample), &training)?.model;
    drop(sample);

    training.restarts = 1;
    training.em.passes = learning.iterations;
    training.em.tolerance = learning.tolerance.unwrap_or(1e-6 * bins as f64);
    States::in_emission_order(&found)?.train(&mut AllCells(data), &training)
}

/// What Baum-Welch runs on, after the search.
struct AllCells<'a>(&'a dyn Dataset);

impl Corpus for AllCells<'_> {
    type Error = Error;

    fn for_each_batch(
        &mut self,
        _: &mut dyn FnMut(&Batch<'_>) -> Result<(), mendov_hmm::Error>,
    ) -> Result<()> {
        Err(Error::new("epigenomes are counted where they are held"))
    }

    fn counts(&mut self, model: &Model, pass: Pass, add: &mut dyn FnMut(ParameterCounts)) -> Result<()> {
        self.0.counts(model, pass)?.into_iter().for_each(add);
        Ok(())
    }
}
