//! A model over numbers, started from the data.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mendov_hmm::{Family, Model, Track, Trained, Training};
use mendov_io::{Error, Result, Row, Sink, excerpt};
use mendov_seq::signal::Signals;

use super::measured::{Measured, check_gaps};
use super::observed::Observed;
use super::train;
use crate::options::{self, Argument, Kind, Options as _, Value, choices};
use crate::verbs::{Report, Source, counted};

const MOST_STATES: usize = Model::MOST_FITTED_STATES;
const MOST_CATEGORIES: f64 = 10_000.0;

/// Which model to fit.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The number of states to fit to numbers; from a range such as 2-8, the lowest BIC is kept
    #[option(value = "K", conflicts = "model", requires = "family", heading = "A model from the data")]
    pub states: Option<States>,
    /// The distribution of the numbers: gaussian, student-t, poisson, negative-binomial, bernoulli,
    /// beta-binomial, categorical or multinomial. Tracks may differ, as in reads=poisson,ratio=gaussian, and
    /// have several columns, as in methylated+depth=beta-binomial
    #[option(value = "F", requires = "states", heading = "A model from the data")]
    pub family: Option<Families>,
    /// With "full", Gaussian tracks may vary together within a state
    #[option(default = "diagonal", requires = "states", heading = "A model from the data")]
    pub covariance: Covariance,
    /// Make the Gaussian tracks of each state a mixture of so many components
    #[option(default = 1, range = 1..=100, requires = "states", heading = "A model from the data")]
    pub components: usize,
}

/// The numbers of states to try.
#[derive(Clone, Debug, PartialEq)]
pub struct States(pub RangeInclusive<usize>);

impl Argument for States {
    fn kind() -> Kind {
        Kind::Other("count or range")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let range = if let Value::List(_) = value {
            let counts = Vec::<usize>::parse(value)?;
            let are_in_turn = counts.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1));
            counts.first().copied().zip(counts.last().copied()).filter(|_| are_in_turn)
        } else {
            let text = value.text()?;
            let (least, most) = text.split_once(['-', '–']).unwrap_or((&text, &text));
            least.trim().parse().ok().zip(most.trim().parse().ok())
        };
        match range {
            Some((least @ 1.., most @ ..=MOST_STATES)) if least <= most => Ok(Self(least..=most)),
            _ => Err(format!("give a number from 1 to {MOST_STATES}, or a range such as 2-8")),
        }
    }
}

/// A family, before the data has settled its size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant is the distribution's own name")]
pub enum Distribution {
    Gaussian,
    StudentT,
    Poisson,
    NegativeBinomial,
    Bernoulli,
    BetaBinomial,
    Categorical,
    Multinomial,
}

choices!(Distribution {
    "gaussian|normal" => Gaussian,
    "student-t" => StudentT,
    "poisson" => Poisson,
    "negative-binomial" => NegativeBinomial,
    "bernoulli" => Bernoulli,
    "beta-binomial" => BetaBinomial,
    "categorical" => Categorical,
    "multinomial" => Multinomial,
});

/// The family of each track.
#[derive(Clone, Debug, PartialEq)]
pub enum Families {
    /// One for all columns. Beta-binomial tracks take them in pairs, and a multinomial takes them all.
    All(Distribution),
    /// Those of the columns that are named. Several columns of one track have `+` between them.
    Named(Vec<(String, Distribution)>),
}

impl Argument for Families {
    fn kind() -> Kind {
        Kind::Other("families")
    }

    fn parse(value: Value) -> Result<Self, String> {
        match &value {
            Value::Text(text) if !text.contains('=') => Distribution::parse(value).map(Self::All),
            _ => Vec::parse(value).map(Self::Named),
        }
    }
}

/// Whether Gaussian tracks vary together within a state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Covariance {
    /// They do not.
    Diagonal,
    /// Each state has a covariance matrix.
    Full,
}

choices!(Covariance { "diagonal|diag" => Diagonal, "full" => Full });

/// The fit with one number of states.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Candidate {
    /// That number.
    pub states: usize,
    /// The natural logarithm of the data's probability.
    pub log_likelihood: f64,
    /// The number of values that training was free to choose.
    pub free_parameters: usize,
    /// Akaike's information criterion; lower is better.
    pub aic: f64,
    /// The Bayesian information criterion; lower is better.
    pub bic: f64,
}

impl Candidate {
    pub(crate) fn of(trained: &Trained) -> Self {
        let Trained { log_likelihood, free_parameters, .. } = *trained;
        let states = trained.model.states().len();
        Self { states, log_likelihood, free_parameters, aic: trained.aic(), bic: trained.bic() }
    }
}

