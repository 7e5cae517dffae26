//! The posterior of each base.

use std::ops::Range;

use mendov_cpg::Finder;
use mendov_hmm::Block;
use mendov_seq::track;

use super::genome::Record;
use crate::files::model::Failure;

/// Gaps and undepleted DNA get the value zero, so that the track covers every base.
pub(super) fn write_track(
    track: &mut track::Writer,
    finder: &Finder,
    batch: &[Record],
) -> Result<(), Failure> {
    let encoder = track.encoder();
    let (mut started, mut covered) = (0, 0);
    let mut advance = |track: &mut track::Writer, record: usize, bases: Range<usize>| {
        while started <= record {
            if let Some(before) = started.checked_sub(1) {
                track.write(encoder.constant(covered..batch[before].span.end, 0))?;
            }
            if let Some(next) = batch.get(started) {
                track.start_record(&next.id, next.dna.len())?;
                covered = next.span.start;
            }
            started += 1;
        }
        track.write(encoder.constant(std::mem::replace(&mut covered, bases.end)..bases.start, 0))
    };
    let (records, spans): (Vec<_>, Vec<_>) =
        batch.iter().map(|record| (&record.dna, record.span.clone())).unzip();
    let encode = |Block { sequence, start, values }: Block<'_, f64>| {
        (sequence, start..start + values.len(), encoder.encode(&batch[sequence].id, start, values))
    };
    finder.posterior(&records, &spans, encode, |(record, bases, piece)| {
        advance(track, record, bases)?;
        Ok::<_, Failure>(track.write(piece)?)
    })?;
    Ok(advance(track, batch.len(), 0..0)?)
}
