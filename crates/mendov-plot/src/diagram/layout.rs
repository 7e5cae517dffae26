//! Places for nodes and edges, by Sugiyama's method as dagre has it.
//!
//! Dagre puts the nodes in layers, and gives each edge a free point in every layer that it passes. An edge
//! goes straight through a layer at that point, and bends only between layers, so it can cross no node.
//!
//! Coordinates here are along the flow and across it, until [`Flow::turn`] makes them x and y.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};

use crate::sheet::Point;

/// How far a loop stands out from its node.
const LOOP: f64 = 22.0;
/// The straight part at each end of an edge.
const STUB: f64 = 9.0;
/// Between the ends of edges on one side of a node.
const PORT: f64 = 9.0;

/// The direction of most edges.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Across,
    Down,
}

impl Flow {
    /// It is its own inverse.
    fn turn(self, [a, b]: Point) -> Point {
        if self == Self::Across { [a, b] } else { [b, a] }
    }
}

/// The width and height of every node, and of every edge's label.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub node: Point,
    pub label: Point,
}

/// The way of one edge.
#[derive(Debug, PartialEq)]
pub(super) struct Route {
    /// Cubic Bézier curves, end to end. The last is straight.
    pub curves: Vec<[Point; 4]>,
    /// The centre of its label, which interrupts it unless it is a loop.
    pub label: Point,
}

#[derive(Debug, PartialEq)]
pub(super) struct Layout {
    pub size: Point,
    /// The left, top, width and height of each.
    pub nodes: Vec<[f64; 4]>,
    pub routes: Vec<Route>,
}

/// What dagre found.
struct Layers {
    sizes: Sizes,
    /// The centre of each node, and its breadth across the flow.
    nodes: Vec<(Point, f64)>,
    /// For each edge, its point in each layer between its ends, and the centre of its label. A loop has none.
    passes: Vec<(Vec<Point>, Point)>,
}

impl Layout {
    pub fn new(nodes: usize, edges: &[(usize, usize)], sizes: Sizes, flow: Flow) -> Self {
        let layers =
            Layers::new(nodes, edges, Sizes { node: flow.turn(sizes.node), label: flow.turn(sizes.label) });
        let routes: Vec<_> = (0..edges.len()).map(|edge| layers.route(edge, edges)).collect();
        let corners =
            |centre: Point, size: Point| [-0.5, 0.5].map(|side| [0, 1].map(|i| centre[i] + side * size[i]));
        let boxes: Vec<_> = layers
            .nodes
            .iter()
            .map(|&(centre, breadth)| corners(centre, [layers.sizes.node[0], breadth]))
            .collect();

        let labels = routes.iter().flat_map(|route| corners(route.label, layers.sizes.label));
        let curves = routes.iter().flat_map(|route| route.curves.as_flattened());
        let all: Vec<Point> = boxes.as_flattened().iter().chain(curves).copied().chain(labels).collect();
        let extreme = |pick: fn(f64, f64) -> f64| {
            [0, 1].map(|i| all.iter().map(|point| point[i]).reduce(pick).unwrap_or(0.0))
        };
        let least = extreme(f64::min);
        let place = |point: Point| flow.turn([point[0] - least[0], point[1] - least[1]]);

        let bounds = |corners: &[Point; 2]| {
            let [[left, top], [right, bottom]] = corners.map(place);
            [left, top, right - left, bottom - top]
        };
        let placed = |route: &Route| Route {
            curves: route.curves.iter().map(|curve| curve.map(place)).collect(),
            label: place(route.label),
        };
        Self {
            size: place(extreme(f64::max)),
            nodes: boxes.iter().map(bounds).collect(),
            routes: routes.iter().map(placed).collect(),
        }
    }
}

