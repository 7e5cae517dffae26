//! Fitting a model's parameters.

use std::fmt;

use mendov_hmm::{Batch, Checkpoint, Corpus, Method, Model, ParameterCounts, Pass, Trained, Training};
use mendov_io::{Error, Result, Row, Sink};
use mendov_plot::{Lines, Picture};
use mendov_prob::em;
use xxhash_rust::xxh3::xxh3_64;

use super::measured::is_over_numbers;
use super::records::unit;
use super::shard::{Loaded, stamp};
use super::{Labels, Shards};
use crate::options::{self, Options as _, choices};
use crate::verbs::{Canvas, Report, Source, counted};

/// Letters up to this size, or in a single batch, stay in memory. More are read again on every pass.
/// Numbers always stay.
const MOST_KEPT_BYTES: usize = 32 << 20;

/// How to train.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Where each iteration takes its counts from
    #[option(default = "baum-welch")]
    pub method: Method,
    /// The most passes over the data in each run
    #[option(default = Training::default().em.passes)]
    pub iterations: usize,
    /// Stop when the log-likelihood changes by less than this; 0 never stops early. By default 0.001, and
    /// 0.0001 for numbers
    #[option(range = 0..=1e100)]
    pub tolerance: Option<f64>,
    /// Added to the count of every parameter that is not zero; by default 0.01, and 1e-8 for numbers
    #[option(range = 0..=1e100)]
    pub pseudocount: Option<f64>,
    /// Train this many times from different starts, and keep the best; the first start is the model itself
    #[option(default = 1, range = 0..=10_000)]
    pub restarts: usize,
    /// Make the textbook's iterations, without acceleration
    pub plain: bool,
    /// Count both strands of DNA, so that the model treats them alike
    pub strand_symmetric: bool,
    /// What the start probabilities are estimated from
    #[option(default = "first")]
    pub start_from: Start,
    /// Seeds the restarts
    #[option(default = 1)]
    pub seed: u64,
}

choices!(Method {
    "baum-welch" => BaumWelch: "All paths, weighted by their posterior",
    "viterbi" => Viterbi: "The most probable path",
    "posterior" => Posterior: "The possible path that is expected to get the most states right",
});

/// What the start probabilities are estimated from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// The first state of each sequence.
    First,
    /// The states at all positions.
    Frequencies,
}

choices!(Start {
    "first" => First: "The first state of each sequence",
    "frequencies" => Frequencies: "The states at all positions",
});

/// What to train on.
pub enum Data<'a> {
    /// Sequences, and what is known of their labels.
    Sequences(&'a Source, Option<Labels>),
    /// Data that is counted elsewhere.
    Shards(Box<dyn Shards>),
}

/// Keeps the best model of a run that may be interrupted.
pub trait Checkpoints {
    /// What an earlier run left. The `fingerprint` is the same for the same model, data and options.
    fn resume(&mut self, fingerprint: u64) -> Result<Option<Checkpoint>>;

    /// Is called whenever there is a better model, and calls `best` if it wants it.
    fn save(&mut self, best: &dyn Fn() -> Result<Checkpoint, mendov_hmm::Error>) -> Result<()>;
}

/// The objective before one pass.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Iteration {
    /// The run, counted from 1.
    pub run: usize,
    /// The pass of that run, counted from 1.
    pub iteration: usize,
    /// The log-likelihood plus the log prior.
    pub objective: f64,
}

/// Where the further results go.
#[derive(Default)]
pub struct Sinks<'a> {
    /// Every pass.
    pub trace: Sink<Iteration>,
    /// The convergence.
    pub plot: Canvas,
    /// The best model so far.
    pub checkpoints: Option<&'a mut dyn Checkpoints>,
}

/// The best run.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// Its model.
    #[row(skip)]
    pub model: Model,
    /// Its log-likelihood, jointly with the labels if there are any.
    pub log_likelihood: f64,
    /// The number of values that training was free to choose.
    pub free_parameters: usize,
    /// Akaike's information criterion; lower is better.
    pub aic: f64,
    /// The Bayesian information criterion; lower is better.
    pub bic: f64,
    /// The letters trained on, or the rows of numbers.
    pub letters: usize,
    /// Its passes.
    pub iterations: usize,
    /// Whether it met the tolerance.
    pub converged: bool,
    /// Whether training went on from a checkpoint.
    pub resumed: bool,
}

