//! The max-plus side of the engine: its weights, its workers and its sweep.

use std::sync::OnceLock;

use mendov_prob::Extended;
use mendov_runtime::dispatch;

use super::arithmetic::{Arithmetic, Grid, LANES, MOST_LANES, Paired, Pointer, Tagged, below_best};
use super::boundaries::Sweep;
use super::fold::Fold;
use super::group::Group;
use super::lookup::Lookup;
use super::matrix::{Entry, Layout};
use super::recurrence::padded;
use super::worker::{Forward, Program, Worker, run_sized};
use super::{Engine, Workers, argmax, compact};

/// Any interval is sound; this one seldom lets a usual model's scores leave their range.
const INTERVAL: usize = 64;

/// The max-plus sweeps, with the arithmetic hidden.
pub(crate) trait MaxWorker: Forward {
    /// After a kept forward sweep, follows the pointers back from each lane's last state.
    fn trace(&mut self, last_states: &[usize]);
    /// The states that [`MaxWorker::trace`] found for a lane, and their positions' table rows.
    fn path(&self, lane: usize) -> (&[u16], &[u32]);
}

struct MaxPlusWorker<'a, A: Arithmetic> {
    worker: Worker<'a, A>,
    paths: Vec<u16>,
}

impl<A: Arithmetic> Forward for MaxPlusWorker<'_, A> {
    fn forward(&mut self, group: &mut Group, keep: bool) {
        self.worker.forward(group, keep);
    }
}

impl<A: Arithmetic> MaxPlusWorker<'_, A> {
    fn stride(&self) -> usize {
        (self.worker.loaded.steps + 1).next_multiple_of(64) + 32
    }
}

impl<A: Arithmetic> MaxWorker for MaxPlusWorker<'_, A> {
    fn trace(&mut self, last_states: &[usize]) {
        let stride = self.stride();
        let Worker { a, loaded, alpha, .. } = &self.worker;
        self.paths.resize(self.paths.len().max(loaded.banks * A::LANES * stride), 0);
        // Each lane's state, and its next four, which are stored together.
        let (mut slots, mut fours) = ([0; MOST_LANES], [0_u64; MOST_LANES]);
        let mut ends: Vec<usize> = loaded.lane_steps.iter().map(|steps| steps + 1).chain([0]).collect();
        ends.sort_unstable();
        // Lanes go side by side so that their loads overlap. Past its end a lane follows noise.
        for (&start, &end) in ends.iter().zip(&ends[1..]).rev().filter(|(start, end)| start < end) {
            for lane in loaded.ending_at(end - 1) {
                let (row, state) = (loaded.rows(lane)[end - 1], last_states[lane]);
                slots[lane] = loaded.fold.map_or(state, |fold| fold.slot(row, state).unwrap_or(0)) as u64;
            }
            let banks = slots.as_chunks_mut::<LANES>().0.iter_mut().zip(fours.as_chunks_mut::<LANES>().0);
            for (bank, (slots, fours)) in banks.take(loaded.banks).enumerate() {
                let paths = self.paths[bank * LANES * stride..].as_chunks_mut::<4>().0;
                run_sized::<A, 4>(
                    *a,
                    loaded.size,
                    #[inline(always)]
                    |size| {
                        let (mut current, mut recent) = (*slots, *fours);
                        for position in (start..end).rev() {
                            for lane in 0..A::LANES {
                                recent[lane] = recent[lane] << 16 | current[lane];
                            }
                            for lane in (0..A::LANES).take_while(|_| position % 4 == 0) {
                                paths[(lane * stride + position) / 4] =
                                    [0, 16, 32, 48].map(|bit| (recent[lane] >> bit) as u16);
                            }
                            a.follow(&alpha[(position * loaded.banks + bank) * size..][..size], &mut current);
                        }
                        (*slots, *fours) = (current, recent);
                    },
                );
            }
        }
        if let Some(fold) = loaded.fold {
            for (lane, &steps) in loaded.lane_steps.iter().enumerate() {
                fold.slots_to_states(loaded.rows(lane), &mut self.paths[lane * stride..][..=steps]);
            }
        }
    }

    fn path(&self, lane: usize) -> (&[u16], &[u32]) {
        let steps = self.worker.loaded.lane_steps[lane];
        (&self.paths[lane * self.stride()..][..=steps], &self.worker.loaded.rows(lane)[..=steps])
    }
}

