//! Counts of methylated reads as input for the engine: a row of the table for each pair of counts.

use mendov_hmm::{Emissions, Error, Spacing, Table};
use mendov_seq::methylation::Site;

/// Deeper sites are scaled down to this. Sites differ so much that more reads would tell little.
const MOST_READS: u32 = 64;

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
    pub sequences: &'a [&'a [Site]],
    pub table: Table,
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
    }
}
