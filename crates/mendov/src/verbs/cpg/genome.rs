//! A genome's packed records in batches.

use std::ops::Range;

use mendov_cpg::Sample;
use mendov_io::Result;
use mendov_seq::{Alphabet, Layouts, PackedDna, SequenceReader, Spool};

use crate::verbs::Source;

/// Records are searched together until they hold this many bases.
const BATCH: usize = 16 << 20;
/// What a record costs beside its bases.
const RECORD: usize = 1000;

/// A record, and the part of it that was asked for.
pub(super) struct Record {
    pub id: String,
    pub dna: PackedDna,
    pub span: Range<usize>,
}

/// The wanted records, straight from the input or, once that has been sampled, from a spool.
pub(super) struct Genome<'a> {
    source: &'a Source,
    pub reader: SequenceReader,
    spool: Option<Spool>,
    /// The records that are not empty, once they are in the spool.
    spooled: usize,
    found_any: bool,
    batches: usize,
}

impl<'a> Genome<'a> {
    pub fn open(source: &'a Source) -> Result<Self> {
        Ok(Self {
            source,
            reader: source.open(&Alphabet::dna(), Layouts::Named)?,
            spool: None,
            spooled: 0,
            found_any: false,
            batches: 0,
        })
    }

    /// Reads everything, so that neither the region nor the order of records sways the fit.
    pub fn sample(&mut self) -> Result<Sample> {
        let (mut sample, mut spool, mut bases) = (Sample::default(), Spool::default(), 0);
        self.reader.for_each_packed(|id, dna| {
            sample.add(dna);
            if self.source.region.as_ref().is_none_or(|region| region.range_in(id).is_some()) {
                bases += dna.len() as u64;
                self.spooled += usize::from(!dna.is_empty());
                spool.push(id, dna)?;
            }
            Ok(())
        })?;
        self.source.meter.start(Some(bases));
        self.spool = Some(spool);
        Ok(sample)
    }

    /// The records that a track will have, or zero if that cannot be told yet.
    pub fn count_ahead(&self) -> Result<usize> {
        if self.spool.is_some() {
            Ok(self.spooled)
        } else {
            self.source.count_ahead(&Alphabet::dna(), Layouts::Named)
        }
    }

    /// Numbers the batch that is about to be read.
    pub fn take_turn(&mut self) -> usize {
        self.batches += 1;
        self.batches
    }

    /// Leaves `batch` empty at the end.
    pub fn next_batch(&mut self, batch: &mut Vec<Record>) -> Result<()> {
        // Reusing a chromosome's memory saves faulting it in again.
        let dna = &mut batch.pop().map(|record| record.dna).unwrap_or_default();
        batch.clear();
        let mut size = 0;
        while size < BATCH {
            let id = match &mut self.spool {
                Some(spool) => spool.pop(dna)?.inspect(|_| self.source.meter.advance(dna.len() as u64)),
                None => self.reader.read_packed(dna)?.map(str::to_owned),
            };
            let Some(id) = id else { break };
            let span = match &self.source.region {
                None => 0..dna.len(),
                Some(region) => match region.range_in(&id) {
                    Some(range) => region
                        .clip(range, dna.len())
                        .map_err(|error| error.in_file(self.source.name(&self.reader)))?,
                    None => continue,
                },
            };
            size += dna.len() + RECORD;
            self.found_any = true;
            batch.push(Record { id, dna: std::mem::take(dna), span });
        }
        match &self.source.region {
            Some(region) if !self.found_any => Err(self.reader.region_not_found(region)),
            _ => Ok(()),
        }
    }
}
