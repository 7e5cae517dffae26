//! A file or standard input, decompressed and decoded.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::decompress::{Bytes, decompress};
use crate::read_ahead::{ReadAhead, read_block};
use crate::table::Frame;
use crate::{Error, Result};

/// The first peek shows this much, even of a slow pipe, so that formats can be told apart.
const HEAD: u64 = 4096;

/// Files below this size are not worth decompressing on a second thread.
const READ_AHEAD_FROM: u64 = 1 << 20;

/// Progress through a job, which a progress bar on another thread may watch.
#[derive(Clone, Debug, Default)]
pub struct Meter(Arc<[AtomicU64; 2]>);

impl Meter {
    /// Starts counting from zero towards `total`, if that is known.
    pub fn start(&self, total: Option<u64>) {
        self.0[0].store(0, Relaxed);
        self.0[1].store(total.unwrap_or(0), Relaxed);
    }

    /// Counts `amount` more as done. An [`Interrupt`](mendov_runtime::Interrupt) takes effect here.
    pub fn advance(&self, amount: u64) {
        mendov_runtime::check_interrupt();
        self.0[0].fetch_add(amount, Relaxed);
    }

    /// The amount done, and the total if known.
    pub fn reading(&self) -> (u64, Option<u64>) {
        (self.0[0].load(Relaxed), Some(self.0[1].load(Relaxed)).filter(|&total| total > 0))
    }
}

struct Metered(Bytes, Meter);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.advance(count as u64))
    }
}

/// Input as plain bytes: gzip, BGZF, zstd and xz are undone, and so is a byte-order mark.
///
/// ```
/// let input = mendov_io::Input::from_bytes("example", "\u{feff}text").unwrap();
/// assert_eq!(input.read_text(100).unwrap(), "text");
/// ```
pub struct Input {
    name: String,
    reader: Box<dyn BufRead + Send>,
    frame: Option<Frame>,
    path: Option<PathBuf>,
    size: Option<u64>,
    pub(crate) meter: Meter,
    /// Whether no byte has been taken.
    pub(crate) is_at_start: bool,
}

