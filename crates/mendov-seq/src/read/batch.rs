//! Filling a batch with records, or with pieces of long ones.

use std::ops::Range;

use mendov_io::Result;

use super::{Format, Layout, Lines, Passed, Purpose, SequenceReader};
use crate::{Codes, Sequences};

/// The length of a piece, and how much of it the next piece repeats.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    length: usize,
    overlap: usize,
}

/// A record that is being read.
pub(super) struct OpenRecord {
    /// The symbols to keep. None for a record outside the region.
    wanted: Option<Range<usize>>,
    passed: Option<Passed>,
    line: u64,
    /// The symbols that were read or passed.
    length: usize,
    has_more: bool,
    /// Where the next piece starts, and those of its symbols that have been read.
    offset: usize,
    carried: Vec<u32>,
}

impl SequenceReader {
    /// Makes [`SequenceReader::read_batch`] give a longer record in pieces of `length` symbols, each of which
    /// repeats the last `overlap` of the one before. Only the last piece has the record's whole length. This
    /// comes before any reading.
    ///
    /// # Panics
    /// Unless `overlap` is from 1 to half of `length`.
    pub fn cut_records(&mut self, length: usize, overlap: usize) {
        assert!((1..=length / 2).contains(&overlap), "pieces must overlap, and by at most half");
        self.cutting = Some(Cutting { length, overlap });
    }

    /// Replaces `batch` by the next records, about `symbols` in all. At the end it
    /// returns false and leaves `batch` as it was.
    ///
    /// FASTA is parsed on rayon's threads, unless the file or the batches are small, or records are cut.
    pub fn read_batch(&mut self, batch: &mut Sequences, symbols: usize) -> Result<bool> {
        let mut filled = false;
        while !(filled && batch.index.fills_batch(symbols)) {
            let record = match self.unfinished.take() {
                Some(record) => record,
                None if self.next_record(!filled, Purpose::Batch(symbols))? => self.open_record()?,
                None => break,
            };
            if !filled && record.wanted.is_some() {
                batch.clear();
                filled = true;
            }
            self.unfinished = self.append(record, batch)?;
            if self.unfinished.is_some() {
                return Ok(true);
            }
        }
        if let Some(chunked) = &mut self.chunked {
            return chunked.read_batch(batch, symbols, &mut self.ids).map(|()| true);
        }
        if matches!(self.lines, Lines { width: width @ 50.., full: 2.., last } if last < width)
            && self.looks_wrapped()
            && self.input.peek()?.is_empty()
        {
            return Err(self.input.error(
                "these lines could be one wrapped sequence or several; put a '>' header above each sequence",
            ));
        }
        match &self.region {
            Some(region) if !self.region_found => Err(self.region_not_found(region)),
            _ => Ok(filled),
        }
    }

    /// Starts on the record that was just reached.
    fn open_record(&mut self) -> Result<OpenRecord> {
        let wanted = self.region.as_ref().map_or(Some(0..usize::MAX), |region| region.range_in(&self.id));
        let text = if let Format::Text(text) = &self.format { Some(text) } else { None };
        let line = self.format.line();
        if let Some(description) = &mut self.description {
            description.clear();
            // The strict check is the quicker one.
            let bytes = text.map_or(&[][..], |text| text.description());
            *description +=
                &str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
        }
        let keep = wanted.clone().unwrap_or(0..0);
        let passed = if self.region.is_some() { self.pass_to(keep.clone())? } else { None };
        let length = passed.map_or(0, |passed| passed.symbols);
        Ok(OpenRecord {
            wanted,
            passed,
            line,
            length,
            has_more: true,
            offset: keep.start,
            carried: Vec::new(),
        })
    }

