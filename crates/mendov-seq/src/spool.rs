//! Packed records set aside for a second pass, which a pipe cannot give.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use mendov_io::{Error, Result};

use crate::PackedDna;

/// Records stay in memory until they take this much; that is about 100 Mb of sequence.
const MEMORY_BYTES: usize = 26 << 20;

/// A queue of named [`PackedDna`] that overflows to an unnamed temporary file.
///
/// Every [`Spool::push`] must come before the first [`Spool::pop`].
#[derive(Default)]
pub struct Spool {
    memory: VecDeque<(String, PackedDna)>,
    bytes: usize,
    writer: Option<BufWriter<File>>,
    reader: Option<BufReader<File>>,
    on_disk: usize,
}

impl Spool {
    /// Appends a record. `dna` is left with no meaningful content, for reuse.
    pub fn push(&mut self, id: &str, dna: &mut PackedDna) -> Result<()> {
        const OVERHEAD: usize = 160;
        self.bytes += OVERHEAD + id.len() + dna.words.bytes() + size_of_val(&dna.unknown[..]);
        if self.bytes <= MEMORY_BYTES || self.memory.is_empty() {
            dna.words.shrink_to_fit();
            self.memory.push_back((id.to_owned(), std::mem::take(dna)));
            return Ok(());
        }
        self.on_disk += 1;
        self.write(id, dna).map_err(failed)
    }

    /// Moves the oldest record to `dna` and returns its id.
    pub fn pop(&mut self, dna: &mut PackedDna) -> Result<Option<String>> {
        if let Some((id, record)) = self.memory.pop_front() {
            *dna = record;
            return Ok(Some(id));
        }
        if self.on_disk == 0 {
            return Ok(None);
        }
        self.on_disk -= 1;
        self.read(dna).map(Some).map_err(failed)
    }

    fn write(&mut self, id: &str, dna: &PackedDna) -> io::Result<()> {
        let file = match &mut self.writer {
            Some(file) => file,
            none => none.insert(BufWriter::with_capacity(64 << 10, tempfile::tempfile()?)),
        };
        file.write_all(bytemuck::bytes_of(&[id.len(), dna.len, dna.unknown.len()]))?;
        file.write_all(id.as_bytes())?;
        dna.unknown.iter().try_for_each(|run| file.write_all(bytemuck::bytes_of(&[run.start, run.end])))?;
        file.write_all(bytemuck::cast_slice(&dna.words[..]))
    }

    fn read(&mut self, dna: &mut PackedDna) -> io::Result<String> {
        if let Some(writer) = self.writer.take() {
            let mut file = writer.into_inner()?;
            file.rewind()?;
            self.reader = Some(BufReader::with_capacity(64 << 10, file));
        }
        let file = self.reader.as_mut().expect("records were written");
        let mut sizes = [0; 3];
        file.read_exact(bytemuck::bytes_of_mut(&mut sizes))?;
        let [id_length, len, runs] = sizes;
        let (mut id, mut unknown) = (vec![0; id_length], vec![[0; 2]; runs]);
        file.read_exact(&mut id)?;
        file.read_exact(bytemuck::cast_slice_mut(&mut unknown))?;
        dna.unknown = unknown.into_iter().map(|[start, end]| start..end).collect();
        dna.len = len;
        dna.words.resize(len.div_ceil(64));
        file.read_exact(bytemuck::cast_slice_mut(&mut dna.words[..]))?;
        String::from_utf8(id).map_err(io::Error::other)
    }
}

fn failed(cause: io::Error) -> Error {
    let doing =
        "cannot keep the packed genome here (it needs a byte for four bases; TMPDIR picks another folder)";
    Error::io(doing, &cause.kind().into()).in_file(std::env::temp_dir().display())
}
