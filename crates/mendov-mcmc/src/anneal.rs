//! Simulated annealing: Metropolis steps towards exp(−energy / T) while T falls.

use crate::error::require;
use crate::proposal::Proposal;
use crate::{Metropolis, Result, Sampler, Stream};

/// How the temperature falls with the step t = 1, 2, ….
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cooling {
    /// T = c / ln(1 + t). With c large enough it reaches a global minimum, in the limit.
    Logarithmic(f64),
    /// T = c / t.
    Inverse(f64),
    /// T falls by the same factor at every step.
    Geometric {
        /// At the first step.
        first: f64,
        /// At the last.
        last: f64,
    },
}

impl Cooling {
    /// The temperature at each of `steps` steps.
    pub fn temperatures(self, steps: u64) -> impl Iterator<Item = f64> {
        let (mut next, factor) = match self {
            Self::Geometric { first, last } => (first, (last / first).powf(1.0 / (steps.max(2) - 1) as f64)),
            _ => (0.0, 0.0),
        };
        (0..steps).map(move |done| match self {
            Self::Logarithmic(c) => c / (done as f64 + 2.0).ln(),
            Self::Inverse(c) => c / (done as f64 + 1.0),
            Self::Geometric { .. } => {
                let now = next;
                next *= factor;
                now
            }
        })
    }
}

/// The settings of one annealing run.
///
/// ```
/// use mendov_mcmc::{Annealing, Cooling, proposal::RandomWalk};
///
/// let annealing = Annealing { cooling: Cooling::Inverse(100.0), steps: 10_000, goal: Some(0.0) };
/// let rng = &mut mendov_prob::random::stream(1, 0);
/// assert_eq!(annealing.minimise(|x: &i64| (x - 40).abs() as f64, RandomWalk(3), 0, rng)?.state, 40);
/// # Ok::<(), mendov_mcmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Annealing {
    /// The schedule.
    pub cooling: Cooling,
    /// The most candidates to try.
    pub steps: u64,
    /// An energy that is low enough to stop at.
    pub goal: Option<f64>,
}

/// The best state that a run visited.
#[derive(Clone, Debug, PartialEq)]
pub struct Minimum<S> {
    /// The state.
    pub state: S,
    /// Its energy.
    pub energy: f64,
    /// The step that reached it.
    pub step: u64,
}

impl Annealing {
    /// Looks for the state of least `energy`, moving among `neighbours`.
    pub fn minimise<S: Clone>(
        &self,
        mut energy: impl FnMut(&S) -> f64,
        neighbours: impl Proposal<S>,
        start: S,
        rng: &mut Stream,
    ) -> Result<Minimum<S>> {
        let constants = match self.cooling {
            Cooling::Logarithmic(c) | Cooling::Inverse(c) => [c, c],
            Cooling::Geometric { first, last } => [first, last],
        };
        require(constants.iter().all(|&c| c > 0.0 && c.is_finite()), "a temperature must be above zero")?;
        let mut chain = Metropolis::new(|state: &S| -energy(state), neighbours, start.clone())?;
        let mut best = Minimum { state: start, energy: -chain.log_density(), step: 0 };
        for (step, temperature) in (1..).zip(self.cooling.temperatures(self.steps)) {
            if self.goal.is_some_and(|goal| best.energy <= goal) {
                break;
            }
            if chain.step_at(temperature, rng)? && -chain.log_density() < best.energy {
                best.state.clone_from(chain.state());
                (best.energy, best.step) = (-chain.log_density(), step);
            }
        }
        Ok(best)
    }
}