impl Summary {
    /// As in `2,048 letters`.
    pub(crate) fn trained_on(&self) -> String {
        counted(self.letters, unit(&self.model))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { log_likelihood, aic, bic, .. } = self;
        f.write_str(if self.resumed { "resumed from the checkpoint; " } else { "" })?;
        if is_over_numbers(&self.model) {
            write!(f, "{}, ", counted(self.model.states().len(), "state"))?;
        }
        write!(f, "{} on {}: ", counted(self.iterations, "iteration"), self.trained_on())?;
        write!(f, "log-likelihood {log_likelihood:.6}, AIC {aic:.2}, BIC {bic:.2}")
    }
}

/// Trains, starting from `model`.
pub fn run(
    model: &Model,
    data: Data<'_>,
    options: &Options,
    sinks: &mut Sinks<'_>,
) -> Result<Report<Summary>> {
    options.check()?;
    let mut corpus = Batches::new(model, data)?;
    let mut training =
        options.training(if is_over_numbers(model) { Training::for_numbers() } else { Training::default() });
    if let Some(checkpoints) = &mut sinks.checkpoints {
        // When to stop is no part of what makes two runs the same.
        let Training { method, pseudocount, seed, strand_symmetric, start_from_frequencies, .. } = training;
        let same =
            format!("{method:?}, {pseudocount:?}, {seed}, {strand_symmetric}, {start_from_frequencies}");
        training.resume =
            checkpoints.resume(xxh3_64(format!("{model}({same}, {})", corpus.stamp()).as_bytes()))?;
        corpus.checkpoints = Some(&mut **checkpoints);
    }
    let trained = model.train(&mut corpus, &training)?;
    let warnings = corpus.warnings;
    report(trained, training.resume.as_ref(), options, sinks, warnings)
}

/// Gives the sinks the runs of a finished fit, and sums it up.
pub(super) fn report(
    trained: Trained,
    resumed_from: Option<&Checkpoint>,
    options: &Options,
    sinks: &mut Sinks<'_>,
    mut warnings: Vec<String>,
) -> Result<Report<Summary>> {
    warnings.extend_from_slice(&trained.warnings);
    let (first_run, earlier_passes) =
        resumed_from.map_or((0, 0), |checkpoint| (checkpoint.run, checkpoint.passes));
    let runs = runs(&trained, first_run, earlier_passes);
    sinks.trace.extend(runs.iter().flatten().copied())?;
    sinks.plot.draw(|| Ok(draw_convergence(&runs)))?;
    let iterations = runs[trained.best_run].last().map_or(earlier_passes, |last| last.iteration);
    if !trained.converged && options.tolerance != Some(0.0) {
        let done = counted(iterations, "iteration");
        warnings.push(format!("not converged after {done}; train the result further, or raise `iterations`"));
    }
    let (aic, bic, resumed) = (trained.aic(), trained.bic(), resumed_from.is_some());
    let Trained { model, log_likelihood, free_parameters, letters, converged, .. } = trained;
    let summary =
        Summary { model, log_likelihood, free_parameters, aic, bic, letters, iterations, converged, resumed };
    Ok(Report { summary, warnings })
}

impl Options {
    /// `usual` has the defaults that depend on the kind of model.
    pub(super) fn training(&self, usual: Training) -> Training {
        let tolerance = self.tolerance.unwrap_or(usual.em.tolerance);
        Training {
            method: self.method,
            em: em::Options { passes: self.iterations, tolerance, accelerate: !self.plain },
            pseudocount: self.pseudocount.unwrap_or(usual.pseudocount),
            restarts: self.restarts,
            seed: self.seed,
            strand_symmetric: self.strand_symmetric,
            start_from_frequencies: self.start_from == Start::Frequencies,
            resume: None,
        }
    }
}

