//! Markov random fields: π(x) ∝ exp(−Σ V_c(x_c)), summed over cliques c.

use crate::error::require;
use crate::{Error, Result};

/// Sites that each take one of a few values, and potentials on sets of them. The graph is implied:
/// two sites are neighbours if they share a clique.
///
/// ```
/// let mut field = mendov_mcmc::Field::new(vec![2, 2, 3])?;
/// field.add_clique(&[0, 2], |x| if x[0] == x[1] { -1.0 } else { 0.0 })?;
/// assert_eq!(field.energy(&[1, 0, 1]), -1.0);
/// # Ok::<(), mendov_mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Field {
    levels: Vec<usize>,
    cliques: Vec<Clique>,
    /// For each site, the cliques that hold it.
    memberships: Vec<Vec<usize>>,
}

#[derive(Clone, Debug)]
struct Clique {
    /// Each site, and its stride in `potentials`.
    sites: Vec<(usize, usize)>,
    potentials: Vec<f64>,
}

impl Field {
    /// The most joint values of a clique, or of a block of a Gibbs sampler.
    pub const MOST_VALUES: usize = 1 << 20;

    /// A field without potentials, in which site i takes the values `0..levels[i]`.
    pub fn new(levels: Vec<usize>) -> Result<Self> {
        require(
            !levels.is_empty() && !levels.contains(&0),
            "a field needs sites, each with a value to take",
        )?;
        Ok(Self { memberships: vec![Vec::new(); levels.len()], cliques: Vec::new(), levels })
    }

    /// Adds the potential V of the values at `sites`, in that order. Infinity forbids them.
    pub fn add_clique(&mut self, sites: &[usize], mut potential: impl FnMut(&[usize]) -> f64) -> Result<()> {
        let count = self.joint_values(sites)?;
        let (mut values, mut potentials) = (vec![0; sites.len()], Vec::with_capacity(count));
        for index in 0..count {
            values.iter_mut().zip(self.digits(sites, index)).for_each(|(value, digit)| *value = digit);
            let energy = potential(&values);
            if energy.is_nan() || energy == f64::NEG_INFINITY {
                return Err(Error::Setting(format!(
                    "the potential on sites {sites:?} is {energy} at {values:?}"
                )));
            }
            potentials.push(energy);
        }
        let (mut strides, mut stride) = (Vec::new(), 1);
        for &site in sites {
            self.memberships[site].push(self.cliques.len());
            strides.push((site, stride));
            stride *= self.levels[site];
        }
        self.cliques.push(Clique { sites: strides, potentials });
        Ok(())
    }

    /// How many values each site takes.
    pub fn levels(&self) -> &[usize] {
        &self.levels
    }

    /// The sum of all potentials.
    ///
    /// # Panics
    /// May panic if `state` does not give each site one of its values.
    pub fn energy(&self, state: &[usize]) -> f64 {
        (0..self.cliques.len()).map(|clique| self.potential(clique, state)).sum()
    }

    #[inline]
    pub(crate) fn potential(&self, clique: usize, state: &[usize]) -> f64 {
        let Clique { sites, potentials } = &self.cliques[clique];
        potentials[sites.iter().map(|&(site, stride)| state[site] * stride).sum::<usize>()]
    }

    /// The cliques that hold any of `sites`.
    pub(crate) fn cliques_of(&self, sites: &[usize]) -> Vec<usize> {
        let mut cliques: Vec<usize> =
            sites.iter().flat_map(|&site| &self.memberships[site]).copied().collect();
        cliques.sort_unstable();
        cliques.dedup();
        cliques
    }

    /// Checks a set of sites, and counts the values they take together.
    pub(crate) fn joint_values(&self, sites: &[usize]) -> Result<usize> {
        let mut count = 1_usize;
        for (i, &site) in sites.iter().enumerate() {
            require(site < self.levels.len(), format_args!("the field has no site {site}"))?;
            require(!sites[..i].contains(&site), format_args!("site {site} is named twice in {sites:?}"))?;
            count = count.saturating_mul(self.levels[site]);
            require(
                count <= Self::MOST_VALUES,
                format_args!("a clique or block may take at most {} joint values", Self::MOST_VALUES),
            )?;
        }
        Ok(count)
    }

    /// The joint value number `index` of `sites`; the first site changes fastest.
    #[inline]
    pub(crate) fn digits(&self, sites: &[usize], mut index: usize) -> impl Iterator<Item = usize> {
        sites.iter().map(move |&site| {
            let digit = index % self.levels[site];
            index /= self.levels[site];
            digit
        })
    }
}
