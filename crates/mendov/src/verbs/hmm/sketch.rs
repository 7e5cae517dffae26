//! Values along the first record that has any, for a picture.

use mendov_io::{Error, Result};
use mendov_plot::{Browser, Lane, Panel, Picture};
use mendov_seq::signal::Grid;

use super::observed::Observed;
use crate::verbs::Canvas;
use crate::verbs::bins::Bins;
use crate::verbs::canvas::nothing_to_plot;

const MOST_PANELS: usize = 16;

pub(super) struct Sketch {
    /// One for each panel. There are none if no picture is wanted.
    names: Vec<String>,
    record: Option<Record>,
}

struct Record {
    /// Its place in the whole input.
    number: usize,
    id: String,
    grid: Grid,
    /// Over its positions.
    panels: Vec<Bins>,
}

impl Sketch {
    pub fn new(canvas: &Canvas, names: &[String]) -> Result<Self> {
        let names = if canvas.is_wanted() { names.to_vec() } else { Vec::new() };
        if names.len() > MOST_PANELS {
            return Err(Error::usage(format_args!(
                "a picture has room for {MOST_PANELS} labels, and the model has {}; let states share labels",
                names.len()
            )));
        }
        Ok(Self { names, record: None })
    }

    /// The index in this batch of the record that is drawn, if it is there.
    pub fn choose(&mut self, batch: &dyn Observed, before: usize) -> Option<usize> {
        if self.record.is_none() && !self.names.is_empty() {
            let index = (0..batch.count()).find(|&index| batch.length(index) > 0)?;
            let (id, grid) = (batch.id(index).to_owned(), batch.grid(index).into_owned());
            let panels = vec![Bins::new(0..grid.len()); self.names.len()];
            self.record = Some(Record { number: before + index, id, grid, panels });
        }
        self.record.as_ref()?.number.checked_sub(before)
    }

    fn panels(&mut self) -> impl Iterator<Item = (usize, &mut Bins)> {
        self.record.iter_mut().flat_map(|record| record.panels.iter_mut().enumerate())
    }

    /// Adds a value of each name for each position from `start` on.
    pub fn add_values(&mut self, start: usize, values: &[f64]) {
        let width = self.names.len();
        self.panels().for_each(|(name, bins)| bins.add(start, values[name..].iter().step_by(width).copied()));
    }

    pub fn draw(self) -> Result<Picture> {
        let Record { id, grid, panels, .. } = self.record.ok_or_else(nothing_to_plot)?;
        let base = |position: f64| {
            let row = (position as usize).min(grid.len() - 1);
            let bases = grid.interval(row);
            bases.start as f64 + (position - row as f64) * bases.len() as f64
        };
        let in_bases = |panel: Panel| Panel {
            points: panel.points.iter().map(|&(x, y)| (base(x), y)).collect(),
            ..panel
        };
        let lanes =
            panels.iter().zip(&self.names).map(|(bins, name)| Lane::Curve(in_bases(bins.panel(name))));
        Ok(Browser { record: id, span: grid.span(0..grid.len()), lanes: lanes.collect() }.draw())
    }
}
