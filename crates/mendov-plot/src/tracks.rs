//! Values along a sequence, in panels above one another.

use std::ops::Range;

use kuva::prelude::*;

use crate::{COLOURS, Picture, label};

/// One quantity along the sequence.
#[derive(Clone, Debug)]
pub struct Panel {
    /// For the vertical axis.
    pub name: String,
    /// `(position, value)` in order of position. A value that is NaN leaves a gap in the line.
    pub points: Vec<(f64, f64)>,
    /// The axis covers at least this.
    pub range: Range<f64>,
    /// A level to mark with a dashed line.
    pub threshold: Option<f64>,
    /// Whether to fill the area below the line.
    pub filled: bool,
}

impl Panel {
    /// A panel that is `height` within each range and zero between them.
    pub fn boxes(
        name: &str,
        boxes: impl IntoIterator<Item = (Range<usize>, f64)>,
        span: &Range<usize>,
    ) -> Self {
        let x = |position: usize| position.clamp(span.start, span.end) as f64;
        let corners = |(range, height): (Range<usize>, f64)| {
            [(x(range.start), 0.0), (x(range.start), height), (x(range.end), height), (x(range.end), 0.0)]
        };
        let points = [(span.start as f64, 0.0)]
            .into_iter()
            .chain(boxes.into_iter().flat_map(corners))
            .chain([(span.end as f64, 0.0)]);
        Self { name: name.into(), points: points.collect(), range: 0.0..1.0, threshold: None, filled: true }
    }
}

/// Panels over one span of one record.
#[derive(Clone, Debug)]
pub struct Tracks {
    /// The record's id.
    pub record: String,
    /// 0-based and half-open.
    pub span: Range<usize>,
    /// From the top down.
    pub panels: Vec<Panel>,
}

/// What the axis of a span is labelled with, and the bases in one such unit.
pub(crate) fn unit_of(span: &Range<usize>) -> (&'static str, f64) {
    match span.len() {
        ..5_000 => ("", 1.0),
        5_000..2_000_000 => (" (kb)", 1e3),
        _ => (" (Mb)", 1e6),
    }
}

impl Tracks {
    /// Draws the panels.
    pub fn draw(&self) -> Picture {
        let (unit, scale) = unit_of(&self.span);
        let (left, right) =
            (self.span.start as f64 / scale, self.span.end.max(self.span.start + 1) as f64 / scale);
        let (mut plots, mut layouts) = (Vec::new(), Vec::new());
        for (panel, colour) in self.panels.iter().zip(COLOURS.iter().cycle()) {
            let line = |points: &[(f64, f64)]| {
                let line = LinePlot::new()
                    .with_data(points.iter().map(|&(x, y)| (x / scale, y)))
                    .with_color(*colour)
                    .with_stroke_width(1.2);
                Plot::Line(if panel.filled { line.with_fill().with_fill_opacity(0.45) } else { line })
            };
            let pieces = panel.points.split(|point| point.1.is_nan()).filter(|points| !points.is_empty());
            let mut lines: Vec<Plot> = pieces.map(line).collect();
            // A panel without any plot would lose its axes.
            if lines.is_empty() {
                lines.push(line(&[]));
            }
            plots.push(lines);
            let values = panel.points.iter().map(|point| point.1);
            let (bottom, top) =
                (values.clone().fold(panel.range.start, f64::min), values.fold(panel.range.end, f64::max));
            let layout = Layout::new((left, right), (bottom, top))
                .with_x_axis_min(left)
                .with_x_axis_max(right)
                .with_y_axis_min(bottom)
                .with_y_axis_max(top)
                .with_y_label(label(&panel.name))
                .with_x_label(format!("position in {}{unit}", label(&self.record)))
                .with_force_margins(80.0, 30.0);
            let dashed = |level| ReferenceLine::horizontal(level).with_color("#777777");
            layouts.push(panel.threshold.into_iter().map(dashed).fold(layout, Layout::with_reference_line));
        }
        let title = format!("{}:{}-{}", label(&self.record), self.span.start + 1, self.span.end);
        let figure = Figure::new(self.panels.len(), 1)
            .with_plots(plots)
            .with_layouts(layouts)
            .with_title(title)
            .with_shared_x_all();
        Picture(
            figure
                .with_cell_size(1000.0, 150.0)
                .with_row_height(self.panels.len() - 1, 200.0)
                .with_spacing(4.0)
                .render(),
        )
    }
}
