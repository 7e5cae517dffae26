//! The Wright-Fisher chain, solved as a band.

use std::ops::Range;

use mendov_chain::solve::{Band, BandRow, Factors, check_memory, check_time};
use mendov_chain::{Chain, Sparse};
use mendov_io::{Error, Result};
use mendov_prob::Extended;

use super::{Fate, Start, WrightFisher};

/// Up to this many copies, no binomial tail is cut.
const MOST_UNCUT: usize = 500;
/// Beyond that, tails end this far below their anchor.
const TAIL: f64 = 1e-20;

/// The transitions among a range of counts.
struct Counts<'a>(&'a WrightFisher, Range<usize>);

impl Band for Counts<'_> {
    fn size(&self) -> usize {
        self.1.len()
    }

    fn row(&self, state: usize) -> BandRow {
        let (Self(model, counts), count) = (self, self.1.start + state);
        let mut row = model.exact_row(count);
        if counts.len() <= model.copies {
            row.exit = model.endings(count).into_iter().sum::<Extended>().to_f64();
        }
        row.values.truncate(counts.end.saturating_sub(row.first));
        row.values.drain(..counts.start.saturating_sub(row.first).min(row.values.len()));
        BandRow { first: row.first.saturating_sub(counts.start).min(counts.len() - 1), ..row }
    }
}

impl WrightFisher {
    /// Given a fate that selection makes rare, the allele moves as if selection were reversed. So
    /// tails are measured from the mirror image of the mean, and that fate keeps its digits.
    fn exact_row(&self, count: usize) -> BandRow {
        let shift = self.reach(count) as usize + 1;
        self.row(
            count,
            [count.saturating_sub(shift), count + shift],
            if self.copies <= MOST_UNCUT { 0.0 } else { TAIL },
        )
    }

    /// How far the mean moves, and further under strong forces, which the rare paths outrun.
    fn reach(&self, count: usize) -> f64 {
        let force = self.selection.abs() * self.dominance.abs().max(1.0) + self.away + self.towards;
        let shift = (self.next_shares(count)[0] * self.copies as f64 - count as f64).abs();
        (shift * (1.0 + 10.0 * force)).min(self.copies as f64)
    }

    /// The chances of loss and of fixation in one generation.
    fn endings(&self, count: usize) -> [Extended; 2] {
        let [p, q] = self.next_shares(count);
        [(q, p), (p, q)].map(|(all, none)| {
            Extended::from_ln(self.copies as f64 * if none < 0.5 { (-none).ln_1p() } else { all.ln() })
        })
    }

    /// Refuses at once what is clearly too large, from the width of some rows.
    fn check_size(&self, start: &Start, bytes_per_entry: f64) -> Result<()> {
        self.check(start)?;
        let width = |eighth: usize| {
            let count = self.copies / 8 * eighth;
            let shift = self.reach(count);
            (15.0 * (self.copies as f64).sqrt() / 2.0 + 2.0 * shift).min(self.copies as f64)
        };
        let bytes = bytes_per_entry * self.copies as f64 * (1..8).map(width).sum::<f64>() / 8.0;
        check_memory(bytes, "the exact answer")
            .map_err(|error| Error::new(format_args!("{error}; use fewer copies, or `simulate`")))
    }

    /// Loss and fixation, whichever comes first. Mutation acts until then, but not after.
    pub fn fates(&self, start: &Start) -> Result<[Fate; 2]> {
        self.check_size(start, 8.0)?;
        let mut masses = vec![Extended::ZERO; self.copies + 1];
        start.iter().for_each(|&(count, p)| masses[count] = masses[count] + Extended::new(p));
        // With N the fundamental matrix and b the chance of a fate in one step, the sums below are
        // start N b = P, start N² b = E[T; fate] and start N³ b = E[T (T + 1) / 2; fate].
        let mut sums = [[masses[0], masses[self.copies]], [Extended::ZERO; 2], [Extended::ZERO; 2]];
        let mut visits = masses[1..self.copies].to_vec();
        if visits.iter().any(|mass| !mass.is_zero()) {
            let factors = Factors::of_band(&Counts(self, 1..self.copies))?;
            let endings: Vec<[Extended; 2]> = (1..self.copies).map(|count| self.endings(count)).collect();
            for sums in &mut sums {
                visits = factors.visits(&visits);
                (0..2).for_each(|fate| {
                    sums[fate] = sums[fate]
                        + visits.iter().zip(&endings).map(|(&visits, ending)| visits * ending[fate]).sum()
                });
            }
        }
        check_time(sums[1][0] + sums[1][1])?;
        Ok([0, 1].map(|fate| {
            let [probability, first, second] = sums.map(|sums| sums[fate]);
            let mean_time =
                if probability.is_zero() { f64::NAN } else { (first * probability.recip()).to_f64() };
            let spread =
                2.0 * (second * probability * first.recip() * first.recip()).to_f64() - 1.0 / mean_time - 1.0;
            Fate {
                probability: if probability > Extended::ONE { Extended::ONE } else { probability },
                mean_time,
                sd_time: mean_time * spread.max(0.0).sqrt(),
            }
        }))
    }

    /// The probability of each count after some generations. Mutation can undo loss and fixation.
    pub fn distribution_after(&self, start: &Start, generations: u64) -> Result<Vec<f64>> {
        self.check_size(start, 24.0)?;
        let (mut matrix, mut masses) = (Sparse::new(self.copies + 1), vec![0.0; self.copies + 1]);
        (0..=self.copies)
            .map(|count| self.exact_row(count))
            .for_each(|row| matrix.push_row(row.span().zip(row.values)));
        start.iter().for_each(|&(count, p)| masses[count] += p);
        Chain::distribution_after(&[Chain::new(matrix, Vec::new())?], &masses, generations)
    }

    /// The probability of each count in the long run. The start matters only without mutation.
    pub fn equilibrium(&self, start: &Start) -> Result<Vec<Extended>> {
        self.check_size(start, 8.0)?;
        let ends = match (self.away > 0.0, self.towards > 0.0) {
            (true, true) => {
                return Ok(Factors::of_band(&Counts(self, 0..self.copies + 1))?.stationary().values);
            }
            (true, false) => [Extended::ONE, Extended::ZERO],
            (false, true) => [Extended::ZERO, Extended::ONE],
            (false, false) => self.fates(start)?.map(|fate| fate.probability),
        };
        let mut masses = vec![Extended::ZERO; self.copies + 1];
        [masses[0], masses[self.copies]] = ends;
        Ok(masses)
    }
}
