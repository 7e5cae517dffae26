//! Metropolis-Hastings: move from x to a candidate y with probability
//!
//! ```text
//! min(1, π(y) q(x | y) / π(x) q(y | x))
//! ```

use rand::Rng;
use rand_distr::Exp1;

use crate::proposal::Proposal;
use crate::{Error, Result, Sampler, Stream};

/// A Metropolis-Hastings chain on states of any type.
///
/// The target gives ln π up to a constant, and minus infinity where π is zero. If it returns NaN,
/// the step fails.
#[derive(Clone, Debug)]
pub struct Metropolis<S, T, P> {
    target: T,
    proposal: P,
    state: S,
    candidate: S,
    log_density: f64,
    steps: u64,
    accepted: u64,
}

impl<S: Clone, T: FnMut(&S) -> f64, P: Proposal<S>> Metropolis<S, T, P> {
    /// A chain at `start`, which must be possible.
    pub fn new(mut target: T, proposal: P, start: S) -> Result<Self> {
        let log_density = checked(target(&start), 0)?;
        if log_density == f64::NEG_INFINITY {
            return Err(Error::ImpossibleStart);
        }
        Ok(Self {
            target,
            proposal,
            candidate: start.clone(),
            state: start,
            log_density,
            steps: 0,
            accepted: 0,
        })
    }

    /// One step towards π to the power 1 / `temperature`. Returns whether the candidate was taken.
    #[inline]
    pub fn step_at(&mut self, temperature: f64, rng: &mut Stream) -> Result<bool> {
        mendov_runtime::check_interrupt();
        self.candidate.clone_from(&self.state);
        self.proposal.propose(&mut self.candidate, rng);
        let (log_density, log_odds) = self.weigh_candidate(temperature)?;
        self.steps += 1;
        // Minus the logarithm of a uniform number is exponential.
        let accept = log_odds >= 0.0 || -log_odds < rng.sample(Exp1);
        if accept {
            std::mem::swap(&mut self.state, &mut self.candidate);
            self.log_density = log_density;
            self.accepted += 1;
        }
        Ok(accept)
    }

    /// The probability that `candidate`, if proposed now, would be taken.
    pub fn acceptance(&mut self, candidate: &S) -> Result<f64> {
        self.candidate.clone_from(candidate);
        Ok(self.weigh_candidate(1.0)?.1.exp().min(1.0))
    }

    /// ln π(y), and the logarithm of the ratio that decides.
    #[inline]
    fn weigh_candidate(&mut self, temperature: f64) -> Result<(f64, f64)> {
        let log_density = checked((self.target)(&self.candidate), self.steps + 1)?;
        if log_density == f64::NEG_INFINITY {
            return Ok((log_density, log_density));
        }
        let hastings = self.proposal.log_ratio(&self.state, &self.candidate);
        if hastings.is_nan() {
            return Err(Error::Proposal(self.steps + 1));
        }
        Ok((log_density, (log_density - self.log_density) / temperature + hastings))
    }

    /// The target's value at the current state.
    pub fn log_density(&self) -> f64 {
        self.log_density
    }

    /// The share of candidates taken so far.
    pub fn acceptance_rate(&self) -> f64 {
        self.accepted as f64 / self.steps as f64
    }
}

#[inline]
fn checked(value: f64, step: u64) -> Result<f64> {
    if value < f64::INFINITY { Ok(value) } else { Err(Error::Target { value, step }) }
}

impl<S: Clone, T: FnMut(&S) -> f64, P: Proposal<S>> Sampler for Metropolis<S, T, P> {
    type State = S;

    #[inline]
    fn step(&mut self, rng: &mut Stream) -> Result<()> {
        self.step_at(1.0, rng).map(drop)
    }

    fn state(&self) -> &S {
        &self.state
    }
}
