//! Memory for long sequences, which several threads may fill.
//!
//! Touching a chromosome's memory 4 kB at a time takes longer than reading and parsing it, so this asks
//! for huge pages, which a `Vec` cannot. Address space that is never touched costs no memory.

use memmap2::{MmapMut, MmapOptions};
use mendov_io::{Error, Result};
use mendov_runtime::free_threads;
use rayon::prelude::*;

pub(crate) const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
pub(crate) struct Pages {
    map: MmapMut,
    /// The bytes in use.
    pub len: usize,
    /// The bytes after these are as the system gave them: zero, and not yet in memory.
    touched: usize,
}

impl Pages {
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        // Linux aligns a mapping for huge pages if its size is a multiple of theirs.
        let capacity = if capacity >= HUGE_PAGE { capacity.next_multiple_of(HUGE_PAGE) } else { capacity };
        let map = MmapOptions::new().len(capacity).no_reserve_swap().map_anon();
        let map = map.map_err(|cause| Error::io("cannot hold the sequences in memory", &cause))?;
        // A system without huge pages refuses, and gives small ones.
        #[cfg(target_os = "linux")]
        drop(map.advise(memmap2::Advice::HugePage));
        Ok(Self { map, len: 0, touched: 0 })
    }

    pub fn capacity(&self) -> usize {
        self.map.len()
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.map[..self.len]
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.map[..self.len]
    }

    /// New bytes are zero. They must fit the capacity.
    pub fn resize(&mut self, len: usize) {
        if len > self.len {
            self.map[self.len..len.min(self.touched)].fill(0);
        }
        (self.len, self.touched) = (len, len.max(self.touched));
    }

    /// Moves the bytes to a larger mapping.
    pub fn grow(&mut self, capacity: usize) -> Result<()> {
        let mut larger = Self::with_capacity(capacity)?;
        let (new, old) = (&mut larger.map[..self.len], self.bytes());
        if free_threads() > 1 {
            new.par_chunks_mut(HUGE_PAGE)
                .zip(old.par_chunks(HUGE_PAGE))
                .for_each(|(new, old)| new.copy_from_slice(old));
        } else {
            new.copy_from_slice(old);
        }
        (larger.len, larger.touched) = (self.len, self.len.next_multiple_of(HUGE_PAGE));
        *self = larger;
        Ok(())
    }

    /// At least `bytes` after those in use, as far as the capacity goes.
    pub fn room(&mut self, bytes: usize) -> &mut [u8] {
        let end = (self.len + bytes).next_multiple_of(HUGE_PAGE).max(self.touched).min(self.capacity());
        // Threads that came to a new page together would each clear one, and all but one in vain.
        if free_threads() > 1 && self.touched < end {
            self.map[self.touched..end].par_chunks_mut(HUGE_PAGE).for_each(|page| page[0] = 0);
        }
        self.touched = end;
        &mut self.map[self.len..end]
    }
}
