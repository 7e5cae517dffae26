//! Where the sites of a motif lie in their sequences.

use kuva::render::render::{Scene, TextAnchor};

use crate::canvas::{rectangle, text, titled};
use crate::logo::axis_name;
use crate::{COLOURS, Logo, Picture};

const LEFT: f64 = 62.0;
const WIDTH: f64 = 400.0;
const RIGHT: f64 = 20.0;
const HEIGHT: f64 = 110.0;
const ABOVE: f64 = 12.0;
/// The room for the numbers of the horizontal axis, and for its name.
const NUMBERS: f64 = 28.0;
const NAME: f64 = 14.0;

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
    pub fn draw(&self) -> Picture {
        let mut scene = titled(LEFT + WIDTH + RIGHT, ABOVE + HEIGHT + NUMBERS + NAME, "");
        self.draw_at(&mut scene, LEFT, ABOVE + HEIGHT);
        Picture(scene)
    }

    /// Draws motifs one below another, each with its sites to the right of its logo.
    pub fn draw_beside_logos(motifs: &[(Logo, Self)]) -> Picture {
        let left = motifs.iter().map(|(logo, _)| logo.letters_width()).fold(0.0, f64::max) + LEFT;
        let width = motifs.iter().map(|(logo, _)| logo.width()).fold(left + WIDTH + RIGHT, f64::max);
        let height = motifs.iter().map(|(logo, _)| logo.height() + NAME).sum();
        let (mut scene, mut top) = (titled(width, height, ""), 0.0);
        for (logo, positions) in motifs {
            let base = logo.draw_at(&mut scene, top);
            positions.draw_at(&mut scene, left, base);
            top += logo.height() + NAME;
        }
        Picture(scene)
    }

    fn draw_at(&self, scene: &mut Scene, left: f64, base: f64) {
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
        let (top, width) = (bins.iter().fold(1, |top, &count| count.max(top)), WIDTH / bins.len() as f64);
        for (bin, &count) in bins.iter().enumerate() {
            let height = HEIGHT * count as f64 / top as f64;
            scene.add(rectangle([left + width * bin as f64, base - height, width - 1.0, height], COLOURS[0]));
        }
        scene.add(rectangle([left - 5.0, base, WIDTH + 5.0, 1.0], "#000000"));
        scene.add(rectangle([left - 5.0, base - HEIGHT, 1.0, HEIGHT], "#000000"));
        for (count, y) in [(0, base), (top, base - HEIGHT)] {
            scene.add(rectangle([left - 9.0, y, 5.0, 1.0], "#000000"));
            scene.add(text(left - 12.0, y + 4.0, &count.to_string(), 11, TextAnchor::End));
        }
        scene.add(axis_name(left - 24.0, base - HEIGHT / 2.0, "sites"));
        let every = (side / 3.0).ceil().max(1.0);
        for bin in (-3..=3).map(|tick| f64::from(tick) * every).filter(|bin| bin.abs() <= side) {
            let label = ((bin * step) as i64).to_string();
            scene.add(text(left + width * (bin + side + 0.5), base + 16.0, &label, 11, TextAnchor::Middle));
        }
        let name = "distance from the centre of the sequence";
        scene.add(text(left + WIDTH / 2.0, base + NUMBERS + 5.0, name, 12, TextAnchor::Middle));
    }
}
