//! Restriction maps.

use crate::Picture;
use crate::axes::{Axis, Numbers, RIGHT};
use crate::colours::{INK, SKY};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{MARGIN, Sheet, Stroke};
use crate::text::{LABEL, TINY, number};

const BAR: f64 = 8.0;

/// Digests of one molecule, as bars above one another. A circle is drawn opened at its origin.
#[derive(Clone, Debug)]
pub struct RestrictionMap {
    /// Above the picture.
    pub title: String,
    /// The name of the axis, with the unit of the fragments if that is known.
    pub axis: &'static str,
    /// Each bar's name, where its first fragment starts as a share of the molecule, and its fragments.
    pub bars: Vec<(String, f64, Vec<f64>)>,
}

impl RestrictionMap {
    /// Draws the bars, with each fragment's length where it fits.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }
}

impl Figure for RestrictionMap {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = Sheet::titled(frame.width.unwrap_or(PAGE), &self.title);
        let names = LABEL.widest(self.bars.iter().map(|bar| &bar.0)).min(sheet.width / 4.0);
        let left = names + 2.0 * MARGIN;
        let width = sheet.width - left - RIGHT;
        for (name, start, fragments) in &self.bars {
            let y = sheet.grow(28.0 + 12.0 * frame.stretch) + BAR;
            sheet.text([left - MARGIN, y], &LABEL.shortened(name, names), LABEL.ends());
            sheet.rectangle([left, y - BAR / 2.0, width, BAR], SKY);
            draw_fragments(&mut sheet, [left, y], width, *start, fragments);
        }
        if let Some((.., fragments)) = self.bars.first() {
            let numbers =
                if fragments.iter().all(|it| it.fract() == 0.0) { Numbers::Whole } else { Numbers::Real };
            sheet.add_axis(&Axis::covering(self.axis, [0.0, fragments.iter().sum()], numbers), left, width);
        }
        sheet
    }
}

fn draw_fragments(sheet: &mut Sheet, [left, y]: [f64; 2], width: f64, start: f64, fragments: &[f64]) {
    let scale = width / fragments.iter().sum::<f64>();
    // The left end of a linear molecule is no cut.
    let (mut x, mut marked) = (start * width, if start == 0.0 { 0.0 } else { f64::NEG_INFINITY });
    for length in fragments {
        // Cuts that nearly coincide would only swell the file.
        if x - marked >= 0.3 {
            sheet.line([y - BAR, y + BAR].map(|y| [left + x % width, y]), Stroke::new(INK, 1.1));
            marked = x;
        }
        // A fragment across the origin has its length under its longer part.
        let (from, to) = (x % width, x % width + length * scale);
        let (from, to) = if to - width > width - from { (0.0, to - width) } else { (from, to.min(width)) };
        let caption = number((length * 1e3).round() / 1e3, false);
        if to - from > TINY.width(&caption) + 3.0 {
            sheet.text([left + from.midpoint(to), y + BAR + 5.0], &caption, TINY);
        }
        x += length * scale;
    }
}
