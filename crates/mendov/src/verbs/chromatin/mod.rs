//! Chromatin states, in ChromHMM's files.

mod bin_width;
pub mod binarize;
mod data;
pub mod enrich;
pub mod learn;
pub mod neighborhood;
mod report;
pub mod segment;

pub use data::{Data, Selection, Share};
pub(crate) use data::{file_name, files_in, read_design};
use mendov_chromatin::Outline;

use super::counted;

/// As in `2,000 bins of 3 marks in 2 cell types`.
fn extent(bins: usize, marks: usize, cells: usize) -> String {
    format!("{} of {} in {}", counted(bins, "bin"), counted(marks, "mark"), counted(cells, "cell type"))
}

fn extent_of(outline: &Outline) -> String {
    extent(outline.bins(), outline.marks.len(), outline.cells().count())
}
