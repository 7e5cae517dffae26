//! Where a chain ends up, and how long it takes to get there.

use mendov_io::{Error, Result};
use mendov_prob::Extended;

use crate::solve::{System, check_memory};
use crate::{Chain, Classes, Solution, Sparse};

/// For some states, the chance and time of arriving in a set of others.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrival {
    /// The probability of ever arriving.
    pub probability: Solution,
    /// The expected steps given arrival; NaN where it cannot happen.
    pub steps_given_arrival: Vec<f64>,
}

/// What becomes of each transient state.
#[derive(Clone, Debug, PartialEq)]
pub struct Absorption {
    /// The transient states, in order.
    pub states: Vec<usize>,
    /// Their expected steps until they enter any recurrent class.
    pub expected_steps: Vec<f64>,
    /// Each recurrent class, by its index in [`Classes::all`].
    pub classes: Vec<(usize, Arrival)>,
}

impl Chain {
    /// Absorption probabilities and times.
    pub fn absorption(&self, classes: &Classes) -> Result<Absorption> {
        let states = classes.transient_states();
        if states.is_empty() {
            return Ok(Absorption { states, expected_steps: Vec::new(), classes: Vec::new() });
        }
        check_memory(
            24.0 * states.len() as f64 * classes.recurrent().count() as f64,
            "a result for each transient state and class",
        )?;
        let system = System::new(self.matrix.among(&states))?;
        let expected_steps = system.totals(&vec![Extended::ONE; states.len()])?.to_f64();
        let steps = states.iter().enumerate().flat_map(|(row, &state)| {
            self.matrix.row(state).map(move |(to, p)| (classes.of_state[to], row, p))
        });
        let entering = Sparse::gather(classes.all.len(), states.len(), steps);
        let arrival = |class| {
            let mut direct = vec![0.0; states.len()];
            entering.row(class).for_each(|(row, p)| direct[row] += p);
            Ok((class, Self::arrival(&system, direct)?.0))
        };
        Ok(Absorption {
            classes: classes.recurrent().map(arrival).collect::<Result<_>>()?,
            states,
            expected_steps,
        })
    }

    /// From each state's chance of arriving in one step. Also returns the expected steps counted only on arrival.
    fn arrival(system: &System, direct: Vec<f64>) -> Result<(Arrival, Vec<Extended>)> {
        let mut probability = system.totals(&direct.into_iter().map(Extended::new).collect::<Vec<_>>())?;
        probability.values.iter_mut().filter(|p| **p > Extended::ONE).for_each(|p| *p = Extended::ONE);
        let weighted = system.totals(&probability.values)?.values;
        // A ratio of numbers that iteration cannot tell from zero would be noise.
        let floor = Extended::new(1e4 * probability.error_bound.unwrap_or(0.0));
        let steps_given_arrival = weighted
            .iter()
            .zip(&probability.values)
            .map(|(&steps, &p)| if p > floor { (steps * p.recip()).to_f64() } else { f64::NAN })
            .collect();
        Ok((Arrival { probability, steps_given_arrival }, weighted))
    }

    /// First passage from every state to any of `targets`, in one step or more, so that a target's
    /// own entry is its return. Also returns whether arrival is certain from each state.
    pub fn first_passage(&self, targets: &[usize]) -> Result<(Arrival, Vec<bool>)> {
        if targets.is_empty() || targets.iter().any(|&state| state >= self.size()) {
            return Err(Error::new("first passage needs at least one target among the states"));
        }
        let to_target = self.matrix.transpose().distances(targets.iter().copied());
        let (is_target, on_the_way) = (
            |state: usize| to_target[state] == 0,
            |state: &usize| (1..u32::MAX).contains(&to_target[*state]),
        );
        let states: Vec<usize> = (0..self.size()).filter(on_the_way).collect();
        let (mut chance, mut weighted, mut error_bound) =
            (vec![Extended::ZERO; self.size()], vec![Extended::ZERO; self.size()], None);
        targets.iter().for_each(|&state| chance[state] = Extended::ONE);
        if !states.is_empty() {
            let direct = |&state: &usize| {
                self.matrix
                    .row(state)
                    .filter(|entry| is_target(entry.0))
                    .fold(0.0, |sum, entry| sum + entry.1)
            };
            let (arrival, steps) = Self::arrival(
                &System::new(self.matrix.among(&states))?,
                states.iter().map(direct).collect(),
            )?;
            (0..states.len()).for_each(|i| {
                (chance[states[i]], weighted[states[i]]) = (arrival.probability.values[i], steps[i])
            });
            error_bound = arrival.probability.error_bound;
        }
        let before_targets = Sparse::gather(
            self.size(),
            self.size(),
            self.matrix.entries().filter(|edge| !is_target(edge.0)).map(|(from, to, p)| (to, from, p)),
        );
        let to_failure =
            before_targets.distances((0..self.size()).filter(|&state| to_target[state] == u32::MAX));
        let certain: Vec<bool> = (0..self.size())
            .map(|state| self.matrix.row(state).all(|(to, _)| to_failure[to] == u32::MAX))
            .collect();
        // One step, and then whatever follows from there.
        let after_step = |state: usize, values: &[Extended]| {
            self.matrix.row(state).map(|(to, p)| Extended::new(p) * values[to]).sum::<Extended>()
        };
        let values: Vec<Extended> = (0..self.size())
            .map(|state| if certain[state] { Extended::ONE } else { after_step(state, &chance) })
            .collect();
        let steps = |(state, p): (usize, &Extended)| {
            if p.is_zero() { f64::NAN } else { 1.0 + (after_step(state, &weighted) * p.recip()).to_f64() }
        };
        Ok((
            Arrival {
                steps_given_arrival: values.iter().enumerate().map(steps).collect(),
                probability: Solution { values, error_bound },
            },
            certain,
        ))
    }
}
