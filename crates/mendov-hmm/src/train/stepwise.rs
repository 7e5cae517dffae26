//! Stepwise EM (Cappé and Moulines 2009): an M step after each part of the data.
//!
//! Far from an optimum, a part says nearly as well as the whole which way to go, so one pass over eight
//! parts does the work of about eight. The parameters then wander about the optimum, until a last
//! pass pools the counts of all parts.

use mendov_prob::em::Problem;

use super::{Batch, Corpus, ParameterCounts, Pass, Trainer, Training};
use crate::counts::add_counts;
use crate::{Error, Model, Patterns};

/// The share of the earlier counts that a step keeps, so that what one part lacks does not become impossible.
const MEMORY: f64 = 0.03;

/// A run of stepwise EM, which its caller takes pass by pass.
pub(super) struct Stepwise<'a> {
    trainer: Trainer<'a, Parts<'a>>,
    parameters: Vec<f64>,
}

/// Gives the counts of the next part on each call.
pub(super) struct Parts<'a> {
    parts: &'a [Patterns],
    next: usize,
    memory: f64,
    earlier: Vec<f64>,
}

impl<'a> Parts<'a> {
    pub fn new(parts: &'a [Patterns]) -> Self {
        Self { parts, next: 0, memory: MEMORY, earlier: Vec::new() }
    }
}

impl Corpus for Parts<'_> {
    type Error = Error;

    fn for_each_batch(
        &mut self,
        visit: &mut dyn FnMut(&Batch<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.parts.iter().try_for_each(|part| visit(&Batch::of_patterns(part)))
    }

    fn counts(
        &mut self,
        model: &Model,
        pass: Pass,
        add: &mut dyn FnMut(ParameterCounts),
    ) -> Result<(), Error> {
        let mut own = Batch::of_patterns(&self.parts[self.next]).counts(model, pass)?;
        self.next = (self.next + 1) % self.parts.len();
        self.earlier.iter_mut().for_each(|count| *count *= self.memory);
        add_counts(&mut own.counts, &self.earlier);
        self.earlier.clone_from(&own.counts);
        add(own);
        Ok(())
    }
}

impl<'a> Stepwise<'a> {
    pub fn new(model: &'a Model, parts: &'a mut Parts<'a>, training: &'a Training) -> Result<Self, Error> {
        Ok(Self { trainer: Trainer::new(model, parts, training)?, parameters: model.parameters() })
    }

    /// Takes these many steps, and gives the sum of the objectives that they met.
    pub fn advance(&mut self, steps: usize) -> Result<f64, Error> {
        let mut objective = 0.0;
        for _ in 0..steps {
            let step = self.trainer.step(&self.parameters)?;
            objective += step.objective;
            self.parameters = step.next;
        }
        Ok(objective)
    }

    /// The model after the last pass.
    pub fn settle(mut self) -> Result<Model, Error> {
        self.trainer.corpus.memory = 1.0;
        self.advance(self.trainer.corpus.parts.len())?;
        self.trainer.model.with_parameters(&self.parameters)
    }
}
