//! Whether chains have mixed, and how exact their averages are.
//!
//! The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as in R's
//! posterior package.

mod ess;
mod moments;
mod ranks;
mod summary;

use mendov_runtime::{Isa, dispatch};
pub use moments::GelmanRubin;
use rayon::prelude::*;
pub use summary::Summary;
use summary::Workspace;

use crate::error::require;
use crate::{Error, Result};

/// Finite draws of some quantities, in chains of one length.
///
/// ```
/// let chains = vec![vec![1.0, 2.0, 3.0, 4.0], vec![2.0, 3.0, 4.0, 5.0], vec![4.0, 5.0, 6.0, 9.0]];
/// let summary = mendov_mcmc::Draws::new(1, chains)?.summaries()[0];
/// assert!((summary.rhat_classic - 1.40312152).abs() < 1e-8);
/// # Ok::<(), mendov_mcmc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Draws {
    quantities: usize,
    chains: Vec<Vec<f64>>,
}

impl Draws {
    /// Each chain holds one draw after another, each of `quantities` numbers.
    pub fn new(quantities: usize, chains: Vec<Vec<f64>>) -> Result<Self> {
        let size = chains.first().map_or(0, Vec::len);
        require(size > 0 && quantities > 0, "there are no draws")?;
        require(
            size.is_multiple_of(quantities) && chains.iter().all(|chain| chain.len() == size),
            "the chains must hold the same number of whole draws",
        )?;
        require(size / quantities * chains.len() < 1 << 31, "a quantity may have at most 2^31 draws")?;
        for (chain, values) in chains.iter().enumerate() {
            if let Some(i) = values.iter().position(|value| !value.is_finite()) {
                return Err(Error::Draw {
                    value: values[i],
                    quantity: i % quantities,
                    draw: i / quantities,
                    chain,
                });
            }
        }
        Ok(Self { quantities, chains })
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.chains.len()
    }

    /// The number of draws in each chain.
    pub fn length(&self) -> usize {
        self.chains[0].len() / self.quantities
    }

    /// The number of quantities in each draw.
    pub fn quantities(&self) -> usize {
        self.quantities
    }

    /// One quantity along one chain.
    pub fn trace(&self, chain: usize, quantity: usize) -> impl ExactSizeIterator<Item = f64> {
        self.chains[chain].chunks_exact(self.quantities).map(move |draw| draw[quantity])
    }

    /// The chains as [`Draws::new`] takes them.
    pub fn into_chains(self) -> Vec<Vec<f64>> {
        self.chains
    }

    /// Gelman and Rubin's variances of one quantity.
    pub fn gelman_rubin(&self, quantity: usize) -> GelmanRubin {
        GelmanRubin::centre(&mut self.pooled(quantity), self.length())
    }

    /// For each chain, how many of its draws have their rank among all chains in each of `bins`
    /// equal ranges. Mixed chains give flat counts. Tied draws are spread over the ranks they share.
    pub fn rank_histograms(&self, quantity: usize, bins: usize) -> Vec<Vec<f64>> {
        ranks::histograms(&self.pooled(quantity), self.length(), bins)
    }

    fn pooled(&self, quantity: usize) -> Vec<f64> {
        (0..self.chains()).flat_map(|chain| self.trace(chain, quantity)).collect()
    }

    /// The diagnostics of every quantity.
    pub fn summaries(&self) -> Vec<Summary> {
        let (length, total) = (self.length(), self.length() * self.chains());
        // Neighbouring quantities share cache lines, so they are gathered together while that fits.
        let group = ((1 << 16) / total).clamp(1, 16);
        let scores = ranks::NormalScores::new(length / 2 * 2 * self.chains());
        let summarise = |(work, columns): &mut (Workspace, Vec<f64>), job: usize| {
            mendov_runtime::check_interrupt();
            let wanted = job * group..self.quantities.min((job + 1) * group);
            columns.resize(wanted.len() * total, 0.0);
            let draws = self.chains.iter().flat_map(|chain| chain.chunks_exact(self.quantities));
            for (i, draw) in draws.enumerate() {
                draw[wanted.clone()].iter().enumerate().for_each(|(k, &x)| columns[k * total + i] = x);
            }
            let one = |x: &mut [f64]| dispatch!(Isa::current(), _simd => work.summarise(x, length, &scores));
            columns.chunks_exact_mut(total).map(one).collect::<Vec<_>>()
        };
        let jobs = (0..self.quantities.div_ceil(group)).into_par_iter();
        jobs.map_init(Default::default, summarise).flatten_iter().collect()
    }
}
