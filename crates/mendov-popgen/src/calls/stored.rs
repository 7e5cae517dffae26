//! Copies of sites, which outlive the reader's buffers.

use std::ops::Range;

use mendov_io::Result;

use super::framing::CHUNK;
use super::plink::BedRows;
use super::{Call, Calls, Site};

/// Sites of one chromosome, one after another in shared buffers.
#[derive(Default)]
pub(super) struct StoredSites {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
    others: Vec<(u32, Call)>,
}

struct Entry {
    position: u64,
    number: u64,
    alleles: usize,
    /// Where the id, REF, ALT, row, INFO value and packed calls start in the bytes, and the length of each.
    start: usize,
    lengths: [u32; 6],
    others: Range<usize>,
    /// Where the calls are, if they were not copied.
    bed_row: Option<usize>,
}

impl StoredSites {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn push(&mut self, site: &Site<'_>) {
        let Site { position, number, alleles, calls, .. } = *site;
        let packed = if calls.bed_row.is_some() { &[] } else { &calls.packed[..] };
        let parts = [site.id, site.reference, site.alternates, site.row, site.info, packed];
        let (start, lengths) = (self.bytes.len(), parts.map(|part| part.len() as u32));
        let others = self.others.len()..self.others.len() + calls.others.len();
        self.entries.push(Entry {
            position,
            number,
            alleles,
            start,
            lengths,
            others,
            bed_row: calls.bed_row,
        });
        if self.entries.len() == 16 && !packed.is_empty() {
            // More than a few sites are likely to be a whole batch, and growing would copy them again.
            self.bytes.reserve(3 * CHUNK);
        }
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.others.extend_from_slice(&calls.others);
    }

    /// The site at a place, with its calls put into `calls`.
    pub fn get<'a>(
        &'a self,
        place: usize,
        chrom: &'a [u8],
        calls: &'a mut Calls,
        bed: Option<&mut BedRows>,
    ) -> Result<Site<'a>> {
        let Entry { position, number, alleles, start, lengths, ref others, bed_row } = self.entries[place];
        let mut bytes = &self.bytes[start..];
        let [id, reference, alternates, row, info, packed] =
            lengths.map(|length| bytes.split_off(..length as usize).expect("they were stored"));
        match bed.zip(bed_row) {
            Some((bed, row)) => bed.read(row, calls)?,
            None => packed.clone_into(&mut calls.packed),
        }
        self.others[others.clone()].clone_into(&mut calls.others);
        Ok(Site { chrom, position, id, reference, alternates, alleles, calls, row, info, number })
    }
}
