//! Where selection comes to rest, and whether it returns there after a nudge.

use mendov_chain::{eigenvalues, solve_dense};
use mendov_io::{Error, Result};

use super::{Population, Selection, genotypes};

/// Every subset of the alleles is tried.
const MOST_ALLELES: usize = 10;

/// What a small change leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stability {
    /// Every one dies away.
    Stable,
    /// None grows, but some remain.
    Neutral,
    /// Some grow.
    Unstable,
}

impl Stability {
    /// In lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::Neutral => "neutral",
            Self::Unstable => "unstable",
        }
    }
}

/// A population that selection leaves as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Equilibrium {
    /// The population.
    pub population: Population,
    /// Its stability, also against alleles that it lacks.
    pub stability: Stability,
}

impl Selection {
    /// The isolated equilibria. Where a whole line of frequencies is at rest, only its ends are listed.
    pub fn equilibria(&self) -> Result<Vec<Equilibrium>> {
        let most = if self.males.is_some() { 2 } else { MOST_ALLELES };
        if self.alleles > most {
            return Err(Error::usage(format_args!(
                "equilibria of this kind of locus are found for at most {most} alleles"
            )));
        }
        let points = (1_usize..1 << self.alleles).filter_map(|subset| {
            self.at_rest(&(0..self.alleles).filter(|allele| subset >> allele & 1 == 1).collect::<Vec<_>>())
        });
        let viable = points.filter(|point| self.map(point).is_some());
        Ok(viable
            .map(|point| Equilibrium {
                population: self.population(&point),
                stability: self.stability(&point),
            })
            .collect())
    }

    /// A point is the frequencies among eggs, then those among sperm.
    fn population(&self, point: &[f64]) -> Population {
        Population::born_of(&point[..self.alleles], &point[self.alleles..], self.males.is_some())
    }

    fn map(&self, point: &[f64]) -> Option<Vec<f64>> {
        let [eggs, sperm] = self.gametes(&self.population(point)).ok()?;
        (eggs.1 > 0.0 && sperm.1 > 0.0).then(|| [eggs.0, sperm.0].concat())
    }

    /// The point at rest that has exactly these alleles.
    fn at_rest(&self, present: &[usize]) -> Option<Vec<f64>> {
        let fitness = |a: usize, b: usize| {
            genotypes(self.alleles)
                .zip(&self.genotypes)
                .find(|entry| entry.0 == (a.min(b), a.max(b)))
                .map_or(0.0, |entry| *entry.1)
        };
        let mut eggs = vec![0.0; self.alleles];
        let shares = match (&self.males, &self.genotypes[..]) {
            (Some(males), &[aa, ab, bb]) if present.len() == 2 => {
                // Each allele's share is in proportion to how well it invades the other.
                let mixed = ab * (males[0] + males[1]) / 2.0;
                vec![mixed - bb * males[1], mixed - aa * males[0]]
            }
            // All alleles present have the same marginal fitness, and their shares sum to one.
            _ => {
                let row = |&a: &usize| {
                    present.iter().map(move |&b| {
                        if a == present[0] { 1.0 } else { fitness(a, b) - fitness(present[0], b) }
                    })
                };
                solve_dense(
                    &present.iter().flat_map(row).collect::<Vec<_>>(),
                    &present.iter().map(|&a| f64::from(a == present[0])).collect::<Vec<_>>(),
                )?
            }
        };
        present
            .iter()
            .zip(&shares)
            .for_each(|(&allele, share)| eggs[allele] = share / shares.iter().sum::<f64>());
        let mut sperm: Vec<f64> = (0..self.alleles)
            .map(|allele| eggs[allele] * self.males.as_ref().map_or(1.0, |males| males[allele]))
            .collect();
        mendov_prob::normalise(&mut sperm);
        present.iter().all(|&allele| eggs[allele] > 1e-12).then(|| [eggs, sperm].concat())
    }

    fn stability(&self, point: &[f64]) -> Stability {
        const STEP: f64 = 1e-6;
        let shifted = |coordinate: usize, by: f64| {
            let mut moved = point.to_vec();
            moved[coordinate] += by;
            self.map(&moved).unwrap_or(moved)
        };
        let slopes = |coordinate| {
            shifted(coordinate, STEP)
                .into_iter()
                .zip(shifted(coordinate, -STEP))
                .map(|(up, down)| (up - down) / (2.0 * STEP))
        };
        let jacobian: Vec<f64> = (0..point.len()).flat_map(slopes).collect();
        match eigenvalues(&jacobian)
            .map_or(1.0, |all| all.into_iter().map(|value| value.modulus()).fold(0.0, f64::max))
            - 1.0
        {
            ..-1e-8 => Stability::Stable,
            1e-8.. => Stability::Unstable,
            _ => self.stability_by_trial(point),
        }
    }

    /// Where the first order does not decide, as for a rare recessive allele, a nudge towards each
    /// allele is followed until its quick part has settled, and then further.
    fn stability_by_trial(&self, point: &[f64]) -> Stability {
        let advance = |start: Vec<f64>, generations| {
            (0..generations).fold(start, |point, _| self.map(&point).unwrap_or(point))
        };
        let distance = |other: &[f64]| point.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f64>();
        let growth = |allele: usize| {
            let nudged = (0..point.len())
                .map(|i| 0.999 * point[i] + 0.001 * f64::from(i % self.alleles == allele))
                .collect();
            let settled = advance(nudged, 500);
            (distance(&settled) > 1e-12)
                .then(|| distance(&advance(settled.clone(), 500)) / distance(&settled) - 1.0)
        };
        match (0..self.alleles).filter_map(growth).fold(-1.0, f64::max) {
            ..-1e-9 => Stability::Stable,
            1e-9.. => Stability::Unstable,
            _ => Stability::Neutral,
        }
    }
}
