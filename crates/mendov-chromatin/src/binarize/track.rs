//! bigWig, bedGraph and wiggle. A bin has the mean of its bases, of which the uncovered are zero.

use std::ops::Range;

use mendov_io::{Error, Input, Number, Result};
use mendov_seq::signal::read_intervals;

use super::tally::Tally;

/// The bin that the latest interval ended in.
#[derive(Default)]
struct OpenBin {
    chromosome: usize,
    bin: usize,
    /// Of each base's value.
    sum: f64,
    /// The means of the bins before it that rounded to zero, and those of all, each added up.
    lost: f64,
    total: f64,
}

pub(super) fn read(input: Input, tally: &mut Tally<'_>) -> Result<()> {
    let (mut open, mut fraction) = (OpenBin::default(), None);
    let are_counts = tally.settings.threshold.is_none();
    let lengths = read_intervals(input, &mut |chrom, bases, value| {
        if are_counts && value < 0.0 {
            let problem = format!(
                "the value {} is no count of reads; give `threshold` to call such a track",
                Number(value)
            );
            return Err(Error::new(problem).in_record(chrom));
        } else if are_counts && value.fract() > 0.0 {
            fraction.get_or_insert(value);
        }
        if let Some(chromosome) = tally.locate(chrom.as_bytes(), bases.start).filter(|_| !value.is_nan()) {
            open.add(chromosome, bases, value, tally);
        }
        Ok(())
    })?;
    open.close(tally);
    if are_counts && 2.0 * open.lost > open.total {
        return Err(Error::new(
            "most of this track's signal is in bins with a mean below 0.5, so these are no counts of reads; give `threshold`",
        ));
    }
    tally.compare_lengths(&lengths);
    if let Some(value) = fraction {
        tally.warn(format_args!(
            "values such as {} were rounded and tested as counts of reads; if the track is scaled, or holds p-values or ratios, give `threshold`",
            value as f32
        ));
    }
    Ok(())
}

impl OpenBin {
    #[inline]
    fn add(&mut self, chromosome: usize, bases: Range<usize>, value: f64, tally: &mut Tally<'_>) {
        let width = tally.settings.bin;
        for bin in bases.start / width..bases.end.div_ceil(width).min(tally.depths(chromosome).small.len()) {
            if (chromosome, bin) != (self.chromosome, self.bin) {
                self.close(tally);
                (self.chromosome, self.bin, self.sum) = (chromosome, bin, 0.0);
            }
            self.sum += value * (bases.end.min((bin + 1) * width) - bases.start.max(bin * width)) as f64;
        }
    }

    fn close(&mut self, tally: &mut Tally<'_>) {
        let mean = self.sum / tally.settings.bin as f64;
        // bigWig holds single precision, in which 0.7 is just below 0.7.
        let called = |threshold: f64| u32::from(mean >= threshold * (1.0 - 1e-6));
        let count = tally.settings.threshold.map_or(mean.round() as u32, called);
        self.total += mean;
        if count > 0 {
            tally.depths(self.chromosome).add(self.bin, count);
        } else {
            self.lost += mean;
        }
    }
}
