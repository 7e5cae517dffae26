//! People's runs of homozygosity along the genome.

use std::ops::Range;

use crate::Picture;
use crate::axes::{Axis, BELOW, Numbers};
use crate::colours::{BLUE, Colour, FAINT};
use crate::key::Symbol;
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{LINE, MARGIN, Sheet};
use crate::text::{LABEL, SMALL};

const INBREEDING: &str = "F(ROH)";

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
struct Strip {
    bases: Range<u64>,
    left: f64,
    scale: f64,
}

impl Strip {
    fn x(&self, base: u64) -> f64 {
        self.left + (base - self.bases.start) as f64 * self.scale
    }

    fn width(&self) -> f64 {
        self.x(self.bases.end) - self.left
    }

    /// Ranges that touch in the picture are one bar.
    fn draw_bars(
        &self,
        sheet: &mut Sheet,
        mut ranges: Vec<&Range<u64>>,
        [top, height]: [f64; 2],
        colour: Colour,
    ) {
        ranges.sort_by_key(|range| range.start);
        let mut bars: Vec<[f64; 2]> = Vec::new();
        for range in ranges {
            let (left, right) = (self.x(range.start), self.x(range.end).max(self.x(range.start) + 0.3));
            match bars.last_mut() {
                Some(last) if left <= last[1] => last[1] = last[1].max(right),
                _ => bars.push([left, right]),
            }
        }
        bars.into_iter().for_each(|[left, right]| sheet.rectangle([left, top, right - left, height], colour));
    }
}

impl RunMap {
    /// Draws the runs in blue, on grey where there are sites.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }

    /// With many chromosomes, a scale under each would be unreadable.
    fn has_scales(&self) -> bool {
        self.chromosomes.len() <= 6
    }

    fn strips(&self, mut left: f64, width: f64) -> Vec<Strip> {
        let span = |(_, covered): &(String, Vec<Range<u64>>)| {
            let start = covered.iter().map(|range| range.start).min().unwrap_or(0);
            start..covered.iter().map(|range| range.end).max().unwrap_or(1)
        };
        let spans: Vec<_> = self.chromosomes.iter().map(span).collect();
        let space =
            if self.has_scales() { 22f64.min(width / 10.0) } else { 0.1 * width / spans.len() as f64 };
        let bases: f64 = spans.iter().map(|span| (span.end - span.start) as f64).sum();
        let scale = (width - space * (spans.len() as f64 - 1.0)) / bases;
        let strip = |bases: Range<u64>| {
            let strip = Strip { bases, left, scale };
            left += strip.width() + space;
            strip
        };
        spans.into_iter().map(strip).collect()
    }

    /// Leaves out a name that would touch the one before it.
    fn name_chromosomes(&self, sheet: &mut Sheet, strips: &[Strip], y: f64) {
        let mut taken = 0.0;
        for (strip, (name, _)) in strips.iter().zip(&self.chromosomes) {
            let name = name.strip_prefix("chr").unwrap_or(name);
            let name = SMALL.shortened(name, strip.width().max(60.0));
            let (middle, half) = (strip.left + strip.width() / 2.0, SMALL.width(&name) / 2.0);
            if middle - half > taken {
                sheet.text([middle, y], &name, SMALL);
                taken = middle + half + 4.0;
            }
        }
    }
}

impl Figure for RunMap {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = Sheet::titled(frame.width.unwrap_or(PAGE), &self.title);
        let names =
            SMALL.widest(self.people.iter().map(|person| &person.name)).min(sheet.width / 4.0).max(20.0);
        let (left, right) = (names + 2.0 * MARGIN, sheet.width - SMALL.width(INBREEDING) - 2.0 * MARGIN);
        let strips = self.strips(left, right - left);
        let y = sheet.grow(LINE) + LINE / 2.0;
        self.name_chromosomes(&mut sheet, &strips, y);
        sheet.text([left - MARGIN, y], "chr", SMALL.ends());
        sheet.text([right + MARGIN, y], INBREEDING, SMALL.starts());

        let row = 10.0 + 5.0 * frame.stretch;
        for person in &self.people {
            let y = sheet.grow(row) + row / 2.0;
            sheet.text([left - MARGIN, y], &SMALL.shortened(&person.name, names), SMALL.ends());
            sheet.text([right + MARGIN, y], &format!("{:.3}", person.inbreeding), SMALL.starts());
            let extent = [y - 0.35 * row, 0.7 * row];
            for (strip, (_, covered)) in strips.iter().zip(&self.chromosomes) {
                strip.draw_bars(&mut sheet, covered.iter().collect(), extent, FAINT);
            }
            for runs in person.runs.chunk_by(|a, b| a.0 == b.0) {
                strips[runs[0].0].draw_bars(
                    &mut sheet,
                    runs.iter().map(|run| &run.1).collect(),
                    extent,
                    BLUE,
                );
            }
        }

        let top = sheet.grow(if self.has_scales() { BELOW } else { LINE + MARGIN + 2.0 }) + 2.0;
        for strip in strips.iter().filter(|_| self.has_scales()) {
            let axis =
                Axis::new("", strip.bases.start as f64..strip.bases.end as f64, Numbers::InUnitsOf(1e6));
            sheet.axis_across(&axis, [strip.left, top], strip.width());
        }
        let caption = if self.has_scales() { "position (Mb)" } else { "position along each chromosome" };
        sheet.text([left.midpoint(right), sheet.height - MARGIN - 6.0], caption, LABEL);
        sheet.key(&[(Symbol::Box(BLUE), "run of homozygosity"), (Symbol::Box(FAINT), "searched")]);
        sheet
    }
}
