//! Trace and rank plots of Markov chains.

use kuva::prelude::*;

use crate::{COLOURS, Picture, label};

/// One parameter's row in [`trace_and_rank`].
#[derive(Clone, Debug)]
pub struct Mixing {
    /// The parameter.
    pub name: String,
    /// Each chain's draws.
    pub traces: Vec<Vec<f64>>,
    /// Each chain's counts in equal ranges of rank.
    pub ranks: Vec<Vec<f64>>,
}

/// Draws a row for each parameter: its traces on the left and its rank histograms on the right.
pub fn trace_and_rank(parameters: &[Mixing]) -> Picture {
    let (mut plots, mut layouts) = (Vec::new(), Vec::new());
    for Mixing { name, traces, ranks } in parameters {
        let panels = [
            (traces.iter().map(|trace| outline(trace)).collect::<Vec<_>>(), "draw", label(name), 0.6),
            (
                ranks.iter().map(|counts| steps(counts)).collect(),
                "rank among all chains (%)",
                "draws".into(),
                1.4,
            ),
        ];
        for (curves, x, y, width) in panels {
            let line = |(points, colour): (Vec<(f64, f64)>, &&str)| {
                Plot::Line(LinePlot::new().with_data(points).with_color(*colour).with_stroke_width(width))
            };
            let lines: Vec<Plot> = curves.into_iter().zip(COLOURS.iter().cycle()).map(line).collect();
            layouts.push(Layout::auto_from_plots(&lines).with_x_label(x).with_y_label(y));
            plots.push(lines);
        }
    }
    let figure = Figure::new(parameters.len(), 2).with_plots(plots).with_layouts(layouts);
    Picture(figure.with_cell_size(560.0, 220.0).render())
}

/// A long trace keeps the extremes of each stretch, which is all that a picture can show.
fn outline(trace: &[f64]) -> Vec<(f64, f64)> {
    let stretch = trace.len().div_ceil(1000).max(1);
    let extremes = |(i, draws): (usize, &[f64])| {
        [f64::min, f64::max]
            .map(|pick| ((i * stretch + 1) as f64, draws.iter().copied().fold(draws[0], pick)))
    };
    let mut points: Vec<_> = trace.chunks(stretch).enumerate().flat_map(extremes).collect();
    points.dedup();
    points
}

fn steps(counts: &[f64]) -> Vec<(f64, f64)> {
    let x = |bin: usize| 100.0 * bin as f64 / counts.len() as f64;
    let tops = counts.iter().enumerate().flat_map(|(bin, &count)| [(x(bin), count), (x(bin + 1), count)]);
    [(0.0, 0.0)].into_iter().chain(tops).chain([(100.0, 0.0)]).collect()
}
