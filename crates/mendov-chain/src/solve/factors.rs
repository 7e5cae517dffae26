//! Multifrontal elimination, and the solves that follow it.
//!
//! A front is a few states that are eliminated together, in a dense block with every later state
//! they touch. What remains of the block is added to the front of the first of those states. A
//! dense chain is one front, a band is a row of them, and a sparse chain a tree.

use std::iter::Sum;
use std::ops::{Add, Mul, Range};

use mendov_io::{Error, Result};
use mendov_prob::Extended;

use super::front::Block;
use super::{Solution, check_memory};

/// Multiply-adds beyond which elimination would take many minutes.
const MOST_WORK: f64 = 5e12;

/// Below this, flows that underflowed could matter beside a state's chance of being left.
pub(super) const SMALLEST_PIVOT: f64 = 1e-280;

pub(super) fn out_of_range() -> Error {
    Error::new("some states are left less than once in 1e280 steps, which is beyond the range of the solver")
}

/// The order of elimination, and its fronts. States are numbered by their place in that order.
#[derive(Default)]
pub(super) struct Plan {
    /// The original number of each state.
    pub order: Vec<usize>,
    /// Each front's own states, and where in `later` its other states are.
    fronts: Vec<(Range<usize>, Range<usize>)>,
    later: Vec<u32>,
}

impl Plan {
    pub fn new(order: Vec<usize>) -> Self {
        Self { order, ..Self::default() }
    }

    pub fn push(&mut self, own: Range<usize>, later: impl Iterator<Item = usize>) {
        let start = self.later.len();
        self.later.extend(later.map(|state| state as u32));
        self.later[start..].sort_unstable();
        self.fronts.push((own, start..self.later.len()));
    }

    fn fronts(&self) -> impl DoubleEndedIterator<Item = (Range<usize>, &[u32])> + ExactSizeIterator + Clone {
        self.fronts.iter().map(|(own, later)| (own.clone(), &self.later[later.clone()]))
    }

    /// The numbers that the factors hold, if they can be afforded.
    fn check(&self) -> Result<usize> {
        let sizes = self.fronts().map(|(own, later)| (own.len() as f64, later.len() as f64));
        let stored: f64 = sizes.clone().map(|(own, later)| own * (own + 2.0 * later)).sum();
        let widest = sizes.clone().map(|(own, later)| own + later).fold(0.0, f64::max);
        check_memory(8.0 * (stored + 3.0 * widest * widest), "elimination")?;
        let work: f64 = sizes.map(|(own, later)| own * (own * own / 3.0 + own * later + later * later)).sum();
        if work > MOST_WORK {
            return Err(Error::new(format_args!(
                "elimination needs {work:.0e} operations, which is above the limit of {MOST_WORK:.0e}"
            )));
        }
        Ok(stored as usize)
    }
}

/// A front's block before elimination, as the source of the matrix sees it.
pub(super) struct Assembly<'a> {
    pub own: Range<usize>,
    pub later: &'a [u32],
    /// For the states of this front, their index in it.
    pub place: &'a [u32],
    pub cells: &'a mut [f64],
    /// The exits are the last column.
    pub stride: usize,
}

/// A chain with its states eliminated.
pub struct Factors {
    plan: Plan,
    pivots: Vec<f64>,
    /// For each front its own rows in full, then the other rows in its own columns.
    cells: Vec<f64>,
}

impl Factors {
    /// `fill` adds the entries whose row or column is the front's own, and its own exits. A
    /// `closed` chain has no exits, so its last state is never left.
    pub(super) fn new(plan: Plan, closed: bool, mut fill: impl FnMut(Assembly<'_>)) -> Result<Self> {
        let (size, mut stored) = (plan.order.len(), Vec::with_capacity(plan.check()?));
        let (mut pivots, mut place, mut cells) = (vec![0.0; size], vec![0; size], Vec::new());
        let (mut waiting, mut spare) = (vec![Vec::new(); plan.fronts.len()], Vec::new());
        for (front, (own, later)) in plan.fronts().enumerate() {
            mendov_runtime::check_interrupt();
            let (count, width) = (own.len(), own.len() + later.len());
            own.clone()
                .chain(later.iter().map(|&state| state as usize))
                .zip(0..)
                .for_each(|(state, index)| place[state] = index);
            cells.clear();
            cells.resize(width * (width + 1), 0.0);
            for (states, remainder) in std::mem::take(&mut waiting[front]) {
                add_remainder(&mut cells, width, &place, states, Vec::as_slice(&remainder));
                spare = remainder;
            }
            fill(Assembly { own: own.clone(), later, place: &place, cells: &mut cells, stride: width + 1 });
            Block { cells: &mut cells, size: width }.eliminate(&mut pivots[own]);
            let mut remainder: Vec<f64> = std::mem::take(&mut spare);
            remainder.clear();
            for (index, row) in cells.chunks_exact(width + 1).enumerate() {
                stored.extend(&row[..if index < count { width } else { count }]);
                remainder.extend(&row[if index < count { width + 1 } else { count }..]);
            }
            if let Some(&first) = later.first() {
                waiting[plan.fronts.partition_point(|front| front.0.end <= first as usize)]
                    .push((later, remainder));
            }
        }
        if pivots[..size - usize::from(closed)].iter().any(|&pivot| pivot < SMALLEST_PIVOT) {
            return Err(out_of_range());
        }
        Ok(Self { plan, pivots, cells: stored })
    }

    /// Calls `visit` with each front's own states, its later states, its own rows and its other rows.
    fn for_each_front(&self, reversed: bool, mut visit: impl FnMut(Range<usize>, &[u32], &[f64], &[f64])) {
        let (mut cells, mut fronts) = (&self.cells[..], self.plan.fronts());
        while let Some((own, later)) = if reversed { fronts.next_back() } else { fronts.next() } {
            let length = own.len() * (own.len() + 2 * later.len());
            let front =
                if reversed { cells.split_off(cells.len() - length..) } else { cells.split_off(..length) };
            let (top, side) = front.unwrap_or_default().split_at(length - own.len() * later.len());
            visit(own, later, top, side);
        }
    }

    fn in_order<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.plan.order.iter().map(|&state| values[state]).collect()
    }

