//! The table that compares models record by record.

use std::sync::Arc;

use mendov_io::{Error, Result, Row, Sink, Text};
use mendov_seq::Alphabet;

use crate::options::{Argument, Kind, Value};

/// A model, and what a table calls it.
#[derive(Debug)]
pub struct Named<T> {
    /// Any text.
    pub name: String,
    /// The model.
    pub value: Arc<T>,
}

/// The prior weights of models.
#[derive(Clone, Debug, PartialEq)]
pub enum Prior {
    /// In the order of the models.
    InOrder(Vec<f64>),
    /// By their names.
    ByName(Vec<(String, f64)>),
}

impl Argument for Prior {
    fn kind() -> Kind {
        Kind::Other("numbers")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Named(_) => Vec::parse(value).map(Self::ByName),
            _ => Vec::parse(value).map(Self::InOrder),
        }
    }
}

/// A record under one model.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Likelihood {
    /// The record.
    pub id: Text,
    /// The model's name.
    pub model: Text,
    /// The record's length.
    pub length: usize,
    /// The natural logarithm of its probability.
    pub log_likelihood: f64,
    /// The model's posterior. It is a column only if there are several models.
    pub posterior: f64,
    /// The model against the best other one. It is a column only for several chains.
    pub log_odds_bits: f64,
}

pub(super) struct Comparison {
    names: Vec<Text>,
    priors: Vec<f64>,
}

impl Comparison {
    /// No prior means equal weights. A single model's table loses the columns that compare.
    pub fn new<T>(
        models: &[Named<T>],
        alphabet: impl Fn(&T) -> &Alphabet,
        prior: Option<&Prior>,
        rows: &mut Sink<Likelihood>,
    ) -> Result<Self> {
        let first = models.first().ok_or_else(|| Error::usage("no model was given"))?;
        if let Some(other) = models.iter().find(|model| alphabet(&model.value) != alphabet(&first.value)) {
            let problem = format!("its alphabet is not that of {}; models are compared over one", first.name);
            return Err(Error::new(problem).in_file(&other.name));
        }
        let names: Vec<Text> = models.iter().map(|model| Text::from(&model.name)).collect();
        let priors = match prior {
            None => vec![1.0; names.len()],
            Some(Prior::InOrder(weights)) => weights.clone(),
            Some(Prior::ByName(weights)) => {
                let weight = |name: &Text| weights.iter().find(|(own, _)| name == own).map(|entry| entry.1);
                names.iter().filter_map(weight).filter(|_| weights.len() == names.len()).collect()
            }
        };
        let are_weights =
            priors.iter().all(|prior| (0.0..1e300).contains(prior)) && priors.iter().sum::<f64>() > 0.0;
        if priors.len() != names.len() || !are_weights {
            let (count, all) = (names.len(), names.join(", "));
            let advice = format!(
                "give one weight for each of the {count} models ({all}), none negative and not all zero"
            );
            return Err(Error::of_option("prior", advice));
        }
        if names.len() == 1 {
            rows.omit(&["posterior", "log_odds_bits"]);
        }
        Ok(Self { names, priors })
    }

    /// Adds the rows of a batch. `scores` holds a list for each model, and `record` gives a record's id
    /// and length.
    pub fn write<'a>(
        &self,
        rows: &mut Sink<Likelihood>,
        record: impl Fn(usize) -> (&'a str, usize) + Sync,
        scores: &[Vec<f64>],
    ) -> Result<()> {
        rows.extend_in_parallel(scores[0].len(), |index, rows| {
            let (id, length) = record(index);
            let own = |model: usize| scores[model][index];
            let posteriors = match scores.len() {
                1 => Vec::new(),
                models => mendov_prob::bayes(&self.priors, &(0..models).map(own).collect::<Vec<_>>()),
            };
            for (model, name) in self.names.iter().enumerate() {
                let rivals = (0..scores.len()).filter(|&other| other != model).map(own);
                rows.push(Likelihood {
                    id: id.into(),
                    model: name.clone(),
                    length,
                    log_likelihood: own(model),
                    posterior: posteriors.get(model).copied().unwrap_or(1.0),
                    log_odds_bits: (own(model) - rivals.fold(f64::NEG_INFINITY, f64::max))
                        / std::f64::consts::LN_2,
                });
            }
        })
    }
}
