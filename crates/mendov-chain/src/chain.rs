//! A chain's states and transitions.

use std::borrow::Cow;

use mendov_io::{Error, Result, excerpt};
use mendov_prob::{NoDistribution, is_near_one, make_distribution};

use crate::Sparse;

/// A Markov chain on finitely many states.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// Empty if the states are just numbered.
    pub(crate) names: Vec<String>,
    pub(crate) matrix: Sparse,
}

impl Chain {
    /// The most states.
    pub const MOST_STATES: usize = 100_000_000;

    /// From a square matrix whose rows sum to one within 0.01. Without names, states count from 1.
    pub fn new(mut matrix: Sparse, names: Vec<String>) -> Result<Self> {
        let size = matrix.height();
        if !(1..=Self::MOST_STATES).contains(&size)
            || matrix.width() != size
            || ![0, size].contains(&names.len())
            || !matrix.is_in_order()
        {
            return Err(Error::new(
                "a chain needs a square matrix with its entries in order, and a name for every state or for none",
            ));
        }
        normalise_rows(&mut matrix, |row, problem| Error::new(format_args!("row {} {problem}", row + 1)))?;
        Ok(Self { names, matrix })
    }

    /// From a row-major square matrix.
    pub fn dense(values: &[f64]) -> Result<Self> {
        let mut matrix = Sparse::new(values.len().isqrt());
        values.chunks(matrix.width().max(1)).for_each(|row| matrix.push_row(row.iter().copied().enumerate()));
        Self::new(matrix, Vec::new())
    }

    /// The number of states.
    pub fn size(&self) -> usize {
        self.matrix.height()
    }

    /// The transition probabilities.
    pub fn matrix(&self) -> &Sparse {
        &self.matrix
    }

    /// A state's name, or its number from 1.
    pub fn name(&self, state: usize) -> Cow<'_, str> {
        self.names.get(state).map_or_else(|| (state + 1).to_string().into(), Cow::from)
    }

    /// The index of the state with this name.
    pub fn state(&self, name: &str) -> Result<usize> {
        let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&state| state < self.size());
        let found =
            if self.names.is_empty() { numbered() } else { self.names.iter().position(|own| own == name) };
        found.ok_or_else(|| {
            let [name, first, last] =
                [name.into(), self.name(0), self.name(self.size() - 1)].map(|name| excerpt(name.as_bytes()));
            Error::new(format_args!("no state is named '{name}'; they run from '{first}' to '{last}'"))
        })
    }
}

/// Makes each row a distribution, or blames one with `error(row, problem)`.
pub(crate) fn normalise_rows(matrix: &mut Sparse, error: impl Fn(usize, String) -> Error) -> Result<()> {
    for row in 0..matrix.height() {
        let sum = match make_distribution(matrix.values_mut(row)) {
            Ok(()) => continue,
            Err(NoDistribution::Entry(p)) => {
                return Err(error(row, format!("holds {p}, which is no probability")));
            }
            Err(NoDistribution::Sum(sum)) => sum,
        };
        let columns = matrix.transpose();
        let sum_of = |column| columns.row(column).map(|entry| entry.1).sum::<f64>();
        let advice = match sum {
            _ if (0..columns.height()).map(sum_of).all(is_near_one) => {
                "the columns sum to 1, so transpose the matrix: a row is the state moved from"
            }
            0.0 => "a state that is never left needs a 1 to itself",
            99.0..101.0 => "write percentages with a % sign",
            _ if is_near_one(sum / 2.0) && matrix.width() == matrix.height() + 1 => {
                "remove the column of totals"
            }
            _ => "each row must be a distribution",
        };
        return Err(error(row, format!("sums to {sum}, not 1; {advice}")));
    }
    Ok(())
}
