//! Reading a part of a file, where its bytes can be reached without reading those before.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::decompress::{Bytes, decompress};
use crate::{Error, Input, Result};

/// A file that is not compressed, or that is BGZF with a `.gzi` index beside it.
pub struct Seekable {
    path: PathBuf,
    /// For BGZF, where each block starts in the file and in the plain bytes.
    blocks: Option<Vec<[u64; 2]>>,
}

/// The index that is named like `path` with `extension` added, unless the file has changed since.
pub fn index_of(path: &Path, extension: &str) -> Option<PathBuf> {
    let index = path.with_added_extension(extension);
    let modified = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
    (modified(&index)? >= modified(path)?).then_some(index)
}

impl Seekable {
    /// None if the file can be read only from its start.
    pub fn open(path: &Path) -> Option<Self> {
        let (_, is_compressed) = decompress(Box::new(File::open(path).ok()?)).ok()?;
        let blocks = if is_compressed { Some(read_gzi(&index_of(path, "gzi")?)?) } else { None };
        Some(Self { path: path.into(), blocks })
    }

    /// These plain bytes, or fewer at the end of the file.
    pub fn part(&self, range: Range<u64>) -> Result<Input> {
        let name = self.path.display().to_string();
        let open = || -> io::Result<Bytes> {
            let mut file = File::open(&self.path)?;
            let Some(blocks) = &self.blocks else {
                return file.seek(SeekFrom::Start(range.start)).map(|_| Box::new(file) as Bytes);
            };
            let [packed, plain] = blocks[blocks.partition_point(|block| block[1] <= range.start) - 1];
            file.seek(SeekFrom::Start(packed))?;
            let (mut bytes, _) = decompress(Box::new(file))?;
            io::copy(&mut bytes.by_ref().take(range.start - plain), &mut io::sink()).map(|_| bytes)
        };
        let bytes = open().map_err(|cause| Error::io("cannot read", &cause).in_file(&name))?;
        Ok(Input::of_plain_stream(name, bytes.take(range.end.saturating_sub(range.start))))
    }
}

/// A count, and then the offsets of every block but the first.
fn read_gzi(path: &Path) -> Option<Vec<[u64; 2]>> {
    let bytes = std::fs::read(path).ok()?;
    let numbers: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let (&count, offsets) = numbers.split_first()?;
    let blocks = [&[[0, 0]], offsets.as_chunks().0].concat();
    (blocks.len() as u64 - 1 == count && blocks.is_sorted_by_key(|block| block[1])).then_some(blocks)
}
