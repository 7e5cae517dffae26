//! From reads, peaks or tracks to ChromHMM's binarised files.

use std::fmt;

use mendov_chromatin::binarize::{Binarizer, Pairing};
use mendov_chromatin::{Assembly, Design, Values};
use mendov_io::{Folder, Meter, Result, Row};

use super::Selection;
use crate::options::{self, Options as _};
use crate::verbs::Report;

/// How reads, peaks and tracks become calls.
#[derive(Clone, Debug, PartialEq, options::Options)]
pub struct Options {
    /// Move each read's 5' end so many bases along its strand
    #[option(default = Binarizer::default().shift, range = 0..=1e6, heading = "Binarising")]
    pub shift: usize,
    /// Count each read at its centre, as suits whole fragments
    #[option(conflicts = "shift", alias = "centre", heading = "Binarising")]
    pub center: bool,
    /// Count each proper pair in BAM once, at its centre
    #[option(conflicts = "shift center mixed", heading = "Binarising")]
    pub paired: bool,
    /// As `paired`, for BAM that also has reads with no mate
    #[option(heading = "Binarising")]
    pub mixed: bool,
    /// BED files hold peaks, and a bin that one touches has the mark
    #[option(heading = "Binarising")]
    pub peaks: bool,
    /// A bin of a track has the mark from this mean up; without it, tracks are tested as counts of reads
    #[option(range = 1e-30..=1e30, heading = "Binarising")]
    pub threshold: Option<f64>,
    /// The level of the Poisson test
    #[option(default = Binarizer::default().poisson_p, range = 1e-100..=1, heading = "Binarising")]
    pub poisson_p: f64,
    /// Ask for one read more, so that the tail that is called lies below `poisson_p`
    #[option(heading = "Binarising")]
    pub strict: bool,
    /// A call also needs this many times the expected reads
    #[option(default = 0.0, range = 0..=1e6, heading = "Binarising")]
    pub min_fold: f64,
    /// A call also needs this many reads
    #[option(default = 0.0, range = 0..=1e9, heading = "Binarising")]
    pub min_reads: f64,
    /// Make one cell type, "genome", with a mark CELL_MARK for each row of the design
    #[option(heading = "Binarising")]
    pub stacked: bool,
}

impl Options {
    pub(super) fn binarizer(&self, bin: usize, values: Values) -> Binarizer {
        let Self { shift, center, peaks, threshold, poisson_p, strict, min_fold, min_reads, .. } = *self;
        let pairing = match (self.paired, self.mixed) {
            (true, _) => Pairing::Fragments,
            (_, true) => Pairing::Mixed,
            _ => Pairing::Reads,
        };
        Binarizer {
            bin,
            shift,
            center,
            pairing,
            peaks,
            threshold,
            poisson_p,
            strict,
            min_fold,
            min_reads,
            values,
        }
    }
}

/// What was written.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The cell types.
    pub cells: usize,
    /// The columns of each file.
    pub marks: usize,
    /// The rows of all files.
    pub bins: usize,
    /// One for each chromosome of each cell type.
    pub files: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = crate::verbs::counted(self.files, "file");
        write!(f, "wrote {} as {files}", super::extent(self.bins, self.marks, self.cells))
    }
}

/// Writes a file for each chromosome of each cell type, compressed if `gzip` is true.
pub fn run(
    design: Design,
    sizes: &Assembly,
    selection: &Selection,
    options: &Options,
    gzip: bool,
    meter: &Meter,
    folder: &Folder,
) -> Result<Report<Summary>> {
    options.check()?;
    selection.check()?;
    let (design, marks) = selection.of_design(design, options.stacked)?;
    let mut summary = Summary { cells: design.0.len(), marks: marks.len(), bins: 0, files: 0 };
    let binarizer = options.binarizer(selection.bin, selection.values());
    let warnings = binarizer.run(&design, &marks, sizes, meter, &mut |binned| {
        let mut file = folder.file(None, &(binned.file_name() + if gzip { ".gz" } else { "" }))?;
        binned.write(&mut |bytes| file.write(bytes))?;
        (summary.bins, summary.files) = (summary.bins + binned.bins, summary.files + 1);
        file.commit()
    })?;
    Ok(Report { summary, warnings })
}
