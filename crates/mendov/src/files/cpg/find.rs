//! `mendov cpg find`.

use std::path::PathBuf;

use mendov_hmm::Model;
use mendov_io::{Number, Result, TextBuffer};
use mendov_seq::browser::Bed;

use super::TrackFiles;
use crate::files::regions::{RegionRow, WriteLine};
use crate::files::{Destination, FigureOptions, Given, Job, Outputs, Report, Source};
use crate::options::Options;
use crate::verbs::TableOptions;
use crate::verbs::cpg::find::{self, Call};

/// Find the CpG islands of a genome; no masking and no model file needed
///
/// Writes BED6 with the confidence, from 0 to 1000, as the score. An output named FILE.tsv has each
/// island's statistics, FILE.gff3 is GFF3, and FILE.bb is bigBed. FILE.bed.gz comes with its tabix index.
#[derive(Debug, Options)]
#[option(example = "mendov cpg find genome.fa.gz > islands.bed")]
pub struct Find {
    /// The genome.
    #[option(flatten, without = TableOptions::NAMES)]
    pub source: Source,
    /// Use this model, whose island states have the label "island", and fit nothing
    #[option(short = 'm')]
    pub model: Option<Given<Model>>,
    /// How to find islands.
    #[option(flatten)]
    pub options: find::Options,
    /// The islands
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the posterior of each base, as FILE.bw or FILE.bedGraph
    pub track: Destination,
    /// Also write the model that was used
    pub save_model: Destination,
    /// Draw the region, or else the first record, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// What else `plot` shows.
    #[option(flatten)]
    pub tracks: TrackFiles,
}

impl Find {
    /// A run with the defaults.
    pub fn new(source: Source, output: impl Into<PathBuf>) -> Self {
        Self { source, output: Destination::File(output.into()), ..Self::default() }
    }
}

impl Job for Find {
    type Summary = find::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<find::Summary>> {
        let ((islands, ending), track, plot) =
            (self.output.regions()?, self.track.track()?, self.figure.canvas(&self.plot)?);
        let context = self.tracks.read_for(&plot, self.source.region.as_ref())?;
        let mut sinks = find::Sinks { islands, track, plot, context };
        let model_file = self.save_model.file(&["toml"])?;
        let model = self.model.map(|model| model.read()).transpose()?;
        let mut report = find::run(&self.source, model.as_deref(), &self.options, &mut sinks)?;
        report.warnings.append(&mut sinks.context.warnings);
        outputs.add_regions("output", sinks.islands, ending)?;
        outputs.add("track", sinks.track)?;
        outputs.add("plot", sinks.plot)?;
        if let Some(model) = report.summary.model.clone() {
            outputs.add_value("save_model", model, model_file, |model, file| {
                write!(file, "# The model of `mendov cpg find`; pass it back with -m.\n{model}")
            })?;
        }
        Ok(report)
    }
}

impl RegionRow for Call {
    const GFF: Option<WriteLine<Self>> = Some(write_gff);

    fn bed(&self) -> Bed<'_> {
        Bed {
            chrom: &self.chrom,
            chrom_length: Some(self.record_length),
            range: self.start..self.end,
            name: &self.name,
            confidence: Some(self.confidence),
        }
    }
}

fn write_gff(call: &Call, text: &mut TextBuffer) {
    let [chrom, name] = [&call.chrom, &call.name].map(|name| escape(name));
    let [gc, ratio, bits] = [call.gc_share, call.observed_expected, call.log_odds_bits].map(Number);
    let (start, end, cpg) = (call.start + 1, call.end, call.cpg_count);
    let score = call.bed().score().unwrap_or_default();
    write!(text, "{chrom}\tmendov\tCpG_island\t{start}\t{end}\t{score}\t.\t.\t");
    writeln!(text, "ID={name};cpg_count={cpg};gc_share={gc};observed_expected={ratio};log_odds_bits={bits}");
}

/// Percent-encodes all but the characters that GFF3 allows in a sequence id.
fn escape(text: &str) -> String {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".:^*$@!+_?-|".contains(&byte);
    text.bytes()
        .map(|byte| if allowed(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
