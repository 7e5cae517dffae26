//! A table of numbers as coloured cells.

use kuva::render::render::{Primitive, Scene, TextAnchor};

use crate::canvas::{rectangle, text, titled};
use crate::{Picture, label};

const ROW: f64 = 22.0;
const COLUMN: f64 = 40.0;
const MARGIN: f64 = 12.0;
/// About the width of a letter in a label.
const LETTER: f64 = 7.6;

const WHITE: [f64; 3] = [255.0, 255.0, 255.0];
const BLUE: [f64; 3] = [8.0, 69.0, 148.0];
const RED: [f64; 3] = [178.0, 24.0, 43.0];

/// How numbers become colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shading {
    /// From white at 0 to blue at this number.
    Linear(f64),
    /// From white at the first number to blue at the second, by their logarithm.
    Logarithmic(f64, f64),
    /// A ratio: blue below 1, and red above.
    Fold,
}

/// Named rows and columns. Each cell shows its number too.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// Each row's name, and the red, green and blue of a swatch beside it.
    pub rows: Vec<(String, Option<[u8; 3]>)>,
    /// The columns' names.
    pub columns: Vec<String>,
    /// For each row, a number for each column. NaN is left grey.
    pub values: Vec<Vec<f64>>,
    /// How they are coloured.
    pub shading: Shading,
    /// What they are, for the key.
    pub quantity: String,
}

impl Shading {
    /// From −1 for full blue, through 0 for white, to 1 for full red.
    fn depth(self, value: f64) -> f64 {
        match self {
            Self::Linear(most) => -(value / most).clamp(0.0, 1.0),
            Self::Logarithmic(least, most) => -((value / least).ln() / (most / least).ln()).clamp(0.0, 1.0),
            Self::Fold => (value.log2() / 5.0).clamp(-0.6, 1.0),
        }
    }

    fn colour(self, value: f64) -> String {
        if value.is_nan() {
            return "#dddddd".into();
        }
        let depth = self.depth(value);
        let full = if depth < 0.0 { BLUE } else { RED };
        hex([0, 1, 2]
            .map(|channel| (WHITE[channel] + depth.abs() * (full[channel] - WHITE[channel])).round() as u8))
    }

    /// The numbers that the key shows.
    fn steps(self) -> Vec<f64> {
        match self {
            Self::Linear(most) => (0..=4).map(|step| most * f64::from(step) / 4.0).collect(),
            Self::Logarithmic(least, most) => std::iter::successors(Some(least), |value| Some(10.0 * value))
                .take_while(|&value| value < 1.5 * most)
                .collect(),
            Self::Fold => vec![0.125, 0.5, 1.0, 2.0, 8.0, 32.0],
        }
    }
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// In at most four characters, if it is below 10,000.
fn short(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        ..0.005 => "0".into(),
        ..0.995 => format!("{value:.2}"),
        ..9.95 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

fn widest<'a>(names: impl Iterator<Item = &'a String>) -> f64 {
    LETTER * names.map(|name| label(name).chars().count()).max().unwrap_or(0) as f64
}

impl HeatMap {
    /// Draws the cells, with the key below them.
    pub fn draw(&self) -> Picture {
        let swatch = if self.rows.iter().any(|row| row.1.is_some()) { 18.0 } else { 0.0 };
        let left = MARGIN + widest(self.rows.iter().map(|row| &row.0)) + 8.0 + swatch;
        // Long names lean to the right, above their columns.
        let longest = widest(self.columns.iter());
        let lean = if longest > COLUMN { longest * std::f64::consts::FRAC_1_SQRT_2 } else { 0.0 };
        let (top, steps) = (MARGIN + 16.0 + lean, self.shading.steps());
        let bottom = top + ROW * self.rows.len() as f64;
        let key_width = (COLUMN * steps.len() as f64).max(LETTER * self.quantity.chars().count() as f64);
        let width = left
            + (COLUMN * self.columns.len() as f64 + (lean - COLUMN / 2.0).max(0.0)).max(key_width)
            + MARGIN;
        let mut scene = titled(width.ceil(), (bottom + 70.0).ceil(), "");

        for (index, name) in self.columns.iter().enumerate() {
            let (x, y) = (left + COLUMN * (index as f64 + 0.5), top - 6.0);
            let mut heading =
                text(x, y, name, 12, if lean > 0.0 { TextAnchor::Start } else { TextAnchor::Middle });
            if let Primitive::Text { rotate, .. } = &mut heading {
                *rotate = (lean > 0.0).then_some(-45.0);
            }
            scene.add(heading);
        }
        for (index, ((name, colour), values)) in self.rows.iter().zip(&self.values).enumerate() {
            let y = top + ROW * index as f64;
            scene.add(text(left - swatch - 6.0, y + 15.0, name, 12, TextAnchor::End));
            if let Some(colour) = colour {
                scene.add(rectangle([left - swatch, y + 1.0, 12.0, ROW - 2.0], &hex(*colour)));
            }
            self.draw_row(&mut scene, [left, y], values, short);
        }
        self.draw_row(&mut scene, [left, bottom + 16.0], &steps, |value| (value as f32).to_string());
        scene.add(text(left, bottom + 55.0, &self.quantity, 12, TextAnchor::Start));
        Picture(scene)
    }

    fn draw_row(&self, scene: &mut Scene, [left, y]: [f64; 2], values: &[f64], shown: fn(f64) -> String) {
        scene.add(rectangle([left - 0.5, y - 0.5, COLUMN * values.len() as f64 + 1.0, ROW + 1.0], "#e4e4e4"));
        for (index, &value) in values.iter().enumerate() {
            let x = left + COLUMN * index as f64;
            scene.add(rectangle([x + 0.5, y + 0.5, COLUMN - 1.0, ROW - 1.0], &self.shading.colour(value)));
            let mut number = text(x + COLUMN / 2.0, y + 15.0, &shown(value), 10, TextAnchor::Middle);
            if let Primitive::Text { color, .. } = &mut number {
                *color = (self.shading.depth(value).abs() > 0.62).then(|| "#ffffff".into());
            }
            scene.add(number);
        }
    }
}
