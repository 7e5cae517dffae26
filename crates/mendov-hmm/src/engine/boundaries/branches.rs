//! Mixtures and periodic models, whose paths fall into branches that never meet.
//!
//! A branch is one component of a mixture, in one phase. How the weight is split between branches
//! depends on all that came before, but each forgets its start. So each is swept on its own, and
//! the results are added.

use petgraph::graph::DiGraph;

use super::stretches::tiles_in_stretch;
use super::{Boundaries, Scope, Sweep};
use crate::engine::{Engine, Group};
use crate::graph::Edge;
use crate::{Emissions, Graph};

/// Each branch costs a sweep.
const MOST_BRANCHES: usize = 16;

/// What a model remembers of its start.
pub(super) enum Memory {
    /// Nothing, in the end; or no sequence is long enough for it to matter.
    Fading,
    /// Only the branch.
    Branches(Vec<Branch>),
    /// More than that.
    Lasting,
}

/// For each position, taken in a cycle, the states that a path may be in.
pub(super) struct Branch(Vec<Vec<bool>>);

impl Branch {
    pub fn at(&self, position: usize) -> &[bool] {
        &self.0[position % self.0.len()]
    }
}

impl Memory {
    pub fn of(engine: &Engine<'_>) -> Self {
        let (tiling, size) = (&engine.tiling, tiles_in_stretch(&engine.tiling));
        let is_long = (0..tiling.sequences()).any(|sequence| tiling.of_sequence(sequence).len() > size);
        match if is_long { Self::of_graph(engine.graph) } else { Self::Fading } {
            // A branch's phase follows from the number of steps, which a spacing makes uneven.
            Self::Branches(_) if engine.powers.is_some() => Self::Lasting,
            memory => memory,
        }
    }

    fn of_graph(graph: &Graph) -> Self {
        if graph.is_complete() {
            return Self::Fading;
        }
        let (classes, loops) = classes(graph);
        let Components { of_state, levels, periods } = Components::find(graph, |_| true);
        // States that lead into a cycle may enter it in any phase, which joins its branches.
        let cycles = Components::find(graph, |edge| classes[edge.from] == classes[edge.to]);
        let joins_phases =
            loops.iter().any(|&state| cycles.periods[cycles.of_state[state]] != periods[of_state[state]]);
        let mut looping: Vec<usize> = loops.iter().map(|&state| of_state[state]).collect();
        looping.sort_unstable();
        let phase = |state: usize| (of_state[state], levels[state].rem_euclid(periods[of_state[state]]));
        let mut starts: Vec<_> =
            (0..graph.states()).filter(|&state| !graph.start[state].is_zero()).map(phase).collect();
        starts.sort_unstable();
        starts.dedup();
        if joins_phases || looping.windows(2).any(|pair| pair[0] == pair[1]) || starts.len() > MOST_BRANCHES {
            return Self::Lasting;
        }
        // Long periods are mostly chains without a loop, which no long sequence can follow.
        if periods == [1] || starts.is_empty() || periods.iter().any(|&period| period > 256) {
            return Self::Fading;
        }
        let branch = |(component, first): (usize, isize)| {
            let period = periods[component];
            let at = |step| {
                (0..graph.states())
                    .map(|state| phase(state) == (component, (first + step) % period))
                    .collect()
            };
            Branch((0..period).map(at).collect())
        };
        Self::Branches(starts.into_iter().map(branch).collect())
    }
}

/// Where states do not all lead to each other, one can fall behind another without bound. These are
/// the steps in which that should not exceed the range of the lanes.
pub(crate) fn steps_in_range(graph: &Graph, data: &dyn Emissions) -> usize {
    /// Of the 250 that the guard allows.
    const BITS: f64 = 200.0;
    let (table, states) = (data.table(), graph.states());
    if states > 64 || table.common_rows > 4096 || matches!(Memory::of_graph(graph), Memory::Fading) {
        return usize::MAX;
    } else if data.densities().is_some() {
        return 64;
    }
    // What state `j` loses at each step, on average, on letters that state `i` emits.
    let divergence = |(i, j): (usize, usize)| {
        let pairs = (0..table.common_rows).map(|row| (table.row(row)[i], table.row(row)[j]));
        let shared = pairs.filter(|&(own, other)| own > 0.0 && other > 0.0);
        let total: f64 = shared.clone().map(|(own, _)| own).sum();
        shared.map(|(own, other)| own / total * (own / other).log2()).sum::<f64>()
    };
    let pairs = (0..states).flat_map(|i| (0..states).map(move |j| (i, j)));
    ((BITS / pairs.map(divergence).fold(0.01, f64::max)) as usize / 64 * 64).max(64)
}

/// Numbers the sets of states that lead to each other. Returns each state's number, and a state
/// from each set that has a loop.
fn classes(graph: &Graph) -> (Vec<usize>, Vec<usize>) {
    let edges = graph.edges.iter().map(|edge| (edge.from as u32, edge.to as u32));
    let (mut numbers, mut loops) = (vec![usize::MAX; graph.states()], Vec::new());
    for (number, class) in
        petgraph::algo::kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)).iter().enumerate()
    {
        class.iter().for_each(|state| numbers[state.index()] = number);
        let first = class[0].index();
        loops.extend((class.len() > 1 || graph.edge(first, first).is_some()).then_some(first));
    }
    (numbers, loops)
}

/// The parts of a graph that no edge joins. Within one, each edge goes up a level, modulo its period.
struct Components {
    of_state: Vec<usize>,
    levels: Vec<isize>,
    periods: Vec<isize>,
}

