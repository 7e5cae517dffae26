//! The vector filter under scanning and discovery. It passes every window that scores well enough,
//! and few others.
//!
//! A letter's *loss* is how far it scores below the best of its column, and a window is wanted if its
//! losses sum to at most some budget. Losses are scaled so that the budget fits a byte, and rounded
//! down. Two bases make a key of four bits, so one byte shuffle looks up two columns for a whole
//! vector of windows. Amino acids with the same low four bits share the smaller of their losses.

use mendov_runtime::fearless_simd::prelude::*;
use mendov_runtime::{Isa, dispatch};

use crate::{Motif, Residues};

/// The vectors that share each load of a table.
const UNROLLED: usize = 8;
const WIDEST_VECTOR: usize = 64;
const BUDGET: u8 = 250;
/// Columns are below this power of two, so that masking one proves a load to be within bounds.
const REACH: usize = Motif::WIDEST.next_power_of_two();

/// A stretch of text that is small enough to stay in the first cache while many sieves pass over it.
pub(crate) struct Block {
    residues: Residues,
    /// Whatever is no letter has the code `residues.count()`, and so has the padding.
    codes: Vec<u8>,
    keys: Vec<u8>,
    starts: usize,
}

impl Block {
    /// A good number of windows.
    pub const STARTS: usize = 16 << 10;

    pub fn new(residues: Residues) -> Self {
        Self { residues, codes: Vec::new(), keys: Vec::new(), starts: 0 }
    }

    /// Joins `pieces` with a separator after each. Windows start at the first `starts` positions.
    pub fn load<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [u8]>, starts: usize) {
        let unknown = self.residues.count() as u8;
        self.codes.clear();
        for piece in pieces {
            self.codes.extend(piece.iter().map(|&code| code.min(unknown)).chain([unknown]));
        }
        self.codes.resize(starts + UNROLLED * WIDEST_VECTOR + REACH + 1, unknown);
        self.keys.clear();
        let pairs = self.codes.iter().zip(&self.codes[1..]);
        match self.residues {
            Residues::Dna => self.keys.extend(pairs.map(|(a, b)| (a & 3) << 2 | (b & 3))),
            Residues::Protein => self.keys.extend(pairs.map(|(a, _)| a & 15)),
        }
        self.starts = starts;
    }

    pub fn codes(&self) -> &[u8] {
        &self.codes
    }
}

/// The filter for one matrix on one strand.
#[derive(Clone, Debug)]
pub(crate) struct Sieve {
    /// The first column of each lookup, and its table repeated to fill a vector.
    steps: Vec<(usize, [u8; WIDEST_VECTOR])>,
}

impl Sieve {
    /// Passes every window whose `losses`, given column after column, sum to at most `budget`.
    pub fn new(residues: Residues, losses: &[f64], budget: f64) -> Self {
        let scale = f64::from(BUDGET) / budget.max(1e-9);
        let columns_a_step = if residues == Residues::Dna { 2 } else { 1 };
        let step = |(step, cells): (usize, &[f64])| {
            let loss = |key: usize| match residues {
                Residues::Dna => cells[key >> 2] + cells.get(4 + (key & 3)).unwrap_or(&0.0),
                Residues::Protein => cells[key].min(*cells.get(key + 16).unwrap_or(&f64::INFINITY)),
            };
            (step * columns_a_step, std::array::from_fn(|i| (loss(i % 16) * scale) as u8))
        };
        Self { steps: losses.chunks(columns_a_step * residues.count()).enumerate().map(step).collect() }
    }

    /// Replaces `passed` by the starts, in order, of the windows that pass and begin with a letter.
    pub fn pass(&self, isa: Isa, block: &Block, passed: &mut Vec<u32>) {
        passed.clear();
        dispatch!(isa, simd => self.pass_with(simd, block, passed));
        passed.truncate(passed.partition_point(|&start| (start as usize) < block.starts));
    }

    #[inline(always)]
    fn pass_with<S: Simd>(&self, simd: S, block: &Block, passed: &mut Vec<u32>) {
        let lanes = S::u8s::LEN;
        let budget = S::u8s::splat(simd, BUDGET);
        let unknown = S::u8s::splat(simd, block.residues.count() as u8);
        for first in (0..block.starts).step_by(UNROLLED * lanes) {
            let mut sums = [S::u8s::splat(simd, 0); UNROLLED];
            let keys = &block.keys[first..][..UNROLLED * lanes + REACH];
            for (column, table) in &self.steps {
                let table = S::u8s::from_slice(simd, &table[..lanes]);
                let keys = &keys[column % REACH..][..UNROLLED * lanes];
                for (i, sum) in sums.iter_mut().enumerate() {
                    let keys = S::u8s::from_slice(simd, &keys[i * lanes..][..lanes]);
                    *sum = sum.saturating_add(table.swizzle_dyn_within_blocks(keys));
                }
            }
            let mut least = sums[0];
            for &sum in &sums[1..] {
                least = least.min(sum);
            }
            if !least.simd_le(budget).any_true() {
                continue;
            }
            // Each loop over bits costs a mispredicted branch, so empty words are skipped by a mask too.
            let (mut words, mut filled) = ([0_u64; UNROLLED], 0_u32);
            let codes = &block.codes[first..][..UNROLLED * lanes];
            for (i, sum) in sums.iter().enumerate() {
                let codes = S::u8s::from_slice(simd, &codes[i * lanes..][..lanes]);
                let wanted = (sum.simd_le(budget) & codes.simd_lt(unknown)).to_bitmask();
                words[i * lanes / 64] |= wanted << (i * lanes % 64);
                filled |= u32::from(wanted != 0) << (i * lanes / 64);
            }
            while filled != 0 {
                let word = filled.trailing_zeros() as usize % UNROLLED;
                passed.push((first + 64 * word) as u32 + words[word].trailing_zeros());
                words[word] &= words[word] - 1;
                filled &= !(u32::from(words[word] == 0) << word);
            }
        }
    }
}

/// Turns scores, given column after column, into losses, and returns the best score of each column.
pub(crate) fn into_losses(scores: &mut [f64], letters: usize) -> Vec<f64> {
    let column = |cells: &mut [f64]| {
        let top = cells.iter().fold(f64::NEG_INFINITY, |top, &score| score.max(top));
        cells.iter_mut().for_each(|score| *score = top - *score);
        top
    };
    scores.chunks_mut(letters).map(column).collect()
}
