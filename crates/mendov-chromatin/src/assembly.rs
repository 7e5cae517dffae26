//! The chromosomes of a genome, by name.

use foldhash::HashMap;
use mendov_io::{Error, Input, Result};
use mendov_seq::Sizes;

/// Chromosomes and their lengths, from a file such as `hg38.chrom.sizes`.
///
/// ```
/// let input = mendov_io::Input::from_bytes("a.sizes", "chr1\t1000\nchr2\t500\n")?;
/// assert_eq!(mendov_chromatin::Assembly::read(input)?.length("chr2"), Some(500));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Assembly {
    /// As messages show it.
    pub file: String,
    sizes: Sizes,
    places: HashMap<Vec<u8>, usize>,
}

impl Assembly {
    /// The most bases in a chromosome.
    pub const LONGEST: u64 = 1 << 36;

    /// Reads the [`Sizes`].
    pub fn read(input: Input) -> Result<Self> {
        let (file, sizes) = (input.name().to_owned(), Sizes::read(input)?);
        if sizes.0.is_empty() {
            return Err(Error::new("the file lists no chromosome").in_file(file));
        } else if let Some((name, _)) = sizes.0.iter().find(|(_, length)| *length as u64 > Self::LONGEST) {
            let problem = format!("the length is above the limit of {} bases", Self::LONGEST);
            return Err(Error::new(problem).in_file(file).in_record(name));
        }
        let places =
            sizes.0.iter().enumerate().map(|(place, (name, _))| (name.clone().into(), place)).collect();
        Ok(Self { file, sizes, places })
    }

    /// Each name and length, in the file's order.
    pub fn chromosomes(&self) -> &[(String, usize)] {
        &self.sizes.0
    }

    /// The length of a chromosome, if it is listed.
    pub fn length(&self, name: &str) -> Option<usize> {
        self.place(name.as_bytes()).map(|place| self.sizes.0[place].1)
    }

    /// The whole bins of `width` bases in the chromosome with this index.
    #[inline]
    pub(crate) fn bins(&self, chromosome: usize, width: usize) -> usize {
        self.sizes.0[chromosome].1 / width
    }

    pub(crate) fn place(&self, name: &[u8]) -> Option<usize> {
        self.places.get(name).copied()
    }
}
