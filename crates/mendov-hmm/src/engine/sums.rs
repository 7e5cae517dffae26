//! The sum-product side of the engine: its weights, its workers and its two sweeps.

use std::sync::OnceLock;

use mendov_prob::Extended;
use mendov_runtime::dispatch;

use super::arithmetic::{Guard, Probability, Scaled, Unbounded, Wide};
use super::boundaries::Sweep;
use super::counter::Counter;
use super::group::Group;
use super::lookup::Lookup;
use super::matrix::Layout;
use super::smooth::{Output, Projection, Smoother};
use super::worker::{Forward, Program, Worker};
use super::{Engine, Workers, compact};
use crate::Counts;

/// Longer runs between rescalings save nothing.
const LONGEST_INTERVAL: usize = 64;

/// The sum-product sweeps, with the arithmetic hidden.
pub(crate) trait SumWorker: Forward {
    /// Carries each lane's vector from the end of its tile to the start.
    fn backward(&mut self, group: &mut Group);
    /// After a kept forward sweep, sweeps backward and stores the posterior of each position that
    /// a step leaves.
    fn smooth(&mut self, group: &mut Group, projection: &Projection);
    /// What [`SumWorker::smooth`] stored for a lane, with room for one more position.
    fn smoothed(&mut self, lane: usize) -> &mut [f64];
    /// After a kept forward sweep, sweeps backward and adds up the expected counts of each edge,
    /// and of the table rows at the positions that steps leave.
    fn count(&mut self, group: &mut Group);
    /// Adds what was counted to `into`, and starts again from zero.
    fn drain_counts(&mut self, into: &mut Counts);
}

struct SumProductWorker<'a, A: Probability> {
    worker: Worker<'a, A>,
    smoother: Smoother<A>,
    counter: Counter<A>,
}

impl<'a, A: Probability + 'a> SumProductWorker<'a, A> {
    fn boxed(a: A, engine: &'a Engine<'a>, weights: &'a Weights<A::Weight>) -> Box<dyn SumWorker + 'a> {
        let worker = Worker::new(a, engine, &weights.program, &weights.emissions, false);
        Box::new(Self { worker, smoother: Smoother::new(a), counter: Counter::new(a) })
    }
}

impl<A: Probability> Forward for SumProductWorker<'_, A> {
    fn forward(&mut self, group: &mut Group, keep: bool) {
        self.worker.forward(group, keep);
    }
}

impl<A: Probability> SumWorker for SumProductWorker<'_, A> {
    fn backward(&mut self, group: &mut Group) {
        group.lost = 0;
        self.worker.load(group, false);
        self.worker.backward(group, &mut |_, _| {});
    }

    fn smooth(&mut self, group: &mut Group, projection: &Projection) {
        if projection.output == Output::Backward {
            let engine = self.worker.engine;
            self.smoother.prepare_for_beta(&self.worker.loaded, projection.functions);
            return self
                .worker
                .backward(group, &mut |loaded, steps| self.smoother.add_beta(engine, loaded, steps));
        }
        self.smoother.prepare(&self.worker.loaded, projection);
        self.worker.backward(group, &mut |loaded, steps| self.smoother.add(loaded, steps, projection));
        self.smoother.unfold(&self.worker.loaded, projection);
    }

    fn smoothed(&mut self, lane: usize) -> &mut [f64] {
        self.smoother.lane(lane, self.worker.loaded.lane_steps[lane])
    }

    fn count(&mut self, group: &mut Group) {
        let engine = self.worker.engine;
        self.counter.prepare(engine, &self.worker.loaded);
        self.worker.backward(group, &mut |loaded, steps| self.counter.add(engine, loaded, steps));
    }

    fn drain_counts(&mut self, into: &mut Counts) {
        self.counter.drain(self.worker.engine, into);
    }
}

struct Weights<W> {
    program: Program<W>,
    emissions: Lookup,
}

pub(crate) struct Sums<'a> {
    engine: &'a Engine<'a>,
    guard: Guard,
    scaled: Weights<f64>,
    unbounded: OnceLock<Weights<Wide<f64>>>,
}

impl<'a> Sums<'a> {
    pub fn new(engine: &'a Engine<'a>) -> Self {
        let (graph, table) = (engine.graph, engine.data.table());
        let (guard, interval) = choose_guard(engine);
        // Subnormal numbers are slow, and the guard covers what is dropped here.
        let plain = |weight: Extended| Some(weight.to_f64()).filter(|&weight| weight > 1e-300).unwrap_or(0.0);
        let layout = |transposed| {
            let entries = engine.entries(transposed, |edge| plain(edge.weight));
            Layout::for_lanes(graph.states(), entries, 0.0, engine.isa)
        };
        let matrices =
            engine.own_matrices(|fold| fold.table(graph, table, 0.0, |a, e, _| plain(a * e)), plain);
        let (forward, backward) = (layout(false), Some(layout(true)));
        let program = Program { forward, backward, matrices, tags: Vec::new(), interval };
        let emissions = engine.padded_table(|stored| if stored > 1e-300 { stored } else { 0.0 });
        Self { engine, guard, scaled: Weights { program, emissions }, unbounded: OnceLock::new() }
    }

