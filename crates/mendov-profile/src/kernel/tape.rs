//! The best diagonal of each of several profiles, with the whole row in registers.
//!
//! The profiles are laid end to end on a tape, which is cut into runs of R cells, one a lane. A pack
//! of R vectors then moves on by a letter with R additions, R maxima and a single shift:
//!
//! ```text
//! lane       W−1          W−2               0
//! cells   → 0 1 … R−1 → R … 2R−1 → … → … WR−1 → the next pack, through memory
//! ```

use std::ops::Range;

use mendov_simd::fearless_simd::prelude::*;
use mendov_simd::{Isa, dispatch};

use super::filter::Ungapped;

/// The choices of R. Sixteen registers hold thirteen vectors beside the maxima.
const DEPTHS: [usize; 8] = [2, 3, 4, 6, 8, 10, 12, 13];

/// Cells hold a diagonal's sum plus this, so that saturation restarts a diagonal at zero.
const START: i8 = i8::MIN;

const WIDEST: usize = 64;

pub struct Tape {
    isa: Isa,
    lanes: usize,
    depth: usize,
    codes: usize,
    /// By pack, code, vector and lane, from `start` on, where vectors are aligned.
    scores: Vec<i8>,
    start: usize,
    /// Each profile's runs.
    runs: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Buffers {
    /// For each letter, the cell that one pack hands to the next.
    handed: Vec<i8>,
    /// The best of each run.
    tops: Vec<i8>,
}

fn lanes<S: Simd>(_: S) -> usize {
    <S::i8s as SimdBase<S>>::LEN
}

impl Tape {
    /// About the number of cells whose scores stay in the first cache.
    pub const CELLS: usize = 1600;

    pub fn new(isa: Isa, profiles: &[&Ungapped]) -> Self {
        let (lanes, codes) = (dispatch!(isa, simd => lanes(simd)), profiles[0].codes());
        // A cell after each profile stops its diagonals.
        let runs_of = |profile: &Ungapped, depth: usize| (profile.nodes + 1).div_ceil(depth);
        let packs =
            |depth| profiles.iter().map(|profile| runs_of(profile, depth)).sum::<usize>().div_ceil(lanes);
        let depth = DEPTHS.into_iter().min_by_key(|&depth| packs(depth) * (depth + 3)).expect("some depths");
        let mut scores = vec![i8::MIN; packs(depth) * codes * depth * lanes + WIDEST];
        let (start, mut runs) =
            (scores.as_ptr().align_offset(WIDEST).min(WIDEST), Vec::<Range<usize>>::new());
        for profile in profiles {
            let first = runs.last().map_or(0, |runs| runs.end);
            runs.push(first..first + runs_of(profile, depth));
            for code in 0..codes {
                let mut row = profile.row(code);
                for run in runs[runs.len() - 1].clone() {
                    let at = start + (run / lanes * codes + code) * depth * lanes + lanes - 1 - run % lanes;
                    (0..depth).zip(&mut row).for_each(|(vector, score)| scores[at + vector * lanes] = score);
                }
            }
        }
        Self { isa, lanes, depth, codes, scores, start, runs }
    }

    /// Replaces `sums` by each profile's highest sum along a diagonal, up to 255. Returns whether all
    /// are exact: a sum of over 128 may run on into the next profile, whose own is then too high.
    pub fn best_diagonals(&self, codes: &[u8], buffers: &mut Buffers, sums: &mut Vec<u8>) -> bool {
        buffers.handed.clear();
        buffers.handed.resize(codes.len() + WIDEST, START);
        buffers.tops.clear();
        for pack in self.scores[self.start..].chunks_exact(self.codes * self.depth * self.lanes) {
            match self.depth {
                2 => self.pack::<2>(pack, codes, buffers),
                3 => self.pack::<3>(pack, codes, buffers),
                4 => self.pack::<4>(pack, codes, buffers),
                6 => self.pack::<6>(pack, codes, buffers),
                8 => self.pack::<8>(pack, codes, buffers),
                10 => self.pack::<10>(pack, codes, buffers),
                12 => self.pack::<12>(pack, codes, buffers),
                _ => self.pack::<13>(pack, codes, buffers),
            }
        }
        sums.clear();
        let top = |runs: &Range<usize>| buffers.tops[runs.clone()].iter().copied().fold(START, i8::max);
        sums.extend(self.runs.iter().map(|runs| top(runs).abs_diff(START)));
        sums.iter().all(|&sum| sum <= 128)
    }

    #[inline(never)]
    fn pack<const R: usize>(&self, scores: &[i8], codes: &[u8], buffers: &mut Buffers) {
        dispatch!(self.isa, simd => sweep::<_, R>(simd, scores, codes, buffers));
    }
}

#[inline(always)]
fn sweep<S: Simd, const R: usize>(simd: S, scores: &[i8], codes: &[u8], buffers: &mut Buffers) {
    let lanes = lanes(simd);
    let (mut row, mut tops) = ([S::i8s::splat(simd, START); R], [S::i8s::splat(simd, START); 2]);
    let handed = &mut buffers.handed[..codes.len() + WIDEST];
    for (letter, &code) in codes.iter().enumerate() {
        let scores = &scores[usize::from(code) * R * lanes..][..R * lanes];
        let arriving = row[R - 1].slide::<1>(S::i8s::from_slice(simd, &handed[letter..][..lanes]));
        handed[letter] = row[R - 1][0];
        for vector in (0..R).rev() {
            let diagonal = if vector == 0 { arriving } else { row[vector - 1] };
            row[vector] =
                diagonal.saturating_add(S::i8s::from_slice(simd, &scores[vector * lanes..][..lanes]));
            tops[vector % 2] = tops[vector % 2].max(row[vector]);
        }
    }
    buffers.tops.extend_from_slice(tops[0].max(tops[1]).reverse().as_slice());
}
