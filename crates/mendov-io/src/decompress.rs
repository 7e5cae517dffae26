//! Choosing a decoder by a file's signature.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use sirocco::Format;
use sirocco::inflate::Reader as Inflate;

pub(crate) type Bytes = Box<dyn Read + Send>;

const BUFFER: usize = 64 << 10;

/// The empty block that ends every BGZF file.
const BGZF_END: [u8; 28] =
    [31, 139, 8, 4, 0, 0, 0, 0, 0, 255, 6, 0, 66, 67, 2, 0, 27, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0];

/// Wraps `raw` in a decoder that reads every member or stream, if it is compressed, and says
/// whether it is.
pub(crate) fn decompress(mut raw: Bytes) -> io::Result<(Bytes, bool)> {
    let mut head = Vec::new();
    raw.by_ref().take(14).read_to_end(&mut head)?;
    let raw: Bytes = Box::new(Cursor::new(head.clone()).chain(raw));
    let buffered = |raw: Bytes| BufReader::with_capacity(BUFFER, raw);
    let gzip = |raw| -> Bytes { Box::new(Members(Some(Inflate::new(Format::Gzip, buffered(raw))))) };
    let (format, decoder): (_, Bytes) = match head[..] {
        [31, 139, 8, 4, .., b'B', b'C'] => ("BGZF", gzip(Box::new(WholeBgzf { raw, tail: Vec::new() }))),
        [31, 139, ..] => ("gzip", gzip(raw)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(raw))?;
            // Genomes are often packed with `zstd --long=31`.
            decoder.window_log_max(31)?;
            ("zstd", Box::new(decoder))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(buffered(raw))))
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => return Err(unsupported("bzip2")),
        [b'P', b'K', 3, 4, ..] => return Err(unsupported("zip")),
        _ => return Ok((raw, false)),
    };
    Ok((Box::new(Explained { format, decoder }), true))
}

fn unsupported(format: &str) -> io::Error {
    io::Error::other(format!("this is a {format} archive; unpack it, or use gzip, zstd or xz"))
}

/// Every member of a gzip file. sirocco inflates DNA twice as fast as zlib-rs, but reads only one.
struct Members(Option<Inflate<BufReader<Bytes>>>);

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() || member.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.0 = self.0.take().map(|ended| Inflate::new(Format::Gzip, ended.into_inner()));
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
            let state = if error.kind() == io::ErrorKind::UnexpectedEof { "truncated" } else { "corrupt" };
            let message =
                format!("the {} data is {state} ({error}); fetch or compress the file again", self.format);
            io::Error::new(io::ErrorKind::InvalidData, message)
        })
    }
}

/// A BGZF file cut between two blocks is valid gzip; only its missing end marker shows the loss.
struct WholeBgzf {
    raw: Bytes,
    tail: Vec<u8>,
}

impl Read for WholeBgzf {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.raw.read(buffer)?;
        self.tail.extend(&buffer[count.saturating_sub(BGZF_END.len())..count]);
        self.tail.drain(..self.tail.len().saturating_sub(BGZF_END.len()));
        if count == 0 && self.tail != BGZF_END {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "its end marker is missing"));
        }
        Ok(count)
    }
}
