//! Patterns under emission families.

use super::{Emissions, Measurements, Table, Weights, chunks};
use crate::{Counts, Error, Model, Patterns};

/// [`Patterns`] as input for an [`Engine`](crate::Engine): a table with a row for each.
pub struct Patterned<'a> {
    pub(crate) patterns: &'a Patterns,
    /// The patterns themselves, each as a position.
    distinct: Measurements<'a>,
    table: Table,
    /// The logarithm of what each row was divided by, which makes its largest weight one.
    factors: Vec<f64>,
}

impl Model {
    /// Patterns under this model's families, as input for an [`Engine`](crate::Engine).
    pub fn patterned<'a>(&self, patterns: &'a Patterns) -> Result<Patterned<'a>, Error> {
        let distinct = self.measurements(&patterns.distinct)?;
        let (table, factors) = distinct.tabulate();
        Ok(Patterned { patterns, distinct, table, factors })
    }
}

impl Patterned<'_> {
    /// Replaces the count of each pattern in each state by the families' statistics.
    pub(crate) fn to_statistics(&self, counts: &mut Counts) {
        let rows = std::mem::take(&mut counts.rows);
        counts.statistics = vec![0.0; super::Densities::statistics(&self.distinct)];
        let (mut reader, states) = (Weights::default(), self.table.states);
        for patterns in chunks(self.table.rows()) {
            let own = &rows[patterns.start * states..patterns.end * states];
            reader.count(&self.distinct, 0, patterns.start, own, counts);
        }
    }
}

impl Emissions for Patterned<'_> {
    fn sequences(&self) -> usize {
        self.patterns.sequences()
    }

    fn length(&self, sequence: usize) -> usize {
        self.patterns.length(sequence)
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        self.patterns.sequences[sequence].fill(start, rows);
    }

    fn log_factor(&self, sequence: usize) -> f64 {
        let own = &self.patterns.sequences[sequence];
        let of_steps: f64 = own.steps.iter().map(|step| self.factors[step.pattern as usize]).sum();
        let between = self.length(sequence) - own.steps.len();
        of_steps + self.factors.get(own.common as usize).map_or(0.0, |factor| factor * between as f64)
    }
}
