//! Curves on one pair of axes.

use crate::Picture;
use crate::axes::{Axis, Numbers};
use crate::colours::OF_LINES;
use crate::key::Symbol;
use crate::picture::{Figure, Frame, WIDE_COLUMN};
use crate::sheet::{Sheet, Stroke};

/// A curve of up to this many points has a dot at each.
const MOST_MARKED: usize = 60;

/// More curves than colours are left without a key.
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
    /// Draws the curves. Unless it is logarithmic, the vertical axis includes zero.
    pub fn draw(mut self) -> Picture {
        if self.log_y {
            self.curves.iter_mut().flat_map(|curve| &mut curve.1).for_each(|point| point.1 = point.1.log10());
        }
        Picture::of(self)
    }

    fn axes(&self) -> [Axis; 2] {
        let points = || self.curves.iter().flat_map(|curve| &curve.1);
        let (along, up) = (points().map(|point| point.0), points().map(|point| point.1));
        let is_counted = points().all(|point| point.0.fract() == 0.0);
        let x = Axis::covering(&self.x, along, if is_counted { Numbers::Whole } else { Numbers::Real });
        let y = if self.log_y {
            Axis::covering(&self.y, up, Numbers::Logarithms)
        } else {
            Axis::covering(&self.y, up.chain([0.0]), Numbers::Real)
        };
        [x, y.rounded()]
    }
}

impl Figure for Lines {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = Sheet::titled(frame.width.unwrap_or(WIDE_COLUMN), &self.title);
        let [x, y] = self.axes();
        let chart = sheet.add_chart(&x, &y, 0.5 * sheet.width.min(WIDE_COLUMN) * frame.stretch);
        let (has_colours, mut key) = (self.curves.len() <= OF_LINES.len(), Vec::new());
        for ((name, points), &colour) in self.curves.iter().zip(OF_LINES.iter().cycle()) {
            let stroke = Stroke::new(colour, if has_colours { 1.7 } else { 1.0 });
            sheet.line(points.iter().map(|&point| chart.place(point)), stroke);
            if has_colours && points.len() <= MOST_MARKED {
                points.iter().for_each(|&point| sheet.disc(chart.place(point), 2.4, colour));
            }
            key.push((Symbol::Line(stroke), name.as_str()));
        }
        if has_colours && key.len() > 1 {
            sheet.key(&key);
        }
        sheet
    }
}
