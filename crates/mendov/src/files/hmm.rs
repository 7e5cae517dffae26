//! `mendov hmm`.

use std::path::{Path, PathBuf};

use mendov_hmm::Model;
use mendov_io::{Error, Format, Input, Number, Output, Result};

use super::checkpoint::CheckpointFile;
pub use super::evaluate::Evaluate;
pub use super::labels::{LabelFile, LabelFiles};
use super::{Destination, FigureOptions, Given, Job, Keyed, Outputs, Report, Source, Stored, jobs};
use crate::options::Options;
use crate::verbs::hmm::{Shards, decode, explain, fit, new, posterior, sample, score, show, train};
use crate::verbs::{Processed, TrackOptions, counted};

jobs! {
    "new" => New,
    "show" => Show,
    "score" => Score,
    "decode" => Decode,
    "posterior" => Posterior,
    "explain" => Explain,
    "train" => Train,
    "sample" => Sample,
    "evaluate" => Evaluate,
}

impl Stored for Model {
    const NAME: &str = "model";

    fn read(mut input: Input) -> Result<Self> {
        /// About forty bytes for each of the most numbers that a model may have.
        const MOST_BYTES: u64 = 1 << 31;
        input.check_format(&[Format::Model], "a model file, such as `mendov hmm new` writes")?;
        Ok(Self::parse(&input.read_text(MOST_BYTES)?)?)
    }
}

const GUIDE: &str = "\
# A hidden Markov model for mendov. Omitted entries are zero, and training keeps them so.
#
# Keys of a state:
#   name, label   output reports the label, which defaults to the name and may be shared
#   start         the probability of starting here
#   emit          the probability of each letter; emit.CG is the row after CG; leave it out for a
#                 silent state
#   next, end     the probability of moving to each state, and of stopping; they sum to 1
#   min_duration  letters that each visit emits at least
#   frozen        what training leaves alone, such as [\"emit\", \"next.NAME\"]
#   tie           what training keeps equal under one name, such as { leave = \"next.NAME\" }
#   prior         pseudocounts, such as { emit = 1 }
";

fn write_with_guide(model: &Model, file: &mut Output) -> Result<()> {
    write!(file, "{GUIDE}\n{model}")
}

/// Reads a model file.
pub fn read_model(path: impl AsRef<Path>) -> Result<Model> {
    Model::read_file(&path.into())
}

/// Writes a model file with comments that explain its keys.
pub fn save(model: &Model, path: impl Into<Destination>) -> Result<()> {
    path.into().save(&["toml"], |file| write_with_guide(model, file))
}

