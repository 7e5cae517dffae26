//! Training data in batches: read on every pass, kept in memory, or held by other processes.

use mendov_hmm::{Batch, Labelling, Model, ParameterCounts, Pass};
use mendov_io::Result;
use mendov_seq::{Layouts, Sequences};

use super::Labels;
use super::measured::{self, Measured, is_over_numbers};
use super::observed::Observed;
use super::records::batch_size;
use crate::options::{Argument, Kind, Value};
use crate::verbs::{Report, Source};

/// A batch with its labels.
pub(super) struct Loaded {
    records: Held,
    labellings: Option<Vec<Labelling>>,
}

enum Held {
    Letters { sequences: Sequences, file: String },
    Numbers(Measured<'static>),
}

impl Loaded {
    /// Shows `visit` each batch, which it may take. Returns what the user should know of the input.
    pub fn for_each(
        source: &Source,
        model: &Model,
        mut labels: Option<&mut Labels>,
        mut visit: impl FnMut(Self) -> Result<Option<Self>>,
    ) -> Result<Vec<String>> {
        if is_over_numbers(model) {
            return Self::for_each_of_numbers(source, model, labels, visit);
        }
        let mut reader = source.open(model.alphabet(), Layouts::Any)?;
        let mut sequences = Sequences::new(model.alphabet());
        while reader.read_batch(&mut sequences, batch_size(model))? {
            let labellings =
                labels.as_mut().map(|labels| labels.labellings(model, &sequences)).transpose()?;
            let records = Held::Letters { sequences, file: reader.name().into() };
            sequences = match visit(Self { records, labellings })? {
                Some(Self { records: Held::Letters { sequences, .. }, .. }) => sequences,
                _ => Sequences::new(model.alphabet()),
            };
        }
        // Without labels, ids play no part in training.
        let Some(labels) = labels else { return Ok(reader.warnings().to_vec()) };
        Ok(Report::of((), &reader).warnings.into_iter().chain(labels.unmatched(source)?).collect())
    }

    fn for_each_of_numbers(
        source: &Source,
        model: &Model,
        mut labels: Option<&mut Labels>,
        mut visit: impl FnMut(Self) -> Result<Option<Self>>,
    ) -> Result<Vec<String>> {
        let mut signals = measured::read(source, model)?;
        let warnings = std::mem::take(&mut signals.warnings);
        for batch in Measured::of_tables(signals)? {
            let labellings = labels.as_mut().map(|labels| labels.labellings(model, &batch)).transpose()?;
            visit(Self { records: Held::Numbers(batch), labellings })?;
        }
        let unmatched = labels.map(|labels| labels.unmatched(source)).transpose()?.flatten();
        Ok(warnings.into_iter().chain(unmatched).collect())
    }

    pub fn show<T>(&self, visit: impl FnOnce(&Batch<'_>) -> Result<T, mendov_hmm::Error>) -> Result<T> {
        let show = |observed: &dyn Observed, file: &str| {
            visit(&Batch { labellings: self.labellings.as_deref(), ..observed.batch() })
                .map_err(|error| observed.locate(error.into(), file))
        };
        match &self.records {
            Held::Letters { sequences, file } if self.labellings.is_some() => {
                show(sequences, &format!("{file} with its labels and any min_duration"))
            }
            Held::Letters { sequences, file } => show(sequences, file),
            Held::Numbers(batch) => show(batch, ""),
        }
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        match &self.records {
            Held::Letters { sequences, .. } => sequences.bytes(),
            Held::Numbers(batch) => batch.bytes(),
        }
    }
}

/// Text that changes with training data.
pub(super) fn stamp(source: &Source, labels: Option<&Labels>) -> String {
    format!("{}, {:?}", source.stamp(), labels.map(Labels::stamp))
}

/// One process's share of the training data, kept in memory from pass to pass.
pub struct Shard {
    batches: Vec<Loaded>,
    /// Changes with the data.
    pub stamp: String,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

impl Shard {
    /// Reads it in the batches that [`train::run`](super::train::run) would use.
    pub fn read(model: &Model, source: &Source, mut labels: Option<Labels>) -> Result<Self> {
        labels.iter().try_for_each(|labels| labels.check(model))?;
        let (stamp, mut batches) = (stamp(source, labels.as_ref()), Vec::new());
        let warnings = Loaded::for_each(source, model, labels.as_mut(), |loaded| {
            batches.push(loaded);
            Ok(None)
        })?;
        Ok(Self { batches, stamp, warnings })
    }

    /// The counts of each batch. They are added up elsewhere, in order, so that sharing the data out
    /// changes no bit of the result.
    pub fn counts(&self, model: &Model, pass: Pass) -> Result<Vec<ParameterCounts>> {
        self.batches.iter().map(|loaded| loaded.show(|batch| batch.counts(model, pass))).collect()
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        self.batches.iter().map(Loaded::bytes).sum()
    }
}

/// Training data that other processes hold as [`Shard`]s.
pub trait Shards: Send {
    /// Text that changes with any shard's stamp.
    fn stamp(&self) -> String;

    /// The counts of all shards, in order.
    fn counts(&mut self, model: &Model, pass: Pass) -> Result<Vec<ParameterCounts>>;
}

impl Argument for Box<dyn Shards> {
    fn kind() -> Kind {
        Kind::Other("shards")
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.object().map_err(|_| "give shards".into())
    }
}
