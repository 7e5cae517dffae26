//! A model's numbers as one vector, for EM.

use std::ops::Range;

use super::{Model, Part, State};
use crate::Error;

/// Every state's start; then for each state its `next`, its `end` and its `emit`.
#[derive(Clone, Debug)]
pub(crate) struct Parameters {
    /// Zero for a model over numbers.
    letters: usize,
    /// Each state's first transition, then the length of the vector.
    first: Vec<usize>,
    ends: Vec<usize>,
}

impl Parameters {
    pub fn new(letters: usize, states: &[State]) -> Self {
        let (mut first, mut ends) = (vec![states.len()], Vec::new());
        for (index, state) in states.iter().enumerate() {
            ends.push(first[index] + state.next.len());
            first.push(ends[index] + 1 + state.emit.len());
        }
        Self { letters, first, ends }
    }

    pub fn len(&self) -> usize {
        self.first[self.ends.len()]
    }

    pub fn next(&self, state: usize) -> Range<usize> {
        self.first[state]..self.ends[state]
    }

    pub fn end(&self, state: usize) -> usize {
        self.ends[state]
    }

    pub fn emit(&self, state: usize) -> Range<usize> {
        self.ends[state] + 1..self.first[state + 1]
    }

    /// None if the state has no such part.
    pub fn range(&self, states: &[State], state: usize, part: Part) -> Option<Range<usize>> {
        let within = |all: Range<usize>, index: usize, width: usize| {
            (index < all.len().checked_div(width)?)
                .then(|| all.start + index * width..all.start + (index + 1) * width)
        };
        match part {
            Part::Start => Some(state..state + 1),
            Part::End => Some(self.end(state)..self.end(state) + 1),
            Part::Next => Some(self.next(state)),
            Part::NextTo(target) => {
                within(self.next(state), states[state].next.iter().position(|next| next.0 == target)?, 1)
            }
            Part::Emit => Some(self.emit(state)),
            Part::EmitAfter(context) => within(self.emit(state), context, self.letters),
            Part::EmitEntry(entry) => within(self.emit(state), entry, 1),
            Part::EmitRange(start, end) => {
                let all = self.emit(state);
                (start < end && end <= all.len()).then(|| all.start + start..all.start + end)
            }
        }
    }

    /// The ranges that each sum to one.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let of_state = move |state| {
            let starts = self.emit(state).step_by(self.letters.max(1)).filter(move |_| self.letters > 0);
            let emissions = starts.map(move |start| start..start + self.letters);
            std::iter::once(self.first[state]..self.end(state) + 1).chain(emissions)
        };
        std::iter::once(0..self.ends.len()).chain((0..self.ends.len()).flat_map(of_state))
    }
}

impl Model {
    pub(crate) fn layout(&self) -> Parameters {
        Parameters::new(if self.tracks.is_empty() { self.alphabet.len() } else { 0 }, &self.states)
    }

    pub(crate) fn parameters(&self) -> Vec<f64> {
        let mut values: Vec<f64> = self.states.iter().map(|state| state.start).collect();
        for state in &self.states {
            values.extend(state.next.iter().map(|next| next.1).chain([state.end]));
            values.extend(&state.emit);
        }
        values
    }

    /// The parameters, if they are laid out like those of `other`.
    pub(crate) fn parameters_like(&self, other: &Self) -> Option<Vec<f64>> {
        let values = self.parameters();
        (values.len() == other.layout().len() && other.with_parameters(&values).as_ref() == Ok(self))
            .then_some(values)
    }

    pub(crate) fn with_parameters(&self, values: &[f64]) -> Result<Self, Error> {
        let (layout, mut states) = (self.layout(), self.states.clone());
        for (index, state) in states.iter_mut().enumerate() {
            (state.start, state.end) = (values[index], values[layout.end(index)]);
            state.next.iter_mut().zip(&values[layout.next(index)]).for_each(|(next, &p)| next.1 = p);
            state.emit.copy_from_slice(&values[layout.emit(index)]);
        }
        Self::checked(self.alphabet.clone(), self.tracks.clone(), states)
    }
}
