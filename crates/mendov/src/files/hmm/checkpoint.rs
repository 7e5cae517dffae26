//! The best model of a training run that may be interrupted.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mendov_hmm::Checkpoint;
use mendov_io::{Error, Input, Output, Result};

use crate::files::model::{plain, read_model};

/// Starts the first line, which goes on with the job's fingerprint, the run and the passes.
const MARK: &str = "# mendov checkpoint";

pub(super) struct Keeper {
    /// Without a file, an interrupt writes the model to standard output.
    path: Option<PathBuf>,
    fingerprint: u64,
    /// Saving a huge model must not outweigh training it.
    not_before: Instant,
}

impl Keeper {
    pub fn new(path: Option<PathBuf>, fingerprint: u64) -> Self {
        Self { path, fingerprint, not_before: Instant::now() }
    }

    /// What an earlier run of this same job left, unless that is the `start` model anyway.
    pub fn find(&self, start: &Path) -> Result<Option<Checkpoint>> {
        let Some(path) = self.path.as_deref().filter(|path| path.exists()) else { return Ok(None) };
        let mut line = Vec::new();
        Input::open(path)?.read_line(&mut line, 1 << 20)?;
        let line = String::from_utf8_lossy(&line);
        let numbers = line.strip_prefix(MARK).and_then(|rest| {
            rest.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<u64>>>()
        });
        match numbers.as_deref() {
            Some(_) if path.canonicalize().ok() == start.canonicalize().ok() => Ok(None),
            None => Err(Error::usage(
                "this is no checkpoint, and would be overwritten; choose another --checkpoint",
            )
            .in_file(path.display())),
            Some(&[fingerprint, run, passes]) if fingerprint == self.fingerprint => {
                Ok(Some(Checkpoint { model: read_model(path)?, run: run as usize, passes: passes as usize }))
            }
            _ => Err(Error::new(
                "this is left from training on other data or options; go on from it with -m, or delete it",
            )
            .in_file(path.display())),
        }
    }

    pub fn save(&mut self, checkpoint: &dyn Fn() -> Result<Checkpoint, mendov_hmm::Error>) -> Result<()> {
        let started = Instant::now();
        if started < self.not_before {
            return Ok(());
        }
        let Checkpoint { model, run, passes } = checkpoint().map_err(plain)?;
        let mut text = format!("{MARK} {} {run} {passes}\n{model}", self.fingerprint);
        let note = match &self.path {
            Some(path) => {
                let mut file = Output::create(path)?;
                file.write(std::mem::take(&mut text).as_bytes())?;
                file.commit()?;
                format!(
                    "the model after pass {passes} is in {}; run the same command to go on",
                    path.display()
                )
            }
            None => {
                format!("the model after pass {passes} went to standard output; pass it with -m to go on")
            }
        };
        mendov_io::on_interrupt(Some(Box::new(move || {
            // The process is about to end, and has nowhere to report a failure.
            let _ = std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush());
            let _ = writeln!(std::io::stderr(), "mendov: interrupted; {note}");
        })));
        self.not_before = Instant::now() + (20 * started.elapsed()).min(Duration::from_secs(60));
        Ok(())
    }

    /// Commits the results, which make the checkpoint needless.
    pub fn replace_by(self, files: Vec<Output>) -> Result<()> {
        mendov_io::on_interrupt(None);
        Output::commit_all(files)?;
        match self.path.as_deref().map(|path| (path, std::fs::remove_file(path))) {
            Some((path, Err(cause))) if cause.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::io("cannot remove", &cause).in_file(path.display()))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        mendov_io::on_interrupt(None);
    }
}
