//! Emission weights that the caller computed.

use super::{Emissions, Table};
use crate::Error;
use crate::engine::compact;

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
pub struct Likelihoods {
    table: Table,
    /// The first row of each sequence, and the number of rows.
    starts: Vec<usize>,
    log_factors: Vec<f64>,
}

impl Likelihoods {
    /// From natural logarithms, a row of `states` for each position, the sequences end to end.
    pub fn new(states: usize, mut logs: Vec<f64>, lengths: &[usize]) -> Result<Self, Error> {
        let positions =
            lengths.iter().try_fold(0_usize, |sum, &length| sum.checked_add(length)).unwrap_or(usize::MAX);
        if states == 0 || positions >= u32::MAX as usize || positions.checked_mul(states) != Some(logs.len())
        {
            return Err(Error::invalid(format_args!(
                "{} log-likelihoods do not fill {positions} positions × {states} states",
                logs.len()
            )));
        }
        if let Some(i) = logs.iter().position(|log| log.is_nan() || *log == f64::INFINITY) {
            return Err(Error::invalid(format_args!(
                "the log-likelihood of position {} is {}",
                i / states,
                logs[i]
            )));
        }
        let mut rows = logs.chunks_exact_mut(states);
        let take_out_largest = |row: &mut [f64]| {
            let top = row.iter().fold(f64::MIN, |top, &log| top.max(log));
            row.iter_mut().for_each(|log| *log = compact::from_ln(*log - top));
            if top == f64::MIN { 0.0 } else { top }
        };
        let log_factors =
            lengths.iter().map(|&length| rows.by_ref().take(length).map(take_out_largest).sum()).collect();
        let mut starts = vec![0];
        lengths.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        Ok(Self {
            table: Table { states, weights: logs, common_rows: positions, pooled: false },
            starts,
            log_factors,
        })
    }
}

impl Emissions for Likelihoods {
    fn sequences(&self) -> usize {
        self.log_factors.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.starts[sequence + 1] - self.starts[sequence]
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        rows.iter_mut()
            .zip(self.starts[sequence] + start..)
            .for_each(|(row, position)| *row = position as u32);
    }

    fn log_factor(&self, sequence: usize) -> f64 {
        self.log_factors[sequence]
    }
}
