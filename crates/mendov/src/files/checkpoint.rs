//! The best model of a training run that may be interrupted.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use mendov_hmm::Checkpoint;
use mendov_io::{Error, Input, Output, Result};

use super::read_model;
use crate::verbs::hmm::train::Checkpoints;

/// Starts the first line, which goes on with the job's fingerprint, the run and the passes.
const MARK: &str = "# mendov checkpoint";

pub(super) struct CheckpointFile<'a> {
    /// Without a file, an interrupt writes the model to standard output.
    path: Option<&'a Path>,
    /// The file of the model that training starts from.
    start: Option<&'a Path>,
    fingerprint: u64,
    /// Saving a huge model must not outweigh training it.
    not_before: Instant,
}

impl<'a> CheckpointFile<'a> {
    pub fn new(path: Option<&'a Path>, start: Option<&'a Path>) -> Self {
        Self { path, start, fingerprint: 0, not_before: Instant::now() }
    }
}

impl Checkpoints for CheckpointFile<'_> {
    fn resume(&mut self, fingerprint: u64) -> Result<Option<Checkpoint>> {
        self.fingerprint = fingerprint;
        let Some(path) = self.path.filter(|path| path.exists()) else { return Ok(None) };
        let mut line = Vec::new();
        Input::open(path)?.read_line(&mut line, 1 << 20)?;
        let line = String::from_utf8_lossy(&line);
        let numbers =
            |rest: &str| rest.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<u64>>>();
        let is_start = path.canonicalize().ok() == self.start.and_then(|start| start.canonicalize().ok());
        let error = match line.strip_prefix(MARK).and_then(numbers).as_deref() {
            Some(_) if is_start => return Ok(None),
            Some(&[own, run, passes]) if own == fingerprint => {
                let model = read_model(path)?;
                return Ok(Some(Checkpoint { model, run: run as usize, passes: passes as usize }));
            }
            Some(_) => Error::new(
                "this is left from training on other data or options; go on from it with `model`, or delete it",
            ),
            None => {
                Error::usage("this is no checkpoint, and would be overwritten; choose another `checkpoint`")
            }
        };
        Err(error.in_file(path.display()))
    }

    fn save(&mut self, best: &dyn Fn() -> Result<Checkpoint, mendov_hmm::Error>) -> Result<()> {
        let started = Instant::now();
        if started < self.not_before {
            return Ok(());
        }
        let Checkpoint { model, run, passes } = best()?;
        let mut text = format!("{MARK} {} {run} {passes}\n{model}", self.fingerprint);
        let advice = match self.path {
            Some(path) => {
                let mut file = Output::create(path)?;
                file.write(std::mem::take(&mut text).as_bytes())?;
                file.commit()?;
                format!("is in {}; run the same command to go on", path.display())
            }
            None => "went to standard output; pass it with -m to go on".into(),
        };
        mendov_io::on_interrupt(Some(Box::new(move || {
            // The process is about to end, and has nowhere to report a failure.
            let _ = std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush());
            let _ =
                writeln!(std::io::stderr(), "mendov: interrupted; the model after pass {passes} {advice}");
        })));
        self.not_before = Instant::now() + (20 * started.elapsed()).min(Duration::from_secs(60));
        Ok(())
    }
}

impl Drop for CheckpointFile<'_> {
    fn drop(&mut self) {
        mendov_io::on_interrupt(None);
    }
}
