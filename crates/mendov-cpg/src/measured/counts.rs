//! Counts of methylated reads as input for the engine: a row of the table for each pair of counts.
//! The same rows come a second time, for the sites of [depleted](super::depleted) stretches.

use std::ops::Range;

use mendov_hmm::{Emissions, Error, Spacing, Table};
use mendov_seq::methylation::Site;

/// Deeper sites are scaled down to this. Sites differ so much that more reads would tell little.
const MOST_READS: u32 = 64;
pub(super) const PAIRS: usize = ((MOST_READS + 1) * (MOST_READS + 2) / 2) as usize;

/// `(methylated, reads)` for each row.
pub(super) fn pairs() -> impl Iterator<Item = (f64, f64)> {
    (0..=MOST_READS).flat_map(|reads| (0..=reads).map(move |methylated| (methylated.into(), reads.into())))
}

#[inline]
fn row(site: &Site) -> u32 {
    let (mut methylated, mut reads) = (u32::from(site.methylated), u32::from(site.reads));
    if reads > MOST_READS {
        (methylated, reads) = ((methylated * MOST_READS + reads / 2) / reads, MOST_READS);
    }
    reads * (reads + 1) / 2 + methylated.min(reads)
}

pub(super) fn spacing(sequences: &[&[Site]]) -> Result<Spacing, Error> {
    Spacing::new(sequences.iter().map(|sites| sites.iter().map(|site| site.position.into())))
}

pub(super) struct Reads<'a> {
    sequences: &'a [&'a [Site]],
    /// For each sequence, in order and apart.
    depleted: Vec<Vec<Range<usize>>>,
    pub table: Table,
}

impl<'a> Reads<'a> {
    /// The table is yet to be set.
    pub fn new(sequences: &'a [&'a [Site]]) -> Self {
        Self { sequences, depleted: vec![Vec::new(); sequences.len()], table: Table::empty(0) }
    }

    /// Looks for depleted stretches.
    pub fn with_depleted(self) -> Self {
        Self {
            depleted: self.sequences.iter().map(|sites| super::depleted::stretches(sites)).collect(),
            ..self
        }
    }

    pub fn has_depleted(&self) -> bool {
        self.depleted.iter().any(|stretches| !stretches.is_empty())
    }
}

impl Emissions for Reads<'_> {
    fn sequences(&self) -> usize {
        self.sequences.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.sequences[sequence].len()
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        rows.iter_mut().zip(&self.sequences[sequence][start..]).for_each(|(own, site)| *own = row(site));
        let (all, end) = (&self.depleted[sequence], start + rows.len());
        let from_start = &all[all.partition_point(|stretch| stretch.end <= start)..];
        for stretch in from_start.iter().take_while(|stretch| stretch.start < end) {
            let inside = &mut rows[stretch.start.max(start) - start..stretch.end.min(end) - start];
            inside.iter_mut().for_each(|row| *row += PAIRS as u32);
        }
    }
}
