//! Wright-Fisher drift, exact on the chain solver or simulated.
//!
//! ```
//! use mendov_popgen::drift::WrightFisher;
//!
//! let [loss, fixation] = WrightFisher::neutral(100).fates(&[(10, 1.0)])?;
//! assert!((fixation.probability.to_f64() - 0.1).abs() < 1e-13 && loss.mean_time < fixation.mean_time);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod exact;
mod fate;
mod simulate;

pub use fate::Fate;
use mendov_chain::solve::BandRow;
use mendov_io::{Error, Result};
pub use simulate::{Simulated, Simulation};

/// `(count, probability)` pairs: where the allele starts.
pub type Start = [(usize, f64)];

/// One locus with two alleles. Each generation applies selection, then mutation, then draws the
/// next copies binomially.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WrightFisher {
    /// Gene copies in the population: 2N for diploids.
    pub copies: usize,
    /// The allele's homozygote has fitness 1 + s, and the other homozygote 1.
    pub selection: f64,
    /// The heterozygote has fitness 1 + hs.
    pub dominance: f64,
    /// The rate of mutation away from the allele, u.
    pub away: f64,
    /// The rate towards it, v.
    pub towards: f64,
}

impl WrightFisher {
    /// No selection and no mutation.
    pub fn neutral(copies: usize) -> Self {
        Self { copies, selection: 0.0, dominance: 0.5, away: 0.0, towards: 0.0 }
    }

    fn check(&self, start: &Start) -> Result<()> {
        let fitnesses = [1.0 + self.selection, 1.0 + self.dominance * self.selection];
        let problem = if !(1..=u32::MAX as usize).contains(&self.copies) {
            "the number of copies must be from 1 to 4,294,967,295"
        } else if !fitnesses.iter().all(|fitness| (0.0..1e100).contains(fitness)) {
            "the fitnesses 1 + s and 1 + hs must not be negative"
        } else if ![self.away, self.towards].iter().all(|rate| (0.0..1.0).contains(rate)) {
            "mutation rates must be at least 0 and below 1"
        } else if start.iter().any(|&(count, p)| count > self.copies || p < 0.0) {
            "the start must be a count from 0 to the number of copies"
        } else if !(0.999_999..1.000_001).contains(&start.iter().map(|entry| entry.1).sum::<f64>()) {
            "the start's probabilities must sum to 1"
        } else {
            return Ok(());
        };
        Err(Error::usage(problem))
    }

    /// The chances that a new copy is the allele, and that it is not. Neither is one minus the other.
    fn next_shares(&self, count: usize) -> [f64; 2] {
        let (p, q) = (count as f64, (self.copies - count) as f64);
        let mixed = p * q * (1.0 + self.dominance * self.selection);
        let (own, other) = (p * p * (1.0 + self.selection) + mixed, mixed + q * q);
        // Where nobody survives, selection has nobody to prefer.
        let (own, other) = if own + other > 0.0 {
            (own / (own + other), other / (own + other))
        } else {
            (p / (p + q), q / (p + q))
        };
        [own * (1.0 - self.away) + other * self.towards, own * self.away + other * (1.0 - self.towards)]
    }

    /// The binomial row of a count, built outwards from its mode by the ratio of neighbours.
    ///
    /// Each side ends at `tail` times the probability of its anchor, or where `f64` does.
    fn row(&self, count: usize, anchors: [usize; 2], tail: f64) -> BandRow {
        mendov_runtime::check_interrupt();
        let (copies, [p, q]) = (self.copies, self.next_shares(count));
        let mode = (((copies + 1) as f64 * p) as usize).min(copies);
        let side = |room: usize, anchor: usize, odds: f64| {
            let (mut values, mut value, mut floor) = (Vec::new(), 1.0, 1e-305);
            for step in 0..room {
                if step == anchor {
                    floor = f64::max(floor, tail * value);
                }
                value *= (room - step) as f64 / (copies - room + step + 1) as f64 * odds;
                if value < floor {
                    break;
                }
                values.push(value);
            }
            values
        };
        let mut values = side(mode, mode.saturating_sub(anchors[0]), q / p);
        let first = mode - values.len();
        values.reverse();
        values.push(1.0);
        values.extend(side(copies - mode, anchors[1].saturating_sub(mode), p / q));
        let scale = 1.0 / values.iter().sum::<f64>();
        values.iter_mut().for_each(|value| *value *= scale);
        BandRow { first, values, exit: 0.0 }
    }
}
