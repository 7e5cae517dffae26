//! A table of numbers as coloured cells.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::Picture;
use crate::colours::{Colour, FAINT};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{LINE, MARGIN, Sheet};
use crate::text::{SMALL, TINY};

/// The usual width of a cell, and the least, at which upright names just stay apart.
const COLUMN: f64 = 36.0;
const NARROWEST: f64 = 12.0;
const SWATCH: f64 = 14.0;
const LONGEST_NAME: f64 = 170.0;

const BLUE: Colour = Colour::hex(0x084594);
const RED: Colour = Colour::hex(0xb2182b);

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

/// Named rows and columns. Each cell shows its number too, if there is room.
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

    fn colour(self, value: f64) -> Colour {
        match self.depth(value) {
            _ if value.is_nan() => FAINT,
            depth if depth < 0.0 => BLUE.tint(-depth),
            depth => RED.tint(depth),
        }
    }

    /// In at most four characters, if it is from a billionth to 10,000.
    fn short(self, value: f64) -> String {
        match value {
            _ if value.is_nan() => String::new(),
            ..=0.0 => "0".into(),
            ..0.005 if matches!(self, Self::Logarithmic(..)) => format!("{value:.0e}"),
            ..0.005 => "<.01".into(),
            ..0.995 => format!("{value:.2}"),
            ..9.95 => format!("{value:.1}"),
            _ => format!("{value:.0}"),
        }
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

impl HeatMap {
    /// Draws the cells, with the key below them.
    pub fn draw(self) -> Picture {
        self.draw_under("")
    }

    /// The same, under a heading that says what the columns are.
    pub fn draw_under(self, heading: &'static str) -> Picture {
        Picture::of(Headed(heading, self))
    }

    /// Names that are wider than their cells lean to the right. Returns how far the last ones then reach.
    fn overhang(&self) -> f64 {
        let reach = |(from_end, name): (usize, &String)| {
            SMALL.width(name).min(LONGEST_NAME) * FRAC_1_SQRT_2 - NARROWEST * from_end as f64 - COLUMN / 3.0
        };
        self.columns.iter().rev().enumerate().map(reach).fold(0.0, f64::max)
    }

    fn name_columns(&self, sheet: &mut Sheet, left: f64, column: f64) {
        let longest = SMALL.widest(&self.columns).min(LONGEST_NAME);
        let (style, height) = match column {
            _ if longest + 5.0 <= column => (SMALL, 0.0),
            18.0.. => (SMALL.starts().turned(45.0), longest * FRAC_1_SQRT_2),
            _ => (SMALL.starts().turned(90.0), longest),
        };
        sheet.grow(height.max(LINE / 2.0));
        let y = sheet.grow(MARGIN);
        for (index, name) in self.columns.iter().enumerate() {
            sheet.text([left + column * (index as f64 + 0.5), y], &SMALL.shortened(name, longest), style);
        }
    }

    fn draw_cells(&self, sheet: &mut Sheet, [left, top, width, height]: [f64; 4], cells: &[(f64, String)]) {
        sheet.rectangle([left - 0.4, top - 0.4, width * cells.len() as f64 + 0.8, height + 0.8], FAINT);
        for (index, (value, number)) in cells.iter().enumerate() {
            let (x, colour) = (left + width * index as f64, self.shading.colour(*value));
            sheet.rectangle([x + 0.4, top + 0.4, width - 0.8, height - 0.8], colour);
            if TINY.width("0.00").max(TINY.width(number)) + 1.0 <= width {
                sheet.text([x + width / 2.0, top + height / 2.0], number, TINY.on(colour));
            }
        }
    }
}

/// A heat map under a heading, which may be empty.
pub(crate) struct Headed(pub &'static str, pub HeatMap);

impl Figure for Headed {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let Self(heading, map) = self;
        let steps: Vec<_> =
            map.shading.steps().into_iter().map(|step| (step, (step as f32).to_string())).collect();
        let key_width = (COLUMN * steps.len() as f64).max(SMALL.width(&map.quantity));
        let swatch = if map.rows.iter().any(|row| row.1.is_some()) { SWATCH } else { 0.0 };
        let names = SMALL.widest(map.rows.iter().map(|row| &row.0)).min(LONGEST_NAME);
        let (left, count) = (MARGIN + names + 5.0 + swatch, map.columns.len().max(1) as f64);
        let margins = left + map.overhang() + MARGIN;
        let usual = (margins + COLUMN * count).max(left + key_width + MARGIN).min(PAGE);
        let least = (margins + NARROWEST * count).max(key_width + 2.0 * MARGIN);
        let mut sheet = Sheet::titled(frame.width.unwrap_or(usual).max(least), heading);
        let column = ((sheet.width - margins) / count).min(frame.width.map_or(COLUMN, |_| f64::INFINITY));

        map.name_columns(&mut sheet, left, column);
        let row = 9.0 + 10.0 * frame.stretch;
        for ((name, colour), values) in map.rows.iter().zip(&map.values) {
            let top = sheet.grow(row);
            sheet.text([MARGIN + names, top + row / 2.0], &SMALL.shortened(name, names), SMALL.ends());
            if let Some(colour) = colour {
                sheet.rectangle([left - swatch, top + 0.4, swatch - 4.0, row - 0.8], Colour(*colour));
            }
            let cells: Vec<_> = values.iter().map(|&value| (value, map.shading.short(value))).collect();
            map.draw_cells(&mut sheet, [left, top, column, row], &cells);
        }

        let (left, top) = (left.min(sheet.width - MARGIN - key_width), sheet.grow(3.0 * LINE + 4.0) + 12.0);
        map.draw_cells(&mut sheet, [left, top, COLUMN, LINE], &steps);
        sheet.text([left, top + LINE + 10.0], &map.quantity, SMALL.starts());
        sheet
    }
}
