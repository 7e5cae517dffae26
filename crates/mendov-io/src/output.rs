//! Files that appear whole or not at all.

use std::any::Any;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use noodles_bgzf as bgzf;

use crate::paths::{destination, is_gzip, is_special, is_standard};
use crate::{Error, Result};

/// The drafts on disk, for a signal handler to remove.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

type LastStep = Box<dyn FnOnce() + Send>;

static LAST_STEP: Mutex<Option<LastStep>> = Mutex::new(None);

/// Sets, or with None withdraws, what [`discard_unfinished_outputs`] does last.
pub fn on_interrupt(last_step: Option<LastStep>) {
    *LAST_STEP.lock().unwrap_or_else(PoisonError::into_inner) = last_step;
}

/// Removes the temporary file of every uncommitted [`Output`] or [`Folder`](crate::Folder) and ends the process: by `die`,
/// or if that returns, with the exit code that it gives.
pub fn discard_unfinished_outputs(die: impl FnOnce() -> i32) -> ! {
    // Holding the lock keeps other threads from starting or committing a file.
    let drafts = drafts();
    for path in drafts.iter() {
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    if let Some(last_step) = LAST_STEP.lock().unwrap_or_else(PoisonError::into_inner).take() {
        last_step();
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

enum Target {
    Plain(Box<dyn Write + Send>),
    Bgzf(Box<bgzf::io::Writer<File>>),
    Memory(Vec<u8>),
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(target) => target.write(bytes),
            Self::Bgzf(target) => target.write(bytes),
            Self::Memory(target) => target.write(bytes),
        }
    }

    /// Ends a BGZF stream, so it is called once, when committing.
    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(target) => target.flush(),
            Self::Bgzf(target) => target.try_finish(),
            Self::Memory(_) => Ok(()),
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
    writer: BufWriter<Target>,
    draft: Option<Draft>,
}

impl Output {
    /// Starts a file, or standard output for `-`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if is_standard(path) {
            return Ok(Self::new("standard output".to_owned(), Target::Plain(Box::new(io::stdout())), None));
        }
        if path == Path::new("/dev/stderr") {
            return Ok(Self::new("standard error".to_owned(), Target::Plain(Box::new(io::stderr())), None));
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
        let target = if is_gzip(path) {
            Target::Bgzf(Box::new(bgzf::io::Writer::new(file)))
        } else {
            Target::Plain(Box::new(file))
        };
        Ok(Self::new(path.display().to_string(), target, draft))
    }

    /// Starts a text that stays in memory. [`Finish::finish`] gives it as a `String`.
    pub fn in_memory() -> Self {
        Self::new("the result".into(), Target::Memory(Vec::new()), None)
    }

    fn new(name: String, target: Target, draft: Option<Draft>) -> Self {
        Self { name, writer: BufWriter::with_capacity(64 << 10, target), draft }
    }

    pub(crate) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The error for a failed write to this file.
    pub fn write_error(&self, cause: &io::Error) -> Error {
        Error::io("cannot write", cause).in_file(&self.name)
    }

    /// Writes all of `bytes`.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.attempt(|writer| writer.write_all(bytes))
    }

    /// Whether this is an ordinary file that is compressed, and so can have an index.
    pub fn can_be_indexed(&self) -> bool {
        self.draft.is_some() && matches!(self.writer.get_ref(), Target::Bgzf(_))
    }

    /// Writes to such a file, and tells where the bytes lie. All of the file must be written this way.
    pub fn write_bgzf(&mut self, bytes: &[u8]) -> Result<Range<bgzf::VirtualPosition>> {
        assert!(self.writer.buffer().is_empty(), "earlier bytes wait in the buffer");
        let Target::Bgzf(file) = self.writer.get_mut() else { panic!("the output is no BGZF") };
        let start = file.virtual_position();
        let written = file.write_all(bytes).map(|()| start..file.virtual_position());
        written.map_err(|cause| self.write_error(&cause))
    }

    /// Lets `write!` and `writeln!` return located errors.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments<'_>) -> Result<()> {
        self.attempt(|writer| writer.write_fmt(text))
    }

    /// A closed pipe ends the run, unless files are under way: then this output just falls silent.
    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<Target>) -> io::Result<()>) -> Result<()> {
        mendov_runtime::check_interrupt();
        match write(&mut self.writer) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe && !drafts().is_empty() => {
                *self.writer.get_mut() = Target::Plain(Box::new(io::sink()));
                Ok(())
            }
            outcome => outcome.map_err(|cause| self.write_error(&cause)),
        }
    }

    /// The uncommitted file itself, for formats that seek.
    pub fn seekable(&self) -> Result<File> {
        match (&self.draft, self.writer.get_ref()) {
            (Some(draft), Target::Plain(_)) => {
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

/// What is left of a result once all of it is there.
pub enum Finished {
    /// Nobody wanted it.
    Nothing,
    /// A file that waits to be committed.
    File(Output),
    /// A value in memory.
    Value(Box<dyn Any + Send>),
}

/// Something that a result is written to.
pub trait Finish {
    /// Completes the result.
    fn finish(self) -> Result<Finished>;
}

impl Finish for Output {
    fn finish(mut self) -> Result<Finished> {
        if let Target::Memory(_) = self.writer.get_ref() {
            self.attempt(Write::flush)?;
        }
        Ok(match self.writer.get_ref() {
            Target::Memory(bytes) => Finished::Value(Box::new(String::from_utf8_lossy(bytes).into_owned())),
            _ => Finished::File(self),
        })
    }
}

impl<T: Finish> Finish for Option<T> {
    fn finish(self) -> Result<Finished> {
        self.map_or(Ok(Finished::Nothing), T::finish)
    }
}
