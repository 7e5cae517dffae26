//! The jobs that ask which motifs of a library are in the data.

use mendov_io::Result;
use mendov_motif::Motif;

use super::peaks::{read_controls, read_peaks, strands_for};
use super::read_motifs;
use crate::files::{Destination, FigureOptions, Given, Job, Outputs, Report, Source};
use crate::options::Options;
use crate::verbs::Records;
use crate::verbs::motif::{Selection, compare, enrich, select};

/// Test which known motifs are enriched in peaks or promoters
///
/// Writes a row for each motif, best first. SEQS may be BED or narrowPeak if `genome` is given.
///
/// The column with_site counts the sequences that have a site with a p-value up to site_p, and expected is that
/// count at the rate of the controls. Best sites are central_enrichment times as dense as an even spread in the
/// middle central_share of the sequences. neg_log10_p serves programs that read a tiny p as 0.
#[derive(Debug, Options)]
#[option(example = "mendov motif enrich -m jaspar.meme peaks.fa --report enriched.html\n\
                    mendov motif enrich -m jaspar.meme gained.bed --control unchanged.bed --genome hg38.2bit")]
pub struct Enrich {
    /// A MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE file; may be repeated
    #[option(short = 'm', required)]
    pub motifs: Vec<Given<Vec<Motif>>>,
    /// Sequences or peaks.
    #[option(flatten)]
    pub source: Source,
    /// Sequences or peaks to compare with, which are matched in length and composition; by default shuffles of the input
    #[option(value = "SEQS", conflicts = "order shuffles")]
    pub control: Records,
    /// The genome that BED or narrowPeak input lies on
    #[option(value = "FILE")]
    pub genome: Records,
    /// Keep this many letters around each summit or middle; by default 100 around a summit, and all where there is none
    #[option(range = 2..)]
    pub window: Option<u32>,
    /// Leave out soft-masked letters: those in lower case, and those that a 2bit file marks
    pub skip_masked: bool,
    /// Test only the motif with this id or name; may be repeated
    #[option(value = "NAME", repeated)]
    pub motif: Vec<String>,
    /// How to test.
    #[option(flatten)]
    pub options: enrich::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Also write a page on the enriched motifs, with those that are alike grouped
    #[option(value = "FILE.html")]
    pub report: Destination,
    /// Draw the leading motifs and the positions of their sites as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Enrich {
    type Summary = enrich::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<enrich::Summary>> {
        let (mut rows, mut plot) = (self.output.table()?, self.figure.canvas(&self.plot)?);
        let mut page = self.report.text(&["html"])?;
        let motifs = select(read_motifs(&self.motifs)?, &self.motif)?;
        let selection = Selection {
            strands: strands_for(&motifs, self.options.strand),
            skip_masked: self.skip_masked,
            ..Selection::new(self.window.map(|window| window as usize))
        };
        let peaks = read_peaks(self.source, &self.genome, Some(motifs[0].residues()), &selection)?;
        let controls = read_controls(&self.control, &self.genome, &peaks, &selection)?;
        let found = enrich::run(&motifs, &peaks, controls.as_ref(), &self.options, &mut rows, &mut plot)?;
        if let Some(page) = &mut page {
            page.write(enrich::report(&motifs, &peaks, &found.summary)?.html().as_bytes())?;
        }
        outputs.add("output", rows)?;
        outputs.add("report", page)?;
        outputs.add("plot", plot)?;
        Ok(found)
    }
}

/// Find the motifs of a library that look like your own, with p-values
///
/// Writes a row for each significant match, best first within each query. The offset is the number of the
/// library motif's columns before the query's first, overlap is the number of aligned columns, and correlation
/// is Pearson's over their frequencies.
#[derive(Debug, Options)]
#[option(example = "mendov motif compare found.meme -m jaspar.meme --plot matches.svg")]
pub struct Compare {
    /// The motifs to look up, in any format that the library may have; - reads standard input
    #[option(positional, required, value = "QUERIES")]
    pub queries: Vec<Given<Vec<Motif>>>,
    /// The library: a MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE file; may be repeated
    #[option(short = 'm', required)]
    pub motifs: Vec<Given<Vec<Motif>>>,
    /// Look up only the query with this id or name; may be repeated
    #[option(value = "NAME", repeated)]
    pub query: Vec<String>,
    /// Which matches to give.
    #[option(flatten)]
    pub options: compare::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw each query above its best matches as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Compare {
    type Summary = compare::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<compare::Summary>> {
        outputs.with_plot(&self.output, self.figure.canvas(&self.plot)?, |rows, plot| {
            let queries = select(read_motifs(&self.queries)?, &self.query)?;
            compare::run(&queries, &read_motifs(&self.motifs)?, &self.options, rows, plot)
        })
    }
}
