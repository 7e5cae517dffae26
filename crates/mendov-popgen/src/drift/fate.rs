//! The chance and the time of loss and of fixation.

use mendov_prob::Extended;

/// One of the two ways in which variation ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fate {
    /// The chance that it comes first.
    pub probability: Extended,
    /// Generations until then, given that; NaN if it cannot happen.
    pub mean_time: f64,
    /// Their standard deviation.
    pub sd_time: f64,
}

impl Fate {
    /// Absorption: whichever of loss and fixation comes.
    pub fn either(fates: [Self; 2]) -> Self {
        let mean_of = |value: &dyn Fn(&Self) -> f64| {
            let possible = fates.iter().filter(|fate| fate.probability.to_f64() > 0.0);
            possible.map(|fate| fate.probability.to_f64() * value(fate)).sum::<f64>()
        };
        let mean_time = mean_of(&|fate| fate.mean_time);
        // The squares of the times themselves could overflow.
        let unit = mean_time.max(1.0);
        let variance =
            mean_of(&|fate| (fate.sd_time.max(0.0).hypot(fate.mean_time - mean_time) / unit).powi(2));
        Self { probability: Extended::ONE, mean_time, sd_time: unit * variance.sqrt() }
    }

    /// The standard error of either probability, if they were estimated from so many runs.
    pub fn probability_error([loss, fixation]: [Self; 2], runs: usize) -> f64 {
        ((loss.probability * fixation.probability).to_f64() / runs as f64).sqrt()
    }

    /// The same for the mean time.
    pub fn time_error(&self, runs: usize) -> f64 {
        self.sd_time / (runs as f64 * self.probability.to_f64()).sqrt()
    }
}

/// Exact sums over the runs that met one fate.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    runs: u64,
    times: u128,
    squares: u128,
}

impl Moments {
    pub fn add(&mut self, time: u64) {
        self.runs += 1;
        self.times += u128::from(time);
        self.squares += u128::from(time).pow(2);
    }

    pub fn fate(self, all_runs: usize) -> Fate {
        let (runs, times, squares) = (self.runs as f64, self.times as f64, self.squares as f64);
        let sd_time = ((squares - times * times / runs).max(0.0) / (runs - 1.0)).sqrt();
        Fate { probability: Extended::new(runs / all_runs as f64), mean_time: times / runs, sd_time }
    }
}
