//! One model for all cell types, with its files, its segments and a report.

use std::fmt;

use mendov_chromatin::{Dataset, Epigenomes, Learning, Values, chromhmm};
use mendov_hmm::{Model, Trained};
use mendov_io::{Dialect, Error, Finish, Finished, Folder, Result, Row, Sink};

use super::report;
use super::segment::{self, Genome, Writer, length_of};
use crate::options::{self, Options as _};
use crate::verbs::hmm::fit::{Candidate, States};
use crate::verbs::{Report, counted};

/// Which model to learn.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The number of states; a range such as 10-20 learns each, and segments with the best by BIC
    #[option(value = "K", required)]
    pub states: Option<States>,
    /// The most passes over all the data, after the search
    #[option(default = Learning::default().iterations, range = 1..=1e6)]
    pub iterations: usize,
    /// Stop when a pass gains less log-likelihood than this; by default a millionth times the number of bins
    #[option(range = 0..=1e100)]
    pub tolerance: Option<f64>,
    /// Search this many times as long for the best model
    #[option(default = 1, range = 1..=10_000)]
    pub restarts: usize,
    /// Seeds the search
    #[option(default = 1)]
    pub seed: u64,
    /// What to write beside the segments.
    #[option(flatten)]
    pub segmenting: segment::Options,
}

/// What to learn from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Epigenomes in this process.
    Local(&'a Epigenomes),
    /// Those in other processes. They give no posteriors.
    Remote(&'a dyn Dataset),
}

/// The model that was kept.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// Its states.
    pub states: usize,
    /// The natural logarithm of the data's probability.
    pub log_likelihood: f64,
    /// The passes over all the data.
    pub iterations: usize,
    /// Whether those met the tolerance.
    pub converged: bool,
    /// The runs of one state in all cell types.
    pub segments: usize,
    /// The model itself.
    #[row(skip)]
    pub model: Model,
    /// The fit with each number of states.
    #[row(skip)]
    pub candidates: Vec<Candidate>,
    #[row(skip)]
    extent: String,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { states, extent, log_likelihood, .. } = self;
        write!(f, "learned {} from {extent}; log-likelihood {log_likelihood:.1}", counted(*states, "state"))
    }
}

/// Writes the model files for each number of states, and for the best its segments and `report.html`.
pub fn run(
    source: Source<'_>,
    genome: &Genome,
    bin: usize,
    options: &Options,
    folder: &Folder,
) -> Result<Report<Summary>> {
    options.check()?;
    let data: &dyn Dataset = match source {
        Source::Local(data) => data,
        Source::Remote(_) if options.segmenting.posteriors => {
            return Err(Error::usage("on a cluster, ask for `posteriors` when you segment with the model"));
        }
        Source::Remote(data) => data,
    };
    let (outline, mut warnings) = (data.outline(), data.outline().warnings.clone());
    warnings.extend(outline.compare_lengths());
    warnings.extend(outline.compare_depths());
    // Wrong sizes are better found now than after the training.
    if let Some(sizes) = &genome.sizes {
        outline.extents.iter().try_for_each(|extent| length_of(extent, sizes, bin).map(drop))?;
    }

    let (best, candidates) = fit_each(data, options, folder)?;
    if candidates.len() > 1 {
        save_comparison(&candidates, folder)?;
    }
    warnings.extend(warnings_of_fit(&best, &candidates));
    folder.save("model.toml", model_file(&best.model, bin))?;

    let mut writer = Writer::new(&best.model, genome, bin, &options.segmenting, folder)?;
    writer.write_segments(data)?;
    if let Source::Local(data) = source {
        writer.write_posteriors(data)?;
    }
    warnings.extend(writer.check_overlap());
    let (extent, Trained { log_likelihood, converged, .. }) = (super::extent_of(outline), &best);
    let fit = format!(
        "log-likelihood {log_likelihood:.1}, with {}; seed {}",
        counted(best.free_parameters, "free parameter"),
        options.seed
    );
    folder.save(
        "report.html",
        report::page(&writer, extent.clone(), vec![("Fit".into(), fit)], &candidates).html(),
    )?;
    let (segments, log_likelihood, converged) = (writer.summary.segments, *log_likelihood, *converged);
    let summary = Summary {
        states: best.model.states().len(),
        log_likelihood,
        iterations: iterations_of(&best),
        converged,
        segments,
        model: best.model,
        candidates,
        extent,
    };
    Ok(Report { summary, warnings })
}

/// Saves the model of each number of states, and gives the best by BIC.
fn fit_each(data: &dyn Dataset, options: &Options, folder: &Folder) -> Result<(Trained, Vec<Candidate>)> {
    let Options { iterations, tolerance, restarts, seed, .. } = *options;
    let counts = options.states.clone().ok_or_else(|| Error::of_option("states", "this is needed"))?.0;
    let (mut best, mut candidates) = (None::<Trained>, Vec::new());
    for states in counts.clone() {
        let trained =
            mendov_chromatin::learn(data, states, &Learning { iterations, tolerance, restarts, seed })?;
        let tables = mendov_chromatin::States::of(&trained.model)?;
        folder.save(&format!("emissions_{states}.txt"), chromhmm::emissions(&tables))?;
        folder.save(&format!("transitions_{states}.txt"), chromhmm::transitions(&tables))?;
        if tables.values == Values::Calls {
            folder.save(&format!("model_{states}.txt"), chromhmm::model(&trained))?;
        } else if counts.start() < counts.end() {
            folder.save(&format!("model_{states}.toml"), trained.model.to_string())?;
        }
        candidates.push(Candidate::of(&trained));
        if best.as_ref().is_none_or(|best| trained.bic() < best.bic()) {
            best = Some(trained);
        }
    }
    Ok((best.ok_or_else(|| Error::of_option("states", "the range is empty"))?, candidates))
}

fn iterations_of(trained: &Trained) -> usize {
    trained.traces[trained.best_run].len()
}

fn warnings_of_fit(best: &Trained, candidates: &[Candidate]) -> Vec<String> {
    let (states, mut warnings) = (best.model.states().len(), Vec::new());
    if candidates.len() > 1 && candidates.last().is_some_and(|last| last.states == states) {
        warnings.push(format!(
            "BIC is best at {states} states, the most that were tried; report.html compares the fits"
        ));
    }
    if !best.converged {
        let iterations = counted(iterations_of(best), "iteration");
        warnings.push(format!("training had not converged after {iterations}; raise `iterations`"));
    }
    warnings.extend_from_slice(&best.warnings);
    warnings
}

fn model_file(model: &Model, bin: usize) -> String {
    format!(
        "# Chromatin states over bins of {bin} bases. Give a state a label to rename it in the segments.\n{model}"
    )
}

fn save_comparison(candidates: &[Candidate], folder: &Folder) -> Result<()> {
    let mut table = Sink::table(folder.file(None, "comparison.tsv")?, Dialect::Tsv);
    table.extend(candidates.iter().copied())?;
    if let Finished::File(file) = table.finish()? { file.commit() } else { Ok(()) }
}
