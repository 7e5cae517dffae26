//! Seeded models and sequences.

use mendov_hmm::{Model, State};
use mendov_prob::normalise;
use mendov_prob::random::Stream;
use mendov_seq::Alphabet;
use rand::Rng;

/// The features of a random DNA model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    pub states: usize,
    pub order: usize,
    /// The share of transitions, and of emissions, that are zero.
    pub zero_transitions: f64,
    pub zero_emissions: f64,
    /// Extra weight on staying, which makes a model forget slowly.
    pub stickiness: f64,
    pub silent: usize,
    pub ends: bool,
    pub durations: bool,
}

pub fn row(length: usize, zeros: f64, rng: &mut Stream) -> Vec<f64> {
    let mut row: Vec<f64> =
        (0..length).map(|_| if rng.random_bool(zeros) { 0.0 } else { rng.random_range(0.05..1.0) }).collect();
    row[rng.random_range(0..length)] += 0.1;
    normalise(&mut row);
    row
}

pub fn model(recipe: Recipe, rng: &mut Stream) -> Model {
    let count = recipe.states + recipe.silent;
    let start = row(count, recipe.zero_transitions, rng);
    let state = |index: usize| {
        let mut state = State {
            start: start[index],
            label: format!("L{}", index % 3),
            ..State::new(format!("S{index}"))
        };
        let mut next = row(count + 1, recipe.zero_transitions, rng);
        next[count] = if recipe.ends { next[count] * 0.1 + f64::from(index == 0) * 0.01 } else { 0.0 };
        next[(index + 1) % recipe.states] += 0.05;
        if index < recipe.states {
            next[index] += recipe.stickiness;
            let order = if index == 1 { 0 } else { recipe.order };
            state.emit =
                (0..4_usize.pow(order as u32)).flat_map(|_| row(4, recipe.zero_emissions, rng)).collect();
            state.min_duration = if recipe.durations { rng.random_range(1..4) } else { 1 };
        } else {
            next[recipe.states..=index].fill(0.0);
        }
        normalise(&mut next);
        state.end = next[count];
        state.next = (0..count).zip(next).filter(|next| next.1 > 0.0).collect();
        state
    };
    Model::new(Alphabet::dna(), (0..count).map(state).collect()).unwrap()
}

/// Uniform letters, of which a share are ambiguity codes.
pub fn dna(length: usize, ambiguous: f64, rng: &mut Stream) -> Vec<u8> {
    (0..length)
        .map(|_| if rng.random_bool(ambiguous) { rng.random_range(4..15) } else { rng.random_range(0..4) })
        .collect()
}
