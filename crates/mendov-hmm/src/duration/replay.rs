//! The records of a backward sweep, read from left to right with the help of checkpoints.

use std::ops::Range;

use mendov_prob::Extended;

use super::sweep::Sweep;
use super::{Semiring, Trellis};
use crate::Error;
use crate::paths::locate_impossible;

/// Above this many bytes, sweeping once more is better than keeping more.
const SMALL_MEMORY: f64 = 128e6;
/// Cutting into fewer parts than this saves too little to pay for another sweep.
const FEW_PARTS: f64 = 10.0;

pub(crate) struct Replay<'a, S: Semiring> {
    /// The weight of starting in each state, as a share of the total.
    pub starts: Vec<f64>,
    /// Of the sequence, or with [`Max`](super::Max) of its best path.
    pub log_probability: f64,
    /// The nearest is last.
    checkpoints: Vec<Sweep<'a>>,
    /// The positions whose records are held at once.
    block: usize,
    /// Checkpoints lie at a block times the powers of this.
    parts: usize,
    width: usize,
    records: Vec<S::Record>,
    /// The positions that `records` holds.
    held: Range<usize>,
    /// The next to be read.
    position: usize,
}

impl<'a, S: Semiring> Replay<'a, S> {
    /// The sequence must not be empty.
    pub fn new(trellis: &'a Trellis<'a>, sequence: usize) -> Result<Self, Error> {
        let (graph, length, width) = (trellis.graph, trellis.data.length(sequence), S::width(trellis.graph));
        let checkpoint =
            8 * (trellis.durations(sequence).sum::<usize>() + graph.edges.len() + 20 * graph.states());
        let (block, parts) = plan(length, width * size_of::<S::Record>(), checkpoint)?;
        let mut replay = Self {
            starts: Vec::new(),
            log_probability: 0.0,
            checkpoints: vec![Sweep::new(trellis, sequence)],
            block,
            parts,
            width,
            records: vec![S::Record::default(); block * width],
            position: 0,
            held: 0..0,
        };
        let sweep = replay.fill();
        let total = sweep.starts().fold(Extended::ZERO, S::join);
        if total.is_zero() {
            return Err(locate_impossible(graph, trellis.data, sequence));
        }
        replay.starts = sweep.starts().map(|start| (start * total.recip()).to_f64()).collect();
        replay.log_probability = total.ln() + trellis.data.log_factor(sequence);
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
        (self.position > 1).then(|| &self.records[first..][..self.width])
    }

    /// Sweeps from the nearest checkpoint back to `position`, leaving others ever closer together.
    fn fill(&mut self) -> Sweep<'a> {
        let mut sweep = self.checkpoints.pop().expect("positions remain");
        while sweep.position > self.position + self.block {
            let (distance, mut span) = (sweep.position - self.position - 1, self.block);
            while span * self.parts <= distance {
                span *= self.parts;
            }
            self.checkpoints.push(sweep.clone());
            sweep.run::<S>(self.position + distance / span * span, &mut []);
        }
        self.held = self.position..sweep.position;
        sweep.run::<S>(self.position, &mut self.records);
        sweep
    }
}

/// The block and the parts, from the bytes of a position's records and of a checkpoint. With
/// s sweeps, each cut into p parts, memory is that of s × p checkpoints.
fn plan(length: usize, record: usize, checkpoint: usize) -> Result<(usize, usize), Error> {
    let all_records = (length * record.max(1)) as f64 / checkpoint as f64;
    let mut sweeps = 1.0_f64;
    loop {
        let parts = all_records.powf(sweeps.recip());
        let bytes = (sweeps * parts + 1.0) * checkpoint as f64;
        if bytes > SMALL_MEMORY && parts > FEW_PARTS {
            sweeps += 1.0;
            continue;
        }
        if bytes > SMALL_MEMORY {
            mendov_runtime::check_memory(bytes, "so long a min_duration").map_err(Error::Invalid)?;
        }
        let parts = parts.ceil().max(2.0) as usize;
        return Ok((length.div_ceil(parts.pow(sweeps as u32 - 1)), parts));
    }
}
