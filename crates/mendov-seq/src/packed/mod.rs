//! DNA at two bits a base, laid out so that composition is a population count.

mod words;

use std::ops::Range;

use mendov_runtime::fearless_simd::{mask8x64, prelude::*, u8x64};
use mendov_runtime::{Isa, dispatch};

use crate::dna;
use words::Words;

/// DNA as two bit planes, with every ambiguity code reduced to N.
///
/// ```
/// use mendov_seq::{PackedDna, dna::*};
///
/// let packed = PackedDna::from_codes(&[A, C, G, N, N, T]);
/// assert_eq!(packed.c_and_g(0), (0b10, 0b100));
/// assert_eq!(packed.unknown(), [3..5]);
/// assert_eq!(packed.codes(1..6), [C, G, N, N, T]);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PackedDna {
    /// For 64 bases, the low and the high bit of each code. N and the padding read as A.
    pub(crate) words: Words,
    pub(crate) unknown: Vec<Range<usize>>,
    pub(crate) len: usize,
}

impl PackedDna {
    /// Packs codes of [`Alphabet::dna`](crate::Alphabet::dna).
    pub fn from_codes(codes: &[u8]) -> Self {
        let mut packed = Self::default();
        packed.extend(codes);
        packed
    }

    /// The number of bases, N included.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The maximal runs of N, in order.
    pub fn unknown(&self) -> &[Range<usize>] {
        &self.unknown
    }

    /// The runs of N that reach into `range`, cut to it.
    pub fn unknown_in(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.unknown.partition_point(|run| run.end <= range.start);
        let runs = self.unknown[first..].iter().take_while(move |run| run.start < range.end);
        runs.map(move |run| run.start.max(range.start)..run.end.min(range.end))
    }

    /// Which of the 64 bases from `64 * word` on are C, and which G. Zero past the end.
    #[inline(always)]
    pub fn c_and_g(&self, word: usize) -> (u64, u64) {
        self.words.get(word).map_or((0, 0), |&[low, high]| (low & !high, high & !low))
    }

    /// The low and the high bits of the codes of the 64 bases from `position` on. N reads as A.
    #[inline(always)]
    pub fn planes(&self, position: usize) -> [u64; 2] {
        let [first, second] = match *self.words.get(position / 64..).unwrap_or_default() {
            [first, second, ..] => [first, second],
            [first] => [first, [0; 2]],
            [] => [[0; 2]; 2],
        };
        let join = |first: u64, second: u64| {
            ((u128::from(second) << 64 | u128::from(first)) >> (position % 64)) as u64
        };
        [join(first[0], second[0]), join(first[1], second[1])]
    }

    /// For each 64 bases, the low and the high bits of their codes. N and the padding read as A.
    #[inline]
    pub fn words(&self) -> &[[u64; 2]] {
        &self.words
    }

    /// The packed bits of a range of words, for hashing.
    pub fn word_bytes(&self, words: Range<usize>) -> &[u8] {
        bytemuck::cast_slice(&self.words[words])
    }

    /// The codes of a range.
    pub fn codes(&self, range: Range<usize>) -> Vec<u8> {
        assert!(range.end <= self.len);
        let mut codes = vec![[0; 64]; range.len().div_ceil(64)];
        dispatch!(Isa::current(), simd => {
            let [zero, one, two] = [0, 1, 2].map(#[inline(always)] |code| u8x64::splat(simd, code));
            for (index, codes) in codes.iter_mut().enumerate() {
                let [low, high] = self.planes(range.start + 64 * index);
                let (low, high) = (mask8x64::from_bitmask(simd, low), mask8x64::from_bitmask(simd, high));
                codes.copy_from_slice((low.select(one, zero) | high.select(two, zero)).as_slice());
            }
        });
        let mut codes = codes.into_flattened();
        codes.truncate(range.len());
        for run in self.unknown_in(range.clone()) {
            codes[run.start - range.start..run.end - range.start].fill(dna::N);
        }
        codes
    }

    pub(crate) fn clear(&mut self) {
        self.words.resize(0);
        self.unknown.clear();
        self.len = 0;
    }

    /// Appends codes. Only the last call may bring a number that is no multiple of 64.
    pub(crate) fn extend(&mut self, codes: &[u8]) {
        debug_assert_eq!(self.len % 64, 0);
        let (whole, rest) = codes.as_chunks::<64>();
        let mut last = [dna::A; 64];
        last[..rest.len()].copy_from_slice(rest);
        let first = self.words.len();
        self.words.resize(first + codes.len().div_ceil(64));
        let (words, last_word) = self.words[first..].split_at_mut(whole.len());
        dispatch!(Isa::current(), simd => {
            pack(simd, whole, words, self.len, &mut self.unknown);
            pack(simd, &[last], last_word, self.len + 64 * whole.len(), &mut self.unknown);
        });
        self.len += codes.len();
    }

    /// Pads to a whole word, so that another record can follow, and returns the new length.
    pub(crate) fn pad(&mut self) -> usize {
        self.len = 64 * self.words.len();
        self.len
    }

    /// Appends a part of `other` that starts a word and is followed by padding.
    pub(crate) fn append(&mut self, other: &Self, part: Range<usize>) {
        let (start, shift) = (self.len, self.len % 64);
        let planes = other.words[part.start / 64..part.end.div_ceil(64)].as_flattened();
        self.words.resize((start + part.len()).div_ceil(64));
        let own = self.words[start / 64..].as_flattened_mut();
        if shift == 0 {
            own.copy_from_slice(planes);
        } else {
            dispatch!(Isa::current(), simd => {
                for (own, plane) in own.iter_mut().zip(planes) {
                    *own |= plane << shift;
                }
                for (own, plane) in own[2..].iter_mut().zip(planes) {
                    *own |= plane >> (64 - shift);
                }
            });
        }
        for run in other.unknown_in(part.clone()) {
            add_run(&mut self.unknown, start + run.start - part.start..start + run.end - part.start);
        }
        self.len += part.len();
    }
}

/// Fills `words` with the codes from `position` on, and notes their runs of N.
#[inline(always)]
fn pack<S: Simd>(
    simd: S,
    codes: &[[u8; 64]],
    words: &mut [[u64; 2]],
    mut position: usize,
    unknown: &mut Vec<Range<usize>>,
) {
    for (word, codes) in words.iter_mut().zip(codes) {
        let codes = u8x64::from_slice(simd, codes);
        let known = codes.simd_lt(dna::N).to_bitmask();
        *word = [(codes & 1).simd_eq(1).to_bitmask() & known, (codes & 2).simd_eq(2).to_bitmask() & known];
        if known != u64::MAX {
            add_runs(unknown, position, !known);
        }
        position += 64;
    }
}

#[cold]
fn add_runs(runs: &mut Vec<Range<usize>>, position: usize, mut bits: u64) {
    while bits != 0 {
        let first = bits.trailing_zeros();
        let start = position + first as usize;
        add_run(runs, start..start + (bits >> first).trailing_ones() as usize);
        bits &= bits.wrapping_add(1 << first);
    }
}

fn add_run(runs: &mut Vec<Range<usize>>, new: Range<usize>) {
    match runs.last_mut() {
        Some(run) if run.end == new.start => run.end = new.end,
        _ => runs.push(new),
    }
}
