//! Output files whose extension picks their format.

use std::path::Path;

use mendov_io::{Error, Output, Result, format_extension};
use mendov_plot::Picture;

/// Extensions that promise a format. Any other, such as `.txt` or `.out`, gets the usual one.
const MEANINGFUL: &str = "bed bedgraph bg bw bigwig bb bigbed wig tsv csv xls xlsx json gff gff3 gtf \
                          toml mtx vcf bcf parquet hmm sto stk a2m phy clustal meme \
                          fa fasta fna faa fq fastq 2bit svg png pdf html jpg jpeg tif tiff eps bgz zst zstd xz bz2 zip";

/// The extensions of any table.
pub(super) const TABLE: [&str; 2] = ["tsv", "csv"];

/// The format that a path's extension asks for. `formats` lists extensions; its first is the usual.
pub(super) fn format_of<F: Copy>(path: &Path, formats: &[(&str, F)]) -> Result<F> {
    let extension = format_extension(path);
    match formats.iter().find(|format| format.0 == extension) {
        None if MEANINGFUL.split(' ').any(|known| known == extension) => {
            let choices: Vec<String> = formats.iter().map(|format| format!(".{}", format.0)).collect();
            Err(Error::usage(format_args!(
                "this output cannot be written as .{extension}; use {}",
                choices.join(", ")
            ))
            .in_file(path.display()))
        }
        found => Ok(found.unwrap_or(&formats[0]).1),
    }
}

/// Refuses a name that promises a format other than these.
pub(super) fn check_format(path: &Path, extensions: &[&str]) -> Result<()> {
    format_of(path, &extensions.iter().map(|&extension| (extension, ())).collect::<Vec<_>>())
}

/// Starts an output that has one format, known by these extensions.
pub(super) fn create(path: &Path, extensions: &[&str]) -> Result<Output> {
    check_format(path, extensions).and_then(|()| Output::create(path))
}

/// Starts a table: tab-separated, or CSV if its name says so.
pub(super) fn create_table(path: &Path) -> Result<Output> {
    check_format(path, &TABLE).and_then(|()| Output::table(path))
}

/// Starts a bedGraph or bigWig track.
pub(super) fn create_track(path: &Path, places: u32) -> Result<mendov_seq::track::Writer> {
    check_format(path, &["bedgraph", "bg", "bed", "bw", "bigwig"])?;
    mendov_seq::track::Writer::create(path, places)
}

/// A picture's file, opened before the work so that a bad name fails at once.
pub(super) struct PlotFile {
    output: Output,
    png: bool,
}

impl PlotFile {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { png: format_of(path, &[("svg", false), ("png", true)])?, output: Output::create(path)? })
    }

    pub fn finish(mut self, picture: &Picture) -> Result<Output> {
        let bytes = if self.png {
            picture.png().map_err(|why| Error::new(why).in_file(self.output.name()))?
        } else {
            picture.svg().into_bytes()
        };
        self.output.write(&bytes)?;
        Ok(self.output)
    }
}
