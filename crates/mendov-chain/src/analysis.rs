//! All that is known of a chain's structure and its long run.

use mendov_io::Result;

use crate::{Chain, Classes, Second, Solution};

/// The long run within one recurrent class.
#[derive(Clone, Debug, PartialEq)]
pub struct Equilibrium {
    /// The share of each of its states.
    pub stationary: Solution,
    /// Whether it is in detailed balance.
    pub is_reversible: bool,
    /// The entropy of a step.
    pub entropy_rate_bits: f64,
}

/// What [`Chain::analyze`] finds.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The communicating classes.
    pub classes: Classes,
    /// One for each class, unless it is transient.
    pub equilibria: Vec<Option<Equilibrium>>,
    /// See [`Chain::second_eigenvalue`].
    pub second_eigenvalue: Option<Second>,
}

impl Analysis {
    /// The steps in which the distance from equilibrium shrinks by a factor of e, if it does.
    pub fn relaxation_steps(&self) -> Option<f64> {
        self.second_eigenvalue?.value()?.relaxation_steps()
    }
}

impl Chain {
    /// Classes, periods, equilibrium, reversibility and the rate of mixing.
    pub fn analyze(&self) -> Result<Analysis> {
        let classes = self.classes();
        let mut equilibria = vec![None; classes.all.len()];
        for class in classes.recurrent() {
            let (states, stationary) = (&classes.all[class].states, self.stationary(&classes, class)?);
            equilibria[class] = Some(Equilibrium {
                is_reversible: self.is_reversible(states),
                entropy_rate_bits: self.entropy_rate_bits(states, &stationary),
                stationary,
            });
        }
        let stationary = equilibria.iter().flatten().next().map(|first| &first.stationary);
        let second_eigenvalue = self.second_eigenvalue_given(&classes, stationary);
        Ok(Analysis { classes, equilibria, second_eigenvalue })
    }
}
