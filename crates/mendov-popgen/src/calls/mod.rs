//! Genotype calls streamed from VCF, BCF, PLINK files and tables.
//!
//! ```
//! use mendov_popgen::calls::{Call, Contents, Reader};
//!
//! let text = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1\n\
//!             1\t5\t.\tA\tC\t.\t.\t.\tGT\t0/1\n";
//! let input = mendov_io::Input::from_bytes("a.vcf", text)?;
//! let Contents::Calls(reader) = Reader::from_input(input)? else { unreachable!() };
//! let mut calls = Vec::new();
//! reader.scan(|batch: &mut Vec<_>, site| Ok(batch.push(site.calls.get(0))), |batch| Ok(calls.extend(batch)))?;
//! assert_eq!(calls, [Call::Diploid(0, 1)]);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod bcf;
mod framing;
mod header;
mod loci;
mod plink;
mod site;
mod stream;
mod table;
mod tally;
mod vcf;

use std::path::{Path, PathBuf};

use mendov_io::{Chunks, Input, Meter, Result, as_code};
use plink::Plink;
pub use site::{Call, Calls, Site};
use stream::Stream;
pub use table::Table;
pub use tally::{Groups, Inheritance, Oddity, Tally};

/// A person's sex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sex {
    /// Not recorded.
    #[default]
    Unknown,
    /// One X.
    Male,
    /// Two X.
    Female,
}

impl Sex {
    /// Reads `male`, `m` or PLINK's `1`; `female`, `f` or `2`; or a usual mark for unknown.
    pub fn parse(text: &str) -> Option<Self> {
        let is = |words| mendov_io::is_among(as_code(text), words);
        (is("1 m male xy").then_some(Self::Male))
            .or_else(|| is("2 f female xx").then_some(Self::Female))
            .or_else(|| (is("u") || is_unknown(text)).then_some(Self::Unknown))
    }
}

/// Whether a cell is missing, in words or by PLINK's codes.
fn is_unknown(cell: &str) -> bool {
    mendov_io::is_missing(cell) || matches!(as_code(cell), "0" | "-9")
}

/// What a genotype file says of one person.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The person's id.
    pub id: String,
    /// PLINK's family id; otherwise empty.
    pub family: String,
    /// The sex.
    pub sex: Sex,
    /// Whether neither parent is named.
    pub is_founder: bool,
}

impl Sample {
    /// Whether a pedigree's entry for a parent is more than a mark for unknown.
    pub fn names_parent(text: &str) -> bool {
        !is_unknown(text.trim())
    }

    fn new(id: &str) -> Self {
        Self { id: id.to_owned(), family: String::new(), sex: Sex::Unknown, is_founder: true }
    }
}

/// What a genotype file says before its first site.
#[derive(Clone, Debug, Default)]
pub struct Cohort {
    /// The people, in the order of their calls.
    pub samples: Vec<Sample>,
    /// The chromosomes whose lengths are given.
    pub lengths: Vec<(String, u64)>,
    /// Whether PLINK 1 wrote it, which gives X, Y, XY and MT the numbers after the autosomes.
    pub has_plink_codes: bool,
}

/// What a file turned out to hold.
pub enum Contents {
    /// Each person's genotypes.
    Calls(Box<Reader>),
    /// A table without pairs of allele columns, which may hold counts.
    Table(Table),
}

/// An open genotype file.
pub struct Reader {
    name: String,
    cohort: Cohort,
    format: Format,
}

enum Format {
    Stream(Box<Stream>),
    Plink(Plink),
    Table(Table),
}

impl Reader {
    /// The files that [`Reader::open`] reads for a path.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        plink::files(path).map_or_else(|| vec![path.into()], Vec::from)
    }

    /// Opens a file, or standard input for `-`. PLINK files go by the name of any of the three, or
    /// by their common start; other formats are told from their content.
    pub fn open(path: &Path, meter: &Meter) -> Result<Contents> {
        if let Some(files) = plink::files(path) {
            let (plink, cohort) = Plink::open(&files, meter)?;
            return Ok(Self::calls(files[0].display().to_string(), cohort, Format::Plink(plink)));
        }
        let name = path.display().to_string();
        match Chunks::open(path, meter, stream::is_known).map_err(|error| error.in_file(&name))?.into_stream()
        {
            Ok(input) => Self::from_input(input),
            Err(source) => Self::streamed(name, source),
        }
    }

    /// Reads VCF, BCF or a table from an input that is open already.
    pub fn from_input(mut input: Input) -> Result<Contents> {
        let head = input.peek()?;
        if stream::is_known(head.trim_ascii_start()) || memchr::memmem::find(head, b"#CHROM").is_some() {
            return Self::streamed(input.name().to_owned(), input.into());
        }
        let table = Table::read(input)?;
        Ok(if table.loci().is_empty() {
            Contents::Table(table)
        } else {
            Self::calls(table.name.clone(), table.cohort(), Format::Table(table))
        })
    }

    fn streamed(name: String, source: Chunks) -> Result<Contents> {
        let (stream, cohort) = Stream::open(source).map_err(|error| error.in_file(&name))?;
        Ok(Self::calls(name, cohort, Format::Stream(Box::new(stream))))
    }

    fn calls(name: String, cohort: Cohort, format: Format) -> Contents {
        Contents::Calls(Box::new(Self { name, cohort, format }))
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The people.
    pub fn cohort(&self) -> &Cohort {
        &self.cohort
    }

    /// The headings of a table's columns that belong to no locus and do not name the people.
    pub fn unused_columns(&self) -> Vec<&str> {
        if let Format::Table(table) = &self.format { table.unused() } else { Vec::new() }
    }

    /// Runs `visit` on every site, on rayon's threads. Neighbouring sites share a batch, and
    /// `consume` takes the batches in the order of the file. Errors are given their file and line.
    pub fn scan<B: Default + Send>(
        self,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let samples = self.cohort.samples.len();
        match self.format {
            Format::Stream(stream) => stream.scan(samples, visit, consume),
            Format::Plink(plink) => plink.scan(samples, visit, consume),
            Format::Table(table) => table.scan(visit, consume),
        }
        .map_err(|error| error.in_file(&self.name))
    }
}
