//! States as boxes and transitions as arrows.

mod layout;

use std::collections::BTreeSet;

use self::layout::{Flow, Layout, Sizes};
use crate::colours::{Class, GREY, WHITE};
use crate::heat_map::Headed;
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{MARGIN, Point, Rounded, Sheet, Stroke, path_through};
use crate::text::{LABEL, TINY, number};
use crate::{HeatMap, Picture, Shading};

/// Beyond this many arrows, their probabilities would swamp the diagram.
const MOST_LABELLED: usize = 60;

const NODE: f64 = 30.0;
const LONGEST_NAME: f64 = 150.0;
const HEAD: f64 = 8.0;

/// A state diagram.
#[derive(Clone, Debug)]
pub struct Diagram {
    /// Each state's name, and the group that colours it.
    pub states: Vec<(String, String)>,
    /// From, to and probability. No two have the same ends.
    pub transitions: Vec<(usize, usize, f64)>,
}

/// A diagram that is laid out.
struct Drawing {
    names: Vec<String>,
    classes: Vec<Class>,
    groups: Vec<String>,
    /// Each arrow's probability, and its label.
    arrows: Vec<(f64, String)>,
    /// From left to right, and from top to bottom.
    layouts: [Layout; 2],
}

impl Diagram {
    /// More states than this cannot be told apart.
    pub const MOST_STATES: usize = 100;

    /// Draws the states in layers, above a key to their groups. A tangle of arrows becomes a heat map.
    pub fn draw(self) -> Picture {
        let (classes, groups) = self.classes();
        if self.is_tangled() {
            return Picture::of(Matrix { map: Headed("", self.heat_map(&classes)), groups });
        }

        let names: Vec<_> = self.states.iter().map(|(name, _)| LABEL.shortened(name, LONGEST_NAME)).collect();
        let is_labelled = self.transitions.len() <= MOST_LABELLED;
        let label = |p: f64| {
            if is_labelled { number(format!("{p:.3e}").parse().unwrap_or(p), false) } else { String::new() }
        };
        let arrows: Vec<_> = self.transitions.iter().map(|&(.., p)| (p, label(p))).collect();
        let sizes = Sizes {
            node: [(LABEL.widest(&names) + 16.0).max(NODE), NODE],
            label: if is_labelled {
                [TINY.widest(arrows.iter().map(|arrow| &arrow.1)) + 4.0, 12.0]
            } else {
                [0.0; 2]
            },
        };
        let edges: Vec<_> = self.transitions.iter().map(|&(from, to, _)| (from, to)).collect();
        let layouts = [Flow::Across, Flow::Down].map(|flow| Layout::new(names.len(), &edges, sizes, flow));
        Picture::of(Drawing { names, classes, groups, arrows, layouts })
    }

    /// Whether the arrows would cross too often to be followed, in any layout.
    fn is_tangled(&self) -> bool {
        let arrows = self.transitions.iter().filter(|(from, to, _)| from != to);
        let pairs: BTreeSet<_> = arrows.clone().map(|&(from, to, _)| (from.min(to), from.max(to))).collect();
        let is_dense = arrows.count() > (3 * self.states.len()).max(24);
        let has_many_cycles = pairs.len() > self.states.len() + 40;
        is_dense || has_many_cycles
    }

    /// Each state's class, and the groups that those stand for. A key that repeats the names would add nothing.
    fn classes(&self) -> (Vec<Class>, Vec<String>) {
        let mut groups: Vec<String> = Vec::new();
        if self.states.iter().all(|(name, group)| name == group) {
            return (vec![Class(0); self.states.len()], groups);
        }
        let class = |(_, group): &(String, String)| {
            let index = groups.iter().take_while(|known| *known != group).count();
            groups.extend((index == groups.len()).then(|| group.clone()));
            Class(index)
        };
        (self.states.iter().map(class).collect(), groups)
    }

    fn heat_map(&self, classes: &[Class]) -> HeatMap {
        let mut values = vec![vec![0.0; self.states.len()]; self.states.len()];
        self.transitions.iter().for_each(|&(from, to, p)| values[from][to] = p);
        let names = self.states.iter().map(|(name, _)| name.clone());
        HeatMap {
            rows: names.clone().zip(classes.iter().map(|class| Some(class.colour().0))).collect(),
            columns: names.collect(),
            values,
            shading: Shading::Logarithmic(0.001, 1.0),
            quantity: "Probability, from row to column".into(),
        }
    }
}

struct Matrix {
    map: Headed,
    groups: Vec<String>,
}

impl Figure for Matrix {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let mut sheet = self.map.lay_out(frame);
        sheet.key_to_classes(&self.groups);
        sheet
    }
}

impl Figure for Drawing {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let [across, down] = &self.layouts;
        let room = frame.width.unwrap_or(PAGE) - 2.0 * MARGIN;
        let layout = if across.size[0] <= room.max(down.size[0]) { across } else { down };
        let [width, height] = layout.size;
        let mut sheet = Sheet::new(frame.width.unwrap_or(300.0).max(width + 2.0 * MARGIN));

        let (left, top) = (Rounded((sheet.width - width) / 2.0), sheet.grow(height + MARGIN));
        sheet.add(format_args!(r#"<g transform="translate({left} {top})">"#));
        for (route, (p, label)) in layout.routes.iter().zip(&self.arrows) {
            draw_arrow(&mut sheet, &route.curves, *p);
            if !label.is_empty() {
                let ([x, y], width) = (route.label, TINY.width(label) + 4.0);
                sheet.rectangle([x - width / 2.0, y - 6.0, width, 12.0], WHITE);
                sheet.text(route.label, label, TINY);
            }
        }
        for ((&bounds, name), &class) in layout.nodes.iter().zip(&self.names).zip(&self.classes) {
            let [x, y, width, height] = bounds.map(Rounded);
            sheet.add(format_args!(
                r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="6" fill="{class}"/>"#
            ));
            sheet.name_box(bounds, name, class, LABEL);
        }
        sheet.add("</g>");
        sheet.key_to_classes(&self.groups);
        sheet
    }
}

/// The line is wider for a larger probability. The last curve is straight, and holds the head.
fn draw_arrow(sheet: &mut Sheet, curves: &[[Point; 4]], p: f64) {
    let Some((&[from, .., tip], curves)) = curves.split_last() else { return };
    let length = (tip[0] - from[0]).hypot(tip[1] - from[1]);
    let [dx, dy] = [0, 1].map(|side| (tip[side] - from[side]) / length);
    let behind = |back: f64, aside: f64| [tip[0] - back * dx - aside * dy, tip[1] - back * dy + aside * dx];

    let written = |[x, y]: Point| format!("{} {}", Rounded(x), Rounded(y));
    let mut path = path_through(curves.first().map(|curve| curve[0]));
    path.extend(
        curves
            .iter()
            .map(|curve| format!("C{} {} {}", written(curve[1]), written(curve[2]), written(curve[3]))),
    );
    path += &format!("L{}", written(behind(HEAD - 1.0, 0.0)));
    sheet.stroke(&path, Stroke::new(GREY, (8.0 + 14.0 * p).round() / 10.0));
    sheet.fill(&path_through([tip, behind(HEAD, 3.4), behind(HEAD, -3.4)]), GREY);
}
