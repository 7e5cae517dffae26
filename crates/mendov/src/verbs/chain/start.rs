//! Where a chain starts.

use mendov_io::{Error, Result};

use crate::options::{Argument, Kind, Value};
use crate::verbs::counted;

/// A distribution over a chain's states.
#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    /// A state's name, or else `uniform`, `NAME=P,…` or `P,…`.
    Text(String),
    /// The probabilities of some states.
    ByName(Vec<(String, f64)>),
    /// A probability for every state.
    InOrder(Vec<f64>),
}

impl Argument for Start {
    fn kind() -> Kind {
        Kind::Other("start")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Text(text) => Ok(Self::Text(text)),
            Value::Named(_) => Vec::parse(value).map(Self::ByName),
            Value::List(_) => Vec::parse(value).map(Self::InOrder),
            _ => Err("give a state's name as text; unnamed states are '1', '2' and so on".into()),
        }
    }
}

impl Start {
    /// The probability of each of `size` states, which `state` finds by name.
    pub(super) fn distribution(
        &self,
        size: usize,
        state: &dyn Fn(&str) -> Result<usize>,
    ) -> Result<Vec<f64>> {
        let mut start = vec![0.0; size];
        match self {
            Self::Text(text) => match state(text) {
                Ok(state) => start[state] = 1.0,
                Err(_) if text == "uniform" => start.fill(1.0 / size as f64),
                Err(_) if text.contains(['=', ',']) => return Self::listed(text)?.distribution(size, state),
                Err(error) => return Err(error),
            },
            Self::ByName(shares) => {
                for (name, share) in shares {
                    start[state(name)?] += share;
                }
            }
            Self::InOrder(shares) => start.clone_from(shares),
        }
        if start.len() != size || mendov_prob::make_distribution(&mut start).is_err() {
            let states = counted(size, "state");
            return Err(Error::usage(format_args!("`start` must be a distribution over the {states}")));
        }
        Ok(start)
    }

    fn listed(text: &str) -> Result<Self> {
        let list = Value::Text(text.into());
        let start = if text.contains('=') {
            Vec::parse(list).map(Self::ByName)
        } else {
            Vec::parse(list).map(Self::InOrder)
        };
        start.map_err(|problem| Error::of_option("start", problem))
    }
}
