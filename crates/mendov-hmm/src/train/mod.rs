//! Fitting a model's parameters to sequences, with or without labels.

mod clusters;
mod count;
mod estimate;
mod families;
mod restart;
mod runs;
mod search;
mod stepwise;
mod strands;

use mendov_prob::em::{self, Problem, Scale, Step};
use mendov_seq::Symbols;

use crate::counts::add_counts;
use crate::{Engine, Error, Labelling, Model, Numbers, Patterns};
pub use count::{ParameterCounts, Pass};
use estimate::Estimator;
use families::FamilyEstimator;

/// Where a pass takes its counts from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Method {
    /// All paths, weighted by their posterior. With full labels this is supervised counting.
    #[default]
    BaumWelch,
    /// The most probable path.
    Viterbi,
    /// The possible path with the most expected correct states.
    Posterior,
}

/// How to train.
#[derive(Clone, Debug)]
pub struct Training {
    /// Where counts come from.
    pub method: Method,
    /// When to stop, and whether to accelerate; only Baum-Welch can be.
    pub em: em::Options,
    /// Added to the count of every parameter that is not zero and has no prior of its own.
    pub pseudocount: f64,
    /// Runs in all. The first starts from the model, the others from seeded changes to it, some of
    /// which put its states in a cycle.
    pub restarts: usize,
    /// Seeds the restarts.
    pub seed: u64,
    /// Whether each word also counts as its reverse complement.
    pub strand_symmetric: bool,
    /// Whether start probabilities are the states' frequencies, not those of the first states.
    pub start_from_frequencies: bool,
    /// Goes on from what [`Corpus::improved`] was last shown for the same model and options.
    pub resume: Option<Checkpoint>,
}

/// The best model so far, and how far training had come when it was found.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// The model.
    pub model: Model,
    /// Its run, counted from 0.
    pub run: usize,
    /// The passes made in that run.
    pub passes: usize,
}

impl Default for Training {
    fn default() -> Self {
        let em = em::Options { passes: 300, tolerance: 1e-3, accelerate: true };
        Self {
            method: Method::BaumWelch,
            em,
            pseudocount: 0.01,
            restarts: 1,
            seed: 1,
            strand_symmetric: false,
            start_from_frequencies: false,
            resume: None,
        }
    }
}

impl Training {
    /// The defaults for a model over numbers. Its pseudocount only keeps transitions from reaching
    /// zero, so that the fit is that of maximum likelihood.
    pub fn for_numbers() -> Self {
        let usual = Self::default();
        Self { pseudocount: 1e-8, em: em::Options { tolerance: 1e-4, ..usual.em }, ..usual }
    }
}

/// Sequences that are in memory together, and what is known of their labels.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    /// In the model's alphabet.
    pub sequences: Vec<Symbols<'a>>,
    /// In their place, for a model over numbers.
    pub numbers: Option<&'a Numbers<'a>>,
    /// In place of either, for numbers whose rows repeat.
    pub patterns: Option<&'a Patterns>,
    /// One for each sequence, in indices of [`Model::labels`].
    pub labellings: Option<&'a [Labelling]>,
}

impl<'a> Batch<'a> {
    /// Sequences with no labels.
    pub fn new(sequences: impl IntoIterator<Item = impl Into<Symbols<'a>>>) -> Self {
        let sequences = sequences.into_iter().map(Into::into).collect();
        Self { sequences, numbers: None, patterns: None, labellings: None }
    }

    /// Numbers with no labels.
    pub fn of_numbers(numbers: &'a Numbers<'a>) -> Self {
        Self { sequences: Vec::new(), numbers: Some(numbers), patterns: None, labellings: None }
    }

    /// Patterns with no labels.
    pub fn of_patterns(patterns: &'a Patterns) -> Self {
        Self { sequences: Vec::new(), numbers: None, patterns: Some(patterns), labellings: None }
    }

    /// Numbers in which every row of the batch occurs.
    fn distinct_rows(&self) -> Option<&'a Numbers<'a>> {
        self.patterns.map(|patterns| &patterns.distinct).or(self.numbers)
    }

    /// The natural logarithm of each sequence's joint probability with its labels, if it has any.
    pub fn log_likelihoods(&self, model: &Model) -> Result<Vec<f64>, Error> {
        self.with_emissions(model, |data, _| Ok(Engine::new(model.graph(), data)?.log_likelihoods()))
    }
}

/// Training data that can be gone through many times, and need not fit in memory.
pub trait Corpus {
    /// Why reading, or training, failed.
    type Error: From<Error>;