    fn as_given<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        let mut given = values.clone();
        self.plan.order.iter().zip(values).for_each(|(&state, value)| given[state] = value);
        given
    }

    /// `x` with `(I − Q) x = rewards`: what each state collects until it leaves.
    pub fn totals(&self, rewards: &[Extended]) -> Vec<Extended> {
        self.totals_as(rewards, Extended::new)
    }

    /// The same in any kind of number, into which `lift` turns the factors.
    pub(crate) fn totals_as<T>(&self, rewards: &[T], lift: impl Fn(f64) -> T + Copy) -> Vec<T>
    where
        T: Copy + Add<Output = T> + Mul<Output = T> + Sum,
    {
        let mut x = self.in_order(rewards);
        self.for_each_front(false, |own, later, top, side| {
            for (k, row) in own.clone().zip(top.chunks_exact(own.len() + later.len())) {
                x[k] = (x[k] + dot(row, x[own.start..k].iter(), lift)) * lift(1.0 / self.pivots[k]);
            }
            for (&i, row) in later.iter().zip(side.chunks_exact(own.len())) {
                x[i as usize] = x[i as usize] + dot(row, x[own.clone()].iter(), lift);
            }
        });
        self.for_each_front(true, |own, later, top, _| {
            for (k, row) in own.clone().zip(top.chunks_exact(own.len() + later.len())).rev() {
                x[k] = x[k]
                    + dot(&row[k + 1 - own.start..], x[k + 1..own.end].iter(), lift)
                    + dot(&row[own.len()..], later.iter().map(|&j| &x[j as usize]), lift);
            }
        });
        self.as_given(x)
    }

    /// `y` with `y (I − Q) = start`: the expected visits to each state.
    pub fn visits(&self, start: &[Extended]) -> Vec<Extended> {
        let mut y = self.in_order(start);
        self.for_each_front(false, |own, later, top, _| {
            for (k, row) in own.clone().zip(top.chunks_exact(own.len() + later.len())) {
                let mass = y[k];
                spread(mass, &row[k + 1 - own.start..], &mut y[k + 1..own.end]);
                for (&j, &q) in later.iter().zip(&row[own.len()..]).filter(|_| !mass.is_zero()) {
                    y[j as usize] = y[j as usize] + mass * Extended::new(q);
                }
            }
        });
        self.flow_back(y)
    }

    /// The stationary distribution of a closed chain: visits between two to its last state.
    pub fn stationary(&self) -> Solution {
        let mut y = vec![Extended::ZERO; self.pivots.len()];
        y[self.pivots.len() - 1] = Extended::ONE;
        Solution { values: self.flow_back(y), error_bound: None }.normalised()
    }

    /// From the last state to the first, each is visited as often as later states flow into it.
    fn flow_back(&self, mut y: Vec<Extended>) -> Vec<Extended> {
        self.for_each_front(true, |own, later, top, side| {
            for (&i, row) in later.iter().zip(side.chunks_exact(own.len())) {
                spread(y[i as usize], row, &mut y[own.clone()]);
            }
            for (k, row) in own.clone().zip(top.chunks_exact(own.len() + later.len())).rev() {
                if self.pivots[k] > 0.0 {
                    y[k] = y[k] * Extended::new(self.pivots[k]).recip();
                }
                spread(y[k], row, &mut y[own.start..k]);
            }
        });
        self.as_given(y)
    }
}

#[inline]
fn dot<'a, T: 'a + Copy + Mul<Output = T> + Sum>(
    row: &[f64],
    values: impl Iterator<Item = &'a T>,
    lift: impl Fn(f64) -> T,
) -> T {
    values.zip(row).map(|(&value, &q)| value * lift(q)).sum()
}

#[inline]
fn spread(mass: Extended, row: &[f64], values: &mut [Extended]) {
    if !mass.is_zero() {
        values.iter_mut().zip(row).for_each(|(value, &q)| *value = *value + mass * Extended::new(q));
    }
}

/// Adds what an earlier front left for `states`, exits last.
fn add_remainder(cells: &mut [f64], width: usize, place: &[u32], states: &[u32], remainder: &[f64]) {
    let first = place[states[0] as usize] as usize;
    let is_contiguous = place[states[states.len() - 1] as usize] as usize == first + states.len() - 1;
    for (&state, values) in states.iter().zip(remainder.chunks_exact(states.len() + 1)) {
        let row = &mut cells[place[state as usize] as usize * (width + 1)..][..=width];
        row[width] += values[states.len()];
        if is_contiguous {
            row[first..first + states.len()].iter_mut().zip(values).for_each(|(cell, value)| *cell += value);
        } else {
            states
                .iter()
                .zip(values)
                .for_each(|(&column, value)| row[place[column as usize] as usize] += value);
        }
    }
}
