//! Pictures as SVG, PDF or PNG. No fonts or outside programs are needed.
//!
//! Each kind of figure is a struct whose `draw` gives a [`Picture`]. That is laid out as SVG for any [`Size`],
//! with text that keeps its size, and [`pdf`] and [`png()`] convert the SVG.

mod axes;
mod browser;
mod chains;
mod colours;
mod diagram;
mod domains;
mod equilibrium;
mod export;
mod glyphs;
mod heat_map;
mod homozygosity;
mod key;
mod lattice;
mod lines;
mod logo;
mod picture;
mod positions;
mod report;
mod restriction;
mod segmentation;
mod sheet;
mod size;
mod state_report;
mod text;

pub use browser::{Block, Browser, Cpg, Gene, Lane, Panel};
pub use chains::{Mixing, trace_and_rank};
pub use diagram::Diagram;
pub use domains::{DomainMap, Protein};
pub use equilibrium::{DeFinetti, Quantiles};
pub use export::{PRINT_DPI, pdf, png};
pub use heat_map::{HeatMap, Shading};
pub use homozygosity::{PersonRuns, RunMap};
pub use lattice::spins;
pub use lines::Lines;
pub use logo::Logo;
pub use picture::Picture;
pub use positions::Positions;
pub use report::{MotifReport, MotifSection};
pub use restriction::RestrictionMap;
pub use segmentation::{Band, Segmentation, Signal};
pub use size::Size;
pub use state_report::{StateReport, StateSection};
