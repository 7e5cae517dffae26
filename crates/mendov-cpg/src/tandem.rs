//! Recognising tandem arrays, whether an array is one candidate or one for each of its units.
//!
//! Each CpG of a candidate is described by the word around it. In an array that word comes again
//! and again nearby, whatever the period.

use mendov_seq::PackedDna;

use crate::Island;
use crate::composition::words;

/// Bases on either side of the CpG in a word.
const ARM: usize = 5;
const WORD: usize = 2 * ARM + 2;
/// A word is in an array if it comes three times within this many bases. Two would also catch
/// the true islands of duplicated genes.
const REACH: usize = 100_000;
/// The table of recent words has 2 to this power slots, far more than the words within reach.
const SLOT_BITS: u32 = 16;

struct Occurrence {
    word: u32,
    position: usize,
    /// The index of the same word's last occurrence.
    previous: Option<u32>,
    is_in_array: bool,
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
            for (first, [_, _, mut cpg]) in words(dna, island.range.clone()) {
                while cpg != 0 {
                    let g = first + cpg.trailing_zeros() as usize;
                    let [low, high] =
                        dna.planes(g.saturating_sub(ARM + 1)).map(|bits| bits as u32 & ((1 << WORD) - 1));
                    self.add(high << WORD | low, g);
                    cpg &= cpg - 1;
                }
            }
        }
        let mut occurrences = self.occurrences.iter();
        for island in islands {
            let cpg = island.composition.cpg;
            let in_array = occurrences.by_ref().take(cpg).filter(|one| one.is_in_array).count();
            island.tandem_share = in_array as f64 / cpg.max(1) as f64;
        }
    }

    fn add(&mut self, word: u32, position: usize) {
        let all = &mut self.occurrences;
        let slot = (word.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOT_BITS)) as usize;
        let latest = std::mem::replace(&mut self.latest[slot], all.len() as u32);
        let previous = all.get(latest as usize).is_some_and(|one| one.word == word).then_some(latest);
        let mut is_in_array = false;
        if let Some(second) = previous
            && let Some(first) = all[second as usize].previous
            && position - all[first as usize].position <= REACH
        {
            all[first as usize].is_in_array = true;
            all[second as usize].is_in_array = true;
            is_in_array = true;
        }
        all.push(Occurrence { word, position, previous, is_in_array });
    }
}
