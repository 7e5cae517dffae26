//! The diagonals of several profiles, with the whole row in registers: the best of each, or all good ones.
//!
//! The profiles are laid end to end on a tape, which is cut into runs of R cells, one a lane. A pack
//! of R vectors then moves on by a letter with R additions, R maxima and a single shift:
//!
//! ```text
//! lane       W−1          W−2               0
//! cells   → 0 1 … R−1 → R … 2R−1 → … → … WR−1 → the next pack, through memory
//! ```

use std::ops::Range;

use mendov_runtime::fearless_simd::prelude::*;
use mendov_runtime::{Isa, dispatch};

use super::filter::Ungapped;

/// The choices of R. Sixteen registers hold no more beside the maxima. With fewer, a letter would wait for the
/// shift of R letters before, which takes longer than the additions saved.
const DEPTHS: [usize; 7] = [4, 5, 6, 8, 9, 10, 11];

/// A pack is taken to have rows for this many codes, so that a masked code needs no bounds check.
const CODES: usize = 32;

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
    /// For each letter, the cell that a pack is handed by the one before, and hands to the next.
    handed: [Vec<i8>; 2],
    /// The best of each run.
    tops: Vec<i8>,
}

/// Where the sum along a diagonal passed its profile's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seed {
    pub profile: usize,
    pub letter: usize,
    pub cell: usize,
}

/// What a sweep over one pack needs to find seeds.
struct Watch<'a> {
    /// By lane.
    limits: [i8; WIDEST],
    /// Takes a letter, a vector, and a bit for each of its lanes that passed.
    passed: &'a mut dyn FnMut(usize, usize, u64),
}

impl Watch<'_> {
    /// Being cold keeps the row in registers around the call.
    #[cold]
    #[inline(never)]
    fn report(&mut self, letter: usize, lanes: &[u64]) {
        lanes.iter().enumerate().for_each(|(vector, &lanes)| (self.passed)(letter, vector, lanes));
    }
}

type Sweep = fn(Isa, &[i8], &[u8], &mut Buffers, Option<Watch<'_>>);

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
        let mut scores = vec![i8::MIN; (packs(depth) * codes + CODES) * depth * lanes + WIDEST];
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
        let scores = &self.scores[self.start..];
        match (self.packs(), self.depth) {
            (1, 4) => dispatch!(self.isa, simd => from_both_ends::<_, 4>(simd, scores, codes, buffers)),
            (1, 5) => dispatch!(self.isa, simd => from_both_ends::<_, 5>(simd, scores, codes, buffers)),
            (packs, _) => (0..packs).for_each(|pack| self.sweep_pack::<false>(pack, codes, buffers, None)),
        }
        sums.clear();
        let top = |runs: &Range<usize>| buffers.tops[runs.clone()].iter().copied().fold(START, i8::max);
        sums.extend(self.runs.iter().map(|runs| top(runs).abs_diff(START)));
        sums.iter().all(|&sum| sum <= 128)
    }

    /// Shows `found` each cell where a diagonal's sum passes its profile's limit, which is at most 128. The
    /// diagonal then starts again.
    pub fn seeds(&self, codes: &[u8], limits: &[u8], buffers: &mut Buffers, mut found: impl FnMut(Seed)) {
        for pack in 0..self.packs() {
            let run_of = |lane: usize| (pack + 1) * self.lanes - 1 - lane % self.lanes;
            let profiles: [usize; WIDEST] =
                std::array::from_fn(|lane| self.runs.partition_point(|runs| runs.end <= run_of(lane)));
            let mut passed = |letter: usize, vector: usize, mut lanes: u64| {
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    let profile = profiles[lane];
                    let cell = (run_of(lane) - self.runs[profile].start) * self.depth + vector;
                    found(Seed { profile, letter, cell });
                    lanes &= lanes - 1;
                }
            };
            let limit =
                |profile: usize| START.saturating_add_unsigned(*limits.get(profile).unwrap_or(&u8::MAX));
            let watch = Watch { limits: profiles.map(limit), passed: &mut passed };
            self.sweep_pack::<true>(pack, codes, buffers, Some(watch));
        }
    }

    fn packs(&self) -> usize {
        self.runs[self.runs.len() - 1].end.div_ceil(self.lanes)
    }

    /// Packs come in order.
    fn sweep_pack<const SEEDS: bool>(
        &self,
        pack: usize,
        codes: &[u8],
        buffers: &mut Buffers,
        watch: Option<Watch<'_>>,
    ) {
        let scores = &self.scores[self.start + pack * self.codes * self.depth * self.lanes..];
        let sweep = if pack == 0 {
            buffers.tops.clear();
            for handed in &mut buffers.handed {
                handed.resize(handed.len().max(codes.len() + WIDEST), START);
            }
            Self::sweep_of::<true, SEEDS>(self.depth)
        } else {
            Self::sweep_of::<false, SEEDS>(self.depth)
        };
        sweep(self.isa, scores, codes, buffers, watch);
        buffers.handed.swap(0, 1);
    }

    fn sweep_of<const FIRST: bool, const SEEDS: bool>(depth: usize) -> Sweep {
        fn on<const R: usize, const FIRST: bool, const SEEDS: bool>(
            isa: Isa,
            scores: &[i8],
            codes: &[u8],
            buffers: &mut Buffers,
            watch: Option<Watch<'_>>,
        ) {
            dispatch!(isa, simd => sweep::<_, R, FIRST, SEEDS>(simd, scores, codes, buffers, watch));
        }
        match depth {
            4 => on::<4, FIRST, SEEDS>,
            5 => on::<5, FIRST, SEEDS>,
            6 => on::<6, FIRST, SEEDS>,
            8 => on::<8, FIRST, SEEDS>,
            9 => on::<9, FIRST, SEEDS>,
            10 => on::<10, FIRST, SEEDS>,
            _ => on::<11, FIRST, SEEDS>,
        }
    }
}

