//! `mendov cpg annotate`.

use mendov_io::{Error, Input, Origin, Result};
use mendov_seq::Sizes;
use mendov_seq::annotation::Annotation;
use mendov_seq::browser::Bed;

use crate::files::regions::RegionRow;
use crate::files::{Destination, Given, Job, Outputs, Report, Stored};
use crate::options::{Options, Value};
use crate::verbs::cpg::annotate::{self, Flank};

/// Place each island among the genes, and list the shores and shelves around it
///
/// Each row has an island's nearest start of transcription, the distance to it, and its context: promoter,
/// gene_body or intergenic.
#[derive(Debug, Options)]
#[option(example = "mendov cpg annotate islands.bed --genes gencode.gtf.gz\n\
                    mendov cpg annotate islands.bed --flanks flanks.bed --sizes genome.fa.fai")]
pub struct Annotate {
    /// The islands or any other regions, as BED, GFF3 or a table; - reads standard input
    #[option(positional, required, value = "ISLANDS")]
    pub islands: Origin,
    /// The genes, as GTF, GFF3 or BED; or a BED of their starts of transcription
    #[option(value = "FILE")]
    pub genes: Option<Origin>,
    /// The length of each chromosome, at which `flanks` end; a chrom.sizes or .fai file
    #[option(value = "FILE")]
    pub sizes: Option<Given<Sizes>>,
    /// What counts as near.
    #[option(flatten)]
    pub options: annotate::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the shores and shelves, as BED4
    pub flanks: Destination,
}

impl Job for Annotate {
    type Summary = annotate::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<annotate::Summary>> {
        if self.genes.is_none() && self.flanks == Destination::Nowhere {
            return Err(Error::usage("give `genes`, `flanks` or both"));
        }
        let (flanks, ending) = self.flanks.regions()?;
        let mut sinks = annotate::Sinks { islands: self.output.table()?, flanks };
        let islands = Annotation::read_regions(self.islands.open()?, |_| true)?;
        let sizes = self.sizes.map(|sizes| sizes.read()).transpose()?;
        let genes = self.genes.map(|file| read_genes(&file, |_| true)).transpose()?;
        let report =
            annotate::run(&islands.elements, genes.as_ref(), sizes.as_deref(), &self.options, &mut sinks)?;
        outputs.add("output", sinks.islands)?;
        outputs.add_regions("flanks", sinks.flanks, ending)?;
        Ok(report)
    }
}

/// Refuses a file that was read whole and gave no genes.
pub(super) fn read_genes(file: &Origin, is_wanted: impl Fn(&str) -> bool) -> Result<Annotation> {
    let genes = Annotation::read_genes(file.open()?, &is_wanted)?;
    if genes.chroms.is_empty() || (genes.elements.is_empty() && genes.chroms.iter().all(|id| is_wanted(id))) {
        let problem = "there are no genes here; give GTF with gene_id and transcript_id, GFF3 with ID and Parent, or BED";
        return Err(Error::new(problem).in_file(file.name()));
    }
    Ok(genes)
}

impl Stored for Sizes {
    const NAME: &str = "table";

    fn read(input: Input) -> Result<Self> {
        Self::read(input)
    }

    fn of_named(items: &[(String, Value)]) -> Option<Self> {
        let size = |(id, length): &(String, Value)| match length {
            Value::Integer(length) => Some((id.clone(), usize::try_from(*length).ok()?)),
            Value::Real(length) if length.fract() == 0.0 && *length >= 0.0 => {
                Some((id.clone(), *length as usize))
            }
            _ => None,
        };
        items.iter().map(size).collect::<Option<Vec<_>>>().filter(|sizes| !sizes.is_empty()).map(Self)
    }
}

impl RegionRow for Flank {
    fn bed(&self) -> Bed<'_> {
        let (chrom_length, range) = (self.record_length, self.start..self.end);
        Bed { chrom: &self.chrom, chrom_length, range, name: self.name, confidence: None }
    }
}
