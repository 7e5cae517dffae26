//! Paths as coloured bands, above the data that they explain.

use std::ops::Range;

use crate::Picture;
use crate::axes::{Axis, Chart, Numbers, RIGHT};
use crate::colours::{Class, FAINT, GREY};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{LINE, MARGIN, Sheet, Stroke, path_through};
use crate::text::{LABEL, TINY, region};

const BAND: f64 = 24.0;
const PANEL: f64 = 100.0;

const MOST_PANELS: usize = 16;
/// More rows than this are pooled, into so many points.
const MOST_POINTS: usize = 2000;
const POOLS: usize = 800;
/// Up to this many are joined by a line.
const MOST_JOINED: usize = 400;

/// One span of a record, with labels and perhaps numbers along it.
#[derive(Clone, Debug)]
pub struct Segmentation {
    /// The record's id.
    pub record: String,
    /// 0-based, half-open and not empty.
    pub span: Range<usize>,
    /// The labels' names.
    pub labels: Vec<String>,
    /// From the top down. The first colours the signals' points.
    pub bands: Vec<Band>,
    /// The first 16 are drawn, below the bands.
    pub signals: Vec<Signal>,
}

/// A path, or the truth.
#[derive(Clone, Debug)]
pub struct Band {
    /// Left of the band.
    pub name: String,
    /// Bases within the span and the index of their label, in order. Other bases stay white.
    pub runs: Vec<(Range<usize>, usize)>,
}

/// One track of numbers, reduced to what a picture can show.
#[derive(Clone, Debug)]
pub struct Signal {
    name: String,
    pools: Vec<Pool>,
}

/// The rows that are drawn as one point.
#[derive(Clone, Debug)]
struct Pool {
    bases: Range<usize>,
    extremes: [f64; 2],
    sum: f64,
    count: usize,
}

impl Signal {
    /// From the bases and the value of each row, in order. NaN is left out.
    pub fn new(
        name: &str,
        span: &Range<usize>,
        rows: impl ExactSizeIterator<Item = (Range<usize>, f64)>,
    ) -> Self {
        let (reach, mut pools) =
            (if rows.len() > MOST_POINTS { span.len() / POOLS } else { 0 }, Vec::<Pool>::new());
        for (bases, value) in rows.filter(|(_, value)| !value.is_nan()) {
            match pools.last_mut().filter(|pool| bases.start < pool.bases.start + reach) {
                Some(pool) => {
                    pool.bases.end = bases.end;
                    pool.extremes = [pool.extremes[0].min(value), pool.extremes[1].max(value)];
                    pool.sum += value;
                    pool.count += 1;
                }
                None => pools.push(Pool { bases, extremes: [value; 2], sum: value, count: 1 }),
            }
        }
        let is_pooled = pools.iter().any(|pool| pool.count > 1);
        Self { name: if is_pooled { format!("{name} (local mean and range)") } else { name.into() }, pools }
    }

    fn axis(&self) -> Axis {
        Axis::covering("", self.pools.iter().flat_map(|pool| pool.extremes), Numbers::Real).rounded()
    }

    /// A point for each pool's mean, and a bar from its least value to its largest.
    fn draw(&self, sheet: &mut Sheet, chart: &Chart<'_>, path: Option<&Band>) {
        let middle = |pool: &Pool| (pool.bases.start as f64).midpoint(pool.bases.end as f64);
        let mean = |pool: &Pool| chart.place((middle(pool), pool.sum / pool.count as f64));
        let bar = |pool: &Pool| path_through(pool.extremes.map(|value| chart.place((middle(pool), value))));
        let bars: String = self.pools.iter().filter(|pool| pool.count > 1).map(bar).collect();
        sheet.stroke(&bars, Stroke::new(FAINT, 1.0));
        let is_sparse = self.pools.len() <= MOST_JOINED;
        if is_sparse {
            sheet.line(self.pools.iter().map(mean), Stroke::new(GREY.tint(0.5), 0.9));
        }
        for pool in &self.pools {
            let shares = path.map(|path| path.shares(pool.bases.start as f64..pool.bases.end as f64));
            let commonest = shares.into_iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1));
            let colour = commonest.map_or(GREY, |(label, _)| Class(label).colour());
            sheet.disc(mean(pool), if is_sparse { 2.6 } else { 1.3 }, colour);
        }
    }
}

impl Band {
    /// Adds bases at the end. They lengthen the last run if they touch it and have its label.
    pub fn push(&mut self, bases: Range<usize>, label: usize) {
        match self.runs.last_mut() {
            Some((run, own)) if run.end == bases.start && *own == label => run.end = bases.end,
            _ => self.runs.push((bases, label)),
        }
    }

