//! A region as a genome browser shows it: genes, calls and measurements in lanes along one axis.

mod features;
mod values;

use std::ops::Range;

pub use self::values::Panel;
use crate::Picture;
use crate::axes::{Axis, RIGHT};
use crate::colours::{BLUE, FAINT, GREEN, GREY, OF_LINES, ORANGE, PURPLE, SKY, VERMILION};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{MARGIN, Sheet, Stroke};
use crate::text::{LABEL, region};

/// Between lanes.
const GAP: f64 = 16.0;
/// Between the lanes and their names, for the numbers of their scales.
const SCALE: f64 = 42.0;

/// The first calls shade the other lanes, if there are no more than this.
const MOST_SHADED: usize = 40;
const MOST_DRAWN_APART: usize = 100;

/// A region in a lane of regions.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// Shown where there is room.
    pub name: Option<String>,
    /// Red, green and blue, in place of the lane's colour.
    pub colour: Option<[u8; 3]>,
}

impl Block {
    /// Without a name or a colour.
    pub fn of(range: Range<usize>) -> Self {
        Self { range, ..Self::default() }
    }
}

/// A gene, with the exons of all its transcripts.
#[derive(Clone, Debug, Default)]
pub struct Gene {
    /// May be empty.
    pub name: String,
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// None if its strand is not known.
    pub is_reverse: Option<bool>,
    /// In order.
    pub exons: Vec<Range<usize>>,
    /// The parts of them that are drawn tall.
    pub coding: Vec<Range<usize>>,
}

/// The methylation of one site.
#[derive(Clone, Copy, Debug)]
pub struct Cpg {
    /// Counted from 0.
    pub position: usize,
    /// From 0 to 1.
    pub level: f64,
    /// The weight of the level.
    pub reads: f64,
}

/// One track, with its name.
#[derive(Clone, Debug)]
pub enum Lane {
    /// In the order of their left ends.
    Genes(String, Vec<Gene>),
    /// What the picture is about. Their names are not shown.
    Calls(String, Vec<Block>),
    /// Any other regions.
    Regions(String, Vec<Block>),
    /// Sites in order.
    Methylation(String, Vec<Cpg>),
    /// Any quantity.
    Curve(Panel),
}

/// Lanes over one span of one record.
#[derive(Clone, Debug)]
pub struct Browser {
    /// The record's id.
    pub record: String,
    /// 0-based, half-open and not empty.
    pub span: Range<usize>,
    /// From the top down.
    pub lanes: Vec<Lane>,
}

impl Browser {
    /// Over a longer span, genes and calls are drawn as their density.
    pub const MOST_DETAILED_BASES: usize = 5_000_000;

    /// Draws the lanes above their axis.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }

    fn is_detailed(&self) -> bool {
        self.span.len() <= Self::MOST_DETAILED_BASES
    }

    /// A few regions, such as domains or gaps, are better seen as they are at any scale.
    fn is_density(&self, lane: &Lane) -> bool {
        match lane {
            Lane::Genes(_, genes) => !self.is_detailed() || genes.len() > MOST_DRAWN_APART,
            Lane::Calls(..) => !self.is_detailed(),
            Lane::Regions(_, blocks) => !self.is_detailed() && blocks.len() > MOST_DRAWN_APART,
            Lane::Methylation(..) | Lane::Curve(_) => false,
        }
    }

    fn shaded_calls(&self) -> &[Block] {
        let first = self
            .lanes
            .iter()
            .find_map(|lane| if let Lane::Calls(_, calls) = lane { Some(calls) } else { None });
        first.filter(|calls| self.is_detailed() && calls.len() <= MOST_SHADED).map_or(&[], Vec::as_slice)
    }

