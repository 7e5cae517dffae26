//! Counts of bases and of neighbouring pairs.

use std::ops::Range;
use std::sync::LazyLock;

use mendov_runtime::{Isa, dispatch};
use mendov_seq::PackedDna;

/// The counts behind UCSC's statistics for an island.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Composition {
    /// Bases that are not N.
    pub known: usize,
    /// Cytosines.
    pub c: usize,
    /// Guanines.
    pub g: usize,
    /// CpG with both bases inside.
    pub cpg: usize,
}

impl Composition {
    /// Counts a part of a record.
    ///
    /// ```
    /// use mendov_cpg::Composition;
    /// use mendov_seq::{PackedDna, dna::*};
    ///
    /// let counts = Composition::of(&PackedDna::from_codes(&[A, C, G, T]), 0..4);
    /// assert_eq!((counts.gc_share(), counts.cpg_ratio()), (0.5, 4.0));
    /// ```
    pub fn of(dna: &PackedDna, range: Range<usize>) -> Self {
        let known = range.len() - dna.unknown_in(range.clone()).map(|run| run.len()).sum::<usize>();
        let mut counts = Self { known, ..Self::default() };
        dispatch!(Isa::current(), simd => for (_, [c, g, cpg]) in words(dna, range) {
            counts.c += c.count_ones() as usize;
            counts.g += g.count_ones() as usize;
            counts.cpg += cpg.count_ones() as usize;
        });
        counts
    }

    /// The share of known bases that are C or G; zero if there are none.
    pub fn gc_share(&self) -> f64 {
        (self.c + self.g) as f64 / self.known.max(1) as f64
    }

    /// Observed over expected: CpG × length / (C × G), and zero without C or G.
    pub fn cpg_ratio(&self) -> f64 {
        self.cpg as f64 * self.known as f64 / (self.c as f64 * self.g as f64).max(1.0)
    }
}

impl std::iter::Sum for Composition {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            known: a.known + b.known,
            c: a.c + b.c,
            g: a.g + b.g,
            cpg: a.cpg + b.cpg,
        })
    }
}

/// For each 64 bases, their first position and which of those in `range` are C, G, and the G of
/// a CpG that lies wholly in the range.
#[inline(always)]
fn words(dna: &PackedDna, range: Range<usize>) -> impl Iterator<Item = (usize, [u64; 3])> {
    let below = |count: usize| if count >= 64 { !0 } else { (1_u64 << count) - 1 };
    let mut c_before = 0;
    (range.start / 64..range.end.div_ceil(64)).map(move |word| {
        let inside = below(range.end - 64 * word) & !below(range.start.saturating_sub(64 * word));
        let (c, g) = dna.c_and_g(word);
        let (c, g) = (c & inside, g & inside);
        (64 * word, [c, g, (c << 1 | std::mem::replace(&mut c_before, c) >> 63) & g])
    })
}

/// The position of the G of each CpG that lies wholly in the range.
#[inline]
pub(crate) fn cpg_positions(dna: &PackedDna, range: Range<usize>) -> impl Iterator<Item = usize> {
    words(dna, range).flat_map(|(first, [_, _, mut cpg])| {
        std::iter::from_fn(move || {
            let offset = (cpg != 0).then(|| cpg.trailing_zeros())?;
            cpg &= cpg - 1;
            Some(first + offset as usize)
        })
    })
}

/// How often each base follows each other; pairs with an ambiguous base are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dinucleotides(pub [[u64; 4]; 4]);

impl Dinucleotides {
    /// Counts codes of [`Alphabet::dna`](mendov_seq::Alphabet::dna).
    pub fn of(codes: &[u8]) -> Self {
        let mut counts = [[0; 4]; 4];
        let later = codes.get(1..).unwrap_or_default();
        dispatch!(Isa::current(), simd => {
            // Sixteen passes that vectorise beat one that increments a table.
            let mut pairs = [0_u8; 192];
            for (firsts, seconds) in codes.chunks(pairs.len()).zip(later.chunks(pairs.len())) {
                pairs[seconds.len()..].fill(u8::MAX);
                for ((pair, &x), &y) in pairs.iter_mut().zip(firsts).zip(seconds) {
                    *pair = if x | y < 4 { x << 2 | y } else { u8::MAX };
                }
                for (wanted, count) in (0..).zip(counts.as_flattened_mut()) {
                    *count += u64::from(pairs.iter().fold(0_u8, |sum, &pair| sum + u8::from(pair == wanted)));
                }
            }
        });
        Self(counts)
    }

    /// The log-odds of the textbook's island chain over its background chain, in bits.
    ///
    /// ```
    /// use mendov_seq::dna::*;
    ///
    /// assert!((mendov_cpg::Dinucleotides::of(&[C, G, C, G]).log_odds_bits() - 4.0850027).abs() < 1e-7);
    /// ```
    pub fn log_odds_bits(&self) -> f64 {
        static BITS: LazyLock<[f64; 16]> = LazyLock::new(|| {
            let [island, background] = mendov_hmm::cpg_chains();
            std::array::from_fn(|pair| (island[pair / 4][pair % 4] / background[pair / 4][pair % 4]).log2())
        });
        self.0.as_flattened().iter().zip(*BITS).map(|(&count, bits)| count as f64 * bits).sum()
    }
}
