//! `mendov chromatin`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mendov_chromatin::{Anchors, Annotation, Assembly, Remote, Segmentation, Workers, chromhmm};
use mendov_hmm::Model;
use mendov_io::{Error, Folder, Meter, Origin, Result, Row, Sink};

use super::{Destination, FigureOptions, Given, Job, Outputs, Report, Stored, jobs};
use crate::options::{Argument, Kind, Options, Value};
use crate::verbs::chromatin::enrich::{self, Sinks};
use crate::verbs::chromatin::learn::{self, Source};
use crate::verbs::chromatin::segment::{self, Genome};
use crate::verbs::chromatin::{Data, Selection, binarize, file_name, files_in, neighborhood, read_design};

jobs! {
    "binarize|binarise" => Binarize,
    "learn" => Learn,
    "segment" => Segment,
    "enrich" => Enrich,
    "neighborhood|neighbourhood" => Neighborhood,
}

fn create_folder(path: &Path) -> Result<Folder> {
    if path == Path::new("-") || path == Path::new("") {
        return Err(Error::usage("the results are several files; name a folder for them with `output`"));
    }
    Folder::create(path)
}

/// Call each mark in each bin, from reads, peaks or tracks
///
/// Writes ChromHMM's CELL_CHROM_binary.txt files into the folder that -o names.
#[derive(Debug, Options)]
#[option(example = "mendov chromatin binarize design.tsv --sizes hg38.chrom.sizes -o binary")]
pub struct Binarize {
    /// A table of cell type, mark, file and perhaps control file. The files are BAM, BED, peaks,
    /// bedGraph or bigWig, and their paths start from the table's folder
    #[option(positional, required)]
    pub design: Origin,
    /// The length of each chromosome
    #[option(required, value = "FILE")]
    pub sizes: Origin,
    /// What to take.
    #[option(flatten)]
    pub selection: Selection,
    /// How to call.
    #[option(flatten)]
    pub options: binarize::Options,
    /// Compress the files
    pub gzip: bool,
    /// The folder
    #[option(required)]
    pub output: PathBuf,
    /// Shows how far the run has come.
    #[option(hidden)]
    pub meter: Meter,
}

impl Job for Binarize {
    type Summary = binarize::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<binarize::Summary>> {
        let folder = create_folder(&self.output)?;
        let (design, sizes) = (read_design(&self.design)?, Assembly::read(self.sizes.open()?)?);
        let report =
            binarize::run(design, &sizes, &self.selection, &self.options, self.gzip, &self.meter, &folder)?;
        outputs.folder = Some(folder);
        Ok(report)
    }
}

/// What to compare the states with.
#[derive(Debug, Options)]
pub struct Features {
    /// BED files, or folders of them, for CELL_K_overlap.txt and the report
    #[option(many, value = "FILE")]
    pub annotations: Vec<Origin>,
    /// Files of anchors, such as the starts of genes, for CELL_K_NAME_neighborhood.txt and the report
    #[option(many, value = "FILE")]
    pub anchors: Vec<Origin>,
}

impl Features {
    fn read(&self, sizes: Option<Assembly>) -> Result<Genome> {
        let anchors = named(&self.anchors)?.into_iter().map(|(name, file)| Anchors::read(name, file.open()?));
        Ok(Genome {
            sizes,
            annotations: read_annotations(&self.annotations)?,
            anchors: anchors.collect::<Result<_>>()?,
        })
    }
}

/// The files, with each folder's in its place. Each goes by its name. If another has that name, a file
/// goes by its path, and a table in memory gets a number.
fn named(origins: &[Origin]) -> Result<Vec<(String, Origin)>> {
    let mut files = Vec::new();
    for origin in origins {
        match origin.path().filter(|path| path.is_dir()).map(files_in).transpose()? {
            Some(paths) if paths.is_empty() => {
                return Err(Error::new("this folder has no files").in_file(origin.name()));
            }
            Some(paths) => files.extend(paths.into_iter().map(Origin::File)),
            None => files.push(origin.clone()),
        }
    }
    let names: Vec<String> = files.iter().map(|file| file_name(file.name().as_ref())).collect();
    let is_shared = |name: &String| names.iter().filter(|other| *other == name).count() > 1;
    let label = |index: usize, file: &Origin| match file.path() {
        _ if !is_shared(&names[index]) => names[index].clone(),
        Some(_) => file.name(),
        None => format!("{}_{}", names[index], index + 1),
    };
    Ok(files.into_iter().enumerate().map(|(index, file)| (label(index, &file), file)).collect())
}

fn read_annotations(origins: &[Origin]) -> Result<Vec<Annotation>> {
    named(origins)?.into_iter().map(|(name, file)| Annotation::read(name, file.open()?)).collect()
}

impl Argument for Box<dyn Workers> {
    fn kind() -> Kind {
        Kind::Other("workers")
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.object().map_err(|_| "give workers".into())
    }
}

/// Learn chromatin states from many cell types, and segment each
///
/// The folder that -o names gets ChromHMM's model_K.txt, emissions_K.txt, transitions_K.txt,
/// CELL_K_segments.bed and CELL_K_dense.bed, as well as model.toml and report.html.
#[derive(Options)]
#[option(example = "mendov chromatin learn binary --states 15 --annotations coords -o states\n\
                    mendov chromatin learn design.tsv --sizes hg38.chrom.sizes --states 10-20 -o states")]
pub struct Learn {
    /// The marks.
    #[option(flatten)]
    pub data: Data,
    /// In their place, processes that hold them.
    #[option(hidden)]
    pub workers: Option<Box<dyn Workers>>,
    /// Which model.
    #[option(flatten)]
    pub options: learn::Options,
    /// For enrichments.
    #[option(flatten)]
    pub features: Features,
    /// The folder
    #[option(required)]
    pub output: PathBuf,
}

