//! bigWig, bedGraph and wiggle. A bin has the mean of its bases, of which the uncovered are zero.
//!
//! A track does not say what its numbers are: coverage on some scale, fold changes or −log₁₀ p-values. The
//! Poisson test needs reads, so the means are divided by the value of one read, which depends on the [`Scale`].

use std::ops::Range;

use mendov_io::{Error, Input, Number, Result};
use mendov_runtime::check_interrupt;
use mendov_seq::signal::read_intervals;

use super::tally::Tally;

/// Bins this many bases apart share hardly any fragment, and mostly have the same expected signal.
const PAIR_DISTANCE: usize = 400;
/// The fewest pairs of unequal bins that noise is measured from, and about the most pairs that are looked at.
const FEWEST_PAIRS: usize = 100;
const MOST_PAIRS: usize = 1_000_000;
/// A pair that differs this many times as much as is usual lies across the edge of a peak.
const EDGE: f64 = 10.0;
/// So many of a track's first values above zero show whether it is coverage.
const FIRST_VALUES: usize = 10_000;
/// Real counts of reads in bins have up to twice the variance of Poisson counts, and more with duplicates.
const USUAL_DISPERSION: f64 = 2.0;
const MOST_DISPERSION: f64 = 4.0;
/// Tracks hold single precision, in which 0.7 is just below 0.7.
const ROUNDING: f64 = 1e-5;

/// What a track has of one chromosome.
#[derive(Clone, Default)]
struct Means {
    /// One for each bin, or none if the track lacks the chromosome.
    values: Vec<f32>,
    /// The bins from its first interval to its last.
    span: Range<usize>,
}

pub(super) fn read(input: Input, tally: &mut Tally<'_>) -> Result<()> {
    let track = read_means(input, tally)?;
    if let Some(threshold) = tally.settings.threshold {
        add_counts(&track.chromosomes, tally, |mean| u32::from(mean >= threshold * (1.0 - ROUNDING)));
        return tally.compare_lengths(&track.lengths);
    }
    let scale = track.scale(tally.settings.bin)?;
    let read = match scale {
        Scale::Counts { read } | Scale::Coverage { read } => read,
        // These have far less noise between their peaks than within them, and scaling them up would call
        // bins that hold one read.
        Scale::Scores { noise } => {
            tally.warn(
                "this is no plain coverage, so only its strong bins are called; to choose, give `threshold`",
            );
            noise.max(1.0)
        }
    };
    add_counts(&track.chromosomes, tally, |mean| (mean / read).round() as u32);
    // Counts get the calls that their reads would, whose background is the whole chromosome.
    if !matches!(scale, Scale::Counts { .. }) || track.is_of_a_region() {
        tally.limit_background(track.chromosomes.into_iter().map(|means| means.span).collect());
    }
    tally.compare_lengths(&track.lengths)
}

struct Track {
    chromosomes: Vec<Means>,
    /// The names and lengths of chromosomes, as far as the file gives them.
    lengths: Vec<(String, usize)>,
    first_values: Vec<f64>,
    /// How many of those have an interval as long as one or more bins.
    first_binned: usize,
}

/// What a track's numbers are. One read adds `read` to a bin's mean.
enum Scale {
    /// The reads in each bin, as for ChromHMM's `BinarizeSignal`.
    Counts { read: f64 },
    /// The depth of reads or fragments.
    Coverage { read: f64 },
    /// Fold changes or p-values, with their [`dispersion`].
    Scores { noise: f64 },
}

impl Track {
    fn scale(&self, width: usize) -> Result<Scale> {
        let positive = || self.chromosomes.iter().flat_map(|own| &own.values).filter(|&&mean| mean > 0.0);
        if positive().next().is_some() && positive().all(|&mean| mean == 1.0) {
            return Err(needs_threshold("this track holds only 0 and 1, which look like calls"));
        }
        let noise = dispersion(&self.chromosomes, PAIR_DISTANCE.div_ceil(width).max(2));
        let Some(unit) = common_unit(&self.first_values) else {
            return Ok(Scale::Scores { noise: noise.unwrap_or(1.0) });
        };
        let Some(noise) = noise else { return Ok(Scale::Counts { read: 1.0 }) };
        // The last interval of a chromosome may be cut short.
        let is_binned = 10 * self.first_binned >= 9 * self.first_values.len();
        let is_last_decimal = (1..10).any(|decimals| (unit * 10_f64.powi(decimals) - 1.0).abs() <= ROUNDING);
        Ok(if is_binned && noise <= MOST_DISPERSION * unit {
            Scale::Counts { read: unit }
        } else if is_last_decimal && noise > USUAL_DISPERSION * unit {
            // The unit comes from rounding, and is no read.
            Scale::Scores { noise }
        } else {
            Scale::Coverage { read: noise }
        })
    }

    /// Whether it spans less than half of its chromosomes, so that the rest is unseen and not empty.
    fn is_of_a_region(&self) -> bool {
        let spanned: usize = self.chromosomes.iter().map(|own| own.span.len()).sum();
        2 * spanned < self.chromosomes.iter().map(|own| own.values.len()).sum()
    }
}

