//! A file as chunks that threads read or inflate side by side, and the records that span them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Meter, Result};
use sirocco::Format;
use sirocco::inflate::Decoder;

/// The plain bytes in a chunk, which stay in the processor's cache. See [`Input::BLOCK`].
pub(super) const CHUNK: usize = 2 * Input::BLOCK;

/// The longest record, and the longest header.
pub(super) const MOST_BYTES: usize = 1 << 30;

pub(super) enum Source {
    /// Anything that must be read in order.
    Stream(Input),
    Plain {
        path: PathBuf,
        left: Range<u64>,
        meter: Meter,
    },
    Bgzf {
        file: BufReader<File>,
        may_end: bool,
        meter: Meter,
    },
}

/// What is left to do, once a thread has claimed a chunk, to have its bytes.
pub(super) enum Claim {
    Done(usize),
    Read(Range<u64>),
    /// The end of each block in [`Loader::packed`], and its plain length.
    Inflate(Vec<(usize, usize)>),
}

/// One thread's means to fetch chunks.
#[derive(Default)]
pub(super) struct Loader {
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

fn is_bgzf(header: &[u8]) -> bool {
    matches!(header, [31, 139, 8, 4, _, _, _, _, _, _, 6, 0, b'B', b'C', ..])
}

impl Source {
    /// `is_plain` tells from the first bytes that no further decoding is needed.
    pub fn open(path: &Path, meter: &Meter, is_plain: fn(&[u8]) -> bool) -> Result<Self> {
        if path != Path::new("-")
            && let Ok(about) = path.metadata()
            && about.is_file()
            && let Ok(file) = File::open(path)
        {
            let (mut file, meter) = (BufReader::with_capacity(Input::BLOCK, file), meter.clone());
            let head = file.fill_buf().map_err(unreadable)?;
            meter.start(Some(about.len()));
            if is_plain(head) {
                return Ok(Self::Plain { path: path.into(), left: 0..about.len(), meter });
            }
            let mut start = [0; 3];
            if is_bgzf(head)
                && sirocco::inflate::Reader::new(Format::Gzip, head).read_exact(&mut start).is_ok()
                && is_plain(&start)
            {
                return Ok(Self::Bgzf { file, may_end: false, meter });
            }
        }
        Input::open_metered(path, meter).map(Self::Stream)
    }

    /// Claims the next `size` bytes, or for BGZF about as many. None at the end.
    pub fn claim(&mut self, size: usize, loader: &mut Loader) -> Result<Option<Claim>> {
        match self {
            Self::Stream(input) => {
                let count = input.read_into(room(&mut loader.plain, size))?;
                Ok((count > 0).then_some(Claim::Done(count)))
            }
            Self::Plain { path, left, meter } => {
                if loader.file.is_none() {
                    loader.file = Some(File::open(path).map_err(unreadable)?);
                }
                let range = left.start..left.end.min(left.start + size as u64);
                left.start = range.end;
                meter.advance(range.end - range.start);
                Ok((!range.is_empty()).then_some(Claim::Read(range)))
            }
            Self::Bgzf { file, may_end, meter } => {
                let (packed, mut blocks, mut plain) = (&mut loader.packed, Vec::new(), 0);
                packed.clear();
                while plain + (32 << 10) < size && packed.len() < size {
                    let start = packed.len();
                    let mut take = |count: usize, packed: &mut Vec<u8>| {
                        file.by_ref().take(count as u64).read_to_end(packed).map_err(unreadable)
                    };
                    match take(18, packed)? {
                        0 if *may_end || !blocks.is_empty() => break,
                        18 if is_bgzf(&packed[start..]) => {}
                        18 => return Err(damaged("corrupt")),
                        _ => return Err(damaged("truncated")),
                    }
                    let last = usize::from(u16::from_le_bytes([packed[start + 16], packed[start + 17]]));
                    let rest = last.max(25) - 17;
                    if take(rest, packed)? < rest {
                        return Err(damaged("truncated"));
                    }
                    let length = u32::from_le_bytes(*packed.last_chunk().expect("a whole block")) as usize;
                    if length > 1 << 16 {
                        return Err(damaged("corrupt"));
                    }
                    blocks.push((packed.len(), length));
                    (plain, *may_end) = (plain + length, length == 0);
                }
                meter.advance(packed.len() as u64);
                Ok((!blocks.is_empty()).then_some(Claim::Inflate(blocks)))
            }
        }
    }

