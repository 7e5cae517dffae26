//! Several seeded chains side by side, with burn-in, thinning and a rule for stopping.

use mendov_prob::random::stream;
use rayon::prelude::*;

use crate::error::require;
use crate::{Draws, Result, Stream, Summary};

/// A Markov chain with a current state.
pub trait Sampler {
    /// What is sampled.
    type State: ?Sized;

    /// Moves on by one step.
    fn step(&mut self, rng: &mut Stream) -> Result<()>;

    /// Where the chain is.
    fn state(&self) -> &Self::State;
}

/// How to run chains. The draws depend on the seed, and not on the number of threads.
#[derive(Clone, Copy, Debug)]
pub struct Chains {
    /// How many chains; 4 by default.
    pub count: usize,
    /// Steps before the first draw counts; 1,000 by default.
    pub burn_in: usize,
    /// Draws to keep from each chain, or with `until` the most; 1,000 by default.
    pub draws: usize,
    /// Steps for each draw kept; 1 by default.
    pub thin: usize,
    /// Chain i uses stream i of this seed.
    pub seed: u64,
    /// Stops early once every quantity meets this.
    pub until: Option<Enough>,
}

impl Default for Chains {
    fn default() -> Self {
        Self { count: 4, burn_in: 1000, draws: 1000, thin: 1, seed: 1, until: None }
    }
}

/// When draws can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Enough {
    /// The largest split rank R̂; 1.01 by default.
    pub rhat: f64,
    /// The least bulk and tail ESS; 400 by default.
    pub ess: f64,
}

impl Default for Enough {
    fn default() -> Self {
        Self { rhat: 1.01, ess: 400.0 }
    }
}

impl Enough {
    /// Whether one quantity meets both limits. A constant does not, and an undefined tail ESS is ignored.
    pub fn is_met_by(&self, summary: &Summary) -> bool {
        summary.rhat <= self.rhat && summary.ess_bulk.min(summary.ess_tail) >= self.ess
    }

    /// Constants are passed over, unless there is nothing else: then the chains may be stuck.
    fn is_met_by_all(&self, summaries: &[Summary]) -> bool {
        let mut varying = summaries.iter().filter(|summary| !summary.is_constant()).peekable();
        varying.peek().is_some() && varying.all(|summary| self.is_met_by(summary))
    }
}

/// What [`Chains::run`] gives.
#[derive(Clone, Debug)]
pub struct Run<M> {
    /// The observed quantities.
    pub draws: Draws,
    /// Each chain as it ended.
    pub samplers: Vec<M>,
    /// Whether [`Chains::until`] was given and met.
    pub converged: bool,
}

impl Chains {
    /// The most draws of all chains together.
    pub const MOST_DRAWS: usize = 100_000_000;

    /// Runs the samplers that `start` makes from a chain's number and stream, and keeps the
    /// quantities that `observe` takes from a state: an array or a vector of fixed length.
    pub fn run<M: Sampler + Send, O: AsRef<[f64]>>(
        &self,
        start: impl Fn(usize, &mut Stream) -> Result<M> + Sync,
        observe: impl Fn(&M::State) -> O + Sync,
    ) -> Result<Run<M>> {
        const FIRST_CHECK: usize = 256;
        require(
            self.count.min(self.draws).min(self.thin) > 0,
            "chains, draws and thinning must be at least 1",
        )?;
        require(
            self.count.saturating_mul(self.draws) <= Self::MOST_DRAWS,
            format_args!("at most {} draws can be kept; thin the chains", Self::MOST_DRAWS),
        )?;
        let warm_up = |chain: usize| {
            let mut rng = stream(self.seed, chain as u64);
            let mut sampler = start(chain, &mut rng)?;
            (0..self.burn_in).try_for_each(|_| sampler.step(&mut rng))?;
            Ok((sampler, rng))
        };
        let mut chains = in_order((0..self.count).into_par_iter().map(warm_up))?;
        let width = observe(chains[0].0.state()).as_ref().len();
        let (mut rows, mut kept) = (vec![Vec::new(); self.count], 0);
        loop {
            // Growing by half keeps all the checks within three times the cost of the last.
            let wanted =
                self.until.map_or(self.draws, |_| (kept + kept / 2).max(FIRST_CHECK).min(self.draws));
            let extend = |((sampler, shared), rows): (&mut (M, Stream), &mut Vec<f64>)| {
                // Neighbouring chains would otherwise write to one cache line.
                let (mut rng, mut own) = (shared.clone(), std::mem::take(rows));
                own.reserve_exact((wanted - kept) * width);
                for _ in kept..wanted {
                    (0..self.thin).try_for_each(|_| sampler.step(&mut rng))?;
                    let seen = observe(sampler.state());
                    require(seen.as_ref().len() == width, "every draw must have as many quantities")?;
                    own.extend_from_slice(seen.as_ref());
                }
                (*shared, *rows) = (rng, own);
                Ok(())
            };
            in_order(chains.par_iter_mut().zip(&mut rows).map(extend))?;
            kept = wanted;
            let draws = Draws::new(width, rows)?;
            let converged = self.until.is_some_and(|enough| enough.is_met_by_all(&draws.summaries()));
            if converged || kept == self.draws {
                return Ok(Run {
                    draws,
                    samplers: chains.into_iter().map(|chain| chain.0).collect(),
                    converged,
                });
            }
            rows = draws.into_chains();
        }
    }
}

/// The error of the first chain that has one, whichever thread met its own first.
fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}
