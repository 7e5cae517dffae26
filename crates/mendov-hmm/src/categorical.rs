//! The textbook's model as three plain matrices, with results in the caller's buffers.

use std::sync::OnceLock;

use mendov_prob::normalise;
use mendov_prob::random::cumulative;
use mendov_seq::Symbols;

use crate::engine::short::{Matrices, ShortSequence};
use crate::graph::check_rows;
use crate::{Engine, Error, Functions, Graph, Letters, Table};

/// Up to this many letters in all, the engine's lanes would be mostly idle.
const SHORT: usize = 512;

/// Expected counts as matrices like those of a [`Categorical`].
#[derive(Clone, Debug, PartialEq)]
pub struct CategoricalCounts {
    /// Of all sequences together.
    pub log_likelihood: f64,
    /// Sequences that start in each state.
    pub start: Vec<f64>,
    /// States × states.
    pub transitions: Vec<f64>,
    /// States × letters.
    pub emissions: Vec<f64>,
}

/// Start, transition and emission probabilities over the letters `0..m`, with no names.
///
/// ```
/// let weather = mendov_hmm::Categorical::new(&[0.6, 0.4], &[0.7, 0.3, 0.4, 0.6], &[0.1, 0.4, 0.5, 0.6, 0.3, 0.1])?;
/// let mut path = [0_u16; 3];
/// let log_probability = weather.viterbi_into(&[[0_u8, 1, 2][..].into()], &mut path)?;
/// assert!(path == [1, 0, 0] && (log_probability.exp() - 0.01344).abs() < 1e-12);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Categorical {
    pub(crate) start: Vec<f64>,
    pub(crate) transitions: Vec<f64>,
    emissions: Vec<f64>,
    pub(crate) table: Table,
    pub(crate) matrices: Matrices,
    graph: OnceLock<Result<Graph, Error>>,
}

impl Categorical {
    /// From row-major matrices. Rows must sum to one within 1e-5, and are used as they are.
    pub fn new(start: &[f64], transitions: &[f64], emissions: &[f64]) -> Result<Self, Error> {
        let states = start.len();
        let letters = emissions.len() / states.max(1);
        check_rows("start", start, [1, states])?;
        check_rows("transitions", transitions, [states, states])?;
        check_rows("emissions", emissions, [states, letters])?;
        Ok(Self {
            start: start.to_vec(),
            transitions: transitions.to_vec(),
            emissions: emissions.to_vec(),
            table: Table { states, weights: transposed(emissions, letters), common_rows: letters },
            matrices: Matrices::default(),
            graph: OnceLock::new(),
        })
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.start.len()
    }

    /// The number of letters.
    pub fn letters(&self) -> usize {
        self.table.rows()
    }

    /// The start, the transitions and the emissions, as [`Categorical::new`] takes them.
    pub fn parameters(&self) -> [&[f64]; 3] {
        [&self.start, &self.transitions, &self.emissions]
    }

    /// The graph, made when first needed.
    fn graph(&self) -> Result<&Graph, Error> {
        self.graph
            .get_or_init(|| Graph::stochastic(&self.start, &self.transitions))
            .as_ref()
            .map_err(Error::clone)
    }

