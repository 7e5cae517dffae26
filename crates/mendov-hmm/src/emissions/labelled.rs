//! Emissions of which some positions have a known label.

use std::ops::Range;

use super::{Blocks, Densities, Emissions, Table};
use crate::counts::add_counts;
use crate::{Error, Lanes};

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
    state_labels: Vec<usize>,
    /// The inner table, then a masked copy of each row for each label that it occurs with.
    table: Table,
    /// For each label, the copy of each inner row.
    copies: Vec<Vec<u32>>,
    /// For each copy, its inner row.
    originals: Vec<u32>,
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
        let mut copies = vec![Vec::new(); state_labels.iter().max().map_or(0, |last| last + 1)];
        let (mut originals, mut rows) = (Vec::new(), [0; 1024]);
        for (sequence, labelling) in labellings.iter().enumerate() {
            let mut free_from = 0;
            for (range, label) in labelling {
                let is_in_order = free_from <= range.start && range.start <= range.end;
                if !is_in_order || range.end > inner.length(sequence) || *label >= copies.len() {
                    return Err(Error::invalid(format_args!(
                        "sequence {sequence}: {range:?} is out of order, past the end or has an unknown label"
                    )));
                }
                free_from = range.end;
                copies[*label].resize(plain.rows(), 0);
                for start in range.clone().step_by(rows.len()).filter(|_| inner.densities().is_none()) {
                    let rows = &mut rows[..(range.end - start).min(1024)];
                    inner.rows(sequence, start, rows);
                    for &row in &*rows {
                        if copies[*label][row as usize] == 0 {
                            copies[*label][row as usize] =
                                u32::try_from(table.rows() + 1).map_err(Error::invalid)? - 1;
                            originals.push(row);
                            let masked =
                                |(&weight, own): (&f64, &usize)| if own == label { weight } else { 0.0 };
                            table
                                .weights
                                .extend(plain.row(row as usize).iter().zip(state_labels).map(masked));
                        }
                    }
                }
            }
        }
        Ok(Self { inner, labellings, state_labels: state_labels.to_vec(), table, copies, originals })
    }

    /// The labelled ranges among `positions`, counted from the first of those.
    fn known(
        &self,
        sequence: usize,
        Range { start, end }: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, usize)> {
        let labelling = &self.labellings[sequence];
        let first = labelling.partition_point(|(range, _)| range.end <= start);
        let within = labelling[first..].iter().take_while(move |(range, _)| range.start < end);
        within.map(move |(range, label)| (range.start.max(start) - start..range.end.min(end) - start, *label))
    }

    fn unmasked(&self) -> &dyn Densities {
        self.inner.densities().expect("only then are these densities")
    }

    /// Turns [`Counts::rows`](crate::Counts::rows) into counts of the inner table's rows.
    pub(crate) fn merge_copies(&self, counts: &mut Vec<f64>) {
        let states = self.table.states;
        let copied = counts.split_off(counts.len().min(self.inner.table().weights.len()));
        for (copy, &row) in copied.chunks_exact(states).zip(&self.originals) {
            add_counts(&mut counts[row as usize * states..], copy);
        }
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
        for (range, label) in
            self.known(sequence, start..start + rows.len()).filter(|_| self.table.rows() > 0)
        {
            rows[range].iter_mut().for_each(|row| *row = self.copies[label][*row as usize]);
        }
    }

    fn densities(&self) -> Option<&dyn Densities> {
        self.inner.densities().map(|_| self as &dyn Densities)
    }

    fn log_factor(&self, sequence: usize) -> f64 {
        self.inner.log_factor(sequence)
    }
}

/// The label is one more value of each position, and is negative where it is unknown.
impl Densities for Labelled<'_> {
    fn width(&self) -> usize {
        self.unmasked().width() + 1
    }

    fn values<'a>(&'a self, sequence: usize, positions: Range<usize>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        let width = self.width();
        buffer.clear();
        for row in
            self.unmasked().values(sequence, positions.clone(), &mut Vec::new()).chunks_exact(width - 1)
        {
            buffer.extend(row.iter().chain(&[-1.0]));
        }
        for (range, label) in self.known(sequence, positions) {
            range.for_each(|position| buffer[(position + 1) * width - 1] = label as f64);
        }
        buffer
    }

    fn logs(&self, values: Blocks<'_>, logs: &mut [Lanes]) {
        self.unmasked().logs(values, logs);
        let width = self.width();
        for (block, logs) in logs.chunks_exact_mut(self.state_labels.len()).enumerate() {
            let known = values.get(block, width)[width - 1].0;
            for (logs, &own) in logs.iter_mut().zip(&self.state_labels) {
                for (log, known) in logs.0.iter_mut().zip(known) {
                    *log = if known < 0.0 || known == own as f64 { *log } else { f64::NEG_INFINITY };
                }
            }
        }
    }

    fn depth(&self) -> f64 {
        self.unmasked().depth()
    }

    fn statistics(&self) -> usize {
        self.unmasked().statistics()
    }

    fn count(&self, values: Blocks<'_>, posteriors: Blocks<'_>, sums: &mut [Lanes]) {
        self.unmasked().count(values, posteriors, sums);
    }
}
