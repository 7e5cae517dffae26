//! The complete search for exact maps.
//!
//! A map grows from the left, always by a fragment of the enzyme that lags behind. Each step fixes
//! the next piece of the double digest, which must be one that is left. What can follow depends only
//! on the fragments and pieces left, so sets that led nowhere are remembered.
//!
//! A fragment as long as a piece is most likely that piece. So when the plain search is slow to find
//! a first map, scouting passes try the maps in which none, one, two … such matches are flukes.

use std::ops::ControlFlow::{self, Break, Continue};

use mendov_prob::random::stream;
use rand::Rng;

use crate::Shape;
use crate::layout::Layout;

/// Slots for dead ends, at most. A newer one replaces an older, which costs only time.
const MOST_SLOT_BITS: usize = 22;

/// Steps of the plain search before scouting, and of all scouting passes together.
const OPENING: u64 = 100_000;
const SCOUTING: u64 = 5_000_000;

/// The distinct lengths of a digest, from the largest, and how many of each are left.
#[derive(Clone)]
struct Pool {
    lengths: Vec<i64>,
    left: Vec<u16>,
    /// Random numbers, whose sum over what has been taken names a state.
    keys: Vec<u128>,
}

impl Pool {
    fn new(lengths: &[i64], number: u64) -> Self {
        let (mut sorted, mut rng) = (lengths.to_vec(), stream(0, number));
        sorted.sort_unstable_by(|x, y| y.cmp(x));
        let (lengths, left): (Vec<_>, _) =
            sorted.chunk_by(i64::eq).map(|run| (run[0], run.len() as u16)).unzip();
        Self { keys: lengths.iter().map(|_| rng.random()).collect(), lengths, left }
    }

    fn find(&self, length: i64) -> Option<usize> {
        self.lengths.binary_search_by(|other| length.cmp(other)).ok()
    }

    /// Each length that is left, from the smallest, and how often.
    fn rising(&self) -> impl Iterator<Item = (i64, i64)> {
        let counted = self.lengths.iter().zip(&self.left).map(|(&length, &left)| (length, i64::from(left)));
        counted.rev().filter(|&(_, left)| left > 0)
    }
}

/// Where a partial map stands.
#[derive(Clone, Copy)]
struct Front {
    /// Where each enzyme's last fragment ends.
    ends: [i64; 2],
    /// How many more times the enzymes must cut at one place.
    coincidences: usize,
    /// When scouting, how many more matches of a fragment with a piece may be flukes.
    flukes: Option<u32>,
    key: u128,
}

struct Search<F> {
    fragments: [Pool; 2],
    pieces: Pool,
    /// For each length of a fragment, the piece that it is if it stays whole.
    whole: [Vec<Option<usize>>; 2],
    total: i64,
    layout: Layout,
    /// On a circle, B's fragment across the origin.
    straddling: Option<i64>,
    dead_ends: Vec<u64>,
    steps_left: u64,
    /// The present pass ends when only this many steps are left.
    reserve: u64,
    has_found: bool,
    found: F,
}

/// Shows `found` each layout with these `pieces`, some more than once. It also gets the steps left,
/// which it may lower. Returns whether the search came to its end.
pub(crate) fn search(
    fragments: &[Vec<i64>; 2],
    pieces: &[i64],
    shape: Shape,
    steps: u64,
    found: impl FnMut(&Layout, &mut u64),
) -> bool {
    let (count, total) = (fragments[0].len() + fragments[1].len(), pieces.iter().sum());
    // The two ends of a line are as one coincident cut on a circle.
    let Some(coincidences) = count.checked_sub(pieces.len()) else { return true };
    let (fragments, pieces) =
        ([Pool::new(&fragments[0], 0), Pool::new(&fragments[1], 1)], Pool::new(pieces, 2));
    let mut search = Search {
        whole: fragments
            .each_ref()
            .map(|pool| pool.lengths.iter().map(|&length| pieces.find(length)).collect()),
        fragments,
        pieces,
        total,
        layout: Layout::default(),
        straddling: None,
        dead_ends: vec![0; 1 << count.min(MOST_SLOT_BITS)],
        steps_left: steps,
        reserve: 0,
        has_found: false,
        found,
    };
    if (coincidences == 0 && shape == Shape::Linear) || search.pass(coincidences, None, OPENING) {
        return true;
    }
    let end = search.steps_left.saturating_sub(SCOUTING);
    for flukes in 0..count as u32 {
        if !search.has_found && search.steps_left > end {
            search.pass(coincidences, Some(flukes), search.steps_left - end);
        }
    }
    search.pass(coincidences, None, u64::MAX)
}

