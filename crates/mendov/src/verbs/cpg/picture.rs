//! The picture of a region.

use std::ops::Range;

use mendov_cpg::{Composition, Finder, Found};
use mendov_plot::{Panel, Picture, Tracks};
use mendov_seq::PackedDna;

use crate::verbs::bins::Bins;

/// Composition in sliding windows, the posterior if there is a model, and the calls.
/// Runs of N are left blank.
pub(super) fn draw(
    id: &str,
    dna: &PackedDna,
    span: Range<usize>,
    finder: Option<&Finder>,
    found: &Found,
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
        let mut panel = Panel { threshold: Some(0.5), ..posterior.panel("posterior") };
        // Bases that got no posterior are undepleted.
        for ((_, mean), (_, counts)) in panel.points.iter_mut().zip(&windows) {
            if mean.is_nan() && counts.is_some() {
                *mean = 0.0;
            }
        }
        panels.push(panel);
    }
    if found.undepleted_in(&span) > 0 {
        panels.push(Panel::boxes(
            "undepleted",
            found.undepleted.iter().map(|bases| (bases.clone(), 1.0)),
            &span,
        ));
    }
    panels.push(Panel::boxes(
        "call confidence",
        found.islands.iter().map(|island| (island.range.clone(), island.confidence())),
        &span,
    ));
    Ok(Tracks { record: id.into(), span, panels }.draw())
}
