//! Values along the first record that has any, for a picture.

use std::ops::Range;

use mendov_io::{Error, Result};
use mendov_plot::{Picture, Tracks};
use mendov_seq::Sequences;

use super::records::span;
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
    span: Range<usize>,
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
    pub fn choose(&mut self, batch: &Sequences, before: usize) -> Option<usize> {
        if self.record.is_none() && !self.names.is_empty() {
            let index = batch.iter().position(|symbols| !symbols.is_empty())?;
            let (id, span) = (batch.id(index).to_owned(), span(batch, index));
            let panels = vec![Bins::new(span.clone()); self.names.len()];
            self.record = Some(Record { number: before + index, id, span, panels });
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

    /// Adds positions at which one name is 1 and the others are 0.
    pub fn add_segment(&mut self, name: usize, start: usize, length: usize) {
        self.panels()
            .for_each(|(own, bins)| bins.add(start, std::iter::repeat_n(f64::from(own == name), length)));
    }

    pub fn draw(self) -> Result<Picture> {
        let Record { id, span, panels, .. } = self.record.ok_or_else(nothing_to_plot)?;
        let panels = panels.iter().zip(&self.names).map(|(bins, name)| bins.panel(name)).collect();
        Ok(Tracks { record: id, span, panels }.draw())
    }
}
