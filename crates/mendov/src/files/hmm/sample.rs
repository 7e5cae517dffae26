//! Sequences drawn from a model.

use std::path::{Path, PathBuf};

use mendov_hmm::Sampler;
use mendov_io::{Output, Result, Rows};
use mendov_prob::random::stream;
use mendov_seq::track;

use crate::files::model::{Failure, plain, read_model};
use crate::files::{Report, counted, outputs};

const LINE: usize = 60;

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
        let has_extension = ["fa", "fasta"].contains(&&*mendov_io::format_extension(&self.output));
        // An empty line is no record, so sequences that may be empty need headers.
        let is_fasta = alphabet.name().is_some()
            || has_extension
            || self.length.map_or(model.graph().allows_empty(), |length| length == 0);
        let mut output = outputs::create(&self.output, &["fa", "fasta", "fna", "faa"])?;
        let create_labels = |path| {
            outputs::format_of(path, &[("bed", ())])
                .and_then(|()| track::Writer::create_labels(path, model.labels()))
        };
        let mut labels = self.labels.as_deref().map(create_labels).transpose()?;
        let (separator, mut rows, mut total) =
            ((!alphabet.is_characters()).then_some(b' '), Rows::default(), 0);
        for record in 1..=self.count {
            let (id, mut length) = (record.to_string(), 0);
            if is_fasta {
                writeln!(output, ">{id}")?;
            }
            labels.iter_mut().try_for_each(|labels| labels.start_record(&id, 0))?;
            let drawn = sampler.stream(&mut stream(self.seed, record as u64), |piece| {
                if let Some(labels) = &mut labels {
                    labels.write(labels.encoder().encode_path(
                        &id,
                        length,
                        &piece.states,
                        model.state_labels(),
                    ))?;
                }
                rows.clear();
                rows.append(
                    piece.letters.iter().map(|&letter| alphabet.symbols()[letter as usize].len() + 1).sum(),
                    |pen| {
                        for &letter in &piece.letters {
                            let gap = if is_fasta && length % LINE == 0 { Some(b'\n') } else { separator };
                            gap.filter(|_| length > 0).into_iter().for_each(|gap| pen.byte(gap));
                            match alphabet.symbols()[letter as usize].as_bytes() {
                                &[byte] => pen.byte(byte),
                                bytes => pen.bytes(bytes),
                            }
                            length += 1;
                        }
                    },
                );
                Ok(output.write(rows.as_bytes())?)
            });
            drawn.map_err(|failure| match failure {
                Failure::Engine(error) => in_model(error),
                Failure::Other(error) => error,
            })?;
            output.write(if length > 0 { b"\n" } else { b"" })?;
            total += length;
        }
        Output::commit_all([output].into_iter().chain(labels.map(track::Writer::finish).transpose()?))?;
        Ok(Report {
            summary: format!("drew {} in {}", counted(total, "letter"), counted(self.count, "record")),
            warnings: Vec::new(),
        })
    }
}
