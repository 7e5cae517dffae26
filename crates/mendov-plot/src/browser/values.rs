//! The lanes with a vertical axis: curves, methylation and densities.

use std::ops::Range;

use kuva::render::render::{PathData, Primitive, TextAnchor};

use super::{Cpg, INK, SMALL_FONT, Sheet, WIDTH};
use crate::Panel;
use crate::canvas::{rectangle, text};
use crate::segmentation::tick_label;

const HEIGHT: f64 = 64.0;

/// With more sites than this, only their mean is drawn.
const MOST_POINTS: usize = 6000;

/// The first of 1, 2, 5, 10, 20, … that is no smaller.
fn round_up(least: f64) -> f64 {
    let power = 10f64.powf(least.max(1.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|step| step * power).find(|&round| round >= least).unwrap_or(10.0 * power)
}

impl Sheet {
    /// Draws the axis of a lane, and returns where each value lies on it.
    fn draw_scale(&mut self, name: &[&str], Range { start, end }: Range<f64>) -> impl Fn(f64) -> f64 + use<> {
        let (x, top) = (self.left - 4.0, self.top);
        let y = move |value: f64| top + HEIGHT * (end - value) / (end - start);
        self.name_lane(name, HEIGHT);
        self.line(vec![(x - 4.0, y(end)), (x, y(end)), (x, y(start)), (x - 4.0, y(start))], INK, 1.0);
        self.line(vec![(self.left, y(start)), (self.left + WIDTH, y(start))], "#dddddd", 0.6);
        for value in [start, end] {
            self.marks.push(text(x - 7.0, y(value) + 4.0, &tick_label(value), SMALL_FONT, TextAnchor::End));
        }
        y
    }

    pub(super) fn draw_curve(&mut self, panel: &Panel, colour: &str) -> f64 {
        let most = panel.points.iter().map(|point| point.1).fold(panel.range.end, f64::max);
        let y = self.draw_scale(&[&panel.name], panel.range.start..(2.0 * most - 1e-6).ceil() / 2.0);
        for piece in panel.points.split(|point| point.1.is_nan()).filter(|piece| !piece.is_empty()) {
            let points: Vec<_> =
                piece.iter().map(|&(position, value)| (self.x(position), y(value))).collect();
            if panel.filled {
                self.fill_below(&points, y(panel.range.start), colour);
            }
            self.line(points, colour, 1.2);
        }
        if let Some(level) = panel.threshold {
            self.marks.push(text(
                self.left - 11.0,
                y(level) + 4.0,
                &tick_label(level),
                SMALL_FONT,
                TextAnchor::End,
            ));
            self.marks.push(Primitive::PolyLine {
                points: vec![(self.left, y(level)), (self.left + WIDTH, y(level))],
                stroke: "#777777".into(),
                stroke_width: 0.7,
                stroke_dasharray: Some("4 3".into()),
            });
        }
        HEIGHT
    }

    fn fill_below(&mut self, points: &[(f64, f64)], base: f64, colour: &str) {
        let outline: String = points.iter().map(|(x, y)| format!(" L {x:.2} {y:.2}")).collect();
        self.marks.push(Primitive::Path(Box::new(PathData {
            d: format!("M {:.2} {base}{outline} L {:.2} {base} Z", points[0].0, points[points.len() - 1].0),
            fill: Some(colour.into()),
            stroke: colour.into(),
            stroke_width: 0.0,
            opacity: Some(0.45),
            stroke_dasharray: None,
        })));
    }

    /// A point for each site, and a line for the mean.
    pub(super) fn draw_methylation(&mut self, name: &str, sites: &[Cpg], colour: &str) -> f64 {
        let y = self.draw_scale(&[name, "methylation"], 0.0..1.0);
        if sites.len() <= MOST_POINTS {
            self.marks.push(Primitive::CircleBatch {
                cx: sites.iter().map(|site| self.x(site.position as f64 + 1.0)).collect(),
                cy: sites.iter().map(|site| y(site.level)).collect(),
                r: if sites.len() <= 500 { 1.8 } else { 1.1 },
                fill: "#666666".into(),
                fill_opacity: Some(0.35),
                stroke: None,
                stroke_width: None,
            });
        }
        // The line breaks where there are no data: over 2 kb and 2% of the span.
        let widest_gap = (self.span.len() / 50).max(2000);
        for run in sites.chunk_by(|a, b| b.position - a.position <= widest_gap) {
            let means = self.running_means(run).into_iter().map(|(x, level)| (x, y(level)));
            self.line(means.collect(), colour, 1.3);
        }
        HEIGHT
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
        colour: &str,
    ) -> f64 {
        const MOST_BINS: f64 = 200.0;
        let bin = round_up(self.span.len() as f64 / MOST_BINS) as usize;
        let first = self.span.start / bin;
        let mut counts = vec![0.0; self.span.end.div_ceil(bin) - first];
        for region in regions {
            counts[region.start.midpoint(region.end).clamp(self.span.start, self.span.end - 1) / bin
                - first] += 1.0;
        }
        let most = counts.iter().copied().fold(1.0, f64::max);
        let step = round_up(most / 10.0);
        let unit = match bin {
            1_000_000.. => format!("per {} Mb", bin / 1_000_000),
            1000.. => format!("per {} kb", bin / 1000),
            _ => format!("per {bin} bp"),
        };
        let y = self.draw_scale(&[name, &unit], 0.0..(most / step).ceil() * step);
        for (index, count) in (first..).zip(counts).filter(|(_, count)| *count > 0.0) {
            let Range { start, end } = self.pixels(&(index * bin..(index + 1).saturating_mul(bin)));
            self.marks.push(rectangle([start, y(count), 0.88 * (end - start), y(0.0) - y(count)], colour));
        }
        HEIGHT
    }
}
