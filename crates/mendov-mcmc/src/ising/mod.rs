//! The Ising model on a square lattice: E(s) = −J Σ sᵢsⱼ − h Σ sᵢ over neighbours and sites.

mod lattice;

pub use lattice::Lattice;

use crate::error::require;
use crate::{Chains, Draws, Field, Result, Run, Summary};

/// An Ising model. Boltzmann's constant is one.
///
/// ```
/// use mendov_mcmc::{Chains, ising::{Ising, Start}};
///
/// let model = Ising::new(4, 2.0);
/// let energy = model.estimate(&model.sample(&Chains::default(), Start::Ordered)?.draws)?.energy;
/// assert!((energy.mean + 1.75538029).abs() < 4.0 * energy.mcse_mean);
/// # Ok::<(), mendov_mcmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ising {
    /// Sites along each side.
    pub size: usize,
    /// T.
    pub temperature: f64,
    /// J.
    pub coupling: f64,
    /// h.
    pub field: f64,
    /// Whether opposite edges are joined.
    pub torus: bool,
}

/// The spins that a chain starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// All along the field; without one, up in even chains and down in odd. Alternating if J < 0.
    #[default]
    Ordered,
    /// Each spin by a coin. Below the critical temperature this can freeze into stripes.
    Random,
}

/// Averages for each site, with their errors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimates {
    /// e = E / N.
    pub energy: Summary,
    /// |m|.
    pub abs_magnetization: Summary,
    /// m = Σ s / N.
    pub magnetization: Summary,
    /// N var(e) / T².
    pub specific_heat: Summary,
    /// N var(|m|) / T, or in a field N var(m) / T.
    pub susceptibility: Summary,
}

impl Ising {
    /// The longest side.
    pub const MOST_SIZE: usize = 16_384;

    /// A torus with coupling one and no field.
    pub fn new(size: usize, temperature: f64) -> Self {
        Self { size, temperature, coupling: 1.0, field: 0.0, torus: true }
    }

    fn check(&self) -> Result<()> {
        let most = Self::MOST_SIZE;
        require((2..=most).contains(&self.size), format_args!("the size must be from 2 to {most}"))?;
        require((1e-50..1e50).contains(&self.temperature), "the temperature must be finite and above zero")?;
        require(
            self.coupling.abs() < 1e50 && self.field.abs() < 1e50,
            "the coupling and field must be finite",
        )
    }

    /// The same model for the general [`Gibbs`](crate::Gibbs) sampler: sites row by row, 1 for up,
    /// and potentials E / T.
    pub fn to_field(&self) -> Result<Field> {
        self.check()?;
        let (n, spin) = (self.size, |value: usize| 2.0 * value as f64 - 1.0);
        let mut field = Field::new(vec![2; n * n])?;
        for (row, column) in (0..n * n).map(|site| (site / n, site % n)) {
            let site = row * n + column;
            field.add_clique(&[site], |x| -self.field * spin(x[0]) / self.temperature)?;
            for (row, column) in [(row + 1, column), (row, column + 1)] {
                if self.torus || row.max(column) < n {
                    let bond = |x: &[usize]| -self.coupling * spin(x[0]) * spin(x[1]) / self.temperature;
                    field.add_clique(&[site, row % n * n + column % n], bond)?;
                }
            }
        }
        Ok(field)
    }

    /// Runs chains whose step is a sweep. A draw is e, |m| and m.
    pub fn sample(&self, chains: &Chains, start: Start) -> Result<Run<Lattice>> {
        chains.run(|chain, rng| Lattice::new(*self, start, chain, rng), Lattice::observe)
    }

    /// Averages the draws of [`Ising::sample`].
    pub fn estimate(&self, draws: &Draws) -> Result<Estimates> {
        let [energy, abs_magnetization, magnetization] = draws.summaries()[..] else {
            return Err(crate::Error::Setting("these are not the draws of an Ising model".into()));
        };
        let (sites, t) = ((self.size * self.size) as f64, self.temperature);
        let (order, mean) =
            if self.field == 0.0 { (1, abs_magnetization.mean) } else { (2, magnetization.mean) };
        let fluctuations = |chain| {
            let squares = |(e, m): (f64, f64)| {
                [sites * ((e - energy.mean) / t).powi(2), sites * (m - mean).powi(2) / t]
            };
            draws.trace(chain, 0).zip(draws.trace(chain, order)).flat_map(squares).collect()
        };
        let second = Draws::new(2, (0..draws.chains()).map(fluctuations).collect())?.summaries();
        Ok(Estimates {
            energy,
            abs_magnetization,
            magnetization,
            specific_heat: second[0],
            susceptibility: second[1],
        })
    }
}