    /// Adds the rest of a record to the batch. If it adds only a piece, it gives the record back.
    fn append(&mut self, mut record: OpenRecord, batch: &mut Sequences) -> Result<Option<OpenRecord>> {
        let (start, offset, is_continued) = (batch.total_length(), record.offset, !record.carried.is_empty());
        let Cutting { length: most, overlap } =
            self.cutting.unwrap_or(Cutting { length: usize::MAX, overlap: 0 });
        let codes = batch.codes_mut();
        self.read_on(&mut record, codes, most)?;
        let is_cut = codes.len() - start > most;
        let left_out = if is_cut {
            record.carried.extend(codes.symbols().slice(start + most - overlap..codes.len()).iter());
            record.offset += most - overlap;
            codes.remove(start + most..codes.len());
            offset
        } else {
            self.close_record(&record)? - (codes.len() - start)
        };
        if record.wanted.is_some() {
            let end = batch.total_length();
            batch.index.push(&self.id, record.line, offset, left_out);
            batch.index.describe(self.description.as_deref().unwrap_or_default());
            batch.index.end_last_at(end);
            batch.index.overlaps[0] += if is_continued { overlap } else { 0 };
            batch.index.overlaps[1] = if is_cut { overlap } else { 0 };
        }
        Ok(is_cut.then_some(record))
    }

    /// Appends the wanted symbols of a record, until it ends or has given over `most`.
    fn read_on(&mut self, record: &mut OpenRecord, codes: &mut Codes, most: usize) -> Result<()> {
        let (start, keep) = (codes.len(), record.wanted.clone().unwrap_or(0..0));
        record.carried.drain(..).for_each(|code| codes.push(code));
        while record.has_more && codes.len() - start <= most {
            let before = codes.len();
            record.has_more = self.format.read(&mut self.input, codes).map_err(|e| e.in_record(&self.id))?;
            let count = codes.len() - before;
            let index = |position: usize| before + position.saturating_sub(record.length).min(count);
            codes.remove(index(keep.end)..before + count);
            codes.remove(before..index(keep.start));
            record.length += count;
        }
        Ok(())
    }

    /// Checks a record that has ended, and gives its whole length.
    fn close_record(&mut self, record: &OpenRecord) -> Result<usize> {
        let length = record.passed.map_or(record.length, |passed| passed.record_length);
        if matches!(&self.format, Format::Text(text) if text.layout == Layout::Lines) {
            let width = if self.ids.count == 1 { length } else { self.lines.width };
            let is_full = length == width && self.lines.full + 1 == self.ids.count;
            self.lines = Lines { width, full: self.lines.full + u64::from(is_full), last: length };
        }
        if let (Some(region), Some(wanted)) = (&self.region, &record.wanted) {
            region.clip(wanted.clone(), length).map_err(|e| e.in_file(self.name()))?;
            self.region_found = true;
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use mendov_io::Input;

    use crate::{Alphabet, Layouts, SequenceReader, Sequences};

    #[test]
    fn pieces_join_up_to_their_records() {
        let (dna, lengths) = (Alphabet::dna(), [0, 5, 999, 1000, 1001, 1900, 1901, 200_000, 7]);
        let record = |(id, length): (usize, usize)| {
            let letters = (0..length).map(|at| char::from(b"ACGTN"[at * at / 7 % 5]));
            format!(">{id} note\n{}\n", letters.collect::<String>())
        };
        let text: String = lengths.into_iter().enumerate().map(record).collect();
        let whole = Sequences::parse(&text, &dna).unwrap();
        for (region, symbols, skipped) in
            [(None, 1, 0), (None, 1 << 20, 0), (Some("7:70001-200000"), 10, 70_000)]
        {
            let input = Input::from_bytes("a", text.clone()).unwrap();
            let mut reader = SequenceReader::new(input, &dna, Layouts::Named).unwrap();
            reader.restrict(region.map(|text| text.parse().unwrap()));
            reader.keep_descriptions();
            reader.cut_records(1000, 100);
            let (mut batch, mut end, mut finished) = (Sequences::new(&dna), skipped, 0);
            while reader.read_batch(&mut batch, symbols).unwrap() {
                for (at, piece) in batch.iter().enumerate() {
                    let (own, [before, after]) =
                        (whole.get(batch.id(at).parse().unwrap()), batch.overlaps(at));
                    assert_eq!((batch.offset(at) + before, batch.description(at)), (end, "note"));
                    end = batch.offset(at) + piece.len();
                    assert!(piece.len() <= 1000 && piece == own.slice(batch.offset(at)..end));
                    if after == 0 {
                        assert_eq!((end, batch.record_length(at)), (own.len(), own.len()));
                        (end, finished) = (0, finished + 1);
                    }
                }
            }
            assert_eq!(finished, if region.is_some() { 1 } else { lengths.len() });
        }
    }
}