impl Components {
    fn find(graph: &Graph, counts: impl Fn(&&Edge) -> bool) -> Self {
        let states = graph.states();
        let mut neighbours = vec![Vec::new(); states];
        for edge in graph.edges.iter().filter(counts) {
            neighbours[edge.from].push((edge.to, 1));
            neighbours[edge.to].push((edge.from, -1));
        }
        let (mut of_state, mut levels, mut periods) =
            (vec![usize::MAX; states], vec![0_isize; states], Vec::new());
        for root in 0..states {
            if of_state[root] != usize::MAX {
                continue;
            }
            of_state[root] = periods.len();
            let (mut pending, mut period) = (vec![root], 0);
            while let Some(state) = pending.pop() {
                for &(next, rise) in &neighbours[state] {
                    if of_state[next] == usize::MAX {
                        (of_state[next], levels[next]) = (periods.len(), levels[state] + rise);
                        pending.push(next);
                    }
                    period = greatest_common_divisor(period, (levels[state] + rise - levels[next]).abs());
                }
            }
            periods.push(period.max(1));
        }
        Self { of_state, levels, periods }
    }
}

fn greatest_common_divisor(a: isize, b: isize) -> isize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// A sweep that keeps to one branch.
struct Within<'a, S> {
    sweep: &'a S,
    branch: &'a Branch,
    data: &'a dyn Emissions,
}

impl<S: Sweep> Within<'_, S> {
    fn mask(&self, position: usize, vector: &mut [f64]) {
        let allowed = self.branch.at(position);
        vector
            .iter_mut()
            .zip(allowed)
            .filter(|(_, allowed)| !**allowed)
            .for_each(|(entry, _)| *entry = S::ZERO);
    }
}

impl<S: Sweep> Sweep for Within<'_, S> {
    const BACKWARD: bool = S::BACKWARD;
    const HAS_ORIGINS: bool = S::HAS_ORIGINS;
    const ZERO: f64 = S::ZERO;
    const ONE: f64 = S::ONE;
    type Workers = S::Workers;

    fn workers(&self) -> S::Workers {
        self.sweep.workers()
    }

    fn cross(&self, workers: &mut S::Workers, group: &mut Group, unbounded: bool) {
        self.sweep.cross(workers, group, unbounded);
    }

    fn first(&self, sequence: usize, vector: &mut [f64]) -> f64 {
        let mut all = vector.to_vec();
        let log_scale = self.sweep.first(sequence, &mut all);
        self.mask(if S::BACKWARD { self.data.length(sequence) - 1 } else { 0 }, &mut all);
        S::combine(&[(log_scale, &all)], vector, &mut vec![0; all.len()])
    }

    fn guess(&self, position: usize, vector: &mut [f64]) {
        vector.fill(S::ONE);
        self.mask(position, vector);
    }

    fn agree(a: &[f64], b: &[f64]) -> bool {
        S::agree(a, b)
    }

    fn ln(entry: f64) -> f64 {
        S::ln(entry)
    }

    fn combine(parts: &[(f64, &[f64])], vector: &mut [f64], sources: &mut [u16]) -> f64 {
        S::combine(parts, vector, sources)
    }
}

impl Boundaries {
    pub(super) fn by_branches<S: Sweep>(
        engine: &Engine<'_>,
        sweep: &S,
        scope: Scope,
        branches: &[Branch],
    ) -> Self {
        let within =
            |branch| Self::by_stretches(engine, &Within { sweep, branch, data: engine.data }, scope, true);
        let mut all = within(&branches[0]);
        for other in branches[1..].iter().map(within) {
            (0..engine.tiling.sequences()).for_each(|sequence| all.add::<S>(engine, &other, sequence, scope));
        }
        all
    }

    /// Adds the paths of another branch through one sequence.
    fn add<S: Sweep>(&mut self, engine: &Engine<'_>, other: &Self, sequence: usize, scope: Scope) {
        let (states, tiles) = (self.states, engine.tiling.of_sequence(sequence));
        let Some(first) = tiles.clone().map(|tile| self.index(tile)).min() else { return };
        let (mut own, mut sources) = (vec![0.0; states], vec![0; states]);
        // The logarithms of the two shares, which `join` leaves relative to their sum.
        let mut logs = [self.first_log_scales[sequence], other.first_log_scales[sequence]];
        let mut join = |logs: &mut [f64; 2], vector: &mut [f64], others: &[f64], sources: &mut [u16]| {
            own.copy_from_slice(vector);
            let total = S::combine(&[(logs[0], &own), (logs[1], others)], vector, sources);
            logs.iter_mut().filter(|log| log.is_finite()).for_each(|log| *log -= total);
            total
        };
        let at = |index: usize| index * states..(index + 1) * states;
        self.first_log_scales[sequence] =
            join(&mut logs, &mut self.entries[at(first)], &other.entries[at(first)], &mut sources);
        let crossed = if scope == Scope::All || tiles.len() > 1 { tiles.len() } else { 0 };
        for index in first..first + crossed {
            logs = [logs[0] + self.log_scales[index], logs[1] + other.log_scales[index]];
            self.log_scales[index] = if index + 1 < first + crossed {
                join(&mut logs, &mut self.entries[at(index + 1)], &other.entries[at(index + 1)], &mut sources)
            } else {
                let exit = &mut self.exits[at(self.last_stretches[sequence])];
                join(&mut logs, exit, other.exit(sequence), &mut sources)
            };
            for place in at(index).filter(|place| S::HAS_ORIGINS && sources[place % states] == 1) {
                self.origins[place] = other.origins[place];
            }
        }
    }
}
