//! `mendov hmm evaluate`.

use mendov_io::{Error, Result};
use mendov_seq::Region;

use super::labels::{LabelFile, LabelFiles};
use super::{Destination, FigureOptions, Job, Outputs, Report};
use crate::options::Options;
use crate::verbs::hmm::evaluate;

/// Compare calls with known labels
///
/// The truth comes from `labels`. Each label gets its precision, recall and F1, both by base and by segment.
/// A segment is an unbroken run of one label.
#[derive(Debug, Options)]
#[option(example = "mendov hmm evaluate path.bed --labels truth.bed\n\
                    mendov hmm evaluate path.bed --labels coding:CDS=genes.gff3 --unlabelled background")]
pub struct Evaluate {
    /// The calls, as BED from a decoding, or in any form that `labels` takes
    #[option(positional, value = "CALLS")]
    pub calls: Vec<LabelFile>,
    /// The truth.
    #[option(flatten)]
    pub truth: LabelFiles,
    /// What matches a segment.
    #[option(flatten)]
    pub options: evaluate::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw the calls above the truth, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// What to draw, as ID or ID:START-END; by default the first record, by name, that both sides have
    #[option(value = "REGION", requires = "plot")]
    pub plot_region: Option<Region>,
}

impl Job for Evaluate {
    type Summary = evaluate::Summary;

    fn work(mut self, outputs: &mut Outputs) -> Result<Report<evaluate::Summary>> {
        // In `--labels truth.bed calls.bed`, the list of labels has swallowed the calls.
        if self.calls.is_empty() && self.truth.labels.len() > 1 {
            self.calls.extend(self.truth.labels.pop());
        }
        let calls = LabelFiles { labels: self.calls, unlabelled: None };
        let calls = calls.read()?.ok_or_else(|| Error::usage("give a file of calls"))?;
        let truth = self.truth.read()?.ok_or_else(|| Error::usage("give the truth with `labels`"))?;
        outputs.with_plot(&self.output, self.figure.canvas(&self.plot)?, |rows, plot| {
            let report = evaluate::run(&calls, &truth, &self.options, rows)?;
            plot.draw(|| evaluate::picture(&calls, &truth, self.plot_region.as_ref()))?;
            Ok(report)
        })
    }
}