impl Input {
    /// A good number of bytes to read at once. They stay in the processor's cache, and it is no
    /// multiple of a page: at some fixed offsets from the file's pages, AMD's copy is 4 times slower.
    pub const BLOCK: usize = (128 << 10) + 64;

    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_metered(path, &Meter::default())
    }

    /// Like [`Input::open`], counting the bytes taken from the file on `meter`.
    pub fn open_metered(path: impl AsRef<Path>, meter: &Meter) -> Result<Self> {
        let path = path.as_ref();
        let (name, raw, size): (_, Bytes, _) = if path == Path::new("-") {
            ("standard input".to_owned(), Box::new(io::stdin()), None)
        } else {
            let file = File::open(path).map_err(|e| Error::io("cannot open", &e).in_file(path.display()))?;
            let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
            (path.display().to_string(), Box::new(file), size)
        };
        Ok(Self { path: size.map(|_| path.into()), ..Self::of_stream(name, raw, size, meter)? })
    }

    /// The file, if it is a regular one, which can be opened again.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// About how many bytes there are, if that is known. A compressed file may hold several times more.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// A stream whose bytes are plain already.
    pub fn of_plain_stream(name: String, plain: impl Read + Send + 'static) -> Self {
        let plain = Metered(Box::new(plain), Meter::default());
        Self::of_reader(name, Box::new(BufReader::with_capacity(Self::BLOCK, plain)))
    }

    pub(crate) fn of_stream(name: String, raw: Bytes, size: Option<u64>, meter: &Meter) -> Result<Self> {
        meter.start(size);
        let ahead = size.is_none_or(|size| size >= READ_AHEAD_FROM) && rayon::current_num_threads() > 1;
        let input = Self::new(name, Box::new(Metered(raw, meter.clone())), ahead)?;
        Ok(Self { size: size.or(input.size), meter: meter.clone(), ..input })
    }

    /// Input held in memory; `name` stands for the file in errors.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let bytes = bytes.into();
        let size = Some(bytes.len() as u64);
        Ok(Self { size, ..Self::new(name.to_owned(), Box::new(Cursor::new(bytes)), false)? })
    }

    /// Bytes that are plain already.
    pub fn from_plain(name: &str, bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        let size = Some(bytes.as_ref().len() as u64);
        Self { size, ..Self::of_reader(name.to_owned(), Box::new(Cursor::new(bytes))) }
    }

    pub(crate) fn of_table(name: &str, bytes: crate::Bytes, frame: Frame) -> Self {
        Self { frame: Some(frame), ..Self::from_plain(name, bytes) }
    }

    /// Whether this is a [table from memory](crate::Origin::table), and not a file's contents.
    pub fn frame(&self) -> Option<Frame> {
        self.frame
    }

    /// Goes on with other plain bytes, under the same name.
    pub fn replace(&mut self, bytes: impl AsRef<[u8]> + Send + 'static) {
        (self.size, self.is_at_start) = (Some(bytes.as_ref().len() as u64), false);
        self.reader = Box::new(Cursor::new(bytes));
    }

    fn new(name: String, raw: Bytes, ahead: bool) -> Result<Self> {
        let mut size = None;
        let open = || -> io::Result<Box<dyn BufRead + Send>> {
            let (plain, compressed) = decompress(raw)?;
            let mut plain = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
            let mut head = Vec::new();
            plain.by_ref().take(HEAD).read_to_end(&mut head)?;
            size = Some(head.len() as u64).filter(|&length| length < HEAD);
            let plain = Cursor::new(head).chain(plain);
            Ok(if ahead && compressed {
                Box::new(ReadAhead::new(Box::new(plain))?)
            } else {
                Box::new(BufReader::with_capacity(Self::BLOCK, plain))
            })
        };
        let reader = open().map_err(|e| read_error(&name, &e))?;
        Ok(Self { size, ..Self::of_reader(name, reader) })
    }

    fn of_reader(name: String, reader: Box<dyn BufRead + Send>) -> Self {
        Self { name, reader, frame: None, path: None, size: None, meter: Meter::default(), is_at_start: true }
    }

    /// The file's name as errors show it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// An error in this file.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).in_file(&self.name)
    }

    /// The bytes that come next, empty only at the end. They stay until [`Input::consume`].
    #[inline]
    pub fn peek(&mut self) -> Result<&[u8]> {
        self.reader.fill_buf().map_err(|e| read_error(&self.name, &e))
    }

    /// Moves past `count` of the bytes that [`Input::peek`] gave.
    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.is_at_start = false;
        self.reader.consume(count);
    }

    /// Appends the next `count` bytes to `bytes`, or fewer at the end.
    pub fn read_up_to(&mut self, count: u64, bytes: &mut Vec<u8>) -> Result<usize> {
        self.is_at_start = false;
        (&mut self.reader).take(count).read_to_end(bytes).map_err(|e| read_error(&self.name, &e))
    }

    /// Fills `buffer`, or less of it at the end, and returns how much.
    pub fn read_into(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.is_at_start = false;
        read_block(&mut self.reader, buffer).map_err(|e| read_error(&self.name, &e))
    }

    /// Replaces `line` by the next line without its LF, CRLF or CR. Returns false at the end.
    #[inline]
    pub fn read_line(&mut self, line: &mut Vec<u8>, most_bytes: usize) -> Result<bool> {
        self.read_line_and_end(line, most_bytes).map(|is_ended| is_ended.is_some())
    }

    /// The same, and tells whether the line had an ending. None at the end.
    #[inline]
    pub(crate) fn read_line_and_end(
        &mut self,
        line: &mut Vec<u8>,
        most_bytes: usize,
    ) -> Result<Option<bool>> {
        line.clear();
        loop {
            let bytes = self.peek()?;
            if bytes.is_empty() {
                return Ok((!line.is_empty()).then_some(false));
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            let ending = end.map(|end| bytes[end]);
            let count = end.unwrap_or(bytes.len());
            line.extend(&bytes[..count]);
            self.consume(count + usize::from(end.is_some()));
            if line.len() > most_bytes {
                return Err(self.error(format_args!(
                    "a line is longer than {most_bytes} bytes; is this the right file?"
                )));
            }
            if ending == Some(b'\r') && self.peek()?.first() == Some(&b'\n') {
                self.consume(1);
            }
            if ending.is_some() {
                return Ok(Some(true));
            }
        }
    }

    /// All of the input as text, refusing more than `most_bytes`.
    pub fn read_text(mut self, most_bytes: u64) -> Result<String> {
        let mut bytes = Vec::new();
        if self.read_up_to(most_bytes + 1, &mut bytes)? as u64 > most_bytes {
            return Err(self.error(format_args!(
                "larger than the limit of {most_bytes} bytes; is this the right file?"
            )));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn read_error(name: &str, cause: &io::Error) -> Error {
    Error::io("cannot read", cause).in_file(name)
}
