//! Regions in the indexed formats that genome browsers load.

pub(crate) mod big;
mod tabix;

use std::collections::HashMap;
use std::ops::Range;

use bigtools::bed::autosql::bed_autosql;
use bigtools::beddata::BedParserStreamingIterator;
use bigtools::{BedEntry, BigBedWrite};
use mendov_io::{Dialect, Error, Output, Result, TextBuffer};
pub use tabix::{Index, Preset, write_indexed};

/// A line of BED4, or with a score of BED6.
#[derive(Clone, Debug, PartialEq)]
pub struct Bed<'a> {
    /// The record.
    pub chrom: &'a str,
    /// The record's length, for bigBed. If it is unknown, the end of its last region stands in.
    pub chrom_length: Option<usize>,
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// The fourth column.
    pub name: &'a str,
    /// From 0 to 1. It is written as a score from 0 to 1000.
    pub confidence: Option<f64>,
}

impl Bed<'_> {
    /// The score of BED and GFF.
    pub fn score(&self) -> Option<u32> {
        self.confidence.map(|confidence| (confidence * 1000.0).round() as u32)
    }

    /// Appends the line.
    pub fn write(&self, text: &mut TextBuffer) {
        let Range { start, end } = self.range;
        writeln!(text, "{}\t{start}\t{end}\t{}", Dialect::Bed.quote(self.chrom), self.rest());
    }

    /// The columns after the third.
    fn rest(&self) -> String {
        let name = Dialect::Bed.quote(self.name);
        self.score().map_or_else(|| name.to_string(), |score| format!("{name}\t{score}\t."))
    }
}

/// Writes regions, which may come in any order, as bigBed.
pub fn write_bigbed(mut regions: Vec<Bed<'_>>, output: &Output) -> Result<()> {
    let cannot_hold = |problem: &str| {
        Error::new(format_args!("bigBed cannot hold {problem}; write a .bed.gz instead"))
            .in_file(output.name())
    };
    regions.sort_by_key(|region| (region.chrom, region.range.start));
    let mut lengths = HashMap::new();
    for record in regions.chunk_by(|a, b| a.chrom == b.chrom) {
        let ends = record.iter().map(|region| region.chrom_length.unwrap_or(0).max(region.range.end));
        let length = u32::try_from(ends.max().unwrap_or(0));
        lengths.insert(
            record[0].chrom.to_owned(),
            length.map_err(|_| cannot_hold("a record of 2^32 bases or more"))?,
        );
    }
    if lengths.len() > big::MOST_RECORDS {
        return Err(cannot_hold(big::TOO_MANY));
    }
    let columns =
        bed_autosql(&regions.first().ok_or_else(|| cannot_hold("a result without regions"))?.rest());
    let entries = regions.iter().map(|region| {
        let (start, end) = (region.range.start as u32, region.range.end as u32);
        (region.chrom, BedEntry { start, end, rest: region.rest() })
    });
    big::write(output, |file, runtime| {
        let records = lengths.len();
        let mut writer = BigBedWrite::new(file, lengths);
        writer.options.max_zooms = big::zooms(records, writer.options.max_zooms);
        writer.autosql = Some(columns);
        writer.write(BedParserStreamingIterator::wrap_infallible_iter(entries, false), runtime)
    })
}
