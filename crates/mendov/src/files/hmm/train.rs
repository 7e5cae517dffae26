//! Training over files.

use std::path::{Path, PathBuf};

use mendov_hmm::{Batch, Checkpoint, Corpus, Model, Pass, Tally, Trained, Training};
use mendov_io::{MemoryFile, Number, Output, Replayable, Result};
use mendov_plot::Lines;
use mendov_seq::Layouts;
use xxhash_rust::xxh3::xxh3_64;

use super::checkpoint::Keeper;
use super::labels::{Annotation, Labels};
use super::shard::{Loaded, Shards, warnings};
use crate::files::model::{Failure, plain, read_model};
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source, counted};

/// Data up to this size, or in a single batch, stays in memory. More is read again on every pass.
const MOST_KEPT_BYTES: usize = 32 << 20;

/// A run of `mendov hmm train`.
#[derive(Clone, Debug)]
pub struct Train {
    /// The model file to start from.
    pub model: PathBuf,
    /// The sequences, or a file in memory that holds [`Shards`].
    pub source: Source,
    /// What is known of their labels.
    pub labels: Option<Labels>,
    /// How to train.
    pub training: Training,
    /// The trained model.
    pub output: PathBuf,
    /// Holds the best model until the run ends, so that the same job can resume. By default it is
    /// the output's name followed by `.checkpoint`, if the output is a file.
    pub checkpoint: Option<PathBuf>,
    /// The table `run pass objective`.
    pub trace: Option<PathBuf>,
    /// A picture of that.
    pub plot: Option<PathBuf>,
}

impl Train {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let checkpoint = self.checkpoint.clone().or_else(|| {
            mendov_io::is_file_name(&self.output).then(|| self.output.with_added_extension("checkpoint"))
        });
        let data: Vec<&Path> =
            self.source.paths().chain(self.labels.iter().flat_map(Labels::paths)).collect();
        let results: Vec<&Path> = [&self.trace, &self.plot]
            .into_iter()
            .filter_map(|path| path.as_deref())
            .chain([&*self.output])
            .collect();
        mendov_io::check_paths(&[&data[..], &[&self.model]].concat(), &results)?;
        mendov_io::check_paths(&data, &results.into_iter().chain(checkpoint.as_deref()).collect::<Vec<_>>())?;
        let model = read_model(&self.model)?;
        let mut output = outputs::create(&self.output, &["toml"])?;
        let mut trace = self.trace.as_deref().map(outputs::create_table).transpose()?;
        let plot = self.plot.as_deref().map(PlotFile::create).transpose()?;

        let inputs: Vec<Replayable> = self.source.paths().map(Replayable::new).collect::<Result<_>>()?;
        let annotation =
            self.labels.as_ref().map(|labels| labels.read(std::slice::from_ref(&model))).transpose()?;
        let keeper = Keeper::new(
            checkpoint,
            self.fingerprint(&model, &inputs, annotation.as_ref().map(Annotation::stamp)),
        );
        let training = Training { resume: keeper.find(&self.model)?, ..self.training.clone() };
        let mut corpus = Files {
            source: &self.source,
            model: &model,
            inputs,
            annotation,
            keeper,
            shards: self.source.paths().find_map(MemoryFile::take_value),
            kept: None,
            warnings: Vec::new(),
        };
        let trained = model.train(&mut corpus, &training).map_err(|failure| match failure {
            Failure::Engine(error) => plain(error).in_file(self.model.display()),
            Failure::Other(error) => error,
        })?;

        let done = training.resume.as_ref().map_or((0, 0), |checkpoint| (checkpoint.run, checkpoint.passes));
        let curves = curves(&trained, done);
        let passes = curves[trained.best_run].1.last().map_or(done.1, |point| point.0);
        let figures = [
            ("log_likelihood", trained.log_likelihood),
            ("free_parameters", trained.free_parameters as f64),
            ("aic", trained.aic()),
            ("bic", trained.bic()),
        ];
        writeln!(
            output,
            "# Trained on {} for {}.",
            counted(trained.letters, "letter"),
            counted(passes, "iteration")
        )?;
        figures.iter().try_for_each(|(name, value)| writeln!(output, "# {name} = {}", Number(*value)))?;
        write!(output, "\n{}", trained.model)?;
        trace.iter_mut().try_for_each(|trace| write_trace(trace, &curves))?;
        let picture = plot.map(|plot| plot.finish(&convergence(&curves).draw())).transpose()?;
        corpus.keeper.replace_by([output].into_iter().chain(trace).chain(picture).collect())?;

