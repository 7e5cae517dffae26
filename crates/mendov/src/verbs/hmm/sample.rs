//! Sequences drawn from a model.

use mendov_hmm::{Model, Sampler};
use mendov_io::{Result, Sink};
use mendov_prob::random::stream;
use mendov_seq::track::{Place, Segment, Writer};

use crate::options::{self, Options as _};
use crate::verbs::drawn::SequenceWriter;
use crate::verbs::{Processed, Report, SequenceSink};

/// What to draw.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Letters in each sequence; without it, a model with an end chooses for itself
    #[option(range = 0..=1e11)]
    pub length: Option<usize>,
    /// How many sequences
    #[option(default = 1, range = 1..)]
    pub count: u32,
    /// Seeds them
    #[option(default = 1)]
    pub seed: u64,
}

/// Draws sequences, named 1, 2 and so on, and gives their true labels.
pub fn run(
    model: &Model,
    options: &Options,
    sequences: &mut SequenceSink,
    labels: &mut Sink<Segment>,
) -> Result<Report<Processed>> {
    options.check()?;
    let sampler = Sampler::new(model, options.length)?;
    let may_be_short = options.length.map_or(model.graph().allows_empty(), |length| length <= 1);
    let mut sequences = SequenceWriter::new(sequences, model.alphabet(), may_be_short);
    let mut labels = labels.is_wanted().then(|| Writer::of_labels(labels, model.labels()));
    for record in 1..=options.count {
        let id = record.to_string();
        labels.iter_mut().try_for_each(|labels| labels.start_record(&id, 0))?;
        sequences.record(|sequence| {
            sampler.stream(&mut stream(options.seed, record.into()), |piece| {
                if let Some(labels) = &mut labels {
                    labels.write(labels.encoder().encode(
                        Place::part(&id, sequence.length),
                        &piece.states,
                        model.state_labels(),
                    ))?;
                }
                sequence.write(&piece.letters)
            })
        })?;
    }
    labels.iter_mut().try_for_each(Writer::close)?;
    Ok(Report::new(sequences.drawn))
}
