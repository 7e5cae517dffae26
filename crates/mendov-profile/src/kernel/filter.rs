//! The two quick scores of a local, many-domain alignment, in small saturating integers. Both take
//! the flanks' loops as free, and subtract the 3 nats that these cost over a whole sequence.

use std::f64::consts::LN_2;

use mendov_runtime::fearless_simd::{i8x64, i16x32, prelude::*};
use mendov_runtime::{Isa, dispatch};

use super::lanes::{Bytes, Coarse, Line, Semiring, Words};
use super::recurrence;
use super::stripes::{Stripes, striped};

const LOOPS: f64 = 3.0;

/// The logarithm of the probability that a flank ends.
fn ln_leave(length: usize) -> f64 {
    (3.0 / (length as f64 + 3.0)).ln()
}

/// The best path's score in nats, or infinity if it overflows. It may stop at any score above `enough`.
pub fn viterbi(
    isa: Isa,
    stripes: &Stripes<Words>,
    codes: &[u8],
    enough: f64,
    row: &mut Vec<[Words; 2]>,
) -> f64 {
    const BASE: i32 = 12_000;
    let (leave, half) = (i32::from(Coarse::cell(ln_leave(codes.len()))), i32::from(Coarse::cell(-LN_2)));
    let score = |end: i16| match end {
        i16::MAX => f64::INFINITY,
        _ => f64::from(i32::from(end) + half + leave - BASE) / Coarse::PER_NAT - LOOPS,
    };
    row.clear();
    row.resize(stripes.vectors(), [Words([Coarse::ZERO; 32]); 2]);
    dispatch!(isa, simd => {
        let (mut carry, mut end) = (i16x32::splat(simd, Coarse::ZERO), i16x32::splat(simd, Coarse::ZERO));
        // Until some end is above `known`, a new domain is best begun from N.
        let (mut begin, mut known) = (i16x32::splat(simd, (BASE + leave) as i16), (BASE - half) as i16);
        for &code in codes {
            [carry, end] =
                recurrence::forward_in_lanes::<Coarse, _>(simd, stripes, code, row, [carry, begin, end], |_, _, _| {});
            // Deleting a whole lane seldom beats starting afresh, so the next row need not wait for the scan.
            let crossed = carry.shift_elements_right::<1>(Coarse::ZERO).saturating_add(stripes.jumps[0].load(simd));
            if crossed.simd_gt(begin.saturating_add(stripes.useful_delete.load(simd))).any_true() {
                carry = recurrence::scan::<Coarse, _>(simd, stripes, carry);
            }
            if end.simd_gt(known).any_true() {
                known = end.reduce_max();
                if score(known) >= enough {
                    break;
                }
                begin = i16x32::splat(simd, (i32::from(known) + half + leave) as i16);
            }
        }
        score(end.reduce_max())
    })
}

/// Match scores in thirds of a bit, for alignments made of diagonals without gaps.
pub struct Ungapped {
    /// A striped row for each code.
    scores: Vec<Bytes>,
    pub nodes: usize,
    /// The cost of entering at one node and of leaving the model.
    toll: i32,
    /// A domain that gains this much over its costs counts as an overflow.
    ceiling: i32,
}

/// What the length of a sequence means to every [`Ungapped`].
#[derive(Clone, Copy)]
pub struct Leaving(i32);

impl Leaving {
    pub fn new(length: usize) -> Self {
        Self(-i32::from(thirds(ln_leave(length))))
    }
}

const PER_NAT: f64 = 3.0 / LN_2;

fn thirds(nats: f64) -> i8 {
    (nats * PER_NAT).round() as i8
}

impl Ungapped {
    /// From each cell's score for a code, in nats.
    pub fn new(nodes: usize, codes: usize, score: impl Fn(usize, usize) -> f64) -> Self {
        let mut scores = Vec::with_capacity(codes * nodes.div_ceil(Bytes::LANES));
        (0..codes).for_each(|code| {
            scores.extend(striped::<Bytes>(nodes, i8::MIN, |cell| thirds(score(cell, code))))
        });
        let highest = scores.iter().flat_map(|line| line.0).fold(0, i8::max);
        let entry = thirds((2.0 / (nodes as f64 * (nodes + 1) as f64)).ln());
        Self { scores, nodes, toll: 3 - i32::from(entry), ceiling: 62 - i32::from(highest) }
    }

    /// The scores of a code at each node.
    pub fn row(&self, code: usize) -> impl Iterator<Item = i8> {
        let vectors = self.nodes.div_ceil(Bytes::LANES);
        let lines = &self.scores[code * vectors..][..vectors];
        (0..Bytes::LANES).flat_map(move |lane| lines.iter().map(move |line| line.0[lane])).take(self.nodes)
    }

    pub fn codes(&self) -> usize {
        self.scores.len() / self.nodes.div_ceil(Bytes::LANES)
    }

    fn nats(&self, gain: i32, leaving: Leaving) -> f64 {
        if gain >= self.ceiling { f64::INFINITY } else { f64::from(gain - leaving.0) / PER_NAT - LOOPS }
    }

    /// The score if the best diagonal, whose scores add up to `sum`, were the only one; and whether a
    /// second diagonal could not raise it.
    #[inline]
    pub fn score_of_diagonal(&self, sum: u8, leaving: Leaving) -> (f64, bool) {
        let gain = i32::from(sum) - self.toll - leaving.0;
        (self.nats(gain, leaving), gain <= 0)
    }

    /// The score of the best set of diagonals in nats, or infinity if it overflows.
    pub fn score(&self, isa: Isa, codes: &[u8], row: &mut Vec<Bytes>) -> f64 {
        let (vectors, leaving) = (self.nodes.div_ceil(Bytes::LANES), Leaving::new(codes.len()));
        // A cell holds what a path has gained if its domain ends here, offset to use the whole byte.
        let offset = 127 - self.ceiling.max(1);
        let cell = |gain: i32| (gain + offset).clamp(-128, 127) as i8;
        row.clear();
        row.resize(vectors, Bytes([i8::MIN; 64]));
        dispatch!(isa, simd => {
            let (mut end, mut known) = (i8x64::splat(simd, i8::MIN), cell(0));
            let mut begin = i8x64::splat(simd, cell(-self.toll - leaving.0));
            for &code in codes {
                let mut diagonal = row[vectors - 1].load(simd).shift_elements_right::<1>(i8::MIN);
                for (line, scores) in row.iter_mut().zip(&self.scores[usize::from(code) * vectors..]) {
                    let m = diagonal.max(begin).saturating_add(scores.load(simd));
                    (diagonal, end) = (line.load(simd), end.max(m));
                    *line = Bytes::of(m);
                }
                if end.simd_gt(known).any_true() {
                    known = end.reduce_max();
                    begin = i8x64::splat(simd, cell(i32::from(known) - offset - self.toll - leaving.0));
                }
            }
            self.nats(i32::from(end.reduce_max()) - offset, leaving)
        })
    }
}
