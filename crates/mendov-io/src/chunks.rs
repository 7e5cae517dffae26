//! A file as chunks that threads read or inflate side by side.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use sirocco::Format;
use sirocco::inflate::Decoder;

use crate::decompress::is_bgzf;
use crate::{Error, Input, Meter, Result};

/// The plain bytes of an input. Threads claim chunks in turn, and then load them at the same time.
///
/// ```
/// use mendov_io::{Chunks, Input, Loader};
///
/// let (mut chunks, mut loader) = (Chunks::from(Input::from_bytes("a", "text")?), Loader::default());
/// let claim = chunks.claim(3, &mut loader)?.unwrap();
/// assert_eq!(loader.load(claim)?, b"tex");
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Chunks(Source);

enum Source {
    /// Anything that must be read in order.
    Stream(Input),
    Plain {
        path: PathBuf,
        left: Range<u64>,
        meter: Meter,
    },
    Bgzf {
        path: PathBuf,
        file: BufReader<File>,
        /// The size of the latest block, if it was empty.
        end_marker: Option<usize>,
        meter: Meter,
    },
}

/// What is left to do, once a thread has claimed a chunk, to have its bytes.
pub struct Claim(Step);

enum Step {
    Done(usize),
    Read(Range<u64>),
    /// The end of each block in [`Loader::packed`], and its plain length.
    Inflate(Vec<(usize, usize)>),
}

/// One thread's means to fetch chunks.
#[derive(Default)]
pub struct Loader {
    file: Option<File>,
    decoder: Option<Box<Decoder>>,
    packed: Vec<u8>,
    plain: Vec<u8>,
}

fn unreadable(cause: io::Error) -> Error {
    Error::io("cannot read", &cause)
}

fn damaged(state: &str) -> Error {
    Error::new(format_args!("the BGZF data is {state}; fetch or compress the file again"))
}

impl From<Input> for Chunks {
    fn from(input: Input) -> Self {
        Self(Source::Stream(input))
    }
}

impl Chunks {
    /// `is_plain` tells from the first bytes that no further decoding is needed.
    pub fn open(path: &Path, meter: &Meter, is_plain: fn(&[u8]) -> bool) -> Result<Self> {
        let side_by_side = Self::side_by_side(path, meter, is_plain)?;
        side_by_side.map_or_else(|| Input::open_metered(path, meter).map(Self::from), Ok)
    }

    /// Like [`Chunks::open`] for the rest of an input. Only one that is at its start is opened again.
    pub fn reopen(input: Input, is_plain: fn(&[u8]) -> bool) -> Result<Self> {
        let Some(path) = input.path().filter(|_| input.is_at_start) else { return Ok(input.into()) };
        let side_by_side = Self::side_by_side(path, &input.meter, is_plain);
        Ok(side_by_side.map_err(|error| error.in_file(input.name()))?.unwrap_or_else(|| input.into()))
    }

    /// None if the file can only be read in order.
    fn side_by_side(path: &Path, meter: &Meter, is_plain: fn(&[u8]) -> bool) -> Result<Option<Self>> {
        if path != Path::new("-")
            && let Ok(about) = path.metadata()
            && about.is_file()
            && let Ok(file) = File::open(path)
        {
            // The largest block of BGZF fits.
            let (mut file, meter) = (BufReader::with_capacity(64 << 10, file), meter.clone());
            let head = file.fill_buf().map_err(unreadable)?;
            if is_plain(head) {
                meter.start(Some(about.len()));
                return Ok(Some(Self(Source::Plain { path: path.into(), left: 0..about.len(), meter })));
            }
            let mut start = [0; 3];
            if is_bgzf(head) == Some(true)
                && sirocco::inflate::Reader::new(Format::Gzip, head).read_exact(&mut start).is_ok()
                && is_plain(&start)
            {
                meter.start(Some(about.len()));
                return Ok(Some(Self(Source::Bgzf { path: path.into(), file, end_marker: None, meter })));
            }
        }
        Ok(None)
    }

    /// The input itself, if it can only be read in order.
    pub fn into_stream(self) -> std::result::Result<Input, Self> {
        if let Source::Stream(input) = self.0 { Ok(input) } else { Err(self) }
    }

    /// The bytes not yet claimed, if they are known without reading.
    pub fn bytes_left(&self) -> Option<u64> {
        if let Source::Plain { left, .. } = &self.0 { Some(left.end - left.start) } else { None }
    }

