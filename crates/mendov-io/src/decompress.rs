//! Choosing a decoder by a file's signature.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use sirocco::Format;
use sirocco::inflate::Reader as Inflate;

pub(crate) type Bytes = Box<dyn Read + Send>;

/// Genomes are often packed with `zstd --long=31`.
const MOST_WINDOW_BYTES: u64 = 1 << 31;

const BUFFER: usize = 64 << 10;

/// Wraps `raw` in a decoder that reads every member or stream, if it is compressed, and says
/// whether it is.
pub(crate) fn decompress(mut raw: Bytes) -> io::Result<(Bytes, bool)> {
    let mut head = Vec::new();
    raw.by_ref().take(14).read_to_end(&mut head)?;
    let raw: Bytes = Box::new(Cursor::new(head.clone()).chain(raw));
    let buffered = |raw: Bytes| BufReader::with_capacity(BUFFER, raw);
    let (format, decoder): (_, Bytes) = match head[..] {
        [31, 139, ..] => ("gzip", Box::new(Members::new(buffered(raw), is_bgzf(&head).unwrap_or(false)))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(raw))?;
            decoder.window_log_max(MOST_WINDOW_BYTES.ilog2())?;
            ("zstd", Box::new(decoder))
        }
        #[cfg(not(feature = "xz"))]
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            return Err(io::Error::other("xz needs the Cargo feature xz"));
        }
        #[cfg(feature = "xz")]
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            use liblzma::stream::{CONCATENATED, Stream};
            let stream = Stream::new_auto_decoder(MOST_WINDOW_BYTES, CONCATENATED)?;
            ("xz", Box::new(liblzma::bufread::XzDecoder::new_stream(buffered(raw), stream)))
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            return Err(io::Error::other("this is a bzip2 archive; unpack it, or use gzip, zstd or xz"));
        }
        _ => return Ok((raw, false)),
    };
    Ok((Box::new(Explained { format, decoder }), true))
}

/// Every member of a gzip file. sirocco inflates DNA twice as fast as zlib-rs, but reads only one.
struct Members {
    current: Option<Inflate<BufReader<Bytes>>>,
    /// BGZF cut between two blocks is valid gzip. Only the lack of a last, empty block shows it.
    awaits_end_marker: bool,
    is_bgzf: bool,
}

/// None if too little of the member's header is at hand.
pub(crate) fn is_bgzf(header: &[u8]) -> Option<bool> {
    header.get(..14).map(|header| matches!(header, [31, 139, 8, 4, .., 6, 0, b'B', b'C']))
}

impl Members {
    fn new(raw: BufReader<Bytes>, is_bgzf: bool) -> Self {
        Self { current: Some(Inflate::new(Format::Gzip, raw)), awaits_end_marker: false, is_bgzf }
    }
}

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.current {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.awaits_end_marker = self.is_bgzf;
                return Ok(count);
            }
            let raw = member.get_mut();
            // Tape archivers pad with zeros.
            while raw.fill_buf()?.first() == Some(&0) {
                raw.consume(1);
            }
            match raw.fill_buf()? {
                [] if self.awaits_end_marker => {
                    return Err(io::Error::new(
                        io::ErrorKind::UnexpectedEof,
                        "the BGZF end marker is missing",
                    ));
                }
                [] => self.current = None,
                header => {
                    let is_bgzf = is_bgzf(header).unwrap_or(self.is_bgzf);
                    *self = Self::new(self.current.take().expect("it was just read").into_inner(), is_bgzf);
                }
            }
        }
        Ok(0)
    }
}

/// Turns a decoder's complaint into one that names the cause.
struct Explained {
    format: &'static str,
    decoder: Bytes,
}

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            if error.raw_os_error().is_some() {
                return error;
            }
            // Neither library tells this by the kind of its error.
            if error.to_string().contains("memory") {
                return io::Error::other(format!(
                    "the {} data asks for a window above 2 GiB or above the free memory; compress it again with a smaller one",
                    self.format
                ));
            }
            let state = if error.kind() == io::ErrorKind::UnexpectedEof { "truncated" } else { "corrupt" };
            let message =
                format!("the {} data is {state} ({error}); fetch or compress the file again", self.format);
            io::Error::new(io::ErrorKind::InvalidData, message)
        })
    }
}