pub(crate) struct Maxima<'a> {
    engine: &'a Engine<'a>,
    pub grid: Grid,
    table: Lookup,
    /// Each has one for origins and one for tracing.
    in_lanes: [OnceLock<Program<f64>>; 2],
    unbounded: [OnceLock<Program<Pointer>>; 2],
    start_scores: Vec<f64>,
    edge_scores: Vec<f64>,
}

impl<'a> Maxima<'a> {
    pub fn new(engine: &'a Engine<'a>) -> Self {
        let grid = Grid::new(engine.graph.states());
        let table = engine.padded_table(|stored| grid.round(compact::ln(stored)));
        let edge_scores = engine.graph.edges.iter().map(|edge| grid.round(edge.weight.ln())).collect();
        let start_scores = engine.graph.start.iter().map(|start| grid.round(start.ln())).collect();
        Self {
            engine,
            grid,
            table,
            start_scores,
            in_lanes: Default::default(),
            unbounded: Default::default(),
            edge_scores,
        }
    }

    /// The rounded score of the steps through `rows` on the path that starts in `state` and stays
    /// there, or if folded stays in its slot. Writes that path, and fails unless it ends in `last`.
    pub fn stay(&self, rows: &[u32], [state, last]: [u16; 2], path: &mut Vec<u16>) -> Option<f64> {
        let (graph, steps) = (self.engine.graph, rows.len() - 1);
        path.clear();
        let Some(fold) = &self.engine.fold else {
            let edge = graph.edge(state.into(), state.into()).filter(|_| state == last)?;
            let (column, width) = (&self.table.rows()[state.into()..], padded(graph.states()));
            path.resize(rows.len(), state);
            return Some(steps as f64 * self.edge_scores[edge] + sum(rows, |_, row| column[row * width]));
        };
        let foldable = rows.iter().fold(true, |all, &row| all & (row < fold.rows as u32));
        if !foldable {
            return None;
        }
        let slot = fold.slot(rows[0], state.into())?;
        if fold.state(rows[steps] as usize, slot) != Some(last.into()) {
            return None;
        }
        let diagonal = &self.in_lanes[0].get()?.matrices.rows()[slot * fold.slots + slot..];
        let width = padded(fold.slots * fold.slots);
        fold.path_in_slot(slot, rows, path);
        let (scores, count): (Vec<f64>, _) = (diagonal.iter().step_by(width).copied().collect(), fold.rows);
        Some(sum(rows, |before, row| scores[before * count + row]))
    }

    /// Workers whose tags say where a path entered its tile, or if `tracing`, its last step.
    pub fn workers(&self, tracing: bool) -> Workers<'_, dyn MaxWorker + '_> {
        let program = self.in_lanes[usize::from(tracing)].get_or_init(|| self.lane_program(tracing));
        let in_lanes = dispatch!(self.engine.isa, simd => self.boxed(Tagged::new(simd, self.grid, tracing), program, tracing));
        Workers::new(in_lanes, move || {
            let program =
                self.unbounded[usize::from(tracing)].get_or_init(|| self.unbounded_program(tracing));
            self.boxed(Paired { grid: self.grid, tracing }, program, tracing)
        })
    }

    /// The matrix of `weight(score, source)`.
    fn entries<W>(&self, weight: impl Fn(f64, usize) -> W) -> Vec<Entry<W>> {
        let edges = self.engine.graph.edges.iter().zip(&self.edge_scores);
        edges.map(|(edge, &score)| (edge.from, edge.to, weight(score, edge.from))).collect()
    }

    fn lane_program(&self, tracing: bool) -> Program<f64> {
        let (&Engine { graph, data, isa, .. }, grid) = (self.engine, self.grid);
        let tag = |from| if tracing { grid.tag(from) } else { 0.0 };
        let weight = |a: Extended, e: Extended, slot| grid.round(a.ln()) + grid.round(e.ln()) + tag(slot);
        let matrices = self.own_matrices(|fold| fold.table(graph, data.table(), f64::NEG_INFINITY, weight));
        let tags = (0..graph.states()).filter(|_| tracing).map(tag).collect();
        let entries = self.entries(|score, from| score + tag(from));
        let forward = Layout::for_lanes(graph.states(), entries, f64::NEG_INFINITY, isa);
        Program { forward, backward: None, matrices, tags, interval: INTERVAL }
    }

