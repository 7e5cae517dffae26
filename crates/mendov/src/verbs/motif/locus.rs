//! Where a sequence lies on the genome.

use mendov_io::{Error, Result, Text};
use mendov_seq::Strand;

/// What the positions of a sequence's sites are counted on.
#[derive(Clone, Debug)]
pub(super) struct Locus {
    pub name: Text,
    /// The number of letters to the left of the record.
    pub offset: usize,
    pub length: usize,
    /// The strand that the record reads.
    pub strand: Strand,
}

impl Locus {
    /// From an id such as `chr1:1001-1018`, or None. samtools counts from 1 and bedtools from 0, and the record's
    /// length tells which it is. They mark the other strand with `/rc` and with `(-)`.
    pub fn parse(id: &str, length: usize) -> Result<Option<Self>> {
        let Some((name, first, last, strand)) = parts(id) else { return Ok(None) };
        match last.checked_sub(length) {
            Some(offset) if first == offset || first.checked_sub(1) == Some(offset) => {
                Ok(Some(Self { name: name.into(), offset, length, strand }))
            }
            _ => Err(Error::new(format_args!(
                "its {length} letters do not fill the range in its id, so their place on the genome is unknown"
            ))
            .in_record(id)),
        }
    }

    /// The start and strand of a window of the record.
    #[inline]
    pub fn place(&self, start: usize, width: usize, strand: Strand) -> (usize, Strand) {
        match self.strand {
            Strand::Forward => (self.offset + start, strand),
            Strand::Reverse => (self.offset + self.length - start - width, strand.opposite()),
        }
    }
}

fn parts(id: &str) -> Option<(&str, usize, usize, Strand)> {
    // bedtools puts a feature's name before two colons.
    let (name, range) = id.rsplit("::").next()?.rsplit_once(':')?;
    let (range, mark) = range.split_at(range.find(['(', '/']).unwrap_or(range.len()));
    let strand = match mark {
        "" | "(+)" | "(.)" | "()" => Strand::Forward,
        "(-)" | "/rc" => Strand::Reverse,
        _ => return None,
    };
    let (first, last) = range.split_once('-')?;
    let position = |text: &str| text.replace(',', "").parse().ok();
    Some((name, position(first)?, position(last)?, strand))
}