impl Layers {
    fn new(count: usize, edges: &[(usize, usize)], sizes: Sizes) -> Self {
        let Sizes { node, label } = sizes;
        let loop_room =
            |index: usize| if edges.contains(&(index, index)) { LOOP + label[1] + 2.0 } else { 0.0 };
        let mut graph =
            Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
        for index in 0..count {
            let ends = edges.iter().filter(|(from, to)| (*from == index) != (*to == index)).count();
            let height = node[1].max(PORT * ends as f64) + 2.0 * loop_room(index);
            let width = node[0].max(label[0]) + 2.0 * STUB;
            graph.set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
        }
        for (from, to) in edges.iter().filter(|(from, to)| from != to) {
            let room = EdgeLabel {
                width: label[0],
                height: label[1],
                labelpos: LabelPos::Center,
                ..EdgeLabel::default()
            };
            graph.set_edge(from.to_string(), to.to_string(), Some(room), None);
        }
        let options = LayoutOptions {
            rankdir: RankDir::LR,
            nodesep: 16.0,
            edgesep: 10.0,
            ranksep: 20.0 + (edges.len() as f64).min(40.0),
            ..Default::default()
        };
        dagre::layout(&mut graph, Some(options));

        let centre = |x: Option<f64>, y: Option<f64>| [x, y].map(Option::unwrap_or_default);
        let pass = |(from, to): &(usize, usize)| {
            let Some(edge) = graph.edge(&from.to_string(), &to.to_string(), None) else {
                return Default::default();
            };
            let between: Vec<Point> =
                edge.points[1..edge.points.len() - 1].iter().map(|point| [point.x, point.y]).collect();
            (between, centre(edge.x, edge.y))
        };
        let node = |index: usize| {
            let placed = graph.node(&index.to_string()).expect("dagre keeps the nodes");
            (centre(placed.x, placed.y), node[1])
        };
        let mut layers =
            Self { sizes, nodes: (0..count).map(node).collect(), passes: edges.iter().map(pass).collect() };
        for index in 0..count {
            let most_ends = [-1.0, 1.0]
                .map(|side| layers.ends_at(index, side, edges).len())
                .into_iter()
                .fold(0, usize::max);
            layers.nodes[index].1 = layers.nodes[index].1.max(PORT * most_ends as f64);
        }
        layers
    }

    /// The point of an edge that is nearest to one of its nodes. None for a loop, and for other nodes.
    fn next_to(&self, node: usize, edge: usize, edges: &[(usize, usize)]) -> Option<Point> {
        let ((from, to), (points, _)) = (edges[edge], &self.passes[edge]);
        points.first().filter(|_| node == from).or(points.last().filter(|_| node == to)).copied()
    }

    /// The edges on the side of a node that faces with the flow (1) or against it (−1), in an order in which
    /// they do not cross.
    fn ends_at(&self, node: usize, side: f64, edges: &[(usize, usize)]) -> Vec<usize> {
        let ends = (0..edges.len()).filter_map(|edge| Some((edge, self.next_to(node, edge, edges)?)));
        let mut ends: Vec<_> =
            ends.filter(|(_, next)| side * (next[0] - self.nodes[node].0[0]) > 0.0).collect();
        ends.sort_by(|a, b| a.1[1].total_cmp(&b.1[1]));
        ends.into_iter().map(|(edge, _)| edge).collect()
    }

    /// Where an edge meets one side of a node.
    fn port(&self, node: usize, side: f64, edge: usize, edges: &[(usize, usize)]) -> Point {
        let (([along, across], breadth), ends) = (self.nodes[node], self.ends_at(node, side, edges));
        let rank = ends.iter().take_while(|&&other| other != edge).count();
        let share = (rank as f64 + 0.5) / ends.len() as f64 - 0.5;
        [
            along + side * self.sizes.node[0] / 2.0,
            across + share * breadth.min(1.5 * PORT * ends.len() as f64),
        ]
    }

