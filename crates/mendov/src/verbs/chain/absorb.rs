//! Where each transient state ends up, and how soon.

use mendov_chain::Chain;
use mendov_io::{Result, Row, Sink, Text};

use super::Solved;
use crate::verbs::{Real, Report, counted};

/// A transient state and a recurrent class.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Absorption {
    /// The state.
    pub state: Text,
    /// The class.
    pub class: Text,
    /// The chance of ending up in it.
    pub probability: Real,
    /// The steps until any recurrent class is entered.
    pub expected_steps: f64,
    /// The same if that is this class; NaN where it cannot be.
    pub steps_given_class: f64,
}

/// Gives a row for each such pair.
pub fn run(chain: &Chain, rows: &mut Sink<Absorption>) -> Result<Report<Solved>> {
    let classes = chain.classes();
    let found = chain.absorption(&classes)?;
    for (index, &state) in found.states.iter().enumerate() {
        rows.extend(found.classes.iter().map(|(class, arrival)| Absorption {
            state: chain.name(state).into(),
            class: chain.class_name(&classes.all[*class]).into(),
            probability: arrival.probability.values[index].into(),
            expected_steps: found.expected_steps[index],
            steps_given_class: arrival.steps_given_arrival[index],
        }))?;
    }
    let bounds = found.classes.iter().map(|(_, arrival)| arrival.probability.error_bound);
    Ok(Solved::report(chain, format!("followed {}", counted(found.states.len(), "transient state")), bounds))
}
