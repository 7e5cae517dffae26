//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use flate2::write::GzEncoder;

use crate::{Error, Result};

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

/// Removes the temporary file of every uncommitted [`Output`] and ends the process.
pub fn discard_unfinished_outputs(exit_code: i32) -> ! {
    // Holding the lock keeps other threads from starting or committing a file.
    let drafts = drafts();
    for path in drafts.iter() {
        let _ = fs::remove_file(path);
    }
    if let Some(farewell) = FAREWELL.lock().unwrap_or_else(PoisonError::into_inner).take() {
        farewell();
    }
    std::process::exit(exit_code)
}

/// A temporary file beside its target, removed unless it is renamed.
struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    fn create(target: &Path) -> io::Result<(File, Self)> {
        // Writing through a symbolic link replaces the file it points to, not the link.
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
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
    Gzip(Box<GzEncoder<File>>),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(sink) => sink.write(bytes),
            Self::Gzip(sink) => sink.write(bytes),
        }
    }

    /// Ends a gzip stream, so it is called once, when committing.
    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(sink) => sink.flush(),
            Self::Gzip(sink) => sink.try_finish(),
        }
    }
}

/// Standard output, or a file that takes its name only on [`Output::commit`].
///
/// A name ending in `.gz` is compressed. Devices and named pipes are written directly.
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
}

impl Output {
    /// Starts a file, or standard output for `-`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let new = |name, sink, draft| Self { name, writer: BufWriter::with_capacity(64 << 10, sink), draft };
        if is_standard(path) {
            return Ok(new("standard output".to_owned(), Sink::Plain(Box::new(io::stdout())), None));
        }
        let opened = if is_special(path) {
            File::create(path).map(|file| (file, None))
        } else {
            Draft::create(path).map(|(file, draft)| (file, Some(draft)))
        };
        let (file, draft) = opened.map_err(|e| {
            // Only the kind: the full text would name the temporary file.
            Error::io("cannot create the file", &e.kind().into()).in_file(path.display())
        })?;
        let sink = if is_gzip(path) {
            Sink::Gzip(Box::new(GzEncoder::new(file, flate2::Compression::default())))
        } else {
            Sink::Plain(Box::new(file))
        };
        Ok(new(path.display().to_string(), sink, draft))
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
        self.writer.write_all(bytes).map_err(|e| self.write_error(&e))
    }

    /// Lets `write!` and `writeln!` return located errors.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments<'_>) -> Result<()> {
        self.writer.write_fmt(text).map_err(|e| self.write_error(&e))
    }

    /// The uncommitted file itself, for formats that seek.
    pub fn seekable(&self) -> Result<File> {
        match (&self.draft, self.writer.get_ref()) {
            (Some(draft), Sink::Plain(_)) => {
                File::options().write(true).open(&draft.path).map_err(|e| self.write_error(&e))
            }
            _ => Err(Error::new("this format needs an ordinary, uncompressed file").in_file(&self.name)),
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
            output.writer.flush().map_err(|e| output.write_error(&e))?;
        }
        let _no_interrupt = drafts();
        outputs.iter().try_for_each(|output| match &output.draft {
            Some(draft) => fs::rename(&draft.path, &draft.target).map_err(|e| output.write_error(&e)),
            None => Ok(()),
        })
    }
}

fn is_standard(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Whether an output of this name is an ordinary file, and no stream or device.
pub fn is_file_name(path: &Path) -> bool {
    !is_standard(path) && !is_special(path)
}

fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|about| !about.is_file())
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The lower-case extension that picks an output's format, looking past a final `.gz`.
///
/// ```
/// assert_eq!(mendov_io::format_extension("a.bedGraph.gz".as_ref()), "bedgraph");
/// ```
pub fn format_extension(path: &Path) -> String {
    let plain = if is_gzip(path) { path.with_extension("") } else { path.to_owned() };
    plain.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Refuses an output that is one of the inputs, or that is named twice.
pub fn ensure_distinct(inputs: &[&Path], outputs: &[&Path]) -> Result<()> {
    let stream = Path::new("-");
    if inputs.iter().filter(|&&input| input == stream).count() > 1 {
        return Err(Error::usage("standard input can stand for only one of the input files"));
    }
    let handle = |path: &Path| match path {
        _ if path == stream => same_file::Handle::stdin().ok(),
        _ if is_special(path) => None,
        _ => same_file::Handle::from_path(path).ok(),
    };
    for (i, &output) in outputs.iter().enumerate().filter(|(_, output)| !is_special(output)) {
        let existing = handle(output).filter(|_| output != stream);
        let is_output = |other: &&Path| existing.is_some() && handle(other) == existing;
        let same_name = |other: &&Path| std::path::absolute(other).ok() == std::path::absolute(output).ok();
        let problem = if inputs.iter().any(is_output) {
            "this is also an input; choose another name for the output"
        } else if outputs[..i].iter().any(|other| same_name(other) || (*other != stream && is_output(other)))
        {
            "two outputs would go here; give each its own file"
        } else {
            continue;
        };
        return Err(Error::usage(problem).in_file(output.display()));
    }
    Ok(())
}
