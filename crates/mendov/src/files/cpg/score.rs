//! `mendov cpg score`.

use mendov_io::Result;

use crate::files::{Destination, Job, Outputs, Report, Source};
use crate::options::Options;
use crate::verbs::Processed;
use crate::verbs::cpg::score;

/// Score whole sequences: log-odds of the textbook's island chain over its background chain
#[derive(Debug, Options)]
#[option(example = "mendov cpg score --seq CGCG")]
pub struct Score {
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// The scores
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Score {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        outputs.with_table(&self.output, |rows| score::run(&self.source, rows))
    }
}
