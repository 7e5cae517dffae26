//! Going through a model's input a batch at a time.

use std::ops::Range;
use std::sync::Arc;

use mendov_hmm::{Emissions, Model};
use mendov_io::{Error, Result};
use mendov_seq::track::Place;
use mendov_seq::{Layouts, Sequences};

use super::measured::{self, Measured, is_over_numbers};
use super::observed::Observed;
use crate::verbs::{Processed, Report, Source};

/// Enough to keep every thread busy. The engine keeps a few vectors for each record, so a model
/// with many states gets fewer at a time.
pub(super) fn batch_size(model: &Model) -> usize {
    ((1 << 25) / model.owners().len()).clamp(1 << 15, 1 << 23)
}

/// What a model's positions are called.
pub(super) fn unit(model: &Model) -> &'static str {
    if is_over_numbers(model) { "position" } else { "letter" }
}

/// Where `count` positions of a record lie, from its position `start` on, if each is one base.
pub(super) fn place(batch: &dyn Observed, index: usize, start: usize, count: usize) -> Option<Place<'_>> {
    Some(Place {
        id: batch.id(index),
        start: batch.offset(index)? + start,
        is_whole: count == batch.length(index),
    })
}

/// Puts an impossible sequence in terms of files and records. `record` gives a sequence's id and the
/// part of its record that it covers.
pub(in crate::verbs) fn locate<'a>(
    error: Error,
    file: &str,
    record: impl Fn(usize) -> (&'a str, Range<usize>),
) -> Error {
    let Some(&mendov_hmm::Error::Impossible { sequence, position }) = error.cause() else { return error };
    let (id, range) = record(sequence);
    let problem = if position < range.len() {
        format!(
            " at position {}: no path reaches it; allow the letter or the transition",
            range.start + position + 1
        )
    } else {
        format!(": no path can end after position {}; give more states an end", range.end)
    };
    Error::new(format_args!("impossible under the model{problem}")).in_file(file).in_record(id)
}

/// Shows `visit` the emissions of each batch of records, for work that no verb does.
pub fn with_emissions(
    model: &Model,
    source: &Source,
    mut visit: impl FnMut(&dyn Emissions) -> Result<()>,
) -> Result<Report<Processed>> {
    for_each_batch(source, model, "read", |batch, _| visit(&*batch.emissions(model)?))
}

/// Shows `visit` each batch and the number of records before it.
pub(super) fn for_each_batch(
    source: &Source,
    model: &Model,
    action: &'static str,
    mut visit: impl FnMut(&dyn Observed, usize) -> Result<()>,
) -> Result<Report<Processed>> {
    if !is_over_numbers(model) {
        return for_each_batch_of_letters(source, model, action, visit);
    }
    let signals = Arc::new(measured::read(source, model)?);
    for records in measured::batches(&signals, model) {
        let batch = Measured::new(&signals, records.clone())?;
        visit(&batch, records.start).map_err(|error| batch.locate(error, ""))?;
    }
    let summary =
        Processed { records: signals.records().len(), letters: signals.rows(), action, unit: unit(model) };
    Ok(Report { summary, warnings: signals.warnings.clone() })
}

fn for_each_batch_of_letters(
    source: &Source,
    model: &Model,
    action: &'static str,
    mut visit: impl FnMut(&dyn Observed, usize) -> Result<()>,
) -> Result<Report<Processed>> {
    let mut reader = source.open(model.alphabet(), Layouts::Any)?;
    let (size, mut summary) = (batch_size(model), Processed::new(action));
    let (mut batch, mut next) = (Sequences::new(model.alphabet()), Sequences::new(model.alphabet()));
    let mut has_batch = reader.read_batch(&mut batch, size)?;
    while has_batch {
        let file = reader.name().to_owned();
        // Reading ahead fills the gaps between the engine's stages, but must not hold two chromosomes.
        let reads_ahead = rayon::current_num_threads() > 1 && batch.total_length() < 2 * size;
        let mut ahead = None;
        let visited = rayon::in_place_scope(|scope| {
            if reads_ahead {
                scope.spawn(|_| ahead = Some(reader.read_batch(&mut next, size)));
            }
            visit(&batch, summary.records)
        });
        visited.map_err(|error| batch.locate(error, &file))?;
        summary.add(&batch);
        has_batch = match ahead {
            Some(outcome) => {
                std::mem::swap(&mut batch, &mut next);
                outcome?
            }
            None => {
                next = Sequences::new(model.alphabet());
                reader.read_batch(&mut batch, size)?
            }
        };
    }
    Ok(Report::of(summary, &reader))
}
