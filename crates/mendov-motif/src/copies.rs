//! Letters that were given twice: copies of a sequence, and sequences that overlap, as peaks often do.
//!
//! They are no further evidence, and one on each side of a split would let a search see a held-out sequence.
//! Two sequences overlap if they agree wherever they lie side by side, up to an end of each or both ends of
//! one. A stretch that they share only in their middles is a repeat or a motif, and stays.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use mendov_runtime::check_interrupt;

use crate::text::pack;
use crate::{Residues, Strand};

/// A shorter overlap is too often that of two copies of a transposon.
const LEAST_OVERLAP: usize = 50;
/// The letters of a seed. A packed word holds no more.
const SEED_LENGTH: usize = 32;
/// A seed is given up after this many matches, so that the time is linear even in tandem repeats.
const MOST_TRIES: usize = 32;
const FILTER_BITS_A_SEED: usize = 16;

/// The sequences that hold a letter, with what they share on any of `strands` left in one of them. In the
/// others it is unknown, and a sequence that would lose most of its length is left out.
pub(crate) fn counted_once<'a>(
    residues: Residues,
    strands: &[Strand],
    sequences: &[&'a [u8]],
) -> Vec<Cow<'a, [u8]>> {
    let sequences = distinct(residues, strands, sequences);
    let unshared = unshared(residues, strands, &sequences);
    let masked = |(codes, own): (&'a [u8], Range<usize>)| {
        if own.len() == codes.len() {
            return Cow::Borrowed(codes);
        }
        let mut masked = vec![residues.count() as u8; codes.len()];
        masked[own.clone()].copy_from_slice(&codes[own]);
        Cow::Owned(masked)
    };
    let kept = sequences.into_iter().zip(unshared).filter(|(codes, own)| is_kept(codes, own));
    kept.map(masked).filter(|codes| has_letter(residues, codes)).collect()
}

/// How many of `sequences` hold a letter, and yet are not among the `kept` ones of [`counted_once`].
pub(crate) fn left_out(residues: Residues, sequences: &[&[u8]], kept: usize) -> usize {
    sequences.iter().filter(|codes| has_letter(residues, codes)).count() - kept
}

fn has_letter(residues: Residues, codes: &[u8]) -> bool {
    residues.runs(codes).next().is_some()
}

fn is_kept(codes: &[u8], unshared: &Range<usize>) -> bool {
    2 * unshared.len() >= codes.len()
}

/// The first of each set of exact copies, however short they are.
fn distinct<'a>(residues: Residues, strands: &[Strand], sequences: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let (mut seen, mut read) = (HashSet::new(), Vec::new());
    let is_new = |codes: &&[u8]| {
        let digest = |&strand: &Strand| {
            read_into(&mut read, residues, strand, codes);
            BuildHasherDefault::<DefaultHasher>::default().hash_one(&read)
        };
        seen.insert(strands.iter().map(digest).min())
    };
    sequences.iter().copied().filter(is_new).collect()
}

/// Reads one strand, with one code for all unknown letters.
fn read_into(read: &mut Vec<u8>, residues: Residues, strand: Strand, codes: &[u8]) {
    let unknown = residues.count() as u8;
    read.clear();
    read.extend(strand.read(codes).map(|code| code.min(unknown)));
}

/// The part of each sequence that no longer one overlaps. Of two as long, the first keeps its letters.
fn unshared(residues: Residues, strands: &[Strand], sequences: &[&[u8]]) -> Vec<Range<usize>> {
    let mut unshared: Vec<Range<usize>> = sequences.iter().map(|codes| 0..codes.len()).collect();
    let turn = |sequence: usize| (Reverse(sequences[sequence].len()), sequence);
    let mut order: Vec<usize> = (0..sequences.len()).collect();
    order.sort_unstable_by_key(|&sequence| turn(sequence));
    let (mut seeds, mut read) = (Seeds::of(residues, sequences), Vec::new());
    for longer in order {
        check_interrupt();
        if !is_kept(sequences[longer], &unshared[longer]) {
            continue;
        }
        for &strand in strands {
            read_into(&mut read, residues, strand, sequences[longer]);
            seeds.for_each_match(residues, &read, |seed, start| {
                if turn(seed.sequence) <= turn(longer) {
                    return;
                }
                let Some(shared) = overlap(residues, sequences[seed.sequence], seed.start, &read, start)
                else {
                    return;
                };
                let own = &mut unshared[seed.sequence];
                if shared.start == 0 {
                    own.start = own.start.max(shared.end);
                } else {
                    own.end = own.end.min(shared.start);
                }
            });
        }
    }
    unshared
}

