//! People's runs of homozygosity along the genome.

use std::ops::Range;

use kuva::render::render::{Primitive, TextAnchor};

use crate::canvas::{rectangle, text, titled};
use crate::{COLOURS, Picture};

const WIDTH: f64 = 900.0;
const TOP: f64 = 66.0;
const ROW: f64 = 15.0;
const LETTER: f64 = 7.0;

/// One row of a [`RunMap`].
#[derive(Clone, Debug)]
pub struct PersonRuns {
    /// Left of the row.
    pub name: String,
    /// The share of the autosomes in runs.
    pub inbreeding: f64,
    /// Each with the index of its chromosome.
    pub runs: Vec<(usize, Range<u64>)>,
}

/// A row for each person, with the chromosomes side by side.
#[derive(Clone, Debug)]
pub struct RunMap {
    /// Above the picture.
    pub title: String,
    /// Each one's name, and the stretches of it that have sites. There is at least one.
    pub chromosomes: Vec<(String, Vec<Range<u64>>)>,
    /// From the top.
    pub people: Vec<PersonRuns>,
}

/// Where one chromosome is drawn.
struct Axis {
    bases: Range<u64>,
    left: f64,
    scale: f64,
}

impl Axis {
    fn x(&self, base: u64) -> f64 {
        self.left + (base - self.bases.start) as f64 * self.scale
    }

    /// Bars for ranges in order. Those that touch in the picture are one.
    fn bars(&self, ranges: impl Iterator<Item = Range<u64>>, y: f64, colour: &str) -> Vec<Primitive> {
        let mut bars: Vec<[f64; 2]> = Vec::new();
        for range in ranges {
            let (left, right) = (self.x(range.start), self.x(range.end).max(self.x(range.start) + 0.3));
            match bars.last_mut() {
                Some(last) if left <= last[1] => last[1] = last[1].max(right),
                _ => bars.push([left, right]),
            }
        }
        bars.into_iter().map(|[left, right]| rectangle([left, y, right - left, ROW - 4.0], colour)).collect()
    }

    /// Ticks at round megabases, at least 45 pixels apart.
    fn ticks(&self, y: f64) -> Vec<Primitive> {
        let steps = (0..16).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let step = steps.into_iter().find(|&step| step as f64 * self.scale >= 45.0).unwrap_or(u64::MAX);
        let bases = (self.bases.start.div_ceil(step)..=self.bases.end / step).map(|count| count * step);
        // A label at the very end would run into the next chromosome's first.
        let has_room = |&base: &u64| self.x(base) + 20.0 < self.x(self.bases.end);
        let tick = |base: u64| {
            let label =
                text(self.x(base), y + 16.0, &(base as f64 / 1e6).to_string(), 10, TextAnchor::Middle);
            [rectangle([self.x(base) - 0.4, y, 0.8, 4.0], "#000000"), label]
        };
        bases.filter(has_room).flat_map(tick).collect()
    }
}

impl RunMap {
    fn axes(&self, mut left: f64) -> Vec<Axis> {
        let span = |(_, covered): &(String, Vec<Range<u64>>)| {
            let start = covered.iter().map(|range| range.start).min().unwrap_or(0);
            start..covered.iter().map(|range| range.end).max().unwrap_or(1)
        };
        let spans: Vec<_> = self.chromosomes.iter().map(span).collect();
        let space = (0.1 * WIDTH / spans.len() as f64).min(12.0);
        let bases: f64 = spans.iter().map(|span| (span.end - span.start) as f64).sum();
        let scale = (WIDTH - space * (spans.len() as f64 - 1.0)) / bases;
        let axis = |bases: Range<u64>| {
            let axis = Axis { bases, left, scale };
            left = axis.x(axis.bases.end) + space;
            axis
        };
        spans.into_iter().map(axis).collect()
    }

    /// Draws the runs in blue, on grey where there are sites.
    pub fn draw(&self) -> Picture {
        let longest = self.people.iter().map(|person| person.name.chars().count().min(81)).max();
        let left = 30.0 + LETTER * longest.unwrap_or(0) as f64;
        let (axes, bottom) = (self.axes(left), TOP + ROW * self.people.len() as f64);
        let mut marks = vec![text(left + WIDTH + 12.0, TOP - 7.0, "F(ROH)", 11, TextAnchor::Start)];
        for (row, person) in self.people.iter().enumerate() {
            let y = TOP + ROW * row as f64;
            marks.push(text(left - 8.0, y + 9.5, &person.name, 11, TextAnchor::End));
            marks.push(text(
                left + WIDTH + 12.0,
                y + 9.5,
                &format!("{:.3}", person.inbreeding),
                11,
                TextAnchor::Start,
            ));
            for (axis, (_, covered)) in axes.iter().zip(&self.chromosomes) {
                let mut covered = covered.clone();
                covered.sort_by_key(|range| range.start);
                marks.extend(axis.bars(covered.into_iter(), y, "#e4e4e4"));
            }
            for runs in person.runs.chunk_by(|a, b| a.0 == b.0) {
                marks.extend(axes[runs[0].0].bars(runs.iter().map(|run| run.1.clone()), y, COLOURS[0]));
            }
        }
        // With many chromosomes, a scale under each would be unreadable.
        let has_ticks = axes.len() <= 6;
        let mut labelled_to = f64::MIN;
        for (axis, (name, _)) in axes.iter().zip(&self.chromosomes) {
            let name = if has_ticks { name } else { name.strip_prefix("chr").unwrap_or(name) };
            let (middle, half) =
                (axis.left.midpoint(axis.x(axis.bases.end)), LETTER / 2.0 * name.chars().count() as f64);
            if middle - half > labelled_to {
                marks.push(text(middle, TOP - 7.0, name, 11, TextAnchor::Middle));
                labelled_to = middle + half + 2.0;
            }
            marks.extend(if has_ticks { axis.ticks(bottom) } else { Vec::new() });
        }
        let (caption, y) = if has_ticks {
            ("position (Mb)", bottom + 36.0)
        } else {
            ("position along each chromosome", bottom + 16.0)
        };
        marks.push(text(left + WIDTH / 2.0, y, caption, 12, TextAnchor::Middle));
        let mut scene = titled(left + WIDTH + 70.0, y + 16.0, &self.title);
        marks.into_iter().for_each(|mark| scene.add(mark));
        Picture(scene)
    }
}
