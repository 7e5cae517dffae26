//! One row of the match, insert, delete recurrence, in any semiring.
//!
//! ```text
//! M(i,k)   = emission(k, xᵢ) · (X(i−1,k−1) + B(i−1) · entry(k))
//! I(i,k)   = M(i−1,k) · open_insert(k) + I(i−1,k) · extend_insert(k)
//! D(i,k+1) = M(i,k) · open_delete(k)   + D(i,k) · extend_delete(k)
//! X(i,k)   = M(i,k) + I(i,k) + D(i,k)
//! E(i)     = Σ M(i,k) · exit(k)
//! ```
//!
//! This is the textbook's recurrence with its three transitions into a match folded into the other
//! weights (`Scorer::new`), which leaves every path's weight as it was. D runs along the row, so each
//! lane first does without the lane before it. What it missed is a multiple of one number, the
//! `carry`, which a prefix scan finds for all lanes at once. No row is swept twice.

use mendov_runtime::fearless_simd::{f32x16, prelude::*};

use super::lanes::{Floats, Line, Real, Semiring, Vector};
use super::stripes::{Reversed, Stripes};

/// What one row hands to the next, for each vector.
pub type Row<L> = [[L; 2]];

/// Advances `row`, which holds X without its carry and the next row's I, by one letter. It shows
/// `keep` each vector's M and I, and returns the new carry and `end` with the terms of E added.
#[inline(always)]
pub fn forward<R: Semiring, S: Simd>(
    simd: S,
    stripes: &Stripes<R::Line>,
    code: u8,
    row: &mut Row<R::Line>,
    from: [Vector<R, S>; 3],
    keep: impl FnMut(usize, Vector<R, S>, Vector<R, S>),
) -> [Vector<R, S>; 2] {
    let [carry, end] = forward_in_lanes::<R, S>(simd, stripes, code, row, from, keep);
    [scan::<R, S>(simd, stripes, carry), end]
}

/// The same, but the carry has only the deletes that began in the lane before.
#[inline(always)]
pub fn forward_in_lanes<R: Semiring, S: Simd>(
    simd: S,
    stripes: &Stripes<R::Line>,
    code: u8,
    row: &mut Row<R::Line>,
    [carry, begin, mut end]: [Vector<R, S>; 3],
    mut keep: impl FnMut(usize, Vector<R, S>, Vector<R, S>),
) -> [Vector<R, S>; 2] {
    let vectors = stripes.vectors();
    let (emissions, reach, row) = (stripes.emissions(code), &stripes.reach[..vectors], &mut row[..vectors]);
    let last = R::times_plus::<S>(carry, reach[vectors - 1].load(simd), row[vectors - 1][0].load(simd));
    let mut diagonal = last.shift_elements_right::<1>(R::ZERO);
    let mut d = Vector::<R, S>::splat(simd, R::ZERO);
    for (q, at) in stripes.moves.iter().enumerate() {
        let m = R::floored::<S>(
            R::times_plus::<S>(begin, at.entry.load(simd), diagonal),
            emissions[q].load(simd),
        );
        let i = row[q][1].load(simd);
        diagonal = R::times_plus::<S>(carry, reach[q].load(simd), row[q][0].load(simd));
        end =
            if R::FREE_EXITS { R::plus::<S>(m, end) } else { R::times_plus::<S>(m, at.exit.load(simd), end) };
        let next_i =
            R::times_plus::<S>(m, at.open_insert.load(simd), R::times::<S>(i, at.extend_insert.load(simd)));
        row[q] = [Line::of::<S>(R::plus::<S>(R::plus::<S>(m, i), d)), Line::of::<S>(next_i)];
        d = R::times_plus::<S>(d, at.extend_delete.load(simd), R::times::<S>(m, at.open_delete.load(simd)));
        keep(q, m, i);
    }
    [d.shift_elements_right::<1>(R::ZERO), end]
}

/// Adds to a carry the deletes that cross whole lanes.
#[inline(always)]
pub fn scan<R: Semiring, S: Simd>(
    simd: S,
    stripes: &Stripes<R::Line>,
    mut carry: Vector<R, S>,
) -> Vector<R, S> {
    let jumps = &stripes.jumps[..R::Line::LANES.ilog2() as usize];
    carry = R::times_plus::<S>(carry.shift_elements_right::<1>(R::ZERO), jumps[0].load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_right::<2>(R::ZERO), jumps[1].load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_right::<4>(R::ZERO), jumps[2].load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_right::<8>(R::ZERO), jumps[3].load(simd), carry);
    if let Some(jump) = jumps.get(4) {
        carry = R::times_plus::<S>(carry.shift_elements_right::<16>(R::ZERO), jump.load(simd), carry);
    }
    carry
}