/// Write a model file to edit or train
///
/// Give `preset` for a built-in model, or `states` for one with random values.
#[derive(Debug, Options)]
#[option(
    example = "mendov hmm new --preset promoter -o m.toml\nmendov hmm new --states fair,loaded --alphabet 123456"
)]
pub struct New {
    /// Which model.
    #[option(flatten)]
    pub options: new::Options,
    /// The model file
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for New {
    type Summary = new::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<new::Summary>> {
        let report = new::run(self.options)?;
        outputs.add_value(
            "output",
            report.summary.model.clone(),
            self.output.file(&["toml"])?,
            write_with_guide,
        )?;
        Ok(report)
    }
}

/// Describe and draw a model's states
///
/// The table says how many positions a visit to each state lasts on average, what share of all positions
/// the state has in the long run, and whether any path reaches it.
#[derive(Debug, Options)]
#[option(example = "mendov hmm show -m m.toml --plot states.svg")]
pub struct Show {
    /// The model file
    #[option(short = 'm', required)]
    pub model: Given<Model>,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw the states, coloured by label
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Show {
    type Summary = show::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<show::Summary>> {
        outputs.with_plot(&self.output, self.figure.canvas(&self.plot)?, |rows, plot| {
            show::run(&*self.model.read()?, rows, plot)
        })
    }
}

/// Compute the log-likelihood of each sequence, and compare models
///
/// With several models, the table also has the probability that each one produced the sequence. A sequence
/// that a model cannot produce scores -inf.
#[derive(Debug, Options)]
#[option(example = "mendov hmm score -m a.toml -m b.toml genome.fa")]
pub struct Score {
    /// A model file; give several to compare them
    #[option(short = 'm', long = "model", value = "MODEL", required)]
    pub models: Vec<Keyed<Model>>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// How tracks are read.
    #[option(flatten)]
    pub tracks: TrackOptions,
    /// Count only the paths that agree with these regions, from BED, GFF3 or GTF; may be repeated
    #[option(value = "[LABEL[:TYPE]=]FILE")]
    pub labels: Vec<LabelFile>,
    /// The label of all positions outside `labels`, or "unknown" to allow any; needed if there are such
    #[option(value = "LABEL|unknown", requires = "labels")]
    pub unlabelled: Option<String>,
    /// How to score.
    #[option(flatten)]
    pub options: score::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Score {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        let source = self.source.with_tracks(self.tracks);
        let labels = LabelFiles { labels: self.labels, unlabelled: self.unlabelled };
        let (models, labels) = (Keyed::read_all(&self.models)?, labels.read()?);
        outputs.with_table(&self.output, |rows| score::run(&models, &source, labels, &self.options, rows))
    }
}

/// Find the hidden path, and write it as BED
///
/// Each line is a run of positions with one label. The data is sequences, or for a model over numbers a
/// table or bedGraph, wiggle or bigWig files.
#[derive(Debug, Options)]
#[option(example = "mendov hmm decode -m m.toml genome.fa > path.bed\n\
                    mendov hmm decode -m m.toml rolls.fa --labels truth.bed --plot path.pdf")]
pub struct Decode {
    /// The model file
    #[option(short = 'm', required)]
    pub model: Given<Model>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// How tracks are read.
    #[option(flatten)]
    pub tracks: TrackOptions,
    /// Which path.
    #[option(flatten)]
    pub options: decode::Options,
    /// BED4, or the same as a table
    #[option(default = "-")]
    pub output: Destination,
    /// Also write each path's log-probability
    pub scores: Destination,
    /// The truth, which the picture shows below the path.
    #[option(flatten)]
    pub labels: LabelFiles,
    /// Draw the path along the region, or else the first record, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Decode {
    type Summary = Processed;

