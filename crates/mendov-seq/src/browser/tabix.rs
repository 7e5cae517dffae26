//! BGZF with an index, as `tabix` makes it.

use std::io;

use mendov_io::{Output, Result, TextBuffer};
use noodles_core::Position;
use noodles_csi::binning_index::Indexer;
use noodles_csi::binning_index::index::header::{Builder, ReferenceSequenceNames};
use noodles_csi::binning_index::index::reference_sequence::{self, bin::Chunk};

use super::Bed;

/// The smallest bins have 2^14 bases, and each level above has bins 8 times as long.
const MIN_SHIFT: u8 = 14;
const TBI_DEPTH: u8 = 5;
const CSI_DEPTH: u8 = 8;

/// The columns in which a line has its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    /// 1, 2 and 3, counted from 0.
    Bed,
    /// 1, 4 and 5, counted from 1.
    Gff,
}

/// The bytes of an index file.
pub enum Index {
    /// The usual kind, which every browser reads.
    Tbi(Vec<u8>),
    /// The kind for positions from 2^29 on.
    Csi(Vec<u8>),
}

/// A line's record, its first and last base counted from 1, and its bytes in the file.
type Entry = (usize, Position, Position, Chunk);

/// Writes `header` and a line for each row to a BGZF output. Records keep the order in which they first
/// come, and within each the rows are sorted.
pub fn write_indexed<R>(
    rows: &[R],
    place: impl Fn(&R) -> Bed<'_>,
    line: impl Fn(&R, &mut TextBuffer),
    (preset, header): (Preset, &str),
    output: &mut Output,
) -> Result<Index> {
    let (mut numbers, mut text) = (ReferenceSequenceNames::default(), TextBuffer::default());
    let mut sorted: Vec<_> =
        rows.iter().map(|row| (numbers.insert_full(place(row).chrom.into()).0, row)).collect();
    sorted.sort_by_key(|&(record, row)| (record, place(row).range.start));
    output.write_bgzf(header.as_bytes())?;
    let (mut names, mut entries) = (ReferenceSequenceNames::default(), Vec::new());
    for (_, row) in sorted {
        text.clear();
        line(row, &mut text);
        // The index needs the id as the line spells it, which GFF may have escaped.
        let id = text.as_bytes().split(|&byte| byte == b'\t').next().unwrap_or_default();
        let (range, bytes) = (place(row).range, output.write_bgzf(text.as_bytes())?);
        let [first, last] = [range.start, range.end.saturating_sub(1).max(range.start)]
            .map(|base| Position::new(base + 1).expect("it is not 0"));
        entries.push((names.insert_full(id.into()).0, first, last, Chunk::new(bytes.start, bytes.end)));
    }
    encode(&entries, names, preset).map_err(|cause| output.write_error(&cause))
}

fn encode(entries: &[Entry], names: ReferenceSequenceNames, preset: Preset) -> io::Result<Index> {
    let columns = if preset == Preset::Bed { Builder::bed() } else { Builder::gff() };
    let header = columns.set_reference_sequence_names(names).build();
    if entries.iter().all(|&(_, _, last, _)| last.get() < 1 << (MIN_SHIFT + 3 * TBI_DEPTH)) {
        let mut writer = noodles_tabix::io::Writer::new(Vec::new());
        writer.write_index(&index(entries, header, TBI_DEPTH)?)?;
        writer.into_inner().finish().map(Index::Tbi)
    } else {
        let mut writer = noodles_csi::io::Writer::new(Vec::new());
        writer.write_index(&index(entries, header, CSI_DEPTH)?)?;
        writer.into_inner().finish().map(Index::Csi)
    }
}

fn index<I: reference_sequence::Index + Default>(
    entries: &[Entry],
    header: noodles_csi::binning_index::index::Header,
    depth: u8,
) -> io::Result<noodles_csi::binning_index::Index<I>> {
    let records = header.reference_sequence_names().len();
    let mut indexer = Indexer::new(MIN_SHIFT, depth).expect("the bins fit").set_header(header);
    for &(record, first, last, bytes) in entries {
        indexer.add_record(Some((record, first, last, true)), bytes).map_err(io::Error::other)?;
    }
    Ok(indexer.build(records))
}
