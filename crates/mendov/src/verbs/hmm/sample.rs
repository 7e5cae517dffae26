//! Sequences drawn from a model.

use mendov_hmm::{Model, Sampled, Sampler};
use mendov_io::{Cell, Cells, Column, Error, Result, Row, Sink, ToCell};
use mendov_prob::random::stream;
use mendov_seq::track::{Labels, Place, Segment, Writer};

use super::measured::{columns, is_over_numbers};
use super::records::unit;
use crate::options::{self, Options as _};
use crate::verbs::drawn::SequenceWriter;
use crate::verbs::{Processed, Report, SequenceSink};

/// What to draw.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The length of each sequence; needed unless the model has probabilities of ending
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
    if is_over_numbers(model) {
        return Err(Error::usage("a model over numbers draws a table; call sample::numbers"));
    }
    let mut drawing = Drawing::new(model, options, labels)?;
    let may_be_short = options.length.map_or(model.graph().allows_empty(), |length| length <= 1);
    let mut sequences = SequenceWriter::new(sequences, model.alphabet(), may_be_short);
    for record in 1..=options.count {
        sequences.record(|sequence| drawing.record(record, |piece| sequence.write(&piece.letters)))?;
    }
    drawing.finish()
}

/// Consecutive positions of a drawn sequence. In a table, each is a row with a column for each track.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    /// The sequence, counted from 1.
    pub id: u32,
    /// The number of the model's columns.
    pub columns: usize,
    /// Each column's value at the first position, then at the second, and so on.
    pub values: Vec<f64>,
}

impl Row for Drawn {
    fn columns() -> Vec<(&'static str, Column)> {
        vec![("id", u32::column()), ("values", f64::column())]
    }

    fn cells(&self, cells: &mut impl Cells) {
        for row in self.values.chunks_exact(self.columns) {
            cells.put(0, self.id.to_cell());
            row.iter().for_each(|&value| cells.put(1, Cell::Real(value)));
        }
    }
}

/// The same as [`run`] for a model over numbers.
pub fn numbers(
    model: &Model,
    options: &Options,
    rows: &mut Sink<Drawn>,
    labels: &mut Sink<Segment>,
) -> Result<Report<Processed>> {
    if !is_over_numbers(model) {
        return Err(Error::usage("a model over letters draws sequences; call sample::run"));
    }
    let (mut drawing, names) = (Drawing::new(model, options, labels)?, columns(model));
    rows.rename("values", &names);
    for id in 1..=options.count {
        drawing.record(id, |piece| {
            rows.push(Drawn { id, columns: names.len(), values: piece.values.clone() })
        })?;
    }
    drawing.finish()
}

/// Draws one sequence after another, and writes their labels.
struct Drawing<'a> {
    model: &'a Model,
    sampler: Sampler<'a>,
    seed: u64,
    labels: Option<Writer<'a, Labels>>,
    drawn: Processed,
}

impl<'a> Drawing<'a> {
    fn new(model: &'a Model, options: &Options, labels: &'a mut Sink<Segment>) -> Result<Self> {
        options.check()?;
        Ok(Self {
            model,
            sampler: Sampler::new(model, options.length)?,
            seed: options.seed,
            labels: labels.is_wanted().then(|| Writer::of_labels(labels, model.labels())),
            drawn: Processed { unit: unit(model), ..Processed::new("drew") },
        })
    }

    fn record(&mut self, number: u32, mut write: impl FnMut(&Sampled) -> Result<()>) -> Result<()> {
        let (id, mut length) = (number.to_string(), 0);
        self.labels.iter_mut().try_for_each(|labels| labels.start_record(&id, 0))?;
        self.sampler.stream(&mut stream(self.seed, number.into()), |piece| {
            if let Some(labels) = &mut self.labels {
                labels.write(labels.encoder().encode(
                    Place::part(&id, length),
                    &piece.states,
                    self.model.state_labels(),
                ))?;
            }
            length += piece.states.len();
            write(piece)
        })?;
        self.drawn.records += 1;
        self.drawn.letters += length;
        Ok(())
    }

    fn finish(mut self) -> Result<Report<Processed>> {
        self.labels.iter_mut().try_for_each(Writer::close)?;
        Ok(Report::new(self.drawn))
    }
}
