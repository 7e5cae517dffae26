//! The five kinds of sequence that the finder tells apart.

use mendov_hmm::{Error, Model, Part, State};
use mendov_seq::Alphabet;
use mendov_seq::dna::{C, G};

/// The label whose posterior the finder calls islands from.
pub(crate) const ISLAND: &str = "island";

/// A kind of sequence, as a strand-symmetric first-order chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Class {
    /// The state's name in the model.
    pub name: &'static str,
    /// The share of C and G.
    pub gc: f64,
    /// CpG, observed over expected.
    pub cpg_ratio: f64,
    /// In bases.
    pub mean_length: f64,
    /// The relative chance of being entered from another class.
    pub entry: f64,
}

impl Class {
    pub(crate) fn base_shares(&self) -> [f64; 4] {
        let c = self.gc / 2.0;
        [0.5 - c, c, c, 0.5 - c]
    }

    /// The share of dinucleotides that are CpG.
    pub(crate) fn cpg_share(&self) -> f64 {
        self.cpg_ratio * self.gc * self.gc / 4.0
    }

    /// The chain of largest entropy that has this GC share and CpG ratio.
    pub(crate) fn chain(&self) -> [[f64; 4]; 4] {
        let (shares, c, cpg) = (self.base_shares(), self.gc / 2.0, self.cpg_share());
        let pair = |x: usize, y: usize| match (x == C as usize, y == G as usize) {
            (true, true) => cpg,
            (true, false) => (c - cpg) * shares[y] / (1.0 - c),
            (false, true) => (c - cpg) * shares[x] / (1.0 - c),
            (false, false) => (1.0 - 2.0 * c + cpg) * shares[x] * shares[y] / (1.0 - c).powi(2),
        };
        std::array::from_fn(|x| std::array::from_fn(|y| pair(x, y) / shares[x]))
    }
}

/// The island, two look-alikes, and two backgrounds. Only the backgrounds are ever fitted: an
/// island class left free drifts until it means any GC-rich stretch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Classes(pub [Class; 5]);

impl Classes {
    /// The classes for mammals, and the start for other genomes.
    pub const BUILT_IN: Self = Self([
        Class { name: "island", gc: 0.66, cpg_ratio: 0.80, mean_length: 1000.0, entry: 0.02 },
        Class { name: "alu_like", gc: 0.55, cpg_ratio: 0.45, mean_length: 300.0, entry: 0.1 },
        Class { name: "gc_rich_decoy", gc: 0.63, cpg_ratio: 0.33, mean_length: 1000.0, entry: 0.05 },
        Class { name: "gc_background", gc: 0.50, cpg_ratio: 0.22, mean_length: 5000.0, entry: 0.3 },
        Class { name: "at_background", gc: 0.36, cpg_ratio: 0.18, mean_length: 5000.0, entry: 0.5 },
    ]);

    pub(crate) const BACKGROUNDS: std::ops::Range<usize> = 3..5;

    /// The hidden Markov model. It starts in equilibrium and is reversible, so a sequence and its
    /// reverse complement are read alike.
    pub fn model(&self) -> Result<Model, Error> {
        let others = |class: &Class| self.0.iter().map(|class| class.entry).sum::<f64>() - class.entry;
        let mut shares = self.0.map(|class| class.mean_length * class.entry * others(&class));
        mendov_prob::normalise(&mut shares);
        let state = |(index, class): (usize, &Class)| {
            let leave = 1.0 / class.mean_length;
            let next = |(to, other): (usize, &Class)| {
                (to, if to == index { 1.0 - leave } else { leave * other.entry / others(class) })
            };
            let mut frozen = vec![Part::Start, Part::Next];
            frozen.extend((!Self::BACKGROUNDS.contains(&index)).then_some(Part::Emit));
            State {
                label: if index == 0 { ISLAND } else { "background" }.into(),
                start: shares[index],
                emit: class.chain().concat(),
                next: self.0.iter().enumerate().map(next).collect(),
                frozen,
                ..State::new(class.name)
            }
        };
        Model::new(Alphabet::dna(), self.0.iter().enumerate().map(state).collect())
    }
}

/// Whether a model differs from the built-in one only in its backgrounds' letters.
pub(crate) fn is_anchored(model: &Model) -> bool {
    let Ok(mut expected) = Classes::BUILT_IN.model().map(|model| model.states().to_vec()) else {
        return false;
    };
    for (expected, state) in expected.iter_mut().zip(model.states()).skip(Classes::BACKGROUNDS.start) {
        expected.emit.clone_from(&state.emit);
    }
    expected == model.states()
        && expected.iter().all(|state| state.emit.len() == 16 && state.emit.iter().all(|&p| p > 1e-4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_have_their_stated_composition_on_both_strands() {
        for class in Classes::BUILT_IN.0 {
            let (shares, chain) = (class.base_shares(), class.chain());
            assert!((chain[1][2] / shares[2] - class.cpg_ratio).abs() < 1e-14);
            for (x, y) in (0..16).map(|pair| (pair / 4, pair % 4)) {
                assert!((shares[x] * chain[x][y] - shares[3 - y] * chain[3 - y][3 - x]).abs() < 1e-15);
                assert!(((0..4).map(|x| shares[x] * chain[x][y]).sum::<f64>() - shares[y]).abs() < 1e-15);
            }
        }
    }
}