    /// Appends the next chunk to `bytes`. Returns false at the end.
    pub fn append(&mut self, bytes: &mut Vec<u8>) -> Result<bool> {
        let mut loader = Loader::default();
        let Some(claim) = self.claim(Input::BLOCK, &mut loader)? else { return Ok(false) };
        bytes.extend_from_slice(loader.load(claim)?);
        check_length(bytes.len()).map(|()| true)
    }
}

pub(super) fn check_length(length: usize) -> Result<()> {
    if length <= MOST_BYTES {
        return Ok(());
    }
    Err(Error::new("a record or header is longer than 1 GiB; is the file damaged?"))
}

fn room(buffer: &mut Vec<u8>, size: usize) -> &mut [u8] {
    buffer.resize(size.max(buffer.len()), 0);
    &mut buffer[..size]
}

impl Loader {
    pub fn load(&mut self, claim: Claim) -> Result<&[u8]> {
        let length = match claim {
            Claim::Done(length) => length,
            Claim::Read(range) => {
                let file = self.file.as_mut().expect("the claim opened it");
                let length = (range.end - range.start) as usize;
                file.seek(SeekFrom::Start(range.start)).map_err(unreadable)?;
                file.read_exact(room(&mut self.plain, length)).map_err(unreadable)?;
                length
            }
            Claim::Inflate(blocks) => {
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

/// How a record's end is found.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    /// At this byte.
    Lines(u8),
    /// From BCF's two lengths.
    Lengths,
}

/// The bytes that a BCF record says it has, once its first eight are there.
fn claimed_length<'a>(mut bytes: impl Iterator<Item = &'a u8>) -> Option<usize> {
    let mut head = [0; 8];
    head.iter_mut().try_for_each(|byte| bytes.next().map(|next| *byte = *next))?;
    let both = u64::from_le_bytes(head);
    Some((8 + (both >> 32) + (both & 0xffff_ffff)) as usize)
}

impl Framing {
    /// How many bytes of `next` complete the record that starts with `begun`.
    fn end(self, begun: &[u8], next: &[u8]) -> Option<usize> {
        match self {
            Self::Lines(ending) => memchr::memchr(ending, next).map(|at| at + 1),
            Self::Lengths => {
                let rest = claimed_length(begun.iter().chain(next))? - begun.len();
                (rest <= next.len()).then_some(rest)
            }
        }
    }
}

/// What a chunk hands to the next.
#[derive(Default)]
pub(super) struct Carry {
    /// The start of a record that is not yet whole.
    pub begun: Vec<u8>,
    /// The lines or records before it.
    pub records: u64,
}

impl Carry {
    /// Moves past `chunk`. Returns the record that it completes, and the bounds of the others in it.
    pub fn cut(&mut self, chunk: &[u8], framing: Framing) -> Result<Option<(Vec<u8>, Vec<usize>)>> {
        let Some(mut at) = framing.end(&self.begun, chunk) else {
            self.begun.extend_from_slice(chunk);
            let claimed = claimed_length(self.begun.iter()).filter(|_| matches!(framing, Framing::Lengths));
            return check_length(claimed.unwrap_or(self.begun.len())).map(|()| None);
        };
        self.begun.extend_from_slice(&chunk[..at]);
        let mut bounds = vec![at];
        while let Some(length) = framing.end(&[], &chunk[at..]) {
            at += length;
            bounds.push(at);
        }
        self.records += bounds.len() as u64;
        Ok(Some((std::mem::replace(&mut self.begun, chunk[at..].to_vec()), bounds)))
    }
}
