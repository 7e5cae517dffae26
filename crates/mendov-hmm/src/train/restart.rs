//! Where the runs after the first begin.
//!
//! EM seldom leads from states that keep to themselves to states that take turns, as the positions of
//! a codon do. So some starts have the states in a cycle.

use mendov_prob::em::{Problem, Scale};
use mendov_prob::random::{Stream, dirichlet, stream};
use rand::Rng;
use rand::seq::IteratorRandom;

use super::{Corpus, Trainer};

/// The passes after which the candidates for a start are compared.
const TRIAL_PASSES: usize = 6;
/// What a cycle must gain in them, in nats. Less is chance.
const LEAST_GAIN: f64 = 5.0;
/// The odds of following a cycle. They must be high for the phase to hold over many turns.
const CYCLE_ODDS: f64 = 50.0;

impl<C: Corpus> Trainer<'_, C> {
    /// The first run starts from the model, and the others from random changes to it. Every second
    /// run takes a cycle instead, if one fits better after a few passes.
    pub(super) fn start(&mut self, run: usize) -> Result<Vec<f64>, C::Error> {
        if run == 0 {
            let mut values = self.model.parameters();
            if !self.estimator.ties_hold(&values) {
                self.project(&mut values);
            }
            return Ok(values);
        }
        let rng = &mut stream(self.training.seed, run as u64);
        let mut best = self.perturbed(rng);
        if run.is_multiple_of(2) {
            return Ok(best);
        }
        let periods = periods(self.model.states().len(), run / 2);
        let cycles: Vec<Vec<f64>> = periods.filter_map(|period| self.cyclic(period, rng)).collect();
        if cycles.is_empty() {
            return Ok(best);
        }
        let mut to_beat = self.trial(&best)? + LEAST_GAIN;
        for cycle in cycles {
            let objective = self.trial(&cycle)?;
            if objective > to_beat {
                (best, to_beat) = (cycle, objective);
            }
        }
        Ok(best)
    }

    /// Factors rather than fresh values keep the scale of rare transitions.
    fn perturbed(&self, rng: &mut Stream) -> Vec<f64> {
        let mut values = self.model.parameters();
        let factors = dirichlet(&vec![3.0; values.len()], rng);
        for ((value, factor), scale) in values.iter_mut().zip(&factors).zip(self.scales()) {
            let factor = factor * factors.len() as f64;
            match scale {
                Scale::Real(unit) if unit.is_finite() => *value += unit * factor.ln(),
                _ => *value *= factor,
            }
        }
        self.project(&mut values);
        values
    }

    /// A start that favours a random walk through `period` states and back to the first. None if the
    /// transitions that may be trained do not allow the walk.
    fn cyclic(&self, period: usize, rng: &mut Stream) -> Option<Vec<f64>> {
        let (states, layout) = (self.model.states(), self.model.layout());
        let mut values = self.perturbed(rng);
        let first = rng.random_range(0..states.len());
        let (mut state, mut visited) = (first, vec![false; states.len()]);
        for step in 1..=period {
            visited[state] = true;
            let may_follow = |target: usize| if step == period { target == first } else { !visited[target] };
            let moves = layout.next(state).zip(states[state].next.iter().map(|next| next.0));
            let open =
                moves.filter(|&(parameter, target)| self.estimator.trained[parameter] && may_follow(target));
            let (parameter, target) = open.choose(rng)?;
            values[parameter] = CYCLE_ODDS;
            state = target;
        }
        self.project(&mut values);
        Some(values)
    }

    fn trial(&mut self, start: &[f64]) -> Result<f64, C::Error> {
        let mut step = self.step(start)?;
        for _ in 1..TRIAL_PASSES.min(self.training.em.passes) {
            mendov_runtime::check_interrupt();
            step = self.step(&step.next)?;
        }
        Ok(step.objective)
    }
}

/// The lengths of the cycles to try in a round: all states, and the next two of 2, 3, 4, ….
fn periods(states: usize, round: usize) -> impl Iterator<Item = usize> {
    let shorter = (2..states).cycle().skip(2 * round).take(states.saturating_sub(2).min(2));
    (states >= 2).then_some(states).into_iter().chain(shorter)
}
