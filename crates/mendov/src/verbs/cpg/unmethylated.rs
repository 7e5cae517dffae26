//! Finding the islands that a methylome shows.

use std::fmt;
use std::ops::Range;

use mendov_cpg::measured::{self, Landscape, Segments};
use mendov_io::{Error, Result, Row, Sink, Text, excerpt};
use mendov_plot::{Block, Lane};
use mendov_seq::methylation::{Chromosome, Methylome, Site};

use super::Context;
use super::spellings::examples;
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, counted};

/// Below this share of methylated reads, a genome has no background for islands to stand out from.
const LEAST_METHYLATION: f64 = 0.1;

/// Which regions to report.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Keep regions with at least this confidence; a lower one adds short regions, such as enhancers
    #[option(value = "P", default = 0.5, range = 0..=1)]
    pub min_confidence: f64,
    /// Report only what overlaps ID or ID:START-END, counted from 1 with both ends included
    pub region: Option<mendov_seq::Region>,
}

/// An unmethylated region, or a partly methylated domain.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Region {
    /// Its chromosome.
    pub chrom: Text,
    /// The C of its first CpG, counted from 0.
    pub start: usize,
    /// The base after its last CpG.
    pub end: usize,
    /// It is made of the place alone.
    pub name: Text,
    /// From 0 to 1.
    pub confidence: f64,
    /// Its bases.
    pub length: usize,
    /// Its CpG that have reads.
    pub cpg_count: usize,
    /// The share of their reads that are methylated.
    pub methylation: f64,
    /// The mean reads of one of them.
    pub depth: f64,
}

impl Region {
    fn new(kind: &str, chromosome: &Chromosome, region: &measured::Region) -> Self {
        let (sites, Range { start, end }) = (&chromosome.sites[region.sites.clone()], region.bases.clone());
        let Totals { methylated, reads } = Totals::of(sites);
        Self {
            chrom: chromosome.name.as_str().into(),
            start,
            end,
            name: format!("{kind}_{}_{start}", chromosome.name).into(),
            confidence: region.confidence,
            length: end - start,
            cpg_count: sites.len(),
            methylation: methylated / reads,
            depth: reads / sites.len() as f64,
        }
    }
}

struct Totals {
    methylated: f64,
    reads: f64,
}

impl Totals {
    fn of<'a>(sites: impl IntoIterator<Item = &'a Site>) -> Self {
        let (mut methylated, mut reads) = (0, 0);
        for site in sites {
            methylated += u64::from(site.methylated);
            reads += u64::from(site.reads);
        }
        Self { methylated: methylated as f64, reads: reads as f64 }
    }
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The unmethylated regions.
    pub regions: Sink<Region>,
    /// The partly methylated domains.
    pub domains: Sink<Region>,
    /// The region, or else the first chromosome.
    pub plot: Canvas,
    /// The tracks that the picture has beside the calls.
    pub context: Context,
}

/// What was found.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The regions that passed the cut.
    pub regions: usize,
    /// Those that did not.
    pub cut: usize,
    /// The partly methylated domains.
    pub partly_methylated: usize,
    /// The CpG that have reads.
    pub sites: usize,
    /// The mean reads of one of them.
    pub mean_depth: f64,
    /// The fitted methylation of the regions.
    pub low_level: f64,
    /// That of the methylated background.
    pub high_level: f64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (regions, cut) =
            (counted(self.regions, "unmethylated region"), counted(self.cut, "weaker candidate"));
        let (sites, domains) =
            (counted(self.sites, "site"), counted(self.partly_methylated, "partly methylated domain"));
        write!(f, "{regions} and {domains} in {sites} of depth {:.1}; {cut} cut; ", self.mean_depth)?;
        write!(f, "levels fitted to {:.2} and {:.2}", self.low_level, self.high_level)
    }
}

/// Fits the model to the methylome, and finds its regions.
pub fn run(methylome: &Methylome, options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let chromosomes: Vec<&[Site]> = methylome.chromosomes().iter().map(|own| &own.sites[..]).collect();
    let (landscape, totals) =
        (Landscape::fit(&chromosomes)?, Totals::of(chromosomes.iter().copied().flatten()));
    let mut report = Report::new(Summary {
        sites: methylome.site_count(),
        mean_depth: totals.reads / methylome.site_count().max(1) as f64,
        low_level: landscape.unmethylated.mean,
        high_level: landscape.methylated.mean,
        ..Summary::default()
    });
    let wanted = wanted(methylome, options.region.as_ref())?;
    let found = landscape.segment(&wanted.iter().map(|(own, _)| &own.sites[..]).collect::<Vec<_>>())?;
    for (index, ((chromosome, span), mut found)) in wanted.into_iter().zip(found).enumerate() {
        let is_in_span =
            |region: &measured::Region| region.bases.start < span.end && span.start < region.bases.end;
        found.domains.retain(is_in_span);
        found.islands.retain(is_in_span);
        let candidates = found.islands.len();
        found.islands.retain(|island| island.confidence >= options.min_confidence);
        report.summary.regions += found.islands.len();
        report.summary.cut += candidates - found.islands.len();
        report.summary.partly_methylated += found.domains.len();
        sinks.regions.extend(found.islands.iter().map(|island| Region::new("UMR", chromosome, island)))?;
        sinks.domains.extend(found.domains.iter().map(|domain| Region::new("PMD", chromosome, domain)))?;
        if index == 0 {
            sinks.plot.draw(|| Ok(sinks.context.draw(&chromosome.name, span, lanes(&found), Vec::new())))?;
        }
    }
    if totals.methylated < LEAST_METHYLATION * totals.reads {
        report.warnings.push(format!(
            "only {:.1}% of the reads are methylated, so most sites lie in regions, which may not be islands",
            100.0 * totals.methylated / totals.reads
        ));
    }
    Ok(report)
}

/// The chromosomes to report, each with its bases. An open end is that of the last site.
fn wanted<'a>(
    methylome: &'a Methylome,
    region: Option<&mendov_seq::Region>,
) -> Result<Vec<(&'a Chromosome, Range<usize>)>> {
    let with_span = |chromosome: &'a Chromosome| {
        let span = region.map_or(Some(0..usize::MAX), |region| region.range_in(&chromosome.name))?;
        let last = chromosome.sites.last().map_or(0, |site| site.position as usize + 2).max(span.start + 1);
        Some((chromosome, span.start..if span.end == usize::MAX { last } else { span.end }))
    };
    let wanted: Vec<_> = methylome.chromosomes().iter().filter_map(with_span).collect();
    if let Some(region) = region.filter(|_| wanted.is_empty()) {
        let ids: Vec<&str> = methylome.chromosomes().iter().map(|own| own.name.as_str()).collect();
        let id = excerpt(region.id().as_bytes());
        return Err(Error::new(format_args!("no site is on '{id}'; the counts are on {}", examples(&ids))));
    }
    Ok(wanted)
}

fn lanes(found: &Segments) -> Vec<Lane> {
    let blocks =
        |regions: &[measured::Region]| regions.iter().map(|own| Block::of(own.bases.clone())).collect();
    let mut lanes = vec![Lane::Calls("unmethylated".into(), blocks(&found.islands))];
    if !found.domains.is_empty() {
        lanes.push(Lane::Regions("partly methylated".into(), blocks(&found.domains)));
    }
    lanes
}
