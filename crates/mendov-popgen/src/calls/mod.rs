//! Genotype calls streamed from VCF, BCF and PLINK files, or read from Genepop, STRUCTURE,
//! GenAlEx and plain tables.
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
mod blocks;
mod chromosomes;
mod count_table;
mod foreign;
mod framing;
mod genalex;
mod genepop;
mod groups;
mod header;
mod inherited;
mod joined;
mod loci;
mod matrix;
mod ped;
mod plink;
pub mod samples;
mod sex_linkage;
mod site;
mod stored;
mod stream;
mod structure;
mod tabix;
mod table;
mod vcf;

use std::path::{Path, PathBuf};

pub use chromosomes::{Chromosomes, Par};
pub use count_table::{CountTable, LocusCounts};
pub use groups::{CallCounts, Groups, Inheritance, PloidyError};
pub use inherited::Reassigned;
pub use joined::Numbering;
use matrix::Matrix;
use mendov_io::table::{self as tables, Columns, Missing, as_code, is_among};
use mendov_io::{Chunks, Input, Meter, Origin, Result};
use plink::Plink;
pub use site::{Call, Calls, Site};
use stream::Stream;
pub use table::Table;

/// A person's sex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sex {
    /// Not recorded.
    #[default]
    Unknown,
    /// XY, or ZZ.
    Male,
    /// XX, or ZW.
    Female,
}

impl Sex {
    /// Reads `male`, `m` or PLINK's `1`; `female`, `f` or `2`; or a usual mark for unknown.
    fn parse(text: &str) -> Option<Self> {
        let is = |words| is_among(as_code(text), words);
        (is("1 m male xy zz").then_some(Self::Male))
            .or_else(|| is("2 f female xx zw").then_some(Self::Female))
            .or_else(|| (is("u") || is_unknown(text)).then_some(Self::Unknown))
    }
}

/// Whether a cell is missing, in words or by PLINK's codes.
fn is_unknown(cell: &str) -> bool {
    Missing::Usual.matches(cell) || is_among(as_code(cell), "0 -9 . - -- ? na n/a none null missing unknown")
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
    /// Whether PLINK's phenotype marks a case or a control, if either.
    pub is_case: Option<bool>,
    /// The population, in formats that have one; otherwise empty.
    pub population: String,
}

impl Sample {
    /// Whether a pedigree's entry for a parent is more than a mark for unknown.
    fn names_parent(text: &str) -> bool {
        !is_unknown(text.trim())
    }

    fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            family: String::new(),
            sex: Sex::Unknown,
            is_founder: true,
            is_case: None,
            population: String::new(),
        }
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
    /// The columns of a table that belong to no locus and say nothing else that is used.
    pub unused_columns: Vec<String>,
    /// Whether the file is a plain table, to which [`Columns`] apply.
    pub is_table: bool,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

/// What a file turned out to hold.
pub enum Contents {
    /// Each person's genotypes.
    Calls(Box<Reader>),
    /// A table without pairs of allele columns, which may hold counts.
    Table(Table),
}

/// An open genotype file, or several that were [joined](Reader::join).
pub struct Reader {
    cohort: Cohort,
    /// One or more.
    files: Vec<OpenFile>,
}

/// One file of a [`Reader`].
pub(crate) struct OpenFile {
    name: String,
    format: Format,
    samples: usize,
    /// Where it has each sample of the cohort, unless it has them in order.
    order: Option<Vec<u32>>,
}

enum Format {
    Stream(Box<Stream>),
    Plink(Plink),
    Matrix(Matrix),
}

