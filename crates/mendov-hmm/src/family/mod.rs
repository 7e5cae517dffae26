//! Emission families: the distributions that a state can give to numbers.
//!
//! Each is a file that implements [`Distribution`] and [`Density`].

mod bernoulli;
mod beta_binomial;
mod categorical;
mod covariance;
mod gaussian;
mod kernel;
mod mixture;
mod multinomial;
mod multivariate;
mod negative_binomial;
mod newton;
mod parameter;
mod poisson;
mod student;

use std::ops::Range;

pub(crate) use kernel::Kernel;
use kernel::{Density, Values};
use mendov_prob::random::Stream;
pub(crate) use parameter::{Kind, Parameter};

use crate::{Error, Numbers};

/// A kind of distribution, with its parameters in the order that a state holds them.
///
/// The statistics are sums over the positions that have a value, weighted by the state's posterior.
/// `n` is the sum of those weights, and `d` a value less the present mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// `mean` and `sd` of each column, with the statistics n, Σd and Σd² column by column. If `full`,
    /// `mean` and `covariance`, with n, the vector Σd and the lower triangle of Σddᵀ row by row.
    ///
    /// A mixture has the components' `weight`, all their means, and then all their spreads. The
    /// statistics of each component are its own n, and then those above.
    Gaussian {
        /// The columns that it joins.
        columns: usize,
        /// Whether they may be correlated.
        full: bool,
        /// More than one make a mixture.
        components: usize,
    },
    /// `mean`, `scale` and `df`.
    StudentT,
    /// `mean`, with n and the sum of the counts.
    Poisson,
    /// `mean` and `size`. The variance is mean + mean² / size.
    NegativeBinomial,
    /// The probability `p` of a one, with n and the ones.
    Bernoulli,
    /// Two columns, the successes and the trials. `mean` is α / (α + β), and `concentration` α + β.
    BetaBinomial,
    /// The probabilities `p` of the codes from 0, with the count of each.
    Categorical {
        /// The number of codes.
        categories: usize,
    },
    /// A column of counts for each category; their probabilities `p`, with the sum of each column.
    Multinomial {
        /// The number of categories.
        columns: usize,
    },
}

impl Family {
    /// One column with a mean and a standard deviation.
    pub const GAUSSIAN: Self = Self::Gaussian { columns: 1, full: false, components: 1 };
    /// Every family, at its smallest.
    pub const ALL: [Self; 8] = [
        Self::GAUSSIAN,
        Self::StudentT,
        Self::Poisson,
        Self::NegativeBinomial,
        Self::Bernoulli,
        Self::BetaBinomial,
        Self::Categorical { categories: 2 },
        Self::Multinomial { columns: 2 },
    ];
    /// The most parameters of one family in one state.
    pub const MOST_PARAMETERS: usize = 1 << 20;

    /// The name in a model file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian { .. } => "gaussian",
            Self::StudentT => "student-t",
            Self::Poisson => "poisson",
            Self::NegativeBinomial => "negative-binomial",
            Self::Bernoulli => "bernoulli",
            Self::BetaBinomial => "beta-binomial",
            Self::Categorical { .. } => "categorical",
            Self::Multinomial { .. } => "multinomial",
        }
    }

    /// The values that it takes from each position.
    pub fn columns(self) -> usize {
        match self {
            Self::Gaussian { columns, .. } | Self::Multinomial { columns } => columns,
            Self::BetaBinomial => 2,
            _ => 1,
        }
    }

    pub(crate) fn kernel(self) -> Box<dyn Kernel> {
        use mixture::Mixture;
        match self {
            Self::Gaussian { columns, full: false, components: 1 } => {
                Box::new(gaussian::Gaussian { columns })
            }
            Self::Gaussian { columns, full: true, components: 1 } => {
                Box::new(multivariate::Multivariate { columns })
            }
            Self::Gaussian { columns, full: false, components } => {
                Box::new(Mixture::new(gaussian::Gaussian { columns }, components))
            }
            Self::Gaussian { columns, full: true, components } => {
                Box::new(Mixture::new(multivariate::Multivariate { columns }, components))
            }
            Self::StudentT => Box::new(student::StudentT),
            Self::Poisson => Box::new(poisson::Poisson),
            Self::NegativeBinomial => Box::new(negative_binomial::NegativeBinomial),
            Self::Bernoulli => Box::new(bernoulli::Bernoulli),
            Self::BetaBinomial => Box::new(beta_binomial::BetaBinomial),
            Self::Categorical { categories } => Box::new(categorical::Categorical { categories }),
            Self::Multinomial { columns } => Box::new(multinomial::Multinomial { columns }),
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let size = match *self {
            Self::Gaussian { columns, full, components } => {
                columns.saturating_mul(components).saturating_mul(if full { columns } else { 1 })
            }
            Self::Categorical { categories } => categories,
            _ => self.columns(),
        };
        if (1..=Self::MOST_PARAMETERS).contains(&size) {
            Ok(())
        } else {
            Err(format!(
                "a {} track needs 1 to {} values in each parameter",
                self.name(),
                Self::MOST_PARAMETERS
            ))
        }
    }

    /// Each parameter, with its place among the family's.
    pub(crate) fn parameters(self) -> Vec<(Parameter, Range<usize>)> {
        parameter::placed(self.kernel().parameters())
    }

    pub(crate) fn check_parameters(self, values: &[f64]) -> Result<(), String> {
        self.parameters().into_iter().try_for_each(|(parameter, range)| parameter.check(&values[range]))
    }
}

