//! A model's hidden chain at a glance.

use std::fmt;

use mendov_chain::{Chain, Sparse};
use mendov_hmm::{Model, State};
use mendov_io::{Result, Row, Sink, Text};

use crate::verbs::{Canvas, Report, counted};

/// One state.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct StateRow {
    /// Its name.
    pub state: Text,
    /// Its label.
    pub label: Text,
    /// The probability of starting in it.
    pub start: f64,
    /// The letters that a visit emits on average.
    pub mean_stay: f64,
    /// Its share of the letters in the long run. After an end, a new sequence starts.
    pub stationary: f64,
    /// Whether any path leads to it.
    pub reachable: bool,
}

/// The size of a model.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Summary {
    /// Its states.
    pub states: usize,
    /// Its distinct labels.
    pub labels: usize,
    /// How many earlier letters an emission depends on.
    pub order: usize,
    /// The states that no path leads to.
    pub unreachable: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (states, labels) = (counted(self.states, "state"), counted(self.labels, "label"));
        write!(f, "{states}, {labels}, order {}; {} unreachable", self.order, self.unreachable)
    }
}

/// Describes each state, and draws the states coloured by label.
pub fn run(model: &Model, rows: &mut Sink<StateRow>, plot: &mut Canvas) -> Result<Report<Summary>> {
    let (states, restart) = (model.states(), model.states().len());
    let chain = hidden_chain(states)?;
    let distances = chain.matrix().distances([restart]);
    let start: Vec<f64> = (0..=restart).map(|state| f64::from(state == restart)).collect();
    let visits = chain.limit(&chain.classes(), &start)?.to_f64();
    let leaving = |index: usize| {
        chain.matrix().row(index).filter(|entry| entry.0 != index).map(|entry| entry.1).sum::<f64>().abs()
    };
    let extra_steps = |state: &State| (state.min_duration - 1) as f64;
    let letters = |(index, state): (usize, &State)| {
        if state.is_silent() { 0.0 } else { visits[index] * (1.0 + extra_steps(state) * leaving(index)) }
    };
    let mut shares: Vec<f64> = states.iter().enumerate().map(letters).collect();
    mendov_prob::normalise(&mut shares);
    rows.extend(states.iter().enumerate().map(|(index, state)| StateRow {
        state: (&state.name).into(),
        label: (&state.label).into(),
        start: state.start,
        mean_stay: if state.is_silent() { 0.0 } else { extra_steps(state) + 1.0 / leaving(index) },
        stationary: shares[index],
        reachable: distances[index] != u32::MAX,
    }))?;
    let group = |state: &State| if state.is_silent() { "silent".into() } else { state.label.clone() };
    let edges = chain.matrix().entries().filter(|edge| edge.0.max(edge.1) < restart);
    plot.draw_diagram(restart, |index| (states[index].name.clone(), group(&states[index])), edges)?;
    let unreachable = distances[..restart].iter().filter(|&&distance| distance == u32::MAX).count();
    Ok(Report::new(Summary {
        states: restart,
        labels: model.labels().len(),
        order: if model.tracks().is_empty() { model.order() } else { 0 },
        unreachable,
    }))
}

/// The chain of the states and one more, which every end leads to and which leads to every start.
fn hidden_chain(states: &[State]) -> Result<Chain> {
    let mut matrix = Sparse::new(states.len() + 1);
    for state in states {
        let mut next = state.next.clone();
        next.sort_by_key(|entry| entry.0);
        matrix.push_row(next.into_iter().chain([(states.len(), state.end)]));
    }
    matrix.push_row(states.iter().map(|state| state.start).enumerate());
    Chain::new(matrix, Vec::new())
}