impl Reader {
    /// The files that [`Reader::open`] reads for a path.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        match (plink::files(path), ped::files(path)) {
            (Some(files), _) => files.into(),
            (None, Some(files)) => files.into(),
            (None, None) => vec![foreign::pgen_of(path).unwrap_or_else(|| path.into())],
        }
    }

    /// Opens a file, or standard input for `-`. PLINK files go by the name of any of the set, or
    /// by their common start; other formats are told from their content.
    /// `columns` apply if it is a table.
    pub fn open(file: &Origin, columns: &Columns, meter: &Meter) -> Result<Contents> {
        let Some(path) = file.path() else { return Self::read(file.open_metered(meter)?, columns) };
        if let Some(files) = plink::files(path) {
            let (plink, cohort) = Plink::open(&files, meter)?;
            return Ok(Self::calls(files[0].display().to_string(), cohort, Format::Plink(plink)));
        }
        if let Some(files) = ped::files(path) {
            return Ok(Self::held(files[0].display().to_string(), ped::read(&files, meter)?));
        }
        let name = path.display().to_string();
        foreign::refuse_by_name(path).map_err(|error| error.in_file(&name))?;
        match Chunks::open(path, meter, stream::is_known).map_err(|error| error.in_file(&name))?.into_stream()
        {
            Ok(input) => Self::read(input, columns),
            Err(source) => Self::streamed(name, source, Some(path)),
        }
    }

    /// Reads any format of one file from an input that is open already.
    pub fn from_input(input: Input) -> Result<Contents> {
        Self::read(input, &Columns::default())
    }

    fn read(mut input: Input, columns: &Columns) -> Result<Contents> {
        let head = input.peek()?;
        if stream::is_known(head.trim_ascii_start()) || memchr::memmem::find(head, b"#CHROM").is_some() {
            return Self::streamed(input.name().to_owned(), input.into(), None);
        }
        let (name, mut bytes) = (input.name().to_owned(), Vec::new());
        foreign::refuse_by_signature(input.peek()?).map_err(|error| error.in_file(&name))?;
        // Rows of STRUCTURE may look like BED.
        input.check_format(&[mendov_io::Format::Bed], "genotypes or their counts")?;
        if input.read_up_to(matrix::MOST_BYTES + 1, &mut bytes)? as u64 > matrix::MOST_BYTES {
            return Err(input.error("this is no VCF or BCF, and other formats are read only up to 1 GiB"));
        }
        let (text, in_file) =
            (String::from_utf8_lossy(&bytes), |error: mendov_io::Error| error.in_file(&name));
        let lines = matrix::lines(&text);
        for read in [genepop::read, structure::read] {
            if let Some(found) = read(&lines).map_err(in_file)? {
                return Ok(Self::held(name, found));
            }
        }
        let refusal = foreign::refuse_by_shape(&lines).map_err(in_file);
        input.replace(bytes);
        let mut reader = tables::Reader::open(input)?;
        if let Some(found) = genalex::read(&mut reader).map_err(in_file)? {
            return Ok(Self::held(name, found));
        }
        refusal?;
        let table = Table::read(reader)?;
        if table.loci(&columns.data).is_empty() {
            return Ok(Contents::Table(table));
        }
        let found = table.genotypes(columns).map_err(in_file)?;
        Ok(Self::held(name, found))
    }

    fn held(name: String, (matrix, cohort): (Matrix, Cohort)) -> Contents {
        Self::calls(name, cohort, Format::Matrix(matrix))
    }

    fn streamed(name: String, source: Chunks, path: Option<&Path>) -> Result<Contents> {
        let (stream, cohort) = Stream::open(source, path).map_err(|error| error.in_file(&name))?;
        Ok(Self::calls(name, cohort, Format::Stream(Box::new(stream))))
    }

    fn calls(name: String, cohort: Cohort, format: Format) -> Contents {
        let file = OpenFile { name, format, samples: cohort.samples.len(), order: None };
        Contents::Calls(Box::new(Self { cohort, files: vec![file] }))
    }

    /// The first file's name as errors show it.
    pub fn name(&self) -> &str {
        &self.files[0].name
    }

    /// The people.
    pub fn cohort(&self) -> &Cohort {
        &self.cohort
    }

    /// Makes each site carry its [row](Site::row), and returns a header for the rows: the first file's as
    /// it was read, with what the others add. None unless all are VCF, with the samples in one order.
    pub fn keep_rows(&mut self) -> Option<Vec<u8>> {
        let mut headers = Vec::new();
        for file in &mut self.files {
            let (Format::Stream(stream), None) = (&mut file.format, &file.order) else { return None };
            stream.keeps_rows = stream.vcf_header.is_some();
            headers.push(stream.vcf_header.as_deref()?);
        }
        Some(header::merged(&headers))
    }

    /// Makes each site carry the [value](Site::info) of an INFO field. False unless all files are VCF or BCF.
    pub fn keep_info(&mut self, field: &str) -> bool {
        for file in &mut self.files {
            let Format::Stream(stream) = &mut file.format else { return false };
            stream.info_field = Some(field.into());
        }
        true
    }

    /// The files, to be scanned one by one.
    pub(crate) fn into_files(self) -> Vec<OpenFile> {
        self.files
    }

    /// Runs `visit` on every site, on rayon's threads. Neighbouring sites share a batch, and
    /// `consume` takes the batches in the order of the files. Errors are given their file and line.
    pub fn scan<B: Default + Send>(
        self,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        self.files.into_iter().try_for_each(|file| file.scan(&visit, &mut consume))
    }
}

impl OpenFile {
    fn scan<B: Default + Send>(
        self,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let visit = |(batch, calls): &mut (B, Calls), site: &Site<'_>| {
            let Some(order) = &self.order else { return visit(batch, site) };
            calls.gather(site.calls, order);
            visit(batch, &Site { calls, ..*site })
        };
        let consume = |(batch, _)| consume(batch);
        match self.format {
            Format::Stream(stream) => stream.scan(self.samples, visit, consume),
            Format::Plink(plink) => plink.scan(self.samples, visit, consume),
            Format::Matrix(matrix) => matrix.scan(visit, consume),
        }
        .map_err(|error| error.in_file(&self.name))
    }
}
