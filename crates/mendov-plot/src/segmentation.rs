//! Tracks of data, with the hidden states as a coloured band above them.

use std::ops::Range;

use kuva::render::render::{Primitive, Scene, TextAnchor};
use kuva::render::render_utils::generate_ticks;

use crate::canvas::{rectangle, text, titled};
use crate::domains::fill;
use crate::tracks::unit_of;
use crate::{COLOURS, Picture};

const LEFT: f64 = 80.0;
const WIDTH: f64 = 1000.0;
const BAND: Range<f64> = 50.0..76.0;
const PANEL: f64 = 130.0;
/// Above each panel, for its name.
const HEADING: f64 = 26.0;

const MOST_PANELS: usize = 16;
/// More rows than this are pooled, pixel by pixel.
const MOST_POINTS: usize = 3000;
/// Up to this many are joined by a line.
const MOST_JOINED: usize = 400;

/// The rows of one record, each with its label.
pub struct Segmentation<'a> {
    /// The record's id.
    pub record: &'a str,
    /// The first 16 are drawn.
    pub tracks: &'a [String],
    /// A value of each track for each row, or NaN. There is at least one row.
    pub values: &'a [f64],
    /// The bases of a row, 0-based and half-open.
    pub bases: &'a dyn Fn(usize) -> Range<usize>,
    /// The labels' names.
    pub labels: &'a [String],
    /// Runs of rows with the index of their label, which cover all rows in order.
    pub runs: &'a [(Range<usize>, usize)],
}

/// The rows that are drawn at one place.
struct Mark {
    rows: Range<usize>,
    pixels: Range<f64>,
    /// How many of them have each label that any has.
    counts: Vec<(usize, usize)>,
}

impl Mark {
    fn middle(&self) -> f64 {
        (self.pixels.start + self.pixels.end) / 2.0
    }

    fn commonest_label(&self) -> usize {
        self.counts.iter().max_by_key(|(_, count)| count).map_or(0, |(label, _)| *label)
    }
}