/// Coverage on any scale is whole numbers times one unit, which is then rounded. Fold changes and p-values are not.
fn common_unit(values: &[f64]) -> Option<f64> {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let multiples = || values.iter().map(|value| value / least);
    let is_whole = |multiple: f64| (multiple - multiple.round()).abs() <= 0.1;
    if multiples().any(|multiple| multiple.round() == 2.0)
        && multiples().filter(|&multiple| multiple < 10.0).all(is_whole)
    {
        return Some(least);
    }
    values.iter().all(|value| value.fract() == 0.0).then_some(1.0)
}

fn read_means(input: Input, tally: &mut Tally<'_>) -> Result<Track> {
    let (sizes, width, is_tested) = (tally.sizes, tally.settings.bin, tally.settings.threshold.is_none());
    let mut chromosomes = vec![Means::default(); sizes.chromosomes().len()];
    let (mut first_values, mut first_binned) = (Vec::new(), 0);
    let lengths = read_intervals(input, &mut |chrom, bases, value| {
        if value > 0.0 && first_values.len() < FIRST_VALUES {
            first_values.push(value);
            first_binned += usize::from(bases.len().is_multiple_of(width));
        }
        if is_tested && value < 0.0 {
            let problem = format!("the value {} is negative, as in a track of log ratios", Number(value));
            return Err(needs_threshold(&problem).in_record(chrom));
        }
        if let Some(chromosome) = tally.locate(chrom.as_bytes(), bases.start).filter(|_| !value.is_nan()) {
            chromosomes[chromosome].add(bases, value, width, sizes.bins(chromosome, width));
        }
        Ok(())
    })?;
    chromosomes.iter_mut().flat_map(|own| &mut own.values).for_each(|sum| *sum /= width as f32);
    Ok(Track { chromosomes, lengths, first_values, first_binned })
}

impl Means {
    /// Adds an interval's value for each of its bases. The caller divides the sums by the `width`.
    #[inline]
    fn add(&mut self, bases: Range<usize>, value: f64, width: usize, bins: usize) {
        let touched = (bases.start / width).min(bins)..bases.end.div_ceil(width).min(bins);
        if self.values.is_empty() {
            (self.values, self.span.start) = (vec![0.0; bins], touched.start);
        }
        self.span.end = touched.end;
        for bin in touched {
            let within = bases.end.min((bin + 1) * width) - bases.start.max(bin * width);
            self.values[bin] += (value * within as f64) as f32;
        }
    }
}

fn add_counts(chromosomes: &[Means], tally: &mut Tally<'_>, count: impl Fn(f64) -> u32) {
    for (chromosome, means) in chromosomes.iter().enumerate().filter(|(_, means)| !means.values.is_empty()) {
        check_interrupt();
        let depths = tally.depths(chromosome);
        for bin in means.span.clone() {
            depths.add(bin, count(means.values[bin].into()));
        }
    }
}

fn needs_threshold(problem: &str) -> Error {
    Error::new(format_args!("{problem}; give `threshold`, the mean from which a bin has the mark"))
}

/// The variance of a bin over its expected value, which for Poisson counts times `u` is `u`.
///
/// If two such bins have one expected value, whatever it is, then `(a − b)² / (a + b)` has the mean `u`.
/// Equal bins are left out, since a coarse track repeats its values. None if too few pairs differ.
fn dispersion(chromosomes: &[Means], distance: usize) -> Option<f64> {
    let step = chromosomes.iter().map(|own| own.span.len()).sum::<usize>() / MOST_PAIRS + 1;
    let (mut ratios, mut with_signal) = (Vec::new(), 0);
    for own in chromosomes {
        for window in own.values[own.span.clone()].windows(distance + 1).step_by(step) {
            let (a, b) = (f64::from(window[0]), f64::from(window[distance]));
            with_signal += usize::from(a + b > 0.0);
            if (a - b).abs() > ROUNDING * (a + b) {
                ratios.push((a - b).powi(2) / (a + b));
            }
        }
    }
    if ratios.len() < FEWEST_PAIRS.max(with_signal / 10) {
        return None;
    }
    // The mean of as many of the smallest ratios as have no edge among them.
    ratios.sort_unstable_by(f64::total_cmp);
    let (mut sum, mut mean_without_edges) = (0.0, None);
    for (count, ratio) in (1_u32..).zip(ratios) {
        sum += ratio;
        let mean = sum / f64::from(count);
        if ratio <= EDGE * mean {
            mean_without_edges = Some(mean);
        }
    }
    mean_without_edges
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{DiscreteCDF, Poisson};
    use xxhash_rust::xxh3::xxh3_64;

    use super::*;

    #[test]
    fn the_noise_of_scaled_poisson_counts_gives_their_scale_whatever_the_peaks() {
        let count = |bin: usize| {
            let uniform = (xxh3_64(&bin.to_le_bytes()) >> 11) as f64 / (1_u64 << 53) as f64;
            let poisson = Poisson::new(if bin % 200 < 10 { 150.0 } else { 8.0 }).unwrap();
            poisson.inverse_cdf(uniform) as f32
        };
        for scale in [0.003, 41.7] {
            let means = Means { values: (0..5000).map(|bin| scale * count(bin)).collect(), span: 0..5000 };
            // A tenth of the pairs are equal by chance, and leaving those out raises the estimate.
            let ratio = dispersion(&[means], 2).unwrap() / f64::from(scale);
            assert!((0.95..1.2).contains(&ratio), "{ratio}");
        }
    }
}
