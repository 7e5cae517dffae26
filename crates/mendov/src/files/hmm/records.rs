//! Going through a model's input a batch at a time.

use std::ops::Range;
use std::path::{Path, PathBuf};

use mendov_hmm::Model;
use mendov_io::{Error, Result};
use mendov_plot::{Picture, Tracks};
use mendov_seq::{Layouts, SequenceReader, Sequences};

use crate::files::bins::Bins;
use crate::files::model::{Failure, read_model};
use crate::files::{Report, Source, counted};

/// Enough to keep every thread busy. The engine keeps a few vectors for each record, so a model
/// with many states gets fewer at a time.
pub(super) fn batch_size(model: &Model) -> usize {
    ((1 << 25) / model.owners().len()).clamp(1 << 15, 1 << 23)
}

/// Checks that no output would overwrite an input, and reads the model.
pub(super) fn start(
    model: &Path,
    source: &Source,
    output: &Path,
    more_outputs: &[&Option<PathBuf>],
) -> Result<Model> {
    let outputs: Vec<&Path> =
        more_outputs.iter().filter_map(|path| path.as_deref()).chain([output]).collect();
    mendov_io::check_paths(&source.paths().chain([model]).collect::<Vec<_>>(), &outputs)?;
    read_model(model)
}

/// The part of its record that a sequence covers.
pub(super) fn span(batch: &Sequences, index: usize) -> Range<usize> {
    batch.offset(index)..batch.offset(index) + batch.get(index).len()
}

pub(super) fn locate(failure: Failure, file: &str, batch: &Sequences) -> Error {
    failure.locate(file, |index| (batch.id(index), span(batch, index)))
}

/// Shows `visit` each batch and the number of records before it. The report says that they were
/// `done`, as in "decoded".
pub(super) fn for_each_batch(
    source: &Source,
    model: &Model,
    done: &str,
    mut visit: impl FnMut(&Sequences, usize) -> Result<(), Failure>,
) -> Result<Report> {
    let mut reader: SequenceReader = source.open(model.alphabet(), Layouts::Any)?;
    let (mut batch, mut records, mut letters) = (Sequences::new(model.alphabet()), 0, 0);
    while reader.read_batch(&mut batch, batch_size(model))? {
        visit(&batch, records).map_err(|failure| locate(failure, reader.name(), &batch))?;
        (records, letters) = (records + batch.len(), letters + batch.total_length());
    }
    Ok(Report::of(
        format!("{done} {} in {}", counted(letters, "letter"), counted(records, "record")),
        &reader,
    ))
}

/// Values along the first record that has any, for a picture.
pub(super) struct Sketch {
    names: Vec<String>,
    /// The record's number in the whole input, its id and span, and a profile for each name.
    record: Option<(usize, String, Range<usize>, Vec<Bins>)>,
}

impl Sketch {
    pub fn new(names: Vec<String>) -> Result<Self> {
        const MOST_PANELS: usize = 16;
        if names.len() > MOST_PANELS {
            return Err(Error::usage(format_args!(
                "a picture has room for {MOST_PANELS} labels, and the model has {}; let states share labels",
                names.len()
            )));
        }
        Ok(Self { names, record: None })
    }

    /// The index in this batch of the record that is drawn, if it is there.
    pub fn choose(&mut self, batch: &Sequences, before: usize) -> Option<usize> {
        if self.record.is_none() {
            let index = batch.iter().position(|symbols| !symbols.is_empty())?;
            let profiles = vec![Bins::new(span(batch, index)); self.names.len()];
            self.record = Some((before + index, batch.id(index).to_owned(), span(batch, index), profiles));
        }
        self.record.as_ref()?.0.checked_sub(before)
    }

    /// Adds values of one name, from a position of the record on.
    pub fn add(&mut self, name: usize, start: usize, values: impl IntoIterator<Item = f64>) {
        if let Some((.., profiles)) = &mut self.record {
            profiles[name].add(start, values);
        }
    }

    /// Adds positions at which one name is 1 and the others are 0.
    pub fn add_segment(&mut self, name: usize, start: usize, length: usize) {
        for own in 0..self.names.len() {
            self.add(own, start, std::iter::repeat_n(f64::from(own == name), length));
        }
    }

    pub fn draw(self) -> Result<Picture> {
        let (_, record, span, profiles) = self.record.ok_or_else(|| {
            Error::new("there is nothing to plot: the input, or its region, has no letters")
        })?;
        Ok(Tracks {
            record,
            span,
            panels: profiles.iter().zip(&self.names).map(|(profile, name)| profile.panel(name)).collect(),
        }
        .draw())
    }
}
