//! Forward and Viterbi over a whole sequence, with the states that flank the model.
//!
//! ```text
//!  ↺               ↺
//!  N → B → model → E → C → end
//!      ↑           │
//!      └─── J ↺ ←──┘
//! ```

use std::ops::Range;

use mendov_runtime::fearless_simd::prelude::*;
use mendov_runtime::{Isa, dispatch};

use super::lanes::{Floats, Line, NOTHING, Real};
use super::recurrence;
use super::stripes::{Reversed, Stripes};

/// The most vectors whose M and I are held at a time: 64 MB. Earlier rows are worked out again.
const MOST_HELD: usize = if cfg!(test) { 40 } else { 1 << 19 };

/// Rows between checks of the range. None gains more than about 20 bits.
const CHECK_EVERY: usize = 4;

/// The probabilities of the flanking states' transitions.
#[derive(Clone, Copy, Debug)]
pub struct Flanks {
    /// That N, J or C emits another letter.
    pub stay: f64,
    /// That E leads to J, and so to another domain.
    pub again: f64,
}

impl Flanks {
    /// Flanks that expect `length` letters around one domain.
    pub fn one_domain(length: usize) -> Self {
        Self { stay: length as f64 / (length as f64 + 2.0), again: 0.0 }
    }

    /// The same around and between any number of domains.
    pub fn many_domains(length: usize) -> Self {
        Self { stay: length as f64 / (length as f64 + 3.0), again: 0.5 }
    }

    /// The weights of staying, of leaving, of E → J and of E → C.
    #[inline(always)]
    pub fn weights<R: Real>(self) -> [f64; 4] {
        [self.stay, 1.0 - self.stay, self.again, 1.0 - self.again].map(R::weight)
    }
}

/// A sequence against a profile.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub isa: Isa,
    pub stripes: &'a Stripes<Floats>,
    pub reversed: &'a Reversed,
    pub flanks: Flanks,
    pub codes: &'a [u8],
    /// Whether the first letter, and the last, must be matched. Not for `walk`.
    pub anchored: [bool; 2],
}

impl Task<'_> {
    /// The weights of staying in N and in C.
    #[inline(always)]
    pub fn outer_stays<R: Real>(&self) -> [f64; 2] {
        self.anchored.map(|is_anchored| R::weight(if is_anchored { 0.0 } else { self.flanks.stay }))
    }
}

/// The flanking states after one letter.
#[derive(Clone, Copy, Default)]
pub struct Outer {
    pub n: f64,
    pub b: f64,
    pub e: f64,
    pub j: f64,
    pub c: f64,
    /// What the row before was multiplied by to give this one.
    pub scale: f64,
}

/// The weights of reaching each state. Its buffers serve one sequence after another.
#[derive(Default)]
pub struct Lattice {
    /// Before the first letter, and after each.
    pub outer: Vec<Outer>,
    /// M and I for the letters of one block.
    pub cells: Vec<[Floats; 2]>,
    /// The block in `cells`, unless they have been overwritten.
    pub held: Option<usize>,
    letters_a_block: usize,
    /// The working row, then a line for its carry.
    row: Vec<[Floats; 2]>,
    /// That row at the start of each block.
    checkpoints: Vec<[Floats; 2]>,
}

