//! Likelihoods, joint probabilities and the comparison of models.

use std::path::{Path, PathBuf};

use mendov_hmm::{Batch, Engine, Labelled, Labelling, Model};
use mendov_io::{Error, Result};
use mendov_seq::Sequences;

use super::labels::Labels;
use super::records::for_each_batch;
use crate::files::comparison::Comparison;
use crate::files::model::{Failure, plain, read_model};
use crate::files::{Report, Source, outputs};

/// What is known of the hidden path.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Known {
    /// Nothing: the score is the likelihood.
    #[default]
    Nothing,
    /// Labelled regions.
    Labels(Labels),
    /// A state or a label for each letter: one character each, or separated by commas or spaces.
    Path(String),
}

/// A run of `mendov hmm score`: the table `id model length log_likelihood`, and with several
/// models `posterior`.
#[derive(Clone, Debug)]
pub struct Score {
    /// Model files over one alphabet.
    pub models: Vec<PathBuf>,
    /// A weight for each model; none means equal weights.
    pub priors: Vec<f64>,
    /// The sequences.
    pub source: Source,
    /// With labels or a path, the score is their joint probability with the sequence.
    pub known: Known,
    /// The table.
    pub output: PathBuf,
}

impl Score {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let models = self.read_models()?;
        let comparison = Comparison::new(
            &self.models,
            &models.iter().map(Model::alphabet).collect::<Vec<_>>(),
            &self.priors,
        )?;
        let mut annotation =
            if let Known::Labels(labels) = &self.known { Some(labels.read(&models)?) } else { None };
        let mut output = outputs::create_table(&self.output)?;
        let mut report = for_each_batch(&self.source, &models[0], "scored", |batch, before| {
            let score = |model: &Model| -> Result<Vec<f64>, Failure> {
                if let Known::Path(path) = &self.known {
                    return joint_with_path(model, path, batch);
                }
                let labellings =
                    annotation.as_mut().map(|annotation| annotation.labellings(model, batch)).transpose()?;
                Ok(Batch { labellings: labellings.as_deref(), ..Batch::new(batch.iter()) }
                    .log_likelihoods(model)?)
            };
            let scores: Vec<Vec<f64>> = models.iter().map(score).collect::<Result<_, _>>()?;
            Ok(comparison.write(&mut output, batch, before, &scores)?)
        })?;
        report.warnings.extend(
            annotation
                .map(|annotation| annotation.unmatched(self.source.region.is_some()))
                .transpose()?
                .flatten(),
        );
        output.commit()?;
        Ok(report)
    }

    fn read_models(&self) -> Result<Vec<Model>> {
        let labels =
            if let Known::Labels(labels) = &self.known { labels.paths().collect() } else { Vec::new() };
        let inputs: Vec<&Path> =
            self.source.paths().chain(self.models.iter().map(PathBuf::as_path)).chain(labels).collect();
        mendov_io::check_paths(&inputs, &[&self.output])?;
        self.models.iter().map(read_model).collect()
    }
}

fn joint_with_path(model: &Model, path: &str, batch: &Sequences) -> Result<Vec<f64>, Failure> {
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let is_one_name = model.state(path).is_ok() || model.label(path).is_ok();
    let names: Vec<&str> = if path.contains(is_separator) || is_one_name {
        path.split(is_separator).collect()
    } else {
        path.split("").collect()
    };
    let names = names.into_iter().filter(|name| !name.is_empty());
    let emitting = |name| model.state(name).ok().filter(|&state| !model.states()[state].is_silent());
    let (groups, steps): (_, Vec<usize>) = match names.clone().map(emitting).collect() {
        Some(states) => (model.owners(), states),
        None => {
            let label = |(position, name)| {
                let advice = "give emitting states throughout, or labels throughout";
                model.label(name).map_err(|error| {
                    Error::new(format_args!(
                        "--path, step {position}: {}; {advice}",
                        model.state(name).err().unwrap_or(error)
                    ))
                })
            };
            // The first name that is neither is the one to blame.
            let unknown = (1..)
                .zip(names.clone())
                .find(|&(_, name)| emitting(name).is_none() && model.label(name).is_err());
            (
                model.state_labels(),
                unknown.into_iter().chain((1..).zip(names)).map(label).collect::<Result<_>>()?,
            )
        }
    };
    if let Some(index) = (0..batch.len()).find(|&index| batch.get(index).len() != steps.len()) {
        let message = format!(
            "--path has length {} but the sequence {}; give one state for each letter",
            steps.len(),
            batch.get(index).len()
        );
        return Err(Error::new(message).in_record(batch.id(index)).into());
    }
    let labelling: Labelling =
        (0..).zip(steps).map(|(position, group)| (position..position + 1, group)).collect();
    let (letters, labellings) = (model.letters(batch.iter())?, vec![labelling; batch.len()]);
    Ok(Engine::new(model.graph(), &Labelled::new(&letters, groups, &labellings).map_err(plain)?)?
        .log_likelihoods())
}
