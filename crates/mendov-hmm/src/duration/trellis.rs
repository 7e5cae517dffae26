//! A graph's edges, laid out so that a step takes a *band* of four states at once.

use std::ops::Range;

use crate::{Emissions, Graph};

pub(super) const LANES: usize = 4;

/// A number for each state of a band.
pub(super) type Lanes = [f64; LANES];

/// A graph and its data, with the lists that every sweep of them needs.
///
/// A *link* holds the edges from a band's states to one target. The first link of a band is
/// different: it holds the edge from each of its states to itself.
pub(crate) struct Trellis<'a> {
    pub graph: &'a Graph,
    pub data: &'a dyn Emissions,
    /// The links of each band.
    pub bands: Vec<Range<usize>>,
    /// The target of each link.
    pub targets: Vec<usize>,
    /// For each edge, its place in the lanes of all links laid end to end.
    pub places: Vec<usize>,
    /// For each state, the edges from other states.
    pub entering: Vec<Vec<usize>>,
}

impl<'a> Trellis<'a> {
    pub fn new(graph: &'a Graph, data: &'a dyn Emissions) -> Self {
        let (mut bands, mut targets, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for first in (0..graph.states()).step_by(LANES) {
            let last = (first + LANES).min(graph.states()) - 1;
            let edges = &graph.edges[graph.leaving(first).start..graph.leaving(last).end];
            let mut own: Vec<_> =
                edges.iter().filter(|edge| edge.from != edge.to).map(|edge| edge.to).collect();
            own.sort_unstable();
            own.dedup();
            for edge in edges {
                let link = if edge.from == edge.to { 0 } else { 1 + own.partition_point(|&to| to < edge.to) };
                places.push((targets.len() + link) * LANES + edge.from % LANES);
            }
            bands.push(targets.len()..targets.len() + 1 + own.len());
            targets.push(first);
            targets.extend(own);
        }
        let mut entering = vec![Vec::new(); graph.states()];
        for (index, edge) in graph.edges.iter().enumerate().filter(|(_, edge)| edge.from != edge.to) {
            entering[edge.to].push(index);
        }
        Self { graph, data, bands, targets, places, entering }
    }

    /// Where one of its band's links leads a state.
    #[inline]
    pub fn target(&self, state: usize, link: usize) -> usize {
        if link == self.bands[state / LANES].start { state } else { self.targets[link] }
    }

    /// Each state's minimum duration. All that outlast the sequence behave alike.
    pub fn durations(&self, sequence: usize) -> impl Iterator<Item = usize> {
        let longest = self.data.length(sequence) + 1;
        self.graph.durations.iter().map(move |&duration| duration.min(longest))
    }
}