    /// The labels that some bases have, in order, each with its share of them.
    fn shares(&self, bases: Range<f64>) -> Vec<(usize, f64)> {
        let first = self.runs.partition_point(|(run, _)| run.end as f64 <= bases.start);
        let mut shares: Vec<(usize, f64)> = Vec::new();
        for (run, label) in self.runs[first..].iter().take_while(|(run, _)| (run.start as f64) < bases.end) {
            let shared = bases.end.min(run.end as f64) - bases.start.max(run.start as f64);
            let place = shares.binary_search_by_key(label, |share| share.0).unwrap_or_else(|place| {
                shares.insert(place, (*label, 0.0));
                place
            });
            shares[place].1 += shared / (bases.end - bases.start);
        }
        shares
    }

    /// Each run is a box that can be seen, however short it is.
    fn draw_runs(
        &self,
        sheet: &mut Sheet,
        [left, top, width, height]: [f64; 4],
        axis: &Axis,
        labels: &[String],
    ) {
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.sort_by_key(|(run, _)| std::cmp::Reverse(run.len()));
        for (run, label) in runs {
            let [start, end] = [run.start, run.end].map(|base| left + width * axis.share(base as f64));
            let length = (end - start).max(0.6);
            let bounds = [start.midpoint(end) - length / 2.0, top, length, height];
            sheet.rectangle(bounds, Class(*label));
            sheet.name_box(bounds, &labels[*label], Class(*label), TINY);
        }
    }

    /// Each label has its share of the height of each thin column.
    fn draw_shares(
        &self,
        sheet: &mut Sheet,
        [left, top, width, height]: [f64; 4],
        axis: &Axis,
        labels: usize,
    ) {
        let columns = width.ceil() as usize;
        let share = |column: usize| column as f64 / columns as f64;
        let base = |column: usize| axis.values.start + (axis.values.end - axis.values.start) * share(column);
        // One path for all the boxes of a label leaves no seams between them.
        let mut paths = vec![String::new(); labels];
        for column in 0..columns {
            let ([from, to], mut y) =
                ([column, column + 1].map(|edge| left + width * share(edge)), top + height);
            for (label, share) in self.shares(base(column)..base(column + 1)) {
                let next = y - height * share;
                paths[label] += &path_through([[from, y], [to, y], [to, next], [from, next]]);
                y = next;
            }
        }
        paths.iter().enumerate().for_each(|(label, path)| sheet.fill(path, Class(label)));
    }
}

impl Segmentation {
    /// Draws the bands, a panel for each signal, and a key.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }
}

impl Figure for Segmentation {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let signals = &self.signals[..self.signals.len().min(MOST_PANELS)];
        let mut title = region(&self.record, &self.span);
        if signals.len() < self.signals.len() {
            title += &format!(" ({} of {} tracks)", signals.len(), self.signals.len());
        }
        let mut sheet = Sheet::titled(frame.width.unwrap_or(PAGE), &title);
        let (along, panel) = (Axis::of_bases(&self.span), PANEL * frame.stretch);
        let vertical: Vec<_> = signals.iter().map(Signal::axis).collect();
        let names = LABEL.widest(self.bands.iter().map(|band| &band.name)) + 2.0 * MARGIN;
        let left = vertical.iter().map(|axis| axis.margin(panel)).fold(names, f64::max);
        let width = sheet.width - left - RIGHT;

        let height = if signals.is_empty() { BAND * frame.stretch } else { BAND };
        let is_crowded = self.bands.iter().any(|band| band.runs.len() as f64 > width);
        for band in &self.bands {
            let bounds = [left, sheet.grow(height + 5.0), width, height];
            sheet.text([left - MARGIN, bounds[1] + height / 2.0], &band.name, LABEL.ends());
            if is_crowded {
                band.draw_shares(&mut sheet, bounds, &along, self.labels.len());
            } else {
                band.draw_runs(&mut sheet, bounds, &along, &self.labels);
            }
        }
        for (signal, values) in signals.iter().zip(&vertical) {
            let top = sheet.grow(LINE + 4.0 + panel + 6.0) + LINE + 4.0;
            sheet.text([left, top - 11.0], &LABEL.shortened(&signal.name, width), LABEL.starts());
            sheet.axis_up(values, [left, top], panel);
            let chart = Chart { bounds: [left, top, width, panel], x: &along, y: values };
            signal.draw(&mut sheet, &chart, self.bands.first());
        }
        sheet.add_axis(&along, left, width);
        sheet.key_to_classes(&self.labels);
        sheet
    }
}
