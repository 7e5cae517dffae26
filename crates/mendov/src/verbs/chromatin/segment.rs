//! The state of each bin, in ChromHMM's files, and what those states are enriched for.

use std::fmt;

use mendov_chromatin::segments::{Segments, track_line};
use mendov_chromatin::{
    Anchors, Annotation, Assembly, Dataset, Enrichment, Epigenomes, Extent, Run, Segmentation, States,
    chromhmm,
};
use mendov_hmm::Model;
use mendov_io::{Error, Folder, Output, Result, Row, excerpt};

use super::{Data, enrich, neighborhood, report};
use crate::options::{self, Options as _};
use crate::verbs::{Report, counted};

/// What to write beside the segments.
#[derive(Clone, Debug, PartialEq, options::Options)]
pub struct Options {
    /// Also write the probability of each state in each bin, into POSTERIOR
    pub posteriors: bool,
    /// Also write the state of each bin, into STATEBYLINE
    pub state_by_line: bool,
}

/// What is known of the genome.
#[derive(Clone, Debug, Default)]
pub struct Genome {
    /// The chromosomes' lengths, at which segments are cut.
    pub sizes: Option<Assembly>,
    /// For `CELL_K_overlap.txt`.
    pub annotations: Vec<Annotation>,
    /// For `CELL_K_NAME_neighborhood.txt`.
    pub anchors: Vec<Anchors>,
}

impl Genome {
    /// What file names call some anchors. As in ChromHMM that is their name up to its first dot, unless
    /// others start alike.
    fn anchor_stem(&self, anchors: &Anchors) -> String {
        let stem = |own: &Anchors| own.name.split('.').next().unwrap_or_default().to_owned();
        let is_shared = self.anchors.iter().filter(|other| stem(other) == stem(anchors)).count() > 1;
        (if is_shared { anchors.name.clone() } else { stem(anchors) }).replace(['/', '\\'], "_")
    }
}

/// What was segmented.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The cell types.
    pub cells: usize,
    /// The bins of all of them.
    pub bins: usize,
    /// The runs of one state.
    pub segments: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cells, bins, segments } = *self;
        write!(
            f,
            "found {} in {} of {}",
            counted(segments, "segment"),
            counted(bins, "bin"),
            counted(cells, "cell type")
        )
    }
}

/// Segments one cell type after another. If there is a `page`, it gets the report.
pub fn run(
    model: &Model,
    data: &Data,
    genome: &Genome,
    options: &Options,
    folder: &Folder,
    page: Option<&mut Output>,
) -> Result<Report<Summary>> {
    options.check()?;
    let mut writer = Writer::new(model, genome, data.selection.bin, options, folder)?;
    let (marks, values) = (writer.states.marks.clone(), writer.states.values);
    let mut warnings = data
        .for_each_cell(&marks, values, genome.sizes.as_ref(), |cell| {
            writer.write_segments(cell)?;
            writer.write_posteriors(cell)
        })?
        .warnings;
    warnings.extend(writer.check_overlap());
    if let Some(page) = page {
        let extent = super::extent(writer.summary.bins, marks.len(), writer.summary.cells);
        page.write(report::page(&writer, extent, Vec::new(), &[]).html().as_bytes())?;
    }
    Ok(Report { summary: writer.summary, warnings })
}

/// Writes the files of each cell type, and keeps what the report needs.
pub(super) struct Writer<'a> {
    model: &'a Model,
    pub genome: &'a Genome,
    pub bin: usize,
    options: &'a Options,
    folder: &'a Folder,
    pub states: States,
    pub summary: Summary,
    /// Each cell type's name and its overlap with the annotations.
    pub overlaps: Vec<(String, Enrichment)>,
    /// For each set of anchors, that of all cell types together.
    pub neighborhoods: Vec<Enrichment>,
}

/// A cell type whose chromosomes are still coming.
struct OpenCell {
    name: String,
    segments: Output,
    dense: Output,
    segmentation: Segmentation,
}

impl<'a> Writer<'a> {
    pub fn new(
        model: &'a Model,
        genome: &'a Genome,
        bin: usize,
        options: &'a Options,
        folder: &'a Folder,
    ) -> Result<Self> {
        let (states, summary) = (States::of(model)?, Summary::default());
        Ok(Self {
            model,
            genome,
            bin,
            options,
            folder,
            states,
            summary,
            overlaps: Vec::new(),
            neighborhoods: Vec::new(),
        })
    }

    /// As in `K562_15`.
    fn prefix(&self, cell: &str) -> String {
        format!("{cell}_{}", self.states.labels.len())
    }

    pub fn write_segments(&mut self, data: &dyn Dataset) -> Result<()> {
        let (extents, mut open) = (&data.outline().extents, None);
        data.decode(self.model, &mut |index, runs| {
            let extent = &extents[index];
            let mut cell = open.take().map_or_else(|| self.open(&extent.cell), Ok)?;
            self.add(&mut cell, extent, &runs)?;
            if extents.get(index + 1).is_some_and(|next| next.cell == extent.cell) {
                open = Some(cell);
                return Ok(());
            }
            self.close(cell)
        })
    }