    fn draw_lanes(&self, view: &mut View) {
        let mut of_calls = [GREEN, PURPLE, SKY].into_iter().cycle();
        let mut of_regions = [ORANGE, SKY, GREY, PURPLE].into_iter().cycle();
        let mut of_curves = OF_LINES.into_iter().cycle();
        for lane in &self.lanes {
            let colour = match lane {
                Lane::Genes(..) => Some(BLUE),
                Lane::Calls(..) => of_calls.next(),
                Lane::Regions(..) => of_regions.next(),
                Lane::Methylation(..) => Some(VERMILION),
                Lane::Curve(_) => of_curves.next(),
            };
            let colour = colour.unwrap_or(GREY);
            let height = match lane {
                Lane::Genes(name, genes) if self.is_density(lane) => {
                    view.draw_density(name, genes.iter().map(|gene| &gene.range), colour)
                }
                Lane::Calls(name, blocks) | Lane::Regions(name, blocks) if self.is_density(lane) => {
                    view.draw_density(name, blocks.iter().map(|block| &block.range), colour)
                }
                Lane::Genes(name, genes) => view.draw_genes(name, genes),
                Lane::Calls(name, blocks) => view.draw_blocks(name, blocks, colour),
                Lane::Regions(name, blocks) => {
                    view.draw_blocks(name, blocks, colour) + view.name_blocks(blocks)
                }
                Lane::Methylation(name, sites) => view.draw_methylation(name, sites, colour),
                Lane::Curve(panel) => view.draw_curve(panel, colour),
            };
            view.sheet.grow(height + GAP);
        }
    }
}

impl Figure for Browser {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = Sheet::titled(frame.width.unwrap_or(PAGE), &region(&self.record, &self.span));
        let names = (LABEL.widest(self.lanes.iter().map(Lane::name)) + 1.0).min(sheet.width / 5.0).max(86.0);
        let (left, top) = (MARGIN + names + SCALE, sheet.grow(4.0));
        let (span, width) = (self.span.clone(), sheet.width - left - RIGHT);
        let mut view = View { sheet, span, left, width, stretch: frame.stretch };
        self.draw_lanes(&mut view);
        view.sheet.height -= GAP / 2.0;

        let mut shades = Sheet::new(view.sheet.width);
        for call in self.shaded_calls() {
            shades.rectangle(view.bar(&call.range, top, view.sheet.height - top), GREEN.tint(0.12));
        }
        view.sheet.underlay(shades);
        view.sheet.add_axis(&Axis::of_bases(&self.span), left, width);
        view.sheet
    }
}

impl Lane {
    fn name(&self) -> &str {
        match self {
            Self::Genes(name, _)
            | Self::Calls(name, _)
            | Self::Regions(name, _)
            | Self::Methylation(name, _) => name,
            Self::Curve(panel) => &panel.name,
        }
    }
}

/// The picture so far. Each `draw_` method draws a lane from the sheet's bottom down, and returns its height.
struct View {
    sheet: Sheet,
    span: Range<usize>,
    /// Of the lanes.
    left: f64,
    width: f64,
    stretch: f64,
}

impl View {
    fn top(&self) -> f64 {
        self.sheet.height
    }

    /// Positions outside the span go to its border.
    fn x(&self, position: f64) -> f64 {
        self.left
            + self.width * ((position - self.span.start as f64) / self.span.len() as f64).clamp(0.0, 1.0)
    }

    fn extent(&self, bases: &Range<usize>) -> Range<f64> {
        self.x(bases.start as f64)..self.x(bases.end as f64)
    }

    /// However short the bases, it can be seen.
    fn bar(&self, bases: &Range<usize>, y: f64, height: f64) -> [f64; 4] {
        let Range { start, end } = self.extent(bases);
        let width = (end - start).max(0.9);
        [start.midpoint(end) - width / 2.0, y, width, height]
    }

    fn draw_base_line(&mut self, y: f64) {
        self.sheet.line([[self.left, y], [self.left + self.width, y]], Stroke::new(FAINT, 0.6));
    }

    /// Writes lines of text in the margin, around the middle of a lane's first `height`.
    fn name_lane(&mut self, lines: &[&str], height: f64) {
        const SPACING: f64 = 13.0;
        let right = self.left - SCALE;
        let lines: Vec<_> = lines.iter().flat_map(|line| LABEL.wrapped(line, right - MARGIN)).collect();
        let first = self.top() + (height - SPACING * (lines.len() as f64 - 1.0)) / 2.0;
        for (index, line) in lines.iter().enumerate() {
            self.sheet.text([right, first + SPACING * index as f64], line, LABEL.ends());
        }
    }
}