    pub fn workers(&self) -> Workers<'_, dyn SumWorker + '_> {
        let (engine, guard) = (self.engine, self.guard);
        let in_lanes = dispatch!(engine.isa, simd => SumProductWorker::boxed(Scaled { simd, guard }, engine, &self.scaled));
        Workers::new(in_lanes, move || {
            let weights = self.unbounded.get_or_init(|| unbounded_weights(engine));
            dispatch!(engine.isa, simd => SumProductWorker::boxed(Unbounded(simd), engine, weights))
        })
    }
}

fn unbounded_weights(engine: &Engine<'_>) -> Weights<Wide<f64>> {
    let layout = |transposed| {
        let entries = engine.entries(transposed, |edge| edge.weight.into());
        Layout::for_unbounded(engine.graph.states(), entries, Extended::ZERO.into())
    };
    let (forward, backward) = (layout(false), Some(layout(true)));
    let matrices = engine.own_matrices(|_| Lookup::default(), compact::shrink);
    let program = Program { forward, backward, matrices, tags: Vec::new(), interval: LONGEST_INTERVAL };
    Weights { program, emissions: engine.padded_table(|stored| compact::shrink(compact::expand(stored))) }
}

/// The cheapest guard that is sound for this model, and the steps it allows between rescalings.
fn choose_guard(engine: &Engine<'_>) -> (Guard, usize) {
    let table = engine.data.table();
    let bits = |weight: f64| -weight.max(0.0).log2();
    let steps = |budget: f64, per_step: f64| ((budget / per_step) as usize).clamp(1, LONGEST_INTERVAL);
    let possible = engine.step_weights().filter(|weight| !weight.is_zero());
    let smallest_edge = possible.map(Extended::to_f64).fold(1.0, f64::min);
    if engine.data.densities().is_some() {
        // Each position's largest weight is one, but its state may be reached by the weakest edge alone.
        let guard = if engine.mixes_in_one_step { Guard::Sum } else { Guard::AllEntries };
        return (guard, steps(480.0, bits(smallest_edge).max(1.0)).max(8));
    }
    let smallest_emission = table.weights.iter().copied().filter(|&stored| stored != 0.0).fold(1.0, f64::min);
    let best_of_row = |row| table.row(row).iter().copied().fold(0.0, f64::max);
    let usual_step =
        bits((0..table.rows()).map(best_of_row).filter(|&best| best > 0.0).fold(1.0, f64::min)) + 3.0;
    let smallest_step = smallest_edge * smallest_emission;
    if engine.mixes_in_one_step {
        (Guard::Sum, steps(400.0, usual_step))
    } else if smallest_step >= Guard::SMALLEST_STEP {
        (Guard::NonZeroEntries, steps(bits(Guard::SMALLEST_STEP), bits(smallest_step).max(1.0)))
    } else {
        (Guard::AllEntries, steps(200.0, usual_step))
    }
}

/// The sweep that finds α, or with `BACKWARD` β.
pub(crate) struct SumSweep<'a, const BACKWARD: bool>(pub &'a Sums<'a>);

impl<'a, const BACKWARD: bool> Sweep for SumSweep<'a, BACKWARD> {
    const BACKWARD: bool = BACKWARD;
    const HAS_ORIGINS: bool = false;
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;
    type Workers = Workers<'a, dyn SumWorker + 'a>;

    fn workers(&self) -> Self::Workers {
        self.0.workers()
    }

    fn cross(&self, workers: &mut Self::Workers, group: &mut Group, unbounded: bool) {
        let mut cross = |group: &mut Group, unbounded| {
            if BACKWARD {
                workers.get(unbounded).backward(group)
            } else {
                workers.get(unbounded).forward(group, false)
            }
        };
        let entered = group.clone();
        cross(group, unbounded);
        if group.lost != 0 {
            *group = entered;
            cross(group, true);
        }
    }

    fn first(&self, sequence: usize, vector: &mut [f64]) -> f64 {
        let engine = self.0.engine;
        if BACKWARD {
            compact::normalise(engine.graph.end.iter().copied().enumerate(), vector)
        } else if engine.data.densities().is_some() {
            let (logs, top) = engine.first_logs(sequence);
            let alpha =
                engine.graph.start.iter().zip(&logs).map(|(&start, &log)| start * Extended::from_ln(log));
            top + compact::normalise(alpha.enumerate(), vector)
        } else {
            let (table, row) = (engine.data.table(), engine.row(sequence, 0));
            let alpha = |state| (state, engine.graph.start[state] * table.weight(row, state));
            compact::normalise((0..engine.graph.states()).map(alpha), vector)
        }
    }

    fn agree(a: &[f64], b: &[f64]) -> bool {
        compact::agree(a, b)
    }

    fn ln(entry: f64) -> f64 {
        compact::ln(entry)
    }

    fn combine(parts: &[(f64, &[f64])], vector: &mut [f64], _: &mut [u16]) -> f64 {
        let mut sums = vec![Extended::ZERO; vector.len()];
        for &(log, part) in parts {
            let factor = Extended::from_ln(log);
            for (sum, &entry) in sums.iter_mut().zip(part).filter(|(_, entry)| **entry != 0.0) {
                *sum = *sum + factor * compact::expand(entry);
            }
        }
        compact::normalise(sums.into_iter().enumerate(), vector)
    }
}
