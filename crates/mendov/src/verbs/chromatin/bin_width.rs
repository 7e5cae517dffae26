//! `CELL_bin_width.txt`, which keeps binarised files from being read with another width than they have.
//!
//! ChromHMM's files do not say how wide their bins are, and a wrong width would move every segment. So
//! for any width but the usual one, `binarize` adds a table of each chromosome, its bins and their width.
//! A row counts only while the chromosome's file has that many bins, since that may be written again.

use std::path::Path;

use mendov_chromatin::{MarkFile, Outline};
use mendov_io::table::Reader;
use mendov_io::{Dialect, Error, Input, Result, parse_count};

pub(super) const HEADER: &str = "chrom\tbins\twidth\n";

pub(super) fn file_name(cell: &str) -> String {
    format!("{cell}_bin_width.txt")
}

pub(super) fn row(chrom: &str, bins: usize, width: usize) -> String {
    format!("{}\t{bins}\t{width}\n", Dialect::Tsv.quote(chrom))
}

/// Fails if a table beside one of the `files`, which the `outline` was read from, gives it another width.
pub(super) fn check(files: &[MarkFile], outline: &Outline, width: usize) -> Result<()> {
    for extents in outline.cells() {
        let cell = &extents[0].cell;
        let paths = files.iter().filter(|file| file.cell == *cell).filter_map(|file| file.origin.path());
        let mut folders: Vec<&Path> = paths.filter_map(Path::parent).collect();
        folders.dedup();
        for path in folders.iter().map(|folder| folder.join(file_name(cell))).filter(|path| path.is_file()) {
            let mut table = Reader::open(Input::open(&path)?)?;
            while let Some(row) = table.next_row()? {
                let [bins, stated] = [1, 2].map(|column| parse_count(row.cell(column)));
                let Some(stated) = stated.filter(|&stated| stated != width as u64) else { continue };
                if extents.iter().any(|own| own.chrom == row.cell(0) && Some(own.bins as u64) == bins) {
                    let problem =
                        format!("the files have bins of {stated} bases, not {width}; give `bin` {stated}");
                    return Err(Error::new(problem).in_file(path.display()));
                }
            }
        }
    }
    Ok(())
}
