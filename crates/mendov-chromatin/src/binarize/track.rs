//! bigWig, bedGraph and wiggle. A bin has the mean of its bases, of which the uncovered are zero.
//!
//! A track does not say what its numbers are: coverage on some scale, fold changes or −log₁₀ p-values. The
//! Poisson test holds only for counts of reads, so any other track needs a threshold.

use std::ops::Range;

use mendov_io::{Error, Input, Result};
use mendov_seq::signal::read_intervals;

use super::Binarizer;
use super::tally::Tally;
use crate::Values;

/// bigWig holds single precision, in which 0.7 is just below 0.7.
const ROUNDING: f64 = 1e-6;

pub(super) fn read(input: Input, tally: &mut Tally<'_>) -> Result<()> {
    let (mut open, mut steps) = (OpenBin::default(), Steps::default());
    let lengths = read_intervals(input, &mut |chrom, bases, value| match tally
        .locate(chrom.as_bytes(), bases.start)
    {
        Some(chromosome) if !value.is_nan() => {
            steps.add(&bases, value, tally.settings.bin);
            open.add(chromosome, bases, value, tally)
        }
        _ => Ok(()),
    })?;
    open.close(tally)?;
    if tally.settings.threshold.is_none() && !steps.could_be_reads() {
        return Err(not_reads("its values never step by one read from bin to bin", tally.settings));
    }
    tally.compare_lengths(&lengths)
}

fn not_reads(evidence: &str, settings: &Binarizer) -> Error {
    let advice = match settings.values {
        Values::Counts => "`counts` needs those, or the reads themselves",
        Values::Calls => {
            "give `threshold`, the mean from which a bin has the mark (2 is customary for -log10 p-values)"
        }
    };
    Error::new(format_args!(
        "this track does not hold counts of reads in bins of {} bases, since {evidence}; {advice}",
        settings.bin
    ))
}

/// The bin that the latest interval ended in.
#[derive(Default)]
struct OpenBin {
    chromosome: usize,
    bin: usize,
    /// Of each base's value.
    sum: f64,
}

impl OpenBin {
    #[inline]
    fn add(
        &mut self,
        chromosome: usize,
        bases: Range<usize>,
        value: f64,
        tally: &mut Tally<'_>,
    ) -> Result<()> {
        let width = tally.settings.bin;
        for bin in bases.start / width..bases.end.div_ceil(width).min(tally.depths(chromosome).small.len()) {
            if (chromosome, bin) != (self.chromosome, self.bin) {
                self.close(tally)?;
                *self = Self { chromosome, bin, sum: 0.0 };
            }
            self.sum += value * (bases.end.min((bin + 1) * width) - bases.start.max(bin * width)) as f64;
        }
        Ok(())
    }

    fn close(&self, tally: &mut Tally<'_>) -> Result<()> {
        let width = tally.settings.bin;
        let mean = self.sum / width as f64;
        let count = match tally.settings.threshold {
            Some(threshold) => u32::from(mean >= threshold * (1.0 - ROUNDING)),
            None if mean >= 0.0 && (mean - mean.round()).abs() <= ROUNDING * mean => mean.round() as u32,
            None => {
                let evidence = format!("the bin at {} has the mean {}", self.bin * width, mean as f32);
                let chrom = &tally.sizes.chromosomes()[self.chromosome].0;
                return Err(not_reads(&evidence, tally.settings).in_record(chrom));
            }
        };
        if count > 0 {
            tally.depths(self.chromosome).add(self.bin, count);
        }
        Ok(())
    }
}

/// What tells counts of reads from other whole numbers. Sooner or later, a single bin has one read more or
/// less than the last bin with any. Calls, counts that were scaled up and counts in wider bins never do that.
#[derive(Default)]
struct Steps {
    /// The stretches of one value above zero.
    runs: usize,
    /// The end and the value of the latest of them.
    latest: Option<(usize, f64)>,
    has_step_of_one: bool,
}

impl Steps {
    /// With fewer runs, reads may lack such a step by chance.
    const ENOUGH_RUNS: usize = 1000;

    #[inline]
    fn add(&mut self, bases: &Range<usize>, value: f64, width: usize) {
        if value > 0.0 {
            self.runs += usize::from(self.latest != Some((bases.start, value)));
            self.has_step_of_one |=
                bases.len() <= width && self.latest.is_some_and(|(_, last)| (value - last).abs() == 1.0);
            self.latest = Some((bases.end, value));
        }
    }

    fn could_be_reads(&self) -> bool {
        self.has_step_of_one || self.runs < Self::ENOUGH_RUNS
    }
}
