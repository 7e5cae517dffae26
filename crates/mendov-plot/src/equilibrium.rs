//! Pictures of Hardy-Weinberg tests. Their size does not grow with the number of sites.

use std::collections::BTreeMap;

use kuva::prelude::*;

use crate::{COLOURS, Picture};

fn guide(points: impl IntoIterator<Item = (f64, f64)>, colour: &str) -> Plot {
    Plot::Line(LinePlot::new().with_data(points).with_color(colour).with_stroke_width(1.4))
}

fn draw(plots: Vec<Plot>, [title, x, y]: [&str; 3]) -> Picture {
    let layout = Layout::auto_from_plots(&plots).with_title(title).with_x_label(x).with_y_label(y);
    Picture(render_multiple(plots, layout))
}

/// A de Finetti diagram: heterozygotes against allele frequency, with the parabola of equilibrium.
#[derive(Clone, Debug, Default)]
pub struct DeFinetti(BTreeMap<(bool, [u8; 2]), (f64, f64)>);

impl DeFinetti {
    /// Adds a site's two homozygotes and heterozygotes, as AA, AB, BB. Of the sites in one cell of
    /// a 100 by 100 grid, the first stands for all.
    pub fn add(&mut self, genotypes: [u64; 3], fails: bool) {
        let ([_, het, second], all) = (genotypes.map(|n| n as f64), genotypes.iter().sum::<u64>() as f64);
        if all > 0.0 {
            let (x, y) = ((second + het / 2.0) / all, het / all);
            self.0.entry((fails, [x, y].map(|share| (100.0 * share) as u8))).or_insert((x, y));
        }
    }

    /// Draws the sites, those that fail in a second colour.
    pub fn draw(&self) -> Picture {
        let parabola = (0..=100).map(|i| f64::from(i) / 100.0).map(|p| (p, 2.0 * p * (1.0 - p)));
        let mut plots = vec![guide([(0.0, 0.0), (0.5, 1.0), (1.0, 0.0), (0.0, 0.0)], COLOURS[6])];
        for (fails, name) in [(false, "passes"), (true, "fails")] {
            let points: Vec<_> = self.0.iter().filter(|cell| cell.0.0 == fails).map(|cell| *cell.1).collect();
            if !points.is_empty() {
                let dots = ScatterPlot::new().with_data(points).with_color(COLOURS[usize::from(fails)]);
                plots.push(Plot::Scatter(dots.with_size(2.5).with_legend(name)));
            }
        }
        plots.push(guide(parabola, "#000000"));
        draw(plots, ["De Finetti diagram", "frequency of ALT", "share of heterozygotes"])
    }
}

/// A quantile-quantile plot of p-values against the uniform distribution.
#[derive(Clone, Debug, Default)]
pub struct Quantiles(BTreeMap<u32, u64>);

/// Values of -log10 p are binned by their square root, in this many steps to the unit.
const STEPS: f64 = 300.0;

impl Quantiles {
    /// Adds one test's -log10 p. Leave out sites too rare for p to be near uniform: they would push
    /// every other point to the right.
    pub fn add(&mut self, neg_log10_p: f64) {
        *self.0.entry((neg_log10_p.sqrt() * STEPS).round() as u32).or_default() += 1;
    }

    /// Draws the points that can be told apart.
    pub fn draw(&self) -> Picture {
        let all = self.0.values().sum::<u64>().max(1) as f64;
        let (expected, observed) =
            (|rank: u64| (all / (rank as f64 + 0.5)).log10(), |bin: u32| (f64::from(bin) / STEPS).powi(2));
        let (width, height) = (expected(0), self.0.keys().last().map_or(0.0, |&bin| observed(bin)).max(1.0));
        let (mut points, mut rank) = (BTreeMap::new(), 0);
        for (&bin, &count) in self.0.iter().rev() {
            let end = rank + count;
            while rank < end {
                let (x, y) = (expected(rank), observed(bin));
                points.entry([x / width, y / height].map(|share| (400.0 * share) as u32)).or_insert((x, y));
                rank = end.min(rank + 1 + rank / 50);
            }
        }
        let title = format!("Hardy-Weinberg p-values of common variants (n = {rank})");
        let mut plots = vec![guide([(0.0, 0.0), (width, width)], COLOURS[6])];
        if !points.is_empty() {
            plots.push(Plot::Scatter(
                ScatterPlot::new().with_data(points.into_values()).with_color(COLOURS[0]).with_size(2.5),
            ));
        }
        draw(plots, [&title, "expected −log₁₀ p", "observed −log₁₀ p"])
    }
}
