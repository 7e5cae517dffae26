//! One site and its calls, the same for every format.

use mendov_io::{Error, Result};

/// One sample's genotype as the file gives it. Allele 0 is the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    /// No allele is known.
    Missing,
    /// One copy.
    Haploid(u16),
    /// Two copies of which one is known, as in `0/.`.
    Half(u16),
    /// Two copies.
    Diploid(u16, u16),
    /// More than two copies.
    Polyploid,
}

impl Call {
    /// From each copy's allele, if known, at a site with this many `alleles`.
    #[inline]
    pub(super) fn of(copies: impl Iterator<Item = Result<Option<usize>>>, alleles: usize) -> Result<Self> {
        let (mut ploidy, mut known, mut found) = (0, 0, [0; 2]);
        for copy in copies {
            ploidy += 1;
            match copy? {
                Some(allele) if allele >= alleles => {
                    return Err(Error::new(format_args!(
                        "a call has allele {allele}, but ALT lists {}; correct the call or ALT",
                        alleles - 1
                    )));
                }
                Some(allele) => (found[known & 1], known) = (allele as u16, known + 1),
                None => {}
            }
        }
        Ok(match (ploidy, known) {
            (_, 0) => Self::Missing,
            (1, _) => Self::Haploid(found[0]),
            (2, 1) => Self::Half(found[0]),
            (2, _) => Self::Diploid(found[0], found[1]),
            _ => Self::Polyploid,
        })
    }
}

/// The low bit of every pair.
pub(super) const LOW: u64 = 0x5555_5555_5555_5555;

/// The calls of every sample at a site.
#[derive(Clone, Debug, Default)]
pub struct Calls {
    /// Two bits a sample as in PLINK: 0 for 1/1, 1 for none of these, 2 for 0/1 and 3 for 0/0.
    /// Whole blocks of 64 bytes, so that vector loops leave no rest.
    pub(super) packed: Vec<u8>,
    /// The calls that two bits cannot hold, in the order of the samples.
    pub(super) others: Vec<(u32, Call)>,
    /// Room for the VCF parser to note where cells start, and to gather their first bytes.
    pub(super) starts: Vec<u16>,
    pub(super) heads: Vec<[u8; 4]>,
    /// Their row in a .bed that can be read again.
    pub(super) bed_row: Option<usize>,
}

impl Calls {
    /// Makes every call missing.
    #[inline]
    pub(super) fn reset(&mut self, samples: usize) {
        self.packed.clear();
        self.packed.resize(samples.div_ceil(256) * 64, LOW as u8);
        self.others.clear();
    }

    /// Sets a call that is still missing, in the order of the samples.
    #[inline(always)]
    pub(super) fn set(&mut self, sample: usize, call: Call) {
        match call {
            Call::Missing => {}
            Call::Diploid(a @ 0..2, b @ 0..2) => {
                self.packed[sample / 4] ^= (0b01_11_10 >> (2 * (a + b)) & 3) << (sample % 4 * 2);
            }
            _ => self.others.push((sample as u32, call)),
        }
    }

    /// Sets the 16 samples from `first`, a multiple of 16. Each has two bits in `alt`, one for each
    /// copy, and the low one of its bits in `missing`.
    #[inline(always)]
    pub(super) fn set_sixteen(&mut self, first: usize, alt: u32, missing: u32) {
        let low = LOW as u32;
        let (either, both) = ((alt | alt >> 1) & low, alt & alt >> 1 & low);
        let codes = !(either | (both | missing) << 1);
        self.packed[first / 4..][..4].copy_from_slice(&codes.to_le_bytes());
    }

    /// Like [`Calls::set_sixteen`] for just the samples in `called`, which are still missing.
    #[inline(always)]
    pub(super) fn set_some(&mut self, first: usize, alt: u32, called: u32) {
        let change = ((alt | alt >> 1) & called) | (!(alt & alt >> 1) & called) << 1;
        let word = self.packed[first / 4..].first_chunk_mut().expect("whole words");
        *word = (u32::from_le_bytes(*word) ^ change).to_le_bytes();
    }

