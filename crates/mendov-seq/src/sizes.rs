//! The lengths of a genome's records.

use mendov_io::table::{Missing, Reader, Role, Row};
use mendov_io::{Error, Format, Input, Result, excerpt, parse_count};

/// Each record's id and length, in the order of the file.
///
/// ```
/// let input = mendov_io::Input::from_bytes("a.fa.fai", "chr1\t1000\t6\t60\t61\n")?;
/// assert_eq!(mendov_seq::Sizes::read(input)?.0, [("chr1".to_owned(), 1000)]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sizes(pub Vec<(String, usize)>);

impl Sizes {
    /// Reads UCSC's `chrom.sizes` or the index of `samtools faidx`: an id and a length start each line.
    pub fn read(mut input: Input) -> Result<Self> {
        const NEEDED: &str = "a record id and its length on each line, as `samtools faidx` writes them";
        // The length and the offset in an index can pass for a start and an end.
        input.check_format(&[Format::Bed], NEEDED)?;
        let mut table = Reader::open(input)?;
        table.find_header(|row| Role::data_if(looks_like_size(row)))?;
        let (mut sizes, mut ids) = (Vec::new(), std::collections::HashSet::new());
        while let Some(row) = table.next_row()? {
            let Some(length) = parse_count(row.cell(1)) else {
                let found = excerpt(row.cells().collect::<Vec<_>>().join(" ").as_bytes());
                return Err(row.error(format_args!("found '{found}'; this needs {NEEDED}")));
            };
            if !ids.insert(row.cell(0).to_owned()) {
                let id = excerpt(row.cell(0).as_bytes());
                return Err(row.error(format_args!("'{id}' comes again; this needs {NEEDED}")));
            }
            sizes.push((row.cell(0).to_owned(), length as usize));
        }
        if sizes.is_empty() {
            return Err(Error::new(format_args!("there are no lengths; this needs {NEEDED}")));
        }
        Ok(Self(sizes))
    }

    /// The ids.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(id, _)| id.as_str())
    }
}

/// Tells a first row, even a damaged one, from a title or a header, which would be skipped.
fn looks_like_size(row: &Row) -> bool {
    let length = row.cell(1);
    let is_number = length.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '#'));
    is_number || (!length.is_empty() && Missing::Usual.matches(length))
}
