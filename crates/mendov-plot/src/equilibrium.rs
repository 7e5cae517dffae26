//! Pictures of Hardy-Weinberg tests. Their size does not grow with the number of sites.

use std::collections::BTreeMap;

use crate::Picture;
use crate::axes::{Axis, BELOW, Chart, Numbers, RIGHT};
use crate::colours::{BLUE, Class, Colour, GREY, INK, VERMILION};
use crate::key::Symbol;
use crate::picture::{Figure, Frame, PAGE, WIDE_COLUMN};
use crate::sheet::{LINE, Sheet, Stroke};
use crate::text::{LABEL, number};

const GUIDE: Stroke = Stroke::new(INK, 1.2);

const MOST_GROUPS: usize = 36;
/// With more points, groups would hide each other, and each gets its own triangle.
const MOST_SHARING: usize = 100;

/// A de Finetti diagram: heterozygotes against allele frequency, with the parabola of equilibrium.
#[derive(Clone, Debug, Default)]
pub struct DeFinetti {
    groups: Vec<Group>,
    has_more_groups: bool,
}

#[derive(Clone, Debug)]
struct Group {
    name: String,
    /// By whether they fail, and by their cell in a grid.
    sites: BTreeMap<(bool, [u8; 2]), (f64, f64)>,
}

impl DeFinetti {
    /// Adds a site's two homozygotes and heterozygotes in a group, as AA, AB, BB. Of the sites in one cell of
    /// a 100 by 100 grid, the first stands for all. The first 36 groups are drawn.
    pub fn add(&mut self, group: &str, genotypes: [u64; 3], fails: bool) {
        let ([_, het, second], all) = (genotypes.map(|n| n as f64), genotypes.iter().sum::<u64>() as f64);
        let index = self.groups.iter().position(|own| own.name == group).unwrap_or(self.groups.len());
        self.has_more_groups |= index == MOST_GROUPS;
        if all == 0.0 || index == MOST_GROUPS {
            return;
        }
        if index == self.groups.len() {
            self.groups.push(Group { name: group.into(), sites: BTreeMap::new() });
        }
        let (x, y) = ((second + het / 2.0) / all, het / all);
        self.groups[index].sites.entry((fails, [x, y].map(|share| (100.0 * share) as u8))).or_insert((x, y));
    }

    /// Draws the sites, with a cross for those that fail. Groups have a colour each if the sites are few, and
    /// otherwise a triangle each.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }

    fn points(&self) -> usize {
        self.groups.iter().map(|group| group.sites.len()).sum()
    }

    fn draw_together(&self, sheet: &mut Sheet, stretch: f64) {
        let [x, y] = shares([true; 2]);
        let chart = sheet.add_chart(&x, &y, 0.62 * sheet.width.min(WIDE_COLUMN) * stretch);
        let radius = if self.points() <= MOST_SHARING { 3.0 } else { 1.7 };
        let is_grouped = self.groups.len() > 1;
        let mut key = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            let colour = Class(index).colour();
            group.draw(sheet, &chart, radius, if is_grouped { [colour; 2] } else { [BLUE, VERMILION] });
            key.push((Symbol::Dot(colour), group.name.as_str()));
        }
        draw_guides(sheet, &chart);
        if is_grouped {
            sheet.key(&key);
        }
        add_key(sheet, if is_grouped { [GREY; 2] } else { [BLUE, VERMILION] });
    }

    fn draw_apart(&self, sheet: &mut Sheet, stretch: f64) {
        let most_across = ((sheet.width / 185.0) as usize).max(1);
        let across = self.groups.len().div_ceil(self.groups.len().div_ceil(most_across));
        let margin = shares([true; 2])[1].margin(100.0);
        let width = (sheet.width - LINE - RIGHT / 2.0) / across as f64 - (margin - LINE);
        let height = 0.8 * width.min(240.0) * stretch;
        for groups in self.groups.chunks(across) {
            let top = sheet.grow(LINE + height + BELOW) + LINE;
            for (column, group) in groups.iter().enumerate() {
                let [x, y] = shares([true, column == 0]);
                let left = margin + column as f64 * (width + margin - LINE);
                let chart = Chart { bounds: [left, top, width, height], x: &x, y: &y };
                sheet.text([left + width / 2.0, top - 10.0], &LABEL.shortened(&group.name, width), LABEL);
                chart.draw_axes(sheet);
                group.draw(
                    sheet,
                    &chart,
                    if group.sites.len() <= MOST_SHARING { 2.5 } else { 1.2 },
                    [BLUE, VERMILION],
                );
                draw_guides(sheet, &chart);
            }
        }
        add_key(sheet, [BLUE, VERMILION]);
    }
}

impl Figure for DeFinetti {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let groups = self.groups.len();
        let is_apart = groups > Class::PLAIN || (groups > 1 && self.points() > MOST_SHARING);
        let title = if self.has_more_groups { format!("The first {groups} groups") } else { String::new() };
        let mut sheet =
            Sheet::titled(frame.width.unwrap_or(if is_apart { PAGE } else { WIDE_COLUMN }), &title);
        if is_apart {
            self.draw_apart(&mut sheet, frame.stretch);
        } else {
            self.draw_together(&mut sheet, frame.stretch);
        }
        sheet
    }
}

impl Group {
    fn draw(&self, sheet: &mut Sheet, chart: &Chart<'_>, radius: f64, [passing, failing]: [Colour; 2]) {
        for (&(fails, _), &site) in &self.sites {
            if fails {
                sheet.cross(chart.place(site), radius + 1.0, failing);
            } else {
                sheet.disc(chart.place(site), radius, passing);
            }
        }
    }
}

/// The axes of a triangle, each with its name or without.
fn shares(is_named: [bool; 2]) -> [Axis; 2] {
    let names = ["ALT allele frequency", "share of heterozygotes"];
    [0, 1].map(|side| Axis::new(if is_named[side] { names[side] } else { "" }, 0.0..1.0, Numbers::Real))
}

fn draw_guides(sheet: &mut Sheet, chart: &Chart<'_>) {
    sheet
        .line([(0.0, 0.0), (0.5, 1.0), (1.0, 0.0)].map(|corner| chart.place(corner)), Stroke::new(GREY, 0.8));
    let parabola = (0..=100).map(|i| f64::from(i) / 100.0).map(|p| chart.place((p, 2.0 * p * (1.0 - p))));
    sheet.line(parabola, GUIDE);
}

fn add_key(sheet: &mut Sheet, [passing, failing]: [Colour; 2]) {
    sheet.key(&[
        (Symbol::Dot(passing), "passes"),
        (Symbol::Cross(failing), "fails"),
        (Symbol::Line(GUIDE), "Hardy-Weinberg"),
    ]);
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
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }
}

impl Figure for Quantiles {
    fn lay_out(&self, frame: Frame) -> Sheet {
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
        let title = format!("Hardy-Weinberg p-values of common variants (n = {})", number(rank as f64, true));
        let mut sheet = Sheet::titled(frame.width.unwrap_or(WIDE_COLUMN), &title);
        let x = Axis::covering("expected −log₁₀ p", [0.0, width], Numbers::Real).rounded();
        let y = Axis::covering("observed −log₁₀ p", [0.0, width, height], Numbers::Real).rounded();
        let chart = sheet.add_chart(&x, &y, 0.62 * sheet.width.min(WIDE_COLUMN) * frame.stretch);
        points.into_values().for_each(|point| sheet.disc(chart.place(point), 2.0, BLUE));
        sheet.line([(0.0, 0.0), (width, width)].map(|end| chart.place(end)), GUIDE);
        sheet
    }
}
