//! From reads, peaks or tracks to ChromHMM's binarised files.

use std::collections::BTreeMap;
use std::fmt;

use mendov_chromatin::binarize::{Binarizer, Pairing};
use mendov_chromatin::{Assembly, Design, Values};
use mendov_io::{Folder, Meter, Result, Row};

use super::{Selection, bin_width};
use crate::options::{self, Options as _};
use crate::verbs::Report;

/// How reads, peaks and tracks become calls.
#[derive(Clone, Debug, PartialEq, options::Options)]
pub struct Options {
    /// Count each read this many bases from its 5' end, which should be half a fragment's length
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
    /// Take BED files as peaks, not reads: a bin has the mark if a peak touches it
    #[option(heading = "Binarising")]
    pub peaks: bool,
    /// Call the bins of a track whose mean is at least this, such as 2 for -log10 p-values. By default a
    /// track's bins are tested as if they counted reads
    #[option(range = 1e-30..=1e30, heading = "Binarising")]
    pub threshold: Option<f64>,
    /// Call a count of reads if the background gives a higher one with less than this probability
    #[option(default = Binarizer::default().poisson_p, range = 1e-100..=1, heading = "Binarising")]
    pub poisson_p: f64,
    /// Ask for one read more, so that the count itself is rarer than `poisson_p`
    #[option(heading = "Binarising")]
    pub strict: bool,
    /// A call also needs this many times the expected reads
    #[option(default = 0.0, range = 0..=1e6, heading = "Binarising")]
    pub min_fold: f64,
    /// A call also needs this many reads
    #[option(default = 0.0, range = 0..=1e9, heading = "Binarising")]
    pub min_reads: f64,
    /// Join all cell types of the design into one, "genome", whose marks are named CELL_MARK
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
    let mut widths = BTreeMap::<String, String>::new();
    let warnings = binarizer.run(&design, &marks, sizes, meter, &mut |binned| {
        let mut file = folder.file(None, &(binned.file_name() + if gzip { ".gz" } else { "" }))?;
        binned.write(&mut |bytes| file.write(bytes))?;
        (summary.bins, summary.files) = (summary.bins + binned.bins, summary.files + 1);
        let table =
            widths.entry(bin_width::file_name(binned.cell)).or_insert_with(|| bin_width::HEADER.into());
        table.push_str(&bin_width::row(binned.chrom, binned.bins, selection.bin));
        file.commit()
    })?;
    if selection.bin != Selection::default().bin {
        widths.iter().try_for_each(|(name, table)| folder.save(name, table))?;
    }
    Ok(Report { summary, warnings })
}
