//! Sequence logos (Schneider and Stephens 1990).

use kuva::render::render::{PathData, Primitive, Scene, TextAnchor};

use crate::canvas::{rectangle, text, titled};
use crate::{Picture, glyphs};

const COLUMN: f64 = 28.0;
const HEIGHT: f64 = 110.0;
const LEFT: f64 = 52.0;
const ABOVE: f64 = 12.0;
const BELOW: f64 = 28.0;
const TITLE: f64 = 34.0;
/// A longer logo goes on in another row.
const COLUMNS_A_ROW: usize = 50;

/// Stacks of letters.
///
/// ```
/// let logo = mendov_plot::Logo {
///     title: "<one>".into(),
///     letters: "ACGT".into(),
///     first: 1,
///     columns: vec![vec![2.0, 0.0, 0.0, 0.0], vec![0.0, 0.5, 0.5, 0.0]],
/// };
/// let svg = mendov_plot::Logo::draw(&[logo]).svg();
/// assert!(svg.matches("<path").count() == 3 && svg.contains("&lt;one&gt;"));
/// ```
#[derive(Clone, Debug)]
pub struct Logo {
    /// Above the logo; it may be empty.
    pub title: String,
    /// The alphabet, in upper case. More than four letters are taken for amino acids.
    pub letters: String,
    /// The number of the first column.
    pub first: isize,
    /// The height of each letter in each column, in bits. An empty column is left blank.
    pub columns: Vec<Vec<f64>>,
}

impl Logo {
    /// The most rows in one picture.
    pub const MOST_ROWS: usize = 200;

    /// The rows of up to 50 columns that it takes.
    pub fn rows(&self) -> usize {
        self.columns.len().div_ceil(COLUMNS_A_ROW)
    }

    /// Draws logos one below another.
    pub fn draw(logos: &[Self]) -> Picture {
        let width = logos.iter().map(Self::width).fold(0.0, f64::max);
        let (mut scene, mut top) = (titled(width, logos.iter().map(Self::height).sum(), ""), 0.0);
        scene.elements.clear();
        for logo in logos {
            logo.draw_at(&mut scene, top);
            top += logo.height();
        }
        Picture(scene)
    }

    /// Returns the height of the first row's base line.
    pub(crate) fn draw_at(&self, scene: &mut Scene, mut top: f64) -> f64 {
        if !self.title.is_empty() {
            scene.add(text(LEFT, top + TITLE - 8.0, &self.title, 15, TextAnchor::Start));
            top += TITLE;
        }
        let base = top + ABOVE + HEIGHT;
        for (row, columns) in self.columns.chunks(COLUMNS_A_ROW).enumerate() {
            let first = self.first + (row * COLUMNS_A_ROW) as isize;
            self.draw_row(scene, columns, first, base + row as f64 * (ABOVE + HEIGHT + BELOW));
        }
        base
    }

    /// The width without the title.
    pub(crate) fn letters_width(&self) -> f64 {
        LEFT + COLUMN * self.columns.len().min(COLUMNS_A_ROW) as f64 + 10.0
    }

    pub(crate) fn width(&self) -> f64 {
        let title = 9.5 * self.title.chars().count().min(81) as f64;
        self.letters_width().max(LEFT + title + 10.0)
    }

    pub(crate) fn height(&self) -> f64 {
        self.rows() as f64 * (ABOVE + HEIGHT + BELOW) + if self.title.is_empty() { 0.0 } else { TITLE }
    }

    fn draw_row(&self, scene: &mut Scene, columns: &[Vec<f64>], first: isize, base: f64) {
        let (most_bits, is_protein) = ((self.letters.len() as f64).log2(), self.letters.len() > 4);
        let scale = HEIGHT / most_bits;
        scene.add(rectangle([LEFT - 5.0, base - HEIGHT, 1.0, HEIGHT], "#000000"));
        for bits in 0..=most_bits as usize {
            let y = base - scale * bits as f64;
            scene.add(rectangle([LEFT - 9.0, y - 0.5, 5.0, 1.0], "#000000"));
            scene.add(text(LEFT - 12.0, y + 4.0, &bits.to_string(), 11, TextAnchor::End));
        }
        scene.add(axis_name(18.0, base - HEIGHT / 2.0, "bits"));
        for (i, heights) in columns.iter().enumerate() {
            let (x, mut y) = (LEFT + COLUMN * i as f64, base);
            let number = first + i as isize;
            if !heights.is_empty() && (first < 950 || number % 5 == 0) {
                scene.add(text(x + COLUMN / 2.0, base + 16.0, &number.to_string(), 10, TextAnchor::Middle));
            }
            let mut stack: Vec<(char, f64)> =
                self.letters.chars().zip(heights.iter().map(|h| h * scale)).collect();
            stack.sort_by(|a, b| a.1.total_cmp(&b.1));
            for (letter, height) in stack {
                y -= height;
                if height >= 0.2 {
                    draw_letter(
                        scene,
                        letter,
                        glyphs::colour(letter, is_protein),
                        [x + 1.0, y, COLUMN - 2.0, height],
                    );
                }
            }
        }
    }
}

/// The name of a vertical axis.
pub(crate) fn axis_name(x: f64, y: f64, name: &str) -> Primitive {
    let mut name = text(x, y, name, 12, TextAnchor::Middle);
    if let Primitive::Text { rotate, .. } = &mut name {
        *rotate = Some(-90.0);
    }
    name
}

fn draw_letter(scene: &mut Scene, letter: char, colour: &str, bounds: [f64; 4]) {
    scene.add(Primitive::Path(Box::new(PathData {
        d: glyphs::path(letter, bounds),
        fill: Some(colour.into()),
        stroke: "none".into(),
        stroke_width: 0.0,
        opacity: None,
        stroke_dasharray: None,
    })));
}
