//! All diagnostics of one quantity, from one sort of its draws.

use super::ess::Autocovariance;
use super::moments::GelmanRubin;
use super::ranks::{self, NormalScores, Placed};

/// What the draws say of one quantity. A figure that is undefined, as for a constant, is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The ergodic average.
    pub mean: f64,
    /// The standard deviation of all draws.
    pub sd: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The effective sample size of the rank-normalised, split chains.
    pub ess_bulk: f64,
    /// The smaller effective sample size of the 5% and 95% quantiles. NaN if either is the largest draw.
    pub ess_tail: f64,
    /// The larger split R̂ of the ranks of the draws and of their distances from the median.
    pub rhat: f64,
    /// Gelman and Rubin's √R̂ of the whole chains. NaN for one chain.
    pub rhat_classic: f64,
    /// The 5%, 50% and 95% quantiles.
    pub quantiles: [f64; 3],
}

impl Summary {
    /// Every figure is NaN.
    pub const UNDEFINED: Self = Self {
        mean: f64::NAN,
        sd: f64::NAN,
        mcse_mean: f64::NAN,
        ess_bulk: f64::NAN,
        ess_tail: f64::NAN,
        rhat: f64::NAN,
        rhat_classic: f64::NAN,
        quantiles: [f64::NAN; 3],
    };

    /// Whether every draw is the same.
    pub fn is_constant(&self) -> bool {
        self.sd == 0.0
    }
}

#[derive(Default)]
pub(super) struct Workspace {
    keys: Vec<u64>,
    sorted: Vec<Placed>,
    folded: Vec<Placed>,
    halves: Vec<f64>,
    series: Vec<f64>,
    autocovariance: Autocovariance,
}

impl Workspace {
    /// `draws` holds chains of `length` end to end, and is overwritten.
    #[inline(always)]
    pub fn summarise(&mut self, draws: &mut [f64], length: usize, scores: &NormalScores) -> Summary {
        let (half, total) = (length / 2, draws.len() as f64);
        ranks::sort(draws, &mut self.keys, &mut self.sorted);
        let quantiles = [0.05, 0.5, 0.95].map(|p| ranks::quantile(&self.sorted, p));
        let (least, most) = (self.sorted[0].0, self.sorted[draws.len() - 1].0);
        let mut summary = Summary { mean: least, sd: 0.0, quantiles, ..Summary::UNDEFINED };
        if least == most {
            return summary;
        }
        // A power of two keeps the squares of very large or small draws in range, and rounds nothing.
        let unit = most.max(-least).log2().floor().clamp(-1000.0, 1000.0).exp2();
        self.split(draws, length);
        draws.iter_mut().for_each(|x| *x *= unit.recip());
        let whole = GelmanRubin::centre(draws, length);
        let chains = total / length as f64;
        // Either variance is NaN when it has no degrees of freedom, and `max` makes that zero.
        let squares = ((total - chains) * whole.within).max(0.0) + ((chains - 1.0) * whole.between).max(0.0);
        (summary.mean, summary.sd) = (whole.mean * unit, (squares / (total - 1.0)).sqrt() * unit);
        summary.rhat_classic = whole.rhat();
        if half < 2 {
            return summary;
        }
        summary.mcse_mean = summary.sd / self.ess_of(half, |x| x * unit.recip()).sqrt();
        let low = self.ess_of(half, |x| f64::from(x <= quantiles[0]));
        let high = self.ess_of(half, |x| f64::from(x <= quantiles[2]));
        summary.ess_tail = if low.is_nan() || high.is_nan() { f64::NAN } else { low.min(high) };

        scores.assign(&self.sorted, &mut self.series);
        let bulk = GelmanRubin::centre(&mut self.series, half);
        summary.ess_bulk = self.autocovariance.ess(&self.series, &bulk);
        ranks::fold(&self.sorted, quantiles[1], &mut self.folded);
        scores.assign(&self.folded, &mut self.series);
        summary.rhat = bulk.rhat().max(GelmanRubin::centre(&mut self.series, half).rhat());
        summary
    }

    /// Cuts each chain in two, leaving out the middle draw of an odd number.
    fn split(&mut self, draws: &[f64], length: usize) {
        let half = length / 2;
        self.halves.clear();
        for chain in draws.chunks_exact(length) {
            self.halves.extend(&chain[..half]);
            self.halves.extend(&chain[length - half..]);
        }
        if length % 2 == 1 {
            let (length, half) = (length as u32, half as u32);
            self.sorted.retain_mut(|(_, place)| {
                let (chain, draw) = (*place / length, *place % length);
                *place -= chain + u32::from(draw > half);
                draw != half
            });
        }
    }

    #[inline(always)]
    fn ess_of(&mut self, half: usize, function: impl Fn(f64) -> f64) -> f64 {
        self.series.resize(self.halves.len(), 0.0);
        for (y, &x) in self.series.iter_mut().zip(&self.halves) {
            *y = function(x);
        }
        let moments = GelmanRubin::centre(&mut self.series, half);
        self.autocovariance.ess(&self.series, &moments)
    }
}
