//! States as circles and transitions as arrows.

use std::collections::HashSet;

use kuva::plot::network::{NetworkLayout, NetworkPlot};
use kuva::prelude::*;

use crate::{COLOURS, Picture, label};

/// Beyond this many arrows, their probabilities would hide each other.
const MOST_LABELLED: usize = 40;

/// A state diagram.
#[derive(Clone, Debug)]
pub struct Diagram {
    /// Each state's name, and the group that colours it.
    pub states: Vec<(String, String)>,
    /// From, to and probability.
    pub transitions: Vec<(usize, usize, f64)>,
}

impl Diagram {
    /// More states than this cannot be told apart.
    pub const MOST_STATES: usize = 100;

    /// Draws the states on a circle.
    pub fn draw(&self) -> Picture {
        // Nodes are known by their labels, and long names are cut.
        let (mut taken, mut groups) = (HashSet::new(), Vec::new());
        let unique = |(index, state): (usize, &(String, String))| {
            Some(label(&state.0))
                .filter(|name| taken.insert(name.clone()))
                .unwrap_or_else(|| format!("{} ({})", label(&state.0), index + 1))
        };
        let names: Vec<String> = self.states.iter().enumerate().map(unique).collect();
        let mut plot = NetworkPlot::new()
            .with_directed()
            .with_layout(NetworkLayout::Circle)
            .with_labels()
            .with_node_radius(14.0)
            .with_legend("");
        for (name, (_, group)) in names.iter().zip(&self.states) {
            if !groups.contains(&group) {
                groups.push(group);
            }
            let colour = COLOURS[groups.iter().position(|own| *own == group).unwrap_or(0) % COLOURS.len()];
            plot = plot.with_node_group(name, label(group)).with_node_color(name, colour);
        }
        for &(from, to, p) in &self.transitions {
            let text = if p < 0.001 { format!("{p:.1e}") } else { ((p * 1e4).round() / 1e4).to_string() };
            plot = if self.transitions.len() <= MOST_LABELLED {
                plot.with_edge_label(&names[from], &names[to], p, text)
            } else {
                plot.with_edge(&names[from], &names[to], p)
            };
        }
        let plots = vec![Plot::Network(plot)];
        let layout = Layout::auto_from_plots(&plots).with_width(900.0).with_height(700.0);
        Picture(render_multiple(plots, layout))
    }
}
