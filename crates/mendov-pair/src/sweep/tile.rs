//! One rectangle of the table, from its top and left borders to its bottom and right ones.
//!
//! The query is striped (Farrar 2007): lane `k` holds rows `k × depth` to `(k + 1) × depth`, so a
//! column is `depth` vectors that wait only for their own lane. What a vertical gap carries from
//! one lane into the next is found by a prefix scan after the column, and applied as the next
//! column reads it. So long gaps cost no second pass, as they do in a "lazy F" loop.
//!
//! Scores are held relative to the borders, so 16 bits serve however large they have grown.

use std::hint::black_box;

use mendov_runtime::fearless_simd::{SimdIntElement, prelude::*};

use crate::scoring::{CODES, Scoring};

/// Between unrelated stretches, a local gap seldom stays above zero for this many rows of the next
/// lane. Then there is no scan, and the other rows take no carry.
const NEAR: usize = 16;

/// A cell of a border.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    /// H.
    pub best: i32,
    /// E on a left border and F on a top one: the gap that would run across it.
    pub gap: i32,
}

impl Edge {
    /// The best gap in the first cell beyond the border.
    #[inline(always)]
    fn across(&self, scoring: &Scoring) -> i32 {
        (self.gap - scoring.extend).max(self.best - scoring.open)
    }
}

/// The highest H so far and the first cell that has it, with rows and columns counted from 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peak {
    pub score: i32,
    pub row: usize,
    pub column: usize,
}

/// A rectangle with its borders. A sweep moves `left` and `corner` to its right side, and `top` to
/// its bottom. The bottom's `gap` is right only if the rows fill whole vectors.
pub(super) struct Tile<'a> {
    pub query: &'a [u8],
    pub target: &'a [u8],
    /// The rows above it and the columns before it.
    pub origin: (usize, usize),
    pub corner: &'a mut i32,
    pub left: &'a mut [Edge],
    pub top: &'a mut [Edge],
}

/// Room for tiles in each type of lane.
pub(super) type Memory = (Stripes<i8>, Stripes<i16>, Stripes<i32>);

/// An integer type for lanes.
pub(super) trait Lane: SimdIntElement + Default + Into<i32> {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
    fn of(value: i32) -> Self;
    fn stripes(memory: &mut Memory) -> &mut Stripes<Self>;
}

macro_rules! lanes {
    ($($lane:ty: $vector:ident $place:tt),*) => {$(
        impl Lane for $lane {
            type Vector<S: Simd> = S::$vector;
            #[inline(always)]
            fn of(value: i32) -> Self {
                value as Self
            }
            fn stripes(memory: &mut Memory) -> &mut Stripes<Self> {
                &mut memory.$place
            }
        }
    )*};
}
lanes!(i8: i8s 0, i16: i16s 1, i32: i32s 2);

/// Memory that starts on a cache line.
#[derive(Default)]
pub(super) struct Aligned<T>(Vec<T>);

impl<T: Lane> Aligned<T> {
    /// Room for `length` values. It keeps its contents unless it has to grow.
    pub fn take(&mut self, length: usize) -> &mut [T] {
        self.0.resize(self.0.len().max(length + 64), T::default());
        let start = self.0.as_ptr().align_offset(64).min(64);
        &mut self.0[start..start + length]
    }
}

/// One thread's memory for tiles with lanes of `T`.
#[derive(Default)]
pub(super) struct Stripes<T> {
    /// For each code of the target, its striped scores against `query`.
    profile: Aligned<T>,
    query: Vec<u8>,
    /// A bit for each code whose scores are there.
    ready: u32,
    /// H, before any gap from the lanes above, and the next E, a vector of each in turn.
    column: Aligned<T>,
    /// The columns of a recorded tile: `depth` vectors of H, and the F that enters each lane.
    history: Vec<T>,
    /// The lanes, depth and zero of the last tile.
    layout: (usize, usize, i32),
}

/// How a tile's scores map to lanes.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The score that a lane's 0 stands for.
    pub zero: i32,
    /// No H that matters is below this.
    pub least: i32,
    /// A local sweep stops after a column with more than this, since the next might overflow.
    pub most: i32,
}

/// Narrow lanes have no room for a gap that runs on and on. Wide ones have, and saturate slowly.
#[inline(always)]
fn less<S: Simd, V: SimdInt<S, Element: Lane>>(value: V, cost: V) -> V {
    if size_of::<V::Element>() < 4 { value.saturating_sub(cost) } else { value - cost }
}