/// Fits a model with each number of states, and gives the best by BIC.
pub fn run(
    source: &Source,
    options: &Options,
    training: &train::Options,
    comparison: &mut Sink<Candidate>,
    sinks: &mut train::Sinks<'_>,
) -> Result<Report<train::Summary>> {
    options.check()?;
    training.check()?;
    let (Some(States(counts)), Some(families)) = (&options.states, &options.family) else {
        return Err(Error::usage("give `model`, or for numbers `states` and `family`"));
    };
    let mut signals = source.read_numbers(families.columns())?;
    let tracks = options.tracks(families, &signals)?;
    check_gaps(&mut signals, source, &tracks)?;
    let signals = Arc::new(signals);
    let data = Measured::new(&signals, 0..signals.records().len())?;

    let criterion = |fit: &Trained| fit.bic() + 2.0 * fit.unearned;
    let mut best: Option<(usize, Trained)> = None;
    for states in counts.clone() {
        let trained =
            Model::fit(tracks.clone(), states, &data.batch(), &training.training(Training::for_numbers()))
                .map_err(|error| data.locate(error.into(), ""))?;
        comparison.push(Candidate::of(&trained))?;
        if best.as_ref().is_none_or(|(_, best)| criterion(&trained) < criterion(best)) {
            best = Some((states, trained));
        }
    }
    let (states, trained) = best.ok_or_else(|| Error::of_option("states", "the range is empty"))?;
    let mut warnings = signals.warnings.clone();
    if counts.start() < counts.end() && states == *counts.end() {
        let most = counted(states, "state");
        warnings.push(format!("BIC is best at {most}, the most that were tried; more may fit better still"));
    }
    train::report(trained, None, training, sinks, warnings)
}

impl Families {
    /// The columns of each track that is named. The Gaussian ones follow the first of them, so that
    /// they can be joined.
    fn named(&self) -> Vec<(Vec<String>, Distribution)> {
        let Self::Named(named) = self else { return Vec::new() };
        let columns = |(name, family): &(String, Distribution)| match family {
            Distribution::BetaBinomial | Distribution::Multinomial => {
                (name.split('+').map(|name| name.trim().to_owned()).collect(), *family)
            }
            _ => (vec![name.clone()], *family),
        };
        let mut tracks: Vec<_> = named.iter().map(columns).collect();
        let first = tracks.iter().position(|(_, family)| *family == Distribution::Gaussian).unwrap_or(0);
        tracks[first..].sort_by_key(|(_, family)| *family != Distribution::Gaussian);
        tracks
    }

    fn columns(&self) -> Vec<String> {
        self.named().into_iter().flat_map(|(columns, _)| columns).collect()
    }
}

impl Options {
    fn tracks(&self, families: &Families, signals: &Signals) -> Result<Vec<Track>> {
        let all = signals.columns();
        let mut groups = match *families {
            Families::Named(_) => families.named(),
            Families::All(family) => {
                let size = match family {
                    Distribution::BetaBinomial => 2,
                    Distribution::Multinomial => all.len(),
                    _ => 1,
                };
                all.chunks(size).map(|columns| (columns.to_vec(), family)).collect()
            }
        };
        if self.covariance == Covariance::Full || self.components > 1 {
            let is_gaussian = |(_, family): &(Vec<String>, Distribution)| *family == Distribution::Gaussian;
            let Some(first) = groups.iter().position(is_gaussian) else {
                return Err(Error::usage(
                    "`covariance` and `components` are for Gaussian tracks, and there are none",
                ));
            };
            let joined =
                groups.extract_if(.., |group| is_gaussian(group)).flat_map(|(columns, _)| columns).collect();
            groups.insert(first, (joined, Distribution::Gaussian));
        }
        let track = |(columns, family): (Vec<String>, Distribution)| {
            Ok(Track { name: columns.join("_"), family: self.family(family, &columns, signals)?, columns })
        };
        groups.into_iter().map(track).collect()
    }

    fn family(&self, family: Distribution, columns: &[String], signals: &Signals) -> Result<Family> {
        let refuse = |needs: &str| {
            let name = excerpt(columns.join("+").as_bytes());
            Err(Error::of_option("family", format_args!("for '{name}': {needs}")))
        };
        Ok(match (family, columns.len()) {
            (Distribution::Gaussian, columns) => {
                let full = self.covariance == Covariance::Full && columns > 1;
                Family::Gaussian { columns, full, components: self.components }
            }
            (Distribution::StudentT, _) => Family::StudentT,
            (Distribution::Poisson, _) => Family::Poisson,
            (Distribution::NegativeBinomial, _) => Family::NegativeBinomial,
            (Distribution::Bernoulli, _) => Family::Bernoulli,
            (Distribution::BetaBinomial, 2) => Family::BetaBinomial,
            (Distribution::BetaBinomial, _) => {
                return refuse("a beta-binomial track has two columns, as in SUCCESSES+TRIALS=beta-binomial");
            }
            (Distribution::Multinomial, 1) => {
                return refuse("a multinomial track has several columns, as in A+B+C=multinomial");
            }
            (Distribution::Multinomial, columns) => Family::Multinomial { columns },
            (Distribution::Categorical, _) => {
                let place = signals.columns().iter().position(|name| *name == columns[0]).unwrap_or(0);
                let codes = signals.values()[place..].iter().step_by(signals.columns().len());
                // A larger code is then refused with its place.
                let largest = codes.copied().filter(|&code| code < MOST_CATEGORIES).fold(1.0, f64::max);
                Family::Categorical { categories: largest as usize + 1 }
            }
        })
    }
}
