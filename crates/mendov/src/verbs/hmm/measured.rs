//! Numbers as a model's input.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use mendov_hmm::{Batch, Emissions, Family, Model, Numbers, Track};
use mendov_io::{Error, Number, Result, Text};
use mendov_seq::signal::{Grid, Series, Signals, Zeroless};

use super::observed::Observed;
use super::records::batch_size;
use crate::verbs::Source;

pub(super) fn is_over_numbers(model: &Model) -> bool {
    !model.tracks().is_empty()
}

pub(super) fn columns(model: &Model) -> Vec<String> {
    model.columns().map(String::from).collect()
}

/// The columns of a model, in its order.
pub(super) fn read(source: &Source, model: &Model) -> Result<Signals> {
    let mut signals = source.read_numbers(columns(model))?;
    check_gaps(&mut signals, source, model.tracks())?;
    Ok(signals)
}

/// Coverage is often written without its zeros, and no format says whether it was. Counts that come
/// down to 1 and never to 0 are refused until the user has said; other such tracks get a warning.
pub(super) fn check_gaps(signals: &mut Signals, source: &Source, tracks: &[Track]) -> Result<()> {
    if source.tracks.uncovered.is_some() || source.tracks.per_interval {
        return Ok(());
    }
    for Zeroless { column, least, record, gap } in std::mem::take(&mut signals.zeroless) {
        let name = &signals.columns()[column];
        let is_count = |track: &Track| {
            track.columns.contains(name)
                && !matches!(track.family, Family::Gaussian { .. } | Family::StudentT)
        };
        let problem = format!(
            "the track has gaps, as at {}-{}, and no value is 0; if a gap means 0, give `bin` with `uncovered` zero, and if it means no data, `uncovered` missing",
            gap.start, gap.end
        );
        let error = Error::new(problem).in_file(signals.file(0, Some(column))).in_record(&record);
        if least <= 1.0 && tracks.iter().any(is_count) {
            return Err(error);
        }
        signals.warnings.push(error.to_string());
    }
    Ok(())
}

/// The records of each batch, for a verb that goes through them once.
pub(super) fn batches(signals: &Signals, model: &Model) -> Vec<Range<usize>> {
    /// The engine keeps a few vectors for each record, however short.
    const LEAST_RECORD_SIZE: usize = 64;
    let (records, most) = (signals.records(), batch_size(model));
    let (mut batches, mut size) = (Vec::<Range<usize>>::new(), 0);
    for (index, record) in records.iter().enumerate() {
        match batches.last_mut() {
            Some(batch) if size < most => batch.end += 1,
            _ => {
                batches.push(index..index + 1);
                size = 0;
            }
        }
        size += record.rows.len().max(LEAST_RECORD_SIZE);
    }
    batches
}

/// Some neighbouring records of the data.
pub(super) struct Measured<'a> {
    signals: Arc<Signals>,
    records: Range<usize>,
    numbers: Numbers<'a>,
}

impl Measured<'static> {
    /// Batches that own their values, to be kept from pass to pass. Each table is one, so that sharing
    /// the tables out among processes changes no sum.
    pub fn of_tables(mut signals: Signals) -> Result<Vec<Self>> {
        let (mut values, signals) = (signals.take_values(), Arc::new(signals));
        let (mut end, mut batches) = (signals.records().len(), Vec::new());
        for table in signals.records().chunk_by(|a, b| a.table == b.table).rev() {
            let own = match table[0].rows.start * signals.columns().len() {
                0 => std::mem::take(&mut values),
                first => values.split_off(first),
            };
            values.shrink_to_fit();
            batches.push(Self::with_values(&signals, end - table.len()..end, own.into()));
            end -= table.len();
        }
        batches.into_iter().rev().collect()
    }
}

impl<'a> Measured<'a> {
    pub fn new(signals: &'a Arc<Signals>, records: Range<usize>) -> Result<Self> {
        let own = &signals.records()[records.clone()];
        let rows = own.first().zip(own.last()).map_or(0..0, |(first, last)| first.rows.start..last.rows.end);
        Self::with_values(signals, records, signals.values_of(rows).into())
    }

    fn with_values(signals: &Arc<Signals>, records: Range<usize>, values: Cow<'a, [f64]>) -> Result<Self> {
        let lengths: Vec<usize> =
            signals.records()[records.clone()].iter().map(|record| record.rows.len()).collect();
        let numbers =
            Numbers::new(signals.columns().len(), values, &lengths).map_err(|error| match error {
                mendov_hmm::Error::Value { sequence, position, column, problem } => {
                    signals.error(records.start + sequence, position, Some(column), &problem)
                }
                other => other.into(),
            })?;
        Ok(Self { signals: signals.clone(), records, numbers })
    }

    /// The memory that its values take.
    pub fn bytes(&self) -> usize {
        (0..self.count()).map(|index| size_of_val(self.numbers.rows(index, 0..self.length(index)))).sum()
    }

    fn series(&self, index: usize) -> &Series {
        &self.signals.records()[self.records.start + index]
    }

    fn row(&self, index: usize, position: usize) -> &[f64] {
        self.numbers.rows(index, position..position + 1)
    }
}

impl Observed for Measured<'_> {
    fn count(&self) -> usize {
        self.records.len()
    }

    fn id(&self, index: usize) -> &str {
        &self.series(index).id
    }

    fn length(&self, index: usize) -> usize {
        self.series(index).rows.len()
    }

    fn grid(&self, index: usize) -> Cow<'_, Grid> {
        Cow::Borrowed(&self.series(index).grid)
    }

    fn offset(&self, index: usize) -> Option<usize> {
        self.series(index).grid.offset()
    }

    fn record_length(&self, index: usize) -> Option<usize> {
        self.series(index).length
    }

    fn spelling(&self, _: &Model, index: usize, position: usize) -> Text {
        let spell = |&value: &f64| if value.is_nan() { "NA".into() } else { Number(value).to_string() };
        self.row(index, position).iter().map(spell).collect::<Vec<_>>().join(",").into()
    }

    fn numbers(&self, index: usize) -> Option<(&[String], &[f64])> {
        Some((self.signals.columns(), self.numbers.rows(index, 0..self.length(index))))
    }

    fn emissions<'a>(&'a self, model: &'a Model) -> Result<Box<dyn Emissions + 'a>, mendov_hmm::Error> {
        Ok(Box::new(model.measurements(&self.numbers)?))
    }

    fn batch(&self) -> Batch<'_> {
        Batch::of_numbers(&self.numbers)
    }

    fn locate(&self, error: Error, _: &str) -> Error {
        let at = |index: usize, position: usize, column: Option<usize>, problem: &str| {
            self.signals.error(self.records.start + index, position, column, problem)
        };
        match error.cause() {
            Some(&mendov_hmm::Error::Value { sequence, position, column, ref problem }) => {
                let is_fraction = self.row(sequence, position)[column].fract() > 0.0;
                let advice = "; if `bin` has averaged counts, give `aggregate` sum or rounded";
                let advice = if is_fraction && self.signals.are_tracks() { advice } else { "" };
                at(sequence, position, Some(column), &format!("{problem}{advice}"))
            }
            Some(&mendov_hmm::Error::Impossible { sequence, position }) => {
                let last = self.length(sequence).saturating_sub(1);
                let why = if position <= last { "no path reaches it" } else { "no path can end there" };
                let problem = format!("impossible under the model, with any labels that were given: {why}");
                at(sequence, position.min(last), None, &problem)
            }
            Some(mendov_hmm::Error::Invalid(_)) => error.in_file(self.signals.name()),
            _ => error,
        }
    }
}
