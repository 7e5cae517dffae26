//! Expectation-maximisation of a motif (Lawrence and Reilly 1990; Bailey and Elkan 1994), and the
//! evidence by which motifs are compared.

use std::convert::Infallible;

use mendov_prob::em::{self, Problem, Step};
use mendov_prob::normalise;

use super::occupancy::Layout;
use super::windows::{Windows, rows};
use super::{Model, Occupancy, Setting};

/// The E step.
pub(super) struct Expectation {
    /// The probability that each window is a site.
    pub posteriors: Vec<f64>,
    /// Of the model over the background alone.
    pub log_likelihood_ratio: f64,
}

impl Expectation {
    pub fn new(setting: &Setting<'_>, windows: &Windows, model: &Model) -> Self {
        let (occupancy, width) = (setting.search.occupancy, windows.width);
        let (table, prior) =
            (rows(&model.frequencies, setting.search.residues.count()), occupancy.prior(model.rate, width));
        let (mut posteriors, mut odds) = (Vec::with_capacity(windows.places.len()), Vec::new());
        let mut log_likelihood_ratio = occupancy.ln_empty(model.rate, windows.capacity);
        for group in &windows.groups {
            windows.weigh(group.windows.clone(), &table, prior * group.share, &mut odds);
            let layout = Layout { places: &windows.places[group.windows.clone()], width };
            log_likelihood_ratio += occupancy.posterior(layout, &mut odds);
            posteriors.extend(&odds);
        }
        Self { posteriors, log_likelihood_ratio }
    }

    /// The mean posterior probability of a site.
    pub fn certainty(&self) -> f64 {
        self.posteriors.iter().map(|p| p * p).sum::<f64>() / self.posteriors.iter().sum::<f64>()
    }
}

/// A lower bound on the log Bayes factor of a motif of this width over the background alone. It is
/// the variational bound with sites distributed as in `expectation`, which is that of `model`.
pub(super) fn evidence(
    setting: &Setting<'_>,
    windows: &Windows,
    model: &Model,
    expectation: &Expectation,
) -> f64 {
    let counts = windows.count(setting, &expectation.posteriors);
    let fitted: f64 = counts.iter().zip(&model.frequencies).map(|(count, p)| count * p.ln()).sum();
    let copies = if setting.search.palindrome { 2.0 } else { 1.0 };
    let marginal = |column: &[f64]| {
        setting.prior.mixture.ln_evidence(&column.iter().map(|count| copies * count).collect::<Vec<_>>())
            / copies
    };
    let integrated: f64 = counts.chunks(setting.search.residues.count()).map(marginal).sum();
    expectation.log_likelihood_ratio - fitted + integrated
}

/// The parameters are the frequencies, and then the rate.
struct Fitting<'a> {
    setting: &'a Setting<'a>,
    windows: &'a Windows,
    pseudocounts: Vec<f64>,
}

impl Fitting<'_> {
    fn model(&self, parameters: &[f64]) -> Model {
        let (&rate, frequencies) = parameters.split_last().expect("there is a rate");
        Model { width: self.windows.width, frequencies: frequencies.to_vec(), rate }
    }
}

impl Problem for Fitting<'_> {
    type Error = Infallible;

    fn step(&mut self, parameters: &[f64]) -> Result<Step, Infallible> {
        let (model, occupancy) = (self.model(parameters), self.setting.search.occupancy);
        let expectation = Expectation::new(self.setting, self.windows, &model);
        let mut next = self.windows.count(self.setting, &expectation.posteriors);
        let mut objective = expectation.log_likelihood_ratio;
        for ((count, p), b) in next.iter_mut().zip(&model.frequencies).zip(self.pseudocounts.iter().cycle()) {
            *count += b;
            objective += b * p.ln();
        }
        if occupancy != Occupancy::One {
            objective += model.rate.ln() + (-model.rate).ln_1p();
        }
        next.push(occupancy.rate(expectation.posteriors.iter().sum(), self.windows.capacity, model.width));
        self.project(&mut next);
        Ok(Step { objective, next })
    }

    fn project(&self, parameters: &mut [f64]) {
        let (rate, frequencies) = parameters.split_last_mut().expect("there is a rate");
        frequencies.chunks_mut(self.pseudocounts.len()).for_each(|column| _ = normalise(column));
        if self.setting.search.occupancy != Occupancy::One {
            *rate = rate.min(1.0 - 1e-9);
        }
    }
}

/// Climbs from `model` towards the nearest mode of the posterior.
pub(super) fn fit(setting: &Setting<'_>, windows: &Windows, model: &Model, passes: usize) -> Model {
    let mut fitting = Fitting { setting, windows, pseudocounts: setting.prior.pseudocounts() };
    let start = model.frequencies.iter().copied().chain([model.rate]).collect();
    let Ok(found) = em::fit(&mut fitting, start, &em::Options { passes, tolerance: 0.01, accelerate: true });
    fitting.model(&found.parameters)
}
