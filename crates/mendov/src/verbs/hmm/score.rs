//! Likelihoods, joint probabilities and the comparison of models.

use mendov_hmm::{Batch, Engine, Labelled, Labelling, Model};
use mendov_io::{Error, Result, Sink};

use super::Labels;
use super::observed::Observed;
use super::records::for_each_batch;
use crate::options::{self, Argument, Kind, Value};
use crate::verbs::comparison::Comparison;
use crate::verbs::{Likelihood, Named, Prior, Processed, Report, Source};

/// How to score.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// How probable each model is beforehand, as in 0.9,0.1; by default they are equal
    #[option(value = "LIST", hyphens)]
    pub prior: Option<Prior>,
    /// Score the sequence together with this path: a state or label for each letter, as in BBPP or a,a,b
    #[option(conflicts = "labels", hyphens)]
    pub path: Option<Path>,
}

/// A state for each letter, or else a label for each.
#[derive(Clone, Debug, PartialEq)]
pub enum Path {
    /// One character each, or names with commas or spaces between them.
    Text(String),
    /// The names.
    Names(Vec<String>),
    /// Indices of [`Model::states`].
    Indices(Vec<usize>),
}

impl Argument for Path {
    fn kind() -> Kind {
        Kind::Other("path of states")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match &value {
            Value::List(items) if matches!(items.first(), Some(Value::Integer(_))) => {
                Vec::parse(value).map(Self::Indices)
            }
            Value::List(_) => Vec::parse(value).map(Self::Names),
            _ => value.text().map(Self::Text),
        }
    }
}

/// Gives each record's log-likelihood under each model. With labels or a path, that is their joint
/// probability with the record.
pub fn run(
    models: &[Named<Model>],
    source: &Source,
    mut labels: Option<Labels>,
    options: &Options,
    rows: &mut Sink<Likelihood>,
) -> Result<Report<Processed>> {
    rows.omit(&["log_odds_bits"]);
    let differs = |model: &&Named<Model>| model.value.columns().ne(models[0].value.columns());
    if let Some(other) = models.iter().find(differs) {
        let problem = format!(
            "its tracks are not those of {}; give each model the same ones, in one order",
            models[0].name
        );
        return Err(Error::new(problem).in_file(&other.name));
    }
    let comparison = Comparison::new(models, Model::alphabet, options.prior.as_ref(), rows)?;
    for model in models {
        labels.iter().try_for_each(|labels| labels.check(&model.value))?;
    }
    let mut report = for_each_batch(source, &models[0].value, "scored", |batch, _| {
        let score = |model: &Model| {
            if let Some(path) = &options.path {
                return path.joint_probabilities(model, batch);
            }
            let labellings = labels.as_mut().map(|labels| labels.labellings(model, batch)).transpose()?;
            Ok(Batch { labellings: labellings.as_deref(), ..batch.batch() }.log_likelihoods(model)?)
        };
        let scores: Vec<_> = models.iter().map(|model| &*model.value).map(score).collect::<Result<_>>()?;
        comparison.write(rows, |index| (batch.id(index), batch.length(index)), &scores)
    })?;
    if let Some(labels) = labels {
        report.warnings.extend(labels.unmatched(source)?);
    }
    Ok(report)
}

impl Path {
    fn names<'a>(&'a self, model: &'a Model) -> Result<Vec<&'a str>> {
        match self {
            Self::Names(names) => Ok(names.iter().map(String::as_str).collect()),
            Self::Indices(indices) => {
                let advice =
                    format!("give states' names, or their indices from 0 to {}", model.states().len() - 1);
                let name = |&index: &usize| model.states().get(index).map(|state| state.name.as_str());
                indices
                    .iter()
                    .map(name)
                    .collect::<Option<_>>()
                    .ok_or_else(|| Error::of_option("path", advice))
            }
            Self::Text(text) if model.state(text).is_ok() || model.label(text).is_ok() => Ok(vec![text]),
            Self::Text(text) => {
                let is_separator = |c: char| c == ',' || c.is_whitespace();
                let mut names: Vec<&str> = if text.contains(is_separator) {
                    text.split(is_separator).collect()
                } else {
                    text.split("").collect()
                };
                names.retain(|name| !name.is_empty());
                Ok(names)
            }
        }
    }

    /// The group of each of the engine's states, and the group at each step.
    fn steps<'a>(&self, model: &'a Model) -> Result<(&'a [usize], Vec<usize>)> {
        let names = self.names(model)?;
        let state = |name: &&str| model.state(name).ok().filter(|&state| !model.states()[state].is_silent());
        let label = |name: &&str| model.label(name).ok();
        if let Some(states) = names.iter().map(state).collect() {
            return Ok((model.owners(), states));
        } else if let Some(labels) = names.iter().map(label).collect() {
            return Ok((model.state_labels(), labels));
        }
        let unknown = names.iter().position(|name| state(name).is_none() && label(name).is_none());
        let step = unknown.or(names.iter().position(|name| label(name).is_none())).unwrap_or(0);
        let problem = model.state(names[step]).and_then(|_| model.label(names[step])).err();
        Err(Error::new(format_args!(
            "`path`, step {}: {}; give emitting states throughout, or labels throughout",
            step + 1,
            problem.map(|problem| problem.to_string()).unwrap_or_default()
        )))
    }

    fn joint_probabilities(&self, model: &Model, batch: &dyn Observed) -> Result<Vec<f64>> {
        let (groups, steps) = self.steps(model)?;
        if let Some(index) = (0..batch.count()).find(|&index| batch.length(index) != steps.len()) {
            let (own, other) = (steps.len(), batch.length(index));
            let problem =
                format!("`path` has length {own} but the sequence {other}; give one state for each letter");
            return Err(Error::new(problem).in_record(batch.id(index)));
        }
        let labelling: Labelling =
            (0..).zip(steps).map(|(position, group)| (position..position + 1, group)).collect();
        let (emissions, labellings) = (batch.emissions(model)?, vec![labelling; batch.count()]);
        Ok(Engine::new(model.graph(), &Labelled::new(&*emissions, groups, &labellings)?)?.log_likelihoods())
    }
}
