//! Scales, and the axes that show them.

use std::ops::Range;

use crate::colours::INK;
use crate::sheet::{LINE, MARGIN, Point, Sheet, Stroke};
use crate::text::{LABEL, SMALL, number};

pub(crate) const RULE: Stroke = Stroke::new(INK, 0.9);
const TICK: f64 = 4.0;
/// The height of a horizontal axis with its numbers, and with its name too.
pub(crate) const NUMBERS: f64 = TICK + LINE;
pub(crate) const BELOW: f64 = NUMBERS + LINE + MARGIN;
/// To the right of a horizontal axis, for half of its last number.
pub(crate) const RIGHT: f64 = 20.0;

/// The first of …, 0.5, 1, 2, 5, 10, … that is no smaller.
pub(crate) fn round_up(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let is_enough = |round: &f64| *round >= least * (1.0 - 1e-9);
    [1.0, 2.0, 5.0].into_iter().map(|step| step * power).find(is_enough).unwrap_or(10.0 * power)
}

/// What the numbers of an axis are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    Real,
    /// No tick lies between them.
    Whole,
    /// Whole, and shown in multiples of this.
    InUnitsOf(f64),
    /// Logarithms to base 10, which are shown as the numbers themselves.
    Logarithms,
}

/// A quantity, and the values that a figure has room for.
#[derive(Clone)]
pub(crate) struct Axis {
    pub name: String,
    pub values: Range<f64>,
    pub numbers: Numbers,
}

impl Axis {
    pub fn new(name: &str, values: Range<f64>, numbers: Numbers) -> Self {
        Self { name: name.into(), values, numbers }
    }

    /// From the least of these values that are finite to the largest. It is never a single point.
    pub fn covering(name: &str, values: impl IntoIterator<Item = f64>, numbers: Numbers) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| (value, value));
        let (least, most) = finite.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let is_flat = most - least <= 1e-10 * most.abs();
        let room = if is_flat { (most.abs() / 10.0).max(1.0) } else { 0.0 };
        Self::new(name, least - room..most + room, numbers)
    }

    /// Along a record, in a unit that suits the span.
    pub fn of_bases(span: &Range<usize>) -> Self {
        let (unit, bases) = match span.len() {
            // Small positions may count a table's rows.
            _ if span.end < 100_000 => ("", 1.0),
            ..5_000 => (" (bp)", 1.0),
            5_000..2_000_000 => (" (kb)", 1e3),
            _ => (" (Mb)", 1e6),
        };
        let values = span.start as f64..span.end.max(span.start + 1) as f64;
        Self::new(&format!("position{unit}"), values, Numbers::InUnitsOf(bases))
    }

    /// Widened to end at round numbers.
    pub fn rounded(self) -> Self {
        let (step, Range { start, end }) = (self.step(8.0), &self.values);
        let values = (start / step + 1e-9).floor() * step..(end / step - 1e-9).ceil() * step;
        if values.start < values.end { Self { values, ..self } } else { self }
    }

    /// The share of the axis that lies before a value.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.values.start) / (self.values.end - self.values.start)
    }

    fn step(&self, most_steps: f64) -> f64 {
        let step = round_up((self.values.end - self.values.start) / most_steps);
        if self.numbers == Numbers::Real { step } else { step.max(1.0) }
    }

    /// Round values, each with its label.
    fn ticks(&self, most_steps: f64) -> Vec<(f64, String)> {
        let (step, Range { start, end }) = (self.step(most_steps), &self.values);
        let shown = |value: f64| match self.numbers {
            Numbers::Real | Numbers::Whole => value,
            Numbers::InUnitsOf(unit) => value / unit,
            Numbers::Logarithms => 10f64.powf(value),
        };
        let is_grouped = shown(*start).abs().max(shown(*end).abs()) >= 1e4;
        let first = (start / step - 1e-9).ceil();
        let values = (0..=most_steps as u32 + 1).map(|index| (first + f64::from(index)) * step);
        let within = values.take_while(|value| *value <= end + 1e-9 * step);
        within.map(|value| (value, number(shown(value), is_grouped))).collect()
    }

    /// As many ticks as have room side by side.
    fn ticks_across(&self, width: f64) -> Vec<(f64, String)> {
        let has_room = |ticks: &Vec<(f64, String)>| match &ticks[..] {
            [first, second, ..] => {
                let spacing = width * (self.share(second.0) - self.share(first.0));
                spacing >= SMALL.widest(ticks.iter().map(|tick| &tick.1)) + 12.0
            }
            _ => true,
        };
        let most = (width / 36.0).clamp(5.0, 12.0) as u32;
        (1..=most).rev().map(|steps| self.ticks(f64::from(steps))).find(has_room).unwrap_or_default()
    }

    fn ticks_up(&self, height: f64) -> Vec<(f64, String)> {
        let ticks = self.ticks((height / 20.0).clamp(2.0, 8.0));
        // One number alone would give no scale.
        if ticks.len() < 2 { self.ticks(5.0) } else { ticks }
    }

    /// The room that it needs to the left of a panel, when it is vertical.
    pub fn margin(&self, height: f64) -> f64 {
        let name = if self.name.is_empty() { 0.0 } else { LINE + 2.0 };
        MARGIN + name + SMALL.widest(self.ticks_up(height).iter().map(|tick| &tick.1)) + TICK + 3.0
    }
}

