//! Pictures as SVG or PNG. No fonts or outside programs are needed.

mod browser;
mod canvas;
mod chains;
mod diagram;
mod domains;
mod equilibrium;
mod glyphs;
mod heat_map;
mod homozygosity;
mod lines;
mod logo;
mod positions;
mod report;
mod segmentation;
mod state_report;
mod tracks;

pub use browser::{Block, Browser, Cpg, Gene, Lane};
pub use canvas::{RestrictionMap, spins};
pub use chains::{Mixing, trace_and_rank};
pub use diagram::Diagram;
pub use domains::{DomainMap, Protein};
pub use equilibrium::{DeFinetti, Quantiles};
pub use heat_map::{HeatMap, Shading};
pub use homozygosity::{PersonRuns, RunMap};
use kuva::backend::png::PngBackend;
use kuva::backend::svg::SvgBackend;
use kuva::render::render::Scene;
pub use lines::Lines;
pub use logo::Logo;
pub use positions::Positions;
pub use report::{MotifReport, MotifSection};
pub use segmentation::Segmentation;
pub use state_report::{StateReport, StateSection};
pub use tracks::{Panel, Tracks};

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];

/// A finished drawing.
pub struct Picture(Scene);

impl Picture {
    /// As an SVG document.
    pub fn svg(&self) -> String {
        SvgBackend::default().render_scene(&self.0)
    }

    /// As a PNG file at twice the SVG's size, or why it could not be drawn.
    pub fn png(&self) -> Result<Vec<u8>, String> {
        PngBackend::new().with_scale(2.0).render_scene(&self.0)
    }
}

/// Users' text as a label. The backends escape markup, but would read `$…$` as mathematics.
fn label(text: &str) -> String {
    const MOST: usize = 80;
    let shown: String = text
        .chars()
        .filter(|c| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}'))
        .take(MOST)
        .collect();
    shown.replace('$', "\\$") + if text.chars().nth(MOST).is_some() { "…" } else { "" }
}
