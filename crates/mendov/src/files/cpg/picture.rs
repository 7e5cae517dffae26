//! The picture of a region.

use std::ops::Range;

use mendov_cpg::{Composition, Finder, Island};
use mendov_plot::{Panel, Picture, Tracks};
use mendov_seq::PackedDna;

use crate::files::peaks::Peaks;

/// Composition in sliding windows, the posterior if there is a model, and the calls.
pub(super) fn draw(
    id: &str,
    dna: &PackedDna,
    span: Range<usize>,
    finder: Option<&Finder>,
    islands: &[Island],
) -> Result<Picture, mendov_hmm::Error> {
    let mut posterior = Peaks::new(span.clone());
    let reach = posterior.bin().max(100);
    let window = |centre: usize| {
        (centre as f64, Composition::of(dna, centre.saturating_sub(reach)..dna.len().min(centre + reach)))
    };
    let windows: Vec<_> = span.clone().step_by(posterior.bin()).map(window).collect();
    let panel = |name: &str, value: fn(&Composition) -> f64, threshold| Panel {
        name: name.into(),
        points: windows.iter().map(|(centre, counts)| (*centre, value(counts))).collect(),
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
        panels.push(Panel { threshold: Some(0.5), ..posterior.panel("posterior") });
    }
    panels.push(Panel::boxes(
        "call confidence",
        islands.iter().map(|island| (island.range.clone(), island.confidence())),
        &span,
    ));
    Ok(Tracks { record: id.into(), span, panels }.draw())
}
