//! The seam between the engine and the data: each position names a row of emission weights, or has
//! values that its weights are worked out from.

mod densities;
mod labelled;
mod letters;
mod likelihoods;
mod measurements;
mod packed;
mod patterned;
mod reader;

pub use densities::{Blocks, Densities};
pub use labelled::{Labelled, Labelling};
pub use letters::Letters;
pub(crate) use letters::{Contexts, emission_table};
pub use likelihoods::Likelihoods;
pub use measurements::Measurements;
use mendov_prob::Extended;
pub use packed::PackedLetters;
pub use patterned::Patterned;
pub(crate) use reader::{Weights, chunks, log_factor};

use crate::Error;
use crate::engine::compact;

/// Sequences as the engine sees them.
///
/// Implement this for data whose positions fall into classes, such as binned counts.
pub trait Emissions: Sync {
    /// The number of sequences.
    fn sequences(&self) -> usize;

    /// The number of positions in a sequence.
    fn length(&self, sequence: usize) -> usize;

    /// The weights that [`Emissions::rows`] refers to.
    fn table(&self) -> &Table;

    /// Fills `rows` with the table row of each position from `start` on.
    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]);

    /// The logarithm of a factor that was taken out of all the sequence's weights together.
    fn log_factor(&self, _sequence: usize) -> f64 {
        0.0
    }

    /// What to use in place of the table, which is then [empty](Table::empty).
    fn densities(&self) -> Option<&dyn Densities> {
        None
    }
}

/// Rows of emission weights between 0 and 1, with a column for each state.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) states: usize,
    /// In the form of [`compact`].
    pub(crate) weights: Vec<f64>,
    /// Nearly all positions use rows below this.
    pub(crate) common_rows: usize,
}

impl Table {
    /// From row-major weights.
    pub fn new(states: usize, weights: Vec<f64>) -> Result<Self, Error> {
        if states == 0 || !weights.len().is_multiple_of(states) || weights.len() / states >= u32::MAX as usize
        {
            return Err(Error::invalid(format_args!(
                "{} weights make no table of {states} columns",
                weights.len()
            )));
        }
        match weights.iter().find(|weight| !(0.0..=1.0 + 1e-6).contains(*weight)) {
            Some(weight) => {
                Err(Error::invalid(format_args!("the emission weight {weight} is not between 0 and 1")))
            }
            None => Ok(Self { states, common_rows: weights.len() / states, weights }),
        }
    }

    /// No rows, for a source with [`Densities`].
    pub fn empty(states: usize) -> Self {
        Self { states, weights: Vec::new(), common_rows: 0 }
    }

    /// Adds the rows of another table below these.
    ///
    /// # Panics
    ///
    /// If that has another number of states.
    pub fn append(&mut self, other: &Self) {
        assert_eq!(self.states, other.states);
        self.weights.extend(&other.weights);
        self.common_rows = self.rows();
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.weights.len() / self.states
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.weights[row * self.states..][..self.states]
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize, state: usize) -> Extended {
        compact::expand(self.weights[row * self.states + state])
    }
}
