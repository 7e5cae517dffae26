//! A batch of records, of letters or of numbers, as the verbs see it.

use std::borrow::Cow;
use std::ops::Range;

use mendov_hmm::{Batch, Emissions, Model};
use mendov_io::{Error, Text};
use mendov_seq::Sequences;
use mendov_seq::signal::Grid;

use super::records::locate;

/// Records with emissions and coordinates. The engine counts a record's positions from 0, and results
/// are in its bases.
pub(super) trait Observed: Sync {
    /// The number of records.
    fn count(&self) -> usize;

    fn id(&self, index: usize) -> &str;

    /// A record's positions.
    fn length(&self, index: usize) -> usize;

    /// The bases of each position.
    fn grid(&self, index: usize) -> Cow<'_, Grid>;

    /// The first position's base, if each position is one base. Results then need no grid.
    fn offset(&self, index: usize) -> Option<usize>;

    /// The bases of the whole record, if the input tells.
    fn record_length(&self, index: usize) -> Option<usize>;

    /// What was observed at a position.
    fn spelling(&self, model: &Model, index: usize, position: usize) -> Text;

    /// A record's tracks and its rows of values, if it has numbers.
    fn numbers(&self, _index: usize) -> Option<(&[String], &[f64])> {
        None
    }

    fn emissions<'a>(&'a self, model: &'a Model) -> Result<Box<dyn Emissions + 'a>, mendov_hmm::Error>;

    /// For training, and for scores with labels.
    fn batch(&self) -> Batch<'_>;

    /// Puts an error of the engine in terms of the input. `file` is for letters, which do not know theirs.
    fn locate(&self, error: Error, file: &str) -> Error;

    /// From a record's first base in this batch to its last.
    fn span(&self, index: usize) -> Range<usize> {
        let length = self.length(index);
        self.offset(index).map_or_else(|| self.grid(index).span(0..length), |offset| offset..offset + length)
    }

    /// The length that a track states for a record.
    fn track_length(&self, index: usize) -> usize {
        self.record_length(index).unwrap_or(0).max(self.span(index).end)
    }
}

impl Observed for Sequences {
    fn count(&self) -> usize {
        self.len()
    }

    fn id(&self, index: usize) -> &str {
        self.id(index)
    }

    fn length(&self, index: usize) -> usize {
        self.get(index).len()
    }

    fn grid(&self, index: usize) -> Cow<'_, Grid> {
        Cow::Owned(Grid::regular(self.span(index), 1))
    }

    fn offset(&self, index: usize) -> Option<usize> {
        Some(self.offset(index))
    }

    fn record_length(&self, index: usize) -> Option<usize> {
        Some(self.record_length(index))
    }

    fn spelling(&self, model: &Model, index: usize, position: usize) -> Text {
        model.alphabet().spelling(self.get(index).at(position)).into()
    }

    fn emissions<'a>(&'a self, model: &'a Model) -> Result<Box<dyn Emissions + 'a>, mendov_hmm::Error> {
        Ok(Box::new(model.letters(self.iter())?))
    }

    fn batch(&self) -> Batch<'_> {
        Batch::new(self.iter())
    }

    fn locate(&self, error: Error, file: &str) -> Error {
        locate(error, file, |index| (self.id(index), self.span(index)))
    }
}
