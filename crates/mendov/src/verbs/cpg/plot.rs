//! The picture of saved calls.

use std::fmt;

use mendov_io::{Error, Result, Row, excerpt};
use mendov_plot::{Lane, Picture};
use mendov_seq::annotation::Annotation;
use mendov_seq::{Region, Sizes};

use super::Context;
use super::context::{blocks_in, on_record};
use super::spellings::{Spellings, examples};
use crate::verbs::{Named, Report, counted};

/// What was drawn.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The record.
    pub chrom: String,
    /// The first base, counted from 0.
    pub start: usize,
    /// The base after the last.
    pub end: usize,
    /// The calls in that span.
    pub calls: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "drew {}:{}-{} with {}", self.chrom, self.start + 1, self.end, counted(self.calls, "call"))
    }
}

/// Draws a track for each set of calls, in their context. A region without an end reaches to the length
/// in `sizes`, or else to the last feature of any track.
pub fn run(
    calls: &[Named<Annotation>],
    mut context: Context,
    region: &Region,
    sizes: Option<&Sizes>,
) -> Result<(Picture, Report<Summary>)> {
    let ids: Vec<&str> = calls.iter().flat_map(|track| &track.value.chroms).map(|id| id.as_str()).collect();
    let named = ids.iter().find_map(|&id| Some((id, region.range_in(id)?)));
    let (id, wanted) =
        named.unwrap_or_else(|| (region.id(), region.range_in(region.id()).unwrap_or_default()));
    let shown = excerpt(id.as_bytes());
    let last_end = context.last_end(calls, id).ok_or_else(|| {
        Error::new(format_args!("no track has anything on '{shown}'; the calls are on {}", examples(&ids)))
    })?;
    let span = match sizes {
        Some(sizes) => {
            let spellings = Spellings::new(&[id], sizes.ids(), "`sizes`");
            let size = sizes.0.iter().find(|(name, _)| Some(name.as_str()) == spellings.get(id));
            let lacks = || Error::new(format_args!("`sizes` lacks '{shown}'; it has {}", spellings.examples));
            let span = region.clip(wanted, size.ok_or_else(lacks)?.1)?;
            context.warnings.extend(spellings.warning);
            span
        }
        None if wanted.end == usize::MAX => wanted.start..last_end,
        None => wanted,
    };
    if span.is_empty() {
        return Err(Error::new(format_args!(
            "the region starts after the last feature on '{shown}'; give its end"
        )));
    }
    let (mut lanes, mut count) = (Vec::new(), 0);
    for Named { name, value } in calls {
        let blocks = blocks_in(on_record(value, name, id, &mut context.warnings), &span);
        count += blocks.len();
        lanes.push(Lane::Calls(name.clone(), blocks));
    }
    let summary = Summary { chrom: id.into(), start: span.start, end: span.end, calls: count };
    let picture = context.draw(id, span, lanes, Vec::new());
    Ok((picture, Report { summary, warnings: context.warnings }))
}
