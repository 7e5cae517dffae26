//! How well a query matches by chance: a target whose columns are drawn from the whole library.
//!
//! At one offset, a span of the query's columns is aligned. Its score is a sum of independent terms, whose
//! distribution is a convolution. Offsets are taken to be independent of one another.

use std::collections::HashMap;
use std::f64::consts::TAU;

use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use mendov_runtime::{Isa, check_interrupt, dispatch};

use super::column::PARTS;

/// No chance is given as less than this, since numbers near the end of the range are slow.
const LEAST_CHANCE: f64 = 1e-280;
/// The vectors of a convolution that stay in registers, and the numbers in them.
const VECTORS: usize = 4;
const BLOCK: usize = 8 * VECTORS;
/// The numbers of letters that two columns can share, rounded up to whole vectors.
const TERMS: usize = (PARTS + 1).next_multiple_of(8);

/// The chance that one or both of two independent events occur.
#[inline(always)]
pub(super) fn either(a: f64, b: f64) -> f64 {
    a + b * (1.0 - a)
}

/// The chance that two random directions in so many `dimensions` correlate this well, in any of so many
/// `alignments`. The tail of Student's t is bounded as by Mills's ratio, which is close where it is small.
pub(super) fn of_correlation(correlation: f64, dimensions: usize, alignments: usize) -> f64 {
    if correlation <= 0.0 {
        return 1.0;
    }
    let (freedom, unexplained) = ((dimensions - 1) as f64, (1.0 - correlation * correlation).max(0.0));
    let in_one = unexplained.powf(freedom / 2.0) / (correlation * (TAU * freedom).sqrt());
    -(alignments as f64 * (-in_one.min(1.0)).ln_1p()).exp_m1()
}

/// The different columns of a library.
#[derive(Clone, Debug)]
pub(super) struct Pool {
    /// For each letter, its count in each column.
    letters: Vec<Vec<u8>>,
    /// How often each column occurs.
    copies: Vec<u32>,
}

/// What one column of a query shares with a random column of the library.
pub(super) struct Chances {
    /// The chance of each number of letters.
    shared: [f64; TERMS],
    pub median: i16,
}

impl Pool {
    pub fn new(rounded: &[Vec<u8>], letters: usize) -> Self {
        let mut copies = HashMap::<&[u8], u32>::new();
        for column in rounded.iter().flat_map(|cells| cells.chunks(letters)) {
            *copies.entry(column).or_default() += 1;
        }
        let counts_of = |letter: usize| copies.keys().map(|column| column[letter]).collect();
        Self { letters: (0..letters).map(counts_of).collect(), copies: copies.values().copied().collect() }
    }

    /// For each column of a rounded motif.
    pub fn chances(&self, isa: Isa, query: &[u8]) -> Vec<Chances> {
        let mut shared = vec![0_u8; self.copies.len()];
        let of_column = |column: &[u8]| {
            shared.fill(0);
            dispatch!(isa, simd => for (&own, counts) in column.iter().zip(&self.letters) {
                shared.iter_mut().zip(counts).for_each(|(sum, &other)| *sum += own.min(other));
            });
            Chances::of(&shared, &self.copies)
        };
        query.chunks(self.letters.len()).map(of_column).collect()
    }
}

impl Chances {
    fn of(shared: &[u8], copies: &[u32]) -> Self {
        // Neighbours go to different tallies, so that one addition need not wait for the last.
        const TALLIES: usize = 4;
        let mut tallies = [[0_u32; 256]; TALLIES];
        let ((shared, last_shared), (copies, last_copies)) =
            (shared.as_chunks::<TALLIES>(), copies.as_chunks::<TALLIES>());
        for (shared, copies) in shared.iter().zip(copies) {
            (0..TALLIES).for_each(|i| tallies[i][usize::from(shared[i])] += copies[i]);
        }
        last_shared
            .iter()
            .zip(last_copies)
            .for_each(|(&shared, copies)| tallies[0][usize::from(shared)] += copies);

        let counts: [u32; TERMS] =
            std::array::from_fn(|parts| tallies.iter().map(|tally| tally[parts]).sum());
        let (total, mut below) = (counts.iter().sum::<u32>(), 0);
        let under_half = counts.iter().take_while(|&&count| {
            below += count;
            below < total.div_ceil(2)
        });
        Self {
            median: under_half.count() as i16,
            shared: counts.map(|count| f64::from(count) / f64::from(total)),
        }
    }
}

