//! Local scores of one sequence against many, each in a byte-wide lane of its own (Rognes 2011).
//!
//! No lane waits for another, and saturation gives the floor of zero for free: a lane's -128 is
//! the score 0. A lane that reaches 127 has overflowed, and its pair is swept again on a grid.

use std::cmp::Reverse;

use mendov_runtime::fearless_simd::{i8x16, prelude::*};
use mendov_runtime::{Isa, dispatch};
use rayon::prelude::*;

use super::grid::Grid;
use super::tile::Aligned;
use crate::Mode;
use crate::scoring::{CODES, Scoring};

/// The columns that share one pass over the rows, and so stay in registers.
const PASS: usize = 4;

/// Fills lanes past their sequence's end, and scores as low as can be.
const PADDING: u8 = CODES as u8 - 1;

/// The rows of a strip, whose column stays in the second cache.
const ROWS: usize = 2048;

/// Sequences sorted by length into groups that fill a vector.
pub(crate) struct Panel<'a> {
    scoring: &'a Scoring,
    mode: Mode,
    isa: Isa,
    sequences: &'a [&'a [u8]],
    groups: Vec<Group>,
}

struct Group {
    members: Vec<usize>,
    /// A vector of codes for each column; empty if the members take turns on a grid.
    columns: Vec<u8>,
}

