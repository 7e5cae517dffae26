//! Input that is read many times, even if it is a pipe.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::read_ahead::read_block;
use crate::{Error, Input, Meter, Result};

/// A file, or an unnamed temporary copy of a stream. Only one [`Input`] of it may be in use at a time.
#[derive(Clone, Debug)]
pub struct Replayable {
    path: PathBuf,
    copy: Option<Arc<File>>,
    size: u64,
    stamp: u64,
}

impl Replayable {
    /// Copies the input now, unless it is an ordinary file.
    pub fn new(path: &Path) -> Result<Self> {
        if let Some(contents) = crate::memory::find(path) {
            return Ok(Self { path: path.into(), copy: None, size: contents.size(), stamp: 0 });
        }
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let is_standard = path == Path::new("-");
        if let Some(about) = path.metadata().ok().filter(|about| about.is_file() && !is_standard) {
            return Ok(Self {
                path: path.into(),
                copy: None,
                size: about.len(),
                stamp: hasher.hash_one((about.len(), about.modified().ok())),
            });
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
        let (mut size, mut stamp, mut block) = (0, 0, vec![0; Input::BLOCK]);
        while let count @ 1.. = read_block(&mut stream, &mut block)
            .map_err(|cause| Error::io("cannot read", &cause).in_file(name.display()))?
        {
            copy.write_all(&block[..count]).map_err(failed)?;
            (size, stamp) = (size + count as u64, hasher.hash_one((stamp, &block[..count])));
        }
        Ok(Self { path: name.into(), copy: Some(Arc::new(copy)), size, stamp })
    }

    /// Changes with a file's size or time of modification, and with the content of anything else.
    pub fn stamp(&self) -> u64 {
        crate::memory::find(&self.path).map_or(self.stamp, |contents| contents.stamp())
    }

    /// Reads from the start.
    pub fn open(&self, meter: &Meter) -> Result<Input> {
        let Some(mut copy) = self.copy.clone() else { return Input::open_metered(&self.path, meter) };
        copy.rewind().map_err(|e| Error::io("cannot read", &e).in_file(self.path.display()))?;
        Input::of_stream(self.path.display().to_string(), Box::new(copy), Some(self.size), meter)
    }
}
