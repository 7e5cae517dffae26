//! The backward algorithm for states with a minimum duration D, at a cost that does not grow with D.
//!
//! ```text
//!              t         t+D-1
//! visit[t][j]  |e e e e e e e|β      a visit to j begins at t
//! stay[t][j]   |e|β                  j has served its minimum, and goes on
//!
//! visit[t][j] = e[t][j] ⋯ e[t+D-1][j] β[t+D-1][j]
//! stay[t][j]  = e[t][j] β[t][j]
//! β[t-1][i]   = a[i][i] stay[t][i] ⊕ ⨁ a[i][j] visit[t][j], over j ≠ i
//! P(x)        = ⨁ start[j] visit[0][j]
//! ```
//!
//! β waits in a ring for D − 1 steps. It goes in divided by the running product of the state's
//! emissions and comes out multiplied by it, which leaves the product over the window.
//!
//! States differ by far more than an `f64` holds. So each number counts in a *unit* of unbounded
//! range, and each transition is scaled from its target's unit to its source's. Units change only
//! when a number leaves [`RANGE`], and the steps between are plain arithmetic.

use std::collections::VecDeque;
use std::ops::Range;

use mendov_prob::Extended;

use super::{Semiring, Trellis, Weights};
use crate::engine::compact;

/// Holds each running product, and each β that is not zero. A visit then lies within 1e±150.
const RANGE: Range<f64> = 1e-50..1e50;
/// Where a number starts in a new unit. Weights mostly fall.
const FRESH: f64 = 1e35;
/// A smaller scaled transition adds under 1e-100 of any β in range. A larger one, cut to this,
/// still takes β out of range, and makes no NaN of a zero.
const SCALED: Range<f64> = 1e-300..1e250;

/// One state's β, and those on their way to becoming visits.
#[derive(Clone)]
struct Delay {
    beta: f64,
    beta_unit: Extended,
    /// Of the emissions so far, leaving out zeros.
    product: f64,
    product_unit: Extended,
    ring: Vec<f64>,
    cursor: usize,
    /// The unit of what now leaves the ring; zero if a zero emission lies in its window.
    ring_unit: Extended,
    /// The units to come, each with the position at which it takes over.
    changes: VecDeque<(usize, Extended)>,
}

impl Delay {
    /// Notes the unit of what enters the ring from just before `position` on.
    fn announce_unit(&mut self, position: usize) {
        if let Some(due) = position.checked_sub(self.ring.len()) {
            self.changes.push_back((due, self.beta_unit * self.product_unit.recip()));
        }
    }

    fn is_due(&self, position: usize) -> bool {
        self.changes.front().is_some_and(|&(due, _)| due == position)
    }

    fn visit_unit(&self) -> Extended {
        self.ring_unit * self.product_unit
    }
}

/// A sweep from the end of a sequence. A copy of it is a checkpoint.
#[derive(Clone)]
pub(super) struct Sweep<'a> {
    trellis: &'a Trellis<'a>,
    sequence: usize,
    /// This position and all later ones are done.
    pub position: usize,
    delays: Vec<Delay>,
    /// Each state's visit at `position`, then each state's stay.
    ahead: Vec<f64>,
    scaled: Vec<f64>,
}

impl<'a> Sweep<'a> {
    pub fn new(trellis: &'a Trellis<'a>, sequence: usize) -> Self {
        let (graph, position) = (trellis.graph, trellis.data.length(sequence));
        let delay = |(duration, &end): (usize, &Extended)| Delay {
            beta: if end.is_zero() { 0.0 } else { 1.0 },
            beta_unit: if end.is_zero() { Extended::ONE } else { end },
            product: 1.0,
            product_unit: Extended::ONE,
            // What the ring starts with stands for the visits that the end cuts short.
            ring: vec![1.0; duration],
            cursor: 0,
            ring_unit: if graph.may_cut_short { Extended::ONE } else { Extended::ZERO },
            changes: VecDeque::new(),
        };
        let delays = trellis.durations(sequence).zip(&graph.end).map(delay).collect();
        let (ahead, scaled) = (vec![0.0; 2 * graph.states()], vec![0.0; graph.edges.len()]);
        let mut sweep = Self { trellis, sequence, position, delays, ahead, scaled };
        for state in 0..graph.states() {
            sweep.delays[state].announce_unit(position);
            sweep.scale_leaving(state);
        }
        sweep
    }

    /// Goes back to position `first`. Unless `records` is empty, it gets those of each position
    /// from `first` on, for the step into that position.
    pub fn run<S: Semiring>(&mut self, first: usize, records: &mut [S::Record]) {
        let (Trellis { graph, data, .. }, mut weights) = (self.trellis, Weights::default());
        let width = S::width(graph);
        while self.position > first {
            mendov_runtime::check_interrupt();
            let positions = self.position.saturating_sub(Weights::CHUNK).max(first)..self.position;
            for emissions in weights.read(*data, self.sequence, positions).rev() {
                self.position -= 1;
                self.emit(emissions);
                if records.is_empty() {
                    self.step::<S>(None);
                } else {
                    self.step::<S>(Some(&mut records[(self.position - first) * width..][..width]));
                }
            }
        }
    }

