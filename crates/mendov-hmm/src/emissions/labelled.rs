//! Emissions of which some positions have a known label.

use std::ops::Range;

use super::{Emissions, Table};
use crate::Error;

/// What is known of one sequence's labels: ranges in order that do not overlap, each with the
/// index of its label. Positions outside them may have any label.
pub type Labelling = Vec<(Range<usize>, usize)>;

/// Emissions under which a state is impossible wherever another label is known to hold.
///
/// The likelihood is then the joint probability of sequence and labelling, and expected counts
/// are those of supervised or partly supervised training.
pub struct Labelled<'a> {
    inner: &'a dyn Emissions,
    labellings: &'a [Labelling],
    /// The inner table, then a copy for each label that occurs.
    table: Table,
    first_row: Vec<u32>,
}

impl<'a> Labelled<'a> {
    /// `state_labels` gives each state's label; `labellings` has an entry for each sequence.
    pub fn new(
        inner: &'a dyn Emissions,
        state_labels: &[usize],
        labellings: &'a [Labelling],
    ) -> Result<Self, Error> {
        let plain = inner.table();
        if labellings.len() != inner.sequences() || state_labels.len() != plain.states {
            return Err(Error::invalid("give one labelling for each sequence and one label for each state"));
        }
        let mut table = Table { common_rows: 0, ..plain.clone() };
        let mut first_row = vec![0; state_labels.iter().max().map_or(0, |last| last + 1)];
        for (sequence, labelling) in labellings.iter().enumerate() {
            let mut free_from = 0;
            for (range, label) in labelling {
                if range.start < free_from
                    || range.start > range.end
                    || range.end > inner.length(sequence)
                    || *label >= first_row.len()
                {
                    return Err(Error::invalid(format_args!(
                        "sequence {sequence}: {range:?} is out of order, past the end or has an unknown label"
                    )));
                }
                free_from = range.end;
                if first_row[*label] == 0 {
                    first_row[*label] = u32::try_from(table.rows() + plain.rows()).map_err(Error::invalid)?
                        - plain.rows() as u32;
                    let masked = |(&weight, own): (&f64, &usize)| if own == label { weight } else { 0.0 };
                    table.weights.extend(plain.weights.iter().zip(state_labels.iter().cycle()).map(masked));
                }
            }
        }
        Ok(Self { inner, labellings, table, first_row })
    }
}

impl Emissions for Labelled<'_> {
    fn sequences(&self) -> usize {
        self.inner.sequences()
    }

    fn length(&self, sequence: usize) -> usize {
        self.inner.length(sequence)
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        self.inner.rows(sequence, start, rows);
        let (labelling, end) = (&self.labellings[sequence], start + rows.len());
        let first = labelling.partition_point(|(range, _)| range.end <= start);
        for (range, label) in labelling[first..].iter().take_while(|(range, _)| range.start < end) {
            let shift = self.first_row[*label];
            rows[range.start.max(start) - start..range.end.min(end) - start]
                .iter_mut()
                .for_each(|row| *row += shift);
        }
    }

    fn log_factor(&self, sequence: usize) -> f64 {
        self.inner.log_factor(sequence)
    }
}