impl<'a> Panel<'a> {
    pub fn new(scoring: &'a Scoring, mode: Mode, isa: Isa, sequences: &'a [&'a [u8]]) -> Self {
        let lanes = dispatch!(isa, simd => lanes(simd));
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_by_key(|&index| Reverse(sequences[index].len()));
        let (mut rest, mut parts) = (&order[..], Vec::new());
        while let [first, ..] = *rest {
            let (members, longest) = (&rest[..lanes.min(rest.len())], sequences[first].len());
            let filled: usize = members.iter().map(|&member| sequences[member].len()).sum();
            let is_packed = mode == Mode::Local && scoring.fits_bytes() && 4 * filled > lanes * longest;
            let count = if is_packed || (mode != Mode::Local && longest < 500) { members.len() } else { 1 };
            parts.push((&rest[..count], if is_packed { longest.next_multiple_of(PASS) } else { 0 }));
            rest = &rest[count..];
        }
        let pack = |(members, length): (&[usize], usize)| {
            let mut columns = vec![PADDING; length * lanes];
            for (lane, &member) in members.iter().enumerate() {
                columns
                    .chunks_exact_mut(lanes)
                    .zip(sequences[member])
                    .for_each(|(column, &code)| column[lane] = code);
            }
            Group { members: members.to_vec(), columns }
        };
        Self { scoring, mode, isa, sequences, groups: parts.into_iter().map(pack).collect() }
    }

    /// The score of each query against each sequence, a query's together, on rayon's threads.
    pub fn scores(&self, queries: &[&[u8]]) -> Vec<i32> {
        let (count, groups) = (self.sequences.len(), self.groups.len());
        let score = |memory: &mut _, job: usize| {
            self.group(memory, queries[job / groups], &self.groups[job % groups])
        };
        let memory = || (Grid::new(self.scoring, self.mode, self.isa), Aligned::default());
        let found: Vec<_> = (0..queries.len() * groups).into_par_iter().map_init(memory, score).collect();
        let mut scores = vec![0; queries.len() * count];
        for (job, found) in found.into_iter().enumerate() {
            let scores = &mut scores[job / groups * count..];
            self.groups[job % groups]
                .members
                .iter()
                .zip(found)
                .for_each(|(&member, score)| scores[member] = score);
        }
        scores
    }

    fn group(&self, (grid, cells): &mut (Grid<'a>, Aligned<i8>), query: &[u8], group: &Group) -> Vec<i32> {
        mendov_runtime::check_interrupt();
        let mut strips = Vec::new();
        if !group.columns.is_empty() {
            dispatch!(self.isa, simd => sweep(simd, self.scoring, query, &group.columns, cells, &mut strips));
        }
        let score = |(lane, &member): (usize, &usize)| {
            let (target, found) = (self.sequences[member], || strips.iter().map(|strip| strip[lane]));
            let rows = match (found().max(), found().position(|best| best == i8::MAX)) {
                (Some(best), None) => return i32::from(best) + 128,
                // The best alignment passes through a strip that overflowed.
                (_, Some(first)) => {
                    let last = found().rposition(|best| best == i8::MAX).unwrap_or(first);
                    let reach = self.scoring.reach(target.len(), 0);
                    (first * ROWS).saturating_sub(reach)
                        ..query.len().min(((last + 1) * ROWS).saturating_add(reach))
                }
                (None, _) => 0..query.len(),
            };
            grid.best(&query[rows], target).score
        };
        group.members.iter().enumerate().map(score).collect()
    }
}

fn lanes<S: Simd>(_: S) -> usize {
    S::i8s::LEN
}

/// Gives each lane's best in each strip of rows.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    scoring: &Scoring,
    query: &[u8],
    columns: &[u8],
    cells: &mut Aligned<i8>,
    strips: &mut Vec<[i8; 64]>,
) {
    let (lanes, zero) = (S::i8s::LEN, S::i8s::splat(simd, i8::MIN));
    let (open, extend) = (S::i8s::splat(simd, scoring.open as i8), S::i8s::splat(simd, scoring.extend as i8));
    // For each letter of the query, its scores as two tables that a byte shuffle can index.
    let letters = query.iter().fold(0, |codes, &code| codes | 1_u32 << code);
    let tables: Vec<(usize, [i8; CODES])> = (0..CODES)
        .filter(|own| letters >> own & 1 == 1)
        .map(|own| {
            let mut table = scoring.table[own].map(|score| score as i8);
            table[usize::from(PADDING)] = i8::MIN;
            (own, table)
        })
        .collect();
    let mut profile = [[zero; PASS]; CODES];
    // What each pass hands to the same columns of the next strip.
    let mut handed =
        vec![[[zero; PASS]; 2]; if query.len() > ROWS { columns.len() / (PASS * lanes) } else { 0 }];
    for query in query.chunks(ROWS) {
        let (cells, mut best, mut found) = (cells.take(2 * lanes * query.len()), zero, [0; 64]);
        cells.fill(i8::MIN);
        for (pass, columns) in columns.chunks_exact(PASS * lanes).enumerate() {
            for (j, codes) in columns.chunks_exact(lanes).enumerate() {
                let codes = S::u8s::from_slice(simd, codes);
                let (is_low, index) = (codes.simd_lt(16), codes & 15);
                for (own, table) in &tables {
                    let low = S::i8s::block_splat(i8x16::from_slice(simd, &table[..16]));
                    let high = S::i8s::block_splat(i8x16::from_slice(simd, &table[16..]));
                    profile[own % CODES][j] = is_low
                        .select(low.swizzle_dyn_within_blocks(index), high.swizzle_dyn_within_blocks(index));
                }
            }
            let [mut diagonals, mut fs] = handed.get(pass).copied().unwrap_or([[zero; PASS]; 2]);
            for (cells, &code) in cells.chunks_exact_mut(2 * lanes).zip(query) {
                let (hs, es) = cells.split_at_mut(lanes);
                let (mut left, mut e) = (S::i8s::from_slice(simd, hs), S::i8s::from_slice(simd, es));
                for j in 0..PASS {
                    let paired = diagonals[j].saturating_add(profile[usize::from(code) % CODES][j]);
                    let h = paired.max(fs[j]).max(e);
                    let opened = h.saturating_sub(open);
                    e = e.saturating_sub(extend).max(opened);
                    fs[j] = fs[j].saturating_sub(extend).max(opened);
                    (best, diagonals[j], left) = (best.max(paired), left, h);
                }
                left.store_slice(hs);
                e.store_slice(es);
            }
            if let Some(handed) = handed.get_mut(pass) {
                *handed = [diagonals, fs];
            }
        }
        best.store_slice(&mut found[..lanes]);
        strips.push(found);
    }
}
