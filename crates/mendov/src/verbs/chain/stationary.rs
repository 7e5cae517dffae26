//! The stationary distribution of each recurrent class.

use mendov_chain::Chain;
use mendov_io::{Result, Row, Sink, Text};

use super::Solved;
use crate::verbs::{Real, Report, counted};

/// One recurrent state.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Share {
    /// Its class.
    pub class: Text,
    /// Its name.
    pub state: Text,
    /// Its share of the time within that class.
    pub probability: Real,
}

/// Gives the states class by class, once every class is solved.
pub fn run(chain: &Chain, rows: &mut Sink<Share>) -> Result<Report<Solved>> {
    let classes = chain.classes();
    let solutions: Vec<_> =
        classes.recurrent().map(|class| chain.stationary(&classes, class)).collect::<Result<_>>()?;
    for (class, solution) in classes.recurrent().map(|class| &classes.all[class]).zip(&solutions) {
        let name = Text::from(chain.class_name(class));
        rows.extend(class.states.iter().zip(&solution.values).map(|(&state, &share)| Share {
            class: name.clone(),
            state: chain.name(state).into(),
            probability: share.into(),
        }))?;
    }
    let action = format!("found {}", counted(solutions.len(), "stationary distribution"));
    Ok(Solved::report(chain, action, solutions.iter().map(|solution| solution.error_bound)))
}
