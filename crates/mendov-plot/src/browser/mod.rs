//! A region as a genome browser shows it: genes, calls and measurements in lanes along one axis.

mod features;
mod values;

use std::ops::Range;

use kuva::render::render::{Primitive, Scene, TextAnchor};

use crate::canvas::{rectangle, text};
use crate::segmentation::{tick_label, ticks};
use crate::tracks::unit_of;
use crate::{COLOURS, Panel, Picture};

/// Of the lanes. With the margins, the picture's 12-pixel text is 7 points at a journal's full page width.
const WIDTH: f64 = 720.0;
const FONT: u32 = 12;
const SMALL_FONT: u32 = 11;
const GAP: f64 = 16.0;
const INK: &str = "#333333";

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
    pub fn draw(&self) -> Picture {
        let widest = self.lanes.iter().map(|lane| text_width(lane.name(), FONT)).fold(80.0, f64::max);
        let mut sheet =
            Sheet { span: self.span.clone(), left: (widest + 56.0).round(), top: 44.0, marks: Vec::new() };
        let top = sheet.top;
        self.draw_lanes(&mut sheet);
        let bottom = sheet.top - GAP / 2.0;
        sheet.draw_axis(&self.record, bottom);

        let mut scene = Scene::new(sheet.left + WIDTH + 36.0, (bottom + 50.0).ceil());
        scene.font_family = Some("DejaVu Sans, Verdana, sans-serif".into());
        let [first, last] = [self.span.start + 1, self.span.end].map(|base| grouped(&base.to_string()));
        let title = format!("{}:{first}-{last}", self.record);
        scene.add(text(sheet.left + WIDTH / 2.0, 24.0, &title, 14, TextAnchor::Middle));
        for call in self.shaded_calls() {
            scene.add(sheet.bar(&call.range, top - 4.0, bottom - top + 4.0, "#e3f3ec"));
        }
        sheet.marks.into_iter().for_each(|mark| scene.add(mark));
        Picture(scene)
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

    fn draw_lanes(&self, sheet: &mut Sheet) {
        let [blue, vermilion, green, purple, orange, sky, grey] = COLOURS;
        let mut of_calls = [green, purple, sky].into_iter().cycle();
        let mut of_regions = [orange, sky, grey, purple].into_iter().cycle();
        let mut of_curves = [blue, grey, green, purple].into_iter().cycle();
        for lane in &self.lanes {
            let colour = match lane {
                Lane::Genes(..) => Some(blue),
                Lane::Calls(..) => of_calls.next(),
                Lane::Regions(..) => of_regions.next(),
                Lane::Methylation(..) => Some(vermilion),
                Lane::Curve(_) => of_curves.next(),
            };
            let colour = colour.unwrap_or(INK);
            let height = match lane {
                Lane::Genes(name, genes) if self.is_density(lane) => {
                    sheet.draw_density(name, genes.iter().map(|gene| &gene.range), colour)
                }
                Lane::Calls(name, blocks) | Lane::Regions(name, blocks) if self.is_density(lane) => {
                    sheet.draw_density(name, blocks.iter().map(|block| &block.range), colour)
                }
                Lane::Genes(name, genes) => sheet.draw_genes(name, genes),
                Lane::Calls(name, blocks) => sheet.draw_blocks(name, blocks, colour),
                Lane::Regions(name, blocks) => {
                    sheet.draw_blocks(name, blocks, colour) + sheet.name_blocks(blocks)
                }
                Lane::Methylation(name, sites) => sheet.draw_methylation(name, sites, colour),
                Lane::Curve(panel) => sheet.draw_curve(panel, colour),
            };
            sheet.top += height + GAP;
        }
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

/// The picture so far. Each `draw_` method of a lane draws from `top` down, and returns its height.
struct Sheet {
    span: Range<usize>,
    left: f64,
    top: f64,
    marks: Vec<Primitive>,
}

impl Sheet {
    /// Positions outside the span go to its border.
    fn x(&self, position: f64) -> f64 {
        self.left + WIDTH * ((position - self.span.start as f64) / self.span.len() as f64).clamp(0.0, 1.0)
    }

    fn pixels(&self, bases: &Range<usize>) -> Range<f64> {
        self.x(bases.start as f64)..self.x(bases.end as f64)
    }

    /// However short the bases, it can be seen.
    fn bar(&self, bases: &Range<usize>, y: f64, height: f64, fill: &str) -> Primitive {
        let Range { start, end } = self.pixels(bases);
        let width = (end - start).max(1.0);
        rectangle([start.midpoint(end) - width / 2.0, y, width, height], fill)
    }

    fn line(&mut self, points: Vec<(f64, f64)>, colour: &str, stroke_width: f64) {
        self.marks.push(Primitive::PolyLine {
            points,
            stroke: colour.into(),
            stroke_width,
            stroke_dasharray: None,
        });
    }

    /// Writes lines of text in the margin, around the middle of a lane's first `height` pixels.
    fn name_lane(&mut self, lines: &[&str], height: f64) {
        let first = self.top + height / 2.0 + 4.0 - 7.5 * (lines.len() - 1) as f64;
        for (index, line) in lines.iter().enumerate() {
            self.marks.push(text(self.left - 42.0, first + 15.0 * index as f64, line, FONT, TextAnchor::End));
        }
    }

    fn draw_axis(&mut self, record: &str, y: f64) {
        let (unit, scale) = unit_of(&self.span);
        self.line(vec![(self.left, y), (self.left + WIDTH, y)], INK, 1.0);
        let bases = ticks(self.span.start as f64, self.span.end as f64, 7);
        for base in bases.into_iter().filter(|base| base.fract() == 0.0) {
            let x = self.x(base);
            self.line(vec![(x, y), (x, y + 5.0)], INK, 1.0);
            self.marks.push(text(
                x,
                y + 19.0,
                &grouped(&tick_label(base / scale)),
                SMALL_FONT,
                TextAnchor::Middle,
            ));
        }
        let caption = format!("position in {record}{unit}");
        self.marks.push(text(self.left + WIDTH / 2.0, y + 39.0, &caption, FONT, TextAnchor::Middle));
    }
}

/// A number with commas between its thousands.
fn grouped(number: &str) -> String {
    let (whole, rest) = number.split_at(number.find(['.', 'e']).unwrap_or(number.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",") + rest
}

/// Errs on the wide side for DejaVu Sans and Verdana, so that names do not touch.
fn text_width(text: &str, size: u32) -> f64 {
    let ems = |letter: char| match letter {
        'M' | 'W' | 'm' | 'w' | '%' | '@' | '\u{80}'.. => 1.0,
        'I' | 'i' | 'j' | 'l' | 'f' | 't' | 'r' | ' ' | '.' | ',' | '-' => 0.42,
        'A'..='Z' => 0.76,
        _ => 0.64,
    };
    crate::label(text).chars().map(ems).sum::<f64>() * f64::from(size)
}
