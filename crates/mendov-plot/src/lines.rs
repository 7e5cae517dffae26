//! Curves on one pair of axes.

use kuva::prelude::*;

use crate::{COLOURS, Picture, label};

/// More curves than colours are left without a legend.
#[derive(Clone, Debug)]
pub struct Lines {
    /// Above the picture.
    pub title: String,
    /// For the horizontal axis.
    pub x: String,
    /// For the vertical axis.
    pub y: String,
    /// Whether the vertical axis is logarithmic.
    pub log_y: bool,
    /// Each curve's name and points.
    pub curves: Vec<(String, Vec<(f64, f64)>)>,
}

impl Lines {
    /// Draws the curves.
    pub fn draw(&self) -> Picture {
        let named = (2..=COLOURS.len()).contains(&self.curves.len());
        let curve = |((name, points), colour): (&(String, Vec<_>), &&str)| {
            let line =
                LinePlot::new().with_data(points.iter().copied()).with_color(*colour).with_stroke_width(1.6);
            Plot::Line(if named { line.with_legend(label(name)) } else { line })
        };
        let plots: Vec<Plot> = self.curves.iter().zip(COLOURS.iter().cycle()).map(curve).collect();
        let along = || self.curves.iter().flat_map(|curve| &curve.1).map(|point| point.0);
        let span = along().fold(f64::NEG_INFINITY, f64::max) - along().fold(f64::INFINITY, f64::min);
        let layout = Layout::auto_from_plots(&plots)
            .with_title(label(&self.title))
            .with_x_label(label(&self.x))
            .with_y_label(label(&self.y));
        // A few iterations or generations would get ticks between them.
        let is_counted = (1.0..25.0).contains(&span) && along().all(|x| x.fract() == 0.0);
        let layout = if is_counted { layout.with_x_tick_step((span / 10.0).ceil()) } else { layout };
        Picture(render_multiple(plots, if self.log_y { layout.with_log_y() } else { layout }))
    }
}
