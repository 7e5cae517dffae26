//! Systems `(I − Q) x = b` and `y (I − Q) = b`, where Q moves among some of a chain's states.
//!
//! The diagonal of Q is never read: that of `I − Q` is the sum of a row's other entries and its
//! exit. Elimination keeps it so (Grassmann, Taksar and Heyman 1985), and then only adds,
//! multiplies and divides non-negative numbers.

mod band;
mod factors;
mod front;
mod iterate;
mod sparse;

pub use band::{Band, BandRow};
pub use factors::Factors;
use iterate::Iteration;
use mendov_io::{Error, Result};
use mendov_prob::Extended;
pub(crate) use sparse::symbolic_cholesky;

use crate::Sparse;

/// Non-negative numbers, and how far they can be trusted.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// They keep their digits even below the range of `f64`.
    pub values: Vec<Extended>,
    /// None after elimination, where every entry is accurate relative to itself. After iteration,
    /// a checked bound on the error relative to the whole.
    pub error_bound: Option<f64>,
}

impl Solution {
    /// The values as plain numbers.
    pub fn to_f64(&self) -> Vec<f64> {
        self.values.iter().map(|value| value.to_f64()).collect()
    }

    fn normalised(mut self) -> Self {
        // In pieces, so that a million terms lose no more than a thousand would.
        let scale = self
            .values
            .chunks(1024)
            .map(|piece| piece.iter().copied().sum::<Extended>())
            .sum::<Extended>()
            .recip();
        self.values.iter_mut().for_each(|value| *value = *value * scale);
        self
    }
}

/// A front this wide takes seconds to eliminate.
const WIDE_FRONT: usize = 3000;

/// Whether elimination is likely to fill in: the states at one distance separate the rest, so
/// their number estimates the largest front. It takes far less time than finding an order does.
pub(crate) fn looks_wide(matrix: &Sparse) -> bool {
    if matrix.height() <= WIDE_FRONT || matrix.count() > matrix.height().pow(2) / 20 {
        return false;
    }
    let mut levels = vec![0; matrix.height()];
    let seeds = [0, matrix.height() / 2, matrix.height() - 1];
    matrix
        .distances(seeds)
        .into_iter()
        .for_each(|distance| levels.get_mut(distance as usize).into_iter().for_each(|count| *count += 1));
    // With hardly more edges than states, as in a tree, there is little to fill.
    levels.into_iter().any(|count: usize| count > WIDE_FRONT) && matrix.count() > 2 * matrix.height()
}

fn both_failed(iteration: &Error, elimination: &Error) -> Error {
    Error::new(format_args!("{iteration}, and {elimination}"))
}

/// The stationary distribution of an irreducible chain, given without its diagonal.
pub(crate) fn stationary(matrix: &Sparse) -> Result<Solution> {
    let eliminate = || Ok(sparse::factor(matrix, vec![0.0; matrix.height()], true)?.stationary());
    let solution = match looks_wide(matrix).then(|| iterate::stationary(matrix)) {
        Some(Err(failure)) => eliminate().map_err(|also| both_failed(&failure, &also)),
        Some(solved) => solved,
        None => eliminate(),
    };
    solution.map(Solution::normalised)
}

/// `I − Q` for states that are all left in the end.
pub(crate) enum System {
    Eliminated(Factors),
    Iterated(Box<Iteration>),
}

impl System {
    pub fn new((matrix, exits): (Sparse, Vec<f64>)) -> Result<Self> {
        let eliminate = || {
            let factors = sparse::factor(&matrix, exits.clone(), false)?;
            factors.totals(&vec![Extended::ONE; exits.len()]).into_iter().try_for_each(check_time)?;
            Ok(Self::Eliminated(factors))
        };
        match looks_wide(&matrix).then(|| Iteration::new(matrix.clone(), &exits)) {
            Some(Ok(iteration)) => Ok(Self::Iterated(Box::new(iteration))),
            Some(Err(failure)) => eliminate().map_err(|also| both_failed(&failure, &also)),
            None => eliminate(),
        }
    }

    /// What each state collects until it leaves, if a visit to state i pays `rewards[i]`.
    pub fn totals(&self, rewards: &[Extended]) -> Result<Solution> {
        match self {
            Self::Eliminated(factors) => Ok(Solution { values: factors.totals(rewards), error_bound: None }),
            Self::Iterated(iteration) => iteration.totals(rewards),
        }
    }

    /// The expected visits to each state.
    pub fn visits(&self, start: &[Extended]) -> Result<Solution> {
        match self {
            Self::Eliminated(factors) => Ok(Solution { values: factors.visits(start), error_bound: None }),
            Self::Iterated(iteration) => iteration.visits(start),
        }
    }
}

/// Refuses an expected time so long that the flows behind it may have underflowed.
pub fn check_time(steps: Extended) -> Result<()> {
    if steps.to_f64() * factors::SMALLEST_PIVOT < 1.0 { Ok(()) } else { Err(factors::out_of_range()) }
}

/// Refuses a problem that needs more memory than the limit, or than the system will give.
pub fn check_memory(bytes: f64, what: &str) -> Result<()> {
    mendov_runtime::check_memory(bytes, what).map_err(Error::new)
}
