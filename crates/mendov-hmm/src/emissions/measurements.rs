//! Numbers under emission families.

use std::ops::Range;

use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use mendov_runtime::{Isa, dispatch};

use super::{Blocks, Densities, Emissions, Table, Weights, chunks};
use crate::engine::{argmax, compact};
use crate::family::{Kernel, Place, places};
use crate::{Error, Family, Lanes, Numbers};

/// [`Numbers`] as input for an [`Engine`](crate::Engine). Given the state, families are independent.
///
/// A state's [statistics](crate::Counts::statistics) are its expected number of positions, and then
/// those of each [`Family`].
///
/// ```
/// use mendov_hmm::{Engine, Family, Graph, Measurements, Numbers};
///
/// let counts = Numbers::new(1, vec![1.0, 0.0, 9.0, f64::NAN, 12.0], &[5])?;
/// let data = Measurements::new(&counts, &[Family::Poisson], &[1.0, 10.0])?;
/// let graph = Graph::dense(&[0.5, 0.5], &[0.9, 0.1, 0.1, 0.9])?;
/// assert_eq!(Engine::new(&graph, &data)?.viterbi()?[0].states, [0, 0, 1, 1, 1]);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
pub struct Measurements<'a> {
    numbers: &'a Numbers<'a>,
    table: Table,
    /// Each family with its place, and its constants for every state.
    families: Vec<(Box<dyn Kernel>, Place, Vec<f64>)>,
    offsets: Vec<f64>,
}

impl<'a> Measurements<'a> {
    /// The families take the columns in order. `parameters` has those of every family for the first
    /// state, then for the second, and so on.
    pub fn new(numbers: &'a Numbers<'a>, families: &[Family], parameters: &[f64]) -> Result<Self, Error> {
        families.iter().try_for_each(Family::check).map_err(Error::Invalid)?;
        let places = places(families.iter().copied());
        let (columns, each) = places.last().map_or((0, 0), |last| (last.columns.end, last.parameters.end));
        if columns != numbers.columns() {
            return Err(Error::invalid(format_args!(
                "the model has {columns} columns and the data {}",
                numbers.columns()
            )));
        } else if parameters.is_empty() || !parameters.len().is_multiple_of(each) {
            return Err(Error::invalid(format_args!(
                "{} parameters are not {each} for each state",
                parameters.len()
            )));
        }
        let prepare = |(family, place): (&Family, Place)| {
            let (kernel, mut constants) = (family.kernel(), Vec::new());
            kernel.check_values(numbers, place.columns.start)?;
            for (state, all) in parameters.chunks_exact(each).enumerate() {
                let own = &all[place.parameters.clone()];
                family
                    .check_parameters(own)
                    .map_err(|problem| Error::invalid(format_args!("state {state}: {problem}")))?;
                constants.extend(kernel.constants(own));
            }
            Ok((kernel, place, constants))
        };
        let (families, states) = (
            families.iter().zip(places).map(prepare).collect::<Result<_, Error>>()?,
            parameters.len() / each,
        );
        Ok(Self { numbers, table: Table::empty(states), families, offsets: vec![0.0; states] })
    }

    /// Adds a number to each state's log density, as a variational fit needs.
    ///
    /// # Panics
    /// Unless there is a finite number for each state.
    pub fn with_offsets(mut self, offsets: &[f64]) -> Self {
        assert!(offsets.iter().all(|offset| offset.is_finite()));
        self.offsets.copy_from_slice(offsets);
        self
    }

    /// A table with a row for each position of the first sequence. Each row is divided by its largest
    /// weight, and the logarithms of those come beside the table.
    pub fn tabulate(&self) -> (Table, Vec<f64>) {
        let (rows, states) = (self.length(0), self.table.states);
        let (mut weights, mut factors) = (Vec::with_capacity(rows * states), Vec::with_capacity(rows));
        let mut reader = Weights::default();
        for positions in chunks(rows) {
            for logs in reader.logs(self, 0, positions).chunks_exact(states) {
                let top = argmax(logs.iter().copied()).map_or(0.0, |best| logs[best]);
                weights.extend(logs.iter().map(|log| stored(log - top)));
                factors.push(top);
            }
        }
        (Table { states, weights, common_rows: rows }, factors)
    }

    fn statistics_of_state(&self) -> usize {
        self.families.last().map_or(1, |(_, place, _)| place.statistics.end)
    }
}

/// A weight in the form of [`compact`], from its logarithm.
fn stored(log: f64) -> f64 {
    let weight = log.exp();
    if weight >= compact::SMALLEST_PLAIN || log == f64::NEG_INFINITY { weight } else { log }
}

impl Emissions for Measurements<'_> {
    fn sequences(&self) -> usize {
        self.numbers.sequences()
    }

    fn length(&self, sequence: usize) -> usize {
        self.numbers.length(sequence)
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, _: usize, _: usize, _: &mut [u32]) {}

    fn densities(&self) -> Option<&dyn Densities> {
        Some(self)
    }
}

impl Densities for Measurements<'_> {
    fn width(&self) -> usize {
        self.numbers.columns()
    }

    fn values<'a>(&'a self, sequence: usize, positions: Range<usize>, _: &'a mut Vec<f64>) -> &'a [f64] {
        self.numbers.rows(sequence, positions)
    }

    fn logs(&self, values: Blocks<'_>, logs: &mut [Lanes]) {
        let states = self.offsets.len();
        dispatch!(Isa::current(), simd => {
            for block in 0..values.count {
                for (log, &offset) in logs[block * states..][..states].iter_mut().zip(&self.offsets) {
                    log.set(f64x8::splat(simd, offset));
                }
            }
        });
        for (kernel, place, constants) in &self.families {
            kernel.add_logs(constants, states, values.skip(place.columns.start), logs);
        }
    }

    /// Well-separated states would otherwise fill the lanes with subnormal numbers, which are slow.
    fn depth(&self) -> f64 {
        340.0
    }

    fn statistics(&self) -> usize {
        self.offsets.len() * self.statistics_of_state()
    }

    fn count(&self, values: Blocks<'_>, posteriors: Blocks<'_>, sums: &mut [Lanes]) {
        let (states, each) = (self.offsets.len(), self.statistics_of_state());
        dispatch!(Isa::current(), simd => {
            for block in 0..values.count {
                for (state, posterior) in posteriors.get(block, states).iter().enumerate() {
                    sums[state * each].add(posterior.get(simd));
                }
            }
        });
        for (kernel, place, constants) in &self.families {
            let sums = (&mut sums[place.statistics.start..], each);
            kernel.add_statistics(constants, states, values.skip(place.columns.start), posteriors, sums);
        }
    }
}