impl Segmentation<'_> {
    /// Draws the band, a panel for each track, and a key.
    pub fn draw(&self) -> Picture {
        let span = (self.bases)(0).start..(self.bases)(self.rows() - 1).end;
        let (panels, marks) = (self.tracks.len().min(MOST_PANELS), self.marks(&span));
        let bottom = BAND.end + panels as f64 * (HEADING + PANEL);
        let longest = self.labels.iter().map(|name| name.chars().count().min(81)).max().unwrap_or(0);
        let entry = 45.0 + 8.0 * longest as f64;
        let across = ((WIDTH / entry) as usize).max(1);
        let height = bottom + 70.0 + 20.0 * self.labels.len().div_ceil(across) as f64;

        let mut title = format!("{}:{}-{}", self.record, span.start + 1, span.end);
        if panels < self.tracks.len() {
            title += &format!(" ({panels} of {} tracks)", self.tracks.len());
        }
        let mut scene = titled(LEFT + WIDTH + 40.0, height, &title);
        self.draw_band(&mut scene, &marks);
        for track in 0..panels {
            self.draw_panel(&mut scene, &marks, track, BAND.end + HEADING + track as f64 * (HEADING + PANEL));
        }
        self.draw_axis(&mut scene, &span, bottom);
        for (label, name) in self.labels.iter().enumerate() {
            let (x, y) =
                (LEFT + entry * (label % across) as f64, bottom + 58.0 + 20.0 * (label / across) as f64);
            scene.add(rectangle([x, y, 18.0, 12.0], &self.colour(label)));
            scene.add(text(x + 24.0, y + 11.0, name, 12, TextAnchor::Start));
        }
        Picture(scene)
    }

    fn rows(&self) -> usize {
        self.values.len() / self.tracks.len()
    }

    fn colour(&self, label: usize) -> String {
        if self.labels.len() <= COLOURS.len() { COLOURS[label].into() } else { fill(label) }
    }

    fn marks(&self, span: &Range<usize>) -> Vec<Mark> {
        let (is_pooled, mut marks) = (self.rows() > MOST_POINTS, Vec::<Mark>::new());
        for (row, label) in self.runs.iter().flat_map(|(rows, label)| rows.clone().map(|row| (row, *label))) {
            let bases = (self.bases)(row);
            let [start, end] = [bases.start, bases.end].map(|base| pixel(base as f64, span));
            // Whole pixels leave no seams in the band.
            let pixels = if is_pooled { start.floor()..end.ceil() } else { start..end };
            if !is_pooled || marks.last().is_none_or(|mark| mark.pixels.start < pixels.start) {
                marks.push(Mark { rows: row..row, pixels: pixels.clone(), counts: Vec::new() });
            }
            let mark = marks.last_mut().expect("there is a mark");
            (mark.rows.end, mark.pixels.end) = (row + 1, pixels.end);
            match mark.counts.binary_search_by_key(&label, |(label, _)| *label) {
                Ok(place) => mark.counts[place].1 += 1,
                Err(place) => mark.counts.insert(place, (label, 1)),
            }
        }
        marks
    }

    /// Where labels share a pixel, each has its share of the height.
    fn draw_band(&self, scene: &mut Scene, marks: &[Mark]) {
        scene.add(text(LEFT - 8.0, BAND.end - 8.0, "state", 12, TextAnchor::End));
        let are_alike = |a: &Mark, b: &Mark| {
            a.counts.len() == 1 && b.counts.len() == 1 && a.commonest_label() == b.commonest_label()
        };
        for run in marks.chunk_by(are_alike) {
            let (first, mut y) = (&run[0], BAND.start);
            let width = (run[run.len() - 1].pixels.end - first.pixels.start).max(1.0);
            for &(label, count) in &first.counts {
                let height = (BAND.end - BAND.start) * count as f64 / first.rows.len() as f64;
                scene.add(rectangle([first.pixels.start, y, width, height], &self.colour(label)));
                y += height;
            }
        }
    }

    /// A point for each mark's mean, and for pooled rows a bar from their least value to their largest.
    fn draw_panel(&self, scene: &mut Scene, marks: &[Mark], track: usize, top: f64) {
        let known = |rows: Range<usize>| {
            rows.map(|row| self.values[row * self.tracks.len() + track]).filter(|value| !value.is_nan())
        };
        let extremes = |rows: Range<usize>| {
            known(rows).map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        let (least, most) = extremes(0..self.rows()).unwrap_or((0.0, 1.0));
        let margin = if least < most { most / 16.0 - least / 16.0 } else { most.abs().max(1.0) / 2.0 };
        let (least, most) = (least - margin, most + margin);
        let y = |value: f64| top + PANEL * (most - value) / (most - least);

        scene.add(text(LEFT, top - 6.0, &self.tracks[track], 13, TextAnchor::Start));
        scene.add(rectangle([LEFT, top, WIDTH, PANEL], "#f6f6f6"));
        for tick in ticks(least, most, 4) {
            scene.add(rectangle([LEFT - 4.0, y(tick) - 0.5, WIDTH + 4.0, 1.0], "#dddddd"));
            scene.add(text(LEFT - 8.0, y(tick) + 4.0, &tick_label(tick), 11, TextAnchor::End));
        }
        let mut points = Vec::new();
        for mark in marks {
            let Some((low, high)) = extremes(mark.rows.clone()) else { continue };
            if low < high {
                scene.add(rectangle([mark.middle() - 0.5, y(high), 1.0, y(low) - y(high)], "#cccccc"));
            }
            let mean = known(mark.rows.clone()).sum::<f64>() / known(mark.rows.clone()).count() as f64;
            points.push((mark.middle(), y(mean), mark.commonest_label()));
        }
        let is_sparse = self.rows() <= MOST_JOINED;
        if is_sparse {
            let points = points.iter().map(|&(x, y, _)| (x, y)).collect();
            let stroke = "#aaaaaa".into();
            scene.add(Primitive::PolyLine { points, stroke, stroke_width: 1.0, stroke_dasharray: None });
        }
        for (cx, cy, label) in points {
            let (r, fill) = (if is_sparse { 3.0 } else { 1.5 }, self.colour(label).as_str().into());
            scene.add(Primitive::Circle {
                cx,
                cy,
                r,
                fill,
                fill_opacity: None,
                stroke: None,
                stroke_width: None,
            });
        }
    }

    fn draw_axis(&self, scene: &mut Scene, span: &Range<usize>, y: f64) {
        let (unit, scale) = unit_of(span);
        scene.add(rectangle([LEFT, y, WIDTH, 1.0], "#333333"));
        for tick in ticks(span.start as f64 / scale, span.end as f64 / scale, 10) {
            let x = pixel(tick * scale, span);
            scene.add(rectangle([x - 0.5, y, 1.0, 5.0], "#333333"));
            scene.add(text(x, y + 19.0, &tick_label(tick), 11, TextAnchor::Middle));
        }
        let caption = format!("position in {}{unit}", self.record);
        scene.add(text(LEFT + WIDTH / 2.0, y + 40.0, &caption, 13, TextAnchor::Middle));
    }
}

fn pixel(base: f64, span: &Range<usize>) -> f64 {
    LEFT + WIDTH * (base - span.start as f64) / span.len() as f64
}

pub(crate) fn ticks(least: f64, most: f64, count: usize) -> Vec<f64> {
    // Steps that are lost in the rounding of their values would never reach the end.
    let can_step = (most - least).is_finite() && most - least > 1e-12 * most.abs().max(least.abs());
    let all = if can_step { generate_ticks(least, most, count) } else { Vec::new() };
    all.into_iter().filter(|tick| (least..=most).contains(tick)).collect()
}

pub(crate) fn tick_label(tick: f64) -> String {
    let rounded: f64 = format!("{tick:.11e}").parse().unwrap_or(tick);
    match rounded.abs() {
        0.0 => "0".into(),
        1e-4..1e9 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}