    fn with_engine<T>(
        &self,
        sequences: &[Symbols<'_>],
        run: impl FnOnce(&Engine<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        run(&Engine::new(self.graph()?, &Letters::plain(sequences.to_vec(), self.table.clone())?)?)
    }

    /// If the input is short, sums what `run` gives for each sequence and its share of `out`, which
    /// has `width` places for each letter.
    fn if_short<T>(
        &self,
        sequences: &[Symbols<'_>],
        (mut out, width): (&mut [T], usize),
        mut run: impl FnMut(ShortSequence<'_>, &mut [T]) -> Option<f64>,
    ) -> Option<f64> {
        let total: usize = sequences.iter().map(|symbols| symbols.len()).sum();
        if total > SHORT || self.states() > SHORT || out.len() != total * width {
            return None;
        }
        let one = |&symbols: &Symbols<'_>| {
            let own = out.split_off_mut(..symbols.len() * width)?;
            ((symbols.largest() as usize) < self.letters())
                .then(|| run(ShortSequence::new(self, symbols), own))?
        };
        sequences.iter().filter(|symbols| !symbols.is_empty()).map(one).sum()
    }

    /// Of all sequences together; minus infinity if one is impossible.
    pub fn log_likelihood(&self, sequences: &[Symbols<'_>]) -> Result<f64, Error> {
        self.if_short::<()>(sequences, (&mut [], 0), |short, _| short.log_likelihood()).map_or_else(
            || self.with_engine(sequences, |engine| Ok(engine.log_likelihoods().iter().sum())),
            Ok,
        )
    }

    /// Writes the most probable paths end to end, and returns the sum of their log-probabilities.
    pub fn viterbi_into<T: From<u16> + Send>(
        &self,
        sequences: &[Symbols<'_>],
        paths: &mut [T],
    ) -> Result<f64, Error> {
        self.if_short(sequences, (paths, 1), |short, path| short.viterbi(path)).map_or_else(
            || self.with_engine(sequences, |engine| Ok(engine.viterbi_into(paths)?.iter().sum())),
            Ok,
        )
    }

    /// Writes each state's posterior, position by position.
    pub fn posterior_into(&self, sequences: &[Symbols<'_>], posterior: &mut [f64]) -> Result<(), Error> {
        let states = self.states();
        match self.if_short(sequences, (posterior, states), |short, own| short.posterior(own).map(|()| 0.0)) {
            Some(_) => Ok(()),
            None => self.with_engine(sequences, |engine| {
                engine.posterior_into(&Functions::states(states), posterior)
            }),
        }
    }

    /// The E step of Baum-Welch.
    pub fn expected_counts(&self, sequences: &[Symbols<'_>]) -> Result<CategoricalCounts, Error> {
        let [start, transitions, emissions] = self.parameters().map(|values| vec![0.0; values.len()]);
        let mut counts = CategoricalCounts { log_likelihood: 0.0, start, transitions, emissions };
        let counted =
            self.if_short::<()>(sequences, (&mut [], 0), |short, _| short.count(&mut counts).map(|()| 0.0));
        if counted.is_some() {
            return Ok(counts);
        }
        let counts = self.with_engine(sequences, |engine| engine.expected_counts())?;
        Ok(CategoricalCounts {
            log_likelihood: counts.log_likelihood,
            transitions: self.graph()?.as_matrix(&counts.edges),
            emissions: transposed(&counts.rows, self.states()),
            start: counts.start,
        })
    }

    /// The M step: the mode of the posterior under Dirichlet `priors`, which are laid out like the
    /// [parameters](Categorical::parameters). A matrix with no prior stays, and so do a row without
    /// counts and a start or transition of zero.
    pub fn estimate(&self, counts: &CategoricalCounts, priors: [Option<&[f64]>; 3]) -> Result<Self, Error> {
        let counts = [&counts.start, &counts.transitions, &counts.emissions];
        let widths = [self.states(), self.states(), self.letters()];
        let [start, transitions, emissions] = std::array::from_fn(|part| {
            let old = self.parameters()[part];
            let Some(prior) = priors[part] else { return old.to_vec() };
            let weight = |((count, alpha), &old): ((&f64, &f64), &f64)| {
                if old == 0.0 && part < 2 { 0.0 } else { (alpha - 1.0 + count).max(0.0) }
            };
            let mut new: Vec<f64> = counts[part].iter().zip(prior).zip(old).map(weight).collect();
            for (new, old) in new.chunks_exact_mut(widths[part]).zip(old.chunks_exact(widths[part])) {
                if normalise(new) == 0.0 {
                    new.copy_from_slice(old);
                }
            }
            new
        });
        Self::new(&start, &transitions, &emissions)
    }

    /// Draws `(state, letter)` pairs by inverting the caller's uniform numbers: one for each state,
    /// unless it is a given `first`, and then one for its letter.
    ///
    /// # Panics
    /// If `first` is no state.
    pub fn walk(
        &self,
        mut first: Option<usize>,
        mut uniforms: impl Iterator<Item = f64>,
    ) -> impl Iterator<Item = (usize, usize)> {
        let sums =
            |matrix: &[f64], width| matrix.chunks_exact(width).map(|row| cumulative(row.to_vec())).collect();
        let (mut moves, letters): (Vec<_>, Vec<_>) =
            (sums(&self.transitions, self.states()), sums(&self.emissions, self.letters()));
        moves.push(cumulative(self.start.clone()));
        let mut state = self.states();
        std::iter::from_fn(move || {
            // A row may sum to a little under one.
            let mut draw = |sums: &[f64]| {
                let uniform = uniforms.next()?.min(sums[sums.len() - 1].next_down());
                Some(sums.partition_point(|&sum| sum <= uniform))
            };
            state = first.take().or_else(|| draw(&moves[state]))?;
            Some((state, draw(&letters[state])?))
        })
    }
}

fn transposed(matrix: &[f64], width: usize) -> Vec<f64> {
    (0..width).flat_map(|column| matrix[column..].iter().step_by(width).copied()).collect()
}
