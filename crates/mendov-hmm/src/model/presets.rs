//! Built-in models, and starting points for new ones.

use mendov_prob::random::{dirichlet, stream};
use mendov_seq::Alphabet;

use super::check::too_many_emissions;
use super::{Model, Part, State, names};
use crate::Error;

/// The first-order chains inside and outside CpG islands, from Durbin, Eddy, Krogh and Mitchison,
/// *Biological Sequence Analysis* (1998). Rows and columns are A, C, G, T; rows sum to one.
pub fn cpg_chains() -> [[[f64; 4]; 4]; 2] {
    let mut chains = [
        [
            [0.180, 0.274, 0.426, 0.120],
            [0.171, 0.368, 0.274, 0.188],
            [0.161, 0.339, 0.375, 0.125],
            [0.079, 0.355, 0.384, 0.182],
        ],
        [
            [0.300, 0.205, 0.285, 0.210],
            [0.322, 0.298, 0.078, 0.302],
            [0.248, 0.246, 0.298, 0.208],
            [0.177, 0.239, 0.292, 0.292],
        ],
    ];
    // As printed, this row sums to 1.001.
    mendov_prob::normalise(&mut chains[0][1]);
    chains
}

/// The outline of a new model.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The states' names.
    pub names: Vec<String>,
    /// What they emit.
    pub alphabet: Alphabet,
    /// How many earlier letters each emission depends on.
    pub order: usize,
    /// Whether the first state starts, and each leads only to itself and the next.
    pub left_to_right: bool,
}

impl Model {
    /// The names that [`Model::preset`] knows.
    pub const PRESETS: [&str; 2] = ["cpg", "promoter"];

    /// A built-in model: `promoter`, with two states, or the textbook's eight-state `cpg`.
    pub fn preset(name: &str) -> Result<Self, Error> {
        let states = match name {
            "promoter" => promoter(),
            "cpg" => cpg(),
            _ => return Err(Error::Invalid(names::unknown("preset", name, Self::PRESETS.into_iter()))),
        };
        Self::new(Alphabet::dna(), states)
    }

    /// A model to train, with seeded values that differ: identical states would never separate.
    pub fn random(shape: &Shape, seed: u64) -> Result<Self, Error> {
        let (count, letters) = (shape.names.len(), shape.alphabet.len());
        let size =
            u32::try_from(shape.order).ok().and_then(|order| letters.checked_pow(order.checked_add(1)?));
        let size = size.filter(|size| size.saturating_mul(count) <= Self::MOST_EMISSIONS);
        let size = size.ok_or_else(|| Error::Invalid(too_many_emissions(&shape.alphabet)))?;
        if !shape.left_to_right && count * count > Self::MOST_TRANSITIONS {
            return Err(Error::invalid(format_args!(
                "a fully connected model can have at most {} states",
                Self::MOST_TRANSITIONS.isqrt()
            )));
        }
        let state = |(index, name): (usize, &String)| {
            let rng = &mut stream(seed, index as u64);
            let emit = (0..size / letters).flat_map(|_| dirichlet(&vec![10.0; letters], rng)).collect();
            let others: Vec<usize> = if shape.left_to_right {
                (index + 1..count).take(1).collect()
            } else {
                (0..count).filter(|&other| other != index).collect()
            };
            let leave = if others.is_empty() { 0.0 } else { dirichlet(&[10.0, 190.0], rng)[0] };
            let shares = dirichlet(&vec![10.0; others.len()], rng);
            let mut next: Vec<_> = others
                .into_iter()
                .zip(shares)
                .map(|(other, share)| (other, leave * share))
                .chain([(index, 1.0 - leave)])
                .collect();
            next.sort_by_key(|next| next.0);
            let start = if shape.left_to_right { f64::from(index == 0) } else { 1.0 / count as f64 };
            State { start, emit, next, ..State::new(name) }
        };
        Self::new(shape.alphabet.clone(), shape.names.iter().enumerate().map(state).collect())
    }
}

fn promoter() -> Vec<State> {
    let state = |name, label: &str, emit: [f64; 4], next: [f64; 2]| State {
        label: label.into(),
        start: 0.5,
        emit: emit.into(),
        next: (0..).zip(next).collect(),
        ..State::new(name)
    };
    vec![
        state("B", "background", [0.25; 4], [0.85, 0.15]),
        state("P", "promoter", [0.15, 0.42, 0.30, 0.13], [0.25, 0.75]),
    ]
}

fn cpg() -> Vec<State> {
    let sides = [("+", "island", 0.01, 1e-3), ("-", "background", 0.99, 1e-5)];
    let state = |index: usize| {
        let (side, letter) = (index / 4, index % 4);
        let (sign, label, start, leave) = sides[side];
        let within = cpg_chains()[side][letter];
        let probability =
            |target: usize| if target / 4 == side { within[target % 4] * (1.0 - leave) } else { leave / 4.0 };
        State {
            label: label.into(),
            start: start / 4.0,
            emit: (0..4).map(|emitted| f64::from(emitted == letter)).collect(),
            next: (0..8).map(|target| (target, probability(target))).collect(),
            ties: (0..8)
                .filter(|target| target / 4 != side)
                .map(|target| (format!("leave_{label}"), Part::NextTo(target)))
                .collect(),
            ..State::new(format!("{}{sign}", ["A", "C", "G", "T"][letter]))
        }
    };
    (0..8).map(state).collect()
}
