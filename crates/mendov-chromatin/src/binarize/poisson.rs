//! Calling a mark where a bin has more reads than a Poisson background would give.

use foldhash::HashMap;
use statrs::distribution::{DiscreteCDF, Poisson};

use super::Binarizer;
use super::depths::Depths;

/// The bins on each side that a control's window takes in.
const REACH: usize = 5;

/// For each bin, the sum over its window of the control's reads, each bin with one more.
pub(super) fn windows(control: &Depths) -> impl Iterator<Item = u64> {
    let bins = control.small.len();
    let padded = move |bin: usize| if bin < bins { control.get(bin) + 1 } else { 0 };
    let mut sum: u64 = (0..REACH).map(padded).sum();
    (0..bins).map(move |bin| {
        sum = sum + padded(bin + REACH) - bin.checked_sub(REACH + 1).map_or(0, padded);
        sum
    })
}

/// The test of one mark of one cell type. A bin's expected reads are its weight times `rate`.
pub(super) struct PoissonTest<'a> {
    settings: &'a Binarizer,
    rate: f64,
    /// The least count that is called, for the weights that have been met.
    thresholds: HashMap<u64, u64>,
    /// Whether any bin has passed it.
    pub has_called: bool,
}

impl<'a> PoissonTest<'a> {
    pub fn new(settings: &'a Binarizer, reads: u64, weights: u64) -> Self {
        Self {
            settings,
            rate: reads as f64 / weights as f64,
            thresholds: HashMap::default(),
            has_called: false,
        }
    }

    /// Without a control, every bin has the weight 1.
    pub fn calls(&mut self, mark: &Depths, control: Option<&Depths>) -> Depths {
        let mut call = |(bin, weight): (usize, u64)| {
            let count = mark.get(bin);
            u8::from(count > 0 && count >= self.threshold(weight))
        };
        let calls: Vec<u8> = match control {
            Some(control) => windows(control).enumerate().map(call).collect(),
            None => (0..mark.small.len()).map(|bin| call((bin, 1))).collect(),
        };
        self.has_called = self.has_called || calls.contains(&1);
        Depths::of_bytes(calls)
    }

    #[inline]
    fn threshold(&mut self, weight: u64) -> u64 {
        *self
            .thresholds
            .entry(weight)
            .or_insert_with(|| self.settings.least_called(weight as f64 * self.rate))
    }
}

impl Binarizer {
    /// ChromHMM calls the least count whose tail *beyond* it is below the p-value.
    fn least_called(&self, expected: f64) -> u64 {
        let quantile = Poisson::new(expected).map_or(0, |poisson| {
            let is_rare = |count: u64| poisson.sf(count) < self.poisson_p;
            let (mut low, mut high) = (0, expected.ceil() as u64);
            while !is_rare(high) {
                (low, high) = (high + 1, 2 * high);
            }
            while low < high {
                let middle = low.midpoint(high);
                if is_rare(middle) { high = middle } else { low = middle + 1 }
            }
            high
        });
        let floor = (self.min_fold * expected).max(self.min_reads).ceil() as u64;
        (quantile + u64::from(self.strict)).max(floor).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_is_where_the_summed_probabilities_pass_the_level() {
        for expected in [1e-6, 0.01, 0.3, 1.0, 7.7, 120.0] {
            let (mut count, mut term) = (0, f64::exp(-expected));
            let mut sum = term;
            while sum <= 1.0 - 1e-4 {
                count += 1;
                term *= expected / count as f64;
                sum += term;
            }
            assert_eq!(Binarizer::default().least_called(expected), count.max(1), "{expected}");
        }
    }

    #[test]
    fn a_window_is_shorter_at_the_ends_and_counts_large_bins_in_full() {
        let mut control = Depths::new(13);
        (0..1000).for_each(|_| control.add(0, 1));
        let control = control.store().load(13);
        let expected = [1006, 1007, 1008, 1009, 1010, 1011, 11, 11, 10, 9, 8, 7, 6];
        assert_eq!(windows(&control).collect::<Vec<_>>(), expected);
    }
}
