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

use super::{Replay, Sum, Trellis};
use crate::Error;

/// Smaller probabilities become zero, before they become slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-150;

pub(super) struct Posterior<'a> {
    trellis: &'a Trellis<'a>,
    pub replay: Replay<'a, Sum>,
    windows: Vec<Window>,
    free: Vec<f64>,
    /// Each state's begins, then each state's stays.
    arriving: Vec<f64>,
    states: Vec<f64>,
}

impl<'a> Posterior<'a> {
    pub fn new(trellis: &'a Trellis<'a>, sequence: usize) -> Result<Self, Error> {
        let (replay, zeros) = (Replay::new(trellis, sequence)?, vec![0.0; trellis.graph.states()]);
        let windows = trellis.durations(sequence).map(Window::new).collect();
        let arriving = [&replay.starts[..], &zeros].concat();
        Ok(Self { trellis, replay, windows, free: zeros.clone(), arriving, states: zeros })
    }

    /// The posterior of each state at the next position. `count` sees that of each edge into it.
    #[inline]
    pub fn advance(&mut self, mut count: impl FnMut(usize, f64)) -> &[f64] {
        let Trellis { graph, slots, .. } = self.trellis;
        if let Some(shares) = self.replay.advance() {
            for (state, &free) in self.free.iter().enumerate().filter(|(_, free)| **free > NEGLIGIBLE) {
                for edge in graph.leaving(state) {
                    let flow = free * shares[edge];
                    self.arriving[slots[edge]] += flow;
                    count(edge, flow);
                }
            }
        }
        let (begins, stays) = self.arriving.split_at_mut(self.windows.len());
        let mut total = 0.0;
        for (state, window) in self.windows.iter_mut().enumerate() {
            let (oldest, sum) = window.push(std::mem::take(&mut begins[state]));
            let stays = std::mem::take(&mut stays[state]);
            (self.free[state], self.states[state]) = (stays + oldest, stays + sum);
            total += stays + sum;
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
