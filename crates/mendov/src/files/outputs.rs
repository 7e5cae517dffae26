//! Output files whose extension picks their format.

use std::path::Path;

use mendov_io::{Error, Output, Result, format_extension};
use mendov_plot::Picture;

/// Extensions that promise a format. Any other, such as `.txt` or `.out`, gets the usual one.
const MEANINGFUL: &str = "bed bedgraph bg bw bigwig bb bigbed wig tsv csv xls xlsx json gff gff3 gtf \
                          toml hmm sto stk a2m phy clustal meme \
                          fa fasta fna faa fq fastq 2bit svg png pdf html jpg jpeg tif tiff eps bgz zst zstd xz bz2 zip";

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

/// Starts an output that has one format, known by these extensions.
pub(super) fn create(path: &Path, extensions: &[&str]) -> Result<Output> {
    format_of(path, &extensions.iter().map(|&extension| (extension, ())).collect::<Vec<_>>())?;
    Output::create(path)
}

/// Starts a bedGraph or bigWig track.
pub(super) fn create_track(path: &Path, places: u32) -> Result<mendov_seq::track::Writer> {
    format_of(path, &["bedgraph", "bg", "bed", "bw", "bigwig"].map(|extension| (extension, ())))?;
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
