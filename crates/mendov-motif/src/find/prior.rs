//! What columns are expected to look like: background, conserved, or one class of amino acids.

use mendov_prob::DirichletMixture;

use crate::Residues;

/// Amino acids that often replace one another.
const CLASSES: [&str; 10] = ["ILVM", "IV", "FWY", "FLMYI", "DEN", "KRQH", "EQKR", "STN", "AGS", "ACV"];

/// A concentration that leaves no room to differ from the mean.
const FIXED: f64 = 1e7;

pub(super) struct Prior {
    pub background: Vec<f64>,
    pub mixture: DirichletMixture,
}

impl Prior {
    pub fn new(residues: Residues, background: &[f64]) -> Self {
        // Each mean is the background with the letters of a class favoured.
        let component = |(weight, total, class): (f64, f64, &str)| {
            let favour =
                residues.letters().chars().map(|letter| if class.contains(letter) { 15.0 } else { 1.0 });
            let shares = background.iter().zip(favour).map(|(q, favour)| q * favour);
            let sum: f64 = shares.clone().sum();
            (weight, shares.map(|share| total * share / sum).collect())
        };
        let components = match residues {
            Residues::Dna => vec![(0.3, FIXED, ""), (0.35, 1.0, ""), (0.35, 4.0, "")],
            Residues::Protein => {
                let classes = CLASSES.map(|class| (0.04, 6.0, class));
                [&[(0.25, FIXED, ""), (0.15, 0.5, ""), (0.2, 6.0, "")][..], &classes].concat()
            }
        };
        Self {
            background: background.to_vec(),
            mixture: DirichletMixture::new(components.into_iter().map(component)),
        }
    }

    /// The posterior mean of each column's frequencies.
    pub fn estimate(&self, counts: &[f64]) -> Vec<f64> {
        counts.chunks(self.background.len()).flat_map(|column| self.mixture.posterior_mean(column)).collect()
    }

    /// The log Bayes factor of a column's letters under the mixture over the background.
    pub fn ln_factor(&self, counts: &[f64]) -> f64 {
        let plain: f64 = counts.iter().zip(&self.background).map(|(count, q)| count * q.ln()).sum();
        self.mixture.ln_evidence(counts) - plain
    }

    /// The pseudocounts of the single Dirichlet that the sampler and EM use within a round.
    pub fn pseudocounts(&self) -> Vec<f64> {
        let total = if self.background.len() == 4 { 2.0 } else { 5.0 };
        self.background.iter().map(|q| total * q).collect()
    }
}
