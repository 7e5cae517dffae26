//! Paths that have entered a state and are serving its minimum duration.

use std::collections::VecDeque;

use super::traceback::PathId;
use crate::Graph;

/// A path with its score, which is a sum over its positions.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub score: f64,
    pub id: PathId,
}

/// The paths of one state that may not leave it yet.
pub(super) struct Serving {
    duration: usize,
    /// In order of entry, each with the position at which it has served.
    queue: VecDeque<(usize, Arrival)>,
    /// What each score in the queue has yet to be given.
    pub gain: f64,
}

impl Serving {
    pub fn of_states(graph: &Graph) -> Vec<Self> {
        graph.durations.iter().map(|&duration| Self { duration, queue: VecDeque::new(), gain: 0.0 }).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Takes the paths that are `entering` at a position, adds its `gain` to all, and returns
    /// those that have now served, in the order in which they came.
    pub fn advance<'a>(
        &'a mut self,
        position: usize,
        entering: &[Arrival],
        gain: f64,
    ) -> impl Iterator<Item = Arrival> + use<'a> {
        // Small scores keep small differences visible.
        if position.is_multiple_of(self.duration) {
            self.queue.iter_mut().for_each(|(_, path)| path.score += self.gain);
            self.gain = 0.0;
        }
        let due = position + self.duration - 1;
        for &path in entering {
            self.queue.push_back((due, Arrival { score: path.score - self.gain, ..path }));
        }
        if gain == f64::NEG_INFINITY {
            self.queue.clear();
        } else {
            self.gain += gain;
        }
        std::iter::from_fn(move || {
            self.queue.front().filter(|(due, _)| *due == position)?;
            self.queue.pop_front().map(|(_, path)| Arrival { score: path.score + self.gain, ..path })
        })
    }

    pub fn ids(&mut self) -> impl Iterator<Item = &mut PathId> {
        self.queue.iter_mut().map(|(_, path)| &mut path.id)
    }

    /// Those that the end of the sequence may cut short.
    pub fn cut_short(&self, graph: &Graph) -> impl Iterator<Item = Arrival> {
        let paths = self.queue.iter().filter(|_| graph.may_cut_short);
        paths.map(|&(_, path)| Arrival { score: path.score + self.gain, ..path })
    }
}
