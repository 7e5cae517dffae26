//! `mendov pop roh`.

use mendov_io::{Dialect, Origin, Output, Result, Sink, TextBuffer};
use mendov_popgen::roh::GeneticMap;

use super::{Cohort, GenotypeFile};
use crate::files::{Destination, FigureOptions, Job, Outputs, Report};
use crate::options::Options;
use crate::verbs::pop::roh::{self, Run};

/// Find runs of homozygosity, and each person's inbreeding
///
/// Each person is judged by the allele frequencies of the cohort, of their group, or of an INFO field. Missing
/// calls carry no information, and no run crosses a gap. X is searched only in females, Y and MT in nobody.
#[derive(Debug, Options)]
#[option(example = "mendov pop roh cohort.vcf.gz --inbreeding f.tsv --plot runs.png -o runs.tsv\n\
                    mendov pop roh chr*.bcf --samples panel.tsv --by pop --map genetic_map.txt.gz\n\
                    mendov pop roh patient.vcf.gz --frequency-field gnomAD_AF --min-length 1e6")]
pub struct Roh {
    /// VCF, BCF or PLINK, sorted by position; - reads standard input. Several files, such as one for each
    /// chromosome, must have the same samples
    #[option(positional, required)]
    pub genotypes: Vec<GenotypeFile>,
    /// A genetic map with the columns chrom, position and cM, or PLINK's .map or .bim; repeat it for
    /// more files. By default a megabase is a centimorgan
    #[option(value = "FILE")]
    pub map: Vec<Origin>,
    /// The model, and which runs to keep.
    #[option(flatten)]
    pub options: roh::Options,
    /// The runs, as a table or as FILE.bed
    #[option(default = "-")]
    pub output: Destination,
    /// Also write each sample's share of the autosomes that lies in runs
    pub inbreeding: Destination,
    /// Draw the runs along the genome, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// The people and sites.
    #[option(flatten)]
    pub cohort: Cohort,
}

impl Job for Roh {
    type Summary = roh::Summary;

    fn work(mut self, outputs: &mut Outputs) -> Result<Report<roh::Summary>> {
        let formats = [("tsv", Dialect::Tsv), ("csv", Dialect::Csv), ("bed", Dialect::Bed)];
        let mut sinks = roh::Sinks {
            runs: self.output.sink(&formats, open_runs)?,
            inbreeding: self.inbreeding.table()?,
            plot: self.figure.canvas(&self.plot)?,
        };
        let mut map = GeneticMap::default();
        self.map.iter().try_for_each(|file| map.read(file.open()?))?;
        // The children of related parents are whom the search is for.
        self.cohort.options.nonfounders = true;
        let reader = self.cohort.open_calls(&self.genotypes)?;
        let subset = self.cohort.subset(&reader)?;
        let report = roh::run(reader, &subset, &map, &self.options, &mut sinks)?;
        outputs.add("output", sinks.runs)?;
        outputs.add("inbreeding", sinks.inbreeding)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}

/// In BED, the sample is the name and the confidence a score from 0 to 1000.
fn open_runs(output: Output, dialect: Dialect) -> Result<Sink<Run>> {
    if dialect != Dialect::Bed {
        return Ok(Sink::table(output, dialect));
    }
    Ok(Sink::formatted(output, |run: &Run, text: &mut TextBuffer| {
        let (chrom, sample) = (Dialect::Bed.quote(&run.chrom), Dialect::Bed.quote(&run.sample));
        writeln!(text, "{chrom}\t{}\t{}\t{sample}\t{:.0}", run.start, run.end, 1000.0 * run.confidence);
    }))
}
