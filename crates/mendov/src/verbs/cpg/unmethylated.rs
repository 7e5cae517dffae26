//! Finding the islands that a methylome shows.

use std::fmt;
use std::ops::Range;

use mendov_cpg::measured::{self, Landscape, Segments};
use mendov_io::{Result, Row, Sink, Text};
use mendov_seq::methylation::{Chromosome, Methylome, Site};

use crate::options::{self, Options as _};
use crate::verbs::{Report, counted};

/// Below this share of methylated reads, a genome has no background for islands to stand out from.
const LEAST_METHYLATION: f64 = 0.1;

/// Which regions to report.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Keep regions with at least this confidence; a lower one adds short regions, such as enhancers
    #[option(value = "P", default = 0.5, range = 0..=1)]
    pub min_confidence: f64,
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
        let (regions, cut) = (counted(self.regions, "unmethylated region"), counted(self.cut, "weaker candidate"));
        let (sites, domains) = (counted(self.sites, "site"), counted(self.partly_methylated, "partly methylated domain"));
        write!(f, "{regions} and {domains} in {sites} of depth {:.1}; {cut} cut; ", self.mean_depth)?;
        write!(f, "levels fitted to {:.2} and {:.2}", self.low_level, self.high_level)
    }
}

/// Fits the model to the methylome, and finds its regions.
pub fn run(methylome: &Methylome, options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let chromosomes: Vec<&[Site]> = methylome.chromosomes().iter().map(|own| &own.sites[..]).collect();
    let (landscape, totals) = (Landscape::fit(&chromosomes)?, Totals::of(chromosomes.iter().copied().flatten()));
    let mut report = Report::new(Summary {
        sites: methylome.site_count(),
        mean_depth: totals.reads / methylome.site_count().max(1) as f64,
        low_level: landscape.unmethylated.mean,
        high_level: landscape.methylated.mean,
        ..Summary::default()
    });
    for (chromosome, Segments { islands, domains }) in methylome.chromosomes().iter().zip(landscape.segment(&chromosomes)?) {
        let kept: Vec<_> = islands.iter().filter(|island| island.confidence >= options.min_confidence).collect();
        report.summary.regions += kept.len();
        report.summary.cut += islands.len() - kept.len();
        report.summary.partly_methylated += domains.len();
        sinks.regions.extend(kept.into_iter().map(|island| Region::new("UMR", chromosome, island)))?;
        sinks.domains.extend(domains.iter().map(|domain| Region::new("PMD", chromosome, domain)))?;
    }
    if totals.methylated < LEAST_METHYLATION * totals.reads {
        report.warnings.push(format!(
            "only {:.1}% of the reads are methylated, so the regions are most of the genome rather than islands",
            100.0 * totals.methylated / totals.reads
        ));
    }
    Ok(report)
}