    /// Shows `visit` the same batches on every call.
    fn for_each_batch(
        &mut self,
        visit: &mut dyn FnMut(&Batch<'_>) -> Result<(), Error>,
    ) -> Result<(), Self::Error>;

    /// Shows `add` the counts of each batch, in order. Data that lives elsewhere is counted there.
    fn counts(
        &mut self,
        model: &Model,
        pass: Pass,
        add: &mut dyn FnMut(ParameterCounts),
    ) -> Result<(), Self::Error> {
        self.for_each_batch(&mut |batch| batch.counts(model, pass).map(&mut *add))
    }

    /// Called whenever training has found its best model so far, so that it can be saved.
    fn improved(&mut self, _checkpoint: &dyn Fn() -> Result<Checkpoint, Error>) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl Corpus for Batch<'_> {
    type Error = Error;

    fn for_each_batch(
        &mut self,
        visit: &mut dyn FnMut(&Batch<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        visit(self)
    }
}

/// The result of [`Model::train`].
#[derive(Clone, Debug)]
pub struct Trained {
    /// The best run's model.
    pub model: Model,
    /// Its log-likelihood, jointly with the labels if there are any.
    pub log_likelihood: f64,
    /// The letters, or rows of numbers, trained on.
    pub letters: usize,
    /// The number of values that training was free to choose.
    pub free_parameters: usize,
    /// For each run, the objective before each pass: the log-likelihood plus the log prior.
    pub traces: Vec<Vec<f64>>,
    /// Which run was best.
    pub best_run: usize,
    /// Whether that run met the tolerance.
    pub converged: bool,
    /// The part of the log-likelihood that comes from spreads which have shrunk to their floor, and
    /// should not count when fits are compared.
    pub unearned: f64,
    /// Signs that the data do not support so many states.
    pub warnings: Vec<String>,
}

impl Trained {
    /// Akaike's information criterion; lower is better.
    pub fn aic(&self) -> f64 {
        2.0 * (self.free_parameters as f64 - self.log_likelihood)
    }

    /// The Bayesian information criterion; lower is better.
    pub fn bic(&self) -> f64 {
        self.free_parameters as f64 * (self.letters as f64).ln() - 2.0 * self.log_likelihood
    }
}

impl Model {
    /// Fits the parameters that are neither zero nor frozen. Empty sequences are left out.
    ///
    /// ```
    /// use mendov_hmm::{Batch, Model, Training};
    /// use mendov_seq::Sequences;
    ///
    /// let model = Model::preset("promoter")?;
    /// let records = Sequences::parse("GCAAATGC", model.alphabet())?;
    /// let labellings = [vec![(0..3, 0), (3..6, 1), (6..8, 0)]];
    /// let mut batch = Batch { labellings: Some(&labellings), ..Batch::new(records.iter()) };
    /// let trained = model.train(&mut batch, &Training { pseudocount: 0.0, ..Training::default() })?;
    /// assert!((trained.model.states()[0].next[1].1 - 0.25).abs() < 1e-12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn train<C: Corpus>(&self, corpus: &mut C, training: &Training) -> Result<Trained, C::Error> {
        let mut trainer = Trainer::new(self, corpus, training)?;
        let mut fits = trainer.fit_runs()?;
        let best_run = (0..fits.len())
            .fold(0, |best, i| if fits[i].objective() > fits[best].objective() { i } else { best });
        let model = self.with_parameters(&fits[best_run].parameters)?;
        let constraints = |partners| strands::constraints(self, partners, &trainer.estimator.trained);
        let symmetries = trainer.partners.as_deref().map_or(0, constraints);
        let free_parameters = trainer.estimator.degrees_of_freedom().saturating_sub(symmetries)
            + trainer.families.degrees_of_freedom();
        let unearned = trainer.families.unearned(&fits[best_run].parameters, &trainer.best_positions);
        let warnings = trainer.families.warnings(&fits[best_run].parameters, &trainer.best_positions);
        let ParameterCounts { objective: log_likelihood, letters, .. } = total(corpus, &model, Pass::Score)?;
        let traces = fits.iter_mut().map(|fit| std::mem::take(&mut fit.trace)).collect();
        let converged = fits[best_run].converged;
        Ok(Trained {
            model,
            log_likelihood,
            letters,
            free_parameters,
            traces,
            best_run,
            converged,
            unearned,
            warnings,
        })
    }
}

fn total<C: Corpus>(corpus: &mut C, model: &Model, pass: Pass) -> Result<ParameterCounts, C::Error> {
    let mut total =
        ParameterCounts { counts: vec![0.0; count::count_length(model)], ..ParameterCounts::default() };
    corpus.counts(model, pass, &mut |counts| total.add(&counts))?;
    if total.letters == 0 {
        return Err(Error::invalid(format_args!(
            "there are no {} to train on",
            if model.tracks().is_empty() { "letters" } else { "numbers" }
        ))
        .into());
    }
    Ok(total)
}

struct Trainer<'a, C> {
    model: &'a Model,
    corpus: &'a mut C,
    training: &'a Training,
    estimator: Estimator,
    families: FamilyEstimator<'a>,
    pseudocounts: Vec<f64>,
    partners: Option<Vec<usize>>,
    best: f64,
    /// Over numbers, the positions that each state explained in the best pass.
    best_positions: Vec<f64>,
    run: usize,
    /// The passes that the present run made before it was resumed.
    earlier_passes: usize,
}