    fn route(&self, edge: usize, edges: &[(usize, usize)]) -> Route {
        let ((from, to), (between, label)) = (edges[edge], &self.passes[edge]);
        if from == to {
            return self.route_loop(from);
        }
        let ahead = (self.nodes[to].0[0] - self.nodes[from].0[0]).signum();
        let half_layer = self.sizes.node[0].max(self.sizes.label[0]) / 2.0 + STUB;
        let (start, end) = (self.port(from, ahead, edge, edges), self.port(to, -ahead, edge, edges));

        // Layers of labels and of nodes take turns.
        let through = |(index, &[along, across]): (usize, &Point)| {
            let half = if index % 2 == 0 { self.sizes.label[0] / 2.0 } else { half_layer };
            [[along - ahead * half, across], [along + ahead * half, across]]
        };
        let mut points = vec![start, [self.nodes[from].0[0] + ahead * half_layer, start[1]]];
        points.extend(between.iter().enumerate().flat_map(through));
        points.extend([[self.nodes[to].0[0] - ahead * half_layer, end[1]], end]);
        Route { curves: points.windows(2).map(|pair| bend(pair[0], pair[1])).collect(), label: *label }
    }

    fn route_loop(&self, node: usize) -> Route {
        let ([along, across], breadth) = self.nodes[node];
        let at = |aside: f64, out: f64| [along + aside, across - breadth / 2.0 - out];
        let curves = vec![
            [at(-7.0, 0.0), at(-9.0, 4.0), at(-11.0, 8.0), at(-11.0, 12.0)],
            [at(-11.0, 12.0), at(-11.0, LOOP + 3.0), at(14.0, LOOP + 3.0), at(10.5, 9.0)],
            [at(10.5, 9.0), at(10.5, 9.0), at(7.0, 0.0), at(7.0, 0.0)],
        ];
        Route { curves, label: at(0.0, LOOP + 2.0 + self.sizes.label[1] / 2.0) }
    }
}

/// A curve that starts and ends along the flow.
fn bend(from: Point, to: Point) -> [Point; 4] {
    let middle = from[0].midpoint(to[0]);
    [from, [middle, from[1]], [middle, to[1]], to]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn point_on(curve: &[Point; 4], t: f64) -> Point {
        let s = 1.0 - t;
        let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
        [0, 1].map(|i| curve.iter().zip(weights).map(|(point, weight)| point[i] * weight).sum())
    }

    /// Negative inside the box.
    fn distance([x, y]: Point, [left, top, width, height]: [f64; 4]) -> f64 {
        (left - x).max(x - left - width).max(top - y).max(y - top - height)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn edges_join_their_nodes_and_cross_no_node_and_no_other_label(
            count in 1..12_usize,
            pairs in prop::collection::vec((0..12_usize, 0..12_usize), 0..30),
            node in 30.0..160.0,
            label in prop::sample::select(vec![[0.0, 0.0], [20.0, 10.0], [50.0, 10.0]]),
            is_down: bool,
        ) {
            let mut edges: Vec<_> = pairs.iter().map(|(from, to)| (from % count, to % count)).collect();
            edges.sort();
            edges.dedup();
            let (sizes, flow) = (Sizes { node: [node, 30.0], label }, if is_down { Flow::Down } else { Flow::Across });
            let layout = Layout::new(count, &edges, sizes, flow);
            prop_assert_eq!(&layout, &Layout::new(count, &edges, sizes, flow));

            let labels = layout.routes.iter().map(|route| [route.label[0] - label[0] / 2.0, route.label[1] - label[1] / 2.0, label[0], label[1]]);
            let obstacles: Vec<_> = layout.nodes.iter().copied().chain(labels).collect();
            for (edge, (route, &(from, to))) in layout.routes.iter().zip(&edges).enumerate() {
                let points: Vec<_> = route.curves.iter().flat_map(|curve| (0..=20).map(|step| point_on(curve, f64::from(step) / 20.0))).collect();
                prop_assert!(distance(points[0], layout.nodes[from]).abs() < 1e-6);
                prop_assert!(distance(points[points.len() - 1], layout.nodes[to]).abs() < 1e-6);
                for (_, &obstacle) in obstacles.iter().enumerate().filter(|(index, _)| *index != count + edge) {
                    prop_assert!(points.iter().all(|&point| distance(point, obstacle) > -1e-6), "{from} to {to} crosses {obstacle:?}");
                }
            }
        }
    }
}
