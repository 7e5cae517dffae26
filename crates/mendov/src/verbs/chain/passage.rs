//! The chance and time of first reaching some states.

use mendov_chain::Chain;
use mendov_io::{Result, Row, Sink, Text};

use super::Solved;
use crate::verbs::{Real, Report, counted};

/// The way from one state to the targets. From a target, that is its return.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Passage {
    /// The state.
    pub state: Text,
    /// The chance of ever arriving.
    pub probability: Real,
    /// Infinite unless arrival is certain.
    pub expected_steps: f64,
    /// NaN where it cannot happen.
    pub steps_given_arrival: f64,
}

/// Gives a row for each state.
pub fn run(chain: &Chain, targets: &[String], rows: &mut Sink<Passage>) -> Result<Report<Solved>> {
    let targets: Vec<usize> = targets.iter().map(|name| chain.state(name)).collect::<Result<_>>()?;
    let (arrival, is_certain) = chain.first_passage(&targets)?;
    rows.extend(arrival.steps_given_arrival.iter().enumerate().map(|(state, &steps)| Passage {
        state: chain.name(state).into(),
        probability: arrival.probability.values[state].into(),
        expected_steps: if is_certain[state] { steps } else { f64::INFINITY },
        steps_given_arrival: steps,
    }))?;
    let action = format!("followed {}", counted(chain.size(), "state"));
    Ok(Solved::report(chain, action, [arrival.probability.error_bound]))
}