impl<F: FnMut(&Layout, &mut u64)> Search<F> {
    /// Searches from the start for at most `steps`, and returns whether that was enough.
    fn pass(&mut self, coincidences: usize, flukes: Option<u32>, steps: u64) -> bool {
        let full = (self.fragments.clone(), self.pieces.clone(), Layout::default());
        self.reserve = self.steps_left.saturating_sub(steps);
        let start =
            Front { ends: [0, 0], coincidences: coincidences.saturating_sub(1), flukes, key: u128::MAX };
        let is_done = if coincidences == 0 {
            self.around_circle(start).is_continue()
        } else {
            self.extend(start).is_continue()
        };
        (self.fragments, self.pieces, self.layout) = full;
        is_done
    }

    /// Somewhere a cut of B follows one of A, so B starts one piece after the origin.
    fn around_circle(&mut self, start: Front) -> ControlFlow<()> {
        let mut rng = stream(0, 3);
        for offset in self.pieces.lengths.clone() {
            for index in 0..self.fragments[1].lengths.partition_point(|&length| length > offset) {
                (self.layout.offset, self.straddling) = (offset, Some(self.fragments[1].lengths[index]));
                self.fragments[1].left[index] -= 1;
                self.extend(Front { ends: [0, offset], key: rng.random(), ..start })?;
                self.fragments[1].left[index] += 1;
            }
        }
        Continue(())
    }

    /// Whether any map completes this front.
    fn extend(&mut self, front: Front) -> ControlFlow<(), bool> {
        let side = usize::from(front.ends[1] < front.ends[0]);
        let (position, overhang) = (front.ends[side], front.ends[1 - side] - front.ends[side]);
        if position == self.total {
            let mut layout = self.layout.clone();
            layout.orders[1].extend(self.straddling);
            (self.found)(&layout, &mut self.steps_left);
            self.has_found = true;
            return Continue(true);
        }
        if self.steps_left <= self.reserve {
            return Break(());
        }
        self.steps_left -= 1;
        mendov_runtime::check_interrupt();
        if self
            .straddling
            .is_some_and(|length| side == 1 && position + length == self.total + self.layout.offset)
        {
            let piece = self.pieces.find(overhang).filter(|&piece| self.pieces.left[piece] > 0);
            let closed = Front { ends: [front.ends[0], self.total], ..front };
            return if piece.is_some() { self.take(piece, closed) } else { Continue(false) };
        }
        // The last byte of a slot holds the most flukes with which its state led nowhere.
        let (slot, tag) = (front.key as usize & (self.dead_ends.len() - 1), (front.key >> 72 << 8) as u64);
        let allowed = front.flukes.map_or(255, |flukes| u64::from(flukes).min(254));
        if (allowed..256).contains(&(self.dead_ends[slot] ^ tag)) {
            return Continue(false);
        }
        if !self.is_hopeful(1 - side, overhang) || !self.is_hopeful(side, 0) {
            self.dead_ends[slot] = tag | 255;
            return Continue(false);
        }
        let (rest, mut is_alive) = (self.pieces.find(overhang), false);
        // Whether using up the overhang's piece leaves a fragment of its length without one.
        let robs = rest.is_some_and(|piece| {
            let alike = self.fragments.iter().filter_map(|pool| Some(pool.left[pool.find(overhang)?]));
            alike.sum::<u16>() >= self.pieces.left[piece]
        });
        for index in 0..self.fragments[side].lengths.len() {
            let length = self.fragments[side].lengths[index];
            let piece = if length < overhang { self.whole[side][index] } else { rest };
            let coincides = length == overhang && position + length < self.total;
            if self.fragments[side].left[index] == 0
                || (overhang > 0 && piece.is_none_or(|piece| self.pieces.left[piece] == 0))
                || (coincides && front.coincidences == 0)
            {
                continue;
            }
            let mut next = Front { coincidences: front.coincidences - usize::from(coincides), ..front };
            if let Some(flukes) = front.flukes.filter(|_| overhang > 0 && length > overhang) {
                let left = self.fragments[side].left[index];
                let is_matched = self.whole[side][index].is_some_and(|piece| self.pieces.left[piece] >= left);
                next.flukes = flukes.checked_sub(u32::from(robs) + u32::from(is_matched));
                if next.flukes.is_none() {
                    continue;
                }
            }
            next.ends[side] += length;
            next.key = next.key.wrapping_add(self.fragments[side].keys[index]);
            self.fragments[side].left[index] -= 1;
            self.layout.orders[side].push(length);
            is_alive |= self.take(piece, next)?;
            self.layout.orders[side].pop();
            self.fragments[side].left[index] += 1;
        }
        if !is_alive {
            self.dead_ends[slot] = tag | allowed;
        }
        Continue(is_alive)
    }

