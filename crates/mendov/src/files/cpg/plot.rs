//! `mendov cpg plot`, and the tracks that the pictures of other verbs may have too.

use std::sync::Arc;

use mendov_io::{Error, Origin, Result};
use mendov_seq::annotation::Annotation;
use mendov_seq::methylation::Methylome;
use mendov_seq::{Region, Sizes, is_same_chromosome};

use super::annotate::read_genes;
use crate::files::labels::LabelFile;
use crate::files::{Destination, FigureOptions, Given, Job, Outputs, Report};
use crate::options::Options;
use crate::verbs::cpg::{Context, plot};
use crate::verbs::{Canvas, Named};

/// Draw a region with its islands, genes, methylation and other tracks, or a chromosome's island density
#[derive(Debug, Options)]
#[option(
    example = "mendov cpg plot islands.bed --region chr20:30,100,000-30,350,000 --genes genes.gtf -o region.svg\n\
                    mendov cpg plot islands.bed --region chr20 -o chromosome.png"
)]
pub struct Plot {
    /// The islands or other calls, as BED, GFF3 or a table; LABEL= names the track
    #[option(positional, value = "[LABEL=]CALLS")]
    pub calls: Vec<LabelFile>,
    /// ID or ID:START-END, counted from 1 with both ends included; by default the first chromosome of the calls
    pub region: Option<Region>,
    /// The other tracks.
    #[option(flatten)]
    pub tracks: TrackFiles,
    /// The length of each chromosome, as a chrom.sizes or .fai file; by default it ends with its last feature
    #[option(value = "FILE")]
    pub sizes: Option<Given<Sizes>>,
    /// The picture, as SVG, PDF or PNG
    #[option(default = "-")]
    pub output: Destination,
    /// The same as `output`
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Plot {
    type Summary = plot::Summary;

    fn settle_outputs(&mut self) {
        if self.plot.path().is_some() && self.output == "-".into() {
            self.output = Destination::Nowhere;
        }
    }

    fn work(self, outputs: &mut Outputs) -> Result<Report<plot::Summary>> {
        let canvases = ["output", "plot"].into_iter().zip(self.figure.canvases([&self.output, &self.plot])?);
        let calls = read_regions(&self.calls, "islands", self.region.as_ref())?;
        let first = calls.iter().find_map(|track| track.value.elements.first());
        let region = match (self.region, first) {
            (Some(region), _) => region,
            (None, Some(first)) => Region::whole(&first.chrom),
            (None, None) => {
                return Err(Error::usage("there are no calls to show where to look; give `region`"));
            }
        };
        let sizes = self.sizes.map(|sizes| sizes.read()).transpose()?;
        let (picture, report) =
            plot::run(&calls, self.tracks.read(Some(&region))?, &region, sizes.as_deref())?;
        for (name, mut canvas) in canvases {
            canvas.take(&picture)?;
            outputs.add(name, canvas)?;
        }
        Ok(report)
    }
}

/// What a picture shows around the calls.
#[derive(Clone, Debug, Options)]
pub struct TrackFiles {
    /// Draw these genes, from GTF, GFF3 or BED
    #[option(value = "FILE", heading = "Tracks of the picture")]
    pub genes: Option<Origin>,
    /// Draw the methylation of each CpG, from a file of counts; may be repeated, and files with one LABEL are
    /// pooled
    #[option(value = "[LABEL=]FILE", repeated, heading = "Tracks of the picture")]
    pub methylation: Vec<LabelFile>,
    /// Draw the regions of this BED file; may be repeated
    #[option(value = "[LABEL=]FILE", repeated, heading = "Tracks of the picture")]
    pub bed: Vec<LabelFile>,
}

impl TrackFiles {
    /// The tracks for a verb's `plot`, which must be wanted if there are any.
    pub(super) fn read_for(&self, plot: &Canvas, region: Option<&Region>) -> Result<Context> {
        let has_tracks = self.genes.is_some() || !self.methylation.is_empty() || !self.bed.is_empty();
        if has_tracks && !plot.is_wanted() {
            return Err(Error::usage(
                "`genes`, `methylation` and `bed` are tracks of a picture; give `plot`",
            ));
        }
        self.read(region)
    }

    /// Keeps only what lies on the region's record.
    pub fn read(&self, region: Option<&Region>) -> Result<Context> {
        Ok(Context {
            genes: self.genes.as_ref().map(|file| read_genes(file, on_record_of(region))).transpose()?,
            methylation: read_methylomes(&self.methylation, region)?,
            regions: read_regions(&self.bed, "regions", region)?,
            warnings: Vec::new(),
        })
    }
}

fn on_record_of(region: Option<&Region>) -> impl Fn(&str) -> bool {
    move |id| region.is_none_or(|region| region.range_in(id).is_some() || is_same_chromosome(id, region.id()))
}

/// A track's label, or else its file's name without the extensions.
fn name_of(track: &LabelFile, of_stream: &str) -> String {
    let name = track.file.path().filter(|_| !track.file.is_stream()).and_then(|path| {
        let is_compressed =
            path.extension().is_some_and(|it| ["gz", "bgz", "zst", "xz"].iter().any(|end| it == *end));
        let plain = if is_compressed { path.with_extension("") } else { path.into() };
        Some(plain.file_stem()?.to_string_lossy().into_owned())
    });
    track.label.clone().or(name).unwrap_or_else(|| of_stream.into())
}

fn read_regions(
    tracks: &[LabelFile],
    of_stream: &str,
    region: Option<&Region>,
) -> Result<Vec<Named<Annotation>>> {
    let read = |track: &LabelFile| {
        let regions = Annotation::read_regions(track.file.open()?, on_record_of(region))?;
        Ok(Named { name: name_of(track, of_stream), value: Arc::new(regions) })
    };
    tracks.iter().map(read).collect()
}

fn read_methylomes(tracks: &[LabelFile], region: Option<&Region>) -> Result<Vec<Named<Methylome>>> {
    let mut samples: Vec<Vec<&LabelFile>> = Vec::new();
    for track in tracks {
        match samples.iter_mut().find(|files| track.label.is_some() && files[0].label == track.label) {
            Some(files) => files.push(track),
            None => samples.push(vec![track]),
        }
    }
    let read = |files: Vec<&LabelFile>| {
        let (mut methylome, is_wanted) = (Methylome::default(), on_record_of(region));
        files.iter().try_for_each(|track| methylome.pool(track.file.open()?))?;
        // If the record is missing, a warning names those that there are.
        if methylome.chromosomes().iter().any(|chromosome| is_wanted(&chromosome.name)) {
            methylome.retain(is_wanted);
        }
        Ok(Named { name: name_of(files[0], "sample"), value: Arc::new(methylome) })
    };
    samples.into_iter().map(read).collect()
}
