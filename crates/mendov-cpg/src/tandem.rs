//! Recognising tandem arrays, whether an array is one candidate or one for each of its units.
//!
//! Each CpG of a candidate is described by the word around it. In an array that word comes again
//! and again nearby, on either strand, whatever the period.

use mendov_seq::PackedDna;

use crate::Island;
use crate::composition::cpg_positions;

/// Bases on either side of the CpG in a word.
const ARM: usize = 5;
const WORD: usize = 2 * ARM + 2;
/// A word is in an array if it comes three times within this many bases. Two would also catch
/// the true islands of duplicated genes.
const REACH: usize = 100_000;
/// Three times within this many bases counts for less, as true islands often hold a short repeat.
const SHORT_REACH: usize = 500;
const SHORT_WEIGHT: f32 = 0.6;
/// The table of recent words has 2 to this power slots, far more than the words within reach.
const SLOT_BITS: u32 = 16;

/// The word around the CpG whose G is at this position. It is the same on both strands.
fn word_around(dna: &PackedDna, g: usize) -> u32 {
    let [low, high] = dna.planes(g.saturating_sub(ARM + 1)).map(|bits| bits as u32 & ((1 << WORD) - 1));
    // Complementing flips both bits of a code. Reversing swaps the planes, so they start swapped.
    let reverse_complement = (!(low << WORD | high)).reverse_bits() >> (32 - 2 * WORD);
    reverse_complement.min(high << WORD | low)
}

struct Occurrence {
    word: u32,
    position: usize,
    /// The index of the same word's last occurrence.
    previous: Option<u32>,
    /// How much it tells of an array, from 0 to 1.
    weight: f32,
}

/// Working memory, which can be used for one record after another.
#[derive(Default)]
pub(crate) struct ArraySearch {
    occurrences: Vec<Occurrence>,
    /// By the hash of a word, an index into `occurrences`. It is checked before use, because it
    /// may be another word's, or be left from another record.
    latest: Vec<u32>,
}

impl ArraySearch {
    /// Sets [`Island::tandem_share`] for the candidates of one record, which are in order.
    pub fn mark(&mut self, dna: &PackedDna, islands: &mut [Island]) {
        self.occurrences.clear();
        self.latest.resize(1 << SLOT_BITS, 0);
        for island in &*islands {
            cpg_positions(dna, island.range.clone()).for_each(|g| self.add(word_around(dna, g), g));
        }
        let mut occurrences = self.occurrences.iter();
        for island in islands {
            let cpg = island.composition.cpg;
            let in_array: f64 = occurrences.by_ref().take(cpg).map(|one| f64::from(one.weight)).sum();
            island.tandem_share = in_array / cpg.max(1) as f64;
        }
    }

    fn add(&mut self, word: u32, position: usize) {
        let all = &mut self.occurrences;
        let slot = (word.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOT_BITS)) as usize;
        let latest = std::mem::replace(&mut self.latest[slot], all.len() as u32);
        let previous = all.get(latest as usize).is_some_and(|one| one.word == word).then_some(latest);
        let mut weight = 0.0;
        if let Some(second) = previous
            && let Some(first) = all[second as usize].previous
        {
            weight = match position - all[first as usize].position {
                ..SHORT_REACH => SHORT_WEIGHT,
                SHORT_REACH..REACH => 1.0,
                _ => 0.0,
            };
            for earlier in [first as usize, second as usize] {
                all[earlier].weight = all[earlier].weight.max(weight);
            }
        }
        all.push(Occurrence { word, position, previous, weight });
    }
}
