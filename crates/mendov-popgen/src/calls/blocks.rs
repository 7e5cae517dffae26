//! The reference blocks of VCF 4.5. A call at `<*>` with a length stands for that sample's calls at
//! all the later sites that it covers, where the file has only `.`.

use super::{Call, Calls, Site};

/// Each sample's latest block on the present chromosome.
#[derive(Default)]
pub(super) struct Blocks {
    chrom: Vec<u8>,
    /// The positions that it covers, and its call.
    latest: Vec<(std::ops::Range<u64>, Call)>,
    /// No block reaches this position.
    end: u64,
    filled: Calls,
}

/// Whether a site may start blocks.
pub(super) fn has_unspecified_allele(site: &Site<'_>) -> bool {
    site.alternates.split(|&byte| byte == b',').any(|allele| matches!(allele, b"<*>" | b"<NON_REF>"))
}

impl Blocks {
    /// Starts the blocks of a site, given each sample's length or 0, and returns the site with the
    /// calls that earlier blocks imply.
    pub fn fill<'a>(&'a mut self, site: Site<'a>, lengths: &[u64], samples: usize) -> Site<'a> {
        if self.chrom != site.chrom {
            *self = Self { chrom: site.chrom.into(), ..Self::default() };
        }
        for (sample, &length) in lengths.iter().enumerate().filter(|(_, length)| **length > 0) {
            self.latest.resize(samples, (0..0, Call::Missing));
            let call = site.calls.get(sample);
            let is_reference = matches!(call, Call::Diploid(0, 0) | Call::Haploid(0) | Call::Half(0));
            let covered = site.position..site.position + length;
            self.end = self.end.max(covered.end);
            self.latest[sample] = (covered, if is_reference { call } else { Call::Missing });
        }
        if site.position >= self.end {
            return site;
        }
        self.filled.reset(samples);
        for (sample, (covered, implied)) in self.latest.iter().enumerate() {
            let call = site.calls.get(sample);
            let is_implied = call == Call::Missing && covered.contains(&site.position);
            self.filled.set(sample, if is_implied { *implied } else { call });
        }
        Site { calls: &self.filled, ..site }
    }
}
