//! Regions written as in samtools.

use std::ops::Range;
use std::str::FromStr;

use mendov_io::{Error, Result, excerpt};

/// `id`, `id:start` or `id:start-end`, counted from 1 with both ends included.
///
/// ```
/// let region: mendov_seq::Region = "chr1:1,001-2,000".parse().unwrap();
/// assert_eq!(region.range_in("chr1"), Some(1000..2000));
/// assert_eq!(region.range_in("chr2"), None);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    text: String,
    id_length: usize,
    range: Range<usize>,
}

impl Region {
    /// The 0-based, half-open range that this region asks of the record `id`, if it names it.
    /// An id that itself holds a colon is matched whole.
    pub fn range_in(&self, id: &str) -> Option<Range<usize>> {
        if id == self.text { Some(0..usize::MAX) } else { (id == self.id()).then(|| self.range.clone()) }
    }

    /// All of the record of this id.
    pub fn whole(id: &str) -> Self {
        Self { text: id.to_owned(), id_length: id.len(), range: 0..usize::MAX }
    }

    /// The id of its record.
    pub fn id(&self) -> &str {
        &self.text[..self.id_length]
    }

    /// All of the record that this region lies in.
    pub fn whole_record(&self) -> Self {
        Self { range: 0..usize::MAX, ..self.clone() }
    }

    /// The part of `range` that a record of `length` symbols has; an error if it starts beyond.
    pub fn clip(&self, range: Range<usize>, length: usize) -> Result<Range<usize>> {
        if range.start > 0 && range.start >= length {
            let text = excerpt(self.text.as_bytes());
            return Err(Error::new(format_args!(
                "the region {text} starts past the end of its record, which has length {length}"
            )));
        }
        Ok(range.start..range.end.min(length))
    }

    /// Whether it is only a part of its record.
    pub(crate) fn has_span(&self) -> bool {
        self.range != (0..usize::MAX)
    }

    /// The error for a region whose record never came, given the first id that did.
    pub fn not_found(&self, first_id: &str) -> Error {
        let (wanted, first) = (excerpt(self.id().as_bytes()), excerpt(first_id.as_bytes()));
        Error::new(format_args!(
            "no record is named '{wanted}' (the first is '{first}'); a region is ID or ID:START-END"
        ))
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let numeric = |span: &str| span.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b',' | b'-'));
        let Some((id, span)) = text.rsplit_once(':').filter(|(_, span)| numeric(span)) else {
            return Ok(Self::whole(text));
        };
        let number = |digits: &str, absent| {
            if digits.is_empty() { Some(absent) } else { digits.replace(',', "").parse().ok() }
        };
        let (start, end) = span.split_once('-').unwrap_or((span, ""));
        match (number(start, 1), number(end, usize::MAX)) {
            (Some(start @ 1..), Some(end)) if start <= end && !id.is_empty() => {
                Ok(Self { text: text.to_owned(), id_length: id.len(), range: start - 1..end })
            }
            _ => Err(Error::new(
                "write a region as id:start-end, counted from 1, with start no larger than end",
            )),
        }
    }
}
