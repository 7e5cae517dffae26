//! Going through a model's input a batch at a time.

use std::ops::Range;

use mendov_hmm::Model;
use mendov_io::{Error, Result};
use mendov_seq::track::Place;
use mendov_seq::{Layouts, Sequences};

use crate::verbs::{Processed, Report, Source};

/// Enough to keep every thread busy. The engine keeps a few vectors for each record, so a model
/// with many states gets fewer at a time.
pub(super) fn batch_size(model: &Model) -> usize {
    ((1 << 25) / model.owners().len()).clamp(1 << 15, 1 << 23)
}

/// The part of its record that a sequence covers.
pub(super) fn span(batch: &Sequences, index: usize) -> Range<usize> {
    batch.offset(index)..batch.offset(index) + batch.get(index).len()
}

/// Where `count` positions of a sequence lie, from its position `start` on.
pub(super) fn place(batch: &Sequences, index: usize, start: usize, count: usize) -> Place<'_> {
    Place {
        id: batch.id(index),
        start: batch.offset(index) + start,
        is_whole: count == batch.get(index).len(),
    }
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

pub(super) fn locate_in(error: Error, file: &str, batch: &Sequences) -> Error {
    locate(error, file, |index| (batch.id(index), span(batch, index)))
}

/// Shows `visit` each batch and the number of records before it.
pub(super) fn for_each_batch(
    source: &Source,
    model: &Model,
    action: &'static str,
    mut visit: impl FnMut(&Sequences, usize) -> Result<()>,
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
        visited.map_err(|error| locate_in(error, &file, &batch))?;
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
