//! Finding where a level changes, 64 values at a time.

use mendov_runtime::fearless_simd::{prelude::*, u8x64};
use mendov_runtime::{Isa, dispatch};

/// The position at which a level starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub position: usize,
    pub level: i64,
}

/// The changes among some values from `start` on, between one for the first value and one for the end.
pub(super) fn changes<T: Copy>(start: usize, values: &[T], level: impl Fn(T) -> i64 + Copy) -> Vec<Change> {
    let (after, rest) = values[1..].as_chunks::<64>();
    let (before, mut marks) = (values.as_chunks::<64>().0, vec![0; after.len() + 1]);
    dispatch!(Isa::current(), simd => {
        for (index, (before, after)) in before.iter().zip(after).enumerate() {
            marks[index] = mark(simd, before, after, level);
        }
        marks[after.len()] = mark(simd, &values[64 * after.len()..], rest, level);
        let mut count = 2;
        for bits in &marks {
            count += bits.count_ones() as usize;
        }
        let mut changes = vec![Change { position: start + values.len(), level: 0 }; count];
        changes[0] = Change { position: start, level: level(values[0]) };
        let mut free = &mut changes[1..];
        for (index, &bits) in marks.iter().enumerate() {
            let (own, later) = free.split_at_mut(bits.count_ones() as usize);
            pick(bits, start + 64 * index + 1, &values[64 * index + 1..], level, own);
            free = later;
        }
        changes
    })
}

/// A bit for each of up to 64 values whose level is not that of the one before.
#[inline(always)]
fn mark<S: Simd, T: Copy>(simd: S, before: &[T], after: &[T], level: impl Fn(T) -> i64) -> u64 {
    let mut differs = [0; 64];
    for i in 0..after.len().min(before.len()).min(64) {
        differs[i] = u8::from(level(before[i]) != level(after[i]));
    }
    u8x64::from_slice(simd, &differs).simd_eq(1).to_bitmask()
}

/// Fills in a change for each bit.
#[inline(always)]
fn pick<T: Copy>(
    mut bits: u64,
    start: usize,
    values: &[T],
    level: impl Fn(T) -> i64,
    changes: &mut [Change],
) {
    // Posteriors mostly change at every base, and are then copied in vectors.
    if let (Some(changes), Some(values)) = (changes.first_chunk_mut::<64>(), values.first_chunk::<64>()) {
        for i in 0..64 {
            changes[i] = Change { position: start + i, level: level(values[i]) };
        }
        return;
    }
    for change in changes {
        let i = bits.trailing_zeros() as usize;
        *change = Change { position: start + i, level: level(values[i]) };
        bits &= bits - 1;
    }
}
