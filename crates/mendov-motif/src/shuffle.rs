//! Shuffles that keep the short words of a sequence.

use mendov_io::{Error, Result};
use mendov_prob::random::Stream;
use rand::{Rng, seq::SliceRandom};

use crate::Residues;
use crate::text::{Text, pack};

/// Refuses an order whose words are too many to count.
pub(crate) fn check_order(residues: Residues, order: Option<usize>) -> Result<()> {
    let highest = if residues == Residues::Dna { 5 } else { 2 };
    if order.is_some_and(|order| order > highest) {
        return Err(Error::usage(format_args!(
            "the order of a {} background is at most {highest}",
            residues.name()
        )));
    }
    Ok(())
}

/// Each run of letters, drawn evenly from those with the same start and the same words of
/// `order + 1` letters.
///
/// A run is a walk along every edge of the graph of its contexts. Such a walk leaves each context
/// last by an edge of a tree that leads to its end, and by the others in any order (Kandel et al.
/// 1996). The tree is drawn by Wilson's algorithm.
pub(crate) fn shuffled(text: &Text, order: usize, rng: &mut Stream) -> Text {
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

    fn words(codes: &[u8], length: usize) -> Vec<&[u8]> {
        let mut words: Vec<&[u8]> = codes.windows(length).collect();
        words.sort_unstable();
        words
    }

    #[test]
    fn every_sequence_with_the_same_words_is_equally_likely() {
        let original = Text::new(Residues::Dna, [&Residues::Dna.encode("AACAGACTA").unwrap()[..]]);
        let mut rng = mendov_prob::random::stream(1, 0);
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
}
