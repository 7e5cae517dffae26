//! The reads in each bin of a chromosome.

use std::collections::BTreeMap;

/// A count for each bin, in a byte where it fits.
#[derive(Clone, Debug, Default)]
pub(super) struct Depths {
    /// At most 255, which stands for that or more.
    pub small: Vec<u8>,
    /// What some bins have beyond 255.
    excess: BTreeMap<usize, u32>,
}

/// [`Depths`] at two or three bits a bin, while they wait for a cell type's other marks.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    compressed: Vec<u8>,
    excess: BTreeMap<usize, u32>,
    /// The sum over all bins.
    pub total: u64,
}

impl Depths {
    pub fn new(bins: usize) -> Self {
        Self::of_bytes(vec![0; bins])
    }

    pub fn of_bytes(small: Vec<u8>) -> Self {
        Self { small, excess: BTreeMap::new() }
    }

    #[inline]
    pub fn add(&mut self, bin: usize, count: u32) {
        let sum = count.saturating_add(self.small[bin].into());
        self.small[bin] = sum.min(u8::MAX.into()) as u8;
        if sum > u8::MAX.into() {
            let excess = self.excess.entry(bin).or_default();
            *excess = excess.saturating_add(sum - u32::from(u8::MAX));
        }
    }

    #[inline]
    pub fn get(&self, bin: usize) -> u64 {
        match self.small[bin] {
            u8::MAX => u64::from(u8::MAX) + u64::from(self.excess.get(&bin).copied().unwrap_or(0)),
            small => small.into(),
        }
    }

    pub fn store(self) -> Stored {
        let small: u64 = self
            .small
            .chunks(1 << 16)
            .map(|some| u64::from(some.iter().map(|&count| u32::from(count)).sum::<u32>()))
            .sum();
        let total = small + self.excess.values().map(|&count| u64::from(count)).sum::<u64>();
        if total == 0 {
            return Stored::default();
        }
        let mut compressed = zstd::bulk::compress(&self.small, 1).expect("any bytes can be compressed");
        compressed.shrink_to_fit();
        Stored { compressed, excess: self.excess, total }
    }
}

impl Stored {
    pub fn load(&self, bins: usize) -> Depths {
        if self.total == 0 {
            return Depths::new(bins);
        }
        let small = zstd::bulk::decompress(&self.compressed, bins).expect("these bins were compressed here");
        Depths { small, excess: self.excess.clone() }
    }
}