    fn work(mut self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        if self.plot == Destination::Nowhere && !self.labels.labels.is_empty() {
            return Err(Error::usage("`labels` are drawn below the path, and do not change it; give `plot`"));
        }
        self.labels.give_back(&mut self.source);
        let source = self.source.with_tracks(self.tracks);
        let mut sinks = decode::Sinks {
            truth: self.labels.read()?,
            segments: self.output.bed()?,
            scores: self.scores.table()?,
            plot: self.figure.canvas(&self.plot)?,
        };
        let report = decode::run(&*self.model.read()?, &source, &self.options, &mut sinks)?;
        outputs.add("output", sinks.segments)?;
        outputs.add("scores", sinks.scores)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}

/// Compute the probability of each label at each position
///
/// The result is a table with a column for each label. With `label` or `function`, it is a track for a
/// genome browser.
#[derive(Debug, Options)]
#[option(example = "mendov hmm posterior -m m.toml genome.fa --label island -o island.bw")]
pub struct Posterior {
    /// The model file
    #[option(short = 'm', required)]
    pub model: Given<Model>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// How tracks are read.
    #[option(flatten)]
    pub tracks: TrackOptions,
    /// Whose posterior.
    #[option(flatten)]
    pub options: posterior::Options,
    /// The table or the track
    #[option(default = "-")]
    pub output: Destination,
    /// Draw the region, or else the first record, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Posterior {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        let source = self.source.with_tracks(self.tracks);
        let mut sinks = posterior::Sinks { plot: self.figure.canvas(&self.plot)?, ..Default::default() };
        if self.options.is_track() {
            sinks.track = self.output.track()?;
        } else {
            sinks.table = self.output.table()?;
        }
        let report = posterior::run(&*self.model.read()?, &source, &self.options, &mut sinks)?;
        outputs.add("output", sinks.table)?;
        outputs.add("output", sinks.track)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}

/// Show the forward, backward, Viterbi and posterior tables of a short sequence
///
/// There is a row for each position and state, to check against a calculation by hand.
#[derive(Debug, Options)]
#[option(example = "mendov hmm explain -m m.toml --seq GCAAATGC")]
pub struct Explain {
    /// The model file
    #[option(short = 'm', required)]
    pub model: Given<Model>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// How tracks are read.
    #[option(flatten)]
    pub tracks: TrackOptions,
    /// How to show the tables.
    #[option(flatten)]
    pub options: explain::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Explain {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        let source = self.source.with_tracks(self.tracks);
        outputs
            .with_table(&self.output, |rows| explain::run(&*self.model.read()?, &source, &self.options, rows))
    }
}

/// Fit a model to sequences or numbers, with or without labels
///
/// Training starts from `model`, and leaves its zeros and frozen parameters alone. For numbers, give
/// `states` and `family` instead to start from the data. That is a table with a column for each track, or
/// bedGraph, wiggle or bigWig files.
#[derive(Options)]
#[option(example = "mendov hmm train -m m.toml genome.fa -o trained.toml\n\
                    mendov hmm train -m m.toml genome.fa --labels island=islands.bed --unlabelled background\n\
                    mendov hmm train --states 2-4 --family poisson earthquakes.tsv --columns count\n\
                    mendov hmm train --states 5 --family gaussian --bin 200 H3K4me3.bw H3K27me3.bw")]
pub struct Train {
    /// The model file to start from
    #[option(short = 'm')]
    pub model: Option<Given<Model>>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// How tracks are read.
    #[option(flatten)]
    pub tracks: TrackOptions,
    /// What is known of their labels.
    #[option(flatten)]
    pub labels: LabelFiles,
    /// Stands for the sequences and their labels.
    #[option(hidden)]
    pub shards: Option<Box<dyn Shards>>,
    /// Which model to start from the data.
    #[option(flatten)]
    pub fit: fit::Options,
    /// How to train.
    #[option(flatten)]
    pub options: train::Options,
    /// The trained model
    #[option(default = "-")]
    pub output: Destination,
    /// Keep the best model here while training, to resume from; by default OUTPUT.checkpoint
    pub checkpoint: Option<PathBuf>,
    /// Also write what training maximises at each iteration: the log-likelihood plus a term for the
    /// pseudocounts
    pub trace: Destination,
    /// Also write the log-likelihood, AIC and BIC for each number of states
    #[option(requires = "states", heading = "A model from the data")]
    pub comparison: Destination,
    /// Draw the convergence as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Train {
    /// The checkpoint may be the model to start from, but none of the other files.
    fn checkpoint_path(&self, start: &Given<Model>) -> Result<Option<PathBuf>> {
        let output = self.output.path().filter(|path| mendov_io::is_file_name(path));
        let checkpoint =
            self.checkpoint.clone().or(output.map(|path| path.with_added_extension("checkpoint")));
        let mut paths = self.paths();
        paths.inputs.retain(|input| Some(&**input) != start.path());
        paths.outputs.extend(checkpoint.clone());
        mendov_io::check_paths(&paths.inputs, &paths.outputs).map(|()| checkpoint)
    }