    /// Claims the next `size` bytes, or for BGZF about as many. None at the end.
    pub fn claim(&mut self, size: usize, loader: &mut Loader) -> Result<Option<Claim>> {
        match &mut self.0 {
            Source::Stream(input) => {
                let count = input.read_into(room(&mut loader.plain, size))?;
                Ok((count > 0).then_some(Claim(Step::Done(count))))
            }
            Source::Plain { path, left, meter } => {
                if loader.file.is_none() {
                    loader.file = Some(File::open(path).map_err(unreadable)?);
                }
                let range = left.start..left.end.min(left.start + size as u64);
                left.start = range.end;
                meter.advance(range.end - range.start);
                Ok((!range.is_empty()).then_some(Claim(Step::Read(range))))
            }
            Source::Bgzf { path, file, end_marker, meter } => {
                let (packed, mut blocks, mut plain) = (&mut loader.packed, Vec::new(), 0);
                packed.clear();
                while blocks.is_empty() || (plain + (32 << 10) < size && packed.len() < size) {
                    let start = packed.len();
                    let taken = append(file, 18, packed)?;
                    match (taken, *end_marker) {
                        (18, _) if is_bgzf(&packed[start..]) == Some(true) => {}
                        (0, Some(_)) => break,
                        _ if !blocks.is_empty() => {
                            file.seek_relative(-(taken as i64)).map_err(unreadable)?;
                            break;
                        }
                        // Plain gzip or padding follows. Going back to the marker keeps it a gzip stream.
                        (_, Some(marker)) => {
                            file.seek(SeekFrom::Current(-((marker + taken) as i64))).map_err(unreadable)?;
                            let rest = Box::new(file.get_ref().try_clone().map_err(unreadable)?);
                            *self = Input::of_stream(path.display().to_string(), rest, None, meter)?.into();
                            return self.claim(size, loader);
                        }
                        (0, None) => return Err(damaged("truncated (the BGZF end marker is missing)")),
                        (18, None) => return Err(damaged("corrupt")),
                        (_, None) => return Err(damaged("truncated")),
                    }
                    let last = usize::from(u16::from_le_bytes([packed[start + 16], packed[start + 17]]));
                    let rest = last.max(25) - 17;
                    if append(file, rest, packed)? < rest {
                        return Err(damaged("truncated"));
                    }
                    let length = u32::from_le_bytes(*packed.last_chunk().expect("a whole block")) as usize;
                    if length > 1 << 16 {
                        return Err(damaged("corrupt"));
                    }
                    blocks.push((packed.len(), length));
                    (plain, *end_marker) = (plain + length, (length == 0).then_some(packed.len() - start));
                }
                meter.advance(packed.len() as u64);
                Ok((!blocks.is_empty()).then_some(Claim(Step::Inflate(blocks))))
            }
        }
    }
}

fn append(file: &mut impl Read, count: usize, bytes: &mut Vec<u8>) -> Result<usize> {
    file.take(count as u64).read_to_end(bytes).map_err(unreadable)
}

fn room(buffer: &mut Vec<u8>, size: usize) -> &mut [u8] {
    buffer.resize(size.max(buffer.len()), 0);
    &mut buffer[..size]
}

impl Loader {
    /// The buffer that starts with the latest chunk.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.plain
    }

    /// The bytes of a chunk that was claimed with this loader.
    pub fn load(&mut self, claim: Claim) -> Result<&[u8]> {
        let length = match claim.0 {
            Step::Done(length) => length,
            Step::Read(range) => {
                let file = self.file.as_mut().expect("the claim opened it");
                let length = (range.end - range.start) as usize;
                file.seek(SeekFrom::Start(range.start)).map_err(unreadable)?;
                file.read_exact(room(&mut self.plain, length)).map_err(unreadable)?;
                length
            }
            Step::Inflate(blocks) => {
                let decoder = self.decoder.get_or_insert_with(|| Box::new(Decoder::new(Format::Gzip)));
                let (mut start, mut filled) = (0, 0);
                for (end, length) in blocks {
                    let plain = &mut room(&mut self.plain, filled + length)[filled..];
                    decoder.reset();
                    let step = decoder.decompress(&self.packed[start..end], plain, true);
                    if !step.is_ok_and(|step| step.done && step.consumed == end - start) {
                        return Err(damaged("corrupt"));
                    }
                    (start, filled) = (end, filled + length);
                }
                filled
            }
        };
        Ok(&self.plain[..length])
    }
}
