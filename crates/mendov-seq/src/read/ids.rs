//! Noticing record ids that come twice.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

use xxhash_rust::xxh3::xxh3_64;

/// Ids past this many are compared with the earlier ones but not remembered, to bound memory.
const MOST_REMEMBERED: usize = 900_000;

#[derive(Default)]
pub(super) struct Ids {
    pub count: u64,
    pub first: String,
    /// The first id that was used again, and how many records reused one.
    pub repeated: Option<(String, usize)>,
    seen: HashSet<u64, BuildHasherDefault<Prehashed>>,
    /// While each id sorts after the one before, as numbered reads do, none can be a repeat. Until
    /// then their hashes wait here, since each look into `seen` misses the cache.
    ascending: Vec<u64>,
    latest: String,
}

impl Ids {
    pub fn note(&mut self, id: &str) {
        if self.count == 0 {
            self.first = id.to_owned();
        }
        self.count += 1;
        let hash = xxh3_64(id.as_bytes());
        if self.seen.is_empty() {
            if (id.len(), id) > (self.latest.len(), &self.latest) {
                id.clone_into(&mut self.latest);
                self.ascending.extend((self.ascending.len() < MOST_REMEMBERED).then_some(hash));
                return;
            }
            self.seen.extend(std::mem::take(&mut self.ascending));
        }
        let is_new = if self.seen.len() < MOST_REMEMBERED {
            self.seen.insert(hash)
        } else {
            !self.seen.contains(&hash)
        };
        if !is_new {
            self.repeated.get_or_insert_with(|| (id.to_owned(), 0)).1 += 1;
        }
    }
}

#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64(bytes);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}
