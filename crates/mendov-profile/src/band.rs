//! Forward and Backward in a band: the tiles between a sequence's anchors.
//!
//! ```text
//!            cells →
//! letters  ┌───┐
//!    ↓     └───●─────────┐      a long deletion makes a wide tile,
//!              └─────────●──┐   a long insertion a tall one
//!                        └──┘
//! ```
//!
//! Paths that pass through an anchor are independent on its two sides. So each tile is a small problem
//! for the usual kernels, with no limit on its gaps, and the totals multiply.

use std::ops::Range;

use crate::anchors::Anchor;
use crate::kernel::backward::Tally;
use crate::kernel::lanes::Floats;
use crate::kernel::stripes::place;
use crate::{Path, Scorer, Slot, Workspace};

/// Neighbouring tiles share the letter and the cell of their anchor, which count in the later one.
pub struct Tile {
    letters: Range<usize>,
    pub cells: Range<usize>,
    /// Whether it starts, and ends, at an anchor.
    pub anchored: [bool; 2],
}

impl Tile {
    fn own_letters(&self) -> usize {
        self.letters.len() - usize::from(self.anchored[1])
    }

    fn own_cells(&self) -> usize {
        self.cells.len() - usize::from(self.anchored[1])
    }

    /// The profile's slot for the tile's slot of one of its own letters.
    fn slot_in_profile(&self, letter: usize, slot: Slot) -> Slot {
        let (first, [starts_anchored, ends_anchored]) = (self.cells.start, self.anchored);
        if starts_anchored && letter == 0 {
            return Slot::matched(first + 1);
        }
        // The most accurate path may use states of no probability, such as flanks beyond an anchor.
        let least = Slot::insert(usize::from(starts_anchored));
        let slot = slot.clamp(least, Slot::insert(self.cells.len() - usize::from(ends_anchored)));
        if slot.is_match() { Slot::matched(first + slot.node()) } else { Slot::insert(first + slot.node()) }
    }

    /// The inverse. None for a slot outside the tile.
    fn slot_in_tile(&self, slot: Slot) -> Option<Slot> {
        let node = slot.node().checked_sub(self.cells.start)?;
        let is_inside = node >= usize::from(self.anchored[0]) && node <= self.own_cells();
        is_inside.then(|| if slot.is_match() { Slot::matched(node) } else { Slot::insert(node) })
    }
}

/// A sequence against a profile, cut at anchors.
pub struct Band<'a> {
    scorer: &'a Scorer,
    codes: &'a [u8],
    tiles: Vec<Tile>,
}

impl<'a> Band<'a> {
    /// None without anchors.
    pub fn of(scorer: &'a Scorer, codes: &'a [u8]) -> Option<Self> {
        let anchors = scorer.words.as_ref()?.anchors(codes);
        let (first, last) = (
            Anchor { letter: 0, cell: 0 },
            Anchor { letter: codes.len().checked_sub(1)?, cell: scorer.nodes() - 1 },
        );
        let corners = [&[first], &anchors[..], &[last]].concat();
        let tile = |(index, pair): (usize, &[Anchor])| Tile {
            letters: pair[0].letter..pair[1].letter + 1,
            cells: pair[0].cell..pair[1].cell + 1,
            anchored: [index > 0, index < anchors.len()],
        };
        (!anchors.is_empty()).then(|| Self {
            scorer,
            codes,
            tiles: corners.windows(2).enumerate().map(tile).collect(),
        })
    }

    fn parts(&self) -> impl Iterator<Item = (&Tile, Scorer, &[u8])> {
        self.tiles.iter().map(|tile| {
            let codes = &self.codes[tile.letters.clone()];
            (tile, self.scorer.for_tile(tile, codes, self.scorer.flanks_for(self.codes)), codes)
        })
    }

    /// The logarithm of the total odds, and the most accurate path.
    pub fn accurate_path(&self, work: &mut Workspace) -> Option<(f64, Path)> {
        let (mut total, mut path) = (0.0, Path::default());
        for (tile, scorer, codes) in self.parts() {
            let (ln_odds, part) = scorer.accurate_path(codes, scorer.flanks_for(codes), false, work)?;
            path.slots.extend(
                (0..tile.own_letters()).map(|letter| tile.slot_in_profile(letter, part.slots[letter])),
            );
            path.confidence.extend(&part.confidence[..tile.own_letters()]);
            total += ln_odds;
        }
        Some((total, path))
    }

    /// As [`Scorer::expect`].
    pub fn expect(&self, work: &mut Workspace) -> Option<f64> {
        let vectors = self.scorer.nodes().div_ceil(16);
        let mut emitted = vec![Floats([0.0; 16]); self.scorer.codes() * vectors];
        let (mut tally, mut total) = (vec![Tally::NONE; vectors], 0.0);
        for (tile, scorer, codes) in self.parts() {
            total += scorer.expect(codes, work)?;
            let tile_vectors = scorer.nodes().div_ceil(16);
            for cell in 0..tile.own_cells() {
                let ((q, lane), (to_q, to_lane)) =
                    (place(cell, tile_vectors), place(tile.cells.start + cell, vectors));
                for code in 0..scorer.codes() {
                    emitted[code * vectors + to_q].0[to_lane] = work.emitted[code * tile_vectors + q].0[lane];
                }
                let (from, to) = (&work.backward.tally[q], &mut tally[to_q]);
                if !tile.anchored[0] {
                    to.entered.0[to_lane] = from.entered.0[lane];
                }
                to.left.0[to_lane] = from.left.0[lane];
                to.opened_insert.0[to_lane] = from.opened_insert.0[lane];
                to.opened_delete.0[to_lane] = from.opened_delete.0[lane];
                to.inserted.0[to_lane] = from.inserted.0[lane];
            }
        }
        (work.emitted, work.backward.tally) = (emitted, tally);
        Some(total)
    }

    /// As [`Scorer::judge`]. A slot outside the band has no probability.
    pub fn judge(&self, path: &mut Path, work: &mut Workspace) {
        path.confidence.resize(path.slots.len(), 0.0);
        for (tile, scorer, codes) in self.parts() {
            let slots: Vec<_> =
                path.slots[tile.letters.clone()].iter().map(|&slot| tile.slot_in_tile(slot)).collect();
            let mut part = Path::unaligned(codes.len());
            part.slots = slots.iter().map(|slot| slot.unwrap_or(Slot::insert(0))).collect();
            scorer.judge(codes, &mut part, work);
            for (letter, slot) in slots[..tile.own_letters()].iter().enumerate() {
                path.confidence[tile.letters.start + letter] = slot.map_or(0.0, |_| part.confidence[letter]);
            }
        }
    }
}
