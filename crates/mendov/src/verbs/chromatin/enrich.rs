//! How much more of each state there is within annotations than in the whole genome.

use std::fmt;

use mendov_chromatin::{Annotation, Enrichment, Segmentation, chromhmm};
use mendov_io::{Error, Output, Result, Row, Sink, Text, excerpt};
use mendov_plot::{HeatMap, Shading};

use crate::verbs::{Canvas, Report, counted};

/// One state within one annotation.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Overlap {
    /// As the segments name it.
    pub state: Text,
    /// The name of its file.
    pub annotation: Text,
    /// The state's share of the annotation, over its share of all segments.
    pub fold: f64,
    /// The bases in both.
    pub overlap_bases: u64,
    /// The state's bases.
    pub state_bases: u64,
    /// The annotation's bases that lie in any segment.
    pub annotation_bases: u64,
}

/// Where the results go.
pub struct Sinks<R> {
    /// A row for each state and column.
    pub rows: Sink<R>,
    /// The same as ChromHMM's table, with a row for each state.
    pub matrix: Option<Output>,
    /// The same as a heat map.
    pub plot: Canvas,
}

/// What was compared.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The states in the segments.
    pub states: usize,
    /// The annotations, or the offsets from the anchors.
    pub columns: usize,
    /// What to call one of those.
    #[row(skip)]
    pub(super) unit: &'static str,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "found the enrichment of {} for {}",
            counted(self.states, "state"),
            counted(self.columns, self.unit)
        )
    }
}

/// Gives the rows state by state.
pub fn run(
    segmentation: &Segmentation,
    annotations: &[Annotation],
    sinks: &mut Sinks<Overlap>,
) -> Result<Report<Summary>> {
    let found = segmentation.overlap(annotations);
    let empty = found.columns.iter().zip(&found.totals).filter(|&(_, &total)| total == 0);
    let warnings: Vec<String> = empty.map(|(name, _)| outside(name)).collect();
    if warnings.len() == annotations.len() {
        return Err(nothing_shared("annotation", segmentation));
    }
    for state in found.occurring() {
        sinks.rows.extend(found.folds(state).enumerate().map(|(column, fold)| Overlap {
            state: found.states[state].as_str().into(),
            annotation: found.columns[column].as_str().into(),
            fold,
            overlap_bases: found.counts[state][column],
            state_bases: found.state_bases[state],
            annotation_bases: found.totals[column],
        }))?;
    }
    sinks.finish(&found, "", chromhmm::overlap)?;
    Ok(Report {
        summary: Summary { states: found.states.len(), columns: annotations.len(), unit: "annotation" },
        warnings,
    })
}

impl<R> Sinks<R> {
    pub(super) fn finish(
        &mut self,
        found: &Enrichment,
        heading: &'static str,
        as_text: fn(&Enrichment) -> String,
    ) -> Result<()> {
        const MOST_CELLS: usize = 20_000;
        self.matrix.iter_mut().try_for_each(|file| file.write(as_text(found).as_bytes()))?;
        self.plot.draw(|| {
            if found.states.len() * found.columns.len() > MOST_CELLS {
                return Err(Error::usage(format_args!(
                    "a heat map has room for {MOST_CELLS} cells; leave out `plot`"
                )));
            }
            Ok(heat_map(found).draw_under(heading))
        })
    }
}

pub(super) fn heat_map(found: &Enrichment) -> HeatMap {
    // Extensions would only make the names longer.
    let plain = |name: &String| {
        [".gz", ".bed"]
            .iter()
            .fold(name.as_str(), |name, end| name.strip_suffix(end).unwrap_or(name))
            .to_owned()
    };
    HeatMap {
        rows: found.states.iter().map(|state| (state.clone(), None)).collect(),
        columns: found.columns.iter().map(plain).collect(),
        values: (0..found.states.len()).map(|state| found.folds(state).collect()).collect(),
        shading: Shading::Fold,
        quantity: "Fold enrichment".into(),
    }
}

pub(super) fn outside(name: &str) -> String {
    format!(
        "nothing in {} lies within the segments; are its chromosomes named like theirs?",
        excerpt(name.as_bytes())
    )
}

pub(super) fn nothing_shared(what: &str, segmentation: &Segmentation) -> Error {
    let first = excerpt(segmentation.first_chrom().as_bytes());
    Error::new(format_args!(
        "no {what} lies within the segments, which are on chromosomes such as {first}; use one assembly, and name its chromosomes alike"
    ))
}