/// Takes off a cost that may be more than a lane holds.
#[inline(always)]
fn much_less<S: Simd, V: SimdInt<S, Element: Lane>>(value: V, cost: i32) -> V {
    let (simd, of, top) = (value.token(), V::Element::of, i32::MAX >> (32 - 8 * size_of::<V::Element>()));
    less(less(value, V::splat(simd, of(cost.min(top)))), V::splat(simd, of((cost - top).clamp(0, top))))
}

/// For each lane, the best of the gaps that leave it or one above, if crossing a lane has this `cost`.
#[inline(always)]
fn scan<S: Simd, V: SimdInt<S, Element: Lane>>(mut f: V, cost: i32, never: V::Element) -> V {
    macro_rules! across {
        ($($lanes:literal)*) => {$(
            if V::LEN > $lanes {
                f = f.max(much_less(f.shift_elements_right::<$lanes>(never), $lanes * cost));
            }
        )*};
    }
    across!(1 2 4 8 16 32);
    f
}

impl<T: Lane> Stripes<T> {
    /// H in a cell of the tile that was recorded last, counted from 0.
    #[inline]
    pub fn recorded(&self, row: usize, column: usize, extend: i32) -> i32 {
        let (lanes, depth, zero) = self.layout;
        let (cells, lane, step) = (&self.history[column * (depth + 1) * lanes..], row / depth, row % depth);
        zero + cells[step * lanes + lane]
            .into()
            .max(cells[depth * lanes + lane].into() - step as i32 * extend)
    }

    fn prepare(&mut self, scoring: &Scoring, tile: &Tile<'_>, lanes: usize, depth: usize) {
        if self.query != tile.query {
            tile.query.clone_into(&mut self.query);
            self.ready = 0;
        }
        let missing = tile.target.iter().fold(0, |codes, &code| codes | 1_u32 << code) & !self.ready;
        if missing == 0 {
            return;
        }
        let mut striped = vec![CODES as u8 - 1; lanes * depth];
        for (lane, codes) in tile.query.chunks(depth).enumerate() {
            striped[lane..].iter_mut().step_by(lanes).zip(codes).for_each(|(place, &code)| *place = code);
        }
        for (code, scores) in self.profile.take(CODES * striped.len()).chunks_mut(striped.len()).enumerate() {
            if missing >> code & 1 == 1 {
                let table: [T; CODES] = std::array::from_fn(|own| T::of(scoring.table[own][code]));
                scores
                    .iter_mut()
                    .zip(&striped)
                    .for_each(|(score, &own)| *score = table[usize::from(own) % CODES]);
            }
        }
        self.ready |= missing;
    }

