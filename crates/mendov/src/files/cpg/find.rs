//! `mendov cpg find`.

use std::path::PathBuf;

use mendov_hmm::Model;
use mendov_io::{Dialect, Number, Output, Result, Sink, TextBuffer};

use crate::files::{Destination, Given, Job, Outputs, Report, Source};
use crate::options::Options;
use crate::verbs::TableOptions;
use crate::verbs::cpg::find::{self, Call};

/// Find the CpG islands of a genome; no masking and no model file needed
///
/// Writes BED6 with the confidence, from 0 to 1000, as the score. An output named FILE.tsv has each
/// island's statistics, and FILE.gff3 is GFF3.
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
    /// Draw the region, or else the first record, as FILE.svg or FILE.png
    pub plot: Destination,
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
        let islands = self.output.sink(&FORMATS, |output, open| open(output))?;
        let mut sinks = find::Sinks { islands, track: self.track.track()?, plot: self.plot.canvas()? };
        let model_file = self.save_model.file(&["toml"])?;
        let model = self.model.map(|model| model.read()).transpose()?;
        let report = find::run(&self.source, model.as_deref(), &self.options, &mut sinks)?;
        outputs.add("output", sinks.islands)?;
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

type Open = fn(Output) -> Result<Sink<Call>>;

const FORMATS: [(&str, Open); 5] = [
    ("bed", |output| Ok(Sink::formatted(output, write_bed))),
    ("tsv", |output| Ok(Sink::table(output, Dialect::Tsv))),
    ("csv", |output| Ok(Sink::table(output, Dialect::Csv))),
    ("gff3", open_gff),
    ("gff", open_gff),
];

/// BED and GFF have a score from 0 to 1000.
fn browser_score(call: &Call) -> f64 {
    (call.confidence * 1000.0).round()
}

fn write_bed(call: &Call, text: &mut TextBuffer) {
    let [chrom, name] = [&call.chrom, &call.name].map(|name| Dialect::Bed.quote(name));
    writeln!(text, "{chrom}\t{}\t{}\t{name}\t{}\t.", call.start, call.end, browser_score(call));
}

fn open_gff(mut output: Output) -> Result<Sink<Call>> {
    writeln!(output, "##gff-version 3")?;
    Ok(Sink::formatted(output, |call: &Call, text| {
        let [chrom, name] = [&call.chrom, &call.name].map(|name| escape(name));
        let [gc, ratio, bits] = [call.gc_share, call.observed_expected, call.log_odds_bits].map(Number);
        let (start, end, score, cpg) = (call.start + 1, call.end, browser_score(call), call.cpg_count);
        write!(text, "{chrom}\tmendov\tCpG_island\t{start}\t{end}\t{score}\t.\t.\t");
        writeln!(
            text,
            "ID={name};cpg_count={cpg};gc_share={gc};observed_expected={ratio};log_odds_bits={bits}"
        );
    }))
}

/// Percent-encodes all but the characters that GFF3 allows in a sequence id.
fn escape(text: &str) -> String {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".:^*$@!+_?-|".contains(&byte);
    text.bytes()
        .map(|byte| if allowed(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