impl<'a, C: Corpus> Trainer<'a, C> {
    fn new(model: &'a Model, corpus: &'a mut C, training: &'a Training) -> Result<Self, Error> {
        if !(0.0..1e100).contains(&training.pseudocount) {
            return Err(Error::invalid("the pseudocount must be 0 or more"));
        }
        let (estimator, layout) = (Estimator::new(model)?, model.layout());
        let mut pseudocounts = vec![training.pseudocount; layout.len()];
        for (index, state) in model.states().iter().enumerate() {
            for &(part, count) in &state.priors {
                pseudocounts[layout.range(model.states(), index, part).unwrap_or_default()].fill(count);
            }
        }
        for (count, &trained) in pseudocounts.iter_mut().zip(&estimator.trained) {
            *count *= f64::from(trained);
        }
        let partners = training.strand_symmetric.then(|| strands::mirrors(model)).transpose()?;
        let best = f64::NEG_INFINITY;
        Ok(Self {
            model,
            corpus,
            training,
            estimator,
            families: FamilyEstimator::new(model)?,
            pseudocounts,
            partners,
            best,
            best_positions: Vec::new(),
            run: 0,
            earlier_passes: 0,
        })
    }

    /// Finishes the run of the checkpoint, if there is one, and makes the runs that remain.
    fn fit_runs(&mut self) -> Result<Vec<em::Fit>, C::Error> {
        let training = self.training;
        let accelerate = training.em.accelerate && training.method == Method::BaumWelch;
        let options = em::Options { accelerate, ..training.em };
        let (mut fits, mut next_run) = (Vec::new(), 0);
        if let Some(Checkpoint { model, run, passes }) = &training.resume {
            let mismatch = || Error::invalid("the checkpoint is of another model");
            let values = model.parameters_like(self.model).ok_or_else(mismatch)?;
            (self.run, self.earlier_passes, next_run) = (*run, *passes, run + 1);
            let rest = em::Options { passes: options.passes.saturating_sub(*passes), ..options };
            fits.push(em::fit(self, values, &rest)?);
        }
        for run in next_run..training.restarts.max(1) {
            let values = self.start(run)?;
            (self.run, self.earlier_passes) = (run, 0);
            fits.push(em::fit(self, values, &options)?);
        }
        Ok(fits)
    }
}

impl<C: Corpus> Problem for Trainer<'_, C> {
    type Error = C::Error;

    fn step(&mut self, parameters: &[f64]) -> Result<Step, C::Error> {
        let model = self.model.with_parameters(parameters)?;
        let Training { method, start_from_frequencies, .. } = *self.training;
        let ParameterCounts { objective, mut counts, letters } =
            total(self.corpus, &model, Pass::Count { method, start_from_frequencies })?;
        let extra = counts.split_off(parameters.len());
        let with_prior = parameters.iter().zip(&self.pseudocounts).filter(|(_, count)| **count > 0.0);
        let log_prior: f64 = with_prior.map(|(p, count)| count * p.ln()).sum();
        if let Some(partners) = &self.partners {
            counts = strands::pool(partners, &counts);
        }
        add_counts(&mut counts, &self.pseudocounts);
        let mut next = self.estimator.estimate(&counts, parameters);
        if !extra.is_empty() {
            self.families.estimate(&extra, letters, parameters, &mut next)?;
        }
        Ok(Step { objective: log_prior + objective, next })
    }

    fn project(&self, parameters: &mut [f64]) {
        let mut legal = self.estimator.estimate(parameters, parameters);
        if !self.model.tracks().is_empty() {
            self.families.project(parameters, &mut legal);
        }
        parameters.copy_from_slice(&legal);
    }

    fn scales(&self) -> Vec<Scale> {
        self.families.scales()
    }

    fn accepted(&mut self, step: &Step, passes: usize) -> Result<(), C::Error> {
        if step.objective < self.best {
            return Ok(());
        }
        (self.best, self.best_positions) = (step.objective, self.families.positions());
        let (run, passes) = (self.run, self.earlier_passes + passes);
        self.corpus
            .improved(&|| Ok(Checkpoint { model: self.model.with_parameters(&step.next)?, run, passes }))
    }
}
