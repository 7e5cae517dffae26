//! States as circles and transitions as arrows.

use std::f64::consts::{PI, TAU};

use kuva::render::render::{PathData, Primitive, Scene, TextAnchor};

use crate::canvas::{text, titled};
use crate::{COLOURS, Picture};

/// Beyond this many arrows, their probabilities would hide each other.
const MOST_LABELLED: usize = 40;
const NODE: f64 = 24.0;
/// Room for loops and their labels.
const MARGIN: f64 = 130.0;
const LEGEND_LINE: f64 = 22.0;

type Point = [f64; 2];

/// A state diagram.
#[derive(Clone, Debug)]
pub struct Diagram {
    /// Each state's name, and the group that colours it.
    pub states: Vec<(String, String)>,
    /// From, to and probability.
    pub transitions: Vec<(usize, usize, f64)>,
}

fn towards([x, y]: Point, angle: f64, distance: f64) -> Point {
    [x + distance * angle.cos(), y + distance * angle.sin()]
}

fn bearing(from: Point, to: Point) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

fn disc([cx, cy]: Point, r: f64, colour: &str) -> Primitive {
    Primitive::Circle {
        cx,
        cy,
        r,
        fill: colour.into(),
        fill_opacity: Some(0.35),
        stroke: Some(colour.into()),
        stroke_width: Some(2.0),
    }
}

/// A cubic Bézier curve with a head, wider for a larger probability.
fn arrow(scene: &mut Scene, curve: [Point; 4], p: f64) {
    let barbs = [-0.4, 0.4].map(|spread| towards(curve[3], bearing(curve[3], curve[2]) + spread, 11.0));
    let [a, b, c, d, left, right] =
        [curve[0], curve[1], curve[2], curve[3], barbs[0], barbs[1]].map(|[x, y]| format!("{x:.1} {y:.1}"));
    let d = format!("M {a} C {b} {c} {d} M {left} L {d} L {right}");
    scene.add(Primitive::Path(Box::new(PathData {
        d,
        fill: None,
        stroke: "#777777".into(),
        stroke_width: 0.8 + 1.8 * p,
        opacity: None,
        stroke_dasharray: None,
    })));
}

impl Diagram {
    /// More states than this cannot be told apart.
    pub const MOST_STATES: usize = 100;

    /// Draws the states on a circle, above a legend of their groups.
    pub fn draw(&self) -> Picture {
        let mut groups: Vec<&str> = Vec::new();
        for (_, group) in &self.states {
            groups.extend((!groups.contains(&&**group)).then_some(&**group));
        }
        let colour =
            |group: &str| COLOURS[groups.iter().position(|own| *own == group).unwrap_or(0) % COLOURS.len()];
        let radius = 130.0 + 12.0 * self.states.len() as f64;
        let side = 2.0 * (radius + MARGIN);
        let mut scene = titled(side, side + LEGEND_LINE * groups.len() as f64, "");
        let angle = |state: usize| PI + TAU * state as f64 / self.states.len() as f64;
        let place = |state: usize| towards([side / 2.0; 2], angle(state), radius);
        for &(from, to, p) in &self.transitions {
            let (start, end) = (place(from), place(to));
            let (heading, reach) = (bearing(start, end), (end[0] - start[0]).hypot(end[1] - start[1]) / 3.0);
            let (out, back, reach) = if from == to {
                (angle(from) - 0.5, angle(from) + 0.5, 3.5 * NODE)
            } else {
                (heading - 0.25, heading + PI + 0.25, reach.max(1.2 * NODE))
            };
            let curve = [
                towards(start, out, NODE),
                towards(start, out, reach),
                towards(end, back, reach),
                towards(end, back, NODE + 2.0),
            ];
            arrow(&mut scene, curve, p);
            if self.transitions.len() <= MOST_LABELLED {
                let [x, y] = if from == to {
                    towards(start, angle(from), 3.8 * NODE)
                } else {
                    towards(curve[1], heading - PI / 2.0, 12.0)
                };
                let shown =
                    if p < 0.001 { format!("{p:.1e}") } else { ((p * 1e4).round() / 1e4).to_string() };
                scene.add(text(x, y + 4.0, &shown, 12, TextAnchor::Middle));
            }
        }
        for (state, (name, group)) in self.states.iter().enumerate() {
            scene.add(disc(place(state), NODE, colour(group)));
            scene.add(text(place(state)[0], place(state)[1] + 5.0, name, 14, TextAnchor::Middle));
        }
        for (line, group) in groups.iter().enumerate() {
            let y = side + LEGEND_LINE * line as f64;
            scene.add(disc([30.0, y], 7.0, colour(group)));
            scene.add(text(46.0, y + 5.0, group, 14, TextAnchor::Start));
        }
        Picture(scene)
    }
}
