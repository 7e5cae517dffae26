//! Equilibrium: stationary distributions, the limit, entropy rate and detailed balance.

use mendov_io::{Error, Result};
use mendov_prob::Extended;

use crate::solve::{self, System};
use crate::{Chain, Classes, Solution};

impl Chain {
    /// The stationary distribution on the states of one recurrent class, in their order.
    pub fn stationary(&self, classes: &Classes, class: usize) -> Result<Solution> {
        match classes.all.get(class).filter(|class| class.is_recurrent).map(|class| &class.states[..]) {
            Some([_]) => Ok(Solution { values: vec![Extended::ONE], error_bound: None }),
            Some(states) => solve::stationary(&self.matrix.among(states).0),
            None => Err(Error::new("only a recurrent class has a stationary distribution")),
        }
    }

    /// The share of time spent in each state in the long run, from a start distribution. Without
    /// periodic classes it is also the limit of the distribution after k steps.
    pub fn limit(&self, classes: &Classes, start: &[f64]) -> Result<Solution> {
        self.check_distribution(start)?;
        let (mut masses, mut error_bound) = (vec![Extended::ZERO; classes.all.len()], None);
        let mut add_bound = |more: Option<f64>| {
            error_bound = more.map(|more| more + error_bound.unwrap_or(0.0)).or(error_bound)
        };
        let mut arrive =
            |state: usize, mass| masses[classes.of_state[state]] = masses[classes.of_state[state]] + mass;
        start.iter().enumerate().for_each(|(state, &p)| arrive(state, Extended::new(p)));
        let transient = classes.transient_states();
        if let [only] = classes.recurrent().collect::<Vec<_>>()[..] {
            masses[only] = Extended::ONE;
        } else if transient.iter().any(|&state| start[state] > 0.0) {
            let visits = System::new(self.matrix.among(&transient))?
                .visits(&transient.iter().map(|&state| Extended::new(start[state])).collect::<Vec<_>>())?;
            for (&state, &visits) in transient.iter().zip(&visits.values) {
                self.matrix.row(state).for_each(|(to, p)| arrive(to, visits * Extended::new(p)));
            }
            add_bound(visits.error_bound);
        }
        let mut values = vec![Extended::ZERO; self.size()];
        for class in classes.recurrent().filter(|&class| !masses[class].is_zero()) {
            let stationary = self.stationary(classes, class)?;
            classes.all[class]
                .states
                .iter()
                .zip(stationary.values)
                .for_each(|(&state, p)| values[state] = p * masses[class]);
            add_bound(stationary.error_bound);
        }
        Ok(Solution { values, error_bound })
    }

    pub(crate) fn check_distribution(&self, start: &[f64]) -> Result<()> {
        let is_valid = start.len() == self.size()
            && start.iter().all(|p| *p >= 0.0)
            && (start.iter().sum::<f64>() - 1.0).abs() < 1e-6;
        if is_valid {
            Ok(())
        } else {
            Err(Error::new(format_args!("the start must be {} probabilities that sum to 1", self.size())))
        }
    }

    /// The entropy of a step in bits, for a class's `states` in their `stationary` proportions.
    pub fn entropy_rate_bits(&self, states: &[usize], stationary: &Solution) -> f64 {
        let of_row = |state| self.matrix.row(state).map(|(_, p)| -p * p.log2()).sum::<f64>();
        states
            .iter()
            .zip(&stationary.values)
            .map(|(&state, share)| share.to_f64() * of_row(state))
            .sum::<f64>()
            .max(0.0)
    }

    /// Whether the transitions among a class's `states` are in detailed balance with some
    /// distribution, to 1e-9. For a recurrent class that is reversibility.
    pub fn is_reversible(&self, states: &[usize]) -> bool {
        let matrix = self.matrix.among(states).0;
        // Balance along a spanning tree fixes the weights; every other edge must then agree.
        let (mut weights, mut pending) = (vec![Extended::ZERO; states.len()], vec![0]);
        weights[0] = Extended::ONE;
        while let Some(from) = pending.pop() {
            for (to, p) in matrix.row(from) {
                let balanced = weights[from] * Extended::new(p) * Extended::new(matrix.get(to, from)).recip();
                if weights[to].is_zero() {
                    weights[to] = balanced;
                    pending.push(to);
                }
                if ((balanced * weights[to].recip()).to_f64() - 1.0).abs() > 1e-9 {
                    return false;
                }
            }
        }
        true
    }
}
