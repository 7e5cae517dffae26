//! The distribution or the matrix after some steps. Several chains take turns.

use mendov_chain::Chain;
use mendov_io::{Error, Result, Row, Sink, Text};

use super::{Solved, Start};
use crate::options::{Argument, Kind, Value};
use crate::verbs::{Real, Report, counted};

/// How far to go.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Steps {
    /// Exactly so many.
    Count(u64),
    /// To the long run.
    #[default]
    Infinite,
}

impl Argument for Steps {
    fn kind() -> Kind {
        Kind::Other("steps")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Real(f64::INFINITY) => Ok(Self::Infinite),
            Value::Text(text) if text.eq_ignore_ascii_case("inf") => Ok(Self::Infinite),
            _ => u64::parse(value).map(Self::Count).map_err(|_| "give a whole number, or inf".into()),
        }
    }
}

/// One state.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Occupancy {
    /// Its name.
    pub state: Text,
    /// The chance of being in it.
    pub probability: Real,
}

/// Gives the distribution from a start.
pub fn run(
    chains: &[Chain],
    steps: Steps,
    start: &Start,
    rows: &mut Sink<Occupancy>,
) -> Result<Report<Solved>> {
    let chain = chains.first().ok_or_else(|| Error::usage("no chain was given"))?;
    let start = start.distribution(chain.size(), &|name| chain.state(name))?;
    let row = |(state, probability)| Occupancy { state: chain.name(state).into(), probability };
    match steps {
        Steps::Count(steps) => {
            let shares = Chain::distribution_after(chains, &start, steps)?;
            rows.extend(shares.into_iter().map(Real::Plain).enumerate().map(row))?;
            Ok(took(chain, steps))
        }
        Steps::Infinite if chains.len() > 1 => Err(no_limit()),
        Steps::Infinite => {
            let classes = chain.classes();
            let limit = chain.limit(&classes, &start)?;
            let mut report = Solved::report(chain, "found the limit".into(), [limit.error_bound]);
            if classes.all.iter().any(|class| class.period > 1 && !limit.values[class.states[0]].is_zero()) {
                let warning =
                    "the chain is periodic, so these are shares of time; the distribution itself may cycle";
                report.warnings.push(warning.into());
            }
            rows.extend(limit.values.into_iter().map(Real::from).enumerate().map(row))?;
            Ok(report)
        }
    }
}

/// The chain whose one step is all of these steps.
pub fn power(chains: &[Chain], steps: Steps) -> Result<(Chain, Report<Solved>)> {
    let Steps::Count(steps) = steps else { return Err(no_limit()) };
    let power = Chain::matrix_after(chains, steps)?;
    let report = took(&power, steps);
    Ok((power, report))
}

fn took(chain: &Chain, steps: u64) -> Report<Solved> {
    Solved::report(chain, format!("took {}", counted(steps as usize, "step")), [])
}

fn no_limit() -> Error {
    Error::usage("`steps` inf takes one chain and a `start`")
}
