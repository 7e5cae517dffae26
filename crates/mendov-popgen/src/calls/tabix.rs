//! Reaching a region of a VCF through its `.tbi` or `.csi` index.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::path::Path;

use mendov_io::{Input, index_of};
use noodles_bgzf::VirtualPosition;
use noodles_bgzf::io::Reader;
use noodles_core::Position;
use noodles_core::region::Interval;
use noodles_csi::BinningIndex;

/// Records that include all those in the range that `wanted` gives for one chromosome. None if there
/// is no index that fits, or if reading the whole file on all threads is as quick.
pub(super) fn records(path: &Path, wanted: impl Fn(&str) -> Option<Range<usize>>) -> Option<Input> {
    let index: Box<dyn BinningIndex> = match index_of(path, "tbi") {
        Some(tbi) => Box::new(noodles_tabix::fs::read(tbi).ok()?),
        None => Box::new(noodles_csi::fs::read(index_of(path, "csi")?).ok()?),
    };
    let names = index.header()?.reference_sequence_names().iter().enumerate();
    let named = names.filter_map(|(number, name)| Some((number, name, wanted(str::from_utf8(name).ok()?)?)));
    let [(number, name, range)] = &named.collect::<Vec<_>>()[..] else { return None };
    let query = |interval: Interval| index.query(*number, interval).ok().filter(|chunks| !chunks.is_empty());
    let (first, last) = (Position::new(range.start + 1)?, Position::new(range.end)?);
    // An end beyond the index's limit is an error. An empty region still needs its chromosome to be seen.
    let chunks =
        query((first..=last).into()).or_else(|| query((first..).into())).or_else(|| query((..).into()))?;
    let start = chunks.iter().map(|chunk| chunk.start()).min()?;
    let end = chunks.iter().map(|chunk| chunk.end()).max()?;
    if 2 * end.compressed().checked_sub(start.compressed())? > path.metadata().ok()?.len() {
        return None;
    }
    let mut reader = Reader::new(File::open(path).ok()?);
    // Copying renews the date of an index that no longer fits, so it must end where the file does.
    let ends = index.reference_sequences().filter_map(|chrom| Some(chrom.metadata()?.end_position()));
    reader.seek(ends.max()?).ok()?;
    reader.fill_buf().ok()?.is_empty().then_some(())?;
    let mut input =
        Input::of_plain_stream(path.display().to_string(), Between::new(reader, start..end).ok()?);
    input.peek().ok()?.strip_prefix(&name[..])?.starts_with(b"\t").then_some(input)
}

/// The plain bytes between two of BGZF's virtual positions.
struct Between {
    reader: Reader<File>,
    end: VirtualPosition,
}

impl Between {
    fn new(mut reader: Reader<File>, range: Range<VirtualPosition>) -> io::Result<Self> {
        reader.seek(range.start).map(|_| Self { reader, end: range.end })
    }
}

impl Read for Between {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.reader.virtual_position() >= self.end {
            return Ok(0);
        } else if self.reader.fill_buf()?.is_empty() {
            return Err(io::Error::other("the file ends before its index does; fetch it again"));
        }
        let (block, used) = self.reader.virtual_position().into();
        let is_last = block == self.end.compressed();
        let left = if is_last { self.end.uncompressed().saturating_sub(used).into() } else { usize::MAX };
        let count = self.reader.fill_buf()?.take(left as u64).read(buffer)?;
        self.reader.consume(count);
        Ok(count)
    }
}
