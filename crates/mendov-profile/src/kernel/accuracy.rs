//! The alignment with the most letters expected to be placed correctly (Holmes and Durbin 1998).
//!
//! With p the posteriors, the best sum from letter i on is
//!
//! ```text
//! M(i,k) = pM(i,k) + max(M(i+1,j) for any j > k, I(i+1,k), C(i+1))
//! I(i,k) = pI(i,k) + max(M(i+1,k+1), I(i+1,k))
//! N(i)   = pN(i)   + max(M(i+1,j) for any j, N(i+1))
//! C(i)   = pC(i)   + C(i+1)
//! ```

use std::ops::Range;

use mendov_runtime::fearless_simd::{f32x16, prelude::*};
use mendov_runtime::{Isa, dispatch};

use super::backward::Flanking;
use super::lanes::{Floats, Line, NOTHING};
use super::stripes::place;
use crate::{Path, Slot};

/// The best sums from one letter on that pass through N, through C, and through any match.
#[derive(Clone, Copy)]
struct Outer {
    n: f32,
    c: f32,
    top: f32,
}

#[derive(Default)]
pub struct Accuracy {
    outer: Vec<Outer>,
    /// M and I of the first letter of the block last swept.
    pub frontier: Vec<[Floats; 2]>,
    /// The best sum from the last letter traced.
    remaining: f32,
}

/// Taken from every reward at a letter, so that sums along a long flank stay small and exact.
fn baseline(at: &Flanking) -> f32 {
    at.n.max(at.c)
}

impl Accuracy {
    pub fn start(&mut self, letters: usize, vectors: usize) {
        self.outer.clear();
        self.outer.resize(letters + 1, Outer { n: NOTHING, c: 0.0, top: NOTHING });
        self.frontier.clear();
        self.frontier.resize(vectors, [Floats([NOTHING; 16]); 2]);
    }

    /// Replaces the posteriors of a block by best sums. Blocks come last to first.
    pub fn sweep(
        &mut self,
        isa: Isa,
        cells: &mut [[Floats; 2]],
        flanking: &[Flanking],
        letters: Range<usize>,
    ) {
        dispatch!(isa, simd => self.rows(simd, cells, flanking, letters));
    }

    #[inline(always)]
    fn rows<S: Simd>(
        &mut self,
        simd: S,
        cells: &mut [[Floats; 2]],
        flanking: &[Flanking],
        letters: Range<usize>,
    ) {
        let vectors = self.frontier.len();
        let mut next = &self.frontier[..];
        let mut tops = f32x16::splat(simd, NOTHING);
        for lines in next {
            tops = tops.max(lines[0].load(simd));
        }
        for (row, letter) in cells.chunks_exact_mut(vectors).zip(letters).rev() {
            let (after, at) = (self.outer[letter + 1], &flanking[letter]);
            let mut onwards = tops.shift_elements_left::<1>(NOTHING).max(after.c);
            onwards = onwards.max(onwards.shift_elements_left::<1>(NOTHING));
            onwards = onwards.max(onwards.shift_elements_left::<2>(NOTHING));
            onwards = onwards.max(onwards.shift_elements_left::<4>(NOTHING));
            onwards = onwards.max(onwards.shift_elements_left::<8>(NOTHING));
            let mut diagonal = next[0][0].load(simd).shift_elements_left::<1>(NOTHING);
            let base = baseline(at);
            tops = f32x16::splat(simd, NOTHING);
            for (cell, [next_m, next_i]) in row.iter_mut().zip(next).rev() {
                let m = (cell[0].load(simd) - base) + onwards.max(next_i.load(simd));
                let i = (cell[1].load(simd) - base) + diagonal.max(next_i.load(simd));
                *cell = [Floats::of(m), Floats::of(i)];
                diagonal = next_m.load(simd);
                (onwards, tops) = (onwards.max(diagonal), tops.max(m));
            }
            let n = (at.n - base) + after.n.max(after.top);
            self.outer[letter] = Outer { n, c: (at.c - base) + after.c, top: tops.reduce_max() };
            next = row;
        }
        self.frontier.copy_from_slice(&cells[..vectors]);
    }

    /// Extends `path` through a swept block of a profile with `nodes` nodes. Blocks come first to last.
    pub fn trace(
        &mut self,
        cells: &[[Floats; 2]],
        flanking: &[Flanking],
        letters: Range<usize>,
        nodes: usize,
        path: &mut Path,
    ) {
        let vectors = self.frontier.len();
        for (row, letter) in cells.chunks_exact(vectors).zip(letters) {
            let value = |node: usize, state: usize| {
                let (q, lane) = place(node - 1, vectors);
                row[q][state].0[lane]
            };
            let (outer, last) = (self.outer[letter], path.slots.last().copied().unwrap_or(Slot::insert(0)));
            let node = last.node();
            let mut best = (f32::NEG_INFINITY, Slot::insert(nodes));
            let mut offer = |sum: f32, slot: Slot| {
                if sum > best.0 {
                    best = (sum, slot);
                }
                best.0
            };
            if (1..nodes).contains(&node) {
                offer(value(node + 1, 0), Slot::matched(node + 1));
                offer(value(node, 1), Slot::insert(node));
            }
            if node == 0 || node == nodes || last.is_match() {
                let flank =
                    if node == 0 { (outer.n, Slot::insert(0)) } else { (outer.c, Slot::insert(nodes)) };
                let so_far = offer(flank.0, flank.1);
                if so_far < outer.top && node < nodes {
                    let (sum, later) = best_match(row, node, nodes);
                    offer(sum, Slot::matched(later));
                }
            }
            if let Some(before) = letter.checked_sub(1) {
                path.confidence.push((self.remaining - best.0 + baseline(&flanking[before])).clamp(0.0, 1.0));
            }
            self.remaining = best.0;
            path.slots.push(best.1);
            if letter + 1 == flanking.len() {
                path.confidence.push((self.remaining + baseline(&flanking[letter])).clamp(0.0, 1.0));
            }
        }
    }
}

/// The best sum among the matches of the nodes after `node`, and its node.
fn best_match(row: &[[Floats; 2]], node: usize, nodes: usize) -> (f32, usize) {
    let (vectors, mut tops) = (row.len(), [NOTHING; 16]);
    for lines in row {
        tops.iter_mut().zip(lines[0].0).for_each(|(top, m)| *top = if m > *top { m } else { *top });
    }
    let (first, last) = (node / vectors, (nodes - 1) / vectors);
    let whole = (first + 1..last).reduce(|best, lane| if tops[lane] > tops[best] { lane } else { best });
    let mut best = (NOTHING, node + 1);
    for lane in [first].into_iter().chain(whole).chain([last]) {
        for cell in node.max(lane * vectors)..nodes.min((lane + 1) * vectors) {
            let sum = row[cell - lane * vectors][0].0[lane];
            best = if sum > best.0 { (sum, cell + 1) } else { best };
        }
    }
    best
}
