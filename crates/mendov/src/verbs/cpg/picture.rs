//! The picture of a region.

use std::ops::Range;

use mendov_cpg::{Composition, Finder, Found};
use mendov_plot::{Block, Browser, Lane, Panel, Picture};
use mendov_seq::PackedDna;

use super::Context;
use crate::verbs::bins::Bins;

/// Composition in sliding windows, the posterior if there is a model, and the calls in their context.
/// Runs of N are left blank.
pub(super) fn draw(
    id: &str,
    dna: &PackedDna,
    span: Range<usize>,
    finder: Option<&Finder>,
    found: &Found,
    context: &mut Context,
) -> Result<Picture, mendov_hmm::Error> {
    let mut posterior = Bins::new(span.clone());
    let (width, reach) = (posterior.width(), posterior.width().max(100));
    let window = |start: usize| {
        let (bin, centre) = (start..span.end.min(start + width), start.midpoint(span.end.min(start + width)));
        let is_gap = dna.unknown_in(bin.clone()).any(|run| run == bin);
        let around = centre.saturating_sub(reach)..dna.len().min(centre + reach);
        (centre as f64, (!is_gap).then(|| Composition::of(dna, around)))
    };
    let windows: Vec<_> = span.clone().step_by(width).map(window).collect();
    let panel = |name: &str, value: fn(&Composition) -> f64, threshold| Panel {
        name: name.into(),
        points: windows
            .iter()
            .map(|(centre, counts)| (*centre, counts.as_ref().map_or(f64::NAN, value)))
            .collect(),
        range: 0.0..1.0,
        threshold: Some(threshold),
        filled: false,
    };
    // In a window with hardly any C or G the ratio is noise, and would set the axis.
    let mut panels = vec![
        panel("GC share", Composition::gc_share, 0.5),
        panel("CpG obs/exp", |counts| counts.cpg_ratio().min(2.0), 0.6),
    ];
    if let Some(finder) = finder {
        finder.posterior(
            &[dna],
            std::slice::from_ref(&span),
            |block| (block.start, block.values.to_vec()),
            |(start, values)| {
                posterior.add(start, values);
                Ok::<_, mendov_hmm::Error>(())
            },
        )?;
        let mut panel = Panel { threshold: Some(Finder::LEVEL), ..posterior.panel("posterior") };
        // Bases that got no posterior are undepleted.
        for ((_, mean), (_, counts)) in panel.points.iter_mut().zip(&windows) {
            if mean.is_nan() && counts.is_some() {
                *mean = 0.0;
            }
        }
        panels.push(panel);
    }
    let mut lanes: Vec<Lane> = panels.into_iter().map(Lane::Curve).collect();
    if found.undepleted_in(&span) > 0 {
        lanes.push(Lane::Regions(
            "undepleted".into(),
            found.undepleted.iter().cloned().map(Block::of).collect(),
        ));
    }
    let calls = found.islands.iter().map(|island| (island.range.clone(), island.confidence()));
    if span.len() <= Browser::MOST_DETAILED_BASES {
        lanes.push(Lane::Curve(Panel::boxes("call confidence", calls, &span)));
    }
    let islands = found.islands.iter().map(|island| Block::of(island.range.clone())).collect();
    Ok(context.draw(id, span, vec![Lane::Calls("islands".into(), islands)], lanes))
}
