//! Emission weights that the caller computed.

use std::borrow::Cow;
use std::ops::Range;

use super::{Blocks, Densities, Emissions, Table};
use crate::numbers::{first_where, starts};
use crate::{Error, Lanes};

/// A caller's own log-likelihood of each position under each state: any emission family.
///
/// ```
/// use mendov_hmm::{Engine, Graph, Likelihoods};
///
/// // Two Gaussians of unit variance, up to a constant.
/// let logs: Vec<f64> = [0.1, -0.3, 5.2, 4.9_f64]
///     .iter()
///     .flat_map(|x| [0.0, 5.0].map(|mean| -0.5 * (x - mean).powi(2)))
///     .collect();
/// let graph = Graph::dense(&[0.5, 0.5], &[0.9, 0.1, 0.1, 0.9])?;
/// let data = Likelihoods::new(2, logs, &[4])?;
/// assert_eq!(Engine::new(&graph, &data)?.viterbi()?[0].states, [0, 0, 1, 1]);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Likelihoods<'a> {
    table: Table,
    logs: Cow<'a, [f64]>,
    /// The first position of each sequence, and the number of positions.
    starts: Vec<usize>,
}

impl Likelihoods<'static> {
    /// From natural logarithms, a row of `states` for each position, the sequences end to end.
    pub fn new(states: usize, logs: Vec<f64>, lengths: &[usize]) -> Result<Self, Error> {
        Self::of(states, logs.into(), lengths)
    }
}

impl<'a> Likelihoods<'a> {
    /// The same without a copy.
    pub fn borrowed(states: usize, logs: &'a [f64], lengths: &[usize]) -> Result<Self, Error> {
        Self::of(states, logs.into(), lengths)
    }

    fn of(states: usize, logs: Cow<'a, [f64]>, lengths: &[usize]) -> Result<Self, Error> {
        let positions =
            lengths.iter().try_fold(0_usize, |sum, &length| sum.checked_add(length)).unwrap_or(usize::MAX);
        if states == 0 || positions.checked_mul(states) != Some(logs.len()) {
            return Err(Error::invalid(format_args!(
                "{} log-likelihoods do not fill {positions} positions × {states} states",
                logs.len()
            )));
        }
        if let Some(i) = first_where(&logs, |log| log.is_nan() | (log == f64::INFINITY)) {
            return Err(Error::invalid(format_args!(
                "the log-likelihood of position {} is {}",
                i / states,
                logs[i]
            )));
        }
        Ok(Self { table: Table::empty(states), logs, starts: starts(lengths) })
    }
}

impl Emissions for Likelihoods<'_> {
    fn sequences(&self) -> usize {
        self.starts.len() - 1
    }

    fn length(&self, sequence: usize) -> usize {
        self.starts[sequence + 1] - self.starts[sequence]
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, _: usize, _: usize, _: &mut [u32]) {}

    fn densities(&self) -> Option<&dyn Densities> {
        Some(self)
    }
}

impl Densities for Likelihoods<'_> {
    fn width(&self) -> usize {
        self.table.states
    }

    fn values<'a>(&'a self, sequence: usize, positions: Range<usize>, _: &'a mut Vec<f64>) -> &'a [f64] {
        &self.logs[(self.starts[sequence] + positions.start) * self.width()..]
            [..positions.len() * self.width()]
    }

    fn logs(&self, values: Blocks<'_>, logs: &mut [Lanes]) {
        for (block, logs) in logs.chunks_exact_mut(self.width()).enumerate() {
            logs.copy_from_slice(values.get(block, logs.len()));
        }
    }
}