/// Some columns of the data, and the family that every state gives them.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// What the model file calls it.
    pub name: String,
    /// Its distribution.
    pub family: Family,
    /// The names of its columns.
    pub columns: Vec<String>,
}

impl Track {
    /// A track that is the one column of its name.
    pub fn new(name: impl Into<String>, family: Family) -> Self {
        let name = name.into();
        Self { columns: vec![name.clone()], name, family }
    }
}

/// Where a family's numbers lie among those of all families.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub columns: Range<usize>,
    pub parameters: Range<usize>,
    /// A state's first statistic is its number of positions, and belongs to no family.
    pub statistics: Range<usize>,
}

pub(crate) fn places(families: impl IntoIterator<Item = Family>) -> Vec<Place> {
    kernels(families).into_iter().map(|(_, place)| place).collect()
}

/// Each family's kernel, with its place.
pub(crate) fn kernels(families: impl IntoIterator<Item = Family>) -> Vec<(Box<dyn Kernel>, Place)> {
    let mut last = Place { columns: 0..0, parameters: 0..0, statistics: 0..1 };
    let after = |range: &Range<usize>, length| range.end..range.end + length;
    let place = |family: Family| {
        let kernel = family.kernel();
        last = Place {
            columns: after(&last.columns, family.columns()),
            parameters: after(&last.parameters, kernel.parameters().iter().map(Parameter::len).sum()),
            statistics: after(&last.statistics, kernel.statistics()),
        };
        (kernel, last.clone())
    };
    families.into_iter().map(place).collect()
}

/// One state's part in the estimate of a parameter. Tied states are members together.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub statistics: &'a [f64],
    /// The parameters that the statistics were taken under.
    pub old: &'a [f64],
    /// The same, with those before the present one already estimated.
    pub new: &'a [f64],
}

/// The sum of a statistic over the members.
fn total(members: &[Member<'_>], statistic: usize) -> f64 {
    members.iter().map(|member| member.statistics[statistic]).sum()
}

/// A quotient of statistics, unless the denominator is too small to say anything.
fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator > 1e-100).then(|| numerator / denominator)
}

/// The mean and the variance of the values that are not missing.
pub(crate) fn moments(values: impl Iterator<Item = f64> + Clone) -> Option<(f64, f64)> {
    let values = values.filter(|value| !value.is_nan());
    let count = values.clone().count() as f64;
    let mean = ratio(values.clone().sum(), count)?;
    Some((mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / count))
}

/// No estimate of a probability or a rate is lower, so that new data stays possible.
const SMALLEST_RATE: f64 = 1e-12;
/// Whole numbers above this are not all exact.
const LARGEST_COUNT: f64 = 1e15;
const NO_COUNT: &str = "is no count; this family takes whole numbers from 0 up";
/// What `draw` gives a family that describes shares, and not totals.
const DRAWN_TRIALS: u64 = 20;

/// What a family knows of its parameters and its data. `floors` are the smallest standard
/// deviations that its columns allow.
pub(crate) trait Distribution: Send + Sync {
    fn parameters(&self) -> Vec<Parameter>;

    /// Refuses values that it cannot emit, in its columns from `first` on.
    fn check_values(&self, _numbers: &Numbers<'_>, _first: usize) -> Result<(), Error> {
        Ok(())
    }

    /// What its [`Density`] needs of one state's parameters, in a length that they do not change.
    fn constants(&self, parameters: &[f64]) -> Vec<f64>;

    /// The number of sufficient statistics.
    fn statistics(&self) -> usize;

    /// The M step for one of the parameters, given the others. None if there is no data for it.
    fn update(&self, parameter: usize, members: &[Member<'_>], floors: &[f64]) -> Option<Vec<f64>>;

    /// Rough parameters for these rows. None if there is no data among them.
    fn start(&self, rows: &[&[f64]], floors: &[f64], rng: &mut Stream) -> Option<Vec<f64>>;

    /// Whether the spread is below `floors` in some direction.
    fn is_narrower(&self, _parameters: &[f64], _floors: &[f64]) -> bool {
        false
    }

    /// What states are ordered by.
    fn mean(&self, parameters: &[f64]) -> f64 {
        parameters[0]
    }

    /// Adds numbers in which rows that are alike lie close together.
    fn features(&self, row: &[f64], features: &mut Vec<f64>) {
        features.extend(row);
    }

    /// Adds a random row.
    fn draw(&self, parameters: &[f64], rng: &mut Stream, row: &mut Vec<f64>);
}
