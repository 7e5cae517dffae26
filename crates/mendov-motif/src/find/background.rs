//! What sequences without a motif look like: a Markov chain, and shuffles that keep its words.

use mendov_chain::Counts;
use mendov_io::Result;
use mendov_prob::{normalise, random::Stream};
use rand::{Rng, seq::SliceRandom};

use super::text::Text;
use crate::Residues;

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

pub(super) fn pack(residues: Residues, letters: impl IntoIterator<Item = u8>) -> usize {
    letters.into_iter().fold(0, |word, code| word << residues.bits() | usize::from(code))
}

/// Each run of letters, drawn evenly from those with the same start and the same words of
/// `order + 1` letters.
///
/// A run is a walk along every edge of the graph of its contexts. Such a walk leaves each context
/// last by an edge of a tree that leads to its end, and by the others in any order (Kandel et al.
/// 1996). The tree is drawn by Wilson's algorithm.
pub(super) fn shuffled(text: &Text, order: usize, rng: &mut Stream) -> Text {
    let (mut copy, residues) = (text.clone(), text.residues);
    let contexts = 1 << (residues.bits() * order);
    let after = |context: usize, code: u8| (context << residues.bits() | usize::from(code)) & (contexts - 1);
    let mut exits: Vec<Vec<u8>> = vec![Vec::new(); contexts];
    let (mut in_tree, mut seen) = (vec![false; contexts], Vec::new());
    for (_, run) in text.runs().iter().filter(|(_, run)| run.len() > order + 1) {
        let (head, tail) = copy.codes[run.clone()].split_at_mut(order);
        let first = pack(residues, head.iter().copied());
        seen.clear();
        let last = tail.iter().fold(first, |context, &code| {
            if exits[context].is_empty() {
                seen.push(context);
                in_tree[context] = false;
            }
            exits[context].push(code);
            after(context, code)
        });
        in_tree[last] = true;
        // Exits are taken from the back, so the tree's edge is kept in front.
        for &start in &seen {
            let mut context = start;
            while !in_tree[context] {
                let chosen = rng.random_range(0..exits[context].len());
                exits[context].swap(0, chosen);
                context = after(context, exits[context][0]);
            }
            context = start;
            while !std::mem::replace(&mut in_tree[context], true) {
                context = after(context, exits[context][0]);
            }
        }
        seen.iter().for_each(|&context| exits[context][usize::from(context != last)..].shuffle(rng));
        tail.iter_mut().fold(first, |context, code| {
            *code = exits[context].pop().expect("the walk ends only when every edge is used");
            after(context, *code)
        });
    }
    copy
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn text(letters: &str) -> Text {
        Text::new(Residues::Dna, [&Residues::Dna.encode(letters).unwrap()[..]])
    }

    fn words(codes: &[u8], length: usize) -> Vec<&[u8]> {
        let mut words: Vec<&[u8]> = codes.windows(length).collect();
        words.sort_unstable();
        words
    }

    #[test]
    fn every_sequence_with_the_same_words_is_equally_likely() {
        let (original, mut rng) = (text("AACAGACTA"), mendov_prob::random::stream(1, 0));
        let alike = (0..1_usize << 18).filter(|word| {
            let letters = (0..9).map(|i| (word >> (2 * i) & 3) as u8);
            let codes: Vec<u8> = [4].into_iter().chain(letters).chain([4]).collect();
            words(&codes, 2) == words(&original.codes, 2)
        });
        let (alike, mut counts) = (alike.count(), HashMap::new());
        for _ in 0..1000 * alike {
            *counts.entry(shuffled(&original, 1, &mut rng).codes).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), alike);
        assert!(counts.iter().all(|(codes, count)| {
            words(codes, 2) == words(&original.codes, 2) && (880..1120).contains(count)
        }));
    }

    #[test]
    fn words_sum_to_one_and_strands_are_alike() {
        let background = Background::fit(&text(&"ACCGTTTAGCATNGGA".repeat(5)), 2, true).unwrap();
        let all = (0..1024_usize).map(|word| [0, 2, 4, 6, 8].map(|shift| (word >> shift & 3) as u8));
        assert!((all.map(|word| 1.0 / background.inverse(&word)).sum::<f64>() - 1.0).abs() < 1e-12);
        assert_eq!(background.frequencies[0], background.frequencies[3]);
    }
}
