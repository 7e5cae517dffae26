//! The records of a backward sweep, read from left to right with the help of checkpoints.

use std::ops::Range;

use mendov_prob::Extended;

use super::Semiring;
use super::sweep::Sweep;
use super::trellis::{LANES, Lanes, Trellis};
use crate::Error;
use crate::paths::locate_impossible;

/// Up to this many bytes, keeping more is better than sweeping once more.
const SMALL_MEMORY: f64 = 64e6;
/// Beyond that, another sweep must bring memory down to this share.
const WORTH_A_SWEEP: f64 = 0.7;

pub(crate) struct Replay<'a, S: Semiring> {
    /// The weight of starting in each state, as a share of the total.
    pub starts: Vec<f64>,
    /// Of the sequence, or with [`Max`](super::Max) of its best path.
    pub log_probability: f64,
    /// The nearest is last.
    checkpoints: Vec<Sweep<'a>>,
    plan: Plan,
    width: usize,
    records: Vec<[S::Record; LANES]>,
    /// The positions that `records` holds.
    held: Range<usize>,
    /// The next to be read.
    position: usize,
}

impl<'a, S: Semiring> Replay<'a, S> {
    /// The sequence must not be empty.
    pub fn new(trellis: &'a Trellis<'a>, sequence: usize) -> Result<Self, Error> {
        Self::with_plan(trellis, sequence, Plan::new::<S>(trellis, sequence)?)
    }

    fn with_plan(trellis: &'a Trellis<'a>, sequence: usize, plan: Plan) -> Result<Self, Error> {
        let width = S::width(trellis);
        let mut replay = Self {
            starts: Vec::new(),
            log_probability: 0.0,
            checkpoints: vec![Sweep::new(trellis, sequence)],
            plan,
            width,
            records: vec![Default::default(); plan.block * width],
            position: 0,
            held: 0..0,
        };
        let sweep = replay.fill();
        let total = sweep.starts().fold(Extended::ZERO, S::join);
        if total.is_zero() {
            return Err(locate_impossible(trellis.graph, trellis.data, sequence));
        }
        replay.starts = sweep.starts().map(|start| (start * total.recip()).to_f64()).collect();
        replay.log_probability = sweep.log_probability(total);
        Ok(replay)
    }

    /// The records of the step into the next position; None for the first, which has `starts`.
    #[inline]
    pub fn advance(&mut self) -> Option<&[S::Record]> {
        if self.position == self.held.end {
            self.fill();
        }
        let first = (self.position - self.held.start) * self.width;
        self.position += 1;
        (self.position > 1).then(|| self.records[first..][..self.width].as_flattened())
    }

    /// Sweeps from the nearest checkpoint back to `position`, leaving others ever closer together.
    fn fill(&mut self) -> Sweep<'a> {
        let mut sweep = self.checkpoints.pop().expect("positions remain");
        while sweep.position > self.position + self.plan.block {
            let (distance, mut span) = (sweep.position - self.position - 1, self.plan.block);
            while span * self.plan.parts <= distance {
                span *= self.plan.parts;
            }
            let first = self.position + distance / span * span;
            self.checkpoints.push(sweep.checkpoint(first));
            sweep.run::<S>(first, &mut []);
        }
        self.held = self.position..sweep.position;
        sweep.run::<S>(self.position, &mut self.records);
        sweep
    }
}

/// Each sweep but the last cuts its stretch into `parts`. The last records a `block` of positions.
#[derive(Clone, Copy)]
struct Plan {
    block: usize,
    parts: usize,
    bytes: f64,
}

impl Plan {
    fn new<S: Semiring>(trellis: &Trellis<'_>, sequence: usize) -> Result<Self, Error> {
        let (mut plan, mut levels) = (Self::of::<S>(trellis, sequence, trellis.data.length(sequence), 0), 0);
        while plan.bytes > SMALL_MEMORY {
            levels += 1;
            let blocks = (0..=trellis.data.length(sequence).ilog2()).map(|power| 1 << power);
            let plans = blocks.map(|block| Self::of::<S>(trellis, sequence, block, levels));
            match plans.min_by(|a, b| a.bytes.total_cmp(&b.bytes)) {
                Some(smaller) if smaller.bytes < WORTH_A_SWEEP * plan.bytes => plan = smaller,
                _ => {
                    mendov_runtime::check_memory(plan.bytes, "so long a min_duration")
                        .map_err(Error::Invalid)?;
                    break;
                }
            }
        }
        Ok(plan)
    }

    /// With so many `levels` of checkpoints.
    fn of<S: Semiring>(trellis: &Trellis<'_>, sequence: usize, block: usize, levels: u32) -> Self {
        let length = trellis.data.length(sequence);
        let parts = (length as f64 / block as f64).powf(f64::from(levels).recip()).ceil().max(2.0) as usize;
        let fixed = 2 * size_of::<Lanes>() * trellis.targets.len() + 400 * trellis.graph.states();
        let checkpoint = |span: usize| {
            let rings: usize = trellis.durations(sequence).map(|duration| duration.min(span)).sum();
            (rings * size_of::<f64>() + fixed) as f64
        };
        let level = |level: u32| (parts - 1) as f64 * checkpoint(block * parts.pow(level));
        let records = block as f64 * (S::width(trellis) * LANES * size_of::<S::Record>()) as f64;
        Self { block, parts, bytes: records + checkpoint(length) + (0..levels).map(level).sum::<f64>() }
    }
}

#[cfg(test)]
mod tests {
    use mendov_prob::random::stream;
    use rand::Rng;

    use super::*;
    use crate::duration::Sum;
    use crate::{Graph, Likelihoods};

    #[test]
    fn checkpoints_change_no_record() {
        const LENGTH: usize = 3000;
        let rng = &mut stream(1, 0);
        let graph =
            Graph::dense(&[0.2; 5], &[0.2; 25]).unwrap().with_durations(vec![1, 3, 64, 700, 5000], true);
        let log = |index| if index % 997 == 0 { f64::NEG_INFINITY } else { rng.random_range(-9.0..0.0) };
        let data = Likelihoods::new(5, (0..5 * LENGTH).map(log).collect(), &[LENGTH]).unwrap();
        let trellis = Trellis::new(&graph, &data);
        let replay = |block, levels| {
            Replay::<Sum>::with_plan(&trellis, 0, Plan::of::<Sum>(&trellis, 0, block, levels)).unwrap()
        };
        for (block, levels) in [(1, 1), (1, 5), (4, 2), (64, 1), (64, 3), (2048, 1)] {
            let (mut whole, mut cut) = (replay(LENGTH, 0), replay(block, levels));
            assert!((whole.log_probability - cut.log_probability).abs() < 1e-9);
            for _ in 0..LENGTH {
                let mut pairs =
                    whole.advance().into_iter().flatten().zip(cut.advance().into_iter().flatten());
                assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-12));
            }
        }
    }
}
