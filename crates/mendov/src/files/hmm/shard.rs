//! Training data in memory, here or in other processes.

use mendov_hmm::{Batch, Labelling, Model, Pass, Tally};
use mendov_io::Result;
use mendov_seq::{Layouts, SequenceReader, Sequences};

use super::labels::{Annotation, Labels};
use super::records::{batch_size, locate};
use crate::files::{Report, Source};

/// A batch with its labels and its file.
#[derive(Clone)]
pub(super) struct Loaded {
    pub sequences: Sequences,
    labellings: Option<Vec<Labelling>>,
    file: String,
}

impl Loaded {
    pub fn new(model: &Model) -> Self {
        Self { sequences: Sequences::new(model.alphabet()), labellings: None, file: String::new() }
    }

    /// Moves on to the next batch. At the end it returns false and keeps the last.
    pub fn read(
        &mut self,
        reader: &mut SequenceReader,
        model: &Model,
        annotation: Option<&mut Annotation>,
    ) -> Result<bool> {
        if !reader.read_batch(&mut self.sequences, batch_size(model))? {
            return Ok(false);
        }
        self.labellings =
            annotation.map(|annotation| annotation.labellings(model, &self.sequences)).transpose()?;
        reader.name().clone_into(&mut self.file);
        Ok(true)
    }

    pub fn show<T>(&self, visit: impl FnOnce(&Batch<'_>) -> Result<T, mendov_hmm::Error>) -> Result<T> {
        let batch = Batch { labellings: self.labellings.as_deref(), ..Batch::new(self.sequences.iter()) };
        let file = if self.labellings.is_some() {
            format!("{} with its labels and any min_duration", self.file)
        } else {
            self.file.clone()
        };
        visit(&batch).map_err(|error| locate(error.into(), &file, &self.sequences))
    }
}

/// What there is to say once all batches are read. Without labels, ids play no part in training.
pub(super) fn warnings(
    source: &Source,
    reader: &SequenceReader,
    annotation: Option<&Annotation>,
) -> Result<Vec<String>> {
    let Some(annotation) = annotation else { return Ok(Vec::new()) };
    let unmatched = annotation.unmatched(source.region.is_some())?;
    Ok(Report::of(String::new(), reader).warnings.into_iter().chain(unmatched).collect())
}

/// One process's share of the training data, kept in memory from pass to pass.
pub struct Shard {
    batches: Vec<Loaded>,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

impl Shard {
    /// Reads it in the batches that [`Train`](super::Train) would use.
    pub fn read(source: &Source, model: &Model, labels: Option<&Labels>) -> Result<Self> {
        let mut annotation = labels.map(|labels| labels.read(std::slice::from_ref(model))).transpose()?;
        let (mut reader, mut batches) = (source.open(model.alphabet(), Layouts::Any)?, Vec::new());
        let mut loaded = Loaded::new(model);
        while loaded.read(&mut reader, model, annotation.as_mut())? {
            batches.push(std::mem::replace(&mut loaded, Loaded::new(model)));
        }
        Ok(Self { batches, warnings: warnings(source, &reader, annotation.as_ref())? })
    }

    /// A tally for each batch. They are added up elsewhere, in order, so that sharing the data out
    /// changes no bit of the result.
    pub fn tally(&self, model: &Model, pass: Pass) -> Result<Vec<Tally>> {
        self.batches.iter().map(|loaded| loaded.show(|batch| batch.tally(model, pass))).collect()
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        self.batches.iter().map(|loaded| loaded.sequences.bytes()).sum()
    }
}

/// Gathers the tallies of all [`Shard`]s, in order.
///
/// As the value of a [`MemoryFile`](mendov_io::MemoryFile) it stands for the sequences of a
/// [`Train`](super::Train). The file's text must change whenever the data does, as a checkpoint is
/// known by it.
pub type Shards = Box<dyn FnMut(&Model, Pass) -> Result<Vec<Tally>> + Send>;
