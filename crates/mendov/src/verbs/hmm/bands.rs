//! Paths and known labels along one record, for a picture.

use std::collections::BTreeSet;
use std::ops::Range;

use mendov_io::Text;
use mendov_plot::{Band, Segmentation, Signal};

use super::observed::Observed;
use super::{Labels, Unlabelled};

/// The picture of a path through one record of a batch, with the numbers that it explains.
pub(super) fn of_path(
    batch: &dyn Observed,
    index: usize,
    labels: &[String],
    runs: &[(Range<usize>, usize)],
) -> Segmentation {
    let grid = batch.grid(index);
    let span = grid.span(0..grid.len());
    let mut path = Band { name: "decoded".into(), runs: Vec::new() };
    runs.iter().for_each(|(rows, label)| path.push(grid.span(rows.clone()), *label));

    let (tracks, values) = batch.numbers(index).unwrap_or_default();
    let signal = |(track, name): (usize, &String)| {
        let rows = (0..grid.len()).map(|row| (grid.interval(row), values[row * tracks.len() + track]));
        Signal::new(name, &span, rows)
    };
    let signals = tracks.iter().enumerate().map(signal).collect();
    Segmentation { record: batch.id(index).into(), span, labels: labels.to_vec(), bands: vec![path], signals }
}

/// Adds a band of known labels. Those that are `stranded` get their strand's sign.
pub(super) fn add(picture: &mut Segmentation, name: &str, known: &Labels, stranded: &BTreeSet<Text>) {
    let Segmentation { record, span, labels, bands, .. } = picture;
    let mut band = Band { name: name.into(), runs: Vec::new() };
    let mut paint = |bases: Range<usize>, label: Option<&str>| {
        let bases = bases.start.max(span.start)..bases.end.min(span.end);
        if let Some(label) = label.filter(|_| !bases.is_empty()) {
            let index = labels.iter().take_while(|known| *known != label).count();
            labels.extend((index == labels.len()).then(|| label.into()));
            band.push(bases, index);
        }
    };
    let of_gaps = if let Unlabelled::Label(label) = known.unlabelled() { Some(label.as_str()) } else { None };
    let mut end = 0;
    for (bases, label) in known.parts(record, stranded) {
        paint(end..bases.start, of_gaps);
        end = bases.end;
        paint(bases, label.as_deref());
    }
    paint(end..usize::MAX, of_gaps);
    bands.push(band);
}