fn runs(trained: &Trained, first_run: usize, earlier_passes: usize) -> Vec<Vec<Iteration>> {
    let run = |(index, trace): (usize, &Vec<f64>)| {
        let (run, first) = (first_run + index + 1, if index == 0 { earlier_passes + 1 } else { 1 });
        (first..).zip(trace).map(|(iteration, &objective)| Iteration { run, iteration, objective }).collect()
    };
    trained.traces.iter().enumerate().map(run).collect()
}

/// The objectives themselves differ only in their last digits, so the gap to the best is drawn.
fn draw_convergence(runs: &[Vec<Iteration>]) -> Picture {
    const CLOSEST: f64 = 1e-3;
    let best = runs.iter().flatten().map(|pass| pass.objective).fold(f64::NEG_INFINITY, f64::max);
    let point = |pass: &Iteration| (pass.iteration as f64, (best - pass.objective).max(CLOSEST));
    let curve = |passes: &Vec<Iteration>| {
        Some((format!("run {}", passes.first()?.run), passes.iter().map(point).collect()))
    };
    let (x, y) = ("iteration".into(), "objective below the best (nats)".into());
    Lines {
        title: "Convergence".into(),
        x,
        y,
        log_y: best.is_finite(),
        curves: runs.iter().filter_map(curve).collect(),
    }
    .draw()
}

/// The data as training goes through it.
struct Batches<'a> {
    model: &'a Model,
    source: Source,
    labels: Option<Labels>,
    shards: Option<Box<dyn Shards>>,
    checkpoints: Option<&'a mut dyn Checkpoints>,
    kept: Option<Vec<Loaded>>,
    warnings: Vec<String>,
}

impl<'a> Batches<'a> {
    fn new(model: &'a Model, data: Data<'_>) -> Result<Self> {
        let (source, labels, shards) = match data {
            Data::Sequences(source, labels) => (source.replayable()?, labels, None),
            Data::Shards(shards) => (Source::default(), None, Some(shards)),
        };
        labels.iter().try_for_each(|labels| labels.check(model))?;
        Ok(Self { model, source, labels, shards, checkpoints: None, kept: None, warnings: Vec::new() })
    }

    fn stamp(&self) -> String {
        self.shards
            .as_ref()
            .map_or_else(|| stamp(&self.source, self.labels.as_ref()), |shards| shards.stamp())
    }
}

impl Corpus for Batches<'_> {
    type Error = Error;

    fn for_each_batch(
        &mut self,
        visit: &mut dyn FnMut(&Batch<'_>) -> Result<(), mendov_hmm::Error>,
    ) -> Result<()> {
        if let Some(kept) = &self.kept {
            return kept.iter().try_for_each(|loaded| loaded.show(&mut *visit));
        }
        let (mut kept, mut bytes) = (Some(Vec::new()), 0);
        self.warnings = Loaded::for_each(&self.source, self.model, self.labels.as_mut(), |loaded| {
            loaded.show(&mut *visit)?;
            bytes += if is_over_numbers(self.model) { 0 } else { loaded.bytes() };
            kept.take_if(|kept| !kept.is_empty() && bytes > MOST_KEPT_BYTES);
            let Some(kept) = &mut kept else { return Ok(Some(loaded)) };
            kept.push(loaded);
            Ok(None)
        })?;
        self.kept = kept;
        Ok(())
    }

    fn counts(&mut self, model: &Model, pass: Pass, add: &mut dyn FnMut(ParameterCounts)) -> Result<()> {
        match &mut self.shards {
            Some(shards) => shards.counts(model, pass).map(|all| all.into_iter().for_each(add)),
            None => self.for_each_batch(&mut |batch| batch.counts(model, pass).map(&mut *add)),
        }
    }

    fn improved(&mut self, best: &dyn Fn() -> Result<Checkpoint, mendov_hmm::Error>) -> Result<()> {
        self.checkpoints.iter_mut().try_for_each(|checkpoints| checkpoints.save(best))
    }
}
