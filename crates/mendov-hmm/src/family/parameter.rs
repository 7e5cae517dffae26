//! The named parameters of a family.

use std::ops::Range;

use mendov_prob::make_distribution;

use super::covariance::cholesky;
use crate::Numbers;

/// What values a parameter may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Any, in the units of the column that the last index names.
    Location,
    /// Above zero, in those units.
    Scale,
    /// Symmetric and positive definite in the last two indices.
    Covariance,
    /// Zero or more.
    Rate,
    /// Above zero.
    PositiveRate,
    /// Above zero, and without a unit.
    Shape,
    /// From zero to one.
    Probability,
    /// Between zero and one.
    Proportion,
    /// Probabilities that sum to one.
    Distribution,
}

impl Kind {
    pub fn is_spread(self) -> bool {
        matches!(self, Self::Scale | Self::Covariance)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    /// The length along each index; none for a single number.
    pub shape: Vec<usize>,
}

impl Parameter {
    pub fn new(name: &'static str, kind: Kind, shape: &[usize]) -> Self {
        Self { name, kind, shape: shape.to_vec() }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The length along the last index.
    pub fn width(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// The number of values that an estimate is free to choose.
    pub fn freedom(&self, values: &[f64]) -> usize {
        match self.kind {
            Kind::Covariance => self.len() / self.width() * (self.width() + 1) / 2,
            Kind::Distribution => values.iter().filter(|&&p| p > 0.0).count() - 1,
            _ => self.len(),
        }
    }

    /// [`Parameter::check`], after a distribution that is within 0.01 of one has been normalised.
    pub fn check_as_typed(&self, values: &mut [f64]) -> Result<(), String> {
        if self.kind == Kind::Distribution {
            // What this cannot mend, the check reports.
            let _ = make_distribution(values);
        }
        self.check(values)
    }

    pub fn check(&self, values: &[f64]) -> Result<(), String> {
        const MOST: f64 = Numbers::LARGEST;
        let (allowed, advice) = match self.kind {
            Kind::Location => (-MOST..=MOST, "a finite number"),
            Kind::Covariance => (-MOST * MOST..=MOST * MOST, "finite numbers"),
            Kind::Scale | Kind::PositiveRate => (1.0 / MOST..=MOST, "a number above 0"),
            Kind::Shape => (1e-10..=1e10, "a number from 1e-10 to 1e10"),
            Kind::Rate => (0.0..=MOST, "a number from 0 up"),
            Kind::Proportion => (1.0 / MOST..=1_f64.next_down(), "a number between 0 and 1"),
            Kind::Probability | Kind::Distribution => (0.0..=1.0, "a number from 0 to 1"),
        };
        let name = self.name;
        if let Some(value) = values.iter().find(|value| !allowed.contains(value)) {
            return Err(format!("{name} is {value}; give {advice}"));
        }
        let (sum, width): (f64, _) = (values.iter().sum(), self.width());
        let is_covariance = |matrix: &[f64]| {
            let at = |i: usize, j: usize| matrix[i * width + j];
            let is_mirrored =
                |(i, j)| (at(i, j) - at(j, i)).abs() <= 1e-6 * at(i, i).sqrt() * at(j, j).sqrt();
            cholesky(matrix).is_some()
                && (0..width).flat_map(|i| (0..i).map(move |j| (i, j))).all(is_mirrored)
        };
        match self.kind {
            Kind::Distribution if (sum - 1.0).abs() > 1.001e-5 => {
                Err(format!("{name} sums to {sum}; make it sum to 1"))
            }
            Kind::Covariance if !values.chunks_exact(width * width).all(is_covariance) => {
                Err(format!("{name} must be symmetric and positive definite"))
            }
            _ => Ok(()),
        }
    }
}

/// Parameters with their places when they lie end to end.
pub(super) fn placed(parameters: Vec<Parameter>) -> Vec<(Parameter, Range<usize>)> {
    let mut end = 0;
    let place = |parameter: Parameter| {
        end += parameter.len();
        let range = end - parameter.len()..end;
        (parameter, range)
    };
    parameters.into_iter().map(place).collect()
}