    fn open(&self, name: &str) -> Result<OpenCell> {
        let prefix = self.prefix(name);
        let segments = self.folder.file(None, &format!("{prefix}_segments.bed"))?;
        let mut dense = self.folder.file(None, &format!("{prefix}_dense.bed"))?;
        dense.write(track_line(&prefix).as_bytes())?;
        Ok(OpenCell {
            name: name.into(),
            segments,
            dense,
            segmentation: Segmentation::new(self.states.labels.clone(), self.bin),
        })
    }

    fn add(&mut self, cell: &mut OpenCell, extent: &Extent, runs: &[Run]) -> Result<()> {
        let length =
            self.genome.sizes.as_ref().map(|sizes| length_of(extent, sizes, self.bin)).transpose()?;
        let segments = Segments { chrom: &extent.chrom, runs, bin: self.bin, length };
        cell.segments.write(segments.bed(&self.states).as_bytes())?;
        cell.dense.write(segments.dense(&self.states).as_bytes())?;
        cell.segmentation.add(&segments);
        self.summary.bins += extent.bins;
        self.summary.segments += runs.len();
        if self.options.state_by_line {
            let mut file = self.file_of_bins("STATEBYLINE", extent)?;
            write!(file, "MaxState E\n{}", segments.by_line(&self.states))?;
            file.commit()?;
        }
        Ok(())
    }

    fn close(&mut self, OpenCell { name, segments, dense, segmentation }: OpenCell) -> Result<()> {
        Output::commit_all([segments, dense])?;
        let (prefix, overlap) = (self.prefix(&name), segmentation.overlap(&self.genome.annotations));
        if !self.genome.annotations.is_empty() {
            self.folder.save(&format!("{prefix}_overlap.txt"), chromhmm::overlap(&overlap))?;
        }
        for (index, anchors) in self.genome.anchors.iter().enumerate() {
            let own = segmentation.neighborhood(anchors, &neighborhood::Options::default().offsets());
            let stem = self.genome.anchor_stem(anchors);
            self.folder.save(&format!("{prefix}_{stem}_neighborhood.txt"), chromhmm::neighborhood(&own))?;
            match self.neighborhoods.get_mut(index) {
                Some(pooled) => pooled.add(&own),
                None => self.neighborhoods.push(own),
            }
        }
        self.overlaps.push((name, overlap));
        self.summary.cells += 1;
        Ok(())
    }

    /// Starts a file with a line for each bin, in a `subfolder` whose name ends its own too.
    fn file_of_bins(&self, subfolder: &str, Extent { cell, chrom, .. }: &Extent) -> Result<Output> {
        let name = format!("{}_{chrom}_{}.txt", self.prefix(cell), subfolder.to_lowercase());
        let mut file = self.folder.file(Some(subfolder), &name)?;
        writeln!(file, "{cell}\t{chrom}")?;
        Ok(file)
    }

    /// Does nothing unless the options ask for them.
    pub fn write_posteriors(&self, data: &Epigenomes) -> Result<()> {
        for (index, extent) in data.outline().extents.iter().enumerate().filter(|_| self.options.posteriors) {
            let mut file = self.file_of_bins("POSTERIOR", extent)?;
            writeln!(file, "{}", self.states.labels.join("\t"))?;
            data.write_posteriors(self.model, index, &mut |text| file.write(text))?;
            file.commit()?;
        }
        Ok(())
    }

    /// The overlap of all cell types together.
    pub fn pooled_overlap(&self) -> Option<Enrichment> {
        let ((_, first), others) = self.overlaps.split_first()?;
        let mut pooled = first.clone();
        others.iter().for_each(|(_, other)| pooled.add(other));
        Some(pooled)
    }

    /// Warnings of annotations and anchors that lie outside all segments.
    pub fn check_overlap(&self) -> Vec<String> {
        let overlap = self.pooled_overlap();
        let annotations =
            overlap.iter().flat_map(|pooled| pooled.columns.iter().zip(pooled.totals.iter().copied()));
        let totals = self.neighborhoods.iter().map(|pooled| pooled.totals.iter().sum());
        let anchors = self.genome.anchors.iter().map(|anchors| &anchors.name).zip(totals);
        annotations
            .chain(anchors)
            .filter(|&(_, total)| total == 0)
            .map(|(name, _)| enrich::outside(name))
            .collect()
    }
}

/// A chromosome's length, which its last bin must start within.
pub(super) fn length_of(
    Extent { cell, chrom, bins, .. }: &Extent,
    sizes: &Assembly,
    bin: usize,
) -> Result<usize> {
    let [cell, shown] = [cell, chrom].map(|name| excerpt(name.as_bytes()));
    let problem = match sizes.length(chrom) {
        Some(length) if *bins <= length.div_ceil(bin) => return Ok(length),
        Some(length) => format!(
            "{shown} has {length} bases here, too few for the {bins} bins of '{cell}'; check the assembly and `bin`"
        ),
        None => {
            format!("{shown} is not listed, and '{cell}' has it; give the sizes that it was binarised with")
        }
    };
    Err(Error::new(problem).in_file(&sizes.file))
}