        let mut warnings = corpus.warnings;
        if !trained.converged && training.em.tolerance > 0.0 {
            warnings.push(format!(
                "not converged after {}; train the result further, or raise --iterations",
                counted(passes, "iteration")
            ));
        }
        let resumed = if training.resume.is_some() { "resumed from the checkpoint; " } else { "" };
        let (log_likelihood, aic, bic) = (trained.log_likelihood, trained.aic(), trained.bic());
        let summary = format!(
            "{resumed}{} on {}: log-likelihood {log_likelihood:.6}, AIC {aic:.2}, BIC {bic:.2}",
            counted(passes, "iteration"),
            counted(trained.letters, "letter")
        );
        Ok(Report { summary, warnings })
    }

    /// Everything that makes two runs the same job; when to stop is not part of it.
    fn fingerprint(&self, model: &Model, inputs: &[Replayable], labels: Option<u64>) -> u64 {
        let Training { method, pseudocount, seed, strand_symmetric, start_from_frequencies, .. } =
            self.training;
        let Source { files, text, region, .. } = &self.source;
        // The name of a file in memory changes from run to run.
        let files: Vec<_> = files.iter().filter(|path| !MemoryFile::is_at(path)).collect();
        let stamps: Vec<u64> = inputs.iter().map(Replayable::stamp).collect();
        let job = (
            method,
            pseudocount,
            seed,
            strand_symmetric,
            start_from_frequencies,
            files,
            text,
            region,
            stamps,
            labels,
        );
        xxh3_64(format!("{model}{job:?}").as_bytes())
    }
}

/// A run's number and its `(pass, objective)` points, both counted from 1.
type Curve = (usize, Vec<(usize, f64)>);

fn curves(trained: &Trained, (first_run, passes): (usize, usize)) -> Vec<Curve> {
    let curve = |(index, trace): (usize, &Vec<f64>)| {
        (
            first_run + index + 1,
            (if index == 0 { passes + 1 } else { 1 }..).zip(trace.iter().copied()).collect(),
        )
    };
    trained.traces.iter().enumerate().map(curve).collect()
}

fn write_trace(output: &mut Output, curves: &[Curve]) -> Result<()> {
    writeln!(output, "run\titeration\tobjective")?;
    curves.iter().try_for_each(|(run, points)| {
        points
            .iter()
            .try_for_each(|&(pass, objective)| writeln!(output, "{run}\t{pass}\t{}", Number(objective)))
    })
}

/// The objectives themselves differ only in their last digits, so the gap to the best is drawn.
fn convergence(curves: &[Curve]) -> Lines {
    const CLOSEST: f64 = 1e-3;
    let best =
        curves.iter().flat_map(|curve| &curve.1).map(|point| point.1).fold(f64::NEG_INFINITY, f64::max);
    let curve = |(run, points): &Curve| {
        (
            format!("run {run}"),
            points.iter().map(|&(pass, objective)| (pass as f64, (best - objective).max(CLOSEST))).collect(),
        )
    };
    Lines {
        title: "Convergence".into(),
        x: "iteration".into(),
        y: "objective below the best (nats)".into(),
        log_y: best.is_finite(),
        curves: curves.iter().map(curve).collect(),
    }
}

struct Files<'a> {
    source: &'a Source,
    model: &'a Model,
    inputs: Vec<Replayable>,
    annotation: Option<Annotation>,
    keeper: Keeper,
    shards: Option<Shards>,
    kept: Option<Vec<Loaded>>,
    warnings: Vec<String>,
}

impl Corpus for Files<'_> {
    type Error = Failure;

    fn for_each_batch(
        &mut self,
        visit: &mut dyn FnMut(&Batch<'_>) -> Result<(), mendov_hmm::Error>,
    ) -> Result<(), Failure> {
        if let Some(kept) = &self.kept {
            return Ok(kept.iter().try_for_each(|loaded| loaded.show(&mut *visit))?);
        }
        let (alphabet, meter) = (self.model.alphabet(), self.source.meter.clone());
        let mut reader = self.source.read(
            self.inputs.clone().into_iter().map(move |input| input.open(&meter)),
            alphabet,
            Layouts::Any,
        )?;
        let (mut loaded, mut kept, mut batches, mut bytes) = (Loaded::new(self.model), Vec::new(), 0, 0);
        while loaded.read(&mut reader, self.model, self.annotation.as_mut())? {
            loaded.show(&mut *visit)?;
            (batches, bytes) = (batches + 1, bytes + loaded.sequences.bytes());
            if bytes <= MOST_KEPT_BYTES { kept.push(loaded.clone()) } else { kept.clear() }
        }
        self.kept =
            if batches == 1 { Some(vec![loaded]) } else { (bytes <= MOST_KEPT_BYTES).then_some(kept) };
        self.warnings = warnings(self.source, &reader, self.annotation.as_ref())?;
        Ok(())
    }

    fn tally(&mut self, model: &Model, pass: Pass, add: &mut dyn FnMut(Tally)) -> Result<(), Failure> {
        let Some(shards) = &mut self.shards else {
            return self.for_each_batch(&mut |batch| batch.tally(model, pass).map(&mut *add));
        };
        shards(model, pass)?.into_iter().for_each(add);
        Ok(())
    }

    fn improved(
        &mut self,
        checkpoint: &dyn Fn() -> Result<Checkpoint, mendov_hmm::Error>,
    ) -> Result<(), Failure> {
        Ok(self.keeper.save(checkpoint)?)
    }
}