    /// Sweeps columns from the left, and returns how many. A local sweep raises `peak`.
    #[inline(always)]
    pub fn sweep<S: Simd, const LOCAL: bool>(
        &mut self,
        simd: S,
        scoring: &Scoring,
        Window { zero, least, most }: Window,
        tile: &mut Tile<'_>,
        peak: &mut Peak,
        records: bool,
    ) -> usize {
        let (lanes, rows) = (T::Vector::<S>::LEN, tile.query.len());
        let depth = rows.div_ceil(lanes);
        self.prepare(scoring, tile, lanes, depth);
        self.layout = (lanes, depth, zero);
        self.history.clear();
        let (profile, column) =
            (&*self.profile.take(CODES * lanes * depth), self.column.take(2 * lanes * depth));
        let splat = |value: T| T::Vector::<S>::splat(simd, value);
        let load = |cells: &[T]| T::Vector::<S>::from_slice(simd, cells);
        // In bytes the lowest value is the score 0, so saturation is the floor.
        let is_bytes = size_of::<T>() == 1;
        let lowest = if is_bytes { 0 } else { least - scoring.open };
        let hold = |value: i32, least: i32| T::of(value.max(least) - zero);
        for (step, cells) in column.chunks_exact_mut(2 * lanes).enumerate() {
            for lane in 0..lanes {
                let edge = tile
                    .left
                    .get(lane * depth + step)
                    .map_or((least, lowest), |edge| (edge.best, edge.across(scoring)));
                (cells[lane], cells[lanes + lane]) = (hold(edge.0, least), hold(edge.1, lowest));
            }
        }
        let (open, extend, never) =
            (splat(T::of(scoring.open)), splat(T::of(scoring.extend)), hold(lowest, lowest));
        let (floor, near) = (splat(hold(0, least)), NEAR.min(depth));
        let fading = splat(hold((near as i32 * scoring.extend).min(most), least));
        let (last_lane, last_step) = ((rows - 1) / depth, (rows - 1) % depth);
        let (mut carry, mut bar, mut done) = (splat(never), splat(hold(peak.score.min(most), least)), 0);
        // H in the last row of each lane, with the gaps from above.
        let mut bottom = load(&column[2 * lanes * (depth - 1)..][..lanes]);
        let (mut spill, mut carried) = ([T::default(); 65], 0);
        for (&code, top) in tile.target.iter().zip(&mut *tile.top) {
            let scores = &profile[usize::from(code) * lanes * depth..][..lanes * depth];
            let entering = hold(top.across(scoring), lowest);
            let mut diagonal = bottom.shift_elements_right::<1>(hold(*tile.corner, least));
            let mut f = splat(never).shift_elements_right::<1>(entering);
            let (mut highest, mut h) = (bar, bottom);
            macro_rules! down {
                ($column:expr, $scores:expr, $carries:literal) => {
                    for (cells, scores) in
                        $column.chunks_exact_mut(2 * lanes).zip($scores.chunks_exact(lanes))
                    {
                        let (hs, es) = cells.split_at_mut(lanes);
                        let left = if $carries { load(hs).max(carry) } else { load(hs) };
                        let e = load(es);
                        let paired = if is_bytes {
                            diagonal.saturating_add(load(scores))
                        } else {
                            diagonal + load(scores)
                        };
                        let own = if LOCAL && !is_bytes { paired.max(e).max(floor) } else { paired.max(e) };
                        highest = if LOCAL { highest.max(own) } else { highest };
                        h = own.max(f);
                        // Nothing need open from F: a gap never gains by opening right after itself,
                        // and two gaps that touch score the same with the horizontal one first.
                        let opened = less(own, open);
                        f = less(f, extend).max(opened);
                        (diagonal, carry) = (left, if $carries { less(carry, extend) } else { carry });
                        h.store_slice(hs);
                        less(e, extend).max(opened).store_slice(es);
                    }
                };
            }
            let split = if LOCAL { carried * lanes } else { scores.len() };
            down!(column[..2 * split], scores[..split], true);
            down!(column[2 * split..], scores[split..], false);
            carried = near;
            if !LOCAL || least > 0 || f.simd_gt(fading).any_true() {
                (f, carried) = (scan(f, depth as i32 * scoring.extend, never), depth);
            }
            carry = f.shift_elements_right::<1>(never);
            bottom = h.max(much_less(carry, (depth as i32 - 1) * scoring.extend));
            spill[0] = never;
            f.store_slice(&mut spill[1..=lanes]);
            // If it sees one lane of F being read, the compiler takes F apart in the inner loop.
            let spill = black_box(&spill);
            let from_above = spill[last_lane].into() - last_step as i32 * scoring.extend;
            *tile.corner = top.best;
            top.best = zero + from_above.max(column[2 * lanes * last_step + last_lane].into());
            top.gap = zero + spill[lanes].into() + scoring.extend;
            done += 1;
            if records {
                column
                    .chunks_exact(2 * lanes)
                    .for_each(|cells| self.history.extend_from_slice(&cells[..lanes]));
                self.history.extend_from_slice(&spill[..lanes]);
            }
            if LOCAL && highest.simd_gt(bar).any_true() {
                let score = zero + highest.reduce_max().into();
                bar = splat(hold(score, least));
                if score > peak.score {
                    let row = tile.origin.0 + 1 + first_row(column, bar);
                    *peak = Peak { score, row, column: tile.origin.1 + done };
                }
                if score > most {
                    break;
                }
            }
        }
        for (lane, edges) in tile.left.chunks_mut(depth).enumerate() {
            for (step, (edge, cells)) in edges.iter_mut().zip(column.chunks_exact(2 * lanes)).enumerate() {
                edge.best = zero + cells[lane].into().max(spill[lane].into() - step as i32 * scoring.extend);
                edge.gap = zero + cells[lanes + lane].into() + scoring.extend;
            }
        }
        done
    }
}

/// The first row of a column whose H is `score`.
#[inline(always)]
fn first_row<S: Simd, V: SimdInt<S>>(column: &[V::Element], score: V) -> usize {
    let (mut lane, mut first) = (V::LEN, 0);
    for (step, cells) in column.chunks_exact(2 * V::LEN).enumerate() {
        let found =
            V::from_slice(score.token(), &cells[..V::LEN]).simd_eq(score).to_bitmask().trailing_zeros();
        if (found as usize) < lane {
            (lane, first) = (found as usize, step);
        }
    }
    lane * (column.len() / (2 * V::LEN)) + first
}
