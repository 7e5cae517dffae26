//! From the states as written to the emitting states that the engine runs, and back for counts.

use std::collections::{HashMap, HashSet};
use std::ops::{Add, Range};

use mendov_prob::Extended;

use super::check::Fault;
use super::{Model, State};
use crate::graph::Edge;
use crate::{Counts, Graph};

#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    pub graph: Graph,
    pub best_routes: Option<Graph>,
    pub owners: Vec<usize>,
    pub labels: Vec<String>,
    pub state_labels: Vec<usize>,
    /// Each state's emitting states: none if it is silent, several if its duration is written out.
    pub copies: Vec<Range<usize>>,
    /// The silent states, each before those it leads to.
    silent: Vec<usize>,
}

/// The weight of reaching each state, or the end, from one place without emitting.
struct Reach {
    weights: Vec<Extended>,
    touched: Vec<usize>,
    end: Extended,
}

impl Reach {
    fn new(states: usize) -> Self {
        Self { weights: vec![Extended::ZERO; states], touched: Vec::new(), end: Extended::ZERO }
    }

    /// From a state, or with None from before the sequence. `join` combines two routes.
    fn find(
        &mut self,
        states: &[State],
        silent: &[usize],
        source: Option<usize>,
        join: fn(Extended, Extended) -> Extended,
    ) {
        self.touched.drain(..).for_each(|state| self.weights[state] = Extended::ZERO);
        self.end = Extended::ZERO;
        for from in [source].into_iter().chain(silent.iter().copied().map(Some)) {
            let weight = if from == source { Extended::ONE } else { self.weights[from.unwrap_or_default()] };
            for (_, target, p) in exits(states, from).filter(|&(_, _, p)| p > 0.0 && !weight.is_zero()) {
                let place = match target {
                    Some(target) => {
                        self.touched.extend(self.weights[target].is_zero().then_some(target));
                        &mut self.weights[target]
                    }
                    None => &mut self.end,
                };
                *place = join(*place, weight * Extended::new(p));
            }
        }
    }
}

/// `(index in its row, target or None for the end, probability)` for each way out of a state, or
/// with None for each start.
fn exits(states: &[State], from: Option<usize>) -> impl Iterator<Item = (usize, Option<usize>, f64)> {
    let starts = states.iter().enumerate().take(if from.is_none() { usize::MAX } else { 0 });
    let moves = from.into_iter().flat_map(|from| {
        states[from].next.iter().map(|&(target, p)| (Some(target), p)).chain([(None, states[from].end)])
    });
    starts
        .map(|(index, state)| (Some(index), state.start))
        .chain(moves)
        .enumerate()
        .map(|(index, (target, p))| (index, target, p))
}

impl Compiled {
    /// With `expand`, a minimum duration becomes that many states, and otherwise a delay.
    pub(super) fn new(states: &[State], expand: bool) -> Result<Self, Fault> {
        let (mut owners, mut copies, mut labels, mut state_labels) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut label_numbers = HashMap::new();
        for (index, state) in states.iter().enumerate() {
            let first = owners.len();
            if !state.is_silent() {
                let label = *label_numbers.entry(&state.label).or_insert_with(|| {
                    labels.push(state.label.clone());
                    labels.len() - 1
                });
                owners.resize(first + if expand { state.min_duration } else { 1 }, index);
                state_labels.resize(owners.len(), label);
            }
            copies.push(first..owners.len());
        }
        let silent = silent_order(states)?;
        let graph = graph(states, &silent, &copies, Add::add)?;
        let best_routes =
            (!silent.is_empty()).then(|| self::graph(states, &silent, &copies, larger)).transpose()?;
        Ok(Self { graph, best_routes, owners, labels, state_labels, copies, silent })
    }
}

/// The emitting states if each minimum duration is written out.
pub(super) fn copies(states: &[State]) -> usize {
    states.iter().filter(|state| !state.is_silent()).map(|state| state.min_duration).sum()
}

/// Whether copies in the engine's lanes are quicker than delays. The numbers come from timing both.
pub(super) fn has_short_durations(states: &[State]) -> bool {
    let emitting = states.iter().filter(|state| !state.is_silent());
    // A delay takes a slow step wherever its state cannot emit the letter.
    let has_zeros = emitting.clone().any(|state| state.emit.contains(&0.0));
    copies(states) <= (32 + 12 * emitting.count()) * if has_zeros { 4 } else { 1 }
}

fn larger(a: Extended, b: Extended) -> Extended {
    if a < b { b } else { a }
}

