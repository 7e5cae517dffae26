//! Gibbs sampling: draw a site, or a block of sites, from its distribution given all the others.

use mendov_prob::random::draw;
use rand::Rng;

use crate::error::require;
use crate::{Error, Field, Result, Sampler, Stream};

/// The order in which a sweep visits sites or blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visiting {
    /// Each once, in order.
    #[default]
    Systematic,
    /// As many as there are, each chosen uniformly.
    Random,
}

/// A Gibbs sampler of a [`Field`]. One step is one sweep.
///
/// ```
/// use mendov_mcmc::{Chains, Field, Gibbs, Visiting};
///
/// let mut field = Field::new(vec![2, 2])?;
/// field.add_clique(&[0, 1], |x| if x[0] == x[1] { 0.0 } else { 3_f64.ln() })?;
/// let start = |_, _: &mut _| Gibbs::new(&field, Visiting::Random, vec![0, 0]);
/// let same = Chains::default().run(start, |x| [f64::from(x[0] == x[1])])?.draws.summaries()[0];
/// assert!((same.mean - 0.75).abs() < 4.0 * same.mcse_mean);
/// # Ok::<(), mendov_mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Gibbs<'a> {
    field: &'a Field,
    visiting: Visiting,
    blocks: Vec<Block>,
    state: Vec<usize>,
    weights: Vec<f64>,
}

#[derive(Clone, Debug)]
struct Block {
    sites: Vec<usize>,
    cliques: Vec<usize>,
    values: usize,
}

impl<'a> Gibbs<'a> {
    /// A sampler that updates one site at a time.
    pub fn new(field: &'a Field, visiting: Visiting, start: Vec<usize>) -> Result<Self> {
        Self::with_blocks(field, (0..field.levels().len()).map(|site| vec![site]), visiting, start)
    }

    /// A sampler that updates each block jointly. Blocks may overlap, and must cover every site.
    pub fn with_blocks(
        field: &'a Field,
        blocks: impl IntoIterator<Item = Vec<usize>>,
        visiting: Visiting,
        start: Vec<usize>,
    ) -> Result<Self> {
        let levels = field.levels();
        let fits =
            start.len() == levels.len() && start.iter().zip(levels).all(|(value, level)| value < level);
        require(fits, "the starting state must give each site one of its values")?;
        if field.energy(&start) == f64::INFINITY {
            return Err(Error::ImpossibleStart);
        }
        let mut covered = vec![false; levels.len()];
        let block = |sites: Vec<usize>| {
            let values = field.joint_values(&sites)?;
            sites.iter().for_each(|&site| covered[site] = true);
            Ok(Block { cliques: field.cliques_of(&sites), sites, values })
        };
        let blocks = blocks.into_iter().map(block).collect::<Result<_>>()?;
        if let Some(site) = covered.iter().position(|&covered| !covered) {
            return Err(Error::Setting(format!("site {site} is in no block, so it would never change")));
        }
        Ok(Self { field, visiting, blocks, state: start, weights: Vec::new() })
    }

    fn update(&mut self, block: usize, rng: &mut Stream) {
        let (Block { sites, cliques, values }, field) = (&self.blocks[block], self.field);
        let set = |state: &mut [usize], index| match sites[..] {
            [site] => state[site] = index,
            _ => sites.iter().zip(field.digits(sites, index)).for_each(|(&site, value)| state[site] = value),
        };
        self.weights.clear();
        for index in 0..*values {
            set(&mut self.state, index);
            self.weights.push(cliques.iter().map(|&clique| field.potential(clique, &self.state)).sum());
        }
        // The present value is possible, so the least energy is finite.
        let (least, mut sum) = (self.weights.iter().copied().fold(f64::INFINITY, f64::min), 0.0);
        for weight in &mut self.weights {
            sum += (least - *weight).exp();
            *weight = sum;
        }
        set(&mut self.state, draw(&self.weights, rng));
    }
}

impl Sampler for Gibbs<'_> {
    type State = [usize];

    fn step(&mut self, rng: &mut Stream) -> Result<()> {
        mendov_runtime::check_interrupt();
        for turn in 0..self.blocks.len() {
            let block = match self.visiting {
                Visiting::Systematic => turn,
                Visiting::Random => rng.random_range(0..self.blocks.len()),
            };
            self.update(block, rng);
        }
        Ok(())
    }

    fn state(&self) -> &[usize] {
        &self.state
    }
}