/// Moves a row on by a letter: towards the profiles' ends or, with `BACK`, towards their starts. `arriving` is
/// the vector that the row's last one has become by the shift.
#[inline(always)]
fn step<S: Simd, const R: usize, const BACK: bool>(
    simd: S,
    scores: &[i8],
    code: u8,
    arriving: S::i8s,
    row: &mut [S::i8s; R],
    tops: &mut [S::i8s; 2],
) {
    let lanes = lanes(simd);
    let scores = &scores[usize::from(code) % CODES * R * lanes..][..R * lanes];
    for place in (0..R).rev() {
        let vector = if BACK { R - 1 - place } else { place };
        let diagonal = match place {
            0 => arriving,
            _ => row[if BACK { vector + 1 } else { vector - 1 }],
        };
        row[vector] = diagonal.saturating_add(S::i8s::from_slice(simd, &scores[vector * lanes..][..lanes]));
        tops[vector % 2] = tops[vector % 2].max(row[vector]);
    }
}

/// For one shallow pack, whose row alone would mostly wait for its shift. Two rows go from the sequence's ends to
/// its middle, where the diagonals that cross it are joined.
#[inline(always)]
fn from_both_ends<S: Simd, const R: usize>(simd: S, scores: &[i8], codes: &[u8], buffers: &mut Buffers) {
    let (scores, start) = (&scores[..CODES * R * lanes(simd)], S::i8s::splat(simd, START));
    let (mut ahead, mut back, mut tops, mut back_tops) = ([start; R], [start; R], [start; 2], [start; 2]);
    let (first, second) = codes.split_at(codes.len() / 2);
    for (&early, &late) in first.iter().zip(second.iter().rev()) {
        step::<S, R, false>(simd, scores, early, ahead[R - 1].slide::<1>(start), &mut ahead, &mut tops);
        step::<S, R, true>(
            simd,
            scores,
            late,
            back[0].shift_elements_right::<1>(START),
            &mut back,
            &mut back_tops,
        );
    }
    if second.len() > first.len() {
        step::<S, R, false>(simd, scores, second[0], ahead[R - 1].slide::<1>(start), &mut ahead, &mut tops);
    }
    let mut top = tops[0].max(tops[1]).max(back_tops[0].max(back_tops[1]));
    let befores = std::iter::once(ahead[R - 1].slide::<1>(start)).chain(ahead);
    for (before, after) in befores.zip(back) {
        // The sum of the part before is added in two halves, as it may be over 127.
        let (lower, upper) = (before.min(-1) - start, before.max(-1).saturating_add(S::i8s::splat(simd, 1)));
        top = top.max(after.saturating_add(lower).saturating_add(upper));
    }
    buffers.tops.clear();
    buffers.tops.extend_from_slice(top.reverse().as_slice());
}

#[inline(always)]
fn sweep<S: Simd, const R: usize, const FIRST: bool, const SEEDS: bool>(
    simd: S,
    scores: &[i8],
    codes: &[u8],
    buffers: &mut Buffers,
    mut watch: Option<Watch<'_>>,
) {
    let (lanes, start) = (lanes(simd), S::i8s::splat(simd, START));
    let (scores, [from_before, to_next]) = (&scores[..CODES * R * lanes], &mut buffers.handed);
    let limits =
        S::i8s::from_slice(simd, &watch.as_ref().map_or([i8::MAX; WIDEST], |watch| watch.limits)[..lanes]);
    let (mut row, mut tops) = ([start; R], [start; 2]);
    for (letter, ((&code, handed), hand)) in
        codes.iter().zip(from_before.windows(lanes)).zip(to_next).enumerate()
    {
        let arriving = row[R - 1].slide::<1>(if FIRST { start } else { S::i8s::from_slice(simd, handed) });
        *hand = row[R - 1][0];
        if SEEDS {
            tops = [start; 2];
        }
        step::<S, R, false>(simd, scores, code, arriving, &mut row, &mut tops);
        if SEEDS
            && tops[0].max(tops[1]).simd_gt(limits).any_true()
            && let Some(watch) = &mut watch
        {
            let mut passed = [0; R];
            for (passed, cells) in passed.iter_mut().zip(&mut row) {
                let is_over = cells.simd_gt(limits);
                (*passed, *cells) = (is_over.to_bitmask(), is_over.select(start, *cells));
            }
            watch.report(letter, &passed);
        }
    }
    buffers.tops.extend_from_slice(tops[0].max(tops[1]).reverse().as_slice());
}