    fn unbounded_program(&self, tracing: bool) -> Program<Pointer> {
        let pointer = |score, from| Pointer { score, from: if tracing { from } else { 0 } };
        let zero = pointer(f64::NEG_INFINITY, 0);
        let forward = Layout::for_unbounded(self.engine.graph.states(), self.entries(pointer), zero);
        let tags = (0..self.engine.graph.states()).map(|from| pointer(0.0, from)).collect();
        let matrices = self.own_matrices(|_| Lookup::default());
        Program { forward, backward: None, matrices, tags, interval: INTERVAL }
    }

    fn own_matrices(&self, folded: impl FnOnce(&Fold) -> Lookup) -> Lookup {
        self.engine.own_matrices(folded, |weight| self.grid.round(weight.ln()))
    }

    fn boxed<'b, A: Arithmetic + 'b>(
        &'b self,
        a: A,
        program: &'b Program<A::Weight>,
        tracing: bool,
    ) -> Box<dyn MaxWorker + 'b> {
        let worker = Worker::new(a, self.engine, program, &self.table, !tracing);
        Box::new(MaxPlusWorker { worker, paths: Vec::new() })
    }
}

/// Adds a score for each pair of neighbours. On the grid, the order makes no difference.
#[inline(always)]
fn sum(rows: &[u32], score: impl Fn(usize, usize) -> f64) -> f64 {
    let ((before, odd_before), (after, odd_after)) =
        (rows[..rows.len() - 1].as_chunks::<4>(), rows[1..].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (before, after) in before.iter().zip(after) {
        for i in 0..4 {
            sums[i] += score(before[i] as usize, after[i] as usize);
        }
    }
    let rest =
        odd_before.iter().zip(odd_after).map(|(&before, &after)| score(before as usize, after as usize));
    sums.into_iter().chain(rest).sum()
}

impl<'a> Sweep for &'a Maxima<'a> {
    const BACKWARD: bool = false;
    const HAS_ORIGINS: bool = true;
    const ZERO: f64 = f64::NEG_INFINITY;
    const ONE: f64 = 0.0;
    type Workers = Workers<'a, dyn MaxWorker + 'a>;

    fn workers(&self) -> Self::Workers {
        Maxima::workers(self, false)
    }

    fn cross(&self, workers: &mut Self::Workers, group: &mut Group, unbounded: bool) {
        workers.get(unbounded).forward(group, false);
    }

    fn first(&self, sequence: usize, vector: &mut [f64]) -> f64 {
        if self.engine.data.densities().is_some() {
            let (logs, top) = self.engine.first_logs(sequence);
            let scores =
                self.start_scores.iter().zip(&logs).map(|(start, &log)| start + self.grid.round(log));
            return top + below_best(scores.enumerate(), vector);
        }
        let emissions = &self.table.rows()[self.engine.row(sequence, 0) * padded(vector.len())..];
        below_best(
            self.start_scores.iter().zip(emissions).map(|(start, emission)| start + emission).enumerate(),
            vector,
        )
    }

    fn agree(a: &[f64], b: &[f64]) -> bool {
        a == b
    }

    fn ln(entry: f64) -> f64 {
        entry
    }

    fn combine(parts: &[(f64, &[f64])], vector: &mut [f64], sources: &mut [u16]) -> f64 {
        for (state, (entry, source)) in vector.iter_mut().zip(sources).enumerate() {
            let score = |&(log, part): &(f64, &[f64])| log + part[state];
            let best = argmax(parts.iter().map(score));
            (*entry, *source) =
                best.map_or((f64::NEG_INFINITY, 0), |best| (score(&parts[best]), best as u16));
        }
        let best = vector.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        vector.iter_mut().filter(|entry| entry.is_finite()).for_each(|entry| *entry -= best);
        best
    }
}
