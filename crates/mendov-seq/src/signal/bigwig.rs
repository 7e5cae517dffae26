//! Reading bigWig (Kent et al. 2010).
//!
//! bigtools, which writes it for us, trusts the sizes and offsets in a file that it reads: a damaged one
//! makes it panic, or exhaust the memory or the stack. Here each is checked against the file.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use flate2::{Decompress, FlushDecompress, Status};
use foldhash::{HashMap, HashSet};
use mendov_io::{Error, Input, Result};

use super::cells::Cells;
use super::track::Track;

const MAGIC: u64 = 0x888f_fc26;
const CHROMOSOME_TREE: u64 = 0x78ca_8c91;
const INDEX_TREE: u64 = 0x2468_ace0;

/// A header, and 65,535 items of the widest kind.
const MOST_SECTION_BYTES: usize = 24 + 12 * 65_535;

trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

fn damaged() -> Error {
    Error::new("this bigWig is damaged or cut short; fetch or write it again")
}

/// Takes the little-endian numbers of a structure, one after another. Its size has been checked.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    fn bytes(&mut self, count: usize) -> &'a [u8] {
        let (own, rest) = self.0.split_at(count);
        self.0 = rest;
        own
    }

    #[inline]
    fn number<const BYTES: usize>(&mut self) -> u64 {
        let mut word = [0; 8];
        word[..BYTES].copy_from_slice(self.bytes(BYTES));
        u64::from_le_bytes(word)
    }

    #[inline]
    fn size(&mut self) -> usize {
        self.number::<4>() as usize
    }
}

struct Chromosome {
    name: String,
    length: usize,
}

struct BigWig {
    file: Box<dyn Seekable>,
    size: u64,
}

pub(super) fn read(input: Input, cells: &Cells<'_>, track: &mut Track<'_>) -> Result<()> {
    let mut bigwig = BigWig::open(input)?;
    let header = bigwig.bytes(0, 64)?;
    let mut fields = Fields(&header);
    if fields.number::<4>() != MAGIC {
        return Err(Error::new("this is bigBed, which holds regions and no values; give bigWig or bedGraph"));
    }
    fields.bytes(4);
    let [names, _data, index] = [(); 3].map(|()| fields.number::<8>());
    let is_compressed = Fields(&header[52..]).size() > 0;

    let chromosomes = bigwig.chromosomes(names)?;
    track.lengths = chromosomes.values().map(|own| (own.name.clone(), own.length)).collect();
    let (mut inflater, mut inflated) = (Decompress::new(true), Vec::with_capacity(MOST_SECTION_BYTES + 1));
    for (offset, size) in bigwig.blocks(index, &chromosomes, track)? {
        mendov_runtime::check_interrupt();
        let stored = bigwig.bytes(offset, size)?;
        if is_compressed {
            inflater.reset(true);
            inflated.clear();
            let status = inflater.decompress_vec(&stored, &mut inflated, FlushDecompress::Finish);
            status.ok().filter(|&status| status == Status::StreamEnd).ok_or_else(damaged)?;
        }
        read_section(if is_compressed { &inflated } else { &stored }, &chromosomes, cells, track)?;
    }
    Ok(())
}

impl BigWig {
    /// A pipe or a compressed file is held in memory.
    fn open(mut input: Input) -> Result<Self> {
        let is_plain = |mut file: &File| {
            let mut magic = [0; 4];
            file.read_exact(&mut magic).is_ok() && Fields(&magic).number::<4>() == MAGIC
        };
        let file = input.path().and_then(|path| File::open(path).ok()).filter(|file| is_plain(file));
        if let Some((file, size)) = file.zip(input.size()) {
            return Ok(Self { file: Box::new(file), size });
        }
        let mut bytes = Vec::new();
        let size = input.read_up_to(u64::MAX, &mut bytes)? as u64;
        Ok(Self { file: Box::new(Cursor::new(bytes)), size })
    }

