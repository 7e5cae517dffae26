//! A lattice of spins.

use std::fmt::Write;

use crate::Picture;
use crate::colours::{BLUE, FAINT};
use crate::key::Symbol;
use crate::picture::{Figure, Frame, WIDE_COLUMN};
use crate::sheet::{MARGIN, Sheet};

struct Lattice {
    title: String,
    size: usize,
    /// The SVG path around the spins that are up, in units of one spin.
    up: String,
}

/// Draws a square of `size` × `size` spins, blue where `is_up(row, column)`. Past 512 a side, it
/// shows the top left corner.
pub fn spins(title: &str, size: usize, is_up: impl Fn(usize, usize) -> bool) -> Picture {
    const MOST: usize = 512;
    let title = if size > MOST { format!("{title} (a corner of {MOST} × {MOST})") } else { title.into() };
    let (size, mut up) = (size.min(MOST), String::new());
    for row in 0..size {
        let (spins, mut column): (Vec<bool>, _) = ((0..size).map(|column| is_up(row, column)).collect(), 0);
        for run in spins.chunk_by(bool::eq) {
            if run[0] {
                write!(up, "M{column} {row}h{0}v1h-{0}z", run.len()).expect("strings grow");
            }
            column += run.len();
        }
    }
    Picture::of(Lattice { title, size, up })
}

impl Figure for Lattice {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = Sheet::titled(frame.width.unwrap_or(WIDE_COLUMN), &self.title);
        let room = sheet.width - 2.0 * MARGIN;
        let height = room.min(WIDE_COLUMN) * frame.stretch;
        let side = room.min(height);
        let (left, top) = ((sheet.width - side) / 2.0, sheet.grow(height + MARGIN));
        sheet.rectangle([left, top, side, side], FAINT);
        sheet.add(format_args!(
            r#"<g transform="translate({left} {top}) scale({})">"#,
            side / self.size.max(1) as f64
        ));
        sheet.fill(&self.up, BLUE);
        sheet.add("</g>");
        sheet.key(&[(Symbol::Box(BLUE), "spin up"), (Symbol::Box(FAINT), "spin down")]);
        sheet
    }
}