/// The part of `codes` that lies beside `other` when `place` meets `other_place`, if the two agree there.
fn overlap(
    residues: Residues,
    codes: &[u8],
    place: usize,
    other: &[u8],
    other_place: usize,
) -> Option<Range<usize>> {
    let (before, after) = (place.min(other_place), (codes.len() - place).min(other.len() - other_place));
    let shared = place - before..place + after;
    let pairs = codes[shared.clone()].iter().zip(&other[other_place - before..]);
    let mut agreeing = 0;
    for (a, b) in pairs.filter(|&(&a, &b)| usize::from(a.max(b)) < residues.count()) {
        if a != b {
            return None;
        }
        agreeing += 1;
    }
    (agreeing >= LEAST_OVERLAP).then_some(shared)
}

/// The first or the last word of a sequence.
struct Seed {
    word: usize,
    sequence: usize,
    start: usize,
}

/// The seeds that have one word, and how often that has been met.
struct Bucket {
    seeds: Range<usize>,
    tries: usize,
}

struct Seeds {
    /// In the order of their words.
    all: Vec<Seed>,
    by_word: HashMap<usize, Bucket>,
    /// A Bloom filter, which spares nearly all words the look-up.
    filter: Vec<u64>,
}

impl Seeds {
    fn of(residues: Residues, sequences: &[&[u8]]) -> Self {
        let mut all = Vec::new();
        for (sequence, codes) in sequences.iter().enumerate() {
            let mut runs = residues.runs(codes).filter(|run| run.len() >= SEED_LENGTH);
            let Some(first) = runs.next() else { continue };
            for start in [first.start, runs.last().unwrap_or(first).end - SEED_LENGTH] {
                let word = pack(residues, codes[start..][..SEED_LENGTH].iter().copied());
                all.push(Seed { word, sequence, start });
            }
        }
        all.sort_by_key(|seed| seed.word);
        let mut filter = vec![0; (all.len() * FILTER_BITS_A_SEED / 64).next_power_of_two()];
        let mut by_word = HashMap::with_capacity(all.len());
        for (index, seed) in all.iter().enumerate() {
            let (cell, bits) = place_in(&filter, seed.word);
            filter[cell] |= bits;
            by_word.entry(seed.word).or_insert(Bucket { seeds: index..index, tries: 0 }).seeds.end += 1;
        }
        Self { all, by_word, filter }
    }

    /// Shows `visit` each seed whose word is in `codes`, and where it starts there.
    fn for_each_match(&mut self, residues: Residues, codes: &[u8], mut visit: impl FnMut(&Seed, usize)) {
        let (shift, filter, mut word) = (residues.bits(), &self.filter[..], 0);
        for (last, &code) in codes.iter().enumerate() {
            word = word << shift | usize::from(code);
            if last + 1 < SEED_LENGTH {
                continue;
            }
            let (cell, bits) = place_in(filter, word);
            if filter[cell] & bits == bits
                && let Some(bucket) = self.by_word.get_mut(&word)
                && bucket.tries < MOST_TRIES
            {
                bucket.tries += 1;
                self.all[bucket.seeds.clone()].iter().for_each(|seed| visit(seed, last + 1 - SEED_LENGTH));
            }
        }
    }
}

/// A word's cell of a filter whose length is a power of two, and its two bits there.
fn place_in(filter: &[u64], word: usize) -> (usize, u64) {
    let hash = (word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 28) as usize & (filter.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    const BOTH: [Strand; 2] = [Strand::Forward, Strand::Reverse];

    fn genome() -> Vec<u8> {
        let mut rng = mendov_prob::random::stream(1, 0);
        (0..1000).map(|_| rng.random_range(0..4)).collect()
    }

    #[test]
    fn shared_ends_are_masked_and_what_is_mostly_shared_is_left_out() {
        let genome = genome();
        let turned: Vec<u8> = Strand::Reverse.read(&genome[340..490]).collect();
        let [inside, longest, left, barely] =
            [250..330, 200..400, 110..260, 0..150].map(|part| &genome[part]);
        let sequences = [inside, longest, left, &turned, barely, longest];
        let kept = counted_once(Residues::Dna, &BOTH, &sequences);
        let masked = |codes: &[u8]| [&codes[..90], &[4; 60]].concat();
        assert_eq!(kept, [longest, &masked(left), &masked(&turned), barely]);
        assert_eq!(counted_once(Residues::Dna, &BOTH[..1], &sequences)[2], turned);
    }

    #[test]
    fn a_tiling_keeps_each_letter_once_and_a_shared_middle_stays() {
        let genome = genome();
        let tiles: Vec<&[u8]> = genome.windows(100).step_by(10).collect();
        let kept = counted_once(Residues::Dna, &BOTH, &tiles).concat();
        assert!(kept.into_iter().filter(|&code| code < 4).eq(genome.iter().copied()));

        let other = [&genome[500..520], &genome[20..180], &genome[600..620]].concat();
        assert_eq!(counted_once(Residues::Dna, &BOTH, &[&genome[..200], &other]), [&genome[..200], &other]);
    }
}
