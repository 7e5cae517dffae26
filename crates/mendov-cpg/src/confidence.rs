//! The chance that a candidate is a working island: a logistic function of four features.

use std::sync::LazyLock;

use mendov_seq::Alphabet;
use mendov_seq::dna::{A, C, G, T};

use crate::Dinucleotides;

/// Words of eight bases, as 16 bits.
const WORD: usize = 8;
const WORDS: usize = 1 << (2 * WORD);

/// A word counts as repeated if it came within this many bases, so long islands are not penalised.
const REPEAT_REACH: usize = 2000;

/// The consensus of the AluY family. Young copies have not yet lost their CpG.
const ALU: &str = "GGCCGGGCGCGGTGGCTCACGCCTGTAATCCCAGCACTTTGGGAGGCCGAGGCGGGCGGATCACGAGGTCAGGAGATCGAGACCATCCTGGCTA\
                   ACACGGTGAAACCCCGTCTCTACTAAAAATACAAAAAATTAGCCGGGCGTGGTGGCGGGCGCCTGTAGTCCCAGCTACTCGGGAGGCTGAGGCA\
                   GGAGAATGGCGTGAACCCGGGAGGCGGAGCTTGCAGTGAGCCGAGATCGCGCCACTGCACTCCAGCCTGGGCGACAGAGCGAGACTCCGTCTC";

static IS_ALU_WORD: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let dna = Alphabet::dna();
    let forward: Vec<u8> =
        ALU.bytes().filter_map(|letter| dna.code([letter])).map(|code| code as u8).collect();
    let reverse: Vec<u8> = forward.iter().rev().map(|code| 3 - code).collect();
    let mut table = vec![false; WORDS];
    [forward, reverse].iter().for_each(|strand| for_each_word(strand, |_, word| table[word] = true));
    table
});

#[inline]
fn for_each_word(codes: &[u8], mut visit: impl FnMut(usize, usize)) {
    let (mut word, mut length) = (0_u16, 0);
    for (position, &code) in codes.iter().enumerate() {
        (word, length) = (word << 2 | u16::from(code & 3), if code < 4 { length + 1 } else { 0 });
        if length >= WORD {
            visit(position, word.into());
        }
    }
}

/// What the confidence is computed from; all are the same on both strands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Features {
    /// `ln(1 + CpG count)`.
    pub log_cpg: f64,
    /// The logarithm of CpA and TpG, observed over expected. Methylated CpG decays to them.
    pub log_decay: f64,
    /// The share of 8-mers that repeat an earlier one.
    pub repeated: f64,
    /// The share of 8-mers that occur in Alu.
    pub alu: f64,
}

/// Where each word was last seen, in a count of positions that runs on from one call to the next.
pub(crate) struct WordMemory {
    last_seen: Vec<u32>,
    clock: u32,
}

impl WordMemory {
    pub fn new() -> Self {
        Self { last_seen: vec![0; WORDS], clock: 0 }
    }
}

impl Features {
    pub(crate) fn of(codes: &[u8], pairs: &Dinucleotides, memory: &mut WordMemory) -> Self {
        if memory.clock as usize + codes.len() >= u32::MAX as usize / 2 {
            *memory = WordMemory::new();
        }
        let start = memory.clock as usize + REPEAT_REACH + 1;
        let (is_alu, last_seen) = (&IS_ALU_WORD[..WORDS], &mut memory.last_seen[..WORDS]);
        let (mut words, mut repeated, mut alu) = (0_usize, 0, 0);
        for_each_word(codes, |position, word| {
            let now = (start + position) as u32;
            repeated += usize::from(
                now.wrapping_sub(std::mem::replace(&mut last_seen[word], now)) as usize <= REPEAT_REACH,
            );
            alu += usize::from(is_alu[word]);
            words += 1;
        });
        memory.clock = (start + codes.len()) as u32;

        let count = |x: u8, y: u8| pairs.0[x as usize][y as usize] as f64 + 0.5;
        let (first, second) =
            (|x| (0..4).map(|y| count(x, y)).sum::<f64>(), |y| (0..4).map(|x| count(x, y)).sum::<f64>());
        let ratio = |x, y| count(x, y) * (0..4).map(first).sum::<f64>() / (first(x) * second(y));
        let share = |part: usize| part as f64 / words.max(1) as f64;
        Self {
            log_cpg: (count(C, G) + 0.5).ln(),
            log_decay: ((ratio(C, A) + ratio(T, G)) / 2.0).ln(),
            repeated: share(repeated),
            alu: share(alu),
        }
    }

    fn terms(&self) -> [f64; 5] {
        [1.0, self.log_cpg, self.log_decay, self.repeated, self.alu]
    }
}

/// The intercept, then a weight for each of the [`Features`] in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration(pub [f64; 5]);

impl Calibration {
    /// Fitted to H3K4me3 on human chr20 by the `calibrate` example of the `mendov` crate.
    pub const BUILT_IN: Self = Self([-5.533, 1.698, -6.521, -9.028, -5.062]);

    /// A probability.
    pub fn confidence(&self, features: &Features) -> f64 {
        1.0 / (1.0
            + (-self.0.iter().zip(features.terms()).map(|(weight, term)| weight * term).sum::<f64>()).exp())
    }

    /// Logistic regression on candidates and whether each is true. A weak normal prior keeps the
    /// weights finite where a feature separates the two, or never varies.
    pub fn fit(examples: &[(Features, bool)]) -> Self {
        const PRECISION: f64 = 0.01;
        let mut fitted = Self([0.0; 5]);
        for _ in 0..100 {
            // Newton's equations, with the gradient as the last column.
            let mut system: [[f64; 6]; 5] = std::array::from_fn(|i| {
                std::array::from_fn(|j| PRECISION * if j == 5 { -fitted.0[i] } else { f64::from(i == j) })
            });
            for (features, truth) in examples {
                let (x, p) = (features.terms(), fitted.confidence(features));
                for (row, xi) in system.iter_mut().zip(x) {
                    row.iter_mut().zip(x).for_each(|(cell, xj)| *cell += p * (1.0 - p) * xi * xj);
                    row[5] += (f64::from(*truth) - p) * xi;
                }
            }
            // The matrix is positive definite, so elimination needs no pivoting.
            for i in 0..5 {
                let pivot = system[i].map(|cell| cell / system[i][i]);
                system = system.map(|row| std::array::from_fn(|j| row[j] - row[i] * pivot[j]));
                system[i] = pivot;
            }
            fitted.0.iter_mut().zip(system).for_each(|(weight, row)| *weight += row[5].clamp(-2.0, 2.0));
        }
        fitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_reproduces_the_rates_of_two_groups() {
        let group = |alu| Features { log_cpg: 0.0, log_decay: 0.0, repeated: 0.0, alu };
        let examples: Vec<_> = (0..2000)
            .map(|i| if i < 1000 { (group(0.0), i < 800) } else { (group(1.0), i < 1100) })
            .collect();
        let fitted = Calibration::fit(&examples);
        assert!(
            (fitted.confidence(&group(0.0)) - 0.8).abs() < 1e-3
                && (fitted.confidence(&group(1.0)) - 0.1).abs() < 1e-3
        );
    }
}
