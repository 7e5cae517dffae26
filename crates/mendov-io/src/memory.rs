//! Files that exist only in memory, so that a pipeline can serve a caller who has no files.

use std::any::Any;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Columns;

/// Bytes that their owner lends without a copy.
pub type Piece = Box<dyn AsRef<[u8]> + Send + Sync>;

static FILES: Mutex<BTreeMap<PathBuf, Arc<Contents>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
pub(crate) struct Contents {
    pieces: Vec<Piece>,
    value: Mutex<Option<Box<dyn Any + Send>>>,
    written: Mutex<Written>,
}

enum Written {
    Bytes(Vec<u8>),
    Columns(Columns),
    Value,
}

impl Default for Written {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn find(path: &Path) -> Option<Arc<Contents>> {
    lock(&FILES).get(path).cloned()
}

/// A path that [`Input`](crate::Input) and [`Output`](crate::Output) open for as long as this lives.
///
/// ```
/// use mendov_io::{Input, MemoryFile, Output};
///
/// let source = MemoryFile::input("a.txt", vec![Box::new("in "), Box::new("memory")]);
/// let sink = MemoryFile::output("b.txt");
/// let mut output = Output::create(sink.path())?;
/// output.write(Input::open(source.path())?.read_text(100)?.as_bytes())?;
/// output.commit()?;
/// assert_eq!(sink.take_bytes(), b"in memory");
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct MemoryFile {
    path: PathBuf,
    contents: Arc<Contents>,
}

impl MemoryFile {
    /// The path is `memory:NUMBER/name`, so the name's extension picks a format as usual.
    fn new(name: &str, contents: Contents) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let path = PathBuf::from(format!("memory:{}/{name}", COUNT.fetch_add(1, Relaxed)));
        let contents = Arc::new(contents);
        lock(&FILES).insert(path.clone(), contents.clone());
        Self { path, contents }
    }

    fn receiving(name: &str, written: Written) -> Self {
        Self::new(name, Contents { written: Mutex::new(written), ..Contents::default() })
    }

    /// An input of these pieces, end to end.
    pub fn input(name: &str, pieces: Vec<Piece>) -> Self {
        Self::new(name, Contents { pieces, ..Contents::default() })
    }

    /// Adds what the input would parse to, for a reader that asks [`MemoryFile::take_value`] first.
    pub fn with_value(self, value: impl Any + Send) -> Self {
        self.contents.put(value);
        self
    }

    /// An output that keeps its bytes.
    pub fn output(name: &str) -> Self {
        Self::new(name, Contents::default())
    }

    /// An output that keeps a table as columns.
    pub fn table_output(name: &str, columns: Columns) -> Self {
        Self::receiving(name, Written::Columns(columns))
    }

    /// An output that keeps what its writer [offers](crate::Output::offer) in place of text.
    pub fn value_output(name: &str) -> Self {
        Self::receiving(name, Written::Value)
    }

    /// What to pass to a pipeline.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a path is that of a file in memory.
    pub fn is_at(path: &Path) -> bool {
        find(path).is_some()
    }

    /// Takes the value of the file at `path`, if that is in memory and holds a `T`.
    pub fn take_value<T: Any>(path: &Path) -> Option<T> {
        let value = lock(&find(path)?.value).take_if(|value| value.is::<T>())?;
        value.downcast().ok().map(|value| *value)
    }

    /// What was written to a [`MemoryFile::output`].
    pub fn take_bytes(&self) -> Vec<u8> {
        match std::mem::take(&mut *lock(&self.contents.written)) {
            Written::Bytes(bytes) => bytes,
            _ => Vec::new(),
        }
    }

    /// What was written to a [`MemoryFile::table_output`].
    pub fn take_columns(&self) -> Columns {
        match std::mem::take(&mut *lock(&self.contents.written)) {
            Written::Columns(columns) => columns,
            _ => Columns::default(),
        }
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        lock(&FILES).remove(&self.path);
    }
}

impl Contents {
    fn bytes(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().map(|piece| (**piece).as_ref())
    }

    pub fn size(&self) -> u64 {
        self.bytes().map(|bytes| bytes.len() as u64).sum()
    }

    pub fn stamp(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.bytes().for_each(|bytes| hasher.write(bytes));
        hasher.finish()
    }

    pub fn takes_columns(&self) -> bool {
        matches!(*lock(&self.written), Written::Columns(_))
    }

    pub fn push_runs(
        &self,
        id: &str,
        runs: impl ExactSizeIterator<Item = (usize, usize, f64)> + Clone,
    ) -> io::Result<()> {
        match &mut *lock(&self.written) {
            Written::Columns(columns) => columns.push_runs(id, runs),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    pub fn takes_value(&self) -> bool {
        matches!(*lock(&self.written), Written::Value)
    }

    pub fn put(&self, value: impl Any + Send) {
        *lock(&self.value) = Some(Box::new(value));
    }
}

/// An open file in memory.
pub(crate) struct Handle {
    contents: Arc<Contents>,
    piece: usize,
    offset: usize,
}

impl Handle {
    pub fn new(contents: Arc<Contents>) -> Self {
        Self { contents, piece: 0, offset: 0 }
    }
}

impl Read for Handle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while let Some(piece) = self.contents.pieces.get(self.piece).filter(|_| filled < buffer.len()) {
            let count = (&(**piece).as_ref()[self.offset..]).read(&mut buffer[filled..])?;
            filled += count;
            (self.piece, self.offset) =
                if count == 0 { (self.piece + 1, 0) } else { (self.piece, self.offset + count) };
        }
        Ok(filled)
    }
}

impl Write for Handle {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *lock(&self.contents.written) {
            Written::Bytes(kept) => {
                kept.try_reserve(bytes.len())?;
                kept.extend_from_slice(bytes);
            }
            Written::Columns(columns) => columns.extend(bytes)?,
            Written::Value => return Err(io::Error::other("this result is text, and a value was expected")),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
