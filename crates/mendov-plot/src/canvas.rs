//! Pictures without axes: a lattice of spins, and restriction maps.

use kuva::render::render::{Primitive, Scene, TextAnchor};

use crate::{COLOURS, Picture, label};

const MARGIN: f64 = 20.0;
const HEADING: f64 = 50.0;

pub(crate) fn rectangle([x, y, width, height]: [f64; 4], fill: &str) -> Primitive {
    Primitive::Rect {
        x,
        y,
        width,
        height,
        fill: fill.into(),
        stroke: None,
        stroke_width: None,
        opacity: None,
    }
}

pub(crate) fn text(x: f64, y: f64, content: &str, size: u32, anchor: TextAnchor) -> Primitive {
    Primitive::Text { x, y, content: label(content), size, anchor, rotate: None, bold: false, color: None }
}

pub(crate) fn titled(width: f64, height: f64, title: &str) -> Scene {
    let mut scene = Scene::new(width, height);
    scene.font_family = Some("DejaVu Sans, Verdana, sans-serif".into());
    scene.add(text(width / 2.0, 30.0, title, 16, TextAnchor::Middle));
    scene
}

/// Draws a square of `size` × `size` spins, blue where `is_up(row, column)`. Past 512 a side, it
/// shows the top left corner.
pub fn spins(title: &str, size: usize, is_up: impl Fn(usize, usize) -> bool) -> Picture {
    const MOST: usize = 512;
    let shown = size.clamp(1, MOST);
    // Whole pixels leave no seams between rows.
    let cell = (MOST / shown) as f64;
    let (side, width) = (cell * shown as f64, MOST as f64 + 2.0 * MARGIN);
    let title = if size > MOST { format!("{title} (a corner of {MOST} × {MOST})") } else { title.into() };
    let (mut scene, left) = (titled(width, side + HEADING + MARGIN, &title), ((width - side) / 2.0).floor());
    scene.add(rectangle([left, HEADING, side, side], "#e8e8e8"));
    for row in 0..shown.min(size) {
        let (spins, mut x): (Vec<bool>, _) = ((0..shown).map(|column| is_up(row, column)).collect(), left);
        for run in spins.chunk_by(bool::eq) {
            let length = cell * run.len() as f64;
            if run[0] {
                scene.add(rectangle([x, HEADING + cell * row as f64, length, cell], COLOURS[0]));
            }
            x += length;
        }
    }
    Picture(scene)
}

/// Digests of one molecule, as bars above one another. A circle is drawn opened at its origin.
#[derive(Clone, Debug)]
pub struct RestrictionMap {
    /// Above the picture.
    pub title: String,
    /// Each bar's name, where its first fragment starts as a share of the molecule, and its fragments.
    pub bars: Vec<(String, f64, Vec<f64>)>,
}

impl RestrictionMap {
    /// Draws the bars, with each fragment's length where it fits.
    pub fn draw(&self) -> Picture {
        const LEFT: f64 = 130.0;
        const WIDTH: f64 = 950.0;
        const ROW: f64 = 56.0;
        let mut scene = titled(LEFT + WIDTH + MARGIN, HEADING + ROW * self.bars.len() as f64, &self.title);
        for (row, ((name, start, fragments), colour)) in
            self.bars.iter().zip(COLOURS.iter().cycle()).enumerate()
        {
            let (y, scale) = (HEADING + ROW * row as f64, WIDTH / fragments.iter().sum::<f64>());
            scene.add(text(LEFT - 10.0, y + 15.0, name, 13, TextAnchor::End));
            scene.add(rectangle([LEFT, y + 4.0, WIDTH, 12.0], colour));
            let (mut x, mut marked) = (start * WIDTH, f64::NEG_INFINITY);
            for length in fragments {
                // Cuts within half a pixel would only swell the file.
                if x - marked >= 0.5 {
                    scene.add(rectangle([LEFT + x % WIDTH - 0.75, y - 2.0, 1.5, 24.0], "#000000"));
                    marked = x;
                }
                let (width, caption) = (length * scale, ((length * 1e3).round() / 1e3).to_string());
                if width > 7.0 * caption.len() as f64 {
                    scene.add(text(
                        LEFT + (x + width / 2.0) % WIDTH,
                        y + 34.0,
                        &caption,
                        11,
                        TextAnchor::Middle,
                    ));
                }
                x += width;
            }
        }
        Picture(scene)
    }
}