impl Job for Learn {
    type Summary = learn::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<learn::Summary>> {
        let folder = create_folder(&self.output)?;
        let genome = self.features.read(self.data.read_sizes()?)?;
        let run =
            |source: Source<'_>| learn::run(source, &genome, self.data.selection.bin, &self.options, &folder);
        let report = match self.workers {
            Some(workers) => run(Source::Remote(&Remote::new(workers)?))?,
            None => run(Source::Local(&self.data.read(genome.sizes.as_ref())?))?,
        };
        let mut comparison = Sink::columns();
        comparison.extend(report.summary.candidates.iter().copied())?;
        outputs.add("comparison", comparison)?;
        outputs.add_value("model", report.summary.model.clone(), None, |_, _| Ok(()))?;
        outputs.folder = Some(folder);
        Ok(report)
    }
}

/// Reads ChromHMM's `model_K.txt`, or one of mendov's model files.
pub fn read_model(file: &Origin) -> Result<Model> {
    let mut input = file.open()?;
    let read = if chromhmm::is_model(input.peek()?) { chromhmm::read_model } else { Model::read };
    read(input).map_err(|error| error.in_file(file.name()))
}

/// Segment cell types with a model that was learned before
///
/// The folder that -o names gets CELL_K_segments.bed and CELL_K_dense.bed.
#[derive(Debug, Options)]
#[option(example = "mendov chromatin segment -m states/model_15.txt binary --posteriors -o segments")]
pub struct Segment {
    /// ChromHMM's model_K.txt, or a model.toml
    #[option(short = 'm', required)]
    pub model: Given<Model>,
    /// The marks. The model says which, and whether they are counts.
    #[option(flatten, without = "counts marks")]
    pub data: Data,
    /// What else to write.
    #[option(flatten)]
    pub options: segment::Options,
    /// For enrichments.
    #[option(flatten)]
    pub features: Features,
    /// Also write the HTML report
    pub report: Destination,
    /// The folder
    #[option(required)]
    pub output: PathBuf,
}

impl Job for Segment {
    type Summary = segment::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<segment::Summary>> {
        let folder = create_folder(&self.output)?;
        // A report within the folder must wait there, since the folder may not exist yet.
        let within = self.report.path().filter(|path| path.parent() == Some(&self.output));
        let mut page = match within {
            Some(path) => Some(folder.file(None, &file_name(path))?),
            None => self.report.text(&["html"])?,
        };
        let model = match &self.model {
            Given::File(file) => Arc::new(read_model(file)?),
            Given::Value(model) => model.clone(),
        };
        let genome = self.features.read(self.data.read_sizes()?)?;
        let report = segment::run(&model, &self.data, &genome, &self.options, &folder, page.as_mut())?;
        outputs.add("report", page)?;
        outputs.folder = Some(folder);
        Ok(report)
    }
}

/// Segments, and where their enrichments go.
#[derive(Debug, Options)]
pub struct Enriching {
    /// The segments of one cell type, as BED with the state in the fourth column
    #[option(positional, required)]
    pub segments: Origin,
    /// The width of the segments' bins. As in ChromHMM, a chromosome's last bin counts in full
    #[option(default = Selection::default().bin, range = 1..=1e9)]
    pub bin: usize,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Also write ChromHMM's table, with a row for each state
    pub matrix: Destination,
    /// Draw the heat map, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Enriching {
    fn run<R: Row>(
        &self,
        outputs: &mut Outputs,
        verb: impl FnOnce(&Segmentation, &mut Sinks<R>) -> Result<Report<enrich::Summary>>,
    ) -> Result<Report<enrich::Summary>> {
        let mut sinks = Sinks {
            rows: self.output.table()?,
            matrix: self.matrix.text(&["txt", "tsv"])?,
            plot: self.figure.canvas(&self.plot)?,
        };
        let report = verb(&Segmentation::read(self.segments.open()?, self.bin)?, &mut sinks)?;
        outputs.add("output", sinks.rows)?;
        outputs.add("matrix", sinks.matrix)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}

/// Measure how enriched each state is within annotations
#[derive(Debug, Options)]
#[option(example = "mendov chromatin enrich K562_15_segments.bed genes.bed islands.bed --plot overlap.png")]
pub struct Enrich {
    /// The segments and the outputs.
    #[option(flatten)]
    pub enriching: Enriching,
    /// BED files, or folders of them
    #[option(positional, required)]
    pub annotations: Vec<Origin>,
}

impl Job for Enrich {
    type Summary = enrich::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<enrich::Summary>> {
        self.enriching.run(outputs, |segments, sinks| {
            enrich::run(segments, &read_annotations(&self.annotations)?, sinks)
        })
    }
}

/// Measure how enriched each state is at each distance from anchors, such as the starts of genes
#[derive(Debug, Options)]
#[option(example = "mendov chromatin neighborhood K562_15_segments.bed starts.txt --plot starts.png")]
pub struct Neighborhood {
    /// The segments and the outputs.
    #[option(flatten)]
    pub enriching: Enriching,
    /// Rows of a chromosome, a position from 0 and a strand; or BED, of which each 5' end is taken
    #[option(positional, required)]
    pub anchors: Origin,
    /// Where to look.
    #[option(flatten)]
    pub options: neighborhood::Options,
}

impl Job for Neighborhood {
    type Summary = enrich::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<enrich::Summary>> {
        self.enriching.run(outputs, |segments, sinks| {
            neighborhood::run(
                segments,
                &Anchors::read(self.anchors.name(), self.anchors.open()?)?,
                &self.options,
                sinks,
            )
        })
    }
}