    fn bytes(&mut self, offset: u64, count: u64) -> Result<Vec<u8>> {
        offset.checked_add(count).filter(|&end| end <= self.size).ok_or_else(damaged)?;
        let mut bytes = vec![0; count as usize];
        let read = self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|cause| Error::io("cannot read", &cause))
    }

    /// Shows `visit` the items of a tree's leaves, in order. An item of another node ends with the offset
    /// of its child, which is followed if `is_wanted`. `sizes` are those of the two kinds of item.
    fn walk(
        &mut self,
        root: u64,
        sizes: [usize; 2],
        is_wanted: impl Fn(&[u8]) -> bool,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<()> {
        let (mut pending, mut seen) = (vec![root], HashSet::default());
        while let Some(node) = pending.pop() {
            mendov_runtime::check_interrupt();
            if !seen.insert(node) {
                return Err(damaged());
            }
            let head = self.bytes(node, 4)?;
            let (is_leaf, count) = (head[0] != 0, Fields(&head[2..]).number::<2>());
            let size = sizes[usize::from(!is_leaf)];
            let items = self.bytes(node + 4, count * size as u64)?;
            let items = items.chunks_exact(size).filter(|item| is_wanted(item));
            if is_leaf {
                items.for_each(&mut visit);
            } else {
                pending.extend(items.rev().map(|item| Fields(&item[size - 8..]).number::<8>()));
            }
        }
        Ok(())
    }

    /// By their numbers.
    fn chromosomes(&mut self, offset: u64) -> Result<HashMap<usize, Chromosome>> {
        let header = self.bytes(offset, 32)?;
        let (name_bytes, mut chromosomes) = (Fields(&header[8..]).size(), HashMap::default());
        if Fields(&header).number::<4>() != CHROMOSOME_TREE {
            return Err(damaged());
        }
        let add = |item: &[u8]| {
            let mut fields = Fields(item);
            let name = String::from_utf8_lossy(fields.bytes(name_bytes)).trim_end_matches('\0').to_owned();
            chromosomes.insert(fields.size(), Chromosome { name, length: fields.size() });
        };
        self.walk(offset + 32, [name_bytes + 8; 2], |_| true, add)?;
        Ok(chromosomes)
    }

    /// The offset and size of each block that may have bases that the track wants.
    fn blocks(
        &mut self,
        offset: u64,
        chromosomes: &HashMap<usize, Chromosome>,
        track: &Track<'_>,
    ) -> Result<Vec<(u64, u64)>> {
        if Fields(&self.bytes(offset, 48)?).number::<4>() != INDEX_TREE {
            return Err(damaged());
        }
        let wanted = chromosomes.iter().filter_map(|(&number, own)| Some((number, track.wanted(&own.name)?)));
        let from = wanted.clone().map(|(number, bases)| (number, bases.start)).min();
        let to = wanted.map(|(number, bases)| (number, bases.end)).max();
        let overlaps = |item: &[u8]| {
            let mut fields = Fields(item);
            let [start, end] = [(); 2].map(|()| (fields.size(), fields.size()));
            from.zip(to).is_some_and(|(from, to)| start < to && from < end)
        };
        let mut blocks = Vec::new();
        self.walk(offset + 48, [32, 24], overlaps, |item| {
            let mut fields = Fields(&item[16..]);
            blocks.push((fields.number::<8>(), fields.number::<8>()));
        })?;
        Ok(blocks)
    }
}

fn read_section(
    bytes: &[u8],
    chromosomes: &HashMap<usize, Chromosome>,
    cells: &Cells<'_>,
    track: &mut Track<'_>,
) -> Result<()> {
    const BEDGRAPH: u8 = 1;
    const VARIABLE_STEP: u8 = 2;
    const FIXED_STEP: u8 = 3;
    let (header, items) = bytes.split_at_checked(24).ok_or_else(damaged)?;
    let mut fields = Fields(header);
    let [number, first, _end, step, span] = [(); 5].map(|()| fields.size());
    let (kind, count) = (fields.bytes(2)[0], fields.number::<2>() as usize);
    let item_bytes = match kind {
        BEDGRAPH => 12,
        VARIABLE_STEP => 8,
        FIXED_STEP => 4,
        _ => return Err(damaged()),
    };
    let id = &chromosomes.get(&number).ok_or_else(damaged)?.name;
    let mut fields = Fields(items.get(..count * item_bytes).ok_or_else(damaged)?);
    for item in 0..count {
        let start = if kind == FIXED_STEP { first + item * step } else { fields.size() };
        let bases: Range<usize> = start..if kind == BEDGRAPH { fields.size() } else { start + span };
        let value = cells.check_rounded(f32::from_bits(fields.size() as u32));
        let locate =
            |error| Error::new(format_args!("at {}-{}: {error}", bases.start, bases.end)).in_record(id);
        let value = value.map_err(locate)?;
        track.add(id, bases, value)?;
    }
    Ok(())
}
