//! Input that is read many times, even if it is a pipe.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Input, Meter, Result};

/// A file, or an unnamed temporary copy of a stream. Only one [`Input`] of it may be in use at a time.
#[derive(Clone, Debug)]
pub struct Replayable {
    path: PathBuf,
    copy: Option<Arc<File>>,
    size: u64,
}

impl Replayable {
    /// Copies the input now, unless it is an ordinary file.
    pub fn new(path: &Path) -> Result<Self> {
        let is_standard = path == Path::new("-");
        if let Some(about) = path.metadata().ok().filter(|about| about.is_file() && !is_standard) {
            return Ok(Self { path: path.into(), copy: None, size: about.len() });
        }
        let name = if is_standard { Path::new("standard input") } else { path };
        let mut stream: Box<dyn Read> = if is_standard {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(|e| Error::io("cannot open", &e).in_file(path.display()))?)
        };
        let failed = |cause: io::Error| {
            Error::io("cannot copy it to TMPDIR for the later passes", &cause.kind().into())
                .in_file(name.display())
        };
        let mut copy = tempfile::tempfile().map_err(failed)?;
        let size = io::copy(&mut stream, &mut copy).map_err(failed)?;
        Ok(Self { path: name.into(), copy: Some(Arc::new(copy)), size })
    }

    /// The size in bytes, before any decompression.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Reads from the start.
    pub fn open(&self, meter: &Meter) -> Result<Input> {
        let Some(mut copy) = self.copy.clone() else { return Input::open_metered(&self.path, meter) };
        copy.rewind().map_err(|e| Error::io("cannot read", &e).in_file(self.path.display()))?;
        Input::of_stream(self.path.display().to_string(), Box::new(copy), Some(self.size), meter)
    }
}
