//! Sequences drawn from a model.

use std::path::{Path, PathBuf};

use mendov_hmm::Sampler;
use mendov_io::Result;
use mendov_prob::random::stream;
use mendov_seq::track;

use crate::files::drawn::Drawn;
use crate::files::model::{Failure, plain, read_model};
use crate::files::{Report, outputs};

/// A run of `mendov hmm sample`.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The model file.
    pub model: PathBuf,
    /// As for [`Sampler::new`].
    pub length: Option<usize>,
    /// How many sequences; they are named 1, 2, ….
    pub count: usize,
    /// Seeds them.
    pub seed: u64,
    /// FASTA for DNA and protein, and otherwise one sequence a line.
    pub output: PathBuf,
    /// The true labels, as BED.
    pub labels: Option<PathBuf>,
}

impl Sample {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let paths: Vec<&Path> = self.labels.as_deref().into_iter().chain([&*self.output]).collect();
        mendov_io::check_paths(&[&self.model], &paths)?;
        let model = read_model(&self.model)?;
        let in_model = |error| plain(error).in_file(self.model.display());
        let (sampler, alphabet) = (Sampler::new(&model, self.length).map_err(in_model)?, model.alphabet());
        let mut drawn = Drawn::create(
            &self.output,
            alphabet,
            self.length.map_or(model.graph().allows_empty(), |length| length <= 1),
        )?;
        let create_labels =
            |path| outputs::create(path, &["bed"]).map(|file| track::Writer::of_labels(file, model.labels()));
        let mut labels = self.labels.as_deref().map(create_labels).transpose()?;
        for record in 1..=self.count {
            let id = record.to_string();
            labels.iter_mut().try_for_each(|labels| labels.start_record(&id, 0))?;
            drawn.record(|drawn| {
                let result = sampler.stream(&mut stream(self.seed, record as u64), |piece| {
                    if let Some(labels) = &mut labels {
                        labels.write(labels.encoder().encode_path(
                            &id,
                            drawn.length,
                            &piece.states,
                            model.state_labels(),
                        ))?;
                    }
                    Ok(drawn.write(&piece.letters)?)
                });
                result.map_err(|failure| match failure {
                    Failure::Engine(error) => in_model(error),
                    Failure::Other(error) => error,
                })
            })?;
        }
        drawn.finish(labels.map(track::Writer::finish).transpose()?)
    }
}
