//! A number for each position of each lane, such as its row of a table.

use mendov_runtime::fearless_simd::{prelude::*, u32x8};
use mendov_runtime::{Isa, dispatch};

use super::arithmetic::{Keys, LANES};
use super::tiles::Tile;

/// Past its end a lane has zeros.
#[derive(Default)]
pub(super) struct LaneKeys {
    /// Lane by lane, `stride` apart.
    by_lane: Vec<u32>,
    stride: usize,
    /// The same position by position, and bank by bank.
    pub by_position: Vec<Keys>,
    /// No lane has a number from this one on.
    pub limit: usize,
    banks: usize,
    steps: usize,
}

impl LaneKeys {
    /// Makes room for `banks` of `lanes` each. Until [`LaneKeys::load`] is called, all keys are zero.
    pub fn shape(&mut self, banks: usize, lanes: usize, steps: usize) {
        // An odd number of cache lines keeps the lanes out of each other's cache sets.
        (self.banks, self.steps, self.stride) = (banks, steps, (steps + 1).next_multiple_of(32) + 16);
        self.by_lane.resize(self.by_lane.len().max(banks * lanes * self.stride), 0);
        self.by_position.resize(self.by_position.len().max(banks * self.stride), [0; LANES]);
    }

    /// `fill` writes the keys of a tile's positions.
    pub fn load(&mut self, isa: Isa, tiles: &[Tile], lanes: usize, fill: impl Fn(&Tile, &mut [u32])) {
        for (lane, keys) in self.by_lane.chunks_exact_mut(self.stride).take(lanes).enumerate() {
            let used = tiles.get(lane).map_or(0, |tile| {
                fill(tile, &mut keys[..=tile.steps]);
                tile.steps + 1
            });
            keys[used..(self.steps + 1).next_multiple_of(LANES)].fill(0);
        }
        if lanes == 1 {
            self.by_position
                .iter_mut()
                .zip(&self.by_lane[..=self.steps])
                .for_each(|(keys, &key)| keys[0] = key);
            self.limit = usize::MAX;
        } else {
            dispatch!(isa, simd => self.transpose(simd));
        }
    }

    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S) {
        let vectors = self.by_lane.as_chunks::<LANES>().0;
        let (count, stride) = ((self.steps + 1).div_ceil(LANES), self.stride / LANES);
        let (banks, mut largest) = (self.banks, u32x8::splat(simd, 0));
        for (bank, index) in (0..banks).flat_map(|bank| (0..count).map(move |index| (bank, index))) {
            let mut square = [u32x8::splat(simd, 0); LANES];
            for (lane, vector) in square.iter_mut().enumerate() {
                *vector = u32x8::simd_from(simd, vectors[(bank * LANES + lane) * stride + index]);
                largest = largest.max(*vector);
            }
            // Three perfect shuffles transpose eight by eight.
            for _ in 0..3 {
                let before = square;
                for i in 0..LANES / 2 {
                    (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
                }
            }
            let keys = &mut self.by_position[index * LANES * banks + bank..][..(LANES - 1) * banks + 1];
            for (position, vector) in square.into_iter().enumerate() {
                vector.store_array(&mut keys[position * banks]);
            }
        }
        self.limit = largest.reduce_max() as usize + 1;
    }

    #[inline(always)]
    pub fn of_lane(&self, lane: usize) -> &[u32] {
        &self.by_lane[lane * self.stride..][..=self.steps]
    }

    /// Those of `count` positions from `first` on, for each bank.
    #[inline(always)]
    pub fn at(&self, first: usize, count: usize) -> &[Keys] {
        &self.by_position[first * self.banks..][..count * self.banks]
    }
}
