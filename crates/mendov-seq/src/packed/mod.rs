//! DNA at two bits a base, laid out so that composition is a population count.

use std::ops::Range;

use mendov_runtime::fearless_simd::{prelude::*, u8x64};
use mendov_runtime::{Isa, dispatch};

use crate::dna;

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
    pub(crate) words: Vec<[u64; 2]>,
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
        let word = |index: usize| self.words.get(index).copied().unwrap_or_default();
        let (first, second) = (word(position / 64), word(position / 64 + 1));
        [0, 1].map(|plane| {
            ((u128::from(second[plane]) << 64 | u128::from(first[plane])) >> (position % 64)) as u64
        })
    }

    /// The packed bits of a range of words, for hashing.
    pub fn word_bytes(&self, words: Range<usize>) -> &[u8] {
        bytemuck::cast_slice(&self.words[words])
    }

    /// The codes of a range.
    pub fn codes(&self, range: Range<usize>) -> Vec<u8> {
        /// Moves bit i of a byte to the lowest bit of byte i.
        fn spread(byte: u8) -> u64 {
            let bits = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
            (bits + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101
        }
        assert!(range.end <= self.len);
        let mut codes = Vec::with_capacity(range.len() + 128);
        for [low, high] in &self.words[range.start / 64..range.end.div_ceil(64)] {
            let (low, high) = (low.to_le_bytes(), high.to_le_bytes());
            let bases: [[u8; 8]; 8] =
                std::array::from_fn(|i| (spread(low[i]) | spread(high[i]) << 1).to_le_bytes());
            codes.extend_from_slice(bases.as_flattened());
        }
        codes.drain(..range.start % 64);
        codes.truncate(range.len());
        for run in self.unknown_in(range.clone()) {
            codes[run.start - range.start..run.end - range.start].fill(dna::N);
        }
        codes
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.unknown.clear();
        self.len = 0;
    }

    /// Appends codes. Only the last call may bring a number that is no multiple of 64.
    pub(crate) fn extend(&mut self, codes: &[u8]) {
        debug_assert_eq!(self.len % 64, 0);
        let (whole, rest) = codes.as_chunks::<64>();
        let mut last = [dna::A; 64];
        last[..rest.len()].copy_from_slice(rest);
        dispatch!(Isa::current(), simd => {
            for chunk in whole.iter().chain((!rest.is_empty()).then_some(&last)) {
                let codes = u8x64::from_slice(simd, chunk);
                let known = codes.simd_lt(dna::N);
                let (low, high) = ((codes & 1).simd_eq(1) & known, (codes & 2).simd_eq(2) & known);
                let unknown = !known.to_bitmask();
                if unknown != 0 {
                    self.note_unknown(unknown);
                }
                self.words.push([low.to_bitmask(), high.to_bitmask()]);
            }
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
        let (words, shift, start) =
            (&other.words[part.start / 64..part.end.div_ceil(64)], self.len % 64, self.len);
        if let (Some(last), Some(first), 1..) = (self.words.last_mut(), words.first(), shift) {
            let join = |before: [u64; 2], word: [u64; 2]| {
                [before[0] >> (64 - shift) | word[0] << shift, before[1] >> (64 - shift) | word[1] << shift]
            };
            *last = [last[0] | first[0] << shift, last[1] | first[1] << shift];
            self.words.extend(words.iter().zip(&words[1..]).map(|(&before, &word)| join(before, word)));
            self.words.push(join(words[words.len() - 1], [0; 2]));
        } else {
            self.words.extend(words);
        }
        other
            .unknown_in(part.clone())
            .for_each(|run| self.add_unknown(start + run.start - part.start..start + run.end - part.start));
        self.len += part.len();
        self.words.truncate(self.len.div_ceil(64));
    }

    fn add_unknown(&mut self, new: Range<usize>) {
        match self.unknown.last_mut() {
            Some(run) if run.end == new.start => run.end = new.end,
            _ => self.unknown.push(new),
        }
    }

    fn note_unknown(&mut self, mut bits: u64) {
        while bits != 0 {
            let first = bits.trailing_zeros();
            let start = 64 * self.words.len() + first as usize;
            self.add_unknown(start..start + (bits >> first).trailing_ones() as usize);
            bits &= bits.wrapping_add(1 << first);
        }
    }
}