    /// Takes the calls of these `samples` of another site, in this order.
    pub(crate) fn gather(&mut self, from: &Self, samples: &[u32]) {
        self.reset(samples.len());
        let code = |sample: u32| from.packed[sample as usize / 4] >> (sample % 4 * 2) & 3;
        for (byte, four) in self.packed.iter_mut().zip(samples.chunks(4)) {
            *byte = four.iter().rev().fold(LOW as u8, |byte, &sample| byte << 2 | code(sample));
        }
        if !from.others.is_empty() {
            let uncoded = (0..).zip(samples).filter(|&(_, &sample)| code(sample) == 1);
            let calls = uncoded.map(|(place, &sample)| (place, from.get(sample as usize)));
            self.others.extend(calls.filter(|&(_, call)| call != Call::Missing));
        }
    }

    /// Appends PLINK's codes in `bytes` bytes, with all ALT alleles as one: 2 is any heterozygote, and
    /// 1 any call that is not diploid.
    pub(crate) fn append_zygosity(&self, bytes: usize, codes: &mut Vec<u8>) {
        let start = codes.len();
        codes.extend_from_slice(&self.packed[..bytes]);
        for &(sample, call) in &self.others {
            if let Call::Diploid(a, b) = call {
                let change = if a == b { 0b01 } else { 0b11 };
                codes[start + sample as usize / 4] ^= change << (sample % 4 * 2);
            }
        }
    }

    /// The call of one sample. Phase is not kept.
    pub fn get(&self, sample: usize) -> Call {
        match self.packed[sample / 4] >> (sample % 4 * 2) & 3 {
            0 => Call::Diploid(1, 1),
            2 => Call::Diploid(0, 1),
            3 => Call::Diploid(0, 0),
            _ => self
                .others
                .binary_search_by_key(&(sample as u32), |other| other.0)
                .map_or(Call::Missing, |found| self.others[found].1),
        }
    }
}

/// One record of a genotype file. Texts are as the file has them, with `.` for none.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// The chromosome.
    pub chrom: &'a [u8],
    /// Counted from 1; 0 in a table, which has no positions.
    pub position: u64,
    /// The name.
    pub id: &'a [u8],
    /// The first allele.
    pub reference: &'a [u8],
    /// The other alleles, with commas between them.
    pub alternates: &'a [u8],
    /// The number of alleles that calls may name. An ALT of `.` counts as one without a name.
    pub alleles: usize,
    /// The calls.
    pub calls: &'a Calls,
    /// The line of VCF as it was read, after [`Reader::keep_rows`](super::Reader::keep_rows). Else empty.
    pub row: &'a [u8],
    /// The value of the field given to [`Reader::keep_info`](super::Reader::keep_info). Empty if it has none.
    pub info: &'a [u8],
    /// Its line or record, for [`Numbering::locate`](super::Numbering::locate).
    pub number: u64,
}

impl Site<'_> {
    /// The most alleles at one site.
    pub const MOST_ALLELES: usize = 4096;

    /// The id or, for a site without one, `chrom:pos:ref:alt`.
    pub fn name(&self) -> String {
        let text = String::from_utf8_lossy;
        if self.id == b"." {
            format!(
                "{}:{}:{}:{}",
                text(self.chrom),
                self.position,
                text(self.reference),
                text(self.alternates)
            )
        } else {
            text(self.id).into_owned()
        }
    }

    /// The name of each allele.
    pub fn allele_names(&self) -> Vec<String> {
        let names = [self.reference].into_iter().chain(self.alternates.split(|&byte| byte == b','));
        names.take(self.alleles).map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }
}

pub(super) fn check_alleles(count: usize) -> Result<usize> {
    if (1..=Site::MOST_ALLELES).contains(&count) {
        return Ok(count);
    }
    Err(Error::new(format_args!("a site has {count} alleles; it may have 1 to {}", Site::MOST_ALLELES)))
}

/// A whole number of up to 15 digits.
#[inline]
pub(super) fn whole(digits: &[u8]) -> Option<u64> {
    let push = |value: u64, digit: &u8| digit.is_ascii_digit().then(|| 10 * value + u64::from(digit - b'0'));
    (1..16).contains(&digits.len()).then(|| digits.iter().try_fold(0, push))?
}

#[inline]
pub(super) fn position(digits: &[u8]) -> Result<u64> {
    whole(digits).ok_or_else(|| {
        Error::new(format_args!("the position '{}' is no whole number", mendov_io::excerpt(digits)))
    })
}
