//! The lanes with a vertical axis: curves, methylation and densities.

use std::ops::Range;

use super::{Cpg, View};
use crate::axes::{RULE, round_up};
use crate::colours::{Colour, GREY};
use crate::sheet::{Point, Stroke, path_through};
use crate::text::{SMALL, number};

const HEIGHT: f64 = 58.0;

/// With more sites than this, only their mean is drawn.
const MOST_POINTS: usize = 6000;

/// One quantity along the sequence.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Left of the lane.
    pub name: String,
    /// `(position, value)` in order of position. A value that is NaN leaves a gap in the line.
    pub points: Vec<(f64, f64)>,
    /// The axis covers at least this.
    pub range: Range<f64>,
    /// A level to mark with a dashed line.
    pub threshold: Option<f64>,
    /// Whether to fill the area below the line.
    pub filled: bool,
}

impl Panel {
    /// A panel that is `height` within each range and zero between them.
    pub fn boxes(
        name: &str,
        boxes: impl IntoIterator<Item = (Range<usize>, f64)>,
        span: &Range<usize>,
    ) -> Self {
        let x = |position: usize| position.clamp(span.start, span.end) as f64;
        let corners = |(range, height): (Range<usize>, f64)| {
            [(x(range.start), 0.0), (x(range.start), height), (x(range.end), height), (x(range.end), 0.0)]
        };
        let points = [(span.start as f64, 0.0)]
            .into_iter()
            .chain(boxes.into_iter().flat_map(corners))
            .chain([(span.end as f64, 0.0)]);
        Self { name: name.into(), points: points.collect(), range: 0.0..1.0, threshold: None, filled: true }
    }
}

impl View {
    fn lane_height(&self) -> f64 {
        HEIGHT * self.stretch
    }

    /// Draws the axis of a lane, and returns where each value lies on it.
    fn draw_scale(&mut self, name: &[&str], Range { start, end }: Range<f64>) -> impl Fn(f64) -> f64 + use<> {
        let (x, top, height) = (self.left - 4.0, self.top(), self.lane_height());
        let y = move |value: f64| top + height * (end - value) / (end - start);
        self.name_lane(name, height);
        self.sheet.line([[x, y(end)], [x, y(start)]], RULE);
        self.draw_base_line(y(0.0));
        [start, end].into_iter().for_each(|value| self.draw_tick(value, y(value)));
        y
    }

    fn draw_tick(&mut self, value: f64, y: f64) {
        self.sheet.line([[self.left - 8.0, y], [self.left - 4.0, y]], RULE);
        self.sheet.text([self.left - 11.0, y], &number(value, false), SMALL.ends());
    }

    pub(super) fn draw_curve(&mut self, panel: &Panel, colour: Colour) -> f64 {
        let values = panel.points.iter().map(|point| point.1);
        let halves_beyond = |value: f64| (2.0 * value - 1e-6).ceil() / 2.0;
        let least = -halves_beyond(-values.clone().fold(panel.range.start, f64::min));
        let most = halves_beyond(values.fold(panel.range.end, f64::max));
        let y = self.draw_scale(&[&panel.name], least..most);
        for piece in panel.points.split(|point| point.1.is_nan()).filter(|piece| !piece.is_empty()) {
            let points: Vec<Point> =
                piece.iter().map(|&(position, value)| [self.x(position), y(value)]).collect();
            if panel.filled {
                let feet = [points[points.len() - 1], points[0]].map(|[x, _]| [x, y(0.0)]);
                self.sheet.fill(&path_through(points.iter().copied().chain(feet)), colour.tint(0.45));
            }
            self.sheet.line(points, Stroke::new(colour, 1.2));
        }
        if let Some(level) = panel.threshold {
            if [least, most].iter().all(|&end| (y(end) - y(level)).abs() >= SMALL.size) {
                self.draw_tick(level, y(level));
            }
            let ends = [self.left, self.left + self.width].map(|x| [x, y(level)]);
            self.sheet.line(ends, Stroke::new(GREY, 0.7).dashed());
        }
        self.lane_height()
    }

    /// A point for each site, and a line for the mean.
    pub(super) fn draw_methylation(&mut self, name: &str, sites: &[Cpg], colour: Colour) -> f64 {
        let y = self.draw_scale(&[name, "methylation"], 0.0..1.0);
        if sites.len() <= MOST_POINTS {
            let radius = if sites.len() <= 500 { 1.7 } else { 1.0 };
            for site in sites {
                self.sheet.disc([self.x(site.position as f64 + 1.0), y(site.level)], radius, GREY.tint(0.4));
            }
        }
        // The line breaks where there are no data: over 2 kb and 2% of the span.
        let widest_gap = (self.span.len() / 50).max(2000);
        for run in sites.chunk_by(|a, b| b.position - a.position <= widest_gap) {
            let means = self.running_means(run).into_iter().map(|(x, level)| [x, y(level)]);
            self.sheet.line(means, Stroke::new(colour, 1.3));
        }
        self.lane_height()
    }

    /// For each pixel with sites, their mean place and level. The level is that of all reads there, and
    /// of enough sites on either side to make eleven.
    fn running_means(&self, sites: &[Cpg]) -> Vec<(f64, f64)> {
        const FEWEST: usize = 11;
        let x = |site: &Cpg| self.x(site.position as f64 + 1.0);
        let (mut means, mut first) = (Vec::new(), 0_usize);
        for pixel in sites.chunk_by(|a, b| x(a).floor() == x(b).floor()) {
            let more = FEWEST.saturating_sub(pixel.len()).div_ceil(2);
            let window = &sites[first.saturating_sub(more)..sites.len().min(first + pixel.len() + more)];
            let methylated: f64 = window.iter().map(|site| site.level * site.reads).sum();
            let reads: f64 = window.iter().map(|site| site.reads).sum();
            means.push((pixel.iter().map(x).sum::<f64>() / pixel.len() as f64, methylated / reads));
            first += pixel.len();
        }
        means
    }

    /// A bar for the regions whose middle is in each bin. Bins have a round length.
    pub(super) fn draw_density<'a>(
        &mut self,
        name: &str,
        regions: impl Iterator<Item = &'a Range<usize>>,
        colour: Colour,
    ) -> f64 {
        const MOST_BINS: f64 = 200.0;
        let bin = round_up((self.span.len() as f64 / MOST_BINS).max(1.0)) as usize;
        let first = self.span.start / bin;
        let mut counts = vec![0.0; self.span.end.div_ceil(bin) - first];
        for region in regions {
            counts[region.start.midpoint(region.end).clamp(self.span.start, self.span.end - 1) / bin
                - first] += 1.0;
        }
        let most = counts.iter().copied().fold(1.0, f64::max);
        let step = round_up((most / 10.0).max(1.0));
        let unit = match bin {
            1_000_000.. => format!("per {} Mb", bin / 1_000_000),
            1000.. => format!("per {} kb", bin / 1000),
            _ => format!("per {bin} bp"),
        };
        let y = self.draw_scale(&[name, &unit], 0.0..(most / step).ceil() * step);
        for (index, count) in (first..).zip(counts).filter(|(_, count)| *count > 0.0) {
            let Range { start, end } = self.extent(&(index * bin..(index + 1).saturating_mul(bin)));
            self.sheet.rectangle([start, y(count), 0.88 * (end - start), y(0.0) - y(count)], colour);
        }
        self.lane_height()
    }
}
