//! What sequences without a motif look like: a Markov chain.

use mendov_chain::Counts;
use mendov_io::Result;
use mendov_prob::normalise;

use crate::Residues;
use crate::text::{Text, pack};

/// No letter is less likely than this, which keeps the odds of the widest window within range.
const RAREST: f64 = 1e-4;

/// A chain of some order, with the lower orders for the first letters of a word.
pub(super) struct Background {
    pub frequencies: Vec<f64>,
    residues: Residues,
    /// For each order, 1 / P(last letter | those before) of each packed word.
    inverses: Vec<Vec<f64>>,
}

impl Background {
    pub fn fit(text: &Text, order: usize, both_strands: bool) -> Result<Self> {
        let (residues, letters) = (text.residues, text.residues.count());
        let mut counts = Counts::new(&residues.alphabet(), order)?;
        counts.add(text.codes[..].into());
        let (mut lower, mut inverses, mut frequencies) = (residues.uniform(), Vec::new(), Vec::new());
        for length in 1..=order as u32 + 1 {
            let spelling = |word: usize| -> Vec<u8> {
                (0..length).rev().map(|back| (word / letters.pow(back) % letters) as u8).collect()
            };
            let mut table = vec![0.0; letters.pow(length)];
            for (word, count) in counts.table(length as usize - 1).into_iter().enumerate() {
                for strand in residues.strands(both_strands) {
                    let read =
                        strand.read(&spelling(word)).fold(0, |word, code| word * letters + code as usize);
                    table[read] += count as f64;
                }
            }
            // A rare context leans on the next shorter one.
            table.iter_mut().zip(lower.iter().cycle()).for_each(|(count, p)| *count += letters as f64 * p);
            table.chunks_mut(letters).for_each(|row| _ = normalise(row));
            let mut packed = vec![0.0; 1 << (residues.bits() * length as usize)];
            for (word, p) in table.iter().enumerate() {
                packed[pack(residues, spelling(word))] = 1.0 / p.max(RAREST);
            }
            inverses.push(packed);
            if length == 1 {
                frequencies.clone_from(&table);
            }
            lower = table;
        }
        Ok(Self { frequencies, residues, inverses })
    }

    /// One over the probability of a word.
    #[inline]
    pub fn inverse(&self, word: &[u8]) -> f64 {
        let (bits, order) = (self.residues.bits(), self.inverses.len() - 1);
        let (mut packed, mut product) = (0, 1.0);
        for (&code, table) in word.iter().zip(&self.inverses[..order]) {
            packed = packed << bits | usize::from(code);
            product *= table[packed];
        }
        let table = &self.inverses[order];
        for &code in word.iter().skip(order) {
            packed = packed << bits | usize::from(code);
            product *= table[packed & (table.len() - 1)];
        }
        product
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_sum_to_one_and_strands_are_alike() {
        let codes = Residues::Dna.encode(&"ACCGTTTAGCATNGGA".repeat(5)).unwrap();
        let background = Background::fit(&Text::new(Residues::Dna, [&codes[..]]), 2, true).unwrap();
        let all = (0..1024_usize).map(|word| [0, 2, 4, 6, 8].map(|shift| (word >> shift & 3) as u8));
        assert!((all.map(|word| 1.0 / background.inverse(&word)).sum::<f64>() - 1.0).abs() < 1e-12);
        assert_eq!(background.frequencies[0], background.frequencies[3]);
    }
}
