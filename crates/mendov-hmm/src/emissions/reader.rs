//! Emissions position by position, for the algorithms that go through a sequence in order.

use std::ops::Range;

use mendov_runtime::fearless_simd::prelude::*;
use mendov_runtime::{Isa, check_interrupt, dispatch};

use super::{Blocks, Densities, Emissions};
use crate::Counts;
use crate::counts::add_counts;
use crate::engine::compact;
use crate::lanes::{LOWEST_LOG, Lanes, exp, largest};

/// The positions of a sequence, [`Weights::CHUNK`] at a time, with a check for an interrupt before each.
pub(crate) fn chunks(length: usize) -> impl Iterator<Item = Range<usize>> {
    let chunk = move |first: usize| first..length.min(first + Weights::CHUNK);
    (0..length).step_by(Weights::CHUNK).map(chunk).inspect(|_| check_interrupt())
}

/// The logarithm of all that [`Weights::read`] takes out of a sequence's weights.
pub(crate) fn log_factor(data: &dyn Emissions, sequence: usize) -> f64 {
    let (mut weights, states) = (Weights::default(), data.table().states);
    let Some(densities) = data.densities() else { return data.log_factor(sequence) };
    let of_chunk = |positions: Range<usize>| {
        weights.compute(densities, states, sequence, positions.clone());
        let tops = weights
            .logs
            .chunks_exact(states)
            .flat_map(|logs| dispatch!(Isa::current(), simd => largest(simd, logs).to_array()));
        tops.take(positions.len()).sum::<f64>()
    };
    data.log_factor(sequence) + chunks(data.length(sequence)).map(of_chunk).sum::<f64>()
}

/// Reads any [`Emissions`]. Here a block's lanes are consecutive positions.
#[derive(Default)]
pub(crate) struct Weights {
    rows: Vec<u32>,
    table_logs: Vec<f64>,
    computed: Vec<f64>,
    values: Vec<Lanes>,
    logs: Vec<Lanes>,
}

impl Weights {
    /// A good number of positions to read at once.
    pub const CHUNK: usize = 1024;

