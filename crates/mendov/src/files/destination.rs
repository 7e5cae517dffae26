//! Where a result goes, and the format that a file's extension picks.

use std::path::{Path, PathBuf};

use mendov_io::{Dialect, Error, Output, Result, Row, Sink, format_extension};
use mendov_seq::track::Track;

use crate::options::{Argument, Kind, Paths, Value};
use crate::verbs::SequenceSink;

/// Extensions that promise a format. Any other, such as `.txt` or `.out`, gets the usual one.
const MEANINGFUL: &str = "bed bedgraph bg bw bigwig bb bigbed wig tsv csv xls xlsx json gff gff3 gtf \
                          toml mtx vcf bcf parquet hmm sto stk a2m phy clustal meme \
                          fa fasta fna faa fq fastq 2bit svg png pdf html jpg jpeg tif tiff eps bgz zst zstd xz bz2 zip";

/// Where a result goes. Each method opens it as one kind of sink; jobs do so before the work, so that
/// a bad name fails at once.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Destination {
    /// It is not wanted.
    #[default]
    Nowhere,
    /// To a file, or to standard output for `-`.
    File(PathBuf),
    /// Into the [`Outcome`](super::Outcome).
    Memory,
}

impl<P: AsRef<Path>> From<P> for Destination {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().into())
    }
}

impl Argument for Destination {
    fn kind() -> Kind {
        Kind::Output
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Switch(is_wanted) => Ok(if is_wanted { Self::Memory } else { Self::Nowhere }),
            _ => PathBuf::parse(value).map(Self::File).map_err(|_| "give true, false or a path".into()),
        }
    }

    fn is_set(&self) -> bool {
        *self != Self::Nowhere
    }

    fn add_paths(&self, paths: &mut Paths) {
        paths.outputs.extend(self.path().map(Into::into));
    }
}

impl Destination {
    /// The path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The file, if it is one, and the format that its extension asks for. The first format is the usual.
    pub(super) fn open<F: Copy>(&self, formats: &[(&str, F)]) -> Result<Option<(Output, F)>> {
        let file = self.path().zip(self.format(formats)?);
        file.map(|(path, format)| Ok((Output::create(path)?, format))).transpose()
    }

    /// That format alone.
    pub(super) fn format<F: Copy>(&self, formats: &[(&str, F)]) -> Result<Option<F>> {
        let Self::File(path) = self else { return Ok(None) };
        let extension = format_extension(path);
        let found = formats.iter().find(|format| format.0 == extension);
        if found.is_none() && MEANINGFUL.split(' ').any(|known| known == extension) {
            let choices =
                formats.iter().map(|format| format!(".{}", format.0)).collect::<Vec<_>>().join(", ");
            let problem = format!("this output cannot be written as .{extension}; use {choices}");
            return Err(Error::usage(problem).in_file(path.display()));
        }
        Ok(Some(found.unwrap_or(&formats[0]).1))
    }

    /// The file, if it is one, for a result with one format that is known by these extensions.
    pub(super) fn file(&self, extensions: &[&str]) -> Result<Option<Output>> {
        let formats: Vec<_> = extensions.iter().map(|&extension| (extension, ())).collect();
        Ok(self.open(&formats)?.map(|(output, ())| output))
    }

    /// Writes such a file by itself.
    pub(super) fn save(
        &self,
        extensions: &[&str],
        write: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<()> {
        self.file(extensions)?.map_or(Ok(()), |mut file| write(&mut file).and_then(|()| file.commit()))
    }

    /// The same for a result that is a text in memory too. None if it is not wanted.
    pub(super) fn text(&self, extensions: &[&str]) -> Result<Option<Output>> {
        if *self == Self::Memory { Ok(Some(Output::in_memory())) } else { self.file(extensions) }
    }

    /// A sink that `create` makes of the file and its format. In memory, rows are columns.
    pub(super) fn sink<R: Row, F: Copy>(
        &self,
        formats: &[(&str, F)],
        create: impl FnOnce(Output, F) -> Result<Sink<R>>,
    ) -> Result<Sink<R>> {
        match self.open(formats)? {
            Some((output, format)) => create(output, format),
            None if *self == Self::Memory => Ok(Sink::columns()),
            None => Ok(Sink::default()),
        }
    }

    /// Rows in one of these dialects.
    pub(super) fn rows<R: Row>(&self, formats: &[(&str, Dialect)]) -> Result<Sink<R>> {
        self.sink(formats, |output, dialect| Ok(Sink::table(output, dialect)))
    }

    /// A table: tab-separated, or CSV if its name says so.
    pub(super) fn table<R: Row>(&self) -> Result<Sink<R>> {
        self.rows(&[("tsv", Dialect::Tsv), ("csv", Dialect::Csv)])
    }

    /// BED, or a table with the same columns.
    pub(super) fn bed<R: Row>(&self) -> Result<Sink<R>> {
        self.rows(&[("bed", Dialect::Bed), ("tsv", Dialect::Tsv), ("csv", Dialect::Csv)])
    }

    /// bedGraph or bigWig.
    pub(super) fn track(&self) -> Result<Track> {
        match self.open(&[
            ("bedgraph", false),
            ("bg", false),
            ("bed", false),
            ("bw", true),
            ("bigwig", true),
        ])? {
            Some((output, true)) => Track::bigwig(output),
            Some((output, false)) => Ok(Sink::table(output, Dialect::Bed).into()),
            None if *self == Self::Memory => Ok(Track::kept()),
            None => Ok(Track::default()),
        }
    }

    /// Drawn sequences.
    pub(super) fn sequences(&self) -> Result<SequenceSink> {
        let formats = [("txt", false), ("fa", true), ("fasta", true), ("fna", true), ("faa", true)];
        Ok(self
            .open(&formats)?
            .map(|(output, is_fasta)| SequenceSink::file(output, is_fasta))
            .unwrap_or_default())
    }
}