impl Lattice {
    /// The logarithm of the total weight. `KEEP` makes the cells available through [`Self::recall`].
    pub fn fill<R: Real, const KEEP: bool>(&mut self, task: Task<'_>) -> f64 {
        let (length, vectors) = (task.codes.len(), task.stripes.vectors());
        self.letters_a_block = if KEEP { (MOST_HELD / vectors).max(length.isqrt()) } else { length.max(1) };
        let held = if KEEP { self.letters_a_block.min(length) * vectors } else { 0 };
        let zero = [Floats([R::ZERO; 16]); 2];
        self.cells.resize(held.max(self.cells.len()), zero);
        self.row.clear();
        self.row.resize(vectors + 1, zero);
        self.checkpoints.clear();
        let ([_, leave, ..], none) = (task.flanks.weights::<R>(), R::weight(0.0));
        let n = R::rescale(R::weight(1.0)).unwrap_or(R::weight(1.0));
        self.outer.resize(length + 1, Outer::default());
        self.outer[0] = Outer { n, b: R::mul(n, leave), e: none, j: none, c: none, scale: n };
        for block in 0..self.blocks() {
            self.checkpoints.extend(&self.row);
            self.sweep::<R, KEEP>(task, block);
        }
        let scales = self.outer.iter().filter(|row| row.scale != R::weight(1.0)).map(|row| R::ln(row.scale));
        let total = R::ln(R::mul(self.outer[length].c, leave)) - scales.sum::<f64>();
        if total > f64::from(NOTHING) / 2.0 { total } else { f64::NEG_INFINITY }
    }

    pub fn blocks(&self) -> usize {
        (self.outer.len() - 1).div_ceil(self.letters_a_block)
    }

    /// The letters of a block, counted from 0.
    pub fn letters(&self, block: usize) -> Range<usize> {
        block * self.letters_a_block..((block + 1) * self.letters_a_block).min(self.outer.len() - 1)
    }

    /// Puts a block into `cells`.
    pub fn recall<R: Real>(&mut self, task: Task<'_>, block: usize) {
        if self.held != Some(block) {
            let size = self.row.len();
            self.row.copy_from_slice(&self.checkpoints[block * size..][..size]);
            self.sweep::<R, true>(task, block);
        }
    }

    #[inline(never)]
    fn sweep<R: Real, const KEEP: bool>(&mut self, task: Task<'_>, block: usize) {
        mendov_runtime::check_interrupt();
        dispatch!(task.isa, simd => self.rows::<R, _, KEEP>(simd, task, self.letters(block)));
        self.held = KEEP.then_some(block);
    }

    #[inline(always)]
    fn rows<R: Real, S: Simd, const KEEP: bool>(&mut self, simd: S, task: Task<'_>, letters: Range<usize>) {
        let ([stay, leave, again, last], vectors) = (task.flanks.weights::<R>(), task.stripes.vectors());
        let (row, carried) = self.row.split_at_mut(vectors);
        let (mut carry, zero) = (carried[0][0].load(simd), Floats([R::ZERO; 16]).load(simd));
        let (Outer { mut n, mut b, mut j, mut c, .. }, one) = (self.outer[letters.start], R::weight(1.0));
        let [stay_before, stay_after] = task.outer_stays::<R>();
        for (offset, letter) in letters.enumerate() {
            let mut scale = one;
            if letter % CHECK_EVERY == CHECK_EVERY - 1 {
                let mut top = carry;
                for lines in row.iter() {
                    top = top.max(lines[0].load(simd));
                }
                if let Some(factor) = R::rescale(f64::from(top.reduce_max()).max(n).max(j).max(c)) {
                    carry = recurrence::scale::<R, S>(simd, row, carry, factor);
                    [n, b, j, c] = [n, b, j, c].map(|weight| R::mul(weight, factor));
                    scale = factor;
                }
            }
            let cells = if KEEP { &mut self.cells[offset * vectors..][..vectors] } else { &mut [] };
            let end;
            [carry, end] = recurrence::forward::<R, S>(
                simd,
                task.stripes,
                task.codes[letter],
                row,
                [carry, R::splat(simd, b), zero],
                #[inline(always)]
                |q, m, i| {
                    if KEEP {
                        cells[q] = [Floats::of(m), Floats::of(i)];
                    }
                },
            );
            let e = R::total(end);
            n = R::mul(n, stay_before);
            c = R::add(R::mul(c, stay_after), R::mul(e, last));
            // Without J the next row need not wait for this sum.
            if task.flanks.again > 0.0 {
                j = R::add(R::mul(j, stay), R::mul(e, again));
            }
            b = R::mul(R::add(n, j), leave);
            self.outer[letter + 1] = Outer { n, b, e, j, c, scale };
        }
        carried[0][0] = Floats::of(carry);
    }
}