    /// At position 0, the weight of starting in each state.
    pub fn starts(&self) -> impl Iterator<Item = Extended> {
        self.trellis.graph.start.iter().enumerate().map(|(state, &start)| start * self.exact(state))
    }

    /// From β to visits and stays.
    #[inline(always)]
    fn emit(&mut self, emissions: &[f64]) {
        for (state, &(mut emission)) in emissions.iter().enumerate() {
            if self.delays[state].product * emission < RANGE.start {
                self.emit_into_units(state, compact::expand(emission));
                emission = 1.0;
            }
            if self.delays[state].is_due(self.position) {
                self.change_ring_unit(state);
            }
            let delay = &mut self.delays[state];
            delay.ring[delay.cursor] = delay.beta / delay.product;
            delay.cursor = if delay.cursor + 1 == delay.ring.len() { 0 } else { delay.cursor + 1 };
            delay.product *= emission;
            self.ahead[state] = delay.ring[delay.cursor] * delay.product;
            self.ahead[emissions.len() + state] = delay.beta * emission;
        }
    }

    /// From visits and stays to the β before them.
    #[inline(always)]
    fn step<S: Semiring>(&mut self, mut records: Option<&mut [S::Record]>) {
        let Trellis { graph, slots, .. } = self.trellis;
        for state in 0..self.delays.len() {
            let edges = graph.leaving(state);
            let terms = self.scaled[edges.clone()].iter().zip(&slots[edges.clone()]);
            let terms = terms.map(|(scaled, &slot)| scaled * self.ahead[slot]);
            let beta = terms.clone().fold(0.0, S::join);
            if RANGE.contains(&beta) {
                records
                    .iter_mut()
                    .for_each(|records| S::record(records, state, edges.clone(), terms.clone(), beta));
                self.delays[state].beta = beta;
            } else {
                self.step_exactly::<S>(state, records.as_deref_mut());
            }
        }
    }

    /// The step of one state in unbounded range, which gives its β a new unit.
    #[cold]
    fn step_exactly<S: Semiring>(&mut self, state: usize, records: Option<&mut [S::Record]>) {
        let Trellis { graph, slots, .. } = self.trellis;
        let terms = graph.leaving(state).map(|edge| graph.edges[edge].weight * self.exact(slots[edge]));
        let beta = terms.clone().fold(Extended::ZERO, S::join);
        if let Some(records) = records {
            let scale = beta.recip();
            let total = if beta.is_zero() { 1.0 } else { (beta * scale).to_f64() };
            S::record(records, state, graph.leaving(state), terms.map(|term| (term * scale).to_f64()), total);
        }
        let delay = &mut self.delays[state];
        if beta.is_zero() {
            delay.beta = 0.0;
        } else {
            (delay.beta, delay.beta_unit) = (FRESH, beta * Extended::new(FRESH.recip()));
            delay.announce_unit(self.position);
            self.scale_leaving(state);
        }
    }

    /// Applies an emission that would take the running product out of range.
    #[cold]
    fn emit_into_units(&mut self, state: usize, emission: Extended) {
        let delay = &mut self.delays[state];
        if emission.is_zero() {
            // Nothing that is in the ring, or enters it now, survives.
            delay.beta = 0.0;
            delay.changes.clear();
            if !delay.ring_unit.is_zero() {
                delay.changes.push_back((self.position, Extended::ZERO));
            }
            return delay.announce_unit(self.position);
        }
        let factor = emission * Extended::new(FRESH.recip());
        delay.product_unit = delay.product_unit * Extended::new(delay.product) * factor;
        delay.product = FRESH;
        if delay.beta > 0.0 {
            (delay.beta, delay.beta_unit) = (FRESH, delay.beta_unit * Extended::new(delay.beta) * factor);
        }
        delay.announce_unit(self.position + 1);
        self.scale_leaving(state);
        self.scale_entering(state);
    }

    #[cold]
    fn change_ring_unit(&mut self, state: usize) {
        let delay = &mut self.delays[state];
        while delay.is_due(self.position) {
            delay.ring_unit = delay.changes.pop_front().expect("a change is due").1;
        }
        self.scale_entering(state);
    }

    fn scale_leaving(&mut self, state: usize) {
        let Trellis { graph, slots, .. } = self.trellis;
        let per_unit = self.delays[state].beta_unit.recip();
        for edge in graph.leaving(state) {
            self.scaled[edge] = bounded(graph.edges[edge].weight * self.unit(slots[edge]) * per_unit);
        }
    }

    fn scale_entering(&mut self, state: usize) {
        let unit = self.delays[state].visit_unit();
        for &index in &self.trellis.entering[state] {
            let edge = self.trellis.graph.edges[index];
            self.scaled[index] = bounded(edge.weight * unit * self.delays[edge.from].beta_unit.recip());
        }
    }

    fn unit(&self, slot: usize) -> Extended {
        match slot.checked_sub(self.delays.len()) {
            None => self.delays[slot].visit_unit(),
            Some(state) => self.delays[state].beta_unit,
        }
    }

    fn exact(&self, slot: usize) -> Extended {
        Extended::new(self.ahead[slot]) * self.unit(slot)
    }
}

fn bounded(scaled: Extended) -> f64 {
    let scaled = scaled.to_f64();
    if scaled < SCALED.start { 0.0 } else { scaled.min(SCALED.end) }
}
