//! Where an input comes from.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::read_ahead::read_block;
use crate::table::Frame;
use crate::{Cell, Column, Dialect, Error, Input, Meter, Result, TextBuffer};

/// Bytes that their owner lends without a copy.
#[derive(Clone)]
pub struct Bytes(Arc<dyn AsRef<[u8]> + Send + Sync>);

impl Bytes {
    /// Takes any owner of bytes, such as a `String`.
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(owner))
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl Hash for Bytes {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_ref().hash(state);
    }
}

impl std::fmt::Debug for Bytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes", self.as_ref().len())
    }
}

/// An input that has yet to be opened.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A file, or standard input for `-`.
    File(PathBuf),
    /// What a file would hold, and a name for messages.
    Contents(String, Bytes),
    /// What [`Origin::table`] makes of columns in memory.
    Table(String, Bytes, Frame),
    /// What [`Origin::replayable`] makes of a stream.
    Copied(Arc<StreamCopy>),
}

/// An unnamed temporary copy of a stream.
#[derive(Debug)]
pub struct StreamCopy {
    name: String,
    file: Mutex<File>,
    size: u64,
    stamp: u64,
}

/// Each reader has its own offset, since one that was dropped may still be reading ahead.
struct CopyReader {
    copy: Arc<StreamCopy>,
    offset: u64,
}

impl Read for CopyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.copy.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        file.read(buffer).inspect(|&count| self.offset += count as u64)
    }
}

/// Standard input.
impl Default for Origin {
    fn default() -> Self {
        Self::File("-".into())
    }
}

impl<P: AsRef<Path>> From<P> for Origin {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().into())
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Origin {
    /// Columns in memory. They mean what their file would, but nothing in them is taken for a title, a
    /// comment or a separator. A NaN is a missing value.
    pub fn table(name: String, columns: &[(String, Column)], frame: Frame) -> Self {
        let has_headings = columns.iter().any(|(heading, _)| !heading.trim().is_empty());
        let (frame, mut text) = (if has_headings { frame } else { Frame::Bare }, TextBuffer::default());
        if frame == Frame::Headed {
            Dialect::Tsv.write_line(columns.iter().map(|(heading, _)| Cell::Text(heading)), &mut text);
        }
        let has_row = |&row: &usize| columns.first().is_some_and(|(_, column)| column.get(row).is_some());
        for row in (0..).take_while(has_row) {
            let cells = columns.iter().map(|(_, column)| match column.get(row) {
                Some(Cell::Real(value)) if value.is_nan() => Cell::Text(""),
                cell => cell.unwrap_or(Cell::Text("")),
            });
            Dialect::Tsv.write_line(cells, &mut text);
        }
        Self::Table(name, Bytes::new(text), frame)
    }

    /// Reads from the start.
    pub fn open(&self) -> Result<Input> {
        self.open_metered(&Meter::default())
    }

    /// The same, counting the bytes on `meter`.
    pub fn open_metered(&self, meter: &Meter) -> Result<Input> {
        match self {
            Self::File(path) => Input::open_metered(path, meter),
            Self::Contents(name, bytes) => {
                let size = bytes.as_ref().len() as u64;
                Input::of_stream(name.clone(), Box::new(Cursor::new(bytes.clone())), Some(size), meter)
            }
            Self::Table(name, bytes, frame) => Ok(Input::of_table(name, bytes.clone(), *frame)),
            Self::Copied(copy) => {
                let reader = CopyReader { copy: copy.clone(), offset: 0 };
                Input::of_stream(copy.name.clone(), Box::new(reader), Some(copy.size), meter)
            }
        }
    }

    /// The input's name as messages show it.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) if path == Path::new("-") => "standard input".into(),
            Self::File(path) => path.display().to_string(),
            Self::Contents(name, _) | Self::Table(name, ..) => name.clone(),
            Self::Copied(copy) => copy.name.clone(),
        }
    }

    /// The path, if this is a file.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// Whether it can be read only once.
    pub fn is_stream(&self) -> bool {
        self.path().is_some_and(|path| path == Path::new("-") || !path.is_file())
    }

    /// The same input in a form that can be opened many times. A stream is copied now.
    pub fn replayable(&self) -> Result<Self> {
        let Some(path) = self.path().filter(|_| self.is_stream()) else { return Ok(self.clone()) };
        let name = self.name();
        let mut stream: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(|cause| Error::io("cannot open", &cause).in_file(&name))?)
        };
        let failed = |cause: io::Error| {
            Error::io("cannot copy it to TMPDIR for the later passes", &cause.kind().into()).in_file(&name)
        };
        let mut file = tempfile::tempfile().map_err(failed)?;
        let (mut size, mut stamp, mut block) = (0, 0, vec![0; Input::BLOCK]);
        while let count @ 1.. = read_block(&mut stream, &mut block)
            .map_err(|cause| Error::io("cannot read", &cause).in_file(&name))?
        {
            file.write_all(&block[..count]).map_err(failed)?;
            (size, stamp) = (size + count as u64, hash((stamp, &block[..count])));
        }
        Ok(Self::Copied(Arc::new(StreamCopy { name, file: Mutex::new(file), size, stamp })))
    }

    /// A number that changes with a file's size or time of modification, and with the content of
    /// anything else.
    pub fn stamp(&self) -> u64 {
        match self {
            Self::File(path) => path.metadata().map_or(0, |about| hash((about.len(), about.modified().ok()))),
            Self::Contents(_, bytes) | Self::Table(_, bytes, _) => hash(bytes),
            Self::Copied(copy) => copy.stamp,
        }
    }
}
