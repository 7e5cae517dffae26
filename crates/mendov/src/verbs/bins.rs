//! A value a base, reduced to what a picture can show.

use std::ops::Range;

use mendov_plot::Panel;

/// About one for each pixel of a PNG that is as wide as a page.
const BINS: usize = 2000;

/// The mean value in each bin of a span. The means of exclusive labels add up to 1, as their values do.
#[derive(Clone)]
pub(super) struct Bins {
    span: Range<usize>,
    /// The sum and the number of the values in each bin.
    totals: Vec<(f64, usize)>,
}

impl Bins {
    pub fn new(span: Range<usize>) -> Self {
        Self { totals: vec![(0.0, 0); span.len().div_ceil(span.len().div_ceil(BINS).max(1))], span }
    }

    /// Bases in a bin.
    pub fn width(&self) -> usize {
        self.span.len().div_ceil(BINS).max(1)
    }

    pub fn add(&mut self, start: usize, values: impl IntoIterator<Item = f64>) {
        let (width, offset) = (self.width(), start - self.span.start);
        let (mut index, mut room) = (offset / width, width - offset % width);
        for value in values {
            if room == 0 {
                (index, room) = (index + 1, width);
            }
            let (sum, count) = &mut self.totals[index];
            (*sum, *count) = (*sum + value, *count + 1);
            room -= 1;
        }
    }

    /// A bin without values is a gap in the line.
    pub fn panel(&self, name: &str) -> Panel {
        let centre = |index: usize| {
            (self.span.start as f64 + (index as f64 + 0.5) * self.width() as f64).min(self.span.end as f64)
        };
        let point = |(index, &(sum, count)): (usize, &(f64, usize))| (centre(index), sum / count as f64);
        let points = self.totals.iter().enumerate().map(point).collect();
        Panel { name: name.into(), points, range: 0.0..1.0, threshold: None, filled: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bin_shows_its_mean_and_an_empty_one_nothing() {
        let mut bins = Bins::new(100..100 + 4 * BINS);
        bins.add(100, [1.0, 0.0, 0.0]);
        bins.add(103, [0.0, 1.0, 1.0]);
        let points = bins.panel("label").points;
        assert_eq!(points[..2], [(102.0, 0.25), (106.0, 1.0)]);
        assert!(points[2].1.is_nan());
    }
}