    /// Goes on from `front` without `piece`.
    fn take(&mut self, piece: Option<usize>, front: Front) -> ControlFlow<(), bool> {
        let Some(piece) = piece else { return self.extend(front) };
        self.pieces.left[piece] -= 1;
        let outcome = self.extend(Front { key: front.key.wrapping_add(self.pieces.keys[piece]), ..front });
        self.pieces.left[piece] += 1;
        outcome
    }

    /// Whether the pieces left might still make up this enzyme's fragments, and the `open` rest of its last.
    fn is_hopeful(&self, enzyme: usize, open: i64) -> bool {
        let (own, other) = (&self.fragments[enzyme], &self.fragments[1 - enzyme]);
        // Fragments up to any length need as much in pieces up to that length.
        let (mut pieces, mut spare) = (self.pieces.rising().peekable(), 0);
        for (length, count) in own.rising() {
            while let Some((piece, count)) = pieces.next_if(|piece| piece.0 <= length) {
                spare += piece * count;
            }
            spare -= length * count;
            if spare < open * i64::from(open <= length) {
                return false;
            }
        }
        // A fragment is at most two end pieces, and whole fragments of the other enzyme between them.
        // Short lengths are those that match by chance, and their possible sums fit the bits of a word.
        let is_short = |&(length, _): &(i64, i64)| length < i64::from(u128::BITS);
        let (mut singles, mut sums) = (1_u128, 1_u128);
        for (piece, count) in self.pieces.rising().take_while(is_short) {
            sums |= (singles | u128::from(count > 1) << piece) << piece;
            singles |= 1 << piece;
        }
        for ((&length, &left), whole) in other.lengths.iter().zip(&other.left).zip(&self.whole[1 - enzyme]) {
            let copies = whole.map_or(0, |piece| left.min(self.pieces.left[piece]));
            for _ in 0..copies {
                sums |= sums.unbounded_shl(length.min(128) as u32);
                singles |= singles.unbounded_shl(length.min(128) as u32);
            }
        }
        // The open rest has only one end piece to come.
        (!is_short(&(open, 1)) || singles >> open & 1 == 1)
            && own.rising().take_while(is_short).all(|(length, _)| sums >> length & 1 == 1)
    }
}