/// A panel with two axes.
pub(crate) struct Chart<'a> {
    /// Its left, top, width and height.
    pub bounds: [f64; 4],
    pub x: &'a Axis,
    pub y: &'a Axis,
}

impl Chart<'_> {
    pub fn place(&self, (x, y): (f64, f64)) -> Point {
        let [left, top, width, height] = self.bounds;
        [left + width * self.x.share(x), top + height * (1.0 - self.y.share(y))]
    }

    pub fn draw_axes(&self, sheet: &mut Sheet) {
        let [left, top, width, height] = self.bounds;
        sheet.axis_across(self.x, [left, top + height], width);
        sheet.axis_up(self.y, [left, top], height);
    }
}

impl Sheet {
    /// Draws a horizontal axis from its left end.
    pub fn axis_across(&mut self, axis: &Axis, [left, y]: Point, width: f64) {
        self.line([[left, y], [left + width, y]], RULE);
        let on_sheet =
            |sheet: &Self, x: f64, length: f64| x.min(sheet.width - length / 2.0 - 1.0).max(length / 2.0);
        for (value, label) in axis.ticks_across(width) {
            let x = left + width * axis.share(value);
            self.line([[x, y], [x, y + TICK]], RULE);
            self.text([on_sheet(self, x, SMALL.width(&label)), y + TICK + LINE / 2.0], &label, SMALL);
        }
        if !axis.name.is_empty() {
            let name = LABEL.shortened(&axis.name, self.width - 2.0 * MARGIN);
            let x = on_sheet(self, left + width / 2.0, LABEL.width(&name));
            self.text([x, y + NUMBERS + LINE / 2.0], &name, LABEL);
        }
    }

    /// Draws a vertical axis from its top.
    pub fn axis_up(&mut self, axis: &Axis, [x, top]: Point, height: f64) {
        self.line([[x, top], [x, top + height]], RULE);
        for (value, label) in axis.ticks_up(height) {
            let y = top + height * (1.0 - axis.share(value));
            self.line([[x - TICK, y], [x, y]], RULE);
            self.text([x - TICK - 3.0, y], &label, SMALL.ends());
        }
        if !axis.name.is_empty() {
            let place = [x - axis.margin(height) + MARGIN + LINE / 2.0 - 2.0, top + height / 2.0];
            self.text(place, &LABEL.shortened(&axis.name, height + 2.0 * NUMBERS), LABEL.turned(90.0));
        }
    }

    /// Adds a horizontal axis at the bottom.
    pub fn add_axis(&mut self, axis: &Axis, left: f64, width: f64) {
        let y = self.grow(BELOW);
        self.axis_across(axis, [left, y], width);
    }

    /// Adds a panel across the sheet, and draws its axes.
    pub fn add_chart<'a>(&mut self, x: &'a Axis, y: &'a Axis, height: f64) -> Chart<'a> {
        let (left, top) = (y.margin(height), self.grow(height + BELOW));
        let chart = Chart { bounds: [left, top, self.width - left - RIGHT, height], x, y };
        chart.draw_axes(self);
        chart
    }
}