/// The weight of finishing from the states of one vector.
pub struct Finish<S: Simd> {
    pub m: f32x16<S>,
    pub i: f32x16<S>,
    /// The parts of `m` that go on to an insert, to a delete and to the end.
    pub by_insert: f32x16<S>,
    pub by_delete: f32x16<S>,
    pub by_exit: f32x16<S>,
    /// From the begin state of the row before, into this match.
    pub entering: f32x16<S>,
}

/// Moves `row`, which holds emission · βM and βI of the next letter, back to this one. `carry` is βD
/// at the first cell of each lane. Returns the carry and the terms of βB for the letter before.
#[inline(always)]
pub fn backward<R: Real, S: Simd>(
    simd: S,
    (stripes, reversed): (&Stripes<Floats>, &Reversed),
    code: u8,
    row: &mut Row<Floats>,
    [carry, end]: [f32x16<S>; 2],
    mut visit: impl FnMut(usize, Finish<S>),
) -> [f32x16<S>; 2] {
    let vectors = stripes.vectors();
    let (emissions, ends, row) = (stripes.emissions(code), &reversed.ends[..vectors], &mut row[..vectors]);
    let mut diagonal = row[0][0].load(simd).shift_elements_left::<1>(R::ZERO);
    let mut d = carry.shift_elements_left::<1>(R::ZERO);
    for (q, at) in stripes.moves.iter().enumerate().rev() {
        let ([entry, exit], next_i) = (&ends[q], row[q][1].load(simd));
        let (entry, exit) = (entry.load(simd), exit.load(simd));
        let (open_insert, open_delete) = (at.open_insert.load(simd), at.open_delete.load(simd));
        let by_exit = R::floored::<S>(end, exit);
        let m = R::times_plus::<S>(
            d,
            open_delete,
            R::times_plus::<S>(next_i, open_insert, R::plus::<S>(diagonal, by_exit)),
        );
        let i = R::times_plus::<S>(next_i, at.extend_insert.load(simd), diagonal);
        let (by_insert, by_delete) = (R::times::<S>(next_i, open_insert), R::times::<S>(d, open_delete));
        d = R::times_plus::<S>(d, at.extend_delete.load(simd), diagonal);
        let emitted = R::times::<S>(m, emissions[q].load(simd));
        diagonal = row[q][0].load(simd);
        row[q] = [Floats::of(emitted), Floats::of(i)];
        visit(q, Finish { m, i, by_insert, by_delete, by_exit, entering: R::floored::<S>(emitted, entry) });
    }
    // In the loop above, these two sums would not fit AVX2's registers.
    let (mut carry, mut emitted) = (f32x16::splat(simd, R::ZERO), f32x16::splat(simd, R::ZERO));
    let (mut begin, jumps) = (R::splat(simd, R::ZERO.into()), &reversed.jumps);
    for (q, at) in stripes.moves.iter().enumerate().rev() {
        carry = R::times_plus::<S>(carry, at.extend_delete.load(simd), emitted);
        emitted = row[q][0].load(simd);
        begin = R::times_plus::<S>(emitted, ends[q][0].load(simd), begin);
    }
    carry = R::times_plus::<S>(emitted.shift_elements_left::<1>(R::ZERO), reversed.reach.load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_left::<1>(R::ZERO), jumps[0].load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_left::<2>(R::ZERO), jumps[1].load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_left::<4>(R::ZERO), jumps[2].load(simd), carry);
    carry = R::times_plus::<S>(carry.shift_elements_left::<8>(R::ZERO), jumps[3].load(simd), carry);
    [carry, begin]
}

/// Multiplies every weight of a row.
#[inline(always)]
pub fn scale<R: Real, S: Simd>(simd: S, row: &mut Row<Floats>, carry: f32x16<S>, factor: f64) -> f32x16<S> {
    let factor = f32x16::splat(simd, factor as f32);
    for line in row.as_flattened_mut() {
        *line = Floats::of(R::floored::<S>(line.load(simd), factor));
    }
    R::floored::<S>(carry, factor)
}
