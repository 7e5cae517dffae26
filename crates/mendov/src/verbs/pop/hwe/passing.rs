//! The sites that pass, and the check that a list of them selects no others.

use std::collections::HashMap;
use std::ops::Range;

use mendov_io::{Error, Result, Row, Text};
use mendov_popgen::calls::Site;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::verbs::counted;
use crate::verbs::pop::listed;

/// A site that fails in no group.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct PassingSite {
    /// Its id, or else `chrom:pos:ref:alt`.
    pub id: Text,
    /// Its chromosome.
    #[row(skip)]
    pub chrom: Text,
    /// The bases of REF, counted from 0.
    #[row(skip)]
    pub range: Range<u64>,
    /// Its [row](Site::row) in the input.
    #[row(skip)]
    pub row: Vec<u8>,
}

fn range(site: &Site<'_>) -> Range<u64> {
    let start = site.position.saturating_sub(1);
    start..start + site.reference.len() as u64
}

impl PassingSite {
    pub(super) fn of(site: &Site<'_>) -> Self {
        let chrom = Text::from_utf8_lossy(site.chrom);
        Self { id: site.name().into(), chrom, range: range(site), row: site.row.into() }
    }
}

/// What another program would select the passing sites by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Key {
    /// Their ids.
    #[default]
    Id,
    /// Their bases, which select every site that overlaps them.
    Place,
    /// Nothing, since it gets their whole rows.
    Row,
}

/// Hashes of the keys of some sites.
#[derive(Default)]
pub(super) struct Keys {
    passing: Vec<u64>,
    /// Each with its site's name.
    failing: HashMap<u64, String>,
    /// Passing sites without an id.
    unnamed: usize,
}

impl Keys {
    pub fn add(&mut self, key: Key, site: &Site<'_>, fails: bool) {
        let add = |hash| {
            if fails {
                self.failing.entry(hash).or_insert_with(|| site.name());
            } else {
                self.passing.push(hash);
            }
        };
        let has_place = site.chrom != b".";
        match key {
            Key::Id => site.name().split(';').map(|id| xxh3_64(id.as_bytes())).for_each(add),
            Key::Place if has_place => {
                range(site).map(|base| xxh3_64_with_seed(site.chrom, base)).for_each(add)
            }
            Key::Place | Key::Row => {}
        }
        self.unnamed += usize::from(key == Key::Id && !fails && has_place && site.id == b".");
    }

    pub fn append(&mut self, later: Self) {
        self.passing.extend(later.passing);
        for (hash, name) in later.failing {
            self.failing.entry(hash).or_insert(name);
        }
        self.unnamed += later.unnamed;
    }

    /// Refuses a list that would select failing sites too, and warns of one that would miss passing ones.
    pub fn check(mut self, key: Key) -> Result<Option<String>> {
        const ADVICE: &str = "to keep exactly the passing sites of a VCF, give `passing` FILE.vcf";
        let mut selected: Vec<String> =
            self.passing.iter().filter_map(|hash| self.failing.remove(hash)).collect();
        selected.dedup();
        if !selected.is_empty() {
            let sites = listed(&selected, "failing site");
            let (shared, remedy) = if key == Key::Place {
                ("place", "list the ids in a .txt")
            } else {
                ("id", "make the ids unique")
            };
            return Err(Error::new(format_args!(
                "the list would also select {sites}, since a passing one has the same {shared}; {ADVICE}, or else {remedy}"
            )));
        }
        let sites = counted(self.unnamed, "passing site");
        Ok((self.unnamed > 0).then(|| {
            format!("{sites} without an id went into the list as chrom:pos:ref:alt, which bcftools and PLINK will not find; {ADVICE}")
        }))
    }
}