fn silent_order(states: &[State]) -> Result<Vec<usize>, Fault> {
    let silent = || (0..states.len()).filter(|&state| states[state].is_silent());
    let onward = |state: usize| {
        states[state]
            .next
            .iter()
            .filter(|&&(target, p)| p > 0.0 && states[target].is_silent())
            .map(|next| next.0)
    };
    let mut waiting = vec![0; states.len()];
    silent().flat_map(onward).for_each(|target| waiting[target] += 1);
    let mut order: Vec<usize> = silent().filter(|&state| waiting[state] == 0).collect();
    let mut done = 0;
    while let Some(&state) = order.get(done) {
        for target in onward(state) {
            waiting[target] -= 1;
            order.extend((waiting[target] == 0).then_some(target));
        }
        done += 1;
    }
    match silent().find(|&state| waiting[state] > 0) {
        Some(state) => {
            let message = format!(
                "'{}' has no emit, so it is silent, and silent states loop up to it; add emit, or break the loop",
                states[state].name
            );
            Err(Fault::new(Some(state), "next", message))
        }
        None => Ok(order),
    }
}

fn graph(
    states: &[State],
    silent: &[usize],
    copies: &[Range<usize>],
    join: fn(Extended, Extended) -> Extended,
) -> Result<Graph, Fault> {
    let count = copies.last().map_or(0, |last| last.end);
    let has_end = states.iter().any(|state| state.end > 0.0);
    let mut reach = Reach::new(states.len());
    let mut end = vec![if has_end { Extended::ZERO } else { Extended::ONE }; count];
    let (mut edges, mut durations) = (Vec::new(), vec![1; count]);
    for (state, own) in copies.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        let last = own.end - 1;
        durations[last] += states[state].min_duration - own.len();
        edges.extend((own.start..last).map(|from| Edge { from, to: from + 1, weight: Extended::ONE }));
        reach.find(states, silent, Some(state), join);
        for &target in reach.touched.iter().filter(|&&target| !states[target].is_silent()) {
            // Staying on does not serve the minimum again.
            let to = if target == state { last } else { copies[target].start };
            edges.push(Edge { from: last, to, weight: reach.weights[target] });
        }
        if has_end {
            end[last] = reach.end;
        }
        if edges.len() > Model::MOST_TRANSITIONS {
            let message = format!(
                "the model has more than {} transitions once its silent states are removed",
                Model::MOST_TRANSITIONS
            );
            return Err(Fault::new(Some(state), "next", message));
        }
    }
    reach.find(states, silent, None, join);
    let mut start = vec![Extended::ZERO; count];
    for (own, &weight) in copies.iter().zip(&reach.weights).filter(|(own, _)| !own.is_empty()) {
        start[own.start] = weight;
    }
    let empty = if has_end { reach.end } else { Extended::ONE };
    Ok(Graph::new(start, end, empty, edges).with_durations(durations, !has_end))
}

impl Model {
    /// Adds the counts of the compiled starts, edges and ends to the parameters they were made of.
    /// A count is shared among its silent routes in proportion to their weights,
    /// or with `best_routes` goes to the best alone.
    pub(crate) fn add_transition_counts(&self, counts: &Counts, best_routes: bool, totals: &mut [f64]) {
        let Compiled { graph, copies, silent, .. } = &self.compiled;
        let (states, layout) = (&self.states[..], self.layout());
        let mut reach = Reach::new(states.len());
        // The count for each unit of weight that arrives at a silent state.
        let mut rates = vec![Extended::ZERO; states.len()];
        let emitting = (0..states.len()).filter(|&state| !states[state].is_silent());
        for source in [None].into_iter().chain(emitting.map(Some)) {
            reach.find(states, silent, source, if best_routes { larger } else { Add::add });
            let mut routed = HashSet::new();
            let count = |target: Option<usize>| match (source.map(|source| copies[source].end - 1), target) {
                (None, None) => 0.0,
                (None, Some(target)) => counts.start[copies[target].start],
                (Some(last), None) => counts.end[last],
                (Some(last), Some(target)) => graph
                    .edge(last, if Some(target) == source { last } else { copies[target].start })
                    .map_or(0.0, |edge| counts.edges[edge]),
            };
            let reached = silent.iter().rev().filter(|&&state| !reach.weights[state].is_zero());
            for from in reached.copied().map(Some).chain([source]) {
                let arriving =
                    if from == source { Extended::ONE } else { reach.weights[from.unwrap_or_default()] };
                let mut own_rate = Extended::ZERO;
                for (index, target, p) in exits(states, from).filter(|&(_, _, p)| p > 0.0) {
                    let (p, total) =
                        (Extended::new(p), target.map_or(reach.end, |target| reach.weights[target]));
                    let carries_all = arriving * p == total;
                    if best_routes && !(carries_all && routed.insert(target)) {
                        continue;
                    }
                    let (unit, exact) = match target {
                        Some(target) if states[target].is_silent() => (rates[target], None),
                        _ => {
                            (Extended::new(count(target)) * total.recip(), carries_all.then(|| count(target)))
                        }
                    };
                    own_rate = own_rate + p * unit;
                    totals[from.map_or(0, |from| layout.next(from).start) + index] +=
                        exact.unwrap_or_else(|| (arriving * p * unit).to_f64());
                }
                if let Some(from) = from {
                    rates[from] = own_rate;
                }
            }
        }
    }
}
