//! The forward algorithm: `P(x) = Σᵢ α[n][i] end[i]`.

use mendov_prob::Extended;

use crate::engine::boundaries::{Boundaries, Scope, steps_in_range};
use crate::engine::sums::{SumSweep, Sums};
use crate::engine::{compact, observed_width};
use crate::{Engine, duration};

impl Engine<'_> {
    /// The natural logarithm of each sequence's probability; minus infinity if it is impossible.
    pub fn log_likelihoods(&self) -> Vec<f64> {
        if self.graph.has_delays() {
            return duration::log_likelihoods(self);
        }
        // No rows are kept, so tiles need not be as short as the cache asks.
        let longest = 512.min(2048 / observed_width(self.data).max(1));
        self.retiled(steps_in_range(self.graph, self.data).min(longest).max(self.tiling.tile_steps)).forward()
    }

    fn forward(&self) -> Vec<f64> {
        let sums = Sums::new(self);
        let alpha = Boundaries::find(self, &SumSweep::<false>(&sums), Scope::All);
        let of_sequence = |sequence| {
            let tiles = self.tiling.of_sequence(sequence);
            if tiles.is_empty() {
                return self.graph.empty.ln();
            }
            let log_scales: f64 = tiles.map(|tile| alpha.log_scale(tile)).sum();
            self.data.log_factor(sequence)
                + alpha.first_log_scale(sequence)
                + log_scales
                + self.ending(alpha.exit(sequence))
        };
        (0..self.tiling.sequences()).map(of_sequence).collect()
    }

    /// The logarithm of the chance of stopping, given α at the last position.
    pub(crate) fn ending(&self, alpha: &[f64]) -> f64 {
        let terms = alpha.iter().zip(&self.graph.end).map(|(&alpha, &end)| compact::expand(alpha) * end);
        terms.sum::<Extended>().ln()
    }
}
