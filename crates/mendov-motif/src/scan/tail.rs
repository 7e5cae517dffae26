//! The exact distribution of a matrix's best scores, for independent letters.
//!
//! Scores are counted down from the best one, as losses, so only the tail that can give a hit is
//! worked out. Where it holds few words, they are listed. Otherwise the losses are rounded to a grid
//! and convolved, and the scan uses the same rounded losses.

use mendov_runtime::{Isa, dispatch};

/// The most words that are listed.
const MOST_WORDS: usize = 4096;
/// The steps of the grid between the best score and the threshold.
const CELLS: u64 = 8192;

/// The losses that give a hit, as levels from the best down.
#[derive(Clone, Debug)]
pub(super) struct Tail {
    levels: Levels,
    /// For each level, the chance of a loss that is no larger.
    pub p_values: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Levels {
    Listed(Vec<u64>),
    /// Every multiple of this step.
    Grid(u64),
}

impl Tail {
    /// The levels with a p-value of at most `p`. It may round `losses`, given column after column.
    pub fn new(losses: &mut [u64], background: &[f64], p: f64) -> Self {
        let bound = loss_bound(&losses.iter().map(|&loss| loss as f64).collect::<Vec<_>>(), background, p);
        let bound = bound.ceil() as u64;
        let (mut levels, mut p_values) = if let Some(words) = list(losses, background, bound) {
            let equal = words.chunk_by(|a, b| a.0 == b.0);
            let (levels, masses) =
                equal.map(|same| (same[0].0, same.iter().map(|w| w.1).sum::<f64>())).unzip();
            (Levels::Listed(levels), masses)
        } else {
            let step = bound.div_ceil(CELLS).max(1);
            let steps: Vec<usize> = losses.iter().map(|loss| ((loss + step / 2) / step) as usize).collect();
            losses.iter_mut().zip(&steps).for_each(|(loss, &steps)| *loss = steps as u64 * step);
            // Rounding moves a word by at most half a step a column.
            let cells = (bound / step) as usize + losses.len() / background.len() + 2;
            (Levels::Grid(step), convolve(&steps, background, cells))
        };
        let mut sum = 0.0;
        for mass in &mut p_values {
            sum += *mass;
            *mass = sum.min(1.0);
        }
        p_values.truncate(p_values.partition_point(|&sum| sum <= p * (1.0 + 1e-12)));
        if let Levels::Listed(levels) = &mut levels {
            levels.truncate(p_values.len());
        }
        Self { levels, p_values }
    }

    /// Merges the levels up to each of these rising p-values into one. A grade that holds nothing new is left
    /// out. Levels past the last grade, if there are no others, become one with their own p-value.
    pub fn graded(self, grades: &[f64]) -> Self {
        let passing = |&grade: &f64| (self.p_values.partition_point(|&p| p <= grade * (1.0 + 1e-12)), grade);
        let mut ends: Vec<(usize, f64)> =
            grades.iter().map(passing).filter(|(levels, _)| *levels > 0).collect();
        ends.dedup_by_key(|(levels, _)| *levels);
        if ends.is_empty() {
            ends.extend(self.p_values.last().map(|&p| (self.p_values.len(), p)));
        }
        let (losses, p_values) = ends.into_iter().map(|(levels, p)| (self.loss(levels - 1), p)).unzip();
        Self { levels: Levels::Listed(losses), p_values }
    }

    /// The largest loss that gives a hit, if any does.
    pub fn budget(&self) -> Option<u64> {
        self.p_values.len().checked_sub(1).map(|last| self.loss(last))
    }

    pub fn loss(&self, level: usize) -> u64 {
        match &self.levels {
            Levels::Listed(levels) => levels[level],
            Levels::Grid(step) => level as u64 * step,
        }
    }

    /// The level of a word's loss, which must be within the budget.
    #[inline]
    pub fn level(&self, loss: u64) -> usize {
        match &self.levels {
            Levels::Listed(levels) => levels.partition_point(|&level| level < loss),
            Levels::Grid(step) => (loss / step) as usize,
        }
    }
}

/// A loss, not much larger than need be, that a random word stays within with a chance above `p`;
/// or else the largest of all.
pub(crate) fn loss_bound(losses: &[f64], background: &[f64], p: f64) -> f64 {
    let worst = |column: &[f64]| column.iter().fold(0.0, |top, &loss| loss.max(top));
    let (range, width) =
        (losses.chunks(background.len()).map(worst).sum::<f64>(), losses.len() / background.len());
    let cells = 1024.max(64 * width);
    let step = range.max(1e-9) / cells as f64;
    // Rounding up can only make a loss look rarer than it is.
    let steps: Vec<usize> = losses.iter().map(|loss| (loss / step).ceil() as usize).collect();
    let mut sum = 0.0;
    let passed = convolve(&steps, background, cells).iter().position(|mass| {
        sum += mass;
        sum > p * (1.0 + 1e-9)
    });
    passed.map_or(range, |cell| cell as f64 * step)
}

/// The loss and the probability of each word within `bound`, best first, unless there are too many.
fn list(losses: &[u64], background: &[f64], bound: u64) -> Option<Vec<(u64, f64)>> {
    let mut words = vec![(0, 1.0)];
    for column in losses.chunks(background.len()) {
        let mut longer = Vec::with_capacity(2 * words.len());
        for (&loss, &q) in column.iter().zip(background) {
            longer.extend(words.iter().map(|&(sum, p)| (sum + loss, p * q)).filter(|word| word.0 <= bound));
        }
        // Every column has a letter without loss, so the list never shrinks.
        if longer.len() > MOST_WORDS {
            return None;
        }
        words = longer;
    }
    words.sort_by_key(|word| word.0);
    Some(words)
}

/// The probability of each total loss below `cells`.
fn convolve(losses: &[usize], background: &[f64], cells: usize) -> Vec<f64> {
    let (mut masses, mut next) = (vec![1.0], Vec::with_capacity(cells));
    dispatch!(Isa::current(), simd => for column in losses.chunks(background.len()) {
        next.clear();
        next.resize(cells.min(masses.len() + column.iter().max().unwrap_or(&0)), 0.0);
        for (&loss, &q) in column.iter().zip(background) {
            for (sum, mass) in next.get_mut(loss..).unwrap_or_default().iter_mut().zip(&masses) {
                *sum += q * mass;
            }
        }
        std::mem::swap(&mut masses, &mut next);
    });
    masses
}
