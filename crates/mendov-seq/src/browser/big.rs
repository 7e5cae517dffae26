//! What writing bigWig and bigBed with bigtools have in common.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, OnceLock};

use mendov_io::{Error, Output, Result};
use tokio::runtime::{Builder, Runtime};

/// bigtools writes the record index as one node, whose count has 16 bits.
pub const MOST_RECORDS: usize = u16::MAX as usize;

pub const TOO_MANY: &str = "more than 65,535 records";

/// bigtools holds some kilobytes for each record and zoom level; contigs have little to zoom.
pub fn zooms(records: usize, usual: u32) -> u32 {
    (20_000 / records as u32).clamp(1, usual)
}

/// Lets one of bigtools' writers fill the output.
pub fn write<E: Display>(
    output: &Output,
    write: impl FnOnce(Watched, Runtime) -> Result<(), E>,
) -> Result<()> {
    let runtime = match rayon::current_num_threads() {
        1 => Builder::new_current_thread().build(),
        threads => Builder::new_multi_thread().worker_threads(threads).build(),
    };
    let failure = Arc::new(OnceLock::new());
    let file = Watched { file: output.seekable()?, failure: failure.clone() };
    let written = write(file, runtime.map_err(|cause| output.write_error(&cause))?);
    match failure.get() {
        Some(cause) => Err(output.write_error(cause)),
        None => {
            written.map_err(|cause| Error::new(format_args!("cannot write: {cause}")).in_file(output.name()))
        }
    }
}

/// Keeps the first write error from bigtools, which would panic on some and drop others.
pub struct Watched {
    file: File,
    failure: Arc<OnceLock<io::Error>>,
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = self.file.stream_position()? + bytes.len() as u64;
        if let Err(cause) = self.file.write_all(bytes) {
            self.failure.get_or_init(|| cause);
            // bigtools checks that it has come as far as it wrote.
            self.file.seek(SeekFrom::Start(end))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Watched {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
