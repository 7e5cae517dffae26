//! The posterior of each base.

use std::ops::Range;

use mendov_cpg::Finder;
use mendov_hmm::TileValues;
use mendov_io::Result;
use mendov_seq::track::{Decimals, Place, Track, Writer};

use super::genome::Record;

/// Gaps and undepleted DNA get the value zero, so that the track covers every base.
pub(super) fn write_track(track: &mut Track, places: u32, finder: &Finder, batch: &[Record]) -> Result<()> {
    let mut writer = Writer::of_values(track, places)?;
    let encoder = writer.encoder();
    let (mut started, mut covered) = (0, 0);
    let mut advance = |writer: &mut Writer<'_, Decimals>, record: usize, bases: Range<usize>| {
        while started <= record {
            if let Some(before) = started.checked_sub(1) {
                writer.write(encoder.constant(covered..batch[before].span.end, 0))?;
            }
            if let Some(next) = batch.get(started) {
                writer.start_record(&next.id, next.dna.len())?;
                covered = next.span.start;
            }
            started += 1;
        }
        writer.write(encoder.constant(std::mem::replace(&mut covered, bases.end)..bases.start, 0))
    };
    let (records, spans): (Vec<_>, Vec<_>) =
        batch.iter().map(|record| (&record.dna, record.span.clone())).unzip();
    let encode = |TileValues { sequence, start, values }: TileValues<'_, f64>| {
        (
            sequence,
            start..start + values.len(),
            encoder.encode(Place::part(&batch[sequence].id, start), values),
        )
    };
    finder.posterior(&records, &spans, encode, |(record, bases, piece)| {
        advance(&mut writer, record, bases)?;
        writer.write(piece)
    })?;
    advance(&mut writer, batch.len(), 0..0)?;
    writer.close()
}
