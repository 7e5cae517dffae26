//! Communicating classes, recurrence and periods. Nothing here recurses.

use std::borrow::Cow;

use petgraph::graph::DiGraph;

use crate::Chain;

/// States that all lead to each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// In order; the class is named after the first.
    pub states: Vec<usize>,
    /// Whether it is never left.
    pub is_recurrent: bool,
    /// The greatest common divisor of its return times; 0 for a state that cannot return.
    pub period: usize,
}

impl Class {
    /// `absorbing`, `recurrent` or `transient`.
    pub fn kind(&self) -> &'static str {
        match (self.is_recurrent, self.states.len()) {
            (true, 1) => "absorbing",
            (true, _) => "recurrent",
            (false, _) => "transient",
        }
    }
}

/// How a chain falls into classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// In order of their first states.
    pub all: Vec<Class>,
    /// Each state's index in [`Classes::all`].
    pub of_state: Vec<usize>,
    /// Each state's cyclic subclass: a step within a class adds one, modulo the period.
    pub phase: Vec<usize>,
}

impl Classes {
    /// The indices of the recurrent classes.
    pub fn recurrent(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.all.len()).filter(|&class| self.all[class].is_recurrent)
    }

    /// The transient states, in order.
    pub(crate) fn transient_states(&self) -> Vec<usize> {
        (0..self.of_state.len()).filter(|&state| !self.all[self.of_state[state]].is_recurrent).collect()
    }

    /// The states that a periodic class visits in turn. Any other class has none.
    pub fn cyclic_subclasses(&self, class: &Class) -> Vec<Vec<usize>> {
        if class.period <= 1 {
            return Vec::new();
        }
        let mut subclasses = vec![Vec::new(); class.period];
        class.states.iter().for_each(|&state| subclasses[self.phase[state]].push(state));
        subclasses
    }

    /// Whether some power of the matrix has no zero: one class, with period one.
    pub fn is_primitive(&self) -> bool {
        matches!(self.all[..], [Class { period: 1, .. }])
    }
}

impl Chain {
    /// A class is named after its first state.
    pub fn class_name(&self, class: &Class) -> Cow<'_, str> {
        self.name(class.states[0])
    }

    /// Finds the classes in time linear in the transitions.
    pub fn classes(&self) -> Classes {
        let mut members = self.components();
        members.iter_mut().for_each(|states| states.sort_unstable());
        members.sort_unstable_by_key(|states| states[0]);
        let (mut of_state, mut phase) = (vec![0; self.size()], vec![usize::MAX; self.size()]);
        (0..)
            .zip(&members)
            .for_each(|(class, states)| states.iter().for_each(|&state| of_state[state] = class));
        let describe = |(class, states): (usize, Vec<usize>)| {
            // Every cycle's length is a sum of the slacks that edges have in a breadth-first search.
            let (mut queue, mut done, mut period, mut is_recurrent) = (vec![states[0]], 0, 0, true);
            phase[states[0]] = 0;
            while let Some(&state) = queue.get(done) {
                for next in self.matrix.columns_of(state).iter().map(|&next| next as usize) {
                    if of_state[next] != class {
                        is_recurrent = false;
                    } else if phase[next] == usize::MAX {
                        phase[next] = phase[state] + 1;
                        queue.push(next);
                    } else if period != 1 {
                        period = gcd(period, phase[state] + 1 - phase[next]);
                    }
                }
                done += 1;
            }
            states.iter().for_each(|&state| phase[state] %= period.max(1));
            Class { states, is_recurrent, period }
        };
        Classes { all: members.into_iter().enumerate().map(describe).collect(), of_state, phase }
    }

    fn components(&self) -> Vec<Vec<usize>> {
        // Most chains are one class, which two plain searches show several times sooner.
        let size = self.size();
        let reaches_all = |matrix: &crate::Sparse| !matrix.distances([0]).contains(&u32::MAX);
        if self.matrix.count() == size * size
            || (reaches_all(&self.matrix) && reaches_all(&self.matrix.transpose()))
        {
            return vec![(0..size).collect()];
        }
        let graph = DiGraph::<(), ()>::from_edges(
            self.matrix.entries().map(|(from, to, _)| (from as u32, to as u32)),
        );
        petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .map(|nodes| nodes.into_iter().map(|node| node.index()).collect())
            .collect()
    }
}

pub(crate) fn gcd(mut a: usize, mut b: usize) -> usize {
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a
}
