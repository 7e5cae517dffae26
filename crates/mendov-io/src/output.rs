//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use noodles_bgzf as bgzf;

use crate::csv_output::Csv;
use crate::paths::{destination, format_extension, is_gzip, is_special, is_standard};
use crate::{Error, Result, memory};

/// The drafts on disk, for a signal handler to remove.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

type Farewell = Box<dyn FnOnce() + Send>;

static FAREWELL: Mutex<Option<Farewell>> = Mutex::new(None);

/// Sets, or with None withdraws, what [`discard_unfinished_outputs`] does last.
pub fn on_interrupt(farewell: Option<Farewell>) {
    *FAREWELL.lock().unwrap_or_else(PoisonError::into_inner) = farewell;
}

/// Removes the temporary file of every uncommitted [`Output`] and ends the process: by `die`,
/// or if that returns, with the exit code that it gives.
pub fn discard_unfinished_outputs(die: impl FnOnce() -> i32) -> ! {
    // Holding the lock keeps other threads from starting or committing a file.
    let drafts = drafts();
    for path in drafts.iter() {
        let _ = fs::remove_file(path);
    }
    if let Some(farewell) = FAREWELL.lock().unwrap_or_else(PoisonError::into_inner).take() {
        farewell();
    }
    std::process::exit(die())
}

/// A temporary file beside its target, removed unless it is renamed.
struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    fn create(target: &Path) -> io::Result<(File, Self)> {
        let target = destination(target);
        let folder = target.parent().unwrap_or(Path::new("."));
        let mut drafts = drafts();
        let (file, path) = tempfile::Builder::new()
            .prefix(".mendov-")
            .make_in(folder, |path| File::create_new(path))?
            .keep()
            .map_err(|failed| failed.error)?;
        drafts.push(path.clone());
        drop(drafts);
        let draft = Self { path, target };
        if let Ok(old) = fs::metadata(&draft.target) {
            file.set_permissions(old.permissions())?;
        }
        Ok((file, draft))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        drafts().retain(|path| *path != self.path);
    }
}

enum Sink {
    Plain(Box<dyn Write + Send>),
    Bgzf(Box<bgzf::io::Writer<File>>),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(sink) => sink.write(bytes),
            Self::Bgzf(sink) => sink.write(bytes),
        }
    }

    /// Ends a BGZF stream, so it is called once, when committing.
    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(sink) => sink.flush(),
            Self::Bgzf(sink) => sink.try_finish(),
        }
    }
}

/// Standard output, or a file that takes its name only on [`Output::commit`].
///
/// A name ending in `.gz` or `.bgz` is compressed as BGZF, the gzip that tabix can index. Devices and
/// named pipes are written directly.
///
/// ```
/// let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("a.txt");
/// let mut output = mendov_io::Output::create(&path).unwrap();
/// writeln!(output, "done").unwrap();
/// assert!(!path.exists());
/// output.commit().unwrap();
/// assert!(path.exists());
/// ```
pub struct Output {
    name: String,
    writer: BufWriter<Sink>,
    draft: Option<Draft>,
    memory: Option<Arc<memory::Contents>>,
}

