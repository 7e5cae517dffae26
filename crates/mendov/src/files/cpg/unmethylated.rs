//! `mendov cpg unmethylated`.

use std::sync::Arc;

use mendov_io::Result;
use mendov_seq::browser::Bed;

use super::{CountFiles, TrackFiles};
use crate::files::regions::RegionRow;
use crate::files::{Destination, FigureOptions, Job, Outputs, Report};
use crate::options::Options;
use crate::verbs::Named;
use crate::verbs::cpg::unmethylated::{self, Region};

/// Find the islands that bisulfite or nanopore counts show: the unmethylated regions
///
/// Writes BED6 with the confidence, from 0 to 1000, as the score. An output named FILE.tsv has each
/// region's methylation and depth, and FILE.bb is bigBed. FILE.bed.gz comes with its tabix index.
#[derive(Debug, Options)]
#[option(example = "mendov cpg unmethylated first.cov.gz second.cov.gz -o regions.bed --domains domains.bed")]
pub struct Unmethylated {
    /// The counts.
    #[option(flatten)]
    pub counts: CountFiles,
    /// Which regions.
    #[option(flatten)]
    pub options: unmethylated::Options,
    /// The regions
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the long, partly methylated domains
    pub domains: Destination,
    /// Draw the region, or else the first chromosome, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// What else `plot` shows.
    #[option(flatten)]
    pub tracks: TrackFiles,
}

impl Job for Unmethylated {
    type Summary = unmethylated::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<unmethylated::Summary>> {
        let ((regions, regions_ending), (domains, domains_ending)) =
            (self.output.regions()?, self.domains.regions()?);
        let plot = self.figure.canvas(&self.plot)?;
        let mut context = self.tracks.read_for(&plot, self.options.region.as_ref())?;
        let methylome = Arc::new(self.counts.read()?);
        context.methylation.insert(0, Named { name: "CpG".into(), value: methylome.clone() });
        let mut sinks = unmethylated::Sinks { regions, domains, plot, context };
        let mut report = unmethylated::run(&methylome, &self.options, &mut sinks)?;
        report.warnings.append(&mut sinks.context.warnings);
        outputs.add("plot", sinks.plot)?;
        outputs.add_regions("output", sinks.regions, regions_ending)?;
        outputs.add_regions("domains", sinks.domains, domains_ending)?;
        Ok(report)
    }
}

impl RegionRow for Region {
    fn bed(&self) -> Bed<'_> {
        Bed {
            chrom: &self.chrom,
            chrom_length: None,
            range: self.start..self.end,
            name: &self.name,
            confidence: Some(self.confidence),
        }
    }
}
