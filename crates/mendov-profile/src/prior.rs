//! What is known of columns and gaps before any sequence is seen. The figures are those of HMMER 3,
//! so that profiles built here suit Pfam's thresholds.

use std::sync::LazyLock;

use mendov_prob::DirichletMixture;
use mendov_seq::Alphabet;

/// Amino acid frequencies in Swiss-Prot, in the order ACDEFGHIKLMNPQRSTVWY.
const PROTEIN: [f64; 20] = [
    0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062, 0.0695071, 0.0229198, 0.0590092, 0.0594422,
    0.0963728, 0.0237718, 0.0414386, 0.0482904, 0.0395639, 0.0540978, 0.0683364, 0.0540687, 0.0673417,
    0.0114135, 0.0304133,
];

/// The same for insertions, which lie on the surface and are a little more polar.
const INSERTED: [f64; 20] = [
    0.068141, 0.012007, 0.062338, 0.065139, 0.031319, 0.090254, 0.024115, 0.037122, 0.068741, 0.067640,
    0.014309, 0.054833, 0.064739, 0.041525, 0.055133, 0.092655, 0.062338, 0.050530, 0.010206, 0.026916,
];

pub(crate) fn background(alphabet: &Alphabet) -> &'static [f64] {
    if alphabet.is_dna() { &[0.25; 4] } else { &PROTEIN }
}

pub(crate) struct Prior {
    pub matches: DirichletMixture,
    /// Insert states emit these whatever was seen.
    pub inserts: &'static [f64],
    /// Pseudocounts, in the order of [`Transitions`](crate::Transitions).
    pub transitions: [f64; 7],
    /// Counts are scaled down until a match state has this mean relative entropy.
    pub target_bits: f64,
}

/// A line a component: its weight, then its concentrations.
fn mixture(table: &str) -> DirichletMixture {
    DirichletMixture::new(table.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut numbers = line.split(' ').map(|word| word.parse().expect("a table of numbers"));
        (numbers.next().expect("a weight"), numbers.collect())
    }))
}

impl Prior {
    pub fn of(alphabet: &Alphabet) -> &'static Self {
        static OF_PROTEIN: LazyLock<Prior> = LazyLock::new(|| Prior {
            matches: mixture(include_str!("blocks9.txt")),
            inserts: &INSERTED,
            transitions: [0.7939, 0.0278, 0.0135, 0.1551, 0.1331, 0.9002, 0.5630],
            target_bits: 0.59,
        });
        static OF_DNA: LazyLock<Prior> = LazyLock::new(|| Prior {
            matches: mixture(
                "0.24 0.16 0.45 0.12 0.39\n0.26 0.09 0.03 0.09 0.04\n0.08 1.29 0.40 6.58 0.51\n0.42 1.74 1.49 1.57 1.95",
            ),
            inserts: &[0.25; 4],
            transitions: [2.0, 0.1, 0.1, 0.12, 0.4, 0.5, 1.0],
            target_bits: 0.62,
        });
        if alphabet.is_dna() { &OF_DNA } else { &OF_PROTEIN }
    }
}