impl Output {
    /// Starts a file, or standard output for `-`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let new = |name, sink, draft| Self {
            name,
            writer: BufWriter::with_capacity(64 << 10, sink),
            draft,
            memory: None,
        };
        if let Some(contents) = memory::find(path) {
            let sink = Sink::Plain(Box::new(memory::Handle::new(contents.clone())));
            return Ok(Self { memory: Some(contents), ..new(path.display().to_string(), sink, None) });
        }
        if is_standard(path) {
            return Ok(new("standard output".to_owned(), Sink::Plain(Box::new(io::stdout())), None));
        }
        if path == Path::new("/dev/stderr") {
            return Ok(new("standard error".to_owned(), Sink::Plain(Box::new(io::stderr())), None));
        }
        let opened = if is_special(path) {
            File::options().append(true).open(path).map(|file| (file, None))
        } else {
            Draft::create(path).map(|(file, draft)| (file, Some(draft)))
        };
        // The full text of the cause would name the temporary file.
        let (file, draft) = opened.map_err(|cause| {
            match cause.kind() {
                io::ErrorKind::NotFound => Error::io(
                    "cannot create the file",
                    &io::Error::new(cause.kind(), "its folder does not exist"),
                ),
                kind => Error::io("cannot create the file", &kind.into()),
            }
            .in_file(path.display())
        })?;
        let sink = if is_gzip(path) {
            Sink::Bgzf(Box::new(bgzf::io::Writer::new(file)))
        } else {
            Sink::Plain(Box::new(file))
        };
        Ok(new(path.display().to_string(), sink, draft))
    }

    /// Starts a file for tab-separated rows, which become CSV if its name ends in `.csv`.
    pub fn table(path: impl AsRef<Path>) -> Result<Self> {
        let mut output = Self::create(&path)?;
        if format_extension(path.as_ref()) == "csv" {
            let sink = std::mem::replace(output.writer.get_mut(), Sink::Plain(Box::new(io::sink())));
            *output.writer.get_mut() = Sink::Plain(Box::new(Csv::new(sink)));
        }
        Ok(output)
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether rows go to [`Columns`](crate::Columns). Numbers should then not be rounded, and may
    /// be written as an [`exact_cell`](crate::exact_cell).
    pub fn takes_columns(&self) -> bool {
        self.memory.as_ref().is_some_and(|contents| contents.takes_columns())
    }

    /// Adds bedGraph rows `(start, end, value)` of one record to an output that takes columns,
    /// with no text in between.
    pub fn write_runs(
        &mut self,
        id: &str,
        runs: impl ExactSizeIterator<Item = (usize, usize, f64)> + Clone,
    ) -> Result<()> {
        let memory = self.memory.clone();
        self.attempt(|_| memory.ok_or(io::ErrorKind::Unsupported)?.push_runs(id, runs))
    }

    /// Hands over the result itself, if this output would rather have that than its text.
    /// Returns whether it did.
    pub fn offer<T: std::any::Any + Send>(&self, value: impl FnOnce() -> Result<T>) -> Result<bool> {
        let Some(contents) = self.memory.as_ref().filter(|contents| contents.takes_value()) else {
            return Ok(false);
        };
        contents.put(value()?);
        Ok(true)
    }

    /// The error for a failed write to this file.
    pub fn write_error(&self, cause: &io::Error) -> Error {
        Error::io("cannot write", cause).in_file(&self.name)
    }

    /// Writes all of `bytes`.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.attempt(|writer| writer.write_all(bytes))
    }

    /// Lets `write!` and `writeln!` return located errors.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments<'_>) -> Result<()> {
        self.attempt(|writer| writer.write_fmt(text))
    }

    /// A closed pipe ends the run, unless files are under way: then this output just falls silent.
    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<Sink>) -> io::Result<()>) -> Result<()> {
        mendov_runtime::check_interrupt();
        match write(&mut self.writer) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe && !drafts().is_empty() => {
                *self.writer.get_mut() = Sink::Plain(Box::new(io::sink()));
                Ok(())
            }
            outcome => outcome.map_err(|cause| self.write_error(&cause)),
        }
    }

    /// The uncommitted file itself, for formats that seek.
    pub fn seekable(&self) -> Result<File> {
        match (&self.draft, self.writer.get_ref()) {
            (Some(draft), Sink::Plain(_)) => {
                File::options().write(true).open(&draft.path).map_err(|e| self.write_error(&e))
            }
            _ => Err(Error::usage("this format needs an ordinary, uncompressed file").in_file(&self.name)),
        }
    }

    /// Gives the finished file its name.
    pub fn commit(self) -> Result<()> {
        Self::commit_all([self])
    }

    /// Finishes every file before it renames any, so that a full disk harms none.
    pub fn commit_all(outputs: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut outputs: Vec<Self> = outputs.into_iter().collect();
        for output in &mut outputs {
            output.attempt(Write::flush)?;
        }
        let _no_interrupt = drafts();
        outputs.iter().try_for_each(|output| match &output.draft {
            Some(draft) => fs::rename(&draft.path, &draft.target).map_err(|e| output.write_error(&e)),
            None => Ok(()),
        })
    }
}