    /// The weight of each state for each of `positions`, in the form of [`compact`]. Densities are
    /// divided by each position's largest.
    pub fn read<'a>(
        &'a mut self,
        data: &'a dyn Emissions,
        sequence: usize,
        positions: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &'a [f64]> + Clone {
        let states = data.table().states;
        let weights = if let Some(densities) = data.densities() {
            self.compute(densities, states, sequence, positions.clone());
            self.computed.resize(8 * self.logs.len(), 0.0);
            for (logs, weights) in
                self.logs.chunks_exact(states).zip(self.computed.chunks_exact_mut(8 * states))
            {
                dispatch!(Isa::current(), simd => to_compact(simd, logs, weights));
            }
            self.number(positions.len());
            &self.computed
        } else {
            self.look_up(data, sequence, positions);
            &data.table().weights
        };
        self.rows.iter().map(move |&row| &weights[row as usize * states..][..states])
    }

    /// Each state's log weight at each of `positions`, with only [`Emissions::log_factor`] taken out.
    pub fn logs(&mut self, data: &dyn Emissions, sequence: usize, positions: Range<usize>) -> Vec<f64> {
        let states = data.table().states;
        let Some(densities) = data.densities() else {
            let weights = &data.table().weights;
            if weights.len() > data.length(sequence) * states {
                return self
                    .read(data, sequence, positions)
                    .flatten()
                    .map(|&stored| compact::ln(stored))
                    .collect();
            }
            // One reader serves one source, so the table's logarithms are taken once.
            if self.table_logs.is_empty() {
                self.table_logs.extend(weights.iter().map(|&stored| compact::ln(stored)));
            }
            self.look_up(data, sequence, positions);
            return self
                .rows
                .iter()
                .flat_map(|&row| &self.table_logs[row as usize * states..][..states])
                .copied()
                .collect();
        };
        self.compute(densities, states, sequence, positions.clone());
        (0..positions.len() * states).map(|cell| self.log(states, cell / states, cell % states)).collect()
    }

    /// The sum of the log densities along a `path` that begins at `start`.
    pub fn score(
        &mut self,
        densities: &dyn Densities,
        states: usize,
        sequence: usize,
        start: usize,
        path: &[u16],
    ) -> f64 {
        let mut sum = 0.0;
        for (first, path) in (start..).step_by(256).zip(path.chunks(256)) {
            self.compute(densities, states, sequence, first..first + path.len());
            sum += path
                .iter()
                .enumerate()
                .map(|(step, &state)| self.log(states, step, state.into()))
                .sum::<f64>();
        }
        sum
    }

    /// Adds what the positions from `start` on say of the emissions, given each one's `posteriors`.
    pub fn count(
        &mut self,
        data: &dyn Emissions,
        sequence: usize,
        start: usize,
        posteriors: &[f64],
        counts: &mut Counts,
    ) {
        let states = data.table().states;
        let positions = start..start + posteriors.len() / states;
        let Some(densities) = data.densities() else {
            self.look_up(data, sequence, positions);
            for (&row, posterior) in self.rows.iter().zip(posteriors.chunks_exact(states)) {
                add_counts(&mut counts.rows[row as usize * states..], posterior);
            }
            return;
        };
        self.observe(densities, sequence, positions);
        to_blocks(posteriors, states, &mut self.logs);
        let mut sums = vec![Lanes::default(); densities.statistics()];
        densities.count(
            Blocks::new(&self.values, densities.width()),
            Blocks::new(&self.logs, states),
            &mut sums,
        );
        counts.statistics.iter_mut().zip(&sums).for_each(|(total, sum)| *total += sum.sum());
    }

    fn look_up(&mut self, data: &dyn Emissions, sequence: usize, positions: Range<usize>) {
        self.rows.resize(positions.len(), 0);
        data.rows(sequence, positions.start, &mut self.rows);
    }

    fn number(&mut self, positions: usize) {
        self.rows.clear();
        self.rows.extend(0..positions as u32);
    }

    /// Spare lanes repeat the first position, since zeros may be no valid values.
    fn observe(&mut self, densities: &dyn Densities, sequence: usize, positions: Range<usize>) {
        let (width, used) = (densities.width(), positions.len() % 8);
        let values = densities.values(sequence, positions, &mut self.computed);
        to_blocks(values, width, &mut self.values);
        if used > 0 {
            self.values
                .iter_mut()
                .rev()
                .zip(values[..width].iter().rev())
                .for_each(|(last, &first)| last.0[used..].fill(first));
        }
    }

    fn compute(
        &mut self,
        densities: &dyn Densities,
        states: usize,
        sequence: usize,
        positions: Range<usize>,
    ) {
        self.logs.resize(positions.len().div_ceil(8) * states, Lanes::default());
        self.observe(densities, sequence, positions);
        densities.logs(Blocks::new(&self.values, densities.width()), &mut self.logs);
    }

    #[inline]
    fn log(&self, states: usize, step: usize, state: usize) -> f64 {
        self.logs[step / 8 * states + state].0[step % 8]
    }
}

/// Turns rows of `width` into blocks. Spare lanes are zero.
fn to_blocks(rows: &[f64], width: usize, blocks: &mut Vec<Lanes>) {
    blocks.clear();
    for rows in rows.chunks(8 * width) {
        let entry = |lane: usize, column: usize| rows.get(lane * width + column).copied().unwrap_or(0.0);
        blocks.extend((0..width).map(|column| Lanes(std::array::from_fn(|lane| entry(lane, column)))));
    }
}

#[inline(always)]
fn to_compact<S: Simd>(simd: S, logs: &[Lanes], rows: &mut [f64]) {
    let top = largest(simd, logs);
    for (state, log) in logs.iter().enumerate() {
        let log = log.get(simd) - top;
        let is_tiny = log.simd_lt(compact::SMALLEST_PLAIN.ln()) & log.simd_gt(f64::NEG_INFINITY);
        for (lane, weight) in is_tiny.select(log, exp(log, LOWEST_LOG)).to_array().into_iter().enumerate() {
            rows[lane * logs.len() + state] = weight;
        }
    }
}
