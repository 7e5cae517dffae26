//! Counts of methylated reads as input for the engine: a row of the table for each pair of counts.
//! The same rows come again for each level of the depleted domains that there are.

use mendov_hmm::{Emissions, Error, Spacing, Table};
use mendov_seq::methylation::Site;

use super::depleted::{Depleted, LEVELS};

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
    sequences: &'a [&'a [Site]],
    table: Table,
    /// For each sequence, its depleted windows, each with the first of its own rows.
    depleted: Vec<Vec<(Depleted, u32)>>,
}

impl<'a> Reads<'a> {
    pub fn new(sequences: &'a [&'a [Site]], table: Table) -> Self {
        Self { sequences, table, depleted: vec![Vec::new(); sequences.len()] }
    }

    /// Gives these windows of each sequence the rows that `table_of` makes for their level.
    pub fn set_depleted(
        &mut self,
        windows: impl Iterator<Item = Vec<Depleted>>,
        table_of: impl Fn(f64) -> Result<Table, Error>,
    ) -> Result<(), Error> {
        let mut first_rows = [None; LEVELS.len()];
        for (own, windows) in self.depleted.iter_mut().zip(windows) {
            for window in windows {
                let next_row = self.table.rows() as u32;
                let first_row = *first_rows[window.step].get_or_insert(next_row);
                if first_row == next_row {
                    self.table.append(&table_of(LEVELS[window.step])?);
                }
                own.push((window, first_row));
            }
        }
        Ok(())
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
        let from_start = &all[all.partition_point(|(window, _)| window.sites.end <= start)..];
        for (window, first_row) in from_start.iter().take_while(|(window, _)| window.sites.start < end) {
            let inside = window.sites.start.max(start) - start..window.sites.end.min(end) - start;
            rows[inside].iter_mut().for_each(|row| *row += first_row);
        }
    }
}