/// The chance that a span of columns scores at least so much.
#[derive(Default)]
struct Span {
    /// By the letters shared in all, after [`TERMS`] ones that stand for totals below 0, and with zeros at the end.
    at_least: Vec<f64>,
    columns: usize,
    medians: isize,
}

impl Span {
    fn clear(&mut self) {
        self.at_least.clear();
        self.at_least.resize(TERMS + 1, 1.0);
        self.at_least.resize(TERMS + 1 + PARTS + BLOCK, 0.0);
        (self.columns, self.medians) = (0, 0);
    }

    /// Becomes `shorter` with one more column: at_least[x] = Σ shared[k] × shorter.at_least[x − k].
    #[inline(always)]
    fn extend<S: Simd>(&mut self, simd: S, shorter: &Self, column: &Chances) {
        (self.columns, self.medians) = (shorter.columns + 1, shorter.medians + isize::from(column.median));
        let totals = self.columns * PARTS + 1;
        self.at_least.clear();
        self.at_least.resize(TERMS, 1.0);
        for first in (0..totals).step_by(BLOCK) {
            let before = &shorter.at_least[first..][..TERMS + BLOCK];
            let mut sums = [f64x8::splat(simd, 0.0); VECTORS];
            // Terms that are eight apart load the same vectors, so they are taken together.
            for rest in 0..8 {
                let loaded: [_; TERMS / 8 - 1 + VECTORS] = std::array::from_fn(
                    #[inline(always)]
                    |i| f64x8::from_slice(simd, &before[8 * (i + 1) - rest..][..8]),
                );
                for eights in 0..TERMS / 8 {
                    for (i, sum) in sums.iter_mut().enumerate() {
                        *sum += loaded[TERMS / 8 - 1 - eights + i] * column.shared[8 * eights + rest];
                    }
                }
            }
            for sum in sums {
                let is_negligible = sum.simd_lt(LEAST_CHANCE);
                self.at_least
                    .extend_from_slice(is_negligible.select(f64x8::splat(simd, 0.0), sum).as_slice());
            }
        }
        self.at_least.resize(TERMS + totals + PARTS + BLOCK, 0.0);
    }

    /// Takes one more offset into the `p_values` of some `scores`.
    #[inline(always)]
    fn add_offset(&self, scores: &[i16], p_values: &mut [f64]) {
        let (zero, last) = (self.medians + TERMS as isize, self.at_least.len() - 1);
        for (p_value, &score) in p_values.iter_mut().zip(scores) {
            let place = (zero + isize::from(score)).max(0) as usize;
            *p_value = either(*p_value, self.at_least[place.min(last)]);
        }
    }
}

/// For targets of these rising `widths`, the chance that one strand reaches their `scores` at some offset.
pub(super) fn p_values(isa: Isa, query: &[Chances], widths: &[usize], scores: &[i16]) -> Vec<f64> {
    let mut p_values = vec![0.0; scores.len()];
    let (mut span, mut shorter) = (Span::default(), Span::default());
    let from_width = |width: usize| widths.partition_point(|&own| own < width);
    for first in 0..query.len() {
        check_interrupt();
        span.clear();
        dispatch!(isa, simd => for (last, column) in query.iter().enumerate().skip(first) {
            std::mem::swap(&mut span, &mut shorter);
            span.extend(simd, &shorter, column);
            let wide_enough = from_width(span.columns);
            if wide_enough == widths.len() {
                break;
            }
            let mut add = |targets: std::ops::Range<usize>| span.add_offset(&scores[targets.clone()], &mut p_values[targets]);
            match (first == 0, last + 1 == query.len()) {
                // The query lies within the target, at one more offset for each column that it has to spare.
                (true, true) => {
                    for width in span.columns..=widths[widths.len() - 1] {
                        add(from_width(width)..widths.len());
                    }
                }
                // The target lies within the query.
                (false, false) => add(wide_enough..from_width(span.columns + 1)),
                // One end of the query hangs over.
                _ => add(wide_enough..widths.len()),
            }
        });
    }
    p_values.iter_mut().for_each(|p| *p = p.clamp(LEAST_CHANCE, 1.0));
    p_values
}
