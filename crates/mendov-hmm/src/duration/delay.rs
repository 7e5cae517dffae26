//! What holds a state's β back for its minimum duration, and the units that its numbers count in.

use std::collections::VecDeque;

use mendov_prob::Extended;

/// Gives back each number D − 1 steps later.
pub(super) struct Ring {
    values: Box<[f64]>,
    cursor: usize,
}

impl Ring {
    /// The ones that it starts with stand for the visits that the end of the sequence cuts short.
    pub fn new(duration: usize) -> Self {
        Self { values: vec![1.0; duration].into(), cursor: 0 }
    }

    /// A copy that holds only what comes out in the next `steps`.
    pub fn copy_for(&self, steps: usize) -> Self {
        let (newer, older) = self.values.split_at(self.cursor);
        let length = self.values.len().min(steps + 1);
        let from_older = older.len().min(length);
        Self { values: [&older[..from_older], &newer[..length - from_older]].concat().into(), cursor: 0 }
    }

    #[inline(always)]
    pub fn exchange(&mut self, value: f64) -> f64 {
        self.values[self.cursor] = value;
        self.cursor = if self.cursor + 1 == self.values.len() { 0 } else { self.cursor + 1 };
        self.values[self.cursor]
    }
}

/// What each of one state's numbers must be multiplied by to give its true value.
#[derive(Clone)]
pub(super) struct Units {
    pub beta: Extended,
    /// One over `beta`.
    pub per_beta: Extended,
    pub visit: Extended,
    product: Extended,
    /// Of what now enters the ring.
    entering: Extended,
    /// Of what now leaves the ring; zero if a zero emission lies in its window.
    ring: Extended,
    /// The ring's units to come, each with the position at which it takes over.
    changes: VecDeque<(usize, Extended)>,
    duration: usize,
}

impl Units {
    pub fn new(duration: usize, may_cut_short: bool) -> Self {
        let (one, changes) = (Extended::ONE, VecDeque::new());
        let ring = if may_cut_short { one } else { Extended::ZERO };
        Self { beta: one, per_beta: one, visit: ring, product: one, entering: one, ring, changes, duration }
    }

    /// For the steps before `position`.
    pub fn set_beta(&mut self, unit: Extended, position: usize) {
        (self.beta, self.per_beta) = (unit, unit.recip());
        self.entering = unit * self.product.recip();
        self.announce(position);
    }

    /// [`Units::set_beta`] must follow.
    pub fn multiply_product(&mut self, factor: Extended) {
        self.product = self.product * factor;
        self.visit = self.ring * self.product;
    }

    /// Nothing that is in the ring, or enters it at `position`, survives a zero emission there.
    #[inline]
    pub fn forget_ring(&mut self, position: usize) {
        self.changes.clear();
        if !self.ring.is_zero() {
            self.changes.push_back((position, Extended::ZERO));
        }
        self.announce(position);
    }

    #[inline]
    fn announce(&mut self, position: usize) {
        if let Some(due) = position.checked_sub(self.duration) {
            self.changes.push_back((due, self.entering));
        }
    }

    /// The position of the next change in the ring's unit.
    #[inline]
    pub fn next_change(&self) -> Option<usize> {
        self.changes.front().map(|&(due, _)| due)
    }

    /// Makes the changes that are due, and returns whether there were any.
    #[inline]
    pub fn change_ring(&mut self, position: usize) -> bool {
        let is_due = self.next_change() == Some(position);
        while let Some(&(_, unit)) = self.changes.front().filter(|(due, _)| *due == position) {
            (self.ring, self.visit) = (unit, unit * self.product);
            self.changes.pop_front();
        }
        is_due
    }
}
