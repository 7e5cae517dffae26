//! A value a base, reduced to what a picture can show.

use std::ops::Range;

use mendov_plot::Panel;

/// About one for each pixel of a PNG.
const BINS: usize = 2000;

/// The highest value in each bin of a span, so that narrow peaks stay visible.
#[derive(Clone)]
pub(super) struct Peaks {
    span: Range<usize>,
    highest: Vec<Option<f64>>,
}

impl Peaks {
    pub fn new(span: Range<usize>) -> Self {
        Self { highest: vec![None; span.len().div_ceil(span.len().div_ceil(BINS).max(1))], span }
    }

    /// Bases in a bin.
    pub fn bin(&self) -> usize {
        self.span.len().div_ceil(BINS).max(1)
    }

    pub fn add(&mut self, start: usize, values: impl IntoIterator<Item = f64>) {
        let (bin, offset) = (self.bin(), start - self.span.start);
        let (mut index, mut room) = (offset / bin, bin - offset % bin);
        for value in values {
            if room == 0 {
                (index, room) = (index + 1, bin);
            }
            self.highest[index] = Some(self.highest[index].map_or(value, |highest| highest.max(value)));
            room -= 1;
        }
    }

    pub fn panel(&self, name: &str) -> Panel {
        let centre = |index: usize| {
            (self.span.start as f64 + (index as f64 + 0.5) * self.bin() as f64).min(self.span.end as f64)
        };
        let points = self
            .highest
            .iter()
            .enumerate()
            .map(|(index, value)| (centre(index), value.unwrap_or(0.0)))
            .collect();
        Panel { name: name.into(), points, range: 0.0..1.0, threshold: None, filled: true }
    }
}
