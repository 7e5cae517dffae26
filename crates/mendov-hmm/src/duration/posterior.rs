//! The posterior, carried from left to right along the shares that the backward sweep recorded.
//!
//! ```text
//! begins[t][j]    = Σ free[t-1][i] share[t][i][j], over i ≠ j
//! stays[t][j]     = free[t-1][j] share[t][j][j]
//! free[t][j]      = stays[t][j] + begins[t-D+1][j]                    the minimum is served
//! posterior[t][j] = stays[t][j] + begins[t-D+1][j] + ⋯ + begins[t][j]
//! ```
//!
//! All of these are probabilities given the whole sequence, so what underflows does not matter.

use std::array;

use super::trellis::{LANES, Lanes, Trellis};
use super::{Replay, Sum};
use crate::Error;

/// Smaller probabilities become zero, before they become slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-150;

pub(super) struct Posterior<'a> {
    trellis: &'a Trellis<'a>,
    pub replay: Replay<'a, Sum>,
    windows: Vec<Window>,
    free: Vec<Lanes>,
    begins: Vec<f64>,
    states: Vec<f64>,
    /// For each link, the expected uses so far.
    counts: Vec<Lanes>,
}

impl<'a> Posterior<'a> {
    pub fn new(trellis: &'a Trellis<'a>, sequence: usize) -> Result<Self, Error> {
        let replay = Replay::new(trellis, sequence)?;
        Ok(Self {
            trellis,
            windows: trellis.durations(sequence).map(Window::new).collect(),
            free: vec![[0.0; LANES]; trellis.bands.len()],
            begins: replay.starts.clone(),
            states: vec![0.0; trellis.graph.states()],
            counts: vec![[0.0; LANES]; trellis.targets.len()],
            replay,
        })
    }

    /// The expected uses of each edge so far.
    pub fn edge_counts(&self) -> impl Iterator<Item = f64> {
        self.trellis.places.iter().map(|&place| self.counts.as_flattened()[place])
    }

    /// The posterior of each state at the next position.
    #[inline]
    pub fn advance(&mut self) -> &[f64] {
        if let Some(shares) = self.replay.advance() {
            for (links, free) in self.trellis.bands.iter().zip(&mut self.free) {
                let (shares, counts) =
                    (&shares.as_chunks::<LANES>().0[links.clone()], &mut self.counts[links.clone()]);
                let (targets, sources) = (&self.trellis.targets[links.clone()], *free);
                let mut follow = |link: usize| {
                    let flow: Lanes = array::from_fn(|lane| sources[lane] * shares[link][lane]);
                    counts[link] = array::from_fn(|lane| counts[link][lane] + flow[lane]);
                    flow
                };
                *free = follow(0);
                for (link, &target) in targets.iter().enumerate().skip(1) {
                    let [a, b, c, d] = follow(link);
                    self.begins[target] += (a + c) + (b + d);
                }
            }
        }
        let mut total = 0.0;
        let arrivals = self.begins.iter_mut().zip(self.free.as_flattened_mut());
        for ((window, (begins, free)), state) in self.windows.iter_mut().zip(arrivals).zip(&mut self.states) {
            let ((oldest, sum), stays) = (window.push(std::mem::take(begins)), *free);
            *free = if stays + oldest < NEGLIGIBLE { 0.0 } else { stays + oldest };
            *state = stays + sum;
            total += *state;
        }
        // Rounding must not take a posterior above one.
        self.states.iter_mut().for_each(|p| *p /= total);
        &self.states
    }
}

/// The latest D numbers. Their sum is taken without subtracting, so it keeps its relative accuracy.
struct Window {
    /// Each number, with the sum from there to the end of the ring as of the last full turn.
    ring: Vec<[f64; 2]>,
    cursor: usize,
    /// The sum of this turn's numbers.
    recent: f64,
}

impl Window {
    fn new(length: usize) -> Self {
        Self { ring: vec![[0.0; 2]; length], cursor: 0, recent: 0.0 }
    }

    /// Returns the oldest number that remains, and the sum.
    #[inline]
    fn push(&mut self, number: f64) -> (f64, f64) {
        self.ring[self.cursor][0] = number;
        self.recent += number;
        self.cursor += 1;
        if self.cursor == self.ring.len() {
            let mut sum = 0.0;
            for [number, onward] in self.ring.iter_mut().rev() {
                sum += *number;
                *onward = sum;
            }
            (self.cursor, self.recent) = (0, 0.0);
        }
        let [oldest, older] = self.ring[self.cursor];
        (oldest, older + self.recent)
    }
}
