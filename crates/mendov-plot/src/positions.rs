//! Where the sites of a motif lie in their sequences.

use crate::axes::{Axis, BELOW, Chart, Numbers, RIGHT};
use crate::colours::BLUE;
use crate::logo::{Grid, HEIGHT};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{MARGIN, Sheet};
use crate::{Logo, Picture};

/// The usual width of a histogram with its axes.
const WIDTH: f64 = 380.0;
/// For its vertical axis.
const LEFT: f64 = 68.0;

/// A histogram of sites.
#[derive(Clone, Debug)]
pub struct Positions {
    /// How far the middle of each site lies from the centre of its sequence.
    pub offsets: Vec<f64>,
    /// Half the length of a long sequence; the histogram reaches at least this far.
    pub reach: f64,
}

impl Positions {
    /// Draws it alone.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }

    /// Draws motifs one below another, each with its sites to the right of its logo, or below it if the
    /// picture is narrow.
    pub fn draw_beside_logos(motifs: &[(Logo, Self)]) -> Picture {
        Picture::of(Motifs(motifs.to_vec()))
    }

    /// The width of a bin, and the sites in each. The middle one is centred on zero.
    fn bins(&self) -> (f64, Vec<usize>) {
        // Bins hold whole positions, or some would get one more than their neighbours.
        let reach = self.reach.max(1.0);
        let step = reach / if self.offsets.len() < 200 { 5.0 } else { 12.0 };
        let round = (10_f64.powf(step.log10().floor()) / 2.0).max(1.0);
        let step = (step / round).ceil() * round;
        let side = (reach / step - 0.5).ceil();
        let mut bins = vec![0_usize; 2 * side as usize + 1];
        for bin in self.offsets.iter().map(|offset| (offset / step + 0.5).floor() + side) {
            bins.get_mut(bin as usize).filter(|_| bin >= 0.0).into_iter().for_each(|count| *count += 1);
        }
        (step, bins)
    }

    /// Draws from `left` to the sheet's right edge, and makes room below for the axis.
    fn draw_at(&self, sheet: &mut Sheet, [left, top]: [f64; 2], height: f64) {
        let (step, bins) = self.bins();
        let reach = step * bins.len() as f64 / 2.0;
        let x = Axis::new("distance from the sequence's centre", -reach..reach, Numbers::Whole);
        let most = bins.iter().fold(1, |most, &count| count.max(most));
        let y = Axis::new("sites", 0.0..most as f64, Numbers::Whole).rounded();
        let width = sheet.width - left - LEFT - RIGHT;
        let chart = Chart { bounds: [left + LEFT, top, width, height], x: &x, y: &y };
        for (bin, &count) in bins.iter().enumerate().filter(|(_, count)| **count > 0) {
            let [x, y] = chart.place((step * bin as f64 - reach, count as f64));
            let bar = width / bins.len() as f64;
            sheet.rectangle([x + 0.05 * bar, y, 0.9 * bar, top + height - y], BLUE);
        }
        chart.draw_axes(sheet);
        sheet.height = sheet.height.max(top + height + BELOW);
    }
}

impl Figure for Positions {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = Sheet::new(frame.width.unwrap_or(WIDTH));
        self.draw_at(&mut sheet, [0.0, MARGIN + 4.0], HEIGHT * frame.stretch);
        sheet
    }
}

struct Motifs(Vec<(Logo, Positions)>);

impl Figure for Motifs {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let longest = self.0.iter().map(|(logo, _)| logo.columns.len()).max().unwrap_or(0);
        let usual = Grid::usual_right(longest);
        let mut sheet = Sheet::new(frame.width.unwrap_or((usual + WIDTH).min(PAGE)));
        let is_narrow = sheet.width < WIDTH + 100.0;
        let right = if is_narrow { sheet.width - MARGIN } else { usual.min(0.55 * sheet.width) };
        let grid = Grid::new(longest, right, frame.stretch);
        for (logo, positions) in &self.0 {
            let top = logo.add_to(&mut sheet, grid);
            let corner = if is_narrow { [0.0, sheet.height] } else { [right, top] };
            positions.draw_at(&mut sheet, corner, HEIGHT * frame.stretch);
        }
        sheet
    }
}