    fn start_from_data(self, outputs: &mut Outputs) -> Result<Report<train::Summary>> {
        if !self.labels.labels.is_empty() || self.checkpoint.is_some() {
            let problem =
                "`labels` and `checkpoint` need `model`; fit one with `states` alone, and then train that";
            return Err(Error::usage(problem));
        }
        let (file, mut comparison, mut sinks) =
            (self.output.file(&["toml"])?, self.comparison.table()?, self.sinks()?);
        let report = fit::run(&self.source, &self.fit, &self.options, &mut comparison, &mut sinks)?;
        add_trained(outputs, &report.summary, file, sinks)?;
        outputs.add("comparison", comparison)?;
        Ok(report)
    }

    fn sinks<'a>(&self) -> Result<train::Sinks<'a>> {
        Ok(train::Sinks {
            trace: self.trace.table()?,
            plot: self.figure.canvas(&self.plot)?,
            checkpoints: None,
        })
    }
}

impl Job for Train {
    type Summary = train::Summary;

    fn work(mut self, outputs: &mut Outputs) -> Result<Report<train::Summary>> {
        self.labels.give_back(&mut self.source);
        self.source = self.source.with_tracks(self.tracks.clone());
        let Some(start) = &self.model else { return self.start_from_data(outputs) };
        let (checkpoint, model, file) =
            (self.checkpoint_path(start)?, start.read()?, self.output.file(&["toml"])?);
        let mut checkpoints = CheckpointFile::new(checkpoint.as_deref(), start.path());
        let is_resumable = checkpoint.is_some() || file.is_some();
        let mut sinks = self.sinks()?;
        if is_resumable {
            sinks.checkpoints = Some(&mut checkpoints);
        }
        let data = match self.shards {
            Some(shards) => train::Data::Shards(shards),
            None => train::Data::Sequences(&self.source, self.labels.read()?),
        };
        let report = train::run(&model, data, &self.options, &mut sinks)?;
        add_trained(outputs, &report.summary, file, sinks)?;
        outputs.superseded.extend(checkpoint.clone());
        Ok(report)
    }
}

fn add_trained(
    outputs: &mut Outputs,
    trained: &train::Summary,
    file: Option<Output>,
    sinks: train::Sinks<'_>,
) -> Result<()> {
    outputs.add_value("output", trained.model.clone(), file, |_, file| write_trained(trained, file))?;
    outputs.add("trace", sinks.trace)?;
    outputs.add("plot", sinks.plot)
}

fn write_trained(trained: &train::Summary, file: &mut Output) -> Result<()> {
    let (letters, iterations) = (trained.trained_on(), counted(trained.iterations, "iteration"));
    writeln!(file, "# Trained on {letters} for {iterations}.")?;
    writeln!(file, "# log_likelihood = {}", Number(trained.log_likelihood))?;
    writeln!(file, "# free_parameters = {}", trained.free_parameters)?;
    write!(file, "# aic = {}\n# bic = {}\n\n{}", Number(trained.aic), Number(trained.bic), trained.model)
}

/// Simulate sequences from a model
#[derive(Debug, Options)]
#[option(example = "mendov hmm sample -m m.toml --length 1000 --labels-out truth.bed")]
pub struct Sample {
    /// The model file
    #[option(short = 'm', required)]
    pub model: Given<Model>,
    /// What to draw.
    #[option(flatten)]
    pub options: sample::Options,
    /// FASTA for DNA and protein, a table for numbers, and otherwise one sequence a line
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the true labels
    #[option(value = "BED")]
    pub labels_out: Destination,
}

impl Job for Sample {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        let (model, mut labels) = (self.model.read()?, self.labels_out.bed()?);
        let report = if model.tracks().is_empty() {
            let mut sequences = self.output.sequences()?;
            let report = sample::run(&model, &self.options, &mut sequences, &mut labels)?;
            outputs.add("output", sequences).map(|()| report)?
        } else {
            outputs
                .with_table(&self.output, |rows| sample::numbers(&model, &self.options, rows, &mut labels))?
        };
        outputs.add("labels_out", labels)?;
        Ok(report)
    }
}
