//! How much more of each state there is at each distance from anchors than in the whole genome.

use mendov_chromatin::{Anchors, Segmentation, chromhmm};
use mendov_io::{Error, Result, Row, Text};

use super::enrich::{Sinks, Summary, nothing_shared};
use crate::options::{self, Options as _};
use crate::verbs::Report;

const MOST_STEPS: usize = 1000;

/// Where to look.
#[derive(Clone, Debug, PartialEq, options::Options)]
pub struct Options {
    /// Look up to so many bases before and after each anchor
    #[option(default = 2000, range = 0..=1e9)]
    pub reach: usize,
    /// The bases from one offset to the next
    #[option(default = 200, range = 1..=1e9)]
    pub spacing: usize,
}

impl Options {
    pub(super) fn offsets(&self) -> Vec<i64> {
        let steps = (self.reach / self.spacing) as i64;
        (-steps..=steps).map(|step| step * self.spacing as i64).collect()
    }
}

/// One state at one distance from the anchors.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Neighbor {
    /// As the segments name it.
    pub state: Text,
    /// In bases along each anchor's strand.
    pub offset: i64,
    /// The share of the anchors that have the state there, over its share of all segments.
    pub fold: f64,
    /// The anchors that have it there.
    pub anchors: u64,
}

/// Gives the rows state by state.
pub fn run(
    segmentation: &Segmentation,
    anchors: &Anchors,
    options: &Options,
    sinks: &mut Sinks<Neighbor>,
) -> Result<Report<Summary>> {
    options.check()?;
    if options.reach / options.spacing > MOST_STEPS {
        return Err(Error::usage(format_args!("`reach` may be at most {MOST_STEPS} times `spacing`")));
    }
    let offsets = options.offsets();
    let found = segmentation.neighborhood(anchors, &offsets);
    if found.totals.iter().all(|&total| total == 0) {
        return Err(nothing_shared("anchor", segmentation));
    }
    for state in found.occurring() {
        sinks.rows.extend(found.folds(state).enumerate().map(|(column, fold)| Neighbor {
            state: found.states[state].as_str().into(),
            offset: offsets[column],
            fold,
            anchors: found.counts[state][column],
        }))?;
    }
    sinks.finish(&found, "Distance from the anchor (bp)", chromhmm::neighborhood)?;
    Ok(Report::new(Summary { states: found.states.len(), columns: offsets.len(), unit: "offset" }))
}
